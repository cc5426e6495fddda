//! A way of judging frames together with its thresholds, and the file that it is saved in.

use std::hash::Hasher;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::anomalyzer::{Anomalyzer, sigmoid};
use super::auto::{Auto, Faults};
use super::cells::CellMap;
use super::frame::{Facts, Frame};
use super::ganomaly::Ganomaly;
use super::svm::Svm;
use crate::Result;
use crate::files::{self, Versioned};

const FORMAT: Versioned = Versioned {
    name: "screening model",
    version: 1,
    advice: "Use the model.json of a screening folder, or delete this one and screen again.",
};
/// The largest [`Thresholds::min_cells`]: this many of each frame's worst cells are kept in memory.
pub const MAX_MIN_CELLS: usize = 64;
pub const MAX_EPOCHS: usize = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Auto,
    Anomalyzer,
    Svm,
    Ocsvm,
    Ganomaly,
}

impl Method {
    pub const ALL: [Self; 5] =
        [Self::Auto, Self::Anomalyzer, Self::Svm, Self::Ocsvm, Self::Ganomaly];

    /// As commands and files have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Anomalyzer => "anomalyzer",
            Self::Svm => "svm",
            Self::Ocsvm => "ocsvm",
            Self::Ganomaly => "ganomaly",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Auto => "Auto",
            Self::Anomalyzer => "Anomalyzer",
            Self::Svm => "SVM",
            Self::Ocsvm => "One-class SVM",
            Self::Ganomaly => "GANomaly",
        }
    }

    pub fn default_thresholds(self) -> Thresholds {
        match self {
            Self::Anomalyzer => Thresholds { score: 0.7, min_cells: 4 },
            _ => Thresholds { score: 0.5, min_cells: 1 },
        }
    }

    /// Whether [`Thresholds::min_cells`] has any effect.
    pub fn counts_cells(self) -> bool {
        self == Self::Anomalyzer
    }

    /// The paper's baselines judge a frame as a whole, and can't say which cells are at fault.
    pub fn is_baseline(self) -> bool {
        matches!(self, Self::Svm | Self::Ocsvm | Self::Ganomaly)
    }
}

/// The Anomalyzer's score is the likelihood of a frame's `min_cells`-th worst cell, so one
/// threshold serves for cells and frames alike.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    /// From 0 to 1. A cell above it is flagged, and a frame above it is anomalous.
    pub score: f32,
    /// From 1 to [`MAX_MIN_CELLS`]: how many flagged cells make a frame anomalous.
    pub min_cells: usize,
}

/// How many distinct labelled frames a model learnt from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub normal: usize,
    pub anomalous: usize,
}

/// The user's say in how a baseline is fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// Picks the validation frames, and GANomaly's first weights and batches.
    pub seed: u64,
    /// GANomaly's, from 1 to [`MAX_EPOCHS`].
    pub epochs: Option<usize>,
}

/// What a model makes of a frame before any threshold is applied.
#[derive(Clone, Debug)]
pub(super) enum Judgement {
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

/// One way of scoring frames from their stored features.
pub(super) trait Scorer: Sync {
    /// The side of the grid whose cell means it needs, if any.
    fn grid(&self) -> Option<usize>;

    /// Whether what was read from a file can be judged with.
    fn is_sound(&self) -> bool;

    /// What it was fitted with, in a few words.
    fn settings(&self) -> Option<String>;

    fn judge(&self, facts: &Facts, cell_means: &[f32]) -> Judgement;

    /// Why a frame that it has scored is anomalous.
    fn reason(&self, facts: &Facts, judgement: &Judgement, thresholds: Thresholds) -> String;

    fn map(&self, _: &Facts, _cell_means: &[f32], _: &Faults) -> Option<CellMap> {
        None
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "method", rename_all = "snake_case")]
pub(super) enum Fitted {
    Auto(Auto),
    Anomalyzer(Anomalyzer),
    Svm(Svm),
    Ocsvm(Svm),
    Ganomaly(Ganomaly),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub thresholds: Thresholds,
    pub trained_on: Training,
    #[serde(default)]
    pub tuning: Tuning,
    #[serde(flatten)]
    pub(super) fitted: Fitted,
}

impl Default for Model {
    /// `auto`, with no labels.
    fn default() -> Self {
        let thresholds = Method::Auto.default_thresholds();
        Self {
            thresholds,
            trained_on: Training::default(),
            tuning: Tuning::default(),
            fitted: Fitted::Auto(Auto::default()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored<M> {
    #[serde(default)]
    sunsift_version: String,
    model: M,
}

impl Model {
    pub fn method(&self) -> Method {
        match self.fitted {
            Fitted::Auto(_) => Method::Auto,
            Fitted::Anomalyzer(_) => Method::Anomalyzer,
            Fitted::Svm(_) => Method::Svm,
            Fitted::Ocsvm(_) => Method::Ocsvm,
            Fitted::Ganomaly(_) => Method::Ganomaly,
        }
    }

    pub fn anomalyzer(&self) -> Option<&Anomalyzer> {
        match &self.fitted {
            Fitted::Anomalyzer(anomalyzer) => Some(anomalyzer),
            _ => None,
        }
    }

    pub(super) fn scorer(&self) -> &dyn Scorer {
        match &self.fitted {
            Fitted::Auto(auto) => auto,
            Fitted::Anomalyzer(anomalyzer) => anomalyzer,
            Fitted::Svm(svm) | Fitted::Ocsvm(svm) => svm,
            Fitted::Ganomaly(ganomaly) => ganomaly,
        }
    }

    /// What it was fitted with, in a few words.
    pub fn settings(&self) -> Option<String> {
        self.scorer().settings()
    }

    /// `cell_means` are the frame's stored ones on this model's grid, if it has both.
    pub(super) fn judge(&self, frame: &Frame, cell_means: &[f32]) -> Judgement {
        let scorer = self.scorer();
        match &frame.facts {
            Ok(facts) if cell_means.len() == scorer.grid().unwrap_or(0).pow(2) => {
                scorer.judge(facts, cell_means)
            }
            _ => Judgement::None,
        }
    }

    /// Whether the two differ in no more than their thresholds.
    pub(super) fn is_same_fit(&self, other: &Self) -> bool {
        self.trained_on == other.trained_on && self.digest() == other.digest()
    }

    /// A hash of what was fitted.
    pub(super) fn digest(&self) -> u64 {
        fn feed(hash: &mut Xxh3, value: &Value) {
            match value {
                Value::Array(items) => items.iter().for_each(|item| feed(hash, item)),
                Value::Object(fields) => fields.values().for_each(|field| feed(hash, field)),
                Value::String(text) => hash.update(text.as_bytes()),
                // The last digit of a double may not survive a trip through JSON.
                other => hash.write_u32((other.as_f64().unwrap_or(0.0) as f32).to_bits()),
            }
        }
        let mut hash = Xxh3::new();
        feed(&mut hash, &serde_json::json!(self.fitted));
        hash.digest()
    }

    pub fn load(path: &Path) -> Result<Self> {
        let Stored::<Self> { model, .. } = FORMAT.read(path)?;
        let epochs_fit =
            model.tuning.epochs.is_none_or(|epochs| (1..=MAX_EPOCHS).contains(&epochs));
        let is_sound = model.scorer().is_sound()
            && model.thresholds == model.thresholds.clamped()
            && epochs_fit;
        let unsound = || FORMAT.unusable("a value is missing or out of range").in_file(path);
        is_sound.then_some(model).ok_or_else(unsound)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let stored = Stored { sunsift_version: crate::VERSION.to_owned(), model: self };
        files::replace_with_bytes(path, FORMAT.text(&stored)?.as_bytes())
    }
}

impl Thresholds {
    pub(super) fn clamped(self) -> Self {
        Self {
            score: self.score.clamp(0.0, 1.0),
            min_cells: self.min_cells.clamp(1, MAX_MIN_CELLS),
        }
    }
}
