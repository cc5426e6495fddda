//! What is kept in memory of each frame.

use std::fmt;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::auto::Measures;
use super::labels::{Class, Label};
use super::model::Judgement;
use crate::data::formats::picture::Storage;

/// Names a frame for as long as its screening folder lasts, even if the image moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FrameId(pub(super) i64);

#[derive(Clone, Debug)]
pub struct Frame {
    pub id: FrameId,
    /// The path from the screened folder, with `/` between its parts.
    pub file: String,
    pub(super) path: PathBuf,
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
    pub(super) judgement: Judgement,
}

impl Frame {
    /// Without its folders.
    pub fn name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }

    pub fn class(&self) -> Option<Class> {
        self.label.as_ref().map(|label| label.class)
    }

    /// Whether it is labelled normal or anomalous.
    pub(super) fn is_classed(&self) -> bool {
        self.class().is_some_and(|class| class != Class::Unsure)
    }

    /// 1 if it is labelled anomalous, and else 0.
    pub(super) fn class_index(&self) -> usize {
        usize::from(self.class() == Some(Class::Anomalous))
    }

    pub(super) fn fingerprint(&self) -> Option<u64> {
        self.facts.as_ref().ok().map(|facts| facts.fingerprint)
    }
}

#[derive(Clone, Debug)]
pub struct Facts {
    pub kind: ImageKind,
    /// A hash of the pixels.
    pub fingerprint: u64,
    /// `None` where no solar disk was found.
    pub measures: Option<Measures>,
}

/// A picture's format and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageKind {
    pub storage: Storage,
    pub width_px: usize,
    pub height_px: usize,
}

impl fmt::Display for ImageKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} × {} {}", self.width_px, self.height_px, self.storage.name())
    }
}

/// The model's opinion. A person's is a [`Class`].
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
