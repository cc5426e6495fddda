//! The list from which one of a folder's observations is picked.

use std::path::PathBuf;

use eframe::egui::{Label, RichText, ScrollArea, Ui, vec2};

use crate::app::kit::widgets;
use crate::data::Found;

const ROW_HEIGHT: f32 = 42.0;
const MOST_ROWS: usize = 9;

pub struct ObservationsForm(pub Vec<Found>);

impl ObservationsForm {
    /// Returns the files of the one that was clicked.
    pub fn show(&self, ui: &mut Ui) -> Option<Vec<PathBuf>> {
        ui.label(format!("These files hold {} observations.", self.0.len()));
        ui.add_space(4.0);
        let height =
            (ROW_HEIGHT + ui.spacing().item_spacing.y) * self.0.len().min(MOST_ROWS) as f32;
        let (list, mut picked) = (ScrollArea::vertical().min_scrolled_height(height), None);
        list.max_height(height).show_rows(ui, ROW_HEIGHT, self.0.len(), |ui, rows| {
            for Found { name, about, paths } in &self.0[rows] {
                let row = widgets::selectable_area(ui, ROW_HEIGHT, name, false);
                widgets::inside(ui, row.rect.shrink2(vec2(8.0, 4.0)), |ui| {
                    ui.spacing_mut().item_spacing.y = 1.0;
                    for text in [RichText::new(name).strong(), RichText::new(about).weak()] {
                        ui.add(
                            Label::new(text)
                                .truncate()
                                .selectable(false)
                                .show_tooltip_when_elided(false),
                        );
                    }
                });
                if row.on_hover_text(about).clicked() {
                    picked = Some(paths.clone());
                }
            }
        });
        widgets::button_row(ui, widgets::cancel_button);
        picked
    }
}
