//! The chosen pixels' spectra as the reader gives them, and where and when each was taken.

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::{ExportSettings, Subject};
use crate::data::formats::{Elements, Output};
use crate::data::{Cube, Pixel};
use crate::features::Features;
use crate::job::Progress;
use crate::rare::{QuietSun, RarePixel};
use crate::{Error, Result};

/// An export is held in memory (2 GB).
const MAX_VALUES: usize = 1 << 29;

pub fn arrays(
    subject: Subject,
    rare: &[RarePixel],
    settings: &ExportSettings,
    progress: &Progress,
) -> Result<Vec<Output<'static>>> {
    let Subject { cube, scan, tail, marks } = subject;
    let (extent, features) = (cube.extent(), &scan.model.features);
    let all = [rare, &controls(subject, rare[0].pixel.t, settings, progress)?].concat();
    let (count, pixels) = (all.len(), Vec::from_iter(all.iter().map(|rare| rare.pixel)));
    let (channels, wavelengths) = (extent.channels, extent.wavelengths);
    let unit = cube.unit.as_deref();
    let spectra = Elements::Floats(read(cube, &pixels, progress)?.into());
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
        check_size(cube, count * extent.frames)?;
        let through_time = |&pixel: &Pixel| (0..extent.frames).map(move |t| Pixel { t, ..pixel });
        let series =
            read(cube, &pixels.iter().flat_map(through_time).collect::<Vec<_>>(), progress)?;
        let shape = [count, extent.frames, channels, wavelengths];
        arrays.push(Output::new("series", &shape, Elements::Floats(series.into())).in_unit(unit));
        arrays.extend(cube.times.as_ref().map(|times| {
            let seconds =
                times.frame_seconds.iter().map(|at| at - times.frame_seconds[0]).collect();
            Output::new("seconds", &[extent.frames], Elements::Doubles(seconds)).in_unit(Some("s"))
        }));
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
    for (sky, (axis, name)) in cube.sky.iter().cycle().zip([(0, "x_arcsec"), (1, "y_arcsec")]) {
        let arcsec = pixels.iter().map(|pixel| sky.arcsec(pixel.x as f64, pixel.y as f64)[axis]);
        arrays.push(column(name, Elements::Doubles(arcsec.collect())).in_unit(Some("arcsec")));
    }
    if cube.times.as_ref().is_some_and(|times| times.start.is_some()) {
        let utc =
            |&pixel: &Pixel| cube.utc(pixel).map(|utc| format!("{utc:.3}")).unwrap_or_default();
        arrays.push(column("utc", Elements::Texts(pixels.iter().map(utc).collect())));
    }
    let marked = marks.by_event(scan, tail);
    let note = |rare: &RarePixel| Some(marked[rare.event?]?.note.clone());
    let notes: Vec<_> = all.iter().map(|rare| note(rare).unwrap_or_default()).collect();
    if notes.iter().any(|note| !note.is_empty()) {
        arrays.push(column("note", Elements::Texts(notes)));
    }
    Ok(arrays)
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

/// As (pixel, channel, wavelength). The cube is read once, in its own order.
fn read(cube: &Cube, pixels: &[Pixel], progress: &Progress) -> Result<Vec<f32>> {
    check_size(cube, pixels.len())?;
    let (extent, features) = (cube.extent(), Features::all(cube));
    let mut ascending: Vec<_> = pixels.iter().map(|&pixel| extent.index(pixel)).collect();
    ascending.sort_unstable();
    ascending.dedup();
    progress.begin("Reading spectra", ascending.len())?;
    let rows = features.gather(cube, &ascending, progress)?;
    let row =
        |&pixel: &Pixel| rows.row(ascending.partition_point(|&other| other < extent.index(pixel)));
    Ok(pixels.iter().flat_map(row).copied().collect())
}

/// Drawn with the run's seed from the scored quiet Sun of frame `t`, outside the tail.
fn controls(
    Subject { cube, scan, tail, .. }: Subject,
    t: usize,
    settings: &ExportSettings,
    progress: &Progress,
) -> Result<Vec<RarePixel>> {
    let (map, wanted) = (&scan.map, settings.control_pixels);
    if wanted == 0 {
        return Ok(Vec::new());
    }
    let quiet = QuietSun::find(cube, t, &settings.quiet_area, &Features::all(cube), progress)?;
    let (threshold, frame) = (tail.threshold, map.frame(t)?);
    let usable: Vec<_> =
        (0..frame.len()).filter(|&at| quiet.mask[at] && frame[at] >= threshold).collect();
    if wanted > usable.len() {
        let found = usable.len();
        return Err(Error::invalid(format!(
            "its quiet Sun has {found} pixels. Ask for no more controls than that."
        )));
    }
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(scan.settings.fit.seed);
    let mut drawn = rand::seq::index::sample(&mut generator, usable.len(), wanted).into_vec();
    drawn.sort_unstable();
    let control = |at: usize| {
        let pixel = Pixel { t, ..map.extent.pixel(usable[at]) };
        RarePixel { pixel, log_p: map.at(pixel), is_spike: false, family: None, event: None }
    };
    Ok(drawn.into_iter().map(control).collect())
}
