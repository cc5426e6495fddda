//! SDO/HMI: full disks and the patches of active regions.

use crate::data::instruments::sequence::ImageFile;
use crate::data::instruments::sequence::frame::Fault;

pub fn knows(frame: &ImageFile) -> bool {
    frame.is_from("HMI") || frame.is_from("SDO/HMI")
}

pub fn correct(frame: &mut ImageFile) {
    // INSTRUME names the camera, which changes within a series.
    frame.instrument = "SDO/HMI".to_owned();
    // The low half of QUALITY is advice; the top bit means that there is no image.
    frame.fault = match frame.quality() {
        ..0x1_0000 => Fault::None,
        0x8000_0000.. => Fault::Useless,
        _ => Fault::Doubtful,
    };
}
