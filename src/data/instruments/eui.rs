//! Solar Orbiter's EUI: one image per file, from the FSI or an HRI telescope.

use super::sequence::{ImageFile, Limits, single_image};
use crate::Result;
use crate::data::input::Input;

pub fn recognise(file: &Input) -> Option<String> {
    let header = &single_image(file)?.header;
    let telescope = header.text("DETECTOR").unwrap_or_default();
    (header.text("INSTRUME")? == "EUI" && ImageFile::can_describe(header))
        .then(|| format!("EUI {telescope}"))
}

pub fn frame(file: &Input) -> Result<ImageFile> {
    let frame = ImageFile::of(file, "XPOSURE")?;
    let header = &frame.image.header;
    // Each file scales its own range to 16 bits, so its ends are met only to within a step.
    let half_step = header.number("BSCALE").filter(|&step| step != 1.0).unwrap_or(0.0) / 2.0;
    let top = header.number("DATAMAX").map_or(f64::INFINITY, |top| top - half_step);
    Ok(ImageFile { limits: Limits::Clipped { zero: half_step as f32, top: top as f32 }, ..frame })
}
