//! A scan that takes a while.

use egui_kittest::kittest::Queryable;

use crate::driver::Window;
use crate::support::Desk;

#[test]
fn a_map_fills_in_and_a_cancelled_scan_goes_on_to_the_same_run() {
    let desk = Desk::new();
    desk.run("demo series --size 24MB --out series.fits");
    desk.run("scan series.fits --out by-command");
    let mut window = Window::on(&desk, "series.fits");
    window.click("Expert settings");
    window.fill("Memory", "0.1");
    window.press(eframe::egui::Key::Enter);
    window.0.get_by_label("Find rare events").click();
    window.run_until(|window| window.text().contains("scored so far"));
    window.rect("log p map");
    window.click("Cancel");
    window.shows("to map the rare pixels");

    window.click("Find rare events");
    window.shows("lower is rarer");
    window.click("Save the run…");
    window.answer(&desk.path("by-window"), "Save");
    assert_eq!(desk.json("by-window/run.json")["settings"]["memory"], 100_000_000);
    for name in ["logp.fits", "events.csv"] {
        let [ours, theirs] = ["by-window", "by-command"]
            .map(|run| std::fs::read(desk.path(run).join(name)).unwrap());
        assert!(ours == theirs, "{name} differs");
    }
}

#[test]
fn a_first_look_is_on_show_while_the_flows_train() {
    let desk = Desk::new();
    desk.observe("cube.npy", 0, (0.3, 12.5));
    let mut window = Window::on(&desk, "cube.npy");
    window.click("Expert settings");
    // So that the training outlasts the test.
    window.fill("Epochs", "10000");
    window.press(eframe::egui::Key::Enter);
    window.0.get_by_label("Find rare events").click();
    window.run_until(|window| {
        window.text().contains("A first look") && window.0.query_by_label("log p map").is_some()
    });
    window.shows(": 4 pixels");
    window.click("Cancel");
    window.shows("to map the rare pixels");
}
