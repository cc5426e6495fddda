//! The step before a flow: even out photon noise, standardise each feature, rotate to principal
//! components, and set aside those that hold only noise. Each part but the standardising is optional.
//!
//! Densities are those of the standardised features, so they don't depend on the data's unit.

mod fit;
mod leading;
mod rotation;

use std::f32::consts::TAU;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

pub use self::leading::WIDE;
use self::rotation::Rotation;
use super::tiles::{self, Row};
use super::{Tensor, Tensors};
use crate::simd::{Arch, Buffer, Lanes, RowsMut, TILE, kernel, write_as_columns};
use crate::{Error, Result};

/// The least variance of any direction of the standardised features. Constant and duplicated
/// features have none, and would otherwise be scaled to infinity.
const MIN_VARIANCE: f64 = 1e-7;
/// Standardised values are cut here, so that their squares stay finite all through a flow.
const MAX_STANDARDISED: f32 = 1e9;

#[derive(Clone)]
pub struct Whitening {
    /// Per feature: values stay linear up to 1 / gain and go as a square root beyond, which makes
    /// photon noise the same at every brightness. A gain of 0 changes nothing.
    gain: Option<Vec<f32>>,
    mean: Vec<f32>,
    spread: Vec<f32>,
    rotation: Option<Rotation>,
}

pub struct Whitened {
    /// Samples × kept directions.
    pub kept: Array2<f32>,
    /// Each sample's log p, less that of its kept directions.
    pub rest: Vec<f32>,
}

impl Whitening {
    pub fn features(&self) -> usize {
        self.mean.len()
    }

    pub fn kept(&self) -> usize {
        self.rotation.as_ref().map_or(self.features(), |rotation| rotation.kept)
    }

    pub fn takes_roots(&self) -> bool {
        self.gain.iter().flatten().any(|&gain| gain > 0.0)
    }

    /// The mean row, in the features' own units.
    pub fn centre(&self) -> Vec<f32> {
        self.mean.iter().enumerate().map(|(feature, &root)| self.undo_root(feature, root)).collect()
    }

    /// What that would be for these rows, whose missing values are passed over.
    pub fn centre_of(&self, rows: &Array2<f32>) -> Vec<f32> {
        let of_feature = |(feature, values): (usize, ArrayView1<f32>)| {
            let root = |&x: &f32| 2.0 * x / ((x.abs() * self.gain_of(feature) + 1.0).sqrt() + 1.0);
            let roots = values.iter().map(root).filter(|root| root.is_finite()).map(f64::from);
            self.undo_root(feature, Array1::from_iter(roots).mean().unwrap_or(f64::NAN) as f32)
        };
        rows.columns().into_iter().enumerate().map(of_feature).collect()
    }

    fn gain_of(&self, feature: usize) -> f32 {
        self.gain.as_ref().map_or(0.0, |gain| gain[feature])
    }

    fn undo_root(&self, feature: usize, root: f32) -> f32 {
        root * (1.0 + 0.25 * self.gain_of(feature) * root.abs())
    }

    /// The squared length of the directions that are not kept, from their log p.
    pub(super) fn squared_noise(&self, rest: f32) -> f32 {
        let constant = 0.5 * TAU.ln() * (self.features() - self.kept()) as f32;
        let at_zero = self.rotation.as_ref().map_or(0.0, |it| it.log_determinant) - constant;
        (2.0 * (at_zero - rest)).clamp(0.0, f32::MAX)
    }

    pub fn apply(&self, rows: ArrayView2<f32>) -> Whitened {
        if rows.ncols() > 1 && rows.strides()[1] != 1 && !rows.is_empty() {
            return self.apply(rows.as_standard_layout().view());
        }
        if self.gain.is_none() && self.rotation.is_none() {
            return self.standardised(rows);
        }
        let (kept, arch) = (self.kept(), Arch::new());
        let (mut leading, mut rest) = (vec![0.0; rows.nrows() * kept], vec![0.0; rows.nrows()]);
        let outputs = leading.par_chunks_mut(TILE * kept).zip(rest.par_chunks_mut(TILE));
        outputs.enumerate().for_each_init(
            || [(); 2].map(|()| Buffer::zeros(self.features() * TILE)),
            |[tile, rotated], (index, (leading, rest))| {
                let rows = rows.slice(s![index * TILE..index * TILE + rest.len(), ..]);
                tiles::load(rows.outer_iter(), tile);
                standardise(arch, self, tile.as_chunks_mut().0);
                if let Some(rotation) = &self.rotation {
                    rest.copy_from_slice(&rotation.apply(arch, tile, rotated)[..rest.len()]);
                    std::mem::swap(tile, rotated);
                }
                let directions = tile.chunks(TILE).take(kept).map(|row| &row[..rest.len()]);
                write_as_columns(arch, &Vec::from_iter(directions), RowsMut(leading, kept));
            },
        );
        let kept = Array2::from_shape_vec((rows.nrows(), kept), leading).expect("sized above");
        Whitened { kept, rest }
    }

    /// With nothing else to do, it needs no tiles.
    fn standardised(&self, rows: ArrayView2<f32>) -> Whitened {
        let mut values = Vec::with_capacity(rows.len());
        for row in rows.outer_iter().filter_map(|row| row.to_slice()) {
            let z = row
                .iter()
                .zip(&self.mean)
                .zip(&self.spread)
                .map(|((x, mean), spread)| (x - mean) / spread);
            values.extend(z.map(|z| z.clamp(-MAX_STANDARDISED, MAX_STANDARDISED)));
        }
        let kept = Array2::from_shape_vec(rows.dim(), values).expect("sized above");
        Whitened { kept, rest: vec![0.0; rows.nrows()] }
    }

    pub fn to_tensors(&self) -> Tensors {
        let mut tensors = Tensors::default();
        if let Some(gain) = &self.gain {
            tensors.insert("gain", Tensor::list(gain.clone()));
        }
        tensors.insert("mean", Tensor::list(self.mean.clone()));
        tensors.insert("spread", Tensor::list(self.spread.clone()));
        if let Some(rotation) = &self.rotation {
            rotation.add_to(&mut tensors);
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
        let rotation = rotated.then(|| Rotation::from_tensors(tensors, size, kept)).transpose()?;
        Ok(Self { gain: gain.map(<[f32]>::to_vec), mean, spread, rotation })
    }
}

kernel! {
    fn standardise<'a>(simd, whitening: &'a Whitening, tile: &'a mut [Row]) {
        for (feature, row) in tile.iter_mut().enumerate() {
            let gain = whitening.gain_of(feature);
            for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
                let mut x = Lanes::load(simd, row, at);
                if gain > 0.0 {
                    let root = ((x.abs() * gain).min(x.all(f32::MAX)) + 1.0).sqrt();
                    x = x / (root * 0.5 + 0.5);
                }
                let z = (x - whitening.mean[feature]) / whitening.spread[feature];
                z.max(z.all(-MAX_STANDARDISED)).min(z.all(MAX_STANDARDISED)).store(row, at);
            }
        }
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
