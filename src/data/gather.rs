//! Finds the files of one observation among the files and folders that the user gave.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use super::formats::fits::Keep;
use super::formats::{self, Format};
use super::input::Input;
use super::instruments::Instrument;
use super::wavelength_list;
use crate::error::AtPath;
use crate::look::counted;
use crate::{Error, Result, files};

/// A folder with more files than this is not one observation.
const MAX_FILES: usize = 100_000;
/// Only FITS files come in numbers, and only they are kept closed.
pub const MAX_OPEN_FILES: usize = 32;
const MAX_DEPTH: usize = 4;
/// A file with one of these endings is meant as data, so it is an error if it can't be read.
const DATA_ENDINGS: [&str; 6] = [".fits", ".fts", ".fit", ".fz", ".fits.gz", ".fts.gz"];

pub struct Inputs {
    /// The file or folder to name in messages.
    pub path: PathBuf,
    /// At least one, and just one if there is no instrument.
    pub files: Vec<Input>,
    pub instrument: Option<Instrument>,
    /// A text file among them that is named as lists of wavelengths are.
    pub wavelength_file: Option<PathBuf>,
    pub notes: Vec<String>,
}

impl Inputs {
    pub fn gather(paths: &[PathBuf]) -> Result<Self> {
        let path = common_place(paths)?;
        let Listing { mut data, wavelength_file } = Listing::of(paths)?;
        let listed = data.len();
        let others = data.iter().filter(|(_, format)| !format.is_fits()).count();
        if others == listed && others > MAX_OPEN_FILES {
            let names = data.iter().map(|(path, _)| files::name(path));
            return Err(several("files", names).in_file(&path));
        } else if others > MAX_OPEN_FILES {
            data.retain(|(_, format)| format.is_fits());
        }
        let keep = if listed > 1 { Keep::Closed } else { Keep::Open };
        let opened: Vec<_> =
            data.par_iter().map(|(path, format)| Input::open(path, *format, keep)).collect();
        // Among an instrument's FITS files, a file of another format is no part of the observation.
        let is_instrument =
            |file: &Input| file.format.is_fits() && Instrument::recognise(file).is_some();
        let only_fits = opened.iter().flatten().any(is_instrument);
        let files = opened.into_iter().zip(&data);
        let files =
            files.filter(|(file, (_, format))| file.is_ok() || format.is_fits() || !only_fits);
        let files = files.map(|(file, _)| file).collect::<Result<_>>()?;
        let (instrument, files, companions) =
            one_observation(files).map_err(|error| error.in_file(&path))?;
        let passed_over = listed.saturating_sub(files.len() + companions);
        let notes = (passed_over > 0).then(|| {
            format!("Passed over as no part of this observation: {}.", counted(passed_over, "file"))
        });
        let takes_list = instrument.is_none_or(Instrument::lets_axes_be_named);
        let wavelength_file = wavelength_file.filter(|_| takes_list);
        Ok(Self { path, files, instrument, wavelength_file, notes: Vec::from_iter(notes) })
    }
}

/// The instrument, its files, and how many others only accompany them.
fn one_observation(files: Vec<Input>) -> Result<(Option<Instrument>, Vec<Input>, usize)> {
    let is_alone = files.len() == 1;
    let mut observations: BTreeMap<_, Vec<Input>> = BTreeMap::new();
    let (mut plain, mut companions) = (Vec::new(), Vec::new());
    for file in files {
        match Instrument::recognise(&file) {
            Some((instrument, _)) if !is_alone && instrument.is_companion(&file) => {
                companions.push(file);
            }
            Some(observation) => observations.entry(observation).or_default().push(file),
            None if is_alone || file.variables.iter().any(|v| v.long_axes().len() >= 2) => {
                plain.push(file)
            }
            None => {}
        }
    }
    if observations.len() > 1 {
        let describe = |((_, name), files): (&(Instrument, String), &Vec<Input>)| {
            format!(
                "{name} ({}, from {})",
                counted(files.len(), "file"),
                files::name(&files[0].path)
            )
        };
        return Err(several("observations", observations.iter().map(describe)));
    }
    match observations.pop_first() {
        Some(((instrument, _), files)) => Ok((Some(instrument), files, companions.len())),
        None if plain.len() == 1 => Ok((None, plain, 0)),
        None if plain.is_empty() => Err(Error::invalid("no file there holds an image or a cube.")),
        None => Err(several("cubes or images", plain.iter().map(|file| files::name(&file.path)))),
    }
}

fn several(what: &str, names: impl ExactSizeIterator<Item = String>) -> Error {
    let (count, names) = (names.len(), names.take(8).collect::<Vec<_>>().join("; "));
    let more = if count > 8 { "; and more" } else { "" };
    Error::invalid(format!(
        "these are {count} {what} that can't be joined into one cube. Give one: {names}{more}."
    ))
}

/// The one path, or the folder that holds them all.
fn common_place(paths: &[PathBuf]) -> Result<PathBuf> {
    let first = paths.first().ok_or_else(|| Error::invalid("no file was given."))?;
    let shared = first.ancestors().find(|place| paths.iter().all(|path| path.starts_with(place)));
    Ok(shared.filter(|place| !place.as_os_str().is_empty()).unwrap_or(Path::new(".")).to_owned())
}

#[derive(Default)]
struct Listing {
    data: Vec<(PathBuf, Format)>,
    wavelength_file: Option<PathBuf>,
}

impl Listing {
    fn of(paths: &[PathBuf]) -> Result<Self> {
        let (mut listing, mut seen) = (Self::default(), HashSet::new());
        for given in paths {
            let is_folder = given.metadata().at(given)?.is_dir();
            for path in if is_folder { files_in(given)? } else { vec![given.clone()] } {
                if seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
                    listing.add(path, !is_folder && paths.len() == 1)?;
                }
            }
        }
        Ok(listing)
    }

    fn add(&mut self, path: PathBuf, is_the_only_one: bool) -> Result<()> {
        let name = files::name(&path).to_ascii_lowercase();
        let is_data = is_the_only_one || DATA_ENDINGS.iter().any(|end| name.ends_with(end));
        match Format::of(&path) {
            // Archives lie beside what was unpacked from them.
            Ok(Some(_))
                if !is_data && [".gz", ".tgz", ".zip"].iter().any(|e| name.ends_with(e)) => {}
            Ok(Some(format)) => self.data.push((path, format)),
            Ok(None) if is_data => return Err(formats::unknown(&path)),
            Err(error) if is_data => return Err(error),
            Ok(None) if wavelength_list::is_named_as_wavelengths(&name) => {
                self.wavelength_file.get_or_insert(path);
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
    // `a.fits.gz` is often left beside `a.fits`, and would be taken for one more repeat or slit.
    let all: HashSet<_> = files.iter().cloned().collect();
    let is_packed = |path: &Path| ["gz", "fz"].contains(&files::extension(path).as_str());
    files.retain(|path| !(is_packed(path) && all.contains(&path.with_extension(""))));
    Ok(files)
}
