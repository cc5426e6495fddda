//! The cube's own values at one wavelength.

use super::{Caption, MapLayer, ScaleKind};
use crate::data::saturation;
use crate::job::Progress;
use crate::plot::Source;
use crate::rare::ImageAt;
use crate::{Result, look};

/// Stokes I, or a channel.
pub struct Intensity;

/// Stokes Q, U or V.
pub struct Polarisation;

impl MapLayer for Intensity {
    fn name(&self) -> &'static str {
        "intensity"
    }

    fn applies(&self, source: &Source, channel: usize) -> bool {
        !Polarisation.applies(source, channel)
    }

    fn caption(&self, source: &Source, at: ImageAt) -> Caption {
        let wavelengths = &source.cube.wavelengths;
        let detail = match wavelengths.values[at.wavelength] {
            _ if wavelengths.values.len() == 1 => String::new(),
            at if wavelengths.in_angstrom => look::minus(format!("{at:.2}\u{a0}Å")),
            at => format!("index\u{a0}{at}"),
        };
        Caption { quantity: source.quantity(at.channel), detail, unit: source.cube.unit.clone() }
    }

    fn scale(&self) -> ScaleKind {
        ScaleKind::Brightness
    }

    fn frame(&self, source: &Source, at: ImageAt, _: &Progress) -> Result<Vec<f32>> {
        // A flare's saturated core is at least as bright as what is round it.
        Ok(source.excerpt.image(&source.cube, at)?.into_iter().map(saturation::at_least).collect())
    }
}

impl MapLayer for Polarisation {
    fn name(&self) -> &'static str {
        "polarisation"
    }

    fn applies(&self, source: &Source, channel: usize) -> bool {
        source.cube.has_stokes() && channel > 0
    }

    fn caption(&self, source: &Source, at: ImageAt) -> Caption {
        Intensity.caption(source, at)
    }

    fn scale(&self) -> ScaleKind {
        ScaleKind::Signed
    }

    fn frame(&self, source: &Source, at: ImageAt, _: &Progress) -> Result<Vec<f32>> {
        source.excerpt.image(&source.cube, at)
    }
}
