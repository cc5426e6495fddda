//! The Review view's panels. Each is given what it shows, and returns or emits what the user asks.

mod bottom;
mod distribution;
mod evaluation;
mod filters;
mod folder;
mod grid;
mod inspector;
mod model;
mod timeline;
mod viewer;

pub use bottom::Bottom;
pub use distribution::distribution;
pub use filters::filters;
pub use folder::folder;
pub use grid::grid;
pub use inspector::{LABELS, about_label, inspector};
pub use model::{UNDO_HELP, model};
pub use viewer::{TITLE_HEIGHT, Viewer, ViewerAction};
