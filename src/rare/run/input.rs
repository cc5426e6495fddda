//! Finds a run's input, and tells whether it still reads as it did. The same values are the same
//! input, whatever the files' names, headers or packing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Run;
use super::record::Record;
use crate::data::Cube;
use crate::job::Progress;
use crate::rare::scan::checksum::{Stamp, fingerprint};
use crate::rare::scan::probes;
use crate::rare::tail::RarePixel;
use crate::{Error, Result, files};

/// A run and its input that moved together are found this many folders apart.
const MOST_FOLDERS_APART: usize = 3;

/// What a run's input is like now.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    Same,
    /// The same values, but with other wavelengths, positions or times.
    OtherCoordinates,
    /// A run that stored no values shows these, for want of its own.
    OtherValues {
        are_shown: bool,
    },
    Unreadable(String),
    Missing,
}

impl Input {
    /// Whether it gives the values that were scanned.
    pub fn has_scanned_values(&self) -> bool {
        matches!(self, Self::Same | Self::OtherCoordinates)
    }

    /// Whether pixels and images that the run didn't store can be read.
    pub fn is_at_hand(&self) -> bool {
        self.has_scanned_values() || *self == Self::OtherValues { are_shown: true }
    }

    /// Whether a new scan would give another result.
    pub fn reads_differently(&self) -> bool {
        matches!(self, Self::OtherCoordinates | Self::OtherValues { .. })
    }

    /// What the user should know, as a sentence about the input of this name.
    pub fn note(&self, name: &str) -> Option<String> {
        Some(match self {
            Self::Same => return None,
            Self::OtherCoordinates => format!(
                "{name} now reads with other wavelengths, positions or times. The run keeps its own."
            ),
            Self::OtherValues { are_shown: true } => format!(
                "{name} now reads differently: its values have changed since the scan. The map and \
                 the events are the run's, but spectra and images are today's."
            ),
            Self::OtherValues { are_shown: false } => format!(
                "{name} now reads differently: its values have changed since the scan. Only what the \
                 run stored is shown."
            ),
            Self::Unreadable(cause) => {
                let cause = cause.trim_end_matches('.');
                format!("{name} can't be read, so only what the run stored is shown: {cause}.")
            }
            Self::Missing => format!("{name} is not here, so only what the run stored is shown."),
        })
    }
}

/// Where there is something of the input's name: where it was, and then in and around the run folder.
pub fn places(record: &Record, folder: &Path) -> Vec<PathBuf> {
    let (recorded, mut places) = (record.input(), Vec::new());
    let parts: Vec<_> = recorded.iter().collect();
    let ends = (1..parts.len().min(MOST_FOLDERS_APART + 1))
        .map(|length| PathBuf::from_iter(&parts[parts.len() - length..]));
    let folder = dunce::canonicalize(folder).unwrap_or_else(|_| folder.to_owned());
    let around = folder.ancestors().take(MOST_FOLDERS_APART + 1);
    let nearby = around.flat_map(|place| ends.clone().map(move |end| place.join(end)));
    for place in [recorded.to_owned()].into_iter().chain(nearby).filter_map(|path| on_disk(&path)) {
        if !places.contains(&place) && place != folder {
            places.push(place);
        }
    }
    places
}

/// The file, or what packing or unpacking it has left in its place.
fn on_disk(stored: &Path) -> Option<PathBuf> {
    let path = files::as_on_disk(stored);
    let is_packed = ["gz", "fz"].contains(&files::extension(&path).as_str());
    let plain = if is_packed { path.with_extension("") } else { path.clone() };
    let packed = ["gz", "fz"].map(|ending| plain.with_added_extension(ending));
    [path, plain].into_iter().chain(packed).find(|path| path.exists())
}

/// Today's reading of the recorded files, with the input now at `input`.
pub fn open(record: &Record, input: &Path) -> Result<Cube> {
    let beside = files::parent(record.input());
    let find = |old: &Path| {
        let path = match (old.strip_prefix(record.input()), old.strip_prefix(beside)) {
            (Ok(inside), _) if inside.as_os_str().is_empty() => input.to_owned(),
            (Ok(inside), _) => input.join(inside),
            (_, Ok(sibling)) => files::parent(input).join(sibling),
            _ => old.to_owned(),
        };
        on_disk(&path).ok_or_else(|| Error::file(path, "it is not there."))
    };
    let mut paths = record.files().map(find).collect::<Result<Vec<_>>>()?;
    // An array in memory may have been saved since.
    paths.extend(paths.is_empty().then(|| input.to_owned()));
    Ok(Cube { path: input.to_owned(), ..record.cube.open(&paths, &record.settings.open)? })
}

/// The run with the first input that has its values or, failing that, the first of its name.
pub fn find(run: Run, progress: &Progress) -> Result<Run> {
    let mut first = None;
    for place in places(&run.record, run.folder()) {
        let tried = attach(&run, &place, progress)?;
        if tried.input.has_scanned_values() {
            return Ok(tried);
        }
        first.get_or_insert(tried);
    }
    Ok(first.unwrap_or(run))
}

pub fn locate(run: &Run, path: &Path, progress: &Progress) -> Result<Run> {
    let mut located = attach(run, path, progress)?;
    if !located.input.has_scanned_values() {
        let cube = open(&run.record, path)?;
        if fingerprint(&cube)? != run.record.fingerprint {
            return Err(Error::file(path, "these are not the values that the run was made from."));
        }
        located.record = Arc::new(Record::clone(&run.record).with_files_of(&cube)?);
    }
    located.home.is_behind = true;
    Ok(located)
}

/// An input that can't be read, or reads differently, is no error: the run says so.
fn attach(run: &Run, path: &Path, progress: &Progress) -> Result<Run> {
    match open(&run.record, path).and_then(|cube| with_cube(run, cube, progress)) {
        Err(Error::Cancelled) => Err(Error::Cancelled),
        Err(error) => without_cube(run, path, Input::Unreadable(error.to_string())),
        attached => attached,
    }
}

fn with_cube(run: &Run, cube: Cube, progress: &Progress) -> Result<Run> {
    let (reading, has_samples) = (&run.record.cube, run.tail.rarest.is_some());
    let fits = cube.extent() == reading.extent;
    let Some(record) = fits.then(|| record_for(run, &cube, progress)).transpose()?.flatten() else {
        if !fits || has_samples {
            return without_cube(run, &cube.path, Input::OtherValues { are_shown: false });
        }
        let (cube, input) = (reading.apply_to(cube), Input::OtherValues { are_shown: true });
        return Ok(Run { cube: Arc::new(cube), input, ..run.clone() });
    };
    let is_on_time = |rare: &RarePixel| {
        let late = rare.utc.map(|then| cube.utc(rare.pixel).map(|now| now.duration_since(then)));
        late.is_none_or(|late| late.is_some_and(|late| late.abs().as_millis() < 2))
    };
    let is_placed = reading.is_placed_as(&cube) && run.tail.pixels.iter().all(is_on_time);
    let (mut cube, mut attached) = (reading.apply_to(cube), run.clone());
    if has_samples {
        cube.times.clone_from(&run.cube.times);
    } else {
        attached = run.with_tail(Arc::new(run.tail.with_samples_from(&cube, &run.scan, progress)?));
    }
    attached.home.is_behind |=
        (record.input(), &record.stamp) != (run.record.input(), &run.record.stamp);
    let input = if is_placed { Input::Same } else { Input::OtherCoordinates };
    Ok(Run { cube: Arc::new(cube), input, record: Arc::new(record), ..attached })
}

/// The record with this cube as its input, if the cube has the values that were scanned.
fn record_for(run: &Run, cube: &Cube, progress: &Progress) -> Result<Option<Record>> {
    if !seems_of(run, cube, progress)? {
        return Ok(None);
    }
    let mut record = Record::clone(&run.record).with_files_of(cube)?;
    if let Some(then) = &run.record.stamp {
        let Some(now) = probes::restamp(&run.scan, cube, then, progress)? else { return Ok(None) };
        record.stamp = Some(now);
    }
    Ok(Some(record))
}

/// Whether a cube of the same extent has the run's values wherever they are quick to check.
pub fn seems_of(run: &Run, cube: &Cube, progress: &Progress) -> Result<bool> {
    // Without stored samples, every spectrum that the run shows will come from this cube.
    let shown = if run.tail.rarest.is_some() { 0 } else { run.tail.pixels.len() };
    // Scoring a few power spectra again takes a pass over every frame.
    let is_current = |stamp: &Stamp| stamp.is_current(&cube.files).unwrap_or(false);
    let is_vouched_for = run.scan.model.features.power.is_some()
        && run.excerpt.image_near(0).is_some()
        && run.record.stamp.as_ref().is_some_and(is_current);
    Ok(run.excerpt.is_of(cube, progress)?
        && (is_vouched_for || probes::agree(&run.scan, cube, shown.max(probes::PROBES), progress)?))
}

fn without_cube(run: &Run, path: &Path, input: Input) -> Result<Run> {
    let lack = Error::NoInput { path: path.to_owned(), has_changed: input.reads_differently() };
    let header = run.scan.map.header().clone();
    let cube = run.record.cube.stand_in(path, &run.scan.model, header, lack)?;
    let cube = Cube { times: run.cube.times.clone(), ..cube };
    Ok(Run { cube: Arc::new(cube), input, ..run.clone() })
}
