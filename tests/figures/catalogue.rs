//! The measures in `events.csv`, of events whose truth is known.

use ndarray::Array3;

use crate::support::{Desk, Row, assert_near, pixel_of, test_data};
use crate::writers::Fits;
use crate::{FWHM, bell, noise, number};

/// 0.6″ pixels from (576″, 0″), under a Sun of 960″.
const PLACED: &str = "CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CUNIT1='arcsec'; CUNIT2='arcsec'; CDELT1=0.6; \
                      CDELT2=0.6; CRPIX1=11; CRPIX2=11; CRVAL1=576; CRVAL2=0; RSUN_OBS=960";
const PIXEL_KM: f64 = 0.6 * 695_700.0 / 960.0;

fn event_near(desk: &Desk, [x, y]: [usize; 2], reach: usize) -> Row {
    let is_near =
        |row: &Row| pixel_of(row).x.abs_diff(x) <= reach && pixel_of(row).y.abs_diff(y) <= reach;
    desk.rows("run/events.csv").into_iter().find(is_near).unwrap()
}

#[test]
fn a_flash_has_its_duration_size_and_place_whatever_the_window() {
    // Each with its place, its frame, its σ in frames and its height.
    let flashes =
        [([10, 10], 40.0, 1.2, 60.0), ([28, 12], 70.3, 4.0, 50.0), ([20, 28], 64.0, 11.0, -50.0)];
    let (desk, mut noise) = (Desk::new(), noise(1));
    let cube = Array3::from_shape_fn((130, 40, 40), |(t, y, x)| {
        let flash = |&([across, up], at, sigma, height): &([usize; 2], f64, f64, f64)| {
            let distance = (x as f64 - across as f64).hypot(y as f64 - up as f64);
            height * bell(t as f64, at, sigma) * bell(distance, 0.0, 1.3)
        };
        (100.0 + noise() + flashes.iter().map(flash).sum::<f64>()) as f32
    });
    desk.write("cube.fits", Fits::default().floats(cube.view(), PLACED).0);
    for features in ["spectrum", "window:3", "window:11", "window:21"] {
        desk.run(&format!("scan cube.fits --axes t,y,x --cadence 12 --features {features} --method gaussian --out run"));
        for (place, _, sigma, _) in flashes {
            let event = event_near(&desk, place, 2);
            assert_near(number(&event, "duration_s") / (12.0 * FWHM * sigma), 1.0, 0.15);
            assert_near(
                number(&event, "area_mm2") / number(&event, "area_px"),
                (PIXEL_KM / 1e3).powi(2),
                1e-3,
            );
            assert!(
                number(&event, "speed_km_s").max(0.0) < 4.0 && event["velocity_km_s"].is_empty(),
                "{event:?}"
            );
        }
        let event = event_near(&desk, [10, 10], 2);
        assert_near(number(&event, "mu"), 0.8, 0.002);
        assert_near(number(&event, "peak"), 160.0, 4.0);
        assert_near(number(&event, "contrast"), 0.6, 0.04);
    }
}

#[test]
fn a_moving_blob_has_its_speed_and_a_step_has_no_duration() {
    let (desk, mut noise) = (Desk::new(), noise(2));
    let cube = Array3::from_shape_fn((80, 40, 40), |(t, y, x)| {
        let (t, y, x) = (t as f64, y as f64, x as f64);
        let distance = (x - 14.0 - 0.6 * (t - 40.0)).hypot(y - 14.0 - 0.8 * (t - 40.0));
        let blob = if (30.0..50.0).contains(&t) { 50.0 * bell(distance, 0.0, 1.2) } else { 0.0 };
        let step = if t > 65.0 { 60.0 * bell((x - 33.0).hypot(y - 33.0), 0.0, 1.2) } else { 0.0 };
        (100.0 + noise() + blob + step) as f32
    });
    desk.write("cube.fits", Fits::default().floats(cube.view(), PLACED).0);
    for features in ["spectrum", "window:11"] {
        desk.run(&format!("scan cube.fits --axes t,y,x --cadence 10 --features {features} --method gaussian --out run"));
        assert_near(
            number(&event_near(&desk, [14, 14], 10), "speed_km_s") / (PIXEL_KM / 10.0),
            1.0,
            0.1,
        );
        assert_eq!(event_near(&desk, [33, 33], 2)["duration_s"], "");
    }
}

#[test]
fn only_a_line_of_two_components_has_a_second_and_a_run_keeps_it_alone() {
    let (desk, mut noise) = (Desk::new(), noise(3));
    let km_s = Vec::from_iter((-30..=30).map(|at| 5.0 * f64::from(at)));
    let cube = Array3::from_shape_fn((61, 30, 30), |(at, y, x)| {
        let line = |shift, sigma| 100.0 * bell(km_s[at], shift, sigma);
        let value = match (x, y) {
            (5, 5) => line(0.0, 15.0) + 0.4 * line(-60.0, 18.0),
            (15, 5) => line(30.0, 15.0),
            (25, 5) => line(0.0, 12.0) + 0.5 * line(0.0, 40.0),
            _ => line(0.0, 15.0),
        };
        (3.0 + value + noise()) as f32
    });
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.write_wavelengths(1402.77, &km_s);
    desk.run(
        "scan cube.npy --axes wav,y,x --wavelengths wavelengths.txt --method gaussian --out run",
    );
    let [double, shifted, winged] = [5, 15, 25].map(|x| event_near(&desk, [x, 5], 0));
    assert_near(number(&double, "second_km_s"), -60.0, 2.0);
    assert!(number(&double, "asymmetry") < -0.15);
    assert_near(number(&shifted, "velocity_km_s"), 30.0, 0.5);
    assert_near(number(&winged, "contrast"), 0.49, 0.04);
    for column in ["second_km_s", "area_mm2", "duration_s", "mu"] {
        assert_eq!([&shifted[column], &winged[column]], [""; 2]);
    }

    desk.rename("cube.npy", "away/gone");
    desk.run("mark run 5,5 --note jet");
    assert_eq!(event_near(&desk, [5, 5], 0)["second_km_s"], double["second_km_s"]);
    let call = "run --scatter width_km_s,velocity_km_s --where velocity_km_s=20..40";
    let points = desk.plotted(call, "Beyond chance");
    assert_eq!(points.len(), 1);
    assert_eq!(
        [&points[0]["x"], &points[0]["y"]],
        [&shifted["velocity_km_s"], &shifted["width_km_s"]]
    );
    for (order, event) in [("", &shifted), (" --rising", &double)] {
        desk.plotted(
            &format!("run --kind spectra --count 1 --sort velocity_km_s{order}"),
            &format!("Event {}", event["event"]),
        );
    }
    desk.refuses("figure run --scatter mu,peak --out a.svg", "no event has both");
}

/// SciPy's `curve_fit` of two Gaussians on a constant gives these, from the quiet Sun's line core.
#[test]
fn the_hinode_downflows_have_their_second_components() {
    let (Some(_), desk) = (test_data(), Desk::new()) else { return };
    let model = "--model $DATA/reference/inspectorch_hinode.pth";
    desk.run(&format!("scan $DATA/data/hinode/hinode_data.npz {model} --rest 6301.5127 --out run"));
    for (place, km_s) in [([79, 139], 7.86), ([89, 103], 7.2)] {
        assert_near(number(&event_near(&desk, place, 0), "second_km_s"), km_s, 0.3);
    }
}
