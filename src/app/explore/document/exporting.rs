//! What a figure starts from: the view as it is.

use std::ops::Range;

use super::Document;
use super::feed::Picture;
use super::view::Toggle;
use crate::figure::{FigureSettings, Kind, Pin};
use crate::look::MapLook;

/// `visible_px` are the columns and rows on the screen, unless all are. The size and, outside
/// Compare, the kind are those of the last figure.
pub fn figure_settings(
    Document { observation, view, open, .. }: &Document,
    visible_px: Option<[Range<usize>; 2]>,
) -> Option<FigureSettings> {
    let (open, scene) = (open.as_ref()?, &observation.scene);
    let last = open.results.work.figures.last().cloned().unwrap_or_default();
    let [x, y] = visible_px.map_or([None, None], |ranges| ranges.map(Some));
    let kind = match last.kind {
        _ if open.checks.shown.is_some() => Kind::Compare,
        Kind::Compare | Kind::Sensitivity => Kind::Overview,
        kind => kind,
    };
    let look = |Picture { layer, levels, .. }: &Picture| {
        MapLook::from(view.look(*layer).over(levels.default))
    };
    let image = observation.image.picture();
    let mut intensity = image.map(look).unwrap_or_default();
    if scene.source.cube.extent().frames > 1 {
        // They were taken from the first frame that was looked at.
        intensity.limits = image.map(|image| image.levels.scale(intensity).limits);
    }
    let pins =
        view.pins.iter().map(|pin| Pin { x: pin.pixel.x, y: pin.pixel.y, t: None, slot: pin.slot });
    let settings = FigureSettings {
        kind,
        x,
        y,
        frame: Some(view.plane.t),
        channel: Some(view.plane.channel),
        wavelength: Some(view.plane.wavelength),
        layer: view.layer.clone().filter(|name| image.is_some_and(|it| it.layer.name() == name)),
        intensity,
        log_p: open.results.map.picture().map(look).unwrap_or_default(),
        contours: view.is_on(Toggle::Contours),
        bright_contour: view.is_on(Toggle::BrightContour).then_some(view.bright_multiple),
        pins: pins.collect(),
        plot: Some(view.pixel_plot),
        wavelength_range: scene.range,
        normalised: scene.normalised,
        rest_angstrom: view.velocity.rest_angstrom,
        marker_km_s: view.velocity.marker_km_s,
        quiet_area: view.quiet_area.clone(),
        family: scene.family,
        ..last
    };
    Some(settings.within(&open.results.run))
}
