//! Units of wavelength, as headers, headings and the names of arrays write them.

use crate::data::formats::fits::Header;

pub const LIGHT_KM_S: f64 = 299_792.458;

/// Ångström in one of this unit.
pub fn angstrom_per(unit: &str) -> Option<f64> {
    // A FITS header spells it with A, and Unicode has three ways to write Å.
    let unit = unit.to_lowercase().replace("a\u{30a}", "a").replace('å', "a").replace('ö', "o");
    let unit = unit.replace(['µ', 'μ'], "u").replace("meter", "metre");
    match unit.strip_suffix('s').filter(|word| word.len() > 3).unwrap_or(&unit) {
        "ma" | "milliangstrom" => Some(1e-3),
        "pm" | "picometre" => Some(1e-2),
        "angstrom" | "angstroem" | "ang" | "a" | "aa" | "0.1nm" | "0.1 nm" | "10**-10 m" => {
            Some(1.0)
        }
        "nm" | "nanometre" => Some(10.0),
        "um" | "micron" | "micrometre" => Some(1e4),
        "mm" => Some(1e7),
        "cm" => Some(1e8),
        "m" | "metre" => Some(1e10),
        _ => None,
    }
}

/// Å in the unit of WAVELNTH and its like. WAVEUNIT is a name, or a power of ten of a metre.
pub fn of_wavelength_cards(header: &Header) -> Option<f64> {
    let by_power = header.number("WAVEUNIT").map(|power| 10f64.powf(power + 10.0));
    by_power.or_else(|| angstrom_per(header.text("WAVEUNIT")?))
}

/// What a heading, a name or a unit says its numbers are, if they are spectral but no wavelengths.
pub fn other_quantity(heading: &str) -> Option<&'static str> {
    let heading = heading.to_lowercase().replace(['−', '⁻'], "-").replace('¹', "1");
    let heading = heading.replace(['^', '*', '{', '}', '$'], "").replace("m s-1", "m/s");
    let words = heading.split(|c: char| !c.is_alphanumeric() && !"/-".contains(c));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let quantities: [(_, &[_], &[_]); 4] = [
        ("velocities", &["velocity", "vel"], &["km/s", "m/s", "kms", "kms-1", "km/sec"]),
        ("frequencies", &["frequency", "freq"], &["hz", "khz", "mhz", "ghz", "thz"]),
        ("wavenumbers", &["wavenumber"], &["cm-1", "1/cm", "m-1", "1/m"]),
        ("energies", &["energy"], &["ev", "kev"]),
    ];
    // A title may speak of them in passing.
    let says = |names: &[&str], units: &[&str]| match words[..] {
        [only] if names.contains(&only) => true,
        [.., before, _] if before.starts_with(|c: char| c.is_ascii_digit()) => false,
        [.., last] => units.contains(&last),
        [] => false,
    };
    quantities.iter().find(|(_, names, units)| says(names, units)).map(|&(name, ..)| name)
}

/// The name of the unit that values with none are in, if even the largest is too small for Å. Solar
/// spectra end near 12 µm, so larger ones can't be metres.
pub fn implied_by(largest: f64) -> Option<&'static str> {
    (largest != 0.0 && largest.abs() < 1e-3).then_some(if largest.abs() < 2e-5 {
        "m"
    } else {
        "cm"
    })
}

/// Å in the last unit that a heading or a name has. In `Fe I 630 nm`, the unit is that of the 630.
pub fn named_in(heading: &str) -> Option<f64> {
    let is_break = |c: char| !c.is_alphanumeric() && !['\u{30a}', '\u{fffd}'].contains(&c);
    let words: Vec<_> = heading.split(is_break).filter(|word| !word.is_empty()).collect();
    let follows_number =
        |index: usize| index > 0 && words[index - 1].starts_with(|c: char| c.is_ascii_digit());
    let free = (0..words.len()).rev().filter(|&index| !follows_number(index));
    // These are articles, initials and times of day.
    let is_unit = |word: &&str| !["a", "A", "M", "PM", "MM"].contains(word);
    free.map(|index| words[index]).filter(is_unit).find_map(angstrom_per)
}

/// Whether a heading has what is left of µm or mÅ after a wrong encoding, which would pass for
/// metres or for no unit.
pub fn is_mangled_in(heading: &str) -> bool {
    let mut words = heading.split(|c: char| !c.is_alphanumeric() && !"\u{fffd}?".contains(c));
    words.any(|word| {
        ["?m", "m?", "Âµm", "mÃ"].contains(&word)
            || word.ends_with("\u{fffd}m")
            || word == "m\u{fffd}"
    })
}
