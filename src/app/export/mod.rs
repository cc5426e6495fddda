//! The dialogs through which figures, data and the methods text leave the window.

mod data_form;
mod destination;
mod figure_form;

use parking_lot::Mutex;

pub use self::data_form::DataForm;
pub use self::figure_form::FigureForm;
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
}
