//! What every view is built from. Nothing here knows of a view.

pub mod advice;
mod cache;
mod derived;
mod emit;
pub mod image_frame;
pub mod keys;
mod path_field;
pub mod plot;
pub mod theme;
pub mod tiles;
pub mod widgets;

pub use cache::Cache;
pub use derived::Derived;
pub use emit::Emit;
pub(crate) use emit::wraps;
pub use path_field::{PathField, Wanted};
