//! Files that are opened again as they are read, since a folder may have more than a process can hold
//! open. FITS has a quicker way of its own.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use ndarray::ArrayD;

use crate::Result;
use crate::data::StoredArray;
use crate::data::cache::Cache;
use crate::data::formats::{Format, Variable};
use crate::data::input::Input;
use crate::error::AtPath;
use crate::files::{Stamp, changed};

/// The files that were last read.
pub type Shelf = Arc<Cache<PathBuf, Vec<Variable>>>;

pub fn close(mut file: Input, shelf: &Shelf) -> Result<Input> {
    let stamp = Stamp::of(&file.path.metadata().at(&file.path)?);
    for (place, Variable { array, .. }) in file.variables.iter_mut().enumerate() {
        *array = Arc::new(Closed {
            shelf: Arc::clone(shelf),
            path: file.path.clone(),
            format: file.format,
            stamp,
            place,
            shape: array.shape().to_vec(),
            is_fortran_order: array.is_fortran_order(),
        });
    }
    Ok(file)
}

struct Closed {
    shelf: Shelf,
    path: PathBuf,
    format: Format,
    stamp: Stamp,
    /// Among the file's arrays.
    place: usize,
    shape: Vec<usize>,
    is_fortran_order: bool,
}

impl Closed {
    fn open(&self) -> Result<Arc<dyn StoredArray>> {
        let is_same = Stamp::of(&self.path.metadata().at(&self.path)?) == self.stamp;
        let all = self.shelf.get(self.path.clone(), || self.format.variables(&self.path))?;
        let own = all.get(self.place).filter(|own| is_same && own.array.shape() == self.shape);
        Ok(Arc::clone(&own.ok_or_else(|| changed(&self.path))?.array))
    }
}

impl StoredArray for Closed {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn is_fortran_order(&self) -> bool {
        self.is_fortran_order
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        self.open()?.read(ranges)
    }

    fn read_precisely(&self) -> Result<Vec<f64>> {
        self.open()?.read_precisely()
    }
}
