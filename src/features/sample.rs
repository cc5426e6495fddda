//! A bounded sample of rows from across the whole cube, with their gaps filled or left out.

use ndarray::Array2;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::cleaning::{Gaps, is_usable};
use super::{Features, Normalisation, Reader, complete_rows, keep_rows, quantile};
use crate::data::saturation::at_least;
use crate::job::Progress;
use crate::{Error, Result};

/// The most values that a sample holds (128 MB).
const MAX_VALUES: usize = 32 << 20;
/// Of a cube that is too large to be sampled all over, half as many values are read. They lie in two
/// clumps for each frame, within these bounds. A clump of power spectra touches every frame, so they
/// have fewer.
const CLUMPS: [usize; 2] = [512, 4096];
const POWER_CLUMPS: usize = 64;
/// At most this many pixels are drawn to find those in a mask.
const MOST_DRAWN: usize = 4 << 20;
/// What a fit holds: this many copies of the sample, more bytes for each row, and matrices of the
/// features.
const COPIES_IN_A_FIT: usize = 3;
const BYTES_BESIDE_A_ROW: usize = 96;
const BYTES_PER_PAIR_OF_FEATURES: usize = 64;
/// Beyond these, float32 has no room for the noise on a value, or for a brighter one.
const USABLE_SIZES: std::ops::RangeInclusive<f32> = 1e-33..=1e35;

pub struct Sample {
    /// Those asked for, less the ones that are missing.
    pub features: Features,
    /// Pixels × features.
    pub rows: Array2<f32>,
    /// Planes that no pixel drawn has.
    pub missing_everywhere: usize,
    /// Planes that most pixels lack: to keep them would cost more pixels than it saves.
    pub mostly_missing: usize,
    /// Pixels drawn, and how many of those still lack a value.
    pub drawn: usize,
    pub incomplete: usize,
    /// What filled the gaps, if the reader cleans.
    pub gaps: Option<Gaps>,
}

impl Sample {
    /// What a fit to the sample of [`Self::draw`] will hold in memory, with the covariances of so many
    /// features.
    pub fn bytes_to_fit(reader: &Reader, max_rows: usize, covariances: usize) -> usize {
        let count = reader.features.count();
        row_count(reader, max_rows) * (4 * COPIES_IN_A_FIT * count + BYTES_BESIDE_A_ROW)
            + BYTES_PER_PAIR_OF_FEATURES * covariances * covariances
    }

    /// `wanted`, unless that many rows of these features are too large.
    pub fn most_rows(features: &Features, wanted: usize) -> usize {
        wanted.min(MAX_VALUES / features.count())
    }

    pub fn draw(reader: Reader, max_rows: usize, seed: u64, progress: &Progress) -> Result<Self> {
        // Gaps are filled before a row is normalised.
        let (cleans, asked) = (reader.cleaning.is_some(), reader.features.normalisation);
        let normalisation = if cleans { Normalisation::Raw } else { asked };
        let wanted = &Features { normalisation, ..reader.features.clone() };
        let (reader, pixels) = reader.of(wanted).spread(row_count(&reader, max_rows), seed);
        progress.begin("Reading", pixels.len())?;
        let mut rows = reader.gather(&pixels, progress)?;

        let mut present = vec![0usize; wanted.planes.len()];
        for row in rows.outer_iter().filter_map(|row| row.to_slice()) {
            for (count, values) in present.iter_mut().zip(row.chunks(wanted.per_plane())) {
                let own = values[values.len() / 2];
                *count += usize::from(if cleans { at_least(own) } else { own }.is_finite());
            }
        }
        let fullest = present.iter().copied().max().unwrap_or(0);
        if fullest == 0 {
            return Err(Error::invalid(
                "every value is missing: NaN, infinite, or too large for float32 (over 3e38).",
            ));
        }
        let kept = wanted.planes.iter().zip(&present).filter(|&(_, &count)| 2 * count >= fullest);
        let features =
            Features { planes: kept.map(|(&plane, _)| plane).collect(), ..wanted.clone() };
        let dropped = wanted.planes.len() - features.planes.len();
        if dropped > 0 {
            rows = reader.of(&features).gather(&pixels, progress)?;
        }
        let (features, mut gaps) = (Features { normalisation: asked, ..features }, None);
        if cleans {
            let is_usable = |&row: &usize| {
                rows.row(row).to_slice().is_some_and(|row| is_usable(&features, row))
            };
            let usable = Vec::from_iter((0..rows.nrows()).filter(is_usable));
            rows = keep_rows(rows, &usable);
            gaps.insert(Gaps::fit(rows.view())).fill(&features, &mut rows);
            features.normalise(&mut rows);
        }
        let complete = complete_rows(&rows);
        let missing_everywhere = present.iter().filter(|&&count| count == 0).count();
        Ok(Self {
            features,
            rows: keep_rows(rows, &complete),
            missing_everywhere,
            mostly_missing: dropped - missing_everywhere,
            drawn: pixels.len(),
            incomplete: pixels.len() - complete.len(),
            gaps,
        })
    }

    /// The smoothed rows of a like sample.
    pub fn smoothed(
        reader: Reader,
        max_rows: usize,
        seed: u64,
        progress: &Progress,
    ) -> Result<Array2<f32>> {
        let (reader, pixels) = reader.smoothing(true).spread(row_count(&reader, max_rows), seed);
        let rows = reader.gather_smoothed(&pixels, progress)?;
        let complete = complete_rows(&rows);
        Ok(keep_rows(rows, &complete))
    }

    /// Fails if the usual value is at an end of float32's range.
    pub fn check_size(&self) -> Result<()> {
        let rows = &self.rows;
        let some = rows.iter().step_by((rows.len() / 100_000) | 1);
        let size = quantile(some.map(|value| value.abs()).filter(|&size| size > 0.0), 0.5);
        let advice = "Sunsift computes in float32, so give the data in another unit.";
        if rows.iter().all(|&value| value == 0.0) {
            Err(Error::invalid(format!("every value is a constant 0, or below 1e-45. {advice}")))
        } else if size.is_nan() || USABLE_SIZES.contains(&size) {
            Ok(())
        } else {
            let (least, most) = USABLE_SIZES.into_inner();
            Err(Error::invalid(format!(
                "its values are about {size:.0e}, outside {least:e} to {most:e}. {advice}"
            )))
        }
    }

    /// What was dropped, as sentences.
    pub fn notes(&self) -> Vec<String> {
        let dropped =
            [(self.missing_everywhere, "everywhere"), (self.mostly_missing, "in most pixels")];
        let note = |(count, place): (usize, &str)| match count {
            0 => None,
            1 => Some(format!("1 wavelength is missing {place} and was dropped.")),
            _ => Some(format!("{count} wavelengths are missing {place} and were dropped.")),
        };
        dropped.into_iter().filter_map(note).collect()
    }
}

fn row_count(reader: &Reader, most: usize) -> usize {
    Sample::most_rows(reader.features, most).min(reader.bounds().count()).max(1)
}

impl Reader<'_> {
    /// The numbers of up to `count` pixels from all over its area, and the reader to gather them with,
    /// which reads a bounded part of the cube. They don't depend on the limit on memory.
    pub fn spread(self, count: usize, seed: u64) -> (Self, Vec<usize>) {
        let Some(area) = self.area else { return self.spread_over_bounds(count, seed) };
        let drawn = ((count as f64 / area.density()) as usize).min(MOST_DRAWN.max(count));
        let (reader, mut numbers) = self.spread_over_bounds(drawn, seed);
        numbers.retain(|&number| area.contains(self.whole().pixel(number)));
        let step = numbers.len().div_ceil(count + count / 8).max(1);
        (reader, numbers.into_iter().step_by(step).collect())
    }

    fn spread_over_bounds(self, count: usize, seed: u64) -> (Self, Vec<usize>) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut one_of_each_stretch = |total: usize, count: usize| -> Vec<usize> {
            let count = count.min(total);
            let edge = |part: usize| (part as u128 * total as u128 / count as u128) as usize;
            (0..count).map(|part| rng.random_range(edge(part)..edge(part + 1))).collect()
        };
        let (whole, bounds) = (self.whole(), self.bounds());
        if self.values_for(bounds.shape) <= self.most_read {
            let places = one_of_each_stretch(bounds.count(), count).into_iter();
            return (self, places.map(|place| whole.place(bounds.pixel(place))).collect());
        }
        let clumps = match self.features.power {
            Some(_) => POWER_CLUMPS,
            None => (2 * bounds.shape[0]).clamp(CLUMPS[0], CLUMPS[1]),
        };
        let clump_values = self.most_read / 2 / clumps;
        let tiles = self.with_tile_values(clump_values).tiles(bounds);
        // A mask may leave most of its bounds empty.
        let in_mask = self.area.filter(|area| area.mask.is_some()).map(|area| {
            Vec::from_iter((0..tiles.count()).filter(|&at| area.has_pixel_in(tiles.get(at))))
        });
        let candidates = in_mask.as_ref().map_or(tiles.count(), Vec::len);
        let tile = |nth: usize| tiles.get(in_mask.as_ref().map_or(nth, |numbers| numbers[nth]));
        let chosen = Vec::from_iter(
            one_of_each_stretch(candidates, clumps.min(count)).into_iter().map(tile),
        );
        // Tiles at an edge are smaller, and give fewer pixels.
        let available: usize = chosen.iter().map(|tile| tile.count()).sum();
        let mut pixels = Vec::with_capacity(count);
        for tile in chosen {
            let places = one_of_each_stretch(tile.count(), tile.count() * count / available);
            pixels.extend(places.into_iter().map(|place| whole.place(tile.pixel(place))));
        }
        (self.with_tile_values(clump_values.min(self.tile_values)), pixels)
    }
}
