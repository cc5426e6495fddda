//! One cell's normal range, fitted as the H-Alpha Anomalyzer's authors fit it.

use serde::{Deserialize, Serialize};

use crate::screen::catalogue::sigmoid;

/// The bounds L and U of a cell's mean brightness I, and the spread of S = |U − I| + |L − I| in
/// training.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CellRange {
    pub lower: f64,
    pub upper: f64,
    pub s_mean: f64,
    pub s_std: f64,
}

impl CellRange {
    /// Fits the range to the cell's means in the training frames. Each class needs at least one.
    pub fn fit(normal: &[f64], anomalous: &[f64]) -> Self {
        let mut all = [normal, anomalous].concat();
        all.sort_unstable_by(f64::total_cmp);
        let candidates =
            |from: u8| (from..from + 20).step_by(2).map(|percent| percentile(&all, percent));

        let (mut best_f, mut lower, mut upper) = (f64::NEG_INFINITY, 0.0, 0.0);
        for low in candidates(0) {
            for high in candidates(80) {
                let f = anova_f(Spread::of(normal, low, high), Spread::of(anomalous, low, high));
                if f > best_f {
                    (best_f, lower, upper) = (f, low, high);
                }
            }
        }
        let spread = Spread::of(&all, lower, upper);
        Self {
            lower,
            upper,
            s_mean: spread.mean,
            s_std: (spread.squares / (spread.count - 1.0)).sqrt(),
        }
    }

    /// S in standard deviations from its mean: a step that the paper leaves out and its program
    /// takes. NaN for a cell that never varied in training, which is therefore never flagged.
    pub fn standardised(&self, mean: f64) -> f64 {
        if self.s_std > 0.0 {
            (s(mean, self.lower, self.upper) - self.s_mean) / self.s_std
        } else {
            f64::NAN
        }
    }

    /// How likely a cell with this mean is to be corrupt, from 0 to 1.
    pub fn likelihood(&self, mean: f64) -> f64 {
        sigmoid(self.standardised(mean))
    }
}

fn s(mean: f64, lower: f64, upper: f64) -> f64 {
    (upper - mean).abs() + (lower - mean).abs()
}

fn percentile(sorted: &[f64], percent: u8) -> f64 {
    let position = f64::from(percent) / 100.0 * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[position.floor() as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// The count, mean and sum of squared deviations of S in one group.
#[derive(Clone, Copy)]
struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    fn of(means: &[f64], lower: f64, upper: f64) -> Self {
        let values = || means.iter().map(|&mean| s(mean, lower, upper));
        let count = means.len() as f64;
        let mean = values().sum::<f64>() / count;
        Self { count, mean, squares: values().map(|value| (value - mean).powi(2)).sum() }
    }
}

/// One-way ANOVA's F for two groups; −1 where it is undefined.
fn anova_f(a: Spread, b: Spread) -> f64 {
    let count = a.count + b.count;
    let between = a.count * b.count / count * (a.mean - b.mean).powi(2);
    let f = between / ((a.squares + b.squares) / (count - 2.0));
    if f.is_nan() { -1.0 } else { f }
}
