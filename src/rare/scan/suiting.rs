//! Makes a saved model suit another observation, or says why it can't.

use std::path::Path;

use ndarray::{Array1, Array2};

use super::fitting::Fitted;
use super::{Model, ScanSettings, pass};
use crate::data::Cube;
use crate::features::{
    Adaptation, Cleaning, Features, Normalisation, Reader, Selection, find_faults, known_mean,
    quantile,
};
use crate::job::Progress;
use crate::{Error, Result, look};

const TRIED_VALUES: usize = 1 << 18;
const TRIED_PIXELS: std::ops::RangeInclusive<usize> = 256..=2048;
const READ_VALUES: usize = 8 << 20;
/// With fewer pixels scored, nothing can be said.
const LEAST_SCORED: usize = 16;
/// A line is sought this share of its wavelengths away, in these steps of one, if it has enough.
const LARGEST_SHIFT: f32 = 0.25;
const SHIFT_STEP: f32 = 0.05;
const LEAST_WAVELENGTHS: usize = 6;
/// For a model that doesn't say what is usual: this puts the usual pixel 45 standard deviations out in
/// every direction.
const FOREIGN_LOG_P_PER_FEATURE: f32 = -1000.0;

pub fn load(
    cube: &Cube,
    settings: &ScanSettings,
    path: &Path,
    progress: &Progress,
) -> Result<Fitted> {
    let (mut model, positions) =
        Model::read(path)?.pointed_at(cube).map_err(|error| error.in_file(path))?;
    let selection = &settings.selection;
    if *selection != Selection::default() && selection.features(cube)? != model.features {
        let cause = "a saved model brings its own features. Drop the options that choose others.";
        return Err(Error::file(path, cause));
    }
    settings.check_areas(cube, &model.features)?;
    let mut notes = Vec::new();
    if !model.is_of(cube)? {
        if let Some(old) = model.cleaning.take() {
            let new = find_faults(cube, &model.features, settings.memory, progress)?;
            model.cleaning = Some(Cleaning::with_gaps_of(new, old));
        }
        progress.begin("Trying the model", 0)?;
        let trial = Trial {
            cube,
            settings,
            model: &model,
            positions: &positions,
            progress: &progress.unwatched(),
        };
        let (adaptation, note) = trial.best().map_err(|error| error.in_file(path))?;
        notes.extend(note);
        model.use_on(cube, adaptation)?;
    }
    notes.extend(model.cleaning.iter().flat_map(Cleaning::notes));
    Ok(Fitted { model, notes, train_seconds: 0.0 })
}

struct Trial<'a> {
    cube: &'a Cube,
    settings: &'a ScanSettings,
    model: &'a Model,
    /// Of each plane among the cube's wavelengths.
    positions: &'a [f32],
    progress: &'a Progress,
}

/// How the model scores the pixels, with this gain and this shift in wavelengths.
struct Outcome {
    gain: f32,
    shift: f32,
    /// The first tenth, the median and the third quartile.
    log_p: [f32; 3],
}

impl Trial<'_> {
    /// The simplest change that is clearly better than none, and a note of it.
    fn best(&self) -> Result<(Option<Adaptation>, Option<String>)> {
        let (mut best, shift) = (self.outcome(1.0, 0.0)?, self.likeliest_shift()?);
        let gain = self.likeliest_gain(shift)?;
        let others =
            [(gain, 0.0), (1.0, shift), (gain, shift)].into_iter().filter(|&it| it != (1.0, 0.0));
        for (gain, shift) in others {
            // The usual pixel must go from among the rarest tenth to the middle.
            let tried = self.outcome(gain, shift)?;
            best = if best.log_p[1] < tried.log_p[0] { tried } else { best };
        }
        let Outcome { gain, shift, log_p: [.., quartile] } = best;
        let foreign = FOREIGN_LOG_P_PER_FEATURE * self.model.features.count() as f32;
        if quartile < self.model.least_usual.unwrap_or(foreign) {
            return Err(Error::invalid(
                "most pixels are far from all that this model knows, and no gain or shift in \
                 wavelength mends that. Is it of another line or instrument? Train a new model.",
            ));
        }
        let changes = [
            (gain != 1.0).then(|| format!("multiplied by {}", look::number(gain.into()))),
            (shift != 0.0)
                .then(|| look::minus(format!("shifted by {:+.2} wavelength steps", -shift))),
            self.adaptation(1.0, 0.0).map(|_| "interpolated to its wavelengths".to_owned()),
        ];
        let changes = Vec::from_iter(changes.into_iter().flatten()).join(" and ");
        let note =
            (!changes.is_empty()).then(|| format!("To suit the model, the values are {changes}."));
        Ok((self.adaptation(gain, shift), note))
    }

    fn adaptation(&self, gain: f32, shift: f32) -> Option<Adaptation> {
        let features = &self.model.features;
        let positions = Vec::from_iter(self.positions.iter().map(|position| position + shift));
        let is_plain = features
            .planes
            .iter()
            .zip(&positions)
            .all(|(plane, &at)| at == plane.wavelength as f32);
        let count = self.cube.extent().wavelengths;
        (gain != 1.0 || !is_plain).then(|| Adaptation::new(gain, features, &positions, count))
    }

    fn sample(&self, reader: Reader) -> Result<Array2<f32>> {
        let count = (TRIED_VALUES / self.model.features.count())
            .clamp(*TRIED_PIXELS.start(), *TRIED_PIXELS.end());
        let (reader, pixels) =
            reader.within(&self.settings.area).reading_at_most(READ_VALUES).spread(count, 0);
        reader.gather(&pixels, self.progress)
    }

    fn rows(&self, gain: f32, shift: f32) -> Result<Array2<f32>> {
        let (Model { features, cleaning, .. }, adaptation) =
            (self.model, self.adaptation(gain, shift));
        let reader = Reader::new(self.cube, features, self.settings.memory);
        self.sample(reader.cleaned(cleaning.as_ref()).adapted(adaptation.as_ref()))
    }

    fn outcome(&self, gain: f32, shift: f32) -> Result<Outcome> {
        let mut log_p = pass::log_p(self.model, &self.rows(gain, shift)?);
        log_p.retain(|value| !value.is_nan());
        log_p.truncate(if log_p.len() < LEAST_SCORED { 0 } else { usize::MAX });
        Ok(Outcome {
            gain,
            shift,
            log_p: [0.1, 0.5, 0.75].map(|share| quantile(log_p.iter().copied(), share)),
        })
    }

    /// That which lays the cube's median spectrum best on the model's mean one.
    fn likeliest_shift(&self) -> Result<f32> {
        let (features, count) = (&self.model.features, self.cube.extent().wavelengths);
        let whitening = self.model.density.whitening();
        let is_spectral =
            features.wavelengths().len() >= LEAST_WAVELENGTHS && features.power.is_none();
        let Some(centre) = whitening.filter(|_| is_spectral).map(|it| it.centre()) else {
            return Ok(0.0);
        };
        let channel = features.planes[0].channel;
        let spectra = Features::whole_spectra(self.cube, channel..channel + 1);
        let rows = self.sample(Reader::new(self.cube, &spectra, self.settings.memory))?;
        let usual =
            Vec::from_iter(rows.columns().into_iter().map(|it| quantile(it.iter().copied(), 0.5)));
        let planes =
            features.planes.iter().zip(self.positions).zip(centre.chunks(features.per_plane()));
        let planes = Vec::from_iter(planes.filter(|((plane, _), _)| plane.channel == channel));
        let likeness = |shift: f32| {
            let pair = |&((_, &position), learnt): &((_, &f32), &[f32])| {
                let at: f32 = f32::clamp(position + shift, 0.0, count as f32 - 1.0);
                let [below, above] = [at.floor(), at.ceil()].map(|index| usual[index as usize]);
                [learnt[learnt.len() / 2], below + (above - below) * at.fract()]
            };
            correlation(Vec::from_iter(planes.iter().map(pair).filter(|pair| !pair[1].is_nan())))
        };
        let steps = (LARGEST_SHIFT * planes.len() as f32 / SHIFT_STEP) as i32;
        let tried =
            (-steps..=steps).map(|step| step as f32 * SHIFT_STEP).map(|it| (likeness(it), it));
        Ok(tried
            .fold((likeness(0.0), 0.0), |best, next| if next.0 > best.0 { next } else { best })
            .1)
    }

    /// That which gives the cube the model's mean.
    fn likeliest_gain(&self, shift: f32) -> Result<f32> {
        let is_scaled = self.model.features.normalisation == Normalisation::Raw;
        let Some(whitening) = self.model.density.whitening().filter(|_| is_scaled) else {
            return Ok(1.0);
        };
        let size = |row: Vec<f32>| known_mean(row.into_iter().map(f32::abs));
        let (rows, learnt) = (self.rows(1.0, shift)?, size(whitening.centre()));
        // The mean is one of square roots, so it is not quite in proportion.
        let gain =
            (0..4).fold(1.0, |gain, _| gain * learnt / size(whitening.centre_of(&(&rows * gain))));
        Ok(if gain.is_normal() { gain } else { 1.0 })
    }
}

fn correlation(pairs: Vec<[f32; 2]>) -> f64 {
    let [a, b] = [0, 1].map(|side| {
        let values = Array1::from_iter(pairs.iter().map(|pair| f64::from(pair[side])));
        &values - values.mean().unwrap_or(0.0)
    });
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
}
