//! Regions, saved models and simulated events, from the window.

use eframe::egui::{Key, vec2};

use crate::driver::Window;
use crate::support::Desk;

impl Window {
    fn find_and_save(&mut self, desk: &Desk, name: &str) {
        self.click("Find rare events");
        self.click("Save the run…");
        self.fill("Path", desk.path(name).to_str().unwrap());
        self.click("Save");
    }
}

#[test]
fn a_drawn_region_and_a_saved_model_give_what_the_command_gives() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --epochs 1 --members 1 --out first");
    let mut window = Window::open(&desk, &[desk.path("spot.fits")], None);
    window.click("Method");
    window.click("A saved model…");
    window.fill("Path", desk.path("first/model.safetensors").to_str().unwrap());
    window.click("Use it");
    window.click("Region");
    window.click("Draw a rectangle");
    let map = window.rect("Intensity map");
    let corner = map.size() * vec2(0.2, 0.2);
    window.drag(map.center() - corner, map.center() + corner);
    window.shows("A rectangle");
    window.find_and_save(&desk, "by-window");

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
    let mut window = Window::open(&desk, &[desk.path("run")], None);
    window.shows("Nothing beyond chance");
    window.press(Key::N);
    window.shows("Candidate: ");
    window.click("Check against…");
    window.click("Simulated events…");
    window.fill("Path", desk.path("by-window.svg").to_str().unwrap());
    window.click("Export");
    desk.run("figure run --kind sensitivity --out again.svg");
    assert!(desk.read("again.svg") == desk.read("by-window.svg"));
}
