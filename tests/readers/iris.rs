use ndarray::{Array2, Array3, s};
use sunsift::data::OpenOptions;

use crate::support::{Desk, assert_has, assert_near};
use crate::writers::{Fits, gzip};
use crate::{assert_notes, assert_place, frame, open, open_variable, open_with, utc};

const SCALED: &str = "BSCALE=0.25; BZERO=7992";

fn counts(window: usize, step: usize, y: usize, w: usize) -> f32 {
    (1000 * window + 100 * step + 3 * y) as f32 + 0.25 * w as f32
}

fn stored(counts: f32) -> f32 {
    (counts - 7992.0) * 4.0
}

/// Three windows of 5 steps × 30 × 12. The first row is fill, and so is a slanting edge at each end.
pub fn raster(repeat: usize, step_arcsec: f64, exposures: [f32; 5]) -> Vec<u8> {
    let mut file = Fits::default().empty(&format!(
        "TELESCOP='IRIS'; INSTRUME='SPEC'; STARTOBS='2020-01-01T10:00:00.000'; NWIN=9; {SCALED}; \
         DATE_OBS='2020-01-01T10:0{repeat}:00'; STEPS_AV={step_arcsec}; TDESC1='Si IV 1394'; \
         TDESC2='Mg II k 2796'; TDET2='NUV'; TDESC3='Si IV 1403'"
    ));
    for (window, first) in [1393.0, 2796.0, 1402.0].into_iter().enumerate() {
        let values = Array3::from_shape_fn((5, 30, 12), |(step, y, w)| {
            let is_fill = y == 0 || w == 0 && y > 10 || w == 11 && y < 20;
            stored(if is_fill { -200.0 } else { counts(window, step, y, w) + repeat as f32 })
        });
        file = file.shorts(
            values.view(),
            &format!(
                "{SCALED}; CTYPE1='WAVE'; CUNIT1='Angstrom'; CRVAL1={first}; CRPIX1=1; CDELT1=0.1; \
             CTYPE2='HPLT-TAN'; CRVAL2=-50; CRPIX2=15; CDELT2=0.17; \
             CTYPE3='HPLN-TAN'; CRVAL3=100; CRPIX3=1; CDELT3={step_arcsec}"
            ),
        );
    }
    let auxiliary = Array2::from_shape_fn((5, 3), |(step, column)| {
        [exposures[step], (60 * repeat + 10 * step) as f32, 2.0][column]
    });
    file.floats(auxiliary.view(), "EXPTIMEF=0; TIME=1; EXPTIMEN=2").0
}

pub fn slit_jaw() -> Vec<u8> {
    let values = Array3::from_shape_fn((3, 6, 8), |(t, y, x)| {
        stored(if x < t {
            -200.0
        } else if (y, x) == (5, 7) {
            16_183.75
        } else {
            counts(0, t, y, x)
        })
    });
    let cards = format!(
        "TELESCOP='IRIS'; INSTRUME='SJI'; TDESC1='SJI_1400'; TWAVE1=1400.0; {SCALED}; \
         STARTOBS='2020-01-01T10:00:00'; CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CDELT1=0.33; CDELT2=0.33"
    );
    let auxiliary = ndarray::array![[5.0, 0.5], [12.0, 0.5], [31.0, 0.5]];
    Fits::default().shorts(values.view(), &cards).floats(auxiliary.view(), "TIME=0; EXPTIMES=1").0
}

fn with_raster(step_arcsec: f64, exposures: [f32; 5]) -> Desk {
    let desk = Desk::new();
    desk.write("r.fits", raster(0, step_arcsec, exposures));
    desk
}

#[test]
fn a_window_is_asked_for_and_chosen_by_name_number_or_range() {
    let desk = with_raster(2.0, [4.0; 5]);
    desk.refuses("info r.fits", "`Mg II k 2796` (2796.00 to 2797.10 Å)");
    desk.refuses("info r.fits --variable Si", "does not name one window");
    desk.refuses("info r.fits --range 1500..1501", "no window has a wavelength");
    desk.refuses("info r.fits --variable mg --axes t,y,x", "axes are known");
    for choice in ["--variable mg", "--variable 2", "--range 2796.2..2796.5"] {
        assert_has(&desk.run(&format!("info r.fits {choice}")), "array `Mg II k 2796`");
    }
    let scan = "scan r.fits --range 1402..1402.5 --range 1393..1393.5 --epochs 1 --out run";
    assert_has(&desk.run(scan), "wav 24 × y 30 × x 5; wavelengths 1393.000 to 1403.100 Å");
}

#[test]
fn repeats_and_windows_are_joined_and_fill_is_missing() {
    let desk = Desk::new();
    desk.write("obs/b.fits", raster(0, 2.0, [4.0; 5]));
    desk.write("obs/a.fits.gz", gzip(&raster(2, 2.0, [4.0, 4.0, 4.0, 0.0, 4.0])));
    desk.write("obs/b.fits.gz", gzip(&raster(0, 2.0, [4.0; 5])));
    let cube = open_variable(desk.path("obs"), "Si IV 1403 + Si IV 1394");
    assert_eq!(cube.axes_text(), "t 2 × wav 24 × y 30 × x 5");
    for ((_, w, y, x), &value) in frame(&cube, 1).indexed_iter() {
        let is_missing = y == 0 || x == 3 || [0, 11].contains(&(w % 12));
        let expected = counts(w / 12 * 2, x, y, w % 12) + 2.0;
        assert!(
            if is_missing { value.is_nan() } else { value == expected },
            "{w} {y} {x}: {value}"
        );
    }
    assert_eq!(utc(&cube, 1, 4), "2020-01-01T10:02:40Z");
    assert_place(&cube, [0, 14, 3], [106.0, -50.0]);
    assert_eq!(cube.unit.unwrap(), "DN");
}

#[test]
fn a_reversed_raster_keeps_its_own_indices_with_its_times_and_coordinates() {
    let desk = with_raster(-2.0, [4.0; 5]);
    let cube = open_variable(desk.path("r.fits"), "1394");
    assert_eq!(frame(&cube, 0)[[0, 2, 7, 4]], counts(0, 4, 7, 2));
    assert_eq!(utc(&cube, 0, 4), "2020-01-01T10:00:40Z");
    assert_place(&cube, [0, 14, 0], [100.0, -50.0]);
    assert_place(&cube, [0, 14, 4], [92.0, -50.0]);
    assert_notes(&cube, "west is on the left");
}

#[test]
fn a_sit_and_stare_is_a_series_or_one_map() {
    let desk = with_raster(0.0, [4.0; 5]);
    let cube = open_variable(desk.path("r.fits"), "1394");
    assert_eq!(cube.axes_text(), "t 5 × wav 12 × y 30 × x 1");
    assert_eq!(frame(&cube, 3)[[0, 2, 7, 0]], counts(0, 3, 7, 2));
    assert_eq!(utc(&cube, 3, 0), "2020-01-01T10:00:30Z");
    assert_near(cube.sky.as_ref().unwrap().grid.pixel_size().0[1], 0.17, 1e-9);
    let options = OpenOptions { axes: "x,y,wav".parse().ok(), ..cube.options };
    assert_eq!(open_with(&cube.files, &options).axes_text(), "wav 12 × y 30 × x 5");
}

#[test]
fn counts_are_divided_by_an_exposure_that_varies() {
    let desk = with_raster(2.0, [4.0, 4.0, 0.5, 4.0, 4.0]);
    let cube = open_variable(desk.path("r.fits"), "1394");
    let expected = [counts(0, 1, 7, 2) / 4.0, counts(0, 2, 7, 2) / 0.5];
    assert_eq!(frame(&cube, 0).slice(s![0, 2, 7, 1..3]).to_vec(), expected);
    assert_notes(&cube, "exposure time varies");
    assert_eq!(open_variable(desk.path("r.fits"), "Mg").unit.unwrap(), "DN");
}

#[test]
fn a_slit_jaw_series_has_its_own_times_and_no_fill() {
    let desk = with_raster(2.0, [4.0; 5]);
    desk.write("sji.fits.gz", gzip(&slit_jaw()));
    let cube = open(desk.path("sji.fits.gz"));
    assert_eq!(
        (cube.axes_text(), cube.channel_name(0)),
        ("t 3 × y 6 × x 8".into(), "1400 Å".into())
    );
    let last = frame(&cube, 2);
    assert_eq!(last[[0, 0, 4, 2]], counts(0, 2, 4, 2));
    assert_eq!(last.iter().filter(|value| value.is_nan()).count(), 2 * 6 + 1);
    assert_eq!(utc(&cube, 2, 0), "2020-01-01T10:00:31Z");
    desk.refuses("info .", "2  IRIS SJI_1400 (sji.fits.gz)");
}

/// A raster or a slit-jaw series whose four exposures each have a pointing, and roll by 90°. The third
/// was dropped.
fn tracking(is_slit: bool, step_arcsec: f64) -> Vec<u8> {
    let auxiliary = Array2::from_shape_fn((4, 9), |(step, column)| {
        let (moved, pc_32) = (step as f32, if step_arcsec == 0.0 { 1.0 } else { 0.25 });
        let y = -50.0 - step_arcsec as f32 * moved;
        let row = [5.0 + 10.0 * moved, 4.0, 100.0 + 3.0 * moved, y, 0.0, 1.0, -1.0, 0.0, pc_32];
        if step == 2 { 0.0 } else { row[column] }
    });
    let columns = "TIME=0; EXPTIMEF=1; EXPTIMES=1; XCENIX=2; YCENIX=3; PC1_1IX=4; PC1_2IX=5; \
                   PC2_1IX=6; PC2_2IX=7; PC3_2IX=8";
    let (values, start) = (Array3::<f32>::ones((4, 40, 6)), "STARTOBS='2020-01-01T10:00:00'");
    let pointing = "CTYPE2='HPLT-TAN'; CRVAL2=-50; CRPIX2=5; CDELT2=0.5; CRPIX1=1; CDELT1=0.5";
    let file = if is_slit {
        Fits::default().empty(&format!("TELESCOP='IRIS'; INSTRUME='SPEC'; {start}")).floats(
            values.view(),
            &format!("{pointing}; CTYPE1='WAVE'; CRVAL1=1393; CRVAL3=104; CDELT3={step_arcsec}"),
        )
    } else {
        let cards = format!("TELESCOP='IRIS'; INSTRUME='SJI'; {start}; {pointing}; CRVAL1=104");
        Fits::default().floats(values.view(), &cards)
    };
    file.floats(auxiliary.view(), columns).0
}

#[test]
fn each_exposure_has_its_own_pointing_and_a_dropped_one_lies_between() {
    let desk = Desk::new();
    for (is_slit, step_arcsec) in [(true, 0.0), (true, 2.0), (false, 0.0)] {
        desk.write("a.fits", tracking(is_slit, step_arcsec));
        let cube = open(desk.path("a.fits"));
        for step in 0..4 {
            let ([t, x], moved) =
                (if step_arcsec == 0.0 { [step, 0] } else { [0, step] }, step as f64);
            assert_place(&cube, [t, 8, x], [102.0 + 3.0 * moved, -50.0 - step_arcsec * moved]);
            assert_eq!(utc(&cube, t, x), format!("2020-01-01T10:00:{step}5Z"));
        }
    }
}

#[test]
fn tables_and_exports_of_a_run_place_each_exposure_without_the_input() {
    let desk = Desk::new();
    let mut bytes = tracking(true, 0.0);
    let values = bytes[2 * 2880..][..4 * 4 * 40 * 6].as_chunks_mut().0.iter_mut().zip(0..);
    values.for_each(|(word, index)| *word = ((index * index % 97) as f32).to_be_bytes());
    desk.write("a.fits", bytes);
    desk.run("scan a.fits --method gaussian --tail 50% --families 1 --out run");
    desk.rename("a.fits", "away/gone");
    desk.run("export run --out list.csv");
    desk.run("export run --out spectra.npz");
    let (_, arrays) = sunsift::data::formats::open(&desk.path("spectra.npz")).unwrap();
    let exported = arrays.iter().find(|array| array.name == "x_arcsec").unwrap();
    let rows = desk.rows("list.csv");
    assert!(rows.iter().any(|row| row["t"] == "3"));
    for (row, exported) in rows.iter().zip(exported.array.read_precisely().unwrap()) {
        let [t, y, x]: [f64; 3] = ["t", "y", "x_arcsec"].map(|column| row[column].parse().unwrap());
        assert_near(x, 98.0 + 3.0 * t + 0.5 * y, 1e-3);
        assert_near(exported, x, 1e-3);
    }
}

#[test]
fn an_aia_cube_in_the_slit_jaws_layout_has_fill_too() {
    let (desk, mut values) = (Desk::new(), Array3::from_elem((3, 6, 8), 50.0));
    (values[(1, 2, 3)], values[(1, 2, 4)]) = (-200.0, 15_500.0);
    let cards = "TELESCOP='SDO'; INSTRUME='AIA_3'; TDESC1='171_THIN'; TWAVE1=171";
    desk.write("a.fits", Fits::default().shorts(values.view(), cards).0);
    let cube = open(desk.path("a.fits"));
    assert_eq!(
        (cube.axes_text(), cube.channel_name(0)),
        ("t 3 × y 6 × x 8".into(), "171 Å".into())
    );
    assert_eq!(frame(&cube, 1).iter().filter(|value| value.is_nan()).count(), 2);
}
