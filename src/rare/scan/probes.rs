//! Scores pixels again, to tell whether a model, a map and a cube go together.

use ndarray::Array2;

use super::checksum::Stamp;
use super::{Scan, pass};
use crate::data::{Cube, Pixel};
use crate::job::Progress;
use crate::{Error, Result};

/// Pixels from all over a cube that are tried.
pub const PROBES: usize = 64;

/// Whether the model gives the map for these rows of these pixels.
fn gives_map(scan: &Scan, pixels: &[Pixel], rows: Array2<f32>) -> Result<bool> {
    for (&pixel, now) in pixels.iter().zip(pass::log_p(&scan.model, &rows)) {
        let then = scan.map.at(pixel)?;
        if !((then - now).abs() < 0.5 + 0.01 * then.abs() || then.is_nan() && now.is_nan()) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether this many of the rarest pixels, and a spread of others, score as they did.
pub fn agree(scan: &Scan, cube: &Cube, rarest: usize, progress: &Progress) -> Result<bool> {
    let (reader, map) = (scan.reader(cube), &scan.map);
    let mut numbers = Vec::from_iter(map.rarest(rarest)?.into_iter().map(|(_, number)| number));
    for number in reader.spread(PROBES, 0).1 {
        // What a reader sets aside may differ between releases.
        numbers.extend((!map.at(map.extent.pixel(number))?.is_nan()).then_some(number));
    }
    let pixels: Vec<_> = numbers.iter().map(|&number| map.extent.pixel(number)).collect();
    gives_map(scan, &pixels, reader.gather(&numbers, progress)?)
}

/// The files' stamp now, unless their bytes differ from `then` and any pixel scores otherwise.
pub fn restamp(
    scan: &Scan,
    cube: &Cube,
    then: &Stamp,
    progress: &Progress,
) -> Result<Option<Stamp>> {
    if then.is_current(&cube.files)? {
        return Ok(Some(then.clone()));
    }
    let now = Stamp::take(&cube.files, progress)?;
    if now.checksum == then.checksum {
        return Ok(Some(now));
    }
    progress.begin("Checking the input", scan.map.extent.pixels())?;
    let (reader, changed) =
        (scan.reader(cube), Error::NoInput { path: cube.path.clone(), has_changed: true });
    let swept = reader.sweep(reader.whole(), |pixels, rows| match gives_map(scan, pixels, rows)? {
        true => progress.advance(pixels.len()),
        false => Err(changed.clone()),
    });
    match swept {
        Err(Error::NoInput { .. }) => Ok(None),
        other => other.map(|()| Some(now)),
    }
}
