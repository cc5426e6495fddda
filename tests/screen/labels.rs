//! Giving, undoing, importing, exporting and merging labels.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use sunsift::demo::frames::Frames;
use sunsift::screen::{Class, Filter, FrameId, LabelFilter, Order, Screening, Thresholds, Verdict};

use crate::{Desk, assert_has, named, table};

#[test]
fn any_labelling_undoing_and_redoing_is_on_disk_at_once() {
    let desk = Desk::with_frames(4, 64);
    let ids: Vec<FrameId> =
        desk.screen(&[desk.path("images")]).frames().iter().map(|frame| frame.id).collect();
    let first = ids[0];
    let classes = |screening: &Screening| -> BTreeMap<FrameId, Class> {
        screening.frames().iter().filter_map(|frame| Some((frame.id, frame.class()?))).collect()
    };
    // A step with no frames is an undo or, if its class is unsure, a redo.
    let step =
        (proptest::sample::subsequence(ids, 0..2), proptest::sample::select(&Class::ALL[..]));
    let outcome = TestRunner::new(crate::support::seeded(8)).run(
        &proptest::collection::vec(step, 24),
        |steps| {
            let mut screening = Screening::open(&desk.path("out"))?;
            let (mut history, mut undone) = (vec![BTreeMap::new()], Vec::new());
            // Ends what an earlier case left to redo.
            screening.label(&[first], Class::Unsure, "")?;
            screening.unlabel(&[first])?;
            for (frames, class) in steps {
                if frames.is_empty() && class == Class::Unsure {
                    prop_assert_eq!(screening.redo()?.is_empty(), undone.is_empty());
                    history.extend(undone.pop());
                } else if frames.is_empty() {
                    if history.len() > 1 {
                        screening.undo()?;
                        undone.extend(history.pop());
                    }
                } else {
                    undone.clear();
                    screening.label(&frames, class, "'); DROP TABLE labels; --")?;
                    let mut next = history.last().unwrap().clone();
                    next.extend(frames.iter().map(|&id| (id, class)));
                    history.push(next);
                }
                prop_assert_eq!(&classes(&screening), history.last().unwrap());
                prop_assert_eq!(
                    &classes(&Screening::open(&desk.path("out"))?),
                    history.last().unwrap()
                );
            }
            while !screening.undo()?.is_empty() {}
            prop_assert!(classes(&screening).is_empty());
            Ok(())
        },
    );
    outcome.unwrap();
    let database = rusqlite::Connection::open(desk.path("out/screening.sqlite")).unwrap();
    assert_has(&database.execute("DELETE FROM labels", []).unwrap_err().to_string(), "only grows");
}

#[test]
fn a_persons_label_outlasts_imports_and_refits_and_decides_the_lists() {
    let desk = Desk::with_frames(8, 128);
    assert_has(&desk.run("screen images --out out"), "no labels");
    let (good, cloudy) = (Frames::file(0), Frames::file(2));
    assert_eq!(desk.frames()[&cloudy]["label"], "", "labels.csv was picked up unasked");
    desk.run(&format!("labels set out normal images/{cloudy}"));
    assert_has(
        &desk.run("screen images --out out --labels images/labels.csv"),
        "7 taken in, 0 the same as here, 1 in dis",
    );
    assert_eq!(desk.frames()[&cloudy]["label"], "normal");
    assert_has(&desk.read("out/keep.txt"), &cloudy);

    desk.write("edited.csv", format!("file;label\n{good};Unsure\nabsent.jpg;normal\n"));
    let summary = desk.run("screen --out out --labels edited.csv");
    assert_has(&summary, "no frame has their name: 1");
    assert_has(&summary, "fitted on 6 normal and 1 anomalous");
    assert_eq!(desk.frames()[&good]["label"], "unsure");

    desk.run(&format!("labels clear out {cloudy}"));
    assert_has(&desk.read("out/reject.txt"), &cloudy);
    let lists = desk.read("out/keep.txt") + &desk.read("out/reject.txt");
    assert_eq!(lists.lines().filter(|path| fs::exists(path).unwrap()).count(), 8);
}

#[test]
fn class_folders_give_labels_on_request() {
    let desk = Desk::with_frames(4, 128);
    for (index, name) in
        ["Normal/2024/a.jpg", "inbox/a.jpg", "anomalous/thin/a.jpg"].into_iter().enumerate()
    {
        fs::copy(desk.image(index), desk.place(&format!("sorted/{name}"))).unwrap();
    }
    desk.run("screen sorted --out out --labels-from-folders");
    let labels: Vec<String> =
        desk.frames().values().map(|row| format!("{} {}", row["label"], row["kind"])).collect();
    assert_eq!(labels, ["normal ", "anomalous thin", " "]);
    desk.refuses(
        "screen images --out other --labels-from-folders",
        "no image is in a class folder",
    );
}

#[test]
fn a_colleagues_labels_merge_with_disagreements_listed() {
    let desk = Desk::with_frames(4, 64);
    let [a, b, c] = [0, 1, 2].map(Frames::file);
    for index in 0..3 {
        fs::copy(desk.image(index), desk.place(&format!("copies/{index}.jpg"))).unwrap();
    }
    desk.run("screen images --out out");
    desk.run(&format!("labels set out normal {a} {b} --who first"));
    desk.run("screen copies --out theirs");
    desk.run("labels set theirs normal 0.jpg --who second");
    desk.run("labels set theirs anomalous 1.jpg 2.jpg --kind =<\"é&\"> --who second");
    desk.run("labels export theirs --out theirs.csv");
    desk.refuses("labels export out --out theirs.csv", "--overwrite");

    let summary = desk.run("labels merge out theirs.csv --report report.csv --who first");
    assert_has(&summary, "1 taken in, 1 the same as here, 1 in disagreement");
    assert_has(&summary, &format!("{b}: normal (first) against anomalous (second)"));
    assert_eq!(table(&desk.path("report.csv"))[&b]["their_kind"], "'=<\"é&\">");
    let merged = Screening::open(&desk.path("out")).unwrap();
    let taken = named(&merged, &c).label.as_ref().unwrap();
    assert_eq!((taken.kind.as_str(), taken.who.as_str()), ("=<\"é&\">", "second"));
    assert_eq!(named(&merged, &b).class(), Some(Class::Normal));

    desk.run("labels merge out theirs --take-theirs --who first");
    assert_eq!(desk.frames()[&b]["label"], "anomalous");
    assert_has(&desk.run("labels undo out --who second"), "Nothing is left");
    desk.run("labels undo out --who first");
    assert_eq!(desk.frames()[&b]["label"], "normal");
}

#[test]
fn frames_are_filtered_ordered_and_counted_by_the_threshold_in_force() {
    let desk = Desk::with_frames(12, 128);
    let mut screening = desk.screen(&[desk.path("images")]);
    let ids: Vec<FrameId> =
        (0..12).map(|index| named(&screening, &Frames::file(index)).id).collect();
    screening.label(&ids[1..=2], Class::Anomalous, "").unwrap();
    let select = |filter: Filter| screening.select(&filter, Order::Time);
    assert_eq!(
        select(Filter { verdict: Some(Verdict::Anomalous), ..Filter::default() }),
        [ids[2], ids[6], ids[10]]
    );
    assert_eq!(select(Filter { label: LabelFilter::Misjudged, ..Filter::default() }), [ids[1]]);
    let before = "2024-01-01T05:50:00Z".parse().ok();
    assert_eq!(
        select(Filter { site: Some("Udaipur".into()), before, ..Filter::default() }),
        ids[5..7]
    );
    assert_eq!(screening.sites(), ["El Teide", "Learmonth", "Udaipur"]);

    let scores = |order| -> Vec<f32> {
        let ordered = screening.select(&Filter::default(), order);
        ordered.iter().map(|&id| screening.score(screening.frame(id).unwrap()).unwrap()).collect()
    };
    assert!(scores(Order::WorstFirst).is_sorted_by(|a, b| a >= b));
    let unlabelled = &scores(Order::LeastCertain)[..10];
    assert!(unlabelled.is_sorted_by_key(|score| (score - 0.5).abs()));
    assert!(desk.run("labels queue out").starts_with(&format!("{:.3}\t", unlabelled[0])));

    assert_eq!((screening.tally().anomalous, screening.tally().confusion.false_negatives), (3, 1));
    screening.set_thresholds(Thresholds { score: 0.0, ..screening.thresholds() });
    assert_eq!((screening.tally().anomalous, screening.tally().confusion.f1()), (12, None));
    let thresholds = screening.thresholds();
    Screening::update_files(screening.folder(), |now| now.set_thresholds(thresholds)).unwrap();
    assert_eq!(Screening::open(&desk.path("out")).unwrap().tally(), screening.tally());
}

#[test]
fn no_output_replaces_a_table_of_labels_an_image_or_the_folders_own_files() {
    let desk = Desk::with_frames(4, 64);
    desk.run("screen images --out out --labels images/labels.csv");
    desk.run("labels export out --out mine.csv");
    let image = format!("images/{}", sunsift::demo::frames::Frames::file(0));
    let screening = Screening::open(&desk.path("out")).unwrap();
    let own = ["screening.sqlite", "model.json", "frames.csv", "reject.txt"]
        .map(|name| format!("out/{name}"));
    for file in own.iter().map(String::as_str).chain(["images/labels.csv", &image, "mine.csv"]) {
        let before = std::fs::read(desk.path(file)).unwrap();
        if file.ends_with(".csv") {
            desk.refuses(&format!("figure out --out a.svg --csv {file}"), "Choose another name");
        }
        if file != "mine.csv" {
            desk.refuses(
                &format!("labels export out --overwrite --out {file}"),
                "Choose another name",
            );
        }
        assert!(screening.export_rejects(&desk.path(file)).is_err());
        assert!(screening.export_disagreements(&Default::default(), &desk.path(file)).is_err());
        assert_eq!(std::fs::read(desk.path(file)).unwrap(), before, "{file}");
    }
    desk.run("labels export out --overwrite --out mine.csv");
}
