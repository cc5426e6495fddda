//! Regions, saved models and simulated events, from the window.

use eframe::egui::{Key, vec2};

use crate::driver::Window;
use crate::support::Desk;

#[test]
fn a_drawn_region_and_a_saved_model_give_what_the_command_gives() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --epochs 1 --members 1 --out first");
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Expert settings");
    window.click("Method");
    window.click("A saved model…");
    window.answer(&desk.path("first/model.safetensors"), "Use it");
    window.click("Region");
    window.click("Draw a rectangle");
    let map = window.rect("Intensity map");
    let corner = map.size() * vec2(0.2, 0.2);
    window.drag(map.center() - corner, map.center() + corner);
    window.shows("A rectangle");
    window.click("Find rare events");
    window.click("Save the run…");
    window.answer(&desk.path("by-window"), "Save");

    let area = &desk.json("by-window/run.json")["settings"]["area"];
    let [x, y] = ["x", "y"].map(|axis| format!("{}..{}", area[axis][0], area[axis][1]));
    assert!(area["x"][0].as_u64().unwrap().abs_diff(90) <= 2, "{area}");
    desk.run(&format!("scan spot.fits --model first/model.safetensors --x {x} --y {y} --out run"));
    assert_eq!(desk.read("by-window/events.csv"), desk.read("run/events.csv"));
}

#[test]
fn the_list_says_what_is_beyond_chance_and_what_would_have_been_missed() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --x 0..39 --y 0..39 --members 1 --out run");
    let mut window = Window::on(&desk, "run");
    window.shows("Nothing beyond chance");
    window.press(Key::N);
    window.shows("Candidate (");
    window.click("Check against…");
    window.click("Simulated events, for the sensitivity…");
    window.answer(&desk.path("by-window.svg"), "Export");
    desk.run("figure run --kind sensitivity --out again.svg");
    assert!(desk.read("again.svg") == desk.read("by-window.svg"));
}
