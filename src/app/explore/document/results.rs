//! A run, the user's changes to it, and what is derived from both.

use std::sync::Arc;

use super::feed::{self, MapFeed};
use super::view::{List, View};
use crate::Result;
use crate::app::kit::Derived;
use crate::data::Pixel;
use crate::figure::FigureSettings;
use crate::job::Progress;
use crate::plot::maps::Sheet;
use crate::rare::{self, Cut, Listing, Marks, RarePixel, Run, TailSettings, Typical};
use crate::render::{Raster, Reduction};

pub struct Results {
    /// As it was scanned or opened.
    pub run: Run,
    pub work: Work,
    pub map: MapFeed,
    /// Family numbers from 1 at the rare pixels of a frame.
    pub classes: Derived<(TailSettings, usize), Arc<Raster>>,
    pub typical: Derived<(), Option<Typical>>,
    cut: Derived<TailSettings, Run>,
    order: Derived<(TailSettings, Marks, Listing), Vec<usize>>,
}

/// What the user can change of a finished scan.
#[derive(Clone, PartialEq)]
pub struct Work {
    pub tail: TailSettings,
    pub marks: Marks,
    /// The figures exported since the view opened, the latest last.
    pub figures: Vec<FigureSettings>,
}

impl Work {
    pub fn of(run: &Run) -> Self {
        Self { tail: run.tail.settings, marks: run.marks.clone(), figures: Vec::new() }
    }
}

impl Results {
    pub fn new(run: Run) -> Self {
        let (map, classes, typical, cut, order) = Default::default();
        Self { work: Work::of(&run), run, map, classes, typical, cut, order }
    }

    /// With the tail on show.
    pub fn shown(&self) -> &Run {
        self.cut.get().unwrap_or(&self.run)
    }

    /// A dragged threshold shows at once; a percentage must wait if it has spikes to count.
    pub fn threshold(&self) -> f32 {
        match self.work.tail.cut {
            Cut::Below(log_p) => log_p,
            Cut::Percent(percent)
                if self.cut.is_busy() && self.run.scan.model.cleaning.is_some() =>
            {
                self.run.scan.map.quantile(percent / 100.0)
            }
            Cut::Chance | Cut::Percent(_) => self.shown().tail.threshold,
        }
    }

    /// While a tail is being cut.
    pub fn tail_progress(&self) -> Option<&Progress> {
        self.cut.progress()
    }

    /// The indices of the events that are listed, in order; `None` until that is known for this tail.
    pub fn order(&self) -> Option<&[usize]> {
        let is_current = self.order.key().is_some_and(|key| key.0 == self.shown().tail.settings);
        self.order.get().filter(|_| is_current).map(Vec::as_slice)
    }

    pub fn rare_pixel(&self, pixel: Pixel) -> Option<&RarePixel> {
        self.shown().tail.find(&self.run.scan.map, pixel)
    }

    /// The frame of the map that goes with a frame of the cube.
    pub fn frame_for(&self, t: usize) -> usize {
        self.run.scan.map.on_grid(Pixel { t, ..Pixel::default() }).t
    }

    pub fn update(&mut self, view: &View) -> Result<()> {
        // The colours are those of the first tail, and don't shift while the threshold is dragged.
        self.map.follow_log_p(&self.run, view.plane.t)?;
        let first = self.run.clone();
        self.cut.follow(self.work.tail, move |settings, progress| first.cut(settings, progress))?;

        let (settings, t) = (self.shown().tail.settings, self.frame_for(view.plane.t));
        let (run, t) = (self.shown().clone(), Sheet::of(&self.run.cube).frames(t).start);
        self.classes.follow((settings, t), move |_, _| Ok(family_raster(&run, t)))?;
        let Run { scan, tail, .. } = self.shown().clone();
        let sort = move |(_, marks, listing): (_, _, Listing), _: &Progress| {
            Ok(listing.apply(&tail.events, rare::order(&scan.map, &tail, &marks)))
        };
        self.order.follow((settings, self.work.marks.clone(), view.listing.clone()), sort)?;
        // A job that is no longer wanted must still be collected.
        if view.list == List::Families || self.typical.is_busy() {
            let run = self.run.clone();
            self.typical.follow((), move |(), progress| run.typical(progress))?;
        }
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        let of_tail = self.cut.is_busy() || self.classes.is_busy() || self.order.is_busy();
        of_tail || self.map.is_busy() || self.typical.is_busy()
    }
}

fn family_raster(Run { cube, scan, tail, .. }: &Run, t: usize) -> Arc<Raster> {
    let (sheet, has_frames) = (Sheet::of(cube), scan.map.extent.frames > 1);
    let mut classes = vec![0.0; sheet.size[0] * sheet.size[1]];
    for rare in tail.pixels.iter().filter(|rare| sheet.frames(t).contains(&rare.pixel.t)) {
        for t in if has_frames { rare.pixel.t..rare.pixel.t + 1 } else { sheet.frames(t) } {
            let [column, row] = sheet.spot(Pixel { t, ..rare.pixel });
            classes[row * sheet.size[0] + column] =
                rare.family.map_or(0.0, |family| family as f32 + 1.0);
        }
    }
    feed::raster(cube, classes, Reduction::Maximum)
}
