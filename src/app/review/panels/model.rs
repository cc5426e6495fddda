//! The model: its method and thresholds, what the last refit did, and how it agrees with the labels.

use std::ops::RangeInclusive;

use eframe::egui::emath::Numeric;
use eframe::egui::{
    Button, DragValue, Grid, Label, RichText, Sense, Slider, SliderClamping, Ui, vec2,
};

use crate::app::kit::widgets::{self, counted};
use crate::app::kit::{Emit, theme};
use crate::app::review::document::{Ask, BrowseAction, Ledger, ModelAction, Query, Step};
use crate::screen::{
    Confusion, Filter, LabelFilter, MAX_MIN_CELLS, Screening, Tally, Training, Verdict,
};

/// Of one class.
const FEW_LABELS: usize = 10;
pub const UNDO_HELP: &str = "Go back to the model before this one. Your labels stay.";
const CHANGED_HELP: &str = "List the frames that are now judged otherwise";
const DOUBTED_HELP: &str =
    "List the labels that the model still contradicts. They stand until you change them.";

pub fn model<Out>(ui: &mut Ui, ledger: &Ledger, tally: &Tally, query: &Query, out: &mut Out)
where
    Out: Emit<Step> + Emit<ModelAction> + Emit<BrowseAction> + Emit<Ask>,
{
    let screening = ledger.screening();
    widgets::section(ui, "Model");
    if let Some(progress) = ledger.progress() {
        widgets::progress_bar(ui, progress);
        out.when(
            widgets::button(ui, "Cancel", "Stop. What has been read is kept."),
            ModelAction::CancelRun,
        );
    } else {
        method(ui, screening, tally, out);
        last_change(ui, ledger, query, out);
    }
    ui.add_enabled_ui(ledger.progress().is_none(), |ui| threshold_sliders(ui, screening, out));
    if tally.confusion == Confusion::default() {
        return widgets::note(ui, "Label some frames to see how often the model agrees with you.");
    }
    matrix(ui, tally.confusion);
    let is_fitted = screening.model().trained_on != Training::default();
    let caveat = if is_fitted { ", training frames included" } else { "" };
    if let Some(f1) = tally.confusion.f1() {
        ui.label(RichText::new(format!("F1 {f1:.3}{caveat}")).small().weak()).on_hover_text(
            "How well the verdicts agree with your labels, from 0 to 1. Evaluate… measures it on \
             frames that the model has not learnt from.",
        );
    }
    if tally.labelled >= 2 * FEW_LABELS {
        scarce_class_button(ui, tally, query, out);
    }
}

fn method(
    ui: &mut Ui,
    screening: &Screening,
    tally: &Tally,
    out: &mut (impl Emit<Step> + Emit<Ask>),
) {
    let model = screening.model();
    let method = model.method().title();
    ui.weak(match model.trained_on {
        Training { normal: 0, anomalous: 0 } if model.settings().is_some() => {
            format!("{method}, with your limits")
        }
        Training { normal: 0, anomalous: 0 } => format!("{method}, with default limits"),
        Training { normal, anomalous } => {
            format!("{method}, fitted on {normal} normal and {anomalous} anomalous")
        }
    });
    model.settings().inspect(|settings| widgets::note(ui, settings));
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let can_refit = tally.labelled > 0;
        let refit = ui.add_enabled(can_refit, Button::new("Refit"));
        let refit = refit
            .on_hover_text("Learn from the labels, and judge all frames again")
            .on_disabled_hover_text("Label some frames first");
        out.when(refit.clicked(), Step::Refit);
        for (name, help, ask) in [
            ("Method…", "Choose how the frames are judged", Ask::Method),
            ("Evaluate…", "Compare the methods on your labels", Ask::Evaluate),
        ] {
            out.when(widgets::button(ui, name, help), ask);
        }
    });
}

fn last_change(
    ui: &mut Ui,
    ledger: &Ledger,
    query: &Query,
    out: &mut (impl Emit<Step> + Emit<BrowseAction>),
) {
    let (screening, mut lists) = (ledger.screening(), Vec::new());
    if let Some(change) = &ledger.last_change {
        change.settings.iter().for_each(|line| widgets::note(ui, line));
        lists.push((&change.rejudged, "verdict", "changed", CHANGED_HELP));
        lists.push((&change.doubted, "label", "doubted", DOUBTED_HELP));
    }
    lists.retain(|(frames, ..)| !frames.is_empty());
    if lists.is_empty() && !screening.has_earlier_model() {
        return;
    }
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = [4.0, 3.0].into();
        ui.spacing_mut().button_padding = [5.0, 1.0].into();
        ui.spacing_mut().interact_size.y = 18.0;
        let button = |name: &str| Button::new(RichText::new(name).small());
        for (frames, noun, verb, help) in lists {
            let title = format!("the {verb} {noun}s");
            let list = button(&format!("{} {verb}", counted(frames.len(), noun)));
            let list = ui.add(list.selected(query.among_title == title));
            if list.on_hover_text(help).clicked() {
                out.emit(query.toggle(query.only(title, frames.iter().copied().collect())));
            }
        }
        if screening.has_earlier_model() {
            let undo = ui.add(button("Undo refit")).on_hover_text(UNDO_HELP);
            out.when(undo.clicked(), Step::UndoRefit);
        }
    });
}

/// Labelling from the worst frame down gives one class only, which no method can be tested on.
fn scarce_class_button(
    ui: &mut Ui,
    tally: &Tally,
    query: &Query,
    out: &mut impl Emit<BrowseAction>,
) {
    let [caught, passed, false_alarms, missed] = tally.confusion.counts();
    let verdict = if passed + false_alarms < FEW_LABELS && tally.normal > passed + missed {
        Verdict::Normal
    } else if caught + missed < FEW_LABELS && tally.anomalous > caught + false_alarms {
        Verdict::Anomalous
    } else {
        return;
    };
    let filter =
        Filter { verdict: Some(verdict), label: LabelFilter::Unlabelled, ..Filter::default() };
    let scarce = query.with(filter);
    let button = ui.add_enabled(
        scarce != *query,
        Button::new(format!("Label some {} ones too", verdict.name())),
    );
    let help = "Fitting and evaluating need both classes. This lists frames that may be of the scarce one.";
    out.when(button.on_hover_text(help).clicked(), BrowseAction::SetQuery(scarce));
}

fn threshold_sliders(ui: &mut Ui, screening: &Screening, out: &mut impl Emit<ModelAction>) {
    let (mut thresholds, mut changed) = (screening.thresholds(), false);
    ui.spacing_mut().slider_width = 80.0;
    Grid::new("thresholds").spacing([6.0, 4.0]).show(ui, |ui| {
        let help = "Cells and frames that score higher are flagged (keys , and .)";
        changed |= slider_row(ui, ["Threshold", help], &mut thresholds.score, 0.0..=1.0);
        if screening.model().method().counts_cells() {
            let help = "How many flagged cells make a frame anomalous";
            changed |=
                slider_row(ui, ["Cells", help], &mut thresholds.min_cells, 1..=MAX_MIN_CELLS);
        }
    });
    if changed && thresholds.score.is_finite() {
        out.emit(ModelAction::SetThresholds(thresholds));
    }
}

/// A row of a grid. Returns whether the value was changed.
fn slider_row<N: Numeric>(
    ui: &mut Ui,
    [name, help]: [&str; 2],
    value: &mut N,
    range: RangeInclusive<N>,
) -> bool {
    let (label, (decimals, speed)) =
        (ui.label(name), if N::INTEGRAL { (0, 0.1) } else { (3, 0.005) });
    // Else the slider would round a threshold that a command has set.
    let slider = Slider::new(value, range.clone()).clamping(SliderClamping::Edits);
    let slider = slider.logarithmic(N::INTEGRAL).fixed_decimals(decimals).show_value(false);
    let slid = ui.add(slider).labelled_by(label.id).on_hover_text(help).changed();
    // The slider's own field can't be given a tooltip that screen readers get.
    let field = DragValue::new(value).range(range).fixed_decimals(decimals).speed(speed);
    let field = ui.add(field.update_while_editing(false)).labelled_by(label.id);
    ui.end_row();
    slid | field.on_hover_text(help).changed()
}

fn matrix(ui: &mut Ui, confusion: Confusion) {
    let Confusion { true_positives, true_negatives, false_positives, false_negatives } = confusion;
    let rows = [
        ("normal", [true_negatives, false_positives]),
        ("anomalous", [false_negatives, true_positives]),
    ];
    let small = |text: &str| RichText::new(text).small().weak();
    ui.add_space(2.0);
    Grid::new("confusion").spacing([4.0, 3.0]).min_row_height(14.0).show(ui, |ui| {
        let size = vec2(71.0, 22.0);
        ui.label(small("Labelled"));
        for (verdict, _) in rows {
            ui.add_sized([size.x, 28.0], Label::new(small(&format!("Judged\n{verdict}"))));
        }
        ui.end_row();
        for (row, (label, counts)) in rows.into_iter().enumerate() {
            ui.label(RichText::new(label).small());
            for (column, count) in counts.into_iter().enumerate() {
                let tint = if row == column { theme::NORMAL } else { theme::ANOMALOUS };
                let ground = ui.visuals().extreme_bg_color;
                let fill = ground.lerp_to_gamma(tint, if count > 0 { 0.28 } else { 0.0 });
                let cell = Button::new(count.to_string()).fill(fill).sense(Sense::hover());
                let name = format!("{count} labelled {label} and judged {}", rows[column].0);
                ui.add_sized(size, cell).accessible_name(&name).on_hover_text(name);
            }
            ui.end_row();
        }
    });
}
