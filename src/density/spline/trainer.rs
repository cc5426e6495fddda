//! Adam on the flow's mean loss, with each batch shared among all threads.

use ndarray::ArrayView2;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::flow::Flow;
use super::pass::{Backward, Tape};
use crate::density::tiles;
use crate::simd::{Buffer, Lanes, TILE, kernel};

/// A batch is cut into shards by its size alone, and the shards' sums are added in order. That is
/// why the result doesn't depend on the number of threads.
const MIN_SHARD_ROWS: usize = 2 * TILE;
const MAX_SHARDS: usize = 16;
/// So many of the shards' sums stay in the cache.
const SUMMED_AT_ONCE: usize = 4096;

const DECAY: [f32; 2] = [0.9, 0.999];

pub struct Trainer {
    flow: Flow,
    /// Whether a batch is shared among the threads. The result is the same either way.
    pub shares_batches: bool,
    /// Gradient sums per shard. The first ends up with the whole batch's.
    shards: Vec<Buffer>,
    /// Tapes go with threads and not with shards, so that they stay in the cache.
    rooms: Vec<Mutex<Option<(Tape, Backward)>>>,
    moments: [Buffer; 2],
    steps: i32,
}

impl Trainer {
    pub fn new(flow: Flow) -> Self {
        let zeros = Buffer::zeros(flow.parameters.len());
        let rooms = (0..=rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        let moments = [zeros.clone(), zeros];
        Self { flow, shares_batches: true, shards: Vec::new(), rooms, moments, steps: 0 }
    }

    pub fn flow(&self) -> &Flow {
        &self.flow
    }

    /// One step on the rows numbered in `batch`, with the gradient's norm cut to `max_norm`. Returns
    /// their mean loss before the step.
    pub fn step(
        &mut self,
        rows: ArrayView2<f32>,
        batch: &[usize],
        rate: f32,
        max_norm: f32,
    ) -> f32 {
        let (loss, _) = self.loss_and_gradient(rows, batch);
        let (arch, gradient) = (self.flow.arch, &self.shards[0]);
        let norm = sum_of_squares(arch, gradient).sqrt();
        // An overflow on one wild sample must not spoil every weight.
        if norm.is_finite() {
            self.steps += 1;
            let [first, second] = DECAY.map(|decay| 1.0 - decay.powi(self.steps));
            let scales = [(max_norm / norm).min(1.0), rate / first, 1.0 / second];
            adam(arch, gradient, scales, &mut self.moments, &mut self.flow.parameters);
            self.flow.refresh();
        }
        loss
    }

    pub(super) fn loss_and_gradient(
        &mut self,
        rows: ArrayView2<f32>,
        batch: &[usize],
    ) -> (f32, &[f32]) {
        let Self { flow, shares_batches, shards, rooms, .. } = self;
        let shard_rows =
            batch.len().div_ceil(MAX_SHARDS).max(MIN_SHARD_ROWS).next_multiple_of(TILE);
        let used = batch.len().div_ceil(shard_rows);
        shards.resize_with(used.max(shards.len()), || Buffer::zeros(flow.parameters.len()));
        let weight = 1.0 / batch.len() as f32;

        let sum_shard = |(shard, sums): (&[usize], &mut Buffer)| {
            let thread = rayon::current_thread_index().map_or(0, |index| index + 1) % rooms.len();
            let mut room = rooms[thread].lock();
            let (tape, backward) =
                room.get_or_insert_with(|| (Tape::for_training(flow), Backward::new(flow)));
            sums.fill(0.0);
            let mut total = 0.0;
            for tile in shard.chunks(TILE) {
                let log_p = tape.forward(flow, &[], tile.iter().map(|&row| rows.row(row)));
                total += log_p[..tile.len()].iter().sum::<f32>();
                tape.backward(flow, weight, backward, sums);
            }
            total
        };
        let work = batch.par_chunks(shard_rows).zip(&mut *shards);
        let shards_per_task = if *shares_batches { 1 } else { MAX_SHARDS };
        let totals: Vec<f32> = work
            .with_min_len(shards_per_task)
            .with_max_len(shards_per_task)
            .map(sum_shard)
            .collect();

        let (gradient, others) = shards[..used].split_at_mut(1);
        let parts = gradient[0].par_chunks_mut(SUMMED_AT_ONCE).enumerate();
        parts.with_min_len(if *shares_batches { 1 } else { usize::MAX }).for_each(
            |(nth, total)| {
                for sums in &*others {
                    tiles::add_scaled(flow.arch, &sums[nth * SUMMED_AT_ONCE..], 1.0, total);
                }
            },
        );
        for mix in &flow.mixes {
            mix.chain_gradient(flow.arch, &flow.parameters, &mut gradient[0]);
        }
        flow.couplings.iter().for_each(|coupling| coupling.chain_gradient(&mut gradient[0]));
        (-weight * totals.iter().sum::<f32>(), &gradient[0])
    }
}

kernel! {
    fn sum_of_squares<'a>(simd, values: &'a [f32]) -> f32 {
        let mut sum = Lanes::splat(simd, 0.0);
        for chunk in values.chunks_exact(Lanes::<S>::COUNT) {
            let value = Lanes::load(simd, chunk, 0);
            sum = value.mul_add(value, sum);
        }
        sum.sum()
    }
}

kernel! {
    /// `scales` multiply the gradient, the first moment (with the rate) and the second moment.
    fn adam<'a>(simd, gradient: &'a [f32], scales: [f32; 3], moments: &'a mut [Buffer; 2], parameters: &'a mut [f32]) {
        let [first, second] = moments;
        let (first, second) = (&mut first[..], &mut second[..]);
        for at in (0..parameters.len()).step_by(Lanes::<S>::COUNT) {
            let g = Lanes::load(simd, gradient, at) * scales[0];
            let m = Lanes::load(simd, first, at) * DECAY[0] + g * (1.0 - DECAY[0]);
            let v = Lanes::load(simd, second, at) * DECAY[1] + g * g * (1.0 - DECAY[1]);
            m.store(first, at);
            v.store(second, at);
            let step = m * scales[1] / ((v * scales[2]).sqrt() + 1e-8);
            (Lanes::load(simd, parameters, at) - step).store(parameters, at);
        }
    }
}
