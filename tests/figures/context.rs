//! Another instrument's image beside the data.

use ndarray::{Array2, Array3, Axis};
use sunsift::data::{self, OpenOptions, Pixel};

use crate::support::{Desk, assert_has, assert_near, test_data};
use crate::writers::Fits;
use crate::{bell, noise, number};

fn sky(cards: &str) -> String {
    format!("CTYPE1='HPLN-TAN'; CTYPE2='HPLT-TAN'; CUNIT1='arcsec'; CUNIT2='arcsec'; {cards}")
}

/// With one event, at (100″, 0″) at noon.
fn desk_with_event() -> Desk {
    let (desk, mut noise) = (Desk::new(), noise(1));
    let cube = Array3::from_shape_fn((6, 30, 30), |(_, y, x)| {
        (50.0 + noise() + 40.0 * bell((x as f64 - 12.0).hypot(y as f64 - 20.0), 0.0, 0.8)) as f32
    });
    let cards =
        "CDELT1=0.5; CDELT2=0.5; CRPIX1=13; CRPIX2=21; CRVAL1=100; DATE-OBS='2020-06-06T12:00:00'";
    desk.write("cube.fits", Fits::default().floats(cube.view(), &sky(cards)).0);
    desk.run("scan cube.fits --axes wav,y,x --method gaussian --tail 0.4% --out run");
    desk
}

#[test]
fn the_nearest_frame_is_taken_and_an_event_is_carried_there_by_the_rotation() {
    let desk = desk_with_event();
    for hour in [10, 13, 16] {
        let image =
            Array2::from_shape_fn((90, 90), |(y, x)| (hour * 100 + (x * 7 + y * 3) % 11) as f32);
        let cards = format!(
            "CDELT1=1; CDELT2=1; CRPIX1=45; CRPIX2=45; CRVAL1=105; DATE-OBS='2020-06-06T{hour}:00:00'"
        );
        desk.write(
            &format!("secret/frames/{hour}.fits"),
            Fits::default().floats(image.view(), &sky(&cards)).0,
        );
    }
    let events = desk.plotted("run --kind map --context secret/frames", "Events");
    // At the equator in June, the Sun turns by 9.4″ an hour there.
    assert_near(number(&events[0], "x"), 109.4, 0.2);
    assert_near(number(&events[0], "y"), 0.0, 0.1);
    let page = desk.read("plot.svg");
    assert_has(&page, "13:00:00");
    assert!(!page.contains("secret"));
}

#[test]
fn a_context_that_cannot_be_matched_says_why() {
    let (desk, image) =
        (desk_with_event(), Array2::from_shape_fn((20, 20), |(y, x)| (x + y) as f32));
    desk.write("bare.fits", Fits::default().floats(image.view(), "").0);
    desk.write(
        "far.fits",
        Fits::default().floats(image.view(), &sky("CDELT1=1; CDELT2=1; CRVAL1=-500")).0,
    );
    desk.refuses("figure run --context bare.fits --out a.svg", "place on the Sun is not known");
    desk.refuses("figure run --context far.fits --out a.svg", "another part of the Sun");
    desk.refuses("figure run --context --out a.svg", "no slit-jaw");
}

#[test]
fn an_iris_folder_brings_its_slit_jaws_and_the_slit_lies_on_their_dark_column() {
    let (Some(data), desk) = (test_data(), Desk::new()) else { return };
    for folder in ["20210905_sit_and_stare", "20210905_slit_jaws"] {
        desk.copy(&data.join("data/solar/iris").join(folder), "iris");
    }
    desk.run("scan iris --range 2794..2798 --method gaussian --out run");
    let path = desk.path("iris/iris_l2_20210905_001833_3620258102_SJI_2796_t000_test.fits");
    let jaws = data::open(&[path], &OpenOptions::default()).unwrap();
    let series = jaws.read_box(&[0..62, 0..1, 0..1, 10..30, 0..37]).unwrap();
    let median =
        |column: ndarray::ArrayView4<f32>| sunsift::features::quantile(column.iter().copied(), 0.5);
    let columns = Vec::from_iter(series.axis_iter(Axis(4)).map(median));
    let dip = |x: &usize| columns[*x] / (columns[x - 1] + columns[x + 1]);
    let dark = (5..32).min_by(|a, b| dip(a).total_cmp(&dip(b))).unwrap();
    for (frame, t) in [(0, 0), (186, 61)] {
        let slit = desk.plotted(&format!("run --kind map --context --frame {frame}"), "Slit");
        assert_has(&desk.read("plot.svg"), "2796");
        let [wanted, _] = jaws.sky.as_ref().unwrap().place(Pixel { t, y: 20, x: dark });
        assert_near(number(&slit[slit.len() / 2], "x"), wanted, 1.6635);
    }
}
