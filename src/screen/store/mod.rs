//! A screening folder, and in it `screening.sqlite`: the frames' index, their features and
//! thumbnails, and the log of labels.
//!
//! The database keeps SQLite's default journal, since WAL fails on the network file systems of
//! clusters.

mod label_log;
pub mod lock;
pub mod models;
mod read;
mod scores;
mod share;
mod write;

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, Transaction, TransactionBehavior};

pub use label_log::Seen;
pub use share::Share;
pub use write::Record;

use crate::error::AtPath;
use crate::files::{Lock, database};
use crate::{Error, Remedy, Result, files};

pub const FILE_NAME: &str = "screening.sqlite";
pub const MODEL_FILE: &str = "model.json";
pub const FRAMES_FILE: &str = "frames.csv";
pub const KEEP_FILE: &str = "keep.txt";
/// The last file that a save writes.
pub const REJECT_FILE: &str = "reject.txt";
pub const EVALUATION_FILES: [&str; 3] =
    ["evaluation.json", "evaluation.csv", "evaluation-frames.csv"];
/// "SunS", in the header field that SQLite keeps for telling whose database a file is.
const APPLICATION_ID: i32 = 0x5375_6e53;
/// Raise this with each change to the schema, and keep reading every earlier number. A folder
/// takes it on with the first frame that is saved.
const FORMAT_VERSION: i32 = 2;

pub fn is_folder(path: &Path) -> bool {
    path.join(FILE_NAME).is_file()
}

pub fn refuse_own_file(path: &Path) -> Result<()> {
    let target = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let name = target.file_name().unwrap_or_default();
    let own = [FILE_NAME, MODEL_FILE, FRAMES_FILE, KEEP_FILE, REJECT_FILE, "figures.json"];
    let is_own = own.iter().chain(&EVALUATION_FILES).any(|own| name.eq_ignore_ascii_case(own));
    if is_own && is_folder(files::parent(&target)) {
        let cause = "this is one of the screening's own files. Choose another name.";
        return Err(Error::file(path, cause));
    }
    Ok(())
}

pub struct Store {
    connection: OnceCell<Connection>,
    path: PathBuf,
}

impl Clone for Store {
    /// Touches no file: the copy makes a connection of its own when it first needs one.
    fn clone(&self) -> Self {
        Self { connection: OnceCell::new(), path: self.path.clone() }
    }
}

impl Store {
    /// Opens the folder's database for a run, or starts one if the folder is new or empty.
    pub fn claim(folder: &Path) -> Result<(Self, Lock)> {
        let path = folder.join(FILE_NAME);
        std::fs::create_dir_all(folder).at(folder)?;
        let mut entries = folder.read_dir().at(folder)?.flatten();
        let is_used = entries.any(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        if is_used && !path.exists() {
            return Err(Error::file(
                folder,
                "this folder holds other work. Choose a new or empty one.",
            ));
        }
        let lock = lock::for_run(folder)?;
        if !path.exists() {
            // Made aside and moved in whole, so that a kill can't leave a database without its
            // tables.
            files::replace(&path, |partial| {
                let version = format!(
                    "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
                );
                let schema = format!(
                    "PRAGMA page_size = 16384; BEGIN; {version} {} COMMIT;",
                    include_str!("schema.sql")
                );
                database::create(partial, &schema).map_err(|cause| {
                    Error::file(folder, format!("{cause}. Check that the disk has room."))
                })
            })?;
        }
        Ok((Self::open(folder)?, lock))
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let path = std::path::absolute(folder.join(FILE_NAME)).at(folder)?;
        if !path.is_file() {
            return Err(Error::file(folder, "this is not a screening folder.").with(Remedy::Screen));
        }
        let store = Self { connection: OnceCell::new(), path };
        let (application, version): (i32, i32) = store.query(|connection| {
            let sql = "SELECT * FROM pragma_application_id, pragma_user_version";
            connection.query_row(sql, [], |row| row.try_into())
        })?;
        if application != APPLICATION_ID {
            return Err(Error::file(
                &store.path,
                "Sunsift didn't write this database. Choose another folder.",
            ));
        }
        if version > FORMAT_VERSION {
            return Err(Error::file(
                &store.path,
                "a newer Sunsift wrote this database. Update Sunsift.",
            ));
        }
        Ok(store)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn connection(&self) -> rusqlite::Result<&Connection> {
        if let Some(connection) = self.connection.get() {
            return Ok(connection);
        }
        let connection = database::open(&self.path)?;
        // EXTRA also syncs the journal's removal, without which a power cut could undo the last
        // label.
        connection.execute_batch("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")?;
        Ok(self.connection.get_or_init(|| connection))
    }

    fn query<'a, T>(
        &'a self,
        read: impl FnOnce(&'a Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.connection().and_then(read).map_err(|cause| explain(&self.path, &cause))
    }

    /// All of `change` is on the disk when this returns, or none of it.
    fn commit<T>(&mut self, change: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T> {
        self.query(|connection| {
            let transaction =
                Transaction::new_unchecked(connection, TransactionBehavior::Immediate)?;
            let value = change(&transaction)?;
            transaction.commit().map(|()| value)
        })
    }
}

fn explain(path: &Path, cause: &rusqlite::Error) -> Error {
    let remedy = match cause.sqlite_error_code() {
        _ if !path.exists() => " It has been moved or deleted.",
        Some(ErrorCode::DatabaseBusy) => {
            " Another program is using it; try again when that has finished."
        }
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            " Check that the disk has room, and try again; what was saved before is safe."
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => {
            " Copy the folder to a place that you can write to."
        }
        _ => " It may be damaged. Restore it, or screen into a new folder.",
    };
    Error::file(path, format!("{cause}.{remedy}"))
}
