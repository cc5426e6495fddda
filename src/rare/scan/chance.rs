//! How many events at least so rare an observation would hold with nothing in it.
//!
//! A score's depth is its distance below its view's median, in units that put the rarest tenth beyond 1.
//! No event can move those. The depths of ordinary pixels have a lognormal tail, as steep as the rarest
//! thousandth says. But events may fill that thousandth, so the tail is held below a power law.

use serde::{Deserialize, Serialize};

use super::SearchView;

/// An event with less chance than this is beyond chance.
pub const BEYOND_CHANCE: f64 = 0.05;
/// The shares of the scores below those of a [`Scale`].
const SHARES: [f64; 3] = [0.5, 0.1, 0.001];
/// The depth of the rarest thousandth of pure noise. A small field may fall short of it by luck.
const LEAST_THOUSANDTH: f64 = 3.3;
/// So many smoothed pixels count as one.
const PIXELS_PER_SMOOTHED: f64 = 4.5;
/// A Gaussian takes much ordinary variation for odd, so its candidates are to follow the flows'.
const BULK_CAUTION: f64 = 5.0;

/// Of one view's scores.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scale {
    median: f32,
    tenth: f32,
    thousandth: f32,
}

/// For one view of one scan.
#[derive(Clone, Copy)]
pub struct Odds {
    scale: Scale,
    /// Of the logarithm of the depth.
    spread: f64,
    /// The power law's depth at a tenth, and its exponent.
    heaviest: (f64, f64),
    /// Independent samples, in all views together.
    trials: f64,
}

impl Scale {
    pub fn of(quantile: impl Fn(f64) -> f32) -> Self {
        let [median, tenth, thousandth] = SHARES.map(|share| quantile(share).max(f32::MIN));
        Self { median, tenth, thousandth }
    }

    pub fn median(self) -> f32 {
        self.median
    }

    fn unit(self) -> f64 {
        let least = f32::EPSILON * self.median.abs().max(1.0);
        f64::from((self.median - self.tenth).max(least))
    }

    pub fn depth(self, score: f32) -> f64 {
        (f64::from(self.median) - f64::from(score)) / self.unit()
    }
}

/// How far out a Gaussian has fallen to this share of its height.
fn sigmas(share: f64) -> f64 {
    (-2.0 * share.ln()).sqrt()
}

impl Odds {
    pub fn new(view: SearchView, scale: Scale, pixels: usize, views: usize) -> Self {
        // From fields that vary smoothly and hold no event. One Gaussian fits single pixels worst.
        let heaviest = match view {
            SearchView::Pixel => (1.0, 3.3),
            SearchView::Smoothed => (1.0, 2.2),
            SearchView::Bulk => (30.0, 8.5),
            SearchView::SmoothedBulk => (3.0, 5.0),
        };
        let thousandth = scale.depth(scale.thousandth).max(LEAST_THOUSANDTH);
        let spread = thousandth.ln() / (sigmas(SHARES[2]) - sigmas(SHARES[1]));
        let per_sample = if view.unsmoothed().is_some() { PIXELS_PER_SMOOTHED } else { 1.0 };
        let is_bulk = matches!(view, SearchView::Bulk | SearchView::SmoothedBulk);
        let trials =
            (views * pixels) as f64 / per_sample * if is_bulk { BULK_CAUTION } else { 1.0 };
        Self { scale, spread, heaviest, trials }
    }

    pub fn chance(self, score: f32) -> f64 {
        let (depth, (start, power)) = (self.scale.depth(score).max(1.0), self.heaviest);
        let lognormal = (-0.5 * (sigmas(SHARES[1]) + depth.ln() / self.spread).powi(2)).exp();
        self.trials * lognormal.min(SHARES[1] * (start / depth).powf(power))
    }

    /// The score that has this chance, and at most that of the rarest tenth.
    pub fn score_at(self, chance: f64) -> f32 {
        let (share, (start, power)) = ((chance / self.trials).min(SHARES[1]), self.heaviest);
        let lognormal = (self.spread * (sigmas(share) - sigmas(SHARES[1]))).exp();
        let depth = lognormal.min(start * (SHARES[1] / share).powf(power.recip()));
        (f64::from(self.scale.median) - self.scale.unit() * depth) as f32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chance_and_its_score_give_each_other() {
        for (view, thousandth) in SearchView::ALL.into_iter().zip([-4.0, -90.0, -9.0, -3000.0]) {
            let odds = Odds::new(view, Scale { median: 1.0, tenth: 0.0, thousandth }, 100_000, 4);
            for chance in [1e-6, 0.05, 1.0, 300.0] {
                assert!((odds.chance(odds.score_at(chance)) / chance - 1.0).abs() < 1e-4);
            }
        }
    }
}
