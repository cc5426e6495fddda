//! The rarest pixels, joined into events and sorted into families.

pub(super) mod events;
pub(super) mod families;
pub(super) mod joining;
pub(super) mod marks;
mod order;
pub(super) mod picks;
mod quantities;
pub(super) mod rarest;

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use ndarray::{ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

pub use self::events::{Event, chance_text};
pub use self::families::{Family, Profile};
use self::joining::Group;
pub use self::marks::{Change, Mark, Marked, Marks, Target, Verdict};
pub use self::order::order;
use self::picks::Picks;
pub use self::quantities::{Listing, Measures, Quantity};
use self::rarest::Rarest;
use crate::data::{Cube, Pixel};
use crate::features::{Flag, Flags, keep_shapes, select_rows};
use crate::job::Progress;
use crate::rare::scan::ranking::Ranked;
use crate::rare::scan::{BEYOND_CHANCE, LogPMap, Scan};
use crate::{Error, Result};

pub const MAX_FAMILIES: usize = 64;
/// A map's colours and its histogram are scaled by about this many of its values.
const LEVELS: usize = 100_000;
/// Samples that are scored again at a time, as values.
const RESCORED_VALUES: usize = 1 << 18;

/// Where the tail ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cut {
    /// The events beyond chance, and at least the 20 best.
    Chance,
    /// This percentage of the scored pixels in each view, rounded up, and the spikes among them
    /// besides. Pixels of one log p are all in it or all outside.
    Percent(f64),
    /// Pixels with a lower log p than this. The other views have no part in it.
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
    /// Where the events' velocities are zero; by default at the quiet Sun's line centre.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest_angstrom: Option<f64>,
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
    /// The log p that the map is cut at. Pixels that another view found may lie above it.
    pub threshold: f32,
    /// Those of the events, and the spikes, by rising log p.
    pub pixels: Vec<RarePixel>,
    /// Least chance first.
    pub events: Vec<Event>,
    /// Largest first.
    pub families: Vec<Family>,
    pub suggested_families: usize,
    pub(super) spikes: usize,
    /// The ranks, in the order of their pixels.
    pub(super) by_place: Vec<usize>,
    /// Has all these pixels. A run that stored no samples has none until its input is read.
    pub(super) rarest: Option<Arc<Rarest>>,
    /// The events as their table listed them, which stands in for their likeness if there are no samples.
    pub(super) listed: Vec<usize>,
}

impl Default for TailSettings {
    fn default() -> Self {
        Self { cut: Cut::Chance, families: Some(4), show_spikes: false, rest_angstrom: None }
    }
}

impl TailSettings {
    /// Fails for those that could not be cut, or not be read back.
    pub(super) fn check(self) -> Result<()> {
        let is_finite = match self.cut {
            Cut::Chance => true,
            Cut::Percent(percent) => percent.is_finite(),
            Cut::Below(log_p) => log_p.is_finite(),
        };
        if is_finite && self.families <= Some(MAX_FAMILIES) {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "a tail needs a finite threshold, and at most {MAX_FAMILIES} families."
        )))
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

/// By rising log p.
fn rare_pixels(
    cube: &Cube,
    scan: &Scan,
    picks: &Picks,
    groups: &[Group],
) -> Result<Vec<RarePixel>> {
    let at = |number, log_p| RarePixel::at(cube, scan, scan.map.extent.pixel(number), log_p);
    let spike = |&(log_p, number): &(f32, usize)| {
        (number, RarePixel { is_spike: true, ..at(number, log_p) })
    };
    let mut pixels: BTreeMap<_, _> = picks.spikes.iter().map(spike).collect();
    for (event, group) in groups.iter().enumerate() {
        for &number in &group.members {
            pixels.entry(number).or_insert_with(|| at(number, f32::NAN)).event = Some(event);
        }
    }
    let mut pixels = Vec::from_iter(pixels.into_values());
    for rare in pixels.iter_mut().filter(|rare| !rare.is_spike) {
        rare.log_p = scan.map.at(rare.pixel)?;
    }
    pixels.sort_by(|a, b| (a.log_p + 0.0).total_cmp(&(b.log_p + 0.0)));
    Ok(pixels)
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
        settings.check()?;
        let known = known.and_then(|known| known.rarest.clone());
        let mut rarest = known.unwrap_or_else(|| Arc::new(Rarest::of(scan)));
        let picks = Rarest::pick(&mut rarest, settings.cut, cube, scan, progress)?;
        progress.begin("Finding events", 0)?;
        let groups = picks.groups(scan, settings.show_spikes)?;
        let pixels = rare_pixels(cube, scan, &picks, &groups)?;
        let tail = Self::of_pixels(&scan.map, settings, pixels, Vec::new());
        let mut tail =
            Self { threshold: picks.threshold, rarest: Some(Arc::clone(&rarest)), ..tail };

        // Families are fitted to rows from all over the map, so the rows go in the map's order.
        let rows = tail.rows_by_place(&scan.map, &rarest)?;
        let samples = select_rows(&rarest.samples, &rows);
        let mut shapes = samples.clone();
        keep_shapes(&mut shapes);
        let sorted = families::cluster(
            &samples,
            &shapes,
            &tail.rows_to_sort(&scan.map, &groups),
            settings.families,
        )?;
        for (&rank, family) in tail.by_place.iter().zip(sorted.family_of) {
            tail.pixels[rank].family = family;
        }
        (tail.families, tail.suggested_families) = (sorted.families, sorted.suggested);

        let votes = votes(scan, samples.view(), tail.threshold, progress)?;
        let place_of = |rare: &RarePixel| tail.place_of(rare.pixel);
        let (features, mut events) = (&scan.model.features, Vec::new());
        for group in &groups {
            let members = tail.members(&scan.map, group);
            let prominence =
                |rare: &RarePixel| events::prominence(features, samples.row(place_of(rare)));
            let mut event = Event::of(group, &members, prominence);
            event.flags = events::placement(&scan.map, features.window, &members)?;
            event.flags.0 |= Flags::from_iter(event.peak.is_spike.then_some(Flag::Hit)).0;
            members.iter().for_each(|rare| event.flags.0 |= rarest.flags[rows[place_of(rare)]].0);
            let voters = members.iter().fold(0u32, |voters, rare| voters | votes[place_of(rare)]);
            // One is always at or below the mean, whatever rounding says.
            event.agreeing =
                (voters.count_ones() as usize).max(usize::from(event.log_p < tail.threshold));
            events.push(event);
        }
        if let Some(times) = cube.times.as_ref().filter(|_| features.power.is_none()) {
            events::time(&mut events, times);
        }
        Ok(Self { events, ..tail })
    }

    /// Of these spikes and other pixels of the log p map. It has no samples and no families.
    pub(super) fn of_map_alone(
        cube: &Cube,
        scan: &Scan,
        settings: TailSettings,
        (spikes, others): (Vec<Ranked>, Vec<Ranked>),
    ) -> Result<Self> {
        let picks = Picks::of_map(scan, spikes, others);
        let groups = picks.groups(scan, settings.show_spikes)?;
        let tail = Self::of_pixels(
            &scan.map,
            settings,
            rare_pixels(cube, scan, &picks, &groups)?,
            Vec::new(),
        );
        let event = |group| Event::of(group, &tail.members(&scan.map, group), |_| 0.0);
        Ok(Self { events: groups.iter().map(event).collect(), ..tail })
    }

    /// As places in `by_place`. A tail of the user's choosing is sorted by its pixels, as in the paper.
    fn rows_to_sort(&self, map: &LogPMap, groups: &[Group]) -> families::Rows {
        let is_real = |&at: &usize| !self.pixels[self.by_place[at]].is_spike;
        if self.settings.cut != Cut::Chance {
            return families::Rows::each((0..self.by_place.len()).filter(is_real).collect());
        }
        let (mut events, mut beyond_chance) = (Vec::new(), 0);
        for Group { members, chance, .. } in groups {
            let places = members.iter().map(|&number| self.place_of(map.extent.pixel(number)));
            let places = Vec::from_iter(places.filter(is_real));
            if !places.is_empty() {
                beyond_chance += usize::from(*chance < BEYOND_CHANCE);
                events.push(places);
            }
        }
        families::Rows::of_events(&events, beyond_chance)
    }

    /// Where a pixel is in `by_place`, or would be.
    fn place_of(&self, pixel: Pixel) -> usize {
        self.by_place.partition_point(|&rank| self.pixels[rank].pixel < pixel)
    }

    fn members(&self, map: &LogPMap, group: &Group) -> Vec<RarePixel> {
        group
            .members
            .iter()
            .filter_map(|&at| self.find(map, map.extent.pixel(at)))
            .copied()
            .collect()
    }

    /// The rows of its pixels' samples, in the map's order.
    fn rows_by_place(&self, map: &LogPMap, rarest: &Rarest) -> Result<Vec<usize>> {
        let row = |&rank: &usize| rarest.row_of(map.extent.index(self.pixels[rank].pixel));
        let rows: Option<_> = self.by_place.iter().map(row).collect();
        rows.ok_or_else(|| Error::invalid("it is damaged: its samples are not those of its tail."))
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
        let mut shapes = select_rows(&rarest.samples, &self.rows_by_place(&scan.map, &rarest)?);
        keep_shapes(&mut shapes);
        for (index, family) in self.families.iter_mut().enumerate() {
            let is_member = |&at: &usize| self.pixels[self.by_place[at]].family == Some(index);
            family.normalised =
                Profile::of(&shapes, &Vec::from_iter((0..shapes.nrows()).filter(is_member)));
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
        let numbers =
            Vec::from_iter(self.pixels.iter().map(|rare| scan.map.extent.index(rare.pixel)));
        let mut rarest = Rarest::of(scan);
        rarest.read(&numbers, cube, scan, progress)?;
        if scan.model.cleaning.is_none() {
            rarest.are_spikes = self.pixels.iter().map(|rare| rare.is_spike).collect();
        }
        self.clone().with_samples(scan, Some(rarest))
    }

    /// What a cut picks, if it has all that that needs.
    pub(super) fn picks(&self, scan: &Scan, cut: Cut) -> Option<Picks> {
        Picks::of(cut, scan, self.rarest.as_ref()?).ok()?.ok()
    }

    /// Whether it has the samples of all the pixels of another tail.
    pub(super) fn holds(&self, scan: &Scan, settings: TailSettings) -> bool {
        settings == self.settings || self.picks(scan, settings.cut).is_some()
    }

    pub fn beyond_chance(&self) -> usize {
        self.events.iter().filter(|event| event.is_beyond_chance()).count()
    }

    /// Such as "nothing beyond chance"; `None` for a run that stored no chances.
    pub fn finding(&self) -> Option<String> {
        let is_known = self.events.iter().all(|event| event.chance.is_some());
        is_known.then(|| match self.beyond_chance() {
            0 => "nothing beyond chance".to_owned(),
            count => format!("{} beyond chance", crate::look::counted(count, "event")),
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

    /// A model that takes hits out leaves too few to count.
    pub fn spikes_in_map(&self, scan: &Scan) -> usize {
        if scan.model.cleaning.is_some() { 0 } else { self.spikes }
    }

    /// The share of the scored pixels that a cut at this log p would take, spikes aside.
    pub fn percent_below(&self, scan: &Scan, log_p: f32) -> f64 {
        let count = scan.map.count_below(log_p).saturating_sub(self.spikes_in_map(scan));
        100.0 * count as f64 / scan.map.scored() as f64
    }

    /// How many of its pixels are in an event.
    pub fn shown_count(&self) -> usize {
        self.pixels.len() - if self.settings.show_spikes { 0 } else { self.spikes }
    }

    /// An even sample of the map's values, ascending, less as many of the lowest as it has spikes:
    /// those would set the scale of any picture.
    pub fn levels(&self, scan: &Scan) -> Arc<[f32]> {
        let map = &scan.map;
        let ranks = self.spikes_in_map(scan).min(map.scored() - 1)..map.scored();
        let step = (ranks.len() / LEVELS) | 1;
        ranks.step_by(step).map(|rank| map.value_at_rank(rank)).collect()
    }

    /// A pixel's index among the rare ones.
    pub fn rank_of(&self, map: &LogPMap, pixel: Pixel) -> Option<usize> {
        let pixel = map.on_grid(pixel);
        self.by_place
            .get(self.place_of(pixel))
            .copied()
            .filter(|&it| self.pixels[it].pixel == pixel)
    }

    /// The entry of a pixel of the map, if it is rare.
    pub fn find(&self, map: &LogPMap, pixel: Pixel) -> Option<&RarePixel> {
        Some(&self.pixels[self.rank_of(map, pixel)?])
    }

    pub fn event_at(&self, map: &LogPMap, pixel: Pixel) -> Option<usize> {
        self.find(map, pixel)?.event
    }

    /// Its sample, unless that had a fault.
    pub(super) fn unmended_sample_at(
        &self,
        map: &LogPMap,
        pixel: Pixel,
    ) -> Option<ArrayView1<'_, f32>> {
        let rarest = self.rarest.as_ref()?;
        let row = rarest.row_of(map.extent.index(map.on_grid(pixel)))?;
        (rarest.flags[row] == Flags::default()).then(|| rarest.samples.row(row))
    }

    /// What was scored of a pixel, if it is rare and that is known.
    pub fn sample_at(&self, map: &LogPMap, pixel: Pixel) -> Option<ArrayView1<'_, f32>> {
        self.rarest.as_ref()?.sample(map.extent.index(self.find(map, pixel)?.pixel))
    }
}
