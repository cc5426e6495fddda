//! The plots of single pixels. A new one is a file here, and a variant of [`Plot`].

mod in_time;
mod samples;
mod scene;
mod spectra;

use std::sync::Arc;

use ndarray::{Array2, Array3};
use serde::{Deserialize, Serialize};

pub use self::samples::families;
pub use self::scene::{Scene, VelocityAxis};
use super::{Grid, Panel, Source};
use crate::data::{Extent, Pixel};
use crate::job::Progress;
use crate::look::{Rgb, Scale};
use crate::rare::Explanation;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Plot {
    /// The pixels against the quiet Sun
    Spectrum,
    /// The pixels through the series
    LightCurve,
    /// A pixel's spectrum through the series
    WavelengthTime,
    /// What was scored of a pixel, beside the ordinary ones that are most like it
    Sample,
}

/// A pixel to plot.
#[derive(Clone, PartialEq)]
pub struct Pick {
    pub pixel: Pixel,
    pub name: String,
    pub colour: Rgb,
    /// Whether its frame is its own, and not just the one on show.
    pub has_own_time: bool,
}

/// What a plot needs of one pixel, which may take a while to get.
pub enum Reading {
    /// As (channel, wavelength).
    Spectra(Array2<f32>),
    /// As (t, channel, wavelength).
    History(Array3<f32>),
    Image(Arc<Grid>, Scale),
    Explanation(Explanation),
}

impl Plot {
    pub fn title(self) -> &'static str {
        match self {
            Self::Spectrum => "Spectrum",
            Self::LightCurve => "Light curve",
            Self::WavelengthTime => "λ–time",
            Self::Sample => "Why rare",
        }
    }

    pub fn applies(self, Extent { frames, wavelengths, .. }: Extent) -> bool {
        let has_spectra = wavelengths > 1 || matches!(self, Self::LightCurve | Self::Sample);
        has_spectra && (frames > 1 || !self.spans_series())
    }

    pub fn spans_series(self) -> bool {
        matches!(self, Self::LightCurve | Self::WavelengthTime)
    }

    pub fn takes_one_pixel(self) -> bool {
        matches!(self, Self::WavelengthTime | Self::Sample)
    }

    pub fn can_read(self, source: &Source, pixel: Pixel) -> bool {
        let Source { cube, excerpt, run } = source;
        match self {
            Self::Sample => run.as_ref().is_some_and(|run| run.can_explain(pixel)),
            _ if source.has_input() => true,
            Self::Spectrum => excerpt.has_spectra(cube, pixel),
            Self::LightCurve | Self::WavelengthTime => excerpt.has_history([pixel.x, pixel.y]),
        }
    }

    /// Of the scene, only an image depends on more than the source: on the channel and the range.
    pub fn read(self, scene: &Scene, pixel: Pixel, progress: &Progress) -> Result<Reading> {
        let Source { cube, excerpt, .. } = &scene.source;
        let history = || excerpt.history(cube, [pixel.x, pixel.y], progress);
        match self {
            Self::Spectrum => excerpt.spectra(cube, pixel).map(Reading::Spectra),
            Self::LightCurve => history().map(Reading::History),
            Self::WavelengthTime => in_time::image(scene, &history()?),
            Self::Sample => scene.source.require_run()?.explain(pixel).map(Reading::Explanation),
        }
    }

    /// `readings` are those of `picks`.
    pub fn panel(self, scene: &Scene, picks: &[Pick], readings: &[Reading]) -> Result<Panel> {
        let traces = picks.iter().zip(readings);
        match (self, traces.clone().next_back()) {
            (Self::Spectrum, _) => spectra::panel(scene, traces),
            (Self::LightCurve, _) => Ok(in_time::light_curves(scene, traces)),
            (_, Some((pick, Reading::Image(grid, scale)))) => {
                in_time::wavelength_time(scene, pick, grid, *scale)
            }
            (_, Some((pick, Reading::Explanation(found)))) => samples::why_rare(scene, pick, found),
            _ => Err(Error::invalid("this plot needs a pixel.")),
        }
    }
}
