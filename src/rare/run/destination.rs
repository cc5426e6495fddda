//! What a run, a figure or an export may be written over.

use std::fs;
use std::path::{Path, PathBuf};

use super::folder::{
    self, EXCERPT, FIGURES_FILE, Locked, MAP, MODEL, RECORD, TABLES, VIEW_FILE, WORKSPACE,
};
use super::record::Record;
use super::{input, store};
use crate::data::{Cube, Extent};
use crate::error::AtPath;
use crate::job::Progress;
use crate::look::counted;
use crate::rare::tail::Marks;
use crate::rare::tail::marks::MARKS;
use crate::{Error, Result, files};

/// Images that correlate this well are of one scene. Those of other times or places on the Sun don't.
const SAME_SCENE: f64 = 0.9;

/// What a new run may take the place of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Replace {
    Nothing,
    /// An earlier run of the same data.
    SameData,
    Anything,
}

/// What a folder holds, as a new run of some cube sees it.
pub enum Earlier {
    Nothing,
    SameData,
    /// A run of the same observation, in another spectral window or with values that were since
    /// corrected.
    SamePlaces,
    /// With what it is, in words.
    Other(String),
}

impl Earlier {
    /// `fingerprint` is that of the cube's files.
    pub fn in_folder(
        locked: &Locked,
        cube: &Cube,
        fingerprint: &str,
        progress: &Progress,
    ) -> Result<Self> {
        let folder = locked.folder;
        let is_in_progress = |entry: fs::DirEntry| {
            entry.file_name() == WORKSPACE || folder::is_scratch(entry.file_name().as_ref())
        };
        let held = match Record::read(folder) {
            Ok(record) => match Self::kinship(locked, &record, (cube, fingerprint), progress)? {
                // They will be carried over, so damage must not wait for the end of a scan to show.
                Some(kin) => return Marks::read(folder).map(|_| kin),
                None => {
                    format!("a run of other data, or of other axes ({})", record.input().display())
                }
            },
            Err(_) if folder.join(RECORD).exists() => format!("a {RECORD} that can't be read"),
            Err(_) if fs::read_dir(folder).at(folder)?.flatten().all(is_in_progress) => {
                return Ok(Self::Nothing);
            }
            Err(_) => "other files".to_owned(),
        };
        Ok(Self::Other(match Marks::read(folder).map_or(0, |marks| marks.0.len()) {
            0 => held,
            count => format!("{held}, with {} that would be set aside", counted(count, "mark")),
        }))
    }

    fn kinship(
        locked: &Locked,
        record: &Record,
        (cube, fingerprint): (&Cube, &str),
        progress: &Progress,
    ) -> Result<Option<Self>> {
        let (reading, grid) = (&record.cube, |e: Extent| (e.frames, e.height, e.width));
        if grid(reading.extent) != grid(cube.extent())
            || reading.is_turned_round != cube.options.turned_round
        {
            return Ok(None);
        }
        let is_same_array = reading.options.variable.as_ref() == Some(&cube.variable.name);
        let is_same_file = record.fingerprint == fingerprint;
        if is_same_file && is_same_array {
            return Ok(Some(Self::SameData));
        }
        let by_values = || {
            let (run, _) = store::read(locked, progress)?;
            if input::seems_of(&run, cube, progress)? {
                return Ok(Some(Self::SameData));
            }
            let stem = |path: &Path| path.file_prefix().map(ToOwned::to_owned);
            let is_revised = !is_same_file
                && stem(record.input()) == stem(&cube.path)
                && run.excerpt.likeness_of_scene(cube)? > Some(SAME_SCENE);
            Ok::<_, Error>(is_revised.then_some(Self::SamePlaces))
        };
        // A run that can't be compared is taken for another's, so its marks are set aside.
        let kin = (reading.extent == cube.extent()).then(by_values).and_then(Result::ok).flatten();
        // The arrays of an instrument's file are of one field. Those of other files need not be.
        let other_window = cube.instrument().filter(|_| is_same_file).map(|_| Self::SamePlaces);
        progress.check().map(|()| kin.or(other_window))
    }

    /// Whether its marks hold for the new run.
    pub fn shares_places(&self) -> bool {
        matches!(self, Self::SameData | Self::SamePlaces)
    }

    pub fn check(&self, folder: &Path, replace: Replace) -> Result<()> {
        let held = match (self, replace) {
            (Self::Nothing, _) | (_, Replace::Anything) => return Ok(()),
            (Self::SameData, _) if files::is_protected(&folder.join(MAP)) => {
                "a write-protected run of this observation, whose marks would be kept"
            }
            (Self::SameData, Replace::SameData) => return Ok(()),
            (Self::SameData, _) => "an earlier run of this observation, whose marks would be kept",
            (Self::SamePlaces, _) => {
                "a run of other values of this observation, whose marks would be kept"
            }
            (Self::Other(held), _) => held,
        };
        Err(Error::Occupied { path: folder.to_owned(), held: held.to_owned() })
    }
}

/// Fails if no run of these inputs can be written to `folder`, whatever it may replace.
pub fn check_folder(folder: &Path, inputs: &[PathBuf]) -> Result<()> {
    if folder.exists() && !folder.is_dir() {
        return Err(Error::file(folder, "this is a file, and a run needs a folder."));
    }
    let inputs: Vec<_> = inputs.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect();
    let is_input = |name: &&str| {
        let replaced = dunce::canonicalize(folder.join(name));
        replaced.is_ok_and(|path| inputs.iter().any(|input| input.starts_with(&path)))
    };
    if [RECORD, MAP, MODEL, EXCERPT, WORKSPACE].iter().chain(&TABLES).any(is_input) {
        return Err(Error::file(
            folder,
            "the run would replace its own input. Choose another folder.",
        ));
    }
    Ok(())
}

/// Fails if a figure or an export at `path` would replace an input, or a file of any run.
pub fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let folder = files::parent(path);
    if folder::is_run_folder(folder) || folder.ends_with(WORKSPACE) {
        let own = [RECORD, MAP, MODEL, EXCERPT, MARKS, VIEW_FILE, FIGURES_FILE];
        if own.into_iter().chain(TABLES).any(|name| name.eq_ignore_ascii_case(&files::name(path))) {
            return Err(Error::file(
                path,
                "this is one of the run's own files. Choose another name.",
            ));
        }
    }
    files::refuse_to_replace(path, inputs, "an input")
}
