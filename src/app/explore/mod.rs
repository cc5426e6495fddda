//! The Explore view of a cube: its state, and the jobs that keep up with that state.

mod action;
mod compare;
mod curve;
mod data_panel;
mod display;
mod events;
mod explanation;
mod exporting;
mod histogram;
pub mod keys;
mod layout;
mod lists;
mod maps;
mod marking;
mod preview;
mod results;
mod saving;
mod scan_form;
mod scatter;
mod spectrum;
mod time_plots;
mod view;

use std::collections::HashSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use ndarray::Array2;

pub use self::action::{Action, Toggle};
pub use self::compare::Against;
use self::compare::Checks;
use self::display::Picture;
use self::preview::Preview;
use self::results::{Results, Wanted};
pub use self::saving::Saved;
use self::saving::{Saving, Work};
use self::scan_form::ScanForm;
use self::time_plots::History;
use self::view::{List, Pin, PixelPlot, VelocityAxis, View};
use super::derived::Derived;

use super::open_form::OpenForm;
use crate::Result;
use crate::data::formats::fits::Header;
use crate::data::{Cube, Pixel};
use crate::features::Features;
use crate::job::{Job, Progress};
use crate::rare::{Cut, Draft, Excerpt, ImageAt, Input, QuietArea, QuietSun, Run, Scanned};
use crate::render::{Raster, Reduction};

type QuietSunAndMask = (Arc<QuietSun>, Arc<Raster>);

pub struct Explore {
    cube: Arc<Cube>,
    /// Empty until there is a run.
    excerpt: Arc<Excerpt>,
    input: Input,
    form: OpenForm,
    scan_form: ScanForm,
    /// Where a scan is kept until it is saved; `None` if there is nothing to scan.
    draft: Option<Arc<Draft>>,
    has_stopped_scan: bool,
    scanning: Option<Job<Scanned>>,
    /// From the start of a scan until its finished map is on show.
    preview: Option<Preview>,
    /// What spectra are normalised by: the scanned features or, before a scan, the first channel.
    sized_by: Arc<Features>,
    results: Option<Results>,
    checks: Checks,
    work: Work,
    saving: Option<Saving>,
    /// That of the run which a new scan follows.
    earlier_folder: Option<PathBuf>,

    view: View,
    last_played: Instant,
    hovered: Option<Pixel>,
    /// The columns and rows on the screen; `None` while all are.
    visible_px: Option<[Range<usize>; 2]>,
    /// Peaks of the events that have been looked at.
    visited: HashSet<Pixel>,
    has_just_marked: bool,
    /// The one of an event's several marks that the user is changing, or a mark in no event.
    chosen_mark: Option<Pixel>,
    /// Once the tail is ready.
    shows_first_event: bool,
    similar_to: Option<Pixel>,

    image: Derived<ImageAt, Picture>,
    quiet: Derived<(QuietArea, Arc<Features>), QuietSunAndMask>,
    /// Of the pinned pixels and the one under the pointer, as (channel, wavelength).
    spectra: Derived<Vec<Pixel>, Vec<(Pixel, Array2<f32>)>>,
    /// Of the pinned places (x, y), while a plot needs them.
    histories: Derived<Vec<[usize; 2]>, Vec<History>>,
}

impl Explore {
    pub fn new(cube: Arc<Cube>, form: OpenForm, draft: Option<Draft>) -> Self {
        Self::with_excerpt(cube, Arc::default(), form, draft)
    }

    fn with_excerpt(
        cube: Arc<Cube>,
        excerpt: Arc<Excerpt>,
        form: OpenForm,
        draft: Option<Draft>,
    ) -> Self {
        let stopped = draft.as_ref().and_then(Draft::stopped_scan);
        Self {
            form: form.showing(&cube),
            view: View::suited_to(&cube, &excerpt),
            sized_by: Arc::new(Features::whole_spectra(&cube, 0..1)),
            cube,
            excerpt,
            input: Input::Same,
            has_stopped_scan: stopped.is_some(),
            scan_form: stopped.as_ref().map(ScanForm::of).unwrap_or_default(),
            draft: draft.map(Arc::new),
            scanning: None,
            preview: None,
            results: None,
            checks: Checks::default(),
            work: Work::default(),
            saving: None,
            earlier_folder: None,
            last_played: Instant::now(),
            hovered: None,
            visible_px: None,
            visited: HashSet::new(),
            has_just_marked: false,
            chosen_mark: None,
            shows_first_event: false,
            similar_to: None,

            image: Derived::default(),
            quiet: Derived::default(),
            spectra: Derived::default(),
            histories: Derived::default(),
        }
    }

    pub fn of_run(run: Run, form: OpenForm, draft: Option<Draft>) -> Result<Self> {
        let kept = View::read(run.folder(), &run.cube)?;
        let mut explore = Self::with_excerpt(run.cube.clone(), run.excerpt.clone(), form, draft);
        explore.shows_first_event = kept.is_none();
        explore.view = kept.unwrap_or(explore.view);
        if !explore.has_stopped_scan {
            explore.scan_form = ScanForm::of(&run.scan.settings);
        }
        explore.checks = Checks::reopen(&explore.view.checks, &run);
        (explore.work.tail, explore.work.marks) = (run.tail.settings, run.marks.clone());
        explore.show_run(run);
        Ok(explore)
    }

    /// Makes ready to scan as this run did, and to take its place.
    pub fn follow(&mut self, run: &Run) {
        self.earlier_folder = Some(run.folder().to_owned());
        if self.results.is_none() {
            (self.scan_form, self.work.tail) =
                (ScanForm::of(&run.scan.settings), run.tail.settings);
        }
    }

    /// Call it every frame. Returns a save that the user asked for, once it is done.
    pub fn update(&mut self) -> Result<Option<Saved>> {
        self.play();
        if let Some(scanned) = Job::take_finished(&mut self.scanning) {
            self.take_scan(scanned.map(|scanned| scanned.run))?;
        }
        match (&mut self.preview, &self.results) {
            (Some(_), Some(results)) if self.scanning.is_none() && results.map.get().is_some() => {
                self.preview = None;
            }
            (Some(preview), _) => preview.update(&self.cube, self.view.plane.t)?,
            (None, _) => {}
        }
        self.follow_cube()?;
        let explained = self.explained_pixel();
        let Some(results) = &mut self.results else { return Ok(None) };
        let Work { tail, marks, .. } = &self.work;
        results.update(&Wanted {
            t: self.view.plane.t,
            tail: *tail,
            marks,
            explained,
            similar_to: self.similar_to,
            brightness: self.view.shows_scatter && self.checks.shown.is_none(),
        })?;
        let Some(saving) = &mut self.saving else { return Ok(None) };
        self.view.shows_scatter |= self.checks.update(results, self.view.plane.t, saving.home())?;
        self.view.checks = self.checks.listed(saving.home());
        let saved = saving.update(results, &mut self.work, &self.view)?;
        if saved.as_ref().is_some_and(|saved| saved.was_draft) && self.scanning.is_none() {
            self.draft.as_ref().inspect(|draft| draft.discard());
        }
        if results.tail().is_some() && std::mem::take(&mut self.shows_first_event) {
            self.apply(Action::SelectEvent(0));
            self.saving.iter_mut().for_each(|saving| saving.pass_over(&self.view));
        }
        Ok(saved)
    }

    fn take_scan(&mut self, scanned: Result<Run>) -> Result<()> {
        let mut run = scanned.inspect_err(|_| self.preview = None)?;
        let stored = run.marks.clone();
        if let Some(earlier) = &self.saving {
            run.succeed(&earlier.run().clone().with_marks(self.work.marks.clone()));
            let own = (!earlier.is_draft()).then(|| earlier.home().to_owned());
            self.earlier_folder = own.or(self.earlier_folder.take());
        }
        self.work.marks = run.marks.clone();
        self.checks.restart(&run.scan);
        self.show_run(run.with_marks(stored));
        self.shows_first_event = true;
        Ok(())
    }

    fn show_run(&mut self, run: Run) {
        let is_draft = self.draft.as_ref().is_some_and(|draft| draft.folder() == run.folder());
        self.sized_by = Arc::new(run.scan.model.features.sizing(&self.cube));
        (self.excerpt, self.input) = (run.excerpt.clone(), run.input.clone());
        self.saving = Some(Saving::of(run.clone(), is_draft, &self.view));
        (self.results, self.similar_to) = (Some(Results::new(run)), None);
    }

    /// Without the input, only the images that the run stored can be shown.
    fn image_at(&self) -> Option<ImageAt> {
        let ImageAt { t, .. } = self.view.plane;
        if self.input.is_at_hand() { Some(self.view.plane) } else { self.excerpt.image_near(t) }
    }

    fn has_spectra(&self, pixel: Pixel) -> bool {
        self.input.is_at_hand() || self.excerpt.has_spectra(&self.cube, pixel)
    }

    fn has_history(&self, Pixel { x, y, .. }: Pixel) -> bool {
        self.input.is_at_hand() || self.excerpt.has_history([x, y])
    }

    /// The map that is being filled in, once there is one.
    fn preview_picture(&self) -> Option<&Picture> {
        self.preview.as_ref()?.picture()
    }

    /// What is drawn on the maps: nothing of an earlier scan while a new map is being filled in.
    fn mapped_results(&self) -> Option<&Results> {
        self.results.as_ref().filter(|_| self.preview_picture().is_none())
    }

    /// A dragged threshold shows at once; a percentage must wait for its spikes to be counted.
    fn threshold(&self) -> Option<f32> {
        match self.work.tail.cut {
            Cut::Below(log_p) => Some(log_p),
            Cut::Percent(_) => Some(self.results.as_ref()?.tail()?.threshold),
        }
    }

    fn explained_pixel(&self) -> Option<Pixel> {
        let pixel = self.hovered.or(self.view.pins.last().map(|pin| pin.pixel));
        pixel.filter(|_| self.view.pixel_plot == PixelPlot::Explanation)
    }

    /// The quiet Sun's value in the image on show.
    fn quiet_level(&self) -> Option<f32> {
        Some(self.quiet.get()?.0.raw.profile[(self.view.plane.channel, self.view.plane.wavelength)])
    }

    fn follow_cube(&mut self) -> Result<()> {
        let shared = || (Arc::clone(&self.cube), Arc::clone(&self.excerpt));
        let Some(plane) = self.image_at() else { return Ok(()) };
        // Limits hold over time, so that frames can be compared.
        let same_but_for_time =
            self.image.key().is_some_and(|old| ImageAt { t: plane.t, ..*old } == plane);
        let levels =
            self.image.get().filter(|_| same_but_for_time).map(|image| Arc::clone(&image.levels));
        let (cube, excerpt) = shared();
        self.image.follow(plane, move |at, _| {
            Ok(Picture::new(&cube, excerpt.image(&cube, at)?, Reduction::Mean, levels))
        })?;

        let (cube, excerpt) = shared();
        let area = if self.input.is_at_hand() {
            self.view.quiet_area.clone()
        } else {
            QuietArea::Automatic
        };
        self.quiet.follow(
            (area, Arc::clone(&self.sized_by)),
            move |(area, features), progress| {
                let quiet = excerpt.quiet_sun(&cube, (plane.t, &area), &features, progress)?;
                let mask = quiet.mask.iter().map(|&quiet| f32::from(quiet)).collect();
                Ok((quiet, display::raster(&cube, mask, Reduction::Maximum)))
            },
        )?;

        let is_plotted =
            matches!(self.view.pixel_plot, PixelPlot::LightCurve | PixelPlot::WavelengthTime);
        let pins = self.view.pins.iter().map(|pin| pin.pixel);
        let places = pins.clone().filter(|&pixel| is_plotted && self.has_history(pixel));
        let places: Vec<_> = places.map(|pixel| [pixel.x, pixel.y]).collect();
        let pixels: Vec<_> =
            pins.chain(self.hovered).filter(|&pixel| self.has_spectra(pixel)).collect();
        let (cube, excerpt) = shared();
        self.histories.follow(places, move |places, progress| {
            let history = |place| Ok(History::of(&cube, excerpt.history(&cube, place, progress)?));
            places.into_iter().map(history).collect()
        })?;

        let (cube, excerpt) = shared();
        self.spectra.follow(pixels, move |pixels, _: &Progress| {
            pixels.into_iter().map(|pixel| Ok((pixel, excerpt.spectra(&cube, pixel)?))).collect()
        })
    }

    fn spectra_at(&self, pixel: Pixel) -> Option<&Array2<f32>> {
        self.spectra.get()?.iter().find_map(|(at, spectra)| (*at == pixel).then_some(spectra))
    }

    fn is_on(&self, switch: Toggle) -> bool {
        self.view.switches.contains(&switch)
    }

    pub fn is_busy(&self) -> bool {
        let loading = self.image.is_busy() || self.quiet.is_busy() || self.spectra.is_busy();
        loading
            || self.histories.is_busy()
            || self.is_writing()
            || self.scanning.is_some()
            || self.checks.is_busy()
            || self.results.as_ref().is_some_and(Results::is_busy)
    }

    pub fn can_save(&self) -> bool {
        self.results.is_some()
    }

    pub fn is_scanning(&self) -> bool {
        self.scanning.is_some()
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.saving.as_ref().is_some_and(|saving| saving.would_lose(&self.work))
    }

    /// Whether the run folder has yet to catch up with the window.
    pub fn is_writing(&self) -> bool {
        self.saving.as_ref().is_some_and(|saving| {
            saving.is_writing(&self.work, &self.view) || self.checks.is_writing(saving.home())
        })
    }

    /// Where the run is, or the one that it follows, or else a name that is free.
    pub fn run_folder(&self) -> PathBuf {
        let own = self.saving.as_ref().filter(|saving| !saving.is_draft());
        let known = own.map(|saving| saving.home().to_owned()).or(self.earlier_folder.clone());
        known.unwrap_or_else(|| saving::free_folder(&self.cube.path))
    }

    pub fn header(&self) -> &Header {
        self.cube.header()
    }

    pub fn form(&self) -> &OpenForm {
        &self.form
    }
}
