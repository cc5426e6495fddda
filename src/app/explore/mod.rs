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
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use ndarray::Array2;

pub use self::action::{Action, Toggle};
pub use self::compare::Against;
use self::compare::Checks;
use self::display::Picture;
use self::preview::Preview;
use self::results::{Results, Wanted};
use self::saving::{Saving, Work};
use self::scan_form::ScanForm;
use self::time_plots::History;
use self::view::{List, Pin, PixelPlot, Plane, VelocityAxis, View};
use super::derived::Derived;

use super::open_form::OpenForm;
use crate::Result;
use crate::data::formats::fits::Header;
use crate::data::{Cube, Pixel};
use crate::features::Features;
use crate::job::{Job, Progress};
use crate::rare::{Cut, Marks, QuietArea, QuietSun, Run, Scan, Scanner, TailSettings};
use crate::render::{Raster, Reduction};

pub struct Explore {
    cube: Arc<Cube>,
    form: OpenForm,
    scan_form: ScanForm,
    scanner: Arc<Scanner>,
    scanning: Option<Job<Scan>>,
    /// From the start of a scan until its finished map is on show.
    preview: Option<Preview>,
    /// What spectra are normalised by: the scanned features or, before a scan, the first channel.
    sized_by: Arc<Features>,
    results: Option<Results>,
    checks: Checks,
    work: Work,
    saving: Saving,

    view: View,
    last_played: Instant,
    hovered: Option<Pixel>,
    /// The columns and rows on the screen; `None` while all are.
    visible_px: Option<[Range<usize>; 2]>,
    /// Peaks of the events that have been looked at.
    visited: HashSet<Pixel>,
    has_just_marked: bool,
    /// Once the tail is ready.
    shows_first_event: bool,
    similar_to: Option<Pixel>,

    image: Derived<Plane, Picture>,
    quiet: Derived<(QuietArea, Arc<Features>), (QuietSun, Arc<Raster>)>,
    /// Of the pinned pixels and the one under the pointer, as (channel, wavelength).
    spectra: Derived<Vec<Pixel>, Vec<(Pixel, Array2<f32>)>>,
    /// Of the pinned places (x, y), while a plot needs them.
    histories: Derived<Vec<[usize; 2]>, Vec<History>>,
}

impl Explore {
    pub fn new(cube: Cube, form: OpenForm) -> Self {
        Self {
            form: form.showing(&cube),
            view: View::suited_to(&cube),
            sized_by: Arc::new(Features::whole_spectra(&cube, 0..1)),
            cube: Arc::new(cube),
            scan_form: ScanForm::default(),
            scanner: Arc::default(),
            scanning: None,
            preview: None,
            results: None,
            checks: Checks::default(),
            work: Work {
                tail: TailSettings::default(),
                marks: Marks::default(),
                figures: Vec::new(),
            },
            saving: Saving::default(),
            last_played: Instant::now(),
            hovered: None,
            visible_px: None,
            visited: HashSet::new(),
            has_just_marked: false,
            shows_first_event: false,
            similar_to: None,

            image: Derived::default(),
            quiet: Derived::default(),
            spectra: Derived::default(),
            histories: Derived::default(),
        }
    }

    pub fn of_run(run: Run, folder: &Path, form: OpenForm) -> Result<Self> {
        let Run { cube, scan, tail, marks } = run;
        let (kept, work) = (View::read(folder, &cube)?, Work { tail, marks, figures: Vec::new() });
        let mut explore = Self::new(cube, form);
        let scan_form = ScanForm::of(&scan.settings);
        let view = kept.clone().unwrap_or(explore.view.clone());
        let scan = Arc::new(scan);
        let checks = Checks::reopen(folder, &view.checks, &explore.cube, &scan);
        explore.show_scan(scan);
        Ok(Self {
            scan_form,
            checks,
            saving: Saving::opened(folder, work.clone(), view.clone()),
            shows_first_event: kept.is_none(),
            work,
            view,
            ..explore
        })
    }

    /// Call it every frame. Returns the folder of a save that has just finished.
    pub fn update(&mut self) -> Result<Option<PathBuf>> {
        self.play();
        if let Some(scan) = Job::take_finished(&mut self.scanning) {
            let scan = scan.inspect_err(|_| self.preview = None)?;
            self.checks.restart(&scan);
            self.show_scan(Arc::new(scan));
            self.saving.detach();
            self.shows_first_event = true;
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
        self.view.shows_scatter |=
            self.checks.update(results, self.view.plane.t, self.saving.home())?;
        self.view.checks = self.checks.listed(self.saving.home());
        let saved = self.saving.update(&self.cube, results, &self.work, &self.view)?;
        if results.tail().is_some() && std::mem::take(&mut self.shows_first_event) {
            self.apply(Action::SelectEvent(0));
            self.saving.pass_over(&self.view);
        }
        Ok(saved)
    }

    fn show_scan(&mut self, scan: Arc<Scan>) {
        self.sized_by = Arc::new(match scan.model.features.is_spectrum() {
            true => scan.model.features.clone(),
            false => Features::whole_spectra(&self.cube, 0..1),
        });
        (self.results, self.similar_to) = (Some(Results::new(&self.cube, scan)), None);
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
        let (cube, plane) = (Arc::clone(&self.cube), self.view.plane);
        // Limits hold over time, so that frames can be compared.
        let same_but_for_time =
            self.image.key().is_some_and(|old| Plane { t: plane.t, ..*old } == plane);
        let levels =
            self.image.get().filter(|_| same_but_for_time).map(|image| Arc::clone(&image.levels));
        self.image.follow(plane, move |Plane { t, channel, wavelength }, _| {
            let (values, _) = cube.plane(t, channel, wavelength)?.into_raw_vec_and_offset();
            Ok(Picture::new(&cube, values, Reduction::Mean, levels))
        })?;

        let cube = Arc::clone(&self.cube);
        self.quiet.follow(
            (self.view.quiet_area.clone(), Arc::clone(&self.sized_by)),
            move |(area, features), progress| {
                let quiet = QuietSun::find(&cube, plane.t, &area, &features, progress)?;
                let mask = quiet.mask.iter().map(|&quiet| f32::from(quiet)).collect();
                Ok((quiet, display::raster(&cube, mask, Reduction::Maximum)))
            },
        )?;

        let is_plotted =
            matches!(self.view.pixel_plot, PixelPlot::LightCurve | PixelPlot::WavelengthTime);
        let places =
            self.view.pins.iter().filter(|_| is_plotted).map(|pin| [pin.pixel.x, pin.pixel.y]);
        let cube = Arc::clone(&self.cube);
        self.histories.follow(places.collect(), move |places: Vec<_>, progress| {
            places.into_iter().map(|place| History::read(&cube, place, progress)).collect()
        })?;

        let cube = Arc::clone(&self.cube);
        let pixels = self.view.pins.iter().map(|pin| pin.pixel).chain(self.hovered).collect();
        self.spectra.follow(pixels, move |pixels: Vec<Pixel>, _: &Progress| {
            pixels.into_iter().map(|pixel| Ok((pixel, cube.spectra(pixel)?))).collect()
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

    pub fn has_unsaved_work(&self) -> bool {
        self.results.is_some() && self.saving.would_lose(&self.work)
    }

    /// Whether the run folder has yet to catch up with the window.
    pub fn is_writing(&self) -> bool {
        self.saving.is_busy()
            || self.saving.is_behind(&self.work, &self.view)
            || self.checks.is_writing(self.saving.home())
    }

    /// Where the run is, or a suggestion for it.
    pub fn run_folder(&self) -> PathBuf {
        self.saving.folder.clone().unwrap_or_else(|| {
            let name = format!("{}-run", self.cube.path.file_stem().unwrap_or_default().display());
            std::env::current_dir().unwrap_or_default().join(name)
        })
    }

    pub fn header(&self) -> &Header {
        self.cube.header()
    }

    pub fn form(&self) -> &OpenForm {
        &self.form
    }
}
