//! A simulated sunspot in Fe I 6301.5 Å, with photon noise and a few planted events.

mod atmosphere;
mod line;

use std::path::Path;

use ndarray::{Array3, s};

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use self::atmosphere::{Scene, Surface};
use self::line::{REST_ANGSTROM, intensity};
use super::Simulated;
use crate::data::formats::fits::Value;
use crate::data::{Pixel, Wavelengths};

use crate::Result;

const HEIGHT: usize = 240;
const WIDTH: usize = 300;
const WAVELENGTHS: usize = 36;
const FIRST_ANGSTROM: f64 = 6300.9;
const STEP_ANGSTROM: f64 = 0.035;
const ARCSEC_PER_PX: f64 = 0.25;
/// Photons at the quiet Sun's continuum.
const CONTINUUM_COUNTS: f32 = 30_000.0;
const EVENT_RADIUS_PX: f32 = 1.3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventKind {
    /// A second component, red-shifted at supersonic speed.
    Downflow,
    /// A second, blue-shifted component.
    Upflow,
    /// Emission in the line's core.
    Heating,
}

#[derive(Clone, Copy, Debug)]
pub struct Planted {
    pub kind: EventKind,
    pub centre: Pixel,
    speed_km_s: f32,
}

pub struct Sunspot {
    /// Counts, as (wavelength, y, x).
    counts: Array3<f32>,
    pub planted: Vec<Planted>,
}

impl EventKind {
    fn name(self) -> &'static str {
        match self {
            Self::Downflow => "supersonic downflow",
            Self::Upflow => "fast upflow",
            Self::Heating => "core emission",
        }
    }
}

impl Sunspot {
    pub fn simulate(seed: u64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let scene = Scene::new([WIDTH as f32 * 0.5, HEIGHT as f32 * 0.5], &mut rng);
        let planted = plant(&scene, &mut rng);
        let velocities =
            wavelengths().map(|at| Wavelengths::velocity_km_s(at, REST_ANGSTROM) as f32);
        let mut counts = Array3::zeros((WAVELENGTHS, HEIGHT, WIDTH));
        for (y, x) in (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (y, x))) {
            let surface = scene.surface(x as f32, y as f32);
            let event = planted.iter().find_map(|event| Some((event, event.strength(x, y)?)));
            for (count, &velocity) in counts.slice_mut(s![.., y, x]).iter_mut().zip(&velocities) {
                let mut value = intensity(&surface, velocity);
                if let Some((event, strength)) = event {
                    value += strength * event.change(&surface, velocity);
                }
                let photons = CONTINUUM_COUNTS * value;
                *count = (photons + photons.sqrt() * rng.sample::<f32, _>(StandardNormal)).round();
            }
        }
        Self { counts, planted }
    }

    /// NumPy if the name ends in `.npz` or `.npy`, else FITS.
    pub fn write(&self, path: &Path) -> Result<()> {
        let mut simulated = Simulated::new("sunspot", self.counts.shape());
        simulated.axis("HPLN-TAN", "arcsec", 0.0, ARCSEC_PER_PX);
        simulated.axis("HPLT-TAN", "arcsec", 0.0, ARCSEC_PER_PX);
        simulated.axis("AWAV", "Angstrom", FIRST_ANGSTROM, STEP_ANGSTROM);
        for (event, number) in self.planted.iter().zip(1..) {
            simulated.cards.push(Value::text_card(format!("PLANT{number}"), &event.describe()));
        }
        simulated.write(path, [Ok(self.counts.iter().copied().collect())].into_iter())
    }
}

fn wavelengths() -> [f64; WAVELENGTHS] {
    std::array::from_fn(|index| FIRST_ANGSTROM + index as f64 * STEP_ANGSTROM)
}

/// Downflows at the penumbra's outer edge, as in real spots; the others out in the granulation.
fn plant(scene: &Scene, rng: &mut Xoshiro256PlusPlus) -> Vec<Planted> {
    use EventKind::{Downflow, Heating, Upflow};
    let kinds = [Downflow, Heating, Downflow, Upflow, Downflow, Heating, Upflow];
    let planted = kinds.into_iter().enumerate().map(|(index, kind)| {
        let turn = (index as f32 + rng.random_range(0.0..0.6)) / kinds.len() as f32;
        let reach = if kind == Downflow { 0.98 } else { rng.random_range(1.15..1.3) };
        let [x, y] = scene.at_edge(turn, reach).map(|place| place.round() as usize);
        let speed = rng.random_range(9.0..11.0);
        let speed_km_s = if kind == Upflow { -speed } else { speed };
        Planted { kind, centre: Pixel { t: 0, y, x }, speed_km_s }
    });
    planted.collect()
}

impl Planted {
    pub fn describe(&self) -> String {
        format!("{} at x={} y={}", self.kind.name(), self.centre.x, self.centre.y)
    }
    fn strength(&self, x: usize, y: usize) -> Option<f32> {
        let distance = (x.abs_diff(self.centre.x) as f32).hypot(y.abs_diff(self.centre.y) as f32);
        let radii = distance / EVENT_RADIUS_PX;
        (radii < 3.0).then(|| (-0.5 * radii * radii).exp())
    }

    fn change(&self, surface: &Surface, velocity: f32) -> f32 {
        if self.kind == EventKind::Heating {
            return 0.45
                * surface.continuum
                * (-((velocity - surface.velocity) / 1.8).powi(2)).exp();
        }
        let moving = Surface { velocity: self.speed_km_s, ..*surface };
        0.45 * (intensity(&moving, velocity) - intensity(surface, velocity))
    }
}
