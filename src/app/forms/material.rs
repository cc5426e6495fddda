//! What a figure or the methods text is made from.

use parking_lot::Mutex;

use crate::Result;
use crate::figure::{Figure, FigureSettings, Kind, Sequence};
use crate::job::Progress;
use crate::rare::{self, Run};
use crate::screen::Screening;

/// What the view held when the dialog opened.
pub enum Material {
    /// The open run, and then those that it is checked against.
    Runs(Vec<Run>),
    /// Its database connection can't be shared between threads.
    Screening(Box<Mutex<Screening>>),
}

impl Material {
    pub fn methods_text(&self) -> String {
        match self {
            Self::Runs(runs) => rare::methods_text(&runs[0]),
            Self::Screening(screening) => screening.lock().methods_text(),
        }
    }

    pub(super) fn figure(&self, settings: &FigureSettings, progress: &Progress) -> Result<Figure> {
        match self {
            Self::Runs(runs) if settings.kind == Kind::Compare => {
                Figure::of_comparison(runs, settings, progress)
            }
            Self::Runs(runs) => Figure::of_run(&runs[0], settings, progress),
            Self::Screening(screening) => Figure::of_screening(&screening.lock(), settings),
        }
    }

    /// Whether there is anything to draw for a kind.
    pub(super) fn has(&self, kind: Kind) -> bool {
        let Self::Runs(runs) = self else { return true };
        match kind {
            Kind::Timeline => runs[0].scan.map.extent.frames > 1,
            Kind::Loss => !runs[0].scan.losses.is_empty(),
            Kind::Sensitivity => runs[0].input.has_scanned_values(),
            Kind::Compare => runs.len() > 1,
            _ => true,
        }
    }

    /// How many can be drawn.
    pub(super) fn frames(&self) -> usize {
        match self {
            Self::Runs(runs) if runs[0].input.is_at_hand() => Sequence::length(&runs[0]),
            _ => 1,
        }
    }

    pub(super) fn has_notes(&self) -> bool {
        matches!(self, Self::Runs(runs) if runs[0].marks.0.iter().any(|mark| !mark.note.is_empty()))
    }
}
