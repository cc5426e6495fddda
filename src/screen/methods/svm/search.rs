//! The paper's grid of kernels and penalties, searched on the validation frames.

use std::fmt;

use ndarray::{Array2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::solver::{self, Solution};
use crate::Result;
use crate::job::Progress;
use crate::look::number;
use crate::screen::catalogue::metrics;
use crate::screen::methods::FIT_WORK;

/// Of equally good settings the first wins, so the usual ones lead.
const COSTS: [f64; 5] = [1.0, 10.0, 0.1, 100.0, 0.01];
const NUS: [f64; 5] = [0.05, 0.01, 0.1, 0.2, 0.5];

#[derive(Clone, Copy, PartialEq)]
pub enum Classes {
    /// Learns the outline of the normal frames.
    One,
    Two,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "name", rename_all = "snake_case")]
pub enum Kernel {
    Rbf {
        gamma: f64,
    },
    Linear,
    /// The polynomial kernel as scikit-learn has it by default: (γ x·y)³.
    Cubic {
        gamma: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Penalty {
    C(f64),
    Nu(f64),
}

impl Kernel {
    /// From two frames' product, or for the RBF the square of their distance.
    pub fn of(self, measure: f64) -> f64 {
        match self {
            Self::Rbf { gamma } => (-gamma * measure).exp(),
            Self::Linear => measure,
            Self::Cubic { gamma } => (gamma * measure).powi(3),
        }
    }

    /// `products` are those of all pairs of frames.
    pub fn matrix(self, products: &Array2<f64>, rows: &[usize], columns: &[usize]) -> Array2<f64> {
        let squares = products.diag().to_vec();
        Array2::from_shape_fn((rows.len(), columns.len()), |(row, column)| {
            let (a, b) = (rows[row], columns[column]);
            self.of(match self {
                Self::Rbf { .. } => squares[a] + squares[b] - 2.0 * products[[a, b]],
                _ => products[[a, b]],
            })
        })
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Rbf { gamma } => write!(f, "RBF kernel, γ = {}", number(gamma)),
            Self::Linear => write!(f, "linear kernel"),
            Self::Cubic { gamma } => write!(f, "cubic kernel, γ = {}", number(gamma)),
        }
    }
}

impl fmt::Display for Penalty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::C(cost) => write!(f, "C = {cost}"),
            Self::Nu(nu) => write!(f, "ν = {nu}"),
        }
    }
}

/// Labelled frames, which are named by their rows.
pub struct Problem {
    pub points: Array2<f64>,
    pub products: Array2<f64>,
    pub is_anomalous: Vec<bool>,
}

impl Problem {
    pub fn solve(
        &self,
        matrix: &Array2<f64>,
        frames: &[usize],
        penalty: Penalty,
        progress: &Progress,
    ) -> Result<Solution> {
        match penalty {
            Penalty::Nu(nu) => solver::one_class(matrix, nu, progress),
            Penalty::C(cost) => {
                let classes: Vec<_> = frames.iter().map(|&at| self.is_anomalous[at]).collect();
                solver::two_classes(matrix, &classes, cost, progress)
            }
        }
    }

    /// The settings with the best balanced accuracy, and of those the best AUC. Without validation
    /// frames of both classes, the first.
    pub fn search(
        &self,
        classes: Classes,
        training: &[usize],
        validation: &[usize],
        progress: &Progress,
    ) -> Result<(Kernel, Penalty)> {
        let kernels = self.kernels(training);
        let penalties = match classes {
            Classes::One => NUS.map(Penalty::Nu),
            Classes::Two => COSTS.map(Penalty::C),
        };
        let mut best = ((kernels[0], penalties[0]), None);
        let has = |frames: &[usize], class| frames.iter().any(|&at| self.is_anomalous[at] == class);
        let can_train = has(training, false) && (classes == Classes::One || has(training, true));
        if !(can_train && has(validation, false) && has(validation, true)) {
            return Ok(best.0);
        }
        for &kernel in &kernels {
            let (within, across) = rayon::join(
                || kernel.matrix(&self.products, training, training),
                || kernel.matrix(&self.products, validation, training),
            );
            let merit = |&penalty: &Penalty| {
                let solution = self.solve(&within, training, penalty, progress)?;
                let mut scores = [Vec::new(), Vec::new()];
                for (&at, decision) in validation.iter().zip(solution.decisions(&across)) {
                    scores[usize::from(self.is_anomalous[at])].push(decision);
                }
                let merit = metrics::balanced_accuracy(&scores, 0.0).zip(metrics::auc(&scores));
                Ok(((kernel, penalty), merit))
            };
            let tried: Vec<_> = penalties.par_iter().map(merit).collect::<Result<_>>()?;
            best = tried
                .into_iter()
                .fold(best, |best, next| if next.1 > best.1 { next } else { best });
            progress.advance(FIT_WORK / kernels.len())?;
        }
        Ok(best.0)
    }

    /// The first two γ are scikit-learn's `scale` and `auto`.
    fn kernels(&self, training: &[usize]) -> Vec<Kernel> {
        let auto = 1.0 / self.points.ncols() as f64;
        let variance = self.points.select(Axis(0), training).var(0.0);
        let scale = if variance > 0.0 { auto / variance } else { 1.0 };
        let gammas = [scale, auto].into_iter().chain((-12..=3).map(|power| 2.0_f64.powi(power)));
        let rbf = gammas.clone().map(|gamma| Kernel::Rbf { gamma });
        rbf.chain([Kernel::Linear]).chain(gammas.map(|gamma| Kernel::Cubic { gamma })).collect()
    }
}
