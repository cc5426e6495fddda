//! Figures, pixels and the methods text, from the window.

use eframe::egui::{Event, Key, Modifiers};

use crate::driver::Window;
use crate::support::{Desk, assert_has};

#[test]
fn the_command_draws_the_window_s_figure_again() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Find rare events");
    window.click_at(window.rect("Intensity map").center());
    window.0.event(Event::Zoom(2.0));
    window.click("Export figure…");
    window.shows("180 × ");
    window.click("88");
    window.shows("88 × ");
    window.click("Also save the numbers");
    window.answer(&desk.path("by-window.svg"), "Export");
    window.click("Save the run…");
    window.answer(&desk.path("run"), "Save");

    desk.run("figure run --kind overview --out again.svg --csv again.csv");
    assert!(desk.read("again.svg") == desk.read("by-window.svg"));
    assert!(desk.read("again.csv") == desk.read("by-window.csv"));
    let kept = &desk.json("run/figures.json")["figures"][0];
    assert!(kept["x"].is_object() && kept["pins"][1].is_object(), "{kept}");
}

#[test]
fn pixels_export_as_by_command_and_no_file_is_replaced_unasked() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --epochs 1 --members 1 --out run");
    desk.run("export run --family 2 --out by-command.npz");
    desk.write("by-window.npz", "mine");
    let mut window = Window::on(&desk, "run");
    window.click("Families");
    window.click("Family 2");
    window.click("Export pixels…");
    window.answer(&desk.path("by-window.npz"), "Export");
    assert_eq!(desk.read("by-window.npz"), "mine");
    window.click("Replace");
    assert_eq!(desk.array("by-window.npz"), desk.array("by-command.npz"));

    window.choose_from_menu("File", "Copy methods text");
    window.shows("Copied: We searched for rare events");
}

#[test]
fn a_screened_frame_exports_with_its_cells() {
    let desk = Desk::new();
    desk.run("demo frames --count 12 --size 256 --out frames");
    desk.run("screen frames --out screened");
    let mut window = Window::on(&desk, "screened");
    window.press(Key::End);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::E);
    window.settle();
    window.answer(&desk.path("by-window.svg"), "Export");
    assert_has(&desk.run("figure screened --kind cells --out again.svg"), "settings kept");
    assert!(desk.read("again.svg") == desk.read("by-window.svg"));
    desk.run("figure screened --kind cells --fresh --out worst.svg");
    assert!(desk.read("worst.svg") != desk.read("by-window.svg"));
}
