//! What one sample is, as the user writes it: `spectrum`, `patch:5`, `window:11`, `power:12s..11min`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MAX_LENGTH: usize = 1001;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct SampleKind {
    /// Side of the patch and length of the window, both odd; 1 for none.
    pub patch: usize,
    pub window: usize,
    pub power: Option<Periods>,
}

/// The shortest and the longest period.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Periods {
    All,
    Seconds([f64; 2]),
}

impl Default for SampleKind {
    fn default() -> Self {
        Self { patch: 1, window: 1, power: None }
    }
}

impl FromStr for SampleKind {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let odd = |name: &str, size: &str| {
            let size = size.parse().ok().filter(|size| size % 2 == 1 && *size <= MAX_LENGTH);
            size.ok_or(format!(
                "a {name} is centred on its pixel, so its size is odd, as in {name}:5"
            ))
        };
        let mut kind = Self::default();
        for part in text.to_ascii_lowercase().replace(' ', "").split([',', '+']) {
            match part.split_once(':').unwrap_or((part, "")) {
                ("spectrum", "") => {}
                ("patch", side) => kind.patch = odd("patch", side)?,
                ("window", length) => kind.window = odd("window", length)?,
                ("power", band) => kind.power = Some(band.parse()?),
                _ => return Err("give spectrum, patch:5, window:11 or power:12s..11min".to_owned()),
            }
        }
        if kind.window > 1 && kind.power.is_some() {
            return Err("a power spectrum takes all frames, so it has no window".to_owned());
        }
        Ok(kind)
    }
}

impl FromStr for Periods {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Ok(Self::All);
        }
        let seconds = |period: &str| {
            let (number, unit) = period.split_at(period.find(char::is_alphabetic)?);
            let unit = match unit.trim() {
                "s" | "sec" => 1.0,
                "m" | "min" => 60.0,
                "h" => 3600.0,
                _ => return None,
            };
            number
                .trim()
                .parse()
                .ok()
                .filter(|number: &f64| (0.0..1e15).contains(number))
                .map(|number| number * unit)
        };
        let ends = text.split_once("..").and_then(|(a, b)| seconds(a).zip(seconds(b)));
        let band = ends.map(|(a, b)| Self::Seconds([a.min(b), a.max(b)]));
        band.ok_or("give two periods in s, min or h, such as 12s..11min".to_owned())
    }
}

impl fmt::Display for Periods {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => Ok(()),
            Self::Seconds([shortest, longest]) => write!(formatter, "{shortest}s..{longest}s"),
        }
    }
}

impl From<SampleKind> for String {
    fn from(SampleKind { patch, window, power }: SampleKind) -> Self {
        let parts = [
            (patch > 1).then(|| format!("patch:{patch}")),
            (window > 1).then(|| format!("window:{window}")),
            power.map(|band| format!("power:{band}").trim_end_matches(':').to_owned()),
        ];
        parts
            .into_iter()
            .flatten()
            .reduce(|all, part| all + "," + &part)
            .unwrap_or("spectrum".into())
    }
}

impl TryFrom<String> for SampleKind {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
