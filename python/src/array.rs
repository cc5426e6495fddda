//! Python's arrays, read in parts and so never copied whole.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayD, Dimension, IxDyn, ShapeBuilder};
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use sunsift::Error;
use sunsift::data::{StoredArray, finite_or_nan};

/// A `sunsift._values.Values`.
struct Values {
    source: Py<PyAny>,
    shape: Vec<usize>,
    is_fortran_order: bool,
}

pub fn lazy(values: &Bound<PyAny>) -> PyResult<Arc<dyn StoredArray>> {
    Ok(Arc::new(Values {
        source: values.clone().unbind(),
        shape: values.getattr("shape")?.extract()?,
        is_fortran_order: values.getattr("is_fortran_order")?.extract()?,
    }))
}

impl StoredArray for Values {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn is_fortran_order(&self) -> bool {
        self.is_fortran_order
    }

    fn read(&self, ranges: &[Range<usize>]) -> sunsift::Result<ArrayD<f32>> {
        let ends = Vec::from_iter(ranges.iter().map(|range| (range.start, range.end)));
        let values = Python::attach(|py| {
            let part = self.source.bind(py).call_method1("read", (ends,))?;
            let part: PyReadonlyArray1<f32> = part.extract()?;
            PyResult::Ok(part.as_slice()?.iter().copied().map(finite_or_nan).collect())
        });
        let values =
            values.map_err(|cause| Error::invalid(format!("the array can't be read: {cause}")))?;
        let shape = IxDyn(&Vec::from_iter(ranges.iter().map(Range::len)));
        ArrayD::from_shape_vec(shape.set_f(self.is_fortran_order), values)
            .map_err(|_| Error::invalid("the array has changed its shape."))
    }
}

/// A small array, whole.
pub fn doubles<D: Dimension>(array: &Bound<PyAny>) -> PyResult<ndarray::Array<f64, D>> {
    let shape: Vec<usize> = array.getattr("shape")?.extract()?;
    let values =
        array.call_method0("ravel")?.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec();
    let array = ArrayD::from_shape_vec(shape, values).and_then(ArrayD::into_dimensionality);
    array.map_err(|cause| PyValueError::new_err(cause.to_string()))
}
