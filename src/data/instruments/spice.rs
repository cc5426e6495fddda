//! Solar Orbiter's SPICE: a file for each raster, and in it an array of (time, wavelength, y, x) for
//! each window.

use std::sync::Arc;

use jiff::Timestamp;
use ndarray::s;

use super::Observation;
use super::assembled::assemble;
use super::windows::{self, Window};
use crate::data::coordinates::grid_cards;
use crate::data::coordinates::header_axis::HeaderAxis;
use crate::data::coordinates::times::seconds_between;
use crate::data::formats::Variable;
use crate::data::input::Input;
use crate::data::{Axis, Extent, Grid, OpenOptions, Pixel, Sky, Times, Wavelengths};
use crate::{Error, Result};

pub fn recognise(file: &Input) -> Option<String> {
    let header = &file.variables.first()?.header;
    let study = header.text("SPIOBSID").unwrap_or_default();
    (header.text("INSTRUME")? == "SPICE" && !windows(file, None).is_empty())
        .then(|| format!("SPICE {study}"))
}

/// The dumbbells at the slit's ends are small images, and no spectra.
pub fn windows(file: &Input, dispersion: Option<f64>) -> Vec<Window> {
    let mut windows = Vec::new();
    for Variable { name, number, header, array } in &file.variables {
        let &[_, count, _, _] = array.shape() else { continue };
        let wavelengths = Wavelengths::from_axis(HeaderAxis::new(header, 3, count), dispersion);
        let is_dumbbell = header.number("DUMBBELL").is_some_and(|end| end != 0.0);
        if let Some(Wavelengths { values, .. }) = wavelengths.filter(|_| !is_dumbbell) {
            windows.push(Window::new(name, *number, values, &windows));
        }
    }
    windows
}

pub fn read(files: &[Input], options: &OpenOptions) -> Result<Observation> {
    let mut files = Vec::from_iter(files);
    files.sort_by_cached_key(|file| file.variables[0].header.start());
    let windows = windows::choose(&windows(files[0], options.dispersion), options)?;
    let first = windows.iter().map(|it| it.array_in(files[0], 4)).collect::<Result<Vec<_>>>()?;
    let shifts = first.iter().map(|window| shift(first[0], window)).collect::<Result<Vec<_>>>()?;
    let [height, width] = [2, 3].map(|axis| first[0].array.shape()[axis]);
    // For each frame, its file's arrays and its place in them.
    let (mut frames, mut slits, mut moments) = (Vec::new(), Vec::new(), Vec::new());
    for file in files {
        let own = windows.iter().map(|it| it.array_in(file, 4)).collect::<Result<Vec<_>>>()?;
        let count = own[0].array.shape()[0];
        let fits = |(own, first): (&&Variable, &&Variable)| {
            own.array.shape()[0] == count && own.array.shape()[1..] == first.array.shape()[1..]
        };
        if !own.iter().zip(&first).all(fits) {
            let cause = "its windows differ in size from the others. Leave it out.";
            return Err(Error::file(&file.path, cause));
        }
        let arrays = Arc::new(Vec::from_iter(own.iter().map(|it| Arc::clone(&it.array))));
        frames.extend((0..count).map(|t| (Arc::clone(&arrays), t)));
        slits.extend(slits_of(file, own[0])?);
        moments.extend(moments_of(own[0]));
    }
    let wavelengths = windows::joined_wavelengths(&windows);
    let count = wavelengths.values.len();
    let extent = Extent { frames: frames.len(), channels: 1, wavelengths: count, height, width };
    let start = first[0].header.start();
    let seconds = moments.into_iter().map(|moment| Some(seconds_between(start?, moment?)));
    Ok(Observation {
        wavelengths: Some(wavelengths),
        sky: Sky::of_slits(&slits, width),
        times: seconds.collect::<Option<_>>().map(|it| Times::of_columns(start, it, width)),
        notes: Vec::from_iter(windows::shift_note(shifts.iter().flatten().copied())),
        ..assemble(&Window::joined_name(&windows), &first[0].header, extent, Axis::Channel, {
            move |region, mut out| {
                let (arrays, t) = &frames[region.t];
                for part in windows::parts(&windows, &region.wavelengths) {
                    let (array, [dx, dy]) = (&arrays[part.window], shifts[part.window]);
                    let [rows, y] = windows::overlap(&region.y, dy, array.shape()[2]);
                    let [columns, x] = windows::overlap(&region.x, dx, array.shape()[3]);
                    if !(y.is_empty() || x.is_empty()) {
                        let values = array.read(&[*t..t + 1, part.in_window, rows, columns])?;
                        out.slice_mut(s![.., part.in_read, y, x]).assign(&values);
                    }
                }
                Ok(())
            }
        })
    })
}

/// How many pixels in (x, y) further on a window has what `first` has. The two detectors differ.
fn shift(first: &Variable, window: &Variable) -> Result<[isize; 2]> {
    let grids = [first, window].map(|it| grid_cards::read(&it.header, [1, 2]));
    let [Some(grid), Some(own)] = grids else { return Ok([0; 2]) };
    let offset = |pixel: [f64; 2]| {
        let there = own.pixel(grid.arcsec(pixel));
        [0, 1].map(|i| there[i] - pixel[i])
    };
    let [near, far] = [[0.0; 2], [3, 2].map(|axis| first.array.shape()[axis] as f64)].map(offset);
    if (0..2).any(|i| (near[i] - far[i]).abs() > 1.0) {
        let names = format!("`{}` and `{}`", first.name, window.name);
        return Err(Error::invalid(format!("{names} are binned differently. Choose one.")));
    }
    Ok([0, 1].map(|i| ((near[i] + far[i]) / 2.0).round() as isize))
}

/// In (t, x) order. Later files have the spacecraft's wobble in a table for each coordinate.
fn slits_of(file: &Input, window: &Variable) -> Result<Vec<Option<Grid>>> {
    let (header, [frames, width]) = (&window.header, [0, 3].map(|axis| window.array.shape()[axis]));
    let wobble = |axis: usize| {
        let is_its = |table: &&Variable| {
            table.header.text("EXTNAME") == Some("WCSDVARR")
                && table.header.number("EXTVER") == Some(axis as f64)
                && table.long_axes() == [frames * width]
                && header.text(&format!("CWDIS{axis}")).is_some()
        };
        let table = file.variables.iter().find(is_its);
        table.map_or(Ok(vec![0.0; frames * width]), |table| table.array.read_precisely())
    };
    let (grid, [dx, dy]) = (grid_cards::along(header, [1, 2], 4), [wobble(1)?, wobble(2)?]);
    let slit = |index: usize| {
        let frame = grid.as_ref()?(index / width).moved([dx[index], dy[index]]);
        Some(frame.starting_at([(index % width) as f64, 0.0]))
    };
    Ok((0..frames * width).map(slit).collect())
}

/// The middle of each exposure, in (t, x) order.
fn moments_of(Variable { header, array, .. }: &Variable) -> Vec<Option<Timestamp>> {
    let [time, x] = [4, 1].map(|axis| HeaderAxis::new(header, axis, array.shape()[4 - axis]));
    let times = Times::from_axis(time, Some(x));
    let pixel = |index: usize| Pixel { t: index / x.length, y: 0, x: index % x.length };
    (0..time.length * x.length).map(|index| times.as_ref()?.utc(pixel(index))).collect()
}
