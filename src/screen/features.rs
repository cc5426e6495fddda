//! Everything that is kept of an image, from one decoding of it.

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::auto::{self, Faults};
use super::frame::{Facts, ImageKind};
use super::origin::Origin;
use super::plane::GreyPlane;
use super::{cells, pictures};
use crate::Result;
use crate::data::formats::picture::{Picture, Samples};

/// Raise this when features come out differently: frames with a lower number are then read again.
pub const VERSION: i64 = 1;
/// Enough pixels to find the limb, and to make the thumbnail from.
const COARSE_SIDE: usize = 256;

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
        let picture = Picture::read(path)?;
        let (binned, factor) = GreyPlane::binned(&picture);
        let coarse = binned.shrunk_to(COARSE_SIDE);
        let (measures, faults) = auto::measure(&picture, &binned, &coarse, factor).unzip();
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
            cell_means: grids.iter().map(|&side| (side, cells::means(&picture, side))).collect(),
            thumbnail_jpeg: pictures::thumbnail_jpeg(&picture, &coarse)?,
        })
    }
}
