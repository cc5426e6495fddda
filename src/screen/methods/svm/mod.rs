//! The paper's two support vector machines, on the means of 32 × 32 cells.

mod search;
mod solver;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use self::search::{Classes, Kernel, Penalty, Problem};
use super::scale::UnitScale;
use super::{BASELINE_GRID, Lesson, Needs, Profile, Scorer, baseline, scored_by};
use crate::Result;
use crate::screen::catalogue::{Judgement, Thresholds};
use crate::screen::float_lists::Packed;
use crate::screen::measure::Facts;

const CELLS: usize = BASELINE_GRID * BASELINE_GRID;

/// It learns from this many classes: 2, or only the normal one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Svm<const CLASSES: usize> {
    kernel: Kernel,
    penalty: Penalty,
    scale: UnitScale,
    offset: f64,
    /// The root mean square of the training frames' decision values, which sets the score's slope.
    spread: f64,
    weights: Vec<f64>,
    /// The cells of one frame for each weight.
    support: Packed,
}

impl<const CLASSES: usize> Svm<CLASSES> {
    fn decision(&self, cells: &[f32]) -> f64 {
        let kernel = |other: &[f32]| {
            self.kernel.of(match self.kernel {
                Kernel::Rbf { .. } => summed(cells, other, |a, b| (a - b) * (a - b)),
                _ => summed(cells, other, |a, b| a * b),
            })
        };
        let terms = self.support.0.chunks(CELLS).zip(&self.weights);
        self.offset + terms.map(|(other, weight)| weight * kernel(other)).sum::<f64>()
    }
}

/// In separate running sums, which the compiler can keep in vector registers.
fn summed(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f64 {
    let mut sums = [0.0; 32];
    for (a, b) in a.as_chunks::<32>().0.iter().zip(b.as_chunks::<32>().0) {
        sums = std::array::from_fn(|lane| sums[lane] + term(a[lane], b[lane]));
    }
    sums.into_iter().map(f64::from).sum()
}

impl<const CLASSES: usize> Scorer for Svm<CLASSES> {
    fn profile() -> Profile {
        match CLASSES {
            1 => Profile {
                name: "ocsvm",
                title: "One-class SVM",
                about: "Learns the outline of your normal frames, and flags what lies outside.",
                needs: Needs::Normal,
                ..Profile::BASELINE
            },
            _ => Profile {
                name: "svm",
                title: "SVM",
                about: "A support vector machine: learns the border between your normal and \
                        anomalous frames.",
                ..Profile::BASELINE
            },
        }
    }

    /// Chooses the settings on the validation frames, and then learns from those too.
    fn fit(&Lesson { examples, progress, .. }: &Lesson) -> Result<Self> {
        let classes = if CLASSES == 1 { Classes::One } else { Classes::Two };
        let scale = UnitScale::of(examples)?;
        let all: Vec<_> = examples.iter().flatten().collect();
        let cells: Vec<_> = all.iter().map(|example| scale.apply(&example.cell_means)).collect();
        let points = Array2::from_shape_fn((all.len(), CELLS), |(at, cell)| cells[at][cell].into());
        let is_anomalous: Vec<_> = (0..all.len()).map(|at| at >= examples[0].len()).collect();
        let problem = Problem { products: points.dot(&points.t()), points, is_anomalous };

        let learnt = if classes == Classes::One { examples[0].len() } else { all.len() };
        let training: Vec<_> = (0..learnt).filter(|&at| !all[at].is_validation).collect();
        let validation: Vec<_> = (0..all.len()).filter(|&at| all[at].is_validation).collect();
        let (kernel, penalty) = problem.search(classes, &training, &validation, progress)?;

        let learnt: Vec<_> = (0..learnt).collect();
        let matrix = kernel.matrix(&problem.products, &learnt, &learnt);
        let solution = problem.solve(&matrix, &learnt, penalty, progress)?;
        let mean_square = solution.decisions(&matrix).pow2().mean().unwrap_or(0.0);
        let supporting = || learnt.iter().filter(|&&at| solution.weights[at] != 0.0);
        Ok(Self {
            kernel,
            penalty,
            scale,
            offset: solution.offset,
            spread: mean_square.sqrt().max(1e-12),
            weights: supporting().map(|&at| solution.weights[at]).collect(),
            support: Packed(supporting().flat_map(|&at| &cells[at]).copied().collect()),
        })
    }

    fn is_sound(&self) -> bool {
        self.support.0.len() == self.weights.len() * CELLS
            && self.spread > 0.0
            && self.scale.is_sound()
    }

    fn settings(&self) -> Option<String> {
        Some(format!("{}, {}", self.kernel, self.penalty))
    }

    fn clause(&self, thresholds: Thresholds, seed: u64) -> String {
        let kind = if CLASSES == 1 { "one-class " } else { "" };
        scored_by(&baseline(&format!("a {kind}support vector machine"), self, seed), thresholds)
    }

    fn judge(&self, facts: &Facts, cell_means: &[f32]) -> Judgement {
        self.scale.judge(facts, cell_means, |cells| {
            let decision = self.decision(cells);
            0.5 + 0.5 * decision / (decision.abs() + self.spread / 2.0)
        })
    }

    fn reason(&self, _: &Facts, _: &Judgement, _: Thresholds) -> String {
        match self.penalty {
            Penalty::C(_) => "more like the anomalous training frames than the normal ones",
            Penalty::Nu(_) => "unlike the normal training frames",
        }
        .to_owned()
    }
}
