//! A trained velocity, and the solver that turns it into log p.

use std::f32::consts::FRAC_PI_2;

use ndarray::{Array1, Array2, ArrayView2};

use super::silu::{silu_in_place, silu_with_slope};
use super::{TIME_TERMS, time_terms};
use crate::density::ensemble::Member;
use crate::density::tiles::{self, Row, add_scaled};
use crate::density::{MatchingDensity, Tensor, Tensors};
use crate::simd::{Arch, Buffer, Left, Product, Rows, RowsMut, Start, TILE};
use crate::{Error, Result};

/// Of the midpoint rule.
const STEPS: usize = 8;
const MAX_WIDTH: usize = 1024;

#[derive(Clone)]
pub struct Field {
    /// W₁, W₂ and W₃, each outputs × inputs.
    weights: [Array2<f32>; 3],
    /// B₁, B₂ and B₃, each outputs × time terms.
    biases: [Array2<f32>; 3],
    /// M.
    trace_weights: Array2<f32>,
    steps: usize,
}

struct Step {
    length: f32,
    /// Each layer's bias.
    at_start: [Vec<f32>; 3],
    at_middle: [Vec<f32>; 3],
}

/// One thread's tiles.
struct Room {
    position: Buffer,
    halfway: Buffer,
    velocity: Buffer,
    hidden: [Buffer; 2],
    slopes: [Buffer; 2],
}

impl Field {
    pub(super) fn new(weights: [Array2<f32>; 3], biases: [Array2<f32>; 3]) -> Self {
        let trace_weights = &weights[1] * &weights[0].dot(&weights[2]).t();
        let trace_weights = trace_weights.as_standard_layout().into_owned();
        Self { weights, biases, trace_weights, steps: STEPS }
    }

    fn room(&self) -> Room {
        let tile = || Buffer::zeros(self.features() * TILE);
        let wide = || [(); 2].map(|()| Buffer::zeros(self.trace_weights.nrows() * TILE));
        Room { position: tile(), halfway: tile(), velocity: tile(), hidden: wide(), slopes: wide() }
    }

    /// From the data back to the normal. Steps are shortest near the data, where the flow is sharpest.
    fn plan(&self) -> Vec<Step> {
        let angle = |step: usize| FRAC_PI_2 * (1.0 - (step as f32 / self.steps as f32).powf(1.5));
        let biases_at = |angle: f32| {
            let terms = Array1::from_iter(time_terms(angle));
            self.biases.each_ref().map(|bias| bias.dot(&terms).to_vec())
        };
        let step = |index: usize| {
            let (from, to) = (angle(index), angle(index + 1));
            Step {
                length: from - to,
                at_start: biases_at(from),
                at_middle: biases_at(0.5 * (from + to)),
            }
        };
        (0..self.steps).map(step).collect()
    }

    fn solve(&self, arch: Arch, plan: &[Step], room: &mut Room) -> Row {
        let Room { position, halfway, velocity, hidden: [first, second], slopes } = room;

        let mut log_p = [0.0; TILE];
        for Step { length, at_start, at_middle } in plan {
            let layer = |index: usize,
                         biases: &[Vec<f32>; 3],
                         input: &[f32],
                         output: &mut [f32]| {
                multiply(arch, &self.weights[index], input, Start::Bias(&biases[index]), output);
            };
            layer(0, at_start, position, first);
            silu_in_place(arch, first);
            layer(1, at_start, first, second);
            silu_in_place(arch, second);
            layer(2, at_start, second, velocity);
            halfway.copy_from_slice(position);
            add_scaled(arch, velocity, -0.5 * length, halfway);

            layer(0, at_middle, halfway, first);
            silu_with_slope(arch, first, &mut slopes[0]);
            layer(1, at_middle, first, second);
            silu_with_slope(arch, second, &mut slopes[1]);
            layer(2, at_middle, second, velocity);
            add_scaled(arch, velocity, -length, position);

            multiply(arch, &self.trace_weights, &slopes[0], Start::Zero, first);
            tiles::add_products(arch, first, &slopes[1], -length, &mut log_p);
        }
        tiles::add_normal_log_p(arch, position, &mut log_p);
        log_p
    }
}

impl MatchingDensity {
    /// Takes another number of steps than the usual, to check the solver.
    pub fn with_steps(mut self, steps: usize) -> Self {
        self.members.iter_mut().for_each(|field| field.steps = steps);
        self
    }
}

impl Member for Field {
    const NAME: &str = "flow-matching model";

    fn features(&self) -> usize {
        self.weights[0].ncols()
    }

    fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32> {
        let (arch, plan) = (Arch::new(), self.plan());
        tiles::score(
            rows,
            || self.room(),
            |room, tile| {
                tiles::load(tile.outer_iter(), &mut room.position);
                self.solve(arch, &plan, room)
            },
        )
    }

    fn to_tensors(&self) -> Tensors {
        let mut tensors = Tensors::default();
        for (name, matrices) in [("weight", &self.weights), ("bias", &self.biases)] {
            for (layer, matrix) in matrices.iter().enumerate() {
                let (shape, values) = (matrix.shape().to_vec(), matrix.iter().copied().collect());
                tensors.insert(format!("layer.{layer}.{name}"), Tensor { shape, values });
            }
        }
        tensors
    }

    fn from_tensors(tensors: &Tensors) -> Result<Self> {
        let [width @ 1..=MAX_WIDTH, features @ 1..=usize::MAX] =
            tensors.any_shape("layer.0.weight")?.shape[..]
        else {
            return Err(Error::invalid("the model's first layer has an impossible shape"));
        };
        let matrix = |layer: usize, name: &str, columns: usize| -> Result<_> {
            let shape = [[width, width, features][layer], columns];
            let values = tensors.get(&format!("layer.{layer}.{name}"), &shape)?.to_vec();
            Ok(Array2::from_shape_vec(shape, values).expect("the shape was checked"))
        };
        let weight = |layer| matrix(layer, "weight", if layer == 0 { features } else { width });
        let bias = |layer| matrix(layer, "bias", TIME_TERMS);
        Ok(Self::new([weight(0)?, weight(1)?, weight(2)?], [bias(0)?, bias(1)?, bias(2)?]))
    }
}

fn multiply(arch: Arch, matrix: &Array2<f32>, tile: &[f32], start: Start, output: &mut [f32]) {
    let (rows, depth) = matrix.dim();
    let left = Left::rows(matrix.as_slice().expect("the layout is standard"), depth);
    let product = Product { left, right: Rows(tile, TILE), rows, depth, columns: TILE };
    product.write(arch, start, RowsMut(output, TILE));
}
