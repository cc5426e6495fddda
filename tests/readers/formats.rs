//! Plain cubes: one cube gives one map, however it is stored.

use ndarray::{Array3, Array4, ArrayD, Ix3, s};
use sunsift::data::OpenOptions;

use crate::support::{Desk, assert_has, npy, test_data};
use crate::writers::{DataSet, Fits, big_endian, gzip, hdf5, idl_save, la_palma, npz};
use crate::{assert_notes, frame, open, open_variable, open_with, utc};

/// A line on a varying continuum, in whole numbers, as (wavelength, y, x).
pub fn small_cube() -> Array3<f32> {
    Array3::from_shape_fn((7, 19, 23), |(w, y, x)| {
        let noise = (w * 7919 + y * 104_729 + x * 31).pow(2) % 1009 % 13;
        (60 + 25 * w.abs_diff(3) + (y * x) % 40 + noise) as f32
    })
}

/// The cube in every format, with the axes to name.
pub fn every_format(cube: &Array3<f32>) -> Vec<(&'static str, &'static str, Vec<u8>)> {
    let [count, height, width] = cube.dim().into();
    let turned = cube.view().permuted_axes([1, 2, 0]);
    let text = |rest| format!("dims=3, nx={width}, ny={height}, nt={count}, datatype={rest}");
    let padded = cube.iter().flat_map(|&value| u32::from(value as i16 as u16).to_be_bytes());
    let fits = Fits::default().floats(turned, "").0;
    vec![
        ("a.npy", "wav,y,x", npy(cube.view().into_dyn())),
        ("b.npy", "x,y,wav", npy(cube.t().mapv(f64::from).view().into_dyn())),
        ("k.npz", "wav,y,x", npz(&[("data", npy(cube.view().into_dyn()))], false)),
        ("l.npz", "y,x,wav", npz(&[("data", npy(turned.into_dyn()))], true)),
        ("c.fits.gz", "y,x,wav", gzip(&fits)),
        ("d.fits", "y,x,wav", fits),
        (
            "e.fits",
            "y,wav,x",
            Fits::default().empty("").shorts(cube.view().permuted_axes([1, 0, 2]), "").0,
        ),
        ("f.sav", "y,x,wav", idl_save(&[("CUBE", 4, turned.shape(), big_endian(turned))], false)),
        ("g.sav", "wav,y,x", idl_save(&[("CUBE", 2, cube.shape(), padded.collect())], true)),
        (
            "h.h5",
            "y,x,wav",
            hdf5(&[("scan/stokes", DataSet::Floats(turned.to_owned().into_dyn()))]),
        ),
        ("i.fcube", "wav,y,x", la_palma(&text("4 (float), endian=b"), big_endian(cube.view()))),
        (
            "j.icube",
            "wav,y,x",
            la_palma(&text("2 (integer)"), cube.iter().flat_map(|&v| (v as i16).to_le_bytes())),
        ),
    ]
}

fn gives_one_map(cube: &Array3<f32>) {
    let desk = Desk::new();
    let mut first: Option<ArrayD<f32>> = None;
    for (name, axes, bytes) in every_format(cube) {
        desk.write(name, bytes);
        desk.run(&format!("scan {name} --axes {axes} --members 1 --epochs 1 --out {name}-run"));
        let map = desk.array(&format!("{name}-run/logp.fits"));
        assert!(map.iter().all(|value| value.is_finite()), "{name}");
        assert!(map == *first.get_or_insert(map.clone()), "{name}");
    }
}

#[test]
fn every_format_and_order_gives_the_same_map() {
    gives_one_map(&small_cube());
}

#[test]
fn the_hinode_cube_gives_the_same_map_in_every_format_and_order() {
    let Some(data) = test_data() else { return };
    let cube = frame(&open(data.join("data/hinode/hinode_data.npz")), 0);
    gives_one_map(&cube.slice(s![0, .., .., ..]).to_owned());
}

#[test]
fn save_files_and_hdf5_bring_their_wavelengths_and_signs() {
    let (desk, cube) = (Desk::new(), small_cube() - 100.0);
    let wavelengths: Vec<_> = (0..7).map(|index| 6_301.123_456 + 0.02 * f64::from(index)).collect();
    let shorts = cube.iter().flat_map(|&value| u32::from(value as i16 as u16).to_be_bytes());
    let list = wavelengths.iter().flat_map(|value| value.to_be_bytes()).collect();
    desk.write(
        "a.sav",
        idl_save(&[("WAV", 5, &[7], list), ("I", 2, cube.shape(), shorts.collect())], false),
    );
    let sets = [
        ("g/i", DataSet::Floats(cube.clone().into_dyn())),
        ("g/wav", DataSet::Doubles(wavelengths.clone())),
    ];
    desk.write("a.h5", hdf5(&sets));
    for opened in [open_variable(desk.path("a.sav"), "I"), open(desk.path("a.h5"))] {
        assert_eq!(opened.wavelengths.values, wavelengths);
        assert_eq!(frame(&opened, 0).slice(s![0, .., .., ..]), cube);
    }
}

#[test]
fn a_fits_series_has_its_times_and_channel_names() {
    let desk = Desk::new();
    let values = Array4::from_shape_fn((5, 2, 6, 7), |(t, c, y, x)| (t + c + y + x) as f32);
    let cards = "CTYPE3='CHANNEL'; CHAN1='1600 A'; CHAN2='1700 A'; CTYPE4='TIME'; CUNIT4='min'; \
                 CDELT4=0.4; CRPIX4=1; DATE-OBS='2020-01-01T10:00:00'; BUNIT='DN/s'";
    desk.write("series.fits", Fits::default().floats(values.view(), cards).0);
    let cube = open(desk.path("series.fits"));
    assert_eq!(cube.axes_text(), "t 5 × channel 2 × y 6 × x 7");
    assert_eq!(
        (cube.channel_name(1), utc(&cube, 3, 0)),
        ("1700 Å".into(), "2020-01-01T10:01:12Z".into())
    );
    assert_eq!(cube.unit.unwrap(), "DN/s");
}

#[test]
fn a_bare_series_takes_a_cadence() {
    let desk = Desk::new();
    desk.write_npy("bare.npy", small_cube().view().into_dyn());
    assert_has(&desk.run("info bare.npy --axes t,y,x"), "give --cadence");
    assert_has(&desk.run("info bare.npy --axes t,y,x --cadence 12"), "every 12.0 s");
    desk.refuses("info bare.npy --axes wav,y,x --cadence 12", "no time axis");
}

#[test]
fn dead_rows_and_padding_of_a_plain_cube_are_missing() {
    let (desk, mut values) = (Desk::new(), small_cube());
    values.slice_mut(s![.., 4, ..]).fill(0.0);
    values.slice_mut(s![.., 16.., 20..]).fill(-999.0);
    values[[3, 8, 8]] = 0.0;
    desk.write_npy("cube.npy", values.view().into_dyn());
    let options = OpenOptions { axes: "wav,y,x".parse().ok(), ..Default::default() };
    let cube = open_with(&[desk.path("cube.npy")], &options);
    let read =
        frame(&cube, 0).into_dyn().remove_axis(ndarray::Axis(0)).into_dimensionality::<Ix3>();
    for ((w, y, x), value) in read.unwrap().indexed_iter() {
        let is_dead = y == 4 || y >= 16 && x >= 20;
        assert!(if is_dead { value.is_nan() } else { *value == values[[w, y, x]] }, "{w} {y} {x}");
    }
    assert_notes(&cube, "-999 or 0 throughout");
}

#[test]
fn a_folder_gives_its_one_cube_with_its_list_of_wavelengths() {
    let desk = Desk::new();
    desk.write("ibis/scan.fits", Fits::default().floats(small_cube().view(), "").0);
    desk.write("ibis/wavelengths.txt", "8541\n8541.6\n8541.9\n8542.1\n8542.3\n8542.6\n8543.2\n");
    desk.write("ibis/notes.txt", "");
    desk.write("ibis/old-run/run.json", "{}");
    desk.write("ibis/old-run/logp.fits", Fits::default().floats(small_cube().view(), "").0);
    assert_eq!(open(desk.path("ibis")).wavelengths.span(), (8541.0, 8543.2));
    desk.write_npy("ibis/other.npy", small_cube().view().into_dyn());
    desk.refuses("info ibis", "1  other.npy");
}

#[test]
fn a_file_with_no_image_says_so() {
    let desk = Desk::new();
    desk.write(
        "a.fits",
        Fits::default().empty("TELESCOP='IRIS'; INSTRUME='SPEC'").table(&[1.0], "").0,
    );
    desk.write("b.sav", idl_save(&[("LIST", 4, &[2], vec![0; 8])], true));
    desk.write("c.h5", hdf5(&[("names", DataSet::Texts(vec!["Sun".into()]))]));
    for name in ["a.fits", "b.sav", "c.h5"] {
        desk.refuses(&format!("info {name}"), "holds no image");
    }
    desk.refuses("info .", "no file there holds an image");
}
