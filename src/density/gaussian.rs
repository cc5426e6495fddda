//! One Gaussian with the full covariance of all samples or, of wide spectra, that of their leading
//! components.

use ndarray::ArrayView2;

use super::whitening::Whitening;
use super::{Density, Tensors};
use crate::Result;

pub struct Gaussian(Whitening);

impl Gaussian {
    pub fn fit(rows: ArrayView2<f32>) -> Result<Self> {
        Whitening::for_gaussian(rows).map(Self)
    }

    pub fn from_tensors(tensors: &Tensors) -> Result<Self> {
        let directions =
            tensors.any_shape("whitening.rotation")?.shape.last().copied().unwrap_or(0);
        Whitening::from_tensors(&tensors.nested("whitening."), directions).map(Self)
    }
}

impl Density for Gaussian {
    fn features(&self) -> usize {
        self.0.features()
    }

    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32> {
        self.0.apply(rows).gaussian_log_p()
    }

    fn whitening(&self) -> Option<&Whitening> {
        Some(&self.0)
    }

    fn tensors(&self) -> Tensors {
        let mut tensors = Tensors::default();
        tensors.nest("whitening.", self.0.to_tensors());
        tensors
    }

    fn describe(&self) -> String {
        super::on_features("a Gaussian", self.features())
    }
}
