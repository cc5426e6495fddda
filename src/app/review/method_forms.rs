//! The dialogs in which methods are chosen: one to judge with, or several to compare.

use eframe::egui::{DragValue, Grid, Label, RichText, Ui};

use super::Ask;
use crate::app::command::Commands;
use crate::app::widgets;
use crate::screen::anomalyzer::{self, GRID_LIMITS};
use crate::screen::{Method, Request, evaluation};

pub fn describe(method: Method) -> &'static str {
    match method {
        Method::Auto => {
            "Checks each disk for shadows, glare, a broken limb and more. Needs no labels."
        }
        Method::Anomalyzer => {
            "Learns each cell's normal brightness. Needs labels of both classes, best dozens."
        }
        Method::Svm => {
            "A support vector machine: learns the border between your normal and anomalous frames."
        }
        Method::Ocsvm => "Learns the outline of your normal frames, and flags what lies outside.",
        Method::Ganomaly => {
            "A neural network that learns to redraw your normal frames. It can take minutes."
        }
    }
}

/// A row for each method: the control that chooses it, and what it does.
fn method_rows(ui: &mut Ui, mut control: impl FnMut(&mut Ui, Method)) {
    Grid::new("methods").num_columns(2).spacing([12.0, 8.0]).show(ui, |ui| {
        for method in Method::ALL {
            control(ui, method);
            ui.add(Label::new(RichText::new(describe(method)).weak()).wrap());
            ui.end_row();
        }
    });
    ui.separator();
}

pub fn choose_method(
    ui: &mut Ui,
    method: &mut Method,
    settings: &mut anomalyzer::Settings,
    commands: &mut Commands,
) -> Option<Request> {
    method_rows(ui, |ui, one| {
        ui.radio_value(method, one, one.title()).on_hover_text(describe(one));
    });
    ui.horizontal(|ui| match method {
        Method::Auto => {
            drop(ui.weak("It starts again from its default limits. Refit adapts them."))
        }
        Method::Anomalyzer => {
            let label = ui.label("Cells along a side");
            ui.add(DragValue::new(&mut settings.grid).range(GRID_LIMITS).speed(0.1))
                .labelled_by(label.id)
                .on_hover_text("A grid other than 16 or 32 reads the images again");
            ui.add_space(12.0);
            ui.checkbox(&mut settings.disk_only, "Leave out cells off the disk").on_hover_text(
                "Fewer false alarms from the ring, but more missed faults of the limb",
            );
        }
        _ => drop(ui.weak("It scores whole frames, and can't show which cells are at fault.")),
    });
    let confirmed = widgets::button_row(ui, |ui| {
        let confirm = widgets::primary_button(ui, "Judge again")
            .on_hover_text("Replace the model, and judge all frames with it. Your labels stay.");
        widgets::cancel_button(ui, commands);
        let saved = widgets::at_left(ui, |ui| ui.button("Apply a saved model…"))
            .on_hover_text("Use the model of another screening folder");
        commands.extend(saved.clicked().then_some(Ask::SavedModel.into()));
        confirm.clicked()
    });
    let is_anomalyzer = *method == Method::Anomalyzer;
    confirmed.then(|| Request {
        method: Some(*method),
        grid: is_anomalyzer.then_some(settings.grid),
        disk_only: is_anomalyzer.then_some(settings.disk_only),
        ..Request::default()
    })
}

/// Leaves GANomaly's minutes to be asked for.
pub fn quick_evaluation() -> evaluation::Settings {
    let mut settings = evaluation::Settings::default();
    settings.methods.retain(|&method| method != Method::Ganomaly);
    settings
}

/// Returns whether the user has confirmed.
pub fn choose_evaluation(
    ui: &mut Ui,
    settings: &mut evaluation::Settings,
    commands: &mut Commands,
) -> bool {
    ui.label(
        "Each method learns from some of your labels, and is tested on frames of other days. Your \
         model and labels stay as they are.",
    );
    ui.add_space(4.0);
    method_rows(ui, |ui, method| {
        let mut is_chosen = settings.methods.contains(&method);
        if ui.checkbox(&mut is_chosen, method.title()).on_hover_text(describe(method)).changed() {
            settings.methods.retain(|&other| other != method);
            settings.methods.extend(is_chosen.then_some(method));
        }
    });
    ui.horizontal(|ui| {
        let folds =
            if settings.folds > 1 { settings.folds } else { evaluation::Settings::default().folds };
        ui.radio_value(&mut settings.folds, folds, "Test every frame")
            .on_hover_text(format!("Cross-validation: {folds} fits, each tested on other frames"));
        ui.radio_value(&mut settings.folds, 1, "Test a fifth (faster)")
            .on_hover_text("One fit: 70 % of the frames train, 10 % tune and 20 % are tested");
    });
    widgets::confirm_row(ui, "Evaluate", commands) && !settings.methods.is_empty()
}
