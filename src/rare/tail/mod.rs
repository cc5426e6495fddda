//! The rarest pixels, joined into events and sorted into families.

pub(super) mod events;
pub(super) mod families;
pub(super) mod marks;
mod order;
pub(super) mod rarest;

use std::sync::Arc;

use jiff::Timestamp;
use ndarray::{ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

pub use self::events::Event;
pub use self::families::{Family, Profile};
pub use self::marks::{Change, Mark, Marked, Marks, Target, Verdict};
pub use self::order::order;
use self::rarest::Rarest;
use crate::data::{Cube, Pixel};
use crate::features::keep_shapes;
use crate::job::Progress;
use crate::rare::scan::candidates::RESCORED_VALUES;
use crate::rare::scan::ranking::Ranked;
use crate::rare::scan::{LogPMap, Scan};
use crate::{Error, Result};

pub const MAX_FAMILIES: usize = 64;
/// A map's colours and its histogram are scaled by about this many of its values.
const LEVELS: usize = 100_000;

/// Where the tail ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    /// This percentage of the scored pixels, rounded up, and the spikes among them besides. Pixels
    /// of one score are all in it or all outside.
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
    /// A power spectrum belongs to no time.
    pub utc: Option<Timestamp>,
}

#[derive(Clone)]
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
    pub(super) spikes: usize,
    /// The ranks, in the order of their pixels.
    pub(super) by_place: Vec<usize>,
    /// Begins with these pixels. A run that stored no samples has none until its input is read.
    pub(super) rarest: Option<Arc<Rarest>>,
    /// The events as their table listed them, which stands in for their likeness if there are no samples.
    pub(super) listed: Vec<usize>,
}

impl Default for TailSettings {
    fn default() -> Self {
        Self { cut: Cut::Percent(0.1), families: Some(4), show_spikes: false }
    }
}

impl RarePixel {
    /// In no family and no event.
    pub(super) fn at(cube: &Cube, scan: &Scan, pixel: Pixel, log_p: f32) -> Self {
        let utc = cube.utc(pixel).filter(|_| scan.model.features.power.is_none());
        Self { pixel, log_p, is_spike: false, family: None, event: None, utc }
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

impl Tail {
    /// What `known` holds of the rarest pixels is not read again.
    pub fn cut(
        cube: &Cube,
        scan: &Scan,
        settings: TailSettings,
        known: Option<&Self>,
        progress: &Progress,
    ) -> Result<Self> {
        let (map, features) = (&scan.map, &scan.model.features);
        let (rarest, length) = match known.and_then(|known| Some((known, known.rarest.clone()?))) {
            Some((known, rarest)) if known.settings.cut == settings.cut => {
                (rarest, known.pixels.len())
            }
            other => Rarest::reaching(
                settings.cut,
                other.map(|(_, rarest)| rarest),
                cube,
                scan,
                progress,
            )?,
        };
        let Rarest { ranked, are_spikes, .. } = &*rarest;
        let rare_pixel = |(&(log_p, number), &is_spike): (&Ranked, &bool)| RarePixel {
            is_spike,
            ..RarePixel::at(cube, scan, map.extent.pixel(number), log_p)
        };
        progress.begin("Finding events", 0)?;
        let pixels = ranked[..length].iter().zip(are_spikes).map(rare_pixel).collect();
        let Self { mut pixels, by_place, threshold, spikes, .. } =
            Self::of_pixels(map, settings, pixels, Vec::new());

        // Families are fitted to rows from all over the map, so the rows go in the map's order.
        let samples = rarest.samples.select(Axis(0), &by_place);
        let mut shapes = samples.clone();
        keep_shapes(&mut shapes);
        let real: Vec<_> = (0..length).filter(|&row| !are_spikes[by_place[row]]).collect();
        let sorted = families::cluster(&samples, &shapes, &real, settings.families)?;
        by_place
            .iter()
            .zip(sorted.family_of)
            .for_each(|(&rank, family)| pixels[rank].family = family);
        progress.check()?;

        let row_of = |rare: &RarePixel| {
            by_place.partition_point(|&rank| ranked[rank].1 < map.extent.index(rare.pixel))
        };
        let prominence = |rare: &RarePixel| events::prominence(features, samples.row(row_of(rare)));
        let mut events = events::join(&mut pixels, settings.show_spikes, prominence);
        let votes = votes(scan, samples.view(), threshold, progress)?;
        events::count_agreement(&mut events, &pixels, |rare| votes[row_of(rare)]);
        if let Some(times) = cube.times.as_ref().filter(|_| features.power.is_none()) {
            events::time(&mut events, times);
        }
        Ok(Self {
            settings,
            threshold,
            pixels,
            events,
            families: sorted.families,
            suggested_families: sorted.suggested,
            spikes,
            by_place,
            rarest: Some(rarest),
            listed: Vec::new(),
        })
    }

    /// With no events yet, and no samples.
    pub(super) fn of_pixels(
        map: &LogPMap,
        settings: TailSettings,
        pixels: Vec<RarePixel>,
        families: Vec<Family>,
    ) -> Self {
        let threshold = match (settings.cut, pixels.last()) {
            (Cut::Below(log_p), _) => log_p,
            (_, Some(last)) => last.log_p.next_up(),
            (_, None) => map.quantile(0.0),
        };
        let mut by_place = Vec::from_iter(0..pixels.len());
        by_place.sort_unstable_by_key(|&rank| pixels[rank].pixel);
        Self {
            settings,
            threshold,
            spikes: pixels.iter().filter(|rare| rare.is_spike).count(),
            pixels,
            events: Vec::new(),
            suggested_families: families.len().max(1),
            families,
            by_place,
            rarest: None,
            listed: Vec::new(),
        }
    }

    /// A tail that was read back, with the samples that were stored beside it.
    pub(super) fn with_samples(mut self, scan: &Scan, rarest: Option<Rarest>) -> Result<Self> {
        let Some(rarest) = rarest else { return Ok(self) };
        let numbers = self.pixels.iter().map(|rare| scan.map.extent.index(rare.pixel));
        if !numbers.eq(rarest.ranked.iter().map(|&(_, number)| number).take(self.pixels.len())) {
            return Err(Error::invalid("it is damaged: its samples are not those of its tail."));
        }
        let mut shapes = rarest.samples.clone();
        keep_shapes(&mut shapes);
        for (index, family) in self.families.iter_mut().enumerate() {
            let mut ranks = self.by_place.clone();
            ranks.retain(|&rank| self.pixels[rank].family == Some(index));
            family.normalised = Profile::of(&shapes, &ranks);
        }
        Ok(Self { rarest: Some(Arc::new(rarest)), ..self })
    }

    /// The same, with samples from the input.
    pub(super) fn with_samples_from(
        &self,
        cube: &Cube,
        scan: &Scan,
        progress: &Progress,
    ) -> Result<Self> {
        let ranked = |rare: &RarePixel| (rare.log_p, scan.map.extent.index(rare.pixel));
        let ranked: Vec<_> = self.pixels.iter().map(ranked).collect();
        let numbers: Vec<_> = ranked.iter().map(|&(_, number)| number).collect();
        let are_spikes = self.pixels.iter().map(|rare| rare.is_spike).collect();
        let samples = scan.reader(cube).gather(&numbers, progress)?;
        self.clone().with_samples(scan, Some(Rarest { ranked, are_spikes, samples }))
    }

    /// Whether it has the samples of all the pixels of another tail.
    pub(super) fn holds(&self, map: &LogPMap, settings: TailSettings) -> bool {
        let reaches = |rarest: &Arc<Rarest>| {
            settings.cut == self.settings.cut || rarest.reaches(map, settings.cut)
        };
        settings == self.settings || self.rarest.as_ref().is_some_and(reaches)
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

    /// A pixel's index among the rare ones.
    pub fn rank_of(&self, map: &LogPMap, pixel: Pixel) -> Option<usize> {
        let place = self
            .by_place
            .binary_search_by_key(&map.on_grid(pixel), |&rank| self.pixels[rank].pixel);
        Some(self.by_place[place.ok()?])
    }

    /// The entry of a pixel of the map, if it is rare.
    pub fn find(&self, map: &LogPMap, pixel: Pixel) -> Option<&RarePixel> {
        Some(&self.pixels[self.rank_of(map, pixel)?])
    }

    pub fn event_at(&self, map: &LogPMap, pixel: Pixel) -> Option<usize> {
        self.find(map, pixel)?.event
    }

    /// What was scored of a pixel, if it is rare and that is known.
    pub fn sample_at(&self, map: &LogPMap, pixel: Pixel) -> Option<ArrayView1<'_, f32>> {
        Some(self.rarest.as_ref()?.samples.row(self.rank_of(map, pixel)?))
    }
}
