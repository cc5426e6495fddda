//! An event: a group of rare pixels, and what is said of it.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use ndarray::ArrayView1;

use super::joining::Group;
use super::{Measures, Quantity, RarePixel};
use crate::Result;
use crate::data::{Pixel, Times};
use crate::features::{Features, Flag, Flags, quantile};
use crate::rare::scan::{BEYOND_CHANCE, LogPMap, SearchView};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Gives it its position and family. It is the rarest pixel in its best view or, since every
    /// window that holds a flash is rare, the one whose window is centred on it.
    pub peak: RarePixel,
    /// The lowest of its pixels'.
    pub log_p: f32,
    /// How many events at least this rare an observation of this size would hold with nothing in it.
    /// Releases before 0.3 stored none.
    pub chance: Option<f64>,
    /// Those that found it, best first.
    pub views: Vec<SearchView>,
    pub flags: Flags,
    pub pixels: usize,
    /// Different (x, y) among its pixels.
    pub area_px: usize,
    pub frames: RangeInclusive<usize>,
    /// From its first frame to one step after its last.
    pub lifetime_seconds: Option<f64>,
    /// Bit n is set if one of its pixels is in family n.
    pub families: u64,
    /// How many members of the ensemble, each alone, put one of its pixels in the tail.
    pub agreeing: usize,
    pub measures: Measures,
}

impl Event {
    pub fn frame_count(&self) -> usize {
        self.frames.end() - self.frames.start() + 1
    }

    /// Whether its own values were at hand. Releases before 0.3 measured nothing.
    pub fn is_measured(&self) -> bool {
        self.measures.get(Quantity::Peak).is_some()
    }

    /// A spike is no event on the Sun, however rare.
    pub fn is_beyond_chance(&self) -> bool {
        !self.peak.is_spike && self.chance.is_some_and(|chance| chance < BEYOND_CHANCE)
    }

    /// Chance alone could give it.
    pub fn is_candidate(&self) -> bool {
        !self.peak.is_spike && self.chance.is_some_and(|chance| chance >= BEYOND_CHANCE)
    }

    /// In a word or two; empty if its chance is not known.
    pub fn standing(&self) -> &'static str {
        match self.chance {
            None => "",
            Some(_) if self.peak.is_spike => "spike",
            Some(_) if self.is_beyond_chance() => "beyond chance",
            Some(_) => "candidate",
        }
    }

    /// `members` are the group's pixels, in its order.
    pub(crate) fn of(
        group: &Group,
        members: &[RarePixel],
        prominence: impl Fn(&RarePixel) -> f32,
    ) -> Self {
        let leading = members[..group.leading].iter().map(|rare| (prominence(rare), rare));
        let peak = leading.reduce(|best, next| if next.0 > best.0 { next } else { best });
        let frames = || members.iter().map(|rare| rare.pixel.t);
        // As its table has it, so that it is beyond chance there and here alike.
        let chance = chance_text(group.chance).parse().ok();
        Self {
            peak: peak.map_or(members[0], |(_, rare)| *rare),
            log_p: members.iter().map(|rare| rare.log_p).fold(f32::MAX, f32::min),
            chance,
            views: group.views.clone(),
            flags: Flags::default(),
            pixels: members.len(),
            area_px: members
                .iter()
                .map(|rare| (rare.pixel.x, rare.pixel.y))
                .collect::<HashSet<_>>()
                .len(),
            frames: frames().min().unwrap_or(0)..=frames().max().unwrap_or(0),
            lifetime_seconds: None,
            families: members
                .iter()
                .filter_map(|rare| rare.family)
                .fold(0, |bits, family| bits | 1 << family),
            agreeing: 1,
            measures: Measures::default(),
        }
    }
}

/// How far a sample's middle frame stands from the rest of its window; 0 without one.
pub(crate) fn prominence(features: &Features, sample: ArrayView1<f32>) -> f32 {
    let Some(sample) = sample.as_slice().filter(|_| features.window > 1) else { return 0.0 };
    let offset =
        |curve: &[f32]| (curve[curve.len() / 2] - quantile(curve.iter().copied(), 0.5)).abs();
    sample.chunks(features.window).map(offset).sum()
}

/// To three digits.
pub fn chance_text(chance: f64) -> String {
    let rounded = format!("{chance:.2e}");
    if chance < 1e-3 {
        rounded
    } else {
        rounded.parse().map_or(rounded, |plain: f64| plain.to_string())
    }
}

/// The flags that come of where an event lies. A window of this length needs frames on both sides.
pub(super) fn placement(map: &LogPMap, window: usize, members: &[RarePixel]) -> Result<Flags> {
    let (extent, mut flags) = (map.extent, Vec::new());
    let frames = HashSet::<_>::from_iter(members.iter().map(|rare| rare.pixel.t));
    let span = frames.iter().min().zip(frames.iter().max());
    let (&first, &last) = span.unwrap_or((&0, &0));
    flags.extend((frames.len() <= last - first).then_some(Flag::Gaps));
    let is_cut_off = first <= window / 2 || last + window / 2 + 1 >= extent.frames;
    flags.extend((extent.frames > window && is_cut_off).then_some(Flag::CutOff));
    // A slit that stares, or takes two steps, is all edge.
    let steps = [[1, 0], [-1, 0]].into_iter().filter(|_| extent.width > 2).chain([[0, 1], [0, -1]]);
    for &RarePixel { pixel, .. } in members {
        for [dx, dy] in steps.clone() {
            let (y, x) = (pixel.y.wrapping_add_signed(dy), pixel.x.wrapping_add_signed(dx));
            if map.at(Pixel { y, x, ..pixel })?.is_nan() {
                return Ok(flags.into_iter().chain([Flag::Edge]).collect());
            }
        }
        // Where the edge moves, it shows as frames in which the place is not seen.
        for t in [pixel.t.wrapping_sub(1), pixel.t + 1] {
            let has_scores = map.extremes().get(t).is_some_and(|[lowest, _]| !lowest.is_nan());
            if has_scores && map.at(Pixel { t, ..pixel })?.is_nan() {
                return Ok(flags.into_iter().chain([Flag::Edge]).collect());
            }
        }
    }
    Ok(flags.into_iter().collect())
}

pub(crate) fn time(events: &mut [Event], times: &Times) {
    let (seconds, cadence) = (&times.frame_seconds, times.cadence());
    for Event { frames, lifetime_seconds, .. } in events {
        *lifetime_seconds =
            cadence.map(|step| seconds[*frames.end()] - seconds[*frames.start()] + step);
    }
}
