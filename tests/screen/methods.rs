//! What the methods make of simulated frames.

use image::imageops;
use sunsift::demo::frames::{Fault, Frames};
use sunsift::screen::auto::Check;
use sunsift::screen::{Method, Screening, Thresholds, Verdict};

use crate::{Desk, altered, assert_has, grey, named, table, with_flare};

#[test]
fn a_method_with_cells_finds_faults_agrees_with_its_own_map_and_is_the_same_when_saved() {
    let desk = Desk::with_frames(28, 256);
    for method in [Method::Auto, Method::Anomalyzer].map(Method::name) {
        desk.run(&format!(
            "screen images --out {method} --method {method} --labels images/labels.csv"
        ));
        desk.run(&format!("screen images --out {method}-applied --model {method}/model.json"));
        let [mut fitted, applied] = [method, &format!("{method}-applied")]
            .map(|name| Screening::open(&desk.path(name)).unwrap());
        assert!(fitted.tally().confusion.f1().unwrap() > 0.75, "{method}: {:?}", fitted.tally());
        for frame in fitted.frames() {
            assert_eq!(fitted.score(frame), applied.score(named(&applied, &frame.file)));
        }
        for (score, min_cells) in [(0.4, 1), (0.6, 9), (0.9, 3)] {
            let min_cells = if fitted.model().method().counts_cells() { min_cells } else { 1 };
            fitted.set_thresholds(Thresholds { score, min_cells });
            for frame in fitted.frames() {
                let anomalous = fitted.verdict(frame) == Verdict::Anomalous;
                assert_eq!(
                    fitted.cell_map(frame).unwrap().unwrap().flagged(score).count() >= min_cells,
                    anomalous
                );
                assert_eq!(fitted.reason(frame).is_empty(), !anomalous);
            }
        }
        let frame = named(&fitted, &Frames::file(0));
        let centre = fitted.cell_map(frame).unwrap().unwrap().grid.cell_at([130.0, 130.0]).unwrap();
        let spread = fitted.cell_distribution(frame, centre).unwrap().unwrap();
        assert_eq!(
            (spread.normal.len(), spread.anomalous.len(), spread.from_labels),
            (21, 7, true)
        );
        assert!(spread.normal.contains(&spread.value) && spread.bounds[0] < spread.bounds[1]);
    }
}

#[test]
fn auto_names_each_fault_with_no_labels() {
    let desk = Desk::with_frames(28, 256);
    desk.run("screen images --out out");
    let (frames, truth) = (desk.frames(), table(&desk.path("images/labels.csv")));
    for index in 0..28 {
        let row = &frames[&Frames::file(index)];
        assert_eq!(row["verdict"], truth[&row["file"]]["label"], "{row:?}");
        let word = match Frames::fault(index) {
            Some(Fault::Cloud | Fault::Obstruction) => "shadow over",
            Some(Fault::Uncentred) => "off centre",
            Some(Fault::Doubled) => "double image",
            Some(Fault::Oversaturated) => "saturated",
            Some(Fault::Noise) => "noise",
            Some(Fault::Featureless) => "no solar texture",
            None => continue,
        };
        assert_has(&row["reason"], word);
    }
}

#[test]
fn auto_passes_the_sun_and_catches_what_cell_means_hide() {
    let desk = Desk::with_frames(1, 512);
    let sun = grey(&desk.image(0));
    let in_patch = |x: f32, y: f32| (0.55..0.75).contains(&x) && (0.25..0.45).contains(&y);
    let squares = |x: f32, y: f32, count: f32| {
        if ((x * count) as u32 + (y * count) as u32).is_multiple_of(2) { 1.0 } else { -1.0 }
    };
    let filament = |x: f32, y: f32| {
        (0.25..0.75).contains(&x) && (y - 0.6 - 0.05 * (12.0 * x).sin()).abs() < 0.008
    };
    for (name, image) in
        [
            ("normal flare", with_flare(&sun)),
            (
                "normal filament",
                altered(&sun, |x, y, value| if filament(x, y) { 0.55 * value } else { value }),
            ),
            ("normal blur", imageops::blur(&sun, 0.7)),
            (
                "normal text",
                altered(&sun, |x, y, value| {
                    if x < 0.2 && y < 0.06 { 255.0 * squares(x, y, 128.0) } else { value }
                }),
            ),
            (
                "normal ring",
                altered(&sun, |x, y, value| {
                    if (0.445..0.5).contains(&(x - 0.5).hypot(y - 0.5)) { 130.0 } else { value }
                }),
            ),
            ("normal stretched", altered(&sun, |_, _, value| value * value / 160.0)),
            ("normal faint", altered(&sun, |_, _, value| 0.4 * value)),
            (
                "anomalous squares",
                altered(&sun, |x, y, value| {
                    if in_patch(x, y) { value + 50.0 * squares(x, y, 128.0) } else { value }
                }),
            ),
            (
                "anomalous pixels",
                altered(&sun, |x, y, value| value * (1.0 + 0.2 * squares(x, y, 512.0))),
            ),
            (
                "anomalous pole",
                altered(&sun, |x, _, value| if (0.6..0.62).contains(&x) { 5.0 } else { value }),
            ),
            (
                "anomalous oval",
                imageops::crop_imm(
                    &imageops::resize(&sun, 512, 440, imageops::Triangle),
                    0,
                    0,
                    512,
                    440,
                )
                .to_image(),
            ),
            ("anomalous blank", altered(&sun, |_, _, _| 0.0)),
            (
                "anomalous shadow",
                altered(&sun, |x, y, value| if in_patch(x, y) { 0.6 * value } else { value }),
            ),
        ]
    {
        image.save(desk.place(&format!("altered/{name}.png"))).unwrap();
    }
    let screening = desk.screen(&[desk.path("altered")]);
    for frame in screening.frames() {
        assert!(
            frame.file.starts_with(screening.verdict(frame).name()),
            "{}: {:?}",
            frame.file,
            screening.checks(frame)
        );
    }
    let shadowed = named(&screening, "anomalous shadow.png");
    let map = screening.cell_map(shadowed).unwrap().unwrap();
    let (inside, mirrored) =
        (map.grid.cell_at([330.0, 180.0]).unwrap(), map.grid.cell_at([180.0, 330.0]).unwrap());
    assert!(map.values[inside] > 0.5 && map.values[mirrored] < 0.5 && map.values[0].is_nan());
    assert_eq!(
        screening.cell_distribution(shadowed, inside).unwrap().unwrap().check,
        Some(Check::Shadow)
    );
    assert_has(&screening.reason(shadowed), "shadow over 7 % of the disk");
}

#[test]
fn a_refit_learns_a_stricter_standard_and_applies_it_to_unlabelled_frames() {
    let desk = Desk::with_frames(8, 256);
    for index in [0, 1, 3, 4] {
        let mild = altered(
            &grey(&desk.image(index)),
            |x, _, value| if x > 0.7 { 0.85 * value } else { value },
        );
        mild.save(desk.path(&format!("images/mild{index}.png"))).unwrap();
    }
    assert_has(&desk.run("screen images --out out"), "10 normal, 2 anomalous");
    desk.refuses("screen --out out --refit", "nothing to learn from");
    desk.run("labels set out anomalous mild0.png mild1.png");
    desk.run(&format!("labels set out normal {}", Frames::file(5)));
    assert_has(&desk.run("screen --out out --refit"), "6 normal, 6 anomalous");
    assert_has(&desk.frames()["mild4.png"]["reason"], "shadow");
    assert_has(&desk.run("screen images --out out"), "6 normal, 6 anomalous");
    assert_has(&desk.run("screen --out out --method auto"), "10 normal, 2 anomalous");
}

#[test]
fn the_anomalyzer_takes_its_settings_and_refuses_other_scales() {
    let desk = Desk::with_frames(16, 256);
    desk.refuses(
        "screen images --out out --method anomalyzer",
        "at least 2 normal and 2 anomalous",
    );
    assert_has(
        &desk.run("screen images --out out --method anomalyzer --labels images/labels.csv"),
        "0 read",
    );
    desk.run("screen --out out --grid 10 --disk-only --min-cells 2 --threshold 0.8");
    let screening = Screening::open(&desk.path("out")).unwrap();
    assert_eq!(screening.thresholds(), Thresholds { score: 0.8, min_cells: 2 });
    let map = screening.cell_map(&screening.frames()[0]).unwrap().unwrap();
    assert_eq!((map.grid.side, map.grid.cell_px), (10, [25.0; 2]));
    assert!(map.values[5].is_nan() && map.values[55].is_finite());

    let sun = grey(&desk.image(0));
    sun.save(desk.place("png/a.png")).unwrap();
    imageops::resize(&sun, 128, 128, imageops::Triangle).save(desk.place("small/a.jpg")).unwrap();
    altered(&sun, |_, _, value| 1.45 * value).save(desk.place("bright/a.jpg")).unwrap();
    for (folder, cause) in [("png", "8-bit PNG"), ("small", "128 × 128"), ("bright", "brightness")]
    {
        desk.refuses(&format!("screen {folder} --out out-{folder} --model out"), cause);
    }
    assert_has(
        &desk.run("screen images png --out out"),
        "Refused by the model and listed as unreadable: 1",
    );
    desk.run("labels set out normal png/a.png");
    std::fs::remove_file(desk.image(0)).unwrap();
    desk.refuses("screen images --out out --refit", "one kind of image");
}
