//! What the export dialogs start from: the view as it is.

use super::compare::Check;
use super::{Explore, PixelPlot, Toggle};
use crate::figure::{FigureSettings, Kind, Pin, Plot};
use crate::look::Display;
use crate::rare::{Chosen, ExportSettings, Run};

impl Explore {
    /// With the tail on show and the marks; `None` until there is a tail.
    pub fn run(&self) -> Option<Run> {
        let (saved, tail) = (self.saving.as_ref()?.run(), self.results.as_ref()?.tail()?);
        Some(saved.with_tail(tail.clone()).with_marks(self.work.marks.clone()))
    }

    /// The same, and then those that it is checked against.
    pub fn runs(&self) -> Option<Vec<Run>> {
        let other = |check: &Check| Some(check.outcome.get()?.run.clone());
        Some([self.run()?].into_iter().chain(self.checks.list.iter().filter_map(other)).collect())
    }

    fn selected_family(&self) -> Option<usize> {
        self.results.as_ref()?.selected_family
    }

    pub fn export_settings(&self) -> ExportSettings {
        let pixels = self.selected_family().map_or(Chosen::NoArtefacts, Chosen::Family);
        ExportSettings { pixels, quiet_area: self.view.quiet_area.clone(), ..Default::default() }
    }

    /// The size and, outside Compare, the kind are those of the last figure.
    pub fn figure_settings(&self) -> FigureSettings {
        let (view, last) = (&self.view, self.work.figures.last().cloned().unwrap_or_default());
        let [x, y] = self.visible_px.clone().map_or([None, None], |ranges| ranges.map(Some));
        let pin =
            |pin: &super::Pin| Pin { x: pin.pixel.x, y: pin.pixel.y, t: None, slot: pin.slot };
        let kind = match last.kind {
            _ if self.checks.shown.is_some() => Kind::Compare,
            Kind::Compare => Kind::Overview,
            kind => kind,
        };
        let settings = FigureSettings {
            kind,
            x,
            y,
            frame: Some(view.plane.t),
            channel: Some(view.plane.channel),
            wavelength: Some(view.plane.wavelength),
            intensity: view.displays[self.image_display()].into(),
            log_p: view.displays[Display::LOG_P].into(),
            contours: self.is_on(Toggle::Contours),
            bright_contour: self.is_on(Toggle::BrightContour).then_some(view.bright_multiple),
            pins: view.pins.iter().map(pin).collect(),
            plot: Some(match view.pixel_plot {
                PixelPlot::Spectrum | PixelPlot::WavelengthTime => Plot::Spectrum,
                PixelPlot::LightCurve => Plot::LightCurve,
                PixelPlot::Explanation => Plot::Sample,
            }),
            normalised: self.is_on(Toggle::Normalised),
            rest_angstrom: view.velocity.rest_angstrom,
            marker_km_s: view.velocity.marker_km_s,
            quiet_area: view.quiet_area.clone(),
            family: self.selected_family(),
            ..last
        };
        self.results.iter().fold(settings, |settings, results| settings.within(&results.run))
    }
}
