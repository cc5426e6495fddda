//! The user's verdicts and notes. They belong to places, whatever becomes of the tail.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Tail;
use crate::data::Pixel;
use crate::error::AtPath;
use crate::files::Versioned;
use crate::rare::scan::LogPMap;
use crate::{Error, Result};

const FORMAT: Versioned =
    Versioned { name: "list of marks", version: 1, advice: "Copy it again, or move it away." };
pub const MARKS: &str = "marks.json";
const BETWEEN_NOTES: &str = " | ";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Interesting,
    #[value(alias = "artifact")]
    Artefact,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    #[serde(flatten)]
    pub pixel: Pixel,
    /// `None` for a note alone.
    pub verdict: Option<Verdict>,
    pub note: String,
}

/// Oldest first. A place has several only where two sets of marks were joined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marks(pub Vec<Mark>);

/// The marks of one event or one place, and what they say together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Marked<'a>(pub Vec<&'a Mark>);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    /// An index into the tail's events.
    Event(usize),
    Place(Pixel),
}

/// What is `None` stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Change {
    pub verdict: Option<Option<Verdict>>,
    pub note: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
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

impl Marked<'_> {
    fn has(&self, verdict: Verdict) -> bool {
        self.0.iter().any(|mark| mark.verdict == Some(verdict))
    }

    /// A conflict never hides what is interesting.
    pub fn verdict(&self) -> Option<Verdict> {
        [Verdict::Interesting, Verdict::Artefact].into_iter().find(|&verdict| self.has(verdict))
    }

    pub fn is_conflict(&self) -> bool {
        self.has(Verdict::Interesting) && self.has(Verdict::Artefact)
    }

    /// All their notes, each once.
    pub fn note(&self) -> String {
        let mut notes: Vec<&str> = Vec::new();
        for Mark { note, .. } in &self.0 {
            notes.extend((!note.is_empty() && !notes.contains(&&**note)).then_some(&**note));
        }
        notes.join(BETWEEN_NOTES)
    }

    /// Such as `interesting at 79,139,0; artefact at 80,141,0`.
    pub fn listing(&self) -> String {
        let entry = |&&Mark { pixel: Pixel { t, y, x }, verdict, .. }: &&Mark| {
            format!("{} at {x},{y},{t}", verdict.map_or("a note", Verdict::name))
        };
        self.0.iter().map(entry).collect::<Vec<_>>().join("; ")
    }
}

impl Marks {
    /// Those of a run folder; none if it has no file of them.
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let stored = FORMAT.read_if_any::<Stored>(&folder.join(MARKS))?;
        Ok(Self(stored.map(|stored| stored.marks).unwrap_or_default()))
    }

    pub(crate) fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(MARKS);
        fs::write(&path, FORMAT.text(&Stored { marks: self.0.clone() })?).at(path)
    }

    pub fn at(&self, pixel: Pixel) -> Marked<'_> {
        Marked(self.0.iter().filter(|mark| mark.pixel == pixel).collect())
    }

    pub fn on_event(&self, map: &LogPMap, tail: &Tail, event: usize) -> Marked<'_> {
        Marked(self.0.iter().filter(|mark| tail.event_at(map, mark.pixel) == Some(event)).collect())
    }

    /// The same for all events.
    pub fn by_event(&self, map: &LogPMap, tail: &Tail) -> Vec<Marked<'_>> {
        let mut marked = vec![Marked::default(); tail.events.len()];
        for mark in &self.0 {
            if let Some(event) = tail.event_at(map, mark.pixel) {
                marked[event].0.push(mark);
            }
        }
        marked
    }

    /// The marked places that are in no event.
    pub fn outside(&self, map: &LogPMap, tail: &Tail) -> Vec<Pixel> {
        let mut places: Vec<_> = self.0.iter().map(|mark| mark.pixel).collect();
        places.retain(|&pixel| tail.event_at(map, pixel).is_none());
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The place that a mark on an event goes to. Where several marks have come together in one event,
    /// none of them is the one that is meant, so it is a place that has none.
    pub fn place_for(&self, map: &LogPMap, tail: &Tail, event: usize) -> Result<Pixel> {
        let marked = self.on_event(map, tail, event);
        let members = tail.pixels.iter().filter(|rare| rare.event == Some(event));
        let mut free = members.map(|rare| rare.pixel).filter(|&pixel| self.at(pixel).0.is_empty());
        match marked.0[..] {
            [] => Ok(tail.events[event].peak.pixel),
            [only] => Ok(only.pixel),
            _ => free.next().ok_or_else(|| several_marks(event, &marked)),
        }
    }

    /// With no verdict and no note left, the mark is taken off.
    pub fn change(&mut self, pixel: Pixel, Change { verdict, note }: Change) {
        let old = self.at(pixel);
        let new = Mark {
            pixel,
            verdict: verdict.unwrap_or(old.verdict()),
            note: note.unwrap_or_else(|| old.note()),
        };
        let place = self.0.iter().position(|mark| mark.pixel == pixel);
        self.0.retain(|mark| mark.pixel != pixel);
        if new.verdict.is_some() || !new.note.is_empty() {
            self.0.insert(place.unwrap_or(self.0.len()), new);
        }
    }

    /// `theirs`, with the changes that led from `before` to these. A verdict and a note are changed
    /// apart, and a note that was not seen is never written over.
    pub fn rebased(&self, before: &Self, theirs: &Self) -> Self {
        let mut merged = theirs.clone();
        let is_change = |mark: &&Mark| !(self.0.contains(mark) && before.0.contains(mark));
        let mut done = Vec::new();
        for &Mark { pixel, .. } in self.0.iter().chain(&before.0).filter(is_change) {
            if done.contains(&pixel) {
                continue;
            }
            done.push(pixel);
            let [old, ours, other] = [before, self, theirs].map(|marks| marks.at(pixel));
            if ours.0.len() > 1 && old == other {
                merged.0.retain(|mark| mark.pixel != pixel);
                merged.0.extend(ours.0.into_iter().cloned());
                continue;
            }
            let verdict = (ours.verdict() != old.verdict()).then(|| ours.verdict());
            let [old, ours, other] = [old, ours, other].map(|marked| marked.note());
            let unseen = other.strip_suffix(&old).unwrap_or(&other).trim_end_matches(BETWEEN_NOTES);
            let notes = [unseen, &ours].into_iter().filter(|note| !note.is_empty());
            let note =
                (ours != old && ours != other).then(|| Vec::from_iter(notes).join(BETWEEN_NOTES));
            merged.change(pixel, Change { verdict, note });
        }
        merged
    }

    /// These, and those of `theirs` that are not among `seen`, which these have superseded.
    pub fn joined(&self, theirs: &Self, seen: &Self) -> Self {
        let unseen =
            theirs.0.iter().filter(|mark| !seen.0.contains(mark) && !self.0.contains(mark));
        Self(unseen.chain(&self.0).cloned().collect())
    }
}

pub(crate) fn several_marks(event: usize, marked: &Marked) -> Error {
    Error::invalid(format!(
        "event {} has several marks: {}. Choose one by its place.",
        event + 1,
        marked.listing()
    ))
}

#[cfg(test)]
mod tests {
    use super::Verdict::{Artefact, Interesting};
    use super::*;

    fn marks(entries: &[(usize, Option<Verdict>, &str)]) -> Marks {
        let mark = |&(x, verdict, note): &(_, _, &str)| Mark {
            pixel: Pixel { x, ..Pixel::default() },
            verdict,
            note: note.to_owned(),
        };
        Marks(entries.iter().map(mark).collect())
    }

    #[test]
    fn changes_made_apart_are_all_kept() {
        let cases: [[&[_]; 4]; 6] = [
            // Before, ours, theirs, and the outcome.
            [
                &[],
                &[(1, Some(Artefact), "")],
                &[(1, Some(Interesting), "X")],
                &[(1, Some(Artefact), "X")],
            ],
            [
                &[],
                &[(1, None, "a")],
                &[(1, Some(Interesting), "X")],
                &[(1, Some(Interesting), "X | a")],
            ],
            [&[(1, None, "a")], &[(1, None, "ab")], &[(1, None, "X | a")], &[(1, None, "X | ab")]],
            [
                &[(1, None, "a")],
                &[],
                &[(1, None, "X"), (2, None, "b")],
                &[(1, None, "X"), (2, None, "b")],
            ],
            [&[(1, None, "a")], &[], &[(1, None, "a"), (2, None, "b")], &[(2, None, "b")]],
            [&[(1, None, "a")], &[(1, None, "a"), (2, None, "b")], &[], &[(2, None, "b")]],
        ];
        for case in cases {
            let [before, ours, theirs, outcome] = case.map(marks);
            assert_eq!(ours.rebased(&before, &theirs), outcome);
        }
    }

    #[test]
    fn joining_drops_only_what_was_seen_and_changed() {
        let seen = marks(&[(1, Some(Artefact), "")]);
        let ours = marks(&[(1, Some(Interesting), ""), (2, Some(Artefact), "ours")]);
        let theirs = marks(&[(1, Some(Artefact), ""), (2, Some(Interesting), "theirs")]);
        let joined = ours.joined(&theirs, &seen);
        let [first, second] = [1, 2].map(|x| joined.at(Pixel { x, ..Pixel::default() }));
        assert!(!first.is_conflict() && second.is_conflict());
        assert_eq!((second.verdict(), &*second.note()), (Some(Interesting), "theirs | ours"));
    }
}
