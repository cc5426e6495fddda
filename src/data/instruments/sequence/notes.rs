//! Sentences on what is done to a sequence's frames.

use rayon::prelude::*;

use super::ImageFile;
use super::aligned::{Aligned, Following};
use super::limits::{Ceiling, Missing};
use crate::data::Extent;
use crate::data::instruments::spread;
use crate::look::counted;
use crate::{Result, files};

/// The figures come from at most this many pixels, so that a long series opens at once.
const SURVEYED_PIXELS: usize = 24 << 20;
const SURVEYED_STEPS: usize = 32;

pub fn applied(aligned: &Aligned, extent: Extent, channel_names: &[String]) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    let exposures = || aligned.steps.iter().flatten().filter_map(ImageFile::exposure_seconds);
    if let Some((low, high)) = exposures().reduce(f64::min).zip(exposures().reduce(f64::max)) {
        let decimals = if low < 0.01 { 4 } else { 2 };
        let [low, high] = [low, high].map(|seconds| format!("{seconds:.decimals$}"));
        let span = if low == high { high } else { format!("{low} to {high}") };
        notes.push(format!("Counts are divided by the exposure time, {span} s."));
    }
    if extent.frames * extent.channels > 1 {
        notes.push(grid_note(aligned, extent));
    }
    let most =
        (SURVEYED_PIXELS / (extent.frame_pixels() * extent.channels)).clamp(2, SURVEYED_STEPS);
    if extent.frames > 1 && aligned.measures_jitter() {
        notes.push(jitter_note(aligned, extent, most)?);
    }
    notes.extend(match aligned.lead().missing {
        Missing::Marked => None,
        Missing::Zero(_) => Some("Pixels of exactly 0 have no signal, and are set aside.".into()),
        Missing::UpTo(_) => Some("Pixels that the pipeline marks as missing are set aside.".into()),
    });
    for (channel, name) in channel_names.iter().enumerate() {
        notes.extend(saturation_note(aligned, channel, name, most)?);
    }
    Ok(notes)
}

fn grid_note(aligned: &Aligned, extent: Extent) -> String {
    let paired = match aligned.lead().time {
        _ if extent.channels == 1 => "",
        Some(_) => "Channels are paired by time. ",
        None => "Channels are paired in order. ",
    };
    let how = match aligned.following {
        _ if aligned.lead().pointing().is_none() => {
            return format!("{paired}With no pointing, the frames are not aligned.");
        }
        Following::Rotation if extent.frames > 1 => ", which follows the solar rotation",
        Following::Tracked => ". The scene stands still in them, so no rotation is applied",
        _ => "",
    };
    format!("{paired}Frames are put on the grid of {}{how}.", files::name(&aligned.lead().path))
}

fn jitter_note(aligned: &Aligned, extent: Extent, most: usize) -> Result<String> {
    let surveyed = extent.frames.min(most);
    let frames: Vec<_> =
        (1..surveyed).flat_map(|t| (0..extent.channels).map(move |c| (t, c))).collect();
    let shifts = frames.par_iter().map(|&(t, channel)| aligned.shift_from_key(t, channel));
    let unmeasured =
        shifts.collect::<Result<Vec<_>>>()?.iter().filter(|shift| shift.is_none()).count();
    let mut largest = 0.0f64;
    for &(t, channel) in &frames {
        let [x, y] = aligned.jitter(t, channel)?;
        largest = largest.max(x.hypot(y));
    }
    let among = if surveyed < extent.frames {
        format!(" in the first {surveyed} steps")
    } else {
        String::new()
    };
    let mut note =
        format!("The remaining jitter is measured and removed: up to {largest:.2} pixels{among}.");
    if unmeasured > 0 {
        note += &format!(" It could not be measured in {}.", counted(unmeasured, "frame"));
    }
    Ok(note)
}

fn saturation_note(
    aligned: &Aligned,
    channel: usize,
    name: &str,
    most: usize,
) -> Result<Option<String>> {
    if matches!(aligned.steps[0][channel].ceiling, Ceiling::None) {
        return Ok(None);
    }
    let surveyed: Vec<_> =
        spread(aligned.steps.len(), most).map(|t| &aligned.steps[t][channel]).collect();
    let count = |frame: &&ImageFile| {
        let rates = frame.read(0..frame.size()[0])?;
        Ok(rates.iter().filter(|rate| rate.is_infinite()).count())
    };
    let counts: Vec<usize> = surveyed.par_iter().map(count).collect::<Result<_>>()?;
    let (hit, worst) =
        (counts.iter().filter(|&&n| n > 0).count(), counts.iter().max().unwrap_or(&0));
    let [height, width] = surveyed[0].size();
    let sampled = if surveyed.len() < aligned.steps.len() { "sampled frame" } else { "frame" };
    let whose = if name.is_empty() { String::new() } else { format!(" of {name}") };
    Ok((hit > 0).then(|| {
        format!(
            "Saturated pixels{whose} are only lower bounds in {hit} of {}: up to {worst} in one \
             ({:.2} %).",
            counted(surveyed.len(), sampled),
            100.0 * *worst as f64 / (height * width) as f64,
        )
    }))
}
