//! What is peculiar to each instrument that has a file for each image.

pub mod aia;
mod coronagraphs;
mod eit;
mod eui;
mod hmi;
mod plateau;
mod xrt;

use super::sequence::ImageFile;
use crate::data::input::Input;

/// Whether a frame is the instrument's, and what to put right if so.
type Rules = (fn(&ImageFile) -> bool, fn(&mut ImageFile));

const RULES: [Rules; 6] = [
    (aia::knows, aia::correct),
    (coronagraphs::knows, coronagraphs::correct),
    (eit::knows, eit::correct),
    (eui::knows, eui::correct),
    (hmi::knows, hmi::correct),
    (xrt::knows, xrt::correct),
];

/// The file as a frame of a sequence, if it is one image.
pub fn frame(file: &Input) -> Option<ImageFile> {
    let mut frame = ImageFile::of(file)?;
    if let Some((_, correct)) = RULES.iter().find(|(knows, _)| knows(&frame)) {
        correct(&mut frame);
    }
    Some(frame)
}

pub fn has_rules(frame: &ImageFile) -> bool {
    RULES.iter().any(|(knows, _)| knows(frame))
}
