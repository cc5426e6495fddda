//! Makes a scan's model from its own cube: finds the faults, draws the samples, and trains each view.

use std::path::Path;
use std::time::Instant;

use ndarray::{Array2, s};

use super::views::OtherViews;
use super::{Model, ScanSettings, SearchView};
use crate::data::Cube;
use crate::density::spline::SplineDensity;
use crate::density::{Bulk, Density, FitSettings, MAX_FEATURES, Method, Preset};
use crate::features::{Cleaning, Features, Reader, Sample, Selection, find_faults, quantile};
use crate::job::Progress;
use crate::{Error, Remedy, Result};

/// More rows than this don't change the default's tail; the paper trains on all there are.
const DEFAULT_SAMPLE_ROWS: usize = 200_000;
const PAPER_SAMPLE_ROWS: usize = 1_000_000;
/// Smoothed pixels repeat their neighbours, so fewer will do.
const SMOOTHED_SAMPLE_ROWS: usize = 100_000;
/// All that is read for a sample must be cleaned, so less is.
const CLEANED_VALUES: usize = 64 << 20;
/// The rarest hundredth is told from this many rows.
const RANKED_ROWS: usize = 4000;

pub struct Fitted {
    pub model: Model,
    pub notes: Vec<String>,
    pub train_seconds: f64,
}

/// Only the default preset's flows have the whitening that the other views need.
pub fn has_other_views(fit: &FitSettings) -> bool {
    fit.method.is_flow() && fit.preset == Preset::Default
}

/// What a model learns from.
pub struct Lesson {
    pub sample: Sample,
    pub cleaning: Option<Cleaning>,
}

impl Lesson {
    /// It takes this part of the rows that a fit can use.
    pub fn draw(
        cube: &Cube,
        settings: &ScanSettings,
        (fit, parts): (&FitSettings, usize),
        progress: &Progress,
    ) -> Result<Self> {
        let (wanted, mut cleaning) = (features_to_fit(cube, settings, fit)?, None);
        if !fit.is_as_in_paper() {
            cleaning = Some(find_faults(cube, &wanted, settings.memory, progress)?);
        }
        let rows = Sample::most_rows(&wanted, sample_rows(fit)) / parts;
        let mut sample =
            draw(reader(cube, &wanted, cleaning.as_ref(), settings), rows, fit.seed, progress)?;
        cleaning.iter_mut().for_each(|cleaning| cleaning.gaps = sample.gaps.take());
        Ok(Self { sample, cleaning })
    }

    /// The same part of the smoothed rows, or none if no view needs them.
    pub fn smoothed(
        &self,
        cube: &Cube,
        settings: &ScanSettings,
        (fit, parts): (&FitSettings, usize),
        progress: &Progress,
    ) -> Result<Array2<f32>> {
        let features = &self.sample.features;
        if !wants_other_views(settings, fit) || !features.can_be_smoothed(cube) {
            return Ok(Array2::zeros((0, features.count())));
        }
        let rows = Sample::most_rows(features, SMOOTHED_SAMPLE_ROWS) / parts;
        Sample::smoothed(
            reader(cube, features, self.cleaning.as_ref(), settings),
            rows,
            fit.seed,
            progress,
        )
    }

    /// `rows` stand in for the sample's, and are let go as soon as they are learnt.
    pub fn model(
        &self,
        rows: Array2<f32>,
        cube: &Cube,
        (settings, fit): (&ScanSettings, &FitSettings),
        smoothed: impl FnOnce(&Progress) -> Result<Array2<f32>> + Send,
        progress: &Progress,
    ) -> Result<Model> {
        let Self { sample, cleaning } = self;
        let of_pixels = move || {
            let density = fit
                .fit(rows.view(), progress)
                .map_err(|error| with_missing_count(error, sample))?;
            let bulk = wants_other_views(settings, fit)
                .then(|| Bulk::fit(&*density, rows.view()))
                .flatten();
            let some = rows.slice(s![..;rows.nrows().div_ceil(RANKED_ROWS), ..]);
            let least_usual = quantile(density.log_p(some).into_iter(), 0.01);
            Ok::<_, Error>((density, bulk, least_usual))
        };
        let aside = progress.unwatched();
        let of_smoothed = || fit_smoothed(&smoothed(&aside)?, fit, &aside);
        let reader = reader(cube, &sample.features, None, settings);
        let bytes = |rows| {
            Sample::bytes_to_fit(&reader, rows, fit.covariance_size(sample.features.count()))
        };
        // The result is the same either way.
        let (pixels, smoothed) = match bytes(sample_rows(fit)) + bytes(SMOOTHED_SAMPLE_ROWS)
            <= settings.memory.holding_bytes()
        {
            true => rayon::join(of_pixels, of_smoothed),
            false => (Ok(of_pixels()?), of_smoothed()),
        };
        let (density, bulk, least_usual) = pixels?;
        let mut model = Model::new(cube, sample.features.clone(), fit.method, density)?;
        (model.others, model.least_usual) = (OtherViews { bulk, ..smoothed? }, Some(least_usual));
        model.cleaning.clone_from(cleaning);
        Ok(model)
    }
}

fn wants_other_views(settings: &ScanSettings, fit: &FitSettings) -> bool {
    has_other_views(fit) && settings.views != [SearchView::Pixel]
}

fn sample_rows(fit: &FitSettings) -> usize {
    if fit.is_as_in_paper() { PAPER_SAMPLE_ROWS } else { DEFAULT_SAMPLE_ROWS }
}

pub fn train(
    cube: &Cube,
    settings: &ScanSettings,
    fit: &FitSettings,
    progress: &Progress,
) -> Result<Fitted> {
    let mut lesson = Lesson::draw(cube, settings, (fit, 1), progress)?;
    let (rows, started) = (std::mem::take(&mut lesson.sample.rows), Instant::now());
    let Lesson { sample, cleaning } = &lesson;
    let mut notes = [settings.selection.notes(cube, &sample.features), sample.notes()].concat();
    notes.extend(cleaning.iter().flat_map(Cleaning::notes));
    let smoothed = |progress: &Progress| lesson.smoothed(cube, settings, (fit, 1), progress);
    let model = lesson.model(rows, cube, (settings, fit), smoothed, progress)?;
    Ok(Fitted { model, notes, train_seconds: started.elapsed().as_secs_f64() })
}

/// An Inspectorch flow's file has only its weights, so a sample must standardise for it.
pub fn from_inspectorch(
    cube: &Cube,
    settings: &ScanSettings,
    path: &Path,
    progress: &Progress,
) -> Result<Fitted> {
    let wanted = features_to_fit(
        cube,
        settings,
        &FitSettings { preset: Preset::Paper, ..FitSettings::default() },
    )?;
    let sample = draw(
        reader(cube, &wanted, None, settings),
        PAPER_SAMPLE_ROWS,
        settings.model.seed(),
        progress,
    )?;
    let notes = [settings.selection.notes(cube, &sample.features), sample.notes()].concat();
    let density = Box::new(SplineDensity::from_inspectorch(path, sample.rows.view())?);
    Ok(Fitted {
        model: Model::new(cube, sample.features, Method::Spline, density)?,
        notes,
        train_seconds: 0.0,
    })
}

fn reader<'a>(
    cube: &'a Cube,
    features: &'a Features,
    cleaning: Option<&'a Cleaning>,
    settings: &'a ScanSettings,
) -> Reader<'a> {
    let area = settings.train_on.as_ref().unwrap_or(&settings.area);
    let reader = Reader::new(cube, features, settings.memory).within(area).cleaned(cleaning);
    if cleaning.is_some() { reader.reading_at_most(CLEANED_VALUES) } else { reader }
}

/// One flow is enough, since smoothing steadies the scores. A field may be too small to have any.
fn fit_smoothed(rows: &Array2<f32>, fit: &FitSettings, progress: &Progress) -> Result<OtherViews> {
    let smoothed: Option<Box<dyn Density>> =
        match (FitSettings { members: Some(1), ..*fit }).fit(rows.view(), progress) {
            Err(Error::Invalid { .. }) => None,
            fitted => Some(fitted?),
        };
    let smoothed_bulk = smoothed.as_deref().and_then(|flows| Bulk::fit(flows, rows.view()));
    Ok(OtherViews { bulk: None, smoothed, smoothed_bulk })
}

fn features_to_fit(cube: &Cube, settings: &ScanSettings, fit: &FitSettings) -> Result<Features> {
    let features = Selection::features(&settings.selection, cube)?;
    if features.count() > MAX_FEATURES {
        return Err(Error::invalid(format!(
            "a pixel has {} values, and the limit is {MAX_FEATURES}.",
            features.count()
        ))
        .with(Remedy::CorrectAxes)
        .with(Remedy::ChooseRange));
    }
    settings.check_areas(cube, &features)?;
    let bytes = Sample::bytes_to_fit(
        &reader(cube, &features, None, settings),
        sample_rows(fit),
        fit.covariance_size(features.count()),
    );
    let training = format!("training on {} features", features.count());
    settings.memory.check(bytes, &training, "choose fewer").map(|()| features)
}

fn draw(reader: Reader, rows: usize, seed: u64, progress: &Progress) -> Result<Sample> {
    let sample = Sample::draw(reader, rows, seed, progress)?;
    if sample.rows.is_empty() {
        let cause = "every pixel has missing values (NaN or infinite), and too many to be scored. Some \
                     wavelengths may be complete.";
        return Err(Error::invalid(cause).with(Remedy::ChooseRange));
    }
    sample.check_size().map(|()| sample)
}

fn with_missing_count(error: Error, sample: &Sample) -> Error {
    match error {
        Error::Invalid { cause, .. } if sample.incomplete > 0 => Error::invalid(format!(
            "{cause} {} of {} pixels have missing values (NaN or infinite).",
            sample.incomplete, sample.drawn
        )),
        other => other,
    }
}
