//! Rows of numbers to scores. Nothing here knows about the Sun.

mod bulk;
mod emphasis;
mod ensemble;
mod forest;
mod gaussian;
#[cfg_attr(not(feature = "gpu"), path = "no_gpu.rs")]
pub mod gpu;
mod matching;
mod scorer;
pub mod spline;
mod tensors;
mod tiles;
mod training;
mod whitening;

use std::any::Any;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

pub use self::bulk::Bulk;
use self::ensemble::Ensemble;
use self::forest::Forest;
use self::gaussian::Gaussian;
pub use self::scorer::{Device, MAX_GPU_FEATURES, Scorer, faster_card};
pub use self::tensors::{Tensor, Tensors};
pub use self::whitening::Whitening;
use crate::job::Progress;
use crate::{Error, Result, rank};

/// The most features that a sample may have.
pub const MAX_FEATURES: usize = 4096;
pub const MAX_EPOCHS: u32 = 10_000;
pub const MAX_MEMBERS: u32 = 16;
const MIN_SAMPLES: usize = 100;
/// Up to this many features are too few to tell their noise from their signal.
const FEW_FEATURES: usize = 4;

pub type MatchingDensity = Ensemble<matching::Field>;

/// Gives the log p of prepared rows under the flow with this index.
pub type FlowStandIn<'a> = dyn Fn(usize, ArrayView2<f32>) -> Vec<f32> + 'a;

#[derive(Clone, Copy, Default)]
pub struct Departures {
    /// It is of the values' square roots.
    pub takes_roots: bool,
    /// A Gaussian's weights are multiplied in.
    pub is_reweighted: bool,
}

/// A fitted way of scoring samples.
pub trait Density: Any + Send + Sync {
    fn features(&self) -> usize;

    /// One finite value per row of `rows` (samples × features, all finite). Lower is rarer. A row's
    /// value doesn't depend on the other rows or on the number of threads.
    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32>;

    /// How many separately trained models it is the mean of.
    fn members(&self) -> usize {
        1
    }

    /// What each member alone would give.
    fn log_p_by_member(&self, rows: ArrayView2<f32>) -> Vec<Vec<f32>> {
        vec![self.log_p(rows)]
    }

    /// [`Self::log_p`], with a stand-in for that of each of its spline flows.
    fn log_p_with(&self, rows: ArrayView2<f32>, _: &FlowStandIn) -> Vec<f32> {
        self.log_p(rows)
    }

    /// What comes before its flows or its Gaussian.
    fn whitening(&self) -> Option<&Whitening> {
        None
    }

    /// How it departs from a plain density of the standardised features.
    fn departures(&self) -> Departures {
        Departures::default()
    }

    /// What [`Method::restore`] needs.
    fn tensors(&self) -> Tensors;

    /// A line for the user on what the model is.
    fn describe(&self) -> String;
}

impl dyn Density {
    /// Those inside it, for a graphics card to take over.
    pub fn spline_flows(&self) -> &[spline::Flow] {
        let flows = (self as &dyn Any).downcast_ref::<spline::SplineDensity>();
        flows.map_or(&[], |ensemble| &ensemble.members)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// Rational-quadratic spline flows
    #[default]
    Spline,
    /// Flow matching: a smooth flow of quite another make, slower to train
    Matching,
    /// One Gaussian with the full covariance: instant, and blind to curved structure
    Gaussian,
    /// Isolation Forest: finds extreme values, and misses odd shapes
    Forest,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Preset {
    /// For the best tail: noise is set aside, and the rarest samples are left out of training
    #[default]
    Default,
    /// For the best likelihood: whitened, with nothing set aside
    Full,
    /// The Inspectorch paper's settings, unimproved
    Paper,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FitSettings {
    pub method: Method,
    pub preset: Preset,
    /// `None` leaves it to the preset.
    pub epochs: Option<u32>,
    /// Flows in the ensemble. `None` leaves it to the method and the preset.
    pub members: Option<u32>,
    pub seed: u64,
}

impl FitSettings {
    pub fn is_as_in_paper(&self) -> bool {
        self.method.is_flow() && self.preset == Preset::Paper
    }

    /// Fits `rows` (samples × features, all finite), and records the loss in `progress`.
    pub fn fit(&self, rows: ArrayView2<f32>, progress: &Progress) -> Result<Box<dyn Density>> {
        let (samples, features) = rows.dim();
        let needed = self.least_samples(features);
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
            Method::Spline => {
                Box::new(training::fit::<spline::SplineLearner>(rows, self, progress)?)
            }
            Method::Matching => {
                Box::new(training::fit::<matching::FieldLearner>(rows, self, progress)?)
            }
            Method::Gaussian => Box::new(Gaussian::fit(rows)?),
            Method::Forest => Box::new(Forest::fit(rows, self.seed)),
        })
    }

    /// How many of the features' covariances with each other it finds, along one side.
    pub fn covariance_size(&self, features: usize) -> usize {
        let takes_all = self.method.is_flow() && self.preset != Preset::Default;
        if takes_all { features } else { features.min(whitening::WIDE) }
    }

    pub fn least_samples(&self, features: usize) -> usize {
        MIN_SAMPLES.max(2 * self.covariance_size(features))
    }

    pub fn member_count(&self) -> usize {
        let usual = if (self.method, self.preset) == Default::default() { 3 } else { 1 };
        self.members.unwrap_or(usual).clamp(1, MAX_MEMBERS) as usize
    }
}

impl Method {
    /// Its name in the window and in figures.
    pub fn title(self) -> &'static str {
        match self {
            Self::Spline => "Spline flow",
            Self::Matching => "Flow matching",
            Self::Gaussian => "Gaussian",
            Self::Forest => "Isolation Forest",
        }
    }

    /// What its scores are called. A forest's are no density.
    pub fn score_name(self) -> &'static str {
        if self == Self::Forest { "score" } else { "log p" }
    }

    /// Only a flow has a preset, epochs, members and a loss curve.
    pub fn is_flow(self) -> bool {
        matches!(self, Self::Spline | Self::Matching)
    }

    pub fn restore(self, tensors: &Tensors) -> Result<Box<dyn Density>> {
        Ok(match self {
            Self::Spline => Box::new(spline::SplineDensity::from_tensors(tensors)?),
            Self::Matching => Box::new(MatchingDensity::from_tensors(tensors)?),
            Self::Gaussian => Box::new(Gaussian::from_tensors(tensors)?),
            Self::Forest => Box::new(Forest::from_tensors(tensors)?),
        })
    }
}

/// Where candle trains: on a card, if the `cuda` or `metal` feature is built in and there is one.
pub fn network_device() -> candle_core::Device {
    use candle_core::Device;
    Device::new_cuda(0).or_else(|_| Device::new_metal(0)).unwrap_or(Device::Cpu)
}

fn on_features(model: &str, features: usize) -> String {
    format!("{model} on {}", crate::look::counted(features, "feature"))
}

/// The lowest log p outside the rarest `share`.
fn tail_edge(log_p: &[f32], share: f32) -> f32 {
    let rarest = (log_p.len() as f32 * share).ceil() as usize;
    rank::value_at(&mut log_p.to_vec(), rarest).unwrap_or(f32::MIN)
}

/// Marks all but the `share` of samples with the lowest log p.
fn outside_tail(log_p: &[f32], share: f32) -> Vec<bool> {
    let edge = tail_edge(log_p, share);
    log_p.iter().map(|&value| value >= edge).collect()
}
