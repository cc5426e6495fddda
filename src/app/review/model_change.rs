//! What the last refit did, in the left panel, with the way back.

use eframe::egui::{Button, RichText, Ui};

use super::action::Step;
use super::{Action, Review};
use crate::app::command::Commands;
use crate::app::widgets::{self, counted};

pub const UNDO_HELP: &str = "Go back to the model before this one. Your labels stay.";

impl Review {
    pub(super) fn model_change(&self, ui: &mut Ui, commands: &mut Commands) {
        for line in self.last_change.iter().flat_map(|change| &change.settings) {
            widgets::note(ui, line);
        }
        if self.last_change.is_none() && !self.screening.has_earlier_model() {
            return;
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing = [4.0, 3.0].into();
            ui.spacing_mut().button_padding = [5.0, 1.0].into();
            ui.spacing_mut().interact_size.y = 18.0;
            let button = |ui: &mut Ui, name: &str, help: &str| {
                ui.add(Button::new(RichText::new(name).small())).on_hover_text(help).clicked()
            };
            let lists = self.last_change.iter().flat_map(|change| [
                (&change.rejudged, "verdict", "changed", "List the frames that are now judged otherwise"),
                (&change.doubted, "label", "doubted", "List the labels that the model still disagrees with. They stand until you change them."),
            ]);
            for (frames, noun, verb, help) in lists.filter(|list| !list.0.is_empty()) {
                if button(ui, &format!("{} {verb}", counted(frames.len(), noun)), help) {
                    let title = format!("the {verb} {noun}s");
                    let query = self.query.only(title, frames.iter().copied().collect());
                    commands.push(Action::SetQuery(query).into());
                }
            }
            if self.screening.has_earlier_model() && button(ui, "Undo refit", UNDO_HELP) {
                commands.push(Step::UndoRefit.into());
            }
        });
    }
}
