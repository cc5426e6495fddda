//! A refit is cautious, says what it did, and can be undone.

use std::path::Path;

use sunsift::demo::frames::Frames;
use sunsift::screen::{self, Class, FrameId, Request, Screening, Verdict};

use crate::support::test_data;
use crate::{Desk, altered, assert_has, grey};

/// Gives each frame in turn the wrong label: alone, among right labels of that class, and among
/// right labels of all. Returns the most verdicts that a refit then changed.
fn most_changed_by_a_slip(images: &Path) -> usize {
    let desk = Desk::new();
    let mut screening = desk.screen(&[images.to_owned()]);
    let of = |verdict| -> Vec<FrameId> {
        let frames = screening.frames().iter().filter(|frame| screening.verdict(frame) == verdict);
        frames.map(|frame| frame.id).collect()
    };
    let classes =
        [(Class::Normal, of(Verdict::Normal)), (Class::Anomalous, of(Verdict::Anomalous))];
    let refit = || {
        let refitted = screen::run(&Request::refit(&desk.path("out")), &Default::default());
        let refitted: Screening = refitted.unwrap().screening;
        refitted.frames().iter().map(|frame| refitted.verdict(frame)).collect::<Vec<_>>()
    };
    let right: Vec<_> = screening.frames().iter().map(|frame| screening.verdict(frame)).collect();
    let mut most = 0;
    for (wrong, (_, slipped)) in [(&classes[1], &classes[0]), (&classes[0], &classes[1])] {
        for labelled in [&[][..], std::slice::from_ref(wrong), &classes] {
            for (class, frames) in labelled {
                screening.label(frames, *class, "").unwrap();
            }
            for &frame in slipped {
                screening.label(&[frame], wrong.0, "").unwrap();
                most = most.max(refit().iter().zip(&right).filter(|(now, old)| now != old).count());
                screening.undo().unwrap();
            }
            while !screening.undo().unwrap().is_empty() {}
        }
    }
    most
}

#[test]
fn no_single_slip_changes_a_verdict_on_simulated_frames() {
    for seed in 1..=2 {
        let desk = Desk::new();
        desk.run(&format!("demo frames --out images --count 12 --size 256 --seed {seed}"));
        assert_eq!(most_changed_by_a_slip(&desk.path("images")), 0, "seed {seed}");
    }
}

#[test]
fn no_single_slip_changes_a_verdict_on_real_frames() {
    let Some(data) = test_data() else { return };
    for folder in ["gong", "gong-linear", "bbso"] {
        assert_eq!(most_changed_by_a_slip(&data.join("data").join(folder)), 0, "{folder}");
    }
}

#[test]
fn a_slip_is_named_gives_no_f1_and_leaves_the_threshold() {
    let desk = Desk::with_frames(8, 128);
    desk.run("screen images --out out --threshold 0.6");
    desk.run(&format!("labels set out anomalous {}", Frames::file(0)));
    let summary = desk.run("screen --out out --refit");
    assert_has(summary.split_once("Doubted").unwrap().1, &Frames::file(0));
    assert_has(&summary, "threshold 0.6");
    assert!(!summary.contains("F1"), "{summary}");
    assert_eq!(desk.list_lengths(), [5, 3]);
}

#[test]
fn each_change_of_model_is_told_and_can_be_undone_in_turn() {
    let desk = Desk::with_frames(8, 256);
    for index in [0, 1, 3] {
        let shaded = |x, _, value| if x > 0.7 { 0.85 * value } else { value };
        let mild = altered(&grey(&desk.image(index)), shaded);
        mild.save(desk.path(&format!("images/mild{index}.jpg"))).unwrap();
    }
    desk.run("screen images --out out");
    desk.run("labels import out images/labels.csv");
    desk.run("labels set out anomalous mild0.jpg mild1.jpg");
    desk.refuses("screen --out out --undo-refit", "no refit");
    let state = || ["model.json", "frames.csv", "keep.txt"].map(|f| desk.read(&format!("out/{f}")));
    let mut states = Vec::new();
    for (options, told) in [
        ("--refit", &["Shadow limit: from 0.24 to 0.1", "3 verdicts changed", "mild3.jpg"][..]),
        ("--method anomalyzer --grid 10", &["from Auto to Anomalyzer", "changed"]),
        ("--method svm", &["from Anomalyzer to SVM"]),
        ("--method ocsvm", &["from SVM to One-class SVM"]),
    ] {
        states.push(state());
        let summary = desk.run(&format!("screen --out out {options}"));
        told.iter().for_each(|part| assert_has(&summary, part));
        // Neither of these is a step to undo.
        assert_has(&desk.run("screen --out out --refit"), "0 verdicts changed");
        desk.run("screen images --out out");
    }
    for earlier in states.into_iter().rev() {
        assert_has(&desk.run("screen --out out --undo-refit"), "changed");
        assert_eq!(state(), earlier);
    }
    desk.refuses("screen --out out --undo-refit", "no refit");
}
