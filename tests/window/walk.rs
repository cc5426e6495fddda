//! A physicist's day, from a file to a figure and a list of pixels, and the rough edges on the way.

use eframe::egui::{Key, Modifiers, epaint::text::MissingGlyphPolicy, vec2};
use egui_kittest::kittest::Queryable;
use ndarray::Array3;

use crate::driver::{Window, graphics};
use crate::support::{Desk, assert_has, pixel_of};

/// A strong emission line at 1394 Å and a weak one at 1403 Å, on 60 wavelengths from 1391 Å.
fn open_two_lines(desk: &Desk, wavelengths: Option<&str>) -> Window {
    let mut noise = (1u32..).map(|at| {
        (at.wrapping_mul(2_654_435_761).rotate_left(9).wrapping_mul(40_503) >> 22) as f32 / 1024.0
    });
    let at = |index: usize| 1391.0 + 0.25 * index as f32;
    let cube = Array3::from_shape_fn((60, 50, 70), |(index, y, x)| {
        let line = |centre: f32| (-((at(index) - centre) / 0.4).powi(2)).exp();
        let shift = if y == 20 && x % 20 == 10 { 0.5 } else { 0.0 };
        40.0 * line(1394.0) + 20.0 * line(1403.0 + shift) + noise.next().unwrap()
    });
    desk.write_npy("lines.npy", cube.view().into_dyn());
    desk.write("lines.txt", (0..60).map(|index| format!("{}\n", at(index))).collect::<String>());
    let mut window = Window::on(desk, "lines.npy");
    for label in ["Axis 1, of 60", "Wavelength", "Axis 2, of 50", "y", "Axis 3, of 70", "x"] {
        window.click(label);
    }
    wavelengths.inspect(|name| window.fill("Wavelengths", desk.path(name).to_str().unwrap()));
    window.click("Open");
    window
}

#[test]
fn a_line_is_picked_an_artefact_thrown_out_and_the_work_saved_on_leaving() {
    let desk = Desk::new();
    let mut window = open_two_lines(&desk, Some("lines.txt"));
    window.fill("Range", "the weak one");
    window.click("Find rare events");
    window.shows("is unclear");
    window.click("Pick the range in the spectrum");
    let plot = window.rect("Spectrum plot");
    let [from, to] = [0.68, 0.95].map(|share| plot.lerp_inside(vec2(share, 0.5)));
    window.drag(from, to);
    window.click("Find rare events");
    assert!(!window.text().contains("is unclear"));
    // The image and the zero of velocity have gone to the line that was picked.
    window.shows("1403.000 Å");
    window.click("Options");
    let rest = window.0.get_by_label("Rest wavelength").value().unwrap();
    assert!(rest.starts_with("1403.0") || rest.starts_with("1402.99"), "{rest}");
    window.press(Key::Escape);

    window.press(Key::X);
    window.click("Export pixels…");
    window.answer(&desk.path("by-window.csv"), "Export");
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::W);
    window.settle();
    window.answer(&desk.path("run"), "Save");
    window.shows("Try a simulated sunspot");

    let (all, listed) = (desk.rows("run/rare.csv"), desk.rows("by-window.csv"));
    assert_eq!(pixel_of(&all[0]).y, 20);
    assert!(
        !listed.is_empty()
            && listed
                .iter()
                .eq(all.iter().filter(|row| row["event"] != "1" && row["event"] != "0"))
    );
    desk.run("export run --no-artefacts --out by-command.csv");
    assert_eq!(desk.read("by-command.csv"), desk.read("by-window.csv"));
    desk.refuses("export run --out run/rare.csv", "the run's own files");
}

#[test]
fn a_range_is_read_as_people_type_it() {
    let desk = Desk::new();
    let mut window = open_two_lines(&desk, None);
    for (typed, features) in [("10-12", 3), ("10 – 13", 4), ("11 to 12, 20..20", 3)] {
        window.fill("Range", typed);
        window.click("Find rare events");
        if typed == "10-12" {
            window.0.get_by_label_contains("Scanned in").click();
            window.settle();
        }
        window.shows(&format!("on {features} features"));
    }
}

#[test]
fn a_map_wider_than_any_texture_opens_under_a_name_in_any_script() {
    let (Some(graphics), desk) = (graphics(), Desk::new()) else { return };
    let name = "Солнце ήλιος 太陽 ″±.npy";
    let strip =
        Array3::from_shape_fn((5, 8, 9000), |(wav, y, x)| ((x * 7 + y * 13) % (29 + wav)) as f32);
    desk.write_npy(name, strip.view().into_dyn());
    let mut window = Window::open(&desk, &[], Some(graphics));
    // As in the real window. The other tests panic on a sign of Sunsift's own that the fonts lack.
    window.0.ctx.set_missing_glyph_policy(MissingGlyphPolicy::default());
    window.fill("Path to open", desk.path(name).to_str().unwrap());
    window.press(Key::Enter);
    window.shows(name);
    let (map, picture) = (window.rect("Intensity map"), window.0.render().unwrap());
    let greys =
        (map.left() as u32..map.right() as u32).map(|x| picture[(x, map.center().y as u32)][0]);
    assert!(greys.max().unwrap() > 90);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_commands_are_named() {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_sunsift"));
    let output = command.env_clear().output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), "`sunsift scan`");
}

#[test]
fn the_binary_gives_its_desktop_entry_icon_and_completions() {
    let desk = Desk::new();
    desk.run("add-to-desktop --into share");
    let program = std::fs::canonicalize(env!("CARGO_BIN_EXE_sunsift")).unwrap();
    assert_has(
        &desk.read("share/applications/sunsift.desktop"),
        &format!("Exec=\"{}\" %F", program.display()),
    );
    assert_has(&desk.read("share/icons/hicolor/scalable/apps/sunsift.svg"), "<svg");
    assert_has(&desk.run("completions bash"), "--show-spikes");
}
