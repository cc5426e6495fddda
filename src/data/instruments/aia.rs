//! SDO/AIA: one image per file, as JSOC and SolarSoft export them.

use super::sequence::{ImageFile, Limits, single_image};
use crate::Result;
use crate::data::input::Input;

/// The detector stops at 16383, but the flat field spreads that ceiling by several percent.
const SATURATED_FROM: f32 = 15_000.0;
/// The one bit of QUALITY that reports no fault: the file is a quick-look product.
const QUICK_LOOK: i64 = 1 << 30;

pub fn recognise(file: &Input) -> Option<String> {
    let header = &single_image(file)?.header;
    let is_aia =
        header.text("INSTRUME")?.starts_with("AIA") || header.text("TELESCOP")? == "SDO/AIA";
    (is_aia && ImageFile::can_describe(header)).then(|| "SDO/AIA".to_owned())
}

pub fn frame(file: &Input) -> Result<ImageFile> {
    let frame = ImageFile::of(file, "EXPTIME")?;
    let header = &frame.image.header;
    let quality = header.number("QUALITY").unwrap_or(0.0) as i64;
    let limits =
        if frame.exposure_seconds.is_some() { Limits::Below(SATURATED_FROM) } else { Limits::None };
    // T_REC names the slot that the channels share, up to 12 s from the exposure itself.
    let slot = header.time(&["T_REC"]).unwrap_or(frame.time);
    Ok(ImageFile { slot, is_flagged: quality & !QUICK_LOOK != 0, limits, ..frame })
}
