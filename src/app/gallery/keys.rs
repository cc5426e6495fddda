//! The Gallery view's part of the command table.

use eframe::egui::Key;

use super::Action;
use crate::app::kit::keys::{Entry, key, listed, unlisted};
use crate::rare::Verdict;

pub const POINTER: [(&str, &str); 2] =
    [("Point at an event", "Make the keys act on it"), ("Click it", "Open it in its run")];

#[rustfmt::skip]
pub fn entries() -> Vec<Entry<Action>> {
    vec![
        listed("Event", "Open it in its run", key(Key::Enter), Action::Open(None), "With its maps and spectra"),
        listed("Event", "Mark it as interesting", key(Key::I), Action::Mark(None, Verdict::Interesting), "And go to the next"),
        listed("Event", "Mark it as an artefact", key(Key::X), Action::Mark(None, Verdict::Artefact), "And go to the next"),
        listed("Event", "Find similar events", key(Key::S), Action::FindSimilar(None), "By their shape, in all observations"),
        unlisted("Show all events", key(Key::Escape), Action::SetQuery(Default::default())),
        unlisted("Next event", key(Key::ArrowRight), Action::Move([1, 0, 0])),
        unlisted("Previous event", key(Key::ArrowLeft), Action::Move([-1, 0, 0])),
        unlisted("A row down", key(Key::ArrowDown), Action::Move([0, 1, 0])),
        unlisted("A row up", key(Key::ArrowUp), Action::Move([0, -1, 0])),
        unlisted("A page down", key(Key::PageDown), Action::Move([0, 0, 1])),
        unlisted("A page up", key(Key::PageUp), Action::Move([0, 0, -1])),
    ]
}
