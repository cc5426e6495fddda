//! From labelled frames to a model, by any method.

use std::collections::BTreeMap;

use super::anomalyzer::{self, Anomalyzer};
use super::auto::Auto;
use super::frame::{Facts, Frame};
use super::ganomaly::Ganomaly;
use super::model::{Fitted, Method, Model, Thresholds, Training, Tuning};
use super::screening::Screening;
use super::split::Days;
use super::svm::{Classes, Svm};
use crate::job::Progress;
use crate::{Error, Result};

/// The SVMs and GANomaly see a frame as the means of this many cells a side.
pub const BASELINE_GRID: usize = 32;
/// They learn from at most this many frames of a class: an SVM's memory grows with the square.
const MOST_BASELINE_FRAMES: usize = 1500;
/// How far one fit advances its [`Progress`].
pub const WORK: usize = 1 << 24;

/// A labelled frame to learn from.
pub struct Example<'a> {
    pub file: &'a str,
    pub facts: &'a Facts,
    /// Empty unless the method asks for a grid.
    pub cell_means: Vec<f32>,
    /// Set aside to choose settings by, for the methods that have any to choose.
    pub is_validation: bool,
}

/// All that decides a model, besides the frames.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub method: Method,
    pub anomalyzer: anomalyzer::Settings,
    pub thresholds: Thresholds,
    pub tuning: Tuning,
}

impl Recipe {
    pub fn new(method: Method, tuning: Tuning) -> Self {
        let thresholds = method.default_thresholds();
        Self { method, anomalyzer: anomalyzer::Settings::default(), thresholds, tuning }
    }

    pub fn grid(&self) -> Option<usize> {
        match self.method {
            Method::Auto => None,
            Method::Anomalyzer => Some(self.anomalyzer.grid),
            Method::Svm | Method::Ocsvm | Method::Ganomaly => Some(BASELINE_GRID),
        }
    }

    /// `frames` are of [`Screening::labelled`].
    pub fn fit(
        &self,
        screening: &Screening,
        frames: &[&Frame],
        progress: &Progress,
    ) -> Result<Model> {
        let examples = self.examples(screening, frames)?;
        let [normal, anomalous] = &examples;
        self.check_counts(normal.len(), anomalous.len())?;
        let fitted = match self.method {
            Method::Auto => {
                let open = screening
                    .each_frame()
                    .filter(|frame| !frame.is_classed() && frame.duplicate_of.is_none());
                let unlabelled: Vec<_> =
                    open.filter_map(|frame| frame.facts.as_ref().ok()).collect();
                Fitted::Auto(Auto::fit(&examples, &unlabelled, self.thresholds.score))
            }
            Method::Anomalyzer => {
                Fitted::Anomalyzer(Anomalyzer::fit(self.anomalyzer, normal, anomalous, progress)?)
            }
            Method::Svm => Fitted::Svm(Svm::fit(Classes::Two, &examples, progress)?),
            Method::Ocsvm => Fitted::Ocsvm(Svm::fit(Classes::One, &examples, progress)?),
            Method::Ganomaly => Fitted::Ganomaly(Ganomaly::fit(self.tuning, &examples, progress)?),
        };
        let trained_on = Training { normal: normal.len(), anomalous: anomalous.len() };
        Ok(Model { thresholds: self.thresholds, trained_on, tuning: self.tuning, fitted })
    }

    fn check_counts(&self, normal: usize, anomalous: usize) -> Result<()> {
        let needs = match self.method {
            _ if normal >= 2 && anomalous >= 2 => return Ok(()),
            Method::Auto if normal + anomalous > 0 => return Ok(()),
            Method::Ocsvm | Method::Ganomaly if normal >= 2 => return Ok(()),
            Method::Auto => {
                return Err(Error::invalid(
                    "there is nothing to learn from. Label some frames normal or anomalous first.",
                ));
            }
            Method::Anomalyzer | Method::Svm => "2 normal and 2 anomalous",
            Method::Ocsvm | Method::Ganomaly => "2 normal",
        };
        Err(Error::invalid(format!(
            "the method {} needs at least {needs} frames to learn from, but has {normal} normal \
             and {anomalous} anomalous. Label more, import labels, or use a saved model or auto.",
            self.method.name()
        )))
    }

    /// The normal and the anomalous ones.
    fn examples<'a>(
        &self,
        screening: &Screening,
        frames: &[&'a Frame],
    ) -> Result<[Vec<Example<'a>>; 2]> {
        let validation = Days::of(frames, self.tuning.seed).validation();
        let most = if self.method.is_baseline() { MOST_BASELINE_FRAMES } else { usize::MAX };
        let of_class = |class: usize| {
            let all = frames.iter().zip(&validation);
            let all: Vec<_> = all.filter(|(frame, _)| frame.class_index() == class).collect();
            let (count, mut examples) = (all.len().min(most), Vec::new());
            for (frame, &is_validation) in (0..count).map(|nth| all[nth * all.len() / count]) {
                let Ok(facts) = &frame.facts else { continue };
                let cell_means = screening.cell_means(frame, self.grid())?;
                let is_whole = cell_means.len() == self.grid().unwrap_or(0).pow(2);
                if is_whole && cell_means.iter().all(|mean| mean.is_finite()) {
                    examples.push(Example { file: &frame.file, facts, cell_means, is_validation });
                }
            }
            Ok::<_, crate::Error>(examples)
        };
        screening.store.at_once(|| Ok([of_class(0)?, of_class(1)?]))
    }
}

impl Screening {
    /// The readable frames that are labelled normal or anomalous, by name. Duplicates count once,
    /// or not at all if their labels differ.
    pub(super) fn labelled(&self) -> Vec<&Frame> {
        let mut copies: BTreeMap<_, Vec<&Frame>> = BTreeMap::new();
        for frame in self.by_name().filter(|frame| frame.is_classed() && frame.facts.is_ok()) {
            let original = frame.duplicate_of.and_then(|id| self.frame(id)).unwrap_or(frame);
            copies.entry((&original.file, original.id)).or_default().push(frame);
        }
        let agree = |copies: &Vec<&Frame>| copies.iter().all(|c| c.class() == copies[0].class());
        let at_hand =
            |copies: Vec<_>| copies.into_iter().min_by_key(|copy: &&Frame| copy.is_absent);
        copies.into_values().filter(agree).filter_map(at_hand).collect()
    }

    /// Empty for no grid, or one that the frame hasn't been measured on.
    pub(super) fn cell_means(&self, frame: &Frame, grid: Option<usize>) -> Result<Vec<f32>> {
        grid.map_or(Ok(Vec::new()), |grid| self.store.cell_means(frame.id, grid))
    }
}
