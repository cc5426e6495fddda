//! Sequential minimal optimisation with second-order working sets (Fan, Chen & Lin 2005).
//!
//! It takes the kernel matrix ready made. That matrix is most of a fit's cost, so a grid search
//! works out the frames' products once, not for each of its 185 fits as linfa would.

use ndarray::{Array1, Array2};

use crate::Result;
use crate::job::Progress;

/// LIBSVM's, and so scikit-learn's.
const TOLERANCE: f64 = 1e-3;
/// Only the steepest polynomial kernels get this far, by when rounding is all that is left.
const MOST_STEPS_PER_FRAME: usize = 200;

/// The decision value of a frame is `offset` plus the sum of each weight times the kernel between
/// the frame and that weight's training frame. Above 0 is anomalous.
pub struct Solution {
    pub weights: Array1<f64>,
    pub offset: f64,
}

impl Solution {
    /// `kernel` has a row for each frame to judge, and a column for each training frame.
    pub fn decisions(&self, kernel: &Array2<f64>) -> Array1<f64> {
        kernel.dot(&self.weights) + self.offset
    }
}

pub fn two_classes(
    kernel: &Array2<f64>,
    is_anomalous: &[bool],
    cost: f64,
    progress: &Progress,
) -> Result<Solution> {
    let signs = is_anomalous.iter().map(|&is| if is { 1.0_f64 } else { -1.0 });
    let bounds: Vec<_> =
        signs.clone().map(|y| [(y * cost).min(0.0), (y * cost).max(0.0)]).collect();
    solve(kernel, &bounds, Array1::zeros(bounds.len()), signs.collect(), progress)
}

/// At most the share `nu` of the training frames is left outside.
pub fn one_class(kernel: &Array2<f64>, nu: f64, progress: &Progress) -> Result<Solution> {
    let count = kernel.nrows();
    let start = Array1::from_shape_fn(count, |at| -(nu * count as f64 - at as f64).clamp(0.0, 1.0));
    let slopes = -kernel.dot(&start);
    solve(kernel, &vec![[-1.0, 0.0]; count], start, slopes, progress)
}

/// Moves weight between two frames at a time, which keeps the sum, until no move pays. A frame's
/// slope is its target less its decision value without the offset.
fn solve(
    kernel: &Array2<f64>,
    bounds: &[[f64; 2]],
    mut weights: Array1<f64>,
    mut slopes: Array1<f64>,
    progress: &Progress,
) -> Result<Solution> {
    let (frames, diagonal) = (0..bounds.len(), kernel.diag().to_vec());
    let mut middle = 0.0;
    for _ in 0..MOST_STEPS_PER_FRAME * bounds.len().max(100) {
        progress.check()?;
        let can_rise = frames.clone().filter(|&at| weights[at] < bounds[at][1]);
        let Some(up) = can_rise.max_by(|&a, &b| slopes[a].total_cmp(&slopes[b])) else { break };
        let row = kernel.row(up);
        let (mut lowest, mut most_gain, mut best) = (f64::INFINITY, 0.0, None);
        for down in frames.clone().filter(|&at| weights[at] > bounds[at][0]) {
            lowest = lowest.min(slopes[down]);
            let rise = slopes[up] - slopes[down];
            let step = rise / (diagonal[up] + diagonal[down] - 2.0 * row[down]).max(1e-12);
            if rise > 0.0 && rise * step > most_gain {
                (most_gain, best) = (rise * step, Some((down, step)));
            }
        }
        middle = (slopes[up] + lowest) / 2.0;
        let Some((down, step)) = best.filter(|_| slopes[up] - lowest >= TOLERANCE) else { break };
        let rooms = [bounds[up][1] - weights[up], weights[down] - bounds[down][0]];
        let step = step.min(rooms[0]).min(rooms[1]);
        // Exactly onto a bound, since rounding must not leave a weight just short of it.
        weights[up] = if step == rooms[0] { bounds[up][1] } else { weights[up] + step };
        weights[down] = if step == rooms[1] { bounds[down][0] } else { weights[down] - step };
        slopes.scaled_add(-step, &row);
        slopes.scaled_add(step, &kernel.row(down));
    }
    let free = frames.filter(|&at| bounds[at][0] < weights[at] && weights[at] < bounds[at][1]);
    let offset = Array1::from_iter(free.map(|at| slopes[at])).mean().unwrap_or(middle);
    Ok(Solution { weights, offset })
}

#[cfg(test)]
mod tests {
    use super::super::search::Kernel;
    use super::*;

    /// Decision values of the last four points, from scikit-learn fitted on the first 40.
    #[test]
    fn both_solvers_agree_with_scikit_learn() {
        let points = Array2::from_shape_fn((44, 5), |(i, j)| {
            ((i * i * (j + 3) + 7 * j + i) % 23) as f64 / 23.0 + 0.2 * f64::from(i % 3 == 0)
        });
        let is_anomalous: Vec<_> = (0..40).map(|i| i % 3 == 0).collect();
        let products = points.dot(&points.t());
        let (training, test): (Vec<_>, Vec<_>) = (0..44).partition(|&i| i < 40);
        let progress = Progress::default();
        for (kernel, of_two, of_one) in [
            (
                Kernel::Rbf { gamma: 0.5 },
                [-1.0, -1.569, 0.548, -1.23],
                [0.182, -0.367, 1.349, -0.0],
            ),
            (Kernel::Linear, [-0.804, -1.0, 4.529, -1.0], [0.136, -0.678, -9.931, -0.407]),
            (
                Kernel::Cubic { gamma: 0.25 },
                [-1.244, -0.851, 6.332, -1.0],
                [-0.0, -0.02, -0.892, -0.014],
            ),
        ] {
            let matrix = kernel.matrix(&products, &training, &training);
            let two = two_classes(&matrix, &is_anomalous, 10.0, &progress).unwrap();
            let one = one_class(&matrix, 0.21, &progress).unwrap();
            for (solution, expected) in [(two, of_two), (one, of_one)] {
                let found = solution.decisions(&kernel.matrix(&products, &test, &training));
                let agree = found.iter().zip(expected).all(|(a, b): (_, f64)| (a - b).abs() < 0.01);
                assert!(agree, "{kernel:?}: {found} against {expected:?}");
            }
        }
    }
}
