//! A scan: the model that it fits or loads, and what it says of its map.

pub(super) mod candidates;
pub(super) mod checksum;
mod map;
pub(super) mod map_file;
mod model;
pub(super) mod probes;
pub(super) mod ranking;
pub(super) mod scoring;
pub(super) mod settings;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use self::candidates::Examined;
use self::checksum::Stamp;
pub use self::map::LogPMap;
use self::map_file::MapFile;
pub use self::model::Model;
use self::probes::PROBES;
pub use self::scoring::Filling;
pub use self::settings::{ModelSource, ScanSettings};
use crate::data::Cube;
use crate::density::spline::SplineDensity;
use crate::density::{MAX_FEATURES, Method, Preset, Scorer};
use crate::features::{Reader, Sample, Selection, quantile};
use crate::job::{Job, LossPoint, Progress};
use crate::{Error, Remedy, Result};

/// More rows than this don't change the default's tail; the paper trains on all there are.
const DEFAULT_SAMPLE_ROWS: usize = 200_000;
const PAPER_SAMPLE_ROWS: usize = 1_000_000;
/// A median this low puts the usual pixel 45 standard deviations out in every direction.
const FOREIGN_LOG_P_PER_FEATURE: f32 = -1000.0;

/// Wall time of each step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seconds {
    pub read: f64,
    pub train: f64,
    pub score: f64,
}

/// Until it is finished, its map is only a file.
pub struct Scan<Map = LogPMap> {
    pub settings: ScanSettings,
    pub model: Model,
    pub map: Map,
    pub losses: Vec<LossPoint>,
    pub seconds: Seconds,
    /// The [`Scorer::name`] of what scored every pixel of the map.
    pub device: String,
    /// What was set aside, as sentences.
    pub notes: Vec<String>,
    /// Of the input as it was scanned. Runs of release 0.1 have none.
    pub(super) stamp: Option<Stamp>,
    pub(super) examined: Examined,
}

impl<Map> Scan<Map> {
    pub(super) fn with_map<Other>(self, map: Other) -> Scan<Other> {
        let Self { settings, model, losses, seconds, device, notes, stamp, examined, .. } = self;
        Scan { settings, model, map, losses, seconds, device, notes, stamp, examined }
    }

    /// A saved model brings its own features, so those are what was selected.
    pub(super) fn with_selection_of_model(mut self, cube: &Cube) -> Self {
        if self.settings.model.path().is_some() && self.settings.selection == Selection::default() {
            self.settings.selection = Selection::of(&self.model.features, cube);
        }
        self
    }

    /// What its scores are called.
    pub fn score_name(&self) -> &'static str {
        self.model.method().score_name()
    }

    pub fn reader<'a>(&'a self, cube: &'a Cube) -> Reader<'a> {
        Reader::new(cube, &self.model.features, self.settings.memory)
    }

    /// Whether it is known that nothing has written to the cube's files since the scan began.
    pub(super) fn has_untouched_input(&self, cube: &Cube) -> Result<bool> {
        self.stamp.as_ref().map_or(Ok(false), |stamp| stamp.is_current(&cube.files))
    }

    /// Fails if a model that was made elsewhere gives the usual pixel this log p.
    fn check_median(&self, median: f32) -> Result<()> {
        let least = FOREIGN_LOG_P_PER_FEATURE * self.model.features.count() as f32;
        let cause = "even ordinary pixels are far from all that this model knows. Are the data in \
                     the same unit? If so, train a new model.";
        let foreign = self.settings.model.path().filter(|_| median < least);
        foreign.map_or(Ok(()), |path| Err(Error::file(path, cause)))
    }
}

impl Scan<()> {
    /// Trains the model, or loads it.
    pub(super) fn begin(cube: &Cube, settings: &ScanSettings, progress: &Progress) -> Result<Self> {
        // The disk is idle while a model trains.
        let files = cube.files.clone();
        let stamping = Job::spawn(move |progress| Stamp::take(&files, progress));
        let (started, mut train, mut notes) = (Instant::now(), 0.0, Vec::new());
        let mut draw = || {
            let sample = draw_sample(cube, settings, progress)?;
            notes = [settings.selection.notes(cube, &sample.features), sample.notes()].concat();
            Ok::<_, Error>(sample)
        };
        let model = match &settings.model {
            ModelSource::Train(fit) => {
                let (sample, started) = (draw()?, Instant::now());
                let density = fit.fit(sample.rows.view(), progress);
                let density = density.map_err(|error| with_missing_count(error, &sample))?;
                train = started.elapsed().as_secs_f64();
                Model::new(cube, sample.features, fit.method, density)
            }
            ModelSource::Load { path, .. } if Model::is_pytorch(path)? => {
                let sample = draw()?;
                let density = SplineDensity::from_inspectorch(path, sample.rows.view())?;
                Model::new(cube, sample.features, Method::Spline, Box::new(density))
            }
            ModelSource::Load { path, .. } => saved_model(cube, path, &settings.selection)?,
        };
        let stamp = loop {
            progress.check()?;
            if let Some(stamp) = stamping.wait(Duration::from_millis(50)) {
                break Some(stamp?);
            }
        };
        let seconds = Seconds { read: started.elapsed().as_secs_f64() - train, train, score: 0.0 };
        let (settings, losses) = (settings.clone(), progress.losses());
        let (device, examined) = (Scorer::default().name(), Examined::default());
        let scan =
            Self { settings, model, map: (), losses, seconds, device, notes, stamp, examined };
        if scan.settings.model.path().is_some() {
            // Rather now than after hours of scoring.
            let (_, probes) = scan.reader(cube).spread(PROBES, 0);
            let rows = scan.reader(cube).gather(&probes, &Progress::default())?;
            let log_p = scoring::log_p(&scan.model, rows);
            if log_p.iter().filter(|value| !value.is_nan()).count() >= PROBES / 4 {
                scan.check_median(quantile(log_p.into_iter(), 0.75))?;
            }
        }
        Ok(scan.with_selection_of_model(cube))
    }
}

impl Scan<Arc<MapFile>> {
    /// Once every pixel is scored.
    pub(super) fn finish(mut self, cube: &Cube, progress: &Progress) -> Result<Scan> {
        let map = LogPMap::of(self.model.features.extent(cube), Arc::clone(&self.map), progress)?;
        self.check_median(map.quantile(0.5))?;
        let border = self.model.features.border_pixels(cube);
        self.notes.extend((border > 0).then(|| {
            format!("{border} pixels on the border have no whole sample and were not scored.")
        }));
        self.notes.extend(match (map.extent.pixels() - border).saturating_sub(map.scored()) {
            0 => None,
            1 => Some("1 pixel has missing values and was not scored.".to_owned()),
            count => Some(format!("{count} pixels have missing values and were not scored.")),
        });
        Ok(self.with_map(map))
    }
}

fn saved_model(cube: &Cube, path: &Path, selection: &Selection) -> Result<Model> {
    let model = Model::read(path)?.adapted_to(cube).map_err(|error| error.in_file(path))?;
    if *selection != Selection::default() && selection.features(cube)? != model.features {
        let cause = "a saved model brings its own features. Drop the options that choose others.";
        return Err(Error::file(path, cause));
    }
    Ok(model)
}

fn draw_sample(cube: &Cube, settings: &ScanSettings, progress: &Progress) -> Result<Sample> {
    let features = settings.selection.features(cube)?;
    if features.count() > MAX_FEATURES {
        return Err(Error::invalid(format!(
            "a pixel has {} values, and the limit is {MAX_FEATURES}.",
            features.count()
        ))
        .with(Remedy::CorrectAxes)
        .with(Remedy::ChooseRange));
    }
    let as_in_paper = settings.model.flow_training().is_some_and(|fit| fit.preset == Preset::Paper)
        || settings.model.path().is_some();
    let rows = if as_in_paper { PAPER_SAMPLE_ROWS } else { DEFAULT_SAMPLE_ROWS };
    let reader = Reader::new(cube, &features, settings.memory);
    let training = format!("training on {} features", features.count());
    settings.memory.check(Sample::bytes_to_fit(&reader, rows), &training, "choose fewer")?;
    let sample = Sample::draw(reader, rows, settings.model.seed(), progress)?;
    if sample.rows.is_empty() {
        let cause =
            "every pixel has a missing value (NaN or infinite). Some wavelengths may be complete.";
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
