//! A scan: its settings, the model that it fits or loads, and what it says of its map.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::examined::Examined;
use super::map_file::MapFile;
use super::stamp::Stamp;
use super::{LogPMap, Model, scoring};
use crate::data::Cube;
use crate::density::spline::SplineDensity;
use crate::density::{Device, FitSettings, MAX_FEATURES, Preset, Scorer};
use crate::features::{Reader, Sample, Selection, quantile};
use crate::job::{Job, LossPoint, Memory, Progress};
use crate::{Error, Result};

/// More rows than this don't change the default's tail; the paper trains on all there are.
const DEFAULT_SAMPLE_ROWS: usize = 200_000;
const PAPER_SAMPLE_ROWS: usize = 1_000_000;
/// A median this low puts the usual pixel 45 standard deviations out in every direction.
const FOREIGN_LOG_P_PER_FEATURE: f32 = -1000.0;
/// Pixels that are scored to tell whether a model, a map and a cube go together.
const PROBES: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ScanSettings {
    #[serde(flatten)]
    pub selection: Selection,
    #[serde(flatten)]
    pub fit: FitSettings,
    /// Score with this file instead of training.
    pub model: Option<PathBuf>,
    #[serde(default = "unstated_memory")]
    pub memory: Memory,
    #[serde(default)]
    pub device: Device,
}

/// A run that states no limit may have a tail of up to 2²⁸ values.
fn unstated_memory() -> Memory {
    Memory::from_gigabytes(16.0)
}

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
        let foreign = self.settings.model.as_ref().filter(|_| median < least);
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
        let model = match &settings.model {
            Some(path) if !Model::is_pytorch(path)? => {
                saved_model(cube, path, &settings.selection)?
            }
            pytorch => {
                let sample = draw_sample(cube, settings, progress)?;
                notes = [settings.selection.notes(cube, &sample.features), sample.notes()].concat();
                let density = match pytorch {
                    Some(path) => {
                        Box::new(SplineDensity::from_inspectorch(path, sample.rows.view())?)
                    }
                    None => {
                        let started = Instant::now();
                        let fitted = settings.fit.fit(sample.rows.view(), progress);
                        train = started.elapsed().as_secs_f64();
                        fitted.map_err(|error| with_missing_count(error, &sample))?
                    }
                };
                Model::new(cube, sample.features, settings.fit.method, density)
            }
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
        if scan.settings.model.is_some() {
            // Rather now than after hours of scoring.
            let (_, probes) = scan.reader(cube).spread(PROBES, 0);
            let rows = scan.reader(cube).gather(&probes, &Progress::default())?;
            let log_p = scoring::log_p(&scan.model, rows);
            if log_p.iter().filter(|value| !value.is_nan()).count() >= PROBES / 4 {
                scan.check_median(quantile(log_p.into_iter(), 0.75))?;
            }
        }
        Ok(scan)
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

impl Scan {
    /// Fails if the cube's values are no longer those that were scanned. The rarest pixels and a spread
    /// of others are scored again, and all are if the files' bytes differ: a new header does no harm.
    pub(super) fn check_against(&mut self, cube: &Cube, progress: &Progress) -> Result<()> {
        let is_untouched = self.has_untouched_input(cube)?;
        let (reader, map) = (self.reader(cube), &self.map);
        let compare = |pixels: &[_], rows| {
            let agrees = |(&pixel, now): (_, f32)| {
                let then = map.at(pixel);
                (then - now).abs() < 0.5 + 0.01 * then.abs() || then.is_nan() && now.is_nan()
            };
            let cause = match pixels.iter().zip(scoring::log_p(&self.model, rows)).all(agrees) {
                true => return progress.advance(pixels.len()),
                false if is_untouched => {
                    "the run's model doesn't give its map for this file, so one of the three is \
                     damaged. Scan it again."
                }
                false => "its values have changed since the run was made. Scan it again.",
            };
            Err(Error::file(&cube.path, cause))
        };
        let mut numbers = reader.spread(PROBES, 0).1;
        numbers.extend(map.rarest(PROBES)?.into_iter().map(|(_, number)| number));
        let mut pixels: Vec<_> = numbers.iter().map(|&number| map.extent.pixel(number)).collect();
        // What a reader sets aside may differ between releases.
        pixels.retain(|&pixel| !map.at(pixel).is_nan());
        let numbers: Vec<_> = pixels.iter().map(|&pixel| map.extent.index(pixel)).collect();
        compare(&pixels, reader.gather(&numbers, progress)?)?;
        if let Some(then) = self.stamp.as_ref().filter(|_| !is_untouched) {
            let now = Stamp::take(&cube.files, progress)?;
            if now.checksum != then.checksum {
                progress.begin("Checking the input", map.extent.pixels())?;
                reader.sweep(reader.whole(), compare)?;
            }
            self.stamp = Some(now);
        }
        Ok(())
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
            "a pixel has {} values, and the limit is {MAX_FEATURES}. Check --axes, or choose \
             wavelengths with --range.",
            features.count()
        )));
    }
    let as_in_paper = settings.fit.preset == Preset::Paper || settings.model.is_some();
    let rows = if as_in_paper { PAPER_SAMPLE_ROWS } else { DEFAULT_SAMPLE_ROWS };
    let reader = Reader::new(cube, &features, settings.memory);
    let training = format!("training on {} features", features.count());
    settings.memory.check(Sample::bytes_to_fit(&reader, rows), &training, "choose fewer")?;
    let sample = Sample::draw(reader, rows, settings.fit.seed, progress)?;
    if sample.rows.is_empty() {
        let cause = "every pixel has a missing value (NaN or infinite). Choose wavelengths that \
                     are complete with --range.";
        return Err(Error::invalid(cause));
    }
    sample.check_size().map(|()| sample)
}

fn with_missing_count(error: Error, sample: &Sample) -> Error {
    match error {
        Error::Invalid(cause) if sample.incomplete > 0 => Error::invalid(format!(
            "{cause} {} of {} pixels have missing values (NaN or infinite).",
            sample.incomplete, sample.drawn
        )),
        other => other,
    }
}
