//! Reading off what an event is: the list's measures, a stare's map, and a context image.

use eframe::egui::{Key, Modifiers, Role};
use egui_kittest::kittest::Queryable;
use ndarray::Array3;

use crate::driver::{Window, graphics};
use crate::support::{Desk, Row, test_data};

fn velocity(row: &Row) -> f32 {
    row["velocity_km_s"].parse().unwrap()
}

#[test]
fn the_list_sorts_and_filters_and_follows_the_rest_wavelength() {
    let desk = Desk::new();
    desk.run("demo sunspot --out cube.fits");
    desk.run("scan cube.fits --method gaussian --rest 6301.5 --out run");
    let mut events = desk.rows("run/events.csv");
    events.retain(|row| !row["velocity_km_s"].is_empty());
    events.sort_by(|a, b| velocity(b).total_cmp(&velocity(a)));
    let mut window = Window::on(&desk, "run");
    let whole = window.rect("log p map");
    window.choose("Measure", "Velocity");
    window.click("Largest");
    window.fill("From", &format!("{}", (velocity(&events[2]) + velocity(&events[3])) / 2.0));
    window.press(Key::Enter);
    window.press(Key::Escape);
    window.shows("3 of ");
    let rows = Vec::from_iter(
        events[..3].iter().map(|row| window.rect(&format!("Go to event {}", row["event"]))),
    );
    assert!(rows.is_sorted_by_key(|row| row.top() as i32));

    window.click(&format!("Go to event {}", events[0]["event"]));
    window.press(Key::N);
    window.shows(&format!("Event {}\n", events[1]["event"]));
    window.shows(&format!("Velocity {:+.1} km/s", velocity(&events[1])));
    assert!(window.rect("log p map").area() > whole.area(), "it zooms in, and so fills the panel");

    window.click("Options");
    window.fill("Rest wavelength", "6301.521");
    window.press(Key::Enter);
    window.press(Key::Escape);
    let mut after = desk.rows("run/events.csv");
    after.retain(|row| row["event"] == events[0]["event"]);
    assert!((velocity(&events[0]) - velocity(&after[0]) - 1.0).abs() < 0.01);
    window.click("Show all");
    window.press(Key::Questionmark);
    window.shows("[\nPrevious frame");
}

#[test]
fn a_stare_and_a_narrow_raster_fill_their_panels() {
    let cube = Array3::from_shape_fn((8, 200, 5), |(step, y, at)| {
        ((step * 37 + y * y + at * 11) % 53) as f32
    });
    for axes in ["x,y,wav", "t,y,wav"] {
        let desk = Desk::new();
        desk.write_npy("cube.npy", cube.view().into_dyn());
        desk.run(&format!("scan cube.npy --axes {axes} --method gaussian --out run"));
        let mut window = Window::on(&desk, "run");
        let map = window.rect("Intensity map");
        assert!(map.width() > 250.0 && map.height() > 250.0, "{map}");
        window.click_at(map.lerp_inside([0.2, 0.498]));
        window.click_at(map.lerp_inside([0.8, 0.498]));
        window.press(Key::ArrowRight);
        window.shows("━ 7, 100 ×");
        window.shows("━ 1, 10");
    }
}

#[test]
fn an_iris_folder_offers_its_slit_jaws_and_a_film() {
    let (Some(data), Some(graphics), desk) = (test_data(), graphics(), Desk::new()) else { return };
    for folder in ["20210905_sit_and_stare", "20210905_slit_jaws"] {
        desk.copy(&data.join("data/solar/iris").join(folder), "iris");
    }
    desk.run("scan iris --range 1400..1405 --method gaussian --out run");
    let mut window = Window::open(&desk, &[desk.path("run")], Some(graphics));
    window.choose("Map", "Slit-jaw 2796");
    window.choose("Plot", "Spectrogram");
    window.click_at(window.rect("log p map").lerp_inside([0.001, 0.5]));
    window.shows("00:18:52 UT");
    let (image, picture) = (window.rect("Context image"), window.0.render().unwrap());
    let greys = (image.top() as u32..image.bottom() as u32)
        .map(|y| picture[(image.center().x as u32 - 40, y)][0]);
    assert!(std::collections::BTreeSet::from_iter(greys).len() > 15, "the image is drawn");
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::E);
    window.settle();
    window.0.get_by_role_and_label(Role::Button, "GIF").click();
    window.settle();
    window.shows("A film of 187 frames");
    window.press(Key::Escape);

    window.choose("Map", "Context image…");
    window.answer(&data.join("data/solar/xrt"), "Show it");
    window.shows("another part of the Sun");

    // A colleague has the run alone.
    window.choose("Map", "Slit-jaw 1400");
    window.run_until(|_| desk.read("run/view.json").contains("SJI_1400"));
    drop(window);
    std::fs::remove_dir_all(desk.path("iris")).unwrap();
    let mut window = Window::on(&desk, "run");
    window.press(Key::N);
    assert!(["Intensity map", "Spectrum plot"].iter().all(|name| window.rect(name).is_positive()));
}
