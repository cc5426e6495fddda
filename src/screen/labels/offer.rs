//! Labels from outside: a table, class folders, a colleague or shards.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use super::export::rows_of;
use super::table::{self, Row};
use crate::screen::catalogue::{Catalogue, Class, Frame, Source};
use crate::screen::store::Store;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub enum LabelInput {
    /// Or another screening folder. With it, the class that 1, TRUE and yes stand for.
    Table(PathBuf, Option<Class>),
    ClassFolders,
}

/// Whose label stands where a colleague's class differs from the one here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prefer {
    Ours,
    Theirs,
}

pub struct Offer {
    pub rows: Vec<Row>,
    /// The file or folder that they are from.
    pub origin: PathBuf,
    pub source: Source,
    pub prefer: Prefer,
}

impl Offer {
    fn imported(rows: Vec<Row>, origin: &Path) -> Self {
        Self { rows, origin: origin.to_owned(), source: Source::Import, prefer: Prefer::Ours }
    }

    /// Or of a screening folder.
    pub fn of_table(path: &Path, one_means: Option<Class>) -> Result<Self> {
        let rows = if path.is_dir() {
            rows_of(&Store::open(path)?.catalogue()?)
        } else {
            table::read(path, one_means)?
        };
        Ok(Self::imported(rows, path))
    }

    pub fn of_colleague(path: &Path, prefer: Prefer) -> Result<Self> {
        Ok(Self { source: Source::Merge, prefer, ..Self::of_table(path, None)? })
    }

    /// The newest first, so that no folder outranks another.
    pub fn of_shards(folders: &[&Path]) -> Result<Self> {
        let mut offer = Self::of_colleague(folders[0], Prefer::Ours)?;
        for folder in &folders[1..] {
            offer.rows.extend(Self::of_table(folder, None)?.rows);
        }
        offer.rows.sort_by_key(|row| Reverse(row.time));
        Ok(offer)
    }

    /// Labels each frame by the nearest folder above it that is named for a class. A folder between
    /// the two gives the kind.
    pub fn of_class_folders(catalogue: &Catalogue) -> Result<Self> {
        let root = &catalogue.names.root;
        let top = root.file_name().unwrap_or_default().to_string_lossy();
        let row = |frame: &Frame| {
            let folders: Vec<&str> = frame.file.rsplit('/').skip(1).chain([&*top]).collect();
            let (depth, class) = folders
                .iter()
                .enumerate()
                .find_map(|(at, name)| Some((at, Class::from_word(name)?)))?;
            let kind = folders[..depth]
                .last()
                .filter(|_| class == Class::Anomalous)
                .unwrap_or(&"")
                .to_string();
            Some(Row {
                file: frame.file.clone(),
                class,
                kind,
                who: Some("class folders".to_owned()),
                time: None,
                fingerprint: frame.fingerprint(),
            })
        };
        let rows: Vec<Row> =
            catalogue.iter().filter(|frame| !frame.is_absent).filter_map(row).collect();
        if rows.is_empty() {
            return Err(Error::file(
                root,
                "no image is in a class folder. Name the folders normal and anomalous.",
            ));
        }
        Ok(Self::imported(rows, root))
    }
}
