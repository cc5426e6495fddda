//! A way of judging frames together with its thresholds, and the file that it is saved in.

use std::hash::Hasher;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::Xxh3;

use super::anomalyzer::Anomalyzer;
use super::auto::{Auto, Check, Limit, Limits};
use super::{Fitted, Lesson, Method, Recipe, Scorer, Tuning};
use crate::Result;
use crate::files::{self, Versioned};
use crate::job::Progress;
use crate::look::counted;
use crate::screen::catalogue::selection::Tally;
use crate::screen::catalogue::{Frame, Judgement, Thresholds, Verdict};

const FORMAT: Versioned = Versioned {
    name: "screening model",
    version: 2,
    advice: "Use the model.json of a screening folder, or delete this one and screen again.",
};
pub const MAX_EPOCHS: usize = 10_000;

/// How many distinct labelled frames a model learnt from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Training {
    pub normal: usize,
    pub anomalous: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub thresholds: Thresholds,
    pub trained_on: Training,
    #[serde(default)]
    pub tuning: Tuning,
    #[serde(flatten)]
    fitted: Fitted,
}

impl Default for Model {
    /// `auto`, with no labels.
    fn default() -> Self {
        Self {
            thresholds: Auto::profile().thresholds,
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
    pub(in crate::screen) fn fit(lesson: &Lesson) -> Result<Self> {
        let Recipe { method, thresholds, tuning, .. } = *lesson.recipe;
        let [normal, anomalous] = lesson.examples.each_ref().map(Vec::len);
        let trained_on = Training { normal, anomalous };
        Ok(Self { thresholds, trained_on, tuning, fitted: method.fit(lesson)? })
    }

    /// For a method that needs no labels.
    pub(in crate::screen) fn as_it_comes(method: Method) -> Result<Self> {
        let (recipe, progress) = (&Recipe::new(method, Tuning::default()), &Progress::default());
        Self::fit(&Lesson { recipe, examples: &Default::default(), unlabelled: &[], progress })
    }

    pub fn method(&self) -> Method {
        self.fitted.parts().0
    }

    pub fn anomalyzer(&self) -> Option<&Anomalyzer> {
        match &self.fitted {
            Fitted::Anomalyzer(anomalyzer) => Some(anomalyzer),
            _ => None,
        }
    }

    /// Each check's limit, and how the user has set it. `None` unless the method is `auto`.
    pub fn limits(&self) -> Option<[(f32, Limit); Check::ALL.len()]> {
        let Fitted::Auto(auto) = &self.fitted else { return None };
        Some(Check::ALL.map(|check| (auto.fitted_limit(check), auto.setting(check))))
    }

    pub(in crate::screen) fn limit_settings(&self) -> Limits {
        self.limits().map(|limits| limits.map(|limit| limit.1)).unwrap_or_default()
    }

    /// Does nothing unless the method is `auto`.
    pub(in crate::screen) fn set_limit(&mut self, check: Check, limit: Limit) {
        if let Fitted::Auto(auto) = &mut self.fitted {
            auto.set(check, limit);
        }
    }

    pub(in crate::screen) fn scorer(&self) -> &dyn Scorer {
        self.fitted.parts().1
    }

    /// What it was fitted with, in a few words.
    pub fn settings(&self) -> Option<String> {
        self.scorer().settings()
    }

    /// Whether a refit moves limits of its own, besides the thresholds.
    pub fn has_limits(&self) -> bool {
        !self.scorer().limits().is_empty()
    }

    /// `cell_means` are the frame's stored ones on this model's grid, if it has both.
    pub(in crate::screen) fn judge(&self, frame: &Frame, cell_means: &[f32]) -> Judgement {
        let scorer = self.scorer();
        match &frame.facts {
            Ok(facts) if cell_means.len() == scorer.grid().unwrap_or(0).pow(2) => {
                scorer.judge(facts, cell_means)
            }
            _ => Judgement::None,
        }
    }

    /// The verdict's cause in words; empty for a normal frame.
    pub(in crate::screen) fn reason(&self, frame: &Frame) -> String {
        match (&frame.facts, &frame.judgement) {
            (Err(problem), _) | (_, Judgement::Refused(problem)) => problem.clone(),
            (_, Judgement::None) if frame.is_absent => {
                "its file went before it was measured on this model's grid".to_owned()
            }
            (_, Judgement::None) => {
                "not yet measured on this model's grid. Screen it again.".to_owned()
            }
            _ if frame.verdict(self.thresholds) == Verdict::Normal => String::new(),
            (Ok(facts), judgement) => self.scorer().reason(facts, judgement, self.thresholds),
        }
    }

    /// The check that is given as its reason.
    pub(in crate::screen) fn cause(&self, frame: &Frame) -> Option<Check> {
        self.scorer().cause(frame.facts.as_ref().ok()?, self.thresholds)
    }

    /// A paragraph for a paper's methods section.
    pub(in crate::screen) fn methods_text(
        &self,
        Tally { normal, anomalous, unreadable, .. }: Tally,
    ) -> String {
        let training = match self.trained_on {
            Training { normal: 0, anomalous: 0 } => "No labels were used.".to_owned(),
            Training { normal, anomalous } => format!(
                "The model was fitted to {normal} images labelled normal and {anomalous} labelled anomalous."
            ),
        };
        format!(
            "We screened {} with Sunsift {}, using {} was judged anomalous. {training} This gave \
             {normal} normal, {anomalous} anomalous and {unreadable} unreadable images.",
            counted(normal + anomalous + unreadable, "full-disk image"),
            crate::VERSION,
            self.scorer().clause(self.thresholds, self.tuning.seed),
        )
    }

    /// Whether the two differ in no more than their thresholds.
    pub fn is_same_fit(&self, other: &Self) -> bool {
        self.trained_on == other.trained_on && self.digest() == other.digest()
    }

    /// A hash of what was fitted.
    pub(in crate::screen) fn digest(&self) -> u64 {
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
