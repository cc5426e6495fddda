//! The Explore view's panels. Each is given what it shows, and returns or emits what the user asks.

mod compare;
mod data;
mod events;
mod lists;
mod map_plot;
mod maps;
mod offers;
mod pixel_plot;
mod plot_options;
mod scan_form;
mod scatter;
mod sliders;
mod status;

pub use compare::{compare, view_tabs};
pub use data::{data, next_steps};
pub use lists::lists;
pub use map_plot::map_plot;
pub use maps::maps;
pub use pixel_plot::pixel_plot;
pub use sliders::Sliders;
pub use status::status;

use super::document::Purpose;

/// What takes a dialog, or the window's help.
#[derive(Clone, Copy)]
pub enum Ask {
    Header,
    Reading,
    SaveRun,
    Locate,
    OtherRun,
    Figure,
    Data,
    MethodsText,
    Sensitivity,
    /// A saved one, to score with.
    Model,
    Mask(Purpose),
    Context,
    /// Of the input as it reads today.
    NewScan,
}
