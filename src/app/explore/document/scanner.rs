//! The next scan, and the one that is under way with its map so far.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::feed::Picture;
use super::scan_form::{Purpose, ScanForm};
use super::view::View;
use crate::Result;
use crate::app::kit::Derived;
use crate::data::Cube;
use crate::job::{Job, Progress};
use crate::plot::maps::{Levels, LogP, ScaleKind, Sheet};
use crate::rare::{Draft, Filling, FirstLook, ImageAt, Run, Scanned, TailSettings};

pub struct Scanner {
    pub form: ScanForm,
    pub has_stopped_scan: bool,
    /// Where a scan is kept until it is saved; `None` if there is nothing to scan.
    draft: Option<Arc<Draft>>,
    /// For a scan that follows no open run.
    tail: TailSettings,
    job: Option<Job<Scanned>>,
    /// From the start of a scan until its finished map is on show.
    preview: Option<Preview>,
}

#[derive(Clone)]
pub enum ScanAction {
    Start,
    /// The scan, or a check.
    Cancel,
    /// Ends a drawing or, with none, cancels.
    Escape,
    SetForm(Box<ScanForm>),
    UseModel(PathBuf),
    UseMask(Purpose, PathBuf),
}

#[derive(Default)]
struct Preview {
    filling: Arc<Filling>,
    first_look: Arc<OnceLock<FirstLook>>,
    /// By frame, by how often that has changed, and by whether there is a first look.
    picture: Derived<(usize, usize, bool), Option<Picture>>,
}

impl Scanner {
    pub fn new(draft: Option<Draft>) -> Self {
        let stopped = draft.as_ref().and_then(Draft::stopped_scan);
        Self {
            form: stopped.as_ref().map(ScanForm::of).unwrap_or_default(),
            has_stopped_scan: stopped.is_some(),
            draft: draft.map(Arc::new),
            tail: TailSettings::default(),
            job: None,
            preview: None,
        }
    }

    /// Takes over a run's settings.
    pub fn repeat(&mut self, run: &Run) {
        (self.form, self.tail) = (ScanForm::of(&run.scan.settings), run.tail.settings);
    }

    /// The frame on show is scored first. Without the `tail` of an open run, a first look comes before.
    pub fn start(&mut self, cube: &Arc<Cube>, tail: Option<TailSettings>, view: &View) {
        let Some(draft) = self.draft.clone() else { return };
        let wants_look = tail.is_none() && !self.has_stopped_scan;
        (self.has_stopped_scan, self.form.is_picking, self.form.drawing) = (false, false, None);
        let (cube, form, tail) = (Arc::clone(cube), self.form.clone(), tail.unwrap_or(self.tail));
        let preview = self.preview.insert(Preview::default());
        let (filling, first_look) = (Arc::clone(&preview.filling), Arc::clone(&preview.first_look));
        filling.look_at(view.plane.t);
        let rest = view.velocity.rest_angstrom;
        self.job = Some(Job::spawn(move |progress| {
            let settings = form.settings(&cube)?;
            // One that was typed for another line is left behind.
            let suits = |&rest: &f64| {
                cube.wavelengths.check_rest(Some(rest), &settings.selection.ranges).is_ok()
            };
            let tail = TailSettings { rest_angstrom: rest.filter(suits), ..tail };
            // What stops it will stop the scan too, which then says so.
            if wants_look
                && let Ok(Some(look)) = FirstLook::of(&cube, &settings, &progress.unwatched())
            {
                first_look.get_or_init(|| look);
            }
            draft.scan(cube, (settings, tail), &filling, progress)
        }));
    }

    pub fn cancel(&mut self) {
        (self.job, self.preview) = (None, None);
    }

    /// Call it every frame. Returns a scan that has just finished. `has_map` says whether the open
    /// run's map is ready to be shown.
    pub fn update(&mut self, cube: &Arc<Cube>, t: usize, has_map: bool) -> Result<Option<Run>> {
        if let Some(scanned) = Job::take_finished(&mut self.job) {
            return Ok(Some(scanned.inspect_err(|_| self.preview = None)?.run));
        }
        self.preview.take_if(|_| has_map && self.job.is_none());
        let Some(Preview { filling, first_look, picture }) = &mut self.preview else {
            return Ok(None);
        };
        filling.look_at(t);
        // A picture that is being painted is finished first, or a large one never would be.
        let key = picture.asked().copied().filter(|_| picture.is_busy());
        let key = key.unwrap_or((t, filling.changes(), first_look.get().is_some()));
        let (cube, filling, first_look) = (cube.clone(), filling.clone(), first_look.clone());
        let paint = move |(t, ..): (usize, usize, bool), _: &Progress| {
            let (mut has_begun, pixels) = (false, cube.extent().frame_pixels());
            let values = Sheet::of(&cube).join(t, |t| {
                let early =
                    |FirstLook { map, .. }: &FirstLook| map.frame(t.min(map.extent.frames - 1));
                let frame = filling.frame(t).transpose().or_else(|| first_look.get().map(early));
                let frame = frame.transpose()?.inspect(|_| has_begun = true);
                Ok(frame.unwrap_or_else(|| vec![f32::NAN; pixels]))
            })?;
            Ok(has_begun.then(|| {
                let levels = Levels::of(ScaleKind::Rarity, &cube.clone().into(), &values);
                Picture::new(&LogP, &cube, ImageAt { t, ..ImageAt::default() }, values, levels)
            }))
        };
        picture.follow(key, paint).map(|()| None)
    }

    /// While a scan is under way.
    pub fn progress(&self) -> Option<&Progress> {
        self.job.as_ref().map(Job::progress)
    }

    pub fn first_look(&self) -> Option<&FirstLook> {
        self.preview.as_ref()?.first_look.get()
    }

    pub fn shows_first_look(&self) -> bool {
        self.preview.as_ref().and_then(|it| it.picture.key()).is_some_and(|key| key.1 == 0 && key.2)
    }

    /// The first look's map, or the one that is being filled in, once scoring has begun.
    pub fn preview(&self) -> Option<&Picture> {
        self.preview.as_ref()?.picture.get()?.as_ref()
    }

    pub fn is_draft(&self, run: &Run) -> bool {
        self.draft.as_ref().is_some_and(|draft| draft.folder() == run.folder())
    }

    /// Whether a crash would lose a scan that is not saved.
    pub fn is_at_risk(&self) -> bool {
        self.draft.as_ref().is_some_and(|draft| draft.is_temporary())
    }

    pub fn discard_draft(&self) {
        self.draft.iter().for_each(|draft| draft.discard());
    }
}
