//! One model for a whole survey, trained on an equal part of several of its observations.

use ndarray::{Array2, Axis};

use crate::data::{Cube, Wavelengths};
use crate::density::FitSettings;
use crate::features::Features;
use crate::job::{Progress, caught};
use crate::rare::scan::fitting::Lesson;
use crate::rare::scan::{Model, ScanSettings};
use crate::{Error, Result, rank};

const MOST_OBSERVATIONS: usize = 64;

/// What a sample's values are.
struct Meaning {
    features: Features,
    channels: Vec<String>,
    wavelengths: Wavelengths,
}

impl Meaning {
    fn of(cube: &Cube, settings: &ScanSettings) -> Result<Self> {
        let features = settings.clone().with_usual_kind(cube).selection.features(cube)?;
        let channels = features.channels().into_iter().map(|at| cube.channel_name(at)).collect();
        Ok(Self { features, channels, wavelengths: cube.wavelengths.clone() })
    }

    /// Their wavelengths agree to half a step.
    fn is_like(&self, other: &Self) -> bool {
        let (ours, theirs, (low, high)) =
            (&self.wavelengths.values, &other.wavelengths.values, self.wavelengths.span());
        let is_near =
            |(a, b): (&f64, &f64)| (a - b).abs() <= 0.5 * (high - low) / ours.len() as f64;
        (&self.features, &self.channels) == (&other.features, &other.channels)
            && ours.iter().zip(theirs).all(is_near)
    }
}

/// It learns from the commonest kind among `count` observations, which `open` opens by their numbers.
pub fn train(
    count: usize,
    open: impl Fn(usize) -> Result<Cube>,
    (settings, fit): (&ScanSettings, &FitSettings),
    progress: &Progress,
) -> Result<Model> {
    let (tried, mut first_fault) = (rank::evenly(count, MOST_OBSERVATIONS), None);
    progress.begin("Drawing a sample", 2 * tried.len())?;
    let mut meanings = Vec::new();
    for &number in &tried {
        match caught(|| Meaning::of(&open(number)?, settings)) {
            Ok(meaning) => meanings.push((number, meaning)),
            Err(fault) => drop(first_fault.get_or_insert(fault)),
        }
        progress.advance(1)?;
    }
    let like = |one: &Meaning| {
        Vec::from_iter(meanings.iter().filter(|it| one.is_like(&it.1)).map(|it| it.0))
    };
    let chosen =
        meanings.iter().rev().map(|it| like(&it.1)).max_by_key(Vec::len).unwrap_or_default();
    let mut pooled: Option<(Cube, ScanSettings, Lesson, Array2<f32>)> = None;
    for &number in &chosen {
        let draw = || {
            let (cube, aside) = (open(number)?, progress.unwatched());
            let (settings, part) = (settings.clone().with_usual_kind(&cube), (fit, chosen.len()));
            let lesson = Lesson::draw(&cube, &settings, part, &aside)?;
            let smoothed = lesson.smoothed(&cube, &settings, part, &aside)?;
            Ok((cube, settings, lesson, smoothed))
        };
        match (caught(draw), &mut pooled) {
            (Ok(drawn), None) => pooled = Some(drawn),
            (Ok((.., more, smoothed)), Some((.., all, all_smoothed)))
                if more.sample.features == all.sample.features =>
            {
                all.sample.rows.append(Axis(0), more.sample.rows.view())?;
                all_smoothed.append(Axis(0), smoothed.view())?;
            }
            (Ok(_), _) => {}
            (Err(fault), _) => drop(first_fault.get_or_insert(fault)),
        }
        progress.advance(1)?;
    }
    let none = || first_fault.unwrap_or(Error::invalid("there is no observation to learn from."));
    let (cube, settings, mut lesson, smoothed) = pooled.ok_or_else(none)?;
    let rows = std::mem::take(&mut lesson.sample.rows);
    lesson.model(rows, &cube, (&settings, fit), |_| Ok(smoothed), progress)
}
