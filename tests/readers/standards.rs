//! FITS and NumPy files read as their standards say, and as astropy reads them.

use ndarray::{Array3, Axis};
use sunsift::data::{Cube, Pixel, formats};

use crate::support::{Desk, fixture};
use crate::writers::{Fits, npy_with};
use crate::{assert_near, open, utc};

fn values_of(bytes: Vec<u8>) -> String {
    let desk = Desk::new();
    desk.write("a", bytes);
    format!("{:?}", Vec::from_iter(desk.array("a").iter()))
}

/// A cube of 3 × 5 × 7 with these cards.
fn cube_with(cards: &str) -> Cube {
    let values = Array3::from_shape_fn((3, 5, 7), |(z, y, x)| (100 * z + 10 * y + x) as f32);
    let desk = Desk::new();
    desk.write("a.fits", Fits::default().floats(values.view(), cards).0);
    open(desk.path("a.fits"))
}

#[test]
fn fits_integers_are_scaled_and_blanked() {
    for (bitpix, stored, cards, expected) in [
        (8, [0, 127, 255], "BZERO=-128", "[-128.0, -1.0, 127.0]"),
        (16, [-32_768, -1, 32_767], "BZERO=32768", "[0.0, 32767.0, 65535.0]"),
        (16, [-32_768, 4, 8], "BSCALE=2.5D-1; BZERO=3; BLANK=4", "[-8189.0, NaN, 5.0]"),
        (32, [-(1 << 31), 7 - (1 << 31), 0], "BZERO=2147483648; BLANK=0", "[0.0, 7.0, NaN]"),
        (64, [-5, i64::MIN, 9], "BLANK=-9223372036854775808", "[-5.0, NaN, 9.0]"),
        (64, [0, 3, 1001].map(|n| i64::MIN + n), "BZERO=9223372036854775808", "[0.0, 3.0, 1001.0]"),
    ] {
        let bytes = stored.map(|number| number.to_be_bytes()[8 - bitpix / 8..].to_vec()).concat();
        assert_eq!(values_of(Fits::default().image(bitpix as i32, &[3], cards, bytes).0), expected);
    }
    let desk = Desk::new();
    desk.write("a.fits", Fits::default().image(16, &[2, 2], "BSCALE=0,25", vec![1; 8]).0);
    desk.refuses("info a.fits", "BSCALE is not a number");
}

#[test]
fn each_tile_compression_gives_what_astropy_does_on_many_threads() {
    let read = |name| formats::open(&fixture(name)).unwrap().1;
    let expected = read("formats/tiles-as-astropy-reads-them.npz")[0].array.read_all().unwrap();
    let check = || {
        let images = read("formats/tiles.fits.gz");
        assert_eq!(images.len(), expected.len_of(Axis(0)));
        for (image, expected) in images.iter().zip(expected.outer_iter()) {
            for ranges in [[0..3, 0..9, 0..11], [1..3, 3..8, 4..6]] {
                let read = image.array.read(&ranges).unwrap();
                let expected =
                    expected.slice_each_axis(|at| ranges[at.axis.index()].clone().into());
                let is_same =
                    |(a, b): (&f32, &f32)| (a - b).abs() < 2e-5 || a.is_nan() && b.is_nan();
                assert!(read.iter().zip(&expected).all(is_same), "{}: {read}", image.name);
            }
        }
    };
    std::thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(check))));
}

#[test]
fn each_way_to_write_one_pointing_gives_the_same_arcseconds() {
    let arcsec = "CUNIT1='arcsec'; CUNIT2='arcsec'; CRVAL1=-360; CRVAL2=36";
    let matrix = |key| format!("{key}1_1=1.6; {key}1_2=-1.8; {key}2_1=1.2; {key}2_2=2.4");
    let turned = "CROTA2=36.86989764584402";
    for cards in [
        format!("{arcsec}; CDELT1=2; CDELT2=3; {turned}"),
        format!("{arcsec}; CDELT1=2; CDELT2=3; PC1_1=0.8; PC1_2=-0.9; PC2_1=0.4; PC2_2=0.8"),
        format!("{arcsec}; CDELT1=9; CDELT2=9; CROTA2=9; {}", matrix("CD")),
        format!("{arcsec}; CDELT1=1; CDELT2=1; CD1_1=9; CD2_2=9; {}", matrix("PC")),
        format!(
            "CUNIT1='deg'; CUNIT2='arcmin'; CRVAL1=359.9; CRVAL2=0.6; CDELT1=5.5555555556E-4; \
             CDELT2=0.05; {turned}"
        ),
    ] {
        let axes = "CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CRPIX1=2; CRPIX2=3.5";
        let [x, y] = cube_with(&format!("{axes}; {cards}")).sky.unwrap().arcsec(6.0, 0.5);
        assert_near(x, -360.0 + 5.0 * 1.6 + 2.0 * 1.8, 1e-6);
        assert_near(y, 36.0 + 5.0 * 1.2 - 2.0 * 2.4, 1e-6);
    }
}

#[test]
fn coordinates_are_never_invented() {
    let axes = "CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CTYPE3='WAVE'";
    assert!(cube_with(&format!("{axes}; CRPIX1=4; CRPIX2=3; RADIUS=900")).sky.is_none());
    assert!(!cube_with(&format!("{axes}; CDELT1=1; CDELT2=1")).sky.unwrap().helioprojective);
    for cards in ["DATE-OBS='2020-01-01'", "DATE-OBS='2020-01-01T10:00:00'; TIMESYS='TAI'"] {
        assert_eq!(cube_with(&format!("{axes}; {cards}")).utc(Pixel::default()), None);
    }
}

#[test]
fn each_way_to_write_one_scale_gives_the_same_wavelengths() {
    for cards in [
        "CUNIT3='nm'; CRVAL3=630.1; CRPIX3=1; CDELT3=0.05",
        "CRVAL3=6.3015E-7; CRPIX3=2; CD3_3=5E-11",
        "CUNIT3='0.1 nm'; CRVAL3=6300.5; CDELT3=1; PC3_3=0.5",
    ] {
        let wavelengths = cube_with(&format!("CTYPE3='WAVE'; {cards}")).wavelengths;
        assert_eq!(wavelengths.to_string(), "6301.000 to 6302.000 Å", "{cards}");
    }
}

#[test]
fn each_way_to_write_one_series_gives_the_same_times() {
    for cards in [
        "CDELT3=12; DATE-OBS='2020-01-01T10:00:00.000Z'",
        "CDELT3=1; PC3_3=12; DATE-OBS='2020-01-01'; TIME-OBS='10:00:00'",
        "CD3_3=12; DATE_OBS='2020-01-01T12:00:00+02:00'",
        "CDELT3=12; CRPIX3=1; DATEREF='1858-11-17'; MJDREF=0; DATE-OBS='2020-01-01T10:00:00'",
        "CDELT3=12; CRPIX3=2; CRVAL3=36012; DATEREF='2020-01-01'",
        "CUNIT3='min'; CDELT3=0.2; CRPIX3=1; CRVAL3=600; MJDREF=58849",
    ] {
        let cube = cube_with(&format!("CTYPE3='TIME'; {cards}"));
        assert_eq!(utc(&cube, 2, 0), "2020-01-01T10:00:24Z", "{cards}");
    }
}

#[test]
fn a_header_with_both_stokes_and_channels_names_only_one() {
    let (desk, values) = (Desk::new(), ndarray::Array4::<f32>::ones((4, 2, 5, 7)));
    let cards = "CTYPE1='X'; CTYPE2='Y'; CTYPE3='CHANNEL'; CTYPE4='STOKES'";
    desk.write("a.fits", Fits::default().floats(values.view(), cards).0);
    crate::support::assert_has(&desk.run("info a.fits"), "its axis of 2 is");
}

#[test]
fn every_numpy_version_byte_order_and_layout_reads_alike() {
    let in_order = |order: [i16; 6], bytes: fn(i16) -> [u8; 2]| order.map(bytes).concat();
    for version in 1..=3 {
        for (kind, is_fortran, data) in [
            ("<i2", "False", in_order([1, 2, 3, 4, 5, -6], i16::to_le_bytes)),
            (">i2", "True", in_order([1, 4, 2, 5, 3, -6], i16::to_be_bytes)),
        ] {
            let header = format!(
                "{{'shape': (2L, 3L), \"descr\": '{kind}', 'fortran_order': {is_fortran}}}"
            );
            let read = values_of(npy_with(version, &header, &data));
            assert_eq!(read, "[1.0, 2.0, 3.0, 4.0, 5.0, -6.0]");
        }
    }
}
