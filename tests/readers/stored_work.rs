//! What each release stored opens whole, and what a later one stores is refused.

use sunsift::rare::{Run, Verdict};

use crate::support::{Desk, Row, assert_has};

const RUNS: [(&str, &str); 2] =
    [("run-default", "simulated-sunspot.fits"), ("run-paper", "simulated-series.fits")];

fn open_run(desk: &Desk, name: &str) -> Run {
    let folder = desk.path(name);
    Run::open(&folder, &Run::find_input(&folder).unwrap(), &Default::default()).unwrap()
}

/// Each stored column has the same text, or the same number within rounding. More may be added.
#[track_caller]
fn assert_same_table(now: &[Row], stored: &[Row]) {
    assert_eq!(now.len(), stored.len());
    for (now, stored) in now.iter().zip(stored) {
        for (column, stored) in stored {
            let numbers = now[column].parse::<f64>().ok().zip(stored.parse::<f64>().ok());
            let is_near = numbers.is_some_and(|(a, b)| (a - b).abs() <= 1e-3 * b.abs().max(1.0));
            assert!(is_near || now[column] == *stored, "{column}: {stored} in {now:?}");
        }
    }
}

#[test]
fn a_run_gives_back_its_map_and_its_lists() {
    let desk = Desk::with_stored_work(1);
    for (name, _) in RUNS {
        let Run { scan, .. } = open_run(&desk, name);
        let stored = desk.rows(&format!("{name}/rare.csv"));
        for row in &stored {
            assert_eq!(Ok(scan.map.at(crate::support::pixel_of(row))), row["logp"].parse());
        }
        let tables =
            || ["rare", "events", "families"].map(|t| desk.rows(&format!("{name}/{t}.csv")));
        let stored = tables();
        // Marking an event as it was writes the lists again from the map.
        let mark = if name == "run-default" { "2 artefact" } else { "1 --clear" };
        desk.run(&format!("mark {name} {mark}"));
        tables().iter().zip(&stored).for_each(|(now, stored)| assert_same_table(now, stored));
    }
}

#[test]
fn a_run_gives_back_its_marks_and_its_figures() {
    let desk = Desk::with_stored_work(1);
    let marks = open_run(&desk, "run-default").marks.0;
    let marks = marks.iter().map(|mark| (mark.pixel.x, mark.pixel.y, mark.verdict, &*mark.note));
    let stored = [
        (17, 12, Some(Verdict::Interesting), "model-labelled: the planted downflow, 6301.5 Å"),
        (23, 23, Some(Verdict::Artefact), ""),
        (30, 13, None, "model-labelled: a note alone"),
    ];
    assert_eq!(Vec::from_iter(marks), stored);

    assert_has(&desk.run("figure run-default --kind map --out map.svg"), "(88 × ");
    desk.run("figure run-default --kind overview --out overview.svg");
    assert_has(&desk.read("overview.svg").replace('\u{a0}', " "), "Pixel 17, 13");
    desk.run("screen simulated-frames --out screened");
    assert_has(&desk.run("figure screened --kind cells --out cells.svg"), "(120 × ");
}

#[test]
fn a_run_of_a_mirrored_raster_stays_mirrored_and_keeps_its_marks_from_a_new_scan() {
    let desk = Desk::with_stored_work(1);
    let stored = desk.rows("run-reversed/rare.csv");
    // The second time, it is the run as this version rewrote it.
    for _ in 0..2 {
        desk.run("mark run-reversed 1 interesting");
        assert_same_table(&desk.rows("run-reversed/rare.csv"), &stored);
    }
    let scan = "scan simulated-reversed-raster.fits --tail 2% --families 1 --epochs 3 --out";
    desk.refuses(&format!("{scan} run-reversed"), "--overwrite");
    desk.run(&format!("{scan} new"));
    let (new, old) = (&desk.rows("new/rare.csv")[0], &stored[0]);
    assert_eq!([&new["x"], &old["x"]], ["2", "9"]);
    assert_eq!([&new["x_arcsec"], &new["utc"]], [&old["x_arcsec"], &old["utc"]]);
}

#[test]
fn each_density_repeats_its_scores() {
    let later = ["run-spline", "run-matching", "run-gaussian", "run-forest"];
    let later = later.map(|name| (name, "simulated-sunspot.fits"));
    for (format, runs) in [(1, &RUNS[..]), (2, &later)] {
        let desk = Desk::with_stored_work(format);
        for (name, input) in runs {
            assert!(open_run(&desk, name).scan.map.scored() > 700);
            desk.run(&format!("scan {input} --model {name}/model.safetensors --out again-{name}"));
            let [now, stored] =
                ["again-", ""].map(|run| desk.array(&format!("{run}{name}/logp.fits")));
            assert_eq!(now.shape(), stored.shape());
            for (now, stored) in now.iter().zip(&stored) {
                let is_near = (now - stored).abs() <= 1e-3 * stored.abs().max(1.0);
                assert!(is_near || now.is_nan() && stored.is_nan(), "{name}: {now}, not {stored}");
            }
        }
    }
}

#[test]
fn a_screening_gives_back_its_verdicts_and_labels_with_or_without_its_images() {
    let desk = Desk::with_stored_work(1);
    let frames = desk.rows("screened/frames.csv");
    for images in ["", " simulated-frames"] {
        std::fs::remove_file(desk.path("screened/frames.csv")).unwrap();
        desk.run(&format!("screen --out screened{images}"));
        assert_same_table(&desk.rows("screened/frames.csv"), &frames);
        desk.run(&format!("labels export screened --out labels{}.csv", images.len()));
        let exported = desk.rows(&format!("labels{}.csv", images.len()));
        assert_same_table(&exported, &desk.rows("screened-labels.csv"));
    }
}

#[test]
fn the_history_of_labels_can_be_undone_to_its_start() {
    let desk = Desk::with_stored_work(1);
    // Each frame's label by its first letter. The step that was undone already is passed over.
    for labels in ["una-nnan", "una-n-an", "unannnan", "nnannnan", "--------"] {
        desk.run("labels --who model-labelled undo screened");
        let letter = |row: &Row| row["label"].chars().next().unwrap_or('-');
        assert_eq!(String::from_iter(desk.rows("screened/frames.csv").iter().map(letter)), labels);
    }
}

#[test]
fn each_screening_model_repeats_its_scores() {
    for (format, name) in [(1, "auto"), (1, "screened"), (2, "svm"), (2, "ocsvm")] {
        let desk = Desk::with_stored_work(format);
        desk.run(&format!("screen simulated-frames --model {name}/model.json --out again-{name}"));
        let mut stored = desk.rows(&format!("{name}/frames.csv"));
        stored.iter_mut().for_each(|row| row.retain(|key, _| key != "label" && key != "kind"));
        assert_same_table(&desk.rows(&format!("again-{name}/frames.csv")), &stored);
    }
}

#[test]
fn each_file_of_a_later_format_is_refused_and_left_as_it_is() {
    let cases = [
        ("run-default/run.json", "mark run-default 1 artefact"),
        ("run-default/marks.json", "mark run-default 1 artefact"),
        ("run-default/marks.json", "scan simulated-sunspot.fits --out run-default"),
        ("run-default/model.safetensors", "methods run-default"),
        ("run-default/figures.json", "figure run-default --keep --out a.svg"),
        ("screened/model.json", "screen --out screened"),
        ("screened/screening.sqlite", "labels undo screened"),
    ];
    for (file, command) in cases {
        let desk = Desk::with_stored_work(1);
        let mut bytes = std::fs::read(desk.path(file)).unwrap();
        if file.ends_with(".sqlite") {
            const LAST_BYTE_OF_USER_VERSION: usize = 63;
            bytes[LAST_BYTE_OF_USER_VERSION] = 9;
        } else {
            let key = bytes.windows(14).position(|word| word == b"format_version").unwrap();
            *bytes[key..].iter_mut().find(|byte| **byte == b'1').unwrap() = b'9';
        }
        desk.write(file, &bytes);
        desk.refuses(command, "Update Sunsift");
        assert_eq!(std::fs::read(desk.path(file)).unwrap(), bytes, "{file}");
    }
}
