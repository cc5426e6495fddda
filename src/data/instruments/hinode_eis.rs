//! Hinode/EIS level 1: a pair of HDF5 files, `.data.h5` with the counts and `.head.h5` with the rest.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use ndarray::s;

use super::Observation;
use super::assembled::assemble;
use super::windows::{self, Window};
use crate::data::coordinates::times::seconds_between;
use crate::data::formats::fits::dates::parse_utc;
use crate::data::formats::fits::{Card, Header, Keep};
use crate::data::formats::{Format, hdf5};
use crate::data::input::Input;
use crate::data::{Axis, Extent, Grid, OpenOptions, Sky, Times, Wavelengths, wavelength_list};
use crate::{Error, Result, files};

const MISSING_UP_TO: f32 = -100.0;

pub fn recognise(file: &Input) -> Option<String> {
    let name = files::name(&file.path);
    let stem = name.strip_suffix(".data.h5").or(name.strip_suffix(".head.h5"))?;
    (is_head(file) || file.variable("level1/win00").is_some()).then(|| format!("Hinode/EIS {stem}"))
}

pub fn is_head(file: &Input) -> bool {
    file.variable("wininfo/nwin").is_some()
}

/// The data file and the head file, given either.
fn pair(file: &Input) -> Result<[Input; 2]> {
    let name = files::name(&file.path);
    let open = |part: &str| {
        let path = file.path.with_file_name(format!("{}.{part}.h5", &name[..name.len() - 8]));
        if !path.is_file() {
            let cause =
                format!("an EIS observation is a pair. Put {} beside it.", files::name(&path));
            return Err(Error::file(&file.path, cause));
        }
        Input::open(&path, Format::Hdf5, Keep::Open)
    };
    Ok([open("data")?, open("head")?])
}

pub fn windows(file: &Input) -> Result<Vec<Window>> {
    windows_in(&pair(file)?[1], None)
}

fn windows_in(head: &Input, dispersion: Option<f64>) -> Result<Vec<Window>> {
    let mut windows = Vec::new();
    for number in 0.. {
        let Some(list) = head.variable(&format!("wavelength/win{number:02}")) else { break };
        let listed = Wavelengths::angstrom(wavelength_list::numbers(list)?);
        let values = listed.with_dispersion(dispersion).values;
        let name = hdf5::texts(&head.path, &format!("wininfo/win{number:02}/line_id"))?.concat();
        windows.push(Window::new(&name, number, values, &windows));
    }
    Ok(windows)
}

pub fn read(file: &Input, options: &OpenOptions) -> Result<Observation> {
    let [data, head] = pair(file)?;
    let windows = windows::choose(&windows_in(&head, options.dispersion)?, options)?;
    let mismatch =
        || Error::file(&data.path, "it does not match its .head.h5. Download both again.");
    let counts = |window: &Window| data.variable(&format!("level1/win{:02}", window.number));
    let arrays = windows.iter().map(|window| Some(Arc::clone(&counts(window)?.array)));
    let arrays: Vec<_> = arrays.collect::<Option<_>>().ok_or_else(mismatch)?;
    let &[height, steps, _] = arrays[0].shape() else { return Err(mismatch()) };
    if arrays.iter().zip(&windows).any(|(a, w)| a.shape() != [height, steps, w.wavelengths.len()]) {
        return Err(mismatch());
    }
    let offsets = Vec::from_iter(windows.iter().map(|window| row_offset(&head, window)));
    let shifts = Vec::from_iter(offsets.iter().map(|own| (own - offsets[0]).round() as isize));
    let slit = Slit::of(&head, [steps, height], offsets[0]);
    let is_series = slit.stands_still && !windows::is_time_along_x(options, false);
    let (frames, width) = if is_series { (steps, 1) } else { (1, steps) };
    let moments = moments(&head, steps);
    // The steps of a raster run from west to east, so there time falls as x rises.
    let mut order = Vec::from_iter(0..steps);
    order.sort_by_key(|&step| moments.as_ref().filter(|_| is_series).map(|all| all[step]));
    let times = moments.and_then(|moments| {
        let start = *moments.iter().min()?;
        let seconds = order.iter().map(|&step| seconds_between(start, moments[step]));
        Some(Times::of_columns(Some(start), seconds.collect(), width))
    });

    let wavelengths = windows::joined_wavelengths(&windows);
    let extent =
        Extent { frames, channels: 1, wavelengths: wavelengths.values.len(), height, width };
    let card = Card::new("INSTRUME", "EIS");
    let (name, header) = (Window::joined_name(&windows), Header { cards: vec![card] });
    let others = [&data.path, &head.path].into_iter().filter(|path| **path != file.path);
    let notes = [
        "Missing values (−100) are set aside.",
        "The slit's tilt and the orbital drift of the wavelengths are not removed.",
    ];
    let shifted = windows::shift_note(shifts.iter().copied());
    Ok(Observation {
        wavelengths: Some(wavelengths),
        sky: Sky::of_slits(&Vec::from_iter(order.iter().map(|&step| slit.grids[step])), width),
        times,
        unit: Some("counts".to_owned()),
        companions: others.map(PathBuf::clone).collect(),
        notes: notes.into_iter().map(str::to_owned).chain(shifted).collect(),
        doubts: Vec::from_iter(is_series.then(windows::stare_doubt)),
        ..assemble(&name, &header, extent, Axis::Channel, move |region, mut out| {
            let step = order[region.t];
            let steps = if is_series { step..step + 1 } else { region.x.clone() };
            for part in windows::parts(&windows, &region.wavelengths) {
                let [rows, y] = windows::overlap(&region.y, shifts[part.window], height);
                if y.is_empty() {
                    continue;
                }
                let stored = arrays[part.window].read(&[rows, steps.clone(), part.in_window])?;
                let mut out = out.slice_mut(s![0, part.in_read, y, ..]).permuted_axes([1, 2, 0]);
                out.zip_mut_with(&stored, |value, &counts| {
                    *value = if counts > MISSING_UP_TO { counts } else { f32::NAN };
                });
            }
            Ok(())
        })
    })
}

/// Empty if it is absent.
fn numbers(head: &Input, name: &str) -> Vec<f64> {
    head.variable(name).and_then(|list| wavelength_list::numbers(list).ok()).unwrap_or_default()
}

/// How many rows up the detector a window's image lies. The two detectors differ by some 18.
fn row_offset(head: &Input, window: &Window) -> f64 {
    let offsets = numbers(head, &format!("ccd_offsets/win{:02}", window.number));
    let mean = offsets.iter().sum::<f64>() / offsets.len() as f64;
    if mean.is_finite() { mean } else { 0.0 }
}

struct Slit {
    stands_still: bool,
    /// At each step.
    grids: Vec<Option<Grid>>,
}

impl Slit {
    /// As eispac places it: about the centre of the field, with the offsets that match it to AIA.
    fn of(head: &Input, size: [usize; 2], row_offset: f64) -> Self {
        let first = |name: &str| numbers(head, &format!("pointing/{name}")).first().copied();
        let (along, steps) = (numbers(head, "pointing/solar_x"), size[0]);
        let [x_scale, y_scale] = ["x_scale", "y_scale"].map(|name| first(name).unwrap_or(f64::NAN));
        // Tracking the rotation moves it by much less than a step.
        let travel = (along.len() == steps).then(|| (along[steps - 1] - along[0]).abs());
        let stands_still = steps > 1
            && (numbers(head, "index/nraster") == [1.0]
                || travel.is_some_and(|travel| travel <= x_scale.abs() * (steps - 1) as f64 / 4.0));
        let scale = [if x_scale == 0.0 { y_scale } else { x_scale }, y_scale];
        let corner = |i: usize| {
            let from_centre = |centre| centre - scale[i] * size[i] as f64 / 2.0;
            first(["xcen", "ycen"][i]).map(from_centre).or(first(["solar_x", "solar_y"][i]))
        };
        let [dx, dy] = ["offset_x", "offset_y"].map(|name| first(name).unwrap_or(0.0));
        let (left, bottom) = (corner(0), corner(1));
        let grid = |step: usize| {
            let x = if stands_still { *along.get(step)? } else { left? + scale[0] * step as f64 };
            Grid::rolled([0.0; 2], [x + dx, bottom? + dy - row_offset * y_scale], scale, 0.0)
        };
        Self { stands_still, grids: (0..steps).map(grid).collect() }
    }
}

fn moments(head: &Input, steps: usize) -> Option<Vec<Timestamp>> {
    let texts = hdf5::texts(&head.path, "times/date_obs").ok().filter(|it| it.len() == steps)?;
    texts.iter().map(|text| parse_utc(text)).collect()
}
