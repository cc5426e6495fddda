//! Joins the shards of a scan into the run that one scan would have made.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::folder::{MAP, WORKSPACE};
use super::record::Record;
use super::workspace::{State, area_of};
use super::{Replace, Run, Scanned, Workspace, input};
use crate::features::{Reader, Tile};
use crate::job::{Memory, Part, Progress, Shard};
use crate::rare::scan::map_file::{MapFile, is_pending};
use crate::rare::scan::pass::Pass;
use crate::rare::scan::probes;
use crate::{Error, Remedy, Result, files};

pub struct Merge {
    /// The folders that the shards were written to.
    pub parts: Vec<PathBuf>,
    pub out: PathBuf,
    pub replace: Replace,
    /// Where the input is, if not where the first shard found it.
    pub input: Option<PathBuf>,
    pub memory: Memory,
}

impl Merge {
    /// Writes the run.
    pub fn run(&self, progress: &Progress) -> Result<Scanned> {
        files::refuse_to_replace(&self.out, &self.parts, "one of the shards")?;
        let mut shards = self.shards()?;
        let folders: Vec<_> =
            shards.iter().map(|(folder, state)| (folder.clone(), state.shard)).collect();
        let score_seconds = shards.iter().map(|(_, state)| state.run.seconds.score).sum();
        let journals = shards.iter().map(|(folder, state)| state.journal_in(folder));
        let journals = journals.collect::<Result<Vec<_>>>()?;
        let (first, state) = shards.swap_remove(0);
        let (model, record) = (state.model_in(&first)?, state.run);
        let Some(path) = self.input.clone().or(input::places(&record, &first).into_iter().next())
        else {
            let error = Error::file(record.input(), "the merge needs this input.");
            return Err(error.with(Remedy::NameInput));
        };
        let changed =
            || Error::file(&path, "these are not the values that the shards were made from.");
        let cube =
            Some(input::open(&record, &path)?).filter(|cube| cube.extent() == record.cube.extent);
        let (cube, tail) = (record.cube.apply_to(cube.ok_or_else(changed)?), record.settings.tail);
        model.check_fits(cube.extent())?;
        let mut scan = record.scan(&cube, model, ());
        (scan.settings.memory, scan.seconds.score) = (self.memory, score_seconds);
        tail.cut.check_room(&cube, &scan)?;
        let collector = Pass::new(&cube, &scan).collector(None);
        journals.iter().flatten().try_for_each(|journal| collector.replay(journal).map(drop))?;
        scan.shortlists = Arc::new(collector.finish()?);

        let workspace = Workspace::claim(&self.out, &cube, Shard::WHOLE, self.replace, progress)?;
        let scan = workspace.start(&cube, scan)?;
        progress.begin("Merging", scan.map.area.count())?;
        for (folder, shard) in folders {
            let write = |tile, values: &[f32]| {
                scan.map.write(tile, values).map_err(|error| workspace.unwritten(error))?;
                progress.advance(values.len())
            };
            read_shard(
                &folder,
                area_of(shard, &cube, &scan.model.features),
                &scan.reader(&cube),
                write,
            )?;
        }
        let mut scan = scan.finish(&cube, progress).map_err(|error| error.in_file(&cube.path))?;
        if !probes::agree(&scan, &cube, probes::PROBES, progress)? {
            return Err(changed());
        } else if let Some(then) = scan.stamp.take() {
            scan.stamp = Some(probes::restamp(&scan, &cube, &then, progress)?.ok_or_else(changed)?);
        }
        let mut whole = Record::of(&cube, &scan, tail)?;
        whole.sunsift_version = record.sunsift_version;
        let mut run = Run::of_scan(Arc::new(cube), scan, whole, progress)?;
        let marks_set_aside = workspace.publish(&mut run, progress)?;
        Ok(Scanned { run, resumed_pixels: 0, marks_set_aside })
    }

    /// In order, and at least one.
    fn shards(&self) -> Result<Vec<(PathBuf, State)>> {
        let (mut parts, mut states) = (Vec::new(), HashMap::new());
        for path in &self.parts {
            let cause = "it holds no shard. Give the folders that the shards were written to.";
            let state = State::read(path)?.ok_or_else(|| Error::file(path, cause))?;
            if !state.is_finished {
                let cause = format!("shard {} is unfinished. Run its command again.", state.shard);
                return Err(Error::file(path, cause));
            }
            let mut made_with = state.run.made_with();
            made_with.push(("model", state.model.clone()));
            parts.push(Part { path: path.clone(), shard: state.shard, made_with });
            states.insert(path, state);
        }
        Shard::put_in_order(&mut parts)?;
        let with_state = |Part { path, .. }| states.remove(&path).map(|state| (path, state));
        Ok(parts.into_iter().filter_map(with_state).collect())
    }
}

fn read_shard(
    folder: &Path,
    area: Tile,
    reader: &Reader,
    take: impl Fn(Tile, &[f32]) -> Result<()>,
) -> Result<()> {
    let damaged = || Error::file(folder, "this shard is damaged. Remove it, and make it again.");
    let map = MapFile::open(&folder.join(WORKSPACE).join(MAP), area, false)?;
    reader.tiles(area).iter().try_for_each(|tile| {
        let values = map.read(tile)?;
        if values.iter().copied().any(is_pending) { Err(damaged()) } else { take(tile, &values) }
    })
}
