//! What is measured of the line in each pixel.

use super::{Caption, MapLayer, ScaleKind};
use crate::data::WavelengthRange;
use crate::job::Progress;
use crate::physics::Measure;
use crate::plot::Source;
use crate::rare::{self, ImageAt};
use crate::{Error, Result};

impl MapLayer for Measure {
    fn name(&self) -> &'static str {
        if *self == Self::Intensity { "integrated" } else { Self::name(*self) }
    }

    fn applies(&self, source: &Source, _: usize) -> bool {
        source.has_input() && source.line.as_ref().is_some_and(|line| line.has(*self))
    }

    fn caption(&self, source: &Source, _: ImageAt) -> Caption {
        let quantity = match self {
            Self::Intensity => "Integrated intensity",
            Self::Continuum => "Continuum",
            Self::Velocity => "Velocity",
            Self::Width => "Line width",
            Self::Asymmetry => "Asymmetry",
            Self::Linear => "Linear polarisation",
            Self::Circular => "Circular polarisation",
        };
        let line = source.line.as_ref().filter(|_| source.cube.wavelengths.in_angstrom);
        let detail = line.map(|line| match (self, line.rest_angstrom, line.range()) {
            (Self::Intensity, _, WavelengthRange([low, high])) => {
                format!("{low:.1}–{high:.1}\u{a0}Å")
            }
            (Self::Velocity, Some(rest), _) => format!("{rest:.3}\u{a0}Å"),
            (_, Some(rest), _) => format!("{rest:.1}\u{a0}Å"),
            _ => String::new(),
        });
        let unit = self.unit(&source.cube);
        let unit = unit.map(|it| it.replace("km/s", "km\u{a0}s⁻¹").replace(" Angstrom", "\u{a0}Å"));
        Caption { quantity: quantity.to_owned(), detail: detail.unwrap_or_default(), unit }
    }

    fn scale(&self) -> ScaleKind {
        match self {
            Self::Intensity | Self::Continuum => ScaleKind::Brightness,
            Self::Width | Self::Linear => ScaleKind::Size,
            Self::Velocity | Self::Asymmetry => ScaleKind::Shift,
            Self::Circular => ScaleKind::Signed,
        }
    }

    fn is_of_line(&self) -> bool {
        true
    }

    fn frame(&self, source: &Source, at: ImageAt, progress: &Progress) -> Result<Vec<f32>> {
        let line =
            source.line.as_ref().ok_or_else(|| Error::invalid("it has no line to measure."))?;
        rare::line_map(&source.cube, (line, *self), at.t, progress)
    }
}
