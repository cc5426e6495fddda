//! The user's verdicts on events, and the order that they put the other events in.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::families::{distance, thinned};
use super::folder::{Locked, MARKS, unwritten};
use super::record::parse_versioned;
use super::{Scan, Tail};
use crate::data::{Cube, Pixel};
use crate::error::AtPath;
use crate::features::{keep_shape, quantile};
use crate::job::Progress;
use crate::{Result, files};

const FORMAT: u32 = 1;
/// An event just like a marked one moves this many times up or down the ranks.
const PULL: f32 = 30.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Interesting,
    #[value(alias = "artifact")]
    Artefact,
}

/// It belongs to a pixel, so it stays with its event when the threshold or the model changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    #[serde(flatten)]
    pub pixel: Pixel,
    /// `None` for a note alone.
    pub verdict: Option<Verdict>,
    pub note: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks(pub Vec<Mark>);

#[derive(Serialize, Deserialize)]
struct Stored {
    format_version: u32,
    marks: Vec<Mark>,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Interesting => "interesting",
            Self::Artefact => "artefact",
        }
    }
}

impl Marks {
    /// Those of a run folder; none if it has no file of them.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MARKS);
        if !path.exists() {
            return Ok(Self::default());
        }
        let stored = parse_versioned::<Stored>(&fs::read_to_string(&path).at(&path)?, FORMAT);
        Ok(Self(stored.map_err(|error| error.in_file(path))?.marks))
    }

    /// Stores the changes from `before` to these marks. What another window or command has marked
    /// since is kept.
    pub fn write_changes(&self, before: &Self, folder: &Path) -> Result<()> {
        let _alone = Locked::new(folder)?;
        let mut stored = Self::read(folder)?;
        let added: Vec<_> = self.0.iter().filter(|mark| !before.0.contains(mark)).collect();
        let is_gone = |mark: &Mark| before.0.contains(mark) && !self.0.contains(mark);
        stored.0.retain(|mark| !is_gone(mark) && added.iter().all(|new| new.pixel != mark.pixel));
        stored.0.extend(added.into_iter().cloned());
        let path = folder.join(MARKS);
        let text = serde_json::to_vec_pretty(&Stored { format_version: FORMAT, marks: stored.0 });
        files::replace_with_bytes(&path, &text.at(&path)?).map_err(|error| unwritten(folder, error))
    }

    /// For each event, the latest mark on one of its pixels.
    pub fn by_event(&self, scan: &Scan, tail: &Tail) -> Vec<Option<&Mark>> {
        let mut marks = vec![None; tail.events.len()];
        for mark in &self.0 {
            if let Some(event) = event_of(scan, tail, mark) {
                marks[event] = Some(mark);
            }
        }
        marks
    }

    /// Replaces the event's latest mark. With no verdict and no note, it takes that off.
    pub fn set(
        &mut self,
        scan: &Scan,
        tail: &Tail,
        event: usize,
        verdict: Option<Verdict>,
        note: &str,
    ) {
        let latest = self.0.iter().rposition(|mark| event_of(scan, tail, mark) == Some(event));
        let pixel =
            latest.map_or(tail.events[event].peak.pixel, |index| self.0.remove(index).pixel);
        if verdict.is_some() || !note.is_empty() {
            self.0.push(Mark { pixel, verdict, note: note.to_owned() });
        }
    }

    /// The events' indices: interesting ones first and artefacts last, and between them the rest by
    /// rarity, moved up or down by their likeness to those.
    pub fn order(&self, cube: &Cube, scan: &Scan, tail: &Tail) -> Result<Vec<usize>> {
        let (shapes, mut order) = (&tail.event_shapes, Vec::from_iter(0..tail.events.len()));
        let some = thinned(&order, 60);
        let pairs =
            some.iter().flat_map(|&a| some.iter().filter(move |&&b| b < a).map(move |&b| (a, b)));
        let alike =
            quantile(pairs.map(|(a, b)| distance(shapes.row(a), shapes.row(b))), 0.25).max(1e-6);
        let mut likeness = [(); 2].map(|()| vec![0f32; order.len()]);
        for mark in self.0.iter().filter(|mark| scan.map.at(mark.pixel).is_finite()) {
            let Some(verdict) = mark.verdict else { continue };
            let index = scan.map.extent.index(scan.map.on_grid(mark.pixel));
            let mut marked = scan.model.features.gather(cube, &[index], &Progress::default())?;
            marked.as_slice_mut().into_iter().for_each(keep_shape);
            for (likeness, shape) in likeness[verdict as usize].iter_mut().zip(shapes.outer_iter())
            {
                *likeness = likeness.max((-(distance(shape, marked.row(0)) / alike).powi(2)).exp());
            }
        }
        let marks = self.by_event(scan, tail);
        let key = |event: usize| match marks[event].and_then(|mark| mark.verdict) {
            Some(Verdict::Interesting) => f32::NEG_INFINITY,
            Some(Verdict::Artefact) => f32::INFINITY,
            None => (event as f32 + 1.0) * PULL.powf(likeness[1][event] - likeness[0][event]),
        };
        order.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        Ok(order)
    }
}

fn event_of(scan: &Scan, tail: &Tail, mark: &Mark) -> Option<usize> {
    tail.find(&scan.map, mark.pixel)?.event
}
