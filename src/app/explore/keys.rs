//! The Explore view's part of the command table.

use eframe::egui::Key;

use super::{Action, Toggle};
use crate::app::command::{Command, Entry, ctrl, key};
use crate::app::dialogs::Sheet;
use crate::rare::Verdict;

pub const POINTER: [(&str, &str); 6] = [
    ("Point at a map", "Show that pixel's spectrum"),
    ("Click", "Pin it"),
    ("Drag; wheel", "Pan; zoom"),
    ("Double click", "Fit the maps"),
    ("Drag in the spectrum", "Change the image's wavelength"),
    ("Drag in the histogram", "Move the threshold"),
];

#[rustfmt::skip]
pub fn entries() -> Vec<Entry> {
    let [file, scan, view] = ["File", "Scan", "View"].map(Some);
    let rows = [
        (file, "Save the run…", ctrl(Key::S), Command::Show(Sheet::SaveRun)),
        (file, "Export figure…", ctrl(Key::E), Command::Show(Sheet::Figure)),
        (file, "Export pixels…", None, Command::Show(Sheet::Data)),
        (file, "Copy methods text", None, Command::CopyMethods),
        (scan, "Find rare events", ctrl(Key::R), Action::Scan.into()),
        (scan, "Cancel the scan", key(Key::Escape), Action::CancelScan.into()),
        (scan, "Next event", key(Key::N), Action::StepEvent(1).into()),
        (scan, "Previous event", key(Key::P), Action::StepEvent(-1).into()),
        (scan, "Mark the event as interesting", key(Key::I), Action::Mark(Verdict::Interesting).into()),
        (scan, "Mark the event as an artefact", key(Key::X), Action::Mark(Verdict::Artefact).into()),
        (scan, "Find similar pixels", key(Key::S), Action::FindSimilar.into()),
        (scan, "Check against a saved run…", None, Command::Show(Sheet::OtherRun)),
        (scan, "Correct axes and wavelengths…", None, Command::Show(Sheet::Reading)),
        (view, "Switch between Explore and Compare", key(Key::V), Action::SwitchView.into()),
        (view, "Fit the maps", key(Key::F), Action::Fit.into()),
        (view, "Blink between the maps", key(Key::B), Action::Toggle(Toggle::Blink).into()),
        (view, "Outline the rare pixels", key(Key::C), Action::Toggle(Toggle::Contours).into()),
        (view, "Show the quiet Sun", key(Key::Q), Action::Toggle(Toggle::QuietSun).into()),
        (view, "Normalise the spectra", key(Key::M), Action::Toggle(Toggle::Normalised).into()),
        (view, "Play or stop", key(Key::Space), Action::Toggle(Toggle::Playing).into()),
        (view, "Remove all pins", key(Key::Backspace), Action::UnpinAll.into()),
        (view, "File header…", key(Key::H), Command::Show(Sheet::Header)),
        (None, "Previous frame", key(Key::OpenBracket), Action::StepFrame(-1).into()),
        (None, "Next frame", key(Key::CloseBracket), Action::StepFrame(1).into()),
        (None, "Previous wavelength", key(Key::Comma), Action::StepWavelength(-1).into()),
        (None, "Next wavelength", key(Key::Period), Action::StepWavelength(1).into()),
        (None, "Move the last pin left", key(Key::ArrowLeft), Action::MovePin([-1, 0]).into()),
        (None, "Move the last pin right", key(Key::ArrowRight), Action::MovePin([1, 0]).into()),
        (None, "Move the last pin up", key(Key::ArrowUp), Action::MovePin([0, 1]).into()),
        (None, "Move the last pin down", key(Key::ArrowDown), Action::MovePin([0, -1]).into()),
    ];
    rows.map(Entry::from).into()
}
