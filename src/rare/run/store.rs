//! Reads a run from its folder, and writes it there.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::destination::{self, Earlier};
use super::folder::{self, EXCERPT, Locked, MAP, MODEL, RECORD, TABLES};
use super::record::Record;
use super::{Input, Replace, Run, edits, excerpt, tables};
use crate::data::{Cube, Extent};
use crate::error::AtPath;
use crate::features::Tile;
use crate::job::Progress;
use crate::rare::scan::map_file::MapFile;
use crate::rare::scan::{LogPMap, Model, Scan, checksum};
use crate::rare::tail::{Marks, Tail};
use crate::{Error, Result};

/// A run's folder, and what that is known to hold.
#[derive(Clone)]
pub struct Home {
    /// Empty until the run is first saved.
    pub folder: PathBuf,
    /// As they were last read or written.
    marks: Marks,
    /// Every mark that this run has had from a folder, or put in one.
    pub seen: Marks,
    /// Whether the tail or the input's place has changed since.
    pub is_behind: bool,
    pub kept_edits: Vec<PathBuf>,
}

impl Home {
    pub fn none() -> Self {
        Self {
            folder: PathBuf::new(),
            marks: Marks::default(),
            seen: Marks::default(),
            is_behind: true,
            kept_edits: Vec::new(),
        }
    }

    fn holding(&self, folder: &Path, marks: &Marks) -> Self {
        let seen = marks.joined(&self.seen, &Marks::default());
        Self {
            folder: folder.to_owned(),
            marks: marks.clone(),
            seen,
            is_behind: false,
            kept_edits: Vec::new(),
        }
    }
}

/// Without its input. If its tail can't be read, it has an empty one, and comes with the reason.
pub fn read(locked: &Locked, progress: &Progress) -> Result<(Run, Option<Error>)> {
    let folder = locked.folder;
    let record = Record::read(folder)?;
    if let Some(lost) =
        [MODEL, MAP].map(|name| folder.join(name)).iter().find(|path| !path.exists())
    {
        return Err(Error::file(lost, "the run needs this file. Copy it again, or scan again."));
    }
    let model = Model::read(&folder.join(MODEL))?;
    let (extent, marks) = (record.cube.extent, Marks::read(folder)?);
    model.check_fits(extent).map_err(|error| error.in_file(folder.join(MODEL)))?;
    let map = read_map(folder, model.features.on_grid_of(extent), progress)?;
    if record.logp_checksum.as_ref().is_some_and(|checksum| *checksum != map.checksum) {
        let cause = "it is damaged, or another run's. Copy it again, or scan again.";
        return Err(Error::file(folder.join(MAP), cause));
    }
    let lack = Error::NoInput { path: record.input().to_owned(), has_changed: false };
    let cube = record.cube.stand_in(record.input(), &model, map.header().clone(), lack);
    let mut cube = cube.map_err(|error| error.in_file(folder.join(RECORD)))?;
    let (scan, settings) = (record.scan(&cube, model, map), record.settings.tail);

    let (path, mut excerpt, mut damage) = (folder.join(EXCERPT), Default::default(), None);
    let tail = if path.exists() {
        let contents = excerpt::read(&path, extent, &scan)?;
        let tail = tables::read::tail(&scan, settings, &contents.tables).and_then(|tail| {
            let (threshold, suggested_families) = (contents.threshold, contents.suggested_families);
            Tail { threshold, suggested_families, ..tail }.with_samples(&scan, contents.rarest)
        });
        (excerpt, cube) = (contents.excerpt, Cube { times: contents.times, ..cube });
        tail.map_err(|error| error.in_file(path))?
    } else {
        read_tables(folder, &scan, &record).unwrap_or_else(|error| {
            damage = Some(error.in_file(folder));
            Tail::of_pixels(&scan.map, settings, Vec::new(), Vec::new())
        })
    };
    let run = Run {
        cube: Arc::new(cube),
        input: Input::Missing,
        excerpt: Arc::new(excerpt),
        scan: Arc::new(scan),
        tail: Arc::new(tail),
        home: Home::none().holding(folder, &marks),
        marks,
        record: Arc::new(record),
        ordinary: Arc::default(),
        reference: Arc::default(),
    };
    Ok((run, damage))
}

fn read_map(folder: &Path, extent: Extent, progress: &Progress) -> Result<LogPMap> {
    let path = folder.join(MAP);
    let pixels =
        [extent.frames, extent.height, extent.width].into_iter().try_fold(4, usize::checked_mul);
    if pixels.is_none_or(|bytes| bytes == 0) {
        return Err(Error::file(folder.join(RECORD), "it is damaged: no map has its size."));
    }
    let file = MapFile::open(&path, Tile::whole(extent), false)?;
    LogPMap::of(extent, Arc::new(file), progress).map_err(|error| error.in_file(path))
}

fn read_tables(folder: &Path, scan: &Scan, record: &Record) -> Result<Tail> {
    let [rare, events, families] =
        TABLES.map(|name| fs::read(folder.join(name)).at(folder.join(name)));
    tables::read::tail(scan, record.settings.tail, &[rare?, events?, families?])
}

/// The record of the run in a folder, if that has this very map.
fn record_of_same_map(folder: &Path, run: &Run) -> Result<Option<Record>> {
    if !folder.join(RECORD).exists() {
        return Ok(None);
    }
    let (record, map) = (Record::read(folder)?, &run.scan.map);
    let of_file = || Some(read_map(folder, map.extent, &Progress::default()).ok()?.checksum);
    let checksum = record.logp_checksum.clone().or_else(of_file);
    Ok(Some(record).filter(|_| checksum.as_ref() == Some(&map.checksum)))
}

/// The record and the marks that the run's folder holds now.
fn read_own(locked: &Locked, run: &Run) -> Result<(Record, Marks)> {
    let folder = locked.folder;
    let record =
        record_of_same_map(folder, run)?.ok_or_else(|| Error::Gone { path: folder.to_owned() })?;
    Ok((record, Marks::read(folder)?))
}

pub fn take_in_marks(run: &mut Run) -> Result<()> {
    let (_, theirs) = read_own(&Locked::new(&run.home.folder)?, run)?;
    run.marks = run.marks.rebased(&run.home.marks, &theirs);
    run.home =
        Home { is_behind: run.home.is_behind, ..run.home.holding(&run.home.folder, &theirs) };
    Ok(())
}

/// Writes what has changed to the run's own folder.
pub fn update(run: &mut Run) -> Result<()> {
    let folder = run.home.folder.clone();
    let locked = Locked::new(&folder)?;
    let (stored, theirs) = read_own(&locked, run)?;
    let saved = Run { marks: run.marks.rebased(&run.home.marks, &theirs), ..run.clone() };
    // If another process has cut another tail, the tables must not be of both.
    let is_whole =
        run.home.is_behind || saved.marks != theirs && stored.settings.tail != run.tail.settings;
    let mut kept_edits = Vec::new();
    if is_whole || saved.marks != theirs {
        locked.replace(false, |scratch| {
            if saved.marks != theirs {
                saved.marks.write(scratch)?;
            }
            match is_whole {
                true => write_tail(scratch, &saved)?,
                false => {
                    let record = stored.brought_up_to(&saved.scan, saved.tail.settings);
                    write_tables(scratch, [(TABLES[1], tables::events(&saved)?)], record)?
                }
            }
            edits::keep(&folder, scratch).map(|copies| kept_edits = copies)
        })?;
    }
    *run = Run { home: Home { kept_edits, ..run.home.holding(&folder, &saved.marks) }, ..saved };
    Ok(())
}

/// Writes a whole run. Its map is linked from `workspace` if there is one. Returns where
/// the marks of other data were set aside.
pub fn create(
    run: &mut Run,
    folder: &Path,
    replace: Replace,
    workspace: Option<&Path>,
    progress: &Progress,
) -> Result<Option<PathBuf>> {
    destination::check_folder(folder, &run.cube.files)?;
    fs::create_dir_all(folder).at(folder).map_err(|error| folder::unwritten(folder, error))?;
    let locked = Locked::new(folder)?;
    let earlier = match record_of_same_map(folder, run) {
        Ok(Some(_)) => Earlier::SameData,
        _ => {
            let earlier =
                Earlier::in_folder(&locked, &run.cube, &run.record.fingerprint, progress)?;
            earlier.check(folder, replace).map(|()| earlier)?
        }
    };
    let theirs = if earlier.shares_places() { Marks::read(folder)? } else { Marks::default() };
    let mut saved = Run { marks: run.marks.joined(&theirs, &run.home.seen), ..run.clone() };
    if saved.marks != run.marks {
        saved.renew_excerpt(progress)?;
    }
    let mut kept_edits = Vec::new();
    let set_aside = locked.replace(!earlier.shares_places(), |scratch| {
        // A link takes no room, but not every file system has them.
        if workspace.is_none_or(|from| fs::hard_link(from.join(MAP), scratch.join(MAP)).is_err()) {
            saved.scan.map.file.image.copy_to(&scratch.join(MAP))?;
        }
        fs::write(scratch.join(MODEL), saved.scan.model.to_bytes()?).at(scratch)?;
        if saved.marks != theirs {
            saved.marks.write(scratch)?;
        }
        write_tail(scratch, &saved)?;
        edits::keep(folder, scratch).map(|copies| kept_edits = copies)
    })?;
    *run = Run { home: Home { kept_edits, ..run.home.holding(folder, &saved.marks) }, ..saved };
    Ok(set_aside)
}

fn write_tail(folder: &Path, run: &Run) -> Result<()> {
    excerpt::write(&folder.join(EXCERPT), run)?;
    let record = Record::clone(&run.record).brought_up_to(&run.scan, run.tail.settings);
    write_tables(folder, TABLES.into_iter().zip(tables::all(run)?), record)
}

/// And the record, with their checksums.
fn write_tables<'a>(
    folder: &Path,
    named: impl IntoIterator<Item = (&'static str, tables::Table<'a>)>,
    mut record: Record,
) -> Result<()> {
    for (name, table) in named {
        let path = folder.join(name);
        tables::write(fs::File::create(&path).at(&path)?, table).at(&path)?;
        record
            .table_checksums
            .insert(name.to_owned(), checksum::of_bytes(fs::read(&path).at(&path)?));
    }
    record.write(folder)
}
