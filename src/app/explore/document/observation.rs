//! What is read of the cube for the view: the image, the quiet Sun, and what is plotted.

use std::sync::Arc;

use super::feed::MapFeed;
use super::open_run::OpenRun;
use super::quiet::Quiet;
use super::view::{MapPlot, View};
use crate::Result;
use crate::app::kit::Derived;
use crate::data::{Pixel, WavelengthRange};
use crate::look;
use crate::physics::Line;
use crate::plot::maps::{self, Sheet};
use crate::plot::{Against, INK, Pair, Panel, Pick, Plot, Reading, Scatter, Scene, Source};
use crate::rare::{ImageAt, Listing, TailSettings};

/// With the image and the range, as far as the plot is made of those.
type Plotted = (Plot, Vec<Pick>, Option<(ImageAt, Option<WavelengthRange>)>);
/// With the image and the line, if it is against a map.
type Scattered = (Pair, TailSettings, Listing, Option<(ImageAt, Option<Arc<Line>>)>);

pub struct Observation {
    /// Kept up with the view and the run.
    pub scene: Scene,
    pub image: MapFeed,
    pub quiet: Quiet,
    plotted: Derived<Plotted, Vec<Reading>>,
    /// An error says why there is none.
    scatter: Derived<Scattered, Result<Scatter>>,
}

impl Observation {
    pub fn new(source: Source, view: &View) -> Self {
        let (image, quiet, plotted, scatter) = Default::default();
        Self { scene: view.scene(source), image, quiet, plotted, scatter }
    }

    pub fn update(
        &mut self,
        open: Option<&OpenRun>,
        view: &View,
        range: WavelengthRange,
        hovered: Option<Pixel>,
    ) -> Result<()> {
        let mut source = open.map_or(self.scene.source.clone(), |open| open.results.shown().into());
        let scan = |source: &Source| source.run.as_ref().map(|run| Arc::as_ptr(&run.scan));
        if scan(&source) != scan(&self.scene.source) {
            (self.plotted, self.scatter) = Default::default();
        }
        // Without the input, only the images that the run stored can be shown.
        let at =
            source.has_input().then_some(view.plane).or(source.excerpt.image_near(view.plane.t));
        let quiet = at.map_or(Ok(()), |at| self.quiet.update(&source, view, at.t, range));
        source.line = self.quiet.line();
        let family = open.and_then(|open| open.triage.family);
        self.scene =
            Scene { range: Some(range), quiet: self.quiet.sun(), family, ..view.scene(source) };
        let image = at.map_or(Ok(()), |at| self.follow_image(view, at));
        let is_scattered =
            view.map_plot == MapPlot::Scatter && open.is_some_and(|it| it.checks.shown.is_none());
        // A job that is no longer wanted must still be collected.
        let scatter =
            if is_scattered || self.scatter.is_busy() { self.follow_scatter(view) } else { Ok(()) };
        image.and(quiet).and(scatter).and(self.follow_pixels(view, hovered))
    }

    fn follow_image(&mut self, view: &View, at: ImageAt) -> Result<()> {
        let source = &self.scene.source;
        let chosen = maps::image(view.layer.as_deref(), source, at.channel);
        let layer = chosen.or_else(|_| maps::image(None, source, at.channel))?;
        self.image.follow(layer, source.clone(), at)
    }

    fn follow_scatter(&mut self, view: &View) -> Result<()> {
        let (source, at) = (self.scene.source.clone(), view.plane);
        let tail = source.require_run()?.tail.settings;
        let image =
            matches!(view.pair, Pair::Pixels(Against::Map(_))).then(|| (at, source.line.clone()));
        self.scatter
            .follow((view.pair.clone(), tail, view.listing.clone(), image), move |key, progress| {
                Ok(Scatter::of(&key.0, &source, (at, &key.2), progress))
            })
    }

    fn follow_pixels(&mut self, view: &View, hovered: Option<Pixel>) -> Result<()> {
        let (plot, scene) = (view.pixel_plot, self.scene.clone());
        let (cube, sheet) = (&scene.source.cube, Sheet::of(&scene.source.cube));
        let pins = view.pins.iter().map(|pin| (pin.pixel, look::pin(pin.slot)));
        let mut wanted = Vec::from_iter(pins);
        // A whole series is too much to read at every move of the pointer.
        if let Some(pixel) = hovered.filter(|_| !plot.spans_series()) {
            let pinned = wanted.iter().position(|pin| pin.0 == pixel).map(|at| wanted.remove(at));
            wanted.push(pinned.unwrap_or((pixel, INK)));
        }
        let t = |t| if plot.spans_series() { 0 } else { t };
        let pick = |(pixel, colour): (Pixel, _)| {
            let [x, y] = sheet.spot(pixel);
            Pick::of_pixel(Pixel { t: t(pixel.t), ..pixel }, format!("{x}, {y}"), colour)
        };
        let region =
            view.region.iter().map(|region| Pick::of_region(cube, region, t(view.plane.t)));
        let drawn = region.chain(Pick::of_path(&view.path)).filter(|_| scene.source.has_input());
        let mut picks =
            Vec::from_iter(drawn.chain(wanted.into_iter().map(pick)).filter(|it| plot.takes(it)));
        picks.drain(..if plot.takes_one_pixel() { picks.len().saturating_sub(1) } else { 0 });
        picks.retain(|pick| plot.can_read(&scene.source, pick.pixel));
        let wavelength = if plot == Plot::Cut { scene.at.wavelength } else { 0 };
        let part =
            plot.is_image().then_some((ImageAt { t: 0, wavelength, ..scene.at }, scene.range));
        // A region's mean is too much to read again whenever the pointer moves.
        let earlier =
            self.plotted.key().filter(|key| key.0 == plot && key.2 == part).zip(self.plotted.get());
        let drawn = earlier.iter().flat_map(|(key, readings)| key.1.iter().zip(*readings));
        let known = Vec::from_iter(
            drawn.filter(|it| it.0.drawn.is_some()).map(|it| (it.0.clone(), it.1.clone())),
        );
        self.plotted.follow((plot, picks, part), move |(_, picks, _), progress| {
            let read = |pick: &Pick| match known.iter().find(|it| it.0 == *pick) {
                Some((_, reading)) => Ok(reading.clone()),
                None => plot.read(&scene, pick, progress),
            };
            picks.iter().map(read).collect()
        })
    }

    /// `None` until it has been read.
    pub fn scatter(&self, pair: &Pair) -> Option<&Result<Scatter>> {
        self.scatter.key().filter(|key| key.0 == *pair).and(self.scatter.get())
    }

    /// `None` until it has been read. While the pointer or the frame moves on, the pixels that were
    /// read last stand in for the next.
    pub fn plot(&self, wanted: Plot) -> Option<Result<Vec<Panel>>> {
        let ((plot, picks, _), readings) = self.plotted.key().zip(self.plotted.get())?;
        let is_ready = *plot == wanted
            && (matches!(wanted, Plot::Spectrum | Plot::Stokes) || !picks.is_empty());
        is_ready.then(|| plot.panels(&self.scene, picks, readings))
    }

    pub fn is_reading_plot(&self) -> bool {
        self.plotted.is_busy()
    }

    /// That of the image if it is in the range, and else where the quiet Sun is brightest there.
    pub fn wavelength_within(&self, range: WavelengthRange, image: ImageAt) -> usize {
        let values = &self.scene.source.cube.wavelengths.values;
        let inside = Vec::from_iter((0..values.len()).filter(|&at| range.contains(values[at])));
        let quiet = self.scene.quiet.as_ref().filter(|_| !inside.contains(&image.wavelength));
        let brightest = quiet.and_then(|quiet| quiet.by_brightness(0, inside).first().copied());
        brightest.unwrap_or(image.wavelength)
    }

    pub fn is_busy(&self) -> bool {
        self.image.is_busy()
            || self.quiet.is_busy()
            || self.plotted.is_busy()
            || self.scatter.is_busy()
    }
}
