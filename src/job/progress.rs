use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// What a job tells its watcher, and the watcher's request to stop. Any thread may use it.
#[derive(Default)]
pub struct Progress {
    cancelled: Arc<AtomicBool>,
    report: Mutex<Report>,
}

#[derive(Default)]
struct Report {
    stage: Option<Stage>,
    /// When that began.
    first_stage: Option<Instant>,
    losses: Vec<LossPoint>,
}

/// The step of a job that is under way.
#[derive(Clone, Debug)]
pub struct Stage {
    pub name: &'static str,
    pub done: u64,
    pub total: u64,
    started: Instant,
}

/// One point of the loss curves, in nats per sample.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LossPoint {
    pub epoch: f32,
    pub training: f32,
    pub held_out: Option<f32>,
}

impl Progress {
    /// Starts a stage of `total` units of work. Fails if the job was cancelled.
    pub fn begin(&self, name: &'static str, total: usize) -> Result<()> {
        self.report.lock().first_stage.get_or_insert_with(Instant::now);
        self.report.lock().stage =
            Some(Stage { name, done: 0, total: total as u64, started: Instant::now() });
        self.check()
    }

    /// Counts finished work. Fails if the job was cancelled, so that `?` ends it.
    pub fn advance(&self, units: usize) -> Result<()> {
        if let Some(stage) = &mut self.report.lock().stage {
            stage.done += units as u64;
        }
        self.check()
    }

    /// Fails if the job was cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Cancelled) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// For work on the side, which nobody watches but which stops with this.
    pub fn unwatched(&self) -> Self {
        Self { cancelled: Arc::clone(&self.cancelled), report: Mutex::default() }
    }

    pub fn stage(&self) -> Option<Stage> {
        self.report.lock().stage.clone()
    }

    /// Whether the job has run for long enough to be worth a bar.
    pub fn is_slow(&self) -> bool {
        self.report.lock().first_stage.is_some_and(|began| began.elapsed() > Duration::from_secs(1))
    }

    pub fn record_loss(&self, point: LossPoint) {
        self.report.lock().losses.push(point);
    }

    pub fn losses(&self) -> Vec<LossPoint> {
        self.report.lock().losses.clone()
    }
}

impl Stage {
    pub fn fraction(&self) -> f32 {
        (self.done as f32 / self.total.max(1) as f32).min(1.0)
    }

    /// Unknown until enough is done to extrapolate from.
    pub fn time_left(&self) -> Option<Duration> {
        let fraction = self.fraction();
        (fraction > 0.02).then(|| self.started.elapsed().mul_f32((1.0 - fraction) / fraction))
    }
}
