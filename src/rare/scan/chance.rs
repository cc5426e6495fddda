//! How many events at least so rare an observation would hold with nothing in it.
//!
//! The bulk of a view's scores sets their scale, since no event can move it. Beyond the rarest tenth,
//! the scores of an empty observation are taken to follow a generalised Pareto distribution.

use serde::{Deserialize, Serialize};

use super::SearchView;

/// An event with less chance than this is beyond chance.
pub const BEYOND_CHANCE: f64 = 0.05;
/// The share of the pixels that lie beyond one unit.
const TENTH: f64 = 0.1;
/// An exponential tail that has the median at 0 and the tenth at 1 falls by e in 0.62 units, and a
/// Gaussian one in 0.44.
const WIDTH: f64 = 0.53;
/// A flow's scores fall steeply where it has seen nothing, so its tail is the heavier.
const FLOW_SHAPE: f64 = 0.35;
const BULK_SHAPE: f64 = 0.1;
/// So many smoothed pixels make one that is independent of the others.
const PIXELS_PER_SMOOTHED: f64 = 6.0;

/// Of one view's scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    pub median: f32,
    /// The score that a tenth are below.
    pub tenth: f32,
}

/// For one view of one scan.
#[derive(Clone, Copy)]
pub struct Odds {
    scale: Scale,
    shape: f64,
    /// How many independent samples lie beyond one unit, in all views together.
    trials: f64,
}

impl Scale {
    fn unit(self) -> f64 {
        let least = f32::EPSILON * self.median.abs().max(1.0);
        f64::from((self.median - self.tenth).max(least))
    }

    /// How many units a score lies below the median.
    pub fn depth(self, score: f32) -> f64 {
        (f64::from(self.median) - f64::from(score)) / self.unit()
    }
}

impl Odds {
    pub fn new(view: SearchView, scale: Scale, pixels: usize, views: usize) -> Self {
        let is_flow = matches!(view, SearchView::Pixel | SearchView::Smoothed);
        let per_sample = if view.unsmoothed().is_some() { PIXELS_PER_SMOOTHED } else { 1.0 };
        let trials = TENTH * views as f64 * pixels as f64 / per_sample;
        Self { scale, shape: if is_flow { FLOW_SHAPE } else { BULK_SHAPE }, trials }
    }

    pub fn chance(self, score: f32) -> f64 {
        let beyond = (self.scale.depth(score) - 1.0).max(0.0) / WIDTH;
        self.trials * (1.0 + self.shape * beyond).powf(-1.0 / self.shape)
    }

    /// The score that has this chance, and at most that of the rarest tenth.
    pub fn score_at(self, chance: f64) -> f32 {
        let beyond = ((self.trials / chance).max(1.0).powf(self.shape) - 1.0) / self.shape;
        (f64::from(self.scale.median) - self.scale.unit() * (1.0 + WIDTH * beyond)) as f32
    }
}
