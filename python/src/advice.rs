//! Errors and remedies, in the words of Python.

use pyo3::PyErr;
use pyo3::exceptions::{PyFileExistsError, PyFileNotFoundError, PyRuntimeError, PyValueError};
use sunsift::{Error, Remedy};

pyo3::import_exception!(sunsift._errors, FileError);

pub fn exception(error: Error) -> PyErr {
    let text = with_remedies(&error.to_string(), error.remedies());
    match error {
        Error::File { path, .. } if path.as_os_str() == sunsift::data::IN_MEMORY => {
            PyValueError::new_err(text)
        }
        Error::File { path, .. } if matches!(path.try_exists(), Ok(false)) => {
            PyFileNotFoundError::new_err(text)
        }
        Error::File { .. } | Error::NoInput { .. } | Error::Gone { .. } => FileError::new_err(text),
        Error::Occupied { .. } => PyFileExistsError::new_err(text),
        Error::Invalid { .. } => PyValueError::new_err(text),
        Error::Gpu(_) | Error::Cancelled | Error::Bug(_) => PyRuntimeError::new_err(text),
    }
}

pub fn with_remedies(fact: &str, remedies: &[Remedy]) -> String {
    remedies.iter().fold(fact.to_owned(), |text, remedy| format!("{text} {}", sentence(remedy)))
}

fn sentence(remedy: &Remedy) -> String {
    let sentence = match remedy {
        Remedy::NameAxes(orders) => {
            let orders = orders.join("' or axes='");
            return format!("Name the axes, slowest first, as in axes='{orders}'.");
        }
        Remedy::TakeAxisAs { meaning, order } => {
            return format!("For {meaning}, give axes='{order}'.");
        }
        Remedy::ChooseArray(arrays) => return format!("Choose one with variable=: {arrays}."),
        Remedy::ChooseWindow(windows) => {
            return format!(
                "Choose with variable= (join several with +) or with range=: {windows}."
            );
        }
        Remedy::ChooseObservation(all) => {
            return format!("Give the files of one, or its number with observation=:{all}");
        }
        Remedy::UseMethod(method) => return format!("Give method='{method}'."),
        Remedy::CorrectAxes => "If the axes are wrong, correct them with axes=.",
        Remedy::LeaveOutAxes => "Leave out axes=.",
        Remedy::ChooseChannels => "Choose channels with variable=.",
        Remedy::ChooseRange => "Choose wavelengths with range=.",
        Remedy::GiveWavelengths => "To state the wavelengths, give wavelengths=.",
        Remedy::GiveCadence => "For seconds, give cadence=.",
        Remedy::GiveScales => "If so, give dispersion= and pixel_size=.",
        Remedy::DropStokes => "Or else drop stokes=.",
        Remedy::DropChannels => "Or else drop channels=.",
        Remedy::RaiseMemory => "The limit is set by memory=.",
        Remedy::UseCpu => "Give device='cpu'.",
        Remedy::WidenTail => "Scan with a larger tail_percent=.",
        Remedy::LowerResolution => "Change dpi=.",
        Remedy::GiveModel => "Fit a model first, and give it with model=.",
        Remedy::Overwrite => "Choose another name, or give overwrite=True.",
        Remedy::LocateInput | Remedy::NameInput => {
            "Put it back, or give its path to sunsift.open as data=."
        }
        Remedy::Scan => "sunsift.scan makes one, and sunsift.open_screening opens a screening.",
        Remedy::FinishScan => "Scan again with the same out= to finish it.",
        Remedy::SayWhatOneMeans => "Say which with one_means='normal' or one_means='anomalous'.",
        Remedy::Screen => "Make one with sunsift.screen.",
    };
    sentence.to_owned()
}
