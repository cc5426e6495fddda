//! A finished scan, and what is derived from it. A new scan replaces all of it at once.

use std::sync::Arc;

use super::display::{self, Picture};
use crate::Result;
use crate::app::derived::Derived;
use crate::data::{Cube, Pixel};
use crate::figure::Scatter;
use crate::job::Progress;
use crate::rare::{
    self, Brightness, Explanation, Marks, Ordinary, RarePixel, Run, Scan, Tail, TailSettings,
};
use crate::render::{Raster, Reduction};

const SIMILAR_PIXELS: usize = 50;

pub struct Results {
    /// As it was scanned or opened.
    pub run: Run,
    pub scan: Arc<Scan>,
    pub selected_family: Option<usize>,
    /// An even sample of log p, once it is known how many of the lowest are spikes.
    pub levels: Option<Arc<[f32]>>,
    /// By frame, and by whether `levels` were known.
    pub map: Derived<(usize, bool), Picture>,
    /// Family numbers from 1 at the rare pixels of a frame.
    pub classes: Derived<(TailSettings, usize), Arc<Raster>>,
    pub explanation: Derived<Pixel, Explanation>,
    pub similar: Derived<Pixel, Vec<(Pixel, f32)>>,
    pub brightness: Derived<TailSettings, (Brightness, Scatter)>,
    cut: Derived<TailSettings, Run>,
    order: Derived<(TailSettings, Marks), Vec<usize>>,
    ordinary: Derived<(), Arc<Ordinary>>,
}

/// What the view wants to see.
pub struct Wanted<'a> {
    pub t: usize,
    pub tail: TailSettings,
    pub marks: &'a Marks,
    pub explained: Option<Pixel>,
    pub similar_to: Option<Pixel>,
    pub brightness: bool,
}

impl Results {
    pub fn new(run: Run) -> Self {
        Self {
            scan: Arc::clone(&run.scan),
            run,
            selected_family: None,
            levels: None,
            map: Derived::default(),
            classes: Derived::default(),
            explanation: Derived::default(),
            similar: Derived::default(),
            brightness: Derived::default(),
            cut: Derived::default(),
            order: Derived::default(),
            ordinary: Derived::default(),
        }
    }

    /// With the tail on show.
    pub fn cut(&self) -> Option<&Run> {
        self.cut.get()
    }

    pub fn tail(&self) -> Option<&Arc<Tail>> {
        Some(&self.cut()?.tail)
    }

    /// Whether the pixel is known to have a score.
    pub fn is_scored(&self, pixel: Pixel) -> bool {
        self.scan.map.at(pixel).is_ok_and(|log_p| !log_p.is_nan())
    }

    pub fn can_explain(&self, pixel: Pixel) -> bool {
        let Run { input, excerpt, tail, .. } = &self.run;
        let is_stored = excerpt.has_typical() && tail.sample_at(&self.scan.map, pixel).is_some();
        self.is_scored(pixel) && (input.is_at_hand() || is_stored)
    }

    /// While a tail is being cut.
    pub fn tail_progress(&self) -> Option<&Progress> {
        self.cut.progress()
    }

    /// The events' indices as the marks order them; `None` until that is known for this tail.
    pub fn order(&self) -> Option<&[usize]> {
        let is_current = self.order.key().map(|(settings, _)| settings) == self.cut.key();
        self.order.get().filter(|_| is_current).map(Vec::as_slice)
    }

    pub fn rare_pixel(&self, pixel: Pixel) -> Option<&RarePixel> {
        self.tail()?.find(&self.scan.map, pixel)
    }

    /// The frame of the map that goes with a frame of the cube.
    pub fn frame_for(&self, t: usize) -> usize {
        self.scan.map.on_grid(Pixel { t, ..Pixel::default() }).t
    }

    pub fn update(&mut self, wanted: &Wanted) -> Result<()> {
        let (t, shared) = (self.frame_for(wanted.t), Shared(&self.run.cube, &self.scan));
        // The scale of the map and the histogram must not shift while the threshold is dragged.
        if let Some(Run { tail, .. }) = self.cut.get().filter(|_| self.levels.is_none()) {
            self.levels = Some(tail.levels(&self.scan.map));
        }
        // A large map's tail takes a while, and until then each frame has its own scale.
        let levels = self.levels.clone();
        let key = (t, levels.is_some());
        let paint = |cube: &Cube, scan: &Scan, (t, _), _: &Progress| {
            Ok(Picture::new(cube, scan.map.frame(t)?, Reduction::Minimum, levels))
        };
        self.map.follow(key, shared.job(paint))?;

        let before = self.cut.key().copied();
        let run = self.run.clone();
        self.cut.follow(wanted.tail, move |settings, progress| run.cut(settings, progress))?;
        if self.cut.key().copied() != before {
            // The families of another tail are other families.
            self.selected_family = None;
        }
        if let Some(Run { tail, .. }) = self.cut.get() {
            let [for_classes, for_order] = [tail, tail].map(Arc::clone);
            let paint =
                shared.job(move |cube, _, (_, t), _| Ok(family_raster(cube, &for_classes, t)));
            self.classes.follow((tail.settings, t), paint)?;
            let sort = shared.job(move |_, scan, (_, marks): (_, Marks), _| {
                Ok(rare::order(&scan.map, &for_order, &marks))
            });
            self.order.follow((tail.settings, wanted.marks.clone()), sort)?;
        }

        let is_wanted =
            wanted.brightness && self.run.input.is_at_hand() || self.brightness.is_busy();
        if let Some(run) = self.cut.get().filter(|_| is_wanted).cloned() {
            self.brightness.follow(run.tail.settings, move |_, progress| {
                let brightness = Brightness::of(&run, progress)?;
                let scatter = Scatter::of_brightness(&brightness, &run);
                Ok((brightness, scatter))
            })?;
        }

        if let Some(pixel) = wanted.similar_to {
            let search = shared.job(|cube, scan, pixel, progress| {
                rare::most_like(cube, scan, pixel, SIMILAR_PIXELS, progress)
            });
            self.similar.follow(pixel, search)?;
        } else {
            self.similar = Derived::default();
        }
        // A job that is no longer wanted must still be collected.
        let explained = wanted.explained.filter(|&pixel| self.can_explain(pixel));
        match explained.or(self.explanation.asked().copied()) {
            Some(pixel) => self.explain(pixel),
            None if self.ordinary.is_busy() => self.draw_ordinary(),
            None => Ok(()),
        }
    }

    fn draw_ordinary(&mut self) -> Result<()> {
        let shared = Shared(&self.run.cube, &self.scan);
        self.ordinary.follow(
            (),
            shared
                .job(|cube, scan, (), progress| Ordinary::draw(cube, scan, progress).map(Arc::new)),
        )
    }

    fn explain(&mut self, pixel: Pixel) -> Result<()> {
        let run = self.run.clone();
        if !run.input.is_at_hand() {
            return self.explanation.follow(pixel, move |pixel, progress| {
                let sample = run.tail.sample_at(&run.scan.map, pixel).map(|sample| sample.to_vec());
                Ok(Explanation::beside(
                    sample.unwrap_or_default(),
                    &run.excerpt.typical(&run.cube, &run.scan, progress)?,
                ))
            });
        }
        self.draw_ordinary()?;
        let shared = Shared(&self.run.cube, &self.scan);
        let Some(ordinary) = self.ordinary.get().cloned() else { return Ok(()) };
        self.explanation.follow(
            pixel,
            shared.job(move |cube, scan, pixel, _| ordinary.explain(cube, scan, pixel)),
        )
    }

    pub fn is_busy(&self) -> bool {
        let of_tail = self.cut.is_busy() || self.classes.is_busy() || self.order.is_busy();
        self.map.is_busy()
            || self.brightness.is_busy()
            || of_tail
            || self.ordinary.is_busy()
            || self.explanation.is_busy()
            || self.similar.is_busy()
    }
}

struct Shared<'a>(&'a Arc<Cube>, &'a Arc<Scan>);

impl Shared<'_> {
    /// Hands the cube and the scan to work on another thread.
    fn job<K, V, F>(&self, work: F) -> impl FnOnce(K, &Progress) -> Result<V> + use<K, V, F>
    where
        F: FnOnce(&Cube, &Scan, K, &Progress) -> Result<V>,
    {
        let (cube, scan) = (Arc::clone(self.0), Arc::clone(self.1));
        move |key, progress| work(&cube, &scan, key, progress)
    }
}

fn family_raster(cube: &Cube, tail: &Tail, t: usize) -> Arc<Raster> {
    let extent = cube.extent();
    let mut classes = vec![0.0; extent.frame_pixels()];
    for rare in tail.pixels.iter().filter(|rare| rare.pixel.t == t) {
        classes[extent.index(Pixel { t: 0, ..rare.pixel })] =
            rare.family.map_or(0.0, |family| family as f32 + 1.0);
    }
    display::raster(cube, classes, Reduction::Maximum)
}
