//! Stands in for `gpu` in a build without that feature.

use ndarray::ArrayView2;

use super::spline::Flow;
use crate::{Error, Result};

/// There never is one.
pub struct Gpu {
    pub name: String,
    never: std::convert::Infallible,
}

impl Gpu {
    pub fn open(_: &[Flow], _: bool) -> Result<Self> {
        Err(Error::Gpu("this build lacks the feature `gpu`".to_owned()))
    }

    pub fn log_p(&self, _: usize, _: ArrayView2<f32>) -> Result<Vec<f32>> {
        match self.never {}
    }
}
