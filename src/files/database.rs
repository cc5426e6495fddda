//! Opens SQLite databases, also on file systems that have no locks, as Lustre often doesn't.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, OpenFlags};

/// Far longer than any transaction.
const PATIENCE: Duration = Duration::from_secs(60);

/// Makes a new one, at a path that no other process knows.
pub fn create(path: &Path, schema: &str) -> rusqlite::Result<()> {
    connect(path, OpenFlags::SQLITE_OPEN_CREATE)?.execute_batch(schema)
}

pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    connect(path, OpenFlags::empty())
}

fn connect(path: &Path, flags: OpenFlags) -> rusqlite::Result<Connection> {
    // An absolute path can't be taken for a `file:` address.
    let path = &std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    // The database itself can't be tried: closing it would drop this process's locks on it.
    let (folder, lacks_locks) = (super::parent(path), |file: File| {
        cfg!(unix) && matches!(file.try_lock_shared(), Err(TryLockError::Error(_)))
    });
    let connection = match tempfile::tempfile_in(folder).map(lacks_locks) {
        Ok(true) => {
            outlast(&path.with_added_extension("lock"));
            Connection::open_with_flags_and_vfs(path, flags, "unix-dotfile")
        }
        // A folder that can't be written is only read.
        Err(_) if File::open(folder).is_ok_and(lacks_locks) => {
            let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
            Connection::open_with_flags_and_vfs(path, flags, "unix-none")
        }
        _ => Connection::open_with_flags(path, flags),
    }?;
    connection.busy_timeout(PATIENCE).map(|()| connection)
}

/// `unix-dotfile` locks by making this folder, which a process that is killed leaves behind.
fn outlast(lock: &Path) {
    let (made, started) = (|| lock.metadata().and_then(|it| it.modified()).ok(), Instant::now());
    let Some(first) = made() else { return };
    while made() == Some(first) {
        if first.elapsed().unwrap_or_default().max(started.elapsed()) > PATIENCE {
            // If it stays, the database says that it is locked.
            fs::remove_dir(lock).ok();
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
}
