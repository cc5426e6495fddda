//! How another observation's values are made into those that a model learnt: by a gain, and by
//! taking each plane from between two wavelengths.

use serde::{Deserialize, Serialize};

use super::Features;
use crate::data::resample::cubic_weights;

/// A position this near a wavelength takes its value unchanged.
const ON_GRID: f32 = 0.02;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adaptation {
    pub gain: f32,
    /// For each plane.
    pub(super) taps: Vec<Taps>,
}

/// Steps from a plane's own wavelength, with their weights in a cubic.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Taps([(isize, f32); 4]);

impl Adaptation {
    /// Each plane is taken at its `position` among `count` wavelengths, or at the nearest end.
    pub fn new(gain: f32, features: &Features, positions: &[f32], count: usize) -> Self {
        let last = count as isize - 1;
        let taps = |(plane, &position): (&super::Plane, &f32)| {
            let position = position.clamp(0.0, last as f32);
            let step = |index: isize| index.clamp(0, last) - plane.wavelength as isize;
            if (position - position.round()).abs() < ON_GRID {
                return Taps([1.0, 0.0, 0.0, 0.0].map(|it| (step(position.round() as isize), it)));
            }
            let (below, weights) = (position as isize, cubic_weights(position.fract()));
            Taps([0, 1, 2, 3].map(|tap| (step(below + tap as isize - 1), weights[tap])))
        };
        Self { gain, taps: features.planes.iter().zip(positions).map(taps).collect() }
    }

    /// How many wavelengths beyond the planes' own it reads.
    pub(super) fn reach(&self) -> usize {
        self.taps.iter().flat_map(|taps| taps.0).map(|tap| tap.0.unsigned_abs()).max().unwrap_or(0)
    }

    /// What it does to the values, for a paper.
    pub fn steps(&self) -> &'static str {
        match (self.gain != 1.0, self.reach() > 0) {
            (true, true) => "scaled and resampled in wavelength",
            (true, false) => "scaled",
            (false, _) => "resampled in wavelength",
        }
    }

    /// Whether it stays within `count` wavelengths.
    pub fn fits(&self, features: &Features, count: usize) -> bool {
        let stays = |(plane, taps): (&super::Plane, &Taps)| {
            taps.0
                .iter()
                .all(|tap| plane.wavelength.checked_add_signed(tap.0).is_some_and(|at| at < count))
        };
        self.taps.len() == features.planes.len()
            && features.planes.iter().zip(&self.taps).all(stays)
    }
}

impl Taps {
    pub fn nearest(&self) -> isize {
        let [_, (below, weight_below), (above, weight_above), _] = self.0;
        if weight_below >= weight_above { below } else { above }
    }

    /// Beside a missing value, it is the nearest one.
    pub fn blend(&self, at: impl Fn(isize) -> f32) -> f32 {
        let sum: f32 = self.0.iter().map(|&(step, weight)| weight * at(step)).sum();
        if sum.is_nan() { at(self.nearest()) } else { sum }
    }
}
