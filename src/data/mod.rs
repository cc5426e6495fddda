//! Observations as lazily read cubes with named axes, wavelengths and coordinates.

mod array;
mod axes;
mod cache;
mod cube;
mod doubt;
mod flat_spectra;
pub mod formats;
mod guess_axes;
mod inputs;
mod instruments;
mod limits;
mod open;
mod options;
mod plain;
mod raw_array;
mod sky;
mod times;
mod units;
mod variables;
mod watched;
mod wavelength_list;
mod wavelength_text;
mod wavelengths;

pub use array::{StoredArray, shape_text};
pub use axes::{Axis, AxisOrder};
pub use cube::{Cube, Extent, Pixel, Region};
pub use doubt::Doubt;
pub use instruments::Window;
pub use open::{Choices, choices, open};
pub use options::OpenOptions;
pub use sky::{PixelSize, Sky};
pub use times::{Times, parse_cadence};
pub use wavelengths::{WavelengthRange, Wavelengths, parse_dispersion};
