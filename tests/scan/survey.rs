//! `sunsift survey`.

use std::fs;
use std::process::Stdio;

use crate::support::{Desk, Row, assert_has, fixture, pixel_of, test_data};

const SURVEY: &str = "survey archive --axes y,x,wav --out";

fn column<'a>(rows: &'a [Row], name: &str) -> Vec<&'a str> {
    rows.iter().map(|row| row[name].as_str()).collect()
}

fn assert_lists_the_planted(desk: &Desk, folder: &str) -> Vec<Row> {
    let rows = desk.rows(&format!("{folder}/catalogue.csv"));
    let mut names = column(&rows, "observation");
    names.sort_unstable();
    assert_eq!(names, ["blue_0", "blue_1", "blue_2", "red_0", "red_1", "red_2"]);
    assert!(
        rows.iter().map(pixel_of).all(|at| (10..12).contains(&at.y) && (15..17).contains(&at.x))
    );
    rows
}

#[test]
fn it_lists_the_events_of_all_observations_in_families_and_gives_the_broken_their_reasons() {
    let desk = Desk::with_archive();
    assert_has(
        &desk.run(&format!("{SURVEY} out")),
        "6 events beyond chance in 6 of 8 observations",
    );
    let rows = assert_lists_the_planted(&desk, "out");
    let chance = |row: &Row| row["chance"].parse::<f64>().unwrap();
    assert!(rows.is_sorted_by_key(chance));
    for row in &rows {
        let own = &desk.rows(&format!("out/runs/{}/events.csv", row["observation"]))[0];
        assert!((chance(row) / chance(own) - 8.0).abs() < 0.1, "{row:?}");
        assert!(
            own.iter()
                .all(|(name, cell)| row[name] == *cell || ["chance", "family"].contains(&&**name))
        );
        let is_of_its_kind = |other: &Row| other["observation"][..3] == row["observation"][..3];
        assert!(
            rows.iter().all(|other| (other["family"] == row["family"]) == is_of_its_kind(other))
        );
    }
    desk.run("scan archive/red/1.npy --axes y,x,wav --out alone");
    desk.has_equal_runs(["alone", "out/runs/red_1"]);
    let alike = desk.run("survey --out out --like red_1:1");
    assert_eq!(String::from_iter(alike.lines().skip(1).map(|line| &line[..1])), "rrbbb");

    let mut failed = desk.rows("out/observations.csv");
    failed.retain(|row| row["status"] == "failed");
    assert_eq!(column(&failed, "input"), ["'=page.fits", "red/cut.npy"]);
    assert_has(&failed[1]["reason"], "cut");
    assert!(!desk.read("out/observations.csv").contains(desk.path("").to_str().unwrap()));
}

#[test]
fn a_second_run_does_only_what_is_new_and_keeps_marks_and_edits() {
    let desk = Desk::with_archive();
    desk.run(&format!("{SURVEY} archive/out"));
    desk.run("mark archive/out/runs/red_2 1 interesting --note =wow");
    desk.write("archive/out/observations.csv", "mine");
    desk.observe("archive/red/cut.npy", 9, (0.3, 12.5));
    fs::remove_file(desk.path("archive/=page.fits")).unwrap();
    fs::remove_dir_all(desk.path("archive/blue")).unwrap();
    let counts = |words: &str| {
        let json = desk.summary(words);
        ["scanned", "unchanged", "failed", "events"].map(|key| json[key].as_u64().unwrap())
    };
    assert_eq!(counts(&format!("{SURVEY} archive/out")), [1, 5, 0, 7]);
    assert_eq!(desk.read("archive/out/observations-edited-1.csv"), "mine");
    let is_marked = || {
        let rows = desk.rows("archive/out/catalogue.csv");
        rows.iter().any(|row| {
            [&row["observation"], &row["mark"], &row["note"]] == ["red_2", "interesting", "'=wow"]
        })
    };
    desk.write("archive/out/catalogue.csv", "observation,ev");
    assert_eq!(counts(&format!("{SURVEY} archive/out"))[0], 0);
    assert!(is_marked());
    assert_eq!(counts(&format!("{SURVEY} archive/out --seed 1"))[..2], [6, 0]);
    assert!(is_marked());

    fs::remove_dir_all(desk.path("archive/out/runs/red_0")).unwrap();
    assert_eq!(counts("survey --out archive/out"), [0, 8, 1, 6]);
    assert_eq!(counts(&format!("{SURVEY} archive/out --seed 1")), [1, 5, 0, 7]);
    fs::remove_file(desk.path("archive/out/survey.sqlite")).unwrap();
    assert_eq!(counts(&format!("{SURVEY} archive/out")), [6, 0, 0, 4]);
    assert!(is_marked());
}

#[test]
fn shards_and_a_killed_survey_give_the_same_tables() {
    let desk = Desk::with_archive();
    for options in ["", " --shared"] {
        let [whole, killed, merged] =
            ["whole", "killed", "merged"].map(|name| format!("{name}{}", options.len()));
        desk.run(&format!("{SURVEY} {whole}{options}"));
        assert_lists_the_planted(&desk, &whole);
        let mut command = desk.command(&format!("{SURVEY} {killed}{options}"));
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while child.try_wait().unwrap().is_none()
            && !desk.path(&format!("{killed}/runs/blue_2")).exists()
        {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(!desk.run(&format!("{SURVEY} {killed}{options}")).contains("8 new"));
        (1..=3).for_each(|nth| {
            drop(desk.run(&format!("{SURVEY} {merged}-{nth} --shard {nth}/3{options}")))
        });
        desk.refuses(
            &format!("merge {merged}-1 {merged}-3 --out {merged}"),
            "shard 2 of 3 is missing",
        );
        desk.run(&format!("merge {merged}-1 {merged}-2 {merged}-3 --out {merged}"));
        for (other, table) in
            [&killed, &merged].into_iter().flat_map(|it| [(it, "catalogue"), (it, "observations")])
        {
            assert_eq!(
                desk.read(&format!("{other}/{table}.csv")),
                desk.read(&format!("{whole}/{table}.csv"))
            );
        }
    }
    desk.refuses("merge merged0-1 merged9-2 merged0-3 --out mixed", "model or settings");
    desk.refuses(&format!("{SURVEY} merged0-1"), "holds shard 1/3");
    desk.refuses(&format!("{SURVEY} merged0 --shard 1/3"), "holds a whole survey");
    desk.run("mark merged0/runs/red_0 1 artefact");
    assert_has(&desk.run("merge merged9-1 merged9-2 merged9-3 --out merged0"), "8 new");
    assert_has(&desk.read("merged0/catalogue.csv"), "artefact");

    desk.run(&format!("{SURVEY} given --model whole9/model.safetensors"));
    assert_eq!(desk.read("given/catalogue.csv"), desk.read("whole9/catalogue.csv"));
}

#[test]
fn a_merge_keeps_apart_two_observations_that_their_shards_named_alike() {
    let desk = Desk::new();
    for (seed, name) in (0..).zip(["x_y", "x+y", "z"]) {
        desk.observe(&format!("archive/{name}.npy"), seed, (0.0, 0.0));
        for nth in 1..=2 {
            desk.run(&format!("{SURVEY} part-{nth} --shard {nth}/2 --method gaussian"));
        }
        assert_has(&desk.run("merge part-1 part-2 --out out"), "1 new");
    }
    let rows = desk.rows("out/observations.csv");
    assert_eq!(column(&rows, "observation"), ["x_y", "x_y-2", "z"]);
    assert_eq!(column(&rows, "input"), ["x_y.npy", "x+y.npy", "z.npy"]);
}

#[test]
fn a_corrected_list_of_wavelengths_has_the_observations_scanned_again() {
    let desk = Desk::new();
    desk.observe("archive/one.npy", 0, (0.0, 0.0));
    for (first, count) in [(6300, "1 new"), (6300, "0 new"), (6560, "1 new")] {
        let lines = Vec::from_iter((first..first + 16).map(|it| it.to_string()));
        desk.write("list.txt", lines.join("\n"));
        let words = format!("{SURVEY} out --method gaussian --wavelengths list.txt");
        assert_has(&desk.run(&words), count);
    }
}

#[test]
fn names_stay_apart_and_bad_calls_write_nothing() {
    let desk = Desk::new();
    for (seed, name) in (0..).zip(["a/x/y.npy", "a/x_y.npy", "a/X Y.npy", "b/x/y.npy"]) {
        desk.observe(name, seed, (0.0, 0.0));
    }
    let survey = "survey --axes y,x,wav --method gaussian --out out";
    assert_has(&desk.run(&format!("{survey} a")), "Nothing beyond chance in 3 observations");
    assert_has(&desk.run(&format!("{survey} b")), "1 new");
    assert_has(&desk.run(&format!("{survey} a b")), "0 new, 4 unchanged");
    desk.rename("b", "moved");
    assert_has(&desk.run(&format!("{survey} moved")), "in 4 observations");
    assert_eq!(
        column(&desk.rows("out/observations.csv"), "observation"),
        ["X_Y", "x_y-2", "x_y-3", "x_y-4"]
    );

    // Other data, under the name of some that are not at hand.
    desk.rename("moved", "unmounted");
    desk.observe("c/x/y.npy", 9, (0.0, 0.0));
    assert_has(&desk.run(&format!("{survey} c")), "in 5 observations");

    desk.write("notes/mine.txt", "precious");
    desk.refuses("survey a --out notes", "--overwrite");
    desk.refuses("survey notes --out new", "no observation here");
    desk.refuses("survey nowhere --out new", "nowhere");
    desk.refuses("survey a --model notes/mine.txt --out new", "not a whole Sunsift model");
    desk.refuses("survey --out notes", "not a survey");
    assert!(!desk.path("new").exists() && desk.path("notes").read_dir().unwrap().count() == 1);
    desk.write("out/survey.sqlite", &desk.bytes("out/survey.sqlite")[..3000]);
    desk.refuses("survey --out out", "If it is damaged");
}

#[test]
fn one_of_format_1_opens_whole_without_its_inputs() {
    let desk = Desk::new();
    desk.copy(&fixture("survey-format-1"), "out");
    let stored = desk.read("out/catalogue.csv");
    fs::remove_file(desk.path("out/catalogue.csv")).unwrap();
    assert_has(&desk.run("survey --out out"), "2 events beyond chance in 2 of 2 observations");
    assert_eq!(desk.read("out/catalogue.csv"), stored);
    assert_has(&desk.run("survey --out out --like red:1"), "blue,1,");
    desk.run("mark out/runs/blue 1 artefact");
    desk.run("survey --out out");
    assert_has(&desk.read("out/catalogue.csv"), "artefact");
    let index = rusqlite::Connection::open(desk.path("out/survey.sqlite")).unwrap();
    index.execute_batch("PRAGMA user_version = 9").unwrap();
    desk.refuses("survey --out out", "Update Sunsift");
}

#[test]
fn real_channels_in_neighbouring_folders_are_one_series_and_each_window_an_observation() {
    if test_data().is_none() {
        return;
    }
    let desk = Desk::new();
    desk.run("survey $DATA/data/solar/aia/20120719_flare $DATA/data/solar/iris/20170502_si_iv --method gaussian --out out");
    let rows = desk.rows("out/observations.csv");
    assert_has(&rows[0]["axes"], "channel 2");
    assert!(
        rows[1..].iter().all(|row| row["window"].len() > 3 && row["status"] == "scanned"),
        "{rows:?}"
    );
    assert!(rows.len() > 2);
    let survey = sunsift::Survey::open(&desk.path("out"), &Default::default()).unwrap();
    let flare = survey.events.iter().find(|event| event.observation == 0).unwrap();
    assert!(survey.card(flare).unwrap().curve.len() > 20, "an imager's card has a light curve");
}
