//! What each release stored opens whole, and what a later one stores is refused.

use sunsift::rare::{Input, Run, Verdict};

use crate::support::{Desk, Row, assert_has, pixel_of};

const RUNS: [(&str, &str); 2] =
    [("run-default", "simulated-sunspot.fits"), ("run-paper", "simulated-series.fits")];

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
        let Run { scan, .. } = desk.open_run(name);
        let stored = desk.rows(&format!("{name}/rare.csv"));
        for row in &stored {
            assert_eq!(Ok(scan.map.at(pixel_of(row)).unwrap()), row["logp"].parse());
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
    let marks = desk.open_run("run-default").marks.0;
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

/// Runs of every release, by the format of their fixtures.
const WITH_MARKS: [(u32, &str); 5] =
    [(1, "run-default"), (1, "run-paper"), (1, "run-reversed"), (2, "run-eis"), (2, "run-aia")];

fn without_inputs(format: u32) -> Desk {
    let desk = Desk::with_stored_work(format);
    for entry in std::fs::read_dir(desk.path("")).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.starts_with("simulated-") {
            desk.rename(&name, &format!("away/{}", name.replace("simulated-", "")));
        }
    }
    desk
}

#[test]
fn a_run_that_stored_no_spectra_opens_whole_with_no_input() {
    for (format, name) in WITH_MARKS {
        let desk = without_inputs(format);
        let tables =
            || ["rare", "events", "families"].map(|t| desk.rows(&format!("{name}/{t}.csv")));
        let (stored, mut run) = (tables(), desk.open_run(name));
        assert_eq!(run.input, Input::Missing, "{name}");
        for row in &stored[0] {
            assert_eq!(Ok(run.scan.map.at(pixel_of(row)).unwrap()), row["logp"].parse());
        }
        let copy = desk.path("copy");
        run.save_as(&copy, sunsift::rare::Replace::Nothing, &Default::default()).unwrap();
        for (table, stored) in ["rare", "events", "families"].iter().zip(&stored) {
            assert_same_table(&desk.rows(&format!("copy/{table}.csv")), stored);
        }
        assert_eq!(desk.open_run("copy").marks, run.marks);

        desk.run(&format!("mark {name} 0,0 --note new"));
        let [rare, mut events, families] = tables();
        assert_eq!(events.pop().unwrap()["note"], "new");
        [rare, events, families]
            .iter()
            .zip(&stored)
            .for_each(|(now, stored)| assert_same_table(now, stored));
        for kind in ["overview", "map", "families", "histogram"] {
            desk.run(&format!("figure {name} --kind {kind} --out {kind}.svg"));
        }
        desk.run(&format!("export {name} --out list.csv"));
        assert_same_table(&desk.rows("list.csv"), &stored[0]);
        desk.run(&format!("export {name} --mask --out mask.fits"));
        desk.refuses(&format!("export {name} --out spectra.npz"), "needs the run's input");
    }
    let check = "compare run-eis run-eis/checks/gaussian-seed0-features1";
    let overlap = |desk: Desk| {
        desk.run(check).lines().find(|line| line.contains("Overlap")).unwrap().to_owned()
    };
    assert_eq!(overlap(without_inputs(2)), overlap(Desk::with_stored_work(2)));
}

#[test]
fn its_spectra_come_from_its_input_and_stay_with_it_once_it_is_written_to() {
    for (format, name, input, reads_alike) in [
        (1, "run-default", "simulated-sunspot.fits", true),
        (2, "run-eis", "simulated-eis.data.h5", false),
        (2, "run-aia", "simulated-aia", false),
    ] {
        let desk = Desk::with_stored_work(format);
        let (events, run) = (desk.rows(&format!("{name}/events.csv")), desk.open_run(name));
        desk.run(&format!("export {name} --marked --out with.npz"));
        desk.run(&format!("locate {name} {input}"));
        assert_same_table(&desk.rows(&format!("{name}/events.csv")), &events);
        // A corrected reader's values are shown, but never stored as the run's.
        assert_eq!(run.input.has_scanned_values(), reads_alike);
        if reads_alike {
            desk.rename(input, "away/gone");
            desk.run(&format!("export {name} --marked --out without.npz"));
            assert_eq!(
                desk.array("with.npz").mapv(f32::to_bits),
                desk.array("without.npz").mapv(f32::to_bits)
            );
        }
    }
}

#[test]
fn a_run_of_an_input_whose_reader_was_corrected_keeps_its_map_events_and_marks() {
    for (format, name, input) in [
        (2, "run-eis", Input::OtherValues { are_shown: true }),
        (2, "run-aia", Input::OtherValues { are_shown: true }),
        (3, "run-aia", Input::OtherValues { are_shown: false }),
        (3, "run-default", Input::Same),
        (3, "run-measured", Input::Same),
    ] {
        let desk = Desk::with_stored_work(format);
        let tables = || ["rare", "events"].map(|table| desk.rows(&format!("{name}/{table}.csv")));
        let (stored, map, run) =
            (tables(), desk.bytes(&format!("{name}/logp.fits")), desk.open_run(name));
        assert_eq!(run.input, input, "{name}");
        assert!(!run.marks.0.is_empty());
        desk.run(&format!("mark {name} 0,0 --note new"));
        let [rare, mut events] = tables();
        events.pop();
        assert_same_table(&rare, &stored[0]);
        assert_same_table(&events, &stored[1]);
        assert_eq!(desk.bytes(&format!("{name}/logp.fits")), map);
    }
}

#[test]
fn it_opens_with_a_note_when_its_input_reads_differently() {
    let desk = Desk::with_stored_work(2);
    let tables = || ["rare", "events"].map(|table| desk.rows(&format!("run-aia/{table}.csv")));
    let (stored, frame) = (tables(), "simulated-aia/171-3.fits");
    // As a reader would that set the flare's saturated core aside.
    let mut bytes = desk.bytes(frame);
    let words = bytes[2880..].as_chunks_mut().0.iter_mut();
    words
        .filter(|word| f32::from_be_bytes(**word) > 3e4)
        .for_each(|word| *word = f32::NAN.to_be_bytes());
    desk.write(frame, bytes);
    assert_has(&desk.notes("export run-aia --out today.npz"), "spectra and images are today's");
    assert!(desk.array("today.npz").iter().any(|value| value.is_nan()));
    assert_has(&desk.notes("figure run-aia --out overview.svg"), "A new scan");
    desk.run("mark run-aia 1 --note seen");
    let [rare, events] = tables();
    assert_same_table(&rare, &stored[0]);
    assert_eq!([&events[0]["logp"], &events[0]["mark"]], [&stored[1][0]["logp"], "interesting"]);

    // With a frame fewer, nothing of today's is on the run's grid.
    std::fs::remove_file(desk.path(frame)).unwrap();
    assert_has(&desk.notes("figure run-aia --out overview.svg"), "171-3.fits");
}

#[test]
fn stored_shards_merge() {
    let desk = Desk::with_stored_work(2);
    desk.run("merge shards/1 shards/2 --out merged");
    assert_same_table(&desk.rows("merged/rare.csv"), &desk.rows("run-gaussian/rare.csv"));
    assert_eq!(desk.json("merged/run.json")["settings"]["method"], "gaussian");
}

#[test]
fn a_flow_that_was_stored_under_another_method_s_name_opens() {
    let desk = Desk::with_stored_work(2);
    let mut model = desk.bytes("run-spline/model.safetensors");
    let name = model.windows(6).position(|word| word == b"spline").unwrap();
    model[name..][..6].copy_from_slice(b"forest");
    desk.write("run-spline/model.safetensors", model);
    assert_eq!(desk.open_run("run-spline").input, Input::Same);
}

#[test]
fn each_density_repeats_its_scores() {
    let later = ["run-spline", "run-matching", "run-gaussian", "run-forest"];
    let later = later.map(|name| (name, "simulated-sunspot.fits"));
    for (format, runs) in [(1, &RUNS[..]), (2, &later), (3, &RUNS[..1])] {
        let desk = Desk::with_stored_work(format);
        for (name, input) in runs {
            assert!(desk.open_run(name).scan.map.scored() > 700);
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
        // Auto's reasons are worded anew.
        let other = ["label", "kind", if name == "auto" { "reason" } else { "" }];
        stored.iter_mut().for_each(|row| row.retain(|key, _| !other.contains(&key.as_str())));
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
