//! The contents of dialogs. Each returns its answer once it is given, and closes its sheet if not.

mod data;
mod destination;
mod figure;
mod header;
mod material;
mod observations;
mod open;
mod save;
mod screen;
mod survey;

pub use data::DataForm;
pub use figure::FigureForm;
pub use header::HeaderForm;
pub use material::Material;
pub use observations::{Chosen, ObservationsForm};
pub use open::OpenForm;
pub use save::{SaveAnswer, SaveForm};
pub use screen::{ScreenAnswer, ScreenForm};
pub use survey::SurveyForm;
