//! The dialogs in which methods are chosen: one to judge with, or several to compare.

use std::path::Path;

use eframe::egui::{DragValue, Grid, Label, RichText, Ui};

use super::Action;
use super::document::{Ask, Step};
use crate::app::kit::widgets;
use crate::screen::anomalyzer::{self, GRID_LIMITS};
use crate::screen::auto::{Check, Limit};
use crate::screen::{Method, Request, evaluation};

/// A row for each method: the control that chooses it, and what it does.
fn method_rows(ui: &mut Ui, mut control: impl FnMut(&mut Ui, Method)) {
    Grid::new("methods").num_columns(2).spacing([12.0, 8.0]).show(ui, |ui| {
        for method in Method::ALL {
            control(ui, method);
            ui.add(Label::new(RichText::new(method.about()).weak()).wrap());
            ui.end_row();
        }
    });
    ui.separator();
}

pub fn choose_method(
    ui: &mut Ui,
    method: &mut Method,
    settings: &mut anomalyzer::Settings,
    folder: &Path,
) -> Option<Action> {
    method_rows(ui, |ui, one| {
        ui.radio_value(method, one, one.title()).on_hover_text(one.about());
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
    let (confirmed, saved) = widgets::button_row(ui, |ui| {
        let confirm = ui
            .add(widgets::primary("Judge again"))
            .on_hover_text("Replace the model, and judge all frames with it. Your labels stay.");
        widgets::cancel_button(ui);
        let saved = widgets::at_left(ui, |ui| ui.button("Apply a saved model…"))
            .on_hover_text("Use the model of another screening folder");
        (confirm.clicked(), saved.clicked())
    });
    let is_anomalyzer = *method == Method::Anomalyzer;
    let request = Request {
        out: folder.to_owned(),
        method: Some(*method),
        grid: is_anomalyzer.then_some(settings.grid),
        disk_only: is_anomalyzer.then_some(settings.disk_only),
        ..Request::default()
    };
    confirmed.then(|| Step::Run(request.into()).into()).or(saved.then(|| Ask::SavedModel.into()))
}

/// Leaves GANomaly's minutes to be asked for.
pub fn quick_evaluation() -> evaluation::Settings {
    let mut settings = evaluation::Settings::default();
    settings.methods.retain(|&method| method != Method::Ganomaly);
    settings
}

/// Returns whether the user has confirmed.
pub fn choose_evaluation(ui: &mut Ui, settings: &mut evaluation::Settings) -> bool {
    ui.label(
        "Each method learns from some of your labels, and is tested on frames of other days. Your \
         model and labels stay as they are.",
    );
    ui.add_space(4.0);
    method_rows(ui, |ui, method| {
        let mut is_chosen = settings.methods.contains(&method);
        if ui.checkbox(&mut is_chosen, method.title()).on_hover_text(method.about()).changed() {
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
    widgets::confirm_row(ui, "Evaluate") && !settings.methods.is_empty()
}

/// `limits` are each check's fitted one, and what the user makes of it.
pub fn choose_limits(ui: &mut Ui, limits: &mut [(f32, Limit)], folder: &Path) -> Option<Action> {
    ui.label(
        "A frame beyond a limit is anomalous. A refit leaves the limits that you set here alone.",
    );
    Grid::new("limits").spacing([14.0, 4.0]).min_col_width(96.0).show(ui, |ui| {
        for (check, (fitted, limit)) in Check::ALL.into_iter().zip(&mut *limits) {
            let mut is_on = *limit != Limit::Off;
            if ui.checkbox(&mut is_on, check.name()).on_hover_text(check.about()).changed() {
                *limit = if is_on { Limit::Fitted } else { Limit::Off };
            }
            let usual = check.stated(*fitted);
            let mut stated = if let Limit::At(at) = *limit { check.stated(at) } else { usual };
            let field = DragValue::new(&mut stated)
                .range(usual / 100.0..=usual * 100.0)
                .speed(usual / 100.0);
            let field =
                field.custom_formatter(|value, _| check.stated_limit(check.stated(value as f32)));
            let help = format!("Unless you set it, it is {}", check.stated_limit(*fitted));
            let field =
                ui.add_enabled(is_on, field).accessible_name(format!("{} limit", check.name()));
            if field.on_hover_text(help).changed() && stated > 0.0 {
                *limit = Limit::At(check.stated(stated));
            }
            if check as usize % 2 == 1 {
                ui.end_row();
            }
        }
    });
    if widgets::button(ui, "Reset all", "Go back to the default or fitted limits") {
        limits.iter_mut().for_each(|limit| limit.1 = Limit::Fitted);
    }
    let limits = Check::ALL.into_iter().zip(limits.iter().map(|limit| limit.1)).collect();
    let request = Request { out: folder.to_owned(), limits, ..Request::default() };
    widgets::confirm_row(ui, "Apply").then(|| Step::Run(request.into()).into())
}
