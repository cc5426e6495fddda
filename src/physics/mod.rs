//! What is measured of a spectrum or a light curve. It knows nothing of scans.

mod components;
mod line;
mod profile;
mod pulse;
mod territory;

pub use self::line::{Line, Measure, Measured};
pub use self::pulse::Pulse;

/// An excursion of fewer standard deviations than this may be noise.
const SIGNIFICANT: f64 = 4.0;
/// Fewer values than this say nothing of their own noise.
const LEAST_FOR_NOISE: usize = 12;

/// The standard deviation of the noise in a smooth curve; 0 if it is too short to tell. Fourth
/// differences leave next to nothing of a line that is sampled at all well.
fn noise(values: &[f64]) -> f64 {
    if values.len() < LEAST_FOR_NOISE {
        return 0.0;
    }
    let fourth = |v: &[f64]| (v[0] + v[4] - 4.0 * (v[1] + v[3]) + 6.0 * v[2]).abs();
    median(values.windows(5).map(fourth)) / (0.6745 * 70f64.sqrt())
}

/// NaN if there are no values.
fn median(values: impl Iterator<Item = f64>) -> f64 {
    crate::rank::quantile(values.map(|value| value as f32), 0.5).into()
}
