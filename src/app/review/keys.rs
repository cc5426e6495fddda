//! The Review view's part of the command table.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};

use super::action::{Choice, Export, Move, Step};
use super::{Action, Ask, model_change};
use crate::app::command::{Command, Entry, ctrl, key, listed};
use crate::app::dialogs::Sheet;
use crate::screen::{ANOMALY_KINDS, Class, List};

pub const POINTER: [(&str, &str); 7] = [
    ("Click a thumbnail", "Show it large"),
    ("Shift or Ctrl, click", "Select several"),
    ("Click a cell", "See it in all frames"),
    ("Drag; wheel", "Pan; zoom"),
    ("Double click", "Fit the frame"),
    ("Click the timeline", "Go to that frame"),
    ("Drag in the timeline", "List only those dates"),
];

/// Each label's key, class, kind, entry in the menu, and name on its button.
pub const LABELS: [(Key, Class, &str, &str, &str); 8] = [
    (Key::N, Class::Normal, "", "Normal", "Normal"),
    (Key::U, Class::Unsure, "", "Unsure", "Unsure"),
    (Key::Num1, Class::Anomalous, ANOMALY_KINDS[0], "Anomalous: cloud", "Cloud"),
    (Key::Num2, Class::Anomalous, ANOMALY_KINDS[1], "Anomalous: obstruction", "Obstruction"),
    (Key::Num3, Class::Anomalous, ANOMALY_KINDS[2], "Anomalous: uncentred or smeared", "Uncentred"),
    (Key::Num4, Class::Anomalous, ANOMALY_KINDS[3], "Anomalous: oversaturated", "Saturated"),
    (Key::Num5, Class::Anomalous, ANOMALY_KINDS[4], "Anomalous: no texture", "No texture"),
    (Key::Num6, Class::Anomalous, ANOMALY_KINDS[5], "Anomalous: other", "Other"),
];

pub fn about_label(class: Class) -> &'static str {
    match class {
        Class::Normal => "It goes on the keep list. Blur, flares and mild shadow are normal.",
        Class::Unsure => "Its verdict decides its list, and no model learns from it.",
        Class::Anomalous => "It goes on the reject list.",
    }
}

#[rustfmt::skip]
pub fn entries() -> Vec<Entry> {
    let shift = |key| Some(KeyboardShortcut::new(Modifiers::SHIFT, key));
    let go = |by| Command::from(Step::Move(by, Choice::Only));
    let labels = LABELS.map(|(press, class, kind, name, _)| {
        listed("Label", name, key(press), Step::Label(class, kind), about_label(class))
    });
    let redo = Some(KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z));
    let in_menus = [
        listed("Label", "Take the label off", key(Key::Backspace), Step::Unlabel, "The frame then goes by its verdict"),
        listed("Label", "Undo", ctrl(Key::Z), Step::Undo, "Take back your last label, import or merge"),
        listed("Label", "Redo", redo, Step::Redo, "Take back the last undo"),
        listed("Label", "Select all listed frames", ctrl(Key::A), Step::SelectAll, "One key then labels them all"),
        listed("Label", "Select none", key(Key::Escape), Step::SelectNone, "A key then labels only the frame on show"),
        listed("File", "Read new files", key(Key::F5), Step::ScreenAgain, "Screen the images that have come or changed"),
        listed("File", "Import labels…", None, Ask::Import, "From a table, or from class folders"),
        listed("File", "Merge a colleague's labels…", None, Ask::Merge, "Yours stand where you disagree"),
        listed("File", "Show the disagreements…", None, Ask::Disagreements, "Those of the last import or merge"),
        listed("File", "Export the labels…", None, Ask::Export(Export::Labels), "As a table, for a colleague"),
        listed("File", "Export the keep list…", None, Ask::Export(Export::List(List::Keep)), "The paths of the normal frames"),
        listed("File", "Export the reject list…", None, Ask::Export(Export::List(List::Reject)), "The paths of the anomalous and unreadable frames"),
        listed("File", "Export figure…", ctrl(Key::E), Command::Show(Sheet::Figure), "Of this frame, its cells or the evaluation"),
        listed("File", "Copy methods text", None, Command::CopyMethods, "A paragraph on this screening, for a paper"),
        listed("Model", "Refit on the labels", ctrl(Key::R), Step::Refit, "Learn from the labels, and judge all frames again"),
        listed("Model", "Undo the last refit", None, Step::UndoRefit, model_change::UNDO_HELP),
        listed("Model", "Choose the method…", None, Ask::Method, "How the frames are judged"),
        listed("Model", "Apply a saved model…", None, Ask::SavedModel, "That of another screening folder"),
        listed("Model", "Evaluate the methods…", None, Ask::Evaluate, "Compare them on your labels"),
        listed("Model", "Lower the threshold", key(Key::Comma), Action::NudgeThreshold(-0.01), "Flag more frames"),
        listed("Model", "Raise the threshold", key(Key::Period), Action::NudgeThreshold(0.01), "Flag fewer frames"),
        listed("View", "Fit the frame", key(Key::F), Action::SetViewport(Default::default()), "Undo the zoom and pan"),
        listed("View", "Show or hide the cells", key(Key::C), Action::ToggleOverlay, "The tint on the parts that are at fault"),
        listed("View", "Show or hide the large view", key(Key::G), Action::ToggleLargeView, "Without it, the thumbnails get the whole width"),
    ];
    let keys_only = [
        (None, "Next frame", key(Key::ArrowRight), go(Move::Frames(1))),
        (None, "Previous frame", key(Key::ArrowLeft), go(Move::Frames(-1))),
        (None, "Next row", key(Key::ArrowDown), go(Move::Rows(1))),
        (None, "Previous row", key(Key::ArrowUp), go(Move::Rows(-1))),
        (None, "Next page", key(Key::PageDown), go(Move::Pages(1))),
        (None, "Previous page", key(Key::PageUp), go(Move::Pages(-1))),
        (None, "First frame", key(Key::Home), go(Move::Frames(isize::MIN))),
        (None, "Last frame", key(Key::End), go(Move::Frames(isize::MAX))),
        (None, "Select onwards", shift(Key::ArrowRight), Step::Move(Move::Frames(1), Choice::Extend).into()),
        (None, "Select backwards", shift(Key::ArrowLeft), Step::Move(Move::Frames(-1), Choice::Extend).into()),
    ];
    labels.into_iter().chain(in_menus).chain(keys_only.map(Entry::from)).collect()
}
