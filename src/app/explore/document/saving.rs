//! Keeps a run's folder up to date with the window. Until the user gives it one, that is a draft.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::results::{Results, Work};
use super::view::View;
use crate::job::{Job, Progress};
use crate::rare::{Replace, Run};
use crate::{Error, Result};

/// The view changes with every frame of a drag, so it is written at most this often.
const VIEW_INTERVAL: Duration = Duration::from_millis(500);

pub struct Saving {
    /// As it was last read or written.
    run: Run,
    is_draft: bool,
    stored: (Work, View),
    /// The work that a write failed on. Nothing is tried again until it changes.
    failed: Option<Work>,
    /// One at a time, so that an older state can't land after a newer one.
    job: Option<(Job<Written>, Work, View)>,
    /// Whether that job saves the run to a folder that the user chose.
    is_moving: bool,
    last_started: Option<Instant>,
    asked_for: Option<(PathBuf, Replace)>,
    /// Another process may have marked the run.
    wants_marks: bool,
    has_told_of_loss: bool,
}

/// A save that the user asked for.
pub struct Saved {
    pub folder: PathBuf,
    pub marks_set_aside: Option<PathBuf>,
    pub was_draft: bool,
}

type Written = (Run, Option<Saved>);

/// One write to the folder.
struct Write {
    run: Run,
    is_draft: bool,
    to: Option<(PathBuf, Replace)>,
    /// `None` if it is as stored.
    work: Option<Work>,
    view: Option<View>,
}

/// A name in the working folder for the run of this input.
pub fn free_folder(input: &Path) -> PathBuf {
    let name = format!("{}-run", input.file_stem().unwrap_or_default().display());
    let names =
        [name.clone()].into_iter().chain((2..1000).map(|number| format!("{name}-{number}")));
    let here = std::env::current_dir().unwrap_or_default();
    names.map(|name| here.join(name)).find(|path| !path.exists()).unwrap_or(here)
}

impl Saving {
    /// The folder is taken to hold this view, so that merely opening a run writes nothing.
    pub fn of(run: Run, is_draft: bool, view: &View) -> Self {
        Self {
            stored: (Work::of(&run), view.clone()),
            run,
            is_draft,
            failed: None,
            job: None,
            is_moving: false,
            last_started: None,
            asked_for: None,
            wants_marks: false,
            has_told_of_loss: false,
        }
    }

    pub fn run(&self) -> &Run {
        &self.run
    }

    pub fn is_draft(&self) -> bool {
        self.is_draft
    }

    /// The folder that holds the scan on show.
    pub fn home(&self) -> &Path {
        self.run.folder()
    }

    pub fn save_to(&mut self, folder: PathBuf, replace: Replace) {
        self.asked_for = Some((folder, replace));
    }

    pub fn look_for_marks(&mut self) {
        self.wants_marks = !self.is_draft;
    }

    /// Writes no more of this work.
    pub fn give_up(&mut self, work: &Work) {
        (self.job, self.failed) = (None, Some(work.clone()));
    }

    /// Whether this work is in no folder of the user's, and not on its way to one.
    pub fn would_lose(&self, work: &Work) -> bool {
        let is_stuck =
            self.failed.as_ref() == Some(work) && (self.stored.0 != *work || self.has_told_of_loss);
        let is_leaving = self.asked_for.is_some() || self.job.is_some() && self.is_moving;
        !is_leaving && (self.is_draft || is_stuck)
    }

    /// Whether the folder has yet to catch up.
    pub fn is_writing(&self, work: &Work, view: &View) -> bool {
        self.job.is_some() || self.asked_for.is_some() || self.is_behind(work, view)
    }

    fn is_behind(&self, work: &Work, view: &View) -> bool {
        (&self.stored.0, &self.stored.1) != (work, view) && self.failed.as_ref() != Some(work)
    }

    /// Call it every frame. The work takes in the marks that others have made.
    pub fn update(&mut self, results: &mut Results, view: &View) -> Result<Option<Saved>> {
        if let Some((job, ..)) = &self.job {
            return job
                .wait(Duration::ZERO)
                .map_or(Ok(None), |outcome| self.finish(outcome, &mut results.work));
        }
        let work = &results.work;
        let has_new_work = self.stored.0 != *work && self.failed.as_ref() != Some(work);
        let has_rested = self.last_started.is_none_or(|started| started.elapsed() >= VIEW_INTERVAL);
        let is_due =
            self.asked_for.is_some() || has_new_work || has_rested && self.is_behind(work, view);
        // The tail that is on its way to the screen will be the one to save.
        if !(is_due || self.wants_marks) || results.tail_progress().is_some() {
            return Ok(None);
        }
        let (to, run) = (self.asked_for.take(), self.run.clone());
        let shown = Some(&results.shown().tail)
            .filter(|tail| tail.settings == work.tail && tail.settings != run.tail.settings);
        let write = Write {
            run: shown.map_or(run.clone(), |tail| run.with_tail(tail.clone())),
            is_draft: self.is_draft,
            work: (has_new_work || to.is_some()).then(|| work.clone()),
            view: is_due.then(|| view.clone()),
            to,
        };
        let (work, view) = (
            write.work.as_ref().unwrap_or(&self.stored.0),
            write.view.as_ref().unwrap_or(&self.stored.1),
        );
        let (work, view) = (work.clone(), view.clone());
        (self.is_moving, self.wants_marks) = (write.to.is_some(), false);
        self.last_started = Some(Instant::now());
        self.job = Some((Job::spawn(move |progress| write.carry_out(progress)), work, view));
        Ok(None)
    }

    fn finish(&mut self, outcome: Result<Written>, work: &mut Work) -> Result<Option<Saved>> {
        let Some((_, written, view)) = self.job.take() else { return Ok(None) };
        let (run, saved) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => {
                // A folder that was asked for and refused leaves the run's own as it was.
                if !self.is_moving {
                    self.failed = Some(work.clone());
                }
                let is_gone = matches!(error, Error::Gone { .. });
                let is_news = !(is_gone && std::mem::replace(&mut self.has_told_of_loss, true));
                return if is_news { Err(error) } else { Ok(None) };
            }
        };
        work.marks = work.marks.rebased(&written.marks, &run.marks);
        self.stored = (Work { marks: run.marks.clone(), ..written }, view);
        self.is_draft &= saved.is_none();
        (self.run, self.failed, self.has_told_of_loss) = (run, None, false);
        Ok(saved)
    }
}

impl Write {
    fn carry_out(self, progress: &Progress) -> Result<Written> {
        let Self { mut run, is_draft, to, work, view } = self;
        let mut saved = None;
        if let Some(Work { tail, marks, figures }) = work {
            run = run.cut(tail, progress)?.with_marks(marks);
            if let Some((folder, replace)) = to {
                let marks_set_aside = run.save_as(&folder, replace, progress)?;
                saved = Some(Saved { folder, marks_set_aside, was_draft: is_draft });
            } else {
                match run.save(progress) {
                    // Nobody is asked about a folder that is the window's own.
                    Err(Error::Gone { path }) if is_draft => {
                        drop(run.save_as(&path, Replace::Anything, progress)?)
                    }
                    other => other?,
                }
            }
            figures.iter().try_for_each(|figure| figure.keep(run.folder()))?;
        } else if !is_draft {
            run.take_in_marks()?;
        }
        match view.map_or(Ok(()), |view| view.write(run.folder())) {
            Err(Error::Gone { .. }) if is_draft => Ok((run, saved)),
            written => written.map(|()| (run, saved)),
        }
    }
}
