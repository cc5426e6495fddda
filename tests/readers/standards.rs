//! FITS and NumPy files read as their standards say, and as astropy reads them.

use ndarray::{Array3, Axis};
use sunsift::data::{Cube, OpenOptions, Pixel, System, formats};

use crate::support::{Desk, assert_near, fixture};
use crate::writers::{Fits, npy_with};
use crate::{assert_place, open, open_with, utc};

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
        let [x, y] = cube_with(&format!("{axes}; {cards}")).sky.unwrap().grid.arcsec([6.0, 0.5]);
        assert_near(x, -360.0 + 5.0 * 1.6 + 2.0 * 1.8, 1e-5);
        assert_near(y, 36.0 + 5.0 * 1.2 - 2.0 * 2.4, 1e-5);
    }
}

#[test]
fn projections_give_the_angles_that_wcslib_gives() {
    for (kinds, cards, degrees) in [
        (
            ["HPLN-TAN", "HPLT-TAN"],
            "CRVAL1=-20; CRVAL2=10; LONPOLE=150",
            [-14.592_272_29, 30.330_896_65],
        ),
        (
            ["HPLN-AZP", "HPLT-AZP"],
            "CRVAL1=-20; CRVAL2=10; PV2_1=0.8",
            [-3.855_357_49, 25.199_301_65],
        ),
        (["HPLN-ARC", "HPLT-ARC"], "CRVAL1=-20; CRVAL2=10", [-3.568_944_49, 25.431_051_97]),
        (["CRLN-CEA", "CRLT-CEA"], "CRVAL1=-30; CRVAL2=-20", [344.412_238_91, -3.142_051_87]),
        (["HGLN-CAR", "HGLT-CAR"], "CRVAL1=-30; CRVAL2=20", [-12.271_582_55, 35.210_542_12]),
    ] {
        let [x, y] = kinds;
        let cube = cube_with(&format!(
            "CTYPE1='{x}'; CTYPE2='{y}'; CTYPE3='WAVE'; CUNIT1='deg'; CUNIT2='deg'; CDELT1=3; \
             CDELT2=4; CRPIX1=2; CRPIX2=1; {cards}"
        ));
        let unit = if x.starts_with("HP") { 3600.0 } else { 1.0 };
        assert_place(&cube, [0, 4, 6], degrees.map(|angle| unit * angle));
        // What a map is written with reads back the same.
        let (desk, grid) = (Desk::new(), cube.sky.unwrap().grid);
        let cards = sunsift::data::grid_cards(&grid);
        formats::fits::create(&desk.path("map.fits"), &[5, 7], &[0.0; 35], &cards).unwrap();
        assert_place(&open(desk.path("map.fits")), [0, 4, 6], degrees.map(|angle| unit * angle));
    }
}

#[test]
fn a_pointing_that_drifts_with_time_is_followed() {
    let cube = cube_with(
        "CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CTYPE3='TIME'; CDELT1=2; CDELT2=2; CDELT3=60; CRPIX1=1; \
         CRPIX2=1; CRPIX3=2; CRVAL1=100; PC1_1=1; PC1_3=0.25",
    );
    assert_place(&cube, [0, 1, 1], [101.5, 2.0]);
    assert_place(&cube, [2, 1, 1], [102.5, 2.0]);
}

#[test]
fn a_new_pixel_size_keeps_the_centre_of_the_field() {
    let axes = "CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CTYPE3='WAVE'; CDELT1=1; CDELT2=1";
    let options = OpenOptions { pixel_size: "2,10".parse().ok(), ..Default::default() };
    // In the second, every tenth row was kept, and the header still gives the centre of all fifty.
    for (cards, y) in [("CRPIX2=-97", 100.0), ("CRPIX2=25.5; CRVAL2=-40", -40.0)] {
        let (desk, values) = (Desk::new(), Array3::<f32>::ones((3, 5, 7)));
        let cards = format!("{axes}; CRPIX1=-296; {cards}");
        desk.write("a.fits", Fits::default().floats(values.view(), &cards).0);
        let cube = open_with(&[desk.path("a.fits")], &options);
        assert_place(&cube, [0, 2, 3], [300.0, y]);
        assert_place(&cube, [0, 3, 4], [302.0, y + 10.0]);
    }
}

#[test]
fn spectral_axes_of_other_kinds_give_the_wavelengths_that_wcslib_gives() {
    for (cards, [first, last]) in [
        ("CTYPE3='LINEAR'; CUNIT3='Angstroms'; CRVAL3=6301; CDELT3=0.02", [6301.0, 6301.04]),
        ("CTYPE3='Wavelength'; WAVEUNIT=-9; CRVAL3=630.1; CDELT3=0.002", [6301.0, 6301.04]),
        ("CTYPE3='WAVE-LOG'; CUNIT3='nm'; CRVAL3=600; CDELT3=30", [6000.0, 6631.0255]),
        ("CTYPE3='WAVE-F2W'; CUNIT3='nm'; CRVAL3=600; CDELT3=30", [6000.0, 6666.6667]),
        (
            "CTYPE3='AWAV-GRA'; CUNIT3='nm'; CRVAL3=1074.7; CDELT3=0.5; PV3_0=31600; PV3_1=52; PV3_2=63.5",
            [10_747.0, 10_756.970_3],
        ),
        ("CTYPE3='FREQ'; CUNIT3='GHz'; CRVAL3=299792.458; CDELT3=149896.229", [10_000.0, 5000.0]),
        ("CTYPE3='WAVN'; CUNIT3='cm-1'; CRVAL3=10000; CDELT3=5000", [10_000.0, 5000.0]),
        (
            "CTYPE3='VOPT'; CUNIT3='km/s'; CRVAL3=0; CDELT3=29.9792458; RESTWAV=5E-7",
            [5000.0, 5001.0],
        ),
    ] {
        let values = cube_with(&format!("CRPIX3=1; {cards}")).wavelengths.values;
        assert!((values[0] - first).abs() + (values[2] - last).abs() < 1e-3, "{cards}: {values:?}");
    }
    assert!(!cube_with("CTYPE3='VOPT'; CRVAL3=0; CDELT3=1000").wavelengths.in_angstrom);
}

#[test]
fn an_axis_may_be_in_a_table() {
    let (desk, values) = (Desk::new(), Array3::<f32>::ones((3, 5, 7)));
    let with = |cards: &str| {
        let cards = format!("{cards}; CRPIX3=1; CRVAL3=1; CDELT3=1; PS3_0='AXES'; PS3_1='C'");
        let file = Fits::default().floats(values.view(), &cards);
        desk.write("a.fits", file.table(&[630.1, 630.2, 630.5], "EXTNAME='AXES'; TTYPE1='C'").0);
        open(desk.path("a.fits"))
    };
    assert_eq!(with("CTYPE3='WAVE-TAB'; CUNIT3='nm'").wavelengths.label(1), "6302.000 Å");
    let series = with("CTYPE3='UTC--TAB'; CUNIT3='min'; DATEREF='2020-01-01'");
    assert_eq!(utc(&series, 2, 0), "2020-01-01T10:30:30Z");
    // These begin a step before the table, and end a step after it.
    for cards in ["CRVAL3=0", "CRVAL3=2"] {
        let cube = with(&format!("{cards}; CTYPE3='WAVE-TAB'; CUNIT3='nm'"));
        assert!(!cube.wavelengths.in_angstrom, "{cards}");
    }
}

#[test]
fn times_that_are_all_the_same_are_not_kept() {
    let (desk, values) = (Desk::new(), Array3::<f32>::ones((3, 5, 7)));
    let file = Fits::default().floats(values.view(), "CTYPE3='UTC--TAB'; PS3_0='AXES'; PS3_1='C'");
    desk.write("a.fits", file.table(&[0.0; 3], "EXTNAME='AXES'; TTYPE1='C'").0);
    crate::assert_notes(&open(desk.path("a.fits")), "all the same");
}

#[test]
fn coordinates_are_never_invented() {
    let axes = "CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CTYPE3='WAVE'";
    assert!(cube_with(&format!("{axes}; CRPIX1=4; CRPIX2=3; RADIUS=900")).sky.is_none());
    let scaled = format!("{axes}; CDELT1=1; CDELT2=1");
    assert_eq!(cube_with(&scaled).sky.unwrap().grid.system, System::Field);
    for cards in [
        "CUNIT1='solRad'; CUNIT2='solRad'",
        "CTYPE1='HPLN-ZPN'; CTYPE2='HPLT-ZPN'",
        "CTYPE1='HPLN-TAN-SIP'; CTYPE2='HPLT-TAN-SIP'",
        "CTYPE1='RA---TAN'; CTYPE2='DEC--TAN'; CUNIT1='deg'; CUNIT2='deg'",
        "CDELT1=0.02; SOLAR_R=50",
    ] {
        assert!(cube_with(&format!("{cards}; {scaled}; CRPIX1=1")).sky.is_none(), "{cards}");
    }
    for cards in ["DATE-OBS='2020-01-01'", "DATE-OBS='2020-01-01T10:00:00'; TIMESYS='LOCAL'"] {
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
        "TIMEUNIT='min'; CDELT3=0.2; DATE_OBS='2020-01-01T10:00:00'; TIMESYS='UTC (TBR)'",
        "CDELT3=12; DATE-OBS='2020-01-01T10:00:37'; TIMESYS='TAI'",
        "CDELT3=12; T_OBS='2020.01.01_10:00:37_TAI'",
        "CDELT3=12; DATE-OBS='1-Jan-2020'; TIME-OBS='10:00'",
        "CDELT3=12; CRPIX3=1; CRVAL3=69.184; MJDREFI=58849; MJDREFF=0.375; TIMEOFFS=3600; TIMESYS='TT'",
        "CDELT3=12; CRPIX3=1; CRVAL3=1956564037; DATEREF='1958-01-01'; TIMESYS='TAI'",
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
