//! A simulated series, with impulsive brightenings among steady bright points that are just as bright:
//! no threshold on intensity tells them apart. It is made image by image, so it may be of any length.

use std::f32::consts::TAU;
use std::path::Path;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rayon::prelude::*;

use super::Simulated;
use super::pattern::Patterns;
use crate::Result;
use crate::data::Pixel;
use crate::data::formats::fits::Value;
use crate::job::Progress;

/// The least frames and side, which are those of the usual series.
const FRAMES: usize = 60;
const SIDE: usize = 168;
const MAX_SIDE: usize = 1008;
const CADENCE_SECONDS: f64 = 24.0;
const ARCSEC_PER_PX: f64 = 0.6;
/// Name, and counts of the quiet Sun.
const CHANNELS: [(&str, f32); 2] = [("1600 A", 400.0), ("1700 A", 2500.0)];
const H_ALPHA_ANGSTROM: f64 = 6562.8;
/// The line is sampled this far to each side.
const REACH_ANGSTROM: f64 = 2.0;
const CONTINUUM_COUNTS: f32 = 4000.0;
/// Of every 144 cells, these many hold a bright point of each kind.
const IMPULSIVE: usize = 12;
const STEADY: usize = 90;
/// The header lists them all.
const MAX_IMPULSIVE: usize = 100;
/// Each point has a square of this side to itself.
const CELL_PX: usize = 14;
const RADIUS_PX: f32 = 1.2;

#[derive(Clone, Copy, Debug)]
pub struct BrightPoint {
    /// For an impulsive one, `t` is the frame of its peak.
    pub centre: Pixel,
    /// Frames that an impulsive one takes to fade by 1/e; `None` for a steady one.
    pub fading_frames: Option<f32>,
    /// Its peak over the quiet Sun, in each channel.
    contrast: [f32; 2],
}

#[derive(Clone, Copy)]
pub struct Layout {
    frames: usize,
    side: usize,
    /// Of a line like H-alpha, in place of two ultraviolet channels.
    wavelengths: Option<usize>,
}

impl Layout {
    /// One of at least this size. The field grows first, and then the length.
    pub fn new(bytes: usize, wavelengths: Option<usize>) -> Self {
        let pixels = bytes.div_ceil(4 * wavelengths.unwrap_or(CHANNELS.len()));
        let side = ((pixels / FRAMES).isqrt() / CELL_PX * CELL_PX).clamp(SIDE, MAX_SIDE);
        Self { frames: pixels.div_ceil(side * side).max(FRAMES), side, wavelengths }
    }

    fn planes(self) -> usize {
        self.wavelengths.unwrap_or(CHANNELS.len())
    }
}

pub struct Series {
    layout: Layout,
    pub points: Vec<BrightPoint>,
    /// In (y, x) order.
    places: Vec<Place>,
    noise: Xoshiro256PlusPlus,
}

/// What stays the same at a pixel: a network pattern, and the period and phase of its oscillation.
struct Place {
    network: f32,
    period_seconds: f32,
    phase: f32,
    /// The index of its cell's bright point, and its share of that point's peak.
    point: Option<(usize, f32)>,
}

/// A pixel in one frame.
struct Moment {
    /// Brightness over that of the quiet Sun.
    background: f32,
    oscillation: f32,
    /// Its bright point's index, and its share of that point's peak.
    point: Option<(usize, f32)>,
}

impl Series {
    /// The usual one, of 14 MB.
    pub fn simulate(seed: u64) -> Self {
        Self::new(seed, Layout::new(0, None))
    }

    pub fn new(seed: u64, layout: Layout) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (patterns, across) = (Patterns::new(&mut rng), layout.side / CELL_PX);
        let mut cells = Vec::from_iter(0..across * across);
        cells.shuffle(&mut rng);
        let [impulsive, steady] = [IMPULSIVE, STEADY].map(|share| share * cells.len() / 144);
        let impulsive = impulsive.min(MAX_IMPULSIVE);
        let (mut points, mut owners) = (Vec::new(), vec![None; cells.len()]);
        for (number, &cell) in cells.iter().take(impulsive + steady).enumerate() {
            let [y, x] = [cell / across, cell % across]
                .map(|cell| cell * CELL_PX + rng.random_range(4..CELL_PX - 4));
            let fading_frames = (number < impulsive).then(|| rng.random_range(1.2..2.5));
            let t = fading_frames.map_or(0, |_| rng.random_range(8..layout.frames - 8));
            let peak = rng.random_range(2.0..3.0);
            let contrast = [peak, peak * rng.random_range(0.5..0.6)];
            points.push(BrightPoint { centre: Pixel { t, y, x }, fading_frames, contrast });
            owners[cell] = Some(number);
        }
        let place = |index: usize| {
            let (y, x) = (index / layout.side, index % layout.side);
            let noise =
                |pattern, size: f32| patterns.noise(pattern, x as f32 / size, y as f32 / size);
            let owner = owners[y / CELL_PX * across + x / CELL_PX];
            Place {
                network: 0.22 * (1.0 - 4.0 * noise(0, 26.0).abs()).max(0.0) + 0.08 * noise(1, 4.0),
                period_seconds: 190.0 + 25.0 * noise(2, 12.0),
                phase: noise(3, 6.0),
                point: owner.map(|number| (number, points[number].share_at(y, x))),
            }
        };
        let places = (0..layout.side * layout.side).map(place).collect();
        Self { layout, points, places, noise: rng }
    }

    /// What is planted. A large field has too many steady points to list.
    pub fn planted(&self) -> Vec<String> {
        let is_listed =
            |point: &&BrightPoint| self.layout.side == SIDE || point.fading_frames.is_some();
        let mut lines: Vec<_> =
            self.points.iter().filter(is_listed).map(BrightPoint::describe).collect();
        let unlisted = self.points.len() - lines.len();
        lines.extend((unlisted > 0).then(|| format!("{unlisted} steady bright points")));
        lines
    }

    /// NumPy if the name ends in `.npz` or `.npy`, else FITS.
    pub fn write(&self, path: &Path, progress: &Progress) -> Result<()> {
        let (Layout { frames, side, wavelengths }, planes) = (self.layout, self.layout.planes());
        let mut simulated = Simulated::new("series", &[frames, planes, side, side]);
        simulated.axis("HPLN-TAN", "arcsec", 0.0, ARCSEC_PER_PX);
        simulated.axis("HPLT-TAN", "arcsec", 0.0, ARCSEC_PER_PX);
        match wavelengths {
            Some(count) => {
                let step = 2.0 * REACH_ANGSTROM / (count - 1) as f64;
                simulated.axis("AWAV", "Angstrom", H_ALPHA_ANGSTROM - REACH_ANGSTROM, step);
            }
            None => simulated.axis("CHANNEL", "", 1.0, 1.0),
        }
        simulated.axis("TIME", "s", 0.0, CADENCE_SECONDS);
        let names = CHANNELS.iter().zip(1..).filter(|_| wavelengths.is_none());
        let names =
            names.map(|((name, _), number)| Value::text_card(format!("CHAN{number}"), name));
        simulated.cards.extend(names);
        for (line, number) in self.planted().iter().zip(1..) {
            simulated.cards.push(Value::text_card(format!("PLANT{number}"), line));
        }
        progress.begin("Simulating", frames * planes)?;
        let (mut noise, mut moments) = (self.noise.clone(), Vec::new());
        let images = (0..frames * planes).map(|number| {
            if number % planes == 0 {
                moments = self.moments(number / planes);
            }
            let mut counts = self.photons(&moments, number % planes);
            for count in &mut counts {
                *count += count.sqrt() * noise.sample::<f32, _>(StandardNormal);
            }
            counts.par_iter_mut().for_each(|count| *count = count.round());
            progress.advance(1).map(|()| counts)
        });
        simulated.write(path, images)
    }

    fn moments(&self, t: usize) -> Vec<Moment> {
        let in_time: Vec<_> = self.points.iter().map(|point| point.share_in(t)).collect();
        let moment = |place: &Place| {
            let cycles = t as f32 * CADENCE_SECONDS as f32 / place.period_seconds + place.phase;
            let oscillation = (TAU * cycles).sin();
            let point = place.point.map(|(number, share)| (number, in_time[number] * share));
            // Less is lost in the rounding anyway, and far less is slow to multiply.
            let point = point.filter(|&(_, share)| share > 1e-12);
            Moment { background: place.network + 0.07 * oscillation, oscillation, point }
        };
        self.places.par_iter().map(moment).collect()
    }

    /// One image, before its noise.
    fn photons(&self, moments: &[Moment], plane: usize) -> Vec<f32> {
        let Some(count) = self.layout.wavelengths else {
            let in_channel = |moment: &Moment| {
                let excess =
                    |(number, share): (usize, f32)| self.points[number].contrast[plane] * share;
                let background = 1.0 + [1.0, 0.7][plane] * moment.background;
                CHANNELS[plane].1 * (background + moment.point.map_or(0.0, excess))
            };
            return moments.par_iter().map(in_channel).collect();
        };
        let offset = REACH_ANGSTROM as f32 * (2.0 * plane as f32 / (count - 1) as f32 - 1.0);
        let bell = |from_centre: f32| (-from_centre * from_centre).exp();
        let [blue, still, red] =
            [-0.06, 0.0, 0.06].map(|shift| 1.0 - 0.8 * bell((offset - shift) / 0.6));
        // As in an Ellerman bomb, an impulsive point lights up the wings and leaves the core dark.
        let wings = bell((offset.abs() - 1.0) / 0.45);
        let at_wavelength = |moment: &Moment| {
            let swing = moment.oscillation;
            let line =
                still + swing * (red - blue) / 2.0 + swing * swing * ((red + blue) / 2.0 - still);
            let excess = |(number, share): (usize, f32)| {
                let BrightPoint { contrast, fading_frames, .. } = self.points[number];
                0.25 * contrast[0] * share * if fading_frames.is_some() { wings } else { line }
            };
            CONTINUUM_COUNTS * ((1.0 + moment.background) * line + moment.point.map_or(0.0, excess))
        };
        moments.par_iter().map(at_wavelength).collect()
    }
}

impl BrightPoint {
    fn describe(&self) -> String {
        let Pixel { t, y, x } = self.centre;
        match self.fading_frames {
            Some(_) => format!("impulsive brightening at x={x} y={y} t={t}"),
            None => format!("steady bright point at x={x} y={y}"),
        }
    }

    /// Of its peak, at this place.
    fn share_at(&self, y: usize, x: usize) -> f32 {
        let radii =
            (x.abs_diff(self.centre.x) as f32).hypot(y.abs_diff(self.centre.y) as f32) / RADIUS_PX;
        (-0.5 * radii * radii).exp()
    }

    /// Of its peak, in this frame.
    fn share_in(&self, t: usize) -> f32 {
        let since = t as f32 - self.centre.t as f32;
        match self.fading_frames {
            Some(_) if since < 0.0 => (since / 0.9).exp(),
            Some(fading) => (-since / fading).exp(),
            None => 0.96 + 0.04 * (since / 5.0 + self.centre.x as f32).sin(),
        }
    }
}
