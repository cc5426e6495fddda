//! Finds what may be cosmic-ray hits, and makes a pixel's row as it would be without them.
//!
//! A hit is brighter than what surrounds it on the detector, and absent from the exposures before
//! and after. Whatever lasts two frames, shows in another channel, or sits on an emission line is
//! left alone, and so is everything in a lone image, where nothing tells a hit from the Sun. A value
//! that drops far below zero in the same way is no more solar, and counts as a hit too.

use ndarray::Array2;
use parking_lot::Mutex;

use super::values::{Margin, Values, Voxel};
use super::{Reader, known_mean, quantile};
use crate::Result;
use crate::data::{Extent, Pixel};
use crate::job::Progress;

/// Reach of the median that a hit stands above, along the wavelengths and across an image.
const SPECTRAL_REACH: isize = 4;
const IMAGE_REACH: isize = 2;
/// Another exposure with this share of the excess shows that it is real.
const CONFIRMING_SHARE: f32 = 0.2;
/// More than this many in one row are noise, not a hit.
const MAX_HITS: usize = 8;
/// A pass may read this many times as much, to find hits as it goes.
const MOST_READ_AGAIN: f64 = 2.5;

struct Detector<'a> {
    values: &'a Values<'a>,
    extent: Extent,
}

/// The rows that may hold a hit, as they would be without.
#[derive(Default)]
pub struct Repaired {
    /// Each one's place among the pixels asked for.
    pub places: Vec<usize>,
    /// Row after row.
    pub values: Vec<f32>,
}

impl Reader<'_> {
    /// One that reads enough round each tile to find its hits, if the cube is so large, and the tiles
    /// so large, that this is quicker than reading the cube again.
    pub fn finding_hits_too(self) -> Option<Self> {
        let (wider, whole) = (self.with_spike_margin(), self.whole());
        let per_pixel = |reader: Self| {
            let shape = reader.tiles(whole).shape;
            reader.values_for(shape) as f64 / shape.iter().product::<usize>() as f64
        };
        let is_large = self.values_for(whole.shape) > self.room_values;
        (is_large && per_pixel(wider) < MOST_READ_AGAIN * per_pixel(self)).then_some(wider)
    }

    fn with_spike_margin(mut self) -> Self {
        if can_tell_hits(self.cube.extent()) {
            self.margin = Margin {
                frames: 1,
                pixels: IMAGE_REACH as usize,
                wavelengths: SPECTRAL_REACH as usize,
                all_channels: !self.cube.has_stokes(),
            };
        }
        self
    }

    /// What [`Self::gather`] gives and, from the same reading, the rows without their hits.
    pub fn gather_and_repair(
        mut self,
        numbers: &[usize],
        progress: &Progress,
    ) -> Result<(Array2<f32>, Repaired)> {
        // The larger the tiles, the less is read twice.
        self = self.with_spike_margin().with_workers(rayon::current_num_threads());
        let extent = self.cube.extent();
        let repaired = Mutex::new(Repaired::default());
        let rows = self.gather_and(numbers, progress, |values, pixels, places| {
            for (&pixel, &place) in pixels.iter().zip(places) {
                if let Some(row) = values.without_hits(extent, pixel) {
                    let mut repaired = repaired.lock();
                    repaired.places.push(place);
                    repaired.values.extend(row);
                }
            }
        })?;
        Ok((rows, repaired.into_inner()))
    }
}

impl Values<'_> {
    /// The pixel's row without its hits, if it may hold any. The values are left as they were.
    pub fn without_hits(&mut self, extent: Extent, pixel: Pixel) -> Option<Array2<f32>> {
        if !can_tell_hits(extent) {
            return None;
        }
        let hits = Detector { values: self, extent }.hits(self.sources(pixel));
        let originals: Vec<_> = hits.iter().map(|&(voxel, _)| (voxel, self.get(voxel))).collect();
        hits.iter().for_each(|&(voxel, excess)| self.set(voxel, self.get(voxel) - excess));
        let row = (!hits.is_empty()).then(|| self.rows(&[pixel]));
        originals.into_iter().for_each(|(voxel, value)| self.set(voxel, value));
        row
    }
}

fn can_tell_hits(extent: Extent) -> bool {
    extent.frames > 1 || is_spectral(extent)
}

fn is_spectral(extent: Extent) -> bool {
    extent.wavelengths > 2 * SPECTRAL_REACH as usize
}

impl Detector<'_> {
    /// The strongest hits among the voxels, each with its excess.
    fn hits(&self, voxels: impl Iterator<Item = Voxel>) -> Vec<(Voxel, f32)> {
        let side = |voxel: Voxel| 1f32.copysign(self.values.get(voxel));
        let outshines = |&voxel: &Voxel| {
            let lead = |other| side(voxel) * (self.values.get(voxel) - self.values.get(other));
            !self.other_exposures(voxel).any(|other| lead(other) <= 0.0)
        };
        let mut hits: Vec<_> =
            voxels.filter(outshines).map(|voxel| (voxel, self.excess(voxel))).collect();
        hits.retain(|&(voxel, excess)| side(voxel) * excess > 0.0);
        hits.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        hits.truncate(MAX_HITS);
        let strongest = hits.first().map_or(0.0, |&(_, excess)| excess.abs());
        hits.retain(|&(voxel, excess)| {
            excess.abs() > 0.1 * strongest && !self.is_confirmed(voxel, excess)
        });
        // A line's shape, or a steady bright point, keeps the other exposures off the median too.
        let usual = |voxel| known_mean(self.other_exposures(voxel).map(|other| self.excess(other)));
        hits.iter_mut().for_each(|(voxel, excess)| *excess -= usual(*voxel));
        hits.retain(|(_, excess)| excess.is_finite());
        hits
    }

    /// The frames before and after and, for spectra, the slit's neighbouring steps.
    fn other_exposures(&self, voxel: Voxel) -> impl Iterator<Item = Voxel> {
        let steps = [-1, 1].map(|step| Voxel { x: voxel.x + step, ..voxel });
        let steps = steps.into_iter().take(if is_spectral(self.extent) { 2 } else { 0 });
        [-1, 1].map(|step| Voxel { t: voxel.t + step, ..voxel }).into_iter().chain(steps)
    }

    /// Above the median of its surroundings on the detector.
    fn excess(&self, voxel: Voxel) -> f32 {
        let get = |voxel| self.values.get(voxel);
        let along = (-SPECTRAL_REACH..=SPECTRAL_REACH)
            .map(|step| Voxel { wavelength: voxel.wavelength + step, ..voxel });
        let level = if is_spectral(self.extent) {
            quantile(along.map(get), 0.5)
        } else {
            quantile(image_around(voxel).map(get), 0.5)
        };
        get(voxel) - level
    }

    fn is_confirmed(&self, voxel: Voxel, excess: f32) -> bool {
        if self.other_exposures(voxel).any(|other| self.excess(other) / excess > CONFIRMING_SHARE) {
            return true;
        }
        if is_spectral(self.extent) {
            // On an emission line, nearly all the neighbours have a peak too, if a lower one.
            let peak = |near: Voxel| {
                let at =
                    |step| self.values.get(Voxel { wavelength: near.wavelength + step, ..near });
                at(0) - at(-2).max(at(2))
            };
            return excess > 0.0 && quantile(image_around(voxel).map(peak), 0.2) > 0.0;
        }
        let contrast =
            |voxel| self.excess(voxel) / (self.values.get(voxel) - self.excess(voxel)).abs();
        let planes = (0..self.extent.channels as isize).map(|channel| Voxel { channel, ..voxel });
        let mut others = planes.filter(|other| other.channel != voxel.channel);
        others.any(|other| contrast(other) / contrast(voxel) > CONFIRMING_SHARE)
    }
}

fn image_around(voxel: Voxel) -> impl Iterator<Item = Voxel> {
    let reach = || -IMAGE_REACH..=IMAGE_REACH;
    reach().flat_map(move |dy| {
        reach().map(move |dx| Voxel { y: voxel.y + dy, x: voxel.x + dx, ..voxel })
    })
}
