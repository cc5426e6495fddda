//! Spectra and light curves against the quiet Sun.

use super::charts::time_axis;
use super::view::{Pick, View};
use crate::data::Wavelengths;
use crate::figure::axis::{Axis, Spacing, span};
use crate::figure::panel::{GREY, Layer, Legend, Panel, Shape};
use crate::figure::{Kind, Plot};
use crate::look::{self, Rgb};
use crate::{Error, Result};

/// A step this many times the usual one lies between two spectral windows.
const WINDOW_GAP: f64 = 20.0;

/// Where on a plot's x axis each of a row of values goes.
pub struct Abscissa {
    pub axis: Axis,
    /// An index into the row and its x, by rising x. `None` breaks the line.
    places: Vec<Option<(usize, f64)>>,
}

impl Abscissa {
    pub fn new(label: impl Into<String>, places: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut sorted = Vec::from_iter(places);
        sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
        let steps = sorted.windows(2).map(|pair| (pair[1].1 - pair[0].1) as f32);
        let widest = WINDOW_GAP
            * f64::from(crate::features::quantile(steps.filter(|&step| step > 0.0), 0.5));
        let runs = sorted.chunk_by(|a, b| b.1 - a.1 <= widest);
        let runs: Vec<Vec<_>> = runs.map(|run| run.iter().copied().map(Some).collect()).collect();
        Self {
            axis: Axis::new(label, span(sorted.iter().map(|place| place.1))),
            places: runs.join(&None),
        }
    }

    pub fn line(&self, name: &str, colour: Rgb, value: impl Fn(usize) -> f32) -> Layer {
        let point =
            |place: &Option<_>| place.map_or([f64::NAN; 2], |(index, x)| [x, value(index).into()]);
        Layer::line(name, colour, self.places.iter().map(point).collect())
    }

    pub fn band(&self, name: &str, colour: Rgb, ends: impl Fn(usize) -> [f32; 2]) -> Layer {
        let entry = |(index, x)| [x, ends(index)[0].into(), ends(index)[1].into()];
        let entries = self.places.iter().map(|place| place.map_or([f64::NAN; 3], entry));
        Layer::new(name, colour, Shape::Band(entries.collect()))
    }
}

impl View<'_> {
    fn plot_kind(&self) -> Plot {
        let (extent, features) = (self.run.cube.extent(), &self.run.scan.model.features);
        self.settings.plot.unwrap_or(match (extent.wavelengths, extent.frames) {
            _ if features.power.is_some() => Plot::Sample,
            (2.., _) if features.window == 1 => Plot::Spectrum,
            (_, 2..) => Plot::LightCurve,
            _ => Plot::Sample,
        })
    }

    /// The one that was chosen, or each Stokes parameter that was scanned.
    pub fn plotted_channels(&self) -> Vec<usize> {
        let scanned = self.run.scan.model.features.channels();
        let is_chosen = self.settings.channel.is_some() || !self.run.cube.has_stokes();
        if is_chosen { vec![self.channel] } else { scanned }
    }

    pub fn plot(&self, picks: &[Pick], channel: usize) -> Result<Panel> {
        match self.plot_kind() {
            Plot::Spectrum => self.spectra(picks, channel),
            Plot::LightCurve => self.light_curves(picks, channel),
            Plot::Sample => self.samples(picks, channel),
        }
    }

    /// With the wavelengths to show, given where each one's value is in a row.
    pub fn wavelength_abscissa(&self, index: impl Fn(usize) -> Option<usize>) -> Result<Abscissa> {
        let (wavelengths, mut shown) =
            (&self.run.cube.wavelengths, self.run.scan.model.features.wavelengths());
        if self.settings.wavelength_range.is_some() || shown.len() < 3 {
            let is_shown = |&at: &usize| {
                self.settings
                    .wavelength_range
                    .is_none_or(|range| range.contains(wavelengths.values[at]))
            };
            shown = (0..wavelengths.values.len()).filter(is_shown).collect();
        }
        let places: Vec<_> =
            shown.iter().filter_map(|&at| Some((index(at)?, wavelengths.values[at]))).collect();
        if places.is_empty() {
            return Err(Error::invalid(format!(
                "the range holds none of its wavelengths: {wavelengths}."
            )));
        }
        let name =
            if wavelengths.are_offsets() { "Wavelength offset [Å]" } else { "Wavelength [Å]" };
        let mut abscissa = Abscissa::new(name, places);
        if !wavelengths.in_angstrom {
            abscissa.axis =
                Axis::new("Wavelength index", abscissa.axis.ends).spaced(Spacing::Whole);
        }
        Ok(abscissa)
    }

    /// The quiet Sun under `layers`, with a velocity scale and its markers.
    pub fn against_quiet_sun(&self, channel: usize, layers: Vec<Layer>) -> Result<Panel> {
        let (abscissa, is_normalised) = (self.wavelength_abscissa(Some)?, self.settings.normalised);
        let references = self.quiet.iter().flat_map(|quiet| {
            let quiet = if is_normalised { &quiet.normalised } else { &quiet.raw };
            let ends = |at| quiet.band.each_ref().map(|edge| edge[(channel, at)]);
            [
                abscissa.line(&self.quiet_name(), GREY, |at| quiet.profile[(channel, at)]),
                abscissa.band("5–95 %", GREY, ends),
            ]
        });
        let references: Vec<_> = references.map(|layer| layer.listed(Legend::Below)).collect();
        let (under, layers) = (references.len(), references.into_iter().chain(layers));
        let label = match self.quantity(channel) {
            name if is_normalised && name == "Intensity" => "I / Iₘₐₓ".to_owned(),
            name if is_normalised => format!("{name} (norm.)"),
            name => self.with_unit(name),
        };
        let mut panel = Panel::fitted(abscissa.axis, &label, layers.collect());
        let Some(rest) = self.rest_angstrom() else { return Ok(panel) };
        let speeds = panel.x.ends.map(|end| Wavelengths::velocity_km_s(end, rest));

        let marker = self.settings.marker_km_s.unwrap_or(look::marker_km_s(speeds[1] - speeds[0]));
        let markers = [-marker, marker].map(|speed| Wavelengths::shifted(rest, speed));
        let markers = markers
            .into_iter()
            .filter(|&at| marker != 0.0 && (0.0..1.0).contains(&panel.x.share(at)));
        let name = format!("±{} km s⁻¹", look::number(marker.abs()));
        let markers: Vec<_> =
            markers.map(|at| Layer::dashed(&name, 0, at).listed(Legend::Below)).collect();
        panel.layers.splice(under..under, markers);
        Ok(Panel { top: Some(Axis::new("Velocity [km\u{a0}s⁻¹]", speeds)), ..panel })
    }

    fn spectra(&self, picks: &[Pick], channel: usize) -> Result<Panel> {
        let (abscissa, mut lines) = (self.wavelength_abscissa(Some)?, Vec::new());
        for pick in picks {
            let spectra = self.run.excerpt.spectra(&self.run.cube, pick.pixel)?;
            let size =
                if self.settings.normalised { self.sized_by.size_of(spectra.view()) } else { 1.0 };
            let line = abscissa.line(&pick.name, pick.colour, |at| spectra[(channel, at)] / size);
            lines.push(line.listed(Legend::Inside));
        }
        self.against_quiet_sun(channel, lines)
    }

    fn light_curves(&self, picks: &[Pick], channel: usize) -> Result<Panel> {
        let cube = &self.run.cube;
        let (axis, times) = time_axis(cube);
        let level = self.quiet_level(channel).into();
        let quiet = Layer::line(self.quiet_name(), GREY, axis.ends.map(|end| [end, level]).into());
        let mut layers = vec![quiet.listed(Legend::Below)];
        let is_event = self.settings.pins.is_empty() && self.settings.kind != Kind::Overview;
        let marked = if is_event { "Time of the event" } else { "Time shown" };
        for pick in picks {
            let history =
                self.run.excerpt.history(cube, [pick.pixel.x, pick.pixel.y], self.progress)?;
            let point =
                |(t, &time): (usize, &f64)| [time, history[(t, channel, self.wavelength)].into()];
            let points = times.iter().enumerate().map(point).collect();
            layers.push(Layer::dashed(marked, 0, times[pick.pixel.t]).listed(Legend::Below));
            layers.push(Layer::line(&pick.name, pick.colour, points).listed(Legend::Inside));
        }
        Ok(Panel::fitted(axis, &self.with_unit(self.quantity(channel)), layers))
    }
}
