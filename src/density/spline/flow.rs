//! The flow: 5 × (mix, coupling), a last mix, and a standard normal.

use std::sync::OnceLock;

use ndarray::ArrayView2;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::affine::Affine;
use super::coupling::Coupling;
use super::knots::{RAW_ONE, SLOPES};
use super::mix::Mix;
use super::pass::Tape;
use super::scoring::Splines;
use crate::density::tiles;
use crate::simd::{Arch, Buffer, has_quick_lookup};

pub const COUPLINGS: usize = 5;

#[derive(Clone)]
pub struct Flow {
    pub(super) arch: Arch,
    pub(super) features: usize,
    pub(in crate::density) mixes: Vec<Mix>,
    pub(super) couplings: Vec<Coupling>,
    /// Every layer's parameters, with zeros as padding.
    pub(in crate::density) parameters: Buffer,
    /// The same as a pass takes them.
    pub(super) working: Buffer,
    /// Made from the parameters when they first score.
    quick: OnceLock<Vec<Splines>>,
}

/// What the couplings do before training.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// Nothing: on whitened data the flow starts as the best Gaussian.
    Identity,
    /// Random splines, as in the paper.
    Random,
}

impl Flow {
    pub fn new(features: usize, start: Start, rng: &mut impl Rng) -> Self {
        let mut flow = Self::zeroed(features);
        let parameters = &mut flow.parameters;
        for mix in &mut flow.mixes {
            mix.permutation.shuffle(rng);
            (0..features).for_each(|i| parameters[mix.factors.weight(i, i)] = RAW_ONE);
        }
        for coupling in &flow.couplings {
            let by_fan_in = |map: Affine| 1.0 / (map.inputs.max(1) as f32).sqrt();
            let last = if start == Start::Random { by_fan_in(coupling.last) } else { 0.0 };
            let bounds = [by_fan_in(coupling.a), by_fan_in(coupling.b), 1e-3, last];
            for (map, bound) in
                [coupling.a, coupling.b, coupling.c, coupling.last].iter().zip(bounds)
            {
                for place in map.weight_places().chain(map.biases()) {
                    parameters[place] = bound * rng.random_range(-1.0..1.0);
                }
            }
            if start == Start::Identity {
                for (_, map) in coupling.splines() {
                    parameters[map.biases()][SLOPES..].fill(RAW_ONE);
                }
            }
        }
        flow.refresh();
        flow
    }

    /// The layout alone. Call [`Self::refresh`] once the parameters are set.
    pub(super) fn zeroed(features: usize) -> Self {
        let mut next = 0;
        let mixes = (0..=COUPLINGS).map(|_| Mix::allocate(&mut next, features)).collect();
        let couplings =
            (0..COUPLINGS).map(|layer| Coupling::allocate(&mut next, features, layer)).collect();
        let (parameters, quick) = (Buffer::zeros(next), OnceLock::new());
        Self {
            arch: Arch::new(),
            features,
            mixes,
            couplings,
            working: parameters.clone(),
            parameters,
            quick,
        }
    }

    pub(super) fn refresh(&mut self) {
        self.quick.take();
        self.working.copy_from_slice(&self.parameters);
        self.couplings.iter().for_each(|it| it.free(&self.parameters, &mut self.working));
        for mix in &mut self.mixes {
            mix.refresh(self.arch, &self.parameters);
        }
    }

    /// Uses another instruction set than the fastest, to test or time it.
    pub fn with_instruction_set(self, arch: Arch) -> Self {
        Self { arch, quick: OnceLock::new(), ..self }
    }

    pub fn features(&self) -> usize {
        self.features
    }

    /// One value per row of `rows` (samples × features), on all threads.
    pub fn log_p(&self, rows: ArrayView2<f32>) -> Vec<f32> {
        let quick = self.quick.get_or_init(|| {
            let couplings = self.couplings.iter().filter(|_| has_quick_lookup(self.arch));
            couplings.map(|coupling| Splines::of(coupling, &self.parameters)).collect()
        });
        let room = || Tape::for_scoring(self);
        tiles::score(rows, room, |tape, tile| tape.forward(self, quick, tile.outer_iter()))
    }
}
