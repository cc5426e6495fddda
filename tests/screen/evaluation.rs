//! The paper's baselines, and the comparison of all methods.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use sunsift::demo::frames::Frames;
use sunsift::job::Progress;
use sunsift::screen::evaluation::{Evaluation, Part};
use sunsift::screen::{self, Method, Request, Screening};

use crate::support::{Row, test_data};
use crate::{Desk, assert_has, grey, named};

const QUICK: &str = "--methods auto,anomalyzer,svm,ocsvm";

impl Desk {
    fn evaluation(&self, folder: &str) -> Evaluation {
        Evaluation::load(&self.path(folder)).unwrap().unwrap()
    }

    /// The row of `evaluation.csv` for a table and a method.
    fn result(&self, table: [&str; 2], method: &str) -> Row {
        let is_it = |row: &Row| [&row["table"], &row["subset"]] == table && row["method"] == method;
        self.rows("out/evaluation.csv").into_iter().find(is_it).unwrap()
    }
}

fn counts(row: &Row) -> [usize; 4] {
    ["tp", "tn", "fp", "fn"].map(|column| row[column].parse().unwrap())
}

#[test]
fn a_baseline_is_the_same_when_saved_and_refuses_other_scales_and_damage() {
    let desk = Desk::with_frames(40, 128);
    grey(&desk.image(0)).save(desk.place("png/a.png")).unwrap();
    for (method, options) in [("svm", ""), ("ocsvm", ""), ("ganomaly", " --epochs 2")] {
        let fit =
            format!("screen images --out {method} --method {method} --labels images/labels.csv");
        assert_has(&desk.run(&(fit + options)), "Settings: ");
        desk.run(&format!("screen images --out {method}2 --model {method} --threads 1"));
        let [fitted, applied] =
            [method, &format!("{method}2")].map(|name| Screening::open(&desk.path(name)).unwrap());
        for frame in fitted.frames() {
            assert_eq!(fitted.score(frame), applied.score(named(&applied, &frame.file)));
        }
        let confusion = fitted.tally().confusion;
        assert!(method == "ganomaly" || confusion.f1() > Some(0.6), "{method}: {confusion:?}");
        assert_has(&desk.run(&format!("methods {method}")), "32 × 32 cells");
        desk.run(&format!("figure {method} --dpi 30 --out a.png"));
        desk.refuses(&format!("screen png --out {method}3 --model {method}"), "another scale");

        let mut model = desk.json(&format!("{method}/model.json"));
        let list = &mut model["model"][if method == "ganomaly" { "weights" } else { "support" }];
        *list = list.as_str().unwrap()[..1600].into();
        desk.write("cut.json", model.to_string());
        desk.refuses("screen images --out other --model cut.json", "not a usable screening model");
    }
}

#[test]
fn kept_scores_never_outlive_their_model_or_their_image() {
    let desk = Desk::with_frames(12, 64);
    let score = |index| {
        let screening = Screening::open(&desk.path("out")).unwrap();
        screening.score(named(&screening, &Frames::file(index))).unwrap()
    };
    desk.run("screen images --out out --method svm --labels images/labels.csv");
    desk.run("screen images --out other --method ocsvm --labels images/labels.csv");
    let database = rusqlite::Connection::open(desk.path("out/screening.sqlite")).unwrap();
    database.execute("UPDATE scores SET score = 0.125", []).unwrap();
    assert_eq!(score(0), 0.125);
    crate::altered(&grey(&desk.image(2)), |_, _, value| 0.9 * value).save(desk.image(0)).unwrap();
    desk.run("screen images --out out");
    assert!(score(0) != 0.125 && score(1) == 0.125);
    fs::copy(desk.path("other/model.json"), desk.path("out/model.json")).unwrap();
    assert_ne!(score(1), 0.125);
}

#[test]
fn one_class_needs_only_normal_labels_of_one_day_and_training_can_be_cancelled() {
    let desk = Desk::with_frames(8, 128);
    desk.run("screen images --out out");
    desk.run(&format!("labels set out normal {}", [0, 1, 3, 4].map(Frames::file).join(" ")));
    desk.refuses("screen --out out --method svm", "2 normal and 2 anomalous");
    desk.run("screen --out out --method ocsvm");
    assert_eq!(desk.frames()[&Frames::file(2)]["verdict"], "anomalous");

    let (before, progress) = (desk.read("out/model.json"), Progress::default());
    // Far too long to end before it is cancelled.
    let (method, epochs) = (Some(Method::Ganomaly), Some(screen::MAX_EPOCHS));
    let request = Request { method, epochs, ..Request::refit(&desk.path("out")) };
    std::thread::scope(|scope| {
        let run = scope.spawn(|| screen::run(&request, &progress).err());
        while !run.is_finished() && progress.stage().is_none_or(|stage| stage.done == 0) {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        progress.cancel();
        assert!(matches!(run.join().unwrap(), Some(sunsift::Error::Cancelled)));
    });
    assert_eq!(desk.read("out/model.json"), before);
}

#[test]
fn every_method_meets_one_split_with_no_duplicate_and_no_day_on_two_sides() {
    let desk = Desk::with_frames(120, 64);
    fs::copy(desk.image(2), desk.path("images/zcopy_20300101000000Bh.jpg")).unwrap();
    let labels = desk.read("images/labels.csv") + "zcopy_20300101000000Bh.jpg,anomalous,\n";
    desk.write("labels.csv", labels);
    let report = desk.run(&format!("evaluate images --labels labels.csv --out out {QUICK}"));
    assert_has(&report, "90 normal and 30 anomalous frames of 25 days");
    assert_has(&report, "auto's default limits were chosen on");

    let evaluation = desk.evaluation("out");
    let mut by_day = BTreeMap::new();
    for frame in &evaluation.frames {
        // The date and the site's letter.
        let day = (&frame.file[18..26], &frame.file[32..33]);
        assert_eq!(*by_day.entry(day).or_insert(&frame.parts), &frame.parts, "{}", frame.file);
        assert_eq!(frame.parts.iter().filter(|&&part| part == Part::Test).count(), 1);
    }
    for (part, sizes) in
        [(Part::Training, 76..=92), (Part::Validation, 8..=16), (Part::Test, 18..=30)]
    {
        for fold in 0..5 {
            let frames = evaluation.frames.iter().filter(|frame| frame.parts[fold] == part);
            assert!(sizes.contains(&frames.clone().count()), "{part:?}: {}", frames.count());
            assert_eq!(BTreeSet::from_iter(frames.map(|frame| frame.is_anomalous)).len(), 2);
        }
    }
    let judged = desk.rows("out/evaluation-frames.csv");
    for method in ["auto", "auto-refit", "anomalyzer", "svm", "ocsvm"] {
        let count = |[truth, verdict]: [&str; 2]| {
            let is_it = |row: &&Row| {
                [&row["method"], &row["truth"], &row["verdict"]] == [method, truth, verdict]
            };
            judged.iter().filter(is_it).count()
        };
        let (bad, good) = ("anomalous", "normal");
        let all = counts(&desk.result(["all", ""], method));
        assert_eq!(all, [[bad, bad], [good, good], [good, bad], [bad, good]].map(count));
        for (table, classes) in
            [(["ratio", "1"], [30, 30]), (["ratio", "5"], [18, 90]), (["kind", "cloud"], [5, 0])]
        {
            let [tp, tn, fp, missed] = counts(&desk.result(table, method));
            assert_eq!([tp + missed, tn + fp], classes);
        }
    }
    let svm = desk.result(["all", ""], "svm");
    let [low, f1, high] =
        ["f1_low", "f1", "f1_high"].map(|column| svm[column].parse::<f64>().unwrap());
    assert!(low + 0.03 < f1 && f1 <= high, "{svm:?}");

    let first = desk.read("out/evaluation-frames.csv");
    desk.run(&format!("evaluate out --out elsewhere --threads 1 {QUICK}"));
    assert_eq!(desk.read("elsewhere/evaluation-frames.csv"), first);
    desk.run(&format!("evaluate out --seed 1 {QUICK}"));
    assert_ne!(desk.read("out/evaluation-frames.csv"), first);
    assert_eq!(Screening::open(&desk.path("out")).unwrap().model().trained_on.normal, 0);
}

#[test]
fn a_fold_is_judged_by_the_model_that_its_other_frames_give() {
    let desk = Desk::with_frames(60, 64);
    desk.run(&format!("evaluate images --labels images/labels.csv --out out --folds 1 {QUICK}"));
    let evaluation = desk.evaluation("out");
    let known = evaluation.frames.iter().filter(|frame| frame.parts != [Part::Test]);
    let rows = known.map(|frame| {
        format!("{},{}\n", frame.file, if frame.is_anomalous { "bad" } else { "good" })
    });
    desk.write("known.csv", format!("file,label\n{}", rows.collect::<String>()));
    for trial in evaluation.trials.iter().filter(|trial| trial.learns) {
        desk.run(&format!(
            "screen images --out fit --labels known.csv --method {}",
            trial.method.name()
        ));
        let screening = Screening::open(&desk.path("fit")).unwrap();
        for (frame, &score) in evaluation.frames.iter().zip(&trial.scores) {
            let fitted = screening.score(named(&screening, &frame.file));
            assert_eq!(score, fitted.filter(|_| frame.parts == [Part::Test]), "{}", trial.name());
        }
    }
}

#[test]
fn what_cannot_be_evaluated_is_named() {
    let desk = Desk::with_frames(60, 64);
    desk.refuses("evaluate images --out out", "needs labels");
    desk.refuses("evaluate images", "--out");
    desk.refuses(
        "evaluate images --labels images/labels.csv --out out --folds 20",
        "20 days or more",
    );
    desk.refuses("figure out --kind imbalance --out a.svg", "not been evaluated");

    grey(&desk.image(0)).save(desk.path("images/odd.png")).unwrap();
    fs::remove_file(desk.image(0)).unwrap();
    let report = desk.run("evaluate images --out out --methods svm,auto");
    assert_has(&report, "SVM was left out: this method must learn from one kind of image");
    assert_has(&report, "Frames with no time");
    desk.write("out/evaluation.json", &desk.read("out/evaluation.json")[..900]);
    desk.refuses("figure out --kind imbalance --out a.svg", "Evaluate again");
}

#[test]
fn the_baselines_separate_held_out_gong_frames() {
    let (Some(_), desk) = (test_data(), Desk::new()) else { return };
    let mut command =
        desk.command("evaluate $DATA/data/gong --labels-from-folders --out out --folds 1");
    // Other tests keep the cores busy, which candle's spinning threads take badly.
    assert!(command.env("RAYON_NUM_THREADS", "1").output().unwrap().status.success());
    for method in ["svm", "ocsvm", "ganomaly"] {
        let row = desk.result(["all", ""], method);
        assert!(row["auc"].parse::<f64>().unwrap() >= 0.9, "{row:?}");
    }
}
