//! One tile of samples through the whole flow, forward and backward.

use ndarray::ArrayView1;

use super::coupling::{Activations, Gradients};
use super::flow::{COUPLINGS, Flow};
use super::scoring::Splines;
use crate::density::tiles::{self, Row};
use crate::simd::{Buffer, Rows, RowsMut, Start, TILE};

/// The values inside the flow. Training keeps each layer's; scoring reuses one layer's room.
pub struct Tape {
    layers: Vec<Layer>,
    samples: usize,
}

struct Layer {
    input: Buffer,
    mixed: Buffer,
    coupling: Activations,
}

/// Working space for the backward pass.
pub struct Backward {
    of_mixed: Buffer,
    of_input: Buffer,
    coupling: Gradients,
}

impl Tape {
    pub fn for_scoring(flow: &Flow) -> Self {
        Self::new(flow, 1, 1)
    }

    pub fn for_training(flow: &Flow) -> Self {
        Self::new(flow, COUPLINGS + 1, flow.features.div_ceil(2))
    }

    fn new(flow: &Flow, layers: usize, splines: usize) -> Self {
        let layer = |index| Layer {
            input: Buffer::zeros(flow.features * TILE),
            mixed: Buffer::zeros(flow.features * TILE),
            coupling: Activations::new(
                &flow.couplings[0],
                if index < COUPLINGS { splines } else { 0 },
            ),
        };
        Self { layers: (0..layers).map(layer).collect(), samples: 0 }
    }

    /// log p of up to a tile of samples. Scoring may pass each coupling's quick splines; training none.
    pub fn forward<'a>(
        &mut self,
        flow: &Flow,
        quick: &[Splines],
        samples: impl ExactSizeIterator<Item = ArrayView1<'a, f32>>,
    ) -> Row {
        self.samples = samples.len();
        tiles::load(samples, &mut self.layers[0].input);

        let mixing: f32 = flow.mixes.iter().map(|mix| mix.log_determinant).sum();
        let mut log_p = [mixing; TILE];
        let slots = self.layers.len();
        for (index, mix) in flow.mixes.iter().enumerate() {
            let (done, later) = self.layers.split_at_mut(index % slots + 1);
            let Layer { input, mixed, coupling: saved } = &mut done[index % slots];
            mix.dense.forward(flow.arch, &mix.dense_values, Rows(input, TILE), mixed);
            if let Some(coupling) = flow.couplings.get(index) {
                // Training keeps the mixed values; scoring maps them in place.
                let output = match later.first_mut() {
                    Some(next) => {
                        next.input.copy_from_slice(mixed);
                        &mut next.input
                    }
                    None => {
                        std::mem::swap(input, mixed);
                        input
                    }
                };
                let weights = (&flow.working[..], quick.get(index));
                coupling.forward(flow.arch, weights, output, &mut log_p, saved);
            }
        }
        tiles::add_normal_log_p(flow.arch, &self.layers[slots - 1].mixed, &mut log_p);
        log_p
    }

    /// Adds to `sums` the gradient of −`weight` Σ log p over the samples of the last forward pass.
    /// It is that of the layers' working forms, for their `chain_gradient` to finish.
    pub fn backward(&self, flow: &Flow, weight: f32, room: &mut Backward, sums: &mut [f32]) {
        let Backward { of_mixed, of_input, coupling: scratch } = room;
        let mut weights = [0.0; TILE];
        weights[..self.samples].fill(weight);
        let latent = self.layers[COUPLINGS].mixed.chunks_exact(TILE);
        for (gradient, latent) in of_mixed.chunks_exact_mut(TILE).zip(latent) {
            (0..TILE).for_each(|lane| gradient[lane] = weights[lane] * latent[lane]);
        }
        for (index, (mix, layer)) in flow.mixes.iter().zip(&self.layers).enumerate().rev() {
            if let Some(coupling) = flow.couplings.get(index) {
                let saved = (&layer.mixed[..], &weights, &layer.coupling);
                coupling.backward(flow.arch, &flow.working, saved, of_mixed, sums, scratch);
            }
            mix.factors.transpose_input(
                flow.arch,
                Rows(&layer.input, TILE),
                &mut scratch.by_sample,
            );
            mix.factors.accumulate(flow.arch, of_mixed, &scratch.by_sample, sums);
            if index > 0 {
                let to = RowsMut(of_input, TILE);
                mix.dense.backward(flow.arch, &mix.dense_values, of_mixed, Start::Zero, to);
                std::mem::swap(of_mixed, of_input);
            }
        }
    }
}

impl Backward {
    pub fn new(flow: &Flow) -> Self {
        Self {
            of_mixed: Buffer::zeros(flow.features * TILE),
            of_input: Buffer::zeros(flow.features * TILE),
            coupling: Gradients::new(&flow.couplings[0], flow.features),
        }
    }
}
