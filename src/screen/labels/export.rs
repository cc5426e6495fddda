//! The table of labels that goes to a colleague or serves as a backup.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::table::{self, Author, Row};
use crate::error::AtPath;
use crate::look::counted;
use crate::screen::catalogue::{Catalogue, Frame, Label};
use crate::screen::store::refuse_own_file;
use crate::{Error, Result, files};

pub struct Exported {
    pub count: usize,
    /// Where the table that was replaced now is, if it holds labels that the new one lacks.
    pub set_aside: Option<PathBuf>,
}

impl Exported {
    pub fn note(&self) -> Option<String> {
        let aside = self.set_aside.as_ref()?.display();
        Some(format!("The earlier table has labels that this one lacks, so it is kept as {aside}"))
    }
}

/// Fails if writing to `path` would replace a table of labels or a screening's own file.
pub fn check_output(path: &Path) -> Result<()> {
    refuse_own_file(path)?;
    table::author(path).map_or(Ok(()), |_| Err(holds_labels(path)))
}

fn holds_labels(path: &Path) -> Error {
    Error::file(path, "this is a table of labels, which is never replaced. Choose another name.")
}

/// Only an earlier export that has nothing to lose is replaced without `overwrite`, and no table of
/// labels is ever lost.
pub fn export(catalogue: &Catalogue, path: &Path, overwrite: bool) -> Result<Exported> {
    refuse_own_file(path).and_then(|()| catalogue.refuse_to_replace_image(path))?;
    let author = table::author(path);
    if author == Some(Author::User) {
        return Err(holds_labels(path));
    }
    files::check_replaceable(path, overwrite, "a table of labels", |_| author.is_some())?;
    let rows = rows_of(catalogue);
    let lost = author.and_then(|_| match table::read_export(path) {
        Ok(earlier) => Some(lacking(&earlier, &rows))
            .filter(|&count| count > 0)
            .map(|count| format!("{} that this screening lacks", counted(count, "label"))),
        Err(_) => Some("labels that can't be read".to_owned()),
    });
    let set_aside = match lost {
        Some(held) if !overwrite => {
            return Err(Error::Occupied { path: path.to_owned(), held });
        }
        lost => lost.map(|_| keep_a_copy(path)).transpose()?,
    };
    table::write(path, &rows)?;
    Ok(Exported { count: rows.len(), set_aside })
}

pub fn rows_of(catalogue: &Catalogue) -> Vec<Row> {
    let row = |frame: &Frame| {
        let Label { class, kind, who, time, .. } = frame.label.clone()?;
        let (file, fingerprint) = (catalogue.names.in_export(&frame.path), frame.fingerprint());
        Some(Row { file, class, kind, who: Some(who), time: Some(time), fingerprint })
    };
    // Copies of a whole folder give the same rows.
    let mut met = HashSet::new();
    catalogue.by_name().filter_map(row).filter(|row| met.insert(row.clone())).collect()
}

/// How many of the `earlier` labels are neither among the `new` nor corrected by who gave them.
fn lacking(earlier: &[Row], new: &[Row]) -> usize {
    let picture = |row: &Row| row.fingerprint.ok_or_else(|| row.file.clone());
    let mut by_picture: HashMap<_, Vec<&Row>> = HashMap::new();
    new.iter().for_each(|row| by_picture.entry(picture(row)).or_default().push(row));
    let is_covered = |old: &Row| {
        let covers = |new: &&Row| {
            let is_same = new.class == old.class && (new.kind == old.kind || old.kind.is_empty());
            is_same || new.who == old.who && new.time > old.time
        };
        by_picture.get(&picture(old)).is_some_and(|rows| rows.iter().any(covers))
    };
    earlier.iter().filter(|old| !is_covered(old)).count()
}

fn keep_a_copy(path: &Path) -> Result<PathBuf> {
    let stem = path.file_stem().unwrap_or_default().display();
    let mut names =
        (1..u32::MAX).map(|count| path.with_file_name(format!("{stem}-earlier-{count}.csv")));
    let aside = names.find(|name| !name.exists()).unwrap_or_default();
    files::replace(&aside, |partial| {
        std::fs::write(partial, std::fs::read(path).at(path)?).at(&aside)
    })?;
    Ok(aside)
}
