//! Finds every observation under some folders. One lies in one folder, unless it is a series with a
//! folder for each channel.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::xxh3_64;

use super::listing::{Listing, without_packed_copies};
use super::{Group, observations, open_each};
use crate::data::instruments::Instrument;
use crate::error::AtPath;
use crate::job::Progress;
use crate::{Error, Result, files};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Discovered {
    /// Its whole paths, in order, and then any list of its wavelengths.
    pub paths: Vec<PathBuf>,
    /// The folder that holds it and nothing else, or else its first file.
    pub place: PathBuf,
    /// A spectrograph's, if it has several.
    pub windows: Vec<String>,
    /// Of frames: what they are called, and the seconds of the first and the last.
    series: Option<(String, [i64; 2])>,
    #[serde(skip)]
    pub fault: Option<Error>,
}

/// What was found at each place, and a hash of its files then, so that they needn't be opened again.
#[derive(Default, Serialize, Deserialize)]
pub struct Memo(BTreeMap<String, (u64, Vec<Discovered>)>);

/// In the order of their first files. `roots` are whole paths. Hidden files are passed over, and
/// the folders that `is_own` knows for stored work.
pub fn discover(
    roots: &[PathBuf],
    is_own: impl Fn(&Path) -> bool,
    memo: &mut Memo,
    progress: &Progress,
) -> Result<Vec<Discovered>> {
    progress.begin("Listing", 0)?;
    let (mut folders, mut found, mut seen) =
        (BTreeMap::<_, Vec<_>>::new(), Vec::new(), HashSet::new());
    let is_wanted = |entry: &DirEntry| {
        let is_hidden = entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
        !(is_hidden || entry.file_type().is_dir() && is_own(entry.path()))
    };
    for root in roots {
        for entry in WalkDir::new(root)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(is_wanted)
        {
            progress.check()?;
            match entry {
                // A link may lead to what has been met already.
                Ok(entry)
                    if entry.file_type().is_file()
                        && seen.insert(dunce::canonicalize(entry.path()).at(entry.path())?) =>
                {
                    folders
                        .entry(files::parent(entry.path()).to_owned())
                        .or_default()
                        .push(entry.into_path());
                }
                Err(error) => {
                    let (path, cause) = (error.path().unwrap_or(root), error.io_error());
                    found.extend(
                        cause.map(|cause| Discovered::broken(path, Error::file(path, cause))),
                    );
                }
                Ok(_) => {}
            }
        }
    }
    progress.begin("Finding observations", folders.len())?;
    for (folder, paths) in folders {
        found.extend(memo.among(&folder, without_packed_copies(paths)));
        progress.advance(1)?;
    }
    let mut found = with_channels_joined(found, memo);
    found.sort_by(|a, b| a.paths[0].cmp(&b.paths[0]));
    Ok(found)
}

impl Memo {
    fn among(&mut self, folder: &Path, paths: Vec<PathBuf>) -> Vec<Discovered> {
        let state =
            xxh3_64(format!("{} {paths:?} {:?}", crate::VERSION, files::times(&paths)).as_bytes());
        let key = paths[0].to_string_lossy().into_owned() + &folder.to_string_lossy();
        if let Some((_, known)) = self.0.get(&key).filter(|known| known.0 == state) {
            return known.clone();
        }
        // JSON holds only Unicode, and a fault may pass with no change to the file.
        let (can_be_stored, found) =
            (paths.iter().all(|it| it.to_str().is_some()), among(folder, paths));
        if can_be_stored && found.iter().all(|it| it.fault.is_none()) {
            self.0.insert(key, (state, found.clone()));
        }
        found
    }
}

fn among(folder: &Path, paths: Vec<PathBuf>) -> Vec<Discovered> {
    let (mut listing, mut found, mut files) = (Listing::default(), Vec::new(), Vec::new());
    for path in paths {
        found
            .extend(listing.add(path.clone(), false).err().map(|it| Discovered::broken(&path, it)));
    }
    found
        .extend(listing.unreadable.drain(..).map(|(path, fault)| Discovered::broken(&path, fault)));
    for (file, (path, _)) in open_each(&listing.data).into_iter().zip(&listing.data) {
        match file {
            Ok(file) => files.push(file),
            Err(error) => found.push(Discovered::broken(path, error)),
        }
    }
    let (groups, _) = observations(files);
    let whole = (groups.len() == 1).then_some(folder);
    found.extend(
        groups.iter().map(|group| Discovered::of(group, whole, listing.wavelength_files.first())),
    );
    found
}

/// Series of one name and time in neighbouring folders are one, if their grids agree.
fn with_channels_joined(all: Vec<Discovered>, memo: &mut Memo) -> Vec<Discovered> {
    let (mut alike, mut found) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for one in all {
        match one.series.clone().filter(|_| one.place != one.paths[0]) {
            Some((name, span)) => alike
                .entry((files::parent(&one.place).to_owned(), name))
                .or_default()
                .push((span, one)),
            None => found.push(one),
        }
    }
    for ((parent, _), mut series) in alike {
        series.sort_by_key(|(span, _)| *span);
        let is_all = series.array_windows().all(|[a, b]| b.0[0] < a.0[1]);
        for run in series.chunk_by(|a, b| b.0[0] < a.0[1]) {
            let paths = || Vec::from_iter(run.iter().flat_map(|(_, one)| one.paths.clone()));
            let joined = (run.len() > 1).then(|| memo.among(&parent, paths()));
            match joined.and_then(|joined| <[_; 1]>::try_from(joined).ok()) {
                Some([one]) if is_all => found.push(one),
                Some([one]) => found.push(Discovered { place: run[0].1.place.clone(), ..one }),
                None => found.extend(run.iter().map(|(_, one)| one.clone())),
            }
        }
    }
    found
}

impl Discovered {
    fn broken(path: &Path, fault: Error) -> Self {
        Self {
            paths: vec![path.to_owned()],
            place: path.to_owned(),
            fault: Some(fault),
            ..Self::default()
        }
    }

    fn of(group: &Group, folder: Option<&Path>, wavelength_file: Option<&PathBuf>) -> Self {
        let Group { name, instrument, files } = group;
        let takes_list = instrument.is_none_or(Instrument::lets_axes_be_named);
        let paths =
            files.iter().map(|file| &file.path).chain(wavelength_file.filter(|_| takes_list));
        let is_series = *instrument == Some(Instrument::Imager);
        let windows = instrument.filter(|_| !is_series).and_then(|it| it.windows(files).ok());
        let windows = windows.filter(|windows| windows.len() > 1).unwrap_or_default();
        let starts = || {
            files.iter().filter_map(|file| file.largest()?.header.start()).map(Timestamp::as_second)
        };
        let span = starts().min().zip(starts().max()).filter(|_| is_series);
        Self {
            paths: paths.cloned().collect(),
            place: folder.filter(|_| files.len() > 1).unwrap_or(&files[0].path).to_owned(),
            windows: windows.into_iter().map(|window| window.name).collect(),
            series: span.map(|span| (name.clone(), span.into())),
            fault: None,
        }
    }
}
