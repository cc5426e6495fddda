//! What the screen and the figures share: colours, colour scales, ticks and ways of writing numbers.

mod colours;
mod display;
mod numbers;
mod scale;

#[cfg(feature = "gui")]
pub use colours::MAX_PINS;
pub use colours::{Rgb, family, pin};
pub use display::{Display, MapLook, levels};
pub use numbers::{
    counted, log_p, marker_km_s, minus, number, plain_log_p, sentence, tick_label, ticks,
};
pub use scale::{ColourMap, Scale, Stretch};

/// The application's icon.
pub const ICON_SVG: &str = include_str!("../../assets/icon.svg");
