//! Sorts frames into time steps that have one usable frame of every channel.

use std::collections::BTreeMap;

use super::ImageFile;
use crate::data::Times;
use crate::data::coordinates::times::seconds_between;
use crate::look::counted;
use crate::{Error, Remedy, Result, files};

/// Channels with one frame each are paired if they are this close.
const LONE_FRAME_SECONDS: f64 = 60.0;

/// For each step, its frames by rising wavelength. A step that lacks a channel is left out rather
/// than left empty, as one empty frame would cost every pixel its power spectrum.
pub fn steps(frames: Vec<ImageFile>, notes: &mut Vec<String>) -> Result<Vec<Vec<ImageFile>>> {
    let mut by_wavelength: BTreeMap<u32, Vec<ImageFile>> = BTreeMap::new();
    for frame in frames {
        by_wavelength.entry(frame.angstrom).or_default().push(frame);
    }
    let mut channels = Vec::new();
    let mut reach = 0.0f64;
    for (angstrom, mut frames) in by_wavelength {
        frames.sort_by_key(|frame| frame.time);
        set_aside(&mut frames, "as a copy of another", notes, {
            let mut last = None;
            move |frame| last.replace(frame.time) == Some(frame.time)
        });
        reach = reach.max(cadence(&frames).unwrap_or(0.0) / 2.0);
        let is_dark =
            |frame: &ImageFile| frame.exposure_seconds.is_some_and(|seconds| seconds <= 0.0);
        set_aside(&mut frames, "for having no exposure time", notes, is_dark);
        if frames.is_empty() {
            return Err(Error::invalid(format!("no {angstrom} Å frame has an exposure time.")));
        } else if frames.iter().all(|frame| frame.is_flagged) {
            notes.push(format!(
                "QUALITY reports a fault in every {angstrom} Å frame. All are kept."
            ));
        } else {
            set_aside(&mut frames, "for bad QUALITY", notes, |frame| frame.is_flagged);
        }
        channels.push(frames);
    }
    let steps = pair(&channels, if reach > 0.0 { reach } else { LONE_FRAME_SECONDS });
    if steps.is_empty() {
        return Err(Error::invalid("its channels were not observed at the same times.")
            .with(Remedy::ChooseOneChannel));
    }
    let unpaired = channels.iter().map(|frames| frames.len() - steps.len()).sum();
    if unpaired > 0 {
        let unpaired = counted(unpaired, "frame");
        notes.push(format!("Set aside for lack of a partner in every channel: {unpaired}."));
    }
    Ok(steps)
}

fn set_aside(
    frames: &mut Vec<ImageFile>,
    why: &str,
    notes: &mut Vec<String>,
    mut is_bad: impl FnMut(&ImageFile) -> bool,
) {
    let bad: Vec<_> = frames.extract_if(.., |frame| is_bad(frame)).collect();
    if let Some(first) = bad.first() {
        let (count, name) = (counted(bad.len(), "frame"), files::name(&first.path));
        notes.push(format!("Set aside {why}: {count} of {} Å, from {name}.", first.angstrom));
    }
}

fn cadence(frames: &[ImageFile]) -> Option<f64> {
    let seconds = frames.iter().map(|frame| seconds_between(frames[0].time, frame.time));
    Times::of_frames(None, seconds.collect()).cadence()
}

/// The channel with the fewest frames sets the pace, and the others give their nearest.
fn pair(channels: &[Vec<ImageFile>], reach_seconds: f64) -> Vec<Vec<ImageFile>> {
    let mut unused = vec![0; channels.len()];
    let mut steps = Vec::new();
    for lead in channels.iter().min_by_key(|frames| frames.len()).into_iter().flatten() {
        let nearest = |(frames, &from): (&Vec<ImageFile>, &usize)| {
            let apart = |index: usize| {
                let frame: &ImageFile = &frames[index];
                [(lead.slot, frame.slot), (lead.time, frame.time)]
                    .map(|(a, b)| a.duration_since(b).abs())
            };
            let after = frames.partition_point(|frame| frame.time < lead.time);
            let candidates = after.saturating_sub(2).max(from)..frames.len().min(after + 2);
            let best = candidates.min_by_key(|&index| apart(index))?;
            (apart(best)[0].as_secs_f64() <= reach_seconds).then_some(best)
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
