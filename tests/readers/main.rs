//! The readers, on made-up files of each instrument and on real ones.
#![allow(clippy::unwrap_used)]

mod claims;
mod damage;
mod formats;
mod guesses;
mod hdf5;
mod hinode;
mod imagers;
mod iris;
mod paths;
mod pictures;
mod real_files;
mod reference;
mod series;
mod spectrographs;
mod sst;
mod standards;
mod stored_work;
#[path = "../support/mod.rs"]
mod support;
mod typed;
mod writers;

use std::path::PathBuf;

use ndarray::{Array4, Axis};
use sunsift::data::{self, Cube, OpenOptions, Pixel, Region};

/// Opens the files, and checks what every reader promises: that its files and resolved options give
/// the same cube again, and that a small read agrees with a whole frame.
#[track_caller]
fn open_with(paths: &[PathBuf], options: &OpenOptions) -> Cube {
    let cube = data::open(paths, options).unwrap();
    let again = data::open(&cube.files, &cube.resolved_options()).unwrap();
    let facts =
        |cube: &Cube| format!("{:?}", (cube.extent(), &cube.wavelengths, &cube.sky, &cube.times));
    assert_eq!(facts(&again), facts(&cube));
    let whole = cube.frame(cube.extent().frames - 1);
    let half = |range: &std::ops::Range<usize>| range.end / 3..range.end - range.end / 4;
    let [channels, wavelengths, y, x] =
        [&whole.channels, &whole.wavelengths, &whole.y, &whole.x].map(half);
    let expected = cube.read(&whole).unwrap();
    let expected = expected.slice(ndarray::s![
        ..,
        channels.clone(),
        wavelengths.clone(),
        y.clone(),
        x.clone()
    ]);
    let part = again.read(&Region { t: whole.t, channels, wavelengths, y, x }).unwrap();
    assert_eq!(part.shape(), expected.shape());
    assert!(part.iter().zip(expected).all(|(a, b)| a == b || a.is_nan() && b.is_nan()));
    cube
}

#[track_caller]
fn open(path: PathBuf) -> Cube {
    open_with(&[path], &OpenOptions::default())
}

#[track_caller]
fn open_variable(path: PathBuf, name: &str) -> Cube {
    open_with(&[path], &OpenOptions { variable: Some(name.to_owned()), ..Default::default() })
}

/// As (channel, wavelength, y, x).
fn frame(cube: &Cube, t: usize) -> Array4<f32> {
    cube.read(&cube.frame(t)).unwrap().index_axis_move(Axis(0), 0)
}

fn utc(cube: &Cube, t: usize, x: usize) -> String {
    format!("{:.0}", cube.utc(Pixel { t, y: 0, x }).unwrap())
}

#[track_caller]
fn assert_notes(cube: &Cube, part: &str) {
    support::assert_has(&sunsift::cli::advice::reading_notes(cube).join(" "), part);
}

/// That of the pixel (t, y, x), to within a thousandth of the unit.
#[track_caller]
fn assert_place(cube: &Cube, [t, y, x]: [usize; 3], expected: [f64; 2]) {
    let place = cube.sky.as_ref().unwrap().place(Pixel { t, y, x });
    assert!((place[0] - expected[0]).hypot(place[1] - expected[1]) < 1e-3, "{place:?}");
}
