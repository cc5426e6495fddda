//! The Explore view's part of the command table.

use eframe::egui::Key;

use super::{Action, Toggle};
use crate::app::command::{Command, Entry, ctrl, key, listed};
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
    let in_menus = [
        listed("File", "Save the run…", ctrl(Key::S), Command::Show(Sheet::SaveRun), "Keep the map, the model and your marks in a folder"),
        listed("File", "Export figure…", ctrl(Key::E), Command::Show(Sheet::Figure), "For a journal or a slide, as PDF, SVG or PNG"),
        listed("File", "Export pixels…", None, Command::Show(Sheet::Data), "A list of the rare pixels, their spectra, a mask or DS9 regions"),
        listed("File", "Copy methods text", None, Command::CopyMethods, "A paragraph on what was done, for a paper"),
        listed("Scan", "Find rare events", ctrl(Key::R), Action::Scan, "Scan with the settings on the left"),
        listed("Scan", "Cancel the scan", key(Key::Escape), Action::CancelScan, "Stop the scan or the check that is under way"),
        listed("Scan", "Next event", key(Key::N), Action::StepEvent(1), "After a mark, the best one that you haven't seen"),
        listed("Scan", "Previous event", key(Key::P), Action::StepEvent(-1), "One up in the list"),
        listed("Scan", "Mark the event as interesting", key(Key::I), Action::Mark(Verdict::Interesting), "Similar events move up"),
        listed("Scan", "Mark the event as an artefact", key(Key::X), Action::Mark(Verdict::Artefact), "Similar events move down, and exports can leave it out"),
        listed("Scan", "Find similar pixels", key(Key::S), Action::FindSimilar, "Search the whole cube for the pinned pixel's shape"),
        listed("Scan", "Check against a saved run…", None, Command::Show(Sheet::OtherRun), "See whether another run finds the same events"),
        listed("Scan", "Correct axes and wavelengths…", None, Command::Show(Sheet::Reading), "Or choose another spectral window or array"),
        listed("View", "Switch between Explore and Compare", key(Key::V), Action::SwitchView, "Once this run has been checked against another"),
        listed("View", "Fit the maps", key(Key::F), Action::Fit, "Zoom all the way out"),
        listed("View", "Blink between the maps", key(Key::B), Action::Toggle(Toggle::Blink), "Show the image and log p by turns"),
        listed("View", "Outline the rare pixels", key(Key::C), Action::Toggle(Toggle::Contours), "On both maps"),
        listed("View", "Show the quiet Sun", key(Key::Q), Action::Toggle(Toggle::QuietSun), "Tint the pixels that the grey reference is made of"),
        listed("View", "Normalise the spectra", key(Key::M), Action::Toggle(Toggle::Normalised), "Divide each by its largest value, to compare shapes"),
        listed("View", "Play or stop", key(Key::Space), Action::Toggle(Toggle::Playing), "Step through the frames, or else the wavelengths"),
        listed("View", "Remove all pins", key(Key::Backspace), Action::UnpinAll, "And their spectra from the plot"),
        listed("View", "File header…", key(Key::H), Command::Show(Sheet::Header), "Search the FITS header"),
    ];
    let keys_only = [
        (None, "Previous frame", key(Key::OpenBracket), Action::StepFrame(-1).into()),
        (None, "Next frame", key(Key::CloseBracket), Action::StepFrame(1).into()),
        (None, "Previous wavelength", key(Key::Comma), Action::StepWavelength(-1).into()),
        (None, "Next wavelength", key(Key::Period), Action::StepWavelength(1).into()),
        (None, "Move the last pin left", key(Key::ArrowLeft), Action::MovePin([-1, 0]).into()),
        (None, "Move the last pin right", key(Key::ArrowRight), Action::MovePin([1, 0]).into()),
        (None, "Move the last pin up", key(Key::ArrowUp), Action::MovePin([0, 1]).into()),
        (None, "Move the last pin down", key(Key::ArrowDown), Action::MovePin([0, -1]).into()),
    ];
    in_menus.into_iter().chain(keys_only.map(Entry::from)).collect()
}
