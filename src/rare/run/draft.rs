//! The run folder of a scan that the user has not given one. It outlasts the program, so that a
//! crash or a close loses neither the pixels scored so far nor the marks.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_64;

use super::folder::RECORD;
use super::paths::absolute;
use super::workspace::State;
use super::{Replace, Run, ScanRequest, Scanned};
use crate::data::Cube;
use crate::error::AtPath;
use crate::files::{Lock, Scratch};
use crate::job::Progress;
use crate::rare::scan::{Filling, ScanSettings};
use crate::rare::tail::TailSettings;
use crate::{Error, Result, files};

/// In the name of each draft's folder.
const MARK: &str = "-unsaved-";
/// A scan that was stopped is forgotten after this long. A finished one never is.
const KEPT_UNFINISHED: Duration = Duration::from_secs(30 * 24 * 3600);
/// For one input: other windows may have it open too, and what was scanned may have been replaced.
const SLOTS: usize = 64;

/// One window has it at a time.
pub struct Draft {
    folder: PathBuf,
    _lock: Lock,
    scratch: Option<Scratch>,
    /// Held while a scan runs, and until a cancelled one has stopped.
    turn: Mutex<()>,
}

impl Draft {
    /// The one in `drafts` for this reading of this input, with the finished scan that it holds.
    pub fn claim(drafts: &Path, cube: &Cube, progress: &Progress) -> Result<(Self, Option<Run>)> {
        fs::create_dir_all(drafts).at(drafts)?;
        forget_unfinished(drafts);
        let reading = serde_json::json!([absolute(&cube.path)?, cube.resolved_options()]);
        let folder = |slot: usize| drafts.join(name(cube, &format!("{reading}{slot}")));
        let mut folders = Vec::from_iter((0..SLOTS).map(folder));
        folders.sort_by_cached_key(|folder| !folder.exists());
        for folder in folders {
            let Some(draft) = Self::at(&folder)? else { continue };
            if !draft.folder.join(RECORD).exists() {
                return Ok((draft, None));
            } else if let Ok(run) = Run::open(&draft.folder, progress)
                && run.input.has_scanned_values()
            {
                return Ok((draft, Some(run)));
            }
            progress.check()?;
        }
        Err(Error::file(drafts, "it holds too many unsaved scans of this input. Delete some."))
    }

    /// Leaves a copy of a run in `drafts`, for a window to take up. Returns its folder.
    pub fn leave(drafts: &Path, run: &Run, progress: &Progress) -> Result<PathBuf> {
        let folder = drafts.join(name(&run.cube, &run.scan.map.checksum));
        run.clone().save_as(&folder, Replace::SameData, progress).map(|_| folder)
    }

    /// What the draft in this folder is of, if it is one.
    pub fn input_name(folder: &Path) -> Option<String> {
        files::name(folder).rsplit_once(MARK).map(|(stem, _)| stem.to_owned())
    }

    /// The one in this folder, unless another window has it.
    pub fn at(folder: &Path) -> Result<Option<Self>> {
        let path = folder.with_added_extension("lock");
        Ok(Lock::if_free(&path).at(&path)?.map(|lock| Self {
            folder: folder.to_owned(),
            _lock: lock,
            scratch: None,
            turn: Mutex::default(),
        }))
    }

    /// One that goes when it is dropped, for a user whose own folders can't be written.
    pub fn temporary() -> Result<Option<Self>> {
        let scratch = files::scratch_in(&std::env::temp_dir())?;
        let mut draft = Self::at(&scratch.path().join("run"))?;
        if let Some(draft) = &mut draft {
            draft.scratch = Some(scratch);
        }
        Ok(draft)
    }

    /// The finished scans in `drafts` that no window has.
    pub fn left_in(drafts: &Path) -> Vec<PathBuf> {
        let is_left =
            |path: &PathBuf| path.join(RECORD).is_file() && matches!(Self::at(path), Ok(Some(_)));
        folders_in(drafts).filter(is_left).collect()
    }

    pub fn is_temporary(&self) -> bool {
        self.scratch.is_some()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Those of a scan that was stopped here. A scan with the same goes on from there.
    pub fn stopped_scan(&self) -> Option<ScanSettings> {
        Some(State::read(&self.folder).ok()??.run.settings.scan())
    }

    pub fn scan(
        &self,
        cube: Arc<Cube>,
        (settings, tail): (ScanSettings, TailSettings),
        filling: &Filling,
        progress: &Progress,
    ) -> Result<Scanned> {
        let _alone = self.turn.lock();
        let request = ScanRequest {
            settings,
            tail,
            replace: Replace::Anything,
            ..ScanRequest::to(&self.folder)
        };
        Run::scan(cube, &request, filling, progress)
    }

    /// Deletes all that it holds.
    pub fn discard(&self) {
        // What can't be deleted is offered again.
        fs::remove_dir_all(&self.folder).ok();
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        // An empty file that is left does no harm.
        fs::remove_file(self.folder.with_added_extension("lock")).ok();
    }
}

fn name(cube: &Cube, key: &str) -> String {
    let stem = cube.path.file_prefix().unwrap_or_default().to_string_lossy();
    format!("{stem:.40}{MARK}{:08x}", xxh3_64(key.as_bytes()) as u32)
}

fn folders_in(drafts: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = drafts.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    entries.filter(|path| path.is_dir() && Draft::input_name(path).is_some())
}

fn forget_unfinished(drafts: &Path) {
    let age = |folder: &Path| folder.metadata().ok()?.modified().ok()?.elapsed().ok();
    let is_stale =
        |folder: &PathBuf| !folder.join(RECORD).exists() && age(folder) > Some(KEPT_UNFINISHED);
    let stale = folders_in(drafts).filter(is_stale).filter_map(|folder| Draft::at(&folder).ok()?);
    stale.for_each(|draft| draft.discard());
}
