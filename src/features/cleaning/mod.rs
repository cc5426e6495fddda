//! Tells the instrument from the Sun. The faults that were found are taken out of each tile as
//! it is read. The cube itself keeps them.

mod bounds;
pub(super) mod fill;
mod flags;
mod gaps;
pub(super) mod hits;
pub(super) mod limb;
pub(super) mod stripes;

use std::collections::BTreeMap;
use std::ops::Range;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub use self::flags::{Flag, Flags};
pub use self::gaps::{Gaps, is_usable};
use self::hits::Hits;
use self::limb::Limb;
use self::stripes::Stripe;
use super::voxels::{Voxel, Voxels};
use super::{Features, Normalisation};
use crate::data::{Cube, Extent, Pixel};
use crate::look::{self, counted};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cleaning {
    /// Values that mean "missing", although the file doesn't say so.
    pub(super) fill: Vec<f32>,
    pub(super) limb: Option<Limb>,
    pub(super) stripes: Vec<Stripe>,
    pub(super) hits: Option<Hits>,
    /// Whether rows that lack a few values are to be scored.
    pub(super) fills_gaps: bool,
    /// The only part that belongs to a model and not to an observation. It is fitted to a sample.
    pub gaps: Option<Gaps>,
}

/// How much more to read than the rows need.
#[derive(Clone, Copy, Default)]
pub(super) struct Margin {
    /// Along t, y and x.
    pub pixels: [usize; 3],
    pub wavelengths: usize,
    pub all_channels: bool,
}

impl Cleaning {
    pub fn with_gaps_of(self, earlier: Self) -> Self {
        Self { gaps: earlier.gaps, ..self }
    }

    /// Whole spectra without their oddest single values, which may be hits that the detector doesn't
    /// give away. `None` for other samples.
    pub fn without_oddest(&self, features: &Features, rows: &Array2<f32>) -> Option<Array2<f32>> {
        let are_spectra = self.hits.as_ref()?.leaves_gaps && features.is_spectrum();
        let is_raw = features.normalisation == Normalisation::Raw;
        let (gaps, mut rows) =
            (self.gaps.as_ref().filter(|_| are_spectra && is_raw)?, rows.clone());
        gaps.refill_oddest(features, &mut rows);
        Some(rows)
    }

    /// If not, a row that has no flags is as it was read.
    pub fn changes_every_value(&self) -> bool {
        self.limb.is_some()
    }

    pub(super) fn margin(&self, cube: &Cube) -> Margin {
        let reach = if self.limb.is_some() { limb::DUST_REACH } else { 0 };
        let without_hits = Margin { pixels: [0, reach, reach], ..Margin::default() };
        self.hits.as_ref().map_or(without_hits, |_| hits::margin(cube))
    }

    /// Looks for hits in these frames only. Returns what it took for hits, as that was before.
    pub(super) fn apply(
        &self,
        voxels: &mut Voxels,
        frames: Range<usize>,
        extent: Extent,
    ) -> BTreeMap<Voxel, f32> {
        for &fill in &self.fill {
            voxels
                .values
                .iter_mut()
                .for_each(|value| *value = if *value == fill { f32::NAN } else { *value });
        }
        if let Some(limb) = &self.limb {
            limb.divide_out(voxels);
            limb.set_dust_aside(voxels);
        }
        self.stripes.iter().for_each(|stripe| stripe.correct(voxels));
        let Some(hits) = &self.hits else { return BTreeMap::new() };
        // Both go by the frames before and after as they were read, whatever the tile.
        let raised = bounds::raised(voxels, frames.clone());
        let struck = hits.take_out(voxels, frames, extent);
        raised.into_iter().for_each(|(voxel, value)| *voxels.at_mut(voxel) = value);
        struck
    }

    /// Those that may cross a pixel's sample.
    pub(super) fn stripes_near(&self, pixel: Pixel, features: &Features) -> Vec<&Stripe> {
        let reach = [features.frame_reach(), features.patch / 2, features.patch / 2];
        self.stripes.iter().filter(|stripe| stripe.is_near(pixel, reach)).collect()
    }

    /// Whether it can be used with these features.
    pub fn fits(&self, features: &Features) -> bool {
        self.gaps.as_ref().is_some_and(|gaps| gaps.fits(features.count()))
    }

    /// What it sets aside or corrects, besides hits and gaps, as sentences.
    pub fn notes(&self) -> Vec<String> {
        let fill = |&value: &f32| {
            let value = look::minus(if value.abs() < 1e9 {
                value.to_string()
            } else {
                format!("{value:e}")
            });
            format!("The value {value} repeats as only fill does, and is set aside as missing.")
        };
        let mut notes: Vec<_> = self.fill.iter().map(fill).collect();
        notes.extend(self.limb.as_ref().map(Limb::note));
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        self.stripes.iter().for_each(|it| by_kind.entry(it.kind()).or_default().push(it.place()));
        for (kind, places) in by_kind {
            let more = if places.len() > 5 { "; …" } else { "" };
            let (count, some) =
                (counted(places.len(), kind), places[..places.len().min(5)].join("; "));
            notes.push(format!("Put down to the instrument: {count} ({some}{more})."));
        }
        notes
    }

    /// What it does, as phrases for a paper.
    pub fn steps(&self) -> Vec<String> {
        let steps = [
            (!self.fill.is_empty()).then(|| "fill values were masked".to_owned()),
            self.limb.as_ref().map(|_| "limb darkening was divided out".to_owned()),
            (!self.stripes.is_empty()).then(|| {
                let count = self.stripes.len();
                format!("faulty rows, columns or exposures ({count}) were levelled or masked")
            }),
            self.hits.as_ref().map(|_| "any particle hits were removed".to_owned()),
            Some("missing values were replaced by their conditional means".to_owned()),
        ];
        steps.into_iter().flatten().collect()
    }
}
