//! What a survey keeps of an observation and of an event.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::data::Pixel;
use crate::rare::tail::{Measures, Quantity, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Observation {
    /// That of its run's folder.
    pub name: String,
    /// The whole path of its first file, and its spectral window. It is known by these.
    pub(super) first: String,
    pub window: Option<String>,
    /// A hash of that file's start, by which it is known when it has moved.
    pub(super) print: u64,
    /// That file, from the folder that was surveyed.
    pub input: String,
    pub files: usize,
    /// A hash of its files' stamps and the settings. It is scanned again when that changes.
    pub(super) made_from: String,
    /// Why it has no run.
    pub reason: Option<String>,
    pub scanned: Option<Scanned>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scanned {
    pub instrument: String,
    pub utc: String,
    pub axes: String,
    pub pixels: usize,
    pub layout: Layout,
    /// The columns of its `events.csv`.
    pub(super) columns: Vec<String>,
    /// Hashes of its `run.json`, which any change to the run changes, and of its map.
    pub(super) record: u64,
    pub(super) map: String,
}

/// What an observation's samples are of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    pub name: String,
    /// Of each binned value of a spectrum in Å. Other samples compare only under the same name.
    pub angstrom: Vec<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// An index into the survey's observations.
    #[serde(skip)]
    pub observation: usize,
    #[serde(skip)]
    pub family: Option<usize>,
    /// In its run, from 1.
    pub number: usize,
    pub pixel: Pixel,
    /// Stored for its own observation, and in a [`super::Survey`] for them all.
    pub chance: f64,
    pub log_p: f32,
    pub pixels: usize,
    pub unix_seconds: Option<i64>,
    pub flags: String,
    pub measures: Measures,
    pub verdict: Option<Verdict>,
    pub note: String,
}

impl Entry {
    pub fn get(&self, quantity: Quantity) -> Option<f32> {
        match quantity {
            Quantity::Pixels => Some(self.pixels as f32),
            Quantity::Logp => Some(self.log_p),
            measured => self.measures.get(measured),
        }
    }

    pub fn utc(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.unix_seconds?).ok()
    }
}
