//! Connected groups of rare pixels.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use ndarray::ArrayView1;

use super::RarePixel;
use crate::data::{Pixel, Times};
use crate::features::{Features, quantile};

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Gives it its position and family. It is the rarest pixel or, since every window that holds a
    /// flash is rare, the one whose window is centred on it.
    pub peak: RarePixel,
    /// That of its rarest pixel.
    pub log_p: f32,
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
}

impl Event {
    pub fn frame_count(&self) -> usize {
        self.frames.end() - self.frames.start() + 1
    }

    fn of(members: &[RarePixel], prominence: impl Fn(&RarePixel) -> f32) -> Self {
        let first = members[0];
        let peak = members.iter().map(|rare| (prominence(rare), rare)).reduce(|best, next| {
            if (next.0, -next.1.log_p) > (best.0, -best.1.log_p) { next } else { best }
        });
        let frames = || members.iter().map(|rare| rare.pixel.t);
        Self {
            peak: peak.map_or(first, |(_, rare)| *rare),
            log_p: first.log_p,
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
        }
    }
}

/// How far a sample's middle frame stands from the rest of its window; 0 without one.
pub(super) fn prominence(features: &Features, sample: ArrayView1<f32>) -> f32 {
    let Some(sample) = sample.as_slice().filter(|_| features.window > 1) else { return 0.0 };
    let offset =
        |curve: &[f32]| (curve[curve.len() / 2] - quantile(curve.iter().copied(), 0.5)).abs();
    sample.chunks(features.window).map(offset).sum()
}

/// Joins pixels that touch in x, y or t, corners included, and sets each one's `event`. Spikes join
/// only spikes. With the pixels rarest first, so are the events.
pub(crate) fn join(
    pixels: &mut [RarePixel],
    with_spikes: bool,
    prominence: impl Fn(&RarePixel) -> f32,
) -> Vec<Event> {
    let shown = pixels.iter().enumerate().filter(|(_, rare)| with_spikes || !rare.is_spike);
    let mut unclaimed: HashMap<_, _> =
        shown.map(|(rank, rare)| ((rare.pixel, rare.is_spike), rank)).collect();
    let mut events = Vec::new();
    for rarest in 0..pixels.len() {
        let RarePixel { pixel, is_spike, .. } = pixels[rarest];
        let (mut frontier, mut members) =
            (Vec::from_iter(unclaimed.remove(&(pixel, is_spike))), Vec::new());
        while let Some(rank) = frontier.pop() {
            pixels[rank].event = Some(events.len());
            members.push(pixels[rank]);
            frontier.extend(
                around(pixels[rank].pixel).filter_map(|near| unclaimed.remove(&(near, is_spike))),
            );
        }
        events.extend((!members.is_empty()).then(|| Event::of(&members, &prominence)));
    }
    events
}

pub(crate) fn time(events: &mut [Event], times: &Times) {
    let (seconds, cadence) = (&times.frame_seconds, times.cadence());
    for Event { frames, lifetime_seconds, .. } in events {
        *lifetime_seconds =
            cadence.map(|step| seconds[*frames.end()] - seconds[*frames.start()] + step);
    }
}

/// `votes` has, for each pixel, bit n set if member n puts it in the tail.
pub(super) fn count_agreement(
    events: &mut [Event],
    pixels: &[RarePixel],
    votes: impl Fn(&RarePixel) -> u32,
) {
    let mut by_event = vec![0; events.len()];
    for (event, rare) in pixels.iter().filter_map(|rare| Some((rare.event?, rare))) {
        by_event[event] |= votes(rare);
    }
    for (event, votes) in events.iter_mut().zip(by_event) {
        // One is always at or below the mean, whatever rounding says.
        event.agreeing = votes.count_ones().max(1) as usize;
    }
}

fn around(Pixel { t, y, x }: Pixel) -> impl Iterator<Item = Pixel> {
    let near = |index: usize| index.saturating_sub(1)..=index + 1;
    near(t).flat_map(move |t| near(y).flat_map(move |y| near(x).map(move |x| Pixel { t, y, x })))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn corners_and_frames_connect_but_gaps_and_spikes_do_not() {
        let places = [
            (0, 5, 5),
            (0, 0, 9),
            (0, 7, 7),
            (0, 6, 6),
            (1, 0, 9),
            (0, 1, 0),
            (3, 0, 9),
            (2, 0, 9),
        ];
        let rare = |(t, y, x)| RarePixel {
            pixel: Pixel { t, y, x },
            log_p: 0.0,
            is_spike: t == 2,
            family: None,
            event: None,
            utc: None,
        };
        let mut pixels = places.map(rare);
        let events = join(&mut pixels, false, |rare| rare.pixel.t as f32);
        assert_eq!(
            pixels.map(|rare| rare.event.map_or(0, |event| event + 1)),
            [1, 2, 1, 1, 2, 3, 4, 0]
        );
        let sizes: Vec<_> = events.iter().map(|e| (e.pixels, e.area_px, e.frame_count())).collect();
        assert_eq!(sizes, [(3, 3, 1), (2, 1, 2), (1, 1, 1), (1, 1, 1)]);
        assert_eq!(events[1].peak, pixels[4]);
        assert_eq!(join(&mut places.map(rare), true, |_| 0.0).len(), 5);
    }
}
