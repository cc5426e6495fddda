//! A run: the one object that scans, opens, cuts, marks and saves, for the window and the commands.

mod catalogue;
mod destination;
mod draft;
mod edits;
mod excerpt;
mod first_look;
mod folder;
mod input;
mod merge;
pub(super) mod paths;
mod reading;
mod record;
pub(super) mod settings;
mod store;
pub mod tables;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use self::destination::{Replace, check_output};
pub use self::draft::Draft;
pub use self::excerpt::{Excerpt, ImageAt};
pub use self::first_look::FirstLook;
use self::folder::Locked;
pub use self::folder::{FIGURES_FILE, RECORD, TABLES, VIEW_FILE, is_run_folder, rewrite};
pub use self::input::Input;
pub use self::merge::Merge;
use self::record::Record;
use self::store::Home;
pub use self::workspace::{Scored, Workspace};
use crate::data::{Cube, OpenOptions, Pixel};
use crate::job::{Progress, Shard};
use crate::rare::analysis::{Explanation, Ordinary, QuietArea, QuietSun, Typical};
use crate::rare::scan::{Filling, Scan, ScanSettings};
use crate::rare::tail::marks::several_marks;
use crate::rare::tail::{Change, Event, Mark, Marks, RarePixel, Tail, TailSettings, Target};
use crate::{Error, Result, files};

/// A clone shares all but its marks. Changes reach the folder when it is saved.
#[derive(Clone)]
pub struct Run {
    /// Unless the input is at hand, it has only its axes, and any reading of it fails.
    pub cube: Arc<Cube>,
    pub input: Input,
    pub excerpt: Arc<Excerpt>,
    pub scan: Arc<Scan>,
    pub tail: Arc<Tail>,
    pub marks: Marks,
    pub(super) record: Arc<Record>,
    pub(super) home: Home,
    /// Drawn when a pixel is first explained.
    ordinary: Arc<OnceLock<Result<Ordinary>>>,
    /// The automatic one, once it has been found.
    reference: Arc<OnceLock<Arc<QuietSun>>>,
}

/// A scan to make, and where.
#[derive(Clone)]
pub struct ScanRequest {
    pub settings: ScanSettings,
    pub tail: TailSettings,
    pub out: PathBuf,
    pub replace: Replace,
    /// What it took to open the cube, for the record.
    pub opening: Duration,
}

impl ScanRequest {
    /// With the default settings. It replaces only an earlier run of the same data.
    pub fn to(out: impl Into<PathBuf>) -> Self {
        Self {
            settings: ScanSettings::default(),
            tail: TailSettings::default(),
            out: out.into(),
            replace: Replace::SameData,
            opening: Duration::ZERO,
        }
    }
}

/// Finds the rare events of a cube, and writes their run folder.
pub fn scan(cube: Cube, request: &ScanRequest, progress: &Progress) -> Result<Run> {
    Ok(Run::scan(Arc::new(cube), request, &Filling::default(), progress)?.run)
}

pub struct Scanned {
    pub run: Run,
    /// How many pixels a scan that was stopped had scored.
    pub resumed_pixels: usize,
    /// Where the marks of an earlier run of other data are now.
    pub marks_set_aside: Option<PathBuf>,
}

impl Run {
    /// Goes on from a scan that was stopped in that folder, and takes over the marks of an earlier
    /// run of the same observation.
    pub fn scan(
        cube: Arc<Cube>,
        request: &ScanRequest,
        filling: &Filling,
        progress: &Progress,
    ) -> Result<Scanned> {
        let workspace =
            Workspace::claim(&request.out, &cube, Shard::WHOLE, request.replace, progress)?;
        let scored = workspace.score(&cube, &request.settings, request.tail, filling, progress)?;
        let resumed_pixels = scored.resumed_pixels;
        let mut scan = scored.finish(&cube, progress)?;
        scan.seconds.read += request.opening.as_secs_f64();
        let record = Record::of(&cube, &scan, request.tail)?;
        let mut run = Self::of_scan(cube, scan, record, progress)?;
        let marks_set_aside = workspace.publish(&mut run, progress)?;
        Ok(Scanned { run, resumed_pixels, marks_set_aside })
    }

    /// A scan whose folder is gone at once. Its map lasts as long as the run does, and it can be saved.
    pub fn scan_in_passing(
        cube: Arc<Cube>,
        settings: ScanSettings,
        tail: TailSettings,
        progress: &Progress,
    ) -> Result<Self> {
        let scratch = files::scratch_in(&std::env::temp_dir())?;
        let request = ScanRequest { settings, tail, ..ScanRequest::to(scratch.path().join("run")) };
        Ok(Self::scan(cube, &request, &Filling::default(), progress)?.run)
    }

    /// It is in no folder yet.
    pub(super) fn of_scan(
        cube: Arc<Cube>,
        scan: Scan,
        record: Record,
        progress: &Progress,
    ) -> Result<Self> {
        let tail = Tail::cut(&cube, &scan, record.settings.tail, None, progress)?;
        let run = Self {
            cube,
            input: Input::Same,
            excerpt: Arc::default(),
            scan: Arc::new(scan),
            tail: Arc::new(tail),
            marks: Marks::default(),
            record: Arc::new(record),
            home: Home::none(),
            ordinary: Arc::default(),
            reference: Arc::default(),
        };
        run.measured(progress)
    }

    fn measured(self, progress: &Progress) -> Result<Self> {
        let tail = catalogue::measure(&self, Tail::clone(&self.tail), progress)?;
        Ok(Self { tail: Arc::new(tail), ..self })
    }

    /// With its input, if that can be found.
    pub fn open(folder: &Path, progress: &Progress) -> Result<Self> {
        let (run, damage) = store::read(&Locked::new(folder)?, progress)?;
        let run = input::find(run, progress)?;
        match damage {
            // The tables of a run without an excerpt are all that it has of its tail.
            Some(_) if run.input.has_scanned_values() => {
                let tail = Tail::cut(&run.cube, &run.scan, run.tail.settings, None, progress)?;
                run.with_tail(Arc::new(tail)).measured(progress)
            }
            Some(damage) => Err(damage),
            // That of an early release opens even if its events can't be measured.
            None if run.input.has_scanned_values()
                && !run.tail.events.iter().any(Event::is_measured) =>
            {
                run.clone().measured(progress).or_else(|_| progress.check().map(|()| run))
            }
            None => Ok(run),
        }
    }

    /// For work that needs only the events: the input is not looked for if the run has their samples.
    pub fn open_events(folder: &Path, progress: &Progress) -> Result<Self> {
        let (run, _) = store::read(&Locked::new(folder)?, progress)?;
        if run.tail.rarest.is_some() { Ok(run) } else { Self::open(folder, progress) }
    }

    /// With the input at this path, which must have the run's values or its very bytes.
    pub fn locate(&self, path: &Path, progress: &Progress) -> Result<Self> {
        input::locate(self, path, progress)
    }

    /// The error of work that needs the values that were scanned, if they are not at hand.
    pub fn require_input(&self) -> Result<()> {
        self.input.has_scanned_values().then_some(()).ok_or_else(|| self.no_input())
    }

    fn no_input(&self) -> Error {
        Error::NoInput { path: self.cube.path.clone(), has_changed: self.input.reads_differently() }
    }

    /// Fails if the input was written to since it was checked, so that no new value joins the old.
    fn check_untouched(&self) -> Result<()> {
        let stamp = self.record.stamp.as_ref().filter(|_| self.input.has_scanned_values());
        if stamp.map_or(Ok(true), |stamp| stamp.is_current(&self.cube.files))? {
            return Ok(());
        }
        Err(Error::file(&self.cube.path, "it has been written to. Open the run again."))
    }

    /// Whether this tail is within what can be had without reading the input, or that is at hand.
    pub fn can_cut(&self, settings: TailSettings) -> bool {
        self.input.has_scanned_values() || self.tail.holds(&self.scan, settings)
    }

    /// With another tail.
    pub fn cut(&self, settings: TailSettings, progress: &Progress) -> Result<Self> {
        if settings == self.tail.settings {
            return Ok(self.clone());
        } else if !self.tail.holds(&self.scan, settings) {
            self.require_input()?;
            self.check_untouched()?;
        }
        let tail = Tail::cut(&self.cube, &self.scan, settings, Some(&self.tail), progress)?;
        Ok(self.with_tail(Arc::new(catalogue::measure(self, tail, progress)?)))
    }

    /// With a tail that was cut from this run's scan.
    pub fn with_tail(&self, tail: Arc<Tail>) -> Self {
        let mut run = self.clone();
        run.home.is_behind |= !Arc::ptr_eq(&tail, &self.tail);
        Self { tail, ..run }
    }

    pub fn with_marks(self, marks: Marks) -> Self {
        Self { marks, ..self }
    }

    /// Returns the place of the mark. Of an event's several marks, none is changed.
    pub fn mark(&mut self, target: Target, change: Change) -> Result<Pixel> {
        let (map, count) = (&self.scan.map, self.tail.events.len());
        let pixel = match target {
            Target::Event(event) if event >= count => {
                return Err(Error::invalid(format!(
                    "it has {count} events, so no event {}.",
                    event + 1
                )));
            }
            Target::Event(event) => {
                let marked = self.marks.on_event(map, &self.tail, event);
                let says_so = |mark: &&&Mark| {
                    change.verdict.is_none_or(|verdict| verdict == mark.verdict)
                        && change.note.as_ref().is_none_or(|note| *note == mark.note)
                };
                if let Some(same) = marked.0.iter().find(says_so) {
                    return Ok(same.pixel);
                } else if marked.0.len() > 1 && change.verdict == Some(None) {
                    return Err(several_marks(event, &marked));
                }
                self.marks.place_for(map, &self.tail, event)?
            }
            Target::Place(pixel)
                if self.cube.extent().holds(pixel) || !self.marks.at(pixel).0.is_empty() =>
            {
                pixel
            }
            Target::Place(Pixel { t, y, x }) => {
                return Err(Error::invalid(format!("x {x}, y {y}, t {t} is outside its map.")));
            }
        };
        self.marks.change(pixel, change);
        Ok(pixel)
    }

    /// The usual range of each feature; `None` if it is not stored and the input is not at hand.
    pub fn typical(&self, progress: &Progress) -> Result<Option<Typical>> {
        match &self.excerpt.typical {
            None if self.input.is_at_hand() => {
                Typical::find(&self.cube, &self.scan, progress).map(Some)
            }
            stored => Ok(stored.clone()),
        }
    }

    /// The quiet Sun that stands for the whole observation, or without the input the one that it stored.
    pub fn reference(&self, area: &QuietArea, progress: &Progress) -> Result<Arc<QuietSun>> {
        let sizing = self.scan.model.features.sizing(&self.cube);
        let find = || QuietSun::of_observation(&self.cube, area, &sizing, progress).map(Arc::new);
        match self.reference.get() {
            _ if *area != QuietArea::Automatic => find(),
            _ if !self.input.is_at_hand() => {
                self.excerpt.kept_quiet_sun().ok_or_else(|| self.no_input())
            }
            Some(known) => Ok(Arc::clone(known)),
            None => find().map(|found| Arc::clone(self.reference.get_or_init(|| found))),
        }
    }

    /// The one in which the first event stands out most or, of Stokes parameters, the first scanned.
    pub fn leading_channel(&self) -> usize {
        self.excerpt
            .image_near(0)
            .map_or(self.scan.model.features.planes[0].channel, |at| at.channel)
    }

    pub fn is_scored(&self, pixel: Pixel) -> bool {
        self.scan.map.at(pixel).is_ok_and(|log_p| !log_p.is_nan())
    }

    pub fn can_explain(&self, pixel: Pixel) -> bool {
        self.is_scored(pixel) && (self.input.is_at_hand() || self.explain(pixel).is_ok())
    }

    /// Beside the ordinary pixels that are most like it or, without the input, those that it stored.
    pub fn explain(&self, pixel: Pixel) -> Result<Explanation> {
        let Self { cube, scan, tail, .. } = self;
        if self.input.is_at_hand() {
            // It is not cancelled with the work on one pixel, since the next would only begin again.
            let draw = || Ordinary::draw(cube, scan, &Progress::default());
            let ordinary = self.ordinary.get_or_init(draw).as_ref().map_err(Error::clone)?;
            return ordinary.explain(cube, scan, pixel);
        }
        let sample = tail.sample_at(&scan.map, pixel).map(|sample| sample.to_vec());
        let explanation = sample.and_then(|it| self.excerpt.explain(it, &scan.model.features));
        explanation.ok_or_else(|| self.no_input())
    }

    /// The marked places that are in no event.
    pub fn marked_outside(&self) -> Result<Vec<RarePixel>> {
        let Self { cube, scan, tail, marks, .. } = self;
        let entry = |pixel| match tail.find(&scan.map, pixel) {
            Some(&spike) => Ok(RarePixel { pixel, ..spike }),
            None => Ok(RarePixel::at(cube, scan, pixel, scan.map.at(pixel)?)),
        };
        marks.outside(&scan.map, tail).into_iter().map(entry).collect()
    }

    /// The folder that it was opened from or last saved to.
    pub fn folder(&self) -> &Path {
        &self.home.folder
    }

    /// Copies of the tables that the user had edited, and that the last save wrote anew.
    pub fn kept_edits(&self) -> &[PathBuf] {
        &self.home.kept_edits
    }

    /// Stores the changes to its tail and its marks, and takes in those that others made to the marks.
    pub fn save(&mut self, progress: &Progress) -> Result<()> {
        self.renew_excerpt(progress)?;
        store::update(self)
    }

    /// The second half of that, which writes nothing.
    pub fn take_in_marks(&mut self) -> Result<()> {
        store::take_in_marks(self)
    }

    /// Stores all of it in a folder, which becomes its own. Marks of the same observation that are
    /// there are joined to its own. Returns where those of other data were set aside.
    pub fn save_as(
        &mut self,
        folder: &Path,
        replace: Replace,
        progress: &Progress,
    ) -> Result<Option<PathBuf>> {
        self.renew_excerpt(progress)?;
        store::create(self, folder, replace, None, progress)
    }

    /// Takes over the marks of a run of the same cube, as a new scan does in the window.
    pub fn succeed(&mut self, earlier: &Self) {
        self.home.seen = self.home.seen.joined(&earlier.home.seen, &Marks::default());
        self.marks = earlier.marks.joined(&self.marks, &earlier.home.seen);
    }

    pub(super) fn renew_excerpt(&mut self, progress: &Progress) -> Result<()> {
        let is_lacking =
            |pixel| self.cube.extent().holds(pixel) && !self.excerpt.has_spectra(&self.cube, pixel);
        let is_due = self.home.is_behind || self.marks.0.iter().any(|mark| is_lacking(mark.pixel));
        if !is_due || !self.input.has_scanned_values() {
            return Ok(());
        }
        let lacks_events = self.excerpt.image_near(0).is_none()
            || self.tail.pixels.iter().any(|rare| is_lacking(rare.pixel));
        match self.check_untouched().and_then(|()| excerpt::take(self, progress)) {
            Ok(excerpt) => (self.excerpt, self.home.is_behind) = (Arc::new(excerpt), true),
            Err(error) if lacks_events => return Err(error),
            // The one that it has will do, if the input has gone since.
            Err(_) => progress.check()?,
        }
        Ok(())
    }

    /// Every file that it was made from, where it is and where it was.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let wavelengths = self.record.settings.open.wavelengths.iter().map(Path::new);
        let recorded =
            self.record.files().chain(wavelengths).chain(self.scan.settings.model.path());
        recorded
            .chain([&*self.cube.path])
            .map(Path::to_owned)
            .chain(self.cube.files.clone())
            .collect()
    }

    /// What every figure and export records: the version, the inputs' names, the settings and the seed.
    pub fn provenance(&self) -> serde_json::Value {
        let record = Record::clone(&self.record).brought_up_to(&self.scan, self.tail.settings);
        let mut provenance = record.provenance();
        if self.input == (Input::OtherValues { are_shown: true }) {
            provenance["input_has_changed"] = true.into();
        }
        provenance
    }

    /// The version of Sunsift that scanned.
    pub fn version(&self) -> &str {
        &self.record.sunsift_version
    }

    /// The files to open for a new scan, and how.
    pub fn source(&self) -> (Vec<PathBuf>, OpenOptions) {
        let files = input::open(&self.record, &self.cube.path).map(|cube| cube.files);
        let options = OpenOptions {
            variable: self.record.cube.options.variable.clone(),
            turned_round: false,
            ..self.record.settings.open.clone()
        };
        (files.unwrap_or_else(|_| vec![self.cube.path.clone()]), options)
    }
}
