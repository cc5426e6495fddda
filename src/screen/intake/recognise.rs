//! Tells full-disk pictures, which are for screening, from the files of a cube.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::walk;
use crate::data::formats::picture::Picture;
use crate::screen::catalogue::names::is_picture_name;
use crate::screen::measure::{Features, Origin};

/// Only this many names are looked at, so that the answer is quick in any archive.
const NAMES: usize = 500;
/// FITS files that are read in search of a disk, since cloud may hide it in some.
const READ: usize = 3;
const CUBE_ENDINGS: [&str; 6] = ["npy", "npz", "h5", "hdf5", "icube", "fcube"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Contents {
    Other,
    /// They could as well be a time series, or the previews of a cube.
    Unclear,
    FullDiskPictures,
}

pub fn recognise(inputs: &[PathBuf]) -> Contents {
    let entries = inputs.iter().flat_map(|input| {
        WalkDir::new(input).follow_links(true).into_iter().filter_entry(walk::is_worth_a_look)
    });
    let files = entries.flatten().filter(|entry| entry.file_type().is_file()).take(NAMES);
    let (plain, rest): (Vec<_>, Vec<_>) = files
        .map(walkdir::DirEntry::into_path)
        .partition(|file| ends_in(file, &["jpg", "jpeg", "png", "tif", "tiff"]));
    let fits = || rest.iter().filter(|file| is_picture_name(file));
    let cubes = rest.iter().filter(|file| ends_in(file, &CUBE_ENDINGS)).count() + fits().count();
    match fits().take(READ).filter_map(|file| recognise_fits(file)).max() {
        Some(Contents::FullDiskPictures) => Contents::FullDiskPictures,
        _ if !plain.is_empty() && cubes == 0 => Contents::FullDiskPictures,
        _ if plain.len() > cubes => Contents::Unclear,
        // One picture of unknown kind is more likely wanted as an image than as an archive.
        Some(Contents::Unclear) if cubes > 1 => Contents::Unclear,
        _ => Contents::Other,
    }
}

fn ends_in(file: &Path, endings: &[&str]) -> bool {
    file.extension().is_some_and(|own| endings.iter().any(|&end| own.eq_ignore_ascii_case(end)))
}

/// `None` for a file that holds no single picture.
fn recognise_fits(file: &Path) -> Option<Contents> {
    if Origin::from_name(&file.file_name()?.to_string_lossy()).site.is_some() {
        return Some(Contents::FullDiskPictures);
    }
    let header = Picture::read(file).ok()?.header;
    let names_gong = |key| header.text(key).is_some_and(|text| text.contains("GONG"));
    // In Å or nm.
    let is_h_alpha = |line: f64| (6555.0..6570.0).contains(&line) || (655.5..657.0).contains(&line);
    let has_disk = || Features::read(file, &[]).is_ok_and(|read| read.facts.measures.is_some());
    Some(match header.number("WAVELNTH") {
        _ if names_gong("TELESCOP") || names_gong("ORIGIN") => Contents::FullDiskPictures,
        Some(line) if is_h_alpha(line) && has_disk() => Contents::FullDiskPictures,
        None if has_disk() => Contents::Unclear,
        _ => Contents::Other,
    })
}
