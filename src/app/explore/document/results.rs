//! A run, the user's changes to it, and what is derived from both.

use std::sync::Arc;

use super::feed::{self, MapFeed};
use super::view::{List, MapPlot, View};
use crate::Result;
use crate::app::kit::Derived;
use crate::data::Pixel;
use crate::figure::FigureSettings;
use crate::job::Progress;
use crate::plot::Scatter;
use crate::rare::{self, Brightness, Cut, Marks, RarePixel, Run, TailSettings, Typical};
use crate::render::{Raster, Reduction};

pub struct Results {
    /// As it was scanned or opened.
    pub run: Run,
    pub work: Work,
    pub map: MapFeed,
    /// Family numbers from 1 at the rare pixels of a frame.
    pub classes: Derived<(TailSettings, usize), Arc<Raster>>,
    pub brightness: Derived<TailSettings, (Brightness, Scatter)>,
    pub typical: Derived<(), Option<Typical>>,
    cut: Derived<TailSettings, Run>,
    order: Derived<(TailSettings, Marks), Vec<usize>>,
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
        let (map, classes, brightness, typical, cut, order) = Default::default();
        Self { work: Work::of(&run), run, map, classes, brightness, typical, cut, order }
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

    /// The events' indices as the marks order them; `None` until that is known for this tail.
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

    pub fn update(&mut self, view: &View, is_comparing: bool) -> Result<()> {
        // The colours are those of the first tail, and don't shift while the threshold is dragged.
        self.map.follow_log_p(&self.run, view.plane.t)?;
        let first = self.run.clone();
        self.cut.follow(self.work.tail, move |settings, progress| first.cut(settings, progress))?;

        let (settings, t) = (self.shown().tail.settings, self.frame_for(view.plane.t));
        let run = self.shown().clone();
        self.classes.follow((settings, t), move |_, _| Ok(family_raster(&run, t)))?;
        let Run { scan, tail, .. } = self.shown().clone();
        let sort = move |(_, marks), _: &Progress| Ok(rare::order(&scan.map, &tail, &marks));
        self.order.follow((settings, self.work.marks.clone()), sort)?;
        // A job that is no longer wanted must still be collected.
        if view.list == List::Families || self.typical.is_busy() {
            let run = self.run.clone();
            self.typical.follow((), move |(), progress| run.typical(progress))?;
        }
        let run = self.shown().clone();
        let is_wanted =
            view.map_plot == MapPlot::Scatter && !is_comparing && run.input.is_at_hand();
        if is_wanted || self.brightness.is_busy() {
            self.brightness.follow(settings, move |_, progress| {
                let brightness = Brightness::of(&run, progress)?;
                let scatter = Scatter::of_brightness(&brightness, &run);
                Ok((brightness, scatter))
            })?;
        }
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        let of_tail = self.cut.is_busy() || self.classes.is_busy() || self.order.is_busy();
        of_tail || self.map.is_busy() || self.brightness.is_busy() || self.typical.is_busy()
    }
}

fn family_raster(Run { cube, tail, .. }: &Run, t: usize) -> Arc<Raster> {
    let extent = cube.extent();
    let mut classes = vec![0.0; extent.frame_pixels()];
    for rare in tail.pixels.iter().filter(|rare| rare.pixel.t == t) {
        classes[extent.index(Pixel { t: 0, ..rare.pixel })] =
            rare.family.map_or(0.0, |family| family as f32 + 1.0);
    }
    feed::raster(cube, classes, Reduction::Maximum)
}
