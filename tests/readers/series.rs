//! Folders with one image in each file, of any instrument or of none.

use ndarray::Array2;
use sunsift::data::{self, Cube, saturation};

use crate::support::{Desk, assert_has};
use crate::writers::Fits;
use crate::{assert_notes, assert_place, frame, open, open_variable, utc};

const POINTING: &str =
    "CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CDELT1=2; CDELT2=2; CRPIX1=1; CRPIX2=1";

/// Too small to be aligned by its scene, and known by its first pixel.
fn image(first: f32) -> Array2<f32> {
    Array2::from_shape_fn((6, 8), |(y, x)| first + (x * y) as f32)
}

fn write(desk: &Desk, name: &str, first: f32, cards: &str) {
    desk.write(name, Fits::default().floats(image(first).view(), cards).0);
}

fn firsts(cube: &Cube, channel: usize) -> Vec<f32> {
    Vec::from_iter((0..cube.extent().frames).map(|t| frame(cube, t)[[channel, 0, 0, 0]].round()))
}

#[test]
fn frames_go_by_the_header_s_time_then_a_time_in_the_name_then_the_name() {
    let desk = Desk::new();
    for t in [1u8, 2, 10] {
        let (date, value) = (format!("DATE-OBS='2020-01-01T10:00:{t:02}'"), f32::from(t));
        write(&desk, &format!("header/20200101_1000{:02}.fits", 50 - t), value, &date);
        write(&desk, &format!("name/{}_20200101_1000{t:02}.fits", 50 - t), value, "");
        write(
            &desk,
            &format!("stale/a_20200101_1000{t:02}.fits"),
            value,
            "DATE-OBS='2019-01-01T00:00'",
        );
        write(&desk, &format!("coarse/a{t}.fits"), value, "DATE-OBS='2019-01-01T00:00'");
        desk.write_npy(&format!("count/frame_{t}.npy"), image(value).view().into_dyn());
    }
    write(&desk, "count/flat.fits", 0.0, "");
    for (folder, clock, is_timed) in [
        ("header", "the times in their headers", true),
        ("name", "the times in their names", true),
        ("stale", "the times in their names", true),
        ("coarse", "their headers' times and then by name", false),
        ("count", "their names", false),
    ] {
        let cube = open(desk.path(folder));
        assert_eq!(firsts(&cube, 0), [1.0, 2.0, 10.0], "{folder}");
        assert_notes(&cube, &format!("ordered by {clock}"));
        assert_eq!(cube.times.is_some(), is_timed, "{folder}");
        assert!(!is_timed || utc(&cube, 2, 0) == "2020-01-01T10:00:10Z");
    }
}

#[test]
fn channels_are_told_by_wavelength_filter_name_or_folder() {
    let desk = Desk::new();
    for (t, channel) in (0..3).flat_map(|t| [(t, 0), (t, 1)]) {
        let write = |name: String, cards: &str| {
            let cards = format!("{cards}; TELESCOP='T'; DATE-OBS='2020-01-01T10:0{t}:00'");
            write(&desk, &name, (10 * channel + t) as f32, &cards);
        };
        let line = ["WAVELNTH=393.37; WAVEUNIT='nm'", "WAVELNTH=6563"][channel];
        write(format!("line/{channel}{t}.fits"), line);
        write(format!("filter/{channel}{t}.fits"), ["FILTER='Al'", "FILTER='Be'"][channel]);
        write(format!("name/x.{t}.{}.fits", ["Bp", "Br"][channel]), "BUNIT='G'");
        write(format!("folder/{}/{t}.fits", ["blue", "red"][channel]), "");
    }
    for (folder, names) in [
        ("line", ["3933.7 Å", "6563 Å"]),
        ("filter", ["Al", "Be"]),
        ("name", ["Bp", "Br"]),
        ("folder", ["blue", "red"]),
    ] {
        let cube = open(desk.path(folder));
        assert_eq!(cube.channel_names, names);
        assert_eq!(firsts(&cube, 1), [10.0, 11.0, 12.0]);
        assert_eq!(firsts(&open_variable(desk.path(folder), names[1]), 0), [10.0, 11.0, 12.0]);
    }
}

#[test]
fn only_counts_are_divided_by_the_exposure() {
    for (cards, value, unit) in [
        ("EXPTIME=4", 25.0, "DN/s"),
        ("XPOSURE=500; DKISTVER='1'; BUNIT='ct'", 200.0, "ct/s"),
        ("EXPTIME=4; BUNIT='DN/s/pixel'", 100.0, "DN/s"),
        ("EXPTIME=4; BUNIT='W m-2 sr-1'", 100.0, "W m-2 sr-1"),
        ("BUNIT='DN'", 100.0, "DN"),
    ] {
        let desk = Desk::new();
        (0..2).for_each(|t| write(&desk, &format!("{t}.fits"), 100.0, cards));
        let cube = open(desk.path(""));
        assert_eq!((firsts(&cube, 0), cube.unit.unwrap()), (vec![value; 2], unit.to_owned()));
    }
}

#[test]
fn the_user_s_fill_is_set_aside_before_the_exposure_divides_it() {
    let desk = Desk::new();
    (0..2).for_each(|t| write(&desk, &format!("{t}.fits"), -99.0, "EXPTIME=2"));
    let options = data::OpenOptions { fill: Some(-99.0), ..Default::default() };
    let values = frame(&crate::open_with(&[desk.path("")], &options), 1);
    assert!(values[[0, 0, 0, 0]].is_nan());
    assert_eq!(values[[0, 0, 1, 1]], -49.0);
}

#[test]
fn an_empty_frame_is_named_and_another_broken_file_is_passed_over() {
    let desk = Desk::new();
    (0..3u8).for_each(|t| desk.write_npy(&format!("{t}.npy"), image(t.into()).view().into_dyn()));
    desk.write("mask.h5", "");
    assert_eq!(open(desk.path("")).extent().frames, 3);
    desk.write("1.npy", "");
    desk.refuses("info .", "1.npy: the file is empty");
}

#[test]
fn other_products_grids_and_cubes_are_other_observations_to_choose_from() {
    let desk = Desk::new();
    for t in 0..3 {
        for (name, value, cards) in [
            ("a-image", 1.0, ""),
            ("b-image-short", 2.0, ""),
            ("c", 3.0, "CDELT1=4; CDELT2=4"),
            ("d", 4.0, "CRVAL1=400"),
            ("e", 5.0, "LEVEL='L1'"),
        ] {
            let cards =
                format!("{cards}; {POINTING}; INSTRUME='EUI'; DATE-OBS='2020-01-01T10:00:0{t}'");
            write(&desk, &format!("all/{name}_{t}.fits"), value, &cards);
        }
        desk.write_npy(&format!("cubes/{t}.npy"), crate::formats::small_cube().view().into_dyn());
    }
    let found = data::choices(&[desk.path("all")]).unwrap().observations;
    let values =
        found.iter().map(|found| firsts(&crate::open_with(&found.paths, &Default::default()), 0));
    assert_eq!(Vec::from_iter(values), [1.0, 2.0, 3.0, 4.0, 5.0].map(|value| vec![value; 3]));
    desk.refuses(
        "info all",
        "2  EUI short exposures, 2020-01-01 10:00 (3 files, from b-image-short_0.fits)",
    );
    assert_has(&desk.run("info all --observation 4"), "Centre       407.0″, 5.0″");
    desk.refuses("info all --observation 6", "only 5");
    desk.refuses("info cubes", "it holds 3 observations");
}

#[test]
fn maps_in_carrington_coordinates_keep_their_degrees() {
    let desk = Desk::new();
    for t in 0..3 {
        let values =
            Array2::from_shape_fn((14, 16), |(y, x)| ((t + 3) * (x + 7) * (y + 5) % 31) as f32);
        let cards = format!(
            "TELESCOP='SDO/HMI'; BUNIT='Mx/cm^2'; T_OBS='2020.01.01_1{t}:00:37_TAI'; CTYPE1='CRLN-CEA'; \
             CTYPE2='CRLT-CEA'; CUNIT1='degree'; CUNIT2='degree'; CDELT1=0.03; CDELT2=0.03; CRPIX1=1; \
             CRPIX2=1; CRVAL1=-0.03; CRVAL2=0; QUALITY=1024; DSUN_OBS=1.5E11"
        );
        desk.write(&format!("obs/{t}.fits"), Fits::default().floats(values.view(), &cards).0);
    }
    desk.run("scan obs --features spectrum --method gaussian --tail 5% --families 1 --out run");
    for cube in [open(desk.path("obs")), open(desk.path("run/logp.fits"))] {
        assert_place(&cube, [2, 10, 0], [359.97, 0.3]);
        assert_eq!(utc(&cube, 2, 0), "2020-01-01T12:00:00Z");
    }
    let row = &desk.rows("run/rare.csv")[0];
    let [y, latitude]: [f64; 2] = ["y", "lat_deg"].map(|column| row[column].parse().unwrap());
    assert!((latitude - 0.03 * y).abs() < 1e-4 && !row.contains_key("x_arcsec"));
}

#[test]
fn each_instrument_s_missing_and_saturated_values_are_known() {
    for (cards, [missing, saturated]) in [
        ("INSTRUME='XRT'; EXPTIME=0.5", [-999.0, 2520.0]),
        ("INSTRUME='EIT'", [0.0, f32::NAN]),
        ("INSTRUME='LASCO'", [0.0, f32::NAN]),
    ] {
        let (desk, mut values) = (Desk::new(), image(900.0));
        (values[(2, 2)], values[(4, 4)]) = (missing, saturated);
        desk.write("a.fits", Fits::default().floats(values.view(), cards).0);
        let read = frame(&open(desk.path("a.fits")), 0);
        assert_eq!(read.iter().filter(|value| value.is_nan()).count(), 2, "{cards}");
        assert_eq!(saturation::lower_bound(read[[0, 0, 4, 4]]).is_some(), !saturated.is_nan());
    }
}

#[test]
fn the_corona_is_not_turned_with_the_disk() {
    let desk = Desk::new();
    for day in 1..4 {
        let cards =
            format!("INSTRUME='LASCO'; {POINTING}; CRVAL1=9000; DATE-OBS='2020-01-0{day}T10:00'");
        write(&desk, &format!("{day}.fits"), 5.0, &cards);
    }
    let cube = open(desk.path(""));
    assert_eq!(cube.plane(2, 0, 0).unwrap(), image(5.0));
    assert_place(&cube, [2, 0, 0], [9000.0, 0.0]);
}

#[cfg(unix)]
#[test]
fn a_series_of_any_format_opens_with_fewer_file_handles_than_frames() {
    let desk = Desk::new();
    (0..200u8).for_each(|t| desk.write_npy(&format!("{t}.npy"), image(t.into()).view().into_dyn()));
    let output = desk.limited("ulimit -n 40; RAYON_NUM_THREADS=4", "info .");
    assert_has(&String::from_utf8_lossy(&output.stdout), "0 to 234");
}
