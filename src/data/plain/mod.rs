//! A file that no instrument's rules apply to.

use std::sync::Arc;

mod flat_spectra;
mod placing;
pub mod variables;

use self::flat_spectra::WithoutFlatSpectra;
use self::placing::{Placing, length_of_times};
use super::coordinates::units;
use super::formats::Variable;
use super::formats::fits::Header;
use super::guess_axes::{self, Lengths};
use super::input::Input;
use super::instruments::Observation;
use super::wavelength_list::{self, List};
use super::{Axis, Extent, OpenOptions, Wavelengths, limits};
use crate::Result;

/// If `lists` is empty, the file's own lists of wavelengths are put in it.
pub fn read(file: &Input, options: &OpenOptions, lists: &mut Vec<List>) -> Result<Observation> {
    let variable = variables::choose(&file.variables, options.variable.as_deref())?;
    let is_listed = !lists.is_empty();
    if !is_listed {
        for list in file.variables.iter().filter(|v| wavelength_list::looks_like_wavelengths(v)) {
            lists.push(List::from_variable(list)?);
        }
    }
    let (axes, doubts) = match &options.axes {
        Some(order) => (guess_axes::as_given(order, variable.array.shape())?, Vec::new()),
        None => {
            let wavelengths = lists.iter().map(|list| list.angstrom.len()).collect();
            let times = file.variables.iter().filter_map(length_of_times).collect();
            guess_axes::guess(variable, &Lengths { wavelengths, times })?
        }
    };
    let (header, extent) = (&variable.header, Extent::of(&axes, variable.array.shape()));
    limits::check(extent)?;
    let placing = Placing { file, variable, axes: &axes };
    if let Some(scale) = placing.scale(Axis::Wav).filter(|_| !is_listed) {
        let has_unit = scale.header.text("BUNIT").and_then(units::angstrom_per).is_some();
        if has_unit || wavelength_list::looks_like_wavelengths(scale) {
            lists.insert(0, List::from_variable(scale)?);
        }
    }
    let (mut array, mut notes) = (Arc::clone(&variable.array), Vec::new());
    if let Some(without) = WithoutFlatSpectra::find(&array, &axes)? {
        let levels: Vec<_> = without.levels.iter().map(f32::to_string).collect();
        let levels = levels.join(" or ");
        notes.push(format!(
            "Spectra that are {levels} throughout are set aside as padding or dead rows."
        ));
        array = Arc::new(without);
    }
    Ok(Observation {
        sky: placing.sky(),
        wavelengths: (placing.axis(Axis::Wav))
            .and_then(|axis| Wavelengths::from_axis(axis, options.dispersion)),
        times: placing.times(),
        channel_names: channel_names(header, extent.channels).unwrap_or_default(),
        notes,
        doubts,
        ..Observation::of(Variable { array, ..variable.clone() }, axes.clone())
    })
}

/// From the cards CHAN1, CHAN2 and so on, where Å has to be written as A.
fn channel_names(header: &Header, count: usize) -> Option<Vec<String>> {
    let name = |number| {
        let name = header.text(&format!("CHAN{number}"))?;
        Some(name.strip_suffix(" A").map_or(name.to_owned(), |number| format!("{number} Å")))
    };
    (1..=count).map(name).collect()
}
