//! What a figure starts from: the view as it is.

use super::Document;
use super::view::{CONTEXT, Toggle};
use crate::figure::{FigureSettings, Kind, Pin};
use crate::look::MapLook;
use crate::plot::Plot;
use crate::plot::maps::{LogP, MapLayer};

/// The size and, outside Compare, the kind are those of the last figure.
pub fn figure_settings(
    Document { observation, view, open, visible, .. }: &Document,
) -> Option<FigureSettings> {
    let (open, scene) = (open.as_ref()?, &observation.scene);
    let last = open.results.work.figures.last().cloned().unwrap_or_default();
    let [x, y] = visible.clone().map_or([None, None], |ranges| ranges.map(Some));
    let kind = match last.kind {
        _ if open.checks.shown.is_some() => Kind::Compare,
        Kind::Compare | Kind::Sensitivity => Kind::Overview,
        kind => kind,
    };
    let (image, extent) = (observation.image.picture(), scene.source.cube.extent());
    let intensity = image.map(|image| view.look(image.layer.name())).unwrap_or_default();
    // The limits were taken from the first frame that was looked at.
    let held = image.filter(|_| extent.frames > 1 && !extent.is_stare()).map(|image| MapLook {
        limits: Some(image.levels.scale(intensity).limits),
        ..intensity.over(image.levels.default).into()
    });
    let pins = view.pins.iter().map(|pin| {
        let t = Some(pin.pixel.t).filter(|&t| t != view.plane.t);
        Pin { x: pin.pixel.x, y: pin.pixel.y, t, slot: pin.slot }
    });
    let settings = FigureSettings {
        kind,
        x,
        y,
        frame: Some(view.plane.t),
        channel: Some(view.plane.channel),
        wavelength: Some(view.plane.wavelength),
        layer: view.layer.clone().filter(|name| image.is_some_and(|it| it.layer.name() == name)),
        intensity,
        held,
        log_p: match open.results.map.picture() {
            // Its colours are those of the first tail.
            Some(map) if open.results.work.tail != open.results.run.tail.settings => {
                view.look(LogP.name()).over(map.levels.default).into()
            }
            _ => view.look(LogP.name()),
        },
        context: view.shown_context().cloned(),
        context_look: view.look(CONTEXT),
        region: view.region.clone(),
        path: if view.pixel_plot == Plot::Cut { view.path.clone() } else { Vec::new() },
        pair: view.pair.clone(),
        listing: view.listing.clone(),
        contours: view.is_on(Toggle::Contours),
        bright_contour: view.is_on(Toggle::BrightContour).then_some(view.bright_multiple),
        pins: pins.collect(),
        plot: Some(view.pixel_plot),
        wavelength_range: scene.range,
        normalised: view.normalised,
        rest_angstrom: view.velocity.rest_angstrom,
        marker_km_s: view.velocity.marker_km_s,
        quiet_area: view.quiet_area.clone(),
        family: scene.family,
        ..last
    };
    Some(settings.within(&open.results.run))
}
