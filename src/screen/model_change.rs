//! What a refit, its undoing or another model did to a screening.

use super::catalogue::{FrameId, Verdict};
use super::methods::Model;
use super::screening::Screening;
use crate::look::counted;

#[derive(Clone, Debug)]
pub struct ModelChange {
    /// Each difference between the two models, in words.
    pub settings: Vec<String>,
    /// The frames that have another verdict now, by name.
    pub rejudged: Vec<FrameId>,
    /// The frames whose labels were fitted on, and are contradicted all the same, by name.
    pub doubted: Vec<FrameId>,
    /// The length of the keep list, before and after.
    pub kept: [usize; 2],
}

impl ModelChange {
    pub fn summary(&self) -> String {
        let [before, now] = self.kept;
        let from = if before == now { String::new() } else { format!(", from {before}") };
        let verdicts = counted(self.rejudged.len(), "verdict");
        format!("{verdicts} changed; {} to keep{from}", counted(now, "frame"))
    }
}

/// A screening as its model judged it.
pub struct Before {
    model: Model,
    /// By name.
    verdicts: Vec<Verdict>,
    kept: usize,
}

impl Before {
    pub fn of(screening: &Screening) -> Self {
        let verdicts =
            screening.catalogue.by_name().map(|frame| screening.verdict(frame)).collect();
        Self { model: screening.model().clone(), verdicts, kept: screening.tally().kept }
    }

    /// `now` has the same frames.
    pub fn change_to(self, now: &Screening, is_fit: bool) -> ModelChange {
        let rejudged = now
            .catalogue
            .by_name()
            .zip(self.verdicts)
            .filter(|(frame, old)| now.verdict(frame) != *old);
        let doubted =
            now.catalogue.by_name().filter(|frame| is_fit && frame.is_misjudged(now.thresholds()));
        ModelChange {
            settings: differences(&self.model, now.model()),
            rejudged: rejudged.map(|(frame, _)| frame.id).collect(),
            doubted: doubted.map(|frame| frame.id).collect(),
            kept: [self.kept, now.tally().kept],
        }
    }
}

fn differences(before: &Model, now: &Model) -> Vec<String> {
    let stated = |model: &Model| {
        let mut stated = vec![
            ("Method".to_owned(), model.method().title().to_owned()),
            ("Threshold".to_owned(), model.thresholds.score.to_string()),
        ];
        if before.method() == now.method() {
            let settings = model.settings().filter(|_| !model.has_limits());
            stated.extend(settings.map(|settings| ("Settings".to_owned(), settings)));
            let limits = model.scorer().limits().into_iter();
            stated.extend(limits.map(|(name, limit)| (format!("{name} limit"), limit)));
        }
        stated
    };
    let changed = stated(before).into_iter().zip(stated(now)).filter(|(before, now)| before != now);
    changed.map(|((name, before), (_, now))| format!("{name}: from {before} to {now}")).collect()
}
