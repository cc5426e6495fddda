//! Coronagraphs and heliospheric imagers, which don't see the disk.

use crate::data::instruments::sequence::ImageFile;
use crate::data::instruments::sequence::limits::Missing;

/// In these, lost blocks and the occulter are 0.
const ZEROED: [&str; 3] = ["LASCO", "COR1", "COR2"];
const OTHERS: [&str; 8] =
    ["HI1", "HI2", "METIS", "WISPR", "SOLOHI", "PUNCH", "CCOR", "COSMO K-COR"];

pub fn knows(frame: &ImageFile) -> bool {
    ZEROED.iter().chain(&OTHERS).any(|name| frame.is_from(name))
}

pub fn correct(frame: &mut ImageFile) {
    frame.shows_disk = false;
    if ZEROED.iter().any(|name| frame.is_from(name)) {
        frame.missing = Missing::Zero(0.0);
    }
}
