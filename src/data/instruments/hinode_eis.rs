//! Hinode/EIS level 1: a pair of HDF5 files, `.data.h5` with the counts and `.head.h5` with the rest.

use std::path::PathBuf;
use std::sync::Arc;

use ndarray::s;

use super::Observation;
use super::assembled::assemble;
use super::windows::{self, Window};
use crate::data::coordinates::times::seconds_between;
use crate::data::formats::fits::{Card, Header, Keep, parse_utc};
use crate::data::formats::{Format, hdf5};
use crate::data::input::Input;
use crate::data::{Axis, Extent, OpenOptions, Sky, Times, Wavelengths, wavelength_list};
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
    let &[height, width, _] = arrays[0].shape() else { return Err(mismatch()) };
    if arrays.iter().zip(&windows).any(|(a, w)| a.shape() != [height, width, w.wavelengths.len()]) {
        return Err(mismatch());
    }
    let wavelengths = windows::joined_wavelengths(&windows);
    let extent =
        Extent { frames: 1, channels: 1, wavelengths: wavelengths.values.len(), height, width };
    let card = Card::new("INSTRUME", "EIS");
    let (name, header) = (Window::joined_name(&windows), Header { cards: vec![card] });
    let others = [&data.path, &head.path].into_iter().filter(|path| **path != file.path);
    Ok(Observation {
        wavelengths: Some(wavelengths),
        sky: sky(&head),
        times: times(&head, width),
        unit: Some("counts".to_owned()),
        companions: others.map(PathBuf::clone).collect(),
        notes: vec![
            "Missing values (−100) are set aside.".to_owned(),
            "The slit's tilt and the orbital drift of the wavelengths are not removed.".to_owned(),
        ],
        ..assemble(&name, &header, extent, Axis::Channel, move |region, mut out| {
            for part in windows::parts(&windows, &region.wavelengths) {
                let stored = arrays[part.window].read(&[
                    region.y.clone(),
                    region.x.clone(),
                    part.in_window,
                ])?;
                let mut out = out.slice_mut(s![0, part.in_read, .., ..]).permuted_axes([1, 2, 0]);
                out.zip_mut_with(&stored, |value, &counts| {
                    *value = if counts > MISSING_UP_TO { counts } else { f32::NAN };
                });
            }
            Ok(())
        })
    })
}

fn sky(head: &Input) -> Option<Sky> {
    let first = |name: &str| {
        let list = head.variable(&format!("pointing/{name}"))?;
        wavelength_list::numbers(list).ok()?.first().copied()
    };
    let corner = [first("solar_x")?, first("solar_y")?];
    Sky::upright([0.0; 2], corner, [first("x_scale")?, first("y_scale")?])
}

/// The slit steps from west to east, so time falls as x rises.
fn times(head: &Input, width: usize) -> Option<Times> {
    let texts =
        hdf5::texts(&head.path, "times/date_obs").ok().filter(|texts| texts.len() == width)?;
    let times: Vec<_> = texts.iter().map(|text| parse_utc(text)).collect::<Option<_>>()?;
    let start = *times.iter().min()?;
    let seconds = times.into_iter().map(|time| seconds_between(start, time)).collect();
    Some(Times::of_columns(Some(start), seconds, width))
}
