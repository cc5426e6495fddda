//! One pixel among the others: what sets it apart, and which are most like it.

use ndarray::{Array2, ArrayView1, ArrayView2};
use parking_lot::Mutex;

use crate::data::{Cube, Pixel};
use crate::features::keep_shape;
use crate::job::Progress;
use crate::rare::scan::Scan;
use crate::rare::tail::families::{Profile, distance, thinned};
use crate::{Error, Result};

/// The ordinary samples kept for comparison hold about this many values, and rows.
const ORDINARY_VALUES: usize = 4 << 20;
const ORDINARY_ROWS: usize = 30_000;
const MOST_DRAWN_PER_KEPT: usize = 32;
/// Everything but this rarest share is ordinary.
const NOT_ORDINARY: f64 = 0.02;
const NEIGHBOURS: usize = 40;
/// From a Gaussian's 5th percentile to its 95th.
const DEVIATIONS_IN_90_PERCENT: f32 = 3.29;

/// Samples that the model finds common, drawn from all over the map.
pub struct Ordinary {
    rows: Array2<f32>,
    spread: Vec<f32>,
}

/// A pixel's sample beside the ordinary ones that come closest to it.
pub struct Explanation {
    pub sample: Vec<f32>,
    pub expected: Profile,
    /// What those are, for a legend.
    pub others: &'static str,
}

impl Ordinary {
    pub fn draw(cube: &Cube, scan: &Scan, progress: &Progress) -> Result<Self> {
        let (map, features) = (&scan.map, &scan.model.features);
        let wanted = ORDINARY_ROWS.min(ORDINARY_VALUES / features.count());
        // Where few pixels are scored, more are drawn to find as many.
        let drawn = wanted * (map.extent.pixels() / map.scored()).min(MOST_DRAWN_PER_KEPT);
        let (reader, numbers) = scan.reader(cube).spread(drawn, 0);
        let (least, mut pixels) = (map.quantile(NOT_ORDINARY), Vec::new());
        for number in numbers {
            pixels.extend((map.at(map.extent.pixel(number))? >= least).then_some(number));
        }
        if pixels.is_empty() {
            return Err(Error::invalid("too few pixels are scored to say what is ordinary."));
        }
        let rows = reader.gather(&thinned(&pixels, 2 * wanted), progress)?;
        let spread = Profile::of(&rows, &Vec::from_iter(0..rows.nrows())).spread;
        Ok(Self {
            rows,
            spread: spread.into_iter().map(|spread| spread.max(f32::MIN_POSITIVE)).collect(),
        })
    }

    pub fn explain(&self, cube: &Cube, scan: &Scan, pixel: Pixel) -> Result<Explanation> {
        let sample = sample_at(cube, scan, pixel)?;
        // Absolute differences, so that the features that are odd don't choose the neighbours.
        let gap = |row: ArrayView1<f32>| -> f32 {
            row.iter()
                .zip(&sample)
                .zip(&self.spread)
                .map(|((a, b), spread)| (a - b).abs() / spread)
                .sum()
        };
        let gaps: Vec<_> = self.rows.outer_iter().map(gap).collect();
        let mut nearest = Vec::from_iter(0..gaps.len());
        nearest.sort_by(|&a, &b| gaps[a].total_cmp(&gaps[b]));
        nearest.truncate(NEIGHBOURS);
        let expected = Profile::of(&self.rows, &nearest);
        Ok(Explanation { sample, expected, others: "Closest ordinary pixels" })
    }
}

impl Explanation {
    /// Where the closest can't be searched for. `levels` are each feature's 5th, 50th and 95th
    /// percentiles among the others.
    pub fn beside(sample: Vec<f32>, others: &'static str, levels: ArrayView2<f32>) -> Self {
        let spread = (&levels.row(2) - &levels.row(0)) / DEVIATIONS_IN_90_PERCENT;
        let expected = Profile { mean: levels.row(1).to_vec(), spread: spread.to_vec() };
        Self { sample, expected, others }
    }

    /// For each feature, how many of the neighbours' standard deviations it is from their mean.
    pub fn deviations(&self) -> Vec<f32> {
        let Profile { mean, spread } = &self.expected;
        // Whole-number data can agree exactly, and must not make a small difference infinite.
        let least = 0.2 * spread.iter().sum::<f32>() / spread.len() as f32 + f32::MIN_POSITIVE;
        let features = self.sample.iter().zip(mean).zip(spread);
        features.map(|((value, mean), spread)| (value - mean) / spread.max(least)).collect()
    }

    /// The features by falling deviation.
    pub fn ranked(&self) -> Vec<(usize, f32)> {
        let mut ranked: Vec<_> = self.deviations().into_iter().enumerate().collect();
        ranked.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        ranked
    }
}

/// The `count` other pixels whose samples are closest in shape, each with that distance.
pub fn most_like(
    cube: &Cube,
    scan: &Scan,
    pixel: Pixel,
    count: usize,
    progress: &Progress,
) -> Result<Vec<(Pixel, f32)>> {
    let (reader, map) = (scan.reader(cube), &scan.map);
    let mut shape = sample_at(cube, scan, pixel)?;
    keep_shape(&mut shape);
    progress.begin("Searching", reader.bounds().count())?;
    let closest = Mutex::new(Vec::<(Pixel, f32)>::new());
    let found = || closest.lock();
    reader.sweep(reader.bounds(), |pixels, mut rows| {
        let bar = found().get(count.saturating_sub(1)).map_or(f32::MAX, |&(_, gap)| gap);
        let compare = |(&other, row): (&Pixel, ndarray::ArrayViewMut1<f32>)| {
            let row = row.into_slice()?;
            keep_shape(row);
            let gap = distance((&*row).into(), (&shape).into());
            (gap <= bar && other != map.on_grid(pixel)).then_some((other, gap))
        };
        let near: Vec<_> = pixels.iter().zip(rows.outer_iter_mut()).filter_map(compare).collect();
        let mut found = found();
        found.extend(near);
        found.sort_by(|a, b| {
            a.1.total_cmp(&b.1).then(map.extent.index(a.0).cmp(&map.extent.index(b.0)))
        });
        found.truncate(count);
        progress.advance(pixels.len())
    })?;
    Ok(closest.into_inner())
}

fn sample_at(cube: &Cube, scan: &Scan, pixel: Pixel) -> Result<Vec<f32>> {
    if pixel.t >= cube.extent().frames || scan.map.at(pixel)?.is_nan() {
        let Pixel { x, y, t } = pixel;
        return Err(Error::invalid(format!(
            "x {x}, y {y}, t {t} was not scored: it is outside the map, on its border, or lacks a value."
        )));
    }
    let index = scan.map.extent.index(scan.map.on_grid(pixel));
    Ok(scan.reader(cube).gather(&[index], &Progress::default())?.into_iter().collect())
}
