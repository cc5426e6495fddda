//! Frames as they are shown: thumbnails from the screening folder, and full pictures from their
//! files.

use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, GrayImage, ImageFormat};

use super::frame::FrameId;
use super::plane::{GreyPlane, quantile};
use super::screening::Screening;
use super::store::Store;
use crate::data::formats::picture::{Picture, Samples};
use crate::error::AtPath;
use crate::{Error, Result};

const THUMBNAIL_SIDE: usize = 160;

/// Its own connection to a screening folder, for a thread that fetches pictures. Rows run from the
/// top.
pub struct Pictures {
    store: Store,
}

impl Screening {
    pub fn pictures(&self) -> Pictures {
        Pictures { store: self.store.clone() }
    }
}

impl Pictures {
    /// At most 160 pixels a side. `None` for a file that couldn't be read.
    pub fn thumbnail(&self, id: FrameId) -> Result<Option<GrayImage>> {
        let decode = |jpeg: Vec<u8>| image::load_from_memory_with_format(&jpeg, ImageFormat::Jpeg);
        let thumbnail =
            self.store.thumbnail_jpeg(id)?.map(decode).transpose().at(self.store.path())?;
        Ok(thumbnail.map(|image| image.into_luma8()))
    }

    /// Decodes the frame's file. 8-bit pictures are as stored; others are scaled linearly from 0.
    pub fn full_size(&self, id: FrameId) -> Result<GrayImage> {
        let picture = Picture::read(&self.store.frame_path(id)?)?;
        let gain = display_gain(&picture);
        let bytes = match picture.samples {
            Samples::Bytes(bytes) => bytes,
            Samples::Floats(values) => to_bytes(&values, gain),
        };
        GrayImage::from_raw(picture.width as u32, picture.height as u32, bytes)
            .ok_or_else(|| Error::Bug("a picture has too few pixels".to_owned()))
    }
}

pub(super) fn thumbnail_jpeg(picture: &Picture, coarse: &GreyPlane) -> Result<Vec<u8>> {
    let small = coarse.shrunk_to(THUMBNAIL_SIDE);
    let bytes = to_bytes(&small.values, display_gain(picture));
    let mut jpeg = Vec::new();
    JpegEncoder::new_with_quality(&mut jpeg, 80)
        .encode(&bytes, small.width as u32, small.height as u32, ExtendedColorType::L8)
        .map_err(|cause| Error::Bug(cause.to_string()))?;
    Ok(jpeg)
}

/// Puts the bright part of the disk a little below white, which leaves room for plage.
fn display_gain(picture: &Picture) -> f32 {
    match &picture.samples {
        Samples::Bytes(_) => 1.0,
        Samples::Floats(values) => {
            let mut sample: Vec<f32> =
                values.iter().step_by(values.len() / 4000).copied().collect();
            200.0 / quantile(&mut sample, 0.99).max(f32::MIN_POSITIVE)
        }
    }
}

fn to_bytes(values: &[f32], gain: f32) -> Vec<u8> {
    values.iter().map(|value| (value * gain + 0.5) as u8).collect()
}
