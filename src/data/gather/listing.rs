//! The data files among the files and folders that the user gave.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::data::formats::{self, Format};
use crate::data::wavelength_list;
use crate::error::AtPath;
use crate::{Error, Result, files};

/// A folder with more files than this is not one observation.
const MAX_FILES: usize = 100_000;
const MAX_DEPTH: usize = 4;
/// It is an error if a file with one of these endings can't be read.
const FITS_ENDINGS: [&str; 6] = [".fits", ".fts", ".fit", ".fz", ".fits.gz", ".fts.gz"];
/// These are meant as data too, but are often the user's own files beside an observation.
const OTHER_ENDINGS: [&str; 8] = ["npy", "npz", "h5", "hdf5", "nc", "sav", "icube", "fcube"];

#[derive(Default)]
pub struct Listing {
    pub data: Vec<(PathBuf, Format)>,
    /// Text files that are named as lists of wavelengths are.
    pub wavelength_files: Vec<PathBuf>,
    /// Files that are named as data of another format than FITS, and are empty or of no known one.
    pub unreadable: Vec<(PathBuf, Error)>,
}

impl Listing {
    pub fn of(paths: &[PathBuf]) -> Result<Self> {
        let (mut listing, mut seen) = (Self::default(), HashSet::new());
        for given in paths {
            let is_folder = given.metadata().at(given)?.is_dir();
            for path in if is_folder { files_in(given)? } else { vec![given.clone()] } {
                if seen.insert(dunce::canonicalize(&path).unwrap_or_else(|_| path.clone())) {
                    listing.add(path, !is_folder && paths.len() == 1)?;
                }
            }
        }
        Ok(listing)
    }

    /// Fails if it is named as FITS files are, or `is_meant` as data, and is none.
    pub fn add(&mut self, path: PathBuf, is_meant: bool) -> Result<()> {
        let name = files::name(&path).to_ascii_lowercase();
        let is_data = is_meant || FITS_ENDINGS.iter().any(|end| name.ends_with(end));
        let is_other = OTHER_ENDINGS.contains(&files::extension(&path).as_str());
        match Format::of(&path) {
            // Archives lie beside what was unpacked from them.
            Ok(Some(_))
                if !is_data && [".gz", ".tgz", ".zip"].iter().any(|e| name.ends_with(e)) => {}
            Ok(Some(format)) => self.data.push((path, format)),
            Ok(None) if is_data => return Err(formats::unknown(&path)),
            Err(error) if is_data => return Err(error),
            Ok(None) if is_other => self.unreadable.push((path.clone(), formats::unknown(&path))),
            Err(error) if is_other => self.unreadable.push((path, error)),
            Ok(None) if wavelength_list::is_named_as_wavelengths(&name) => {
                self.wavelength_files.push(path);
            }
            _ => {}
        }
        Ok(())
    }
}

/// In the order of their names. Hidden files and Sunsift's own run folders are left out.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(is_hidden || entry.path().join("run.json").is_file())
    };
    let walk = WalkDir::new(folder).max_depth(MAX_DEPTH).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_wanted) {
        files.extend(Some(entry.at(folder)?.into_path()).filter(|path| !path.is_dir()));
        if files.len() > MAX_FILES {
            let advice = format!("it holds over {MAX_FILES} files. Give one observation's folder.");
            return Err(Error::file(folder, advice));
        }
    }
    Ok(without_packed_copies(files))
}

/// `a.fits.gz` is often left beside `a.fits`, and would be taken for one more repeat or slit.
pub fn without_packed_copies(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let all: HashSet<_> = files.iter().cloned().collect();
    let is_packed = |path: &Path| ["gz", "fz"].contains(&files::extension(path).as_str());
    files.retain(|path| !(is_packed(path) && all.contains(&path.with_extension(""))));
    files
}
