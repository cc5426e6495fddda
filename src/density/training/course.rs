//! One member's training. Members share nothing but the whitening and the Gaussian's tail.

use rand::SeedableRng;
use rand::seq::SliceRandom;

use super::schedule::{Schedule, TAIL, TAIL_ROUNDS, WATCHED_ROWS};
use super::{Generator, Learner};
use crate::density::ensemble::Member;
use crate::density::whitening::Whitened;
use crate::density::{FitSettings, outside_tail};
use crate::job::Progress;
use crate::{Error, Result};

pub struct Losses {
    pub training: f32,
    pub held_out: Option<f32>,
}

pub struct Course<L: Learner> {
    pub member: usize,
    pub rounds_done: usize,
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
    pub fn new(
        data: &Whitened,
        settings: &FitSettings,
        member: usize,
        schedule: &Schedule,
        bulk: Vec<bool>,
    ) -> Result<Self> {
        let mut rng = Generator::seed_from_u64(settings.seed ^ (member as u64) << 48);
        let learner = L::start(data.kept.ncols(), settings, &mut rng)?;
        let mut order: Vec<_> = (0..bulk.len()).collect();
        order.shuffle(&mut rng);
        let held_out = Watched::new(order.split_off(order.len() - schedule.held_out), data);
        let trained = Watched::new(order.iter().copied().take(WATCHED_ROWS).collect(), data);
        let batches = Batches { order, used: 0, rng };
        let mut course =
            Self { member, rounds_done: 0, learner, batches, bulk, trained, held_out, best: None };
        course.measure()?;
        Ok(course)
    }

    pub fn run_round(
        &mut self,
        data: &Whitened,
        schedule: &Schedule,
        progress: &Progress,
    ) -> Result<Losses> {
        if schedule.tail.is_some() && TAIL_ROUNDS.contains(&self.rounds_done) {
            self.leave_tail_out(data)?;
        }
        for step in schedule.span(self.rounds_done) {
            let batch = self.batches.next(schedule.batch, &self.bulk);
            self.learner.learn(data.kept.view(), &batch, schedule.rate(step))?;
            progress.advance(1)?;
        }
        self.rounds_done += 1;
        self.measure()
    }

    /// What is out stays out: rows that came and went would differ from seed to seed.
    fn leave_tail_out(&mut self, data: &Whitened) -> Result<()> {
        let log_p = data.whole(self.learner.snapshot()?.log_p(data.kept.view()));
        let still_common = outside_tail(&log_p, TAIL);
        self.bulk.iter_mut().zip(still_common).for_each(|(common, still)| *common &= still);
        Ok(())
    }

    fn measure(&mut self) -> Result<Losses> {
        let flow = self.learner.snapshot()?;
        let training = self.trained.loss(&self.trained.log_p(&flow), &self.bulk);
        let log_p = self.held_out.log_p(&flow);
        let held_out = self.held_out.loss(&log_p, &self.bulk);
        let best = self.best.as_ref().and_then(|(_, best)| self.held_out.loss(best, &self.bulk));
        if held_out.is_some_and(|now| best.is_none_or(|best| now < best)) {
            self.best = Some((flow, log_p));
        }
        let diverged = || Error::invalid("training diverged. Try another seed, or fewer epochs.");
        Ok(Losses { training: training.ok_or_else(diverged)?, held_out })
    }

    pub fn finish(self) -> Result<L::Flow> {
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
