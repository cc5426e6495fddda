//! One run that the open one is checked against.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::feed::MapFeed;
use crate::app::kit::Derived;
use crate::job::{Job, Progress};
use crate::plot::Scatter;
use crate::rare::{self, Comparison, Replace, Run, ScanSettings, Tail, TailSettings};
use crate::{Error, Result};

/// Within a run folder, where the scans that it was checked against are kept as runs of their own.
const FOLDER: &str = "checks";

pub struct Other {
    pub run: Run,
    /// Its run folder: absolute for one of the user's, else relative to the open run's.
    pub path: PathBuf,
    /// The run folder that holds it, if its path is relative.
    kept_in: Option<PathBuf>,
}

pub struct Check {
    pub other: Other,
    /// By the open run's tail.
    pub outcome: Derived<TailSettings, Outcome>,
    pub map: MapFeed,
    storing: Option<Job<PathBuf>>,
    /// A folder that can't be written is not tried again.
    tried: Option<PathBuf>,
}

pub struct Outcome {
    /// Cut to match.
    pub run: Run,
    pub comparison: Comparison,
    pub scatter: Scatter,
}

impl Other {
    pub fn scan(first: &Run, settings: ScanSettings, progress: &Progress) -> Result<Self> {
        let run =
            Run::scan_in_passing(Arc::clone(&first.cube), settings, Default::default(), progress)?;
        let path = Path::new(FOLDER).join(rare::check_folder_name(&run.scan));
        Ok(Self { run, path, kept_in: None })
    }

    /// If its input has moved, the open run's is tried.
    pub fn open(folder: &Path, first: &Run, progress: &Progress) -> Result<Self> {
        let mut run = Run::open(folder, progress)?;
        rare::check_same_grid(&first.scan.map, &run.scan.map)
            .map_err(|error| error.in_file(folder))?;
        if !run.input.is_at_hand() && first.input.is_at_hand() {
            run = run.locate(&first.cube.path, progress).unwrap_or(run);
        }
        let path = std::path::absolute(folder).unwrap_or(folder.to_owned());
        Ok(Self { run, path, kept_in: None })
    }

    pub fn reopen(listed: &Path, first: &Run, progress: &Progress) -> Result<Self> {
        let other = Self::open(&first.folder().join(listed), first, progress)?;
        Ok(Self { path: listed.to_owned(), kept_in: Some(first.folder().to_owned()), ..other })
    }

    /// Whether the run in `home` will find it again.
    pub fn is_kept(&self, home: &Path) -> bool {
        self.path.is_absolute() || self.kept_in.as_deref() == Some(home)
    }
}

impl Check {
    pub fn new(other: Other) -> Self {
        let (outcome, map) = Default::default();
        Self { other, outcome, map, storing: None, tried: None }
    }

    /// The comparison whose findings are of this very tail's events.
    pub fn comparison_for(&self, tail: &Tail) -> Option<&Comparison> {
        let outcome = self.outcome.get().filter(|_| self.outcome.key() == Some(&tail.settings))?;
        Some(&outcome.comparison).filter(|found| found.findings.len() == tail.events.len())
    }

    /// `t` is the frame on show.
    pub fn update(&mut self, first: &Run, t: usize, home: &Path) -> Result<()> {
        let (shown, other) = (first.clone(), self.other.run.clone());
        self.outcome.follow(shown.tail.settings, move |_, progress| {
            let run = rare::cut_to_match(&shown, &other, progress)?;
            let comparison = Comparison::of([&shown, &run], progress)?;
            let scatter = Scatter::of_ranks(&comparison, ["A", "B"]);
            Ok(Outcome { run, comparison, scatter })
        })?;
        if let Some(outcome) = self.outcome.get() {
            self.map.follow_log_p(&outcome.run, t)?;
        }

        if self.storing.is_none() && self.is_writing(home) && !self.outcome.is_busy() {
            // With the matching tail, the comparison will need no input.
            let matched = self.outcome.get().map(|outcome| &outcome.run);
            let matched = matched.filter(|run| self.other.run.can_cut(run.tail.settings));
            let mut run = matched.unwrap_or(&self.other.run).clone();
            let (home, path) = (home.to_owned(), home.join(&self.other.path));
            self.tried = Some(home.clone());
            self.storing = Some(Job::spawn(move |progress| {
                if !rare::is_run_folder(&home) {
                    return Err(Error::Gone { path: home });
                }
                run.save_as(&path, Replace::Anything, progress)?;
                Ok(home)
            }));
        }
        if let Some(home) = Job::take_finished(&mut self.storing).transpose()? {
            self.other.kept_in = Some(home);
        }
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        self.outcome.is_busy() || self.map.is_busy()
    }

    pub fn is_writing(&self, home: &Path) -> bool {
        let is_due = !self.other.is_kept(home) && self.tried.as_deref() != Some(home);
        is_due || self.storing.is_some()
    }
}
