//! The dialog that makes a data set of the listed frames.

use std::time::Duration;

use eframe::egui::{DragValue, Grid, Ui};

use super::document::{Document, Step};
use crate::Result;
use crate::app::kit::{PathField, advice, widgets};
use crate::screen::{Curation, Filter, Screening, Selection};

pub struct SelectForm {
    screening: Screening,
    curation: Curation,
    selection: Result<Selection>,
}

impl SelectForm {
    pub fn new(document: &Document) -> Self {
        let screening = document.ledger.screening().clone();
        let curation =
            Curation { filter: document.browser.query.filter_with_dates(), ..Curation::default() };
        Self { selection: Selection::of(&screening, &curation), screening, curation }
    }

    pub fn show(&mut self, ui: &mut Ui, field: &mut PathField) -> Option<Step> {
        let before = self.curation.clone();
        ui.label(match before.filter == Filter::default() {
            true => "The frames that are labelled or judged normal, without duplicates.",
            false => "The frames that the filters list and that are labelled or judged normal, without duplicates.",
        });
        Grid::new("selection").spacing([10.0, 6.0]).show(ui, |ui| choices(ui, &mut self.curation));
        if self.curation != before {
            self.selection = Selection::of(&self.screening, &self.curation);
            field.forget_existing();
        }
        let selection = match &self.selection {
            Ok(selection) => selection,
            Err(error) => {
                ui.colored_label(ui.visuals().error_fg_color, advice::error_text(error));
                widgets::button_row(ui, widgets::cancel_button);
                return None;
            }
        };
        ui.strong(format!("It will write {}.", selection.summary()));
        selection.warnings().iter().for_each(|warning| widgets::note(ui, warning));
        let text =
            "A name in .txt gives a list, one in .csv a table, and any other a folder of links.";
        let path = field.ask_to_export(ui, text, |path| selection.outputs(path))?;
        Some(Step::Select(self.curation.clone().into(), path))
    }
}

/// Rows of a grid.
fn choices(ui: &mut Ui, Curation { min_quality, best_per, split, .. }: &mut Curation) {
    let each = [
        (None, "All", true, "Every good frame"),
        (Some(60), "Best each minute", true, "Of all sites, the one with the highest quality"),
        (Some(3600), "Best each hour", true, "Of all sites, the one with the highest quality"),
        (Some(86_400), "Best each day", true, "Of all sites, the one with the highest quality"),
    ];
    ui.weak("Take");
    let chosen =
        ui.horizontal(|ui| widgets::tabs(ui, best_per.map(|it| it.as_secs()), &each)).inner;
    *best_per = chosen.map_or(*best_per, |seconds| seconds.map(Duration::from_secs));
    ui.end_row();

    let (label, mut least) = (ui.weak("Least quality"), min_quality.unwrap_or(0.0));
    let field = DragValue::new(&mut least).range(0.0..=1.0).speed(0.005).fixed_decimals(2);
    ui.add(field)
        .labelled_by(label.id)
        .on_hover_text("From 0 to 1. Sharp, clear frames have about 0.75.");
    *min_quality = Some(least).filter(|&least| least > 0.0);
    ui.end_row();

    let splits: [(&[u8], _, _, _); 3] = [
        (&[], "None", true, "One set"),
        (&[80, 20], "80/20", true, "For training and testing, in runs of whole days"),
        (
            &[70, 10, 20],
            "70/10/20",
            true,
            "For training, validation and testing, in runs of whole days",
        ),
    ];
    ui.weak("Split");
    let chosen = ui.horizontal(|ui| widgets::tabs(ui, &split[..], &splits).map(Vec::from)).inner;
    *split = chosen.unwrap_or(split.clone());
    ui.end_row();
}
