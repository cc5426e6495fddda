//! Solar Orbiter's PHI: the Stokes cubes of level 2. Its other products are images like any other.

use super::Observation;
use crate::Result;
use crate::data::coordinates::{grid_cards, units};
use crate::data::input::Input;
use crate::data::{Axis, Extent, OpenOptions, Sky, Times, Wavelengths};

pub fn recognise(file: &Input) -> Option<String> {
    let header = &file.variables.first()?.header;
    (header.text("INSTRUME")? == "PHI" && axes(file).is_some())
        .then(|| "PHI Stokes cube".to_owned())
}

/// The order has changed between releases of the data, while CTYPE1 and CTYPE2 stayed x and y.
fn axes(file: &Input) -> Option<[Axis; 4]> {
    use Axis::{Stokes, Wav, X, Y};
    match *file.variables[0].array.shape() {
        [_, _, 4, ..=12] => Some([Y, X, Stokes, Wav]),
        [_, 4, _, _] => Some([Wav, Stokes, Y, X]),
        [4, _, _, _] => Some([Stokes, Wav, Y, X]),
        _ => None,
    }
}

pub fn read(file: &Input, options: &OpenOptions) -> Result<Observation> {
    let (cube, axes) =
        (&file.variables[0], Vec::from_iter(axes(file).into_iter().flatten().map(Some)));
    let (header, extent) = (&cube.header, Extent::of(&axes, cube.array.shape()));
    let unit = units::of_wavelength_cards(header).unwrap_or(1.0);
    let tuning = |number: usize| Some(unit * header.number(&format!("WAVELN{number:02}"))?);
    let tunings: Option<_> = (1..=extent.wavelengths).map(tuning).collect();
    Ok(Observation {
        wavelengths: tunings
            .map(|it| Wavelengths::angstrom(it).with_dispersion(options.dispersion)),
        sky: grid_cards::read(header, [1, 2]).map(Sky::from),
        times: Times::of_one(header),
        ..Observation::of(cube.clone(), axes)
    })
}
