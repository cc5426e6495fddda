//! The list from which one of a folder's observations is picked.

use std::path::PathBuf;

use eframe::egui::{Align2, ScrollArea, TextStyle, Ui, vec2};

use crate::app::kit::widgets;
use crate::data::Found;

const ROW_HEIGHT: f32 = 42.0;
const MOST_ROWS: usize = 9;

pub struct ObservationsForm {
    pub paths: Vec<PathBuf>,
    pub found: Vec<Found>,
}

pub enum Chosen {
    /// With its files.
    One(Vec<PathBuf>),
    All,
}

impl ObservationsForm {
    pub fn show(&self, ui: &mut Ui) -> Option<Chosen> {
        ui.label(format!("These files hold {} observations.", self.found.len()));
        ui.add_space(4.0);
        let height =
            (ROW_HEIGHT + ui.spacing().item_spacing.y) * self.found.len().min(MOST_ROWS) as f32;
        let (list, mut picked) = (ScrollArea::vertical().min_scrolled_height(height), None);
        list.max_height(height).show_rows(ui, ROW_HEIGHT, self.found.len(), |ui, rows| {
            for Found { name, about, paths } in &self.found[rows] {
                let row = widgets::selectable_area(ui, ROW_HEIGHT, name, false);
                let (painter, font) =
                    (ui.painter_at(row.rect.shrink(2.0)), TextStyle::Body.resolve(ui.style()));
                let colours = [ui.visuals().strong_text_color(), ui.visuals().weak_text_color()];
                for ((text, colour), share) in
                    [name, about].into_iter().zip(colours).zip([0.3, 0.72])
                {
                    let start = row.rect.left_top() + vec2(8.0, share * ROW_HEIGHT);
                    painter.text(start, Align2::LEFT_CENTER, text, font.clone(), colour);
                }
                if row.on_hover_text(about).clicked() {
                    picked = Some(Chosen::One(paths.clone()));
                }
            }
        });
        let takes_all = widgets::button_row(ui, |ui| {
            widgets::cancel_button(ui);
            widgets::button(ui, "Survey them all…", "Scan each, and list their events together")
        });
        picked.or(takes_all.then_some(Chosen::All))
    }
}
