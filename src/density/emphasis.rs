//! Reweights a density so that its tail holds what a physicist calls rare. Both terms come from the
//! whitening's Gaussian, so they are the same for every seed.

use super::whitening::{Whitened, normal_log_p};
use super::{Tensor, Tensors, tail_edge};
use crate::{Error, Result};

/// The second and third directions are ordinary variation: in a spectrum, its shift and depth. The
/// first, brightness, is never forgiven, or a pore would be the most common thing there is.
const MAX_ORDINARY: usize = 2;
/// How many standard deviations of it are forgiven.
const FORGIVEN_RADIUS: f32 = 4.0;

#[derive(Clone, Copy)]
pub struct Emphasis {
    /// Directions after the first whose Gaussian is divided out, so that the shape counts for more.
    ordinary: usize,
    /// Below this log p of the Gaussian, the density falls as the Gaussian does, on top of its own
    /// fall. A sharp flow reaches out to a rare family that it never saw; this keeps the family rare.
    fence: f32,
    /// What keeps the integral at 1.
    log_normaliser: f32,
}

impl Emphasis {
    /// The `fenced` share of `data` lies outside the fence.
    pub fn fit(data: &Whitened, fenced: f32) -> Self {
        let ordinary = (data.kept.ncols() / 3).saturating_sub(1).min(MAX_ORDINARY);
        let fence = tail_edge(&data.gaussian_log_p(), fenced);
        let mut log_weights = vec![0.0; data.rest.len()];
        Self { ordinary, fence, log_normaliser: 0.0 }.add(data, &mut log_weights);
        let total: f64 = log_weights.iter().map(|&log_weight| f64::from(log_weight).exp()).sum();
        Self { ordinary, fence, log_normaliser: (total / log_weights.len() as f64).ln() as f32 }
    }

    pub fn add(&self, data: &Whitened, log_p: &mut [f32]) {
        for (log_p, (kept, rest)) in log_p.iter_mut().zip(data.samples()) {
            let squared_radius: f32 = kept[1..][..self.ordinary].iter().map(|z| z * z).sum();
            let forgiven = 0.5 * squared_radius.min(FORGIVEN_RADIUS.powi(2));
            let beyond_fence = (rest + normal_log_p(kept) - self.fence).min(0.0);
            *log_p = (*log_p + (forgiven + beyond_fence - self.log_normaliser)).max(f32::MIN);
        }
    }

    pub fn to_tensor(self) -> Tensor {
        Tensor::list([self.ordinary as f32, self.fence, self.log_normaliser])
    }

    pub fn from_tensors(tensors: &Tensors, name: &str, kept: usize) -> Result<Self> {
        match *tensors.get(name, &[3])? {
            [ordinary, fence, log_normaliser] if (ordinary as usize) < kept => {
                Ok(Self { ordinary: ordinary as usize, fence, log_normaliser })
            }
            _ => Err(Error::invalid(format!("the model's `{name}` doesn't fit its flow"))),
        }
    }
}
