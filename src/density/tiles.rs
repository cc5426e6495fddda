//! Rows to tiles, which hold a feature per row and a sample per lane, and tiles to log p.

use std::f32::consts::TAU;

use ndarray::{ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use crate::simd::{Arch, Lanes, RowsMut, TILE, kernel, write_as_columns};

pub type Row = [f32; TILE];

/// Rows that one thread scores at a time.
const ROWS_PER_TASK: usize = 8 * TILE;

/// Scores `rows` on all threads, up to a tile at a time, each thread in a `room` of its own.
pub fn score<R>(
    rows: ArrayView2<f32>,
    room: impl Fn() -> R + Send + Sync,
    score_tile: impl Fn(&mut R, ArrayView2<f32>) -> Row + Send + Sync,
) -> Vec<f32> {
    let mut log_p = vec![0.0; rows.nrows()];
    log_p.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each_init(room, |room, (task, log_p)| {
        let rows = rows.slice_axis(Axis(0), (task * ROWS_PER_TASK..).into());
        for (tile, log_p) in rows.axis_chunks_iter(Axis(0), TILE).zip(log_p.chunks_mut(TILE)) {
            log_p.copy_from_slice(&score_tile(room, tile)[..log_p.len()]);
        }
    });
    log_p
}

/// Lanes without a sample get zeros.
pub fn load<'a>(samples: impl ExactSizeIterator<Item = ArrayView1<'a, f32>>, tile: &mut [f32]) {
    if samples.len() < TILE {
        tile.fill(0.0);
    }
    let (mut lines, count) = ([&[][..]; TILE], samples.len());
    for (line, sample) in lines.iter_mut().zip(samples) {
        *line = sample.to_slice().expect("a sample's features lie side by side");
    }
    write_as_columns(Arch::new(), &lines[..count], RowsMut(tile, TILE));
}

pub fn add_normal_log_p(arch: Arch, latent: &[f32], log_p: &mut Row) {
    add_products(arch, latent, latent, -0.5, log_p);
    let constant = 0.5 * TAU.ln() * (latent.len() / TILE) as f32;
    log_p.iter_mut().for_each(|log_p| *log_p -= constant);
}

kernel! {
    /// Adds to each lane `factor` times the dot product of its columns of two tiles.
    pub fn add_products<'a>(simd, left: &'a [f32], right: &'a [f32], factor: f32, sums: &'a mut Row) {
        for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
            let mut dot = Lanes::splat(simd, 0.0);
            for (left, right) in left.as_chunks::<TILE>().0.iter().zip(right.as_chunks::<TILE>().0) {
                dot = Lanes::load(simd, left, at).mul_add(Lanes::load(simd, right, at), dot);
            }
            dot.mul_add(dot.all(factor), Lanes::load(simd, sums, at)).store(sums, at);
        }
    }
}

kernel! {
    pub fn add_scaled<'a>(simd, terms: &'a [f32], factor: f32, sums: &'a mut [f32]) {
        let lanes = Lanes::<S>::COUNT;
        for (term, sum) in terms.chunks_exact(lanes).zip(sums.chunks_exact_mut(lanes)) {
            let term = Lanes::load(simd, term, 0);
            term.mul_add(term.all(factor), Lanes::load(simd, sum, 0)).store(sum, 0);
        }
    }
}
