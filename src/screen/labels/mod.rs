//! People's labels of frames: giving, undoing, importing and merging them. No model ever writes
//! one. A label belongs to the pixels: every frame that has them shows it.

mod export;
mod import;
mod matching;
pub(super) mod table;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;

pub use export::Exported;
pub(super) use import::read_rows;
pub use import::{Disagreement, Imported, Prefer};

use super::frame::{Frame, FrameId};
use super::screening::Screening;
use super::store::{Change, Seen};
use crate::Result;

/// The kinds of anomaly that have a key of their own. Any other text is allowed too.
pub const ANOMALY_KINDS: [&str; 6] =
    ["cloud", "obstruction", "uncentred or smeared", "oversaturated", "no texture", "other"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// From a table or class folders. A later import may correct it.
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
        let (who, time) = (self.user.clone(), now());
        self.replace_labels(frames, |frame| {
            let (kind, who, fingerprint) = (kind.to_owned(), who.clone(), frame.fingerprint());
            Some(Label { class, kind, who, time, source: Source::Review, fingerprint })
        })
    }

    /// Takes the frames' labels off, as durably as [`Self::label`].
    pub fn unlabel(&mut self, frames: &[FrameId]) -> Result<()> {
        self.replace_labels(frames, |_| None)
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
        self.store.label_changes().map(|changes| self.start_from(changes))
    }

    /// A warning, if frames with the same pixels have labels that differ.
    pub fn conflict_warning(&self) -> Option<String> {
        let disputed = self.each_frame().filter(|frame| frame.has_conflict);
        let pictures = self.copies.of(disputed.map(|frame| frame.id));
        let said: BTreeMap<_, _> = (pictures.first()?.iter())
            .filter_map(|&id| self.frame(id))
            .filter_map(|frame| Some((frame.class()?.name(), &frame.file)))
            .collect();
        let said: Vec<_> = said.iter().map(|(class, file)| format!("{file} is {class}")).collect();
        Some(format!(
            "Pictures whose copies have conflicting labels: {}. For one, {}. Label any copy to \
             settle it.",
            pictures.len(),
            said.join(" and ")
        ))
    }

    /// Also replaces those that were given to the same pixels under other names.
    fn replace_labels(
        &mut self,
        frames: &[FrameId],
        new: impl Fn(&Frame) -> Option<Label>,
    ) -> Result<()> {
        let chosen: BTreeMap<_, _> =
            frames.iter().filter_map(|&id| Some((id, self.frame(id)?))).collect();
        let mut changes = Vec::new();
        for same in self.copies.of(chosen.keys().copied()) {
            let label = same.iter().find_map(|id| chosen.get(id)).and_then(|frame| new(frame));
            let is_changed = |id: &&FrameId| {
                self.given.contains_key(id) || label.is_some() && chosen.contains_key(id)
            };
            changes.extend(same.iter().filter(is_changed).map(|&id| (id, label.clone())));
        }
        if !changes.is_empty() {
            let seen: Vec<Seen> =
                chosen.values().map(|frame| (frame.id, frame.fingerprint())).collect();
            self.store.log_labels(&self.user, &seen, &changes)?;
            self.apply(changes);
        }
        Ok(())
    }

    /// `changes` are all that are in force.
    fn start_from(&mut self, changes: Vec<Change>) {
        let cleared: Vec<Change> = self.given.keys().map(|&id| (id, None)).collect();
        self.apply(cleared.into_iter().chain(changes));
    }

    /// Returns the frames that have the pixels in question.
    fn apply(&mut self, changes: impl IntoIterator<Item = Change>) -> Vec<FrameId> {
        let (given, mut changed) = (Arc::make_mut(&mut self.given), Vec::new());
        for (id, label) in changes {
            changed.push(id);
            match label {
                Some(label) => given.insert(id, Arc::new(label)),
                None => given.remove(&id),
            };
        }
        let pictures = self.copies.of(changed);
        pictures.iter().for_each(|same| self.show_labels(same));
        let ids = pictures.iter().flat_map(|same| same.iter().copied());
        ids.filter(|&id| self.frame(id).is_some()).collect()
    }

    /// Gives frames with the same pixels each its own label, or else the one the rest agree on.
    fn show_labels(&mut self, same: &[FrameId]) {
        let given = Arc::clone(&self.given);
        let labels: Vec<_> = same.iter().filter_map(|id| given.get(id)).collect();
        let has_conflict = labels.iter().any(|label| label.class != labels[0].class);
        let pixels = same.iter().find_map(|&id| self.frame(id)?.fingerprint());
        let shared =
            labels.into_iter().filter(|label| !has_conflict && label.fingerprint == pixels);
        let shared = shared.max_by_key(|label| label.time);
        for id in same {
            if let Some(frame) = self.frame_mut(*id) {
                frame.label = given.get(id).or(shared).map(|label| Label::clone(label));
                frame.has_conflict = has_conflict;
            }
        }
    }
}

/// In whole seconds, as the log keeps it.
fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
}
