//! The checks that compare a frame with those before and after it at its site. They are worked out
//! from stored features on every opening, so they don't depend on how the images were shared out.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Frame;
use crate::screen::measure::{Check, Flip, Likeness, Measures};

/// After a longer pause the Sun has turned too far for its pattern to be recognised.
const LONGEST_PAUSE_S: i64 = 3600;
/// Brightness is compared over this long, in which even a low Sun changes little.
const NEAR_S: i64 = 600;
/// And with at most this many frames on each side.
const MOST_NEAR: usize = 30;
/// Cloud can hide the pattern, so it is looked for this many frames back.
const LOOK_BACK: usize = 5;

struct Moment<'a> {
    /// In the catalogue.
    place: usize,
    second: i64,
    frame: &'a Frame,
    measures: &'a Measures,
    likeness: Likeness,
}

pub fn compare(frames: &mut [Arc<Frame>]) {
    let mut moments = Vec::from_iter(
        frames.iter().enumerate().filter_map(|(place, frame)| Moment::of(place, frame)),
    );
    moments.sort_unstable_by_key(|it| (it.camera(), it.second, &it.frame.file));
    let mut found = Vec::with_capacity(moments.len());
    let is_unbroken =
        |a: &Moment, b: &Moment| a.camera() == b.camera() && b.second - a.second <= LONGEST_PAUSE_S;
    for series in moments.chunk_by(is_unbroken) {
        // Files of one time are copies or versions of one exposure.
        let exposures = Vec::from_iter(series.chunk_by(|a, b| a.second == b.second));
        if exposures.len() < 2 {
            continue;
        }
        let firsts = Vec::from_iter(exposures.iter().map(|copies| &copies[0]));
        for (at, (copies, is_flipped)) in exposures.iter().zip(flips(&firsts)).enumerate() {
            let is_frozen = at > 0 && firsts[at].repeats(firsts[at - 1]);
            let values = [f32::from(is_frozen), f32::from(is_flipped), drop_at(&firsts, at)];
            let same = copies
                .iter()
                .filter(|copy| copy.frame.fingerprint() == firsts[at].frame.fingerprint());
            found.extend(same.map(|copy| (copy.place, values)));
        }
    }
    for (place, values) in found {
        let facts = Arc::make_mut(&mut frames[place]).facts.as_mut().ok();
        let Some(measures) = facts.and_then(|facts| facts.measures.as_mut()) else { continue };
        for (check, value) in
            [Check::Frozen, Check::Flipped, Check::SuddenDrop].into_iter().zip(values)
        {
            measures.values[check as usize] = value;
        }
    }
}

impl<'a> Moment<'a> {
    fn of(place: usize, frame: &'a Frame) -> Option<Self> {
        let measures = frame.measures()?;
        Some(Self {
            place,
            second: frame.time?.as_second(),
            frame,
            measures,
            likeness: measures.likeness?,
        })
    }

    /// Its site, and its picture's format and size.
    fn camera(&self) -> impl Ord + use<'a> {
        let kind = self.frame.facts.as_ref().ok().map(|facts| facts.kind);
        (
            self.frame.site.as_deref(),
            kind.map(|kind| (kind.storage as u8, kind.width_px, kind.height_px)),
        )
    }

    fn repeats(&self, other: &Self) -> bool {
        self.frame.fingerprint() == other.frame.fingerprint()
            || self.likeness.is_repeat_of(&other.likeness, self.measures.grain > 0.0)
    }
}

/// Whether each frame lies another way than most of those that show the same pattern. In a tie the
/// earlier way is right.
fn flips(series: &[&Moment]) -> Vec<bool> {
    // For each frame, the first with its pattern, and what turns it the way of that one.
    let mut ways: Vec<(usize, Flip)> = Vec::with_capacity(series.len());
    for (at, moment) in series.iter().enumerate() {
        let from_earlier = |earlier: usize| {
            let (first, flip) = ways[earlier];
            Some((first, moment.likeness.flip_to(&series[earlier].likeness.flipped(flip))?))
        };
        let way = (at.saturating_sub(LOOK_BACK)..at).rev().find_map(from_earlier);
        ways.push(way.unwrap_or((at, Flip::default())));
    }
    let mut votes = BTreeMap::new();
    ways.iter().for_each(|&way| *votes.entry(way).or_insert(0) += 1);
    let is_outvoted = |way: &(usize, Flip)| {
        let mut rivals = votes.range((way.0, Flip::default())..(way.0 + 1, Flip::default()));
        rivals.any(|(rival, count)| (count, way) > (&votes[way], rival))
    };
    ways.iter().map(is_outvoted).collect()
}

/// The share of the light that is missing against both sides, so a new exposure time is no drop.
/// With one side only, it is against the two nearest there.
fn drop_at(series: &[&Moment], at: usize) -> f32 {
    let near = |others: &mut dyn Iterator<Item = &&Moment>| {
        let others =
            others.take(MOST_NEAR).take_while(|it| (it.second - series[at].second).abs() <= NEAR_S);
        Vec::from_iter(others.map(|it| it.measures.level))
    };
    let (before, after) =
        (near(&mut series[..at].iter().rev()), near(&mut series[at + 1..].iter()));
    let brightest = |side: &[f32]| side.iter().copied().fold(0.0, f32::max);
    let usual = match (&before[..], &after[..]) {
        ([one, other, ..], []) | ([], [one, other, ..]) => one.min(*other),
        ([_, ..], [_, ..]) => brightest(&before).min(brightest(&after)),
        _ => return f32::NAN,
    };
    (1.0 - series[at].measures.level / usual).max(0.0)
}
