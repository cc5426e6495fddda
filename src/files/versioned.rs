//! Stored JSON, which always says which version of its format it is in.

use std::fmt::Display;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::AtPath;
use crate::{Error, Result};

const MAX_BYTES: u64 = 1 << 30;

pub struct Versioned {
    /// What it holds, for messages.
    pub name: &'static str,
    /// Raise this when older releases would misread the file, and keep reading every earlier number.
    pub version: u32,
    /// What to do about a damaged one.
    pub advice: &'static str,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u32,
}

#[derive(Serialize)]
struct Stored<T> {
    #[serde(flatten)]
    header: Header,
    #[serde(flatten)]
    content: T,
}

impl Versioned {
    pub fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<T> {
        let file = path.metadata().at(path)?;
        let content = match file.is_file() && file.len() <= MAX_BYTES {
            true => self.parse(&std::fs::read(path).at(path)?),
            false => Err(self.unusable("not a file of under 1 GiB")),
        };
        content.map_err(|error| error.in_file(path))
    }

    /// `None` if there is no such file. One that can't be looked at is an error, or it would be
    /// written over.
    pub fn read_if_any<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>> {
        match path.metadata() {
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => Ok(None),
            _ => self.read(path).map(Some),
        }
    }

    pub fn parse<T: DeserializeOwned>(&self, json: &[u8]) -> Result<T> {
        let Header { format_version } =
            serde_json::from_slice(json).map_err(|cause| self.unusable(cause))?;
        if format_version > self.version {
            return Err(Error::invalid(format!(
                "it is in format {format_version}, and this Sunsift reads up to {}. Update Sunsift.",
                self.version
            )));
        }
        serde_json::from_slice(json).map_err(|cause| self.unusable(cause))
    }

    /// The version, and then the fields of `content`.
    pub fn stamped<T: Serialize>(&self, content: T) -> impl Serialize + use<T> {
        Stored { header: Header { format_version: self.version }, content }
    }

    /// The same as a file's text.
    pub fn text(&self, content: &impl Serialize) -> Result<String> {
        serde_json::to_string_pretty(&self.stamped(content))
            .map_err(|cause| Error::invalid(format!("the {} can't be stored: {cause}.", self.name)))
    }

    pub fn unusable(&self, cause: impl Display) -> Error {
        let Self { name, advice, .. } = self;
        Error::invalid(format!("it is damaged, or not a usable {name} ({cause}). {advice}"))
    }
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::Versioned;

    #[test]
    fn a_file_that_cannot_be_looked_at_is_not_taken_for_absent() {
        let format = Versioned { name: "list", version: 1, advice: "" };
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("list.json");
        assert!(format.read_if_any::<()>(&path).unwrap().is_none());
        std::os::unix::fs::symlink(&path, &path).unwrap();
        assert!(format.read_if_any::<()>(&path).is_err());
    }
}
