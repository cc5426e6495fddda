//! One run that the open one is checked against.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::Result;
use crate::app::derived::Derived;
use crate::app::explore::display::Picture;
use crate::app::explore::results::Results;
use crate::data::Cube;
use crate::figure::Scatter;
use crate::job::{Job, Progress};
use crate::rare::{self, Comparison, Run, Scan, ScanSettings, Tail, TailSettings};
use crate::render::Reduction;

/// Within a run folder, where the scans that it was checked against are kept as runs of their own.
const FOLDER: &str = "checks";

pub struct Other {
    pub cube: Arc<Cube>,
    pub scan: Arc<Scan>,
    /// Its run folder: absolute for one of the user's, else relative to the open run's.
    pub path: PathBuf,
    /// The run folder that holds it, if its path is relative.
    kept_in: Option<PathBuf>,
}

pub struct Check {
    pub other: Other,
    /// By the open run's tail.
    pub outcome: Derived<TailSettings, Outcome>,
    /// By frame.
    pub map: Derived<usize, Picture>,
    storing: Option<Job<PathBuf>>,
    /// A folder that can't be written is not tried again.
    tried: Option<PathBuf>,
}

pub struct Outcome {
    pub tail: Arc<Tail>,
    pub comparison: Comparison,
    pub scatter: Scatter,
    levels: Arc<[f32]>,
}

impl Other {
    pub fn scan(cube: Arc<Cube>, settings: &ScanSettings, progress: &Progress) -> Result<Self> {
        let scan = Arc::new(rare::scan(&cube, settings, progress)?);
        let path = Path::new(FOLDER).join(rare::check_folder_name(&scan));
        Ok(Self { cube, scan, path, kept_in: None })
    }

    /// If its input has moved, the open run's is tried.
    pub fn open(folder: &Path, cube: &Cube, first: &Scan, progress: &Progress) -> Result<Self> {
        let input = Some(Run::find_input(folder)?).filter(|input| input.exists());
        let Run { cube, scan, .. } =
            Run::open(folder, input.as_ref().unwrap_or(&cube.path), progress)?;
        rare::check_same_grid(&first.map, &scan.map).map_err(|error| error.in_file(folder))?;
        let path = std::path::absolute(folder).unwrap_or(folder.to_owned());
        Ok(Self { cube: Arc::new(cube), scan: Arc::new(scan), path, kept_in: None })
    }

    pub fn reopen(
        home: &Path,
        listed: &Path,
        cube: &Cube,
        first: &Scan,
        progress: &Progress,
    ) -> Result<Self> {
        let other = Self::open(&home.join(listed), cube, first, progress)?;
        Ok(Self { path: listed.to_owned(), kept_in: Some(home.to_owned()), ..other })
    }

    /// Whether the run in `home` will find it again.
    pub fn is_kept(&self, home: Option<&Path>) -> bool {
        self.path.is_absolute() || self.kept_in.as_deref() == home && home.is_some()
    }
}

impl Check {
    pub fn new(other: Other) -> Self {
        let (outcome, map) = (Derived::default(), Derived::default());
        Self { other, outcome, map, storing: None, tried: None }
    }

    /// The comparison whose findings are of this very tail's events.
    pub fn comparison_for(&self, tail: &Tail) -> Option<&Comparison> {
        let outcome = self.outcome.get().filter(|_| self.outcome.key() == Some(&tail.settings))?;
        Some(&outcome.comparison).filter(|found| found.findings.len() == tail.events.len())
    }

    /// `t` is the frame to show, if this check is on show.
    pub fn update(&mut self, first: &Results, t: Option<usize>, home: Option<&Path>) -> Result<()> {
        let shared = || (Arc::clone(&self.other.cube), Arc::clone(&self.other.scan));
        let Some(first_tail) = first.tail().cloned() else { return Ok(()) };
        let (settings, first_scan) = (first_tail.settings, Arc::clone(&first.scan));
        let (cube, scan) = shared();
        self.outcome.follow(settings, move |_, progress| {
            let tail = rare::tail_to_match((&first_scan, &first_tail), &cube, &scan, progress)?;
            let comparison = Comparison::of([&first_scan, &scan], [&first_tail, &tail], progress)?;
            let scatter = Scatter::of_ranks(&comparison, ["A", "B"]);
            let levels = tail.levels(&scan.map);
            Ok(Outcome { tail: Arc::new(tail), comparison, scatter, levels })
        })?;

        // A job that is no longer wanted must still be collected.
        let t = t.map(|t| first.frame_for(t)).or(self.map.asked().copied());
        if let Some((t, outcome)) = t.zip(self.outcome.get()) {
            let ((cube, scan), levels) = (shared(), Some(Arc::clone(&outcome.levels)));
            self.map.follow(t, move |t, _| {
                Ok(Picture::new(&cube, scan.map.frame(t)?, Reduction::Minimum, levels))
            })?;
        }

        if let Some(home) = home.filter(|_| self.storing.is_none() && self.is_writing(home)) {
            let (cube, scan) = shared();
            let (home, path) = (home.to_owned(), home.join(&self.other.path));
            self.tried = Some(home.clone());
            self.storing = Some(Job::spawn(move |progress| {
                let settings = TailSettings::default();
                rare::save(&path, &cube, &scan, &Tail::cut(&cube, &scan, settings, progress)?)?;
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

    pub fn is_writing(&self, home: Option<&Path>) -> bool {
        let is_due = home.is_some() && !self.other.is_kept(home) && self.tried.as_deref() != home;
        is_due || self.storing.is_some()
    }
}
