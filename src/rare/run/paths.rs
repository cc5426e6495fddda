//! The paths in a run's record, which another kind of system may read.

use std::path::Path;

use crate::error::AtPath;
use crate::{Result, files};

/// Links in the folders are resolved, but the file keeps the name that readers may go by.
pub fn absolute(path: &Path) -> Result<String> {
    let whole = match path.file_name() {
        Some(name) => dunce::canonicalize(files::parent(path)).map(|folder| folder.join(name)),
        None => dunce::canonicalize(path),
    };
    // With `/`, a path from Windows has its parts on any system.
    let whole = whole.at(path)?.to_string_lossy().into_owned();
    Ok(if cfg!(windows) && !whole.starts_with(r"\\?\") { whole.replace('\\', "/") } else { whole })
}

/// Whether it starts from a root, on the system that recorded it.
pub fn is_whole(recorded: &Path) -> bool {
    recorded.has_root() || is_of_windows(recorded)
}

/// Its last part, without the folders that are the user's own business.
pub fn name(recorded: &Path) -> String {
    match is_of_windows(recorded) {
        true => files::name(Path::new(&recorded.to_string_lossy().replace('\\', "/"))),
        false => files::name(recorded),
    }
}

fn is_of_windows(recorded: &Path) -> bool {
    matches!(
        recorded.as_os_str().as_encoded_bytes(),
        [b'A'..=b'Z' | b'a'..=b'z', b':', b'\\' | b'/', ..] | [b'\\', b'\\', ..]
    )
}
