//! The chosen pixels' spectra as the reader gives them, and where and when each was taken.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::{ExportSettings, Exported, marks_of};
use crate::data::formats::{Elements, Output};
use crate::data::{Cube, Pixel};
use crate::features::Features;
use crate::job::{Memory, Progress};
use crate::rare::analysis::QuietSun;
use crate::rare::run::Run;
use crate::rare::tail::RarePixel;
use crate::{Error, Remedy, Result};

/// An export is held in memory (2 GB).
const MAX_VALUES: usize = 1 << 29;

pub fn arrays(
    run: &Run,
    rare: &[RarePixel],
    settings: &ExportSettings,
    exported: &mut Exported,
    progress: &Progress,
) -> Result<Vec<Output<'static>>> {
    let Run { cube, scan, .. } = run;
    let (extent, features) = (cube.extent(), &scan.model.features);
    let all = [rare, &controls(run, rare[0].pixel.t, settings, progress)?].concat();
    let (count, pixels) = (all.len(), Vec::from_iter(all.iter().map(|rare| rare.pixel)));
    let (channels, wavelengths) = (extent.channels, extent.wavelengths);
    let lacking = pixels.iter().find(|&&pixel| !run.excerpt.has_spectra(cube, pixel));
    if let Some(Pixel { t, y, x }) = lacking.filter(|_| !run.input.is_at_hand()) {
        let cause = format!("the spectrum at {x},{y},{t} needs the run's input.");
        return Err(Error::file(&cube.path, cause).with(Remedy::LocateInput));
    }
    let unit = cube.unit.as_deref();
    let spectra = Elements::Floats(read(run, &pixels, progress)?.into());
    let mut arrays = vec![
        Output::new("spectra", &[count, channels, wavelengths], spectra).in_unit(unit),
        Output::new(
            "wavelengths",
            &[wavelengths],
            Elements::Doubles(cube.wavelengths.values.clone()),
        )
        .in_unit(cube.wavelengths.in_angstrom.then_some("Angstrom")),
        Output::new(
            "channels",
            &[channels],
            Elements::Texts((0..channels).map(|c| cube.channel_name(c)).collect()),
        ),
    ];
    // What made such a pixel rare is not in any one frame.
    if features.power.is_some() || features.window > 1 {
        match series(run, &pixels, progress) {
            Err(Error::NoInput { .. }) => exported.lacks_series = true,
            series => arrays.extend(series?),
        }
    }
    let column = |name, elements| Output::new(name, &[count], elements);
    let integers = |value: fn(&RarePixel) -> usize| {
        Elements::Integers(all.iter().map(|rare| value(rare) as i32).collect())
    };
    arrays.extend([
        column("x", integers(|rare| rare.pixel.x)),
        column("y", integers(|rare| rare.pixel.y)),
        column("t", integers(|rare| rare.pixel.t)),
        column("logp", Elements::Floats(all.iter().map(|rare| rare.log_p).collect())),
        column("family", integers(|rare| rare.family.map_or(0, |index| index + 1))),
        column("event", integers(|rare| rare.event.map_or(0, |index| index + 1))),
        column("spike", Elements::Flags(all.iter().map(|rare| rare.is_spike).collect())),
        column("control", Elements::Flags((0..count).map(|row| row >= rare.len()).collect())),
    ]);
    for (sky, axis) in cube.sky.iter().cycle().zip(0..2) {
        let (system, places) =
            (sky.grid.system, pixels.iter().map(|&pixel| sky.place(pixel)[axis]));
        let places = column(system.columns()[axis], Elements::Doubles(places.collect()));
        arrays.push(places.in_unit(Some(system.unit())));
    }
    let utc = |rare: &RarePixel| rare.utc.or_else(|| cube.utc(rare.pixel));
    if all.iter().any(|rare| utc(rare).is_some()) {
        let text = |rare| utc(rare).map(|utc| format!("{utc:.3}")).unwrap_or_default();
        arrays.push(column("utc", Elements::Texts(all.iter().map(text).collect())));
    }
    let marked = marks_of(run);
    let mut notes: Vec<_> = rare.iter().map(|rare| marked(rare).note()).collect();
    notes.resize(count, String::new());
    if notes.iter().any(|note| !note.is_empty()) {
        arrays.push(column("note", Elements::Texts(notes)));
    }
    Ok(arrays)
}

/// Each pixel through time, and the frames' times.
fn series(run: &Run, pixels: &[Pixel], progress: &Progress) -> Result<Vec<Output<'static>>> {
    let (cube, extent) = (&run.cube, run.cube.extent());
    check_size(cube, pixels.len() * extent.frames)?;
    let places = Vec::from_iter(pixels.iter().map(|pixel| [pixel.y, pixel.x]));
    let rows = run.excerpt.histories_of(cube, &places, Memory::MODEST, progress)?;
    let (values, _) = rows.into_raw_vec_and_offset();
    let shape = [pixels.len(), extent.frames, extent.channels, extent.wavelengths];
    let series = Output::new("series", &shape, Elements::Floats(values.into()));
    let seconds = cube.times.as_ref().map(|times| {
        let seconds = times.frame_seconds.iter().map(|at| at - times.frame_seconds[0]).collect();
        Output::new("seconds", &[extent.frames], Elements::Doubles(seconds)).in_unit(Some("s"))
    });
    Ok([series.in_unit(cube.unit.as_deref())].into_iter().chain(seconds).collect())
}

fn check_size(cube: &Cube, spectra: usize) -> Result<()> {
    let extent = cube.extent();
    if spectra.saturating_mul(extent.channels * extent.wavelengths) > MAX_VALUES {
        return Err(Error::invalid(format!(
            "{spectra} spectra are over 2 GB. Export fewer pixels."
        )));
    }
    Ok(())
}

/// As (pixel, channel, wavelength).
fn read(
    Run { cube, excerpt, .. }: &Run,
    pixels: &[Pixel],
    progress: &Progress,
) -> Result<Vec<f32>> {
    check_size(cube, pixels.len())?;
    Ok(excerpt.spectra_of(cube, pixels, Memory::MODEST, progress)?.into_raw_vec_and_offset().0)
}

/// Drawn with the run's seed from the scored quiet Sun of frame `t`, outside the tail.
fn controls(
    Run { cube, scan, tail, .. }: &Run,
    t: usize,
    settings: &ExportSettings,
    progress: &Progress,
) -> Result<Vec<RarePixel>> {
    let (map, wanted) = (&scan.map, settings.control_pixels);
    if wanted == 0 {
        return Ok(Vec::new());
    }
    let quiet = QuietSun::find(cube, t, &settings.quiet_area, &Features::all(cube), progress)?;
    let (threshold, frame) = (tail.threshold, map.frame(t.min(map.extent.frames - 1))?);
    let pixel_at = |at: usize| Pixel { t, ..map.extent.pixel(at) };
    // What another view found lies above the threshold.
    let is_common = |at: usize| frame[at] >= threshold && tail.find(map, pixel_at(at)).is_none();
    let usable: Vec<_> = (0..frame.len()).filter(|&at| quiet.mask[at] && is_common(at)).collect();
    if wanted > usable.len() {
        let found = usable.len();
        return Err(Error::invalid(format!(
            "its quiet Sun has {found} pixels. Ask for no more controls than that."
        )));
    }
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(scan.settings.model.seed());
    let mut drawn = rand::seq::index::sample(&mut generator, usable.len(), wanted).into_vec();
    drawn.sort_unstable();
    let control = |at: usize| RarePixel::at(cube, scan, pixel_at(usable[at]), frame[usable[at]]);
    Ok(drawn.into_iter().map(control).collect())
}
