//! A person's opinion of a frame. No model ever writes one.

use jiff::Timestamp;

use crate::screen::measure::Check;

/// The kinds of anomaly that have a key of their own. Any other text is allowed too.
pub const ANOMALY_KINDS: [&str; 7] = [
    "cloud",
    "obstruction",
    "uncentred or smeared",
    "oversaturated",
    "no texture",
    "other",
    "blurred",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Normal,
    Anomalous,
    /// Never trained on.
    Unsure,
}

impl Class {
    pub const ALL: [Self; 3] = [Self::Normal, Self::Anomalous, Self::Unsure];

    pub fn name(self) -> &'static str {
        match self {
            Self::Normal => "normal",
            Self::Anomalous => "anomalous",
            Self::Unsure => "unsure",
        }
    }

    /// Reads the words that tables and class folders use. Not 0, 1, yes or no, which could mean
    /// either.
    pub fn from_word(word: &str) -> Option<Self> {
        let word = word.to_lowercase().replace(['-', '_', ' '], "");
        match ["images", "frames"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(&word) {
            "normal" | "nonanomalous" | "good" | "clean" | "clear" => Some(Self::Normal),
            "anomalous" | "anomaly" | "anomalies" | "bad" | "corrupt" | "cloud" | "cloudy" => {
                Some(Self::Anomalous)
            }
            "unsure" | "uncertain" => Some(Self::Unsure),
            _ => None,
        }
    }
}

/// Whether a word names a kind of anomaly, and so says that a frame is anomalous.
pub fn is_kind(word: &str) -> bool {
    const OTHERS: [&str; 14] = [
        "clouds",
        "cloudy",
        "obstructed",
        "uncentred",
        "uncentered",
        "smeared",
        "saturated",
        "overexposed",
        "blurry",
        "defocused",
        "noisy",
        "blank",
        "off band",
        "continuum",
    ];
    let word = word.trim().to_lowercase().replace(['-', '_'], " ");
    ANOMALY_KINDS.iter().chain(&OTHERS).any(|kind| *kind == word)
        || Check::from_word(&word).is_some()
}

/// How a label came into the folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// Given here, by key or command.
    Review,
    /// From a table or class folders. A later import may correct it.
    Import,
    /// From a colleague.
    Merge,
}

impl Source {
    pub const ALL: [Self; 3] = [Self::Review, Self::Import, Self::Merge];

    pub fn name(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::Import => "import",
            Self::Merge => "merge",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub class: Class,
    /// Free text, often empty.
    pub kind: String,
    pub who: String,
    pub time: Timestamp,
    pub source: Source,
    /// Of the frame's pixels when it was labelled.
    pub(in crate::screen) fingerprint: Option<u64>,
}
