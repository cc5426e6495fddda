//! Finds a whitening from a sample.

use faer::linalg::matmul::triangular::BlockStructure::{Rectangular, TriangularLower};
use faer::linalg::matmul::triangular::matmul;
use faer::{Accum, Mat, Par, Side};
use ndarray::{Array2, ArrayView2, Axis, s};

use super::leading::{Leading, WIDE, WIDE_ROWS};
use super::rotation::Remainder;
use super::{MIN_VARIANCE, Rotation, Whitening};
use crate::density::{FEW_FEATURES, outside_tail};
use crate::job::Progress;
use crate::{Error, Result};

const MAX_KEPT: usize = 32;
/// A direction holds signal if its variance is this many times the noise floor.
const SIGNAL_OVER_NOISE: f64 = 1.3;
/// Noise directions are scored as if they had this many times their variance. At face value their
/// chance fluctuations, summed over many directions, fill the tail; a real event still stands out.
const NOISE_ALLOWANCE: f64 = 8.0;
/// The share of the samples, the worst fitting, that a robust whitening leaves out.
const OUTLYING: f32 = 0.005;
/// Counts don't go below zero by more than this many times their noise. Stokes V does.
const LOWEST_COUNT: f32 = -4.0;

/// The principal components of features that are scaled to equal noise.
struct Components {
    standard: Whitening,
    /// Per standardised feature, 1 over what the others can't predict of it.
    per_noise: Vec<f64>,
    /// Falling. Wide spectra have only the leading ones.
    variances: Vec<f64>,
    axes: Mat<f64>,
    /// How many stand above the noise floor.
    signal: usize,
}

impl Whitening {
    /// Only standardises. A spread of 0 becomes 1.
    pub fn standardising(rows: ArrayView2<f32>) -> Self {
        let mean = column_means(rows, |value, _| value);
        let variance = column_means(rows, |value, column| (value - mean[column]).powi(2));
        let spread = variance.iter().map(|variance| variance.sqrt() as f32);
        Self {
            gain: None,
            mean: mean.iter().map(|&mean| mean as f32).collect(),
            spread: spread.map(|spread| if spread.is_normal() { spread } else { 1.0 }).collect(),
            rotation: None,
        }
    }

    /// Every direction of every row.
    pub fn plain(rows: ArrayView2<f32>) -> Result<Self> {
        Ok(Components::all_of(rows)?.keeping(rows.ncols(), 1.0))
    }

    /// The same with no flow to follow, which needs only the leading directions of wide spectra.
    pub fn for_gaussian(rows: ArrayView2<f32>) -> Result<Self> {
        if rows.ncols() <= WIDE {
            return Self::plain(rows);
        }
        // Among fewer rows than features a rare one becomes a component, noise and all, and looks common.
        let rows = thinned(rows);
        let components = Components::of(Components::of(rows)?.bulk_of(rows)?.view())?;
        Ok(components.keeping(components.variances.len(), 1.0))
    }

    /// Evens out the noise, and sets its directions aside. It goes by the bulk of the rows, so that
    /// neither a rare family nor one wild value bends the axes.
    pub fn robust(rows: ArrayView2<f32>, progress: &Progress) -> Result<Self> {
        let rows = thinned(rows);
        let bulk_by = |components: &Components| progress.check().and(components.bulk_of(rows));
        let linear = Components::of(bulk_by(&Components::of(rows)?)?.view())?;
        let bulk = bulk_by(&linear)?;
        let gain = (rows.ncols() > FEW_FEATURES).then(|| linear.gains(bulk.view()));
        // Scaled by the spread, so that values in any unit stay far from the cut.
        let unit = linear.standard.spread;
        let scaling = Self { gain, mean: vec![0.0; unit.len()], spread: unit, rotation: None };
        let components = Components::of(scaling.apply(bulk.view()).kept.view())?;
        let mut whitening = components.keeping(components.signal, NOISE_ALLOWANCE);
        for values in [&mut whitening.mean, &mut whitening.spread] {
            values.iter_mut().zip(&scaling.spread).for_each(|(value, unit)| *value *= unit);
        }
        Ok(Self { gain: scaling.gain, ..whitening })
    }

    /// The lower triangle of the mean of z zᵀ over the standardised rows.
    fn second_moments(&self, rows: ArrayView2<f32>) -> Mat<f64> {
        let (size, weight) = (self.features(), 1.0 / rows.nrows() as f64);
        let mut moments = Mat::zeros(size, size);
        for chunk in rows.axis_chunks_iter(Axis(0), 1024) {
            let z = Mat::from_fn(size, chunk.nrows(), |i, row| {
                (f64::from(chunk[(row, i)]) - f64::from(self.mean[i])) / f64::from(self.spread[i])
            });
            let (sums, turned) = (&mut moments, z.transpose());
            matmul(
                sums,
                TriangularLower,
                Accum::Add,
                &z,
                Rectangular,
                turned,
                Rectangular,
                weight,
                Par::Seq,
            );
        }
        moments
    }
}

impl Components {
    fn of(rows: ArrayView2<f32>) -> Result<Self> {
        if rows.ncols() <= WIDE {
            return Self::all_of(rows);
        }
        let standard = Whitening::standardising(rows);
        let Leading { per_noise, variances, axes, rows: count } = Leading::of(rows, &standard)?;
        let signal = signal_directions(&variances, 1.0, rows.ncols() as f64 / count as f64);
        Ok(Self { standard, per_noise, variances, axes, signal })
    }

    fn all_of(rows: ArrayView2<f32>) -> Result<Self> {
        let standard = Whitening::standardising(rows);
        let size = rows.ncols();
        let correlation = standard.second_moments(rows);
        // What the other features can't predict of a feature is its noise. In units of that noise,
        // the directions without signal all have about the same variance.
        let (variances, axes) = principal_axes(&correlation)?;
        let per_noise: Vec<f64> = (0..size)
            .map(|i| (0..size).map(|j| axes[(i, j)].powi(2) / variances[j]).sum::<f64>().sqrt())
            .collect();
        let floored = |i, j| correlation[(i, j)] + if i == j { MIN_VARIANCE } else { 0.0 };
        let scaled = Mat::from_fn(size, size, |i, j| floored(i, j) * per_noise[i] * per_noise[j]);
        let independent = variances.iter().filter(|&&v| v > 2.0 * MIN_VARIANCE).count().max(1);
        let (variances, axes) = principal_axes(&scaled)?;
        let signal = signal_directions(
            &variances[..independent],
            variances[independent * 3 / 4],
            independent as f64 / rows.nrows() as f64,
        );
        Ok(Self { standard, per_noise, variances, axes, signal })
    }

    /// The whitening that takes all but the first `kept` components for noise, of `allowance` times their
    /// variance.
    fn keeping(&self, kept: usize, allowance: f64) -> Whitening {
        let Self { per_noise, axes, .. } = self;
        let size = per_noise.len();
        let mut variances = self.variances.clone();
        variances[kept..].iter_mut().for_each(|variance| *variance *= allowance);
        let weight = |direction: usize, feature: usize| {
            per_noise[feature] * axes[(feature, direction)] / variances[direction].sqrt()
        };
        if variances.len() < size {
            let (directions, spread) = (variances.len(), allowance.sqrt());
            let matrix = Array2::from_shape_fn((directions, size), |(k, i)| weight(k, i) as f32);
            let back = |i, k: usize| (-axes[(i, k)] * variances[k].sqrt() / spread) as f32;
            let remainder = Remainder {
                scale: per_noise.iter().map(|it| (it / spread) as f32).collect(),
                matrix: (0..size * directions)
                    .map(|at| back(at / directions, at % directions))
                    .collect(),
            };
            variances.resize(size, allowance);
            let rotation = Rotation::new(matrix, kept, self.log_determinant(&variances));
            return Whitening { rotation: Some(rotation.with(remainder)), ..self.standard.clone() };
        }
        // Only the length of the noise matters, so it is turned to where half its weights are 0.
        let noise =
            Mat::from_fn(size - kept, size, |row, feature| weight(kept + row, feature)).qr();
        let matrix = Array2::from_shape_fn((size, size), |(direction, feature)| {
            match direction.checked_sub(kept) {
                None => weight(direction, feature) as f32,
                Some(row) => noise.thin_R()[(row, feature)] as f32,
            }
        });
        let rotation = Some(Rotation::new(matrix, kept, self.log_determinant(&variances)));
        Whitening { rotation, ..self.standard.clone() }
    }

    /// The rows without those that fit worst.
    fn bulk_of(&self, rows: ArrayView2<f32>) -> Result<Array2<f32>> {
        let log_p = self.keeping(self.signal, NOISE_ALLOWANCE).apply(rows).gaussian_log_p();
        let is_bulk = outside_tail(&log_p, OUTLYING);
        let bulk: Vec<_> = (0..rows.nrows()).filter(|&row| is_bulk[row]).collect();
        let values = bulk.iter().flat_map(|&row| rows.row(row).to_vec());
        Ok(Array2::from_shape_vec((bulk.len(), rows.ncols()), values.collect())?)
    }

    fn log_determinant(&self, variances: &[f64]) -> f32 {
        let terms = self
            .per_noise
            .iter()
            .zip(variances)
            .map(|(it, variance)| it.ln() - 0.5 * variance.ln());
        terms.sum::<f64>() as f32
    }

    /// 1 over the noise of each feature that looks like counts, and 0 for the others.
    fn gains(&self, rows: ArrayView2<f32>) -> Vec<f32> {
        let gains = self.per_noise.iter().zip(&self.standard.spread);
        let gains: Vec<_> = gains.map(|(&per_noise, spread)| per_noise as f32 / spread).collect();
        let negative = column_means(rows, |value, column| {
            f64::from(u8::from(value as f32 * gains[column] < LOWEST_COUNT))
        });
        let is_counts = |gain: f32, negative: f64| gain.is_finite() && negative < 0.01;
        let gains = gains.iter().zip(negative);
        gains.map(|(&gain, negative)| if is_counts(gain, negative) { gain } else { 0.0 }).collect()
    }
}

fn thinned(rows: ArrayView2<f32>) -> ArrayView2<f32> {
    let enough = if rows.ncols() > WIDE { WIDE_ROWS } else { 30_000.max(100 * rows.ncols()) };
    rows.slice_move(s![..;(rows.nrows() / enough).max(1), ..])
}

fn column_means(rows: ArrayView2<f32>, term: impl Fn(f64, usize) -> f64) -> Vec<f64> {
    let mut sums = vec![0.0; rows.ncols()];
    for row in rows.outer_iter() {
        let row = row.as_standard_layout();
        for (column, (sum, &value)) in
            sums.iter_mut().zip(row.as_slice().unwrap_or_default()).enumerate()
        {
            *sum += term(value.into(), column);
        }
    }
    sums.into_iter().map(|sum| sum / rows.nrows() as f64).collect()
}

/// Variances, falling, and their directions as columns.
fn principal_axes(moments: &Mat<f64>) -> Result<(Vec<f64>, Mat<f64>)> {
    let eigen = moments
        .self_adjoint_eigen(Side::Lower)
        .map_err(|cause| Error::Bug(format!("no principal components: {cause:?}")))?;
    let variances = eigen.S().column_vector().iter().rev().map(|v| v.max(MIN_VARIANCE));
    Ok((variances.collect(), eigen.U().reverse_cols().to_owned()))
}

/// How many of the falling `variances` stand above the noise floor.
fn signal_directions(variances: &[f64], noise: f64, directions_per_sample: f64) -> usize {
    // Sampling alone spreads equal variances up to this factor (Marchenko and Pastur).
    let floor = noise * (1.0 + directions_per_sample.sqrt()).powi(2) * SIGNAL_OVER_NOISE;
    let above = variances.iter().take_while(|&&variance| variance > floor).count();
    above.clamp(FEW_FEATURES, MAX_KEPT).min(variances.len())
}
