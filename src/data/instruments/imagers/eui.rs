//! Solar Orbiter's EUI, from the FSI or an HRI telescope.

use crate::data::instruments::sequence::ImageFile;
use crate::data::instruments::sequence::frame::Channel;
use crate::data::instruments::sequence::limits::{Ceiling, Missing};

pub fn knows(frame: &ImageFile) -> bool {
    frame.is_from("EUI")
}

pub fn correct(frame: &mut ImageFile) {
    // FILTER names which of several like foils was in the beam.
    frame.channel = Channel { wavelength: frame.channel.wavelength, ..Channel::default() };
    // Each file scales its own range to 16 bits, so its ends are met only to within a step.
    let header = frame.header();
    let half_step = header.number("BSCALE").filter(|&step| step != 1.0).unwrap_or(0.0) / 2.0;
    let top = header.number("DATAMAX").map(|top| Ceiling::FlatTop((top - half_step) as f32));
    (frame.missing, frame.ceiling) = (Missing::Zero(half_step as f32), top.unwrap_or_default());
}
