//! What is known of a frame's disk, and its quality.

use super::check::{Check, PerCheck};
use super::disk::Disk;
use super::likeness::Likeness;

/// The grain that costs as much as thin cloud at its limit.
const GRAIN: f32 = 0.06;

/// What `auto` knows of a frame in which it found the Sun.
#[derive(Debug, Clone, PartialEq)]
pub struct Measures {
    pub disk: Disk,
    /// The disk's median brightness, in the picture's units.
    pub level: f32,
    /// The contrast between single pixels, or 0 in a picture too coarse for that to be noise.
    pub grain: f32,
    /// Higher is worse; the units are those of [`Check::default_limit`].
    pub values: PerCheck,
    /// The share of the disk that each fault covers.
    pub extents: PerCheck,
    /// `None` for a frame of format 1 that has not been read again.
    pub(in crate::screen) likeness: Option<Likeness>,
}

impl Measures {
    /// From 0 to 1, and higher is better. It ranks good frames too, whatever the model and its limits.
    /// `None` if the frame has not had every check.
    pub fn quality(&self) -> Option<f32> {
        let cost = |check: Check| {
            let ratio = self.values[check as usize] / check.default_limit();
            match check {
                // A picture too small to show its sharpness can't serve as a sharp one.
                Check::Blur if ratio.is_nan() => 2.0,
                _ if ratio.is_nan() => 0.0,
                // These tell good frames apart. The rest count only as they near their limits.
                Check::Blur => 2.0 * ratio.powi(2) + ratio.powi(6),
                Check::ThinCloud | Check::LowContrast => ratio.powi(2) + ratio.powi(6),
                _ => ratio.powi(4),
            }
        };
        let sum = Check::ALL.into_iter().map(cost).sum::<f32>() + (self.grain / GRAIN).powi(2);
        self.likeness.map(|_| 1.0 / (1.0 + sum / 3.0))
    }
}
