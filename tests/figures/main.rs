//! Measures, figures and exports, through the commands and through the library that they call.
#![allow(clippy::unwrap_used)]

mod alone;
mod catalogue;
mod context;
mod exports;
mod films;
mod lines;
mod outputs;
mod pages;
#[path = "../support/mod.rs"]
mod support;
mod views;
#[allow(dead_code)]
#[path = "../readers/writers.rs"]
mod writers;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use self::support::{Desk, Row};

const LIGHT_KM_S: f64 = 299_792.458;
/// A Gaussian's full width at half maximum, over its σ.
const FWHM: f64 = 2.354_82;

const AWKWARD: &str = "=1+1 <b> & \"Díaz\" 'x'";

fn noise(seed: u64) -> impl FnMut() -> f64 {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    move || rng.sample(rand_distr::StandardNormal)
}

fn bell(x: f64, centre: f64, sigma: f64) -> f64 {
    (-0.5 * ((x - centre) / sigma).powi(2)).exp()
}

/// NaN for an empty cell.
fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap_or(f64::NAN)
}

impl Desk {
    /// The wavelengths of these velocities from a line, in `wavelengths.txt`.
    fn write_wavelengths(&self, rest: f64, km_s: &[f64]) {
        let line = |km_s: &f64| format!("{}\n", rest * (1.0 + km_s / LIGHT_KM_S));
        self.write("wavelengths.txt", String::from_iter(km_s.iter().map(line)));
    }

    /// The rows of one series in the table of a figure's numbers.
    fn plotted(&self, call: &str, series: &str) -> Vec<Row> {
        self.run(&format!("figure {call} --out plot.svg --csv plot.csv"));
        let mut rows = self.rows("plot.csv");
        rows.retain(|row| row["series"].replace('\u{a0}', " ").starts_with(series));
        assert!(!rows.is_empty(), "{call} has no {series}");
        rows
    }

    /// With a simulated sunspot in `cube.fits`, and its run in `run`.
    fn with_sunspot() -> Self {
        let desk = Self::new();
        desk.run("demo sunspot --out cube.fits");
        desk.run("scan cube.fits --epochs 1 --members 1 --out run");
        desk
    }

    fn with_series(features: &str) -> Self {
        let desk = Self::new();
        desk.run("demo series --out cube.fits");
        desk.run(&format!("scan cube.fits --features {features} --epochs 1 --members 1 --out run"));
        desk
    }

    fn mark_awkwardly(&self) {
        assert!(
            self.command("mark run 1 interesting --note").arg(AWKWARD).status().unwrap().success()
        );
    }
}
