//! The maps of an observation. A new one implements [`MapLayer`], and is listed in [`IMAGES`].

mod axes;
mod difference;
mod intensity;
mod log_p;
mod measured;
mod set_aside;
mod sheet;

use std::sync::Arc;

pub use self::axes::axes;
pub use self::log_p::LogP;
pub use self::sheet::{Ranges, Sheet};
use super::source::{Source, with_unit};
use crate::job::Progress;
use crate::look::{self, ColourMap, Display, MapLook, Scale};
use crate::physics::Measure;
use crate::rare::ImageAt;
use crate::{Error, Result};

/// What can be shown beside log p. The first that applies is the default.
pub const IMAGES: [&dyn MapLayer; 11] = [
    &intensity::Intensity,
    &intensity::Polarisation,
    &Measure::Continuum,
    &Measure::Intensity,
    &Measure::Velocity,
    &Measure::Width,
    &Measure::Asymmetry,
    &Measure::Linear,
    &Measure::Circular,
    &difference::Difference,
    &set_aside::SetAside,
];

pub trait MapLayer: Sync {
    /// As commands have it, and as its look is stored.
    fn name(&self) -> &'static str;

    fn applies(&self, source: &Source, channel: usize) -> bool;

    fn caption(&self, source: &Source, at: ImageAt) -> Caption;

    fn scale(&self) -> ScaleKind;

    /// Whether it follows the source's line, and not the wavelength on show.
    fn is_of_line(&self) -> bool {
        false
    }

    /// In (y, x) order.
    fn frame(&self, source: &Source, at: ImageAt, progress: &Progress) -> Result<Vec<f32>>;
}

pub struct Caption {
    pub quantity: String,
    /// Such as the wavelength; it may be empty.
    pub detail: String,
    pub unit: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ScaleKind {
    Brightness,
    /// Never negative, and no picture of the Sun.
    Size,
    /// About zero.
    Signed,
    /// The same, of a measure that is wild where there is little signal.
    Shift,
    /// Mostly zero, and any other value matters.
    Count,
    /// The lowest values matter most.
    Rarity,
}

/// What a map's colours are chosen from.
#[derive(Clone)]
pub struct Levels {
    /// An even sample of the values, ascending.
    pub values: Arc<[f32]>,
    /// Where the user has not chosen otherwise.
    pub default: Display,
}

/// The image of this name, or the default.
pub fn image(name: Option<&str>, source: &Source, channel: usize) -> Result<&'static dyn MapLayer> {
    let mut named = IMAGES.into_iter().filter(|layer| name.is_none_or(|name| name == layer.name()));
    let none = || Error::invalid(format!("it has no {} map there.", name.unwrap_or_default()));
    named.find(|layer| layer.applies(source, channel)).ok_or_else(none)
}

impl Caption {
    /// For a colour bar.
    pub fn label(&self) -> String {
        let comma = if self.detail.is_empty() { "" } else { ", " };
        with_unit(format!("{}{comma}{}", self.quantity, self.detail), self.unit.as_deref())
    }
}

/// A count has the last colour from here on, so that 1 is plain to see.
const FULL_COUNT: f32 = 5.0;

impl Levels {
    /// `values` are one frame's. A finished map of log p has one scale for all its frames.
    pub fn of(kind: ScaleKind, source: &Source, values: &[f32]) -> Self {
        let run = source.run.as_ref().filter(|_| kind == ScaleKind::Rarity);
        let values = if kind == ScaleKind::Count { &[0.0, FULL_COUNT] } else { values };
        let values = run.map_or_else(|| look::levels(values), |run| run.tail.levels(&run.scan));
        let default = match kind {
            ScaleKind::Brightness => Display::for_intensity(&values),
            ScaleKind::Size => Display::new([1.0, 97.0], ColourMap::Viridis),
            ScaleKind::Shift => Display::new([2.0, 98.0], ColourMap::ZeroCentred),
            ScaleKind::Signed => Display::new([0.5, 99.5], ColourMap::ZeroCentred),
            ScaleKind::Count => Display::new([0.0, 100.0], ColourMap::Inferno),
            ScaleKind::Rarity => {
                // Clipped at the threshold, or a few extreme pixels would leave all others one colour.
                let rare = run.map_or(0.0, |run| {
                    run.tail.percent_below(&run.scan, run.tail.threshold) as f32
                });
                let percentiles = [rare.clamp(0.1, 5.0), 95.0];
                Display { reversed: true, ..Display::new(percentiles, ColourMap::Inferno) }
            }
        };
        Self { values, default }
    }

    /// For a close-up, in which what stands out of the whole frame would all be one colour.
    pub fn of_close_up(kind: ScaleKind, source: &Source, values: &[f32]) -> Self {
        let own = Self::of(kind, &Source { run: None, ..source.clone() }, values);
        let [low, high] = own.default.percentiles;
        let percentiles = match kind {
            ScaleKind::Rarity => [0.0, high],
            _ => [low, 100.0],
        };
        Self { default: Display { percentiles, ..own.default }, ..own }
    }

    pub fn scale(&self, look: MapLook) -> Scale {
        look.over(self.default).scale(&self.values)
    }
}
