//! The Gallery view of a survey: a document, the panels that show it, and where their actions go.

mod card;
mod document;
pub mod keys;
mod side;

use eframe::egui::{CentralPanel, Id, Label, Panel, Ui};

pub use self::document::{Action, Document};
use super::kit::tiles::Tiles;
use super::kit::{Emit, widgets};

pub fn show(ui: &mut Ui, document: &Document) -> Vec<Action> {
    let (mut actions, padded, listed) = (Vec::new(), widgets::padded(ui), document.listed());
    Panel::bottom("status").frame(padded).show(ui, |ui| {
        let about = document.current.map(|event| card::about(document, event));
        ui.add(Label::new(about.unwrap_or_default()).truncate())
    });
    Panel::left("survey")
        .frame(padded)
        .resizable(false)
        .exact_size(244.0)
        .show(ui, |ui| actions.maybe(side::show(ui, document)));
    CentralPanel::default().frame(padded).show(ui, |ui| {
        if listed.is_empty() {
            let text = match document.survey.events.len() {
                0 => "Nothing in these observations is beyond chance.",
                _ if document.is_listing() => "Listing…",
                _ => "No event passes these filters.",
            };
            return widgets::fill_with(ui, text);
        }
        let tiles = Tiles {
            name: "gallery",
            count: listed.len(),
            least_width: card::LEAST_WIDTH,
            height: |_| card::HEIGHT,
            followed: Some((document.followed.0, Id::unique(document.followed.1))),
        };
        let visible = tiles.show(ui, |ui, place, rect| {
            actions.maybe(card::show(ui, rect, document, listed[place]))
        });
        actions.when(document.visible != visible, Action::Scrolled(visible));
    });
    actions
}
