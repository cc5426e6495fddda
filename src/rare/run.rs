//! The run folder: what a scan leaves on disk, and what the window opens.

use std::fs;
use std::path::{Path, PathBuf};

use super::record::{self, Record};
use super::{LogPMap, Marks, Model, Scan, Tail, TailSettings, map_file, marks, tables};
use crate::data::Cube;
use crate::error::AtPath;
use crate::{Error, Result, files};

pub const VIEW_FILE: &str = "view.json";
const MAP: &str = "logp.fits";
/// Marks can't be made again, so those of an overwritten run are only set aside.
const EARLIER_MARKS: &str = "earlier-marks.json";
const MODEL: &str = "model.safetensors";
const TABLES: [&str; 3] = ["rare.csv", "events.csv", "families.csv"];
/// The settings of the last figure of each kind.
pub const FIGURES_FILE: &str = "figures.json";

/// A run folder, read back.
pub struct Run {
    pub cube: Cube,
    pub scan: Scan,
    pub tail: TailSettings,
    pub marks: Marks,
}

pub fn is_run_folder(path: &Path) -> bool {
    path.join(record::FILE).is_file()
}

/// Fails unless a run of the cube may be written to `folder`: it is new or empty, it holds an earlier
/// run of that cube, or the user said to overwrite it.
pub fn check_destination(folder: &Path, cube: &Cube, overwrite: bool) -> Result<()> {
    if !folder.exists() {
        return Ok(());
    }
    if !folder.is_dir() {
        return Err(Error::file(folder, "this is a file, and a run needs a folder."));
    }
    let inputs: Vec<_> = cube.files.iter().filter_map(|path| path.canonicalize().ok()).collect();
    let is_input =
        |name: &&str| folder.join(name).canonicalize().is_ok_and(|path| inputs.contains(&path));
    if [record::FILE, MAP, MODEL].iter().chain(&TABLES).any(is_input) {
        return Err(Error::file(
            folder,
            "the run would replace its own input. Choose another folder.",
        ));
    }
    let is_scratch = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(files::SCRATCH_PREFIX)
    };
    let earlier = Record::read(folder);
    if earlier.as_ref().is_ok_and(|record| record.is_of(cube)) {
        // They will be carried over, so a damaged file must not wait for the end of a scan to show.
        return Marks::read(folder).map(drop);
    } else if overwrite
        || fs::read_dir(folder).at(folder)?.flatten().all(|entry| is_scratch(&entry))
    {
        return Ok(());
    }
    let held = match earlier {
        Ok(record) => {
            format!("a run of other data, or of other axes ({})", record.input().display())
        }
        Err(_) => "other files".to_owned(),
    };
    Err(Error::file(
        folder,
        format!("it holds {held}. Choose another folder, or pass --overwrite."),
    ))
}

/// Writes a whole run. The marks of an earlier run of the same cube are kept.
pub fn save(folder: &Path, cube: &Cube, scan: &Scan, tail: &Tail) -> Result<()> {
    fs::create_dir_all(folder).at(folder)?;
    let is_of_other_data = Record::read(folder).is_ok_and(|earlier| !earlier.is_of(cube));
    let marks = if is_of_other_data { Marks::default() } else { Marks::read(folder)? };
    replace_together(folder, |scratch| {
        map_file::write(&scratch.join(MAP), cube, &scan.map)?;
        fs::write(scratch.join(MODEL), scan.model.to_bytes()?).at(folder.join(MODEL))?;
        write_tail(scratch, cube, scan, tail, &marks)
    })?;
    if is_of_other_data && folder.join(marks::FILE).exists() {
        fs::rename(folder.join(marks::FILE), folder.join(EARLIER_MARKS)).at(folder)?;
    }
    let stale = [VIEW_FILE, FIGURES_FILE].map(|name| folder.join(name));
    let mut stale = stale.iter().filter(|path| is_of_other_data && path.exists());
    stale.try_for_each(|path| fs::remove_file(path).at(path))
}

/// Every file that a scan was made from.
pub fn inputs(cube: &Cube, scan: &Scan) -> Vec<PathBuf> {
    let wavelengths = cube.options.wavelengths.iter().map(PathBuf::from);
    cube.files.iter().cloned().chain(wavelengths).chain(scan.settings.model.clone()).collect()
}

/// Fails if a figure or an export at `path` would replace an input, or a file of any run.
pub fn check_output(path: &Path, inputs: &[PathBuf]) -> Result<()> {
    let folder = files::parent(path);
    if path.is_dir() {
        return Err(Error::file(path, "this is a folder. Give a file's name."));
    } else if is_run_folder(folder) {
        let own = [record::FILE, MAP, MODEL, marks::FILE, VIEW_FILE, FIGURES_FILE]
            .into_iter()
            .chain(TABLES);
        let own: Vec<_> = own.map(|name| folder.join(name)).collect();
        files::refuse_to_replace(path, &own, "one of the run's own files")?;
    }
    files::refuse_to_replace(path, inputs, "an input")
}

/// Brings the lists of a saved run up to date with its tail and its stored marks.
pub fn save_tail(folder: &Path, cube: &Cube, scan: &Scan, tail: &Tail) -> Result<()> {
    // The model is quick to compare; one that an earlier version wrote differs even so.
    if fs::read(folder.join(MODEL)).ok() != Some(scan.model.to_bytes()?)
        && !holds_map(folder, &scan.map)
    {
        return Err(Error::file(
            folder,
            "another scan has replaced this run. Save it to a new folder.",
        ));
    }
    replace_together(folder, |scratch| write_tail(scratch, cube, scan, tail, &Marks::read(folder)?))
}

/// Every file is finished in a scratch folder before any is moved into place, so a failure leaves an
/// earlier run whole.
fn replace_together(folder: &Path, write: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let scratch = files::scratch_in(folder)?;
    write(scratch.path())?;
    // Keeps two processes from interleaving their files, on file systems that have locks.
    let _alone = fs::File::open(folder).and_then(|handle| handle.lock().map(|()| handle));
    for name in [MAP, MODEL].into_iter().chain(TABLES).chain([record::FILE]) {
        let finished = scratch.path().join(name);
        if finished.exists() {
            files::move_into_place(&finished, &folder.join(name))?;
        }
    }
    Ok(())
}

fn write_tail(folder: &Path, cube: &Cube, scan: &Scan, tail: &Tail, marks: &Marks) -> Result<()> {
    let events = tables::events(cube, scan, tail, marks)?;
    let tables = [tables::rare(cube, scan, tail), events, tables::families(cube, scan, tail)];
    for (path, table) in TABLES.map(|name| folder.join(name)).iter().zip(tables) {
        let mut writer = csv::Writer::from_path(path).at(path)?;
        table.iter().try_for_each(|row| writer.write_record(row)).at(path)?;
        writer.flush().at(path)?;
    }
    let path = folder.join(record::FILE);
    fs::write(&path, serde_json::to_vec_pretty(&Record::of(cube, scan, tail.settings)?).at(&path)?)
        .at(path)
}

fn holds_map(folder: &Path, map: &LogPMap) -> bool {
    map_file::read(&folder.join(MAP), map.extent)
        .is_ok_and(|stored| stored.sorted() == map.sorted())
}

impl Run {
    /// The run's input: where it was, unless it is now in or beside the run folder instead.
    pub fn find_input(folder: &Path) -> Result<PathBuf> {
        let recorded = Record::read(folder)?.input().to_owned();
        let name = recorded.file_name().unwrap_or_default();
        let places = [recorded.clone(), folder.join(name), folder.join("..").join(name)];
        Ok(places
            .iter()
            .map(|place| files::as_on_disk(place))
            .find(|place| place.exists())
            .unwrap_or(recorded))
    }

    pub fn open(folder: &Path, input: &Path) -> Result<Self> {
        let record = Record::read(folder)?;
        let cube = record.open_cube(input)?;
        let Record { settings, notes, loss, seconds, .. } = record;
        let model = Model::read(&folder.join(MODEL))?;
        let model = model.adapted_to(&cube).map_err(|error| error.in_file(folder.join(MODEL)))?;
        let map = map_file::read(&folder.join(MAP), model.features.extent(&cube))?;
        let scan = Scan { settings: settings.scan, model, map, losses: loss, seconds, notes };
        scan.check_against(&cube)?;
        Ok(Self { cube, scan, tail: settings.tail, marks: Marks::read(folder)? })
    }
}
