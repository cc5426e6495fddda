//! Real observations, against values that astropy, scipy and h5py give.

use std::path::PathBuf;

use ndarray::s;
use sunsift::data::{self, OpenOptions};

use crate::support::{Desk, test_data};
use crate::{assert_near, assert_notes, frame, open, open_variable, utc};

fn solar(name: &str) -> Option<PathBuf> {
    Some(test_data()?.join("data/solar").join(name))
}

#[test]
fn the_aia_flare() {
    let Some(folder) = solar("aia/20120719_flare") else { return };
    let cube = open(folder);
    assert_eq!(cube.axes_text(), "t 26 × channel 2 × y 501 × x 371");
    let counts = cube.plane(0, 0, 0).unwrap() * 0.828_514;
    for (x, expected) in [107.0, 131.0, 174.0, 219.0].into_iter().enumerate() {
        assert_near(counts[[0, x]], expected, 1e-3);
    }
    assert_near(counts[[250, 185]], 694.0, 1e-3);
    assert_eq!(utc(&cube, 25, 0), "2012-07-19T07:45:12Z");
    assert_notes(&cube, "Saturated pixels of 193 Å are only lower bounds in 17 of 26 frames");
}

#[test]
fn the_eui_frame() {
    let Some(folder) = solar("eui") else { return };
    let values = frame(&open(folder), 0);
    assert_near(values[[0, 0, 1536, 1520]], 325.804, 1e-3);
    assert_near(values.fold(0.0, |top: f32, &value| top.max(value)), 9001.366, 1e-2);
}

#[test]
fn the_hinode_slit() {
    let Some(folder) = solar("hinode_sp") else { return };
    let cube = open(folder);
    let values = frame(&cube, 0).mapv(f64::from);
    assert_near(values.slice(s![0, .., .., 0]).mean().unwrap(), 54_049.82, 0.01);
    assert_eq!(values.slice(s![0, ..4, 500, 0]).to_vec(), [56_356.0, 55_950.0, 56_322.0, 55_778.0]);
    assert_eq!(values.slice(s![3, .., .., 0]).fold(0.0, |low: f64, &v| low.min(v)), -3745.0);
    assert_near(cube.wavelengths.values[29], 6301.509, 1e-3);
}

#[test]
fn the_slit_jaw_series() {
    let Some(folder) = solar("iris/20211001_slit_jaw") else { return };
    let cube = open(folder);
    assert_eq!(frame(&cube, 0)[[0, 0, 274, 277]], 4.25);
    let values = (0..20).flat_map(|t| frame(&cube, t));
    assert_eq!(values.reduce(f32::max), Some(5522.75));
}

#[test]
fn no_iris_window_keeps_fill_or_loses_most_spectra() {
    let Some(folder) = solar("iris") else { return };
    for name in
        ["20140329_full_resolution", "20140329_repeats", "20170502_si_iv", "20210905_sit_and_stare"]
    {
        let windows = data::choices(&[folder.join(name)]).unwrap().windows;
        assert!(windows.len() >= 3);
        for window in windows {
            let cube = open_variable(folder.join(name), &window.name);
            let values = frame(&cube, 0);
            // A few lone samples are far below zero in the archive's data; fill comes in rows.
            let all = cube.variable.array.read_all().unwrap();
            let low = all.iter().filter(|&&value| value < -50.0).count();
            assert!(low < 20, "{name} {}: {low}", window.name);
            let present: Vec<_> = (values.lanes(ndarray::Axis(1)).into_iter())
                .map(|spectrum| spectrum.iter().filter(|value| !value.is_nan()).count())
                .collect();
            let whole = present.iter().filter(|&count| Some(count) == present.iter().max()).count();
            assert!(
                2 * whole > present.len(),
                "{name} {}: {whole} of {}",
                window.name,
                present.len()
            );
        }
    }
}

#[test]
fn the_eis_pair_and_the_ibis_cube() {
    let Some(folder) = solar("") else { return };
    let cube = open_variable(folder.join("hinode_eis"), "192.410");
    assert_eq!(cube.axes_text(), "wav 24 × y 120 × x 25");
    assert_eq!(frame(&cube, 0)[[0, 0, 0, 0]], 4.276_255);
    assert_near(cube.wavelengths.values[0], 192.140_128_57, 1e-7);
    assert_eq!(utc(&cube, 0, 0), "2021-03-06T06:49:23Z");
    let cube = open(folder.join("ibis"));
    assert_eq!(cube.axes_text(), "wav 27 × y 60 × x 50");
    assert_near(cube.wavelengths.values[0], 8540.944, 1e-3);
}

#[test]
fn every_file_opens_asks_for_one_choice_or_has_no_image() {
    let Some(folder) = solar("") else { return };
    let files = walkdir::WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path());
    let is_text =
        |path: &PathBuf| path.extension().is_some_and(|end| end == "txt" || end == "header");
    for path in files.filter(|path| path.is_file() && !is_text(path)) {
        if let Err(error) = data::open(&[path], &OpenOptions::default()) {
            let message = sunsift::cli::advice::error_text(&error);
            let answers = ["--variable", "--axes", "holds no image"];
            assert!(answers.iter().any(|answer| message.contains(answer)), "{message}");
        }
    }
    Desk::new().refuses("info $DATA/data/solar/formats/npy/win64python2.npy", "holds no image");
}
