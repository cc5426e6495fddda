//! SPICE, PHI, DKIST and FISS.

use ndarray::{Array2, Array3, Array4, s};

use crate::support::{Desk, assert_near};
use crate::writers::Fits;
use crate::{assert_notes, assert_place, frame, open, open_variable, utc};

fn value((a, b, c, d): (usize, usize, usize, usize)) -> f32 {
    (1000 * a + 100 * b + 10 * c + d) as f32
}

/// Two windows, of which the second lies two rows higher on its detector, and a dumbbell.
pub fn spice(minute: usize, [frames, width]: [usize; 2], cards: &str) -> Fits {
    let values = Array4::from_shape_fn((frames, 3, 7, width), value);
    let windows = [("O III", 70.0, 1), ("Ly-gamma", 97.0, 3), ("Dumbbell", 97.0, 1)];
    windows.into_iter().fold(Fits::default(), |file, (name, nm, row)| {
        let cards = format!(
            "{cards}; EXTNAME='{name}'; INSTRUME='SPICE'; SPIOBSID=5; DUMBBELL={}; \
             DATEREF='2020-01-01T10:{minute}:00'; DATE-BEG='2020-01-01T10:{minute}:00'; \
             CTYPE1='HPLN-TAN'; CRVAL1=100; CRPIX1=1; CDELT1=4; CTYPE2='HPLT-TAN'; CRVAL2=50; \
             CRPIX2={row}; CDELT2=1; CTYPE3='WAVE'; CUNIT3='nm'; CRVAL3={nm}; CRPIX3=1; CDELT3=0.01; \
             CTYPE4='UTC'; CUNIT4='s'; CRVAL4=45; CRPIX4=1; CDELT4=1; PC4_1=-10; PC4_4=20",
            u8::from(name == "Dumbbell")
        );
        file.floats(values.view(), &cards)
    })
}

#[test]
fn spice_windows_are_asked_for_and_joined_and_each_column_has_its_time() {
    let desk = Desk::new();
    desk.write("b.fits", spice(10, [1, 5], "").0);
    let wobble = |file: Fits, axis: u8| {
        let arcsec = ndarray::array![0.0, 0.0, 0.0, 0.5, 0.0] * f32::from(axis);
        file.floats(arcsec.view(), &format!("EXTNAME='WCSDVARR'; EXTVER={axis}"))
    };
    let later = spice(20, [1, 5], "CRVAL1=103; CWDIS1='Lookup'; CWDIS2='Lookup'");
    desk.write("a.fits", [1, 2].into_iter().fold(later, wobble).0);
    desk.refuses("info .", "it has 2 spectral windows");
    let cube = open_variable(desk.path(""), "Ly+O III");
    assert_eq!(cube.axes_text(), "t 2 × wav 6 × y 7 × x 5");
    let values = frame(&cube, 1);
    assert_eq!([values[[0, 1, 4, 3]], values[[0, 4, 4, 3]]], [143.0, 163.0]);
    assert!(values[[0, 4, 5, 3]].is_nan());
    assert_eq!(
        [utc(&cube, 0, 0), utc(&cube, 1, 4)],
        ["2020-01-01T10:10:45Z", "2020-01-01T10:20:05Z"]
    );
    assert_place(&cube, [0, 4, 3], [112.0, 54.0]);
    assert_place(&cube, [1, 4, 3], [115.5, 55.0]);
}

#[test]
fn a_spice_slit_that_stood_still_is_a_series() {
    let desk = Desk::new();
    desk.write("a.fits", spice(10, [4, 1], "PC1_4=0.1").0);
    let cube = open_variable(desk.path("a.fits"), "O III");
    assert_eq!(
        (frame(&cube, 3)[[0, 1, 4, 0]], utc(&cube, 3, 0)),
        (3140.0, "2020-01-01T10:11:45Z".into())
    );
    assert_place(&cube, [3, 0, 0], [101.2, 50.0]);
}

#[test]
fn a_phi_cube_reads_alike_in_each_order_of_axes() {
    let (desk, values) = (Desk::new(), Array4::from_shape_fn((3, 4, 15, 17), value));
    let cards = "INSTRUME='PHI'; WAVELN01=6173.2; WAVELN02=6173.3; WAVELN03=6173.7; CTYPE1='HPLN-TAN'; \
                 CTYPE2='HPLT-TAN'; CDELT1=0.5; CDELT2=0.5; CRPIX1=1; CRPIX2=1; CRVAL1=30";
    for order in [[0, 1, 2, 3], [2, 3, 1, 0]] {
        desk.write("a.fits", Fits::default().floats(values.view().permuted_axes(order), cards).0);
        let cube = open(desk.path("a.fits"));
        assert_eq!(cube.wavelengths.values, [6173.2, 6173.3, 6173.7]);
        assert_eq!(frame(&cube, 0), values.view().permuted_axes([1, 0, 2, 3]));
        assert_place(&cube, [0, 2, 4], [32.0, 1.0]);
    }
}

/// As ViSP writes it: (1, wavelength, slit).
pub fn visp(map: usize, step: usize, stokes: usize) -> Vec<u8> {
    let values =
        Array3::from_shape_fn((1, 3, 7), |(_, w, y)| value((map, 5 * stokes + step, w, y)));
    let cards = format!(
        "INSTRUME='VISP'; DSETID='A'; DNAXIS=5; DAAXES=2; DTYPE1='SPATIAL'; DTYPE2='SPECTRAL'; \
         DTYPE3='SPATIAL'; DTYPE4='TEMPORAL'; DTYPE5='STOKES'; DINDEX3={}; DINDEX4={}; DINDEX5={}; \
         DATE-BEG='2022-01-01T10:0{map}:0{step}'; CTYPE1='HPLT-TAN'; CRVAL1=-20; CRPIX1=1; CDELT1=0.1; \
         CTYPE2='AWAV'; CUNIT2='nm'; CRVAL2=630; CRPIX2=1; CDELT2=0.1; CTYPE3='HPLN-TAN'; CRVAL3={}; \
         CRPIX3={}; CDELT3=0.5",
        step + 1,
        map + 1,
        stokes + 1,
        100 + map,
        1 - step as i32
    );
    Fits::default().floats(values.view(), &cards).0
}

#[test]
fn dkist_slits_make_maps_with_their_stokes_parameters_and_gaps() {
    let desk = Desk::new();
    for (map, step, stokes) in ndarray::indices((2, 4, 4)).into_iter().filter(|it| it.1 != 2) {
        desk.write(&format!("{stokes}{}{map}.fits", 9 - step), visp(map, step, stokes));
    }
    let cube = open(desk.path(""));
    assert_eq!(cube.axes_text(), "t 2 × stokes 4 × wav 3 × y 7 × x 4");
    for ((stokes, w, y, x), &read) in frame(&cube, 1).indexed_iter() {
        assert!(read == value((1, 5 * stokes + x, w, y)) || x == 2 && read.is_nan());
    }
    assert_eq!(cube.wavelengths.to_string(), "6300.000 to 6302.000 Å");
    assert_eq!(utc(&cube, 1, 3), "2022-01-01T10:01:03Z");
    assert_place(&cube, [1, 6, 3], [102.5, -19.4]);
    assert_notes(&cube, "8 files");
}

#[test]
fn dkist_images_make_a_spectrum_or_a_series() {
    let desk = Desk::new();
    for (kind, index) in
        ["SPECTRAL", "TEMPORAL"].into_iter().flat_map(|kind| (1..4).map(move |i| (kind, i)))
    {
        let cards = format!(
            "INSTRUME='VTF'; DNAXIS=3; DAAXES=2; DTYPE1='SPATIAL'; DTYPE2='SPATIAL'; DTYPE3='{kind}'; \
             DINDEX3={index}; DATE-BEG='2022-01-01T10:00:0{index}'; CTYPE3='{}'; CUNIT3='nm'; \
             CRVAL3=630.{index}; CRPIX3=1; CDELT3=1",
            if kind == "SPECTRAL" { "AWAV" } else { "TIME" }
        );
        let values = Array3::from_elem((1, 5, 7), index as f32);
        desk.write(
            &format!("{kind}/{index}.fits"),
            Fits::default().floats(values.view(), &cards).0,
        );
    }
    let cube = open(desk.path("SPECTRAL"));
    assert_eq!(frame(&cube, 0).slice(s![0, .., 4, 6]).to_vec(), [1.0, 2.0, 3.0]);
    assert_eq!(cube.wavelengths.to_string(), "6301.000 to 6303.000 Å");
    assert_eq!(open(desk.path("TEMPORAL")).axes_text(), "t 3 × y 5 × x 7");
}

#[test]
fn fiss_spectra_are_unpacked_from_their_components() {
    let desk = Desk::new();
    let packed = Array3::from_shape_fn((4, 5, 3), |(y, x, k)| [y as f32, x as f32, 2.0][k]);
    desk.write("a_c.fts", Fits::default().floats(packed.view(), "PFILE='a_p.fts'").0);
    desk.refuses("info a_c.fts", "Put a_p.fts beside it");
    let components = Array2::from_shape_fn((2, 9), |(k, w)| [1.0, w as f32][k]);
    desk.write("a_p.fts", Fits::default().floats(components.view(), "PFILE='a_p.fts'").0);
    desk.refuses("info a_p.fts", "Give the `_c` file");
    let cube = open(desk.path(""));
    assert_eq!(cube.axes_text(), "y 4 × x 5 × wav 9");
    assert_near(frame(&cube, 0)[[0, 7, 3, 2]], 1700.0, 1e-3);
}
