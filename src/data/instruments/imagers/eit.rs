//! SOHO/EIT.

use crate::data::instruments::sequence::ImageFile;
use crate::data::instruments::sequence::limits::Missing;

pub fn knows(frame: &ImageFile) -> bool {
    frame.is_from("EIT") || frame.instrument.contains("(EIT)")
}

/// A block that was lost on the way down is 0.
pub fn correct(frame: &mut ImageFile) {
    frame.missing = Missing::Zero(0.0);
}
