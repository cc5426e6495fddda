//! SDO/AIA, as JSOC and SolarSoft export it, and as aiapy and aia_prep prepare it.

use std::sync::Arc;

use super::plateau::Plateau;
use crate::data::coordinates::times::seconds_between;
use crate::data::formats::fits::Header;
use crate::data::instruments::sequence::ImageFile;
use crate::data::instruments::sequence::frame::{self, Channel, Fault, Values};
use crate::data::instruments::sequence::limits::Ceiling;

const FULL_DN: f32 = 16_383.0;
/// The flat field spreads the detector's ceiling by several percent.
pub const SATURATED_FROM: f32 = 15_000.0;
const LONGEST_EXPOSURE_SECONDS: f32 = 2.9;
/// Bits of QUALITY: a missing record of the orbit or the calibration, a few missing pixels, which are
/// marked as such, and a quick-look product.
const HARMLESS: u32 = 0b1_1111 | 1 << 8 | 1 << 30;
/// An eclipse, no Sun, safe mode, a dark, a calibration image, and no image.
const USELESS: u32 = 0b1111 << 13 | 1 << 18 | 1 << 31;

pub fn is_named_in(header: &Header) -> bool {
    header.text("INSTRUME").is_some_and(|name| name.starts_with("AIA"))
        || header.text("TELESCOP") == Some("SDO/AIA")
}

pub fn knows(frame: &ImageFile) -> bool {
    is_named_in(frame.header())
}

pub fn correct(frame: &mut ImageFile) {
    frame.instrument = "SDO/AIA".to_owned();
    frame.channel = Channel { wavelength: frame.channel.wavelength, ..Channel::default() };
    // Exposures vary, so only their middles are evenly spaced. T_REC names the slot that the channels
    // share, up to 12 s from the exposure itself.
    frame.time = frame.header().time(&["T_OBS", "DATE-AVG"]).or(frame.time);
    let slot = frame.time.zip(frame.header().time(&["T_REC"]));
    frame.slot_seconds = slot.map_or(0.0, |(time, slot)| seconds_between(time, slot));
    frame.fault = frame.fault.max(match frame.quality() & !HARMLESS {
        0 => Fault::None,
        bits if bits & USELESS == 0 => Fault::Doubtful,
        _ => Fault::Useless,
    });
    frame.ceiling = ceiling(frame);
}

/// Prepared values may have been divided by the exposure and by the degradation, with no word of
/// either in the header. So the exposure is believed only where the values fit it.
fn ceiling(frame: &ImageFile) -> Ceiling {
    let (header, exposure) =
        (frame.header(), frame::exposure(frame.header()).unwrap_or(1.0) as f32);
    let is_integer = header.number("ZBITPIX").or(header.number("BITPIX")) > Some(0.0)
        && header.number("BSCALE").is_none_or(|scale| scale == 1.0);
    let is_rate = frame.values == Values::CountRate;
    // aia_prep's normalising leaves an exposure of exactly 1 s.
    let is_normalised = exposure == 1.0;
    if is_integer && !is_rate && !is_normalised {
        return Ceiling::at(SATURATED_FROM);
    } else if header.number("NSATPIX") == Some(0.0) {
        return Ceiling::at(f32::INFINITY);
    }
    let stated = (!is_normalised).then_some(if is_rate { exposure } else { 1.0 });
    let array = Arc::clone(&frame.image.array);
    Ceiling::found_by(move || {
        let values = array.read_all()?;
        let top = values.fold(0.0, |top: f32, &value| top.max(value));
        let dn_per_value = stated.unwrap_or(LONGEST_EXPOSURE_SECONDS);
        if stated.is_some() && top * dn_per_value <= 1.1 * FULL_DN {
            return Ok(SATURATED_FROM / dn_per_value);
        }
        let plateau = Plateau::under(top, values.iter().copied());
        let plateau = plateau.filter(|it| it.level * dn_per_value >= 0.8 * SATURATED_FROM);
        Ok(plateau.map_or(f32::INFINITY, |it| it.edge.min(it.level * SATURATED_FROM / FULL_DN)))
    })
}
