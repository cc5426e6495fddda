//! The rare-events job, through the commands and through the library that they call.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod chance;
mod compare;
mod densities;
mod events;
mod faults;
mod features;
mod file_systems;
mod gpu;
mod hinode;
mod inputs;
mod library;
mod marks;
mod mishaps;
mod observations;
mod record;
mod regions;
mod runs;
mod shards;
mod streaming;
#[path = "../support/mod.rs"]
mod support;
mod survey;

use ndarray::{Array3, Array4, ArrayD};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use sunsift::data::{Cube, Pixel};
use sunsift::job::{Memory, Shard};
use sunsift::rare::{ModelSource, Replace, ScanSettings, Workspace};

use self::support::{Desk, Row};

/// The pixel of [`small_cube`] that has a second line.
const ODD: Pixel = Pixel { t: 0, y: 11, x: 23 };

const WAVELENGTHS: [f32; 14] = [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13.];

fn noise(seed: u64) -> impl FnMut() -> f32 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || rng.sample(StandardNormal)
}

/// An absorption line of varying brightness and shift, as (wav, y, x).
fn small_cube() -> Array3<f32> {
    let mut noise = noise(1);
    let surface =
        ndarray::Array2::from_shape_fn((31, 43), |_| (100.0 + 10.0 * noise(), 0.3 * noise()));
    Array3::from_shape_fn((14, 31, 43), |(wav, y, x)| {
        let (brightness, shift) = surface[(y, x)];
        let line = |centre: f32| (-0.5 * ((wav as f32 - centre) / 1.3).powi(2)).exp();
        let second = if (y, x) == (ODD.y, ODD.x) { 0.3 * line(11.0) } else { 0.0 };
        brightness * (1.0 - 0.6 * line(6.0 + shift) - second) + 0.5 * noise()
    })
}

/// The same line with no event, on a surface that varies smoothly.
fn line_field(height: usize, width: usize) -> Array3<f32> {
    line_field_at(&WAVELENGTHS, height, width)
}

fn line_field_at(wavelengths: &[f32], height: usize, width: usize) -> Array3<f32> {
    let mut noise = noise(8);
    Array3::from_shape_fn((wavelengths.len(), height, width), |(wav, y, x)| {
        let (wav, y, x) = (wavelengths[wav], y as f32, x as f32);
        let brightness = 100.0 + 10.0 * (0.31 * x + 0.13 * y).sin() * (0.23 * y).cos();
        let centre = 6.0 + 0.4 * (0.17 * x - 0.37 * y).sin();
        brightness * (1.0 - 0.6 * (-0.5 * ((wav - centre) / 1.3).powi(2)).exp()) + 0.5 * noise()
    })
}

/// With a second line at [`ODD`].
fn with_odd_pixel(wavelengths: &[f32], mut cube: Array3<f32>) -> Array3<f32> {
    for (at, wav) in wavelengths.iter().enumerate() {
        cube[(at, ODD.y, ODD.x)] -= 30.0 * (-0.5 * ((wav - 11.0) / 1.3).powi(2)).exp();
    }
    cube
}

/// Noise about a level of 100, as (t, channel, y, x).
fn quiet_series(frames: usize) -> Array4<f32> {
    let mut noise = noise(2);
    Array4::from_shape_fn((frames, 2, 26, 33), |_| 100.0 + noise())
}

impl Desk {
    /// With [`small_cube`] in `cube.npy`.
    fn with_cube() -> Self {
        let desk = Self::new();
        desk.write_npy("cube.npy", small_cube().view().into_dyn());
        desk
    }

    /// The two runs are the same, but for the times and paths in `run.json`.
    #[track_caller]
    fn has_equal_runs(&self, runs: [&str; 2]) {
        for name in [
            "logp.fits",
            "rare.csv",
            "events.csv",
            "families.csv",
            "model.safetensors",
            "sunsift-excerpt.npz",
        ] {
            let [first, second] = runs.map(|run| std::fs::read(self.path(run).join(name)).unwrap());
            assert!(first == second, "{name} differs in {runs:?}");
        }
        let [first, second] = runs.map(|run| self.json(&format!("{run}/run.json")));
        assert_eq!([&first["notes"], &first["loss"]], [&second["notes"], &second["loss"]]);
    }

    /// Settings that score with a model in this folder.
    fn with_model(&self, name: &str) -> ScanSettings {
        let model = ModelSource::Load { path: self.path(name), seed: 0 };
        ScanSettings { model, memory: Memory::LEAST, ..Default::default() }
    }

    fn workspace(&self, name: &str, cube: &Cube) -> Workspace {
        Workspace::claim(
            &self.path(name),
            cube,
            Shard::WHOLE,
            Replace::SameData,
            &Default::default(),
        )
        .unwrap()
    }

    fn map(&self) -> ArrayD<f32> {
        self.array("run/logp.fits")
    }

    fn rarest(&self) -> Pixel {
        support::pixel_of(&self.rows("run/rare.csv")[0])
    }

    fn events(&self) -> Vec<Row> {
        self.rows("run/events.csv")
    }

    /// The pixels of the events that are beyond chance.
    fn beyond_chance(&self) -> Vec<Pixel> {
        let mut events = self.events();
        events.retain(|event| event["standing"] == "beyond chance");
        let mut rare = self.rows("run/rare.csv");
        rare.retain(|row| events.iter().any(|event| event["event"] == row["event"]));
        rare.iter().map(support::pixel_of).collect()
    }
}
