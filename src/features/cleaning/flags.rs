//! What a reader of an event should know of the values behind it.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flag {
    /// Some are only lower bounds.
    Saturated,
    /// Some were missing, or it wasn't seen in some of its frames.
    Gaps,
    /// It touches the edge of what was scored.
    Edge,
    /// It is there in the first or the last frame.
    CutOff,
    /// A particle hit was taken out, or is all that it is.
    Hit,
    /// It lies on a row, a column or an exposure that was corrected.
    Detector,
}

const NAMES: [&str; 6] = ["saturated", "gaps", "edge", "cut_off", "hit", "detector"];

/// Bit n stands for the nth [`Flag`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Flags(pub u8);

impl Flags {
    pub fn has(self, flag: Flag) -> bool {
        self.0 >> flag as u8 & 1 == 1
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        NAMES.into_iter().zip(0..).filter(move |(_, bit)| self.0 >> bit & 1 == 1).map(|it| it.0)
    }

    /// Those that a text names.
    pub fn named_in(text: &str) -> Self {
        let bit = |word| NAMES.iter().position(|&name| name == word);
        Self(text.split_whitespace().filter_map(bit).fold(0, |bits, bit| bits | 1 << bit))
    }
}

impl FromIterator<Flag> for Flags {
    fn from_iter<I: IntoIterator<Item = Flag>>(flags: I) -> Self {
        Self(flags.into_iter().fold(0, |bits, flag| bits | 1 << flag as u8))
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&Vec::from_iter(self.names()).join(" "))
    }
}
