//! Keeps processes out of each other's way.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

/// A file system that can't tell its files apart would have no end of them.
const MOST_TURNS: usize = 1000;

/// It is always on a file: Windows can't lock a folder, and NFS does so within one machine only.
/// Held until it is dropped or its process dies. A file system with no locks grants them all.
pub struct Lock {
    file: File,
    is_enforced: bool,
    to_remove: Option<PathBuf>,
}

impl Lock {
    /// The file is made. `None` if another has it.
    pub fn if_free(path: &Path) -> io::Result<Option<Self>> {
        let file = open(path)?;
        Ok(match file.try_lock() {
            Err(TryLockError::WouldBlock) => None,
            outcome => Some(Self { file, is_enforced: outcome.is_ok(), to_remove: None }),
        })
    }

    /// The same, but it waits its turn.
    pub fn in_turn(path: &Path) -> io::Result<Self> {
        let file = open(path)?;
        Ok(Self { is_enforced: file.lock().is_ok(), file, to_remove: None })
    }

    /// The same, and it leaves no file behind.
    pub fn in_passing(path: &Path) -> io::Result<Self> {
        for _ in 0..MOST_TURNS {
            let mut lock = Self::in_turn(path)?;
            // The one that it waited for has removed that file, and a third may have made another.
            let held = Handle::from_file(lock.file.try_clone()?)?;
            if Handle::from_path(path).is_ok_and(|named| named == held) {
                // Windows may refuse to open a name until all who wait on its old file have gone.
                lock.to_remove = cfg!(unix).then(|| path.to_owned());
                return Ok(lock);
            }
        }
        Self::in_turn(path)
    }

    /// Whether it proves that nobody else has one.
    pub fn is_enforced(&self) -> bool {
        self.is_enforced
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        if let Some(path) = &self.to_remove {
            // One that is left does no harm.
            std::fs::remove_file(path).ok();
        }
        // Closing wouldn't do it while a child process that is just starting shares the file.
        self.file.unlock().ok();
    }
}

fn open(path: &Path) -> io::Result<File> {
    // Windows locks no file that is open only to append. A colleague's can't be written, and a local
    // disk locks it all the same.
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path);
    file.or_else(|cause| File::open(path).map_err(|_| cause))
}
