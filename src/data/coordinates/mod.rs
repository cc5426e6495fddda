//! Where, when and at what wavelength a cube's values were observed.

pub mod sky;
pub mod times;
pub mod units;
pub mod wavelengths;
