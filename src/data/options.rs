//! The user's corrections to what files say of themselves.

use serde::{Deserialize, Serialize};

use super::{AxisOrder, PixelSize, WavelengthRange};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OpenOptions {
    pub axes: Option<AxisOrder>,
    /// An array's name, an HDU's name or number, or spectral windows joined by `+`.
    pub variable: Option<String>,
    /// An array in the same file, or another file.
    pub wavelengths: Option<String>,
    pub pixel_size: Option<PixelSize>,
    /// Å per pixel.
    pub dispersion: Option<f64>,
    /// Seconds from one frame to the next.
    pub cadence: Option<f64>,
    /// A value that means "missing".
    pub fill: Option<f32>,
    /// Where no `variable` is named, the spectral windows that these touch are joined.
    #[serde(skip)]
    pub ranges: Vec<WavelengthRange>,
    /// Reverses the columns of an IRIS raster, as release 0.1 did and as its runs still need.
    #[serde(skip)]
    pub turned_round: bool,
}

pub fn parse_fill(text: &str) -> Result<f32, &'static str> {
    let value = text.trim().replace('−', "-").parse().ok();
    value.filter(|value: &f32| value.is_finite()).ok_or("give the missing value, such as -9999")
}
