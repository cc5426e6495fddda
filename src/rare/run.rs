//! The run folder: what a scan leaves on disk, and what the window opens.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::{
    self, ARRIVING, FIGURES_FILE, Locked, MAP, MARKS, MODEL, RECORD, TABLES, VIEW_FILE, WORKSPACE,
};
use super::map_file::MapFile;
use super::record::Record;
use super::{LogPMap, Marks, Model, Scan, Tail, TailSettings, tables};
use crate::data::{Cube, Extent};
use crate::error::AtPath;
use crate::features::Tile;
use crate::job::Progress;
use crate::{Error, Result, files};

/// A run folder, read back.
pub struct Run {
    pub cube: Cube,
    pub scan: Scan,
    pub tail: TailSettings,
    pub marks: Marks,
}

/// It may hold only part of a run so far.
pub fn is_run_folder(path: &Path) -> bool {
    path.join(RECORD).is_file() || [ARRIVING, WORKSPACE].iter().any(|name| path.join(name).is_dir())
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
    let is_input = |name: &&str| {
        let replaced = folder.join(name).canonicalize();
        replaced.is_ok_and(|path| inputs.iter().any(|input| input.starts_with(&path)))
    };
    if [RECORD, MAP, MODEL, WORKSPACE].iter().chain(&TABLES).any(is_input) {
        return Err(Error::file(
            folder,
            "the run would replace its own input. Choose another folder.",
        ));
    }
    let is_in_progress = |entry: fs::DirEntry| {
        entry.file_name() == WORKSPACE || folder::is_scratch(entry.file_name().as_ref())
    };
    let _alone = Locked::new(folder)?;
    let earlier = Record::read(folder);
    if earlier.as_ref().is_ok_and(|record| record.is_of(cube)) {
        // They will be carried over, so a damaged file must not wait for the end of a scan to show.
        return Marks::read(folder).map(drop);
    } else if overwrite || fs::read_dir(folder).at(folder)?.flatten().all(is_in_progress) {
        return Ok(());
    }
    let held = match earlier {
        Ok(record) => {
            format!("a run of other data, or of other axes ({})", record.input().display())
        }
        Err(_) if folder.join(RECORD).exists() => format!("a {RECORD} that can't be read"),
        Err(_) => "other files".to_owned(),
    };
    Err(holds_other_work(folder, &held))
}

pub(super) fn holds_other_work(folder: &Path, held: &str) -> Error {
    Error::file(folder, format!("it holds {held}. Choose another folder, or pass --overwrite."))
}

/// Writes a whole run. The marks of an earlier run of the same cube are kept.
pub fn save(folder: &Path, cube: &Cube, scan: &Scan, tail: &Tail) -> Result<()> {
    save_with(folder, cube, scan, tail, |scratch| {
        scan.map.file.image.copy_to(&scratch.join(MAP))?;
        fs::write(scratch.join(MODEL), scan.model.to_bytes()?).at(scratch)
    })
}

/// `bring` puts the map and the model in a scratch folder.
pub(super) fn save_with(
    folder: &Path,
    cube: &Cube,
    scan: &Scan,
    tail: &Tail,
    bring: impl FnOnce(&Path) -> Result<()>,
) -> Result<()> {
    fs::create_dir_all(folder).at(folder).map_err(|error| folder::unwritten(folder, error))?;
    let locked = Locked::new(folder)?;
    let (is_new_data, marks) = match Record::read(folder) {
        Ok(earlier) if earlier.is_of(cube) => (false, Marks::read(folder)?),
        Ok(_) => (true, Marks::default()),
        // Whose marks these are is not known, so they are set aside.
        Err(_) => (folder.join(MARKS).exists(), Marks::default()),
    };
    locked.replace(is_new_data, |scratch| {
        bring(scratch)?;
        write_tail(scratch, cube, scan, tail, &marks)
    })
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
    } else if is_run_folder(folder) || folder.ends_with(WORKSPACE) {
        let own = [RECORD, MAP, MODEL, MARKS, VIEW_FILE, FIGURES_FILE].into_iter().chain(TABLES);
        let own: Vec<_> = own.map(|name| folder.join(name)).collect();
        files::refuse_to_replace(path, &own, "one of the run's own files")?;
    }
    files::refuse_to_replace(path, inputs, "an input")
}

/// Brings the lists of a saved run up to date with its tail and its stored marks.
pub fn save_tail(folder: &Path, cube: &Cube, scan: &Scan, tail: &Tail) -> Result<()> {
    let locked = Locked::new(folder)?;
    let of_file = || {
        let map = open_map(folder, scan.map.extent)?;
        LogPMap::of(scan.map.extent, map, &Progress::default()).map(|map| map.checksum)
    };
    if Record::read(folder)?.logp_checksum.map_or_else(of_file, Ok)? != scan.map.checksum {
        return Err(Error::file(
            folder,
            "another scan has replaced this run. Save it to a new folder.",
        ));
    }
    locked.replace(false, |scratch| write_tail(scratch, cube, scan, tail, &Marks::read(folder)?))
}

fn write_tail(folder: &Path, cube: &Cube, scan: &Scan, tail: &Tail, marks: &Marks) -> Result<()> {
    let events = tables::events(cube, scan, tail, marks)?;
    let tables = [tables::rare(cube, scan, tail), events, tables::families(cube, scan, tail)];
    for (path, mut table) in TABLES.map(|name| folder.join(name)).iter().zip(tables) {
        let mut writer = csv::Writer::from_path(path).at(path)?;
        table.try_for_each(|row| writer.write_record(row)).at(path)?;
        writer.flush().at(path)?;
    }
    let (path, mut record) = (folder.join(RECORD), Record::of(cube, scan, tail.settings)?);
    record.logp_checksum = Some(scan.map.checksum.clone());
    fs::write(&path, serde_json::to_vec_pretty(&record).at(&path)?).at(path)
}

fn open_map(folder: &Path, extent: Extent) -> Result<Arc<MapFile>> {
    MapFile::open(&folder.join(MAP), Tile::whole(extent), false).map(Arc::new)
}

impl Run {
    /// The run's input: where it was, unless it is now in or beside the run folder instead.
    pub fn find_input(folder: &Path) -> Result<PathBuf> {
        let _alone = Locked::new(folder)?;
        Ok(Self::look_for(Record::read(folder)?.input(), folder))
    }

    pub(super) fn look_for(recorded: &Path, folder: &Path) -> PathBuf {
        let name = recorded.file_name().unwrap_or_default();
        let places = [recorded.to_owned(), folder.join(name), folder.join("..").join(name)];
        places
            .iter()
            .map(|place| files::as_on_disk(place))
            .find(|place| place.exists())
            .unwrap_or_else(|| recorded.to_owned())
    }

    pub fn open(folder: &Path, input: &Path, progress: &Progress) -> Result<Self> {
        let locked = Locked::new(folder)?;
        let mut record = Record::read(folder)?;
        let cube = record.open_cube(input, "name its new place with `sunsift locate RUN PATH`")?;
        let model = Model::read(&folder.join(MODEL))?;
        let model = model.adapted_to(&cube).map_err(|error| error.in_file(folder.join(MODEL)))?;
        let extent = model.features.extent(&cube);
        let (file, marks) = (open_map(folder, extent)?, Marks::read(folder)?);
        drop(locked);

        let map = LogPMap::of(extent, file, progress).map_err(|e| e.in_file(folder.join(MAP)))?;
        if record.logp_checksum.take().is_some_and(|checksum| checksum != map.checksum) {
            let cause = "it is damaged, or another run's. Copy it again, or scan again.";
            return Err(Error::file(folder.join(MAP), cause));
        }
        let tail = record.settings.tail;
        let mut scan = record.into_scan(model, map);
        scan.check_against(&cube, progress)?;
        Ok(Self { cube, scan, tail, marks })
    }
}
