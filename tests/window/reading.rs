//! Opening an instrument's own files, and work that an earlier release stored.

use crate::driver::Window;
use crate::support::{Desk, test_data};

#[test]
fn iris_windows_are_asked_for_and_joined() {
    let Some(data) = test_data() else { return };
    let desk = Desk::new();
    let mut window = Window::open(&desk, &[data.join("data/solar/iris/20140329_repeats")], None);
    window.shows("Tick one, or several to join them.");
    window.click("Open");
    window.shows("Tick one window or more.");
    window.click("C II 1336   1332.73 to 1336.88 Å");
    window.click("Si IV 1403   1398.63 to 1405.75 Å");
    window.click("Open");
    window.shows("t 4 × wav 46 × y 109 × x 8");
}

#[test]
fn the_view_of_the_first_format_comes_back_and_a_later_one_is_refused() {
    let desk = Desk::with_stored_work(1);
    let window = Window::on(&desk, "run-default");
    for part in ["6301.250 Å", "17, 12 ×", "17, 13 ×", "24 rare pixels in 10 events"] {
        window.shows(part);
    }
    let view = desk.read("run-default/view.json");
    let changed =
        view.replace("\"spectrum\"", "\"explanation\"").replace("\"contours\"", "\"timeline\"");
    desk.write("run-default/view.json", changed.replacen("null", "[3.0, 4.0]", 1));
    Window::on(&desk, "run-default").click("Families");
    let kept = desk.json("run-default/view.json");
    assert_eq!(kept["looks"]["intensity"]["limits"], serde_json::json!([3.0, 4.0]));
    assert_eq!(kept["looks"]["logp"]["colours"], "inferno");
    assert_eq!([&kept["pixel_plot"], &kept["map_plot"]], ["sample", "timeline"]);
    desk.write("run-default/view.json", view.replace("version\": 1", "version\": 9"));
    Window::on(&desk, "run-default").shows("Update Sunsift");
}

#[test]
fn the_later_views_come_back() {
    let desk = Desk::with_stored_work(3);
    desk.write("run-default/view.json", desk.read("view-2.json"));
    let window = Window::on(&desk, "run-default");
    window.shows("Intensity [count]");
    let window = Window::on(&desk, "run-measured");
    for part in ["6301.500 Å", "Region ×", "↓km/s", "+4.3"] {
        window.shows(part);
    }
}

#[test]
fn a_guessed_axis_is_stated_without_a_click() {
    let desk = Desk::new();
    let series = ndarray::Array3::from_shape_fn((5, 20, 30), |(t, y, x)| (t + y * x % 7) as f32);
    desk.write_npy("series.npy", series.view().into_dyn());
    Window::on(&desk, "series.npy").shows("taken as wavelength. If it is not");
}

#[test]
fn a_channel_is_left_out_though_another_s_name_begins_its_own() {
    use eframe::egui::accesskit::Toggled;
    use egui_kittest::kittest::{NodeT, Queryable};
    let desk = Desk::new();
    let cube = ndarray::Array3::from_shape_fn((11, 20, 30), |(at, y, x)| {
        ((at * 7919 + y * 104_729 + x * 31).pow(2) % 1009) as f32
    });
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.run("scan cube.npy --axes channel,y,x --method gaussian --out run");
    let mut window = Window::on(&desk, "run");
    window.click("Scan 10");
    let toggled = |label: &str| window.0.get_by_label(label).accesskit_node().toggled();
    assert_eq!(["Scan 1", "Scan 10"].map(toggled), [Toggled::True, Toggled::False].map(Some));
}

#[test]
fn a_folder_of_several_observations_lists_them_to_pick_from() {
    let desk = Desk::new();
    let cube = ndarray::Array3::from_shape_fn((5, 20, 30), |(t, y, x)| (t + y * x % 7) as f32);
    desk.write_npy("all/cube.npy", cube.view().into_dyn());
    for (t, image) in cube.outer_iter().enumerate().take(3) {
        desk.write_npy(&format!("all/frame_{t}.npy"), image.into_dyn());
    }
    let mut window = Window::on(&desk, "all");
    window.shows("These files hold 2 observations.");
    window.click("Images");
    window.shows("t 3 × y 20 × x 30");
}
