//! Keeps a run folder up to date with the window.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::results::Results;
use super::view::View;
use crate::Result;
use crate::data::Cube;
use crate::figure::FigureSettings;
use crate::job::{Job, Progress};
use crate::rare::{self, Marks, Scan, Tail, TailSettings};

/// The view changes with every frame of a drag, so it is written at most this often.
const VIEW_INTERVAL: Duration = Duration::from_millis(500);

/// What the user can change of a finished scan.
#[derive(Clone, PartialEq)]
pub struct Work {
    pub tail: TailSettings,
    pub marks: Marks,
    /// The figures exported since the view opened, the latest last.
    pub figures: Vec<FigureSettings>,
}

#[derive(Default)]
pub struct Saving {
    /// Where this cube's run was opened from or last saved.
    pub folder: Option<PathBuf>,
    /// The marks that the folder is known to hold.
    stored_marks: Marks,
    /// `None` while the scan on show is not in the folder.
    stored: Option<(Work, View)>,
    /// The work that a write failed on. Nothing is tried again until it changes.
    failed: Option<Work>,
    /// One at a time, so that an older state can't land after a newer one.
    job: Option<Job<Option<PathBuf>>>,
    in_flight: Option<(Work, View)>,
    last_started: Option<Instant>,
    asked_for: Option<PathBuf>,
}

/// One write to the folder.
struct Write {
    folder: PathBuf,
    work: Work,
    view: View,
    marks_before: Marks,
    is_whole: bool,
    has_new_work: bool,
    /// `None` if the one on show is not that of `work`.
    tail: Option<Arc<Tail>>,
}

impl Saving {
    pub fn opened(folder: &Path, work: Work, view: View) -> Self {
        let (folder, stored_marks) = (Some(folder.to_owned()), work.marks.clone());
        Self { folder, stored_marks, stored: Some((work, view)), ..Self::default() }
    }

    /// A new scan replaces the folder's only when the user says so.
    pub fn detach(&mut self) {
        (self.stored, self.in_flight) = (None, None);
    }

    /// Takes this view as stored, so that merely opening a run writes nothing.
    pub fn pass_over(&mut self, view: &View) {
        if let Some((_, stored)) = &mut self.stored {
            stored.clone_from(view);
        }
    }

    /// The folder that holds the scan on show.
    pub fn home(&self) -> Option<&Path> {
        self.folder.as_deref().filter(|_| self.stored.is_some())
    }

    pub fn save_to(&mut self, folder: PathBuf) {
        self.asked_for = Some(folder);
    }

    /// Whether this work is in no folder and not on its way to one.
    pub fn would_lose(&self, work: &Work) -> bool {
        let is_stuck =
            |(stored, _): &(Work, View)| stored != work && self.failed.as_ref() == Some(work);
        !self.is_busy() && self.stored.as_ref().is_none_or(is_stuck)
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some() || self.asked_for.is_some()
    }

    pub fn is_behind(&self, work: &Work, view: &View) -> bool {
        let differs = |stored: &(Work, View)| (&stored.0, &stored.1) != (work, view);
        self.stored.as_ref().is_some_and(differs) && self.failed.as_ref() != Some(work)
    }

    /// Call it every frame. Returns the folder once a save that the user asked for is done.
    pub fn update(
        &mut self,
        cube: &Arc<Cube>,
        results: &Results,
        work: &Work,
        view: &View,
    ) -> Result<Option<PathBuf>> {
        if let Some(outcome) = Job::take_finished(&mut self.job) {
            let written = self.in_flight.take();
            self.failed =
                written.as_ref().filter(|_| outcome.is_err()).map(|(work, _)| work.clone());
            let new_folder = outcome?;
            if let Some(written) = written {
                self.folder = new_folder.clone().or(self.folder.take());
                self.stored_marks = written.0.marks.clone();
                self.stored = Some(written);
            }
            return Ok(new_folder);
        }
        let has_new_work = self.stored.as_ref().is_none_or(|(stored, _)| stored != work);
        let has_rested = self.last_started.is_none_or(|started| started.elapsed() >= VIEW_INTERVAL);
        let is_due = self.is_behind(work, view) && (has_new_work || has_rested);
        // The tail that is on its way to the screen will be the one to save.
        if self.job.is_none()
            && results.tail_progress().is_none()
            && let Some(folder) = self.asked_for.clone().or(self.folder.clone().filter(|_| is_due))
        {
            let is_known = self.folder.as_ref() == Some(&folder) && rare::is_run_folder(&folder);
            let write = Write {
                marks_before: if is_known { self.stored_marks.clone() } else { Marks::default() },
                is_whole: self.asked_for.take().is_some(),
                work: work.clone(),
                view: view.clone(),
                has_new_work,
                tail: results.tail().filter(|tail| tail.settings == work.tail).cloned(),
                folder,
            };
            (self.in_flight, self.last_started) =
                (Some((work.clone(), view.clone())), Some(Instant::now()));
            let (cube, scan) = (Arc::clone(cube), Arc::clone(&results.scan));
            self.job = Some(Job::spawn(move |progress| write.carry_out(&cube, &scan, progress)));
        }
        Ok(None)
    }
}

impl Write {
    fn carry_out(self, cube: &Cube, scan: &Scan, progress: &Progress) -> Result<Option<PathBuf>> {
        let cut = || Tail::cut(cube, scan, self.work.tail, progress).map(Arc::new);
        let (folder, tail) = (&self.folder, || self.tail.clone().map_or_else(cut, Ok));
        if self.is_whole || self.has_new_work {
            rare::check_destination(folder, cube, false)?;
        }
        if self.is_whole {
            rare::save(folder, cube, scan, &*tail()?)?;
        }
        let has_new_marks = self.work.marks != self.marks_before;
        if has_new_marks {
            self.work.marks.write_changes(&self.marks_before, folder)?;
        }
        if has_new_marks || self.has_new_work && !self.is_whole {
            rare::save_tail(folder, cube, scan, &*tail()?)?;
        }
        if self.is_whole || self.has_new_work {
            self.work.figures.iter().try_for_each(|figure| figure.keep(folder))?;
        }
        self.view.write(folder)?;
        Ok(self.is_whole.then_some(self.folder))
    }
}
