//! Compares the methods on labelled frames, each judged by a model that never saw its site's day.

mod file;
mod tables;

use std::collections::BTreeSet;
use std::time::Instant;

use serde::{Deserialize, Serialize};

pub use self::tables::{Estimate, Row, Subset, Table};
use super::catalogue::{Frame, FrameId, Judgement};
use super::fit::fit;
use super::methods::{FIT_WORK, Method, Model, Needs, Recipe, Tuning};
use super::run::{self, Outcome, Request};
use super::screening::Screening;
use super::split::{self, Days};
use super::store::{lock, models};
use crate::job::Progress;
use crate::{Error, Result};

pub const MAX_FOLDS: usize = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub methods: Vec<Method>,
    /// Each frame is tested in one of this many. 1 tests a fifth of the frames, once.
    pub folds: usize,
    pub tuning: Tuning,
}

impl Default for Settings {
    fn default() -> Self {
        Self { methods: Method::ALL.into(), folds: 5, tuning: Tuning::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    pub settings: Settings,
    /// The [`Tally::label_digest`](super::Tally) of the labels that it used.
    pub label_digest: u64,
    /// By name.
    pub frames: Vec<Sample>,
    pub trials: Vec<Trial>,
    /// Each method that couldn't be tried, and why.
    pub left_out: Vec<String>,
}

/// A labelled frame, and its place in the split.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sample {
    pub id: FrameId,
    pub file: String,
    pub site: Option<String>,
    pub day: String,
    pub is_anomalous: bool,
    pub kind: String,
    /// Its part in each fold.
    pub parts: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Training,
    Validation,
    Test,
}

/// One method on all folds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub method: Method,
    /// False for a method as it comes, which is tried beside the refitted one.
    pub learns: bool,
    pub threshold: f32,
    /// For each frame that was tested. One that the model refuses scores 1, as it is rejected.
    pub scores: Vec<Option<f32>>,
    pub refused: usize,
    /// What each fold's fit settled on.
    pub chosen: Vec<String>,
    pub seconds: f32,
}

impl Trial {
    fn name_and_title(&self) -> [&'static str; 2] {
        match self.method.profile().needs {
            Needs::Nothing { refitted } if self.learns => refitted,
            _ => [self.method.name(), self.method.title()],
        }
    }

    pub fn name(&self) -> &'static str {
        self.name_and_title()[0]
    }

    pub fn title(&self) -> &'static str {
        self.name_and_title()[1]
    }
}

/// Reads the images and labels of `request` into its folder as a screening does, and saves the
/// evaluation there. The folder's model stays as it is.
pub fn run(
    request: &Request,
    settings: &Settings,
    progress: &Progress,
) -> Result<(Outcome, Evaluation)> {
    let lock = lock::for_run_on_earlier(&request.out)?;
    let model = models::present(&request.out)?;
    // A folder that has the finer grid has the coarser too.
    let grid = settings.methods.iter().filter_map(|method| method.profile().grid).max();
    let (mut outcome, _lock) =
        run::take_in(request, (lock, &Default::default()), &model, grid, progress)?;
    outcome.screening.judge_with(model, progress)?;
    outcome.screening.save(models::replace)?;
    let evaluation = Evaluation::of(&outcome.screening, settings, grid, progress)?;
    evaluation.save(outcome.screening.folder())?;
    Ok((outcome, evaluation))
}

impl Evaluation {
    fn of(
        screening: &Screening,
        settings: &Settings,
        grid: Option<usize>,
        progress: &Progress,
    ) -> Result<Self> {
        let mut frames = screening.catalogue.labelled();
        // An absent frame can't be read again for a grid that it lacks.
        let is_measured = |frame: &Frame| {
            screening.store.cell_means(frame.id, grid).is_ok_and(|means| !means.is_empty())
        };
        frames.retain(|&frame| !frame.is_absent || grid.is_none() || is_measured(frame));
        let mut evaluation = Self {
            settings: settings.clone(),
            label_digest: screening.tally().label_digest,
            frames: split(screening, &frames, settings)?,
            trials: Vec::new(),
            left_out: Vec::new(),
        };
        let methods = Method::ALL.into_iter().filter(|method| settings.methods.contains(method));
        let as_they_come = methods.clone().filter(|method| !method.needs_labels());
        let learning = methods.map(|method| (method, true));
        for (method, learns) in as_they_come.map(|method| (method, false)).chain(learning) {
            match evaluation.trial(method, learns, screening, &frames, progress) {
                Ok(trial) => evaluation.trials.push(trial),
                Err(Error::Invalid { cause, .. }) => {
                    evaluation.left_out.push(format!("{} was left out: {cause}", method.title()));
                }
                Err(error) => return Err(error),
            }
        }
        if evaluation.trials.is_empty() {
            return Err(Error::invalid(format!(
                "no method was tried. {}",
                evaluation.left_out.join(" ")
            )));
        }
        Ok(evaluation)
    }

    fn trial(
        &self,
        method: Method,
        learns: bool,
        Screening { catalogue, store, .. }: &Screening,
        frames: &[&Frame],
        progress: &Progress,
    ) -> Result<Trial> {
        let (recipe, started) = (Recipe::new(method, self.settings.tuning), Instant::now());
        let (mut scores, mut refused, mut chosen) = (vec![None; frames.len()], 0, Vec::new());
        progress.begin(method.title(), self.settings.folds * FIT_WORK)?;
        for fold in 0..self.settings.folds {
            let (tested, known): (Vec<_>, Vec<_>) =
                (0..frames.len()).partition(|&at| self.frames[at].parts[fold] == Part::Test);
            let known: Vec<_> = known.into_iter().map(|at| frames[at]).collect();
            let model = match learns {
                true => fit(&recipe, &known, catalogue, store, progress)?,
                false => Model::as_it_comes(method)?,
            };
            chosen.extend(model.settings());
            for at in tested {
                progress.check()?;
                let judgement =
                    model.judge(frames[at], &store.cell_means(frames[at].id, recipe.grid())?);
                if matches!(judgement, Judgement::None) {
                    let file = &frames[at].file;
                    return Err(Error::invalid(format!(
                        "{file} must be read again. Screen it again."
                    )));
                }
                let score = judgement.score(model.thresholds);
                refused += usize::from(score.is_none());
                scores[at] = score.or(Some(1.0));
            }
        }
        let (threshold, seconds) = (recipe.thresholds.score, started.elapsed().as_secs_f32());
        Ok(Trial { method, learns, threshold, scores, refused, chosen, seconds })
    }

    /// How the frames were split, in a sentence.
    pub fn description(&self) -> String {
        let anomalous = self.frames.iter().filter(|frame| frame.is_anomalous).count();
        let days: BTreeSet<_> = self.frames.iter().map(|frame| &frame.day).collect();
        let split = match self.settings.folds {
            1 => "one 70/10/20 split".to_owned(),
            folds => format!("{folds}-fold cross-validation"),
        };
        format!(
            "{} normal and {anomalous} anomalous frames of {} days, {split}, seed {}.",
            self.frames.len() - anomalous,
            days.len(),
            self.settings.tuning.seed
        )
    }

    /// What a reader of the tables must know.
    pub fn caveats(&self) -> Vec<String> {
        let mut caveats = self.left_out.clone();
        let undated = self.frames.iter().filter(|frame| frame.day == frame.file).count();
        if undated > 0 {
            caveats.push(format!(
                "Frames with no time, whose near copies may be on both sides of the split: {undated}."
            ));
        }
        caveats.extend(self.trials.iter().filter(|trial| trial.refused > 0).map(|trial| {
            let (title, count) = (trial.title(), trial.refused);
            format!("Frames that {title} refused for their scale, which count as flagged: {count}.")
        }));
        caveats
    }
}

/// The validation frames are those that a fit sets aside by itself, so a fold's model is the one
/// that a screening would give.
fn split(screening: &Screening, frames: &[&Frame], settings: &Settings) -> Result<Vec<Sample>> {
    let (seed, parts) =
        (settings.tuning.seed, if settings.folds == 1 { 5 } else { settings.folds });
    let days = Days::of(frames, seed);
    let [normal, anomalous] = days.counts();
    if normal.min(anomalous) < parts {
        return Err(Error::invalid(format!(
            "an evaluation needs labels of each class from {parts} days or more, since a site's \
             day is never on both sides of the split. The normal frames are from {normal}, and \
             the anomalous ones from {anomalous}. Label frames of other days or sites."
        )));
    }
    let file = |frame: &Frame| screening.catalogue.names.in_export(&frame.path);
    let sample = |frame: &&Frame| Sample {
        id: frame.id,
        file: file(frame),
        site: frame.site.clone(),
        day: if frame.time.is_some() { split::day(frame) } else { file(frame) },
        is_anomalous: frame.class_index() == 1,
        kind: frame.label.as_ref().map(|label| label.kind.clone()).unwrap_or_default(),
        parts: vec![Part::Test; settings.folds],
    };
    let (mut samples, tested_in): (Vec<_>, _) =
        (frames.iter().map(sample).collect(), days.deal(parts));
    for fold in 0..settings.folds {
        let places = (0..frames.len()).filter(|&at| tested_in[at] != fold);
        let known: Vec<_> = places.clone().map(|at| frames[at]).collect();
        for (at, is_validation) in places.zip(Days::of(&known, seed).validation()) {
            samples[at].parts[fold] = if is_validation { Part::Validation } else { Part::Training };
        }
    }
    Ok(samples)
}
