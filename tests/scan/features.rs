//! Patches, windows and power spectra.

use std::f32::consts::TAU;

use ndarray::{Array3, Array4, Array5, Axis, s};
use proptest::prelude::*;
use sunsift::data::{self, Cube, OpenOptions, Pixel, Times};
use sunsift::demo::series::{BrightPoint, Series};
use sunsift::features::{SampleKind, Selection};

use crate::support::{Desk, assert_has, pixel_of, seeded};
use crate::{ODD, noise, quiet_series, small_cube};

fn open(desk: &Desk, values: ndarray::ArrayViewD<f32>, axes: &str) -> Cube {
    desk.write_npy("cube.npy", values);
    let options = OpenOptions { axes: Some(axes.parse().unwrap()), ..Default::default() };
    data::open(&[desk.path("cube.npy")], &options).unwrap()
}

#[test]
fn a_row_holds_its_own_neighbourhood_and_a_border_is_never_shifted() {
    let code = |t: usize, c: usize, w: usize, y: usize, x: usize| {
        ((((t * 10 + c) * 10 + w) * 100 + y) * 100 + x) as f32
    };
    let values = Array5::from_shape_fn((7, 2, 3, 19, 11), |(t, c, w, y, x)| code(t, c, w, y, x));
    let desk = Desk::new();
    let cube = open(&desk, values.view().into_dyn(), "t,channel,wav,y,x");
    proptest!(seeded(200), |(reach in 0..3usize, lag in 0..3usize, index in 0..7 * 19 * 11usize)| {
        let kind = SampleKind { patch: 2 * reach + 1, window: 2 * lag + 1, power: None };
        let selection = Selection { kind: Some(kind), ranges: vec!["1..2".parse().unwrap()], ..Default::default() };
        let features = selection.features(&cube).unwrap();
        let row = features.gather(&cube, &[index], &Default::default()).unwrap();
        let Pixel { t, y, x } = cube.extent().pixel(index);
        if (lag..7 - lag).contains(&t) && (reach..19 - reach).contains(&y) && (reach..11 - reach).contains(&x) {
            let around = values.slice(s![t - lag..=t + lag, .., 1.., y - reach..=y + reach, x - reach..=x + reach]);
            prop_assert!(row.iter().eq(around.permuted_axes([1, 2, 3, 4, 0]).iter()));
        } else {
            prop_assert!(row.iter().any(|value| value.is_nan()));
        }
    });
}

#[test]
fn a_patch_finds_a_structure_of_ordinary_pixels() {
    let mut noise = noise(5);
    let mut cube = Array3::from_shape_fn((3, 60, 70), |(wav, y, x)| {
        [5.0, 20.0, 9.0][wav] + (x as f32 / 5.0).sin() + (y as f32 / 4.0).cos() + 0.05 * noise()
    });
    cube.slice_mut(s![1, 30..33, 40]).mapv_inplace(|value| 40.0 - value + 0.8);
    let desk = Desk::new();
    desk.write_npy("cube.npy", cube.view().into_dyn());
    let summary = desk.run("scan cube.npy --axes wav,y,x --features patch:5 --out run");
    assert_has(&summary, "brightest wavelength is used: index 1");
    assert_has(&summary, &format!("{} pixels on the border", 60 * 70 - 56 * 66));
    let rarest = desk.rarest();
    assert!(rarest.x.abs_diff(40) <= 2 && rarest.y.abs_diff(31) <= 3, "{rarest:?}");
    assert!(desk.map().slice(s![2..58, 2..68]).iter().all(|log_p| log_p.is_finite()));
}

#[test]
fn a_window_ranks_impulsive_events_ahead_of_steady_points_as_bright() {
    for seed in [0, 1] {
        let desk = Desk::new();
        desk.run(&format!("demo series --seed {seed} --out series.fits"));
        desk.run("scan series.fits --axes t,channel,y,x --features window:11 --out run");
        let points = Series::simulate(seed).points;
        let share_ahead = |score: ndarray::ArrayD<f32>| {
            let best = |Pixel { y, x, .. }: Pixel| {
                score.slice(s![.., y - 3..=y + 3, x - 3..=x + 3]).fold(f32::MAX, |a, &b| a.min(b))
            };
            let (impulsive, steady): (Vec<&BrightPoint>, Vec<_>) =
                points.iter().partition(|point| point.fading_frames.is_some());
            let bar = steady.iter().map(|point| best(point.centre)).fold(f32::MAX, f32::min);
            impulsive.iter().filter(|point| best(point.centre) < bar).count() as f32
                / impulsive.len() as f32
        };
        let (by_window, by_intensity) = (
            share_ahead(desk.map()),
            share_ahead(-&desk.array("series.fits").index_axis(Axis(1), 0)),
        );
        println!("seed {seed}: {by_window} ahead by window:11, {by_intensity} by intensity");
        assert!(by_window >= 0.9 && by_intensity <= 0.25);
        let first = pixel_of(&desk.events()[0]);
        assert!(points.iter().any(|point| point.centre == first), "{first:?} is no planted peak");
    }
}

#[test]
fn power_finds_an_oscillation_only_in_its_band() {
    let mut series = quiet_series(64);
    for (t, value) in series.slice_mut(s![.., 0, 9, 20]).iter_mut().enumerate() {
        *value += 6.0 * (TAU * t as f32 / 8.0).sin();
    }
    // A lost frame is bridged.
    series.index_axis_mut(Axis(0), 30).fill(f32::NAN);
    let desk = Desk::new();
    let mut cube = open(&desk, series.view().into_dyn(), "t,channel,y,x");
    let seconds = (0..64).map(|t| 10.0 * f64::from(t)).collect();
    cube.times = Some(Times { start: None, frame_seconds: seconds, column_seconds: None });
    let cube = std::sync::Arc::new(cube);
    for (band, is_found) in [("power:1min..2min", true), ("power:20s..40s", false)] {
        let selection = Selection { kind: band.parse().ok(), ..Default::default() };
        let settings = sunsift::rare::ScanSettings { selection, ..Default::default() };
        let run = sunsift::rare::Run::scan_in_passing(
            cube.clone(),
            settings,
            Default::default(),
            &Default::default(),
        );
        let map = &run.as_ref().unwrap().scan.map;
        assert_eq!((map.extent.frames, map.scored()), (1, 26 * 33));
        assert_eq!(
            map.at(Pixel { t: 0, y: 9, x: 20 }).unwrap() == map.quantile(0.0),
            is_found,
            "{band}"
        );
    }
}

#[test]
fn an_uneven_cadence_is_reported_and_keeps_a_period_in_its_place() {
    let seconds: Vec<_> =
        (0..80).filter(|t| t % 5 != 3 || *t > 40).map(|t| 10.0 * f64::from(t)).collect();
    let series = Array4::from_shape_fn((seconds.len(), 1, 2, 2), |(t, ..)| {
        (TAU * seconds[t] as f32 / 100.0).sin()
    });
    let desk = Desk::new();
    let mut cube = open(&desk, series.view().into_dyn(), "t,channel,y,x");
    cube.times = Some(Times { start: None, frame_seconds: seconds, column_seconds: None });
    for kind in ["window:3", "power"] {
        let selection = Selection { kind: kind.parse().ok(), ..Default::default() };
        let features = selection.features(&cube).unwrap();
        assert_has(&selection.notes(&cube, &features).concat(), "cadence is uneven");
        if let Some(power) = &features.power {
            let row = features.gather(&cube, &[0], &Default::default()).unwrap();
            let peak = (0..row.len()).max_by(|&a, &b| row[(0, a)].total_cmp(&row[(0, b)])).unwrap();
            assert!((power.period(peak) - 100.0).abs() < 2.0, "{}", power.period(peak));
        }
    }
}

#[test]
fn by_shape_alone_a_bright_pixel_is_not_rare() {
    let (desk, mut cube) = (Desk::new(), small_cube());
    cube.slice_mut(s![.., 3, 4]).mapv_inplace(|value| value * 20.0);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    for (normalisation, rarest) in [("raw", Pixel { t: 0, y: 3, x: 4 }), ("shape", ODD)] {
        desk.run(&format!("scan cube.npy --axes wav,y,x --out run --normalise {normalisation}"));
        assert_eq!(desk.rarest(), rarest);
    }
}

#[test]
fn chosen_channels_and_stokes_parameters_are_all_that_count() {
    let mut noise = noise(6);
    let mut cube = Array4::from_shape_fn((4, 5, 20, 24), |_| noise());
    cube.slice_mut(s![0, .., 2, 2]).fill(9.0);
    cube.slice_mut(s![3, .., 7, 8]).fill(6.0);
    let desk = Desk::new();
    desk.write_npy("cube.npy", cube.view().into_dyn());
    for (options, x) in [
        ("stokes,wav,y,x", 2),
        ("stokes,wav,y,x --stokes qv", 8),
        ("channel,wav,y,x --channels 3", 8),
    ] {
        desk.run(&format!("scan cube.npy --out run --axes {options}"));
        assert_eq!(desk.rarest().x, x, "{options}");
    }
}

#[test]
fn many_hundreds_of_features_work() {
    let mut noise = noise(7);
    let mut cube = Array3::from_shape_fn((50, 60, 700), |(y, x, wav)| {
        ((y + x) as f32 + 50.0) * (2.0 + (wav as f32 / 40.0).sin()) + noise()
    });
    cube.slice_mut(s![ODD.y, ODD.x, 300..340]).mapv_inplace(|value| value - 5.0);
    let desk = Desk::new();
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --axes y,x,wav --out run");
    assert_eq!(desk.rarest(), ODD);
}
