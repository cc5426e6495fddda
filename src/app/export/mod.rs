//! The dialogs through which figures, data and the methods text leave the window.

mod data_form;
mod destination;
mod figure_form;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use self::data_form::DataForm;
pub use self::figure_form::FigureForm;
use crate::data::Cube;
use crate::rare::{self, Marks, Scan, Subject, Tail};
use crate::screen::Screening;

/// What the view held when the dialog opened.
pub enum Material {
    Run(RunParts),
    /// Its database connection can't be shared between threads.
    Screening(Box<Mutex<Screening>>),
}

#[derive(Clone)]
pub struct RunParts {
    pub cube: Arc<Cube>,
    pub scan: Arc<Scan>,
    pub tail: Arc<Tail>,
    pub marks: Marks,
    /// Those that it is checked against.
    pub others: Vec<RunParts>,
}

impl RunParts {
    fn subject(&self) -> Subject<'_> {
        Subject { cube: &self.cube, scan: &self.scan, tail: &self.tail, marks: &self.marks }
    }
}

impl Material {
    pub fn methods_text(&self) -> String {
        match self {
            Self::Run(run) => rare::methods_text(run.subject()),
            Self::Screening(screening) => locked(screening).methods_text(),
        }
    }
}

fn locked(screening: &Mutex<Screening>) -> MutexGuard<'_, Screening> {
    screening.lock().unwrap_or_else(PoisonError::into_inner)
}
