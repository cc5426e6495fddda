//! The Review view of a screening folder: its state, and the jobs that keep up with that state.

mod action;
mod cache;
mod controls;
mod dates;
mod distribution;
mod evaluation;
mod forms;
mod grid;
mod inspector;
pub mod keys;
mod layout;
mod method_forms;
mod model_change;
mod timeline;
mod viewer;
mod writing;

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use eframe::egui::{ColorImage, Context, TextureHandle, TextureOptions};

pub use self::action::Action;
use self::action::Step;
use self::cache::Cache;
use self::evaluation::Evaluated;
pub use self::forms::{Ask, Form};
use self::timeline::Timeline;
use self::writing::Written;
use super::command::Commands;
use super::derived::Derived;
use super::export::Material;
use super::image_frame::Viewport;
use crate::Result;
use crate::figure::{FigureSettings, Kind};
use crate::job::Job;
use crate::render::GreyLevels;
use crate::screen::evaluation::Subset;
use crate::screen::{
    CellDistribution, CellMap, Filter, Frame, FrameId, Imported, ModelChange, Order, Outcome,
    Pictures, Screening, Tally, Thresholds,
};

/// Frames ahead whose thumbnail and cells are at hand, so that a held key always has one to show.
const PREVIEWS_AHEAD: usize = 32;
/// Frames ahead that are decoded in full, as far as they fit into [`PREFETCH_PX`].
const PICTURES_AHEAD: usize = 4;
const PREFETCH_PX: usize = 64 << 20;

pub struct Review {
    /// Only ever replaced by a copy whose labels are on the disk.
    screening: Screening,
    /// Counts new models, new frames and imports. A label given here doesn't count, so that the
    /// frames keep their places while they are being labelled.
    edition: u64,
    /// Counts every change of a label, threshold or model.
    revision: u64,

    query: Query,
    current: Option<FrameId>,
    /// Empty while only the current frame is chosen.
    selection: BTreeSet<FrameId>,
    /// Where a selection by Shift starts from.
    anchor: Option<FrameId>,
    cell: Option<usize>,
    viewport: Viewport,
    shows_overlay: bool,
    shows_large: bool,
    /// In place of the timeline.
    shows_evaluation: bool,
    subset: Subset,
    /// The places in the list that the grid has on the screen, and how many make a row.
    visible: (Range<usize>, usize),
    /// What was last written, for the status line.
    last_done: String,
    last_import: Option<Arc<writing::Import>>,
    last_change: Option<ModelChange>,
    has_asked_for_folder: bool,

    /// Steps wait here while one is being written.
    steps: VecDeque<Step>,
    writing: Option<Job<Written>>,
    /// Gives the outcome with what it was in words.
    running: Option<Job<(Outcome, String)>>,
    saving: Option<Job<()>>,
    /// When `model.json` and the lists are next to be written; `None` while they are up to date.
    save_due: Option<Instant>,
    thresholds_moved: bool,

    listing: Derived<(Filter, Order, Thresholds, u64), Listing>,
    tally: Derived<u64, Tally>,
    evaluated: Derived<u64, Result<Option<Evaluated>>>,
    distribution: Derived<Option<(FrameId, usize, u64)>, Option<CellDistribution>>,
    thumbnails: Cache<Option<TextureHandle>>,
    previews: Cache<Preview>,
    pictures: Cache<Arc<GreyLevels>>,
}

/// Which frames are listed, and in what order.
#[derive(Clone, Default, PartialEq)]
pub struct Query {
    /// Its times are left open: they come from `dates`.
    filter: Filter,
    /// The first and the last, as typed.
    dates: [String; 2],
    order: Order,
    /// Says which frames the filter's `among` holds.
    among_title: String,
}

impl Query {
    /// These frames and no filter, in the same order.
    fn only(&self, among_title: String, frames: BTreeSet<FrameId>) -> Self {
        let filter = Filter { among: Some(Arc::new(frames)), ..Filter::default() };
        Self { filter, among_title, order: self.order, ..Self::default() }
    }
}

struct Listing {
    frames: Vec<FrameId>,
    timeline: Option<Timeline>,
    /// Of all frames, listed or not.
    sites: Vec<String>,
}

/// What the large view shows until the frame's file is decoded.
struct Preview {
    thumbnail: Option<Arc<GreyLevels>>,
    cells: Option<Arc<CellMap>>,
}

impl Review {
    pub fn new(screening: Screening) -> Self {
        Self {
            save_due: (!screening.is_saved()).then(Instant::now),
            screening,
            edition: 0,
            revision: 0,
            query: Query::default(),
            current: None,
            selection: BTreeSet::new(),
            anchor: None,
            cell: None,
            viewport: Viewport::default(),
            shows_overlay: true,
            shows_large: true,
            shows_evaluation: false,
            subset: Subset::All,
            visible: (0..0, 1),
            last_done: String::new(),
            last_import: None,
            last_change: None,
            has_asked_for_folder: false,
            steps: VecDeque::new(),
            writing: None,
            running: None,
            saving: None,
            thresholds_moved: false,
            listing: Derived::default(),
            tally: Derived::default(),
            evaluated: Derived::default(),
            distribution: Derived::default(),
            thumbnails: Cache::default(),
            previews: Cache::default(),
            pictures: Cache::default(),
        }
    }

    /// Call it every frame.
    pub fn update(&mut self, context: &Context, commands: &mut Commands) -> Result<()> {
        let outcome = self.keep_up(context, commands);
        let preview = self.current.and_then(|id| self.previews.get(id));
        let cannot_read = !self.has_asked_for_folder && preview.is_some_and(Result::is_err);
        if (outcome.is_err() || cannot_read) && !Screening::is_folder(self.screening.folder()) {
            self.has_asked_for_folder = true;
            commands.push(Ask::Folder.into());
            return Ok(());
        }
        outcome
    }

    fn keep_up(&mut self, context: &Context, commands: &mut Commands) -> Result<()> {
        self.follow_writing(commands)?;
        self.follow_listing()?;
        self.follow_pictures(context);

        let folder = self.screening.folder().to_owned();
        self.evaluated.follow(self.edition, move |_, _| Ok(Evaluated::load(&folder)))?;
        let screening = self.screening.clone();
        self.tally.follow(self.revision, move |_, _| Ok(screening.tally()))?;
        let screening = self.screening.clone();
        let asked = self.current.zip(self.cell).map(|(id, cell)| (id, cell, self.revision));
        self.distribution.follow(asked, move |asked, _| {
            let asked = asked.and_then(|(id, cell, _)| Some((screening.frame(id)?, cell)));
            asked.map_or(Ok(None), |(frame, cell)| screening.cell_distribution(frame, cell))
        })
    }

    fn follow_listing(&mut self) -> Result<()> {
        let (screening, before) = (self.screening.clone(), self.listing.key().cloned());
        let [from, before_time] = dates::limits(&self.query.dates);
        let filter = Filter { from, before: before_time, ..self.query.filter.clone() };
        let key = (filter, self.query.order, screening.thresholds(), self.edition);
        self.listing.follow(key, move |(filter, order, ..), _| {
            let frames = screening.select(&filter, order);
            let sites = screening.sites().into_iter().map(str::to_owned).collect();
            Ok(Listing { timeline: Timeline::of(&screening, &frames), frames, sites })
        })?;
        if let Some(now) = self.listing.key().filter(|&now| Some(now) != before.as_ref()) {
            // A frame that is no longer listed mustn't be labelled with the rest.
            self.selection.clear();
            let before_edition = before.as_ref().map(|old| old.3);
            let is_same_query = before.is_some_and(|old| (&old.0, old.1) == (&now.0, now.1));
            // A refit puts other frames at the head of this queue.
            let is_new_queue = now.1 == Order::LeastCertain && before_edition != Some(now.3);
            if !is_same_query || is_new_queue || self.frame().is_none() {
                // On opening, labelling goes on from where it had got to.
                let is_open = |&&id: &&FrameId| {
                    self.screening.frame(id).is_some_and(|frame| frame.label.is_none())
                };
                let resumed = before_edition.is_none().then(|| self.listed().iter().find(is_open));
                self.show_frame(resumed.flatten().or(self.listed().first()).copied());
            }
        }
        Ok(())
    }

    fn follow_pictures(&mut self, context: &Context) {
        let (listed, place) = (self.listed(), self.place().unwrap_or(0));
        let around = |ahead: usize| -> Vec<FrameId> {
            let behind = place.checked_sub(1).and_then(|place| listed.get(place));
            let next = listed.iter().skip(place + 1).take(ahead);
            self.current.iter().chain(next).chain(behind).copied().collect()
        };
        let frame_px = self.frame().and_then(viewer::size_px).map_or(1, |[x, y]| x * y);
        let (near, mut nearest) =
            (around(PREVIEWS_AHEAD), around(PICTURES_AHEAD.min(PREFETCH_PX / frame_px)));
        nearest.retain(|&id| self.screening.frame(id).is_some_and(|frame| !frame.is_absent));
        let (Range { start, end }, page) = (self.visible.0.clone(), self.visible.0.len());
        let in_grid = (start..end + page).chain(start.saturating_sub(page)..start);
        let in_grid: Vec<_> = in_grid.filter_map(|place| listed.get(place).copied()).collect();

        let (pictures, context) = (self.screening.pictures(), context.clone());
        self.thumbnails.follow(&in_grid, in_grid.len(), move |id| {
            Ok(pictures.thumbnail(id)?.map(|grey| {
                let size = [grey.width(), grey.height()].map(|side| side as usize);
                let image = ColorImage::from_gray(size, &grey);
                context.load_texture("thumbnail", image, TextureOptions::LINEAR)
            }))
        });
        let (screening, pictures) = (self.screening.clone(), self.screening.pictures());
        self.previews.follow(&near, near.len(), move |id| Preview::of(id, &screening, &pictures));
        let pictures = self.screening.pictures();
        let decode = move |id| Ok(Arc::new(GreyLevels::new(pictures.full_size(id)?)));
        self.pictures.follow(&nearest, 1, decode);
    }

    fn listed(&self) -> &[FrameId] {
        self.listing.get().map_or(&[], |listing| &listing.frames)
    }

    fn place_of(&self, id: FrameId) -> Option<usize> {
        self.listed().iter().position(|&listed| listed == id)
    }

    /// Of the current frame in the list. After an undo or a new threshold it may have none.
    fn place(&self) -> Option<usize> {
        self.place_of(self.current?)
    }

    fn frame(&self) -> Option<&Frame> {
        self.screening.frame(self.current?)
    }

    fn show_frame(&mut self, id: Option<FrameId>) {
        if id != self.current {
            (self.current, self.cell) = (id, None);
        }
        (self.anchor, self.selection) = (id, BTreeSet::new());
    }

    fn disagreements(&self) -> Option<&Imported> {
        let imported = &self.last_import.as_ref()?.imported;
        (!imported.disagreements.is_empty()).then_some(imported)
    }

    pub fn material(&self) -> Material {
        Material::Screening(Box::new(self.screening.clone().into()))
    }

    /// Of the frame and the cell on show.
    pub fn figure_settings(&self) -> FigureSettings {
        let image = self.current.and_then(|id| Some(self.screening.frame(id)?.file.clone()));
        let is_of_evaluation = self.shows_evaluation && self.evaluated().is_some();
        let kind = if is_of_evaluation { Kind::Imbalance } else { Kind::Cells };
        FigureSettings { image, cell: self.cell, ..FigureSettings::of(kind) }
    }

    pub fn is_busy(&self) -> bool {
        self.is_loading() || self.has_unwritten_work()
    }

    /// Whether the user is waiting for something that takes only moments.
    fn is_loading(&self) -> bool {
        let counting = self.listing.is_busy() || self.tally.is_busy() || self.evaluated.is_busy();
        let fetching =
            self.thumbnails.is_busy() || self.previews.is_busy() || self.pictures.is_busy();
        counting || fetching || self.distribution.is_busy() || self.writing.is_some()
    }
}

impl Preview {
    fn of(id: FrameId, screening: &Screening, pictures: &Pictures) -> Result<Self> {
        let cells = screening.frame(id).map_or(Ok(None), |frame| screening.cell_map(frame))?;
        let thumbnail = pictures.thumbnail(id)?.map(GreyLevels::new);
        Ok(Self { thumbnail: thumbnail.map(Arc::new), cells: cells.map(Arc::new) })
    }
}
