//! The left panel: the model with its thresholds and counts, and which frames are listed.

use std::ops::RangeInclusive;

use eframe::egui::emath::Numeric;
use eframe::egui::{
    Button, ComboBox, DragValue, Grid, Label, RichText, Sense, Slider, SliderClamping, TextEdit,
    Ui, vec2,
};

use super::action::{Export, Step};
use super::{Action, Ask, Query, Review, dates};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::screen::{
    Class, Confusion, Filter, LabelFilter, List, MAX_MIN_CELLS, Order, Training, Verdict,
};

const FIELD_WIDTH: f32 = 150.0;
/// Of one class.
const FEW_LABELS: usize = 10;
const ABOUT_ABSENT: &str = "Absent frames' files were gone at the last screening. They keep their \
    labels, and are learnt from, but are on neither list.";
const ORDERS: [(Order, &str); 4] = [
    (Order::WorstFirst, "Worst first"),
    (Order::LeastCertain, "Least certain first"),
    (Order::Time, "By time"),
    (Order::Name, "By name"),
];
const VERDICTS: [(Option<Verdict>, &str); 4] = [
    (None, "Any verdict"),
    (Some(Verdict::Normal), "Judged normal"),
    (Some(Verdict::Anomalous), "Judged anomalous"),
    (Some(Verdict::Unreadable), "Unreadable"),
];
const LABELS: [(LabelFilter, &str); 7] = [
    (LabelFilter::Any, "Any label or none"),
    (LabelFilter::Unlabelled, "Not yet labelled"),
    (LabelFilter::Is(Class::Normal), "Labelled normal"),
    (LabelFilter::Is(Class::Anomalous), "Labelled anomalous"),
    (LabelFilter::Is(Class::Unsure), "Labelled unsure"),
    (LabelFilter::Misjudged, "Differs from verdict"),
    (LabelFilter::Conflicting, "Copies in conflict"),
];

impl Review {
    pub(super) fn controls(&self, ui: &mut Ui, commands: &mut Commands) {
        let root = self.screening.root();
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        ui.add(Label::new(RichText::new(name).size(14.5).strong()).truncate()).on_hover_text(
            format!("Images: {}\nKept in: {}", root.display(), self.screening.folder().display()),
        );
        self.counts(ui);
        self.conflicts_button(ui, commands);
        self.folder_buttons(ui, commands);
        widgets::section(ui, "Model");
        self.model(ui, commands);
        ui.add_enabled_ui(self.running.is_none(), |ui| self.threshold_sliders(ui, commands));
        match self.tally.get().map(|tally| tally.confusion) {
            Some(confusion) if confusion != Confusion::default() => {
                matrix(ui, confusion);
                let is_fitted = self.screening.model().trained_on != Training::default();
                let caveat = if is_fitted { ", training frames included" } else { "" };
                if let Some(f1) = confusion.f1() {
                    ui.label(RichText::new(format!("F1 {f1:.3}{caveat}")).small().weak())
.on_hover_text("How well the verdicts agree with your labels, from 0 to 1. Evaluate… measures it on frames that the model has not learnt from.");
                }
            }
            _ => widgets::note(ui, "Label some frames to see how often the model agrees with you."),
        }
        self.scarce_class_button(ui, commands);
        self.filters(ui, commands);
    }

    /// Labelling from the worst frame down gives one class only, which no method can be tested on.
    fn scarce_class_button(&self, ui: &mut Ui, commands: &mut Commands) {
        let Some(tally) = self.tally.get().filter(|tally| tally.labelled >= 2 * FEW_LABELS) else {
            return;
        };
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
        let query = Query { filter, order: self.query.order, ..Query::default() };
        let button = ui.add_enabled(
            query != self.query,
            Button::new(format!("Label some {} ones too", verdict.name())),
        );
        let help = "Fitting and evaluating need both classes. This lists frames that may be of the scarce one.";
        commands
            .extend(button.on_hover_text(help).clicked().then(|| Action::SetQuery(query).into()));
    }

    fn counts(&self, ui: &mut Ui) {
        let tally = self.tally.get().copied().unwrap_or_default();
        let frames = widgets::counted(self.screening.frames().len(), "frame");
        if tally.absent == 0 {
            ui.weak(format!("{frames}, {} labelled", tally.labelled));
        } else {
            ui.weak(format!("{frames}, {} labelled, {} absent", tally.labelled, tally.absent))
                .on_hover_text(ABOUT_ABSENT);
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().interact_size.y = 16.0;
            for (verdict, count) in [
                (Verdict::Normal, tally.normal),
                (Verdict::Anomalous, tally.anomalous),
                (Verdict::Unreadable, tally.unreadable),
            ] {
                if count > 0 || verdict != Verdict::Unreadable {
                    let text = RichText::new(format!("{count} {}", verdict.name()));
                    ui.add(Label::new(text.color(theme::verdict(ui.visuals(), verdict))).extend());
                }
            }
        });
    }

    fn conflicts_button(&self, ui: &mut Ui, commands: &mut Commands) {
        let Some(tally) = self.tally.get().filter(|tally| tally.conflicting > 0) else { return };
        let name = format!("Labels conflict on {}", widgets::counted(tally.conflicting, "frame"));
        let button = ui.button(RichText::new(name).color(ui.visuals().warn_fg_color));
        let help = "List the copies of one picture that were labelled differently. Label any of \
                    them to settle it.";
        let filter = Filter { label: LabelFilter::Conflicting, ..Filter::default() };
        let query = Query { filter, order: self.query.order, ..Query::default() };
        if button.on_hover_text(help).clicked() {
            self.toggle_list(query, commands);
        }
    }

    /// Lists these frames or, if they are listed already, all again.
    pub(super) fn toggle_list(&self, query: Query, commands: &mut Commands) {
        let all = Query { order: query.order, ..Query::default() };
        let next = if query == self.query { all } else { query };
        commands.push(Action::SetQuery(next).into());
    }

    fn folder_buttons(&self, ui: &mut Ui, commands: &mut Commands) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let again = ui.add_enabled(self.running.is_none(), Button::new("Read new files"));
            let again = again.on_hover_text("Screen the images that have come or changed (F5)");
            commands.extend(again.clicked().then_some(Step::ScreenAgain.into()));
            let kept = widgets::counted(self.tally.get().map_or(0, |tally| tally.kept), "frame");
            let export = ui.button("Keep list…").on_hover_text(format!(
                "Export the paths of the {kept} to keep. keep.txt in {} always has them too.",
                self.screening.folder().display()
            ));
            commands
                .extend(export.clicked().then_some(Ask::Export(Export::List(List::Keep)).into()));
        });
    }

    fn model(&self, ui: &mut Ui, commands: &mut Commands) {
        if let Some(job) = &self.running {
            widgets::progress_bar(ui, job.progress());
            let cancel = ui.button("Cancel").on_hover_text("Stop. What has been read is kept.");
            commands.extend(cancel.clicked().then_some(Action::CancelRun.into()));
            return;
        }
        let model = self.screening.model();
        let method = model.method().title();
        ui.weak(match model.trained_on {
            Training { normal: 0, anomalous: 0 } => format!("{method}, with default limits"),
            Training { normal, anomalous } => {
                format!("{method}, fitted on {normal} normal and {anomalous} anomalous")
            }
        });
        model.settings().inspect(|settings| widgets::note(ui, settings));
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            let can_refit = self.tally.get().is_some_and(|tally| tally.labelled > 0);
            let refit = ui.add_enabled(can_refit, Button::new("Refit"));
            let refit = refit
                .on_hover_text("Learn from the labels, and judge all frames again")
                .on_disabled_hover_text("Label some frames first");
            commands.extend(refit.clicked().then_some(Step::Refit.into()));
            for (name, help, ask) in [
                ("Method…", "Choose how the frames are judged", Ask::Method),
                ("Evaluate…", "Compare the methods on your labels", Ask::Evaluate),
            ] {
                commands
                    .extend(ui.button(name).on_hover_text(help).clicked().then_some(ask.into()));
            }
        });
        self.model_change(ui, commands);
    }

    fn threshold_sliders(&self, ui: &mut Ui, commands: &mut Commands) {
        let (mut thresholds, mut changed) = (self.screening.thresholds(), false);
        ui.spacing_mut().slider_width = 80.0;
        Grid::new("thresholds").spacing([6.0, 4.0]).show(ui, |ui| {
            let help = "Cells and frames that score higher are flagged (keys , and .)";
            changed |= slider_row(ui, ["Threshold", help], &mut thresholds.score, 0.0..=1.0);
            if self.screening.model().method().counts_cells() {
                let help = "How many flagged cells make a frame anomalous";
                changed |=
                    slider_row(ui, ["Cells", help], &mut thresholds.min_cells, 1..=MAX_MIN_CELLS);
            }
        });
        if changed && thresholds.score.is_finite() {
            commands.push(Action::SetThresholds(thresholds).into());
        }
    }

    fn filters(&self, ui: &mut Ui, commands: &mut Commands) {
        let mut query = self.query.clone();
        widgets::section(ui, "List");
        Grid::new("filters").spacing([6.0, 5.0]).min_col_width(52.0).show(ui, |ui| {
            choice(
                ui,
                ["Order", "Labels of the least certain frames teach the model most"],
                &mut query.order,
                &ORDERS,
            );
            let sites = self.listing.get().into_iter().flat_map(|listing| &listing.sites);
            let sites = sites.map(|site| (Some(site.clone()), site.as_str()));
            let sites: Vec<_> = [(None, "All sites")].into_iter().chain(sites).collect();
            choice(ui, ["Site", "List one observatory's frames"], &mut query.filter.site, &sites);
            choice(
                ui,
                ["Verdict", "List by what the model says"],
                &mut query.filter.verdict,
                &VERDICTS,
            );
            choice(
                ui,
                ["Label", "List by what you or a colleague said"],
                &mut query.filter.label,
                &LABELS,
            );
            for (name, text) in ["From", "To"].into_iter().zip(&mut query.dates) {
                let (label, colour) = (ui.weak(name), ui.visuals().error_fg_color);
                let field = TextEdit::singleline(text).hint_text("YYYY-MM-DD");
                let field = ui.add_sized(vec2(FIELD_WIDTH, 21.0), field).labelled_by(label.id);
                let field = field.on_hover_text("A year, a month, a day or a time, in UTC");
                ui.end_row();
                if !text.trim().is_empty() && dates::period(text).is_none() && !field.has_focus() {
                    ui.label("");
                    ui.label(RichText::new("Type it as 2013-04-05").small().color(colour));
                    ui.end_row();
                }
            }
        });
        if self.tally.get().is_some_and(|tally| tally.duplicates > 0) {
            ui.checkbox(&mut query.filter.hide_duplicates, "Hide duplicates")
                .on_hover_text("List only the first of the frames that have the very same pixels");
        }
        if self.tally.get().is_some_and(|tally| tally.absent > 0) {
            ui.checkbox(&mut query.filter.hide_absent, "Hide absent frames")
                .on_hover_text(ABOUT_ABSENT);
        }
        if query.filter.among.is_some() {
            ui.label(format!("Only {}", query.among_title));
        }
        let unfiltered = Query { order: query.order, ..Query::default() };
        if query != unfiltered
            && ui.button("Clear the filters").on_hover_text("List all frames again").clicked()
        {
            query = unfiltered;
        }
        commands.extend((query != self.query).then(|| Action::SetQuery(query).into()));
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

/// A row of a grid.
fn choice<T: Clone + PartialEq>(
    ui: &mut Ui,
    [name, help]: [&str; 2],
    chosen: &mut T,
    options: &[(T, &str)],
) {
    let shown = options.iter().find(|option| option.0 == *chosen).map_or("", |option| option.1);
    let label = ui.weak(name);
    let list = ComboBox::from_id_salt(name).selected_text(shown).width(FIELD_WIDTH).height(320.0);
    let list = list.truncate().show_ui(ui, |ui| {
        for (value, name) in options {
            ui.selectable_value(chosen, value.clone(), *name);
        }
    });
    list.response.labelled_by(label.id).on_hover_text(help);
    ui.end_row();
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
