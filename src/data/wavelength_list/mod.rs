//! Lists of wavelengths, from an array or a file.

mod text;

use std::path::Path;

use self::text::Column;
use super::Doubt;
use super::coordinates::units;
use super::formats::{Format, Variable};
use super::limits::MAX_WAVELENGTHS;
use crate::error::AtPath;
use crate::{Error, Remedy, Result, files};

const MAX_TEXT_BYTES: u64 = 4 << 20;
/// Below this many Å, numbers with no unit could as well be nm or µm of visible or infrared light.
const DOUBTFUL_BELOW: f64 = 2000.0;

pub struct List {
    /// Where it is from, for messages.
    pub source: String,
    pub angstrom: Vec<f64>,
    /// What was assumed of its unit.
    pub doubt: Option<Doubt>,
}

impl List {
    /// The unit is the array's own, or else one in its name, as in `wav_nm`.
    pub fn from_variable(variable: &Variable) -> Result<Self> {
        if let Some(quantity) = other_quantity(variable) {
            let name = &variable.name;
            return Err(Error::invalid(format!("`{name}` holds {quantity}. Give wavelengths.")));
        }
        let stated = variable.header.text("BUNIT").and_then(units::angstrom_per);
        let unit = stated.or(units::named_in(variable.short_name()));
        Ok(Self::new(format!("`{}`", variable.name), numbers(variable)?, unit))
    }

    /// From text, or from a file of any format that holds one list.
    pub fn from_file(path: &Path) -> Result<Self> {
        if let Some(format) = Format::of(path)? {
            let mut lists = format.variables(path)?;
            lists.retain(is_list);
            if lists.len() > 1 {
                lists.retain(looks_like_wavelengths);
            }
            let [list] = &lists[..] else {
                let cause =
                    "it should hold exactly one list of wavelengths. Save a spreadsheet as CSV.";
                return Err(Error::file(path, cause));
            };
            return Self::from_variable(list);
        }
        if path.metadata().at(path)?.len() > MAX_TEXT_BYTES {
            return Err(Error::file(
                path,
                "it is too long for a list of wavelengths (over 4 MiB).",
            ));
        }
        let bytes = std::fs::read(path).at(path)?;
        let (content, ..) = encoding_rs::UTF_8.decode(&bytes);
        let Column { numbers, unit, first_line } = text::parse(&content).at(path)?;
        Ok(Self::new(format!("`{}` (from line {first_line})", files::name(path)), numbers, unit))
    }

    fn new(source: String, numbers: Vec<f64>, unit: Option<f64>) -> Self {
        let largest = numbers.iter().fold(0.0, |largest: f64, number| largest.max(number.abs()));
        let implied = units::implied_by(largest);
        let could_be_nm = largest < DOUBTFUL_BELOW && numbers.iter().all(|&number| number > 0.0);
        let assumed = match implied {
            _ if unit.is_some() => None,
            Some(name) => Some(format!("are too small for Å, so they are taken as {name}")),
            None => could_be_nm.then(|| "are taken as Å".to_owned()),
        };
        let text = assumed.map(|it| format!("The wavelengths in {source} name no unit, and {it}."));
        let doubt = text.map(|text| Doubt::new(text, Remedy::GiveWavelengths));
        let unit = unit.or(implied.and_then(units::angstrom_per)).unwrap_or(1.0);
        Self { source, angstrom: numbers.into_iter().map(|number| number * unit).collect(), doubt }
    }
}

/// Whether an array is a list, and is named as wavelengths are.
pub fn looks_like_wavelengths(variable: &Variable) -> bool {
    is_list(variable)
        && is_named_as_wavelengths(variable.short_name())
        && other_quantity(variable).is_none()
}

fn other_quantity(variable: &Variable) -> Option<&'static str> {
    units::other_quantity(variable.header.text("BUNIT").unwrap_or(variable.short_name()))
}

pub fn is_named_as_wavelengths(name: &str) -> bool {
    let name = name.to_lowercase();
    let starts = |words: &[&str]| words.iter().any(|word| name.starts_with(word));
    starts(&["wav", "wvl", "lambda", "λ"]) && !starts(&["wavenum", "wave_num"])
        || ["wl", "lam", "ll"].contains(&name.as_str())
}

fn is_list(variable: &Variable) -> bool {
    !variable.array.shape().is_empty()
        && matches!(variable.long_axes()[..], [] | [..=MAX_WAVELENGTHS])
}

/// Those of a list, as they are stored.
pub fn numbers(variable: &Variable) -> Result<Vec<f64>> {
    if !is_list(variable) {
        return Err(Error::invalid(format!("`{}` is not a list of wavelengths.", variable.name)));
    }
    variable.array.read_precisely()
}
