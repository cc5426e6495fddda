//! The Review view's part of the command table.

use eframe::egui::{Key, KeyboardShortcut, Modifiers};

use super::Action;
use super::document::{Ask, BrowseAction, Choice, Export, ModelAction, Move, Step};
use super::panels::{LABELS, UNDO_HELP, ViewerAction, about_label};
use crate::app::kit::keys::{Entry, ctrl, key, listed, unlisted};

pub const POINTER: [(&str, &str); 7] = [
    ("Click a thumbnail", "Show it large"),
    ("Shift or Ctrl, click", "Select several"),
    ("Click a cell", "See it in all frames"),
    ("Drag; wheel", "Pan; zoom"),
    ("Double click", "Fit the frame"),
    ("Click the timeline", "Go to that frame"),
    ("Drag in the timeline", "List only those dates"),
];

#[rustfmt::skip]
pub fn entries() -> Vec<Entry<Action>> {
    let shift = |key| Some(KeyboardShortcut::new(Modifiers::SHIFT, key));
    let go = |by| Step::Move(by, Choice::Only);
    let labels = LABELS.map(|(press, class, kind, name, _)| {
        listed("Label", name, key(press), Step::Label(class, kind), about_label(class))
    });
    let redo = Some(KeyboardShortcut::new(Modifiers::COMMAND | Modifiers::SHIFT, Key::Z));
    let others = [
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
        listed("File", "Export the good frames…", None, Ask::Select, "Those that are listed, or the best of each hour, as a data set"),
        listed("File", "Export the reject list…", None, Ask::Export(Export::Rejects), "The paths of the anomalous and unreadable frames"),
        listed("File", "Export a report…", None, Ask::Report, "Usable time, gaps and their causes"),
        listed("File", "Export figure…", ctrl(Key::E), Ask::Figure, "Of this frame, its cells or the evaluation"),
        listed("File", "Copy methods text", None, Ask::MethodsText, "A paragraph on this screening, for a paper"),
        listed("Model", "Refit on the labels", ctrl(Key::R), Step::Refit, "Learn from the labels, and judge all frames again"),
        listed("Model", "Undo the last refit", None, Step::UndoRefit, UNDO_HELP),
        listed("Model", "Set the limits…", None, Ask::Limits, "Change a check's limit, or switch it off"),
        listed("Model", "Choose the method…", None, Ask::Method, "How the frames are judged"),
        listed("Model", "Apply a saved model…", None, Ask::SavedModel, "That of another screening folder"),
        listed("Model", "Evaluate the methods…", None, Ask::Evaluate, "Compare them on your labels"),
        listed("Model", "Lower the threshold", key(Key::Comma), ModelAction::NudgeThreshold(-0.01), "Flag more frames"),
        listed("Model", "Raise the threshold", key(Key::Period), ModelAction::NudgeThreshold(0.01), "Flag fewer frames"),
        listed("View", "Fit the frame", key(Key::F), ViewerAction::Fit, "Undo the zoom and pan"),
        listed("View", "Show or hide the cells", key(Key::C), ViewerAction::ToggleCells, "The tint on the parts that are at fault"),
        listed("View", "Stretch the contrast", key(Key::S), BrowseAction::ToggleStretch, "Brings out thin cloud and fringes"),
        listed("View", "Blink against the previous frame", key(Key::B), BrowseAction::ToggleBlink, "The one before it in time, at the same site"),
        listed("View", "Show or hide the large view", key(Key::G), ViewerAction::Toggle, "Without it, the thumbnails get the whole width"),
        unlisted("Next frame", key(Key::ArrowRight), go(Move::Frames(1))),
        unlisted("Previous frame", key(Key::ArrowLeft), go(Move::Frames(-1))),
        unlisted("Next row", key(Key::ArrowDown), go(Move::Rows(1))),
        unlisted("Previous row", key(Key::ArrowUp), go(Move::Rows(-1))),
        unlisted("Next page", key(Key::PageDown), go(Move::Pages(1))),
        unlisted("Previous page", key(Key::PageUp), go(Move::Pages(-1))),
        unlisted("First frame", key(Key::Home), go(Move::Frames(isize::MIN))),
        unlisted("Last frame", key(Key::End), go(Move::Frames(isize::MAX))),
        unlisted("Select onwards", shift(Key::ArrowRight), Step::Move(Move::Frames(1), Choice::Extend)),
        unlisted("Select backwards", shift(Key::ArrowLeft), Step::Move(Move::Frames(-1), Choice::Extend)),
    ];
    labels.into_iter().chain(others).collect()
}
