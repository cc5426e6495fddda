//! A run folder outlasts a full disk, a kill and a second process, and notices damage.

use std::fs;

use crate::small_cube;
use crate::support::{Desk, assert_has};

const SCAN: &str = "scan cube.npy --epochs 1 --out run";

fn desk_with_run() -> Desk {
    let desk = Desk::with_cube();
    desk.run(SCAN);
    desk.run("mark run 1 interesting --note mine");
    desk
}

fn files_in(desk: &Desk, folder: &str) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let paths = fs::read_dir(desk.path(folder)).unwrap().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        paths.filter_map(|path| Some((path.clone(), fs::read(path).ok()?))).collect();
    files.sort();
    files
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_the_earlier_run_whole() {
    let desk = Desk::new();
    desk.write_npy("cube.npy", crate::quiet_series(100).view().into_dyn());
    let scan = format!("{SCAN} --axes t,channel,y,x");
    desk.run(&scan);
    let before = files_in(&desk, "run");
    let again = format!("{scan} --seed 1 --views pixel --tail 25% --families 1");
    // A limit on a file's size, in blocks of 512 bytes, stops the model, the map and rare.csv.
    for blocks in [0, 600, 800] {
        let output = desk.limited(&format!("trap '' XFSZ; ulimit -f {blocks};"), &again);
        assert_eq!(output.status.code(), Some(1), "{blocks}");
        assert_has(&String::from_utf8_lossy(&output.stderr), "error: run: writing failed");
        assert!(files_in(&desk, "run") == before);
    }
    assert_has(&desk.run(&again), "85800 of 85800 pixels had been scored");
}

#[test]
fn a_kill_between_two_files_of_a_new_run_leaves_the_new_run() {
    let desk = desk_with_run();
    desk.write_npy("other.npy", (small_cube() + 1.0).view().into_dyn());
    desk.run("scan other.npy --epochs 1 --seed 1 --out new");
    for (path, bytes) in files_in(&desk, "new") {
        let name = path.file_name().unwrap().to_str().unwrap();
        let folder = if name == "logp.fits" { "run" } else { "run/.sunsift-arriving" };
        desk.write(&format!("{folder}/{name}"), bytes);
    }
    desk.write("run/.sunsift-arriving/new-data", "");
    desk.write("run/earlier-marks.json", "older");
    assert_eq!(desk.run("pixel run 3,4"), desk.run("pixel new 3,4"));
    desk.has_equal_runs(["run", "new"]);
    assert_eq!(desk.read("run/earlier-marks.json"), "older");
    assert_has(&desk.read("run/earlier-marks-2.json"), "mine");
}

#[test]
fn a_second_scan_is_turned_away_and_marks_made_at_once_are_all_kept() {
    let desk = Desk::with_cube();
    desk.run(&format!("{SCAN} --tail 2%"));
    let cube = sunsift::data::open(&[desk.path("cube.npy")], &Default::default()).unwrap();
    let _first = desk.workspace("run", &cube);
    desk.refuses(SCAN, "another scan is writing");
    std::thread::scope(|scope| {
        for (event, desk) in (1..=8).zip(std::iter::repeat(&desk)) {
            scope.spawn(move || desk.run(&format!("mark run {event} artefact")));
        }
    });
    assert_eq!(desk.events().iter().filter(|row| row["mark"] == "artefact").count(), 8);
}

#[test]
fn a_damaged_file_of_a_run_is_named() {
    let desk = desk_with_run();
    for name in ["run.json", "logp.fits", "marks.json", "model.safetensors", "sunsift-excerpt.npz"]
    {
        let path = format!("run/{name}");
        let whole = fs::read(desk.path(&path)).unwrap();
        let mut zeroed = whole.clone();
        zeroed[whole.len() / 2..][..8].fill(0);
        // The last third of so small a map is padding.
        let cuts = [0, 1, 3, 5].map(|eighths| whole[..whole.len() * eighths / 8].to_vec());
        for damaged in cuts.into_iter().chain((name != "model.safetensors").then_some(zeroed)) {
            desk.write(&path, damaged);
            desk.refuses("mark run 1 artefact", name);
        }
        desk.write(&path, whole);
    }
    assert_has(&desk.read("run/marks.json"), "interesting");
}

#[test]
fn a_map_that_can_no_longer_be_read_is_an_error() {
    let desk = desk_with_run();
    let run = sunsift::rare::Run::open_events(&desk.path("run"), &Default::default()).unwrap();
    fs::File::create(desk.path("run/logp.fits")).unwrap();
    assert_has(&run.scan.map.at(crate::ODD).unwrap_err().to_string(), "logp.fits");
}

#[test]
fn tables_that_were_edited_or_deleted_do_not_change_the_run() {
    let desk = desk_with_run();
    let events = desk.read("run/events.csv");
    desk.write("run/events.csv", "event;x;y\n");
    fs::remove_file(desk.path("run/rare.csv")).unwrap();
    desk.run("mark run 1 artefact");
    desk.run("mark run 1 interesting");
    assert_eq!(desk.read("run/events.csv"), events);

    // With no excerpt either, the input gives the tail again.
    fs::remove_file(desk.path("run/sunsift-excerpt.npz")).unwrap();
    desk.rename("cube.npy", "away/other.npy");
    desk.refuses("methods run", "rare.csv");
    desk.rename("away/other.npy", "cube.npy");
    desk.run("locate run cube.npy");
    assert_eq!((desk.read("run/events.csv"), desk.rarest()), (events, crate::ODD));
}

#[test]
fn values_beyond_float32_are_refused_as_such() {
    let desk = Desk::new();
    for (unit, cause) in [
        (1e-43, "another unit"),
        (1e-60, "another unit"),
        (1e35, "another unit"),
        (1e60, "too large"),
    ] {
        let values = small_cube().mapv(|value| f64::from(value) * unit);
        desk.write("cube.npy", crate::support::npy(values.view().into_dyn()));
        desk.refuses(&format!("{SCAN} --axes wav,y,x"), cause);
    }
}
