//! The last evaluation's tables, from which the misjudged frames can be listed.

use std::path::Path;

use eframe::egui::{Button, ComboBox, Grid, Label, RichText, ScrollArea, Ui, vec2};

use super::{Action, Ask, Review, method_forms};
use crate::Result;
use crate::app::advice;
use crate::app::command::{Command, Commands};
use crate::app::dialogs::Sheet;
use crate::app::{theme, widgets};
use crate::screen::Method;
use crate::screen::evaluation::{AUTO_CAVEAT, Evaluation, Row, Settings, Table};

const COLUMNS: [(&str, &str); 8] = [
    ("Method", "Point at a method for what it does"),
    ("Caught", "True positives (TP): anomalous frames that it flagged"),
    ("Passed", "True negatives (TN): normal frames that it passed"),
    ("False alarms", "False positives (FP): normal frames that it flagged"),
    ("Missed", "False negatives (FN): anomalous frames that it passed"),
    ("F1", "2 TP / (2 TP + FP + FN), with its 95 % interval. 1 is perfect."),
    ("Balanced accuracy", "The mean of the shares judged rightly in the two classes"),
    ("AUC", "The chance that an anomalous frame scores above a normal one"),
];

pub struct Evaluated {
    pub settings: Settings,
    label_digest: u64,
    /// Never empty.
    tables: Vec<Table>,
    description: String,
    caveats: Vec<String>,
}

impl Evaluated {
    pub fn load(folder: &Path) -> Result<Option<Self>> {
        Ok(Evaluation::load(folder)?.map(|evaluation| Self {
            tables: evaluation.tables(),
            description: evaluation.description(),
            caveats: evaluation.caveats(),
            label_digest: evaluation.label_digest,
            settings: evaluation.settings,
        }))
    }
}

impl Review {
    pub(super) fn evaluated(&self) -> Option<&Evaluated> {
        self.evaluated.get()?.as_ref().ok()?.as_ref()
    }

    pub(super) fn evaluation(&self, ui: &mut Ui, commands: &mut Commands) {
        let Some(evaluated) = self.evaluated() else {
            ui.horizontal(|ui| self.tabs(ui, commands));
            let text = match self.evaluated.get() {
                Some(Err(error)) => advice::error_text(error),
                _ if self.running.is_some() => "Working… You can go on labelling meanwhile.".into(),
                _ => "Label normal and anomalous frames of several days, then click Evaluate… at \
                      the left."
                    .into(),
            };
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), &text);
        };
        let chosen = evaluated.tables.iter().find(|table| table.subset == self.subset);
        let table = chosen.unwrap_or(&evaluated.tables[0]);
        ui.horizontal(|ui| {
            self.tabs(ui, commands);
            widgets::at_right(ui, |ui| self.evaluation_buttons(ui, evaluated, table, commands));
        });
        ScrollArea::both().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().interact_size.y = 18.0;
            ui.spacing_mut().button_padding.y = 0.0;
            Grid::new("evaluation").spacing([16.0, 2.0]).striped(true).show(ui, |ui| {
                for (title, help) in COLUMNS {
                    ui.weak(title).on_hover_text(help);
                }
                ui.end_row();
                table.rows.iter().for_each(|row| self.evaluation_row(ui, row, commands));
            });
            ui.spacing_mut().item_spacing.y = 1.0;
            let has_auto = evaluated.settings.methods.contains(&Method::Auto);
            let auto = has_auto.then(|| format!("* {}", widgets::sentence(AUTO_CAVEAT)));
            for note in [&evaluated.description].into_iter().chain(&evaluated.caveats).chain(&auto)
            {
                ui.add(Label::new(RichText::new(note).small().weak()).wrap());
            }
        });
    }

    /// From the right.
    fn evaluation_buttons(
        &self,
        ui: &mut Ui,
        evaluated: &Evaluated,
        table: &Table,
        commands: &mut Commands,
    ) {
        let figure = ui.button("Figure…").on_hover_text("Plot the accuracy against the imbalance");
        commands.extend(figure.clicked().then_some(Command::Show(Sheet::Figure)));
        let list = ComboBox::from_id_salt("subset").selected_text(table.subset.to_string());
        let list = list.width(170.0).height(400.0).truncate().show_ui(ui, |ui| {
            for Table { subset, .. } in &evaluated.tables {
                let clicked =
                    ui.selectable_label(*subset == table.subset, subset.to_string()).clicked();
                commands.extend(clicked.then(|| Action::SetSubset(subset.clone()).into()));
            }
        });
        list.response.accessible_name("Frames to count").on_hover_text(
            "Count all tested frames, a mix of anomalous to normal ones, a site or a kind of fault",
        );
        let is_stale =
            self.tally.get().is_some_and(|now| now.label_digest != evaluated.label_digest);
        if is_stale && self.running.is_none() {
            let again = RichText::new("Labels have changed…").color(ui.visuals().warn_fg_color);
            let again = ui.button(again).on_hover_text("Evaluate again, with the present labels");
            commands.extend(again.clicked().then_some(Ask::Evaluate.into()));
        }
    }

    fn evaluation_row(&self, ui: &mut Ui, row: &Row, commands: &mut Commands) {
        let star = if row.method == Method::Auto { " *" } else { "" };
        ui.label(format!("{}{star}", row.title)).on_hover_text(method_forms::describe(row.method));
        ui.label(row.confusion.true_positives.to_string());
        ui.label(row.confusion.true_negatives.to_string());
        for (frames, what) in row.misjudged.iter().zip(["false alarms", "misses"]) {
            if frames.is_empty() {
                ui.label("0");
                continue;
            }
            let among_title = format!("the {what} of {}", row.title);
            let is_listed = self.query.among_title == among_title;
            let tint = if is_listed { 0.6 } else { 0.25 };
            let fill = ui.visuals().extreme_bg_color.lerp_to_gamma(theme::ANOMALOUS, tint);
            let button = Button::new(frames.len().to_string()).fill(fill).min_size(vec2(40.0, 0.0));
            let name = format!("List {among_title}");
            if ui.add(button).accessible_name(&name).on_hover_text(name).clicked() {
                let query = self.query.only(among_title, frames.iter().copied().collect());
                commands.push(Action::SetQuery(query).into());
            }
        }
        for measure in row.measures() {
            ui.label(measure);
        }
        ui.end_row();
    }
}
