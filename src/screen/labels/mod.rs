//! People's labels of frames: giving, undoing, importing and merging them. No model ever writes
//! one.

mod import;
mod matching;
pub(super) mod table;

use std::sync::Arc;

use jiff::Timestamp;

pub(super) use import::read_rows;
pub use import::{Disagreement, Imported, Prefer};

use super::frame::FrameId;
use super::screening::Screening;
use crate::Result;

/// The kinds of anomaly that have a key of their own. Any other text is allowed too.
pub const ANOMALY_KINDS: [&str; 6] =
    ["cloud", "obstruction", "uncentred or smeared", "oversaturated", "no texture", "other"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Normal,
    Anomalous,
    /// Never trained on.
    Unsure,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Normal, Self::Anomalous, Self::Unsure];

    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Anomalous => "anomalous",
            Self::Unsure => "unsure",
        }
    }

    /// Reads the words that tables and class folders use. Not 0, 1, yes or no, which could mean
    /// either.
    pub fn from_word(word: &str) -> Option<Self> {
        match word.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "normal" | "nonanomalous" | "good" | "clean" | "clear" => Some(Self::Normal),
            "anomalous" | "anomaly" | "anomalies" | "bad" | "corrupt" | "cloud" | "cloudy" => {
                Some(Self::Anomalous)
            }
            "unsure" | "uncertain" => Some(Self::Unsure),
            _ => None,
        }
    }
}

/// How a label came into the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Given here, by key or command.
    Review,
    /// From `--labels` or class folders. A later import may correct it.
    Import,
    /// From a colleague.
    Merge,
}

impl Source {
    pub const ALL: [Self; 3] = [Self::Review, Self::Import, Self::Merge];

    pub fn name(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::Import => "import",
            Self::Merge => "merge",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub class: Class,
    /// Free text, often empty.
    pub kind: String,
    pub who: String,
    pub time: Timestamp,
    pub source: Source,
    /// Of the frame's pixels when it was labelled.
    pub(super) fingerprint: Option<u64>,
}

impl Screening {
    /// The name that labels are given under: the login name, until it is set.
    pub fn user(&self) -> &str {
        &self.user
    }

    pub fn set_user(&mut self, name: &str) {
        name.clone_into(&mut self.user);
    }

    /// Labels the frames in one step that can be undone. The labels are on the disk when this
    /// returns.
    pub fn label(&mut self, frames: &[FrameId], class: Class, kind: &str) -> Result<()> {
        let time = now();
        let change = |&id: &FrameId| {
            let (kind, who, fingerprint) =
                (kind.to_owned(), self.user.clone(), self.frame(id)?.fingerprint());
            Some((id, Some(Label { class, kind, who, time, source: Source::Review, fingerprint })))
        };
        self.change_labels(frames.iter().filter_map(change).collect())
    }

    /// Takes the frames' labels off, as durably as [`Self::label`].
    pub fn unlabel(&mut self, frames: &[FrameId]) -> Result<()> {
        let labelled =
            frames.iter().filter(|&&id| self.frame(id).is_some_and(|frame| frame.label.is_some()));
        self.change_labels(labelled.map(|&id| (id, None)).collect())
    }

    /// Undoes this user's last step, however long ago, and returns its frames: none if no step is
    /// left.
    pub fn undo(&mut self) -> Result<Vec<FrameId>> {
        self.store.undo_labels(&self.user).map(|changes| self.apply(changes))
    }

    /// Takes back this user's last undo, unless they have labelled since, and returns its frames.
    pub fn redo(&mut self) -> Result<Vec<FrameId>> {
        self.store.redo_labels(&self.user).map(|changes| self.apply(changes))
    }

    /// Picks up labels that were given elsewhere since this was opened, such as during a refit.
    pub fn reload_labels(&mut self) -> Result<()> {
        let changes = self.store.label_changes()?;
        let labelled = self.each_frame().filter(|frame| frame.label.is_some());
        self.apply(labelled.map(|frame| (frame.id, None)).collect());
        self.apply(changes);
        Ok(())
    }

    fn change_labels(&mut self, changes: Vec<(FrameId, Option<Label>)>) -> Result<()> {
        if !changes.is_empty() {
            self.store.log_labels(&self.user, &changes)?;
            self.apply(changes);
        }
        Ok(())
    }

    /// Returns the frames.
    fn apply(&mut self, changes: Vec<(FrameId, Option<Label>)>) -> Vec<FrameId> {
        let frames = changes.iter().map(|change| change.0).collect();
        for (id, label) in changes {
            if let Some(at) = self.position(id) {
                Arc::make_mut(&mut Arc::make_mut(&mut self.frames)[at]).label = label;
            }
        }
        frames
    }
}

/// In whole seconds, as the log keeps it.
fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
}
