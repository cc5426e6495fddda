//! The Explore view.

use eframe::egui::{Color32, Key, Modifiers, Pos2, Shape, epaint::ColorMode, vec2};
use egui_kittest::kittest::Queryable;
use ndarray::Array3;
use sunsift::data::{self, Cube, OpenOptions, Pixel};

use crate::driver::{Window, graphics};
use crate::support::{Desk, pixel_of, test_data};

pub const FIRST_PIN: Color32 = Color32::from_rgb(0xf2, 0x54, 0x4b);
const SECOND_FAMILY: Color32 = Color32::from_rgb(0x94, 0x67, 0xf0);

impl Window {
    fn point_on(&self, map: &str, cube: &Cube, Pixel { x, y, .. }: Pixel) -> Pos2 {
        let (rect, extent) = (self.rect(map), cube.extent());
        let share =
            vec2((x as f32 + 0.5) / extent.width as f32, (y as f32 + 0.5) / extent.height as f32);
        rect.left_bottom() + share * rect.size() * vec2(1.0, -1.0)
    }

    /// Checks that the line of this colour in the plot is `values`, scaled to the plot.
    #[track_caller]
    pub fn draws(&self, plot: &str, colour: Color32, values: &[f32]) {
        let plot = self.rect(plot);
        let line = self.shapes().into_iter().find_map(|shape| match shape {
            Shape::Path(path) if path.stroke.color == ColorMode::Solid(colour) => {
                path.points.iter().all(|&point| plot.contains(point)).then_some(path.points)
            }
            _ => None,
        });
        let heights: Vec<_> = line.expect("a line of that colour").iter().map(|p| -p.y).collect();
        let unit = |values: &[f32]| -> Vec<_> {
            let low = values.iter().copied().fold(f32::MAX, f32::min);
            let high = values.iter().copied().fold(f32::MIN, f32::max);
            values.iter().map(|value| (value - low) / (high - low)).collect()
        };
        assert_eq!(heights.len(), values.len());
        for (drawn, wanted) in unit(&heights).into_iter().zip(unit(values)) {
            assert!((drawn - wanted).abs() < 1e-3, "{heights:?} is not {values:?}");
        }
    }
}

/// Trains, clicks the rarest pixel and picks a family, checking all against the command's results.
fn explore_as_the_command_does(desk: &Desk, file: &str) {
    desk.run(&format!("scan {file} --out by-command"));
    let path =
        desk.command(file).get_args().map(|path| desk.path("").join(path)).collect::<Vec<_>>();
    let cube = data::open(&path, &OpenOptions::default()).unwrap();
    let mut window = Window::open(desk, &path, None);
    window.click("Find rare events");
    window.shows("Held out");
    window.press(Key::Backspace);

    let rare = desk.rows("by-command/rare.csv");
    let rarest = pixel_of(&rare[0]);
    window.click_at(window.point_on("log p map", &cube, rarest));
    window.shows(&format!("x {}, y {} ", rarest.x, rarest.y));
    window.shows(&format!("event 1, family {}", rare[0]["family"]));
    window.draws("Spectrum plot", FIRST_PIN, &cube.spectra(rarest).unwrap().row(0).to_vec());

    window.click("Families");
    window.click("Family 2");
    window.press(Key::M);
    let members: Vec<_> = rare.iter().filter(|row| row["family"] == "2").map(pixel_of).collect();
    let sum =
        members.iter().map(|&pixel| cube.spectra(pixel).unwrap()).reduce(|a, b| a + b).unwrap();
    window.shows(&format!("{} pixels", members.len()));
    window.draws("Spectrum plot", SECOND_FAMILY, &sum.row(0).to_vec());

    window.click("Save the run…");
    window.answer(&desk.path("by-window"), "Save");
    for name in ["logp.fits", "rare.csv", "events.csv", "families.csv", "model.safetensors"] {
        let [ours, theirs] = ["by-window", "by-command"]
            .map(|run| std::fs::read(desk.path(run).join(name)).unwrap());
        assert!(ours == theirs, "{name} differs");
    }
}

pub fn desk_with_run() -> Desk {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.fits");
    desk.run("scan spot.fits --members 1 --views pixel --tail 0.1% --out run");
    desk
}

#[test]
fn a_simulated_sunspot_is_explored_from_end_to_end() {
    let desk = Desk::new();
    desk.run("demo sunspot --out spot.npz");
    explore_as_the_command_does(&desk, "spot.npz");
}

#[test]
fn the_hinode_sunspot_is_explored_from_end_to_end() {
    if test_data().is_some() {
        explore_as_the_command_does(&Desk::new(), "$DATA/data/hinode/hinode_data.npz");
    }
}

#[test]
fn the_start_page_leads_to_the_planted_events() {
    let desk = Desk::new();
    let mut window = Window::open(&desk, &[], None);
    window.click("Try a simulated sunspot");
    window.shows("Simulated by Sunsift");
    window.click("Find rare events");
    window.shows("events beyond chance");
    window.shows("227, 58");
}

#[test]
fn the_loss_plots_live_and_a_cancelled_scan_leaves_nothing() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Expert settings");
    window.fill("Epochs", "300");
    window.press(Key::Enter);
    window.0.get_by_label("Find rare events").click();
    window.run_until(|window| window.text().contains("Held out"));
    window.click("Cancel");
    window.shows("Click “Find rare events”");
    assert!(!window.text().contains("Held out"));
}

#[test]
fn dragging_the_threshold_changes_the_tail_and_the_run_folder() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "run");
    window.shows("72 rare pixels");
    let histogram = window.rect("Histogram of log p");
    window.drag(histogram.center(), histogram.lerp_inside([0.92, 0.5]));
    let text = window.text();
    let count = text.lines().find_map(|line| line.split_once(" rare pixels in")).unwrap().0;
    assert!(count.parse::<usize>().unwrap() > 72, "{count}");
    assert_eq!(desk.rows("run/rare.csv").len().to_string(), count);
    window.click("Auto");
    assert_eq!(desk.json("run/run.json")["settings"]["tail"], "chance");
}

#[test]
fn the_view_comes_back_and_merely_looking_writes_nothing() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "run");
    assert!(!desk.path("run/view.json").exists());
    window.click_at(window.rect("Intensity map").center());
    window.0.event(eframe::egui::Event::Zoom(3.0));
    window.press(Key::Period);
    window.click("Options");
    window.click("Draw it");
    window
        .drag(window.rect("log p map").center(), window.rect("log p map").lerp_inside([0.8, 0.7]));
    window.click("Families");
    window.0.remove_cursor();
    window.settle();
    assert!(desk.json("run/view.json")["quiet_area"].is_object());
    assert_eq!(Window::on(&desk, "run").text(), window.text());
}

#[test]
fn an_unsaved_scan_is_not_closed_unasked() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "spot.fits");
    window.click("Find rare events");
    for (answer, outcome) in
        [("Cancel", " rare pixels in"), ("Discard it", "Try a simulated sunspot")]
    {
        window.0.key_press_modifiers(Modifiers::COMMAND, Key::W);
        window.settle();
        window.click(answer);
        window.shows(outcome);
    }
}

#[test]
fn events_are_stepped_through_marked_and_found_again() {
    let desk = desk_with_run();
    let mut window = Window::on(&desk, "run");
    window.press(Key::N);
    window.shows("event 2, family");
    window.press(Key::X);
    window.fill("Note on the event", "dust, I think");
    let last = desk.rows("run/events.csv").pop().unwrap();
    assert_eq!(
        ["event", "mark", "note"].map(|column| &last[column][..]),
        ["2", "artefact", "dust, I think"]
    );

    let mut window = Window::on(&desk, "run");
    assert!(window.rect("Go to event 2").top() > window.rect("Go to event 7").top());
    window.click("Go to event 2");
    window.shows("dust, I think");
    window.choose("Plot", "Why rare");
    window.shows("σ at 6301.");
    window.click("Find similar");
    window.click("Similar pixel 1");
    window.shows("rarer than 99.9");
}

#[test]
fn a_series_is_scanned_by_windows_and_followed_in_time() {
    let desk = Desk::new();
    let mut window = Window::open(&desk, &[], None);
    window.click("Try a simulated series");
    window.click("Sample");
    window.click("Window in time");
    window.click("Find rare events");
    let path = desk.path("demo/simulated-series.fits");
    let cube = data::open(&[path], &OpenOptions::default()).unwrap();
    let planted =
        sunsift::demo::series::Series::simulate(0).points.into_iter().map(|point| point.centre);
    let text = window.text();
    let mut pinned = planted
        .filter(|Pixel { t, y, x }| text.contains(&format!("x {x}, y {y}   ·   frame {t} ")));
    let peak = pinned.next().expect("the first event is a planted one");
    let curve: Vec<_> =
        (0..60).map(|t| cube.spectra(Pixel { t, ..peak }).unwrap()[(0, 0)]).collect();
    window.draws("Light curve plot", FIRST_PIN, &curve);

    window.press(Key::CloseBracket);
    window.shows(&format!("frame {} ", peak.t + 1));
    window.click("Over time");
    window.click_at(window.rect("log p against time").center());
    assert!(["frame 29 ", "frame 30 "].iter().any(|frame| window.text().contains(frame)));
}

#[test]
fn a_run_whose_input_moved_is_told_where_it_is_and_knows_another_file() {
    let desk = desk_with_run();
    std::fs::rename(desk.path("spot.fits"), desk.place("elsewhere/moved.fits")).unwrap();
    desk.run("demo sunspot --out other.fits --seed 5");
    for (file, outcome) in
        [("other.fits", "other.fits: "), ("elsewhere/moved.fits", "Find rare events")]
    {
        let mut window = Window::on(&desk, "run");
        window.click("Find the input…");
        window.answer(&desk.path(file), "Open");
        window.shows(outcome);
    }
    desk.run("pixel run 3,4");
}

#[test]
fn axes_that_cannot_be_told_are_asked_for() {
    let desk = Desk::new();
    let values = Array3::from_shape_fn((20, 21, 22), |(a, b, c)| {
        ((a * 7919 + b * 104_729 + c * 31).pow(2) % 1009) as f32
    });
    desk.write_npy("noise.npy", values.view().into_dyn());
    let mut window = Window::on(&desk, "noise.npy");
    window.shows("Can't tell which axis");
    for (axis, name) in
        [("Axis 1, of 20", "y"), ("Axis 2, of 21", "Wavelength"), ("Axis 3, of 22", "x")]
    {
        window.click(axis);
        window.click(name);
    }
    window.click("Open");
    window.shows("y 20 × wav 21 × x 22");
}

#[test]
fn a_wrong_file_is_explained_and_leaves_the_page_usable() {
    let desk = Desk::new();
    desk.write("заметки.fits", "just text");
    let mut window = Window::on(&desk, "заметки.fits");
    window.shows("заметки.fits: this is not a");
    window.click("Dismiss");
    window.shows("Try a simulated sunspot");
}

#[test]
fn families_colour_their_pixels_on_the_rendered_map() {
    let Some(graphics) = graphics() else { return };
    let desk = desk_with_run();
    let cube = data::open(&[desk.path("spot.fits")], &OpenOptions::default()).unwrap();
    let mut window = Window::open(&desk, &[desk.path("run")], Some(graphics));
    // Large enough to draw each pixel by itself.
    window.0.set_size(vec2(1700.0, 1000.0));
    window.press(Key::Backspace);
    let picture = window.0.render().unwrap();
    let rare = desk.rows("run/rare.csv");
    let second: Vec<_> = rare.iter().filter(|row| row["family"] == "2").map(pixel_of).collect();
    assert!(!second.is_empty());
    for pixel in second {
        let point = window.point_on("Intensity map", &cube, pixel);
        assert_eq!(
            picture[(point.x as u32, point.y as u32)].0,
            SECOND_FAMILY.to_array(),
            "{pixel:?}"
        );
    }
}
