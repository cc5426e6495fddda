//! Writing files so that a crash leaves the old content or the new, never a mixture, and telling them
//! by their names and stamps.

pub mod database;
mod lock;
mod versioned;

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

pub use self::lock::Lock;
pub use self::versioned::Versioned;
use crate::error::AtPath;
use crate::{Error, Result};

/// Starts the name of every scratch folder, so that one left by a killed process is recognised.
pub const SCRATCH_PREFIX: &str = ".sunsift-partial-";

const LOCK_FILE: &str = ".in-use";
/// Far longer than a new scratch folder goes without its lock.
const SWEEP_AFTER: Duration = Duration::from_secs(60);

/// A folder for unfinished files. It goes when dropped, and is locked until then.
pub struct Scratch {
    _lock: Lock,
    folder: tempfile::TempDir,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A file is taken to be unchanged while these are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stamp {
    pub bytes: i64,
    pub modified_ns: i64,
}

impl Stamp {
    pub fn of(file: &fs::Metadata) -> Self {
        let modified = file.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let modified_ns = modified.unwrap_or_default().as_nanos() as i64;
        Self { bytes: file.len() as i64, modified_ns }
    }
}

/// For a file that was written to while it was open.
pub fn changed(path: &Path) -> Error {
    Error::file(path, "the file has changed since it was opened. Open it again.")
}

/// A hash of the files' stamps.
pub fn times(files: &[PathBuf]) -> Result<String> {
    let mut hash = xxhash_rust::xxh3::Xxh3::new();
    for path in files {
        let metadata =
            path.metadata().map_err(|cause| format!("it is gone ({cause}). Put it back."));
        let stamp = Stamp::of(&metadata.at(path)?);
        hash.update(&stamp.bytes.to_le_bytes());
        hash.update(&u128::from(stamp.modified_ns.cast_unsigned()).to_le_bytes());
    }
    Ok(format!("{:016x}", hash.digest()))
}

/// Has `write` create a file at a scratch path, then moves it to `path` in one step.
pub fn replace(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let folder = parent(path);
    fs::create_dir_all(folder).at(folder)?;
    replace_within(path, write)
}

/// The same in a folder that must be there: one that has been moved away is not made again.
pub fn replace_within(path: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let scratch = scratch_in(parent(path))?;
    let partial = scratch.path().join(path.file_name().unwrap_or("file".as_ref()));
    write(&partial)?;
    move_into_place(&partial, path)
}

/// Replaces `path` with `bytes` in one step.
pub fn replace_with_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, |partial| fs::write(partial, bytes).at(path))
}

/// Makes one on the same file system as `folder`, and removes those that killed processes left.
pub fn scratch_in(folder: &Path) -> Result<Scratch> {
    for entry in folder.read_dir().into_iter().flatten().flatten().filter(is_abandoned_scratch) {
        // It may be another user's.
        fs::remove_dir_all(entry.path()).ok();
    }
    let scratch = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir_in(folder);
    // The whole error would name a folder that the user has never seen.
    let scratch = scratch.map_err(|error| error.kind()).at(folder)?;
    let lock = Lock::in_turn(&scratch.path().join(LOCK_FILE)).at(folder)?;
    Ok(Scratch { _lock: lock, folder: scratch })
}

fn is_abandoned_scratch(entry: &fs::DirEntry) -> bool {
    let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    let lock = || Lock::if_free(&entry.path().join(LOCK_FILE)).ok().flatten();
    entry.file_name().to_string_lossy().starts_with(SCRATCH_PREFIX)
        && entry.file_type().is_ok_and(|kind| kind.is_dir())
        && age() > Some(SWEEP_AFTER)
        && lock().is_some_and(|lock| lock.is_enforced())
}

/// Renames a finished file, once its content is on the disk.
pub fn move_into_place(finished: &Path, path: &Path) -> Result<()> {
    File::options().write(true).open(finished).and_then(|file| sync(&file)).at(path)?;
    fs::rename(finished, path).at(path)
}

/// Returns once the content is as safe as its file system can make it.
pub fn sync(file: &File) -> io::Result<()> {
    let full = file.sync_all();
    // On macOS that is a full sync, which SMB shares refuse.
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        let refusals = [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOTTY, Errno::INVAL, Errno::NOSYS];
        let cause = full.as_ref().err().and_then(Errno::from_io_error);
        if cause.is_some_and(|cause| refusals.contains(&cause)) {
            let plain = rustix::fs::fsync(file).err().filter(|cause| !refusals.contains(cause));
            return plain.map_or(Ok(()), |cause| Err(cause.into()));
        }
    }
    full
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn parent(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The last part of a path, to show.
pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The path that a stored one stands for. JSON holds only Unicode, so any other bytes of a name are
/// stored as stand-ins, and the name is found again among those of its folder.
pub fn as_on_disk(stored: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for part in stored {
        let find = |text: &str| {
            let names = path.read_dir().ok()?.flatten().map(|entry| entry.file_name());
            let mut alike = names.filter(|name| name.to_string_lossy() == text);
            alike.next().filter(|_| alike.next().is_none())
        };
        let found = part.to_str().filter(|text| text.contains('\u{fffd}')).and_then(find);
        path.push(found.as_deref().unwrap_or(part));
    }
    path
}

/// The ending of a name, in lower case and without its dot.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Fails if `path` is one of these files, by whatever name. `what` says what they are.
pub fn refuse_to_replace(path: &Path, kept: &[PathBuf], what: &str) -> Result<()> {
    let Ok(target) = dunce::canonicalize(path) else { return Ok(()) };
    if kept.iter().any(|kept| dunce::canonicalize(kept).is_ok_and(|kept| kept == target)) {
        return Err(Error::file(path, format!("this is {what}. Choose another name.")));
    }
    Ok(())
}

/// Fails unless a file may be written at `path`: nothing is there, the user said to overwrite it, or
/// `is_earlier` knows it for Sunsift's own output of the same `kind`, such as "a figure".
pub fn check_replaceable(
    path: &Path,
    overwrite: bool,
    kind: &str,
    is_earlier: impl FnOnce(&Path) -> bool,
) -> Result<()> {
    match path.metadata() {
        Err(_) => Ok(()),
        Ok(found) if found.is_dir() => Err(Error::file(path, "this is a folder. Name a file.")),
        Ok(found) if !found.is_file() => Err(Error::file(path, "this is not an ordinary file.")),
        Ok(_) if overwrite => Ok(()),
        Ok(_) if is_protected(path) => {
            Err(Error::Occupied { path: path.to_owned(), held: "write-protected work".to_owned() })
        }
        // An empty one is what `mktemp` leaves.
        Ok(found) if found.len() == 0 || is_earlier(path) => Ok(()),
        Ok(_) => Err(Error::Occupied {
            path: path.to_owned(),
            held: format!("something other than {kind} by Sunsift"),
        }),
    }
}

/// Whether a file is read-only, which by itself would not stop a rename from replacing it.
pub fn is_protected(path: &Path) -> bool {
    path.metadata().is_ok_and(|found| found.permissions().readonly())
}

/// Up to a megabyte from the start of a file, by which to know it; nothing if it can't be read.
pub fn start_of(path: &Path) -> String {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(1 << 20).read_to_end(&mut bytes)).ok();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The rows of a table, of any lengths, with its header among them.
pub fn csv_records(text: &str, separator: u8) -> impl Iterator<Item = csv::StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes()).into_records().flatten()
}

/// A CSV field that a spreadsheet shows as text: an apostrophe goes before what would be a formula.
pub fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_keeps_the_old_file_and_leaves_no_scratch() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("list.csv");
        replace_with_bytes(&path, b"old").unwrap();
        let outcome = replace(&path, |partial| {
            fs::write(partial, b"half").unwrap();
            Err(Error::invalid("disk full"))
        });
        assert!(outcome.is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }

    #[test]
    #[cfg(unix)]
    fn a_write_sweeps_abandoned_scratch_but_not_scratch_in_use() {
        let folder = tempfile::tempdir().unwrap();
        let in_use = scratch_in(folder.path()).unwrap();
        let [abandoned, just_made, other] = [".sunsift-partial-a", ".sunsift-partial-b", ".other"]
            .map(|name| folder.path().join(name));
        [&abandoned, &just_made, &other].iter().for_each(|path| fs::create_dir(path).unwrap());
        for path in [in_use.path(), &abandoned, &other] {
            File::open(path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        replace_with_bytes(&folder.path().join("list.csv"), b"new").unwrap();
        let left = [in_use.path(), &abandoned, &just_made, &other].map(Path::exists);
        assert_eq!(left, [true, false, true, true]);
    }
}
