//! Trains the flows of an ensemble, of either kind, by the preset's schedule.

mod course;
mod schedule;

use std::collections::{BTreeMap, VecDeque};

use ndarray::ArrayView2;
use parking_lot::Mutex;
use rand::rngs::Xoshiro256PlusPlus;
use rayon::prelude::*;

use self::course::{Course, Losses};
pub use self::schedule::Pace;
use self::schedule::{Schedule, TAIL};
use super::emphasis::Emphasis;
use super::ensemble::{Ensemble, Member};
use super::whitening::Whitening;
use super::{FitSettings, Preset, outside_tail};
use crate::job::{LossPoint, Progress};
use crate::{Error, Result};

/// A step of a spline flow costs the cube of its features.
const MAX_FLOW_FEATURES: usize = 1024;

pub type Generator = Xoshiro256PlusPlus;

/// A flow in training.
pub trait Learner: Send + Sized {
    type Flow: Member;

    /// For the presets besides the paper's.
    fn pace(preset: Preset) -> Pace;

    fn start(features: usize, settings: &FitSettings, rng: &mut Generator) -> Result<Self>;

    /// One step on the rows numbered in `batch`.
    fn learn(&mut self, rows: ArrayView2<f32>, batch: &[usize], rate: f32) -> Result<()>;

    fn snapshot(&self) -> Result<Self::Flow>;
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
    let bulk = outside_tail(&data.gaussian_log_p(), schedule.tail.unwrap_or(0.0));
    let start = |member| Course::<L>::new(&data, settings, member, &schedule, bulk.clone());
    let courses = (0..members).map(start).collect::<Result<_>>()?;

    // Threads take turns at the members, a round at a time, so that none waits for another.
    let rota = Mutex::new(Rota { waiting: courses, done: Vec::new(), losses: Vec::new() });
    let rota_now = || rota.lock();
    let next = || rota_now().waiting.pop_front();
    (0..members.min(rayon::current_num_threads())).into_par_iter().try_for_each(|_| {
        while let Some(mut course) = next() {
            let losses = course.run_round(&data, &schedule, progress)?;
            rota_now().hand_back(course, losses, &schedule, members, progress);
        }
        Ok::<_, Error>(())
    })?;
    let mut courses = std::mem::take(&mut rota_now().done);
    courses.sort_by_key(|course| course.member);
    let members = courses.into_iter().map(Course::finish).collect::<Result<_>>()?;
    let emphasis = schedule.tail.map(|_| Emphasis::fit(&data, TAIL));
    Ok(Ensemble { whitening, members, emphasis })
}

struct Rota<L: Learner> {
    waiting: VecDeque<Course<L>>,
    done: Vec<Course<L>>,
    /// Per round, by member.
    losses: Vec<BTreeMap<usize, Losses>>,
}

impl<L: Learner> Rota<L> {
    /// The last member to finish a round records its mean losses.
    fn hand_back(
        &mut self,
        course: Course<L>,
        losses: Losses,
        schedule: &Schedule,
        members: usize,
        progress: &Progress,
    ) {
        self.losses.resize_with(schedule.rounds(), BTreeMap::new);
        let round = &mut self.losses[course.rounds_done - 1];
        round.insert(course.member, losses);
        if round.len() == members {
            let held_out: Option<f32> = round.values().map(|losses| losses.held_out).sum();
            progress.record_loss(LossPoint {
                epoch: schedule.span(course.rounds_done - 1).end as f32 / schedule.steps_per_epoch,
                training: round.values().map(|losses| losses.training).sum::<f32>()
                    / members as f32,
                held_out: held_out.map(|sum| sum / members as f32),
            });
        }
        if course.rounds_done == schedule.rounds() {
            self.done.push(course);
        } else {
            self.waiting.push_back(course);
        }
    }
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
