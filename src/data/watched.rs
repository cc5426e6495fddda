//! Notices a file that is written to while it is open. Its values may then lie elsewhere in it, and
//! would be read wrongly.

use std::fs::Metadata;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use ndarray::ArrayD;

use super::StoredArray;
use crate::{Error, Result};

type SizeAndTime = (u64, Option<SystemTime>);

/// An array whose reading fails once one of its files has changed. One that is deleted does no harm.
pub struct Watched {
    array: Arc<dyn StoredArray>,
    files: Vec<(PathBuf, Option<SizeAndTime>)>,
}

pub fn size_and_time(file: Metadata) -> SizeAndTime {
    (file.len(), file.modified().ok())
}

impl Watched {
    pub fn new(array: Arc<dyn StoredArray>, files: &[PathBuf]) -> Self {
        Self {
            array,
            files: files
                .iter()
                .map(|path| (path.clone(), path.metadata().ok().map(size_and_time)))
                .collect(),
        }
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
            path.metadata().is_ok_and(|now| Some(size_and_time(now)) != *then)
        };
        let cause = "the file has changed since it was opened. Open it again.";
        self.files
            .iter()
            .find(has_changed)
            .map_or(Ok(values), |(path, _)| Err(Error::file(path, cause)))
    }
}
