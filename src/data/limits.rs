//! The largest cube that is opened. Each of these lengths has a list or an image held in memory.

use super::Extent;
use crate::{Error, Remedy, Result};

pub const MAX_WAVELENGTHS: usize = 1 << 20;
const MAX_CHANNELS: usize = 1 << 16;
const MAX_FRAMES: usize = 1 << 24;
const MAX_VALUES_READ_TOGETHER: usize = 1 << 28;

pub fn check(Extent { frames, channels, wavelengths, height, width }: Extent) -> Result<()> {
    let row = width.saturating_mul(channels).saturating_mul(wavelengths);
    for (count, most, what) in [
        (wavelengths, MAX_WAVELENGTHS, "wavelengths"),
        (channels, MAX_CHANNELS, "channels"),
        (frames, MAX_FRAMES, "frames"),
        (height.saturating_mul(width), MAX_VALUES_READ_TOGETHER, "pixels in an image"),
        (row, MAX_VALUES_READ_TOGETHER, "values in a row of spectra"),
    ] {
        if count > most {
            return Err(Error::invalid(format!(
                "it has {count} {what}, and the limit is {most}. Cut the cube down."
            ))
            .with(Remedy::CorrectAxes));
        }
    }
    Ok(())
}
