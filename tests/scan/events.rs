//! Spikes, marks, explanations and likeness.

use ndarray::s;
use sunsift::data::Pixel;

use crate::support::{Desk, assert_has, pixel_of};
use crate::{ODD, quiet_series, small_cube};

#[test]
fn a_hit_in_one_frame_is_a_spike_and_one_that_lasts_is_not() {
    let (desk, mut series) = (Desk::new(), quiet_series(20));
    series[(9, 0, 5, 5)] += 300.0;
    series.slice_mut(s![9..11, 0, 15, 6]).mapv_inplace(|value| value + 100.0);
    series.slice_mut(s![9, .., 20, 25]).mapv_inplace(|value| value + 80.0);
    desk.write_npy("cube.npy", series.view().into_dyn());
    for features in ["spectrum --below -100", "window:5 --below -100", "patch:3 --below -100"] {
        let scan = format!(
            "scan cube.npy --axes t,channel,y,x --members 1 --out run --features {features}"
        );
        desk.run(&scan);
        let rarest = &desk.rows("run/rare.csv")[0];
        assert!(
            rarest["spike"] == "1" && pixel_of(rarest).y.abs_diff(5) <= 1,
            "{features}: {rarest:?}"
        );
        let mut rows: Vec<_> =
            desk.events().iter().map(|event| (pixel_of(event).y + 2) / 5).collect();
        rows.sort_unstable();
        assert_eq!(rows, [3, 4], "{features}");
        desk.run(&format!("{scan} --show-spikes"));
        assert_eq!((desk.events().len(), &desk.events()[0]["spike"][..]), (3, "1"));
    }
}

#[test]
fn a_hit_in_a_spectrum_keeps_its_log_p_but_is_no_event() {
    let (desk, mut cube) = (Desk::new(), small_cube());
    cube[(2, 20, 7)] += 400.0;
    desk.write_npy("cube.npy", cube.view().into_dyn());
    assert_has(&desk.run("scan cube.npy --axes wav,y,x --out run"), "Spikes   1 of");
    assert_eq!(desk.rarest(), Pixel { t: 0, y: 20, x: 7 });
    assert_eq!(pixel_of(&desk.events()[0]), ODD);
}

#[test]
fn spikes_do_not_crowd_the_events_out_of_the_tail() {
    let (desk, mut cube) = (Desk::new(), small_cube());
    for hit in 0..6 {
        cube[(2 + hit, 3 + 4 * hit, 5)] += [400.0, -400.0][hit % 2];
    }
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --axes wav,y,x --views pixel --tail 0.1% --out run");
    let flags: String = desk.rows("run/rare.csv").iter().map(|row| &row["spike"][..]).collect();
    assert_eq!((flags.matches('0').count(), pixel_of(&desk.events()[0])), (2, ODD), "{flags}");
}

#[test]
fn an_event_has_its_area_and_lifetime() {
    let (desk, mut series) = (Desk::new(), quiet_series(20));
    series.slice_mut(s![4..7, .., 10..12, 10..13]).mapv_inplace(|value| value + 50.0);
    series.slice_mut(s![5, .., 11, 12]).mapv_inplace(|value| value + 20.0);
    desk.write_npy("cube.npy", series.view().into_dyn());
    desk.run("scan cube.npy --axes t,channel,y,x --below -100 --out run");
    let [event] = &desk.events()[..] else { panic!("{:?}", desk.events()) };
    assert_eq!(
        ["pixels", "area_px", "t_first", "frames"].map(|column| &event[column][..]),
        ["18", "6", "4", "3"]
    );
    assert_eq!(pixel_of(event), Pixel { t: 5, y: 11, x: 12 });
}

/// The simulated sunspot's events in the order of `events.csv`, each with its planted kind, if it has one.
fn kinds(desk: &Desk, planted: &str) -> Vec<(String, String)> {
    let kind = |pixel: Pixel| {
        let is_near = |line: &&str| {
            let number =
                |name: &str| line.split(name).nth(1)?.split(' ').next()?.parse::<usize>().ok();
            number("x=")
                .zip(number("y="))
                .is_some_and(|(x, y)| x.abs_diff(pixel.x) + y.abs_diff(pixel.y) < 3)
        };
        Some(planted.lines().find(is_near)?.split(" at ").next()?.trim().to_owned())
    };
    let events = desk.events();
    events
        .iter()
        .filter_map(|event| Some((event["event"].clone(), kind(pixel_of(event))?)))
        .collect()
}

#[test]
fn marks_move_similar_events_and_outlast_another_scan() {
    let desk = Desk::new();
    let planted = desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --epochs 1 --out run");
    let before = kinds(&desk, &planted);
    let (top, bottom) =
        (&before[0], before.iter().rfind(|(_, kind)| *kind != before[0].1).unwrap());
    desk.run(&format!("mark run {} artefact --note =1+1", top.0));
    desk.run(&format!("mark run {} interesting", bottom.0));
    for _ in 0..2 {
        let after: Vec<_> = kinds(&desk, &planted).into_iter().map(|(_, kind)| kind).collect();
        assert_eq!(
            [&after[0], &after[1], &after[5], &after[6]],
            [&bottom.1, &bottom.1, &top.1, &top.1]
        );
        let events = desk.events();
        let last = events.last().unwrap();
        assert_eq!((&last["mark"][..], &last["note"][..]), ("artefact", "'=1+1"));
        desk.run("scan spot.fits --epochs 1 --out run --seed 9");
    }
    desk.run(&format!("mark run {} --clear", desk.events().last().unwrap()["event"]));
    assert!(desk.events().iter().all(|event| event["note"].is_empty()));
    desk.refuses("mark run 80 artefact", "no event 80");
}

#[test]
fn a_pixel_s_odd_wavelengths_and_its_twin_are_found() {
    let (desk, mut cube) = (Desk::new(), small_cube());
    let dimmer_twin = &cube.slice(s![.., ODD.y, ODD.x]) * 0.8;
    cube.slice_mut(s![.., 28, 2]).assign(&dimmer_twin);
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --out run");
    let report = desk.run(&format!("pixel run {},{}", ODD.x, ODD.y));
    let lines: Vec<_> = report.lines().map(str::trim).collect();
    assert!(lines[2].starts_with('-') && lines[2].ends_with("index 11"), "{report}");
    assert!(lines[8].starts_with("2,28,0,"), "{report}");
    desk.refuses("pixel run 43,0", "outside the map");
}

#[test]
fn every_flow_agrees_on_a_strong_event_but_not_on_all_the_noise() {
    let (desk, mut series) = (Desk::new(), quiet_series(20));
    series.slice_mut(s![4..7, .., 10..12, 10..13]).mapv_inplace(|value| value + 50.0);
    desk.write_npy("cube.npy", series.view().into_dyn());
    desk.run("scan cube.npy --axes t,channel,y,x --members 4 --epochs 2 --tail 2% --out run");
    let events = desk.events();
    assert_eq!(["agreeing", "members"].map(|column| &events[0][column][..]), ["4", "4"]);
    assert!(events.iter().any(|event| event["agreeing"] != "4"));
}

#[test]
fn every_method_finds_a_strong_event_and_its_model_scores_again() {
    let (desk, mut series) = (Desk::new(), quiet_series(8));
    series.slice_mut(s![4..7, .., 10..12, 10..12]).mapv_inplace(|value| value + 50.0);
    desk.write_npy("cube.npy", series.view().into_dyn());
    for method in ["matching --epochs 2", "gaussian", "forest", "spline --preset full --epochs 2"] {
        let scan = "scan cube.npy --axes t,channel,y,x --tail 0.3% --show-spikes --out run";
        desk.run(&format!("{scan} --method {method}"));
        let Pixel { t, y, x } = pixel_of(&desk.events()[0]);
        assert!((4..7).contains(&t) && y / 2 == 5 && x / 2 == 5, "{method}");
        let map = desk.map();
        desk.run(&format!("{scan} --model run/model.safetensors"));
        assert!(desk.map() == map, "{method}");
    }
}

#[test]
fn families_tell_the_kinds_of_event_apart_beside_a_large_one() {
    let desk = Desk::new();
    let planted = desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --out run");
    let events = desk.rows("run/events.csv");
    let mut families = std::collections::BTreeMap::new();
    for (kind, place) in planted.lines().filter_map(|line| line.split_once(" at x=")) {
        let (x, y) = place.split_once(" y=").unwrap();
        let is_near = |at: usize, text: &str| at.abs_diff(text.parse().unwrap()) <= 2;
        let is_it = |it: &&crate::Row| is_near(pixel_of(it).x, x) && is_near(pixel_of(it).y, y);
        let family = &events.iter().find(is_it).unwrap()["family"];
        assert_eq!(*families.entry(kind).or_insert(family), family, "{kind}");
    }
    assert_eq!(std::collections::BTreeSet::from_iter(families.values()).len(), 3, "{families:?}");
}
