//! What the Explore view's panels share, and the jobs that keep up with it. Each part has its own
//! type of action.

mod check;
mod checks;
mod context;
mod exporting;
mod feed;
mod observation;
mod open_run;
mod quiet;
mod results;
mod saving;
mod scan_form;
mod scanner;
mod triage;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

pub use self::check::Check;
pub use self::checks::{Against, CheckAction, Checks};
use self::context::ContextFeed;
pub use self::exporting::figure_settings;
pub use self::feed::Picture;
pub use self::observation::Observation;
pub use self::open_run::{OpenRun, SaveAction};
pub use self::results::Results;
pub use self::saving::Saved;
pub use self::scan_form::{Part, Purpose, ScanForm};
pub use self::scanner::{ScanAction, Scanner};
pub use self::triage::{Triage, TriageAction};
pub use self::view::{CONTEXT, Drawing, List, MapPlot, Toggle, View, ViewAction};
use crate::Result;
use crate::data::{Cube, Pixel, WavelengthRange};
use crate::features::Area;
use crate::plot::maps::Ranges;
use crate::plot::{Plot, Source};
use crate::rare::{Draft, Run, TailSettings};

pub struct Document {
    pub observation: Observation,
    pub view: View,
    pub context: ContextFeed,
    pub hovered: Option<Pixel>,
    /// The columns and rows of the maps that are on the screen; `None` while all are.
    pub visible: Option<Ranges>,
    pub scanner: Scanner,
    pub open: Option<OpenRun>,
    /// That of the run which a new scan follows.
    earlier_folder: Option<PathBuf>,
}

impl Document {
    pub fn new(cube: Arc<Cube>, draft: Option<Draft>) -> Self {
        Self::of_source(cube.into(), draft)
    }

    fn of_source(source: Source, draft: Option<Draft>) -> Self {
        let view = View::suited_to(&source);
        Self {
            observation: Observation::new(source, &view),
            view,
            context: ContextFeed::default(),
            hovered: None,
            visible: None,
            scanner: Scanner::new(draft),
            open: None,
            earlier_folder: None,
        }
    }

    pub fn of_run(run: Run, draft: Option<Draft>) -> Result<Self> {
        let kept = View::read(run.folder(), &run.cube)?;
        let mut document = Self::of_source((&run).into(), draft);
        if !document.scanner.has_stopped_scan {
            document.scanner.repeat(&run);
        }
        let (is_new, is_draft) = (kept.is_none(), document.scanner.is_draft(&run));
        if let Some(kept) = kept {
            document.view = kept.with_what_is_at_hand(&document.view, &run);
        }
        document.open = Some(OpenRun::new(run, is_draft, &mut document.view, is_new));
        Ok(document)
    }

    /// Makes ready to scan as this run did, and to take its place.
    pub fn follow(&mut self, run: &Run) {
        self.earlier_folder = Some(run.folder().to_owned());
        if self.open.is_none() {
            self.scanner.repeat(run);
        }
    }

    pub fn source(&self) -> &Source {
        &self.observation.scene.source
    }

    /// What is drawn on the maps: nothing of an earlier scan while a new map is being filled in.
    pub fn mapped(&self) -> Option<&OpenRun> {
        self.open.as_ref().filter(|_| self.scanner.preview().is_none())
    }

    /// With the tail on show and the marks.
    pub fn run(&self) -> Option<Run> {
        self.open.as_ref().map(OpenRun::run)
    }

    /// Call it every frame. Returns a save that the user asked for, once it is done.
    pub fn update(&mut self) -> Result<Option<Saved>> {
        let has_map = self.open.as_ref().is_some_and(|open| open.results.map.picture().is_some());
        let cube = Arc::clone(&self.source().cube);
        if let Some(run) = self.scanner.update(&cube, self.view.plane.t, has_map)? {
            let is_draft = self.scanner.is_draft(&run);
            let earlier = self.open.take();
            self.earlier_folder =
                earlier.as_ref().and_then(OpenRun::own_folder).or(self.earlier_folder.take());
            self.open = Some(OpenRun::after(earlier, run, is_draft, &mut self.view));
        }
        let saved = self.open.as_mut().map(|open| open.update(&mut self.view)).transpose();
        let range = self.view.range.unwrap_or(self.whole_range());
        self.observation.update(self.open.as_ref(), &self.view, range, self.hovered)?;
        self.context.update(&self.observation.scene.source, &self.view, self.visible.as_ref())?;
        let saved = saved?.flatten();
        if saved.as_ref().is_some_and(|saved| saved.was_draft) && self.scanner.progress().is_none()
        {
            self.scanner.discard_draft();
        }
        Ok(saved)
    }

    /// What the spectrum shows before it is zoomed.
    pub fn whole_range(&self) -> WavelengthRange {
        self.scanner.form.plotted_range(&self.source().cube)
    }

    pub fn look(&mut self, action: ViewAction) {
        let cube = Arc::clone(&self.source().cube);
        // The events' velocities follow the rest wavelength.
        if let (ViewAction::SetVelocityAxis(axis), Some(OpenRun { results, .. })) =
            (&action, &mut self.open)
        {
            let tail = TailSettings { rest_angstrom: axis.rest_angstrom, ..results.work.tail };
            results.work.tail = if results.run.can_cut(tail) { tail } else { results.work.tail };
        }
        match action {
            ViewAction::Hover(pixel) => self.hovered = pixel,
            ViewAction::SetVisible(ranges) => self.visible = ranges,
            ViewAction::SwitchNormalising => {
                self.view.normalised = Some(!self.observation.scene.normalised)
            }
            ViewAction::Draw(rectangle) if self.scanner.form.drawing.is_some() => {
                self.scanner.form.set_rectangle(rectangle, cube.extent().is_stare())
            }
            action => self.view.apply(action, &cube),
        }
    }

    pub fn scan(&mut self, action: ScanAction) {
        let (cube, was_picking) = (Arc::clone(&self.source().cube), self.scanner.form.is_picking);
        let (is_start, range) = (matches!(action, ScanAction::Start), self.whole_range());
        match action {
            ScanAction::Start => {
                let tail = self.open.as_ref().map(|open| open.results.work.tail);
                self.scanner.start(&cube, tail, &self.view);
            }
            ScanAction::Escape if self.is_drawing() => {
                (self.scanner.form.drawing, self.view.drawing) = (None, None)
            }
            ScanAction::Escape | ScanAction::Cancel => {
                self.scanner.cancel();
                self.open.iter_mut().for_each(|open| open.checks.cancel());
            }
            ScanAction::SetForm(form) => self.scanner.form = *form,
            ScanAction::UseModel(path) => self.scanner.form.model = Some(path),
            ScanAction::UseMask(purpose, path) => {
                let part = &mut self.scanner.form.parts[purpose as usize];
                *part = Part {
                    area: Area { frames: part.area.frames, ..Area::default() },
                    mask: Some(path),
                };
            }
        }
        if self.whole_range() != range {
            self.view.range = None;
        }
        if self.scanner.form.is_picking {
            self.view.pixel_plot = Plot::Spectrum;
        } else if was_picking || is_start {
            let range = self.whole_range();
            self.view.plane.wavelength = self.observation.wavelength_within(range, self.view.plane);
        }
    }

    pub fn save(&mut self, action: SaveAction) {
        let Some(open) = &mut self.open else { return };
        if matches!(action, SaveAction::Discard) && open.own_folder().is_none() {
            self.scanner.discard_draft();
        }
        open.save(action);
    }

    /// Whether the next drag on a map marks something.
    pub fn is_drawing(&self) -> bool {
        self.scanner.form.drawing.is_some() || self.view.drawing.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.observation.is_busy()
            || self.context.is_busy()
            || self.is_writing()
            || self.scanner.progress().is_some()
            || self.open.as_ref().is_some_and(OpenRun::is_busy)
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.open.as_ref().is_some_and(OpenRun::would_lose_work)
    }

    /// Whether the run folder has yet to catch up with the window.
    pub fn is_writing(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.is_writing(&self.view))
    }

    /// Where the run is, or the one that it follows, or else a name that is free.
    pub fn run_folder(&self) -> PathBuf {
        let known =
            self.open.as_ref().and_then(OpenRun::own_folder).or(self.earlier_folder.clone());
        known.unwrap_or_else(|| saving::free_folder(&self.source().cube.path))
    }
}
