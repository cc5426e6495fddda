//! The spectral axes of the FITS standard (Greisen and others 2006), as wavelengths.

use super::header_axis::HeaderAxis;
use super::units::{self, LIGHT_KM_S};

const LIGHT_ANGSTROM_S: f64 = LIGHT_KM_S * 1e13;
const PHOTON_EV_ANGSTROM: f64 = 12_398.419_843;

/// In Å. `dispersion` replaces the step of an axis that is linear in wavelength.
pub fn angstrom(axis: HeaderAxis, dispersion: Option<f64>) -> Option<Vec<f64>> {
    let (quantity, code) = axis.kind();
    let is_wavelength = quantity != "WAVN"
        && (["WAV", "AWAV", "LAMBDA"].iter().any(|start| quantity.starts_with(start))
            || ["", "LINEAR"].contains(&quantity.as_str()) && axis.unit().is_some());
    if !is_wavelength {
        let convert = conversion(axis, &quantity)?;
        return Some(values(axis, &code, None, None)?.into_iter().map(convert).collect());
    }
    // The standard's default is metres, but solar files that give no unit mostly mean Å.
    let unit = match axis.unit().or(axis.value("CRVAL").and_then(units::implied_by)) {
        Some(unit) => units::angstrom_per(unit)?,
        None => units::of_wavelength_cards(axis.header).unwrap_or(1.0),
    };
    let values = values(axis, &code, dispersion.map(|step| step / unit), Some(unit * 1e-10))?;
    Some(values.into_iter().map(|value| value * unit).collect())
}

/// In the axis's own quantity and unit, which for a wavelength is this many metres.
fn values(
    axis: HeaderAxis,
    code: &str,
    step: Option<f64>,
    unit_m: Option<f64>,
) -> Option<Vec<f64>> {
    if code == "TAB" {
        return axis.tabulated();
    }
    let reference = axis.value("CRVAL")?;
    let offsets = axis.offsets(step.or(axis.header.step(axis.number))?);
    Some(match code {
        // IRAF's flag for a scale in the logarithm.
        "" if axis.header.number("DC-FLAG") == Some(1.0) => {
            offsets.map(|offset| 10f64.powf(reference + offset)).collect()
        }
        "" => offsets.map(|offset| reference + offset).collect(),
        "LOG" => offsets.map(|offset| reference * (offset / reference).exp()).collect(),
        // Even in the reciprocal: wavelengths sampled in frequency, or the reverse.
        "F2W" | "W2F" if !axis.kind().0.starts_with(['V', 'Z']) => {
            offsets.map(|offset| reference / (1.0 - offset / reference)).collect()
        }
        "GRA" | "GRI" => {
            let (unit, grating) = (unit_m?, grating(axis, reference * unit_m?));
            offsets.map(|offset| grating(offset * unit) / unit).collect()
        }
        _ => return None,
    })
}

/// The wavelength that a grating sends to a pixel whose linear offset is given, both in metres.
fn grating(axis: HeaderAxis, reference: f64) -> impl Fn(f64) -> f64 {
    let parameter = |m: usize| axis.parameter(m).unwrap_or(f64::from(m == 3));
    let [incidence, out_of_plane, tilt] = [2, 5, 6].map(|m| parameter(m).to_radians());
    let ruling = parameter(0) * parameter(1) / out_of_plane.cos();
    let (index, index_slope) = (parameter(3), parameter(4));
    let exit = (ruling * reference - index * incidence.sin()).asin();
    let dispersion = ruling - index_slope * incidence.sin();
    let slope = dispersion / (exit.cos() * tilt.cos().powi(2));
    move |offset| {
        let angle = (offset * slope - tilt.tan()).atan() + exit + tilt;
        ((index - index_slope * reference) * incidence.sin() + angle.sin()) / dispersion
    }
}

/// From another spectral quantity to Å. A velocity needs the line's rest wavelength.
fn conversion(axis: HeaderAxis, quantity: &str) -> Option<Box<dyn Fn(f64) -> f64>> {
    let unit = axis.unit().unwrap_or_default().replace([' ', '*', '^', '.'], "");
    let reciprocal = |angstrom: f64| -> Option<Box<dyn Fn(f64) -> f64>> {
        Some(Box::new(move |value| angstrom / value))
    };
    let speed_of_light = match (quantity, unit.to_ascii_lowercase().as_str()) {
        ("FREQ", "" | "hz") => return reciprocal(LIGHT_ANGSTROM_S),
        ("FREQ", "khz") => return reciprocal(LIGHT_ANGSTROM_S / 1e3),
        ("FREQ", "mhz") => return reciprocal(LIGHT_ANGSTROM_S / 1e6),
        ("FREQ", "ghz") => return reciprocal(LIGHT_ANGSTROM_S / 1e9),
        ("WAVN", "" | "m-1" | "1/m" | "/m") => return reciprocal(1e10),
        ("WAVN", "cm-1" | "1/cm" | "/cm") => return reciprocal(1e8),
        ("ENER", "ev") => return reciprocal(PHOTON_EV_ANGSTROM),
        ("ENER", "kev") => return reciprocal(PHOTON_EV_ANGSTROM / 1e3),
        ("VOPT" | "VRAD" | "VELO", "" | "m/s" | "ms-1") => LIGHT_KM_S * 1e3,
        ("VOPT" | "VRAD" | "VELO", "km/s" | "kms-1") => LIGHT_KM_S,
        _ => return None,
    };
    let stated = |key| axis.header.number(key).filter(|&value| value > 0.0);
    let by_frequency = stated("RESTFRQ").or(stated("RESTFREQ")).map(|hz| LIGHT_ANGSTROM_S / hz);
    let rest = stated("RESTWAV").map(|metres| metres * 1e10).or(by_frequency)?;
    let stretch: fn(f64) -> f64 = match quantity {
        "VOPT" => |beta| 1.0 + beta,
        "VRAD" => |beta| 1.0 / (1.0 - beta),
        _ => |beta| ((1.0 + beta) / (1.0 - beta)).sqrt(),
    };
    Some(Box::new(move |speed| rest * stretch(speed / speed_of_light)))
}
