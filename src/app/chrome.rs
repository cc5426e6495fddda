//! The bars along the top of every view, and the sheet over it while the next is being made.

use eframe::egui::{self, Align, Button, Frame, Label, Layout, Margin, Panel, RichText, Ui};

use super::command::{self, Command, Commands, MENUS};
use super::kit::{Emit, theme, widgets};
use super::opening::Opening;
use super::{App, Notice};
use crate::job::Progress;

pub fn menu_bar(ui: &mut Ui, app: &App, commands: &mut Commands) {
    Panel::top("menu").show(ui, |ui| {
        egui::MenuBar::new().ui(ui, |ui| {
            let table = command::table(&app.page);
            let is_used =
                |(menu, _): &(&str, _)| table.iter().any(|entry| entry.menu == Some(menu));
            for (menu, about) in MENUS.into_iter().filter(is_used) {
                ui.menu_button(menu, |ui| menu_entries(ui, app, menu, commands))
                    .response
                    .on_hover_text(about);
            }
            if app.behind.is_some() {
                commands.when(
                    widgets::button(ui, "◀ Survey", "Back to the gallery (Ctrl+W)"),
                    Command::Close,
                );
            }
            commands.maybe(app.page.explore().and_then(|explore| explore.view_tabs(ui)));
            widgets::at_right(ui, |ui| {
                if app.leaving.is_some() {
                    ui.weak("Saving…");
                } else if let Some(job) = &app.opening {
                    // A long job has its sheet, and would be slowed by the spinner's redrawing.
                    if job.progress().stage().is_none() {
                        ui.weak("Opening…");
                        ui.spinner();
                    }
                } else if app.page.explore().is_some_and(|it| it.document.has_unsaved_work()) {
                    ui.weak("Not saved").on_hover_text(
                        "Save the run (Ctrl+S), and it is kept up to date from then on",
                    );
                }
            });
        });
    });
}

fn menu_entries(ui: &mut Ui, app: &App, menu: &str, commands: &mut Commands) {
    for entry in command::table(&app.page).into_iter().filter(|entry| entry.menu == Some(menu)) {
        if matches!(entry.action, Command::Close) {
            ui.add_enabled_ui(!app.recent.is_empty(), |ui| {
                ui.menu_button("Recent", |ui| {
                    for path in &app.recent {
                        let again =
                            widgets::button(ui, &path.display().to_string(), "Open it again");
                        commands.when(again, Opening::Paths(vec![path.clone()]));
                    }
                })
                .response
                .on_hover_text("What you opened or saved lately");
            });
            ui.separator();
        }
        let keys = entry.shortcut.map(|shortcut| command::written(ui.ctx(), shortcut));
        let button = Button::new(entry.label).shortcut_text(keys.unwrap_or_default());
        let mut button = ui.add_enabled(app.allows(&entry.action), button);
        if !entry.about.is_empty() {
            button = button.on_hover_text(entry.about).on_disabled_hover_text(entry.about);
        }
        if button.clicked() {
            commands.push(entry.action);
        }
    }
}

/// One that `floats` lies over the foot of the view, and moves nothing under the pointer.
pub fn notice_bar(ui: &mut Ui, notice: &Notice, floats: bool, commands: &mut Commands) {
    let tint = if notice.is_fault { ui.visuals().error_fg_color } else { theme::ACCENT };
    let fill = ui.visuals().panel_fill.lerp_to_gamma(tint, 0.2);
    let frame = Frame::new().fill(fill).inner_margin(Margin::symmetric(12, 6));
    let mut contents = |ui: &mut Ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            commands.when(widgets::button(ui, "Dismiss", "Hide this message"), Command::Tell(None));
            ui.with_layout(Layout::top_down(Align::Min), |ui| {
                ui.add_space(3.0);
                ui.add(Label::new(RichText::new(&notice.text).strong()).wrap().selectable(true));
            });
        });
    };
    if !floats {
        return Panel::top("notice").frame(frame).show(ui, contents).inner;
    }
    let width = (ui.available_width() - 540.0).max(400.0);
    let area = egui::Area::new(egui::Id::unique("notice"))
        .anchor(egui::Align2::CENTER_BOTTOM, [-8.0, -38.0]);
    area.show(ui.ctx(), |ui| {
        frame.corner_radius(5).stroke((1.0, tint)).show(ui, |ui| {
            ui.allocate_ui(egui::vec2(width, 0.0), &mut contents);
        })
    });
}

pub fn opening_sheet(
    context: &egui::Context,
    title: &str,
    progress: &Progress,
    commands: &mut Commands,
) {
    let Some(stage) = progress.stage() else { return };
    widgets::sheet(context, (title, 420.0), |ui| {
        widgets::progress_bar(ui, progress);
        widgets::button_row(ui, |ui| {
            let cancel = widgets::button(ui, "Cancel", "Stop, and stay with what is open");
            commands.when(cancel, Command::CancelOpening);
            if stage.total > 0 {
                widgets::at_left(ui, |ui| ui.weak(format!("{} of {}", stage.done, stage.total)));
            }
        });
    });
}
