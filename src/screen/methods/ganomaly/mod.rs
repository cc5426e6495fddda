//! GANomaly (Akcay et al. 2018). It learns to encode, redraw and encode again the normal frames, and
//! a frame is anomalous when its two codes lie far apart.

mod network;
mod train;

use std::sync::{Arc, OnceLock};

use candle_core::{Device, Tensor};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::network::{Generator, SIDE, Taps};
use self::train::{BATCH, Trainer};
use super::scale::UnitScale;
use super::{Example, FIT_WORK, Lesson, Needs, Profile, Scorer, baseline, scored_by};
use crate::screen::catalogue::{Judgement, Thresholds, metrics};
use crate::screen::float_lists::Packed;
use crate::screen::measure::Facts;
use crate::{Error, Result};

/// The paper's.
const EPOCHS: usize = 80;
/// Unless the user sets the epochs: with few frames, 80 are too few steps to learn a disk, and with
/// many they take too long.
const STEP_LIMITS: [usize; 2] = [400, 2000];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ganomaly {
    scale: UnitScale,
    /// Batches that it was trained on.
    steps: usize,
    /// The distance between the codes that scores 0.5.
    limit: f64,
    weights: Packed,
    /// `None` if the weights are too few or too many.
    #[serde(skip)]
    network: Arc<OnceLock<Option<(Generator, Taps)>>>,
}

impl Ganomaly {
    /// Midway in the gap that gives the best balanced accuracy, and of equal gaps the widest.
    /// Without validation frames of both classes, the largest distance of a normal frame.
    fn best_limit(&self, examples: &[Vec<Example>; 2]) -> f64 {
        let distances = |examples: &[Example], all: bool| -> Vec<f64> {
            let chosen = examples.par_iter().filter(|example| all || example.is_validation);
            chosen.map(|example| self.distance(&self.scale.apply(&example.cell_means))).collect()
        };
        let validation = examples.each_ref().map(|class| distances(class, false));
        let mut sorted = validation.concat();
        sorted.sort_unstable_by(f64::total_cmp);
        let gaps = sorted.array_windows().filter_map(|&[low, high]| {
            let middle = (low * high).sqrt();
            Some((metrics::balanced_accuracy(&validation, middle)?, high / low, middle))
        });
        gaps.max_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1))).map_or_else(
            || distances(&examples[0], true).into_iter().fold(0.0, f64::max),
            |gap| gap.2,
        )
    }

    fn network(&self) -> Option<&(Generator, Taps)> {
        let build = || {
            let mut rest = &self.weights.0[..];
            let generator = Generator::new(&mut |_, shape| {
                let Some(values) = rest.split_off(..shape.iter().product()) else {
                    candle_core::bail!("too few weights")
                };
                Tensor::from_slice(values, shape, &Device::Cpu)
            });
            generator.ok().filter(|_| rest.is_empty()).zip(Taps::new(1, &Device::Cpu).ok())
        };
        self.network.get_or_init(build).as_ref()
    }

    /// One frame at a time and on the processor, so that its score depends on nothing else.
    fn distance(&self, cells: &[f32]) -> f64 {
        let distance = self.network().and_then(|(generator, taps)| {
            let input = Tensor::from_vec(picture(cells), (SIDE * SIDE, 1), &Device::Cpu).ok()?;
            generator.forward(&input, taps, false).ok()?[1].to_scalar::<f32>().ok()
        });
        distance.map_or(f64::NAN, f64::from)
    }
}

/// Onto the range of the decoder's tanh.
fn picture(cells: &[f32]) -> Vec<f32> {
    cells.iter().map(|cell| 2.0 * cell - 1.0).collect()
}

impl Scorer for Ganomaly {
    fn profile() -> Profile {
        Profile {
            name: "ganomaly",
            title: "GANomaly",
            about: "A neural network that learns to redraw your normal frames. It can take minutes.",
            needs: Needs::Normal,
            has_epochs: true,
            ..Profile::BASELINE
        }
    }

    /// Trains on the normal frames, and sets the limit by the validation frames.
    fn fit(&Lesson { recipe, examples, progress, .. }: &Lesson) -> Result<Self> {
        let scale = UnitScale::of(examples)?;
        let training = examples[0].iter().filter(|example| !example.is_validation);
        let pictures: Vec<_> =
            training.map(|example| picture(&scale.apply(&example.cell_means))).collect();
        if pictures.is_empty() {
            return Err(Error::invalid("no normal frame is left to train on. Label more."));
        }
        let steps_of = |epochs: usize| (epochs * pictures.len()).div_ceil(BATCH);
        let [least, most] = STEP_LIMITS;
        let steps = recipe.tuning.epochs.map_or(steps_of(EPOCHS).clamp(least, most), steps_of);
        let failed = |cause| Error::invalid(format!("GANomaly's training failed: {cause}"));
        let mut trainer = Trainer::new(&pictures, recipe.tuning.seed).map_err(failed)?;
        for _ in 0..steps {
            trainer.step().map_err(failed)?;
            progress.advance(FIT_WORK / steps)?;
        }
        let weights = Packed(trainer.weights().map_err(failed)?.into());
        let mut model = Self { scale, steps, limit: 1.0, weights, network: Arc::default() };
        model.limit = model.best_limit(examples);
        if !model.is_sound() {
            return Err(Error::invalid("GANomaly's training diverged. Try another seed."));
        }
        Ok(model)
    }

    fn is_sound(&self) -> bool {
        let is_trained = self.distance(&[0.5; SIDE * SIDE]).is_finite();
        is_trained && self.limit.is_normal() && self.limit > 0.0 && self.scale.is_sound()
    }

    fn settings(&self) -> Option<String> {
        Some(format!("{} steps of {BATCH} frames", self.steps))
    }

    fn clause(&self, thresholds: Thresholds, seed: u64) -> String {
        scored_by(&baseline("GANomaly (Akcay et al. 2018)", self, seed), thresholds)
    }

    fn judge(&self, facts: &Facts, cell_means: &[f32]) -> Judgement {
        self.scale.judge(facts, cell_means, |cells| {
            1.0 - self.limit / (self.distance(cells) + self.limit)
        })
    }

    fn reason(&self, _: &Facts, _: &Judgement, _: Thresholds) -> String {
        "unlike the normal frames that the network learnt to redraw".to_owned()
    }
}
