//! One number that ranks good frames too, whatever the model and its limits.

use super::check::Check;
use super::findings::Measures;

/// The grain that costs as much as thin cloud at its limit.
const GRAIN: f32 = 0.06;

impl Measures {
    /// From 0 to 1, and higher is better. `None` if the frame has not had every check.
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
