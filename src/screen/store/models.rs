//! A screening folder's model, and those that it had before, kept so that a refit can be undone.

use std::path::{Path, PathBuf};

use super::MODEL_FILE;
use crate::error::AtPath;
use crate::screen::methods::Model;
use crate::{Result, files};

const FOLDER: &str = "earlier-models";
const MOST_KEPT: usize = 20;

/// `auto` until one has been saved.
pub fn present(screening: &Path) -> Result<Model> {
    let path = screening.join(MODEL_FILE);
    if path.exists() { Model::load(&path) } else { Ok(Model::default()) }
}

pub fn replace(screening: &Path, new: &Model) -> Result<()> {
    keep_unless_same(screening, new)?;
    new.save(&screening.join(MODEL_FILE))
}

/// The same with another folder's file of this model, to the last digit.
pub fn replace_as_in(screening: &Path, new: &Model, other: &Path) -> Result<()> {
    keep_unless_same(screening, new)?;
    let theirs = other.join(MODEL_FILE);
    files::replace_with_bytes(&screening.join(MODEL_FILE), &std::fs::read(&theirs).at(&theirs)?)
}

pub fn restore_last(screening: &Path) -> Result<()> {
    let restore = |last: PathBuf| std::fs::rename(&last, screening.join(MODEL_FILE)).at(&last);
    last(screening).map_or(Ok(()), restore)
}

/// The one that was replaced last.
pub fn last(screening: &Path) -> Option<PathBuf> {
    numbers(screening).last().map(|&number| path(screening, number))
}

fn keep_unless_same(screening: &Path, new: &Model) -> Result<()> {
    let present = screening.join(MODEL_FILE);
    if !Model::load(&present).is_ok_and(|old| !old.is_same_fit(new)) {
        return Ok(());
    }
    let numbers = numbers(screening);
    let next = path(screening, numbers.last().map_or(1, |last| last.saturating_add(1)));
    files::replace_with_bytes(&next, &std::fs::read(&present).at(&present)?)?;
    for &oldest in numbers.iter().rev().skip(MOST_KEPT - 1) {
        // It may be another user's.
        std::fs::remove_file(path(screening, oldest)).ok();
    }
    Ok(())
}

fn path(screening: &Path, number: u64) -> PathBuf {
    screening.join(FOLDER).join(format!("{number}.json"))
}

fn numbers(screening: &Path) -> Vec<u64> {
    let entries = screening.join(FOLDER).read_dir().into_iter().flatten().flatten();
    let number = |name: &str| name.strip_suffix(".json")?.parse().ok();
    let mut numbers: Vec<_> =
        entries.filter_map(|entry| number(entry.file_name().to_str()?)).collect();
    numbers.sort_unstable();
    numbers
}
