//! Notices a file that is written to while it is open. Its values may then lie elsewhere in it, and
//! would be read wrongly.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use ndarray::ArrayD;

use super::StoredArray;
use crate::Result;
use crate::files::{Stamp, changed};

/// An array whose reading fails once one of its files has changed. One that is deleted does no harm.
pub struct Watched {
    array: Arc<dyn StoredArray>,
    files: Vec<(PathBuf, Option<Stamp>)>,
}

impl Watched {
    pub fn new(array: Arc<dyn StoredArray>, files: &[PathBuf]) -> Self {
        let stamp = |path: &PathBuf| path.metadata().ok().as_ref().map(Stamp::of);
        Self { array, files: files.iter().map(|path| (path.clone(), stamp(path))).collect() }
    }
}

impl StoredArray for Watched {
    fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    fn is_fortran_order(&self) -> bool {
        self.array.is_fortran_order()
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let values = self.array.read(ranges)?;
        let has_changed = |(path, then): &&(PathBuf, _)| {
            path.metadata().is_ok_and(|now| Some(Stamp::of(&now)) != *then)
        };
        self.files.iter().find(has_changed).map_or(Ok(values), |(path, _)| Err(changed(path)))
    }
}
