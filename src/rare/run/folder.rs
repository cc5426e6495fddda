//! The files of a run folder, and how they are replaced: all together, whenever a kill comes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::AtPath;
use crate::files::Lock;
use crate::rare::tail::marks::MARKS;
use crate::{Error, Result, files};

pub const RECORD: &str = "run.json";
pub const MAP: &str = "logp.fits";
pub const MODEL: &str = "model.safetensors";
pub const TABLES: [&str; 3] = ["rare.csv", "events.csv", "families.csv"];
pub const EXCERPT: &str = "sunsift-excerpt.npz";
pub const VIEW_FILE: &str = "view.json";
/// The settings of the last figure of each kind.
pub const FIGURES_FILE: &str = "figures.json";
/// Holds a shard, or a scan until it is finished.
pub const WORKSPACE: &str = "sunsift-part";
/// In there, the scores besides the map's.
pub const JOURNAL: &str = "views.journal";
/// Holds finished files until each is in its place. Once it exists, they are the run.
pub const ARRIVING: &str = ".sunsift-arriving";
/// Among those, it says that the run before was of other data.
const NEW_DATA: &str = "new-data";

/// It may hold only part of a run so far.
pub fn is_run_folder(path: &Path) -> bool {
    path.join(RECORD).is_file() || [ARRIVING, WORKSPACE].iter().any(|name| path.join(name).is_dir())
}

/// Replaces one file of settings in a folder of stored work. `make` may read the old one: no other
/// process writes it meanwhile.
pub fn rewrite(folder: &Path, name: &str, make: impl FnOnce() -> Result<String>) -> Result<()> {
    if !folder.is_dir() {
        return Err(Error::Gone { path: folder.to_owned() });
    }
    let (_alone, path) = (Locked::new(folder)?, folder.join(name));
    let text = make()?;
    files::replace_within(&path, |partial| fs::write(partial, text).at(&path))
        .map_err(|error| unwritten(folder, error))
}

/// While it lasts, nobody else reads or changes the run, on file systems that have locks.
pub struct Locked<'a> {
    pub folder: &'a Path,
    _lock: Option<Lock>,
}

impl<'a> Locked<'a> {
    /// Waits its turn, and completes a replacement that was cut short.
    pub fn new(folder: &'a Path) -> Result<Self> {
        // A run that can't be written is read without one.
        let lock = Lock::in_passing(&folder.join(format!("{}lock", files::SCRATCH_PREFIX)));
        let locked = Self { folder, _lock: lock.ok() };
        locked.settle().map_err(|error| unwritten(folder, error)).map(|_| locked)
    }

    /// Has `write` make files in a scratch folder, and then puts them in the place of the run's. With
    /// `is_new_data`, the marks and the view of the run before are taken away. Returns where those
    /// marks are now.
    pub fn replace(
        &self,
        is_new_data: bool,
        write: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<Option<PathBuf>> {
        let attempt = || {
            let scratch = files::scratch_in(self.folder)?;
            let new = scratch.path().join("run");
            fs::create_dir(&new).at(&new)?;
            write(&new)?;
            if is_new_data {
                fs::write(new.join(NEW_DATA), "").at(&new)?;
            }
            for entry in fs::read_dir(&new).at(&new)? {
                let file = entry.and_then(|entry| File::options().write(true).open(entry.path()));
                file.and_then(|file| files::sync(&file)).at(&new)?;
            }
            fs::rename(&new, self.folder.join(ARRIVING)).at(&new)
        };
        attempt().map_err(|error| match &error {
            Error::File { path, .. } if path == self.folder || is_scratch(path) => {
                unwritten(self.folder, error)
            }
            _ => error,
        })?;
        self.settle()
    }

    fn settle(&self) -> Result<Option<PathBuf>> {
        let (arriving, mut set_aside) = (self.folder.join(ARRIVING), None);
        if !arriving.exists() {
            return Ok(None);
        }
        if arriving.join(NEW_DATA).exists() {
            set_aside = self.set_marks_aside()?;
            let stale = [VIEW_FILE, FIGURES_FILE].map(|name| self.folder.join(name));
            for path in stale.iter().chain([&arriving.join(NEW_DATA)]).filter(|path| path.exists())
            {
                fs::remove_file(path).at(path)?;
            }
        }
        for name in [MAP, MODEL, EXCERPT, MARKS].into_iter().chain(TABLES).chain([RECORD]) {
            let (finished, path) = (arriving.join(name), self.folder.join(name));
            if finished.exists() {
                fs::rename(finished, &path).at(&path)?;
            }
        }
        fs::remove_dir_all(&arriving).at(&arriving).map(|()| set_aside)
    }

    /// Marks can't be made again, so none are ever overwritten.
    fn set_marks_aside(&self) -> Result<Option<PathBuf>> {
        let later = (2..usize::MAX).map(|number| format!("earlier-marks-{number}.json"));
        let names = ["earlier-marks.json".to_owned()].into_iter().chain(later);
        let free = names.map(|name| self.folder.join(name)).find(|path| !path.exists());
        let marks = self.folder.join(MARKS);
        let moved =
            free.filter(|_| marks.exists()).map(|free| fs::rename(&marks, &free).map(|()| free));
        moved.transpose().at(&marks)
    }
}

/// Whether it is, or is in, a scratch folder.
pub fn is_scratch(path: &Path) -> bool {
    path.iter().any(|name| name.to_string_lossy().starts_with(files::SCRATCH_PREFIX))
}

/// Puts a failure to write a working file down to the run's folder, whose name the user knows.
pub fn unwritten(folder: &Path, error: Error) -> Error {
    let Error::File { cause, .. } = error else { return error };
    Error::file(
        folder,
        format!(
            "writing failed: {cause}. Is the disk full, or the folder read-only? Put that right and \
             try again; nothing is lost."
        ),
    )
}
