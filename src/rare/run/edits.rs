//! Keeps what the user has typed into a run's tables, which Sunsift writes anew.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder::TABLES;
use super::record::Record;
use crate::Result;
use crate::error::AtPath;
use crate::rare::scan::checksum;

/// Copies each table of `folder` that was edited and is about to be replaced by one in `new`.
/// Returns the copies.
pub fn keep(folder: &Path, new: &Path) -> Result<Vec<PathBuf>> {
    let written = Record::read(folder).map(|record| record.table_checksums).unwrap_or_default();
    let mut copies = Vec::new();
    for name in TABLES {
        let (Ok(old), Ok(new)) = (fs::read(folder.join(name)), fs::read(new.join(name))) else {
            continue;
        };
        // Early releases kept no checksums, so only another column shows there.
        let is_edited = match written.get(name) {
            Some(written) => *written != checksum::of_bytes(&old),
            None => {
                name != TABLES[2] && !columns(&old).all(|old| columns(&new).any(|new| new == old))
            }
        };
        if is_edited && old != new {
            let stem = name.trim_end_matches(".csv");
            let mut names =
                (1..u32::MAX).map(|count| folder.join(format!("{stem}-edited-{count}.csv")));
            let copy = names.find(|path| !path.exists()).unwrap_or_default();
            fs::write(&copy, old).at(folder)?;
            copies.push(copy);
        }
    }
    Ok(copies)
}

fn columns(table: &[u8]) -> impl Iterator<Item = &[u8]> {
    let header = table.split(|&byte| byte == b'\n').next().unwrap_or_default();
    header.split(|&byte| byte == b',')
}
