//! The kind of image that a model was fitted on. All methods but `auto` learn raw brightness at
//! fixed places, which means nothing for any other.

use serde::{Deserialize, Serialize};

use super::Example;
use crate::data::formats::picture::Storage;
use crate::rank::value_above;
use crate::screen::catalogue::Judgement;
use crate::screen::measure::{Check, Disk, Facts, ImageKind, Measures};
use crate::{Error, Result};

/// A flawless disk may be this many times brighter or fainter than any in training.
const LEVEL_SLACK: f32 = 1.25;
/// And this many times larger or smaller.
const RADIUS_SLACK: f32 = 1.025;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scale {
    pub kind: ImageKind,
    /// `None` if no normal training frame showed a disk.
    disks: Option<Disks>,
}

/// The good disks of training.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Disks {
    typical: Disk,
    /// The least and the greatest, as is the next.
    level: [f32; 2],
    radius_px: [f32; 2],
}

impl Scale {
    /// `normal` must not be empty.
    pub(super) fn of(normal: &[Example], anomalous: &[Example]) -> Result<Self> {
        let first = &normal[0];
        if let Some(other) =
            normal.iter().chain(anomalous).find(|other| other.facts.kind != first.facts.kind)
        {
            return Err(Error::invalid(format!(
                "this method must learn from one kind of image, but {} is {} and {} is {}. \
                 Screen each kind by itself, or use the method auto.",
                first.file, first.facts.kind, other.file, other.facts.kind
            )));
        }
        let good: Vec<&Measures> =
            (normal.iter().filter_map(|example| example.facts.measures.as_ref()))
                .chain(anomalous.iter().filter_map(|example| flawless(example.facts)))
                .collect();
        let at = |share: f32, value: fn(&Measures) -> f32| {
            value_above(&mut good.iter().map(|measures| value(measures)).collect::<Vec<_>>(), share)
        };
        let disks = (!good.is_empty()).then(|| Disks {
            typical: Disk {
                x_px: at(0.5, |m| m.disk.x_px),
                y_px: at(0.5, |m| m.disk.y_px),
                radius_px: at(0.5, |m| m.disk.radius_px),
            },
            level: [0.0, 1.0].map(|share| at(share, |m| m.level)),
            radius_px: [0.0, 1.0].map(|share| at(share, |m| m.disk.radius_px)),
        });
        Ok(Self { kind: first.facts.kind, disks })
    }

    /// Whether the middle of a cell with these corners lies on the usual disk.
    pub fn is_on_disk(&self, [[left, top], [right, bottom]]: [[f32; 2]; 2]) -> bool {
        let middle = [(left + right) / 2.0, (top + bottom) / 2.0];
        self.disks
            .as_ref()
            .is_some_and(|Disks { typical, .. }| typical.distance_px(middle) <= typical.radius_px)
    }

    /// `None` for a frame on this scale.
    pub(super) fn refusal(&self, facts: &Facts) -> Option<Judgement> {
        let difference = self.difference(facts)?;
        Some(Judgement::Refused(format!("on another scale than the model: {difference}")))
    }

    fn difference(&self, facts: &Facts) -> Option<String> {
        if facts.kind != self.kind {
            return Some(format!("it is {}, not {}", facts.kind, self.kind));
        }
        // A damaged disk may have any size and brightness, so only a flawless one tells of its
        // scale.
        let (disks, measures) = (self.disks.as_ref()?, flawless(facts)?);
        let outside = |what: &str, value: f32, [least, most]: [f32; 2], slack: f32| {
            (value < least / slack || value > most * slack)
                .then(|| format!("its disk's {what} is {value:.0}, not {least:.0} to {most:.0}"))
        };
        outside("brightness", measures.level, disks.level, LEVEL_SLACK).or_else(|| {
            outside("radius in pixels", measures.disk.radius_px, disks.radius_px, RADIUS_SLACK)
        })
    }
}

/// A scale that also brings brightness to between 0 and 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct UnitScale {
    images: Scale,
    /// 255 for 8 bits, and else the brightest cell of the normal training frames.
    white: f32,
}

impl UnitScale {
    pub fn of([normal, anomalous]: &[Vec<Example>; 2]) -> Result<Self> {
        let images = Scale::of(normal, anomalous)?;
        let cells = normal.iter().flat_map(|example| &example.cell_means);
        let white = match images.kind.storage {
            Storage::Jpeg | Storage::Png8 | Storage::Tiff8 => 255.0,
            Storage::Png16 | Storage::DeepTiff | Storage::Fits => {
                cells.copied().fold(0.0, f32::max)
            }
        };
        let dark = || Error::invalid("the frames labelled normal are all black. Check the labels.");
        Some(Self { images, white }).filter(Self::is_sound).ok_or_else(dark)
    }

    pub fn is_sound(&self) -> bool {
        self.white.is_normal() && self.white > 0.0
    }

    pub fn apply(&self, cell_means: &[f32]) -> Vec<f32> {
        cell_means.iter().map(|mean| mean / self.white).collect()
    }

    /// `score` gets the cells from 0 to 1. Pixels so wild that it overflows are as bad as can be.
    pub fn judge(
        &self,
        facts: &Facts,
        cell_means: &[f32],
        score: impl Fn(&[f32]) -> f64,
    ) -> Judgement {
        self.images.refusal(facts).unwrap_or_else(|| {
            let score = score(&self.apply(cell_means));
            Judgement::Score(if score.is_nan() { 1.0 } else { score as f32 })
        })
    }
}

/// Centred, and with nothing that would change its brightness or its outline.
fn flawless(facts: &Facts) -> Option<&Measures> {
    let middle = [facts.kind.width_px, facts.kind.height_px].map(|side| side as f32 / 2.0);
    let passes = |Measures { disk, values, .. }: &&Measures| {
        let mut coarse = Check::ALL.into_iter().take_while(|&check| check <= Check::NoTexture);
        disk.distance_px(middle) <= Check::OffCentre.default_limit() * disk.radius_px
            && coarse.all(|check| values[check as usize] <= check.default_limit())
    };
    facts.measures.as_ref().filter(passes)
}
