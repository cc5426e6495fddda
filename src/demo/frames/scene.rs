//! Draws one frame. Lengths are in solar radii, and brightness is 1 at the centre of the disk.

use std::f32::consts::TAU;

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus as Random;

use crate::demo::pattern::smoothstep;

/// GONG's proportions and exposure: the disk's radius over the frame's side, and the grey of its
/// centre.
const RADIUS: f32 = 0.44;
const GREY: f32 = 140.0;
/// The field stop, inside which the sky is lit.
const FIELD: f32 = 1.15;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Cloud,
    Obstruction,
    Uncentred,
    Oversaturated,
    Doubled,
    Noise,
    Featureless,
}

impl Fault {
    pub const ALL: [Self; 7] = [
        Self::Cloud,
        Self::Obstruction,
        Self::Uncentred,
        Self::Oversaturated,
        Self::Doubled,
        Self::Noise,
        Self::Featureless,
    ];

    /// The kind that a person would label it with.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Cloud => "cloud",
            Self::Obstruction => "obstruction",
            Self::Uncentred | Self::Doubled => "uncentred or smeared",
            Self::Oversaturated => "oversaturated",
            Self::Noise | Self::Featureless => "no texture",
        }
    }
}

pub fn render(side: usize, fault: Option<Fault>, random: &mut Random) -> Vec<u8> {
    let pixel = 1.0 / (RADIUS * side as f32);
    let sun = Sun::new(pixel, fault != Some(Fault::Featureless), random);
    let weather = Noise::new(random);
    let (sin, cos) = random.random_range(0.0..TAU).sin_cos();
    let (shift, tilt) = (random.random_range(0.15..0.35), random.random_range(0.0..0.04));
    let grey = GREY * random.random_range(0.97..1.03);
    // Smaller pictures are binned ones, with less noise in a pixel.
    let grain = side as f32 / 2048.0 * if fault == Some(Fault::Noise) { 2.0 } else { 0.03 };

    let brightness = |x: f32, y: f32| {
        let (along, across) = (x * cos + y * sin, y * cos - x * sin);
        let shifted = |by: f32| sun.at(x - by * cos, y - by * sin);
        let seen = match fault {
            Some(Fault::Cloud) => {
                sun.at(x, y)
                    * (0.75 + 0.5 * weather.rough(1.2 * along, 2.5 * across)).clamp(0.1, 1.1)
            }
            Some(Fault::Obstruction) => {
                let skyline = 0.8 - shift + 0.15 * weather.rough(0.0, 4.0 * across);
                sun.at(x, y) * (1.0 - 0.95 * step((along - skyline) / 0.08))
            }
            Some(Fault::Uncentred) => shifted(shift + 0.1),
            Some(Fault::Doubled) => (shifted(shift) + shifted(-0.6 * shift)) / 2.0,
            Some(Fault::Oversaturated) => 2.1 * sun.at(x, y),
            Some(Fault::Noise | Fault::Featureless) | None => sun.at(x, y),
        };
        seen * (1.0 + tilt * along) * step((FIELD - (x * x + y * y).sqrt()) / pixel)
    };
    let coordinate = |index: usize| (index as f32 + 0.5 - side as f32 / 2.0) * pixel;
    (0..side * side)
        .map(|index| {
            let light = brightness(coordinate(index % side), coordinate(index / side));
            (grey * light * (1.0 + grain * (random.random::<f32>() - random.random::<f32>())) + 0.5)
                as u8
        })
        .collect()
}

struct Sun {
    pixel: f32,
    textured: bool,
    sky: f32,
    noise: Noise,
    /// Each active region's x, y and size.
    regions: Vec<[f32; 3]>,
}

impl Sun {
    fn new(pixel: f32, textured: bool, random: &mut Random) -> Self {
        let region = |random: &mut Random| {
            let belt = if random.random() { 1.0 } else { -1.0 };
            [
                random.random_range(-0.8..0.8),
                belt * random.random_range(0.15..0.45),
                random.random_range(0.04..0.11),
            ]
        };
        let regions = (0..random.random_range(1..6)).map(|_| region(random)).collect();
        Self {
            pixel,
            textured,
            sky: random.random_range(0.05..0.35),
            noise: Noise::new(random),
            regions,
        }
    }

    fn at(&self, x: f32, y: f32) -> f32 {
        let radius = (x * x + y * y).sqrt();
        let on_disk = step((1.0 - radius) / (1.5 * self.pixel).max(0.004));
        let mu = (1.0 - radius * radius).max(0.0).sqrt();
        let features = if self.textured && on_disk > 0.0 { self.features(x, y, mu) } else { 1.0 };
        on_disk * (0.68 + 0.32 * mu) * features + (1.0 - on_disk) * self.sky
    }

    /// Mottles, network, filaments, plage and spots, as a factor.
    fn features(&self, x: f32, y: f32, mu: f32) -> f32 {
        // A conformal map of the sphere, so that patterns are foreshortened towards the limb.
        let (u, v) = (2.0 * x / (1.0 + mu), 2.0 * y / (1.0 + mu));
        let noise =
            |cycles: f32, offset: f32| self.noise.at(cycles * u + offset, cycles * v - offset);
        let finest = (0.5 / self.pixel).min(130.0);
        let mottles = noise(finest, 0.0);
        let mut factor = 1.0 + 0.04 * mottles + 0.03 * noise(0.35 * finest, 9.0);

        // Filaments follow the lines where a smooth field changes sign, as they do on the Sun.
        let channel = step((noise(3.5, 21.0) - 0.62) / 0.15);
        if channel > 0.0 {
            let from_line = (noise(2.5, 33.0) + 0.1 * noise(14.0, 5.0)).abs();
            factor *= 1.0 - 0.28 * channel * step((0.025 - from_line) / 0.04);
        }
        for [centre_x, centre_y, size] in &self.regions {
            let distance_squared =
                (((x - centre_x) / (0.5 + mu)).powi(2) + (y - centre_y).powi(2)) / (size * size);
            if distance_squared < 4.0 {
                let plage = step(noise(28.0, 13.0) + 0.4 * mottles + 0.6 - 0.9 * distance_squared);
                factor *=
                    (1.0 + 0.3 * plage) * (1.0 - 0.45 * step((0.015 - distance_squared) / 0.02));
            }
        }
        factor
    }
}

/// Rises smoothly from 0 at −0.5 to 1 at 0.5.
fn step(value: f32) -> f32 {
    smoothstep(value + 0.5)
}

/// Smooth random values between −1 and 1, which change over a distance of 1.
struct Noise(u32);

impl Noise {
    fn new(random: &mut Random) -> Self {
        Self(random.random())
    }

    fn at(&self, x: f32, y: f32) -> f32 {
        // Turned, so that the lattice doesn't line up with the pixels, and moved to where
        // truncation is flooring.
        let (x, y) = (0.8 * x + 0.6 * y + 1024.0, 0.8 * y - 0.6 * x + 1024.0);
        let (column, row) = (x as u32, y as u32);
        let (right, down) = (step(x - column as f32 - 0.5), step(y - row as f32 - 0.5));
        let along =
            |row| self.corner(column, row) * (1.0 - right) + self.corner(column + 1, row) * right;
        along(row) * (1.0 - down) + along(row + 1) * down
    }

    fn rough(&self, x: f32, y: f32) -> f32 {
        self.at(x, y)
            + 0.5 * self.at(2.3 * x + 7.0, 2.3 * y)
            + 0.2 * self.at(5.9 * x, 5.9 * y + 3.0)
    }

    fn corner(&self, column: u32, row: u32) -> f32 {
        let mix = |bits: u32| (bits ^ (bits >> 15)).wrapping_mul(0x9e37_79b1);
        mix(mix(mix(self.0 ^ column) ^ row)).cast_signed() as f32 / i32::MAX as f32
    }
}
