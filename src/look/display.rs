//! The user's choice of how a map's values become colours.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ColourMap, Scale, Stretch};

/// Percentiles are read from at most this many values.
const MAX_LEVELS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Display {
    pub percentiles: [f32; 2],
    /// They win over the percentiles.
    pub typed_limits: Option<[f32; 2]>,
    pub stretch: Stretch,
    pub colours: ColourMap,
    pub reversed: bool,
}

/// An even sample of the values, ascending.
pub fn levels(values: &[f32]) -> Arc<[f32]> {
    let sample = values.iter().step_by((values.len() / MAX_LEVELS) | 1).copied();
    let mut levels: Vec<_> = sample.filter(|value| !value.is_nan()).collect();
    levels.sort_unstable_by(f32::total_cmp);
    levels.into()
}

impl Display {
    pub const INTENSITY: usize = 0;
    pub const POLARISATION: usize = 1;
    pub const LOG_P: usize = 2;
    pub const DEFAULTS: [Self; 3] = [
        Self::new([0.2, 99.8], ColourMap::Grey, false),
        Self::new([0.5, 99.5], ColourMap::ZeroCentred, false),
        Self::new([0.1, 95.0], ColourMap::Inferno, true),
    ];

    const fn new(percentiles: [f32; 2], colours: ColourMap, reversed: bool) -> Self {
        Self { percentiles, typed_limits: None, stretch: Stretch::Linear, colours, reversed }
    }

    /// For an image with these [`levels`]. One with a few very bright pixels would be all black on a
    /// linear scale.
    pub fn for_intensity(levels: &[f32]) -> Self {
        let linear = Self::DEFAULTS[Self::INTENSITY];
        let median = levels.get(levels.len() / 2);
        let is_dark = median.is_some_and(|&median| linear.scale(levels).position(median) < 0.15);
        Self { stretch: if is_dark { Stretch::Asinh } else { Stretch::Linear }, ..linear }
    }

    /// For values with these [`levels`].
    pub fn scale(&self, levels: &[f32]) -> Scale {
        let level = |percent: f32| {
            let rank = (levels.len().saturating_sub(1) as f32 * percent / 100.0).round();
            levels.get(rank as usize).copied().unwrap_or(0.0)
        };
        let [mut low, mut high] = self.typed_limits.unwrap_or(self.percentiles.map(level));
        if self.colours == ColourMap::ZeroCentred && self.typed_limits.is_none() {
            high = low.abs().max(high.abs());
            low = -high;
        }
        if high <= low {
            high = low + (low.abs() * 1e-3).max(1.0);
        }
        Scale {
            limits: [low, high],
            stretch: self.stretch,
            colours: self.colours,
            reversed: self.reversed,
        }
    }
}
