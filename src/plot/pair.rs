//! The two quantities of a scatter plot.

use std::str::FromStr;

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::maps::IMAGES;
use crate::rare::Quantity;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pair {
    /// A point for each pixel, with its log p upwards.
    Pixels(Against),
    /// A point for each event.
    Events { x: Quantity, y: Quantity },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Against {
    Brightness,
    Column,
    Row,
    Time,
    /// By its name.
    Map(String),
}

impl Default for Pair {
    fn default() -> Self {
        Self::Pixels(Against::Brightness)
    }
}

impl Against {
    pub fn all() -> impl Iterator<Item = Self> {
        let maps = IMAGES.map(|layer| Self::Map(layer.name().to_owned()));
        [Self::Brightness, Self::Column, Self::Row, Self::Time].into_iter().chain(maps)
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Brightness => "brightness",
            Self::Column => "column",
            Self::Row => "row",
            Self::Time => "time",
            Self::Map(name) => name,
        }
    }
}

impl FromStr for Pair {
    type Err = String;

    /// `Y,X`, each by its name.
    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let (y, x) = text.split_once(',').map_or(("", ""), |(y, x)| (y.trim(), x.trim()));
        let of_pixels = Against::all().find(|against| y == "logp" && against.name() == x);
        let [x, y] = [x, y].map(|name| <Quantity as ValueEnum>::from_str(name, false).ok());
        let pair = of_pixels.map(Self::Pixels).or(x.zip(y).map(|(x, y)| Self::Events { x, y }));
        pair.ok_or_else(|| {
            let of_events = Vec::from_iter(Quantity::value_variants().iter().map(|it| it.name()));
            let of_pixels = Vec::from_iter(Against::all().map(|it| it.name().to_owned()));
            format!(
                "give two of {}; or logp, and one of {}",
                of_events.join(", "),
                of_pixels.join(", ")
            )
        })
    }
}
