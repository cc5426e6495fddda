//! Remedies and notes, in the words of the command line.

use crate::data::{Cube, Doubt};
use crate::rare::Run;
use crate::{Error, Remedy};

/// The error, and what to do about it.
pub fn error_text(error: &Error) -> String {
    with_remedies(&error.to_string(), error.remedies())
}

/// What the reader applied, and then what it had to assume.
pub fn reading_notes(cube: &Cube) -> Vec<String> {
    let doubt = |Doubt { text, remedies, .. }: &Doubt| with_remedies(text, remedies);
    cube.notes.iter().cloned().chain(cube.doubts.iter().map(doubt)).collect()
}

pub fn kept_edits(run: &Run) -> impl Iterator<Item = String> {
    let copies = run.kept_edits().iter();
    copies.map(|copy| format!("A table that you had edited is kept as {}.", copy.display()))
}

fn with_remedies(fact: &str, remedies: &[Remedy]) -> String {
    remedies.iter().fold(fact.to_owned(), |text, remedy| format!("{text} {}", sentence(remedy)))
}

fn sentence(remedy: &Remedy) -> String {
    let sentence = match remedy {
        Remedy::NameAxes(orders) => {
            let orders = orders.join(" or --axes ");
            return format!("Name the axes, slowest first, as in --axes {orders}.");
        }
        Remedy::TakeAxisAs { meaning, order } => {
            return format!("For {meaning}, give --axes {order}.");
        }
        Remedy::ChooseArray(arrays) => return format!("Choose one with --variable: {arrays}."),
        Remedy::ChooseWindow(windows) => {
            return format!(
                "Choose with --variable (join several with +) or with --range: {windows}."
            );
        }
        Remedy::ChooseObservation(all) => {
            return format!("Give the files of one, or its number with --observation:{all}");
        }
        Remedy::UseMethod(method) => return format!("Add --method {method}."),
        Remedy::CorrectAxes => "If the axes are wrong, correct them with --axes.",
        Remedy::LeaveOutAxes => "Leave out --axes.",
        Remedy::ChooseChannels => "Choose channels with --variable.",
        Remedy::ChooseRange => "Choose wavelengths with --range.",
        Remedy::GiveWavelengths => {
            "To state the wavelengths, give --wavelengths a list with the unit in its heading."
        }
        Remedy::GiveCadence => "For seconds, give --cadence.",
        Remedy::GiveScales => "If so, give --dispersion and --pixel-size.",
        Remedy::DropStokes => "Or else drop --stokes.",
        Remedy::DropChannels => "Or else drop --channels.",
        Remedy::RaiseMemory => "The limit is set by --memory.",
        Remedy::UseCpu => "Choose the CPU (--device cpu).",
        Remedy::WidenTail => "Scan with a larger --tail.",
        Remedy::LowerResolution => "Change --dpi.",
        Remedy::GiveModel => "Fit a model first, and give it to each with --model.",
        Remedy::Overwrite => "Choose another name, or pass --overwrite.",
        Remedy::LocateInput => "Put it back, or name its new place with `sunsift locate RUN PATH`.",
        Remedy::NameInput => "Put it back, or give its path with --input.",
        Remedy::Scan => "Make one with `sunsift scan`.",
        Remedy::FinishScan => {
            "Run that `sunsift scan` again to finish it or, if it is a shard, `sunsift merge`."
        }
        Remedy::SayWhatOneMeans => "Say which with --one-means normal, or --one-means anomalous.",
        Remedy::Screen => "Make one with `sunsift screen`.",
    };
    sentence.to_owned()
}
