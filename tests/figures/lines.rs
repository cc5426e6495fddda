//! `sunsift measure`, on simulated lines whose truth is known.

use ndarray::{Array2, Array3, Array4, ArrayD};
use sunsift::data::formats;

use crate::support::{Desk, assert_has, assert_near};
use crate::writers::Fits;
use crate::{FWHM, LIGHT_KM_S, bell, noise};

const REST: f64 = 6301.5;
const CALL: &str = "measure cube.npy --axes wav,y,x --wavelengths wavelengths.txt --out maps.fits";

impl Desk {
    fn measured(&self, name: &str) -> ArrayD<f64> {
        let (_, images) = formats::open(&self.path("maps.fits")).unwrap();
        let image = &images.iter().find(|it| it.name.eq_ignore_ascii_case(name)).unwrap().array;
        ArrayD::from_shape_vec(image.shape(), image.read_precisely().unwrap()).unwrap()
    }

    /// A cube of 12 × 15 pixels, from each one's value at a velocity.
    fn with_spectra(km_s: &[f64], mut value: impl FnMut(f64, [usize; 2]) -> f64) -> Self {
        let cube = Array3::from_shape_fn((km_s.len(), 12, 15), |(at, y, x)| {
            value(km_s[at], [y, x]) as f32
        });
        let desk = Self::new();
        desk.write_npy("cube.npy", cube.view().into_dyn());
        desk.write_wavelengths(REST, km_s);
        desk
    }
}

fn even(count: usize, reach: f64) -> Vec<f64> {
    (0..count).map(|at| reach * (2.0 * at as f64 / (count - 1) as f64 - 1.0)).collect()
}

/// The shift and σ of a pixel's line, in km/s.
fn truth([y, x]: [usize; 2]) -> [f64; 2] {
    [0.6 * (x as f64 - 7.0), 2.6 + 0.12 * y as f64]
}

#[test]
fn velocity_and_width_are_right_on_even_uneven_and_falling_wavelengths() {
    let sparse_wings =
        vec![-24.0, -15.0, -9.0, -6.0, -4.0, -2.0, 0.0, 2.0, 4.0, 6.0, 9.0, 13.0, 22.0];
    let ragged = Vec::from_iter(even(45, 28.0).iter().map(|at| at + 0.5 * (3.0 * at).sin()));
    let falling = Vec::from_iter(ragged.iter().rev().copied());
    let grids = [
        (even(21, 30.0), 0.0),
        (sparse_wings, 0.0),
        (ragged, 0.005),
        (falling, 0.005),
        (even(300, 60.0), 0.01),
    ];
    for ((km_s, sigma), depth) in grids.iter().flat_map(|grid| [(grid, 0.7), (grid, -20.0)]) {
        let mut noise = noise(3);
        let desk = Desk::with_spectra(km_s, |at, pixel| {
            let [shift, width] = truth(pixel);
            (90.0 + pixel[0] as f64) * (1.0 - depth * (bell(at, shift, width) + sigma * noise()))
        });
        let said = desk.run(&format!("{CALL} --rest {REST}"));
        assert_has(&said, if depth > 0.0 { "absorption" } else { "emission" });
        let [velocity, width, asymmetry] =
            ["velocity", "width", "asymmetry"].map(|it| desk.measured(it));
        for (y, x) in ndarray::indices((12, 15)) {
            let [shift, sigma] = truth([y, x]);
            assert_near(velocity[[y, x]], shift, 0.1 * sigma);
            assert_near(width[[y, x]] / (FWHM * sigma), 1.0, 0.05);
            assert_near(asymmetry[[y, x]], 0.0, 0.08);
        }
    }
}

#[test]
fn the_range_and_the_rest_wavelength_choose_among_lines_on_a_sloping_continuum() {
    let km_s = even(120, 70.0);
    let desk = Desk::with_spectra(&km_s, |at, pixel| {
        let shift = truth(pixel)[0];
        (100.0 + 0.1 * at)
            * (1.0 - 0.7 * bell(at, shift - 25.0, 3.0) - 0.4 * bell(at, 25.0 - shift, 3.0))
    });
    let at = |km_s: f64| REST * (1.0 + km_s / LIGHT_KM_S);
    // Without a rest wavelength, the quiet Sun is at rest.
    for (choice, sign, continuum) in [
        ("--overwrite".to_owned(), 1.0, 96.5),
        (format!("--rest {}", at(25.0)), -1.0, 103.5),
        (format!("--range {}..{}", at(0.0), at(60.0)), -1.0, 103.0),
    ] {
        desk.run(&format!("{CALL} {choice} --quiet-area 0..14,0..11"));
        let velocity = desk.measured("velocity");
        (0..15).for_each(|x| assert_near(velocity[[4, x]], sign * truth([4, x])[0], 0.2));
        assert_near(desk.measured("continuum")[[4, 7]], continuum, 0.6);
    }
    desk.refuses(&format!("{CALL} --rest 630.15"), "far from the range");
    desk.refuses(
        "scan cube.npy --wavelengths wavelengths.txt --rest 6563 --out run",
        "far from the range",
    );
    desk.refuses(&format!("{CALL} --range 5000..5001"), "fewer than three");
}

#[test]
fn a_red_wing_a_hit_a_gap_and_no_line_each_give_what_they_should() {
    let (km_s, mut noise) = (even(61, 90.0), noise(5));
    let desk = Desk::with_spectra(&km_s, |at, pixel| {
        let line = 5.0 + 100.0 * bell(at, 0.0, 12.0) + 0.5 * noise();
        match pixel {
            [0, 0] => line + 40.0 * bell(at, 25.0, 12.0),
            [0, 1] if at == 60.0 => 900.0,
            [0, 2] if (5.0..10.0).contains(&at) => f64::NAN,
            [0, 3] => 5.0 + 0.5 * noise() + if at == 60.0 { 900.0 } else { 0.0 },
            [0, 4] if at < 0.0 => f64::NAN,
            _ => line,
        }
    });
    desk.run(&format!("{CALL} --rest {REST}"));
    let [velocity, asymmetry, intensity] =
        ["velocity", "asymmetry", "intensity"].map(|it| desk.measured(it));
    assert_near(velocity[[0, 0]], 25.0 * 40.0 / 140.0, 0.6);
    assert!(asymmetry[[0, 0]] > 0.1, "{}", asymmetry[[0, 0]]);
    [1, 2].into_iter().for_each(|x| assert_near(velocity[[0, x]], 0.0, 0.4));
    assert!(velocity[[0, 3]].is_nan() && velocity[[0, 4]].is_nan() && intensity[[0, 4]].is_nan());
    let area_km_s = 5.0 * 180.0 + 1200.0 * std::f64::consts::TAU.sqrt();
    assert_near(intensity[[5, 5]] / (area_km_s * REST / LIGHT_KM_S), 1.0, 0.02);
}

#[test]
fn the_integral_bridges_a_long_run_of_missing_values() {
    let desk = Desk::with_spectra(&even(201, 100.0), |at, pixel| match pixel {
        [0, 0] if (-90.0..-60.0).contains(&at) => f64::NAN,
        _ => 50.0 + 100.0 * bell(at, 0.0, 12.0),
    });
    desk.run(CALL);
    let intensity = desk.measured("intensity");
    assert_near(intensity[[0, 0]] / intensity[[5, 5]], 1.0, 1e-3);
}

#[test]
fn a_series_with_stokes_has_its_polarisation_its_units_and_its_place() {
    let (desk, km_s) = (Desk::new(), even(41, 20.0));
    let field = Array2::from_shape_fn((9, 11), |(y, x)| (x as f64 - 5.0) / (1.0 + y as f64));
    let frame = Array4::from_shape_fn((4, 41, 9, 11), |(stokes, at, y, x)| {
        let intensity = 100.0 - 60.0 * bell(km_s[at], 0.0, 3.0);
        let lobe = if km_s[at] == 0.0 { 0.0 } else { -km_s[at].signum() };
        (intensity * [1.0, 0.03, -0.04, 0.01 * field[(y, x)] * lobe][stokes]) as f32
    });
    let series = ndarray::stack![ndarray::Axis(0), frame, 2.0 * &frame];
    let cards = "BUNIT='DN'; CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CUNIT1='arcsec'; CUNIT2='arcsec'; \
                 CDELT1=0.5; CDELT2=0.5; CRVAL1=300; CRPIX1=1";
    desk.write("cube.fits", Fits::default().floats(series.view(), cards).0);
    desk.write_wavelengths(REST, &km_s);
    let call = "measure cube.fits --axes t,stokes,wav,y,x --wavelengths wavelengths.txt --out";
    desk.run(&format!("{call} maps.fits"));
    let [linear, circular, continuum] =
        ["linear", "circular", "continuum"].map(|it| desk.measured(it));
    assert_eq!(linear.shape(), [2, 9, 11]);
    assert_near(continuum[[1, 3, 3]], 200.0, 0.01);
    assert_near(linear[[1, 3, 3]], 0.05, 1e-4);
    [0, 9].into_iter().for_each(|x| assert_near(circular[[0, 0, x]], 0.01 * field[(0, x)], 1e-3));
    let (_, images) = formats::open(&desk.path("maps.fits")).unwrap();
    let header = &images[2].header;
    assert_eq!((&*images[2].name, header.text("BUNIT")), ("VELOCITY", Some("km/s")));
    assert_eq!(header.number("CDELT1"), Some(0.5));
    assert_near(header.number("LINEREST").unwrap(), REST, 1e-3);

    desk.run(&format!("{call} maps.fits"));
    desk.refuses(&format!("{call} cube.fits --overwrite"), "an input");
    desk.write("mine.fits", Fits::default().floats(field.mapv(|it| it as f32).view(), "").0);
    desk.refuses(&format!("{call} mine.fits"), "--overwrite");
}

#[test]
fn a_run_gives_the_maps_that_its_events_and_figures_have() {
    let desk = Desk::new();
    desk.run("demo sunspot --out cube.fits");
    desk.run("scan cube.fits --method gaussian --rest 6301.52 --out run");
    assert_has(&desk.run("measure run --out maps.fits"), "from 6301.52 Å");
    let (velocity, event) = (desk.measured("velocity"), &desk.rows("run/events.csv")[0]);
    let sunsift::Pixel { x, y, .. } = crate::support::pixel_of(event);
    assert_near(crate::number(event, "velocity_km_s"), velocity[[y, x]], 1e-3);
    let drawn = desk
        .plotted(&format!("run --kind map --layer velocity --x {x}..{x} --y {y}..{y}"), "Velocity");
    assert_near(crate::number(&drawn[0], "value"), velocity[[y, x]], 1e-6);

    desk.refuses("measure run --axes y,x,wav --out maps.fits", "as it was scanned");
    desk.run("demo series --out series.fits");
    desk.refuses("measure series.fits --out other.fits", "no spectra");
}
