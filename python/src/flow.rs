//! A flow of any table of numbers.

use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;

use crate::advice::exception;
use crate::array::lazy;
use crate::keywords::Keywords;
use crate::watch::{Report, watch};

#[pyclass(frozen)]
pub struct Flow(Arc<sunsift::Flow>);

#[pymethods]
impl Flow {
    #[staticmethod]
    fn fit(rows: &Bound<PyAny>, given: Keywords, report: &Report) -> PyResult<Self> {
        let (rows, settings) = (lazy(rows)?, given.fit_settings()?);
        let flow = watch(report, move |progress| sunsift::Flow::fit(&*rows, &settings, progress))?;
        Ok(Self(Arc::new(flow)))
    }

    fn logp<'py>(
        &self,
        rows: &Bound<PyAny>,
        report: &Report<'py>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (rows, flow) = (lazy(rows)?, Arc::clone(&self.0));
        Ok(watch(report, move |progress| flow.log_p(&*rows, progress))?.into_pyarray(report.py()))
    }

    fn features(&self) -> usize {
        self.0.features()
    }

    fn losses(&self) -> Vec<f32> {
        self.0.losses().iter().map(|point| point.training).collect()
    }

    fn to_bytes(&self) -> PyResult<Vec<u8>> {
        self.0.to_bytes().map_err(exception)
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(Arc::new(sunsift::Flow::from_bytes(bytes).map_err(exception)?)))
    }
}
