//! The device that scores, and how `auto` chooses it.

use std::sync::OnceLock;
use std::time::Instant;

use ndarray::{Array2, ArrayView2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use super::Density;
use super::gpu::Gpu;
use super::spline::Flow;
use crate::Result;

/// The weights of a wider flow would near the 128 MiB that every card lets a shader bind.
pub const MAX_GPU_FEATURES: usize = 1024;
/// A job of fewer values is over before even a trial would pay.
const LEAST_VALUES: usize = 1 << 25;
/// Starting a card takes up to a second or two, so the flows must be worth this much of the CPU's time.
const LEAST_CPU_SECONDS: f64 = 5.0;
/// In a trial, a card must be this many times as fast, and this near to the CPU's log p.
const LEAST_GAIN: f64 = 1.25;
const TOLERANCE: f32 = 0.01;
/// As many as a scan hands over at a time.
const TRIAL_VALUES: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    /// A graphics card for a long job, if a short trial shows it to be faster; else the processor
    #[default]
    Auto,
    /// The processor
    Cpu,
    /// Whatever graphics adapter there is, for the spline flow
    Gpu,
}

/// Only spline flows run on a card. What comes before and after them stays on the CPU.
#[derive(Default)]
pub struct Scorer(pub Option<Gpu>);

impl Scorer {
    pub const CPU: &str = "cpu";

    /// For scoring this many rows. It fails only if a card is asked for and can't be had.
    pub fn choose(device: Device, density: &dyn Density, rows: usize) -> Result<Self> {
        let flows = density.spline_flows();
        Ok(Self(match device {
            _ if flows.first().is_none_or(|flow| flow.features() > MAX_GPU_FEATURES) => None,
            Device::Gpu => Some(Gpu::open(flows, true)?),
            Device::Auto if rows.saturating_mul(density.features()) >= LEAST_VALUES => {
                faster_card(flows, rows, || Gpu::open(flows, false))
            }
            Device::Auto | Device::Cpu => None,
        }))
    }

    /// Two scorers of one name give the same bits.
    pub fn name(&self) -> String {
        self.0.as_ref().map_or(Self::CPU.to_owned(), |gpu| format!("gpu: {}", gpu.name))
    }

    /// What [`Density::log_p`] gives, for the density that it was chosen for.
    pub fn log_p(&self, density: &dyn Density, rows: ArrayView2<f32>) -> Result<Vec<f32>> {
        let Some(gpu) = &self.0 else { return Ok(density.log_p(rows)) };
        let fault = OnceLock::new();
        let log_p = density.log_p_with(rows, &|flow, rows| {
            gpu.log_p(flow, rows).unwrap_or_else(|error| {
                fault.get_or_init(|| error);
                vec![0.0; rows.nrows()]
            })
        });
        fault.into_inner().map_or(Ok(log_p), Err)
    }
}

/// The card that `open` gives, if the job is long enough and the card wins a trial.
pub fn faster_card(flows: &[Flow], rows: usize, open: impl FnOnce() -> Result<Gpu>) -> Option<Gpu> {
    let (features, mut rng) = (flows[0].features(), Xoshiro256PlusPlus::seed_from_u64(0));
    let shape = (TRIAL_VALUES / features.max(16), features);
    let trial = Array2::<f32>::from_shape_simple_fn(shape, || rng.sample(StandardNormal));
    let (wanted, on_cpu) = timed(|| flows[0].log_p(trial.view()));
    if on_cpu * (flows.len() * rows) as f64 / (trial.nrows() as f64) < LEAST_CPU_SECONDS {
        return None;
    }
    let gpu = open().ok()?;
    // The first batch also pays for compiling the shader.
    let given = gpu.log_p(0, trial.view()).ok()?;
    let agrees = |(a, b): (&f32, &f32)| (a - b).abs() <= TOLERANCE + 1e-4 * a.abs();
    let (again, on_gpu) = timed(|| gpu.log_p(0, trial.view()));
    let wins =
        again.is_ok() && LEAST_GAIN * on_gpu < on_cpu && wanted.iter().zip(&given).all(agrees);
    wins.then_some(gpu)
}

/// With the seconds that it took.
fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64())
}
