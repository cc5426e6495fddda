//! The pictures and cells of the frames that are in sight, or soon will be.

use std::sync::Arc;

use eframe::egui::{ColorImage, Context, TextureHandle, TextureOptions};

use super::browser::Browser;
use crate::Result;
use crate::app::kit::{Cache, Derived, tiles};
use crate::render::GreyLevels;
use crate::screen::auto::Check;
use crate::screen::{CellDistribution, CellMap, Frame, FrameId, Screening};

/// Frames ahead whose thumbnail and cells are at hand, so that a held key always has one to show.
const PREVIEWS_AHEAD: usize = 32;
/// Frames ahead that are decoded in full, as far as they fit into [`PREFETCH_PX`].
const PICTURES_AHEAD: usize = 4;
const PREFETCH_PX: usize = 64 << 20;

type FrameAndCell = (FrameId, usize);

#[derive(Default)]
pub struct Images {
    pub thumbnails: Cache<FrameId, Option<TextureHandle>>,
    pub previews: Cache<FrameId, Preview>,
    pub pictures: Cache<FrameId, Arc<GreyLevels>>,
    are_stretched: bool,
    /// By the revision too.
    distribution: Derived<(Option<FrameAndCell>, u64), Option<CellDistribution>>,
}

/// What the large view shows until the frame's file is decoded.
pub struct Preview {
    pub thumbnail: Option<Arc<GreyLevels>>,
    pub cells: Option<Arc<CellMap>>,
    /// What the cells are of, which a new threshold can change.
    cause: Option<Check>,
}

pub fn size_px(frame: &Frame) -> Option<[usize; 2]> {
    frame.facts.as_ref().ok().map(|facts| [facts.kind.width_px, facts.kind.height_px])
}

impl Images {
    pub fn update(
        &mut self,
        context: &Context,
        screening: &Screening,
        browser: &Browser,
        revision: u64,
    ) -> Result<()> {
        let (listed, place) = (browser.listed(), browser.place().unwrap_or(0));
        let around = |ahead: usize| -> Vec<FrameId> {
            let behind = place.checked_sub(1).and_then(|place| listed.get(place));
            let next = listed.iter().skip(place + 1).take(ahead);
            let shown = browser.current.into_iter().chain(browser.blink().flatten());
            shown.chain(next.chain(behind).copied()).collect()
        };
        let size = browser.current.and_then(|id| size_px(screening.frame(id)?));
        let fitting = PREFETCH_PX / size.map_or(1, |[x, y]| x * y);
        let (near, mut nearest) = (around(PREVIEWS_AHEAD), around(PICTURES_AHEAD.min(fitting)));
        nearest.retain(|&id| screening.frame(id).is_some_and(|frame| !frame.is_absent));
        let in_grid = tiles::near(listed, &browser.visible.0);

        if std::mem::replace(&mut self.are_stretched, browser.is_stretched) != browser.is_stretched
        {
            self.pictures = Cache::default();
        }
        let cause = |id| screening.cause(screening.frame(id)?);
        self.previews.retain(|id, preview| preview.is_none_or(|it| it.cause == cause(id)));

        let (pictures, context) = (screening.pictures(), context.clone());
        self.thumbnails.follow(&in_grid, in_grid.len(), move |id| {
            Ok(pictures.thumbnail(id)?.map(|grey| {
                let size = [grey.width(), grey.height()].map(|side| side as usize);
                let image = ColorImage::from_gray(size, &grey);
                context.load_texture("thumbnail", image, TextureOptions::LINEAR)
            }))
        });
        let (copy, pictures) = (screening.clone(), screening.pictures());
        self.previews.follow(&near, near.len(), move |id| {
            let cells = copy.frame(id).map_or(Ok(None), |frame| copy.cell_map(frame))?;
            let thumbnail = pictures.thumbnail(id)?.map(GreyLevels::new);
            Ok(Preview {
                thumbnail: thumbnail.map(Arc::new),
                cells: cells.map(Arc::new),
                cause: copy.frame(id).and_then(|frame| copy.cause(frame)),
            })
        });
        let (copy, pictures) = (screening.clone(), screening.pictures());
        let stretched = browser.is_stretched.then(|| screening.clone());
        let decode = move |id| {
            let frame = stretched.as_ref().and_then(|screening| screening.frame(id));
            let image = frame.map_or_else(|| pictures.full_size(id), |it| pictures.stretched(it));
            Ok(Arc::new(GreyLevels::new(image?)))
        };
        self.pictures.follow(&nearest, 1, decode);
        self.distribution.follow(
            (browser.current.zip(browser.cell), revision),
            move |(asked, _), _| {
                let asked = asked.and_then(|(id, cell)| Some((copy.frame(id)?, cell)));
                asked.map_or(Ok(None), |(frame, cell)| copy.cell_distribution(frame, cell))
            },
        )
    }

    /// Lets go of the frames whose files have been read again.
    pub fn forget_changed(&mut self, [old, new]: [&Screening; 2]) {
        let pixels =
            |screening: &Screening, id| Some(screening.frame(id)?.facts.as_ref().ok()?.fingerprint);
        let is_same = |id| pixels(old, id) == pixels(new, id);
        self.thumbnails.retain(|id, _| is_same(id));
        self.previews.retain(|id, _| is_same(id));
        self.pictures.retain(|id, _| is_same(id));
    }

    pub fn cells(&self, frame: Option<FrameId>) -> Option<&Arc<CellMap>> {
        self.previews.found(frame?)?.cells.as_ref()
    }

    /// Of the cell that is inspected, once it is ready.
    pub fn distribution(&self, browser: &Browser) -> Option<&CellDistribution> {
        let is_fresh = self.distribution.key()?.0 == browser.current.zip(browser.cell);
        self.distribution.get()?.as_ref().filter(|_| is_fresh)
    }

    pub fn is_busy(&self) -> bool {
        let fetching =
            self.thumbnails.is_busy() || self.previews.is_busy() || self.pictures.is_busy();
        fetching || self.distribution.is_busy()
    }
}
