//! The things that `auto` checks, their default limits and their wording.

use serde::{Deserialize, Serialize};

/// One way in which a frame can be bad. The order is that of stored measures, and causes come
/// before the symptoms that they bring along.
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
}

/// A number for each check, in the order of [`Check::ALL`].
pub type PerCheck = [f32; Check::ALL.len()];

impl Check {
    pub const ALL: [Self; 10] = [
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
    ];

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
        }
    }

    /// What it looks for.
    pub fn about(self) -> &'static str {
        match self {
            Self::OffCentre => "The disk is away from the middle of the image",
            Self::Saturation => "Much of the disk is at the brightest value",
            Self::Shadow => "Part of the disk is darker than the rest at its radius",
            Self::Obstruction => "Something blocks most of the light from a spot",
            Self::BrokenLimb => "Part of the disk's edge is missing or out of round",
            Self::Patchiness => "Brightness varies over the whole disk, as through thin cloud",
            Self::Glare => "A part too large for a flare is too bright",
            Self::Speckle => "Very bright and very dark pixels lie side by side",
            Self::Noise => "Neighbouring pixels differ more than the Sun's do",
            Self::NoTexture => "The disk is blank, with none of the Sun's fine detail",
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
        }
    }

    /// A limit in the manual's units, to three digits.
    pub fn stated_limit(self, limit: f32) -> String {
        let stated = if self == Self::NoTexture { limit.recip() } else { limit };
        format!("{stated:.2e}").parse().unwrap_or(stated).to_string()
    }

    /// What is wrong, given the measure and the share of the disk that is affected.
    pub(in crate::screen) fn reason(self, measure: f32, extent: f32) -> String {
        let percent = |share: f32| (100.0 * share).round().max(1.0);
        let over = |what: &str| format!("{what} over {} % of the disk", percent(extent));
        match self {
            Self::OffCentre => format!("disk off centre by {} % of its radius", percent(measure)),
            Self::Saturation => format!("saturated over {} % of the disk", percent(measure)),
            Self::Shadow => over("shadow"),
            Self::Obstruction => over("obstruction"),
            Self::BrokenLimb => {
                format!("{} % of the limb missing or out of round", percent(measure))
            }
            Self::Patchiness => over("patchy cloud"),
            Self::Glare => over("excess brightness"),
            Self::Speckle => over("bright and dark speckle"),
            Self::Noise => over("noise"),
            Self::NoTexture => "no solar texture".to_owned(),
        }
    }
}
