//! The kinds of picture, whole and damaged.

use std::fmt::Debug;
use std::io::Cursor;
use std::path::Path;

use sunsift::data::formats::picture::{Picture, Samples};
use tiff::encoder::colortype::{self, ColorType};
use tiff::encoder::{TiffEncoder, TiffValue};
use tiff::tags::Tag;

use crate::damage::survives_with;
use crate::support::{Desk, assert_has, fixture};
use crate::writers::Fits;

const NAMES: [&str; 6] =
    ["picture.png", "progressive.jpg", "restarts.jpg", "colour.jpg", "cmyk.jpg", "turned.jpg"];

fn bytes_of(name: &str) -> Vec<u8> {
    std::fs::read(fixture("formats").join(name)).unwrap()
}

fn grey(path: &Path) -> sunsift::Result<(usize, Vec<u8>)> {
    let Picture { width, samples, .. } = Picture::read(path)?;
    Ok((width, if let Samples::Bytes(bytes) = samples { bytes } else { Vec::new() }))
}

fn read(bytes: &[u8]) -> sunsift::Result<(usize, Vec<u8>)> {
    let desk = Desk::new();
    desk.write("a", bytes);
    grey(&desk.path("a"))
}

fn place_of(bytes: &[u8], marker: u8) -> usize {
    bytes.windows(2).position(|pair| pair == [0xff, marker]).unwrap()
}

#[test]
fn each_kind_shows_the_same_picture_the_same_way_up() {
    let (_, expected) = read(&bytes_of("picture.png")).unwrap();
    for name in NAMES {
        let (width, pixels) = read(&bytes_of(name)).unwrap();
        assert_eq!((width, pixels.len()), (80, expected.len()), "{name}");
        assert!(pixels.iter().zip(&expected).all(|(a, b)| a.abs_diff(*b) <= 4), "{name}");
    }
}

#[test]
fn a_png_larger_than_the_limit_on_its_extras_is_read() {
    let desk = Desk::new();
    image::RgbImage::new(4096, 3000).save(desk.path("a.png")).unwrap();
    assert_eq!(grey(&desk.path("a.png")).unwrap().1.len(), 4096 * 3000);
}

#[test]
fn stray_bytes_outside_the_pixels_change_nothing() {
    let whole = bytes_of("colour.jpg");
    let (head, rest) = whole.split_at(place_of(&whole, 0xdb));
    let padded = [head, b"\0\0\0\0\0\0", rest, b"a trailer \xff\xda"].concat();
    assert_eq!(read(&padded).unwrap(), read(&whole).unwrap());
}

#[test]
fn damaged_pictures() {
    for name in NAMES {
        survives_with(&Desk::new(), name, &bytes_of(name), grey);
    }
}

#[test]
fn a_jpeg_with_a_piece_missing_is_not_filled_with_grey() {
    // A progressive one then only lacks fine detail, as it may by design.
    for name in &NAMES[2..] {
        let whole = bytes_of(name);
        let holed = [&whole[..whole.len() - 150], &whole[whole.len() - 2..]].concat();
        assert_has(&read(&holed).err().unwrap().to_string(), "cut off or damaged");
    }
}

#[test]
fn a_jpeg_too_deep_or_too_large_is_refused_by_its_header() {
    let whole = bytes_of("restarts.jpg");
    let frame = place_of(&whole, 0xc0);
    for (start, cause) in [
        (&[0xc1, 0, 11, 12][..], "JPEGs of 8 bits"),
        (&[0xc0, 0, 11, 8, 250, 0, 250, 0], "64000 × 64000"),
    ] {
        let mut bytes = whole.clone();
        bytes[frame + 1..][..start.len()].copy_from_slice(start);
        assert_has(&read(&bytes).err().unwrap().to_string(), cause);
    }
}

#[test]
fn a_fits_file_of_three_colours_is_one_grey_picture() {
    let desk = Desk::new();
    let colours =
        ndarray::Array3::from_shape_fn((3, 64, 80), |(colour, y, x)| (10 * colour + y + x) as f32);
    for colours in [colours.view(), colours.view().permuted_axes([1, 2, 0])] {
        desk.write("rgb.fits", Fits::default().floats(colours, "").0);
        let picture = Picture::read(&desk.path("rgb.fits")).unwrap();
        let Samples::Floats(samples) = picture.samples else { panic!() };
        assert!(
            (picture.width, picture.height) == (80, 64)
                && (samples[5] - (68.0 + 8.596)).abs() < 1e-3
        );
    }
}

#[test]
fn an_infinite_value_of_a_tiff_is_black() {
    let (desk, mut image) = (Desk::new(), image::Rgb32FImage::new(64, 64));
    image.put_pixel(5, 0, image::Rgb([f32::INFINITY; 3]));
    image.save(desk.path("a.tif")).unwrap();
    let Samples::Floats(samples) = Picture::read(&desk.path("a.tif")).unwrap().samples else {
        panic!()
    };
    assert_eq!(samples[5], 0.0);
}

/// Of 80 × 64 pixels that count up from 0 to 99 again and again, stored upside down.
fn grey_tiff<Grey: ColorType<Inner: TryFrom<i8, Error: Debug>>>() -> Vec<u8>
where
    [Grey::Inner]: TiffValue,
{
    let values = (0..80 * 64).rev().map(|at| ((at % 100) as i8).try_into().unwrap());
    let mut bytes = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut bytes).unwrap();
    let mut image = encoder.new_image::<Grey>(80, 64).unwrap();
    image.encoder().write_tag(Tag::Orientation, 3u16).unwrap();
    image.write_data(&Vec::from_iter(values)).unwrap();
    bytes.into_inner()
}

#[test]
fn a_grey_tiff_of_any_kind_of_number_is_the_same_picture() {
    let desk = Desk::new();
    for bytes in [
        grey_tiff::<colortype::Gray16>(),
        grey_tiff::<colortype::Gray32>(),
        grey_tiff::<colortype::Gray64>(),
        grey_tiff::<colortype::GrayI8>(),
        grey_tiff::<colortype::GrayI16>(),
        grey_tiff::<colortype::GrayI32>(),
        grey_tiff::<colortype::GrayI64>(),
        grey_tiff::<colortype::Gray32Float>(),
        grey_tiff::<colortype::Gray64Float>(),
    ] {
        desk.write("a.tif", bytes);
        let Picture { width, samples, .. } = Picture::read(&desk.path("a.tif")).unwrap();
        let Samples::Floats(samples) = samples else { panic!() };
        assert_eq!((width, samples.len()), (80, 80 * 64));
        assert!(samples.iter().zip(0..).all(|(it, at)| (it - (at % 100) as f32).abs() < 1e-4));
    }
}

#[test]
fn damaged_tiffs() {
    for bytes in [grey_tiff::<colortype::Gray8>(), grey_tiff::<colortype::GrayI16>()] {
        survives_with(&Desk::new(), "a.tif", &bytes, grey);
    }
}

#[test]
fn a_big_tiff_is_read() {
    let pixels = Vec::from_iter((0..4096u32).map(|index| (index % 251) as u8));
    let tags: [(u16, u64); 7] =
        [(256, 64), (257, 64), (258, 8), (262, 1), (273, 16), (278, 64), (279, 4096)];
    let mut bytes = b"II+\0\x08\0\0\0".to_vec();
    bytes.extend((16 + pixels.len() as u64).to_le_bytes());
    bytes.extend(&pixels);
    bytes.extend((tags.len() as u64).to_le_bytes());
    for (tag, value) in tags {
        let kind: u16 = if tag < 273 { 3 } else { 4 };
        bytes.extend([tag, kind].map(u16::to_le_bytes).concat());
        bytes.extend([1, value].map(u64::to_le_bytes).concat());
    }
    bytes.extend([0u8; 8]);
    assert_eq!(read(&bytes).unwrap(), (64, pixels));
}
