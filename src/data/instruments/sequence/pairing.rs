//! Sorts frames into time steps that have one usable frame of every channel.

use super::frame::{Fault, Values};
use super::{ImageFile, set_aside};
use crate::data::Times;
use crate::look::counted;
use crate::{Error, Remedy, Result};

/// Channels with one frame each are paired if they are this close.
const LONE_FRAME_SECONDS: f64 = 60.0;

/// For each step, a frame of each channel. A step that lacks a channel is left out rather than left
/// empty, as one empty frame would cost every pixel its power spectrum.
pub fn steps(
    mut channels: Vec<Vec<ImageFile>>,
    notes: &mut Vec<String>,
) -> Result<Vec<Vec<ImageFile>>> {
    let cadences = channels.iter().filter_map(|frames| cadence(frames));
    let reach = cadences.reduce(f64::max).map_or(LONE_FRAME_SECONDS, |longest| longest / 2.0);
    channels.iter_mut().for_each(|frames| keep_usable(frames, notes));
    let steps = pair(&channels, reach);
    if steps.is_empty() {
        return Err(Error::invalid("its channels were not observed at the same times.")
            .with(Remedy::ChooseChannels));
    }
    let unpaired = channels.iter().map(|frames| frames.len() - steps.len()).sum();
    if unpaired > 0 {
        let unpaired = counted(unpaired, "frame");
        notes.push(format!("Set aside for lack of a partner in every channel: {unpaired}."));
    }
    Ok(steps)
}

/// At least one is kept. A doubt that most frames share says nothing about any one of them.
fn keep_usable(frames: &mut Vec<ImageFile>, notes: &mut Vec<String>) {
    type Test = fn(&ImageFile) -> bool;
    let tests: [(&str, Test); 3] = [
        ("as darks or flats", |frame| frame.fault == Fault::Calibration),
        ("for having no exposure time", |frame| matches!(frame.values, Values::Counts(..=0.0))),
        ("for bad QUALITY", |frame| frame.fault == Fault::Useless),
    ];
    for (why, is_bad) in tests {
        if !frames.iter().all(is_bad) {
            set_aside(frames, why, notes, is_bad);
        }
    }
    let is_flagged = |frame: &ImageFile| matches!(frame.fault, Fault::Doubtful | Fault::Useless);
    let flagged = frames.iter().filter(|frame| is_flagged(frame)).count();
    if 2 * flagged > frames.len() {
        let all = counted(frames.len(), "frame");
        notes.push(format!("QUALITY reports a fault in {flagged} of {all}. They are kept."));
    } else {
        set_aside(frames, "for bad QUALITY", notes, is_flagged);
    }
}

fn cadence(frames: &[ImageFile]) -> Option<f64> {
    Times::of_frames(None, frames.iter().map(|frame| frame.seconds).collect()).cadence()
}

/// The channel with the fewest frames sets the pace, and the others give their nearest.
fn pair(channels: &[Vec<ImageFile>], reach_seconds: f64) -> Vec<Vec<ImageFile>> {
    let mut unused = vec![0; channels.len()];
    let mut steps = Vec::new();
    for lead in channels.iter().min_by_key(|frames| frames.len()).into_iter().flatten() {
        let nearest = |(frames, &from): (&Vec<ImageFile>, &usize)| {
            let apart_ms = |index: usize| {
                let frame: &ImageFile = &frames[index];
                let later = frame.seconds - lead.seconds;
                [later + frame.slot_seconds - lead.slot_seconds, later]
                    .map(|seconds| (1e3 * seconds.abs()).round() as u64)
            };
            let after = frames.partition_point(|frame| frame.seconds < lead.seconds);
            let candidates = after.saturating_sub(2).max(from)..frames.len().min(after + 2);
            let best = candidates.min_by_key(|&index| apart_ms(index))?;
            (apart_ms(best)[0] as f64 <= 1e3 * reach_seconds).then_some(best)
        };
        if let Some(chosen) = channels.iter().zip(&unused).map(nearest).collect::<Option<Vec<_>>>()
        {
            steps
                .push(channels.iter().zip(&chosen).map(|(frames, &i)| frames[i].clone()).collect());
            unused = chosen.into_iter().map(|index| index + 1).collect();
        }
    }
    steps
}
