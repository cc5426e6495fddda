//! The Explore view's part of the command table.

use eframe::egui::Key;

use super::document::{CheckAction, ScanAction, Toggle, TriageAction, ViewAction};
use super::{Action, Ask};
use crate::app::kit::keys::{Entry, ctrl, key, listed, unlisted};
use crate::rare::Verdict;

pub const POINTER: [(&str, &str); 7] = [
    ("Point at a map", "Show that pixel's spectrum"),
    ("Click", "Pin it"),
    ("Drag; wheel", "Pan; zoom"),
    ("Double click", "Fit the maps"),
    ("Drag in the spectrum", "Change the image's wavelength"),
    ("Wheel in the spectrum", "Zoom, and measure only that range"),
    ("Drag in the histogram", "Move the threshold"),
];

#[rustfmt::skip]
pub fn entries() -> Vec<Entry<Action>> {
    vec![
        listed("File", "Open a context image…", None, Ask::Context, "A slit-jaw, AIA or HMI image or series, to show beside the data"),
        listed("File", "Save the run…", ctrl(Key::S), Ask::SaveRun, "Keep the map, the model and your marks in a folder"),
        listed("File", "Export figure…", ctrl(Key::E), Ask::Figure, "For a journal or a slide, as PDF, SVG or PNG; or a film"),
        listed("File", "Export pixels…", None, Ask::Data, "A list of the rare pixels, their spectra, a mask or DS9 regions"),
        listed("File", "Copy methods text", None, Ask::MethodsText, "A paragraph on what was done, for a paper"),
        listed("Scan", "Find rare events", ctrl(Key::R), ScanAction::Start, "Scan with the settings on the left"),
        listed("Scan", "Cancel", key(Key::Escape), ScanAction::Escape, "Stop the drawing, scan or check that is under way"),
        listed("Event", "Next event", key(Key::N), TriageAction::StepEvent(1), "After a mark, the best one that you haven't seen"),
        listed("Event", "Previous event", key(Key::P), TriageAction::StepEvent(-1), "One up in the list"),
        listed("Event", "Mark it as interesting", key(Key::I), TriageAction::Mark(Verdict::Interesting), "Similar events move up"),
        listed("Event", "Mark it as an artefact", key(Key::X), TriageAction::Mark(Verdict::Artefact), "Similar events move down, and exports can leave it out"),
        listed("Event", "Find similar", key(Key::S), TriageAction::FindSimilar, "Search the whole cube for the pinned pixel's shape"),
        listed("Scan", "Correct axes and wavelengths…", None, Ask::Reading, "Or choose another spectral window or array"),
        listed("View", "Switch between Explore and Compare", key(Key::V), CheckAction::SwitchView, "Once this run has been checked against another"),
        listed("View", "Fit the maps", key(Key::F), ViewAction::SetViewport(Default::default()), "Zoom all the way out"),
        listed("View", "Blink between the maps", key(Key::B), ViewAction::Toggle(Toggle::Blink), "Show the image and log p by turns"),
        listed("View", "Outline the rare pixels", key(Key::C), ViewAction::Toggle(Toggle::Contours), "On both maps"),
        listed("View", "Show the quiet Sun", key(Key::Q), ViewAction::Toggle(Toggle::QuietSun), "Tint the pixels that the grey reference is made of"),
        listed("View", "Normalise the spectra", key(Key::M), ViewAction::SwitchNormalising, "Divide each by its largest value, to compare shapes"),
        listed("View", "Play or stop", key(Key::Space), ViewAction::Toggle(Toggle::Playing), "Step through the frames, or else the wavelengths"),
        listed("View", "Remove all pins", key(Key::Backspace), ViewAction::UnpinAll, "And their spectra from the plot"),
        listed("View", "File header…", key(Key::H), Ask::Header, "Search the FITS header"),
        unlisted("Previous frame", key(Key::OpenBracket), ViewAction::StepFrame(-1)),
        unlisted("Next frame", key(Key::CloseBracket), ViewAction::StepFrame(1)),
        unlisted("Previous wavelength", key(Key::Comma), ViewAction::StepWavelength(-1)),
        unlisted("Next wavelength", key(Key::Period), ViewAction::StepWavelength(1)),
        unlisted("Move the last pin left", key(Key::ArrowLeft), ViewAction::MovePin([-1, 0])),
        unlisted("Move the last pin right", key(Key::ArrowRight), ViewAction::MovePin([1, 0])),
        unlisted("Move the last pin up", key(Key::ArrowUp), ViewAction::MovePin([0, 1])),
        unlisted("Move the last pin down", key(Key::ArrowDown), ViewAction::MovePin([0, -1])),
    ]
}
