//! File systems that refuse locks or syncs, and machines with no desktop.
#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, UNIX_EPOCH};

use crate::small_cube;
use crate::support::{Desk, assert_has};

const SCAN: &str = "scan cube.npy --axes wav,y,x --method gaussian --out run";

/// Makes commands whose file system refuses this.
fn refusing<'a>(desk: &'a Desk, what: &'a str) -> impl Fn(&str) -> Command + 'a {
    desk.write("refusing.c", include_str!("../support/refusing.c"));
    desk.write_npy("cube.npy", small_cube().view().into_dyn());
    let compiler = ["-shared", "-fPIC", "refusing.c", "-o", "refusing.so"];
    assert!(
        Command::new("cc").args(compiler).current_dir(desk.path("")).status().unwrap().success()
    );
    move |words| {
        let mut command = desk.command(words);
        command.env("LD_PRELOAD", desk.path("refusing.so")).env("REFUSE", what);
        command
    }
}

/// Returns what it said on standard error.
fn succeeds(mut command: Command) -> String {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{command:?}: {said}");
    said
}

#[test]
fn both_jobs_and_a_survey_work_without_locks_even_after_a_kill() {
    let desk = Desk::with_archive();
    let command = refusing(&desk, "locks");
    desk.run("demo frames --count 4 --size 128 --out frames");
    desk.run("screen frames --out usual");
    for words in
        [SCAN, "mark run 1 interesting", "survey archive --out surveyed", "screen frames --out out"]
    {
        succeeds(command(words));
    }
    assert_eq!(desk.read("out/frames.csv"), desk.read("usual/frames.csv"));
    let left = desk.path("out/screening.sqlite.lock");
    fs::create_dir(&left).unwrap();
    File::open(&left).unwrap().set_modified(UNIX_EPOCH).unwrap();
    succeeds(command("screen frames --out out --labels frames/labels.csv"));
    assert!(
        !left.exists() && desk.rows("out/frames.csv").iter().all(|row| !row["label"].is_empty())
    );
}

#[test]
fn a_run_is_written_where_a_full_sync_is_refused() {
    let desk = Desk::new();
    let command = refusing(&desk, "sync");
    for words in [SCAN, "mark run 1 interesting", "figure run --out a.svg"] {
        succeeds(command(words));
    }
    assert_eq!(desk.rows("run/events.csv")[0]["mark"], "interesting");
}

#[test]
fn locks_hold_where_no_folder_or_file_for_appending_can_be_locked() {
    let desk = Desk::new();
    let command = refusing(&desk, "odd-locks");
    let hold = |name: &str| File::create(desk.path(name)).inspect(|it| it.lock().unwrap()).unwrap();
    desk.run("demo frames --count 4 --size 128 --out frames");
    desk.run("screen frames --out out");
    let _running = hold("out/.running");
    let refusal = command("screen frames --out out").output().unwrap().stderr;
    assert_has(&String::from_utf8_lossy(&refusal), "another Sunsift");

    desk.run(SCAN);
    let turn = hold("run/.sunsift-partial-lock");
    let mut marking = command("mark run 1 interesting").stdout(Stdio::null()).spawn().unwrap();
    std::thread::sleep(Duration::from_secs(1));
    assert!(marking.try_wait().unwrap().is_none());
    drop(turn);
    assert!(marking.wait().unwrap().success() && !desk.path("run/.sunsift-partial-lock").exists());
}

#[test]
fn looking_for_a_graphics_card_prints_no_error_without_a_desktop() {
    let desk = Desk::new();
    desk.write_npy("cube.npy", small_cube().view().into_dyn());
    let mut command = desk.command("scan cube.npy --axes wav,y,x --device gpu --out run");
    let output = command.env_remove("XDG_RUNTIME_DIR").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() || said.contains("graphics"), "{said}");
    assert!(!said.contains("XDG_RUNTIME_DIR"), "{said}");
}
