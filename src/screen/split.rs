//! Shares labelled frames out among folds. Frames a minute apart are near copies, so those of one
//! site's day always stay together.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::catalogue::Frame;
use super::measure::origin;

/// An eighth of the four fifths that aren't tested on makes the split 70/10/20.
const VALIDATION_PARTS: usize = 8;

/// Names the frame's site and local date, or the frame itself if it has no time.
pub fn day(frame: &Frame) -> String {
    let site = frame.site.as_deref().unwrap_or_default();
    frame.time.map_or_else(
        || frame.file.clone(),
        |time| format!("{} {site}", origin::local_date(site, time)).trim_end().to_owned(),
    )
}

/// Labelled frames, by day.
pub struct Days {
    /// The places of each day's frames, and how many are normal and anomalous.
    days: Vec<(Vec<usize>, [usize; 2])>,
    totals: [usize; 2],
}

impl Days {
    pub fn of(frames: &[&Frame], seed: u64) -> Self {
        let mut days: BTreeMap<String, (Vec<usize>, [usize; 2])> = BTreeMap::new();
        let mut totals = [0; 2];
        for (place, frame) in frames.iter().enumerate() {
            let (places, counts) = days.entry(day(frame)).or_default();
            places.push(place);
            counts[frame.class_index()] += 1;
            totals[frame.class_index()] += 1;
        }
        let mut days: Vec<_> = days.into_values().collect();
        days.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        // The small days come last, to even the parts out.
        days.sort_by_key(|(places, _)| Reverse(places.len()));
        Self { days, totals }
    }

    /// How many days have a normal frame, and how many an anomalous one.
    pub fn counts(&self) -> [usize; 2] {
        [0, 1].map(|class| self.days.iter().filter(|(_, counts)| counts[class] > 0).count())
    }

    /// Each frame's part. Every part gets about the same share of each class.
    pub fn deal(&self, parts: usize) -> Vec<usize> {
        let mut held = vec![[0; 2]; parts];
        let mut dealt = vec![0; self.totals.iter().sum()];
        for (places, counts) in &self.days {
            let crowding = |&part: &usize| {
                let of = |class: usize| {
                    held[part][class] * counts[class] * self.totals[1 - class].max(1).pow(2)
                };
                (of(0) + of(1), held[part][0] + held[part][1])
            };
            let part = (0..parts).min_by_key(crowding).unwrap_or(0);
            held[part] = [0, 1].map(|class| held[part][class] + counts[class]);
            places.iter().for_each(|&place| dealt[place] = part);
        }
        dealt
    }

    /// Whether each frame is set aside for tuning. None is, if that would leave too few to train on.
    pub fn validation(&self) -> Vec<bool> {
        let fewest = self.counts().into_iter().filter(|&days| days > 0).min().unwrap_or(0);
        let parts = fewest.clamp(1, VALIDATION_PARTS);
        // The last part is dealt the smallest days.
        self.deal(parts).into_iter().map(|part| parts >= 3 && part == parts - 1).collect()
    }
}
