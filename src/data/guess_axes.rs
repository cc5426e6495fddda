//! Works out which stored axis is which, from the header, the wavelengths, the values and the shape.

use std::ops::Range;

use faer::Mat;

use super::array::shape_text;
use super::coordinates::{grid_cards, units};
use super::formats::Variable;
use super::formats::fits::Header;
use super::{Axis, AxisOrder, Doubt};
use crate::{Error, Remedy, Result};

/// Places along each axis at which the values are probed.
const PROBES: usize = 20;
const STOKES_PROBES: usize = 5;

/// A name for each stored axis. One of length 1 may have none.
pub type Names = Vec<Option<Axis>>;

/// The user may name all axes, or only those longer than 1.
pub fn as_given(order: &AxisOrder, shape: &[usize]) -> Result<Names> {
    let mut given = order.axes().iter().copied();
    if given.len() == shape.len() {
        Ok(given.map(Some).collect())
    } else if given.len() == shape.iter().filter(|&&length| length > 1).count() {
        Ok(shape.iter().map(|&length| if length > 1 { given.next() } else { None }).collect())
    } else {
        let (count, shape) = (given.len(), shape_text(shape));
        Err(Error::invalid(format!("{count} axes are named, but the array is {shape}.")))
    }
}

/// Those of the lists that came with an array.
pub struct Lengths {
    pub wavelengths: Vec<usize>,
    pub times: Vec<usize>,
}

/// The names, and what decided them.
pub fn guess(variable: &Variable, lists: &Lengths) -> Result<(Names, Vec<Doubt>)> {
    let shape = variable.array.shape();
    let mut names = from_header(&variable.header, shape.len());
    let open = |names: &Names| -> Vec<usize> {
        (0..shape.len()).filter(|&axis| names[axis].is_none() && shape[axis] > 1).collect()
    };
    let unplaced = |names: &Names| -> Vec<Axis> {
        [Axis::Y, Axis::X].into_iter().filter(|&axis| !has(names, axis)).collect()
    };
    let spare = |names: &Names| open(names).len().saturating_sub(unplaced(names).len());
    let (mut reason, mut guessed) = (None, Vec::new());

    let fours: Vec<_> = open(&names).into_iter().filter(|&axis| shape[axis] == 4).collect();
    if let [four] = fours[..]
        && spare(&names) > usize::from(!has(&names, Axis::Wav))
        && open(&names).len() <= Axis::ALL.len()
        && !has(&names, Axis::Stokes)
        && !lists.wavelengths.contains(&4)
        && could_be_stokes(variable, four, &open(&names))?
    {
        names[four] = Some(Axis::Stokes);
        guessed.push(four);
    }
    if !has(&names, Axis::Wav) {
        let mut candidates = open(&names);
        let listed = candidates.iter().any(|&axis| lists.wavelengths.contains(&shape[axis]));
        candidates.retain(|&axis| !listed || lists.wavelengths.contains(&shape[axis]));
        let chosen = match candidates[..] {
            [only] if listed => Some((only, "the number of wavelengths")),
            _ if spare(&names) == 0 => None,
            [only] => Some((only, "the header")),
            // Time and wavelength can't be told apart by their values or their lengths.
            _ if spare(&names) > 1 => return Err(ambiguous(shape)),
            _ => Some(spectral_axis(variable, &candidates)?),
        };
        match chosen {
            Some((axis, _))
                if !listed && !has(&names, Axis::T) && lists.times.contains(&shape[axis]) =>
            {
                (names[axis], reason) = (Some(Axis::T), Some("the number of times"));
            }
            Some((axis, why)) => {
                (names[axis], reason) = (Some(Axis::Wav), Some(why));
                guessed.extend((!listed).then_some(axis));
            }
            None => {}
        }
    }
    let (mut rest, mut spatial) = (open(&names), unplaced(&names));
    // Of three axes left, only the file's first is taken for time.
    if spare(&names) == 1 && !has(&names, Axis::T) && shape[..rest[0]].iter().all(|&n| n == 1) {
        let first = rest.remove(0);
        names[first] = Some(Axis::T);
        guessed.extend((!lists.times.contains(&shape[first])).then_some(first));
    }
    while let Some(axis) = rest.pop() {
        names[axis] = Some(spatial.pop().ok_or_else(|| ambiguous(shape))?);
    }
    let told = reason.map(|reason| {
        Doubt::new(format!("The axes were told from {reason}."), Remedy::CorrectAxes)
    });
    let guesses = guessed.into_iter().filter_map(|axis| doubt_about(&names, axis, shape[axis]));
    let doubts = guesses.chain(told).collect();
    Ok((names, doubts))
}

/// Stokes parameters and channels share one place in a cube.
fn has(names: &Names, axis: Axis) -> bool {
    names.iter().flatten().any(|name| name.slot() == axis.slot())
}

/// What an axis is taken as, and the order of axes for each thing that it may be instead.
fn doubt_about(names: &Names, axis: usize, length: usize) -> Option<Doubt> {
    let meaning = |name| match name {
        Axis::T => "time",
        Axis::Stokes => "Stokes I, Q, U and V",
        Axis::Channel => "channels",
        _ => "wavelength",
    };
    let text = format!(
        "Nothing in the file says what its axis of {length} is, so it is taken as {}.",
        meaning(names[axis]?)
    );
    let mut remedies = Vec::new();
    for other in [Axis::T, Axis::Channel].into_iter().filter(|&other| Some(other) != names[axis]) {
        let name = |index: usize| if index == axis { Some(other) } else { names[index] };
        if let Ok(order) = AxisOrder::new((0..names.len()).filter_map(name).collect()) {
            remedies.push(Remedy::TakeAxisAs { meaning: meaning(other), order: order.to_string() });
        }
    }
    Some(Doubt { text, is_guess: true, remedies })
}

/// Q, U and V are small beside I, so four frames or channels of like brightness are not they.
fn could_be_stokes(variable: &Variable, four: usize, axes: &[usize]) -> Result<bool> {
    let probes = probe(variable, axes, STOKES_PROBES)?;
    let sums = probes.axis_iter(ndarray::Axis(four)).map(|part| {
        part.iter().filter(|value| !value.is_nan()).map(|&v| f64::from(v)).sum::<f64>()
    });
    let sums: Vec<_> = sums.collect();
    let size: f64 = probes.iter().filter(|v| !v.is_nan()).map(|&v| f64::from(v.abs())).sum();
    let is_all_positive = sums.iter().sum::<f64>() > 0.9 * size;
    Ok(!is_all_positive || sums[1..].iter().any(|&sum| sum < 0.5 * sums[0]))
}

pub fn from_header(header: &Header, count: usize) -> Names {
    let mut names: Names = vec![None; count];
    for index in 0..count {
        let Some(axis) = name_in(header, count - index) else { continue };
        if !has(&names, axis) {
            names[index] = Some(axis);
        }
    }
    names
}

/// By CTYPE, which for HDF5 is the dimension's name, or else by the unit.
fn name_in(header: &Header, number: usize) -> Option<Axis> {
    let kind = header.axis_kind(number).replace(['-', '_', ' '], "");
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| kind.starts_with(prefix));
    let unit = header.text(&format!("CUNIT{number}")).unwrap_or_default();
    if let Some((_, coordinate)) = grid_cards::coordinate(header, number) {
        return Some([Axis::X, Axis::Y][coordinate]);
    }
    Some(match kind.as_str() {
        _ if starts(&["WAV", "AWAV", "WVL", "LAMBDA", "FREQ", "ENER", "VELO", "VRAD", "VOPT"]) => {
            Axis::Wav
        }
        _ if starts(&["TIME", "UTC", "TAI", "GPS"]) => Axis::T,
        "T" | "TT" | "NT" | "FRAME" => Axis::T,
        "X" | "NX" | "COLUMN" | "LON" | "LONGITUDE" => Axis::X,
        "Y" | "NY" | "ROW" | "LAT" | "LATITUDE" => Axis::Y,
        "STOKES" => Axis::Stokes,
        "CHANNEL" | "BAND" | "FILTER" => Axis::Channel,
        // Longer units could as well be of heights.
        _ if units::angstrom_per(unit).is_some_and(|angstrom| angstrom <= 10.0) => Axis::Wav,
        _ if unit.contains(" since ") => Axis::T,
        _ => return None,
    })
}

fn spectral_axis(variable: &Variable, candidates: &[usize]) -> Result<(usize, &'static str)> {
    let shape = variable.array.shape();
    let clearly_least = |mut scores: Vec<(f64, usize)>, margin: f64| {
        scores.sort_by(|a, b| a.0.total_cmp(&b.0));
        (scores[0].0 < margin * scores[1].0).then_some(scores[0].1)
    };
    let probes = probe(variable, candidates, PROBES)?;
    let misfits = candidates.iter().map(|&axis| (misfit(&probes, axis), axis));
    let lengths = candidates.iter().map(|&axis| (shape[axis] as f64, axis));
    let by_values = clearly_least(misfits.collect(), 0.5).map(|axis| (axis, "the values"));
    let by_length = clearly_least(lengths.collect(), 0.7).map(|axis| (axis, "the shape alone"));
    by_values.or(by_length).ok_or_else(|| ambiguous(shape))
}

/// The values on an even grid over `axes`, at index 0 of the others.
fn probe(variable: &Variable, axes: &[usize], most: usize) -> Result<ndarray::ArrayD<f32>> {
    let shape = variable.array.shape();
    let counts: Vec<_> = (0..shape.len())
        .map(|axis| if axes.contains(&axis) { shape[axis].min(most) } else { 1 })
        .collect();
    let place = |axis: usize, probe: usize| {
        if axes.contains(&axis) { (2 * probe + 1) * shape[axis] / (2 * counts[axis]) } else { 0 }
    };
    let mut probes = ndarray::ArrayD::zeros(&counts[..]);
    for (index, value) in probes.indexed_iter_mut() {
        let point = |axis| place(axis, index[axis])..place(axis, index[axis]) + 1;
        let point: Vec<Range<usize>> = (0..shape.len()).map(point).collect();
        *value = variable.array.read(&point)?.sum();
    }
    Ok(probes)
}

/// How far the lines along `axis` are from being multiples of one profile. Spectra nearly are; cuts
/// through an image are not.
fn misfit(probes: &ndarray::ArrayD<f32>, axis: usize) -> f64 {
    let lines: Vec<_> = probes.lanes(ndarray::Axis(axis)).into_iter().collect();
    let known = |value: f32| if value.is_nan() { 0.0 } else { f64::from(value) };
    let matrix = Mat::from_fn(lines.len(), probes.shape()[axis], |line, i| known(lines[line][i]));
    let singular = matrix.singular_values().unwrap_or_default();
    let energy = |values: &[f64]| values.iter().map(|value| value * value).sum::<f64>();
    // The small term keeps rounding errors from deciding between two perfect fits.
    energy(singular.get(1..).unwrap_or_default()) + 1e-9 * energy(&singular)
}

fn ambiguous(shape: &[usize]) -> Error {
    Error::invalid(format!("can't tell which axis of the {} array is which.", shape_text(shape)))
        .with(Remedy::NameAxes(&["wav,y,x", "t,y,x", "t,wav,y,x", "stokes,wav,y,x"]))
}
