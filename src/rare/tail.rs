//! The rarest pixels, joined into events and sorted into families.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::examined::examine;
use super::ranking::Ranked;
use super::{Event, Family, LogPMap, Scan, events, families};
use crate::data::{Cube, Pixel};
use crate::features::{Features, keep_shape};
use crate::job::{Memory, Progress};
use crate::{Error, Result};

pub const MAX_FAMILIES: usize = 64;
/// What a rare pixel takes at most: this many copies of its sample, and its entries in the lists.
const SAMPLE_COPIES: usize = 5;
const BYTES_BESIDE_A_SAMPLE: usize = 400;
/// Repaired rows that are scored at a time, as values.
pub(super) const RESCORED_VALUES: usize = 1 << 18;
/// A map's colours and its histogram are scaled by about this many of its values.
const LEVELS: usize = 100_000;
/// A pixel is a spike if taking its hits away brings its log p this share of the way to the median.
const SPIKE_RECOVERY: f32 = 0.75;
/// Spikes alone could fill a tail, so it grows by them, up to one in this many of all pixels.
const SPIKE_ROOM: usize = 5;

/// Where the tail ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    /// This percentage of the scored pixels, rounded up, and the spikes among them besides.
    Percent(f64),
    /// Pixels with a lower log p than this.
    Below(f32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TailSettings {
    #[serde(rename = "tail")]
    pub cut: Cut,
    /// `None` takes the suggested number.
    pub families: Option<usize>,
    /// Whether cosmic-ray spikes make events too.
    pub show_spikes: bool,
}

/// Its family and event are indices into the tail's lists. Files and the window count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RarePixel {
    pub pixel: Pixel,
    pub log_p: f32,
    pub is_spike: bool,
    /// A spike has none.
    pub family: Option<usize>,
    /// A hidden spike has none.
    pub event: Option<usize>,
}

pub struct Tail {
    pub settings: TailSettings,
    /// The log p that it is below.
    pub threshold: f32,
    /// Rarest first.
    pub pixels: Vec<RarePixel>,
    /// By their rarest pixels.
    pub events: Vec<Event>,
    /// Largest first.
    pub families: Vec<Family>,
    pub suggested_families: usize,
    spikes: usize,
    /// The shape of each event's peak, as `features::keep_shape` leaves it.
    pub(super) event_shapes: Array2<f32>,
}

impl Default for TailSettings {
    fn default() -> Self {
        Self { cut: Cut::Percent(0.1), families: Some(4), show_spikes: false }
    }
}

/// The rarest pixels so far, rarest first.
struct Candidates {
    ranked: Vec<Ranked>,
    are_spikes: Vec<bool>,
    samples: Array2<f32>,
}

impl Cut {
    /// Fails if this is known, before any pixel is scored, to take too much memory.
    pub(super) fn check_room(self, cube: &Cube, features: &Features, memory: Memory) -> Result<()> {
        let Self::Percent(percent) = self else { return Ok(()) };
        let inner = features.extent(cube).pixels() - features.border_pixels(cube);
        room_for(percentage(inner, percent), features, memory).map(drop)
    }

    /// Ranks at least the tail, and returns how many pixels that is.
    fn candidates(
        self,
        cube: &Cube,
        scan: &Scan,
        progress: &Progress,
    ) -> Result<(Candidates, usize)> {
        let (map, features) = (&scan.map, &scan.model.features);
        let (wanted, spare) = match self {
            Self::Below(log_p) => (map.count_exactly_below(log_p)?, 0),
            Self::Percent(percent) => {
                (percentage(map.scored(), percent), map.scored() / SPIKE_ROOM)
            }
        };
        let limit = wanted.saturating_add(spare).min(map.scored());
        let samples = Array2::zeros((0, features.count()));
        let mut found = Candidates { ranked: Vec::new(), are_spikes: Vec::new(), samples };
        let mut spikes = 0;
        while found.ranked.len() - spikes < wanted && found.ranked.len() < limit {
            let most = room_for((wanted + spikes).min(limit), features, scan.settings.memory)?;
            // Each round reads all over the cube, so it takes some pixels to spare.
            let count = (wanted + wanted / 8 + 2 * spikes).min(limit).min(most);
            found.extend_to(count, cube, scan, progress)?;
            spikes = found.are_spikes.iter().filter(|&&is_spike| is_spike).count();
        }
        let mut real = 0;
        let is_needed = |&&is_spike: &&bool| {
            let is_needed = real < wanted;
            real += usize::from(!is_spike);
            is_needed
        };
        let length = found.are_spikes.iter().take_while(is_needed).count();
        Ok((found, length))
    }
}

/// For each sample, bit n is set if member n alone scores it below `threshold`.
fn votes(
    scan: &Scan,
    samples: ArrayView2<f32>,
    threshold: f32,
    progress: &Progress,
) -> Result<Vec<u32>> {
    let mut votes = Vec::with_capacity(samples.nrows());
    for rows in samples.axis_chunks_iter(Axis(0), RESCORED_VALUES / samples.ncols()) {
        progress.check()?;
        let by_member = scan.model.density.log_p_by_member(rows);
        let vote =
            |row: usize, member: usize| u32::from(by_member[member][row] < threshold) << member;
        let of_row = |row: usize| (0..by_member.len()).map(|member| vote(row, member)).sum::<u32>();
        votes.extend((0..rows.nrows()).map(of_row));
    }
    Ok(votes)
}

fn percentage(pixels: usize, percent: f64) -> usize {
    // Without the small term, 0.1 % of 7000 would round up to 8.
    ((pixels as f64 * percent / 100.0 - 1e-9).ceil() as usize).min(pixels)
}

/// How many rare pixels fit in memory, which must be at least `pixels`.
fn room_for(pixels: usize, features: &Features, memory: Memory) -> Result<usize> {
    let each = 4 * SAMPLE_COPIES * features.count() + BYTES_BESIDE_A_SAMPLE;
    let most = memory.holding_bytes() / each;
    let instead = format!("choose a tail of at most {most}");
    memory.check(pixels * each, &format!("a tail of {pixels} pixels"), &instead).map(|()| most)
}

impl Candidates {
    fn extend_to(
        &mut self,
        count: usize,
        cube: &Cube,
        scan: &Scan,
        progress: &Progress,
    ) -> Result<()> {
        let tested = self.ranked.len();
        self.ranked = scan.map.rarest(count)?;
        if self.ranked.len() != count {
            return Err(Error::file(
                scan.map.file.image.path(),
                "it has changed. Open the run again.",
            ));
        }
        let numbers: Vec<_> = self.ranked[tested..].iter().map(|&(_, number)| number).collect();
        let (samples, without_hits) = examine(cube, scan, &numbers, progress)?;
        let appended = self.samples.append(Axis(0), samples.view());
        appended.map_err(|cause| Error::Bug(cause.to_string()))?;
        // A spike is rare only because of a cosmic-ray hit.
        let median = scan.map.quantile(0.5);
        let is_spike = |(&(with, _), without): (&Ranked, f32)| {
            without - with > SPIKE_RECOVERY * (median - with).max(1.0)
        };
        self.are_spikes.extend(self.ranked[tested..].iter().zip(without_hits).map(is_spike));
        Ok(())
    }
}

impl Tail {
    pub fn cut(
        cube: &Cube,
        scan: &Scan,
        settings: TailSettings,
        progress: &Progress,
    ) -> Result<Self> {
        let (map, features) = (&scan.map, &scan.model.features);
        let (Candidates { mut ranked, are_spikes, samples: by_rank }, length) =
            settings.cut.candidates(cube, scan, progress)?;
        ranked.truncate(length);
        let threshold = match (settings.cut, ranked.last()) {
            (Cut::Below(log_p), _) => log_p,
            (_, Some(&(last, _))) => last.next_up(),
            (_, None) => map.quantile(0.0),
        };

        // Families are fitted to rows from all over the map, so the rows go in the map's order.
        progress.begin("Finding events", 0)?;
        let mut in_order = Vec::from_iter(0..length);
        in_order.sort_unstable_by_key(|&rank| ranked[rank].1);
        let row_of = |pixel: Pixel| {
            in_order.partition_point(|&rank| ranked[rank].1 < map.extent.index(pixel))
        };
        let samples = Array2::from_shape_fn((length, features.count()), |(row, column)| {
            by_rank[(in_order[row], column)]
        });
        drop(by_rank);
        let mut shapes = samples.clone();
        shapes.outer_iter_mut().filter_map(|row| row.into_slice()).for_each(keep_shape);
        let real: Vec<_> = (0..length).filter(|&row| !are_spikes[in_order[row]]).collect();
        let sorted = families::cluster(&samples, &shapes, &real, settings.families)?;
        progress.check()?;

        let rare_pixel = |(&(log_p, number), is_spike): (&Ranked, bool)| {
            let pixel = map.extent.pixel(number);
            RarePixel {
                pixel,
                log_p,
                is_spike,
                family: sorted.family_of[row_of(pixel)],
                event: None,
            }
        };
        let mut pixels: Vec<_> = ranked.iter().zip(are_spikes).map(rare_pixel).collect();
        let prominence =
            |rare: &RarePixel| events::prominence(features, samples.row(row_of(rare.pixel)));
        let mut events = events::join(&mut pixels, settings.show_spikes, prominence);
        let votes = votes(scan, samples.view(), threshold, progress)?;
        events::count_agreement(&mut events, &pixels, |rare| votes[row_of(rare.pixel)]);
        let peaks: Vec<_> = events.iter().map(|event| row_of(event.peak.pixel)).collect();
        Ok(Self {
            settings,
            threshold,
            pixels,
            events,
            families: sorted.families,
            suggested_families: sorted.suggested,
            spikes: length - real.len(),
            event_shapes: shapes.select(Axis(0), &peaks),
        })
    }

    pub fn family(&self, index: usize) -> Result<&Family> {
        let (count, number) = (self.families.len(), index.saturating_add(1));
        let absent = || Error::invalid(format!("it has no family {number}, but {count} in all."));
        self.families.get(index).ok_or_else(absent)
    }

    pub fn spike_count(&self) -> usize {
        self.spikes
    }

    /// How many of its pixels are in an event.
    pub fn shown_count(&self) -> usize {
        self.pixels.len() - if self.settings.show_spikes { 0 } else { self.spikes }
    }

    /// An even sample of the map's values, ascending, less as many of the lowest as there are spikes:
    /// those would set the scale of any picture.
    pub fn levels(&self, map: &LogPMap) -> Arc<[f32]> {
        let ranks = self.spikes.min(map.scored() - 1)..map.scored();
        let step = (ranks.len() / LEVELS) | 1;
        ranks.step_by(step).map(|rank| map.value_at_rank(rank)).collect()
    }

    /// The entry of a pixel of the map, if it is rare.
    pub fn find(&self, map: &LogPMap, pixel: Pixel) -> Option<&RarePixel> {
        let (pixel, log_p) = (map.on_grid(pixel), map.at(pixel));
        let from = self.pixels.partition_point(|rare| rare.log_p < log_p);
        self.pixels[from..]
            .iter()
            .take_while(|rare| rare.log_p == log_p)
            .find(|rare| rare.pixel == pixel)
    }
}
