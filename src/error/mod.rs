//! The library's one error type. Its message gives the file and the cause. Where what to do next
//! depends on the front end, that is a [`Remedy`].

mod remedy;

use std::fmt::Display;
use std::path::{Path, PathBuf};

pub use self::remedy::Remedy;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder that can't be read, written or used.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String, remedies: Vec<Remedy> },
    /// Writing there would replace something, which `held` names.
    #[error("{}: it holds {held}.", path.display())]
    Occupied { path: PathBuf, held: String },
    /// Work that needs more of a run's input than the run has stored.
    #[error("{}: this needs the run's input, {}", path.display(), match has_changed {
        true => "whose values have changed since the run was made. Scan it again.",
        false => "which can't be read.",
    })]
    NoInput { path: PathBuf, has_changed: bool },
    /// The folder of work that is open.
    #[error("{}: the folder has been moved or deleted, or holds another scan now.", path.display())]
    Gone { path: PathBuf },
    /// Data or settings that can't be used, where the file is not known or not to blame.
    #[error("{cause}")]
    Invalid { cause: String, remedies: Vec<Remedy> },
    /// A graphics card that can't be had, or that failed while scoring.
    #[error("no graphics card can score: {0}.")]
    Gpu(String),
    #[error("cancelled")]
    Cancelled,
    #[error("Sunsift hit a bug; please report it: {0}")]
    Bug(String),
}

impl Error {
    pub fn file(path: impl AsRef<Path>, cause: impl Display) -> Self {
        Self::File {
            path: path.as_ref().to_owned(),
            cause: cause.to_string(),
            remedies: Vec::new(),
        }
    }

    pub fn invalid(cause: impl Display) -> Self {
        Self::Invalid { cause: cause.to_string(), remedies: Vec::new() }
    }

    /// Adds one to an error of a file or of invalid data.
    pub fn with(mut self, remedy: Remedy) -> Self {
        if let Self::File { remedies, .. } | Self::Invalid { remedies, .. } = &mut self {
            remedies.push(remedy);
        }
        self
    }

    /// Any one of them may help.
    pub fn remedies(&self) -> &[Remedy] {
        match self {
            Self::File { remedies, .. } | Self::Invalid { remedies, .. } => remedies,
            Self::Occupied { .. } => &[Remedy::Overwrite],
            Self::NoInput { has_changed: false, .. } => &[Remedy::LocateInput],
            Self::Gpu(_) => &[Remedy::UseCpu],
            _ => &[],
        }
    }

    /// Names the file behind an error that was raised without knowing it.
    pub fn in_file(self, path: impl AsRef<Path>) -> Self {
        match self {
            Self::Invalid { cause, remedies } => {
                Self::File { path: path.as_ref().to_owned(), cause, remedies }
            }
            other => other,
        }
    }
}

impl From<candle_core::Error> for Error {
    fn from(cause: candle_core::Error) -> Self {
        Self::Bug(format!("a network failed: {cause}"))
    }
}

impl From<ndarray::ShapeError> for Error {
    fn from(cause: ndarray::ShapeError) -> Self {
        Self::Bug(cause.to_string())
    }
}

/// Turns another library's error into one that names the file.
pub trait AtPath<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T, E: Display> AtPath<T> for std::result::Result<T, E> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::file(path, cause))
    }
}
