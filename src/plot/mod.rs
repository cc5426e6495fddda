//! What is plotted, described once as numbers. The window and the figures only paint a [`Panel`].

mod abscissa;
mod axis;
mod cell;
pub mod charts;
mod context;
mod geometry;
pub mod maps;
mod pair;
mod panel;
mod pixels;
mod scatter;
mod source;

pub use abscissa::Abscissa;
pub use axis::{Axis, Spacing, span};
pub use cell::cell_distribution;
pub use context::Context;
pub use geometry::Geometry;
pub use pair::{Against, Pair};
pub use panel::{BLUE, GREY, Grid, INK, Layer, Legend, Panel, Point, RARE, RED, Shape};
pub use pixels::{DRAWN, Drawn, Pick, Plot, Reading, Scene, VelocityAxis, families};
pub use scatter::{AGREEMENT_COLOURS, Scatter, correlation_text};
pub use source::Source;
