//! One screening from start to finish: read the images, take in labels, fit, judge and save.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::catalogue::{Frame, Judgement, Thresholds, Verdict, names};
use super::fit::fit;
use super::intake::{self, Arriving, Indexed, walk};
use super::labels::{Imported, LabelInput, Offer};
use super::methods::anomalyzer::{self, GRID_LIMITS};
use super::methods::auto::{Check, Limit};
use super::methods::{FIT_WORK, Method, Model, Recipe, Tuning};
use super::model_change::{Before, ModelChange};
use super::screening::Screening;
use super::store::{MODEL_FILE, Store, lock, models};
use crate::files::Lock;
use crate::job::{Progress, Shard};
use crate::{Error, Remedy, Result};

/// What is left as `None` stays as the folder has it, or has its default in a new folder.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Image files and folders. With none, the frames that `out` already has are judged again.
    pub inputs: Vec<PathBuf>,
    /// The screening folder.
    pub out: PathBuf,
    /// Naming `auto` with no `labels` or `refit` goes back to its default limits.
    pub method: Option<Method>,
    /// A saved model, or a screening folder, to judge with. Nothing is then fitted.
    pub model: Option<PathBuf>,
    /// Labels to take in and fit on, together with the folder's own.
    pub labels: Option<LabelInput>,
    /// Fits on the folder's labels.
    pub refit: bool,
    /// Goes back to the model, with its thresholds, that the last change of model replaced.
    pub undo_refit: bool,
    pub grid: Option<usize>,
    pub disk_only: Option<bool>,
    pub threshold: Option<f32>,
    pub min_cells: Option<usize>,
    /// Of `auto`'s checks.
    pub limits: Vec<(Check, Limit)>,
    pub seed: Option<u64>,
    pub epochs: Option<usize>,
    /// Screens only this share of the images, to be merged with the others.
    pub shard: Option<Shard>,
}

pub struct Outcome {
    pub screening: Screening,
    pub indexed: Indexed,
    pub imported: Option<Imported>,
    /// What a fit, or another model, did.
    pub change: Option<ModelChange>,
    /// Things the user should know, a sentence or two each.
    pub warnings: Vec<String>,
}

impl Request {
    /// Learns from the labels in a screening folder, and touches no image.
    pub fn refit(folder: &Path) -> Self {
        Self { out: folder.to_owned(), refit: true, ..Self::default() }
    }

    /// Unless it leads to a fit.
    fn keeps_model(&self) -> bool {
        let has_thresholds = self.threshold.is_some() || self.min_cells.is_some();
        self.method.is_none() && self.model.is_none() && self.limits.is_empty() && !has_thresholds
    }
}

/// Where the model comes from.
enum Plan {
    Use(Box<Model>),
    Fit(Box<Recipe>),
}

/// A run that is stopped, however abruptly, goes on from there when it is repeated.
pub fn run(request: &Request, progress: &Progress) -> Result<Outcome> {
    run_among(request, lock::for_run_on_earlier(&request.out)?, &Arriving::default(), progress)
}

/// `lock` is that of the folder, if it is a screening already.
pub(super) fn run_among(
    request: &Request,
    lock: Option<Lock>,
    arriving: &Arriving,
    progress: &Progress,
) -> Result<Outcome> {
    // All that can be refused without reading an image is refused first.
    let (saved, had_model) =
        (models::present(&request.out)?, request.out.join(MODEL_FILE).exists());
    let plan = plan(request, &saved)?;
    if request.shard.is_some() && (matches!(plan, Plan::Fit(_)) || request.labels.is_some()) {
        return Err(Error::invalid("a shard can't learn from labels.").with(Remedy::GiveModel));
    }
    let grid = match &plan {
        Plan::Use(model) => model.scorer().grid(),
        Plan::Fit(recipe) => recipe.grid(),
    };
    let (mut outcome, _lock) = take_in(request, (lock, arriving), &saved, grid, progress)?;
    let screening = &mut outcome.screening;
    let is_fit = matches!(plan, Plan::Fit(_));
    let is_as_saved = had_model && !is_fit && request.keeps_model();
    let mut model = match plan {
        Plan::Use(model) => *model,
        Plan::Fit(recipe) => {
            progress.begin("Fitting", FIT_WORK)?;
            let Screening { catalogue, store, .. } = screening;
            fit(&recipe, &catalogue.labelled(), catalogue, store, progress)?
        }
    };
    request.limits.iter().for_each(|&(check, limit)| model.set_limit(check, limit));
    let Thresholds { score, min_cells } = model.thresholds;
    let mut before = None;
    if is_fit || had_model && !model.is_same_fit(&saved) {
        screening.judge_with(saved, progress)?;
        before = Some(Before::of(screening));
    }
    screening.judge_with(model, progress)?;
    screening.set_thresholds(Thresholds {
        score: request.threshold.unwrap_or(score),
        min_cells: request.min_cells.unwrap_or(min_cells),
    });
    outcome.warnings = warnings(screening, request)?;
    progress.begin("Saving", 0)?;
    outcome.change = before.map(|before| before.change_to(screening, is_fit));
    match request.undo_refit {
        true => screening.save(|folder, _| models::restore_last(folder))?,
        false if is_as_saved => screening.save_with_present_model()?,
        false => screening.save(models::replace)?,
    }
    Ok(outcome)
}

fn plan(request: &Request, saved: &Model) -> Result<Plan> {
    if request.undo_refit {
        let none = || Error::file(&request.out, "there is no refit to undo here.");
        let earlier = models::last(&request.out).ok_or_else(none)?;
        return Ok(Plan::Use(Model::load(&earlier)?.into()));
    }
    let learn = request.refit || request.labels.is_some();
    let reshape = request.grid.is_some() || request.disk_only.is_some();
    let given = request
        .model
        .as_ref()
        .map(|path| Model::load(&if path.is_dir() { path.join(MODEL_FILE) } else { path.clone() }));
    let given = given.transpose()?;
    let method = request.method.unwrap_or(given.as_ref().unwrap_or(saved).method());
    if !method.counts_cells() && (reshape || request.min_cells.is_some()) {
        return Err(Error::invalid("the grid and the cell count are the Anomalyzer's.")
            .with(Remedy::UseMethod("anomalyzer")));
    }
    if method != Method::Auto && !request.limits.is_empty() {
        return Err(
            Error::invalid("only auto has checks with limits.").with(Remedy::UseMethod("auto"))
        );
    }
    let is_unsound = |limit| matches!(limit, Limit::At(at) if !(at.is_normal() && at > 0.0));
    if let Some((check, _)) = request.limits.iter().find(|it| is_unsound(it.1)) {
        return Err(Error::invalid(format!("the limit of {} must be above 0.", check.key())));
    }
    if !method.profile().has_epochs && request.epochs.is_some() {
        return Err(Error::invalid("only GANomaly has epochs.").with(Remedy::UseMethod("ganomaly")));
    }
    let reseed = method.profile().is_baseline && request.seed.is_some() && given.is_none();
    let reshape = reshape || reseed || request.epochs.is_some();
    Ok(match (given, method) {
        (Some(given), _) if given.method() != method || reshape || request.refit => {
            return Err(Error::invalid(
                "a saved model is used as it is. Leave out the model, or what would change it.",
            ));
        }
        (Some(given), _) => Plan::Use(given.into()),
        _ if !learn && !reshape && request.method.is_none() => Plan::Use(saved.clone().into()),
        (None, _) if !learn && !method.needs_labels() => {
            Plan::Use(Model::as_it_comes(method)?.into())
        }
        (None, method) => Plan::Fit(recipe(method, request, saved)?.into()),
    })
}

fn recipe(method: Method, request: &Request, saved: &Model) -> Result<Recipe> {
    let before = Some(saved).filter(|saved| saved.method() == method);
    let tuning = before.map(|model| model.tuning).unwrap_or_default();
    let (seed, epochs) = (request.seed.unwrap_or(tuning.seed), request.epochs.or(tuning.epochs));
    let mut recipe = Recipe::new(method, Tuning { seed, epochs });
    // A baseline's threshold loses its meaning in a fit.
    if before.is_some() && !method.profile().is_baseline {
        recipe.thresholds = saved.thresholds;
    }
    recipe.thresholds.score = request.threshold.unwrap_or(recipe.thresholds.score);
    recipe.limits = saved.limit_settings();
    request.limits.iter().for_each(|&(check, limit)| recipe.limits[check as usize] = limit);
    recipe.anomalyzer =
        before.and_then(Model::anomalyzer).map_or(recipe.anomalyzer, |old| old.settings);
    let anomalyzer::Settings { grid, disk_only } = &mut recipe.anomalyzer;
    (*grid, *disk_only) = (request.grid.unwrap_or(*grid), request.disk_only.unwrap_or(*disk_only));
    if !GRID_LIMITS.contains(grid) {
        let (least, most) = GRID_LIMITS.into_inner();
        return Err(Error::invalid(format!(
            "the grid must have {least} to {most} cells a side, not {grid}."
        )));
    }
    Ok(recipe)
}

/// Reads the images, on `grid` too, and the labels. The frames are left unjudged.
pub(super) fn take_in(
    request: &Request,
    (lock, arriving): (Option<Lock>, &Arriving),
    saved: &Model,
    grid: Option<usize>,
    progress: &Progress,
) -> Result<(Outcome, Lock)> {
    // A table is refused before any image is read.
    let table = match &request.labels {
        Some(LabelInput::Table(path, one_means)) => Some(Offer::of_table(path, *one_means)?),
        _ => None,
    };
    let mut grids: Vec<_> = saved.scorer().grid().into_iter().chain(grid).collect();
    grids.dedup();
    let (store, lock, indexed) = index(request, lock, arriving, &grids, progress)?;
    let mut screening = Screening::unjudged(&request.out, store)?;
    let imported = match table {
        Some(offer) => Some(screening.take_in(&offer)?),
        None => request.labels.as_ref().map(|input| screening.import(input)).transpose()?,
    };
    Ok((Outcome { screening, indexed, imported, change: None, warnings: Vec::new() }, lock))
}

fn index(
    request: &Request,
    lock: Option<Lock>,
    arriving: &Arriving,
    grids: &[usize],
    progress: &Progress,
) -> Result<(Store, Lock, Indexed)> {
    if request.inputs.is_empty() {
        let mut store = Store::open(&request.out)?;
        let lock = lock.map_or_else(|| lock::for_run(&request.out), Ok)?;
        let indexed = intake::measure_on(&mut store, grids, progress)?;
        return Ok((store, lock, indexed));
    }
    // What was screened before may be empty or gone, as a disk that isn't mounted is.
    let earlier = lock.as_ref().map(|_| Store::open(&request.out)?.names()).transpose()?;
    let is_earlier =
        |input: &PathBuf| earlier.as_ref().is_some_and(|old| old.inputs.contains(input));
    let resolve = |input: &PathBuf| {
        let gone = |error| walk::resolve_even_if_gone(input).filter(is_earlier).ok_or(error);
        walk::resolve(input).or_else(gone)
    };
    let inputs: Vec<PathBuf> = request.inputs.iter().map(resolve).collect::<Result<_>>()?;
    let found = arriving.listed.clone().map_or_else(|| walk::find(&inputs, progress), Ok)?;
    if let Some(new) = inputs.iter().find(|input| found.images.is_empty() && !is_earlier(input)) {
        let cause =
            "there are no JPEG, PNG, TIFF or FITS files here. Give a folder of full-disk images.";
        return Err(Error::file(new, cause));
    }
    let (mut store, lock) = match lock {
        Some(lock) => (Store::open(&request.out)?, lock),
        None => Store::claim(&request.out)?,
    };
    let held = store.share()?.map(|share| share.shard);
    if request.shard.is_some() && request.shard != held && !store.inputs()?.is_empty() {
        let held = held.map_or("a whole screening".to_owned(), |shard| format!("shard {shard}"));
        let cause = format!("this folder holds {held}. Give each shard a folder of its own.");
        return Err(Error::file(&request.out, cause));
    }
    let indexed =
        intake::update(&mut store, &inputs, found, grids, (request.shard, arriving), progress)?;
    Ok((store, lock, indexed))
}

/// Fails if the model refuses some frames and passes none, which only the whole job can tell.
pub(super) fn warnings(screening: &Screening, request: &Request) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    let refused: Vec<&Frame> = screening
        .catalogue
        .by_name()
        .filter(|frame| !frame.is_absent && matches!(frame.judgement, Judgement::Refused(_)))
        .collect();
    if let Some(first) = refused.first() {
        let example = format!("{} is {}", first.file, screening.reason(first));
        // With not one frame normal, the anomalous ones are of the other scale too, but too damaged
        // to show it.
        if request.shard.is_none()
            && (screening.catalogue.iter())
                .all(|frame| frame.is_absent || screening.verdict(frame) != Verdict::Normal)
        {
            let model = request.model.clone().unwrap_or_else(|| request.out.join(MODEL_FILE));
            let remedy = "Fit a model on images of this kind, or use the method auto.";
            return Err(Error::file(
                model,
                format!("this model can't judge these images. {example}. {remedy}"),
            ));
        }
        warnings.push(format!(
            "Refused by the model and listed as unreadable: {}. {example}.",
            refused.len()
        ));
    }
    let absent =
        screening.catalogue.iter().filter(|frame| frame.is_absent && frame.label.is_some());
    let replaced: HashSet<_> =
        absent.filter_map(|old| names::before_replacement(&old.path)).collect();
    let changed = |frame: &&Frame| match &frame.label {
        Some(label) => label.fingerprint != frame.fingerprint(),
        None => !frame.is_absent && replaced.contains(frame.path.as_path()),
    };
    let changed: Vec<&Frame> = screening.catalogue.by_name().filter(changed).collect();
    if let Some(first) = changed.first() {
        let (count, file) = (changed.len(), &first.file);
        warnings.push(format!(
            "Images that changed after they were labelled: {count}, such as {file}. \
             Label them again."
        ));
    }
    warnings.extend(screening.conflict_warning());
    Ok(warnings)
}
