//! The plots of pixels, regions and paths. A new one is a file here, and a variant of [`Plot`].

mod cut;
mod in_time;
mod pick;
mod samples;
mod scene;
mod spectra;
mod spectrogram;

use std::sync::Arc;

use ndarray::{ArcArray2, Array3, Axis};
use serde::{Deserialize, Serialize};

pub use self::pick::{DRAWN, Drawn, Pick};
pub use self::samples::families;
pub use self::scene::{Scene, VelocityAxis};
use super::{Grid, Panel, Source};
use crate::data::{Cube, Extent, Pixel};
use crate::features::known_mean;
use crate::job::Progress;
use crate::look::Scale;
use crate::rare::Explanation;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Plot {
    /// The pixels against the quiet Sun
    Spectrum,
    /// I, Q, U and V at once
    Stokes,
    /// Every spectrum of a pixel's column, as the detector saw them
    Spectrogram,
    /// The pixels through the series
    LightCurve,
    /// A pixel's spectrum through the series
    WavelengthTime,
    /// The image along a path, against time
    Cut,
    /// What was scored of a pixel, beside the ordinary ones that are most like it
    Sample,
}

/// What a plot needs of one pixel, which may take a while to get.
#[derive(Clone)]
pub enum Reading {
    /// As (channel, wavelength).
    Spectra(ArcArray2<f32>),
    /// As (t, channel, wavelength).
    History(Arc<Array3<f32>>),
    Image(Arc<Grid>, Scale),
    Explanation(Arc<Explanation>),
}

impl Plot {
    pub fn title(self) -> &'static str {
        match self {
            Self::Spectrum => "Spectrum",
            Self::Stokes => "Stokes profiles",
            Self::Spectrogram => "Spectrogram",
            Self::Cut => "Space–time cut",
            Self::LightCurve => "Light curve",
            Self::WavelengthTime => "λ–time",
            Self::Sample => "Why rare",
        }
    }

    pub fn applies(self, cube: &Cube) -> bool {
        let extent @ Extent { frames, wavelengths, height, .. } = cube.extent();
        match self {
            Self::Spectrum => wavelengths > 1,
            Self::Stokes => wavelengths > 1 && cube.has_stokes() && extent.channels > 1,
            Self::Spectrogram => wavelengths > 1 && height > 1,
            Self::LightCurve => frames > 1,
            Self::WavelengthTime => wavelengths > 1 && frames > 1,
            Self::Cut => frames > 1 && !extent.is_stare(),
            Self::Sample => true,
        }
    }

    pub fn spans_series(self) -> bool {
        matches!(self, Self::LightCurve | Self::WavelengthTime | Self::Cut)
    }

    pub fn spans_wavelengths(self) -> bool {
        matches!(self, Self::Spectrum | Self::Stokes | Self::Spectrogram)
    }

    pub fn takes_one_pixel(self) -> bool {
        !matches!(self, Self::Spectrum | Self::Stokes | Self::LightCurve)
    }

    pub fn is_image(self) -> bool {
        matches!(self, Self::Spectrogram | Self::WavelengthTime | Self::Cut)
    }

    /// Whether it is a plot of that kind of pick.
    pub fn takes(self, pick: &Pick) -> bool {
        match pick.drawn {
            None => self != Self::Cut,
            Some(Drawn::Region(_)) => !matches!(self, Self::Spectrogram | Self::Cut | Self::Sample),
            Some(Drawn::Path(_)) => self == Self::Cut,
        }
    }

    pub fn can_read(self, source: &Source, pixel: Pixel) -> bool {
        let Source { cube, excerpt, run, .. } = source;
        match self {
            Self::Sample => run.as_ref().is_some_and(|run| run.can_explain(pixel)),
            _ if source.has_input() => true,
            Self::Spectrum | Self::Stokes => excerpt.has_spectra(cube, pixel),
            Self::LightCurve | Self::WavelengthTime => excerpt.has_history([pixel.x, pixel.y]),
            Self::Spectrogram | Self::Cut => false,
        }
    }

    /// Of the scene, only an image depends on more than the source.
    pub fn read(self, scene: &Scene, pick: &Pick, progress: &Progress) -> Result<Reading> {
        let (Source { cube, excerpt, .. }, pixel) = (&scene.source, pick.pixel);
        let history = || match pick.drawn {
            Some(Drawn::Region(tile)) => {
                pick::means(cube, tile.with_range(0, 0..cube.extent().frames), progress)
            }
            _ => excerpt.history(cube, [pixel.x, pixel.y], progress),
        };
        match (self, &pick.drawn) {
            (Self::Spectrum | Self::Stokes, &Some(Drawn::Region(tile))) => {
                let frames = pick::means(cube, tile, progress)?;
                Ok(Reading::Spectra(
                    frames.map_axis(Axis(0), |all| known_mean(all.iter().copied())).into(),
                ))
            }
            (Self::Spectrum | Self::Stokes, _) => {
                Ok(Reading::Spectra(excerpt.spectra(cube, pixel)?.into()))
            }
            (Self::Spectrogram, _) => spectrogram::read(scene, pixel),
            (Self::LightCurve, _) => Ok(Reading::History(history()?.into())),
            (Self::WavelengthTime, _) => in_time::image(scene, &history()?),
            (Self::Cut, Some(Drawn::Path(path))) => cut::read(scene, path, progress),
            (Self::Cut, _) => Err(Error::invalid("a cut needs a path.")),
            (Self::Sample, _) => {
                Ok(Reading::Explanation(scene.source.require_run()?.explain(pixel)?.into()))
            }
        }
    }

    /// One, or one for each Stokes parameter. `readings` are those of `picks`.
    pub fn panels(self, scene: &Scene, picks: &[Pick], readings: &[Reading]) -> Result<Vec<Panel>> {
        let traces = picks.iter().zip(readings);
        let panel = match (self, traces.clone().next_back()) {
            (Self::Stokes, _) => {
                return (0..4)
                    .map(|at| spectra::panel(&scene.in_channel(at), traces.clone()))
                    .collect();
            }
            (Self::Spectrum, _) => spectra::panel(scene, traces),
            (Self::LightCurve, _) => Ok(in_time::light_curves(scene, traces)),
            (Self::Spectrogram, Some((pick, &Reading::Image(ref grid, scale)))) => {
                spectrogram::panel(scene, pick, grid, scale)
            }
            (_, Some((pick, &Reading::Image(ref grid, scale)))) => {
                let y = match &pick.drawn {
                    Some(Drawn::Path(path)) => cut::samples(&scene.source.cube, path)?.1,
                    _ => scene.wavelengths(Some)?.cells().0,
                };
                Ok(in_time::image_panel(scene, pick, y, grid, scale))
            }
            (_, Some((pick, Reading::Explanation(found)))) => samples::why_rare(scene, pick, found),
            _ => Err(Error::invalid("this plot needs a pixel.")),
        };
        Ok(vec![panel?])
    }
}
