//! One grey picture, whole and in memory, from a JPEG, PNG, TIFF or FITS file.

use std::io::Cursor;
use std::path::Path;

use image::metadata::Orientation;
use image::{
    DynamicImage, GrayImage, ImageDecoder, ImageError, ImageFormat, ImageReader, Limits,
    Rgb32FImage, RgbImage,
};
use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};
use tiff::decoder::DecodingResult as Decoded;
use tiff::tags::{SampleFormat, Tag};
use tiff::{ColorType, TiffError};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::ZCursor;
use zune_jpeg::zune_core::colorspace::ColorSpace;
use zune_jpeg::zune_core::options::DecoderOptions;

use super::Format;
use super::fits::Header;
use crate::data::StoredArray;
use crate::error::AtPath;
use crate::{Error, Result};

/// The shortest and longest side of a picture, in pixels.
pub const SIDE_LIMITS_PX: std::ops::RangeInclusive<usize> = 64..=8192;
const MAX_FILE_BYTES: u64 = 1 << 30;
/// For all but the pixels, such as a packed colour profile.
const MAX_PNG_EXTRA_BYTES: u64 = 32 << 20;
/// Its decoder counts the pixels too.
const MAX_TIFF_BYTES: u64 = 2 * MAX_FILE_BYTES;

/// How a picture's brightness is stored. The same scene has other numbers in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Storage {
    Jpeg,
    Png8,
    Png16,
    Tiff8,
    DeepTiff,
    Fits,
}

impl Storage {
    pub const ALL: [Self; 6] =
        [Self::Jpeg, Self::Png8, Self::Png16, Self::Tiff8, Self::DeepTiff, Self::Fits];

    /// Also how screening folders record it, so these never change.
    pub fn name(self) -> &'static str {
        match self {
            Self::Jpeg => "JPEG",
            Self::Png8 => "8-bit PNG",
            Self::Png16 => "16-bit PNG",
            Self::Tiff8 => "8-bit TIFF",
            Self::DeepTiff => "deep TIFF",
            Self::Fits => "FITS",
        }
    }
}

/// Row by row from the top of the picture as it is shown.
pub enum Samples {
    Bytes(Vec<u8>),
    /// Missing values are 0: dark, as a piece of the Sun that wasn't seen should count.
    Floats(Vec<f32>),
}

pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub storage: Storage,
    pub samples: Samples,
    /// Empty but for FITS.
    pub header: Header,
}

impl Picture {
    /// Tells the format from the file's content. Colour is turned to grey.
    pub fn read(path: &Path) -> Result<Self> {
        let file = path.metadata().at(path)?;
        if !file.is_file() || file.len() > MAX_FILE_BYTES {
            return Err(Error::file(path, "a picture must be an ordinary file of at most 1 GiB."));
        }
        match Format::of(path)? {
            Some(format) if format.is_fits() => read_fits(path, format),
            _ => decode(&std::fs::read(path).at(path)?),
        }
        .map_err(|error| error.in_file(path))
    }

    /// The array's first row is its top. Colour, on a last axis, is turned to grey.
    pub fn of_array(array: &dyn StoredArray, has_8_bits: bool) -> Result<Self> {
        let (&[height, width] | &[height, width, 1 | 3 | 4]) = array.shape() else {
            let shape = crate::data::shape_text(array.shape());
            return Err(Error::invalid(format!(
                "the array is {shape}, which is no single picture."
            )));
        };
        check_size(width, height)?;
        let values = array.read_all()?;
        let colours = values.to_shape((height, width, values.len() / (height * width)))?;
        let values: Array2<f32> = colours.map_axis(Axis(2), |it| {
            known(if it.len() == 1 { it[0] } else { grey([it[0], it[1], it[2]]) })
        });
        let (storage, samples) = match has_8_bits {
            true => {
                (Storage::Png8, Samples::Bytes(values.iter().map(|it| it.round() as u8).collect()))
            }
            false => (Storage::Fits, Samples::Floats(values.into_iter().collect())),
        };
        Ok(Self { width, height, storage, samples, header: Header::default() })
    }
}

fn decode(bytes: &[u8]) -> Result<Picture> {
    let is_big_tiff = bytes.starts_with(b"II+\0") || bytes.starts_with(b"MM\0+");
    let format = if is_big_tiff { Ok(ImageFormat::Tiff) } else { image::guess_format(bytes) };
    let ((mut image, orientation), mut storage) = match format {
        Ok(ImageFormat::Jpeg) => (decode_jpeg(bytes)?, Storage::Jpeg),
        Ok(png @ ImageFormat::Png) => {
            (decode_within(bytes, png, MAX_PNG_EXTRA_BYTES)?, Storage::Png8)
        }
        Ok(ImageFormat::Tiff) => (decode_tiff(bytes)?, Storage::Tiff8),
        _ => {
            return Err(Error::invalid(
                "this is not a JPEG, PNG, TIFF or FITS picture. Copy or download it again.",
            ));
        }
    };
    image.apply_orientation(orientation);
    let (width, height, colour) = (image.width() as usize, image.height() as usize, image.color());
    let depth = colour.bytes_per_pixel() / colour.channel_count();
    if depth > 1 {
        storage = if storage == Storage::Png8 { Storage::Png16 } else { Storage::DeepTiff };
    }
    let samples = match depth {
        1 => Samples::Bytes(image.into_luma8().into_raw()),
        2 => Samples::Floats(image.into_luma16().iter().map(|&it| f32::from(it)).collect()),
        _ => Samples::Floats(
            image.into_rgb32f().as_chunks().0.iter().map(|&it| known(grey(it))).collect(),
        ),
    };
    Ok(Picture { width, height, storage, samples, header: Header::default() })
}

fn decode_within(
    bytes: &[u8],
    format: ImageFormat,
    most_bytes: u64,
) -> Result<(DynamicImage, Orientation)> {
    let refusal = |cause| match cause {
        ImageError::Unsupported(cause) => unsupported(cause),
        cause => damaged(cause),
    };
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = Limits::default();
    limits.max_alloc = Some(most_bytes);
    reader.limits(limits);
    let mut decoder = reader.into_decoder().map_err(refusal)?;
    let (width, height) = decoder.dimensions();
    check_size(width as usize, height as usize)?;
    let orientation = decoder.orientation().map_err(refusal)?;
    Ok((DynamicImage::from_decoder(decoder).map_err(refusal)?, orientation))
}

/// `image` has no grey of floats or of signed or wide integers, which is how measurements are saved.
fn decode_tiff(bytes: &[u8]) -> Result<(DynamicImage, Orientation)> {
    let refusal = |cause| match cause {
        TiffError::UnsupportedError(cause) => unsupported(cause),
        cause => damaged(cause),
    };
    let mut limits = tiff::decoder::Limits::default();
    limits.decoding_buffer_size = MAX_FILE_BYTES as usize;
    limits.intermediate_buffer_size = MAX_FILE_BYTES as usize;
    let decoder = tiff::decoder::Decoder::new(Cursor::new(bytes));
    let mut decoder = decoder.map_err(refusal)?.with_limits(limits);
    let format = decoder.find_tag_unsigned::<u16>(Tag::SampleFormat).ok().flatten();
    let is_unsigned = format.is_none_or(|format| format == SampleFormat::Uint.to_u16());
    if !matches!(decoder.colortype(), Ok(ColorType::Gray(bits)) if bits > 16 || !is_unsigned) {
        return decode_within(bytes, ImageFormat::Tiff, MAX_TIFF_BYTES);
    }
    let (width, height) = decoder.dimensions().map_err(refusal)?;
    check_size(width as usize, height as usize)?;
    let greys: Vec<[f32; 3]> = match decoder.read_image().map_err(refusal)? {
        Decoded::I8(values) => values.into_iter().map(|it| [it.into(); 3]).collect(),
        Decoded::I16(values) => values.into_iter().map(|it| [it.into(); 3]).collect(),
        Decoded::I32(values) => values.into_iter().map(|it| [it as f32; 3]).collect(),
        Decoded::I64(values) => values.into_iter().map(|it| [it as f32; 3]).collect(),
        Decoded::U32(values) => values.into_iter().map(|it| [it as f32; 3]).collect(),
        Decoded::U64(values) => values.into_iter().map(|it| [it as f32; 3]).collect(),
        Decoded::F16(values) => values.into_iter().map(|it| [it.into(); 3]).collect(),
        Decoded::F32(values) => values.into_iter().map(|it| [it; 3]).collect(),
        Decoded::F64(values) => values.into_iter().map(|it| [it as f32; 3]).collect(),
        Decoded::U8(_) | Decoded::U16(_) => Vec::new(),
    };
    let image = Rgb32FImage::from_raw(width, height, greys.into_flattened())
        .ok_or_else(|| damaged("its values don't fill it"))?;
    let turn = decoder.find_tag_unsigned(Tag::Orientation).ok().flatten();
    Ok((image.into(), turn.and_then(Orientation::from_exif).unwrap_or(Orientation::NoTransforms)))
}

/// By sRGB's weights, as for every other format.
fn grey([red, green, blue]: [f32; 3]) -> f32 {
    0.2126 * red + 0.7152 * green + 0.0722 * blue
}

fn known(value: f32) -> f32 {
    if value.is_finite() { value } else { 0.0 }
}

/// Not through `image`, which has the decoder fill what is cut off or damaged with grey. That would
/// pass for an obstruction.
fn decode_jpeg(bytes: &[u8]) -> Result<(DynamicImage, Orientation)> {
    let unusual = || unsupported("only ordinary JPEGs of 8 bits are read");
    let refusal = |cause| match cause {
        DecodeErrors::Unsupported(_) => unusual(),
        cause => damaged(cause),
    };
    // Stray bytes between the headers are common, and do no harm.
    let lenient = DecoderOptions::default().set_strict_mode(false);
    let lenient = lenient.set_max_width(usize::MAX).set_max_height(usize::MAX);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(bytes), lenient);
    decoder.decode_headers().map_err(refusal)?;
    // Despite its name, that is the number of bits.
    let info = decoder.info().filter(|info| info.pixel_density == 8).ok_or_else(unusual)?;
    check_size(info.width.into(), info.height.into())?;
    let is_grey = decoder.input_colorspace() == Some(ColorSpace::Luma);
    let colours = if is_grey { ColorSpace::Luma } else { ColorSpace::RGB };
    decoder.set_options(lenient.set_strict_mode(true).jpeg_set_out_colorspace(colours));
    let (width, height) = (info.width.into(), info.height.into());
    let samples = decoder.decode().map_err(refusal)?;
    let image = match is_grey {
        true => GrayImage::from_raw(width, height, samples).map(DynamicImage::from),
        false => RgbImage::from_raw(width, height, samples).map(DynamicImage::from),
    };
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok((image.ok_or_else(unusual)?, orientation.unwrap_or(Orientation::NoTransforms)))
}

fn unsupported(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("{cause}. Save it as a PNG or a FITS file."))
}

fn damaged(cause: impl ToString) -> Error {
    let cause = cause.to_string();
    let cause = cause.trim();
    Error::invalid(format!(
        "the picture is cut off or damaged ({cause}). Copy or download it again."
    ))
}

fn read_fits(path: &Path, format: Format) -> Result<Picture> {
    let images = format.variables(path)?;
    let with_axes = |count| images.iter().filter(move |image| image.long_axes().len() == count);
    let picture = with_axes(2).chain(with_axes(3)).find_map(|image| match image.long_axes()[..] {
        [height, width] | [3, height, width] | [height, width, 3] => Some((image, [height, width])),
        _ => None,
    });
    let (image, [height, width]) = picture.ok_or_else(|| {
        Error::invalid(
            "this FITS file holds no single picture. A cube can be scanned for rare events.",
        )
    })?;
    check_size(width, height)?;
    let mut values = image.array.read_all()?;
    if let Some(axis) = values.shape().iter().position(|&length| length == 3) {
        values = values.map_axis(Axis(axis), |colours| grey([colours[0], colours[1], colours[2]]));
    }
    let mut samples = Vec::with_capacity(width * height);
    // FITS starts at the bottom.
    for row in values.to_shape((height, width)).at(path)?.outer_iter().rev() {
        samples.extend(row.iter().copied().map(known));
    }
    Ok(Picture {
        width,
        height,
        storage: Storage::Fits,
        samples: Samples::Floats(samples),
        header: image.header.clone(),
    })
}

fn check_size(width: usize, height: usize) -> Result<()> {
    if SIDE_LIMITS_PX.contains(&width) && SIDE_LIMITS_PX.contains(&height) {
        return Ok(());
    }
    let (least, most) = SIDE_LIMITS_PX.into_inner();
    Err(Error::invalid(format!(
        "the picture is {width} × {height} pixels, but each side must have {least} to {most}."
    )))
}
