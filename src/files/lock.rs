//! Keeps processes out of each other's way.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;

/// Held until it is dropped or its process dies. A file system with no locks grants them all.
pub struct Lock {
    file: File,
    is_enforced: bool,
}

impl Lock {
    /// On a folder, or on a file, which is made. `None` if another has it.
    pub fn if_free(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        Ok(match file.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            outcome => Some(Self { file, is_enforced: outcome.is_ok() }),
        })
    }

    /// The same, but it waits its turn.
    pub fn in_turn(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        Ok(Self { is_enforced: file.lock().is_ok(), file })
    }

    /// Whether it proves that nobody else has one.
    pub fn is_enforced(&self) -> bool {
        self.is_enforced
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing wouldn't do it while a child process that is just starting shares the file.
        self.file.unlock().ok();
    }
}

fn open(path: &Path) -> io::Result<File> {
    // Neither a folder nor a colleague's lock file can be written, and a local disk locks them all the same.
    let file = File::options().append(true).create(true).open(path);
    file.or_else(|cause| File::open(path).map_err(|_| cause))
}
