//! What screening writes replaces nothing of the user's, and says nothing of their folders.

use std::fs;

use sunsift::demo::frames::Frames;

use crate::{Desk, assert_has};

#[test]
fn an_export_replaces_only_an_earlier_one_and_never_loses_its_labels() {
    let desk = Desk::with_frames(4, 64);
    desk.run("screen images --out out");
    desk.write("notes.csv", "my notes");
    desk.refuses("labels export out --out notes.csv", "--overwrite");
    assert_eq!(desk.read("notes.csv"), "my notes");
    desk.run("labels export out --out notes.csv --overwrite");

    desk.run("labels export out --out backup.csv");
    desk.run("labels import out images/labels.csv");
    desk.run("labels export out --out backup.csv");
    let backup = desk.read("backup.csv");
    assert_eq!(backup.lines().count(), 5);

    desk.run("screen images --out new");
    desk.refuses("labels export new --out backup.csv", "4 labels");
    assert_eq!(desk.read("backup.csv"), backup);
    assert_has(&desk.run("labels export new --out backup.csv --overwrite"), "backup-earlier-1.csv");
    assert_eq!(desk.read("backup-earlier-1.csv"), backup);
}

#[test]
fn a_merge_whose_report_cannot_be_written_leaves_the_lists_true() {
    let desk = Desk::with_frames(4, 64);
    desk.run("screen images --out out");
    desk.refuses("labels merge out images/labels.csv --report out/evaluation.csv", "own files");
    assert!(desk.exported("out").is_empty());
    desk.refuses("labels merge out images/labels.csv --report out/keep.txt/a.csv", "keep.txt");
    assert!(desk.frames().values().all(|row| !row["label"].is_empty()));
}

#[test]
fn no_figure_or_export_names_a_folder_above_those_that_were_screened() {
    let desk = Desk::with_frames(48, 64);
    desk.copy(&desk.path("images"), "private-a/images");
    desk.run("demo frames --out private-b/more --count 4 --size 64 --seed 1");
    fs::rename(desk.path("private-b/more/2024-01"), desk.path("private-b/more/bad")).unwrap();
    let out = "private-out";
    desk.run(&format!("screen private-a/images private-b/more --out {out}"));
    desk.run(&format!("labels import {out} --from-folders"));
    desk.run(&format!("labels import {out} private-a/images/labels.csv"));
    desk.run(&format!("labels set {out} unsure images/{}", Frames::file(0)));
    for round in 0..2 {
        desk.run(&format!("evaluate {out} --methods auto,svm --folds 2"));
        desk.run(&format!("screen --out {out} --method anomalyzer"));
        desk.run(&format!("labels export {out} --out labels.csv"));
        assert_eq!(desk.rows("labels.csv").len(), 52);
        desk.run(&format!("labels merge {out} private-a/images/labels.csv --report {round}.csv"));
        let mut texts = vec![desk.run(&format!("methods {out}"))];
        for kind in ["cells", "ranges", "imbalance"] {
            let image = format!("--image images/{}", Frames::file(2));
            desk.run(&format!("figure {out} --kind {kind} {image} --out a.svg --csv a.csv"));
            texts.extend(["a.svg", "a.csv"].map(|file| desk.read(file)));
            assert!(!desk.read("a.svg").contains("2024-01/"), "{kind}");
        }
        texts.extend(["labels.csv", &format!("{round}.csv")].map(|file| desk.read(file)));
        let own = ["model.json", "evaluation.json", "evaluation.csv", "evaluation-frames.csv"];
        texts.extend(own.map(|file| desk.read(&format!("{out}/{file}"))));
        let top = sunsift::files::name(&desk.path(""));
        for text in texts {
            assert!(!text.contains("private") && !text.contains(&top), "{text}");
        }
        // The second time, some of the frames are absent.
        fs::remove_dir_all(desk.path("private-b")).ok();
        desk.run(&format!("screen private-a/images --out {out}"));
    }
}

#[test]
fn simulated_frames_and_a_desktop_entry_replace_only_what_is_as_sunsift_wrote_it() {
    let desk = Desk::new();
    let (demo, desktop) =
        ("demo frames --out images --count 3 --size 64", "add-to-desktop --into share");
    desk.run(demo);
    desk.run(desktop);
    for (command, file) in [
        (demo, "images/labels.csv"),
        (demo, "images/SIMULATED.txt"),
        (demo, &format!("images/{}", Frames::file(1))),
        (desktop, "share/applications/sunsift.desktop"),
        (desktop, "share/icons/hicolor/scalable/apps/sunsift.svg"),
    ] {
        let written = fs::read(desk.path(file)).unwrap();
        let edited = [&[b'#'; 200][..], &written].concat();
        desk.write(file, &edited);
        desk.refuses(command, "holds");
        assert_eq!(fs::read(desk.path(file)).unwrap(), edited);
        desk.write(file, written);
        desk.run(command);
    }
    desk.write("share/applications/sunsift.desktop", "mine");
    desk.run(&format!("{desktop} --overwrite"));
}
