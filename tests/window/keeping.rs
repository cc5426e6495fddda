//! The window loses no work: to a close, a crash, a command beside it, or a folder that moves.

use eframe::egui::{Event, Key, Modifiers};
use egui_kittest::kittest::Queryable;
use sunsift::data;
use sunsift::density::FitSettings;
use sunsift::job::{Progress, Shard};
use sunsift::rare::{Draft, Filling, ModelSource, Replace, Run, ScanSettings, Workspace};

use crate::driver::Window;
use crate::explore::{FIRST_PIN, desk_with_run};
use crate::support::{Desk, Row, pixel_of};

impl Window {
    fn close(&mut self) {
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::W);
        self.0.run_steps(3);
    }
}

fn marks(desk: &Desk, run: &str) -> Vec<String> {
    let text = |row: Row| format!("{} {}", row["mark"], row["note"]).trim().to_owned();
    let rows = desk.rows(&format!("{run}/events.csv")).into_iter();
    rows.map(text).filter(|text| !text.is_empty()).collect()
}

fn drafts(desk: &Desk) -> usize {
    let entries = std::fs::read_dir(desk.path("demo/unsaved")).unwrap();
    entries.filter(|entry| entry.as_ref().unwrap().path().is_dir()).count()
}

#[test]
fn a_run_without_its_input_shows_its_events_and_takes_marks() {
    let desk = desk_with_run();
    let cube = data::open(&[desk.path("spot.fits")], &Default::default()).unwrap();
    let second = cube.spectra(pixel_of(&desk.rows("run/events.csv")[1])).unwrap();
    std::fs::remove_file(desk.path("spot.fits")).unwrap();
    let mut window = Window::on(&desk, "run");
    window.rect("Intensity map");
    window.press(Key::N);
    window.draws("Spectrum plot", FIRST_PIN, &second.row(0).to_vec());
    window.press(Key::I);
    assert_eq!(marks(&desk, "run"), ["interesting"]);

    let histogram = window.rect("Histogram of log p");
    window.click_at(histogram.lerp_inside([0.9, 0.5]));
    window.shows("72 rare pixels");
    window.click_at(window.rect("log p map").lerp_inside([0.02, 0.02]));
    window.shows("its values need the input");
    window.choose("Plot", "Why rare");
    for tab in ["Scatter", "Families", "Similar", "Export figure…"] {
        window.click(tab);
    }
    window.answer(&desk.path("overview.svg"), "Export");
    assert!(desk.read("overview.svg").contains("Quiet Sun"));
    window.click("Save the run…");
    window.answer(&desk.path("copy"), "Save");
    for run in ["run", "copy"] {
        desk.run(&format!("export {run} --out {run}.npz"));
    }
    assert_eq!(desk.array("copy.npz"), desk.array("run.npz"));
}

#[test]
fn an_early_run_opens_with_its_check_and_no_input() {
    let desk = Desk::with_stored_work(2);
    std::fs::remove_file(desk.path("simulated-eis.data.h5")).unwrap();
    let mut window = Window::on(&desk, "run-eis");
    for part in ["18 rare pixels in 10 events", "model-labelled: the planted knot", "found too"] {
        window.shows(part);
    }
    window.click("Compare");
    window.shows("The tails overlap");
    assert!(window.0.query_by_label("Dismiss").is_none(), "{}", window.text());
}

#[test]
fn an_input_that_reads_differently_is_offered_for_a_new_scan_that_keeps_the_marks() {
    let desk = desk_with_run();
    desk.run("mark run 1 interesting --note mine");
    let mut bytes = desk.bytes("spot.fits");
    let middle = bytes.len() / 8 * 4;
    bytes[middle..][..4].copy_from_slice(&9e4f32.to_be_bytes());
    desk.write("spot.fits", bytes);
    let mut window = Window::on(&desk, "run");
    window.shows("reads differently");
    window.click("Open it for a new scan");
    window.click("Find rare events");
    window.click("Save the run…");
    window.click("Save");
    window.click("Replace");
    assert_eq!(marks(&desk, "run"), ["interesting mine"]);
    desk.run("pixel run 3,4");
}

#[test]
fn a_note_from_a_command_outlasts_a_click_and_comes_into_view() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "run");
    window.click("Go to event 4");
    desk.run("mark run 4 interesting --note X");
    window.click("✕ Artefact");
    assert_eq!(marks(&desk, "run"), ["artefact X"]);

    desk.run("mark run 4 --note later");
    window.0.event(Event::WindowFocused(true));
    window.settle();
    window.shows("later");
}

#[test]
fn marks_in_no_event_and_marks_that_conflict_are_in_view() {
    let desk = desk_with_run();
    let rare = desk.rows("run/rare.csv");
    let other = rare.iter().filter(|row| row["event"] == "1").map(pixel_of).next_back().unwrap();
    desk.run("mark run 1 interesting --note good");
    desk.run(&format!("mark run {},{} artefact --note bad", other.x, other.y));
    desk.run("mark run 3,4 --note aside");
    let mut window = Window::on(&desk, "run");
    ["2 marks conflict", "good", "bad"].iter().for_each(|part| window.shows(part));
    window.fill("Note on the event", "third");
    window.click(&format!("The mark at {}, {}", other.x, other.y));
    window.click("★ Interesting");
    assert!(!window.text().contains("conflict"));

    window.click("Go to the mark at 3, 4");
    window.shows("aside");
    window.click("✕ Artefact");
    assert_eq!(marks(&desk, "run"), ["interesting good | bad | third", "artefact aside"]);
}

#[test]
fn closing_asks_before_it_stops_a_scan() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Expert settings");
    window.fill("Epochs", "10000");
    window.press(Key::Enter);
    window.0.get_by_label("Find rare events").click();
    window.0.run_steps(3);
    for (answer, outcome) in [("Keep scanning", "Cancel"), ("Stop it", "Try a simulated sunspot")] {
        window.close();
        window.0.get_by_label(answer).click();
        window.0.run_steps(3);
        window.shows(outcome);
    }
}

#[test]
fn a_scan_that_was_stopped_goes_on() {
    let (desk, progress) = (desk_with_run(), Progress::default());
    let cube = data::open(&[desk.path("spot.fits")], &Default::default()).unwrap();
    let (draft, _) = Draft::claim(&desk.path("demo/unsaved"), &cube, &progress).unwrap();
    let model = ModelSource::Train(FitSettings { epochs: Some(1), seed: 5, ..Default::default() });
    let workspace =
        Workspace::claim(draft.folder(), &cube, Shard::WHOLE, Replace::Nothing, &progress);
    let settings = ScanSettings { model, ..Default::default() };
    workspace
        .unwrap()
        .score(&cube, &settings, Default::default(), &Filling::default(), &progress)
        .unwrap();
    let state = std::fs::read_to_string(draft.folder().join("sunsift-part/state.json")).unwrap();
    let stopped: serde_json::Value = serde_json::from_str(&state).unwrap();
    drop(draft);

    let mut window = Window::on(&desk, "spot.fits");
    window.shows("was stopped");
    window.click("Find rare events");
    window.click("Save the run…");
    window.answer(&desk.path("resumed"), "Save");
    let [then, now] = [&stopped["run"], &desk.json("resumed/run.json")]
        .map(|run| run["seconds"]["train"].as_f64().unwrap());
    assert!((then - now).abs() < 1e-12, "it was trained again");
    assert_eq!(drafts(&desk), 0);
}

#[test]
fn a_scan_and_its_marks_outlast_a_crash_until_they_are_discarded() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Find rare events");
    window.fill("Note on the event", "before the crash");
    drop(window);
    Window::open(&desk, &[], None).shows("a scan that is not saved");

    let mut window = Window::on(&desk, "spot.fits");
    [" rare pixels in", "before the crash", "Not saved"].iter().for_each(|part| window.shows(part));
    window.close();
    window.click("Discard it");
    assert_eq!(drafts(&desk), 0);
    Window::on(&desk, "spot.fits").shows("Click “Find rare events”");
}

#[test]
fn a_new_scan_of_a_saved_run_leaves_an_unsaved_one_of_its_input_alone() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Find rare events");
    window.fill("Note on the event", "before the crash");
    drop(window);

    let mut window = Window::on(&desk, "run");
    window.click("Find rare events");
    window.close();
    window.click("Discard it");
    Window::on(&desk, "spot.fits").shows("before the crash");
}

#[test]
fn a_run_among_the_drafts_is_scanned_in_a_second_window_and_forgotten_once_discarded() {
    let (desk, progress) = (desk_with_run(), Progress::default());
    let run = Run::open(&desk.path("run"), &progress).unwrap();
    std::fs::create_dir_all(desk.path("demo/unsaved")).unwrap();
    let left = [Draft::leave(&desk.path("demo/unsaved"), &run, &progress).unwrap()];
    let mut first = Window::open(&desk, &left, None);
    first.shows("not saved yet");

    let mut second = Window::open(&desk, &left, None);
    second.click("Find rare events");
    second.shows("Not saved");
    drop(second);

    first.close();
    first.click("Discard it");
    assert!(!first.text().contains("a scan that is not saved"), "{}", first.text());
}

#[test]
fn a_held_key_marks_an_event_once() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "run");
    for _ in 0..2 {
        window.key_down(Key::I);
        window.settle();
    }
    assert_eq!(marks(&desk, "run"), ["interesting"]);
}

#[test]
fn an_earlier_run_is_replaced_only_when_asked_and_its_marks_join_the_new_ones() {
    let desk = desk_with_run();
    desk.run("scan spot.fits --method gaussian --out run");
    desk.run("mark run 3,4 interesting --note earlier");
    let earlier = desk.bytes("run/logp.fits");
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Find rare events");
    window.press(Key::X);
    window.close();
    window.settle();
    window.answer(&desk.path("run"), "Save");
    window.shows("holds an earlier run");
    assert!(desk.bytes("run/logp.fits") == earlier);
    window.click("Replace");
    window.shows("Try a simulated sunspot");
    assert!(desk.bytes("run/logp.fits") != earlier);
    assert_eq!(marks(&desk, "run"), ["artefact", "interesting earlier"]);
}

#[test]
fn keys_that_come_together_with_enter_count() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "run");
    window.click("Save the run…");
    window.fill("Path", desk.path("co").to_str().unwrap());
    let modifiers = Modifiers::NONE;
    let enter =
        Event::Key { key: Key::Enter, physical_key: None, pressed: true, repeat: false, modifiers };
    window.0.input_mut().events.extend([Event::Text("py".to_owned()), enter]);
    window.settle();
    assert!(desk.path("copy/run.json").exists());
}

#[test]
fn a_window_that_cannot_keep_its_scans_says_so() {
    let desk = desk_with_run();
    desk.write("demo/unsaved", "a file in the folder's place");
    Window::on(&desk, "spot.fits").shows("a crash would lose");
}

#[test]
fn a_folder_that_is_renamed_is_asked_for_and_not_made_again() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "run");
    desk.rename("run", "renamed");
    window.press(Key::I);
    window.shows("Where is the run now?");
    assert!(!desk.path("run").exists() && !window.text().contains("--"));
    window.answer(&desk.path("renamed"), "Save");
    window.press(Key::N);
    window.press(Key::X);
    assert_eq!(marks(&desk, "renamed"), ["interesting", "artefact"]);
    assert!(!desk.path("run").exists());
}

#[test]
fn enter_saves_a_run_though_its_path_has_no_focus() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Find rare events");
    window.click("Save the run…");
    window.fill("Path", desk.path("spot-run").to_str().unwrap());
    window.click("The folder gets the map as FITS, the lists as CSV, and the model.");
    assert!(!desk.path("spot-run").exists());
    window.press(Key::Enter);
    assert!(desk.path("spot-run/run.json").exists());
}
