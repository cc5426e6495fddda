//! Labelled screenings as Sunsift 0.2.0 left one, and in format 2.

use std::fs;

use sunsift::demo::frames::Frames;

use crate::support::fixture;
use crate::{Desk, assert_has, table};

fn stored_screening() -> Desk {
    let desk = Desk::new();
    desk.copy(&fixture("screening-0.2.0/screened"), "out");
    desk
}

#[test]
fn it_opens_whole_without_its_images_and_gives_back_the_frames_that_had_dropped_out() {
    let desk = stored_screening();
    let (stored, database) =
        (desk.frames(), || fs::read(desk.path("out/screening.sqlite")).unwrap());
    let (lists, untouched) = (desk.read("out/keep.txt") + &desk.read("out/reject.txt"), database());
    desk.run("labels export out --out labels.csv");
    assert_eq!(desk.rows("labels.csv").len(), 9);
    assert_eq!(table(&desk.path("labels.csv")), table(&fixture("screening-0.2.0/labels.csv")));
    desk.run("figure out --out a.svg");
    assert!(database() == untouched, "reading it needs no writing");

    assert_has(&desk.run("screen --out out"), "conflicting labels: 1");
    let frames = desk.frames();
    for (file, row) in &stored {
        assert!(row.iter().all(|(column, value)| frames[file][column] == *value), "{row:?}");
        assert_eq!([&frames[file]["quality"], &frames[file]["thin_cloud"]], ["", ""]);
    }
    let absent = frames.values().filter(|row| row["present"] == "no").map(|row| &row["file"]);
    assert_eq!(Vec::from_iter(absent), [&Frames::file(2), &Frames::file(6)]);
    assert_eq!(desk.read("out/keep.txt") + &desk.read("out/reject.txt"), lists);
}

#[test]
fn work_on_it_goes_on() {
    let desk = stored_screening();
    let (model, labels) = (desk.read("out/model.json"), desk.exported("out"));
    assert_has(&desk.run("screen --out out --method svm"), "4 normal and 2 anomalous");
    desk.run("screen --out out --undo-refit");
    assert_eq!(desk.read("out/model.json"), model);

    desk.copy(&fixture("format-2/simulated-frames"), "images");
    desk.run("screen images --out out");
    assert_eq!((desk.list_lengths().iter().sum::<usize>(), desk.exported("out")), (8, labels));
    let is_measured = |row: &std::collections::BTreeMap<String, String>| !row["quality"].is_empty();
    assert!(desk.frames().values().all(|row| is_measured(row) || row["present"] == "no"));
    desk.run("labels redo out --who model-labelled");
    assert_eq!(desk.frames()[&Frames::file(4)]["label"], "anomalous");
    for _ in 0..4 {
        desk.run("labels undo out --who model-labelled");
    }
    assert!(desk.exported("out").is_empty());
}

#[test]
fn one_of_format_2_opens_with_its_measures_and_its_limits() {
    let desk = Desk::new();
    desk.copy(&fixture("screening-format-2"), "out");
    let stored = desk.frames();
    fs::remove_file(desk.path("out/frames.csv")).unwrap();
    assert_has(&desk.run("screen --out out"), "Noise 0.05, Blur off");
    assert_eq!(desk.frames(), stored);
    assert_has(&desk.run("select out --best-per 1d --out best.csv"), "Selected 1 frame");
}
