//! Finds the image files under the paths that the user gave.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::AtPath;
use crate::files::{self, Stamp};
use crate::job::Progress;
use crate::screen::catalogue::names::is_picture_name;
use crate::screen::store;
use crate::{Error, Result};

/// An empty file by which a selection's folder of links is known.
pub const LINKS_MARK: &str = ".sunsift-selection";

/// One spelling for each path. A link to a file keeps its own name, which may hold the site and
/// time.
pub fn resolve(input: &Path) -> Result<PathBuf> {
    match input.file_name() {
        Some(name) if !input.metadata().at(input)?.is_dir() => {
            Ok(dunce::canonicalize(files::parent(input)).at(input)?.join(name))
        }
        _ => dunce::canonicalize(input).at(input),
    }
}

/// The spelling that [`resolve`] gave while the path was there.
pub fn resolve_even_if_gone(input: &Path) -> Option<PathBuf> {
    let from_parent = || Some(resolve_even_if_gone(files::parent(input))?.join(input.file_name()?));
    resolve(input).ok().or_else(|| input.file_name().and_then(|_| from_parent()))
}

#[derive(Clone, Default)]
pub struct Found {
    /// Each image file with its stamp, and each place that couldn't be looked at with none.
    pub images: BTreeMap<PathBuf, Option<Stamp>>,
    /// How many files were passed over, by their extension.
    pub others: BTreeMap<String, usize>,
}

pub fn find(inputs: &[PathBuf], progress: &Progress) -> Result<Found> {
    progress.begin("Looking for images", 0)?;
    let mut found = Found::default();
    for input in inputs {
        if input.to_str().is_none() {
            return Err(Error::file(input, "this path is not valid UTF-8. Rename its folder."));
        }
        for entry in
            WalkDir::new(input).follow_links(true).into_iter().filter_entry(is_worth_a_look)
        {
            progress.advance(1)?;
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {}
                Ok(entry) if entry.depth() == 0 || is_picture_name(entry.path()) => {
                    let stamp = entry.path().metadata().ok().map(|file| Stamp::of(&file));
                    found.images.insert(entry.into_path(), stamp);
                }
                Ok(entry) => *found.others.entry(files::extension(entry.path())).or_default() += 1,
                // A link back up the tree leads to nothing new.
                Err(error) if error.loop_ancestor().is_some() => {}
                Err(error) => {
                    let is_gone = |path: &Path| path == input && !path.exists();
                    let lost = error.path().filter(|path| is_picture_name(path) || path.is_dir());
                    let lost = lost.filter(|path| !is_gone(path));
                    found.images.extend(lost.map(|path| (path.to_owned(), None)));
                }
            }
        }
    }
    Ok(found)
}

/// Hidden files are other programs' own, a screening folder may hold exported figures, and a
/// selection holds links to what has been screened.
pub fn is_worth_a_look(entry: &DirEntry) -> bool {
    let hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
    let is_output =
        || [store::FILE_NAME, LINKS_MARK].iter().any(|name| entry.path().join(name).exists());
    entry.depth() == 0 || !(hidden || entry.file_type().is_dir() && is_output())
}

/// Where to keep a screening of `inputs`: beside the folder that holds them.
pub fn default_folder(inputs: &[PathBuf]) -> PathBuf {
    let inputs: Vec<_> = inputs.iter().filter_map(|input| resolve(input).ok()).collect();
    let images = common_folder(inputs.iter());
    let name = images.file_name().unwrap_or("images".as_ref()).display();
    images.with_file_name(format!("{name}-screened"))
}

/// The deepest folder that holds all of the inputs that still exist.
pub fn common_folder<'a>(inputs: impl Iterator<Item = &'a PathBuf>) -> PathBuf {
    let folders = inputs.filter_map(|input| {
        Some(if input.metadata().ok()?.is_dir() { input } else { input.parent()? })
    });
    let common = folders.reduce(|common, next| {
        common.ancestors().find(|up| next.starts_with(up)).unwrap_or("".as_ref())
    });
    common.map(Path::to_owned).unwrap_or_default()
}
