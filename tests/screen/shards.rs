//! Screening in shards, and in several processes at once.

use std::fs::{self, File};

use sunsift::demo::frames::Frames;
use sunsift::screen::Screening;

use crate::{Desk, assert_has};

#[test]
fn merged_shards_equal_a_single_run_and_carry_on_as_one() {
    let desk = Desk::with_frames(20, 64);
    desk.write("images/broken.png", "no picture");
    fs::copy(desk.image(0), desk.path("images/z.jpg")).unwrap();
    for method in ["auto", "anomalyzer --grid 10", "svm"] {
        desk.run(&format!("screen images --out fit --labels images/labels.csv --method {method}"));
        desk.run("screen images --out whole --model fit");
        for part in 1..=3 {
            desk.run(&format!("screen images --out p{part} --model fit --shard {part}/3"));
        }
        assert_eq!(desk.rows("p1/frames.csv").len(), 7);
        desk.run("merge p3 p1 p2 --out out --overwrite");
        for file in ["frames.csv", "keep.txt", "reject.txt", "model.json"] {
            assert_eq!(desk.read(&format!("out/{file}")), desk.read(&format!("whole/{file}")));
        }
    }
    let [merged, whole] = ["out", "whole"].map(|name| Screening::open(&desk.path(name)).unwrap());
    let thumbnail = |screening: &Screening| {
        screening.pictures().thumbnail(crate::named(screening, "z.jpg").id).unwrap().unwrap()
    };
    assert_eq!(thumbnail(&merged), thumbnail(&whole));
    assert_has(&desk.run("screen images --out out"), "0 read, 22 unchanged");

    // The next night's job, with a label given in the merged folder and one in a shard.
    desk.run("labels set out unsure z.jpg");
    desk.run(&format!("labels set p1 unsure {}", Frames::file(1)));
    fs::remove_file(desk.image(0)).unwrap();
    for part in 1..=3 {
        desk.run(&format!("screen images --out p{part} --shard {part}/3"));
    }
    desk.refuses("merge p1 p2 p3 --out out", "--overwrite");
    desk.run("merge p1 p2 p3 --out out --overwrite");
    let frames = desk.frames();
    assert_eq!(frames.len(), 21, "the pixels that went are still here as z.jpg");
    assert_eq!([&frames["z.jpg"]["label"], &frames[&Frames::file(1)]["label"]], ["unsure"; 2]);
}

#[test]
fn a_merge_keeps_absent_frames_and_both_labels_of_copies_in_different_shards() {
    let desk = Desk::with_frames(6, 64);
    fs::copy(desk.image(0), desk.path("images/z.jpg")).unwrap();
    let screen = || {
        desk.run("screen images --out whole");
        for part in 1..=2 {
            desk.run(&format!("screen images --out p{part} --shard {part}/2"));
        }
    };
    screen();
    fs::remove_file(desk.image(4)).unwrap();
    screen();
    desk.run("merge p1 p2 --out first");
    assert_eq!(desk.read("first/frames.csv"), desk.read("whole/frames.csv"));

    let [copied, deleted, passed_on] = [0, 1, 3].map(Frames::file);
    desk.run(&format!("labels set p1 normal {copied} {deleted}"));
    desk.run(&format!("labels set p2 anomalous z.jpg {passed_on}"));
    fs::remove_file(desk.image(1)).unwrap();
    fs::remove_file(desk.image(2)).unwrap();
    screen();
    assert_has(&desk.read("p1/frames.csv"), &passed_on);
    for _ in 0..2 {
        assert_has(&desk.run("merge p1 p2 --out out --overwrite"), "conflicting labels: 1");
        let frames = desk.frames();
        let state = |file: &str| format!("{} {}", frames[file]["label"], frames[file]["present"]);
        assert_eq!(
            [&copied, "z.jpg", &deleted, &passed_on].map(state),
            ["normal yes", "anomalous yes", "normal no", "anomalous yes"]
        );
        assert_eq!(frames.len(), 7);
    }
}

#[test]
fn a_missing_repeated_or_mismatched_shard_is_named() {
    let desk = Desk::with_frames(2, 64);
    for part in 1..=3 {
        desk.run(&format!("screen images --out p{part} --shard {part}/3"));
    }
    desk.run("screen images --out strict --shard 3/3 --threshold 0.1");
    desk.run("screen images --out whole");
    fs::copy(desk.image(0), desk.path("images/late.jpg")).unwrap();
    desk.run("screen images --out late --shard 3/3");
    for (words, cause) in [
        ("merge p1 p3 --out out", "shard 2 of 3 is missing"),
        ("merge p1 p2 p2 p3 --out out", "shard 2/3 is given twice"),
        ("merge p1 p2 strict --out out", "strict: shard 3/3 differs in its model"),
        ("merge p1 p2 late --out out", "late: shard 3/3 differs in its list of images"),
        ("merge p1 p2 whole --out out", "whole: this is no shard"),
        ("merge p1 p2 p3 --out p2 --overwrite", "a shard's folder"),
        ("screen images --out p1 --shard 2/3", "holds shard 1/3"),
        ("screen images --out whole --shard 2/3", "holds a whole screening"),
        ("screen images --out out --shard 1/3 --labels images/labels.csv", "can't learn"),
    ] {
        desk.refuses(words, cause);
    }
    fs::remove_file(desk.path("p2/model.json")).unwrap();
    desk.refuses("merge p1 p2 p3 --out out", "shard 2/3 is not finished");
    assert!(!desk.path("out").exists());
}

#[test]
fn a_second_run_on_a_folder_is_turned_away_but_labelling_goes_on() {
    let desk = Desk::with_frames(2, 64);
    desk.run("screen images --out out");
    let running = File::open(desk.path("out/.running")).unwrap();
    running.lock().unwrap();
    for words in ["screen images --out out", "screen --out out --threshold 0.1", "evaluate out"] {
        desk.refuses(words, "another Sunsift");
    }
    desk.run(&format!("labels set out unsure {}", Frames::file(0)));
    running.unlock().unwrap();
    desk.run("screen images --out out");
    assert_eq!(desk.frames()[&Frames::file(0)]["label"], "unsure");
}
