//! The Gallery view of a survey.

use eframe::egui::Key;
use egui_kittest::kittest::Queryable;

use crate::driver::Window;
use crate::support::Desk;

fn listed(window: &Window) -> Vec<String> {
    use egui_kittest::kittest::NodeT;
    let cards = window.0.query_all_by_label_contains("Event 1 of ");
    cards.map(|card| card.accesskit_node().label().unwrap().replace("Event 1 of ", "")).collect()
}

#[test]
fn events_are_marked_by_key_filtered_matched_and_opened_in_their_runs() {
    let desk = Desk::with_archive();
    desk.run("survey archive --axes y,x,wav --out out");
    let column = |name: &str| {
        Vec::from_iter(desk.rows("out/catalogue.csv").iter().map(|row| row[name].clone()))
    };
    let (mut window, names) = (Window::on(&desk, "out"), column("observation"));
    window.shows("Not scanned: 2");
    assert_eq!(listed(&window), names);

    [Key::I, Key::ArrowRight, Key::X].into_iter().for_each(|key| window.press(key));
    assert_eq!(column("mark"), ["interesting", "", "artefact", "", "", ""]);
    assert_eq!(desk.rows(&format!("out/runs/{}/events.csv", names[0]))[0]["mark"], "interesting");
    window.pick("Mark", "Artefacts");
    assert_eq!(listed(&window), [names[2].clone()]);

    window.press(Key::S);
    let alike = listed(&window);
    assert!(
        alike[0] == names[2] && alike[1..3].iter().all(|name| name[..3] == names[2][..3]),
        "{alike:?}"
    );

    window.click(&format!("Event 1 of {}", alike[1]));
    window.shows("lower is rarer");
    window.press(Key::I);
    window.click("◀ Survey");
    assert_eq!(listed(&window), alike);
    let place = names.iter().position(|name| *name == alike[1]).unwrap();
    assert_eq!(column("mark")[place], if place == 0 { "" } else { "interesting" });
    window.press(Key::Escape);
    assert_eq!(listed(&window), names);
}

#[test]
fn a_folder_of_observations_is_surveyed_as_the_command_does() {
    let desk = Desk::new();
    (0..2).for_each(|seed| desk.observe(&format!("archive/{seed}.npy"), seed, (0.3, 12.5)));
    desk.run("survey archive --out by-command");
    let mut window = Window::on(&desk, "archive");
    window.click("Survey them all…");
    window.answer(&desk.path("by-window"), "Survey");
    window.shows("of 2 observations");
    assert_eq!(desk.read("by-window/catalogue.csv"), desk.read("by-command/catalogue.csv"));
}
