//! What is kept in memory of each frame.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::label::{Class, Label};
use super::verdict::{Judgement, List, Thresholds, Verdict};
use crate::screen::measure::{Facts, Measures};

/// Names a frame for as long as its screening folder lasts, even if the image moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FrameId(pub(in crate::screen) i64);

#[derive(Clone, Debug)]
pub struct Frame {
    pub id: FrameId,
    /// The path from the screened folder, with `/` between its parts.
    pub file: String,
    pub(in crate::screen) path: PathBuf,
    /// Its file wasn't there at the last screening. All that was stored of it still counts, but it
    /// is on neither list.
    pub is_absent: bool,
    pub site: Option<String>,
    pub time: Option<Timestamp>,
    /// The first frame by name with the very same pixels, if that is another.
    pub duplicate_of: Option<FrameId>,
    /// Its own, or else that of a frame with the same pixels.
    pub label: Option<Label>,
    /// Frames with these pixels were given different classes. Each shows its own.
    pub has_conflict: bool,
    /// What reading the image showed, or why it couldn't be read.
    pub facts: Result<Facts, String>,
    pub(in crate::screen) judgement: Judgement,
}

impl Frame {
    /// Without its folders.
    pub fn name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }

    pub fn class(&self) -> Option<Class> {
        self.label.as_ref().map(|label| label.class)
    }

    /// `None` where no solar disk was found.
    pub fn measures(&self) -> Option<&Measures> {
        self.facts.as_ref().ok()?.measures.as_ref()
    }

    /// From 0 to 1, and higher is better. `None` if it is unreadable, or has not had every check.
    pub fn quality(&self) -> Option<f32> {
        self.facts.as_ref().ok()?.measures.as_ref().map_or(Some(0.0), Measures::quality)
    }

    /// Whether it is labelled normal or anomalous.
    pub(in crate::screen) fn is_classed(&self) -> bool {
        self.class().is_some_and(|class| class != Class::Unsure)
    }

    /// 1 if it is labelled anomalous, and else 0.
    pub(in crate::screen) fn class_index(&self) -> usize {
        usize::from(self.class() == Some(Class::Anomalous))
    }

    pub(in crate::screen) fn fingerprint(&self) -> Option<u64> {
        self.facts.as_ref().ok().map(|facts| facts.fingerprint)
    }

    pub(in crate::screen) fn score(&self, thresholds: Thresholds) -> Option<f32> {
        self.judgement.score(thresholds)
    }

    pub(in crate::screen) fn verdict(&self, thresholds: Thresholds) -> Verdict {
        match self.score(thresholds) {
            None => Verdict::Unreadable,
            Some(score) if score > thresholds.score => Verdict::Anomalous,
            Some(_) => Verdict::Normal,
        }
    }

    pub(in crate::screen) fn is_misjudged(&self, thresholds: Thresholds) -> bool {
        matches!(
            (self.class(), self.verdict(thresholds)),
            (Some(Class::Normal), Verdict::Anomalous) | (Some(Class::Anomalous), Verdict::Normal)
        )
    }

    /// `None` for an absent frame.
    pub(in crate::screen) fn list(&self, thresholds: Thresholds) -> Option<List> {
        (!self.is_absent).then(|| if self.is_good(thresholds) { List::Keep } else { List::Reject })
    }

    /// By its label if that is normal or anomalous, and else by its verdict.
    pub(in crate::screen) fn is_good(&self, thresholds: Thresholds) -> bool {
        matches!(
            (self.class(), self.verdict(thresholds)),
            (Some(Class::Normal), _) | (None | Some(Class::Unsure), Verdict::Normal)
        )
    }
}
