//! What is measured of an event, and a list that is sorted and filtered by that.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::Event;
use crate::data::Cube;

/// The names are those of the columns of `events.csv`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum Quantity {
    /// The line's centre of gravity; red is positive
    VelocityKmS,
    /// The line's full width at half its depth or height
    WidthKmS,
    /// The line's area to the red of its core less that to the blue, over both
    Asymmetry,
    /// The velocity of a second component, where one fits clearly better
    SecondKmS,
    /// The highest value at the event's pixel
    Peak,
    /// The peak over the quiet Sun's, less 1
    Contrast,
    /// In the plane of the sky
    AreaMm2,
    /// The light curve's full width at half maximum
    DurationS,
    /// Of the apparent motion across the sky
    SpeedKmS,
    /// 1 at the centre of the disk, and 0 at the limb
    Mu,
    /// How many rare pixels it has, in all frames
    #[default]
    Pixels,
    /// The lowest of its pixels'
    Logp,
}

/// A value for each of [`Quantity::MEASURED`] that could be had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Measures([Option<f32>; Quantity::MEASURED.len()]);

/// Which events are listed, and in what order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    /// Largest first, unless it `rises`. Without one, the marks give the order.
    pub sorted_by: Option<Quantity>,
    pub rises: bool,
    /// An event is listed if it has each of these within its limits.
    pub limits: Vec<(Quantity, [f32; 2])>,
}

impl Quantity {
    pub const MEASURED: [Self; 10] = [
        Self::VelocityKmS,
        Self::WidthKmS,
        Self::Asymmetry,
        Self::SecondKmS,
        Self::Peak,
        Self::Contrast,
        Self::AreaMm2,
        Self::DurationS,
        Self::SpeedKmS,
        Self::Mu,
    ];

    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::VelocityKmS => "Velocity",
            Self::WidthKmS => "Width",
            Self::Asymmetry => "Asymmetry",
            Self::SecondKmS => "Second component",
            Self::Peak => "Peak",
            Self::Contrast => "Contrast",
            Self::AreaMm2 => "Area",
            Self::DurationS => "Duration",
            Self::SpeedKmS => "Apparent speed",
            Self::Mu => "μ",
            Self::Pixels => "Pixels",
            Self::Logp => "Lowest log p",
        }
    }

    pub fn unit(self, cube: &Cube) -> Option<&str> {
        if self == Self::Peak { cube.unit.as_deref() } else { self.fixed_unit() }
    }

    /// The one that it has in any observation.
    pub fn fixed_unit(self) -> Option<&'static str> {
        match self {
            Self::VelocityKmS | Self::WidthKmS | Self::SecondKmS | Self::SpeedKmS => {
                Some("km\u{a0}s⁻¹")
            }
            Self::AreaMm2 => Some("Mm²"),
            Self::DurationS => Some("s"),
            _ => None,
        }
    }

    pub fn of(self, event: &Event) -> Option<f32> {
        match self {
            Self::Pixels => Some(event.pixels as f32),
            Self::Logp => Some(event.log_p),
            measured => event.measures.get(measured),
        }
    }

    /// Those that any of these events has.
    pub fn known_of(events: &[Event]) -> Vec<Self> {
        let all = Self::value_variants().iter().copied();
        all.filter(|quantity| events.iter().any(|event| quantity.of(event).is_some())).collect()
    }
}

impl Measures {
    pub fn get(&self, quantity: Quantity) -> Option<f32> {
        *self.0.get(quantity as usize)?
    }

    /// To five digits, which is more than any of them is good for.
    pub fn set(&mut self, quantity: Quantity, value: Option<f64>) {
        let rounded = value.and_then(|value| format!("{value:.4e}").parse().ok());
        self.0[quantity as usize] = rounded.filter(|value: &f32| value.is_finite());
    }
}

impl Listing {
    /// `order` holds indices of `events`. Those that lack the quantity go last.
    pub fn apply(&self, events: &[Event], mut order: Vec<usize>) -> Vec<usize> {
        order.retain(|&event| {
            self.limits.iter().all(|&(quantity, [low, high])| {
                quantity.of(&events[event]).is_some_and(|value| (low..=high).contains(&value))
            })
        });
        if let Some(quantity) = self.sorted_by {
            let sign = if self.rises { 1.0 } else { -1.0 };
            let key = |&at: &usize| quantity.of(&events[at]).map_or(f32::INFINITY, |it| sign * it);
            order.sort_by(|a, b| key(a).total_cmp(&key(b)));
        }
        order
    }
}
