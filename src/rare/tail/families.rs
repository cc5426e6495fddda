//! k-means on the shapes of the rare samples. On raw ones it would merely sort by brightness.

use std::cmp::Reverse;
use std::collections::HashSet;

use linfa::DatasetBase;
use linfa::traits::{Fit, Predict};
use linfa_clustering::KMeans;
use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::{Error, Result};

/// Centres are fitted on at most about this many values, and every sample is then assigned to one.
const MAX_FITTED_VALUES: usize = 200_000;
/// The suggestion compares every pair of samples, for each number of families up to the most.
const MAX_COMPARED_ROWS: usize = 250;
const MOST_SUGGESTED: usize = 8;
/// With fewer than this to a family, each pixel would be its own.
const ROWS_PER_FAMILY: usize = 3;
/// Of fewer events, the pixels are sorted.
const LEAST_EVENTS: usize = 4;

#[derive(Clone)]
pub struct Family {
    pub pixels: usize,
    /// Of the samples as they were scored.
    pub raw: Profile,
    /// Of their shapes.
    pub normalised: Profile,
}

/// The mean and standard deviation of each feature.
#[derive(Clone)]
pub struct Profile {
    pub mean: Vec<f32>,
    pub spread: Vec<f32>,
}

pub struct Sorted {
    pub family_of: Vec<Option<usize>>,
    /// Largest first. There are fewer than wanted where there are too few rows or different shapes.
    pub families: Vec<Family>,
    pub suggested: usize,
}

/// The rows of the samples that are sorted, and those that decide how.
pub struct Rows {
    sorted: Vec<usize>,
    /// For each of those, the row whose family it takes.
    leaders: Vec<usize>,
    fitted: Vec<usize>,
}

impl Rows {
    /// Each counts alike, and goes by its own shape.
    pub fn each(rows: Vec<usize>) -> Self {
        Self { leaders: rows.clone(), fitted: rows.clone(), sorted: rows }
    }

    /// `events` have their rows rarest first, and go whole by that one. The cores of the first `real`
    /// make the families: by pixels, one large event and the faint skirts of the others would.
    pub fn of_events(events: &[Vec<usize>], real: usize) -> Self {
        if real < LEAST_EVENTS {
            let mut all = events.concat();
            all.sort_unstable();
            return Self::each(all);
        }
        let cores = events[..real].iter().flat_map(|rows| rows.iter().take(ROWS_PER_FAMILY));
        let mut led =
            Vec::from_iter(events.iter().flat_map(|rows| rows.iter().map(|&row| (row, rows[0]))));
        led.sort_unstable();
        let (sorted, leaders) = led.into_iter().unzip();
        Self { sorted, leaders, fitted: cores.copied().collect() }
    }
}

pub fn cluster(
    samples: &Array2<f32>,
    shapes: &Array2<f32>,
    Rows { sorted: rows, leaders, fitted }: &Rows,
    wanted: Option<usize>,
) -> Result<Sorted> {
    let suggested = suggest(shapes, &thinned(fitted, MAX_COMPARED_ROWS))?;
    let count = wanted.unwrap_or(suggested).min(rows.len() / ROWS_PER_FAMILY);
    let labels = k_means(shapes, [fitted, leaders], count, 10)?;
    let mut members = vec![Vec::new(); labels.iter().max().map_or(0, |last| last + 1)];
    labels.iter().zip(rows).for_each(|(&label, &row)| members[label].push(row));
    members.retain(|rows| !rows.is_empty());
    members.sort_by_key(|rows| (Reverse(rows.len()), rows[0]));

    let (mut family_of, mut families) = (vec![None; samples.nrows()], Vec::new());
    for rows in members {
        rows.iter().for_each(|&row| family_of[row] = Some(families.len()));
        let (raw, normalised) = (Profile::of(samples, &rows), Profile::of(shapes, &rows));
        families.push(Family { pixels: rows.len(), raw, normalised });
    }
    Ok(Sorted { family_of, families, suggested })
}

/// At most `most` of them, evenly spread.
pub(crate) fn thinned(rows: &[usize], most: usize) -> Vec<usize> {
    rows.iter().copied().step_by(rows.len().div_ceil(most).max(1)).collect()
}

pub(crate) fn distance(a: ArrayView1<f32>, b: ArrayView1<f32>) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
}

/// The labels of `rows`, by centres that are fitted to `fitted`.
fn k_means(
    shapes: &Array2<f32>,
    [fitted, rows]: [&[usize]; 2],
    wanted: usize,
    tries: usize,
) -> Result<Vec<usize>> {
    let take = |rows: &[usize]| shapes.select(Axis(0), rows).mapv(f64::from);
    let fitted = take(&thinned(fitted, (MAX_FITTED_VALUES / shapes.ncols()).max(1000)));
    let bits = |row: ArrayView1<f64>| row.iter().map(|v| (v + 0.0).to_bits()).collect::<Vec<_>>();
    let count = wanted.min(fitted.outer_iter().map(bits).collect::<HashSet<_>>().len());
    if count < 2 {
        return Ok(vec![0; rows.len()]);
    }
    // linfa's default generator has a fixed seed.
    let centres =
        KMeans::params(count).n_runs(tries).max_n_iterations(100).fit(&DatasetBase::from(fitted));
    let centres = centres.map_err(|cause| Error::Bug(format!("k-means failed: {cause}")))?;
    Ok(rows
        .chunks(4096)
        .flat_map(|rows| -> Array1<usize> { centres.predict(&take(rows)) })
        .collect())
}

/// The number of families with the best mean silhouette, or 1 if none has any to speak of.
fn suggest(shapes: &Array2<f32>, rows: &[usize]) -> Result<usize> {
    let between = |(a, b): (usize, usize)| distance(shapes.row(rows[a]), shapes.row(rows[b]));
    let distances = Array2::from_shape_fn((rows.len(), rows.len()), between);
    let mut best = (0.25, 1);
    for count in 2..=MOST_SUGGESTED.min(rows.len() / ROWS_PER_FAMILY) {
        let labels = k_means(shapes, [rows; 2], count, 3)?;
        let silhouette = |(own, distances): (&usize, ArrayView1<f32>)| {
            let mut sums = vec![(0.0, 0.0); count];
            labels
                .iter()
                .zip(distances)
                .for_each(|(&label, d)| sums[label] = (sums[label].0 + d, sums[label].1 + 1.0));
            let within: f32 = sums[*own].0 / (sums[*own].1 - 1.0);
            let others =
                (0..count).filter(|label| label != own).map(|label| sums[label].0 / sums[label].1);
            let nearest = others.fold(f32::INFINITY, f32::min);
            Some((nearest - within) / nearest.max(within))
                .filter(|score| score.is_finite())
                .unwrap_or(0.0)
        };
        let score = labels.iter().zip(distances.outer_iter()).map(silhouette).sum::<f32>()
            / rows.len() as f32;
        if score > best.0 {
            best = (score, count);
        }
    }
    Ok(best.1)
}

impl Profile {
    pub(crate) fn of(all: &Array2<f32>, rows: &[usize]) -> Self {
        let mean_of = |term: &dyn Fn(Array1<f64>) -> Array1<f64>| {
            let terms = rows.iter().map(|&row| term(all.row(row).mapv(f64::from)));
            terms.fold(Array1::zeros(all.ncols()), |sum: Array1<f64>, row| sum + row)
                / rows.len() as f64
        };
        let mean = mean_of(&|row| row);
        let variance = mean_of(&|row| (row - &mean).mapv(|deviation| deviation * deviation));
        Self {
            mean: mean.iter().map(|&mean| mean as f32).collect(),
            spread: variance.iter().map(|variance| variance.sqrt() as f32).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_suggestion_counts_the_distinct_shapes() {
        for count in [2, 3, 5] {
            let wobble = |row: usize, column: usize| ((row * 31 + column * 17) % 13) as f32 * 0.01;
            let shapes = Array2::from_shape_fn((60, 6), |(row, column)| {
                f32::from(row % count == column) + wobble(row, column)
            });
            let sorted =
                cluster(&shapes, &shapes, &Rows::each(Vec::from_iter(0..60)), None).unwrap();
            assert_eq!((sorted.suggested, sorted.families.len()), (count, count));
            assert!((0..60).all(|row| sorted.family_of[row] == sorted.family_of[row % count]));
        }
    }
}
