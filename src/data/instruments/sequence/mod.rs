//! Sequences of images with a file for each frame and channel, made into one aligned cube.

mod aligned;
mod channels;
pub mod frame;
mod grouping;
mod jitter;
pub mod limits;
mod names;
mod notes;
mod order;
mod pairing;

use std::path::PathBuf;
use std::sync::Arc;

use self::aligned::{Aligned, Following};
pub use self::frame::ImageFile;
use self::frame::Values;
pub use self::grouping::sequences;
use super::assembled::assemble;
use super::{Observation, Window};
use crate::data::{Axis, Extent, Motion, OpenOptions, Sky, Times};
use crate::look::counted;
use crate::{Error, Result, files};

/// To choose from; none if there is only one.
pub fn channels(frames: Vec<ImageFile>) -> Result<Vec<Window>> {
    let channels = order::by_channel(frames, &mut Vec::new())?;
    Ok(if channels.len() > 1 { channels::as_windows(&channels) } else { Vec::new() })
}

pub fn read(mut frames: Vec<ImageFile>, options: &OpenOptions) -> Result<Observation> {
    let (given, mut notes, mut doubts) =
        (Vec::from_iter(frames.iter().map(|frame| frame.path.clone())), Vec::new(), Vec::new());
    // Once it is divided by the exposure or resampled, it can't be told from a measurement.
    frames.iter_mut().for_each(|frame| frame.fill = options.fill);
    settle_pointing(&mut frames, &mut notes)?;
    let all = order::by_channel(frames, &mut notes)?;
    let chosen = channels::choose(&all, options.variable.as_deref(), &mut doubts)?;
    let (names, windows) = (channels::names(&all), channels::as_windows(&all));
    let names = Vec::from_iter(chosen.iter().map(|&place| names[place].clone()));
    let kept = all.into_iter().enumerate().filter(|(place, _)| chosen.contains(place));
    let kept = Vec::from_iter(kept.map(|(_, frames)| frames));
    // The grid is that of the first file's channel.
    let channel_of =
        |path: &PathBuf| kept.iter().position(|it| it.iter().any(|frame| frame.path == *path));
    let lead = given.iter().find_map(channel_of).unwrap_or(0);

    let aligned = Aligned::new(pairing::steps(kept, &mut notes)?, lead)?;
    let first = aligned.lead().clone();
    let [height, width] = first.size();
    let extent = Extent {
        frames: aligned.steps.len(),
        channels: names.len(),
        wavelengths: 1,
        height,
        width,
    };
    notes.extend(notes::applied(&aligned, extent, &names)?);
    let leads = || aligned.steps.iter().map(|step| &step[lead]);
    let seconds = Vec::from_iter(leads().map(|frame| frame.seconds - first.seconds));
    let motion = match aligned.following {
        Following::Rotation if extent.frames > 1 => {
            Motion::Rotation(leads().map(|frame| frame.observer).zip(seconds.clone()).collect())
        }
        _ => Motion::None,
    };
    let is_named = names.iter().any(|name| !name.is_empty());
    let name = Window::joined_name(chosen.iter().map(|&place| &windows[place]));
    Ok(Observation {
        sky: first.grid.map(|grid| Sky { grid, motion: Arc::new(motion) }),
        times: first.time.map(|start| Times::of_frames(Some(start), seconds)),
        unit: unit(&aligned.steps[0]),
        channel_names: if is_named { names } else { Vec::new() },
        notes,
        doubts,
        ..assemble(
            if is_named { &name } else { &first.image.name },
            first.header(),
            extent,
            Axis::Channel,
            move |region, out| aligned.fill(region, out),
        )
    })
}

/// Afterwards all have a pointing, or none has and they are of one size.
fn settle_pointing(frames: &mut Vec<ImageFile>, notes: &mut Vec<String>) -> Result<()> {
    let mut placed = Vec::from_iter(frames.iter().filter(|frame| frame.pointing().is_some()));
    placed.sort_by_key(|frame| frame.time);
    let jumps = placed.windows(2).filter(|pair| !grouping::is_in_view(pair[0], pair[1])).count();
    if 2 * jumps >= placed.len().max(1) {
        notes.push(
            "The headers put one scene at different places, so they are not believed.".into(),
        );
        frames.iter_mut().for_each(|frame| frame.grid = None);
    }
    let is_unplaced = |frame: &ImageFile| frame.pointing().is_none();
    let unplaced = frames.iter().filter(|frame| is_unplaced(frame)).count();
    if 2 * unplaced < frames.len() {
        set_aside(frames, "for having no pointing", notes, is_unplaced);
    } else if let Some(odd) = frames.iter().find(|frame| frame.size() != frames[0].size()) {
        let cause =
            "it can't be aligned with the others, as coordinates are missing. Leave it out.";
        return Err(Error::file(&odd.path, cause));
    } else {
        frames.iter_mut().filter(|frame| !is_unplaced(frame)).for_each(|frame| frame.grid = None);
    }
    Ok(())
}

/// The one that all channels have.
fn unit(step: &[ImageFile]) -> Option<String> {
    let of = |frame: &ImageFile| {
        let stated = frame.header().text("BUNIT");
        let is_dn = stated.is_none_or(|unit| unit.to_ascii_lowercase().contains("dn"));
        match (frame.values, frame.exposure_seconds()) {
            (Values::CountRate, _) | (_, Some(_)) if is_dn => Some("DN/s".to_owned()),
            (_, Some(_)) => stated.map(|unit| format!("{unit}/s")),
            _ => stated.map(str::to_owned),
        }
    };
    of(&step[0]).filter(|first| step.iter().all(|frame| of(frame).as_ref() == Some(first)))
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
        notes.push(format!("Set aside {why}: {count}, from {name}."));
    }
}
