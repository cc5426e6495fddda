//! Fills the gaps in a row with what its other values make most likely, by a factor analysis of the
//! sample. A saturated value is at least its bound.

use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Mat, MatMut, Side};
use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::data::saturation::{at_least, lower_bound};
use crate::features::{Features, quantile};

const MAX_FACTORS: usize = 20;
const FITTED_ROWS: usize = 4000;
const FITTED_VALUES: usize = 1 << 21;
const ROUNDS: usize = 12;
/// A feature's noise at the start and at the least, as a share of its spread.
const FIRST_NOISE: f64 = 0.05;
const LEAST_NOISE: f64 = 1e-3;

/// A row is `centre + noise × (loadings × factors + a standard normal)`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gaps {
    centre: Vec<f32>,
    noise: Vec<f32>,
    /// Features × factors.
    loadings: Vec<f32>,
}

/// Finds the factors of rows. Neighbours often lack the same values, so it keeps the last solution.
struct Solver<'a> {
    loadings: &'a [f32],
    /// What a whole row tells of its factors.
    information: Mat<f64>,
    last: Option<(Vec<usize>, Llt<f64>)>,
}

impl Gaps {
    /// `rows` may have gaps themselves.
    pub fn fit(rows: ArrayView2<f32>) -> Self {
        let size = rows.ncols();
        let wanted = FITTED_ROWS.min(FITTED_VALUES / size);
        let rows = rows.slice(s![..;rows.nrows().div_ceil(wanted).max(1), ..]);
        let (centre, spread, mut scaled) = standardised(rows);
        let (count, factors) = (scaled.ncols(), MAX_FACTORS.min(size.div_ceil(2)));
        let missing: Vec<Vec<usize>> = (0..count)
            .map(|row| (0..size).filter(|&at| scaled[(at, row)].is_nan()).collect())
            .collect();
        (0..count).for_each(|row| missing[row].iter().for_each(|&at| scaled[(at, row)] = 0.0));
        let some_row = |factor: usize| (2 * factor + 1) * count / (2 * factors);
        let first = |at, factor| if count == 0 { 0.0 } else { scaled[(at, some_row(factor))] };
        let (mut loadings, mut noise) =
            (Mat::from_fn(size, factors, first), vec![FIRST_NOISE; size]);
        let in_noise = |loadings: &Mat<f64>, noise: &[f64]| {
            let of = |index: usize| {
                loadings[(index / factors, index % factors)] / noise[index / factors]
            };
            Vec::from_iter((0..size * factors).map(|index| of(index) as f32))
        };
        for _ in 0..ROUNDS.min(count) {
            let weights = in_noise(&loadings, &noise);
            let mut solver = Solver::new(&weights, factors);
            for (row, missing) in missing.iter().enumerate().filter(|(_, it)| !it.is_empty()) {
                let mut values = Vec::from_iter((0..size).map(|at| scaled[(at, row)] / noise[at]));
                solver.fill(&mut values, missing);
                missing.iter().for_each(|&at| scaled[(at, row)] = values[at] * noise[at]);
            }
            let Some(better) = improved(&scaled, &loadings, &noise, &solver.information) else {
                break;
            };
            (loadings, noise) = better;
        }
        let loadings = in_noise(&loadings, &noise);
        Self {
            centre,
            noise: noise.iter().zip(spread).map(|(&it, unit)| it as f32 * unit).collect(),
            loadings,
        }
    }

    pub(super) fn fits(&self, features: usize) -> bool {
        let factors = self.loadings.len() / features;
        [self.centre.len(), self.noise.len()] == [features; 2]
            && (1..=MAX_FACTORS).contains(&factors)
            && factors * features == self.loadings.len()
    }

    /// Leaves alone the rows that [can't be scored](is_usable).
    pub fn fill(&self, features: &Features, rows: &mut Array2<f32>) {
        let (size, mut solver) = (self.centre.len(), None);
        for row in rows.as_slice_mut().expect("the layout is standard").chunks_mut(size) {
            if row.iter().fold(true, |all, value| all & !value.is_nan())
                || !is_usable(features, row)
            {
                continue;
            }
            let solver = solver
                .get_or_insert_with(|| Solver::new(&self.loadings, self.loadings.len() / size));
            let missing = Vec::from_iter((0..size).filter(|&at| row[at].is_nan()));
            let scaled =
                |at: usize| f64::from(row[at] - self.centre[at]) / f64::from(self.noise[at]);
            let mut values = Vec::from_iter((0..size).map(scaled));
            solver.fill(&mut values, &missing);
            for at in missing {
                let likeliest = self.centre[at] + self.noise[at] * values[at] as f32;
                row[at] = lower_bound(row[at]).map_or(likeliest, |bound| bound.max(likeliest));
            }
        }
    }

    /// Fills anew the two values of each whole row that the others explain worst. They are not
    /// neighbours, so most of anything as wide as a spectral line is left.
    pub fn refill_oddest(&self, features: &Features, rows: &mut Array2<f32>) {
        let (size, per_plane) = (self.centre.len(), features.per_plane());
        let mut solver = Solver::new(&self.loadings, self.loadings.len() / size);
        for mut row in rows.outer_iter_mut() {
            let scaled = |at: usize| f64::from((row[at] - self.centre[at]) / self.noise[at]);
            let (mut values, mut odd) = (Vec::from_iter((0..size).map(scaled)), Vec::new());
            for _ in 0..2 {
                let Some(factors) = solver.factors(&mut values, &odd) else { break };
                let misfit = |&at: &usize| (values[at] - solver.value(at, &factors)).abs();
                let is_apart = |at: &usize| odd.iter().all(|&it| at.abs_diff(it) > per_plane);
                let worst =
                    (0..size).filter(is_apart).max_by(|a, b| misfit(a).total_cmp(&misfit(b)));
                odd.extend(worst);
            }
            odd.into_iter().for_each(|at| row[at] = f32::NAN);
        }
        self.fill(features, rows);
    }
}

/// At least half of it is known, and something of its own pixel and frame.
pub fn is_usable(features: &Features, row: &[f32]) -> bool {
    let is_known = |value: &&f32| !at_least(**value).is_nan();
    let mut own = row.iter().skip(features.per_plane() / 2).step_by(features.per_plane());
    own.any(|value| is_known(&value)) && 2 * row.iter().filter(is_known).count() >= row.len()
}

/// Each feature's median and spread, and the rows in those units, as columns. Rows that lie far out
/// are drawn in, or one wild value would take a factor.
fn standardised(rows: ArrayView2<f32>) -> (Vec<f32>, Vec<f32>, Mat<f64>) {
    let or = |value: f32, otherwise: f32| if value.is_normal() { value } else { otherwise };
    let columns = || rows.columns().into_iter();
    let centre: Vec<_> =
        columns().map(|column| or(quantile(column.iter().copied(), 0.5), 0.0)).collect();
    let spread = |(column, &centre): (ndarray::ArrayView1<f32>, &f32)| {
        let spread = quantile(column.iter().map(|value| (value - centre).abs()), 0.9);
        or(spread, or(centre.abs(), 1.0))
    };
    let spread: Vec<_> = columns().zip(&centre).map(spread).collect();
    let scaled = |at: usize, row| {
        (f64::from(rows[(row, at)]) - f64::from(centre[at])) / f64::from(spread[at])
    };
    let mut scaled = Mat::from_fn(rows.ncols(), rows.nrows(), scaled);
    let length = |row| {
        scaled.col(row).iter().filter(|it| !it.is_nan()).map(|it| it * it).sum::<f64>().sqrt()
    };
    let lengths = Vec::from_iter((0..rows.nrows()).map(length));
    let longest = f64::from(or(quantile(lengths.iter().map(|&length| length as f32), 0.95), 1.0));
    for (row, length) in lengths.into_iter().enumerate().filter(|&(_, length)| length > longest) {
        scaled.col_mut(row).iter_mut().for_each(|value| *value *= longest / length);
    }
    (centre, spread, scaled)
}

/// One round of expectation and maximisation. Rescaling the factors to unit variance in each makes a
/// dozen rounds do for thousands.
fn improved(
    rows: &Mat<f64>,
    loadings: &Mat<f64>,
    noise: &[f64],
    information: &Mat<f64>,
) -> Option<(Mat<f64>, Vec<f64>)> {
    let ((size, count), doubt) = (rows.shape(), information.llt(Side::Lower).ok()?.inverse());
    let weights = Mat::from_fn(loadings.ncols(), size, |factor, at| {
        loadings[(at, factor)] / noise[at].powi(2)
    });
    let factors = &doubt * weights * rows;
    let moments = &factors * factors.transpose() / count as f64 + doubt;
    let mut turned = &factors * rows.transpose() / count as f64;
    moments.llt(Side::Lower).ok()?.L().solve_lower_triangular_in_place(turned.as_mut());
    let left = |at: usize| {
        rows.row(at).squared_norm_l2() / count as f64 - turned.col(at).squared_norm_l2()
    };
    let noise = (0..size).map(|at| left(at).max(LEAST_NOISE.powi(2)).sqrt()).collect();
    turned.is_all_finite().then(|| (turned.transpose().to_owned(), noise))
}

impl<'a> Solver<'a> {
    fn new(loadings: &'a [f32], factors: usize) -> Self {
        let at = |feature: usize, factor: usize| f64::from(loadings[feature * factors + factor]);
        let matrix = Mat::from_fn(loadings.len() / factors, factors, at);
        let information = matrix.transpose() * &matrix + Mat::<f64>::identity(factors, factors);
        Self { loadings, information, last: None }
    }

    fn loadings_of(&self, feature: usize) -> impl Iterator<Item = f64> + use<'a> {
        let count = self.information.nrows();
        self.loadings[feature * count..][..count].iter().map(|&it| f64::from(it))
    }

    fn value(&self, feature: usize, factors: &[f64]) -> f64 {
        self.loadings_of(feature).zip(factors).map(|(a, b)| a * b).sum()
    }

    fn fill(&mut self, values: &mut [f64], missing: &[usize]) {
        if let Some(factors) = self.factors(values, missing) {
            missing.iter().for_each(|&at| values[at] = self.value(at, &factors));
        }
    }

    /// `values` are in units of their noise. The missing ones become 0.
    fn factors(&mut self, values: &mut [f64], missing: &[usize]) -> Option<Vec<f64>> {
        let count = self.information.nrows();
        missing.iter().for_each(|&at| values[at] = 0.0);
        if self.last.as_ref().is_none_or(|(last, _)| last != missing) {
            let (mut left, of) = (self.information.clone(), |at| self.loadings_of(at));
            for (at, (column, weight)) in
                missing.iter().flat_map(|&at| of(at).enumerate().map(move |it| (at, it)))
            {
                left.col_as_slice_mut(column)
                    .iter_mut()
                    .zip(of(at))
                    .for_each(|(it, other)| *it -= weight * other);
            }
            self.last = left.llt(Side::Lower).ok().map(|solution| (missing.to_vec(), solution));
        }
        let (_, solution) = self.last.as_ref()?;
        let mut factors = vec![0.0; count];
        for (at, value) in values.iter().enumerate() {
            factors
                .iter_mut()
                .zip(self.loadings_of(at))
                .for_each(|(sum, weight)| *sum += weight * value);
        }
        solution.solve_in_place(MatMut::from_column_major_slice_mut(&mut factors, count, 1));
        Some(factors)
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::StandardNormal;

    use super::*;
    use crate::data::saturation::saturated;

    #[test]
    fn gaps_are_filled_to_within_the_noise_though_no_row_is_whole() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut normal = || rng.sample::<f32, _>(StandardNormal);
        let mut truth = Array2::zeros((3000, 40));
        for mut row in truth.outer_iter_mut() {
            let (height, middle) = (300.0 * (0.5 * normal()).exp(), 20.0 + normal());
            let line = |at: usize| height * (-(at as f32 - middle).powi(2) / 18.0).exp();
            row.indexed_iter_mut().for_each(|(at, value)| *value = line(at));
        }
        let mut rows = truth.mapv(|value| value + normal());
        let gap = |row: usize| (row * 7) % 40;
        (0..3000).for_each(|row| rows[(row, gap(row))] = f32::NAN);
        (rows[(0, 30)], rows[(1, 3)]) = (saturated(4096.0), 1e30);
        rows.slice_mut(s![2, ..21]).fill(f32::NAN);
        let features = Features::spectrum([0], &Vec::from_iter(0..40));
        Gaps::fit(rows.view()).fill(&features, &mut rows);
        let errors = (3..3000).map(|row| (rows[(row, gap(row))] - truth[(row, gap(row))]).abs());
        let error = quantile(errors, 0.95);
        assert!(error < 2.0, "{error}");
        assert!(rows[(0, 30)] == 4096.0 && rows[(2, 0)].is_nan());
    }
}
