//! The values of a cube's wavelength axis.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::header_axis::HeaderAxis;
use super::spectral;
use super::units::LIGHT_KM_S;

#[derive(Clone, Debug, PartialEq)]
pub struct Wavelengths {
    /// In the file's order, which need not be rising.
    pub values: Vec<f64>,
    /// If not, the values are just the indices.
    pub in_angstrom: bool,
}

impl Wavelengths {
    pub fn indices(count: usize) -> Self {
        Self { values: (0..count).map(|index| index as f64).collect(), in_angstrom: false }
    }

    pub fn angstrom(values: Vec<f64>) -> Self {
        Self { values, in_angstrom: true }
    }

    /// From a FITS axis, if it is a spectral one of a known kind and unit.
    pub(in crate::data) fn from_axis(axis: HeaderAxis, dispersion: Option<f64>) -> Option<Self> {
        spectral::angstrom(axis, dispersion).map(Self::angstrom)
    }

    /// Even steps from the first value, if there is a step.
    pub(in crate::data) fn with_dispersion(self, step: Option<f64>) -> Self {
        let Some(step) = step else { return self };
        Self::angstrom((0..self.values.len()).map(|i| self.values[0] + i as f64 * step).collect())
    }

    /// Whether they count from a line's centre or the first pixel. No wavelength is 0 or less.
    pub fn are_offsets(&self) -> bool {
        self.in_angstrom && self.span().0 <= 0.0
    }

    /// The span of the values at these indices, such as `6301.100 to 6302.700 Å`.
    pub fn span_text(&self, indices: impl IntoIterator<Item = usize>) -> String {
        let part = Self::angstrom(indices.into_iter().map(|index| self.values[index]).collect());
        let (offset, (low, high)) = (if self.are_offsets() { "offset " } else { "" }, part.span());
        match part.values.len() {
            _ if !self.in_angstrom => "not known; the axis is the index".to_owned(),
            1 => format!("{offset}{low:.3} Å"),
            _ => format!("{offset}{low:.3} to {high:.3} Å"),
        }
    }

    /// Why these values can't be a wavelength axis, if they can't.
    pub(in crate::data) fn fault(&self) -> Option<&'static str> {
        if self.values.iter().any(|value| !value.is_finite()) {
            Some("some are NaN or infinite")
        } else if self.values.len() > 1 && self.span().0 == self.span().1 {
            Some("they are constant")
        } else {
            None
        }
    }

    /// How many values repeat an earlier one.
    pub(in crate::data) fn duplicates(&self) -> usize {
        let mut sorted = self.values.clone();
        sorted.sort_by(f64::total_cmp);
        sorted.windows(2).filter(|pair| pair[0] == pair[1]).count()
    }

    pub fn span(&self) -> (f64, f64) {
        let widen = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
        self.values.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
    }

    /// Whether Doppler shifts make sense: these are wavelengths, not offsets, of one spectral region.
    pub fn have_velocities(&self) -> bool {
        let (low, high) = self.span();
        self.in_angstrom && low < high && high < 1.1 * low
    }

    /// Fails for a rest wavelength that no line in these ranges could have, such as one in nm.
    pub fn check_rest(
        &self,
        rest_angstrom: Option<f64>,
        ranges: &[WavelengthRange],
    ) -> crate::Result<()> {
        let whole = [WavelengthRange(self.span().into())];
        let is_near = |rest| {
            if ranges.is_empty() { &whole } else { ranges }.iter().any(|it| it.is_near(rest))
        };
        match rest_angstrom.filter(|&rest| !self.in_angstrom || !is_near(rest)) {
            Some(rest) => Err(crate::Error::invalid(format!(
                "the rest wavelength {rest} Å is far from the range to be measured. Its wavelengths: {self}."
            ))),
            None => Ok(()),
        }
    }

    /// A longer step between these rising values lies between two spectral windows, or two runs of frames.
    pub fn gap(rising: &[f64]) -> f64 {
        let steps = rising.windows(2).map(|pair| (pair[1] - pair[0]) as f32);
        20.0 * f64::from(crate::rank::quantile(steps.filter(|&step| step > 0.0), 0.5))
    }

    pub fn velocity_km_s(wavelength: f64, rest: f64) -> f64 {
        (wavelength / rest - 1.0) * LIGHT_KM_S
    }

    pub fn shifted(rest: f64, velocity_km_s: f64) -> f64 {
        rest * (1.0 + velocity_km_s / LIGHT_KM_S)
    }

    pub fn nearest(&self, wavelength: f64) -> usize {
        let distance = |&index: &usize| (self.values[index] - wavelength).abs();
        (0..self.values.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0)
    }

    /// One value as text, such as `6301.491 Å`.
    pub fn label(&self, index: usize) -> String {
        if self.in_angstrom { self.span_text([index]) } else { format!("index {index}") }
    }
}

impl fmt::Display for Wavelengths {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.span_text(0..self.values.len()))
    }
}

pub fn parse_dispersion(text: &str) -> Result<f64, &'static str> {
    let step = text.trim().parse().ok().filter(|step: &f64| (1e-9..1e9).contains(&step.abs()));
    step.ok_or("give Å per pixel, such as 0.026")
}

/// `low..high` on the wavelength axis, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct WavelengthRange(pub [f64; 2]);

impl WavelengthRange {
    pub fn contains(self, wavelength: f64) -> bool {
        // Wavelengths are shown to three decimals, and typing one back must select it.
        (self.0[0] - 5e-4..=self.0[1] + 5e-4).contains(&wavelength)
    }

    /// Whether a line in it could have this rest wavelength: one that is at most 300 km/s outside.
    pub fn is_near(self, rest: f64) -> bool {
        (0.999 * self.0[0]..=1.001 * self.0[1]).contains(&rest)
    }
}

impl FromStr for WavelengthRange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let end = |part: &str| part.trim().parse().ok().filter(|end: &f64| end.is_finite());
        // With three dots, the last would be taken for a decimal point.
        let ends = text
            .split_once("..")
            .filter(|_| !text.contains("..."))
            .and_then(|(low, high)| end(low).zip(end(high)));
        let range = ends.map(|(a, b)| Self([a.min(b), a.max(b)]));
        range.ok_or("give two wavelengths in Å, such as 1392.5..1395".to_owned())
    }
}

impl fmt::Display for WavelengthRange {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}..{}", self.0[0], self.0[1])
    }
}
