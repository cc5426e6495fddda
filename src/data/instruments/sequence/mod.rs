//! Sequences of images with a file for each frame and channel, made into one aligned cube.

mod aligned;
mod frame;
mod jitter;
mod pairing;
mod resample;
mod rotation;

use rayon::prelude::*;

use self::aligned::Aligned;
pub use self::frame::{ImageFile, Limits, single_image};
use super::assembled::assemble;
use super::{Observation, Window, spread};
use crate::data::coordinates::times::seconds_between;
use crate::data::input::Input;
use crate::data::{Axis, Extent, OpenOptions, Times};
use crate::look::counted;
use crate::{Error, Result, files};

/// The notes' figures come from at most this many pixels, so that a long series opens at once.
const SURVEYED_PIXELS: usize = 24 << 20;
const SURVEYED_STEPS: usize = 32;

pub fn read(
    files: &[Input],
    describe: fn(&Input) -> Result<ImageFile>,
    options: &OpenOptions,
) -> Result<Observation> {
    let mut frames: Vec<_> = files.iter().map(describe).collect::<Result<_>>()?;
    if let Some(names) = &options.variable {
        keep_channels(&mut frames, names)?;
    }
    let first_given = frames[0].angstrom;
    let mut notes = Vec::new();
    let steps = pairing::steps(frames, &mut notes)?;
    let lead = steps[0].iter().position(|frame| frame.angstrom == first_given).unwrap_or(0);
    let grid = steps[0][lead].clone();
    if let Some(odd) = steps.iter().flatten().find(|frame| {
        frame.sky.is_some() != grid.sky.is_some()
            || frame.sky.is_none() && frame.size() != grid.size()
    }) {
        let cause =
            "it can't be aligned with the others, as coordinates are missing. Leave it out.";
        return Err(Error::file(&odd.path, cause));
    }
    let [height, width] = grid.size();
    let extent =
        Extent { frames: steps.len(), channels: steps[0].len(), wavelengths: 1, height, width };
    let seconds = steps.iter().map(|step| seconds_between(grid.time, step[lead].time)).collect();
    let channel_names = steps[0].iter().map(|frame| format!("{} Å", frame.angstrom)).collect();
    let name: Vec<_> = steps[0].iter().map(|frame| frame.angstrom.to_string()).collect();

    let aligned = Aligned::new(steps, grid.clone());
    notes.splice(0..0, applied(&aligned, extent)?);
    let fill = move |region: &_, out: ndarray::ArrayViewMut4<f32>| aligned.fill(region, out);
    Ok(Observation {
        sky: grid.sky,
        times: Some(Times::of_frames(Some(grid.time), seconds)),
        unit: Some("DN/s".to_owned()),
        channel_names,
        notes,
        ..assemble(&name.join(" + "), &grid.image.header, extent, Axis::Channel, fill)
    })
}

/// `names` are wavelengths in Å, joined as spectral windows are.
fn keep_channels(frames: &mut Vec<ImageFile>, names: &str) -> Result<()> {
    let present: std::collections::BTreeSet<_> =
        frames.iter().map(|frame| frame.angstrom).collect();
    let channel = |&angstrom: &u32| {
        Window::new(&angstrom.to_string(), angstrom as usize, vec![angstrom.into()], &[])
    };
    let channels: Vec<_> = present.iter().map(channel).collect();
    let chosen = Window::named(&channels, names).map_err(|_| {
        let present = Window::joined_name(&channels);
        Error::invalid(format!("`{names}` does not name its channels, {present}."))
    })?;
    frames.retain(|frame| chosen.iter().any(|&i| channels[i].number == frame.angstrom as usize));
    Ok(())
}

/// Sentences on what is done to the frames.
fn applied(aligned: &Aligned, extent: Extent) -> Result<Vec<String>> {
    let frames = || aligned.steps.iter().flatten();
    let mut notes = Vec::new();
    let exposures = || frames().filter_map(|frame| frame.exposure_seconds);
    if let Some((low, high)) = exposures().reduce(f64::min).zip(exposures().reduce(f64::max)) {
        let span = if high - low < 0.005 { String::new() } else { format!("{low:.2} to ") };
        notes.push(format!("Counts are divided by the exposure time, {span}{high:.2} s."));
    }
    if extent.frames * extent.channels > 1 && aligned.grid.sky.is_some() {
        let paired = if extent.channels > 1 { "Channels are paired by time. " } else { "" };
        let grid = files::name(&aligned.grid.path);
        notes.push(format!(
            "{paired}Frames are put on the grid of {grid}, which follows the solar rotation."
        ));
    }
    let most =
        (SURVEYED_PIXELS / (extent.frame_pixels() * extent.channels)).clamp(2, SURVEYED_STEPS);
    if extent.frames > 1 {
        notes.push(jitter_note(aligned, extent, most)?);
    }
    if matches!(aligned.grid.limits, Limits::Clipped { .. }) {
        notes.push("Pixels of exactly 0 have no signal, and are set aside.".to_owned());
    }
    for channel in 0..extent.channels {
        notes.extend(saturation_note(aligned, channel, most)?);
    }
    Ok(notes)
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

fn saturation_note(aligned: &Aligned, channel: usize, most: usize) -> Result<Option<String>> {
    let surveyed: Vec<_> =
        spread(aligned.steps.len(), most).map(|t| &aligned.steps[t][channel]).collect();
    let share = |frame: &&ImageFile| {
        let rates = frame.rates(0..frame.size()[0])?;
        Ok(rates.iter().filter(|rate| rate.is_infinite()).count())
    };
    let counts: Vec<usize> = surveyed.par_iter().map(share).collect::<Result<_>>()?;
    let (hit, worst) =
        (counts.iter().filter(|&&n| n > 0).count(), counts.iter().max().unwrap_or(&0));
    let [height, width] = surveyed[0].size();
    let sampled = if surveyed.len() < aligned.steps.len() { "sampled frame" } else { "frame" };
    Ok((hit > 0).then(|| {
        format!(
            "Saturated pixels of {} Å are only lower bounds in {hit} of {}: up to {worst} in one \
             ({:.2} %).",
            surveyed[0].angstrom,
            counted(surveyed.len(), sampled),
            100.0 * *worst as f64 / (height * width) as f64,
        )
    }))
}
