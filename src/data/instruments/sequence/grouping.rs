//! Sorts one instrument's frames into sequences, each of one place on one grid.

use std::collections::{BTreeMap, HashSet};

use super::{ImageFile, names};
use crate::data::System;
use crate::data::coordinates::times::seconds_between;

/// A frame is tried against this many sequences, the latest first.
const MOST_TRIED: usize = 64;

/// The places in `frames` of each sequence's files, in their order there.
pub fn sequences(frames: &[ImageFile]) -> Vec<Vec<usize>> {
    let time = |frame: &ImageFile| frame.time.or_else(|| names::time(&frame.path));
    let mut order = Vec::from_iter(0..frames.len());
    order.sort_by_cached_key(|&index| time(&frames[index]));
    // Each with its latest frame that has a pointing, if any has.
    let mut groups: Vec<(&ImageFile, Vec<usize>)> = Vec::new();
    for index in order {
        let frame = &frames[index];
        match groups.iter_mut().rev().take(MOST_TRIED).find(|(last, _)| continues(last, frame)) {
            Some((last, members)) => {
                members.push(index);
                *last = if frame.pointing().is_some() { frame } else { last };
            }
            None => groups.push((frame, vec![index])),
        }
    }
    let split = |(_, mut members): (_, Vec<usize>)| {
        members.sort_unstable();
        let timed = members.iter().filter(|&&index| time(&frames[index]).is_some()).count();
        if 2 * timed > members.len() { vec![members] } else { by_name(frames, members) }
    };
    groups.into_iter().flat_map(split).collect()
}

fn continues(last: &ImageFile, frame: &ImageFile) -> bool {
    let Some((before, now)) = last.pointing().zip(frame.pointing()) else {
        return last.size() == frame.size();
    };
    let is_within = |a: f64, b: f64, factor: f64| a.max(b) <= factor * a.min(b);
    let [old_area, area] = [last, frame].map(|it| it.size().iter().product::<usize>() as f64);
    let centre = before.arcsec(last.centre());
    let seconds = last.time.zip(frame.time).map_or(0.0, |(then, now)| seconds_between(then, now));
    let turned = (before.system == System::Helioprojective)
        .then(|| last.observer.follow(centre, &frame.observer, seconds));
    before.system == now.system
        && (0..2).all(|i| is_within(before.pixel_size().0[i], now.pixel_size().0[i], 1.1))
        && is_within(old_area, area, 2.0)
        && turned.into_iter().chain([centre]).any(|centre| frame.holds(now.pixel(centre)))
}

/// With no times, only their names and folders can tell two sequences apart, or a flat from a frame.
fn by_name(frames: &[ImageFile], members: Vec<usize>) -> Vec<Vec<usize>> {
    let paths = Vec::from_iter(members.iter().map(|&index| &*frames[index].path));
    let mut labels = names::labels(&paths);
    let channels = HashSet::<_>::from_iter(members.iter().map(|&index| &frames[index].channel));
    if channels.len() > 1 {
        return vec![members];
    } else if HashSet::<_>::from_iter(&labels).len() == labels.len() {
        labels.fill(String::new());
    }
    let mut groups: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for ((index, path), label) in members.into_iter().zip(paths).zip(labels) {
        groups.entry((path.parent(), label)).or_default().push(index);
    }
    groups.into_values().collect()
}
