//! What is beyond chance, and what each view adds to the list.

use ndarray::{Array3, Axis, s};
use sunsift::data::Pixel;
use sunsift::demo::sunspot::{EventKind, Sunspot};

use crate::support::{Desk, assert_has, pixel_of};
use crate::{ODD, line_field, noise};

#[test]
fn noise_has_nothing_beyond_chance_and_every_output_says_so() {
    let (desk, mut noise) = (Desk::new(), noise(1));
    let cube = Array3::from_shape_fn((16, 90, 100), |(wav, ..)| {
        200.0 - 120.0 * (-(wav as f32 - 8.0).powi(2) / 6.0).exp() + 2.0 * noise()
    });
    desk.write_npy("cube.npy", cube.view().into_dyn());
    assert_has(&desk.run("scan cube.npy --axes wav,y,x --out run"), "Nothing beyond chance");
    let events = desk.events();
    assert!(events.len() >= 20 && events.iter().all(|event| event["standing"] == "candidate"));
    assert!(events.iter().map(|event| event["chance"].parse::<f64>().unwrap()).is_sorted());
    assert_has(&desk.run("methods run").replace('\n', " "), "nothing beyond chance");
    desk.run("figure run --out overview.svg");
    assert_has(&desk.read("overview.svg").replace('\u{a0}', " "), "Nothing is beyond chance");
    // An event takes in pixels above any threshold.
    desk.run("scan cube.npy --axes wav,y,x --method gaussian --out alone");
    assert_has(&desk.run("methods alone").replace('\n', " "), "least likely by chance were");
}

#[test]
fn the_paper_s_cut_is_a_share_of_the_map_alone_and_leaves_the_map_as_it_is() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --out all");
    desk.run("scan cube.npy --views pixel --tail 1% --out run");
    assert_eq!(desk.map(), desk.array("all/logp.fits"));
    let mut lowest = Vec::from_iter(desk.map());
    lowest.sort_by(f32::total_cmp);
    let rare = desk.rows("run/rare.csv");
    assert!(rare.iter().map(|row| row["logp"].parse::<f32>().unwrap()).eq(lowest.drain(..14)));
    assert!(desk.events().iter().all(|event| event["views"] == "pixel"));
    assert_eq!(pixel_of(&desk.events()[0]), ODD);
    desk.refuses("scan cube.npy --preset paper --views bulk --out no", "has no view `bulk`");
}

#[test]
fn an_event_that_is_faint_in_each_of_its_pixels_is_found_by_smoothing() {
    let (desk, mut cube) = (Desk::new(), line_field(70, 80));
    cube.slice_mut(s![10..13, 30..35, 50..55]).mapv_inplace(|value| value - 1.2);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    assert_has(&desk.run("scan cube.npy --views pixel --out run"), "Nothing beyond chance");
    assert_has(&desk.run("scan cube.npy --out run"), "1 event beyond chance");
    let first = &desk.events()[0];
    assert!(pixel_of(first).y.abs_diff(32) <= 2 && pixel_of(first).x.abs_diff(52) <= 2);
    assert!(first["views"].starts_with("smoothed"), "{first:?}");
}

#[test]
fn a_family_is_found_however_large() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.npy");
    let planted = Sunspot::simulate(0).planted;
    let downflow = planted.iter().find(|it| it.kind == EventKind::Downflow).unwrap().centre;
    let spot = desk.array("spot.npy").into_dimensionality::<ndarray::Ix3>().unwrap();
    let (profile, mut noise) = (spot.slice(s![.., downflow.y, downflow.x]), noise(2));
    for per_mille in [2, 5, 10] {
        let mut cube = spot.slice(s![.., ..120, ..]).to_owned();
        let places = Vec::from_iter((0..120 * 300).skip(7).step_by(1000 / per_mille + 1));
        for place in &places {
            let copy = profile.mapv(|counts| counts + counts.sqrt() * noise());
            cube.slice_mut(s![.., place / 300, place % 300]).assign(&copy);
        }
        desk.write_npy("cube.npy", cube.view().into_dyn());
        desk.run("scan cube.npy --axes wav,y,x --members 1 --overwrite --out run");
        let listed = desk.beyond_chance();
        let is_listed = |at: &&usize| listed.contains(&Pixel { t: 0, y: *at / 300, x: *at % 300 });
        assert_eq!(places.iter().filter(is_listed).count(), places.len(), "{per_mille}");
    }
}

#[test]
fn flashes_of_one_pixel_in_a_dim_series_are_all_found() {
    let (desk, mut noise) = (Desk::new(), noise(3));
    let mut series = Array3::from_shape_fn((24, 60, 60), |(_, y, x)| {
        let rate = 6.0 * ((y as f32 / 5.0).sin() * (x as f32 / 7.0).cos()).exp();
        rate + rate.sqrt() * noise()
    });
    let flashes =
        Vec::from_iter((0..10).map(|n| Pixel { t: 7 + n, y: 5 + 5 * n, x: 7 + 23 * n % 50 }));
    for &Pixel { t, y, x } in &flashes {
        let mut curve = series.slice_mut(s![t - 1..t + 2, y, x]);
        curve += &ndarray::arr1(&[40.0, 100.0, 40.0]);
    }
    desk.write_npy("cube.npy", series.view().into_dyn());
    desk.run("scan cube.npy --axes t,y,x --features window:11 --members 1 --out run");
    let peaks = Vec::from_iter(desk.events().iter().take(10).map(pixel_of));
    assert!(flashes.iter().all(|flash| peaks.contains(flash)), "{peaks:?}");
    assert_eq!(desk.map().len_of(Axis(0)), 24);
}

#[test]
fn sensitivity_rises_with_strength_and_is_labelled_as_simulated() {
    let desk = Desk::new();
    desk.write_npy("cube.npy", line_field(40, 50).view().into_dyn());
    desk.run("scan cube.npy --members 1 --out run");
    assert_has(&desk.run("sensitivity run --out shares.csv"), "Simulated events");
    let rows = desk.rows("shares.csv");
    let share = |size: &str, percent: &str| {
        let is_it = |row: &&crate::Row| {
            [&row["kind"], &row["size"], &row["background"], &row["strength_percent"]]
                == ["simulated emission", size, "middle", percent]
        };
        rows.iter().find(is_it).unwrap()["share"].parse::<f32>().unwrap()
    };
    // The noise is 0.5 % of the continuum.
    assert!(share("pixel", "1") == 0.0 && share("pixel", "50") == 1.0);
    assert!(share("patch", "2") > share("pixel", "2"));
    desk.run("sensitivity run --out shares.svg");
    assert_has(&desk.read("shares.svg"), "half are found at");
    assert_has(&desk.read("shares.svg"), "Simulated");
    desk.refuses("sensitivity run --out run/events.csv", "events.csv");
    desk.refuses("sensitivity run --out shares.txt", "must end in .csv");
    desk.rename("cube.npy", "away/gone");
    desk.refuses("sensitivity run", "needs the run's input");
}

#[test]
fn no_control_pixel_is_one_that_another_view_found() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --epochs 2 --members 1 --tail 5% --out run");
    desk.run("export run --control 300 --out rare.npz");
    let [x, y] = ["x", "y"].map(|name| desk.named_array("rare.npz", name));
    let places = x.iter().zip(&y).map(|(&x, &y)| (x as usize, y as usize));
    assert_eq!(std::collections::HashSet::<_>::from_iter(places).len(), x.len());
}
