//! The good frames that a data set should have, and its parts for training.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::links;
use crate::look::counted;
use crate::screen::catalogue::selection::{Filter, Order};
use crate::screen::catalogue::{Frame, List};
use crate::screen::labels::table;
use crate::screen::{Screening, lists};
use crate::{Error, Result, files};

const DAY_S: i64 = 86_400;

/// The default takes the whole keep list, without its duplicates.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Curation {
    pub filter: Filter,
    pub min_quality: Option<f32>,
    /// Takes only the best frame of each stretch this long. They are counted from 1970, so one that
    /// divides a day starts at midnight UTC.
    pub best_per: Option<Duration>,
    /// The percentages for training, validation if there are three, and testing.
    pub split: Vec<u8>,
}

/// Its name, which is empty without a split, and its frames by time.
pub type Part = (&'static str, Vec<Arc<Frame>>);

pub struct Selection {
    pub parts: Vec<Part>,
    /// The good frames that were left out because they have no time.
    undated: usize,
    /// The good frames that an earlier release measured.
    without_quality: usize,
}

impl Selection {
    pub fn of(screening: &Screening, curation: &Curation) -> Result<Self> {
        let Curation { filter, min_quality, best_per, split } = curation;
        let passing = HashSet::<_>::from_iter(screening.select(filter, Order::Time));
        let is_kept = |frame: &Frame| frame.list(screening.thresholds()) == Some(List::Keep);
        let good =
            screening.frames().iter().filter(|frame| passing.contains(&frame.id) && is_kept(frame));
        let mut frames = Vec::from_iter(good.cloned());
        let second = |frame: &Frame| frame.time.map(|time| time.as_second());
        frames.sort_by(|a, b| {
            (a.time.is_none(), a.time, &a.file).cmp(&(b.time.is_none(), b.time, &b.file))
        });
        let mut pictures = HashSet::new();
        frames.retain(|frame| frame.fingerprint().is_some_and(|pixels| pictures.insert(pixels)));

        let is_ranked = min_quality.is_some() || best_per.is_some();
        let without_quality =
            frames.iter().filter(|frame| is_ranked && frame.quality().is_none()).count();
        frames.retain(|frame| frame.quality() >= *min_quality);
        let all = frames.len();
        frames.retain(|frame| frame.time.is_some() || best_per.is_none() && split.is_empty());
        let undated = all - frames.len();
        if let Some(length) = best_per {
            let slot = |frame: &Frame| {
                second(frame).map(|at| at.div_euclid(length.as_secs().max(1) as i64))
            };
            // The bits of numbers that aren't negative sort as the numbers do.
            let rank = |frame: &&Arc<Frame>| {
                (
                    Reverse(frame.quality().map(f32::to_bits)),
                    screening.score(frame).map(f32::to_bits),
                )
            };
            let slots = frames.chunk_by(|a, b| slot(a) == slot(b));
            frames = slots.filter_map(|frames| frames.iter().min_by_key(rank).cloned()).collect();
        }
        Ok(Self { parts: by_days(frames, split)?, undated, without_quality })
    }

    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.1.len()).sum()
    }

    /// Such as `24 frames: 17 train, 2 validation, 5 test`.
    pub fn summary(&self) -> String {
        let named = self.parts.iter().filter(|part| !part.0.is_empty());
        let parts = Vec::from_iter(named.map(|(name, frames)| format!("{} {name}", frames.len())));
        format!(
            "{}{}{}",
            counted(self.count(), "frame"),
            if parts.is_empty() { "" } else { ": " },
            parts.join(", ")
        )
    }

    pub fn warnings(&self) -> Vec<String> {
        let notes = [
            (self.undated, "Good frames that are left out because they have no time", ""),
            (
                self.without_quality,
                "Good frames with no quality yet",
                " Screen their images again.",
            ),
        ];
        let notes = notes.into_iter().filter(|note| note.0 > 0);
        notes.map(|(count, what, remedy)| format!("{what}: {count}.{remedy}")).collect()
    }

    /// A list of each part for `.txt`, a table for `.csv`, and else a folder of links.
    pub fn outputs(&self, out: &Path) -> Vec<PathBuf> {
        if files::extension(out) == "txt" {
            self.parts.iter().map(|part| list_of(part.0, out)).collect()
        } else {
            vec![out.to_owned()]
        }
    }

    /// Writes the [`Self::outputs`].
    pub fn write(&self, screening: &Screening, out: &Path, overwrite: bool) -> Result<()> {
        if self.count() == 0 {
            let why = self.warnings().pop().unwrap_or("Ask for less.".to_owned());
            return Err(Error::invalid(format!(
                "no good frame is left, so nothing was written. {why}"
            )));
        }
        let (kind, paths) = (files::extension(out), self.outputs(out));
        if matches!(kind.as_str(), "xlsx" | "xls" | "tsv" | "json") && !out.is_dir() {
            return Err(Error::file(out, "a list's name ends in .txt, and a table's in .csv."));
        }
        if !matches!(kind.as_str(), "txt" | "csv") {
            return links::write(&self.parts, out, overwrite);
        }
        for path in &paths {
            screening.check_output(path)?;
            if !overwrite && path.metadata().is_ok_and(|file| file.len() > 0) {
                return Err(Error::Occupied {
                    path: path.clone(),
                    held: "earlier work".to_owned(),
                });
            }
        }
        if kind == "csv" {
            return self.write_table(out);
        }
        let validation = list_of("validation", out);
        if self.parts.len() == 2 && validation.exists() {
            let cause = "this is of another split, and would overlap the new lists. Delete it, or \
                         choose another name.";
            return Err(Error::file(validation, cause));
        }
        let list = |(part, path): (&Part, &PathBuf)| {
            lists::write_paths(part.1.iter().map(Arc::as_ref), path).map(drop)
        };
        self.parts.iter().zip(&paths).try_for_each(list)
    }

    fn write_table(&self, path: &Path) -> Result<()> {
        let frames = self
            .parts
            .iter()
            .flat_map(|(name, frames)| frames.iter().map(move |frame| (name, frame)));
        let rows = frames.map(|(part, frame)| {
            [
                frame.file.clone(),
                frame.site.clone().unwrap_or_default(),
                frame.time.map(|time| time.to_string()).unwrap_or_default(),
                lists::quality_text(frame),
                part.to_string(),
                frame.path.to_string_lossy().into_owned(),
            ]
        });
        table::write_csv(path, ["file", "site", "time", "quality", "split", "path"], rows)
    }
}

fn list_of(part: &str, out: &Path) -> PathBuf {
    let stem = out.file_stem().unwrap_or_default().display();
    if part.is_empty() { out.to_owned() } else { out.with_file_name(format!("{stem}-{part}.txt")) }
}

/// Runs of whole UTC days, in order. All sites see one Sun, and a filament lasts for weeks, so days
/// that were dealt out at random would put the same ones into training and testing.
fn by_days(frames: Vec<Arc<Frame>>, percents: &[u8]) -> Result<Vec<Part>> {
    let names: &[_] = match percents {
        [] => return Ok(vec![("", frames)]),
        _ if percents.contains(&0)
            || percents.iter().map(|&it| usize::from(it)).sum::<usize>() != 100 =>
        {
            &[]
        }
        [_, _] => &["train", "test"],
        [_, _, _] => &["train", "validation", "test"],
        _ => &[],
    };
    if names.is_empty() {
        return Err(Error::invalid(
            "a split is two or three percentages above 0 that add up to 100.",
        ));
    }
    if frames.is_empty() {
        return Ok(vec![("", frames)]);
    }
    let day = |frame: &Frame| frame.time.map(|time| time.as_second().div_euclid(DAY_S));
    let ends =
        BTreeMap::from_iter(frames.iter().zip(1_usize..).map(|(frame, end)| (day(frame), end)));
    let ends = Vec::from_iter(ends.into_values());
    if ends.len() < names.len() {
        let (parts, days) = (names.len(), counted(ends.len(), "day"));
        return Err(Error::invalid(format!(
            "a split by whole days into {parts} parts needs {parts} days, but these frames are of {days}."
        )));
    }
    let (mut parts, mut start, mut first_day, mut percent) = (Vec::new(), 0, 0, 0);
    for (nth, (&name, &share)) in names.iter().zip(percents).enumerate() {
        percent += usize::from(share);
        // Each part that follows keeps a day.
        let days = first_day..ends.len() - (names.len() - 1 - nth);
        let last = days
            .min_by_key(|&day| (100 * ends[day]).abs_diff(percent * frames.len()))
            .unwrap_or(first_day);
        parts.push((name, frames[start..ends[last]].to_vec()));
        (start, first_day) = (ends[last], last + 1);
    }
    Ok(parts)
}
