//! Hinode/XRT, raw or through xrt_prep, which says what it did only in HISTORY.

use crate::data::instruments::sequence::ImageFile;
use crate::data::instruments::sequence::frame::Values;
use crate::data::instruments::sequence::limits::{Ceiling, Missing};

/// xrt_prep writes -999.
const MISSING_UP_TO: f32 = -900.0;
/// The detector is linear to 2500 DN. xrt_prep puts that for what is above, and then corrects it.
const SATURATED_FROM: f32 = 2450.0;

pub fn knows(frame: &ImageFile) -> bool {
    frame.is_from("XRT")
}

pub fn correct(frame: &mut ImageFile) {
    let has_history = |word: &str| {
        let mut history = frame.header().cards.iter().filter(|card| card.key == "HISTORY");
        history.any(|card| card.comment.to_ascii_uppercase().contains(word))
    };
    let (is_rate, is_composite) = (has_history("XRT_RENORMALIZE"), has_history("COMPOSITE"));
    let exposure = frame.header().number("EXPTIME").filter(|_| is_rate).unwrap_or(1.0);
    frame.missing = Missing::UpTo(MISSING_UP_TO);
    if is_rate {
        frame.values = Values::CountRate;
    }
    // A composite has its saturated parts from shorter exposures.
    if !is_composite && exposure > 0.0 {
        frame.ceiling = Ceiling::at(SATURATED_FROM / exposure as f32);
    }
}
