//! Scans the observations that are new or have changed, one after the other.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use xxhash_rust::xxh3::xxh3_64;

use super::catalogue::Survey;
use super::digest::{Digest, record_hash};
use super::folder::{self, MODEL, SHARE, SHARED_RECIPE, Share};
use super::index::{Index, TABLES_DUE};
use super::naming::{self, Task};
use super::records::Observation;
use super::sharing;
use crate::data::archive::{self, Memo};
use crate::data::{self, Cube, OpenOptions};
use crate::error::AtPath;
use crate::features::Selection;
use crate::job::{Progress, Shard, caught};
use crate::rare::run::paths::absolute;
use crate::rare::run::settings::StoredSettings;
use crate::rare::run::{Replace, Run, ScanRequest, is_run_folder};
use crate::rare::scan::{Filling, Model, ModelSource, ScanSettings, checksum};
use crate::{Error, Result, files};

/// A key of the state.
const LISTINGS: &str = "listings";

#[derive(Clone)]
pub struct Request {
    /// Files, and folders to look in.
    pub paths: Vec<PathBuf>,
    pub out: PathBuf,
    pub open: OpenOptions,
    pub settings: ScanSettings,
    /// Whether one model is trained across the observations, in place of one for each.
    pub shares_model: bool,
    pub shard: Shard,
    pub overwrite: bool,
    /// Words why an observation has no run.
    pub explain: fn(&Error) -> String,
}

pub struct Outcome {
    pub survey: Survey,
    /// How many observations got a run now, and how many had theirs already.
    pub scanned: usize,
    pub unchanged: usize,
    /// Where the marks are of observations whose data have changed.
    pub marks_set_aside: Vec<PathBuf>,
}

impl Request {
    /// With the default settings.
    pub fn new(paths: Vec<PathBuf>, out: impl Into<PathBuf>) -> Self {
        let (open, settings) = Default::default();
        let (shard, explain) = (Shard::WHOLE, |error: &Error| error.to_string());
        Self {
            paths,
            out: out.into(),
            open,
            settings,
            shares_model: false,
            shard,
            overwrite: false,
            explain,
        }
    }

    fn open(&self, Task { observation, paths, fault }: &Task) -> Result<Cube> {
        let variable = observation.window.clone().or(self.open.variable.clone());
        let ranges = self.settings.selection.ranges.clone();
        fault.clone().map_or_else(
            || data::open(paths, &OpenOptions { variable, ranges, ..self.open.clone() }),
            Err,
        )
    }

    /// A hash of all that a run depends on, but for its input.
    fn recipe(&self, settings: &ScanSettings) -> Result<String> {
        let model = settings.model.path().map(checksum::of_file).transpose()?;
        let list = self.open.wavelengths.as_ref().map(Path::new).filter(|path| path.is_file());
        let wavelengths = list.map(checksum::of_file).transpose()?;
        let fit = if let ModelSource::Train(fit) = settings.model { Some(fit) } else { None };
        let (chosen, ranges) =
            (StoredSettings::of(settings, Default::default()), &self.settings.selection.ranges);
        let all = serde_json::json!([
            self.open,
            ranges,
            settings.selection,
            chosen.searched(),
            settings.train_on,
            fit,
            model,
            wavelengths
        ]);
        Ok(checksum::of_bytes(all.to_string()))
    }
}

/// An observation that can't be scanned gets its reason, and the survey goes on. One that is stopped,
/// however abruptly, goes on from there when it is repeated.
pub fn run(request: &Request, progress: &Progress) -> Result<Outcome> {
    let whole = |path: &PathBuf| {
        path.metadata().at(path)?;
        absolute(path).map(|text| files::as_on_disk(Path::new(&text)))
    };
    let roots = request.paths.iter().map(whole).collect::<Result<Vec<_>>>()?;
    request.settings.model.path().map(Model::check_file).transpose()?;
    let mut memo = match Index::is_in(&request.out) {
        true => Index::open(&request.out)?.state(LISTINGS)?.unwrap_or_default(),
        false => Memo::default(),
    };
    let found =
        archive::discover(&roots, |it| is_run_folder(it) || Index::is_in(it), &mut memo, progress)?;
    if let Some(first) = request.paths.first().filter(|_| found.is_empty()) {
        return Err(Error::file(
            first,
            "there is no observation here. Give folders of FITS, NumPy, HDF5 or IDL files.",
        ));
    }
    let (index, _lock) = folder::claim(&request.out, request.shard, request.overwrite)?;
    index.set_state(LISTINGS, &memo)?;
    let splits = request.open.variable.is_none() && request.settings.selection.ranges.is_empty();
    let known = index.observations()?;
    let (tasks, outdated) = naming::tasks(&found, &roots, splits, &known);
    outdated.iter().try_for_each(|name| index.remove(name))?;

    let settings = settings(request, &index, &tasks, progress)?;
    let recipe = request.recipe(&settings)?;
    let inputs =
        Vec::from_iter(tasks.iter().map(|it| (&it.observation.input, &it.observation.window)));
    let made_with =
        [crate::VERSION.to_owned(), recipe.clone(), checksum::of_bytes(format!("{inputs:?}"))];
    let mut share = Share { shard: request.shard, is_finished: false, made_with };
    index.set_state(SHARE, &share)?;
    let mut tasks = share_of(request.shard, tasks, &known, &index)?;
    let all = tasks.len();
    tasks.retain_mut(|Task { observation, paths, .. }| {
        let now = checksum::of_bytes(format!("{recipe} {paths:?} {:?}", files::times(paths)));
        let is_same = std::mem::replace(&mut observation.made_from, now) == observation.made_from;
        !(is_same
            && observation.scanned.is_some()
            && record_hash(&index.run_folder(&observation.name)).is_ok())
    });

    let (mut scanned, mut marks_set_aside) = (0, Vec::new());
    progress.begin("Surveying", tasks.len())?;
    for task in &tasks {
        let outcome = caught(|| scan(request, &settings, task, &index, &progress.unwatched()));
        progress.advance(1)?;
        let reason =
            outcome.as_ref().err().map(|error| reason(request, task, &index, error)).transpose()?;
        let (digest, set_aside) = outcome.ok().unzip();
        scanned += usize::from(digest.is_some());
        marks_set_aside.extend(set_aside.flatten());
        index.put(
            &Observation {
                reason,
                print: naming::print(&task.paths[0]),
                ..task.observation.clone()
            },
            digest,
        )?;
    }
    share.is_finished = true;
    index.set_state(SHARE, &share)?;
    // A table may have been edited or cut since.
    index.set_state(TABLES_DUE, &true)?;
    let survey = Survey::open(&request.out, progress)?;
    Ok(Outcome { survey, scanned, unchanged: all - tasks.len(), marks_set_aside })
}

/// The tasks of one shard. They go by their first files, so that none changes its shard when others come.
/// A series that gains an earlier file may, and then this shard forgets it.
fn share_of(
    shard: Shard,
    tasks: Vec<Task>,
    known: &[Observation],
    index: &Index,
) -> Result<Vec<Task>> {
    let (own, others): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|task| {
        let hash = xxh3_64(task.observation.input.as_bytes());
        1 + (hash % shard.count() as u64) as usize == shard.number()
    });
    let others = HashSet::<_>::from_iter(others.into_iter().map(|task| task.observation.name));
    for Observation { name, .. } in known.iter().filter(|it| others.contains(&it.name)) {
        index.remove(name)?;
    }
    Ok(own)
}

/// Those of each scan. A shared model is trained once, and serves the observations that come later too.
fn settings(
    request: &Request,
    index: &Index,
    tasks: &[Task],
    progress: &Progress,
) -> Result<ScanSettings> {
    let (ModelSource::Train(fit), true) = (&request.settings.model, request.shares_model) else {
        return Ok(request.settings.clone());
    };
    let (path, recipe) = (index.folder.join(MODEL), request.recipe(&request.settings)?);
    if !path.exists() || index.state(SHARED_RECIPE)? != Some(recipe.clone()) {
        let open = |number: usize| request.open(&tasks[number]);
        let model = sharing::train(tasks.len(), open, (&request.settings, fit), progress)?;
        index.set_state(SHARED_RECIPE, &"")?;
        files::replace_with_bytes(&path, &model.to_bytes()?)?;
        index.set_state(SHARED_RECIPE, &recipe)?;
    }
    let (model, selection) = (ModelSource::Load { path, seed: fit.seed }, Selection::default());
    Ok(ScanSettings { model, selection, ..request.settings.clone() })
}

fn scan(
    request: &Request,
    settings: &ScanSettings,
    task: &Task,
    index: &Index,
    progress: &Progress,
) -> Result<(Digest, Option<PathBuf>)> {
    let started = Instant::now();
    let cube = Arc::new(request.open(task)?);
    let request = ScanRequest {
        settings: settings.clone(),
        replace: Replace::Anything,
        opening: started.elapsed(),
        ..ScanRequest::to(index.run_folder(&task.observation.name))
    };
    let scanned = Run::scan(cube, &request, &Filling::default(), progress)?;
    Ok((Digest::of(&scanned.run, HashMap::new(), progress)?, scanned.marks_set_aside))
}

/// On one line, and with no folder's name. A run that can't be written ends the survey.
fn reason(request: &Request, task: &Task, index: &Index, error: &Error) -> Result<String> {
    let text = match error {
        Error::File { path, cause, .. }
            if *path == index.run_folder(&task.observation.name)
                && cause.starts_with("writing failed") =>
        {
            return Err(error.clone());
        }
        Error::File { path, cause, remedies } => {
            let is_obvious = task.paths[0].starts_with(path) || path.ends_with(MODEL);
            let cause =
                if is_obvious { cause.clone() } else { format!("{}: {cause}", files::name(path)) };
            (request.explain)(&Error::Invalid { cause, remedies: remedies.clone() })
        }
        other => (request.explain)(other),
    };
    let above = files::parent(files::parent(&task.paths[0])).join("");
    let text =
        if above.parent().is_some() { text.replace(&*above.to_string_lossy(), "") } else { text };
    Ok(Vec::from_iter(text.split_whitespace()).join(" "))
}
