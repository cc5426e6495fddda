//! The rational-quadratic coupling flow of the Inspectorch paper, as fused vector kernels.

mod affine;
mod coupling;
mod flow;
mod inspectorch;
mod knots;
mod mix;
#[cfg(test)]
mod oracle;
mod pass;
mod scoring;
mod trainer;
mod weights;

use std::path::Path;

use ndarray::ArrayView2;

pub use self::flow::{Flow, Start};
pub use self::trainer::Trainer;
#[cfg(feature = "gpu")]
pub(super) use self::{
    flow::COUPLINGS,
    knots::{BINS, KNOT_ROWS, RAW_ONE, SLOPES},
    mix::Mix,
};
use super::ensemble::{Ensemble, Member};
use super::training::{Generator, Learner, Pace};
use super::whitening::Whitening;
use super::{FitSettings, Preset, Tensors};
use crate::{Error, Remedy, Result};

pub type SplineDensity = Ensemble<Flow>;

impl SplineDensity {
    /// Inspectorch's file holds no standardisation, so that comes from `rows`.
    pub fn from_inspectorch(path: &Path, rows: ArrayView2<f32>) -> Result<Self> {
        let flow = inspectorch::read(path)?;
        if flow.features() != rows.ncols() {
            let (trained, given) = (flow.features(), rows.ncols());
            let cause = format!(
                "the model takes {trained} features, but the cube gives {given}. It needs the \
                 wavelengths that it was trained on."
            );
            return Err(Error::file(path, cause).with(Remedy::ChooseRange));
        }
        Ok(Self { whitening: Whitening::standardising(rows), members: vec![flow], emphasis: None })
    }
}

impl Member for Flow {
    const NAME: &str = "spline flow";

    fn features(&self) -> usize {
        self.features()
    }

    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32> {
        self.log_p(rows)
    }

    fn to_tensors(&self) -> Tensors {
        self.to_tensors()
    }

    fn from_tensors(tensors: &Tensors) -> Result<Self> {
        Self::from_tensors(tensors)
    }
}

pub(super) struct SplineLearner {
    trainer: Trainer,
    max_gradient_norm: f32,
}

impl Learner for SplineLearner {
    type Flow = Flow;

    fn pace(preset: Preset) -> Pace {
        match preset {
            Preset::Full => Pace { samples: 500_000.0, max_epochs: 20.0, peak_rate: 5e-3 },
            _ => Pace { samples: 360_000.0, max_epochs: 30.0, peak_rate: 1.5e-2 },
        }
    }

    fn start(features: usize, settings: &FitSettings, rng: &mut Generator) -> Result<Self> {
        let (start, max_gradient_norm) = match settings.preset {
            Preset::Paper => (Start::Random, f32::INFINITY),
            _ => (Start::Identity, 10.0),
        };
        let mut trainer = Trainer::new(Flow::new(features, start, rng));
        trainer.shares_batches = rayon::current_num_threads() >= 2 * settings.member_count();
        Ok(Self { trainer, max_gradient_norm })
    }

    fn learn(&mut self, rows: ArrayView2<f32>, batch: &[usize], rate: f32) -> Result<()> {
        self.trainer.step(rows, batch, rate, self.max_gradient_norm);
        Ok(())
    }

    fn snapshot(&self) -> Result<Flow> {
        Ok(self.trainer.flow().clone())
    }
}
