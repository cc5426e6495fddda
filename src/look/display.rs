//! The user's choice of how a map's values become colours.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{ColourMap, Scale, Stretch};

/// Percentiles are read from a sample of about this many values.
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
    pub fn new(percentiles: [f32; 2], colours: ColourMap) -> Self {
        Self { percentiles, typed_limits: None, stretch: Stretch::Linear, colours, reversed: false }
    }

    /// For an image with these [`levels`]. One with a few very bright pixels would be all black on a
    /// linear scale.
    pub fn for_intensity(levels: &[f32]) -> Self {
        let linear = Self::new([0.2, 99.8], ColourMap::Grey);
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

/// The parts of a [`Display`] that the user has chosen. The rest is chosen to suit the map.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MapLook {
    pub percentiles: Option<[f32; 2]>,
    /// They win over the percentiles.
    pub limits: Option<[f32; 2]>,
    pub stretch: Option<Stretch>,
    pub colours: Option<ColourMap>,
    pub reversed: Option<bool>,
}

impl From<Display> for MapLook {
    fn from(Display { percentiles, typed_limits, stretch, colours, reversed }: Display) -> Self {
        Self {
            percentiles: Some(percentiles),
            limits: typed_limits,
            stretch: Some(stretch),
            colours: Some(colours),
            reversed: Some(reversed),
        }
    }
}

impl MapLook {
    pub fn over(self, default: Display) -> Display {
        Display {
            percentiles: self.percentiles.unwrap_or(default.percentiles),
            typed_limits: self.limits,
            stretch: self.stretch.unwrap_or(default.stretch),
            colours: self.colours.unwrap_or(default.colours),
            reversed: self.reversed.unwrap_or(default.reversed),
        }
    }
}
