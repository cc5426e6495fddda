//! The options that say which cube to open, and how.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use crate::data::{self, AxisOrder, Cube, OpenOptions, PixelSize, WavelengthRange};
use crate::{Error, Result, rare};

#[derive(clap::Args)]
#[group(skip)]
pub struct Input {
    /// A cube (FITS, NumPy, HDF5, IDL .sav, La Palma), or an instrument's files or their folder
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Which observation, where the folder holds several; they are listed with their numbers
    #[arg(long, value_name = "N", help_heading = "Reading")]
    observation: Option<NonZeroUsize>,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Reading {
    /// The stored axes, slowest first, from t, stokes, channel, wav, y, x; such as y,wav,x
    #[arg(long, value_name = "NAMES", help_heading = "Reading")]
    axes: Option<AxisOrder>,
    /// Which array, HDU, spectral window or channel, by name or number; join several with +
    #[arg(long, value_name = "NAME", help_heading = "Reading")]
    variable: Option<String>,
    /// The wavelengths in Å: an array in the same file, or a text, NumPy or FITS file
    #[arg(long, value_name = "NAME|FILE", help_heading = "Reading")]
    wavelengths: Option<String>,
    /// Arcseconds per pixel, where the file lacks them or is wrong
    #[arg(long, value_name = "X[,Y]", help_heading = "Reading")]
    pixel_size: Option<PixelSize>,
    /// Å per pixel, where the file lacks it or is wrong
    #[arg(long, value_name = "Å", value_parser = data::parse_dispersion, allow_negative_numbers = true, help_heading = "Reading")]
    dispersion: Option<f64>,
    /// Seconds from one frame to the next, where the file lacks times or is wrong
    #[arg(long, value_name = "SECONDS", value_parser = data::parse_cadence, help_heading = "Reading")]
    cadence: Option<f64>,
    /// A value that means "missing", where the file doesn't say so
    #[arg(long, value_name = "VALUE", value_parser = data::parse_fill, allow_hyphen_values = true, help_heading = "Reading")]
    fill: Option<f32>,
}

impl Reading {
    pub fn options(&self) -> OpenOptions {
        OpenOptions {
            axes: self.axes.clone(),
            variable: self.variable.clone(),
            wavelengths: self.wavelengths.clone(),
            pixel_size: self.pixel_size,
            dispersion: self.dispersion,
            cadence: self.cadence,
            fill: self.fill,
            ..OpenOptions::default()
        }
    }
}

impl Input {
    /// The run folder that was given in place of a cube.
    pub fn run_folder(&self) -> Result<Option<&Path>> {
        let [path] = &self.paths[..] else { return Ok(None) };
        match rare::is_run_folder(path) {
            true if self.reading.options() != OpenOptions::default()
                || self.observation.is_some() =>
            {
                Err(Error::file(
                    path,
                    "a run's input is read as it was scanned. Give the input itself.",
                ))
            }
            is_run => Ok(is_run.then_some(path)),
        }
    }

    /// Of several spectral windows, those that `ranges` touch are chosen.
    pub fn open(&self, ranges: &[WavelengthRange]) -> Result<Cube> {
        let options = OpenOptions { ranges: ranges.to_vec(), ..self.reading.options() };
        data::open(&data::chosen(&self.paths, self.observation.map(usize::from))?, &options)
    }
}
