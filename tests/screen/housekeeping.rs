//! Images and screening folders that are copied, moved, replaced and deleted.

use std::fs;

use sunsift::demo::frames::Frames;
use sunsift::screen::{Class, Prefer, Screening};

use crate::{Desk, assert_has, named};

impl Desk {
    /// Eight frames in `out`, all labelled. Two are anomalous.
    fn labelled() -> Self {
        let desk = Self::with_frames(8, 128);
        desk.run("screen images --out out");
        desk.run("labels import out images/labels.csv");
        desk
    }

    fn label_of(&self, file: &str) -> String {
        self.frames()[file]["label"].clone()
    }
}

#[test]
fn labels_outlast_copying_everything_and_deleting_the_original() {
    let desk = Desk::with_frames(8, 128);
    desk.copy(&desk.path("images"), "old/images");
    desk.run("screen old/images --out old/out");
    desk.run("labels import old/out images/labels.csv");
    desk.run(&format!("labels set old/out anomalous {}", Frames::file(0)));
    let labels = desk.exported("old/out");
    desk.copy(&desk.path("old/out"), "out");
    desk.run("screen images --out out");
    assert!(!desk.read("out/keep.txt").contains(&Frames::file(0)));
    assert_eq!(desk.exported("out"), labels);

    fs::remove_dir_all(desk.path("old")).unwrap();
    desk.run("screen images --out out");
    assert_eq!((desk.frames().len(), desk.list_lengths()), (8, [5, 3]));
    assert_eq!(desk.exported("out"), labels);

    // The label that was given under the old name can be undone, replaced and taken off.
    desk.run("labels undo out");
    assert_eq!(desk.label_of(&Frames::file(0)), "normal");
    assert!(!desk.run(&format!("labels set out unsure {}", Frames::file(0))).contains("conflict"));
    desk.run(&format!("labels clear out {}", Frames::file(1)));
    assert_eq!([0, 1].map(|index| desk.label_of(&Frames::file(index))), ["unsure", ""]);
}

#[test]
fn labels_stay_with_the_pixels_when_files_swap_names_or_are_written_over() {
    let desk = Desk::labelled();
    let (labels, first) = (desk.exported("out"), fs::read(desk.image(0)).unwrap());
    fs::copy(desk.image(2), desk.image(0)).unwrap();
    fs::write(desk.image(2), first).unwrap();
    assert!(!desk.run("screen images --out out").contains("Warning"));
    assert_eq!([0, 2].map(|index| desk.label_of(&Frames::file(index))), ["anomalous", "normal"]);
    assert_eq!((desk.frames().len(), desk.exported("out")), (8, labels.clone()));

    let cloudy = fs::read(desk.image(0)).unwrap();
    Frames { count: 1, side_px: 128, seed: 1 }
        .write(&desk.path("new"), &Default::default())
        .unwrap();
    for other in [fs::read(desk.path("new").join(Frames::file(0))).unwrap(), cloudy[..99].to_vec()]
    {
        fs::write(desk.image(0), other).unwrap();
        assert_has(&desk.run("screen images --out out"), "changed after they were labelled: 1");
        assert_eq!(
            (desk.label_of(&Frames::file(0)), desk.exported("out")),
            ("".into(), labels.clone())
        );
    }
    fs::write(desk.image(0), cloudy).unwrap();
    desk.run("screen images --out out");
    assert_eq!((desk.frames().len(), desk.label_of(&Frames::file(0))), (8, "anomalous".into()));
}

#[test]
fn writing_over_the_only_copy_of_a_labelled_picture_is_told() {
    let desk = Desk::labelled();
    let labels = desk.exported("out");
    fs::copy(desk.image(2), desk.path("images/copy.jpg")).unwrap();
    desk.run("screen images --out out");
    fs::remove_file(desk.image(2)).unwrap();
    desk.run("screen images --out out");
    desk.write("images/copy.jpg", "no picture");
    assert_has(&desk.run("screen images --out out"), "changed after they were labelled: 1");
    assert_eq!(desk.label_of("copy.jpg (replaced 1)"), "anomalous");
    assert_eq!(desk.exported("out"), labels);
}

#[test]
fn deleted_rejects_are_exported_trained_on_counted_and_drawn_but_on_neither_list() {
    let desk = Desk::labelled();
    let labels = desk.exported("out");
    desk.read("out/reject.txt").lines().for_each(|path| fs::remove_file(path).unwrap());
    let summary = desk.run("screen images --out out");
    assert_has(&summary, "6 normal, 2 anomalous");
    assert_has(&summary, "neither list: 2");
    assert_eq!((desk.list_lengths(), desk.exported("out")), ([6, 0], labels));
    assert_eq!(desk.frames()[&Frames::file(2)]["present"], "no");
    for method in ["auto", "anomalyzer", "svm"] {
        let summary = desk.run(&format!("screen --out out --refit --method {method}"));
        assert_has(&summary, "fitted on 6 normal and 2 anomalous");
    }
    desk.run(&format!("figure out --image {} --out gone.svg", Frames::file(2)));
    desk.run(&format!("labels set out normal images/{}", Frames::file(2)));
    assert!(!desk.read("out/keep.txt").contains(&Frames::file(2)));
}

#[test]
fn only_naming_the_images_changes_what_is_present() {
    let desk = Desk::labelled();
    let labels = desk.exported("out");
    fs::rename(desk.path("images"), desk.path("unmounted")).unwrap();
    desk.run("screen --out out --refit");
    desk.refuses("screen --out out --method anomalyzer --grid 10", "no longer here");
    assert_eq!(desk.list_lengths(), [6, 2]);
    // A disk that isn't mounted leaves no folder, or an empty one.
    for _ in 0..2 {
        desk.run("screen images --out out");
        assert_eq!((desk.list_lengths(), desk.exported("out")), ([0, 0], labels.clone()));
        assert_eq!(desk.label_of(&Frames::file(2)), "anomalous");
        fs::create_dir_all(desk.path("images")).unwrap();
    }
    desk.refuses("screen imagse --out out", "imagse");

    fs::remove_dir(desk.path("images")).unwrap();
    fs::rename(desk.path("unmounted"), desk.path("images")).unwrap();
    desk.run("screen --out out --refit");
    assert_eq!(desk.list_lengths(), [0, 0]);
    assert_has(&desk.run("screen images --out out"), "0 read, 8 unchanged");
    desk.write("images/new.jpg", "no picture");
    desk.run("screen --out out --method anomalyzer --grid 10");
    assert_eq!((desk.frames().len(), desk.list_lengths()), (8, [6, 2]));
}

#[test]
fn copies_share_a_label_and_a_conflict_between_them_is_shown_until_it_is_settled() {
    let desk = Desk::with_frames(2, 64);
    let first = Frames::file(0);
    fs::copy(desk.image(0), desk.path("images/copy.jpg")).unwrap();
    desk.run("screen images --out out");
    desk.write("both.csv", format!("file,label\n{first},normal\ncopy.jpg,anomalous\n"));
    let labels = || [&first, "copy.jpg"].map(|file| desk.label_of(file));
    for _ in 0..2 {
        assert_has(&desk.run("labels import out both.csv"), "conflicting labels: 1");
        assert_eq!(labels(), ["normal", "anomalous"]);
    }
    // A colleague who has the picture once is told of both opinions.
    fs::copy(desk.image(0), desk.place("single/a.jpg")).unwrap();
    desk.run("screen single --out theirs");
    assert_has(&desk.run("labels merge theirs out"), "1 in disagreement");

    fs::remove_file(desk.path("images/copy.jpg")).unwrap();
    assert_has(&desk.run("screen images --out out"), "conflicting labels: 1");
    assert_eq!(labels(), ["normal", "anomalous"]);
    assert!(!desk.run(&format!("labels set out unsure {first}")).contains("conflict"));
    assert_has(&desk.run("labels undo out"), "conflicting labels: 1");
    assert_eq!(labels(), ["normal", "anomalous"]);
}

#[test]
fn a_merge_overwrites_no_label_given_meanwhile_and_labels_no_other_picture() {
    let desk = Desk::labelled();
    desk.run("screen images --out mine");
    let mut open = Screening::open(&desk.path("mine")).unwrap();
    desk.run(&format!("labels set mine unsure {}", Frames::file(0)));
    let merged = open.merge(&desk.path("out"), Prefer::Ours).unwrap();
    assert_eq!((merged.taken, merged.disagreements.len()), (7, 1));
    assert_eq!(named(&open, &Frames::file(0)).class(), Some(Class::Unsure));

    desk.run("demo frames --out others --count 8 --size 128 --seed 1");
    desk.run("screen others --out theirs");
    assert_has(&desk.run("labels merge theirs out"), "another picture: 8");
    assert!(desk.exported("theirs").is_empty());
}

#[test]
fn a_label_never_goes_to_another_screening_that_took_the_folders_name() {
    let desk = Desk::labelled();
    let mut open = Screening::open(&desk.path("out")).unwrap().clone();
    fs::rename(desk.path("out"), desk.path("renamed")).unwrap();
    desk.run("demo frames --out others --count 8 --size 128 --seed 1");
    desk.run("screen others --out out");
    assert!(open.label(&[open.frames()[0].id], Class::Unsure, "").is_err());
    assert!(desk.exported("out").is_empty());
}

#[test]
fn processes_that_label_and_refit_at_once_lose_nothing() {
    let desk = Desk::labelled();
    std::thread::scope(|scope| {
        scope.spawn(|| desk.run("screen images --out out --refit"));
        for (index, desk) in [0, 1, 3, 4].map(|index| (index, &desk)) {
            scope
                .spawn(move || desk.run(&format!("labels set out unsure {}", Frames::file(index))));
        }
    });
    assert_eq!(desk.frames().values().filter(|row| row["label"] == "unsure").count(), 4);
}

#[test]
#[cfg(unix)]
fn a_backslash_is_part_of_a_name_or_else_a_separator() {
    let desk = Desk::with_frames(2, 64);
    fs::rename(desk.image(0), desk.place(r"images/deep/a\b.jpg")).unwrap();
    desk.run("screen images --out out");
    let whole = desk.path(r"images/deep/a\b.jpg").display().to_string();
    for name in [r"deep/a\b.jpg", r"images/deep/a\b.jpg", r"a\b.jpg", &whole] {
        desk.run(&format!("labels set out unsure {name} --kind {name}"));
        assert_eq!(desk.frames()[r"deep/a\b.jpg"]["kind"], name);
    }
    desk.run(&format!("labels set out normal {}", Frames::file(1).replace('/', r"\")));
    assert_eq!(desk.label_of(&Frames::file(1)), "normal");
}
