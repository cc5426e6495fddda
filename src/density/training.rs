//! Trains the flows of an ensemble, of either kind, by the preset's schedule.

use std::f32::consts::PI;

use ndarray::ArrayView2;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::emphasis::Emphasis;
use super::ensemble::{Ensemble, Member};
use super::whitening::{Whitened, Whitening};
use super::{FitSettings, Preset, outside_tail};
use crate::job::{LossPoint, Progress};
use crate::{Error, Result};

/// Points on the loss curves.
const ROUNDS: usize = 30;
/// A flow learns any family that it is shown, however rare, and then no longer finds it. So the
/// default leaves out this share: the Gaussian's rarest, and before these rounds the flow's own too.
const TAIL: f32 = 0.0015;
const TAIL_ROUNDS: [usize; 2] = [10, 20];
/// The most rows that a point on a loss curve is measured on.
const WATCHED_ROWS: usize = 1024;
/// A step of a spline flow costs the cube of its features.
const MAX_FLOW_FEATURES: usize = 1024;

pub type Generator = Xoshiro256PlusPlus;

/// A flow in training.
pub trait Learner: Send + Sized {
    type Flow: Member;

    /// For the presets besides the paper's.
    fn pace(preset: Preset) -> Pace;

    fn start(features: usize, preset: Preset, rng: &mut Generator) -> Result<Self>;

    /// One step on the rows numbered in `batch`.
    fn learn(&mut self, rows: ArrayView2<f32>, batch: &[usize], rate: f32) -> Result<()>;

    fn snapshot(&self) -> Result<Self::Flow>;
}

pub struct Pace {
    /// Samples to train on in all, unless that is more than `max_epochs`.
    pub samples: f32,
    pub max_epochs: f32,
    pub peak_rate: f32,
}

struct Schedule {
    batch: usize,
    steps: usize,
    steps_per_epoch: f32,
    peak_rate: f32,
    is_annealed: bool,
    held_out: usize,
}

impl Schedule {
    fn new(settings: &FitSettings, pace: Pace, samples: usize) -> Self {
        let is_paper = settings.preset == Preset::Paper;
        let (batch, epochs, peak_rate, held_out) = if is_paper {
            (10_000, 15.0, 1e-3, 0)
        } else {
            let epochs = (pace.samples / samples as f32).min(pace.max_epochs);
            (512.min(samples / 16), epochs, pace.peak_rate, WATCHED_ROWS.min(samples / 10))
        };
        let steps_per_epoch = (samples - held_out).div_ceil(batch) as f32;
        let epochs = settings.epochs.map_or(epochs, |asked| asked as f32);
        let steps = (epochs * steps_per_epoch).ceil() as usize;
        Self { batch, steps, steps_per_epoch, peak_rate, is_annealed: !is_paper, held_out }
    }

    /// A short warm-up, then a cosine.
    fn rate(&self, step: usize) -> f32 {
        let done = (step as f32 + 0.5) / self.steps as f32;
        let annealed = (done * 20.0).min(0.5 + 0.5 * (PI * done).cos());
        self.peak_rate * if self.is_annealed { annealed } else { 1.0 }
    }
}

pub fn fit<L: Learner>(
    rows: ArrayView2<f32>,
    settings: &FitSettings,
    progress: &Progress,
) -> Result<Ensemble<L::Flow>> {
    let schedule = Schedule::new(settings, L::pace(settings.preset), rows.nrows());
    let members = settings.member_count();
    progress.begin("Training", members * schedule.steps)?;
    let whitening = whitening_for(settings.preset, rows, progress)?;
    let data = whitening.apply(rows);
    let keeps_tail_out = settings.preset == Preset::Default;
    let bulk = outside_tail(&data.gaussian_log_p(), if keeps_tail_out { TAIL } else { 0.0 });

    let start = |member| Course::<L>::new(&data, settings, member, &schedule, bulk.clone());
    let mut courses = (0..members).map(start).collect::<Result<Vec<_>>>()?;
    let rounds = ROUNDS.min(schedule.steps);
    for round in 0..rounds {
        let span = schedule.steps * round / rounds..schedule.steps * (round + 1) / rounds;
        let losses = courses.par_iter_mut().map(|course| {
            if keeps_tail_out && TAIL_ROUNDS.contains(&round) {
                course.leave_tail_out(&data)?;
            }
            for step in span.clone() {
                let batch = course.batches.next(schedule.batch, &course.bulk);
                course.learner.learn(data.kept.view(), &batch, schedule.rate(step))?;
                progress.advance(1)?;
            }
            course.measure()
        });
        let (training, held_out): (Vec<_>, Vec<_>) = losses.collect::<Result<_>>()?;
        let mean = |losses: Vec<Option<f32>>| {
            losses.into_iter().map(|loss| Some(loss? / members as f32)).sum::<Option<f32>>()
        };
        let diverged = || Error::invalid("training diverged. Try another seed, or fewer epochs.");
        progress.record_loss(LossPoint {
            epoch: span.end as f32 / schedule.steps_per_epoch,
            training: mean(training).ok_or_else(diverged)?,
            held_out: mean(held_out),
        });
    }
    let members = courses.into_iter().map(Course::finish).collect::<Result<_>>()?;
    let emphasis = keeps_tail_out.then(|| Emphasis::fit(&data, rows.ncols(), TAIL));
    Ok(Ensemble { whitening, members, emphasis })
}

fn whitening_for(preset: Preset, rows: ArrayView2<f32>, progress: &Progress) -> Result<Whitening> {
    match preset {
        Preset::Default => Whitening::robust(rows, progress),
        _ if rows.ncols() > MAX_FLOW_FEATURES => Err(Error::invalid(format!(
            "this preset takes at most {MAX_FLOW_FEATURES} features. Use the default preset, or \
             fewer wavelengths."
        ))),
        Preset::Full => Whitening::plain(rows),
        Preset::Paper => Ok(Whitening::standardising(rows)),
    }
}

/// One member's training. Members share nothing but the whitening and the Gaussian's tail.
struct Course<L: Learner> {
    learner: L,
    batches: Batches,
    /// Per row, whether it is outside the tail.
    bulk: Vec<bool>,
    trained: Watched,
    held_out: Watched,
    /// The flow that fits the held-out rows best, with its log p of each. It is the one kept: an
    /// overfitted flow would call every pixel that it hasn't seen rare.
    best: Option<(L::Flow, Vec<f32>)>,
}

impl<L: Learner> Course<L> {
    fn new(
        data: &Whitened,
        settings: &FitSettings,
        member: usize,
        schedule: &Schedule,
        bulk: Vec<bool>,
    ) -> Result<Self> {
        let mut rng = Generator::seed_from_u64(settings.seed ^ (member as u64) << 48);
        let learner = L::start(data.kept.ncols(), settings.preset, &mut rng)?;
        let mut order: Vec<_> = (0..bulk.len()).collect();
        order.shuffle(&mut rng);
        let held_out = Watched::new(order.split_off(order.len() - schedule.held_out), data);
        let trained = Watched::new(order.iter().copied().take(WATCHED_ROWS).collect(), data);
        let batches = Batches { order, used: 0, rng };
        let mut course = Self { learner, batches, bulk, trained, held_out, best: None };
        course.measure()?;
        Ok(course)
    }

    /// What is out stays out: rows that came and went would differ from seed to seed.
    fn leave_tail_out(&mut self, data: &Whitened) -> Result<()> {
        let log_p = data.whole(self.learner.snapshot()?.log_p(data.kept.view()));
        let still_common = outside_tail(&log_p, TAIL);
        self.bulk.iter_mut().zip(still_common).for_each(|(common, still)| *common &= still);
        Ok(())
    }

    /// The training and held-out losses.
    fn measure(&mut self) -> Result<(Option<f32>, Option<f32>)> {
        let flow = self.learner.snapshot()?;
        let training = self.trained.loss(&self.trained.log_p(&flow), &self.bulk);
        let log_p = self.held_out.log_p(&flow);
        let held_out = self.held_out.loss(&log_p, &self.bulk);
        let best = self.best.as_ref().and_then(|(_, best)| self.held_out.loss(best, &self.bulk));
        if held_out.is_some_and(|now| best.is_none_or(|best| now < best)) {
            self.best = Some((flow, log_p));
        }
        Ok((training, held_out))
    }

    fn finish(self) -> Result<L::Flow> {
        self.best.map_or_else(|| self.learner.snapshot(), |(flow, _)| Ok(flow))
    }
}

/// The training rows, shuffled anew for each epoch.
struct Batches {
    order: Vec<usize>,
    /// How much of `order` this epoch has used.
    used: usize,
    rng: Generator,
}

impl Batches {
    fn next(&mut self, size: usize, bulk: &[bool]) -> Vec<usize> {
        let mut batch = Vec::with_capacity(size);
        while batch.is_empty() {
            if self.used == self.order.len() {
                self.order.shuffle(&mut self.rng);
                self.used = 0;
            }
            while batch.len() < size && self.used < self.order.len() {
                batch.extend(Some(self.order[self.used]).filter(|&row| bulk[row]));
                self.used += 1;
            }
        }
        batch
    }
}

/// Rows that a loss is measured on.
struct Watched {
    rows: Vec<usize>,
    data: Whitened,
}

impl Watched {
    fn new(rows: Vec<usize>, all: &Whitened) -> Self {
        Self { data: all.select(&rows), rows }
    }

    fn log_p(&self, flow: &impl Member) -> Vec<f32> {
        self.data.whole(flow.log_p(self.data.kept.view()))
    }

    /// None if there are no rows, or the flow overflows. The tail is left out, or it would dominate.
    fn loss(&self, log_p: &[f32], bulk: &[bool]) -> Option<f32> {
        let common = self.rows.iter().zip(log_p).filter(|&(&row, _)| bulk[row]);
        let (sum, count) =
            common.fold((0.0, 0.0), |(sum, count), (_, log_p)| (sum - log_p, count + 1.0));
        Some(sum / count).filter(|loss: &f32| loss.is_finite())
    }
}
