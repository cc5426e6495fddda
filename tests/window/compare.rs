//! The Compare view, and the plots whose points are pixels.

use eframe::egui::{Event, Key, Modifiers, vec2};

use crate::driver::Window;
use crate::support::Desk;

#[test]
fn a_check_shows_the_command_s_numbers_and_is_there_the_next_day() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --epochs 1 --members 1 --out run");
    let mut window = Window::on(&desk, "run");
    window.click("Check against…");
    window.click("One wavelength");

    let kept = "run/checks/spline-seed0-features1";
    let numbers: serde_json::Value =
        serde_json::from_str(&desk.run(&format!("compare run {kept} --json"))).unwrap();
    let (against, events) = (&numbers["against"][0], &numbers["against"][0]["events"]);
    let overlap = format!("overlap by {:.0} %", 100.0 * against["overlap"].as_f64().unwrap());
    window.shows(&overlap);
    let found = events.as_array().unwrap().iter().filter(|event| event["found"] == "yes").count();
    window.shows(&format!("B finds {found} of"));
    window.shows(&format!(", rank {}", events[0]["rank"]));

    let before = window.rect("Map of A");
    window.click_at(window.rect("Map of B").center());
    window.shows(" in A, ");
    window.0.event(Event::Zoom(3.0));
    window.settle();
    assert!(window.rect("Map of A").area() > before.area());
    assert_eq!(window.rect("Map of A").size(), window.rect("Map of B").size());

    window.0.key_press_modifiers(Modifiers::COMMAND, Key::E);
    window.settle();
    window.answer(&desk.path("by-window.svg"), "Export");
    desk.run(&format!("figure run {kept} --out again.svg"));
    assert!(desk.read("again.svg") == desk.read("by-window.svg"));

    let mut next_day = Window::on(&desk, "run");
    next_day.click("Compare");
    next_day.shows(&overlap);
    next_day.click("Remove the check against 1 wavelength");
    next_day.rect("Intensity map");
    assert!(desk.path(kept).is_dir());
}

#[test]
fn a_saved_run_must_be_on_the_same_grid_and_points_lead_to_their_pixels() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    desk.run("demo series --out series.fits");
    desk.run("scan spot.fits --epochs 1 --members 1 --out run");
    desk.run("scan series.fits --method gaussian --out other");
    let mut window = Window::on(&desk, "run");
    for folder in ["other", "run"] {
        window.click("Check against…");
        window.click("A saved run…");
        window.answer(&desk.path(folder), "Check");
        window.shows(if folder == "run" { "overlap by 100 %" } else { "another grid" });
    }

    window.press(Key::Backspace);
    let plot = window.rect("Ranks in B against ranks in A");
    // The axes have a margin of 4 % on each side.
    window.click_at(plot.left_bottom() + plot.size() * vec2(1.0, -1.0) * (0.04 / 1.08));
    window.shows("rank 1 in A, 1 in B");
    window.press(Key::V);
    window.click("Scatter");
    window.shows("of the rare pixels are among the");
}
