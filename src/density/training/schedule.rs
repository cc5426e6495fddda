//! How long, how fast and on which rows a preset trains.

use std::f32::consts::PI;
use std::ops::Range;

use crate::density::{FitSettings, MAX_EPOCHS, Preset};

/// Points on the loss curves.
const ROUNDS: usize = 30;
/// A flow learns any family that it is shown, however rare, and then no longer finds it. So the
/// default leaves out this share: the Gaussian's rarest, and before these rounds the flow's own too.
pub const TAIL: f32 = 0.0013;
pub const TAIL_ROUNDS: [usize; 2] = [10, 20];
/// In a small field one event can be more than that, so this many samples are left out, if they are
/// at most this share.
const EVENT: (f32, f32) = (100.0, 0.005);
/// The most rows that a point on a loss curve is measured on.
pub const WATCHED_ROWS: usize = 1024;

pub struct Pace {
    /// Samples to train on in all, unless that is more than `max_epochs`.
    pub samples: f32,
    pub max_epochs: f32,
    pub peak_rate: f32,
}

pub struct Schedule {
    pub batch: usize,
    pub steps: usize,
    pub steps_per_epoch: f32,
    peak_rate: f32,
    is_annealed: bool,
    pub held_out: usize,
    /// The share of the samples that is left out, if any.
    pub tail: Option<f32>,
}

impl Schedule {
    pub fn new(settings: &FitSettings, pace: Pace, samples: usize) -> Self {
        let is_paper = settings.preset == Preset::Paper;
        let (batch, epochs, peak_rate, held_out) = if is_paper {
            (10_000, 15.0, 1e-3, 0)
        } else {
            let epochs = (pace.samples / samples as f32).min(pace.max_epochs);
            (512.min(samples / 16), epochs, pace.peak_rate, WATCHED_ROWS.min(samples / 10))
        };
        let steps_per_epoch = (samples - held_out).div_ceil(batch) as f32;
        let epochs = settings.epochs.map_or(epochs, |asked| asked.clamp(1, MAX_EPOCHS) as f32);
        let steps = (epochs * steps_per_epoch).ceil() as usize;
        let tail = (EVENT.0 / samples as f32).clamp(TAIL, EVENT.1);
        let tail = (settings.preset == Preset::Default).then_some(tail);
        Self { batch, steps, steps_per_epoch, peak_rate, is_annealed: !is_paper, held_out, tail }
    }

    pub fn rounds(&self) -> usize {
        ROUNDS.min(self.steps)
    }

    /// The steps of a round.
    pub fn span(&self, round: usize) -> Range<usize> {
        self.steps * round / self.rounds()..self.steps * (round + 1) / self.rounds()
    }

    /// A short warm-up, then a cosine.
    pub fn rate(&self, step: usize) -> f32 {
        let done = (step as f32 + 0.5) / self.steps as f32;
        let annealed = (done * 20.0).min(0.5 + 0.5 * (PI * done).cos());
        self.peak_rate * if self.is_annealed { annealed } else { 1.0 }
    }
}
