//! The page that shows while nothing is open.

use std::path::PathBuf;

use eframe::egui::{Align, Button, CentralPanel, Frame, Layout, RichText, ScrollArea, Ui, vec2};

use super::command::{Command, Commands};
use super::kit::{Emit, theme, widgets};
use super::opening::Opening;
use crate::files;
use crate::rare::Draft;

const WIDTH: f32 = 620.0;

pub fn show(ui: &mut Ui, typed_path: &mut String, recent: &[PathBuf], commands: &mut Commands) {
    CentralPanel::default().show(ui, |ui| {
        let spare = ui.available_size() - vec2(WIDTH, 520.0);
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.add_space((spare.y * 0.35).max(8.0));
            ui.horizontal(|ui| {
                ui.add_space((spare.x / 2.0).max(0.0));
                ui.allocate_ui_with_layout(vec2(WIDTH, 0.0), Layout::top_down(Align::Min), |ui| {
                    ui.label(RichText::new("Sunsift").size(36.0).color(theme::ACCENT));
                    ui.label(
                        RichText::new("Find the rare spectra in a solar observation, or the bad frames in an archive.").size(16.0),
                    );
                    ui.add_space(16.0);
                    card(ui, "Your own data", |ui| own_data(ui, typed_path, commands));
                    card(ui, "No data at hand?", |ui| simulated_data(ui, commands));
                    recent_paths(ui, recent, commands);
                });
            });
        });
    });
}

fn card(ui: &mut Ui, title: &str, contents: impl FnOnce(&mut Ui)) {
    let frame = Frame::group(ui.style()).fill(ui.visuals().faint_bg_color).inner_margin(16);
    frame.corner_radius(8).show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 9.0;
        ui.label(RichText::new(title).size(16.0).strong());
        contents(ui);
    });
    ui.add_space(8.0);
}

fn own_data(ui: &mut Ui, typed_path: &mut String, commands: &mut Commands) {
    ui.label(
        "Open a cube, a folder of full-disk images or your saved work, or drop it on this window.",
    );
    ui.horizontal(|ui| {
        let files = ui.add(widgets::primary("Open files…"));
        let files = files.on_hover_text("A cube, or the files of one observation (Ctrl+O)");
        commands.when(files.clicked(), Command::PickFiles);
        let about = "An observation, full-disk images, or your saved work";
        commands.when(widgets::button(ui, "Open a folder…", about), Command::PickFolder);
        let names = ["Path to open", "or type a path and press Enter"];
        if widgets::path_field(ui, typed_path, names, f32::INFINITY) {
            commands.maybe(widgets::typed_path(typed_path).map(|path| Opening::Paths(vec![path])));
        }
    });
}

fn simulated_data(ui: &mut Ui, commands: &mut Commands) {
    let offers = [
        (
            "Try a simulated sunspot",
            Opening::Demo,
            "Fe I 6301.5 Å, with seven planted events to find",
        ),
        (
            "Try a simulated series",
            Opening::DemoSeries,
            "Two channels, with brief brightenings among steady bright points",
        ),
        (
            "Try simulated frames",
            Opening::DemoFrames,
            "Full-disk H-alpha, with a fault in every fourth",
        ),
    ];
    for (name, source, description) in offers {
        ui.horizontal(|ui| {
            let clicked = ui
                .add_sized([170.0, 21.0], Button::new(name))
                .on_hover_text("Made on the spot; nothing is downloaded")
                .clicked();
            commands.when(clicked, source);
            ui.label(description);
        });
    }
}

fn recent_paths(ui: &mut Ui, recent: &[PathBuf], commands: &mut Commands) {
    if !recent.is_empty() {
        widgets::section(ui, "Recent");
    }
    for path in recent {
        let (name, place) = match Draft::input_name(path) {
            Some(name) => (name, "a scan that is not saved".to_owned()),
            None => (files::name(path), files::parent(path).display().to_string()),
        };
        if ui
            .add(
                Button::new((name, RichText::new(place).weak()))
                    .frame_when_inactive(false)
                    .truncate(),
            )
            .on_hover_text("Open it again. A saved run comes back as you left it.")
            .clicked()
        {
            commands.emit(Opening::Paths(vec![path.clone()]));
        }
    }
}
