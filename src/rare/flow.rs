//! A density of any table of numbers, with none of a scan's cleaning, views or events.

use ndarray::{Array2, Ix2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::data::{StoredArray, shape_text};
use crate::density::{Density, FitSettings, MAX_FEATURES, Method, Tensors};
use crate::files::Versioned;
use crate::job::{LossPoint, Progress};
use crate::{Error, Result};

const FORMAT: Versioned = Versioned { name: "flow", version: 1, advice: "Fit it again." };
/// Of a larger table, about this many are learnt from.
const SAMPLE_VALUES: usize = 1 << 26;
const BATCH_VALUES: usize = 1 << 20;

/// Its tables are samples × features.
pub struct Flow {
    density: Box<dyn Density>,
    about: About,
}

#[derive(Serialize, Deserialize)]
struct About {
    method: Method,
    losses: Vec<LossPoint>,
}

impl Flow {
    /// Rows with a missing value are passed over.
    pub fn fit(
        table: &dyn StoredArray,
        settings: &FitSettings,
        progress: &Progress,
    ) -> Result<Self> {
        let [count, features] = shape(table)?;
        let share = (SAMPLE_VALUES as f64 / (count * features) as f64).min(1.0);
        let (mut rng, mut sample) = (Xoshiro256PlusPlus::seed_from_u64(settings.seed), Vec::new());
        progress.begin("Reading", count)?;
        for_each_batch(table, progress, |rows| {
            let drawn = rows.outer_iter().filter(|_| rng.random_bool(share));
            sample.extend(drawn.filter(|row| !row.iter().any(|value| value.is_nan())).flatten());
        })?;
        let (whole, needed) = (sample.len() / features, settings.least_samples(features));
        if whole < needed {
            return Err(Error::invalid(format!(
                "a fit needs {needed} rows with no missing value, and there are {whole}."
            )));
        }
        let sample = Array2::from_shape_vec((whole, features), sample)?;
        let density = settings.fit(sample.view(), progress)?;
        Ok(Self { density, about: About { method: settings.method, losses: progress.losses() } })
    }

    /// One for each row, and NaN for a row with a missing value.
    pub fn log_p(&self, table: &dyn StoredArray, progress: &Progress) -> Result<Vec<f32>> {
        let ([count, features], known) = (shape(table)?, self.features());
        if features != known {
            let cause = format!("the rows have {features} features, and the flow has {known}.");
            return Err(Error::invalid(cause));
        }
        let mut all = Vec::with_capacity(count);
        progress.begin("Scoring", count)?;
        for_each_batch(table, progress, |rows| {
            let filled = rows.mapv(|value| if value.is_nan() { 0.0 } else { value });
            let scored = rows.outer_iter().zip(self.density.log_p(filled.view()));
            all.extend(scored.map(|(row, log_p)| {
                if row.iter().any(|value| value.is_nan()) { f32::NAN } else { log_p }
            }));
        })?;
        Ok(all)
    }

    pub fn features(&self) -> usize {
        self.density.features()
    }

    pub fn losses(&self) -> &[LossPoint] {
        &self.about.losses
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.density.tensors().to_bytes(FORMAT.text(&self.about)?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (tensors, text) = Tensors::from_bytes(bytes).map_err(|cause| FORMAT.unusable(cause))?;
        let about: About = FORMAT.parse(text.as_bytes())?;
        Ok(Self { density: about.method.restore(&tensors)?, about })
    }
}

fn shape(table: &dyn StoredArray) -> Result<[usize; 2]> {
    match *table.shape() {
        [count, features @ 1..=MAX_FEATURES] => Ok([count, features]),
        _ => Err(Error::invalid(format!(
            "the array is {}, and must be samples × features, with 1 to {MAX_FEATURES} features.",
            shape_text(table.shape())
        ))),
    }
}

fn for_each_batch(
    table: &dyn StoredArray,
    progress: &Progress,
    mut take: impl FnMut(Array2<f32>),
) -> Result<()> {
    let [count, features] = shape(table)?;
    let batch = BATCH_VALUES / features;
    (0..count).step_by(batch).try_for_each(|first| {
        let rows = first..count.min(first + batch);
        take(table.read(&[rows.clone(), 0..features])?.into_dimensionality::<Ix2>()?);
        progress.advance(rows.len())
    })
}
