//! Errors and their remedies, in the words of the window.

use crate::look::sentence;
use crate::{Error, Remedy, files};

/// The error, and what to do about it.
pub fn error_text(error: &Error) -> String {
    let fact = match error {
        Error::NoInput { path, has_changed } => format!(
            "That needs more of {} than the run has stored, and {}.",
            files::name(path),
            if *has_changed {
                "its values have changed since the scan"
            } else {
                "it is not at hand"
            }
        ),
        Error::Occupied { path, held } => format!("{} holds {held}.", path.display()),
        other => sentence(&other.to_string()),
    };
    let mut sentences = Vec::from_iter(error.remedies().iter().filter_map(words));
    sentences.dedup();
    sentences.into_iter().fold(fact, |text, sentence| format!("{text} {sentence}"))
}

/// `None` where the form that shows the error is the remedy, or only a command can help.
fn words(remedy: &Remedy) -> Option<&'static str> {
    Some(match remedy {
        Remedy::NameAxes(_) | Remedy::CorrectAxes | Remedy::TakeAxisAs { .. } => {
            "If the axes are wrong, click “Correct…”."
        }
        Remedy::GiveWavelengths => "To state the wavelengths, click “Correct…”.",
        Remedy::GiveCadence => "For seconds, give the cadence under “Correct…”.",
        Remedy::GiveScales => "If so, give its scales under “Correct…”.",
        Remedy::ChooseChannels => "Choose channels under “Correct…”.",
        Remedy::ChooseRange => "Choose wavelengths under “Range”.",
        Remedy::RaiseMemory => "The limit is under “Expert settings”.",
        Remedy::UseCpu => "Choose the CPU under “Expert settings”.",
        Remedy::WidenTail => "Drag the threshold in the histogram to the right.",
        Remedy::SayWhatOneMeans => "Import it again, and choose what 1 and TRUE mean.",
        Remedy::Overwrite => "Choose another name.",
        Remedy::LocateInput => "Click “Find the input…”.",
        Remedy::FinishScan => "Finish it with the command that began it.",
        Remedy::LeaveOutAxes
        | Remedy::ChooseArray(_)
        | Remedy::ChooseWindow(_)
        | Remedy::ChooseObservation(_)
        | Remedy::DropStokes
        | Remedy::DropChannels
        | Remedy::LowerResolution
        | Remedy::UseMethod(_)
        | Remedy::GiveModel
        | Remedy::NameInput
        | Remedy::Scan
        | Remedy::Screen => return None,
    })
}
