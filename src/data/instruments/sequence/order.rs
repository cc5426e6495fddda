//! Puts the frames of each channel in order, by the best clock that they have.

use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::Timestamp;

use super::frame::Channel;
use super::{ImageFile, names, set_aside};
use crate::data::coordinates::times::seconds_between;
use crate::{Result, files};

/// Each channel's frames in order, with their `seconds`. Either all have a time, or none has.
pub fn by_channel(
    mut frames: Vec<ImageFile>,
    notes: &mut Vec<String>,
) -> Result<Vec<Vec<ImageFile>>> {
    frames.sort_by_cached_key(|frame| names::natural_order(&frame.path));
    let named: Option<Vec<_>> = frames.iter().map(|frame| names::time(&frame.path)).collect();
    let dated = frames.iter().filter(|frame| frame.time.is_some()).count();
    let is_series = frames.len() > 1;
    let mut clock = "the times in their headers";
    if is_series && dated < frames.len() && named.is_some() {
        take_times_from_names(&mut frames);
        clock = "the times in their names";
    } else if 2 * dated > frames.len() {
        set_aside(&mut frames, "for having no time", notes, |frame| frame.time.is_none());
    } else {
        frames.iter_mut().for_each(|frame| frame.time = None);
        clock = "their names, as they have no times";
    }
    set_aside_copies(&mut frames, notes)?;
    if are_many_tied(&frames) && named.is_some() {
        let mut renamed = frames.clone();
        take_times_from_names(&mut renamed);
        if !are_many_tied(&renamed) {
            (frames, clock) = (renamed, "the times in their names");
        }
    }
    frames.sort_by_key(|frame| frame.time);
    if are_many_tied(&frames) && !label_by_names(&mut frames) {
        frames.iter_mut().for_each(|frame| frame.time = None);
        clock = "their headers' times and then by name. Those times repeat, so they are not kept";
    }
    let mut seen = HashSet::new();
    set_aside(&mut frames, "for having the time of another", notes, |frame| {
        frame.time.is_some() && !seen.insert((frame.channel.clone(), frame.time))
    });
    let (start, mut channels) = (frames[0].time, BTreeMap::<_, Vec<ImageFile>>::new());
    for frame in frames {
        let channel = channels.entry(frame.channel.clone()).or_default();
        let since = start.zip(frame.time).map(|(start, time)| seconds_between(start, time));
        channel.push(ImageFile { seconds: since.unwrap_or(channel.len() as f64), ..frame });
    }
    if channels.values().any(|frames| frames.len() > 1) {
        notes.insert(0, format!("Frames are ordered by {clock}."));
    }
    Ok(channels.into_values().collect())
}

fn take_times_from_names(frames: &mut [ImageFile]) {
    for frame in frames {
        (frame.time, frame.slot_seconds) = (names::time(&frame.path), 0.0);
    }
}

/// The places of the frames that share a channel and a time with another.
fn ties(frames: &[ImageFile]) -> Vec<Vec<usize>> {
    let mut by_moment: BTreeMap<(&Channel, Timestamp), Vec<usize>> = BTreeMap::new();
    for (index, frame) in frames.iter().enumerate() {
        let Some(time) = frame.time else { continue };
        by_moment.entry((&frame.channel, time)).or_default().push(index);
    }
    by_moment.into_values().filter(|places| places.len() > 1).collect()
}

/// A few are frames that were processed twice. Many are other channels, or a clock that is too coarse.
fn are_many_tied(frames: &[ImageFile]) -> bool {
    2 * ties(frames).iter().map(Vec::len).sum::<usize>() > frames.len()
}

fn set_aside_copies(frames: &mut Vec<ImageFile>, notes: &mut Vec<String>) -> Result<()> {
    let hash = |frame: &ImageFile, rows| {
        let values = Vec::from_iter(frame.stored(rows)?);
        Result::<_>::Ok(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&values)))
    };
    let mut copies = HashSet::new();
    for tied in ties(frames) {
        // One row tells most frames apart.
        let mut by_row: HashMap<u64, Vec<&ImageFile>> = HashMap::new();
        for frame in tied.into_iter().map(|index| &frames[index]) {
            let middle = frame.size()[0] / 2;
            by_row.entry(hash(frame, middle..middle + 1)?).or_default().push(frame);
        }
        let mut seen = HashSet::new();
        for frame in by_row.into_values().filter(|alike| alike.len() > 1).flatten() {
            if !seen.insert(hash(frame, 0..frame.size()[0])?) {
                copies.insert(frame.path.clone());
            }
        }
    }
    set_aside(frames, "as a copy of another", notes, |frame| copies.contains(&frame.path));
    Ok(())
}

/// HMI's quantities, for one, have the same header. Returns whether their names or their folders
/// tell such channels apart.
fn label_by_names(frames: &mut Vec<ImageFile>) -> bool {
    let paths = Vec::from_iter(frames.iter().map(|frame| &*frame.path));
    let folders = paths.iter().map(|path| files::name(files::parent(path))).collect();
    let channels = HashSet::<_>::from_iter(frames.iter().map(|frame| &frame.channel)).len();
    let most = channels * ties(frames).iter().map(Vec::len).max().unwrap_or(1);
    for labels in [names::labels(&paths), folders] {
        let is_few = HashSet::<_>::from_iter(&labels).len() <= most;
        let mut labelled = frames.clone();
        labelled.iter_mut().zip(labels).for_each(|(frame, label)| frame.channel.label = label);
        if is_few && !are_many_tied(&labelled) {
            *frames = labelled;
            return true;
        }
    }
    false
}
