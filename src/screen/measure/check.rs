//! The things that `auto` checks, their default limits and their wording.

use serde::{Deserialize, Serialize};

/// One way in which a frame can be bad. The order is that of stored measures.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Check {
    OffCentre,
    Saturation,
    Shadow,
    Obstruction,
    BrokenLimb,
    Patchiness,
    Glare,
    Speckle,
    Noise,
    NoTexture,
    DoubleImage,
    Smear,
    Blur,
    LowContrast,
    ThinCloud,
    Lines,
    Fringes,
    Frozen,
    Flipped,
    SuddenDrop,
}

/// A number for each check, in the order of [`Check::ALL`]. NaN is not measured.
pub type PerCheck = [f32; Check::ALL.len()];

impl Check {
    pub const ALL: [Self; 20] = [
        Self::OffCentre,
        Self::Saturation,
        Self::Shadow,
        Self::Obstruction,
        Self::BrokenLimb,
        Self::Patchiness,
        Self::Glare,
        Self::Speckle,
        Self::Noise,
        Self::NoTexture,
        Self::DoubleImage,
        Self::Smear,
        Self::Blur,
        Self::LowContrast,
        Self::ThinCloud,
        Self::Lines,
        Self::Fringes,
        Self::Frozen,
        Self::Flipped,
        Self::SuddenDrop,
    ];

    /// Causes before the symptoms that they bring along.
    pub(in crate::screen) const BY_CAUSE: [Self; Self::ALL.len()] = [
        Self::Frozen,
        Self::Lines,
        Self::Smear,
        Self::DoubleImage,
        Self::OffCentre,
        Self::Saturation,
        Self::Shadow,
        Self::Obstruction,
        Self::Fringes,
        Self::BrokenLimb,
        Self::Patchiness,
        Self::ThinCloud,
        Self::Glare,
        Self::Speckle,
        Self::Noise,
        Self::Blur,
        Self::NoTexture,
        Self::LowContrast,
        Self::SuddenDrop,
        Self::Flipped,
    ];

    /// As tables and commands have it.
    pub fn key(self) -> String {
        self.name().to_lowercase().replace(' ', "_")
    }

    /// In any letter case, with any separator.
    pub fn from_word(word: &str) -> Option<Self> {
        let word = word.trim().to_lowercase().replace([' ', '-'], "_").replace("center", "centre");
        Self::ALL.into_iter().find(|check| check.key() == word)
    }

    /// Whether its fault has no one place on the disk.
    pub(in crate::screen) fn is_everywhere(self) -> bool {
        self >= Self::NoTexture && !matches!(self, Self::ThinCloud | Self::Lines)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::OffCentre => "Off centre",
            Self::Saturation => "Saturation",
            Self::Shadow => "Shadow",
            Self::Obstruction => "Obstruction",
            Self::BrokenLimb => "Broken limb",
            Self::Patchiness => "Patchiness",
            Self::Glare => "Glare",
            Self::Speckle => "Speckle",
            Self::Noise => "Noise",
            Self::NoTexture => "No texture",
            Self::DoubleImage => "Double image",
            Self::Smear => "Smear",
            Self::Blur => "Blur",
            Self::LowContrast => "Low contrast",
            Self::ThinCloud => "Thin cloud",
            Self::Lines => "Lines",
            Self::Fringes => "Fringes",
            Self::Frozen => "Frozen",
            Self::Flipped => "Flipped",
            Self::SuddenDrop => "Sudden drop",
        }
    }

    /// What it looks for.
    pub fn about(self) -> &'static str {
        match self {
            Self::OffCentre => "The disk has drifted partly out of the image",
            Self::Saturation => "Much of the disk is at the brightest value",
            Self::Shadow => "Part of the disk is darker than the rest at its radius",
            Self::Obstruction => "Something blocks most of the light from a spot",
            Self::BrokenLimb => "Part of the disk's edge is missing or out of round",
            Self::Patchiness => "Bright and dark patches lie all over the disk",
            Self::Glare => "A part too large for a flare is too bright",
            Self::Speckle => "Very bright and very dark pixels lie side by side",
            Self::Noise => "Neighbouring pixels differ more than the Sun's do",
            Self::NoTexture => "The disk is blank, with none of the Sun's fine detail",
            Self::DoubleImage => "The Sun's detail appears twice, as when the telescope jumps",
            Self::Smear => "Detail is drawn out in one direction",
            Self::Blur => "Fine detail is missing beside the coarse",
            Self::LowContrast => "The chromosphere has faded, as with a filter off the line",
            Self::ThinCloud => "A veil makes the brightness uneven over most of the disk",
            Self::Lines => "A straight line crosses the disk, such as a wire or dead rows",
            Self::Fringes => "Evenly spaced bands lie over the disk",
            Self::Frozen => "It repeats the frame before it",
            Self::Flipped => "It is mirrored or turned against the frames around it",
            Self::SuddenDrop => "It is much fainter than the frames before and after it",
        }
    }

    /// The largest measure that passes. Contrasts are natural logarithms of brightness ratios.
    pub fn default_limit(self) -> f32 {
        match self {
            // In radii. Guiding holds a good frame to a hundredth.
            Self::OffCentre => 0.05,
            // A share of the disk; the largest flares cover about a hundredth.
            Self::Saturation => 0.12,
            // A contrast; shadows of less than a fifth count as mild.
            Self::Shadow => 0.24,
            // A third of the light is left: darker than any filament.
            Self::Obstruction => 1.1,
            // A share of the limb.
            Self::BrokenLimb => 0.2,
            // Contrasts, each about twice or more what the Sun itself shows on that scale.
            Self::Patchiness => 0.026,
            Self::Glare => 0.2,
            Self::Speckle => 0.12,
            Self::Noise => 0.038,
            // The inverse of a contrast; even a quiet Sun in very bad seeing keeps more.
            Self::NoTexture => 1.0 / 0.0028,
            // The strength of an echo. Chance gives 0.02, and two equal images 0.3.
            Self::DoubleImage => 0.05,
            // From 0 for no direction to 1. Wind and astigmatism give up to 0.15.
            Self::Smear => 0.35,
            // Coarse detail over fine: about 1.6, and 2.6 in poor seeing.
            Self::Blur => 3.4,
            // Limb darkening over texture: about 20 in the line, and 150 in the continuum.
            Self::LowContrast => 55.0,
            // Contrasts. No filament is straight enough to count as a line.
            Self::ThinCloud => 0.019,
            Self::Lines => 0.05,
            Self::Fringes => 0.012,
            // The measure is 0 or 1.
            Self::Frozen | Self::Flipped => 0.25,
            // A share of the light.
            Self::SuddenDrop => 0.25,
        }
    }

    /// Turns a measure into the manual's units, and back.
    pub fn stated(self, measure: f32) -> f32 {
        if self == Self::NoTexture { measure.recip() } else { measure }
    }

    /// A limit in the manual's units, to three digits.
    pub fn stated_limit(self, limit: f32) -> String {
        let stated = self.stated(limit);
        format!("{stated:.2e}").parse().unwrap_or(stated).to_string()
    }

    /// What is wrong, given the measure and the share of the disk that is affected.
    pub(in crate::screen) fn reason(self, measure: f32, extent: f32) -> String {
        let percent = |share: f32| (100.0 * share).round().max(1.0);
        let over = |what: &str| format!("{what} over {} % of the disk", percent(extent));
        match self {
            Self::OffCentre => format!("disk off centre by {} % of its radius", percent(measure)),
            Self::Saturation => format!("saturated over {} % of the disk", percent(measure)),
            Self::Shadow => over("cloud or shadow"),
            Self::Obstruction => over("obstruction"),
            Self::BrokenLimb => {
                format!("{} % of the limb missing or out of round", percent(measure))
            }
            Self::Patchiness => over("patchy cloud"),
            Self::Glare => over("excess brightness"),
            Self::Speckle => over("bright and dark speckle"),
            Self::Noise => over("noise"),
            Self::NoTexture => "no solar texture".to_owned(),
            Self::DoubleImage => "double image".to_owned(),
            Self::Smear => "smeared".to_owned(),
            Self::Blur => "blurred".to_owned(),
            Self::LowContrast => "little H-alpha contrast".to_owned(),
            Self::ThinCloud => over("thin cloud"),
            Self::Lines => "a line across the disk".to_owned(),
            Self::Fringes => "fringes".to_owned(),
            Self::Frozen => "frozen: repeats the frame before".to_owned(),
            Self::Flipped => "flipped against the frames around it".to_owned(),
            Self::SuddenDrop => format!("sudden drop of {} % in brightness", percent(measure)),
        }
    }
}
