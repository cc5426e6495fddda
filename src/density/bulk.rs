//! Gaussians of the bulk of the samples, for finding families that are too large to be rare to a flow.
//! A flow learns whatever it is shown; a Gaussian that leaves out its worst samples can't.

use faer::{Mat, Side};
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::whitening::{Whitened, Whitening};
use super::{Density, FEW_FEATURES, Tensor, Tensors, outside_tail};
use crate::rank::quantile;
use crate::simd::{Arch, Buffer, Left, Product, Rows, RowsMut, Start, TILE};
use crate::{Error, Result};

/// One Gaussian would call the whole umbra odd, so each class of brightness has its own.
const MAX_CLASSES: usize = 6;
const ROWS_PER_DIRECTION: usize = 100;
const FITTED_ROWS: usize = 36_000;
/// Each is fitted without these shares of its samples in turn. The first are large, since all of a
/// family may be in one class.
const LEFT_OUT: [f32; 8] = [0.25, 0.25, 0.25, 0.05, 0.05, 0.05, 0.05, 0.05];
/// And never with those whose squared distance is this many times the median's.
const FAR: f32 = 20.0;
const LEAST_VARIANCE: f64 = 1e-6;

/// It works on the whitening of the flows that it goes with.
pub struct Bulk {
    /// Between the classes, along the first direction.
    edges: Vec<f32>,
    classes: Vec<Class>,
}

struct Class {
    mean: Vec<f32>,
    /// Makes the deviations a standard normal.
    matrix: Vec<f32>,
}

impl Bulk {
    /// `None` where there are too few features for a sample to have a shape.
    pub fn fit(flows: &dyn Density, rows: ArrayView2<f32>) -> Option<Self> {
        let whitening = flows.whitening().filter(|it| it.features() > FEW_FEATURES)?;
        let rows = rows.slice(s![..;rows.nrows().div_ceil(FITTED_ROWS), ..]);
        let points = points(whitening, &whitening.apply(rows));
        let count = (points.nrows() / (ROWS_PER_DIRECTION * points.ncols())).clamp(1, MAX_CLASSES);
        let mut order = Vec::from_iter(0..points.nrows());
        order.sort_by(|&a, &b| points[(a, 0)].total_cmp(&points[(b, 0)]));
        let parts: Vec<_> = order.chunks(order.len().div_ceil(count)).collect();
        let edges = parts[1..].iter().map(|part| points[(part[0], 0)]).collect();
        let classes = parts.par_iter().map(|part| Class::trimmed(&points.select(Axis(0), part)));
        Some(Self { edges, classes: classes.collect::<Option<_>>()? })
    }

    /// Minus half the squared distance from its class, for each of `rows`.
    pub fn scores(&self, flows: &dyn Density, rows: ArrayView2<f32>) -> Vec<f32> {
        let Some(whitening) = flows.whitening() else { return vec![0.0; rows.nrows()] };
        let (points, mut members) =
            (points(whitening, &whitening.apply(rows)), vec![Vec::new(); self.classes.len()]);
        for (row, brightness) in points.column(0).iter().enumerate() {
            members[self.edges.partition_point(|edge| edge <= brightness)].push(row);
        }
        let mut scores = vec![0.0; rows.nrows()];
        for (class, rows) in self.classes.iter().zip(members) {
            rows.iter()
                .zip(class.scores(&points, &rows))
                .for_each(|(&row, score)| scores[row] = score);
        }
        scores
    }

    pub fn tensors(&self) -> Tensors {
        let mut tensors = Tensors::default();
        tensors.insert("edges", Tensor::list(self.edges.clone()));
        for (index, Class { mean, matrix }) in self.classes.iter().enumerate() {
            tensors.insert(format!("mean{index}"), Tensor::list(mean.clone()));
            tensors.insert(
                format!("matrix{index}"),
                Tensor { shape: vec![mean.len(); 2], values: matrix.clone() },
            );
        }
        tensors
    }

    pub fn from_tensors(flows: &dyn Density, tensors: &Tensors) -> Result<Self> {
        let whitening =
            flows.whitening().ok_or_else(|| Error::invalid("the model has no flows"))?;
        let (size, edges) = (directions(whitening), tensors.any_shape("edges")?.values.clone());
        let class = |index| {
            let mean = tensors.get(&format!("mean{index}"), &[size])?.to_vec();
            Ok(Class { mean, matrix: tensors.get(&format!("matrix{index}"), &[size; 2])?.to_vec() })
        };
        Ok(Self { classes: (0..=edges.len()).map(class).collect::<Result<_>>()?, edges })
    }
}

fn directions(whitening: &Whitening) -> usize {
    whitening.kept() + usize::from(whitening.kept() < whitening.features())
}

/// The kept directions, and the size of the others. Its square's cube root is nearly normal.
fn points(whitening: &Whitening, data: &Whitened) -> Array2<f32> {
    let (size, mut values) = (directions(whitening), Vec::new());
    for (kept, rest) in data.samples() {
        values.extend(kept);
        values.extend((size > kept.len()).then(|| whitening.squared_noise(rest).cbrt()));
    }
    Array2::from_shape_vec((data.rest.len(), size), values).expect("sized above")
}

impl Class {
    fn trimmed(points: &Array2<f32>) -> Option<Self> {
        let all = Vec::from_iter(0..points.nrows());
        // The whitening knows the wildest already, and they would leave nothing of a first fit.
        let near = Vec::from_iter(
            points.outer_iter().map(|point| -point.slice(s![1..]).dot(&point.slice(s![1..]))),
        );
        let mut class = Self::of(points, &outside_tail(&near, LEFT_OUT[0]))?;
        for share in LEFT_OUT {
            let scores = class.scores(points, &all);
            let far = FAR * quantile(scores.iter().copied(), 0.5);
            let are_used = outside_tail(&scores, share).into_iter().zip(&scores);
            class = Self::of(points, &Vec::from_iter(are_used.map(|(is, &it)| is && it >= far)))?;
        }
        Some(class)
    }

    fn of(points: &Array2<f32>, are_used: &[bool]) -> Option<Self> {
        let used = Vec::from_iter((0..points.nrows()).filter(|&row| are_used[row]));
        let (size, count) = (points.ncols(), used.len() as f64);
        let mean_at =
            |at| used.iter().map(|&row| f64::from(points[(row, at)])).sum::<f64>() / count;
        let mean = Vec::from_iter((0..size).map(mean_at));
        let offsets =
            Mat::from_fn(size, used.len(), |at, row| f64::from(points[(used[row], at)]) - mean[at]);
        let covariance = &offsets * offsets.transpose() / count
            + LEAST_VARIANCE * Mat::<f64>::identity(size, size);
        let mut turn = Mat::<f64>::identity(size, size);
        covariance.llt(Side::Lower).ok()?.L().solve_lower_triangular_in_place(turn.as_mut());
        // A class is a narrow slice of the brightness, which is to count by the spread of all.
        turn[(0, 0)] = 1.0;
        let matrix = (0..size * size).map(|index| turn[(index / size, index % size)] as f32);
        Some(Self {
            mean: mean.into_iter().map(|mean| mean as f32).collect(),
            matrix: matrix.collect(),
        })
    }

    fn scores(&self, points: &Array2<f32>, rows: &[usize]) -> Vec<f32> {
        let (size, arch) = (self.mean.len(), Arch::new());
        let ([mut tile, mut turned], mut scores) =
            ([(); 2].map(|()| Buffer::zeros(size * TILE)), Vec::new());
        for rows in rows.chunks(TILE) {
            super::tiles::load(rows.iter().map(|&row| points.row(row)), &mut tile);
            for (lanes, mean) in tile.chunks_mut(TILE).zip(&self.mean) {
                lanes.iter_mut().for_each(|value| *value -= mean);
            }
            let (left, right) = (Left::rows(&self.matrix, size), Rows(&tile, TILE));
            let product = Product { left, right, rows: size, depth: size, columns: TILE };
            product.write(arch, Start::Zero, RowsMut(&mut turned, TILE));
            let mut sums = [0.0; TILE];
            super::tiles::add_products(arch, &turned, &turned, -0.5, &mut sums);
            scores.extend(sums[..rows.len()].iter().map(|sum| sum.max(f32::MIN)));
        }
        scores
    }
}
