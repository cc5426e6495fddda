//! The leading components of wide spectra, in a time that grows only as fast as their width.

use faer::linalg::matmul::matmul;
use faer::{Accum, Mat, MatRef, Par, Side};
use ndarray::{ArrayView2, s};

use super::{MIN_VARIANCE, Whitening};
use crate::{Error, Result};

/// Of more features than this, only the leading components are found.
pub const WIDE: usize = 512;
pub const LEADING: usize = 48;
/// They are found from about this many rows.
pub const WIDE_ROWS: usize = 2048;
const ROUNDS: usize = 4;

/// Of the standardised features, each divided by its noise.
pub struct Leading {
    pub per_noise: Vec<f64>,
    /// Falling. Those of all other directions are 1.
    pub variances: Vec<f64>,
    pub axes: Mat<f64>,
    pub rows: usize,
}

impl Leading {
    /// A subspace iteration, in which a feature's noise is what the last round left unexplained.
    pub fn of(rows: ArrayView2<f32>, standard: &Whitening) -> Result<Self> {
        let rows = rows.slice(s![..;rows.nrows().div_ceil(WIDE_ROWS), ..]);
        let (count, size) = rows.dim();
        let weight = (count as f64).sqrt().recip();
        let z = Mat::from_fn(size, count, |i, row| {
            let offset = f64::from(rows[(row, i)]) - f64::from(standard.mean[i]);
            weight * offset / f64::from(standard.spread[i])
        });
        let mut totals = vec![0.0; size];
        for column in z.col_iter() {
            totals.iter_mut().zip(column.iter()).for_each(|(total, z)| *total += z * z);
        }
        let mut per_noise = vec![1.0; size];
        let mut loadings = Mat::from_fn(size, LEADING, |i, k| z[(i, k * count / LEADING)]);
        for _ in 0..ROUNDS {
            let weights =
                Mat::from_fn(size, LEADING, |i, k| loadings[(i, k)] * per_noise[i] * per_noise[i]);
            let factors = product(z.transpose(), weights.as_ref()).qr().compute_thin_Q();
            loadings = product(z.as_ref(), factors.as_ref());
            let freedom = 1.0 - LEADING as f64 / count as f64;
            for (i, per_noise) in per_noise.iter_mut().enumerate() {
                let left = (totals[i] - loadings.row(i).squared_norm_l2()) / freedom;
                *per_noise = left.max(MIN_VARIANCE).sqrt().recip();
            }
        }
        let scaled = Mat::from_fn(size, LEADING, |i, k| loadings[(i, k)] * per_noise[i]).qr();
        let small = product(scaled.thin_R(), scaled.thin_R().transpose());
        let eigen = small
            .self_adjoint_eigen(Side::Lower)
            .map_err(|cause| Error::Bug(format!("no leading components: {cause:?}")))?;
        let variances = eigen.S().column_vector().iter().rev().map(|it| it.max(1.0)).collect();
        let axes = product(scaled.compute_thin_Q().as_ref(), eigen.U().reverse_cols());
        Ok(Self { per_noise, variances, axes, rows: count })
    }
}

fn product(left: MatRef<f64>, right: MatRef<f64>) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.ncols());
    matmul(&mut out, Accum::Replace, left, right, 1.0, Par::Seq);
    out
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;

    #[test]
    fn the_leading_components_give_new_rows_nearly_their_true_log_p() {
        let (mut rng, size) = (Xoshiro256PlusPlus::seed_from_u64(1), WIDE + 88);
        let noise = |i: usize| 0.1 + 0.2 * (i % 3) as f32;
        let mut draw = || {
            let mut rows = Array2::zeros((2000, size));
            for mut row in rows.outer_iter_mut() {
                let common: f32 = rng.sample(StandardNormal);
                row.indexed_iter_mut().for_each(|(i, it)| {
                    *it = common + noise(i) * rng.sample::<f32, _>(StandardNormal)
                });
            }
            rows
        };
        let whitening = Whitening::for_gaussian(draw().view()).expect("it can be fitted");
        let log_p = whitening.apply(draw().view()).gaussian_log_p();
        // The entropy of the standardised features, by the determinant of a diagonal and one factor.
        let noises: f32 = (0..size).map(|i| (noise(i) / whitening.spread[i]).ln()).sum();
        let factor = (1.0 + (0..size).map(|i| noise(i).powi(-2)).sum::<f32>()).ln() / 2.0;
        let truth = -(noises + factor + size as f32 * (1.0 + std::f32::consts::TAU.ln()) / 2.0);
        let lost = truth - log_p.iter().sum::<f32>() / log_p.len() as f32;
        assert!((0.0..0.05 * size as f32).contains(&lost), "{lost}");
    }
}
