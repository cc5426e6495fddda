//! An axis: its label, its ends, and how values are spaced along it.

use crate::look::Stretch;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spacing {
    Linear,
    /// Linear, with ticks on whole numbers only.
    Whole,
    Log,
    /// Linear within about this distance of 0, and logarithmic beyond.
    Asinh(f64),
    /// That of a colour bar.
    Stretched(Stretch),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Axis {
    pub label: String,
    /// The values at the left and right, or at the bottom and top. They differ.
    pub ends: [f64; 2],
    pub spacing: Spacing,
    /// Labels for the values 0, 1, 2, …, in place of numbers.
    pub names: Vec<String>,
}

impl Spacing {
    /// A few values of log p can lie thousands of times further out than the rest, and would squeeze
    /// those into a line.
    pub fn for_outliers([low, high]: [f64; 2], usual: [f64; 2]) -> Self {
        let width = usual[1] - usual[0];
        if width > 0.0 && high - low > 12.0 * width {
            Self::Asinh(width / 2.0)
        } else {
            Self::Linear
        }
    }

    fn forward(self, value: f64) -> f64 {
        match self {
            Self::Log => value.max(f64::MIN_POSITIVE).ln(),
            Self::Asinh(scale) => (value / scale).asinh(),
            _ => value,
        }
    }

    fn backward(self, place: f64) -> f64 {
        match self {
            Self::Log => place.exp(),
            Self::Asinh(scale) => place.sinh() * scale,
            _ => place,
        }
    }
}

/// The lowest and the highest finite value, made to differ.
pub fn span(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let finite = values.into_iter().filter(|value| value.is_finite());
    match finite.fold([f64::MAX, f64::MIN], |[low, high], v| [low.min(v), high.max(v)]) {
        [low, high] if low < high => [low, high],
        [low, high] if low == high => {
            [-0.5, 0.5].map(|side| low + side * (0.01 * low.abs()).max(1.0))
        }
        _ => [0.0, 1.0],
    }
}

impl Axis {
    pub fn new(label: impl Into<String>, ends: [f64; 2]) -> Self {
        Self { label: label.into(), ends, spacing: Spacing::Linear, names: Vec::new() }
    }

    pub fn spaced(self, spacing: Spacing) -> Self {
        Self { spacing, ..self }
    }

    /// With this share of its length added at each end.
    pub fn padded(self, share: f64) -> Self {
        Self { ends: [self.value_at(-share), self.value_at(1.0 + share)], ..self }
    }

    /// Where a value lies: 0 at the first end, 1 at the second.
    pub fn share(&self, value: f64) -> f64 {
        let [from, to] = self.ends.map(|end| self.spacing.forward(end));
        let share = (self.spacing.forward(value) - from) / (to - from);
        match self.spacing {
            Spacing::Stretched(stretch) if (0.0..=1.0).contains(&share) => {
                stretch.apply(share as f32).into()
            }
            _ => share,
        }
    }

    pub fn value_at(&self, share: f64) -> f64 {
        let [from, to] = self.ends.map(|end| self.spacing.forward(end));
        self.spacing.backward(from + share * (to - from))
    }
}
