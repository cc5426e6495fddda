//! What frames are called, in their screening folder and outside it.

use std::collections::HashSet;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use crate::files;

const ENDINGS: [&str; 12] = [
    ".jpg", ".jpeg", ".png", ".tif", ".tiff", ".fits", ".fit", ".fts", ".fz", ".fits.gz",
    ".fit.gz", ".fts.gz",
];

pub struct Names {
    /// The deepest folder that holds all that has been screened and is still there.
    pub root: PathBuf,
    /// The files and folders that were named to be screened.
    pub inputs: HashSet<PathBuf>,
}

impl Names {
    /// The path from the root, outside which only absent frames lie.
    pub fn in_screening(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).map_or_else(|_| self.in_export(path), slashed)
    }

    /// The same, without any folder above the one that was screened: those tell of the machine.
    pub fn in_export(&self, path: &Path) -> String {
        let screened = path.ancestors().skip(1).filter(|&up| self.inputs.contains(up)).last();
        let screened = screened.unwrap_or(files::parent(path));
        let is_alone = self.root.starts_with(screened) && path.starts_with(&self.root);
        let start = if is_alone { &self.root } else { files::parent(screened) };
        slashed(path.strip_prefix(start).unwrap_or(path))
    }
}

/// Whether screening a folder would pick up a file of this name.
pub fn is_picture_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    without_ending(&name).is_some()
}

/// `None` if a name in lower case is no picture's.
pub fn without_ending(name: &str) -> Option<&str> {
    let stem = ENDINGS.iter().find_map(|ending| name.strip_suffix(ending))?;
    Some(without_ending(stem).unwrap_or(stem))
}

/// Where a frame is recorded once the file at `path` has been given other pixels.
pub fn replaced(path: &Path, count: usize) -> String {
    format!("{} (replaced {count})", path.display())
}

/// The `path` that [`replaced`] was given.
pub fn before_replacement(recorded: &Path) -> Option<&Path> {
    Some(recorded.to_str()?.rsplit_once(" (replaced ")?.0.as_ref())
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}
