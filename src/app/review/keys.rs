//! The Review view's part of the command table.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};

use super::action::{Choice, Export, Move, Step};
use super::{Action, Ask};
use crate::app::command::{Command, Entry, ctrl, key};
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
    let [file, label, model, view] = ["File", "Label", "Model", "View"].map(Some);
    let shift = |key| Some(KeyboardShortcut::new(Modifiers::SHIFT, key));
    let go = |by| Command::from(Step::Move(by, Choice::Only));
    let labels = LABELS.map(|(press, class, kind, name, _)| {
        (label, name, key(press), Step::Label(class, kind).into())
    });
    let rows = [
        (label, "Take the label off", key(Key::Backspace), Step::Unlabel.into()),
        (label, "Undo", ctrl(Key::Z), Step::Undo.into()),
        (label, "Redo", Some(KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z)), Step::Redo.into()),
        (label, "Select all listed frames", ctrl(Key::A), Step::SelectAll.into()),
        (label, "Select none", key(Key::Escape), Step::SelectNone.into()),
        (file, "Screen again for new files", key(Key::F5), Step::ScreenAgain.into()),
        (file, "Import labels…", None, Ask::Import.into()),
        (file, "Merge a colleague's labels…", None, Ask::Merge.into()),
        (file, "Show the disagreements…", None, Ask::Disagreements.into()),
        (file, "Export the labels…", None, Ask::Export(Export::Labels).into()),
        (file, "Export the keep list…", None, Ask::Export(Export::List(List::Keep)).into()),
        (file, "Export the reject list…", None, Ask::Export(Export::List(List::Reject)).into()),
        (file, "Export figure…", ctrl(Key::E), Command::Show(Sheet::Figure)),
        (file, "Copy methods text", None, Command::CopyMethods),
        (model, "Refit on the labels", ctrl(Key::R), Step::Refit.into()),
        (model, "Choose the method…", None, Ask::Method.into()),
        (model, "Apply a saved model…", None, Ask::SavedModel.into()),
        (model, "Evaluate the methods…", None, Ask::Evaluate.into()),
        (model, "Lower the threshold", key(Key::Comma), Action::NudgeThreshold(-0.01).into()),
        (model, "Raise the threshold", key(Key::Period), Action::NudgeThreshold(0.01).into()),
        (view, "Fit the frame", key(Key::F), Action::SetViewport(Default::default()).into()),
        (view, "Show or hide the cells", key(Key::C), Action::ToggleOverlay.into()),
        (view, "Show or hide the large view", key(Key::G), Action::ToggleLargeView.into()),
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
    labels.into_iter().chain(rows).map(Entry::from).collect()
}
