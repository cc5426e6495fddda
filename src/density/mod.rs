//! Rows of numbers to scores. Nothing here knows about the Sun.

pub mod spline;
mod tensors;
mod whitening;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

pub use tensors::{Tensor, Tensors};

use crate::job::Progress;
use crate::{Error, Result};

/// The most features that a sample may have.
pub const MAX_FEATURES: usize = 4096;
pub const MAX_EPOCHS: u32 = 10_000;
const MIN_SAMPLES: usize = 100;

/// A fitted way of scoring samples.
pub trait Density: Send + Sync {
    fn features(&self) -> usize;

    /// One finite value per row of `rows` (samples × features, all finite). Lower is rarer. A row's
    /// value doesn't depend on the other rows or on the number of threads.
    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32>;

    /// What [`Method::restore`] needs.
    fn tensors(&self) -> Tensors;

    /// A line for the user on what the model is.
    fn describe(&self) -> String;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// A rational-quadratic spline flow
    #[default]
    Spline,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// Whitened, with noise set aside and the rare tail left out of training
    #[default]
    Default,
    /// The Inspectorch paper's settings, unimproved
    Paper,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FitSettings {
    pub method: Method,
    pub preset: Preset,
    /// `None` leaves it to the preset.
    pub epochs: Option<u32>,
    pub seed: u64,
}

impl FitSettings {
    /// Fits `rows` (samples × features, all finite), and records the loss in `progress`.
    pub fn fit(&self, rows: ArrayView2<f32>, progress: &Progress) -> Result<Box<dyn Density>> {
        let (samples, features) = rows.dim();
        let needed = MIN_SAMPLES.max(2 * features);
        if samples < needed {
            return Err(Error::invalid(format!(
                "too few pixels: {samples} are usable, and a fit to {features} features needs \
                 {needed}. Use a larger field, or fewer wavelengths."
            )));
        }
        if rows.outer_iter().all(|row| row == rows.row(0)) {
            return Err(Error::invalid("every pixel has the same constant values: none is rare."));
        }
        Ok(match self.method {
            Method::Spline => Box::new(spline::fit(rows, self, progress)?),
        })
    }
}

impl Method {
    /// Its name in the window and in figures.
    pub fn title(self) -> &'static str {
        match self {
            Self::Spline => "Spline flow",
        }
    }

    pub fn restore(self, tensors: &Tensors) -> Result<Box<dyn Density>> {
        Ok(match self {
            Self::Spline => Box::new(spline::SplineDensity::from_tensors(tensors)?),
        })
    }
}

/// Marks all but the `share` of samples with the lowest log p.
fn outside_tail(log_p: &[f32], share: f32) -> Vec<bool> {
    let rarest = (log_p.len() as f32 * share).ceil() as usize;
    let (_, &mut threshold, _) = log_p.to_vec().select_nth_unstable_by(rarest, f32::total_cmp);
    log_p.iter().map(|&value| value >= threshold).collect()
}
