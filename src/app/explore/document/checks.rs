//! The runs that the open one is checked against, and the jobs that keep their comparisons up with
//! its tail.

use std::path::{Path, PathBuf};

use super::check::{Check, Other};
use super::view::{MapPlot, View};
use crate::Result;
use crate::job::{Job, Progress};
use crate::rare::{self, MAX_COMPARED, Run, Scan, ScanSettings};

/// What a run is checked against.
#[derive(Clone)]
pub enum Against {
    /// A scan of the same cube, made there and then.
    Scan(Box<ScanSettings>),
    Run(PathBuf),
}

#[derive(Clone)]
pub enum CheckAction {
    Start(Against),
    /// Puts a check beside the run.
    Show(usize),
    /// Between Explore and Compare.
    SwitchView,
    Remove(usize),
}

#[derive(Default)]
pub struct Checks {
    pub list: Vec<Check>,
    /// The one beside the open run; `None` in Explore.
    pub shown: Option<usize>,
    /// Asked for by the user, and shown once it is ready.
    coming: Option<Job<Other>>,
    /// Those that the run folder listed, until they are open again.
    reopening: Vec<(PathBuf, Option<Job<Other>>)>,
}

impl Checks {
    /// `listed` are run folders, or paths within the first run's.
    pub fn reopen(listed: &[PathBuf], first: &Run) -> Self {
        let start = |path: &PathBuf| {
            let (listed, first) = (path.clone(), first.clone());
            (
                path.clone(),
                Some(Job::spawn(move |progress| Other::reopen(&listed, &first, progress))),
            )
        };
        let reopening = listed.iter().take(MAX_COMPARED - 1).map(start).collect();
        Self { reopening, ..Self::default() }
    }

    pub fn apply(&mut self, action: CheckAction, first: &Run, view: &mut View) {
        match action {
            CheckAction::Start(against) => {
                let first = first.clone();
                self.coming = Some(Job::spawn(move |progress| match against {
                    Against::Scan(settings) => Other::scan(&first, *settings, progress),
                    Against::Run(folder) => Other::open(&folder, &first, progress),
                }));
            }
            CheckAction::Show(index) => self.shown = Some(index),
            CheckAction::SwitchView => {
                self.shown = self.shown.xor(self.list.len().checked_sub(1));
                view.map_plot = self.shown.map_or(MapPlot::Histogram, |_| MapPlot::Scatter);
            }
            CheckAction::Remove(index) => self.remove(index),
        }
    }

    pub fn cancel(&mut self) {
        self.coming = None;
    }

    pub fn progress(&self) -> Option<&Progress> {
        self.coming.as_ref().map(Job::progress)
    }

    pub fn on_show(&self) -> Option<&Check> {
        self.list.get(self.shown?)
    }

    fn remove(&mut self, index: usize) {
        if index < self.list.len() {
            self.list.remove(index);
        }
        let last = self.list.len().checked_sub(1);
        self.shown = self
            .shown
            .zip(last)
            .map(|(shown, last)| (shown - usize::from(shown > index)).min(last));
    }

    /// A new scan is compared with the same runs, as far as they are on its grid.
    pub fn on_grid_of(self, first: &Scan) -> Self {
        let others = self.list.into_iter().map(|check| check.other);
        let fitting =
            others.filter(|other| rare::check_same_grid(&first.map, &other.run.scan.map).is_ok());
        Self { list: fitting.map(Check::new).collect(), ..Self::default() }
    }

    /// Call it every frame, with the folder that holds the scan on show. Returns whether a check that
    /// the user asked for has just come.
    pub fn update(&mut self, first: &Run, t: usize, home: &Path) -> Result<bool> {
        while let Some(outcome) =
            self.reopening.first_mut().and_then(|(_, job)| Job::take_finished(job))
        {
            self.reopening.remove(0);
            self.add(outcome?);
        }
        let asked = Job::take_finished(&mut self.coming).transpose()?;
        let has_come = asked.map(|other| self.shown = Some(self.add(other))).is_some();
        self.list.iter_mut().try_for_each(|check| check.update(first, t, home))?;
        Ok(has_come)
    }

    /// It takes the place of its like or, if there is no room, of the oldest.
    fn add(&mut self, other: Other) -> usize {
        let like = self.list.iter().position(|check| check.other.path == other.path);
        if let Some(index) = like.or((self.list.len() + 1 == MAX_COMPARED).then_some(0)) {
            self.remove(index);
        }
        self.list.push(Check::new(other));
        self.list.len() - 1
    }

    /// What the view of the run in `home` should list, to bring them back.
    pub fn listed(&self, home: &Path) -> Vec<PathBuf> {
        let stored = self.list.iter().map(|check| &check.other).filter(|other| other.is_kept(home));
        let paths =
            stored.map(|other| &other.path).chain(self.reopening.iter().map(|(path, _)| path));
        paths.filter(|path| path.to_str().is_some()).cloned().collect()
    }

    /// The open run's name, and then each check's.
    pub fn names(&self, first: &Run) -> Vec<String> {
        rare::run_names([first].into_iter().chain(self.list.iter().map(|check| &check.other.run)))
    }

    pub fn is_busy(&self) -> bool {
        self.coming.is_some() || !self.reopening.is_empty() || self.list.iter().any(Check::is_busy)
    }

    pub fn is_writing(&self, home: &Path) -> bool {
        self.list.iter().any(|check| check.is_writing(home))
    }
}
