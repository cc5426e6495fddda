//! Keeps processes that share a screening folder out of each other's way. Labels need none of this:
//! the database puts them in order.

use std::fs::{File, TryLockError};
use std::path::Path;

use super::screening::Screening;
use crate::{Error, Result};

/// Held until it is dropped or its process dies. A file system with no locks grants them all.
pub struct Lock(File);

impl Lock {
    /// For reading images and changing the model, which only one process may do at a time.
    pub fn for_run(folder: &Path) -> Result<Self> {
        let file = open(folder, ".running")?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            let cause =
                "another Sunsift is screening or evaluating here. Try again when it is done.";
            return Err(Error::file(folder, cause));
        }
        Ok(Self(file))
    }

    /// The same if the folder is a screening already, so that a run starts from the model that it
    /// will replace.
    pub fn for_run_on_earlier(folder: &Path) -> Result<Option<Self>> {
        Screening::is_folder(folder).then(|| Self::for_run(folder)).transpose()
    }

    /// For writing the model and the lists. It waits its turn.
    pub fn for_saving(folder: &Path) -> Result<Self> {
        let file = open(folder, ".saving")?;
        file.lock().ok();
        Ok(Self(file))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing wouldn't do it while a child process that is just starting shares the file.
        self.0.unlock().ok();
    }
}

fn open(folder: &Path, name: &str) -> Result<File> {
    let path = folder.join(name);
    // A colleague's lock file may not be writable, and a local disk locks it all the same.
    let file = File::options().append(true).create(true).open(&path);
    file.or_else(|cause| File::open(&path).map_err(|_| cause)).map_err(|cause| {
        Error::file(folder, format!("{cause}. Use a screening folder that you can write to."))
    })
}
