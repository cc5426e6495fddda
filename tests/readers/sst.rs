use ndarray::{Array5, s};
use sunsift::data::Cube;

use crate::support::{Desk, assert_has, assert_near};
use crate::writers::{Fits, la_palma};
use crate::{frame, open, utc};

const TUNINGS_NM: [f64; 3] = [854.1, 854.2, 854.25];

/// A field turned by 45°.
fn is_padding(y: usize, x: usize) -> bool {
    y.abs_diff(12) + x.abs_diff(14) > 12
}

/// As (scan, Stokes, tuning, y, x). The padding of each image has a value that its centre has too.
fn values() -> Array5<f32> {
    Array5::from_shape_fn((2, 4, 3, 24, 28), |(t, stokes, w, y, x)| {
        let (y, x) = if is_padding(y, x) { (12, 14) } else { (y, x) };
        (10_000 * t + 2000 * stokes + 700 * w + 28 * y + x) as f32
    })
}

fn assert_values(cube: &Cube) {
    assert_eq!(cube.axes_text(), "t 2 × stokes 4 × wav 3 × y 24 × x 28");
    let expected = values();
    for ((stokes, w, y, x), &value) in frame(cube, 1).indexed_iter() {
        assert!(if is_padding(y, x) {
            value.is_nan()
        } else {
            value == expected[[1, stokes, w, y, x]]
        });
    }
}

/// `numbers` are the FITS axes of x, y, tuning, Stokes and scan.
pub fn sstred(numbers: [usize; 5]) -> Vec<u8> {
    let mut cards = format!("DATEREF='2020-01-01T00:00:00'; CTYPE{}='STOKES';", numbers[3]);
    let tabulated =
        [("HPLN", "arcsec", 0), ("HPLT", "arcsec", 1), ("WAVE", "nm", 2), ("UTC-", "s", 4)];
    for (place, (kind, unit, axis)) in tabulated.into_iter().enumerate() {
        let n = numbers[axis];
        cards += &format!(
            "CTYPE{n}='{kind}-TAB'; CUNIT{n}='{unit}'; CDELT{n}=1; CRVAL{n}=0; PS{n}_0='WCS-TAB'; \
             PS{n}_1='HPLN+HPLT+WAVE+TIME'; PV{n}_3={};",
            place + 1
        );
    }
    let table = Array5::from_shape_fn((2, 3, 2, 2, 4), |(scan, tuning, y, x, coordinate)| {
        let seconds = (36_000 + 30 * scan + 2 * tuning) as f64;
        [
            100.0 + 27.0 * 0.06 * x as f64,
            -50.0 + 23.0 * 0.06 * y as f64,
            TUNINGS_NM[tuning],
            seconds,
        ][coordinate]
    });
    let order =
        [5, 4, 3, 2, 1].map(|n| 4 - numbers.iter().position(|&number| number == n).unwrap());
    let table_cards = "EXTNAME='WCS-TAB'; TTYPE1='HPLN+HPLT+WAVE+TIME'; TDIM1='(4,2,2,3,2)'";
    let file = Fits::default().floats(values().permuted_axes(order).view(), &cards);
    file.table(table.as_slice().unwrap(), table_cards).0
}

#[test]
fn sstred_cubes_take_their_coordinates_from_the_table() {
    let desk = Desk::new();
    let names = ["nb_8542_10:00:00_scans=0-1_im.fits", "nb_8542_10:00:00_scans=0-1_sp.fits"];
    desk.write(names[0], sstred([1, 2, 3, 4, 5]));
    desk.write(names[1], sstred([4, 5, 1, 3, 2]));
    for name in [names[0], names[1], ""] {
        let cube = open(desk.path(name));
        assert_values(&cube);
        assert_eq!(cube.wavelengths.values, TUNINGS_NM.map(|nm| 10.0 * nm));
        assert_eq!(utc(&cube, 1, 0), "2020-01-01T10:00:32Z");
        let [x, y] = cube.sky.unwrap().grid.arcsec([10.0, 20.0]);
        assert_near(x, 100.6, 1e-9);
        assert_near(y, -48.8, 1e-9);
    }
}

#[test]
fn a_wideband_sstred_cube_has_a_table_without_wavelengths() {
    let desk = Desk::new();
    let tabulated = [(1, "HPLN", 1), (2, "HPLT", 2), (5, "UTC-", 3)].map(|(n, kind, place)| {
        format!(
            "CTYPE{n}='{kind}-TAB'; PS{n}_0='WCS-TAB'; PS{n}_1='HPLN+HPLT+TIME'; PV{n}_3={place};"
        )
    });
    let cards = tabulated.concat() + "CTYPE3='WAVE'; CUNIT3='nm'; CRVAL3=395.0; CTYPE4='STOKES'";
    let table = [7.0, 19.0].map(|s| [0., 0., s, 2.7, 0., s, 0., 2.3, s, 2.7, 2.3, s]).concat();
    let file = Fits::default().floats(values().slice(s![.., ..1, ..1, .., ..]), &cards);
    desk.write(
        "wb.fits",
        file.table(&table, "EXTNAME='WCS-TAB'; TTYPE1='HPLN+HPLT+TIME'; TDIM1='(3,2,2,2)'").0,
    );
    let cube = open(desk.path("wb.fits"));
    assert_eq!(cube.wavelengths.values, [3950.0]);
    assert_eq!(cube.times.unwrap().frame_seconds, [7.0, 19.0]);
    assert_eq!(cube.sky.unwrap().grid.pixel_size().to_string(), "0.1");
}

#[test]
fn a_la_palma_cube_is_split_by_its_twin_or_by_a_list() {
    let desk = Desk::new();
    let shorts = |order: [usize; 5]| {
        let values = values().permuted_axes(order);
        values.iter().flat_map(|&value| (value as i16).to_le_bytes()).collect::<Vec<_>>()
    };
    let text =
        |sizes| format!("stokes=[I,Q,U,V], ns=4 : datatype=2 (integer), dims=3, {sizes}, endian=l");
    desk.write(
        "sst/crisp_im.icube",
        la_palma(&text("nx=28, ny=24, nt=24"), shorts([0, 1, 2, 3, 4])),
    );
    desk.refuses("info sst", "how its 24 images split");
    desk.write("three.txt", "8541 8542 8542.5");
    assert_has(&desk.run("info sst --wavelengths three.txt"), "t 2 × stokes 4 × wav 3 ×");
    desk.write("five.txt", "1 2 3 4 5");
    desk.refuses("info sst --wavelengths five.txt", "not whole scans");
    desk.write(
        "sst/crisp_sp.icube",
        la_palma(&text("nx=3, ny=2, nt=2688"), shorts([3, 4, 1, 0, 2])),
    );
    for name in ["sst", "sst/crisp_im.icube", "sst/crisp_sp.icube"] {
        assert_values(&open(desk.path(name)));
    }
    let without_stokes =
        la_palma("datatype=2, dims=3, nx=28, ny=24, nt=24", shorts([0, 1, 2, 3, 4]));
    desk.write("sst/crisp_im.icube", without_stokes);
    assert_values(&open(desk.path("sst")));
}
