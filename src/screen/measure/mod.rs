//! Everything that is kept of an image, from one decoding of it.

mod cell_values;
mod cells;
mod check;
mod contrast;
mod detail;
mod disk;
pub mod display;
mod faults;
mod findings;
mod likeness;
mod measures;
pub mod origin;
mod plane;

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub use self::cell_values::GRID as FAULT_GRID;
pub use self::cells::{CellGrid, CellMap};
pub use self::check::{Check, PerCheck};
pub use self::disk::Disk;
pub use self::faults::Faults;
pub use self::likeness::{Flip, Likeness};
pub use self::measures::Measures;
pub use self::origin::Origin;
use self::plane::GreyPlane;
use crate::Result;
use crate::data::formats::picture::{Picture, Samples, Storage};

/// Frames with a lower number are read again. A new check raises it by itself; add 1 whenever
/// features come out differently for another reason.
pub const VERSION: i64 = Check::ALL.len() as i64 - 9;
/// Enough pixels to find the limb, and to make the thumbnail from.
const COARSE_SIDE: usize = 256;

#[derive(Clone, Debug)]
pub struct Facts {
    pub kind: ImageKind,
    /// A hash of the pixels.
    pub fingerprint: u64,
    /// `None` where no solar disk was found.
    pub measures: Option<Measures>,
}

/// A picture's format and size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageKind {
    pub storage: Storage,
    pub width_px: usize,
    pub height_px: usize,
}

impl fmt::Display for ImageKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} × {} {}", self.width_px, self.height_px, self.storage.name())
    }
}

pub struct Features {
    pub facts: Facts,
    /// What the header says, if there is one.
    pub origin: Origin,
    pub faults: Faults,
    /// Each grid's side, and its cells' means.
    pub cell_means: Vec<(usize, Vec<f32>)>,
    pub thumbnail_jpeg: Vec<u8>,
}

impl Features {
    pub fn read(path: &Path, grids: &[usize]) -> Result<Self> {
        Self::of(&Picture::read(path)?, grids)
    }

    pub fn of(picture: &Picture, grids: &[usize]) -> Result<Self> {
        let (binned, factor) = GreyPlane::binned(picture);
        let coarse = binned.shrunk_to(COARSE_SIDE);
        let (measures, faults) = findings::measure(picture, &binned, &coarse, factor).unzip();
        let bytes: &[u8] = match &picture.samples {
            Samples::Bytes(samples) => samples,
            Samples::Floats(samples) => bytemuck::cast_slice(samples),
        };
        let kind = ImageKind {
            storage: picture.storage,
            width_px: picture.width,
            height_px: picture.height,
        };
        Ok(Self {
            facts: Facts {
                kind,
                fingerprint: xxh3_64_with_seed(bytes, picture.width as u64),
                measures,
            },
            origin: Origin::from_header(&picture.header),
            faults: faults.unwrap_or_default(),
            cell_means: grids.iter().map(|&side| (side, cells::means(picture, side))).collect(),
            thumbnail_jpeg: display::thumbnail_jpeg(picture, &coarse)?,
        })
    }
}
