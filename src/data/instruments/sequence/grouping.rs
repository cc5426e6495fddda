//! Sorts one instrument's frames into sequences, each of one place on one grid.

use std::collections::{BTreeMap, HashSet};

use ndarray::s;

use super::{ImageFile, jitter, names};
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
        let mut latest = (0..groups.len()).rev().take(MOST_TRIED);
        let by_scene =
            || groups.len().checked_sub(1).filter(|&last| looks_alike(groups[last].0, frame));
        let place = latest.find(|&place| continues(groups[place].0, frame)).or_else(by_scene);
        match place.map(|place| &mut groups[place]) {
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
    let [old_area, area] = [last, frame].map(|it| it.size().iter().product::<usize>() as f64);
    match last.pointing().and(frame.pointing()) {
        Some(_) => {
            has_like_pixels(last, frame)
                && is_within(old_area, area, 2.0)
                && is_in_view(last, frame)
        }
        None => last.size() == frame.size(),
    }
}

fn is_within(a: f64, b: f64, factor: f64) -> bool {
    a.max(b) <= factor * a.min(b)
}

fn has_like_pixels(a: &ImageFile, b: &ImageFile) -> bool {
    a.pointing().zip(b.pointing()).is_some_and(|(a, b)| {
        a.system == b.system
            && (0..2).all(|i| is_within(a.pixel_size().0[i], b.pixel_size().0[i], 1.1))
    })
}

/// Whether the headers put the centre of one frame in a later one, as it is or once it has turned.
pub fn is_in_view(earlier: &ImageFile, frame: &ImageFile) -> bool {
    let Some((before, now)) = earlier.pointing().zip(frame.pointing()) else { return false };
    let centre = before.arcsec(earlier.centre());
    let seconds =
        earlier.time.zip(frame.time).map_or(0.0, |(then, now)| seconds_between(then, now));
    let turned = (before.system == System::Helioprojective)
        .then(|| earlier.observer.follow(centre, &frame.observer, seconds));
    turned.into_iter().chain([centre]).any(|centre| frame.holds(now.pixel(centre)))
}

/// Whether they show one scene, whatever their headers say of the pointing.
fn looks_alike(last: &ImageFile, frame: &ImageFile) -> bool {
    let texture = |it: &ImageFile| {
        let [rows, columns] = it.size().map(jitter::middle);
        Some(jitter::texture(&it.stored(rows).ok()?.slice(s![.., columns]).to_owned()))
    };
    (last.size(), &last.channel) == (frame.size(), &frame.channel)
        && has_like_pixels(last, frame)
        && texture(last).zip(texture(frame)).is_some_and(|(a, b)| jitter::shift(&a, &b).is_some())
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
