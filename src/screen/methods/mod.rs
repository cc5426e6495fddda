//! The ways of judging frames. Each is one implementation of [`Scorer`], and one line of the list.

pub mod anomalyzer;
pub mod auto;
mod ganomaly;
mod model;
mod scale;
mod svm;

use serde::{Deserialize, Serialize};

pub use self::model::{MAX_EPOCHS, Model, Training};
use super::catalogue::{Judgement, Thresholds};
use super::measure::{CellMap, Check, Facts, Faults};
use crate::Result;
use crate::job::Progress;

/// The baselines see a frame as the means of this many cells a side.
const BASELINE_GRID: usize = 32;
const PAPER: &str = "Khazaei et al. 2025, arXiv:2509.14472";
/// How far one fit advances its [`Progress`].
pub const FIT_WORK: usize = 1 << 24;

macro_rules! methods {
    ($($method:ident: $scorer:ty,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Method { $($method),* }

        #[derive(Clone, Debug, Serialize, Deserialize)]
        #[serde(tag = "method", rename_all = "snake_case")]
        enum Fitted { $($method($scorer)),* }

        impl Method {
            pub const ALL: [Self; [$(Self::$method),*].len()] = [$(Self::$method),*];

            pub(super) fn profile(self) -> Profile {
                match self { $(Self::$method => <$scorer>::profile()),* }
            }

            fn fit(self, lesson: &Lesson) -> Result<Fitted> {
                match self { $(Self::$method => <$scorer>::fit(lesson).map(Fitted::$method)),* }
            }
        }

        impl Fitted {
            fn parts(&self) -> (Method, &dyn Scorer) {
                match self { $(Self::$method(scorer) => (Method::$method, scorer)),* }
            }
        }
    };
}

methods! {
    Auto: auto::Auto,
    Anomalyzer: anomalyzer::Anomalyzer,
    Svm: svm::Svm<2>,
    Ocsvm: svm::Svm<1>,
    Ganomaly: ganomaly::Ganomaly,
}

/// One way of scoring frames from their stored features.
pub(super) trait Scorer: Sync {
    fn profile() -> Profile
    where
        Self: Sized;

    /// The lesson has the labels that the profile needs.
    fn fit(lesson: &Lesson) -> Result<Self>
    where
        Self: Sized;

    /// The side of the grid whose cell means it needs, if any.
    fn grid(&self) -> Option<usize> {
        Some(BASELINE_GRID)
    }

    /// Whether what was read from a file can be judged with.
    fn is_sound(&self) -> bool;

    /// What it was fitted with, in a few words.
    fn settings(&self) -> Option<String> {
        None
    }

    /// The name and value of each limit that a refit may move.
    fn limits(&self) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// Goes on from "We screened the images using" in a paper, up to "was judged anomalous".
    fn clause(&self, thresholds: Thresholds, seed: u64) -> String;

    fn judge(&self, facts: &Facts, cell_means: &[f32]) -> Judgement;

    /// Why a frame that it has scored is anomalous.
    fn reason(&self, facts: &Facts, judgement: &Judgement, thresholds: Thresholds) -> String;

    /// Each check's score, of which the frame's is the highest.
    fn checks(&self, _: &Facts) -> Vec<(Check, f32)> {
        Vec::new()
    }

    /// The check that is given as an anomalous frame's reason.
    fn cause(&self, _: &Facts, _: Thresholds) -> Option<Check> {
        None
    }

    /// With a `cause`, of that alone.
    fn map(
        &self,
        _: &Facts,
        _cell_means: &[f32],
        _: &Faults,
        _cause: Option<Check>,
    ) -> Option<CellMap> {
        None
    }

    /// `None` for a cell that it doesn't judge.
    fn cell_rule(&self, _cell: usize, _: &Facts, _: &Faults, _: Thresholds) -> Option<CellRule> {
        None
    }
}

/// What is known of a method before it is fitted.
pub(super) struct Profile {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub caveat: Option<&'static str>,
    pub needs: Needs,
    /// The side of its grid, unless the user chooses another.
    pub grid: Option<usize>,
    pub thresholds: Thresholds,
    /// A baseline judges a frame as a whole, and slowly. Its fit depends on the seed, and leaves an
    /// earlier threshold without meaning.
    pub is_baseline: bool,
    /// The user chooses its grid, and how many flagged cells make a frame anomalous.
    pub counts_cells: bool,
    pub has_epochs: bool,
}

/// The labels that a method must have.
#[derive(Clone, Copy)]
pub(super) enum Needs {
    /// An evaluation tries it as it comes, and under this name and title after a refit.
    Nothing {
        refitted: [&'static str; 2],
    },
    Normal,
    BothClasses,
}

impl Profile {
    /// The defaults, which are a baseline's. Every method gives the three texts.
    const BASELINE: Self = Self {
        name: "",
        title: "",
        about: "",
        caveat: None,
        needs: Needs::BothClasses,
        grid: Some(BASELINE_GRID),
        thresholds: Thresholds { score: 0.5, min_cells: 1 },
        is_baseline: true,
        counts_cells: false,
        has_epochs: false,
    };
}

/// All that decides a model, besides the frames.
#[derive(Clone, Copy)]
pub(super) struct Recipe {
    pub method: Method,
    pub anomalyzer: anomalyzer::Settings,
    pub thresholds: Thresholds,
    pub limits: auto::Limits,
    pub tuning: Tuning,
}

impl Recipe {
    pub fn new(method: Method, tuning: Tuning) -> Self {
        let thresholds = method.profile().thresholds;
        Self {
            method,
            anomalyzer: anomalyzer::Settings::default(),
            thresholds,
            limits: Default::default(),
            tuning,
        }
    }

    pub fn grid(&self) -> Option<usize> {
        if self.method.counts_cells() {
            Some(self.anomalyzer.grid)
        } else {
            self.method.profile().grid
        }
    }
}

/// All that a method learns from.
pub(super) struct Lesson<'a> {
    pub recipe: &'a Recipe,
    /// The normal and the anomalous ones.
    pub examples: &'a [Vec<Example<'a>>; 2],
    pub unlabelled: &'a [&'a Facts],
    pub progress: &'a Progress,
}

/// A labelled frame to learn from.
pub(super) struct Example<'a> {
    pub file: &'a str,
    pub facts: &'a Facts,
    /// Empty unless the method asks for a grid.
    pub cell_means: Vec<f32>,
    /// Set aside to choose settings by, for the methods that have any to choose.
    pub is_validation: bool,
}

/// The user's say in how a baseline is fitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tuning {
    /// Picks the validation frames, and GANomaly's first weights and batches.
    pub seed: u64,
    /// GANomaly's, from 1 to [`MAX_EPOCHS`].
    pub epochs: Option<usize>,
}

/// What a cell's value is, and where it is normal.
pub(super) struct CellRule {
    pub quantity: &'static str,
    pub bounds: [f32; 2],
    /// The check that the cell comes closest to failing.
    pub check: Option<Check>,
}

impl Method {
    /// As commands and files have it.
    pub fn name(self) -> &'static str {
        self.profile().name
    }

    pub fn title(self) -> &'static str {
        self.profile().title
    }

    /// What it does, for someone who is choosing one.
    pub fn about(self) -> &'static str {
        self.profile().about
    }

    /// What a reader of its evaluation must know.
    pub fn caveat(self) -> Option<&'static str> {
        self.profile().caveat
    }

    /// Whether [`Thresholds::min_cells`] has any effect.
    pub fn counts_cells(self) -> bool {
        self.profile().counts_cells
    }

    /// Whether it can say which cells are at fault.
    pub fn judges_cells(self) -> bool {
        !self.profile().is_baseline
    }

    pub(super) fn needs_labels(self) -> bool {
        !matches!(self.profile().needs, Needs::Nothing { .. })
    }
}

/// A [`Scorer::clause`] for a method that gives each frame one score.
fn scored_by(method: &str, Thresholds { score, .. }: Thresholds) -> String {
    format!("{method}. An image scoring above {score}, on a scale from 0 to 1,")
}

fn baseline(name: &str, scorer: &dyn Scorer, seed: u64) -> String {
    format!(
        "{name} on the means of {BASELINE_GRID} × {BASELINE_GRID} cells ({}; seed {seed}), a \
         baseline of {PAPER}",
        scorer.settings().unwrap_or_default(),
    )
}
