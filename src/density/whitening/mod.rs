//! The step before a flow: even out photon noise, standardise each feature, rotate to principal
//! components, and set aside those that hold only noise. Each part but the standardising is optional.
//!
//! Densities are those of the standardised features, so they don't depend on the data's unit.

mod fit;

use std::f32::consts::TAU;

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::{Tensor, Tensors};
use crate::simd::{Arch, Buffer, Left, Product, Rows, RowsMut, Start, TILE, padded};
use crate::{Error, Result};

/// Standardised values are cut here, so that their squares stay finite all through a flow.
const MAX_STANDARDISED: f32 = 1e9;

#[derive(Clone)]
pub struct Whitening {
    /// Per feature, the argument of [`stabilised`].
    gain: Option<Vec<f32>>,
    mean: Vec<f32>,
    spread: Vec<f32>,
    rotation: Option<Rotation>,
}

#[derive(Clone)]
struct Rotation {
    /// Features × directions, by falling variance, with rows padded to whole vectors.
    matrix: Buffer,
    /// Leading directions that go to the flow. The rest are scored as a standard normal.
    kept: usize,
    log_determinant: f32,
}

pub struct Whitened {
    /// Samples × kept directions.
    pub kept: Array2<f32>,
    /// Each sample's log p, less that of its kept directions.
    pub rest: Vec<f32>,
}

/// Linear up to 1 / `gain` and a square root beyond, which makes photon noise the same at every
/// brightness. A gain of 0 changes nothing.
#[inline]
fn stabilised(value: f32, gain: f32) -> f32 {
    value / (0.5 + 0.5 * (1.0 + (gain * value.abs()).min(f32::MAX)).sqrt())
}

impl Whitening {
    pub fn features(&self) -> usize {
        self.mean.len()
    }

    pub fn kept(&self) -> usize {
        self.rotation.as_ref().map_or(self.features(), |rotation| rotation.kept)
    }

    pub fn apply(&self, rows: ArrayView2<f32>) -> Whitened {
        let (features, kept, arch) = (self.features(), self.kept(), Arch::new());
        let (mut leading, mut rest) = (vec![0.0; rows.nrows() * kept], vec![0.0; rows.nrows()]);
        let columns = padded(features);
        leading
            .par_chunks_mut(TILE * kept)
            .zip(rest.par_chunks_mut(TILE))
            .enumerate()
            .for_each_init(
                || (vec![0.0; TILE * features], Buffer::zeros(TILE * columns)),
                |(standard, rotated), (tile, (leading, rest))| {
                    let rows = rows.slice(s![tile * TILE..tile * TILE + rest.len(), ..]);
                    let Some(rotation) = &self.rotation else {
                        return self.standardise(rows, leading);
                    };
                    self.standardise(rows, standard);
                    let (left, right) =
                        (Left::rows(standard, features), Rows(&rotation.matrix, columns));
                    Product { left, right, rows: rest.len(), depth: features, columns }.write(
                        arch,
                        Start::Zero,
                        RowsMut(rotated, columns),
                    );
                    let samples = leading.chunks_exact_mut(kept).zip(rest);
                    for ((leading, rest), all) in samples.zip(rotated.chunks_exact(columns)) {
                        leading.copy_from_slice(&all[..kept]);
                        *rest = rotation.log_determinant + normal_log_p(&all[kept..features]);
                    }
                },
            );
        let kept = Array2::from_shape_vec((rows.nrows(), kept), leading).expect("sized above");
        Whitened { kept, rest }
    }

    fn standardise(&self, rows: ArrayView2<f32>, standard: &mut [f32]) {
        let rows = rows.as_standard_layout();
        let values = rows.as_slice().expect("the layout is standard");
        let standard = &mut standard[..values.len()];
        standard.copy_from_slice(values);
        for row in standard.chunks_exact_mut(self.features()) {
            if let Some(gain) = &self.gain {
                row.iter_mut().zip(gain).for_each(|(x, &gain)| *x = stabilised(*x, gain));
            }
            for (x, (mean, spread)) in row.iter_mut().zip(self.mean.iter().zip(&self.spread)) {
                *x = ((*x - mean) / spread).clamp(-MAX_STANDARDISED, MAX_STANDARDISED);
            }
        }
    }

    pub fn to_tensors(&self) -> Tensors {
        let size = self.features();
        let mut tensors = Tensors::default();
        if let Some(gain) = &self.gain {
            tensors.insert("gain", Tensor::list(gain.clone()));
        }
        tensors.insert("mean", Tensor::list(self.mean.clone()));
        tensors.insert("spread", Tensor::list(self.spread.clone()));
        if let Some(Rotation { matrix, log_determinant, .. }) = &self.rotation {
            let values = matrix.chunks_exact(padded(size)).flat_map(|row| &row[..size]).copied();
            tensors
                .insert("rotation", Tensor { shape: vec![size, size], values: values.collect() });
            tensors.insert("log_determinant", Tensor::list([*log_determinant]));
        }
        tensors
    }

    /// `kept` is the number of features of the model that follows.
    pub fn from_tensors(tensors: &Tensors, kept: usize) -> Result<Self> {
        let mean = tensors.any_shape("mean")?.values.clone();
        let size = mean.len();
        let spread = tensors.get("spread", &[size])?.to_vec();
        let gain = tensors.has("gain").then(|| tensors.get("gain", &[size])).transpose()?;
        let rotated = tensors.has("rotation");
        let is_sound = spread.iter().all(|&spread| spread > 0.0)
            && gain.into_iter().flatten().all(|&gain| gain >= 0.0);
        if !(1..=size).contains(&kept) || (kept < size && !rotated) || !is_sound {
            return Err(Error::invalid("the model's whitening doesn't fit its flow"));
        }
        let mut whitening = Self { gain: gain.map(<[f32]>::to_vec), mean, spread, rotation: None };
        if rotated {
            let rows = tensors.get("rotation", &[size, size])?.chunks_exact(size);
            let mut matrix = Buffer::zeros(size * padded(size));
            for (padded_row, row) in matrix.chunks_exact_mut(padded(size)).zip(rows) {
                padded_row[..size].copy_from_slice(row);
            }
            let log_determinant = tensors.get("log_determinant", &[1])?[0];
            whitening.rotation = Some(Rotation { matrix, kept, log_determinant });
        }
        Ok(whitening)
    }
}

impl Whitened {
    pub fn select(&self, rows: &[usize]) -> Self {
        let rest = rows.iter().map(|&row| self.rest[row]).collect();
        Self { kept: self.kept.select(Axis(0), rows), rest }
    }

    /// Each sample's kept directions, and the rest of its log p.
    pub fn samples(&self) -> impl Iterator<Item = (&[f32], f32)> {
        let kept = self.kept.as_slice().expect("the layout is standard");
        kept.chunks_exact(self.kept.ncols()).zip(self.rest.iter().copied())
    }

    /// log p under the Gaussian that the whitening stands for.
    pub fn gaussian_log_p(&self) -> Vec<f32> {
        self.whole(self.samples().map(|(kept, _)| normal_log_p(kept)).collect())
    }

    /// Completes the log p of the kept directions. An overflow on an absurd value makes it the rarest
    /// there is, not a missing one.
    pub fn whole(&self, mut log_p: Vec<f32>) -> Vec<f32> {
        for (log_p, rest) in log_p.iter_mut().zip(&self.rest) {
            *log_p = if log_p.is_finite() { (*log_p + rest).max(f32::MIN) } else { f32::MIN };
        }
        log_p
    }
}

pub(super) fn normal_log_p(z: &[f32]) -> f32 {
    -0.5 * (z.iter().map(|z| z * z).sum::<f32>() + z.len() as f32 * TAU.ln())
}
