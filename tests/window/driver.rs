//! A window without a display.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Role, Shape};
use eframe::egui_wgpu::{RenderState, RendererOptions, WgpuConfiguration};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use egui_kittest::wgpu::{WgpuTestRenderer, default_wgpu_setup};
use sunsift::app::App;

use crate::support::{Desk, report_skipped};

/// Only a hung job takes this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// A graphics device. Without one the test reports itself skipped, or fails in CI.
pub fn graphics() -> Option<RenderState> {
    // Drivers don't all stand being started from several threads at once.
    static STARTING: Mutex<()> = Mutex::new(());
    let _alone = STARTING.lock();
    let configuration =
        WgpuConfiguration { wgpu_setup: default_wgpu_setup(), ..Default::default() };
    let instance = pollster::block_on(configuration.wgpu_setup.new_instance());
    let state = RenderState::create(&configuration, &instance, None, RendererOptions::PREDICTABLE);
    let state = pollster::block_on(state).ok();
    if state.is_none() {
        assert!(std::env::var_os("CI").is_none(), "CI must have a graphics adapter");
        report_skipped("there is no graphics adapter");
    }
    state
}

pub struct Window(pub Harness<'static, App>);

impl Window {
    /// With `graphics`, it can also be rendered.
    pub fn open(desk: &Desk, paths: &[PathBuf], graphics: Option<RenderState>) -> Self {
        let mut builder = Harness::builder().with_size([1280.0, 720.0]).with_step_dt(0.05);
        if let Some(state) = graphics {
            builder = builder.renderer(WgpuTestRenderer::from_render_state(state));
        }
        let (paths, demo_folder) = (paths.to_vec(), desk.path("demo"));
        let mut window =
            Self(builder.build_eframe(|context| App::new(context, paths, demo_folder)));
        window.settle();
        window
    }

    /// On a file or a folder of the desk.
    pub fn on(desk: &Desk, name: &str) -> Self {
        Self::open(desk, &[desk.path(name)], None)
    }

    /// Runs frames until no job has been running for a while.
    pub fn settle(&mut self) {
        let mut idle = 0;
        self.run_until(|window| {
            idle = if window.0.state().is_busy() { 0 } else { idle + 1 };
            idle > 8
        });
    }

    pub fn run_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        let started = Instant::now();
        while !is_done(self) {
            assert!(started.elapsed() < PATIENCE, "the window never got there");
            self.0.step();
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[track_caller]
    pub fn click(&mut self, label: &str) {
        self.0.get_by_label(label).click();
        self.settle();
    }

    /// Opens a menu, and clicks one of its rows.
    #[track_caller]
    pub fn choose(&mut self, menu: &str, row: &str) {
        self.click(menu);
        self.0.get_all_by_role_and_label(Role::Button, row).last().unwrap().click();
        self.settle();
    }

    /// Opens a drop-down list, and clicks one of its entries.
    #[track_caller]
    pub fn pick(&mut self, list: &str, entry: &str) {
        self.0.get_by_role_and_label(Role::ComboBox, list).click();
        self.settle();
        self.click(entry);
    }

    /// `entry` need only be part of its name.
    #[track_caller]
    pub fn choose_from_menu(&mut self, menu: &str, entry: &str) {
        self.0.get_by_role_and_label(Role::Button, menu).click();
        self.settle();
        self.0.get_by_label_contains(entry).click();
        self.settle();
    }

    /// Gives a dialog its path, and confirms it.
    #[track_caller]
    pub fn answer(&mut self, path: &Path, verb: &str) {
        self.fill("Path", path.to_str().unwrap());
        self.click(verb);
    }

    /// Without letting go of it.
    pub fn key_down(&self, key: Key) {
        let modifiers = Modifiers::NONE;
        self.0.event(Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers,
        });
    }

    pub fn press(&mut self, key: Key) {
        self.0.key_press(key);
        self.settle();
    }

    /// Replaces the text of the field with this label.
    #[track_caller]
    pub fn fill(&mut self, label: &str, text: &str) {
        self.0.get_by_label(label).focus();
        self.0.step();
        self.0.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.0.event(Event::Text(text.to_owned()));
        self.settle();
    }

    pub fn wheel(&mut self, over: Pos2, points: f32) {
        self.0.event(Event::PointerMoved(over));
        self.0.event(Event::MouseWheel {
            unit: eframe::egui::MouseWheelUnit::Point,
            delta: [0.0, points].into(),
            phase: eframe::egui::TouchPhase::Move,
            source: eframe::egui::MouseWheelSource::Wheel,
            modifiers: Modifiers::NONE,
        });
        self.settle();
    }

    pub fn click_at(&mut self, point: Pos2) {
        self.drag(point, point);
    }

    pub fn drag(&mut self, from: Pos2, to: Pos2) {
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        let button = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers };
        let moves = [from.lerp(to, 0.5), to].map(Event::PointerMoved);
        let events = [Event::PointerMoved(from), button(from, true)].into_iter().chain(moves);
        events.chain([button(to, false)]).for_each(|event| self.0.event(event));
        self.settle();
    }

    #[track_caller]
    pub fn rect(&self, label: &str) -> Rect {
        self.0.get_by_label(label).rect()
    }

    /// Everything painted in the last frame.
    pub fn shapes(&self) -> Vec<Shape> {
        let mut pending: Vec<_> = self.0.output().shapes.iter().map(|s| s.shape.clone()).collect();
        let mut shapes = Vec::new();
        while let Some(shape) = pending.pop() {
            match shape {
                Shape::Vec(parts) => pending.extend(parts),
                other => shapes.push(other),
            }
        }
        shapes
    }

    /// All the text on the screen, a line for each piece.
    pub fn text(&self) -> String {
        let text = |shape| {
            if let Shape::Text(text) = shape { Some(text.galley.text().to_owned()) } else { None }
        };
        self.shapes()
            .into_iter()
            .rev()
            .filter_map(text)
            .collect::<Vec<_>>()
            .join("\n")
            .replace('\u{a0}', " ")
    }

    #[track_caller]
    pub fn shows(&self, part: &str) {
        crate::support::assert_has(&self.text(), part);
    }
}
