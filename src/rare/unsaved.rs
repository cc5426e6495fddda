//! Scans that have no run folder yet. They work in a temporary one.

use std::sync::{Mutex, PoisonError};

use super::{Filling, Scan, ScanSettings, TailSettings, Workspace};
use crate::Result;
use crate::data::Cube;
use crate::files::{self, Scratch};
use crate::job::{Progress, Shard};

/// Keeps what a cancelled scan had done, for the next one to go on from.
#[derive(Default)]
pub struct Scanner {
    /// Locked while a scan runs, and until a cancelled one has stopped.
    scratch: Mutex<Option<Scratch>>,
}

impl Scanner {
    /// `tail` is what will be cut from the map. The map's file lasts as long as the scan does.
    pub fn scan(
        &self,
        cube: &Cube,
        settings: &ScanSettings,
        tail: TailSettings,
        filling: &Filling,
        progress: &Progress,
    ) -> Result<Scan> {
        let mut kept = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let scratch = match kept.take() {
            Some(scratch) => scratch,
            None => files::scratch_in(&std::env::temp_dir())?,
        };
        let workspace = Workspace::claim(kept.insert(scratch).path(), cube, Shard::WHOLE, true)?;
        let scan =
            workspace.score(cube, settings, tail, filling, progress)?.finish(cube, progress)?;
        drop(workspace);
        *kept = None;
        Ok(scan)
    }
}

/// A scan that nobody watches.
pub fn scan(cube: &Cube, settings: &ScanSettings, progress: &Progress) -> Result<Scan> {
    Scanner::default().scan(cube, settings, TailSettings::default(), &Filling::default(), progress)
}
