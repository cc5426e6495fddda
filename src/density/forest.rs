//! Isolation Forest (Liu, Ting and Zhou 2008), with scikit-learn's defaults and the sign of its
//! `score_samples`. The score, from −1 to 0, stands in for log p but is no density.

use std::f64::consts::EULER_GAMMA;

use ndarray::ArrayView2;
use rand::seq::{SliceRandom, index};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;

use super::training::Generator;
use super::{Density, MAX_FEATURES, Tensor, Tensors};
use crate::simd::TILE;
use crate::{Error, Result};

const TREES: usize = 100;
const SAMPLES_PER_TREE: usize = 256;
const MAX_DEPTH: u32 = SAMPLES_PER_TREE.ilog2();
const LEAVES: usize = 1 << MAX_DEPTH;

pub struct Forest {
    features: usize,
    trees: Vec<Tree>,
}

/// A complete tree, so that scoring has no branches: node n has children 2n and 2n + 1, from node 1.
/// A leaf higher up gives its length to every leaf below it.
struct Tree {
    feature: [u16; LEAVES],
    threshold: [f32; LEAVES],
    /// Over that of an average sample.
    path_length: [f32; LEAVES],
}

/// The mean depth of a search that fails, in a binary tree of `samples`.
fn mean_path_length(samples: usize) -> f64 {
    match samples as f64 {
        ..2.0 => 0.0,
        2.0 => 1.0,
        n => 2.0 * ((n - 1.0).ln() + EULER_GAMMA - (n - 1.0) / n),
    }
}

impl Tree {
    fn grow(rows: ArrayView2<f32>, rng: &mut Generator) -> Self {
        let mut tree =
            Self { feature: [0; LEAVES], threshold: [0.0; LEAVES], path_length: [0.0; LEAVES] };
        let sample = index::sample(rng, rows.nrows(), SAMPLES_PER_TREE.min(rows.nrows()));
        let usual_length = mean_path_length(sample.len());
        let mut open = vec![(1usize, sample.into_vec())];
        while let Some((node, members)) = open.pop() {
            let depth = node.ilog2();
            match (depth < MAX_DEPTH).then(|| random_cut(rows, &members, rng)).flatten() {
                Some((feature, threshold)) => {
                    (tree.feature[node], tree.threshold[node]) = (feature as u16, threshold);
                    let (above, below) =
                        members.iter().partition(|&&row| rows[(row, feature)] > threshold);
                    open.extend([(2 * node, below), (2 * node + 1, above)]);
                }
                None => {
                    let length = f64::from(depth) + mean_path_length(members.len());
                    let leaves = 1 << (MAX_DEPTH - depth);
                    tree.path_length[node * leaves - LEAVES..][..leaves]
                        .fill((length / usual_length) as f32);
                }
            }
        }
        tree
    }
}

/// A feature that differs among the members, and a value within its range.
fn random_cut(
    rows: ArrayView2<f32>,
    members: &[usize],
    rng: &mut Generator,
) -> Option<(usize, f32)> {
    let mut features = Vec::from_iter(0..if members.len() > 1 { rows.ncols() } else { 0 });
    features.shuffle(rng);
    features.into_iter().find_map(|feature| {
        let values = members.iter().map(|&row| rows[(row, feature)]);
        let (low, high) = (values.clone().reduce(f32::min)?, values.reduce(f32::max)?);
        let mut between = || rng.random_range(f64::from(low)..f64::from(high)) as f32;
        (low < high).then(|| (feature, between().min(high.next_down())))
    })
}

impl Forest {
    pub fn fit(rows: ArrayView2<f32>, seed: u64) -> Self {
        let mut rng = Generator::seed_from_u64(seed);
        let trees = (0..TREES).map(|_| Tree::grow(rows, &mut rng)).collect();
        Self { features: rows.ncols(), trees }
    }

    pub fn from_tensors(tensors: &Tensors) -> Result<Self> {
        let features = tensors.get("features", &[1])?[0] as usize;
        let part = |name| Ok::<_, Error>(tensors.get(name, &[TREES, LEAVES])?.as_chunks().0);
        let (feature, threshold, length) =
            (part("feature")?, part("threshold")?, part("path_length")?);
        let is_sound = features <= MAX_FEATURES
            && feature.as_flattened().iter().all(|&feature| (feature as usize) < features)
            && length.as_flattened().iter().all(|&length| length >= 0.0);
        if !is_sound {
            return Err(Error::invalid("the model's trees are damaged"));
        }
        let tree = |index: usize| Tree {
            feature: feature[index].map(|feature| feature as u16),
            threshold: threshold[index],
            path_length: length[index],
        };
        Ok(Self { features, trees: (0..TREES).map(tree).collect() })
    }

    /// Takes the rows down each tree side by side, so that their waits overlap.
    fn score_tile(&self, values: &[f32], scores: &mut [f32]) {
        for tree in &self.trees {
            let mut nodes = [1; TILE];
            for _ in 0..MAX_DEPTH {
                for (node, row) in nodes.iter_mut().zip(values.chunks_exact(self.features)) {
                    let value = row[usize::from(tree.feature[*node % LEAVES])];
                    *node = 2 * *node + usize::from(value > tree.threshold[*node % LEAVES]);
                }
            }
            for (total, node) in scores.iter_mut().zip(nodes) {
                *total += tree.path_length[node % LEAVES];
            }
        }
        scores.iter_mut().for_each(|total| *total = -(-*total / TREES as f32).exp2());
    }
}

impl Density for Forest {
    fn features(&self) -> usize {
        self.features
    }

    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32> {
        let mut scores = vec![0.0; rows.nrows()];
        let rows = rows.as_standard_layout();
        let values = rows.as_slice().expect("the layout is standard");
        let tiles = values.par_chunks(TILE * self.features).zip(scores.par_chunks_mut(TILE));
        tiles.for_each(|(values, scores)| self.score_tile(values, scores));
        scores
    }

    fn tensors(&self) -> Tensors {
        let part = |of_tree: fn(&Tree) -> [f32; LEAVES]| Tensor {
            shape: vec![TREES, LEAVES],
            values: self.trees.iter().flat_map(of_tree).collect(),
        };
        let mut tensors = Tensors::default();
        tensors.insert("features", Tensor::list([self.features as f32]));
        tensors.insert("feature", part(|tree| tree.feature.map(f32::from)));
        tensors.insert("threshold", part(|tree| tree.threshold));
        tensors.insert("path_length", part(|tree| tree.path_length));
        tensors
    }

    fn describe(&self) -> String {
        super::on_features("an isolation forest", self.features)
    }
}
