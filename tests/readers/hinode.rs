use ndarray::{Array3, s};

use crate::support::{Desk, assert_near};
use crate::writers::{DataSet, Fits, hdf5};
use crate::{assert_notes, assert_place, frame, open, open_variable, utc};

/// Stokes I needs all 16 bits, and the others are negative.
fn stored(position: usize, stokes: usize, y: usize, w: usize) -> f32 {
    [32_700.0, -900.0, -600.0, -300.0][stokes] + (position + 20 * y + w) as f32
}

pub fn slit(position: usize, second: usize, cards: &str) -> Vec<u8> {
    let values = Array3::from_shape_fn((4, 6, 112), |(s, y, w)| stored(position, s, y, w));
    let cards = format!(
        "{cards}; INSTRUME='SOT/SP'; SLITINDX={position}; DATE_OBS='2007-01-01T10:{:02}:{:02}.5'; \
         CRVAL1=6302; CRPIX1=56.5; CDELT1=-0.02213; SPCCDIY0=56; SPCCDIY1=167; XSCALE=0.15; \
         YSCALE=0.16; XCEN={}; YCEN=20",
        second / 60,
        second % 60,
        100.0 + 0.15 * position as f64
    );
    Fits::default().shorts(values.view(), &cards).0
}

#[test]
fn slits_make_a_map_with_gaps_and_corrected_counts() {
    let desk = Desk::new();
    for (position, shift) in [(10, 0), (11, 1), (13, 2), (14, 3)] {
        desk.write(
            &format!("map/{}.fits", 99 - position),
            slit(position, position, &format!("SPBSHFT={shift}")),
        );
    }
    let cube = open(desk.path("map"));
    assert_eq!(cube.axes_text(), "stokes 4 × wav 112 × y 6 × x 5");
    let gains =
        [[1., 1., 1., 1.], [2., 1., 1., 1.], [f32::NAN; 4], [2., 1., 1., 2.], [2., 2., 2., 2.]];
    for ((stokes, w, y, x), value) in frame(&cube, 0).indexed_iter() {
        let expected = gains[x][stokes] * stored(10 + x, stokes, y, w);
        assert!(*value == expected || value.is_nan() && x == 2, "{stokes} {w} {y} {x}");
    }
    assert_notes(&cube, "lack of a file: 1 slit position");
    assert_near(cube.wavelengths.values[29], 6301.509, 1e-3);
    assert_near(cube.wavelengths.values[75], 6302.500, 1e-3);
    assert_place(&cube, [0, 3, 4], [102.1, 20.08]);
    assert_eq!(utc(&cube, 0, 3), "2007-01-01T10:00:13Z");
}

#[test]
fn a_later_header_is_believed_and_repeated_scans_are_frames() {
    let desk = Desk::new();
    for second in 0..5 {
        desk.write(
            &format!("{second}.fits"),
            slit(second % 3, second, "CDELT1=0.0215; CRVAL1=6302.1"),
        );
    }
    let cube = open(desk.path(""));
    assert_eq!(cube.axes_text(), "t 2 × stokes 4 × wav 112 × y 6 × x 3");
    assert_near(cube.wavelengths.values[56], 6302.1 + 0.0215 / 2.0, 1e-9);
    assert_eq!(cube.times.unwrap().frame_seconds, [0.0, 3.0]);
}

#[cfg(unix)]
#[test]
fn a_map_opens_with_fewer_file_handles_than_slits() {
    let desk = Desk::new();
    (0..200).for_each(|position| {
        desk.write(&format!("map/{position}.fits"), slit(position, position, ""))
    });
    let output = desk.limited("ulimit -n 40; RAYON_NUM_THREADS=4", "info map");
    crate::support::assert_has(&String::from_utf8_lossy(&output.stdout), "0 of 1200 pixels lack");
}

#[test]
fn a_slit_that_changes_after_opening_is_noticed() {
    let desk = Desk::new();
    (0..2)
        .for_each(|position| desk.write(&format!("{position}.fits"), slit(position, position, "")));
    let cube = open(desk.path(""));
    desk.write("1.fits", [slit(1, 1, ""), vec![0; 2880]].concat());
    crate::support::assert_has(
        &cube.plane(0, 0, 0).unwrap_err().to_string(),
        "1.fits: the file has changed",
    );
}

/// The data file and the head file.
pub fn eis_pair() -> [Vec<u8>; 2] {
    eis_pair_with([10.0, 14.0, 18.0], &[])
}

fn eis_pair_with(solar_x: [f64; 3], more: &[(&'static str, f64)]) -> [Vec<u8>; 2] {
    let counts = |window: usize| {
        let value = |(y, x, w)| {
            if (y, w) == (2, 1) { -100.0 } else { (500 * window + 50 * y + 10 * x + w) as f32 }
        };
        DataSet::Floats(Array3::from_shape_fn((6, 3, 4), value).into_dyn())
    };
    let texts = |texts: &[&str]| DataSet::Texts(texts.iter().map(|&text| text.into()).collect());
    let numbers = |numbers: &[f64]| DataSet::Doubles(numbers.to_vec());
    let mut head = vec![
        ("wininfo/nwin", numbers(&[2.0])),
        ("wininfo/win00/line_id", texts(&["Fe XII 195.120"])),
        ("wininfo/win01/line_id", texts(&["He II 256.320"])),
        ("wavelength/win00", numbers(&[195.0, 195.1, 195.2, 195.3])),
        ("wavelength/win01", numbers(&[256.2, 256.3, 256.4, 256.5])),
        (
            "times/date_obs",
            texts(&["2021-01-01T10:00:20", "2021-01-01T10:00:10", "2021-01-01T10:00:00"]),
        ),
        ("pointing/solar_x", numbers(&solar_x)),
        ("pointing/solar_y", numbers(&[-5.0, -4.0, -3.0, -2.0, -1.0, 0.0])),
        ("pointing/x_scale", numbers(&[4.0])),
        ("pointing/y_scale", numbers(&[1.0])),
    ];
    head.extend(more.iter().map(|&(name, number)| (name, numbers(&[number]))));
    [hdf5(&[("level1/win00", counts(0)), ("level1/win01", counts(1))]), hdf5(&head)]
}

#[test]
fn an_eis_pair_opens_from_either_file_or_their_folder() {
    let (desk, [data, head]) = (Desk::new(), eis_pair());
    desk.write("eis.data.h5", data);
    desk.refuses("info eis.data.h5", "Put eis.head.h5 beside it");
    desk.write("eis.head.h5", head);
    desk.refuses("info eis.data.h5", "`He II 256.320` (256.20 to 256.50 Å)");
    for name in ["eis.data.h5", "eis.head.h5", ""] {
        let cube = open_variable(desk.path(name), "He+Fe");
        assert_eq!((cube.axes_text(), cube.files.len()), ("wav 8 × y 6 × x 3".into(), 2));
        let values = frame(&cube, 0);
        assert_eq!(values[[0, 7, 4, 2]], 723.0);
        assert!(values.slice(s![0, 1, 2, ..]).iter().all(|value| value.is_nan()));
        assert_place(&cube, [0, 5, 2], [18.0, 0.0]);
        assert_eq!(utc(&cube, 0, 0), "2021-01-01T10:00:20Z");
    }
}

fn with_eis(solar_x: [f64; 3], more: &[(&'static str, f64)]) -> Desk {
    let (desk, [data, head]) = (Desk::new(), eis_pair_with(solar_x, more));
    desk.write("eis.data.h5", data);
    desk.write("eis.head.h5", head);
    desk
}

#[test]
fn joined_eis_windows_show_one_place_with_its_offsets() {
    let offsets = [
        ("ccd_offsets/win00", 1.5),
        ("ccd_offsets/win01", -0.6),
        ("pointing/offset_x", 20.0),
        ("pointing/offset_y", 3.0),
    ];
    let desk = with_eis([10.0, 14.0, 18.0], &offsets);
    let (joined, alone) =
        (open_variable(desk.path(""), "Fe+He"), open_variable(desk.path(""), "He"));
    assert_place(&joined, [0, 5, 2], [38.0, 1.5]);
    assert_place(&alone, [0, 3, 2], [38.0, 1.6]);
    let values = frame(&joined, 0);
    assert_eq!(values.slice(s![0, 4.., 5, ..]), frame(&alone, 0).slice(s![0, .., 3, ..]));
    assert!(values.slice(s![0, 4.., ..2, ..]).iter().all(|value| value.is_nan()));
    assert_notes(&joined, "by up to 2 pixels");
    // The raster began at its last column.
    crate::support::assert_has(&desk.run("info . --variable He"), "2021-01-01T10:00:00Z");
}

#[test]
fn an_eis_slit_that_stood_still_gives_a_series_in_order_of_time() {
    let desk = with_eis([10.2, 10.1, 10.0], &[]);
    let cube = open_variable(desk.path(""), "Fe");
    assert_eq!(cube.axes_text(), "t 3 × wav 4 × y 6 × x 1");
    assert_eq!(
        (frame(&cube, 2)[[0, 3, 4, 0]], utc(&cube, 2, 0)),
        (203.0, "2021-01-01T10:00:20Z".into())
    );
    assert_place(&cube, [2, 5, 0], [10.2, 0.0]);
    crate::support::assert_has(&desk.run("info . --variable Fe --axes x,y,wav"), "y 6 × x 3");
}
