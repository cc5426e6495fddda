//! The last evaluation's tables, from which the misjudged frames can be listed.

use eframe::egui::{Button, ComboBox, Grid, Label, RichText, ScrollArea, Ui, vec2};

use crate::app::kit::{Emit, theme, widgets};
use crate::app::review::document::{Ask, BrowseAction, Evaluated, Query};
use crate::screen::evaluation::{Row, Subset, Table};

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

fn chosen<'a>(Evaluated { tables, .. }: &'a Evaluated, subset: &Option<Subset>) -> &'a Table {
    tables.iter().find(|table| Some(&table.subset) == subset.as_ref()).unwrap_or(&tables[0])
}

pub fn table(
    ui: &mut Ui,
    evaluated: &Evaluated,
    subset: &Option<Subset>,
    query: &Query,
    out: &mut impl Emit<BrowseAction>,
) {
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        ui.spacing_mut().button_padding.y = 0.0;
        Grid::new("evaluation").spacing([16.0, 2.0]).striped(true).show(ui, |ui| {
            for (title, help) in COLUMNS {
                ui.weak(title).on_hover_text(help);
            }
            ui.end_row();
            chosen(evaluated, subset).rows.iter().for_each(|row| table_row(ui, row, query, out));
        });
        ui.spacing_mut().item_spacing.y = 1.0;
        let caveats = evaluated.settings.methods.iter().filter_map(|method| method.caveat());
        let starred = caveats.map(|caveat| format!("* {}", widgets::sentence(caveat)));
        for note in evaluated.notes.iter().cloned().chain(starred) {
            ui.add(Label::new(RichText::new(note).small().weak()).wrap());
        }
    });
}

/// From the right.
pub fn buttons(
    ui: &mut Ui,
    evaluated: &Evaluated,
    subset: &mut Option<Subset>,
    is_stale: bool,
) -> Option<Ask> {
    let figure = widgets::button(ui, "Figure…", "Plot the accuracy against the imbalance");
    let shown = &chosen(evaluated, subset).subset;
    let list = ComboBox::from_id_salt("subset").selected_text(shown.to_string());
    let list = list.width(170.0).height(400.0).truncate().show_ui(ui, |ui| {
        for table in &evaluated.tables {
            if ui.selectable_label(table.subset == *shown, table.subset.to_string()).clicked() {
                *subset = Some(table.subset.clone());
            }
        }
    });
    list.response.accessible_name("Frames to count").on_hover_text(
        "Count all tested frames, a mix of anomalous to normal ones, a site or a kind of fault",
    );
    let again = RichText::new("Labels have changed…").color(ui.visuals().warn_fg_color);
    let again = is_stale
        && ui.button(again).on_hover_text("Evaluate again, with the present labels").clicked();
    figure.then_some(Ask::Figure).or(again.then_some(Ask::Evaluate))
}

fn table_row(ui: &mut Ui, row: &Row, query: &Query, out: &mut impl Emit<BrowseAction>) {
    let star = if row.method.caveat().is_some() { " *" } else { "" };
    ui.label(format!("{}{star}", row.title)).on_hover_text(row.method.about());
    ui.label(row.confusion.true_positives.to_string());
    ui.label(row.confusion.true_negatives.to_string());
    for (frames, what) in row.misjudged.iter().zip(["false alarms", "misses"]) {
        if frames.is_empty() {
            ui.label("0");
            continue;
        }
        let among_title = format!("the {what} of {}", row.title);
        let is_listed = query.among_title == among_title;
        let tint = if is_listed { 0.6 } else { 0.25 };
        let fill = ui.visuals().extreme_bg_color.lerp_to_gamma(theme::ANOMALOUS, tint);
        let button = Button::new(frames.len().to_string()).fill(fill).min_size(vec2(40.0, 0.0));
        let name = format!("List {among_title}");
        if ui.add(button).accessible_name(&name).on_hover_text(name).clicked() {
            let query = query.only(among_title, frames.iter().copied().collect());
            out.emit(BrowseAction::SetQuery(query));
        }
    }
    for measure in row.measures() {
        ui.label(measure);
    }
    ui.end_row();
}
