//! The record, the summary and the methods text say what was really done.

use serde_json::{Value, json};

use crate::support::{Desk, assert_has, test_data};
use crate::{quiet_series, small_cube};

fn settings(desk: &Desk, run: &str) -> [Value; 4] {
    let record = desk.json(&format!("{run}/run.json"));
    ["method", "preset", "epochs", "features"].map(|key| record["settings"][key].clone())
}

#[test]
fn what_had_no_part_in_a_scan_is_not_on_record() {
    let desk = Desk::new();
    desk.write_npy("cube.npy", quiet_series(8).view().into_dyn());
    let scan = "scan cube.npy --axes t,channel,y,x";
    desk.run(&format!("{scan} --features window:3 --method gaussian --epochs 5 --out run"));
    desk.run(&format!("{scan} --model run/model.safetensors --out reused"));
    for run in ["run", "reused"] {
        assert_eq!(
            settings(&desk, run),
            [json!("gaussian"), Value::Null, Value::Null, json!("window:3")]
        );
        let methods = desk.run(&format!("methods {run}"));
        assert!(methods.contains("a Gaussian") && !methods.contains("epoch"), "{methods}");
    }
}

#[test]
fn paths_from_windows_are_kept_and_shown_without_their_folders() {
    let desk = Desk::with_cube();
    desk.run("scan cube.npy --method gaussian --out first");
    desk.run("scan cube.npy --model first/model.safetensors --out run");
    let (mut record, model) = (desk.json("run/run.json"), r"C:\Users\private\model.safetensors");
    record["settings"]["model"] = json!(model);
    record["settings"]["open"]["wavelengths"] = json!(r"\\host\private\waves.txt");
    desk.write("run/run.json", record.to_string());
    desk.run("mark run 1 interesting");
    assert_eq!(desk.json("run/run.json")["settings"]["model"], model);
    desk.run("export run --out rare.reg");
    let shown = desk.read("rare.reg") + &desk.run("methods run");
    assert!(shown.contains("\"waves.txt\"") && !shown.contains("private"), "{shown}");
}

#[test]
fn the_default_s_square_root_and_reweighting_are_on_record() {
    let desk = Desk::new();
    // Photon counts, whose noise grows with their brightness.
    let mut noise = crate::noise(5);
    let counts = small_cube().mapv(|value| 100.0 * value + 10.0 * value.sqrt() * noise());
    desk.write_npy("cube.npy", counts.view().into_dyn());
    for (preset, is_stated) in [("default", true), ("paper", false)] {
        desk.run(&format!("scan cube.npy --preset {preset} --epochs 2 --out run"));
        let (methods, meaning) =
            (desk.run("methods run"), desk.json("run/run.json")["logp"].to_string());
        assert_has(&methods, "for 2 epochs");
        for (text, step) in
            [&methods, &meaning].into_iter().flat_map(|t| [(t, "square root"), (t, "reweighted")])
        {
            assert_eq!(text.contains(step), is_stated, "{text}");
        }
    }
}

#[test]
fn a_forest_s_scores_are_not_called_a_density_and_can_be_told_apart() {
    let desk = Desk::with_cube();
    let summary = desk.run("scan cube.npy --method forest --tail 2% --out run");
    let rarest: f32 = desk.events()[0]["logp"].parse().unwrap();
    assert_has(&summary, &format!("score = {rarest:.3}"));
    desk.run("figure run --out overview.svg --csv overview.csv");
    desk.run("figure run --kind histogram --out histogram.svg");
    let texts = [
        summary,
        desk.run("methods run"),
        desk.run("pixel run 3,4"),
        desk.read("overview.csv"),
        desk.read("histogram.svg"),
    ];
    for text in texts {
        assert!(!["log p", "ln p", "density"].iter().any(|word| text.contains(word)), "{text}");
    }
    assert_has(&desk.json("run/run.json")["logp"].to_string(), "no density");
}

/// Returns how many are rare.
fn one_count_everywhere(desk: &Desk, scan: &str) -> usize {
    let summary = desk.run(&format!("{scan} --method gaussian --out run"));
    let rare = desk.rows("run/rare.csv");
    let last: f32 = rare.last().unwrap()["logp"].parse().unwrap();
    let count = desk.map().iter().filter(|&&log_p| log_p <= last).count();
    assert_eq!(rare.len(), count);
    assert_has(&summary, &format!("Rare     {count} of"));
    assert_has(&desk.run("methods run"), &format!("the {count} ("));
    desk.run("figure run --kind histogram --out histogram.svg --csv histogram.csv");
    let bars = desk
        .rows("histogram.csv")
        .into_iter()
        .filter(|row| row["series"] == format!("Rare, {count} pixels"));
    assert_eq!(bars.map(|bar| bar["y"].parse::<usize>().unwrap()).sum::<usize>(), count);
    count
}

#[test]
fn pixels_of_one_score_are_all_rare_or_none() {
    let desk = Desk::new();
    // A few, then some that tie at the tail's edge, and a crowd.
    for (ties, rare) in [(30, 35), (600, 5)] {
        let level = |index: usize| {
            if index < 5 {
                200.0
            } else if index < 5 + ties {
                120.0
            } else {
                100.0 + (index % 3) as f32
            }
        };
        let image = ndarray::Array2::from_shape_fn((100, 100), |(y, x)| {
            level((100 * y + x) * 7919 % 10_000)
        });
        desk.write_npy("image.npy", image.view().into_dyn());
        assert_eq!(
            one_count_everywhere(
                &desk,
                "scan image.npy --features spectrum --views pixel --tail 0.1% --overwrite"
            ),
            rare
        );
    }
    if test_data().is_some() {
        let scan = "scan $DATA/data/hinode/hinode_data.npz --range 6301..6301.04 --views pixel --tail 0.1% --overwrite";
        assert!(one_count_everywhere(&desk, scan) > 87);
    }
}

#[test]
fn the_summary_for_a_program_agrees_with_the_tables() {
    let desk = Desk::new();
    desk.write_npy("cube.npy", quiet_series(8).view().into_dyn());
    let scan = "scan cube.npy --axes t,channel,y,x --features window:3 --method gaussian";
    let summary = desk.summary(&format!("{scan} --out run"));
    let events = desk.rows("run/events.csv");
    assert_eq!([&summary["events"], &summary["folder"]], [&json!(events.len()), &json!("run")]);
    assert_eq!(summary["rarest"]["x"].to_string(), events[0]["x"]);
}
