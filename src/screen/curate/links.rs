//! A selection as a folder of links to its images.

use std::collections::HashSet;
use std::fs;
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::select::Part;
use crate::error::AtPath;
use crate::screen::intake::walk::LINKS_MARK;
use crate::{Error, Result, files};

/// Each named part gets a folder within. Only a folder that holds nothing but an earlier selection's
/// links is ever replaced.
pub fn write(parts: &[Part], out: &Path, overwrite: bool) -> Result<()> {
    let is_used =
        out.symlink_metadata().is_ok() && !out.read_dir().is_ok_and(|mut all| all.next().is_none());
    let is_own = |entry: DirEntry| !entry.file_type().is_file() || entry.file_name() == LINKS_MARK;
    if is_used
        && !(out.join(LINKS_MARK).exists()
            && WalkDir::new(out).into_iter().all(|it| it.is_ok_and(is_own)))
    {
        return Err(Error::file(
            out,
            "this holds other work. Choose a new folder, or a name that ends in .txt or .csv.",
        ));
    }
    if is_used && !overwrite {
        return Err(Error::Occupied {
            path: out.to_owned(),
            held: "an earlier selection".to_owned(),
        });
    }
    fs::create_dir_all(out).at(out)?;
    let out = &dunce::canonicalize(out).at(out)?;
    let scratch = files::scratch_in(files::parent(out))?;
    let new = scratch.path().join("new");
    for (part, frames) in parts {
        let (folder, mut taken) = (new.join(part), HashSet::new());
        fs::create_dir_all(&folder).at(out)?;
        for frame in frames {
            let numbered = (2..).map(|count| format!("{count}_{}", frame.name()));
            let mut names =
                [frame.name().to_owned(), frame.file.replace('/', "_")].into_iter().chain(numbered);
            let name = names.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default();
            symlink(&frame.path, folder.join(name)).at(out)?;
        }
    }
    fs::write(new.join(LINKS_MARK), "").at(out)?;
    fs::rename(out, scratch.path().join("old")).and_then(|()| fs::rename(&new, out)).at(out)
}
