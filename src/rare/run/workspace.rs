//! The folder that a scan works in. What it holds after a kill is enough to go on from, and a
//! finished shard's is what `merge` takes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::destination::{self, Earlier};
use super::folder::{self, JOURNAL, Locked, MAP, MODEL, WORKSPACE};
use super::record::Record;
use super::{Replace, Run, store};
use crate::data::Cube;
use crate::density::{Density, Device, MAX_GPU_FEATURES, Scorer};
use crate::error::AtPath;
use crate::features::{Features, Tile};
use crate::files::{Lock, Versioned};
use crate::job::{Progress, Shard};
use crate::rare::scan::checksum::{self, Stamp, fingerprint};
use crate::rare::scan::map_file::MapFile;
use crate::rare::scan::{Filling, Model, ModelSource, Scan, ScanSettings, scoring};
use crate::rare::tail::TailSettings;
use crate::{Error, Remedy, Result, files};

const STATE: &str = "state.json";
const FORMAT: Versioned = Versioned { name: "state of a scan", version: 1, advice: "Scan again." };
const LOCK: &str = "in-use";
/// Shards are cut along the file's slowest axis that gives each at least this many steps.
const STEPS_PER_SHARD: usize = 4;
/// A map of 4 TB.
const MAX_PIXELS: usize = 1 << 40;

/// It is written once the model and an empty map are there, and again when the map is full.
#[derive(Serialize, Deserialize)]
pub(super) struct State {
    pub shard: Shard,
    pub is_finished: bool,
    /// A hash of all that a log p depends on, but for the input's content and the device.
    recipe: String,
    /// Of the model's file.
    pub model: String,
    /// Of the journal, once that is whole, if the model has one.
    pub journal: Option<String>,
    pub run: Record,
}

/// One process has it at a time. It is removed when dropped, unless it holds work to go on from.
pub struct Workspace {
    out: PathBuf,
    folder: PathBuf,
    shard: Shard,
    replace: Replace,
    has_made_out: bool,
    _lock: Lock,
}

/// A scan whose share of the pixels is scored.
pub struct Scored {
    pub(crate) scan: Scan<Arc<MapFile>>,
    /// How many of those an earlier scan had scored.
    pub resumed_pixels: usize,
}

impl Scored {
    pub fn pixels(&self) -> usize {
        self.scan.map.area.count()
    }

    /// For one that is no shard.
    pub fn finish(self, cube: &Cube, progress: &Progress) -> Result<Scan> {
        self.scan.finish(cube, progress).map_err(|error| error.in_file(&cube.path))
    }
}

impl State {
    /// That of the workspace in `out`, if there is one.
    pub fn read(out: &Path) -> Result<Option<Self>> {
        FORMAT.read_if_any(&out.join(WORKSPACE).join(STATE))
    }

    /// The model, if it is the one that this state was written for.
    pub fn model_in(&self, out: &Path) -> Result<Model> {
        let path = out.join(WORKSPACE).join(MODEL);
        if hash_of(&path)? != self.model {
            return Err(Error::file(path, "it is damaged. Make this shard again."));
        }
        Model::read(&path)
    }

    /// The same for the journal's path.
    pub fn journal_in(&self, out: &Path) -> Result<Option<PathBuf>> {
        let (Some(hash), path) = (&self.journal, out.join(WORKSPACE).join(JOURNAL)) else {
            return Ok(None);
        };
        if hash_of(&path)? != *hash {
            return Err(Error::file(path, "it is damaged. Remove this shard, and make it again."));
        }
        Ok(Some(path))
    }
}

impl Workspace {
    /// Fails if `out` holds what may not be replaced, or another scan is writing to it.
    pub fn claim(
        out: &Path,
        cube: &Cube,
        shard: Shard,
        replace: Replace,
        progress: &Progress,
    ) -> Result<Self> {
        destination::check_folder(out, &cube.files)?;
        let print = fingerprint(cube)?;
        if out.exists() {
            Earlier::in_folder(&Locked::new(out)?, cube, &print, progress)?.check(out, replace)?;
        }
        let (has_made_out, folder) = (!out.exists(), out.join(WORKSPACE));
        let lock = fs::create_dir_all(&folder).and_then(|()| Lock::if_free(&folder.join(LOCK)));
        let lock = lock.at(out).map_err(|error| folder::unwritten(out, error))?;
        // A scan that ends removes the file that it had locked.
        let Some(lock) = lock.filter(|_| folder.join(LOCK).exists()) else {
            let cause = "another scan is writing to this folder. Wait for it, or choose another; \
                         each shard needs its own.";
            return Err(Error::file(out, cause));
        };
        let held = match State::read(out) {
            Ok(Some(state)) if state.shard != shard => Some(match state.shard {
                Shard::WHOLE => "an unfinished scan".to_owned(),
                other => format!("shard {other}, and each shard needs a folder of its own"),
            }),
            Ok(Some(state))
                if state.run.fingerprint != print
                    || state.run.cube.options.variable.as_ref() != Some(&cube.variable.name) =>
            {
                Some(format!("part of a scan of other data ({})", state.run.input().display()))
            }
            Ok(_) => None,
            Err(error) => Some(format!("part of a scan that can't be read ({error})")),
        };
        if let Some(held) = held.filter(|_| replace != Replace::Anything) {
            return Err(Error::Occupied { path: out.to_owned(), held });
        }
        Ok(Self { out: out.to_owned(), folder, shard, replace, has_made_out, _lock: lock })
    }

    /// Trains or loads a model and scores this shard's pixels, going on from where a scan of the same
    /// input with the same settings stopped. `tail` is what will be cut from the whole map.
    pub fn score(
        &self,
        cube: &Cube,
        settings: &ScanSettings,
        tail: TailSettings,
        filling: &Filling,
        progress: &Progress,
    ) -> Result<Scored> {
        tail.check()?;
        cube.wavelengths
            .check_rest(tail.rest_angstrom, &settings.selection.ranges)
            .map_err(|it| it.in_file(&cube.path))?;
        // Trials can come out differently on each node and each day, and one map takes one device.
        let choose = |density: &dyn Density, earlier: Option<&str>| {
            let keeps_to_cpu = self.shard != Shard::WHOLE || earlier == Some(Scorer::CPU);
            let device = match settings.device {
                Device::Auto if keeps_to_cpu => Device::Cpu,
                device => device,
            };
            Scorer::choose(device, density, cube.extent().pixels())
        };
        self.score_by(cube, settings, tail, (filling, progress), choose)
    }

    /// The same, on the device that `choose` gives for the model and the device of earlier work.
    pub fn score_by(
        &self,
        cube: &Cube,
        settings: &ScanSettings,
        tail: TailSettings,
        (filling, progress): (&Filling, &Progress),
        choose: impl FnOnce(&dyn Density, Option<&str>) -> Result<Scorer>,
    ) -> Result<Scored> {
        let named = |error: Error| error.in_file(&cube.path);
        let pixels = cube.extent().pixels();
        if pixels > MAX_PIXELS {
            let cause = format!("{pixels} pixels are over {MAX_PIXELS}.");
            return Err(Error::file(&cube.path, cause).with(Remedy::CorrectAxes));
        }
        let recipe = recipe(cube, settings, progress)?;
        let resumed = self.resume(cube, settings, &recipe, progress)?;
        let mut is_resumed = resumed.is_some();
        let mut scan = match resumed {
            Some(scan) => self.check_tail(cube, &scan, tail).map(|()| scan)?,
            None => {
                let scan = Scan::begin(cube, settings, progress).map_err(named)?;
                self.check_tail(cube, &scan, tail)?;
                let scan = self.start(cube, scan)?;
                self.record(cube, &scan, tail, &recipe, false).map(|()| scan)?
            }
        };

        let journal = self.folder.join(JOURNAL);
        let started = Instant::now();
        let mut scorer = choose(&*scan.model.density, is_resumed.then_some(&scan.device))?;
        let scored = loop {
            // Devices differ in the last digits, so what another has scored is scored again.
            if scan.device != scorer.name() {
                scan.device = scorer.name();
                (scan, is_resumed) = (self.start(cube, scan)?, false);
                self.record(cube, &scan, tail, &recipe, false)?;
            }
            match scoring::score(cube, &mut scan, &scorer, is_resumed, &journal, filling, progress)
            {
                Err(Error::Gpu(cause)) if settings.device == Device::Auto => {
                    scan.notes.push(format!(
                        "The graphics card failed ({cause}), so the CPU scored the map."
                    ));
                    scorer = Scorer::default();
                }
                outcome => break outcome,
            }
        };
        scan.notes.extend((settings.device == Device::Gpu && scorer.0.is_none()).then(|| {
            format!("The CPU scored the map: a card takes only spline flows of up to {MAX_GPU_FEATURES} features.")
        }));
        let resumed_pixels = scored.map_err(|error| match &error {
            Error::File { path, .. } if path.starts_with(&self.folder) => self.unwritten(error),
            _ => named(error),
        })?;
        scan.seconds.score += started.elapsed().as_secs_f64();
        if !scan.has_untouched_input(cube)? {
            self.discard()?;
            return Err(Error::file(&cube.path, "it changed during the scan. Scan it again."));
        }
        self.record(cube, &scan, tail, &recipe, true)?;
        Ok(Scored { scan, resumed_pixels })
    }

    /// Anything that is damaged is simply made again.
    fn resume(
        &self,
        cube: &Cube,
        settings: &ScanSettings,
        recipe: &str,
        progress: &Progress,
    ) -> Result<Option<Scan<Arc<MapFile>>>> {
        let state = State::read(&self.out).ok().flatten();
        let Some(state) = state.filter(|state| state.shard == self.shard && state.recipe == recipe)
        else {
            return Ok(None);
        };
        let stamp = Stamp::take(&cube.files, progress)?;
        let restore = || {
            state.run.stamp.as_ref().filter(|then| then.vouches_for(&stamp))?;
            let model = state.model_in(&self.out).ok()?;
            let area = area_of(self.shard, cube, &model.features);
            let map = MapFile::open(&self.folder.join(MAP), area, true).ok()?;
            (model.cleaning.is_none() || self.folder.join(JOURNAL).is_file()).then_some(())?;
            let scan = state.run.scan(cube, model, Arc::new(map));
            let scan = Scan { settings: settings.clone(), stamp: Some(stamp), ..scan };
            Some(scan.settled(cube))
        };
        Ok(restore())
    }

    /// Replaces what the folder holds by the scan's model and an empty map.
    pub(crate) fn start<Map>(&self, cube: &Cube, scan: Scan<Map>) -> Result<Scan<Arc<MapFile>>> {
        let model = scan.model.to_bytes()?;
        let area = area_of(self.shard, cube, &scan.model.features);
        let map = (self.discard())
            .and_then(|()| fs::write(self.folder.join(MODEL), model).at(&self.folder))
            .and_then(|()| fs::write(self.folder.join(JOURNAL), "").at(&self.folder))
            .and_then(|()| MapFile::create(&self.folder.join(MAP), cube, &scan.model, area));
        Ok(scan.with_map(Arc::new(map.map_err(|error| self.unwritten(error))?)))
    }

    /// A shard cuts none.
    fn check_tail<Map>(&self, cube: &Cube, scan: &Scan<Map>, tail: TailSettings) -> Result<()> {
        match self.shard {
            Shard::WHOLE => tail.cut.check_room(cube, scan).map_err(|it| it.in_file(&cube.path)),
            _ => Ok(()),
        }
    }

    fn record(
        &self,
        cube: &Cube,
        scan: &Scan<Arc<MapFile>>,
        tail: TailSettings,
        recipe: &str,
        is_finished: bool,
    ) -> Result<()> {
        let (path, model) = (self.folder.join(STATE), hash_of(&self.folder.join(MODEL))?);
        let (shard, recipe) = (self.shard, recipe.to_owned());
        let run = Record::of(cube, scan, tail)?;
        let has_journal = is_finished && shard != Shard::WHOLE && scan.model.cleaning.is_some();
        let journal = has_journal.then(|| hash_of(&self.folder.join(JOURNAL))).transpose()?;
        let text = FORMAT.text(&State { shard, is_finished, recipe, model, journal, run })?;
        // A whole map is synced when it is published.
        let synced = if shard == Shard::WHOLE { Ok(()) } else { scan.map.image.sync() };
        let written =
            synced.and_then(|()| files::replace_within(&path, |to| fs::write(to, text).at(&path)));
        written.map_err(|error| self.unwritten(error))
    }

    /// Makes it the run of `out`. Returns where the marks of other data were set aside.
    pub(super) fn publish(self, run: &mut Run, progress: &Progress) -> Result<Option<PathBuf>> {
        run.renew_excerpt(progress)?;
        let set_aside = store::create(run, &self.out, self.replace, Some(&self.folder), progress)?;
        self.discard().map(|()| set_aside)
    }

    /// The state goes first, so that it never describes other files.
    fn discard(&self) -> Result<()> {
        let paths = [STATE, MAP, MODEL, JOURNAL].map(|name| self.folder.join(name));
        paths
            .iter()
            .filter(|path| path.exists())
            .try_for_each(|path| fs::remove_file(path).at(path))
    }

    pub(super) fn unwritten(&self, error: Error) -> Error {
        folder::unwritten(&self.out, error)
    }
}

impl Drop for Workspace {
    fn drop(&mut self) {
        // What can't be removed does no harm, and `out` goes only if it is empty.
        if !self.folder.join(STATE).exists()
            && fs::remove_dir_all(&self.folder).is_ok()
            && self.has_made_out
        {
            fs::remove_dir(&self.out).ok();
        }
    }
}

/// A shard's slab of the map.
pub(super) fn area_of(shard: Shard, cube: &Cube, features: &Features) -> Tile {
    let whole = Tile::whole(features.extent(cube));
    let steps = |&axis: &usize| whole.shape[axis].min(STEPS_PER_SHARD * shard.count());
    // Of equals, it takes the last.
    let axis = cube.pixel_axes_fastest_first().into_iter().max_by_key(steps).unwrap_or(0);
    whole.with_range(axis, shard.range(whole.shape[axis]))
}

fn recipe(cube: &Cube, settings: &ScanSettings, progress: &Progress) -> Result<String> {
    let path = settings.model.path().filter(|path| path.is_file());
    let of_model = path.map(checksum::of_file).transpose()?;
    let model = match settings.model {
        ModelSource::Train(fit) => serde_json::json!(fit),
        ModelSource::Load { seed, .. } => serde_json::json!((of_model, seed)),
    };
    let reading =
        (cube.path.file_name().map(|name| name.to_string_lossy()), cube.resolved_options());
    // Files have their stamp.
    let values = cube
        .files
        .is_empty()
        .then(|| checksum::of_values(&*cube.variable.array, progress))
        .transpose()?;
    let settings = settings.clone().with_usual_kind(cube);
    let search = (&settings.selection, &settings.views, &settings.area, &settings.train_on);
    let parts = (crate::VERSION, values, reading, &cube.wavelengths.values, search, model);
    let text = serde_json::to_vec(&parts).map_err(|cause| Error::Bug(cause.to_string()))?;
    Ok(checksum::of_bytes(text))
}

fn hash_of(path: &Path) -> Result<String> {
    fs::read(path).map(checksum::of_bytes).at(path)
}
