//! A cut-off or damaged file of any kind gives values or a message.

use std::io::Read;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use sunsift::data::{self, OpenOptions, Region};

use crate::formats::{every_format, small_cube};
use crate::support::{Desk, fixture, seeded, test_data};
use crate::{hinode, imagers, iris, spectrographs, sst};

/// Cuts are this many, evenly spread, and one at each of the last bytes.
const CUTS: usize = 150;

/// Opens the file and reads its first and last frames, as bits so that NaN equals itself.
fn read(path: &Path, options: &OpenOptions) -> sunsift::Result<Vec<u32>> {
    let (cube, mut bits) = (data::open(&[path.to_owned()], options)?, Vec::new());
    let extent = cube.extent();
    // A damaged length may still be within the limits, and then just takes long to read.
    for t in [0, extent.frames - 1] {
        let y = 0..extent.height.min(512);
        let region = Region { y, x: 0..extent.width.min(512), ..cube.frame(t) };
        let wavelengths = 0..extent.wavelengths.min(64);
        bits.extend(cube.read(&Region { wavelengths, ..region })?.iter().map(|v| v.to_bits()));
    }
    Ok(bits)
}

/// Where edits can mislead a reader most: the headers' numbers, and the file's ends.
fn telling_places(bytes: &[u8]) -> Vec<usize> {
    let is_telling = |&place: &usize| match bytes {
        [b'S', b'I', b'M', ..] => {
            bytes.get(place / 80 * 80 + 8) == Some(&b'=') && bytes[place].is_ascii_digit()
        }
        _ => place < 200 || bytes.len() - place < 300,
    };
    (0..bytes.len()).filter(is_telling).collect()
}

/// Damaged, it gives values or an error that names it. Cut off, it gives an error or the same values.
pub fn survives_with<T: PartialEq>(
    desk: &Desk,
    name: &str,
    bytes: &[u8],
    read: impl Fn(&Path) -> sunsift::Result<T>,
) {
    let read = |content: &[u8]| {
        // To write over a file makes some file systems wait for the disk.
        std::fs::remove_file(desk.path(name)).ok();
        desk.write(name, content);
        read(&desk.path(name))
    };
    let (whole, telling) = (read(bytes).unwrap(), telling_places(bytes));
    let filled = Vec::from_iter((0..bytes.len()).filter(|&place| !b"\0 ".contains(&bytes[place])));
    let byte = prop_oneof![any::<u8>(), b'0'..=b'9', Just(b'-'), Just(0), Just(255)];
    let edits = prop::collection::vec((any::<Index>(), 0..7usize, byte), 1..5);
    let outcome = TestRunner::new(seeded(250)).run(&edits, |edits| {
        let mut damaged = bytes.to_vec();
        for (index, kind, byte) in edits {
            let place = *index.get(if kind < 2 { &filled } else { &telling });
            damaged[place.saturating_sub(kind / 5)] = byte;
        }
        if let Err(error) = read(&damaged) {
            prop_assert!(matches!(error, sunsift::Error::File { .. }), "{error}");
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{name}: {failure}"));
    for end in (0..CUTS).map(|cut| cut * bytes.len() / CUTS).chain(bytes.len() - 16..bytes.len()) {
        let is_right = read(&bytes[..end]).ok().is_none_or(|values| values == whole);
        assert!(is_right, "the first {end} bytes of {name} were taken for all of it");
    }
    desk.write(name, bytes);
}

fn survives(desk: &Desk, name: &str, bytes: &[u8], options: &OpenOptions) {
    survives_with(desk, name, bytes, |path| read(path, options));
}

fn choosing(variable: &str) -> OpenOptions {
    OpenOptions { variable: Some(variable.to_owned()), ..Default::default() }
}

#[test]
fn damaged_plain_cubes() {
    for (name, axes, bytes) in every_format(&small_cube()) {
        let options = OpenOptions { axes: axes.parse().ok(), ..Default::default() };
        survives(&Desk::new(), name, &bytes, &options);
    }
}

#[test]
fn damaged_files_of_each_instrument() {
    let (desk, plain) = (Desk::new(), OpenOptions::default());
    survives(&desk, "raster.fits", &iris::raster(0, -2.0, [4.0; 5]), &choosing("1394+1403"));
    survives(&desk, "stare.fits", &iris::raster(0, 0.0, [4.0; 5]), &choosing("1403"));
    survives(&desk, "sji.fits", &iris::slit_jaw(), &plain);
    survives(&desk, "sp.fits", &hinode::slit(3, 3, "SPBSHFT=1"), &plain);
    survives(&desk, "sst.fits", &sst::sstred([1, 2, 3, 4, 5]), &plain);
    survives(&desk, "aia.fits", &imagers::Shot::at(171, 0).file(), &plain);
    survives(&desk, "spice.fits", &spectrographs::spice(10, [1, 5], "").0, &choosing("0+1"));
    survives(&desk, "visp.fits", &spectrographs::visp(0, 1, 2), &plain);
    let [data, head] = hinode::eis_pair();
    desk.write("eis.head.h5", &head);
    survives(&desk, "eis.data.h5", &data, &choosing("0+1"));
    survives(&desk, "eis.head.h5", &head, &choosing("0+1"));
}

/// A file for each compressed image of the fixture.
pub fn tiled_files() -> Vec<Vec<u8>> {
    let (packed, mut bytes) =
        (std::fs::read(fixture("formats/tiles.fits.gz")).unwrap(), Vec::new());
    flate2::read::GzDecoder::new(&packed[..]).read_to_end(&mut bytes).unwrap();
    let blocks: Vec<_> = bytes.chunks(2880).collect();
    let hdus = blocks[1..].chunk_by(|_, next| !next.starts_with(b"XTENSION"));
    hdus.map(|hdu| [blocks[0], &hdu.concat()].concat()).collect()
}

#[test]
fn damaged_tiles_and_chunks() {
    let options = OpenOptions { axes: "wav,y,x".parse().ok(), ..Default::default() };
    for (index, bytes) in tiled_files().iter().enumerate() {
        survives(&Desk::new(), &format!("{index}.fits.fz"), bytes, &options);
    }
    let chunks = std::fs::read(fixture("formats/chunks.h5")).unwrap();
    survives(&Desk::new(), "chunks.h5", &chunks, &options);
    for name in ["packed.nc", "lzf.h5", "matlab.mat"] {
        let bytes = std::fs::read(fixture("formats").join(name)).unwrap();
        survives(&Desk::new(), name, &bytes, &OpenOptions::default());
    }
}

#[test]
fn a_tile_that_was_never_downloaded_is_not_read_as_zeros() {
    let (desk, mut bytes) = (Desk::new(), tiled_files().swap_remove(1));
    let end = bytes.iter().rposition(|&byte| byte != 0).unwrap();
    bytes[end - 60..].fill(0);
    desk.write("a.fits.fz", bytes);
    desk.refuses("info a.fits.fz --axes wav,y,x", "can't be unpacked");
}

#[test]
fn a_damaged_pytorch_model_is_refused() {
    let desk = Desk::new();
    desk.copy(&fixture("pytorch"), "");
    let whole = desk.bytes("flow.pth");
    // In the list of tensors, and among the weights.
    for place in [300, 5000, whole.len() / 2 + 100] {
        let mut bytes = whole.clone();
        bytes[place] ^= 0x40;
        desk.write("a.pth", bytes);
        desk.refuses("scan spectra.npy --axes y,x,wav --model a.pth --out run", "damaged");
    }
}

#[test]
fn damaged_real_files() {
    let Some(data) = test_data() else { return };
    for (name, variable) in [
        ("aia/20120719_flare/aia171/aia.lev1_euv_12s.2012-07-19T073001Z.171.image.fits", "171"),
        ("formats/idl_sav/iris_response_2025_08_05T22_25_04_723.sav", "iris_response.area_sji"),
    ] {
        let bytes = std::fs::read(data.join("data/solar").join(name)).unwrap();
        survives(&Desk::new(), name, &bytes, &choosing(variable));
    }
}
