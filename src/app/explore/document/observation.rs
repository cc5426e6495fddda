//! What is read of the cube for the view: the image, the quiet Sun, and the plotted pixels.

use std::sync::Arc;

use super::feed::{self, MapFeed};
use super::open_run::OpenRun;
use super::view::{Toggle, View};
use crate::Result;
use crate::app::kit::Derived;
use crate::data::{Pixel, WavelengthRange};
use crate::features::Features;
use crate::look;
use crate::plot::{INK, Panel, Pick, Plot, Reading, Scene, Source, maps};
use crate::rare::{ImageAt, QuietArea, QuietSun};
use crate::render::{Raster, Reduction};

/// With the channel and the range, if the plot is an image.
type Plotted = (Plot, Vec<Pick>, Option<(usize, Option<WavelengthRange>)>);
type Quiet = (Arc<QuietSun>, Arc<Raster>);

pub struct Observation {
    /// Kept up with the view and the run.
    pub scene: Scene,
    pub image: MapFeed,
    /// By frame, and by what spectra are normalised by. The raster is 1 on its pixels.
    quiet: Derived<(usize, QuietArea, Features), Quiet>,
    plotted: Derived<Plotted, Vec<Reading>>,
}

impl Observation {
    pub fn new(source: Source, view: &View) -> Self {
        let (image, quiet, plotted) = Default::default();
        Self { scene: view.scene(source), image, quiet, plotted }
    }

    pub fn update(
        &mut self,
        open: Option<&OpenRun>,
        view: &View,
        range: WavelengthRange,
        hovered: Option<Pixel>,
    ) -> Result<()> {
        let source = open.map_or(self.scene.source.clone(), |open| open.results.shown().into());
        let scan = |source: &Source| source.run.as_ref().map(|run| Arc::as_ptr(&run.scan));
        if scan(&source) != scan(&self.scene.source) {
            self.plotted = Derived::default();
        }
        let followed = self.follow_image(&source, view);
        let quiet = self.quiet.get().map(|(quiet, _)| Arc::clone(quiet));
        let family = open.and_then(|open| open.triage.family);
        self.scene = Scene { range: Some(range), quiet, family, ..view.scene(source) };
        followed.and(self.follow_pixels(view, hovered))
    }

    fn follow_image(&mut self, source: &Source, view: &View) -> Result<()> {
        // Without the input, only the images that the run stored can be shown.
        let stored = || source.excerpt.image_near(view.plane.t);
        let Some(at) = source.has_input().then_some(view.plane).or_else(stored) else {
            return Ok(());
        };
        let chosen = maps::image(view.layer.as_deref(), source, at.channel);
        let layer = chosen.or_else(|_| maps::image(None, source, at.channel))?;
        self.image.follow(layer, source.clone(), at)?;

        let area = if source.has_input() { view.quiet_area.clone() } else { QuietArea::Automatic };
        // Finding it takes longer than a frame of a film lasts.
        let held = self.quiet.asked().filter(|_| view.is_on(Toggle::Playing));
        let (t, Source { cube, excerpt, .. }) = (held.map_or(at.t, |key| key.0), source.clone());
        self.quiet.follow((t, area, source.sizing()), move |(t, area, sizing), progress| {
            let quiet = excerpt.quiet_sun(&cube, (t, &area), &sizing, progress)?;
            let mask = quiet.mask.iter().map(|&quiet| f32::from(quiet)).collect();
            Ok((quiet, feed::raster(&cube, mask, Reduction::Maximum)))
        })
    }

    fn follow_pixels(&mut self, view: &View, hovered: Option<Pixel>) -> Result<()> {
        let (plot, scene) = (view.pixel_plot, self.scene.clone());
        let pins = view.pins.iter().map(|pin| (pin.pixel, look::pin(pin.slot)));
        let mut wanted = Vec::from_iter(pins);
        // A whole series is too much to read at every move of the pointer.
        if let Some(pixel) = hovered.filter(|_| !plot.spans_series()) {
            let pinned = wanted.iter().position(|pin| pin.0 == pixel).map(|at| wanted.remove(at));
            wanted.push(pinned.unwrap_or((pixel, INK)));
        }
        let first = if plot.takes_one_pixel() { wanted.len().saturating_sub(1) } else { 0 };
        let readable =
            wanted[first..].iter().filter(|(pixel, _)| plot.can_read(&scene.source, *pixel));
        let pick = |&(Pixel { t, y, x }, colour)| {
            let pixel = Pixel { t: if plot.spans_series() { 0 } else { t }, y, x };
            Pick { pixel, name: format!("{x}, {y}"), colour, has_own_time: false }
        };
        let part = (plot == Plot::WavelengthTime).then_some((scene.at.channel, scene.range));
        self.plotted.follow(
            (plot, readable.map(pick).collect(), part),
            move |(_, picks, _), progress| {
                picks.iter().map(|pick| plot.read(&scene, pick.pixel, progress)).collect()
            },
        )
    }

    /// `None` until it has been read. While the pointer or the frame moves on, the pixels that were
    /// read last stand in for the next.
    pub fn plot(&self, wanted: Plot) -> Option<Result<Panel>> {
        let ((plot, picks, _), readings) = self.plotted.key().zip(self.plotted.get())?;
        let is_ready = *plot == wanted && (wanted == Plot::Spectrum || !picks.is_empty());
        is_ready.then(|| plot.panel(&self.scene, picks, readings))
    }

    pub fn is_reading_plot(&self) -> bool {
        self.plotted.is_busy()
    }

    pub fn quiet_mask(&self) -> Option<&Arc<Raster>> {
        self.quiet.get().map(|(_, mask)| mask)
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
        self.image.is_busy() || self.quiet.is_busy() || self.plotted.is_busy()
    }
}
