//! Every control has a name for screen readers and a tooltip.

use std::collections::BTreeSet;

use eframe::egui::accesskit::{Action, Role};
use eframe::egui::{Key, Modifiers};
use egui_kittest::kittest::{NodeT, Queryable};

use crate::driver::Window;
use crate::support::Desk;

/// A tooltip would hide what is pointed at in these, so the status line explains them.
const PICTURES: [Role; 2] = [Role::Image, Role::Canvas];

#[derive(Default)]
struct Walk {
    controls: BTreeSet<String>,
    faults: BTreeSet<String>,
}

impl Walk {
    fn inspect(&mut self, window: &Window, place: &str) {
        for node in window.0.root().children_recursive() {
            let node = node.accesskit_node();
            let role = node.role();
            let is_control = matches!(
                role,
                Role::Button
                    | Role::CheckBox
                    | Role::RadioButton
                    | Role::ComboBox
                    | Role::Slider
                    | Role::SpinButton
                    | Role::TextInput
                    | Role::MultilineTextInput
                    | Role::DisclosureTriangle
                    | Role::MenuItem
                    | Role::Tab
                    | Role::Link
            );
            // Plots have no role of their own, a dialog's backdrop is no control, and egui lets
            // nobody name a scroll bar.
            let is_clickable_area = node.data().supports_action(Action::Click)
                && node.bounding_box().is_some_and(|area| area.width() < 1280.0)
                && node.children().next().is_none()
                && !matches!(role, Role::Label | Role::ScrollBar);
            let name = node.label().filter(|name| name.chars().any(char::is_alphanumeric));
            match name {
                None if is_control || PICTURES.contains(&role) || is_clickable_area => {
                    let (sign, at) = (node.label(), node.bounding_box());
                    self.faults.insert(format!("{place}: {role:?} {sign:?} at {at:?} has no name"));
                }
                Some(name) if is_control => {
                    if node.description().is_none_or(|text| text.is_empty()) {
                        self.faults.insert(format!("{role:?} “{name}” has no tooltip"));
                    }
                    self.controls.insert(name);
                }
                _ => {}
            }
        }
    }

    fn click(&mut self, window: &mut Window, labels: &[&str]) {
        for label in labels {
            window.click(label);
            self.inspect(window, label);
        }
    }

    /// Opens each, and closes it again.
    fn peek(&mut self, window: &mut Window, labels: &[&str]) {
        for label in labels {
            window.0.get_all_by_label(label).last().unwrap().click();
            window.settle();
            self.inspect(window, label);
            window.press(Key::Escape);
        }
    }

    /// Opens every dialog of a menu, but for the system's own.
    fn dialogs(&mut self, window: &mut Window, menu: &str) {
        let entries = |window: &Window| -> BTreeSet<_> {
            let buttons = window.0.get_all_by_role(Role::Button);
            buttons.filter_map(|button| button.accesskit_node().label()).collect()
        };
        let before = entries(window);
        let open = |window: &mut Window| {
            window.0.get_all_by_role_and_label(Role::Button, menu).next().unwrap().click();
            window.settle();
        };
        open(window);
        self.inspect(window, menu);
        let listed = entries(window);
        window.press(Key::Escape);
        let is_dialog = |entry: &&String| entry.contains('…') && !entry.starts_with("Open");
        for entry in listed.difference(&before).filter(is_dialog) {
            open(window);
            self.peek(window, &[entry]);
        }
    }

    #[track_caller]
    fn finish(self, least_controls: usize) {
        assert!(self.faults.is_empty(), "{:#?}", self.faults);
        assert!(self.controls.len() >= least_controls, "only {} were met", self.controls.len());
    }
}

#[test]
fn in_the_start_page_explore_and_compare() {
    let (desk, mut walk) = (Desk::new(), Walk::default());
    let mut noise = (0u32..).map(|at| {
        (at.wrapping_mul(2_654_435_761).rotate_left(9).wrapping_mul(40_503) >> 22) as f32
    });
    let cube = ndarray::Array::from_shape_simple_fn((3, 4, 6, 13, 17), || noise.next().unwrap());
    desk.write_npy("cube.npy", cube.view().into_dyn());
    desk.write("lines.txt", "6301.0\n6301.1\n6301.2\n6301.3\n6301.4\n6301.5\n");
    desk.run("scan cube.npy --axes t,stokes,wav,y,x --wavelengths lines.txt --tail 2% --epochs 1 --out run");
    let mut window = Window::on(&desk, "run");
    walk.click(&mut window, &["Families", "Similar", "Events", "Scatter"]);
    for plot in [
        "Stokes profiles",
        "Spectrogram",
        "Light curve",
        "λ–time",
        "Space–time cut",
        "Why rare",
        "Spectrum",
    ] {
        window.choose("Plot", plot);
        walk.inspect(&window, plot);
    }
    walk.peek(&mut window, &["Map", "Plot", "Measure", "Upwards", "Across"]);
    walk.click(&mut window, &["Over time", "Pixels by log p"]);
    walk.peek(&mut window, &["Display", "Options", "Sample", "Check against…", "Correct…"]);
    walk.click(&mut window, &["Expert settings"]);
    walk.peek(&mut window, &["Method"]);
    walk.click(&mut window, &["Check against…", "Another seed"]);
    for menu in ["File", "Scan", "Event", "View", "Help"] {
        walk.dialogs(&mut window, menu);
    }
    walk.click(&mut window, &["Explore", "Export figure…"]);
    walk.peek(&mut window, &["Kind"]);
    window.press(Key::Escape);
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::R);
    window.settle();
    window.0.key_press_modifiers(Modifiers::COMMAND, Key::W);
    window.settle();
    walk.inspect(&window, "closing");
    walk.click(&mut window, &["Discard it"]);
    walk.finish(120);
}

#[test]
fn in_review() {
    let (desk, mut walk) = (Desk::new(), Walk::default());
    desk.run("demo frames --count 40 --size 128 --out frames");
    desk.run("evaluate frames --labels frames/labels.csv --methods svm --out screened");
    let mut window = Window::on(&desk, "screened");
    for menu in ["File", "Label", "Model", "View", "Help"] {
        walk.dialogs(&mut window, menu);
    }
    walk.click(&mut window, &["Evaluation", "Method…", "Anomalyzer", "Judge again"]);
    window.press(Key::G);
    walk.inspect(&window, "the grid");
    walk.finish(40);
}
