//! Observations as lazily read cubes with named axes, wavelengths and coordinates.

mod array;
mod axes;
mod cache;
mod coordinates;
mod cube;
mod doubt;
mod extent;
pub mod formats;
mod gather;
mod guess_axes;
mod held;
mod input;
mod instruments;
mod limits;
mod open;
mod options;
mod plain;
pub mod resample;
pub mod saturation;
mod wavelength_list;

pub use array::{StoredArray, finite_or_nan, pieces, shape_text};
pub use axes::{Axis, AxisOrder};
pub use coordinates::grid::{Grid, PixelSize, System};
pub use coordinates::grid_cards::write as grid_cards;
pub use coordinates::sky::{Motion, Sky};
pub use coordinates::surface::Surface;
pub use coordinates::times::{Times, parse_cadence};
pub use coordinates::wavelengths::{WavelengthRange, Wavelengths, parse_dispersion};
pub use cube::Cube;
pub use doubt::Doubt;
pub use extent::{Extent, Pixel, Region};
pub use gather::{Found, archive};
pub use held::{Description, Held};
pub use instruments::{SlitJaw, Window};
pub use open::{Choices, IN_MEMORY, choices, chosen, open, open_described};
pub use options::{OpenOptions, parse_fill};
