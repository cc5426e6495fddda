//! From what a model makes of a frame, through the thresholds, to a verdict and a list.

use serde::{Deserialize, Serialize};

/// The largest [`Thresholds::min_cells`]: this many of each frame's worst cells are kept in memory.
pub const MAX_MIN_CELLS: usize = 64;

/// The Anomalyzer's score is the likelihood of a frame's `min_cells`-th worst cell, so one
/// threshold serves for cells and frames alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    /// From 0 to 1. A cell above it is flagged, and a frame above it is anomalous.
    pub score: f32,
    /// From 1 to [`MAX_MIN_CELLS`]: how many flagged cells make a frame anomalous.
    pub min_cells: usize,
}

impl Thresholds {
    pub(in crate::screen) fn clamped(self) -> Self {
        Self {
            score: self.score.clamp(0.0, 1.0),
            min_cells: self.min_cells.clamp(1, MAX_MIN_CELLS),
        }
    }
}

/// What a model makes of a frame before any threshold is applied.
#[derive(Clone, Debug)]
pub enum Judgement {
    /// The image, or its features for this model, are missing.
    None,
    Refused(String),
    Score(f32),
    /// The worst cells' standardised deviations, worst first.
    Cells(Box<[f32]>),
}

impl Judgement {
    pub fn score(&self, thresholds: Thresholds) -> Option<f32> {
        match self {
            Self::None | Self::Refused(_) => None,
            Self::Score(score) => Some(*score),
            Self::Cells(worst) => {
                Some(worst.get(thresholds.min_cells - 1).map_or(0.0, |&z| sigmoid(z.into()) as f32))
            }
        }
    }
}

pub fn sigmoid(value: f64) -> f64 {
    1.0 / (1.0 + (-value).exp())
}

/// The model's opinion. A person's is a [`Class`](super::Class).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Normal,
    Anomalous,
    /// The file couldn't be read, or the model refused it.
    Unreadable,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Anomalous => "anomalous",
            Self::Unreadable => "unreadable",
        }
    }
}

/// Every frame that is present is on one list: by its label if that is normal or anomalous, and
/// else by its verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    Keep,
    Reject,
}
