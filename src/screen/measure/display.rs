//! Pictures in 8 bits, to be shown.

use image::codecs::jpeg::JpegEncoder;
use image::{ExtendedColorType, GrayImage};

use super::disk::Disk;
use super::plane::GreyPlane;
use crate::data::formats::picture::{Picture, Samples};
use crate::rank::value_above;
use crate::{Error, Result};

const THUMBNAIL_SIDE: usize = 160;

/// 8-bit pictures are as stored; others are scaled linearly from 0.
pub fn full_size(picture: Picture) -> Result<GrayImage> {
    let gain = display_gain(&picture);
    let bytes = match picture.samples {
        Samples::Bytes(bytes) => bytes,
        Samples::Floats(values) => to_bytes(&values, gain),
    };
    GrayImage::from_raw(picture.width as u32, picture.height as u32, bytes)
        .ok_or_else(|| Error::Bug("a picture has too few pixels".to_owned()))
}

/// Spreads the greys of the inner disk from black to white. `disk` is in the image's pixels.
pub fn stretch(image: &mut GrayImage, disk: Option<Disk>) {
    let is_inside = |x: u32, y: u32| {
        disk.is_none_or(|disk| disk.distance_px([x as f32, y as f32]) < 0.9 * disk.radius_px)
    };
    let inside = image.enumerate_pixels().step_by(13).filter(|&(x, y, _)| is_inside(x, y));
    let mut greys = Vec::from_iter(inside.map(|(.., grey)| f32::from(grey[0])));
    let [black, white] = [0.003, 0.997].map(|share| value_above(&mut greys, share));
    let gain = 255.0 / (white - black).max(4.0);
    image.iter_mut().for_each(|grey| *grey = ((f32::from(*grey) - black) * gain) as u8);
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
            200.0 / value_above(&mut sample, 0.99).max(f32::MIN_POSITIVE)
        }
    }
}

fn to_bytes(values: &[f32], gain: f32) -> Vec<u8> {
    values.iter().map(|value| (value * gain + 0.5) as u8).collect()
}
