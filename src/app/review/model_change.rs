//! What the last refit did, in the left panel, with the way back.

use eframe::egui::{Button, RichText, Ui};

use super::Review;
use super::action::Step;
use crate::app::command::Commands;
use crate::app::widgets::{self, counted};

pub const UNDO_HELP: &str = "Go back to the model before this one. Your labels stay.";
const CHANGED_HELP: &str = "List the frames that are now judged otherwise";
const DOUBTED_HELP: &str =
    "List the labels that the model still contradicts. They stand until you change them.";

impl Review {
    pub(super) fn model_change(&self, ui: &mut Ui, commands: &mut Commands) {
        let mut lists = Vec::new();
        if let Some(change) = &self.last_change {
            change.settings.iter().for_each(|line| widgets::note(ui, line));
            lists.push((&change.rejudged, "verdict", "changed", CHANGED_HELP));
            lists.push((&change.doubted, "label", "doubted", DOUBTED_HELP));
        }
        lists.retain(|(frames, ..)| !frames.is_empty());
        if lists.is_empty() && !self.screening.has_earlier_model() {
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
                let list = ui.add(list.selected(self.query.among_title == title));
                if list.on_hover_text(help).clicked() {
                    let query = self.query.only(title, frames.iter().copied().collect());
                    self.toggle_list(query, commands);
                }
            }
            if self.screening.has_earlier_model() {
                let undo = ui.add(button("Undo refit")).on_hover_text(UNDO_HELP);
                commands.extend(undo.clicked().then_some(Step::UndoRefit.into()));
            }
        });
    }
}
