//! What the plots of pixels share: the frame, the wavelengths, the quiet Sun and the zero of velocity.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Reading;
use crate::data::{WavelengthRange, Wavelengths, saturation};
use crate::features::MIN_SHAPE_VALUES;
use crate::look;
use crate::plot::maps::{self, Levels};
use crate::plot::source::with_unit;
use crate::plot::{Abscissa, Grid, Source};
use crate::rare::{ImageAt, QuietSun};
use crate::{Error, Result};

#[derive(Clone)]
pub struct Scene {
    pub source: Source,
    pub at: ImageAt,
    /// By default the wavelengths that were scanned.
    pub range: Option<WavelengthRange>,
    pub normalised: bool,
    pub velocity: VelocityAxis,
    /// Its mean is drawn with the pixels.
    pub family: Option<usize>,
    /// Of the frame on show or, without the input, the one that the run stored.
    pub quiet: Option<Arc<QuietSun>>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct VelocityAxis {
    /// `None` takes the quiet Sun's line centre.
    pub rest_angstrom: Option<f64>,
    /// `None` suits it to the width of the spectrum.
    pub marker_km_s: Option<f64>,
}

impl Scene {
    /// Unless the user has chosen. An emission line's strength is half of what there is to see.
    pub fn normalises(chosen: Option<bool>, source: &Source) -> bool {
        chosen.unwrap_or(!source.line.as_ref().is_some_and(|line| line.is_emission))
    }

    /// With the wavelengths to show, given where each one's value is in a row.
    pub(super) fn wavelengths(&self, index: impl Fn(usize) -> Option<usize>) -> Result<Abscissa> {
        let wavelengths = &self.source.cube.wavelengths;
        let run = self.source.run.as_ref().filter(|_| self.range.is_none());
        let scanned = run.map(|run| run.scan.model.features.wavelengths());
        let shown = scanned.filter(|all| all.len() >= MIN_SHAPE_VALUES).unwrap_or_else(|| {
            let holds =
                |&at: &usize| self.range.is_none_or(|it| it.contains(wavelengths.values[at]));
            (0..wavelengths.values.len()).filter(holds).collect()
        });
        let places: Vec<_> =
            shown.iter().filter_map(|&at| Some((index(at)?, wavelengths.values[at]))).collect();
        if places.is_empty() {
            let cause = format!("the range holds none of its wavelengths: {wavelengths}.");
            return Err(Error::invalid(cause));
        }
        Ok(match wavelengths.in_angstrom {
            true if wavelengths.are_offsets() => Abscissa::new("Wavelength offset [Å]", places),
            true => Abscissa::new("Wavelength [Å]", places),
            false => Abscissa::new("Wavelength index", places).counting(),
        })
    }

    /// The rest wavelength in Å, and the speed in km/s that is marked on either side of it.
    pub fn velocity_scale(&self) -> Option<[f64; 2]> {
        let ends = self.wavelengths(Some).ok()?.axis.ends;
        let has_velocities = self.source.cube.wavelengths.in_angstrom
            && Wavelengths::angstrom(ends.into()).have_velocities();
        let given = self.velocity.rest_angstrom.filter(|&rest| WavelengthRange(ends).is_near(rest));
        let rest = given.or_else(|| self.source.line.as_ref()?.rest_angstrom);
        let rest = rest.filter(|&rest| has_velocities && rest > 0.0)?;
        let [low, high] = ends.map(|end| Wavelengths::velocity_km_s(end, rest));
        Some([rest, self.velocity.marker_km_s.unwrap_or(look::marker_km_s(high - low))])
    }

    /// The quiet Sun's value in the image on show.
    pub fn quiet_level(&self) -> f32 {
        let at = (self.at.channel, self.at.wavelength);
        self.quiet.as_ref().map_or(f32::NAN, |quiet| quiet.raw.profile[at])
    }

    /// With its time if, for want of the input, it is that of another frame.
    pub(super) fn quiet_name(&self) -> String {
        let stored = self.source.excerpt.quiet_frame().filter(|_| !self.source.has_input());
        match stored.filter(|&t| t != self.at.t) {
            Some(t) => format!("Quiet Sun, {}", self.source.time_text(t)),
            None => "Quiet Sun".to_owned(),
        }
    }

    /// For an image of the channel on show, with rows from the top.
    pub(super) fn image(&self, size: [usize; 2], values: Vec<f32>) -> Result<Reading> {
        let values = Vec::from_iter(values.into_iter().map(saturation::at_least));
        let kind = maps::image(None, &self.source, self.at.channel)?.scale();
        let scale = Levels::of(kind, &self.source, &values).scale(Default::default());
        Ok(Reading::Image(Arc::new(Grid { size, values }), scale))
    }

    /// What the channel on show holds, with its unit.
    pub(super) fn label(&self) -> String {
        self.with_unit(self.source.quantity(self.at.channel))
    }

    pub(super) fn with_unit(&self, quantity: String) -> String {
        with_unit(quantity, self.source.cube.unit.as_deref())
    }

    pub fn in_channel(&self, channel: usize) -> Self {
        Self { at: ImageAt { channel, ..self.at }, ..self.clone() }
    }
}
