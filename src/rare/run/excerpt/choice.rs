//! What goes into an excerpt: all that the events need, and little beside the input.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, s};

use super::{Excerpt, ImageAt, Rows};
use crate::Result;
use crate::data::{Cube, Pixel};
use crate::features::{Cleaning, Features, Normalisation};
use crate::job::Progress;
use crate::rare::analysis::{QuietArea, QuietSun};
use crate::rare::run::Run;
use crate::rare::tail::order;

/// Light curves may take this share of the cube's values, within these bounds, but a few events have
/// theirs whatever they take.
const CURVES_SHARE: usize = 50;
const CURVE_VALUES: [usize; 2] = [1 << 18, 1 << 21];
const LEAST_CURVES: usize = 4;
/// Spectra are what a spectral scan shows, and reading a larger cube again for its light curves would
/// keep it waiting.
const QUICKLY_READ_VALUES: usize = 1 << 25;
/// Images may take this share of the cube's, within these bounds on their number and their pixels.
const IMAGES_SHARE: usize = 16;
pub(super) const IMAGES: [usize; 2] = [3, 16];
const MAX_IMAGE_PIXELS: usize = 1 << 22;

/// For the run's tail and marks. What its excerpt holds already is not read again.
pub fn take(run: &Run, progress: &Progress) -> Result<Excerpt> {
    let Run { cube, scan, tail, marks, excerpt: earlier, .. } = run;
    let features = &scan.model.features;
    let peaks = order(&scan.map, tail, marks).into_iter().map(|event| tail.events[event].peak);
    let peaks: Vec<_> = peaks.collect();
    // A figure has the first events, or the first of each family.
    let mut families = HashSet::new();
    let of_families = peaks.iter().filter(|peak| families.insert(peak.family));
    let foremost = peaks.iter().take(IMAGES[0]).chain(of_families).chain(&peaks);
    let foremost: Vec<_> = foremost.map(|peak| peak.pixel).collect();

    let t = foremost.first().map_or(0, |pixel| pixel.t);
    progress.begin("Keeping the events", 0)?;
    let find = || match cube.extent().frames {
        1 => run.reference(&QuietArea::Automatic, progress),
        _ => QuietSun::find(cube, t, &QuietArea::Automatic, &features.sizing(cube), progress)
            .map(Arc::new),
    };
    let known = earlier.quiet_sun.clone().filter(|_| earlier.quiet_frame() == Some(t));
    // A frame may have no pixel that could stand for it.
    let quiet_sun = known.or_else(|| find().ok());
    progress.check()?;
    let spectra = spectra(run, progress)?;
    let (extent, first) = (cube.extent(), features.planes[0].wavelength);
    let furthest = || {
        let values = spectra
            .get(foremost.first().filter(|_| !cube.has_stokes() && features.power.is_none())?)?;
        let values = ArrayView2::from_shape((extent.channels, extent.wavelengths), values).ok()?;
        Some(quiet_sun.as_ref()?.furthest_channel(values, features))
    };
    let channel = furthest().unwrap_or(features.planes[0].channel);
    let wavelength = quiet_sun
        .as_ref()
        .map_or(first, |quiet| quiet.by_brightness(channel, features.wavelengths())[0]);
    let mut images = Vec::new();
    for t in frames(cube, foremost.iter().map(|pixel| pixel.t).chain([t])) {
        let at = ImageAt { t, channel, wavelength };
        images.push((at, earlier.image(cube, at)?));
    }
    let is_spectral = features.is_spectrum() && features.wavelengths().len() > 1;
    let has_reference = is_spectral && features.normalisation == Normalisation::Raw;
    Ok(Excerpt {
        spectra,
        histories: histories(run, &foremost, is_spectral, progress)?,
        images,
        quiet_sun,
        typical: if has_reference { None } else { run.typical(progress)? },
    })
}

/// The first different ones, as many as there is room for. Those of a stare make one map, so
/// the first is followed by all the others in order.
fn frames(cube: &Cube, wanted: impl Iterator<Item = usize>) -> Vec<usize> {
    let (extent, mut seen) = (cube.extent(), HashSet::new());
    let room = (extent.values() / extent.frame_pixels() / IMAGES_SHARE).clamp(IMAGES[0], IMAGES[1]);
    let (room, rest) = if extent.is_stare() { (1, extent.frames) } else { (room, 0) };
    let foremost = Vec::from_iter(wanted.filter(|&t| seen.insert(t)).take(room));
    let rest = (0..rest).filter(|t| !foremost.contains(t));
    foremost
        .iter()
        .copied()
        .chain(rest)
        .take((MAX_IMAGE_PIXELS / extent.frame_pixels()).max(1))
        .collect()
}

/// Of the tail and the marked places.
fn spectra(run: &Run, progress: &Progress) -> Result<Rows<Pixel>> {
    let Run { cube, scan, tail, marks, excerpt: earlier, .. } = run;
    let marked = marks.0.iter().map(|mark| mark.pixel).filter(|&pixel| cube.extent().holds(pixel));
    let keys = Vec::from_iter(BTreeSet::from_iter(
        tail.pixels.iter().map(|rare| rare.pixel).chain(marked),
    ));
    // A sample that holds the whole spectrum saves a second pass over the cube.
    let (features, all) = (&scan.model.features, Features::all(cube));
    let is_whole = features.planes == all.planes
        && features.power.is_none()
        && features.normalisation == Normalisation::Raw
        && scan.model.adaptation.is_none()
        && !scan.model.cleaning.as_ref().is_some_and(Cleaning::changes_every_value);
    let sample = |pixel| tail.unmended_sample_at(&scan.map, pixel).filter(|_| is_whole);
    let others: Vec<_> = keys.iter().copied().filter(|&pixel| sample(pixel).is_none()).collect();
    let read = earlier.spectra_of(cube, &others, scan.settings.memory, progress)?;
    let (mut read, mut values) = (read.outer_iter(), Array2::zeros((keys.len(), all.count())));
    let per_plane = features.per_plane();
    for (mut row, &pixel) in values.outer_iter_mut().zip(&keys) {
        let own = sample(pixel).map(|sample| sample.slice_move(s![per_plane / 2..;per_plane]));
        own.or_else(|| read.next()).inspect(|spectra| row.assign(spectra));
    }
    Ok(Rows { keys, values })
}

/// Of the marked places, the events' peaks and, unless the scan is of spectra, of their other pixels.
fn histories(
    Run { cube, scan, tail, marks, excerpt: earlier, .. }: &Run,
    peaks: &[Pixel],
    is_spectral: bool,
    progress: &Progress,
) -> Result<Rows<[usize; 2]>> {
    let extent = cube.extent();
    if extent.frames == 1 || is_spectral && extent.values() > QUICKLY_READ_VALUES {
        return Ok(Rows::default());
    }
    let length = extent.values() / extent.frame_pixels();
    let room = (extent.values() / CURVES_SHARE).clamp(CURVE_VALUES[0], CURVE_VALUES[1]) / length;
    let others = tail.pixels.iter().map(|rare| &rare.pixel).filter(|_| !is_spectral);
    let mut seen = HashSet::new();
    let marked = marks.0.iter().map(|mark| &mark.pixel).filter(|&&pixel| extent.holds(pixel));
    let (first, rest) = peaks.split_at(peaks.len().min(LEAST_CURVES));
    let places =
        first.iter().chain(marked).chain(rest).chain(others).map(|pixel| [pixel.y, pixel.x]);
    let mut keys: Vec<_> =
        places.filter(|&place| seen.insert(place)).take(room.max(LEAST_CURVES)).collect();
    keys.sort_unstable();
    Ok(Rows { values: earlier.histories_of(cube, &keys, scan.settings.memory, progress)?, keys })
}
