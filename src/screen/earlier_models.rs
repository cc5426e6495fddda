//! The models that a screening folder had before, kept so that a refit can be undone.

use std::path::{Path, PathBuf};

use super::screening::MODEL_FILE;
use crate::error::AtPath;
use crate::{Result, files};

const FOLDER: &str = "earlier-models";
const MOST_KEPT: usize = 20;

/// The one that was replaced last.
pub fn last(screening: &Path) -> Option<PathBuf> {
    numbers(screening).last().map(|&number| path(screening, number))
}

/// Adds the folder's present model.
pub fn keep_present(screening: &Path) -> Result<()> {
    let (numbers, present) = (numbers(screening), screening.join(MODEL_FILE));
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
