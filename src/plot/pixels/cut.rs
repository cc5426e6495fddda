//! The image along a drawn path, against time.

use super::{Reading, Scene};
use crate::data::{Cube, Pixel, Region, saturation};
use crate::features::Tile;
use crate::job::Progress;
use crate::plot::{Abscissa, Axis, Point};
use crate::{Error, Result};

const MOST_SAMPLES: usize = 4096;

/// Points at even distances along a path, about a pixel apart, and the axis of those distances.
pub fn samples(cube: &Cube, path: &[[usize; 2]]) -> Result<(Vec<Point>, Axis)> {
    let (surface, corners) =
        (cube.surface(), Vec::from_iter(path.iter().map(|it| it.map(|at| at as f64))));
    let (mut distances, mut pixels) = (vec![0.0], 0.0);
    for (&[x, y], pair) in path.iter().zip(corners.windows(2)) {
        let step @ [dx, dy] = [0, 1].map(|axis| pair[1][axis] - pair[0][axis]);
        let megametres =
            surface.as_ref().map(|it| it.distance_km(Pixel { t: 0, y, x }, step) / 1e3);
        distances.push(distances[distances.len() - 1] + megametres.unwrap_or(dx.hypot(dy)));
        pixels += dx.hypot(dy);
    }
    let (length, steps) =
        (distances[distances.len() - 1], (pixels.ceil() as usize).min(MOST_SAMPLES));
    if !length.is_normal() {
        return Err(Error::invalid("a path needs two different points on the Sun."));
    }
    let point = |step: usize| {
        let distance = length * step as f64 / steps as f64;
        let after = distances.partition_point(|&at| at < distance).clamp(1, corners.len() - 1);
        let share = ((distance - distances[after - 1]) / (distances[after] - distances[after - 1]))
            .max(0.0);
        [0, 1].map(|axis| {
            corners[after - 1][axis]
                + share.min(1.0) * (corners[after][axis] - corners[after - 1][axis])
        })
    };
    let (unit, half) =
        (if surface.is_some() { "Mm" } else { "pixel" }, length / steps as f64 / 2.0);
    Ok((
        (0..=steps).map(point).collect(),
        Axis::new(format!("Distance [{unit}]"), [-half, length + half]),
    ))
}

pub fn read(scene: &Scene, path: &[[usize; 2]], progress: &Progress) -> Result<Reading> {
    let (cube, at) = (&scene.source.cube, scene.at);
    let (points, frames) = (samples(cube, path)?.0, Abscissa::of_time(cube).cells().1);
    let corners = Vec::from_iter(path.iter().map(|&[x, y]| Pixel { t: 0, y, x }));
    let [_, y, x] = Tile::around(&corners).ranges();
    let (channels, wavelengths) = (at.channel..at.channel + 1, at.wavelength..at.wavelength + 1);
    let region = Region { t: 0, channels, wavelengths, y, x };
    let mut values = vec![f32::NAN; points.len() * frames.len()];
    let columns =
        Vec::from_iter(frames.iter().enumerate().filter_map(|(column, t)| Some((column, (*t)?))));
    progress.begin("Reading along the path", columns.len())?;
    for same in columns.chunk_by(|a, b| a.1 == b.1) {
        let image = cube.read(&Region { t: same[0].1, ..region.clone() })?;
        let value = |x: f64, y: f64| {
            let (row, column) = (y as usize - region.y.start, x as usize - region.x.start);
            f64::from(saturation::at_least(image[(0, 0, 0, row, column)]))
        };
        let between = |low: f64, high: f64, at: f64| low + at.fract() * (high - low);
        for (row, &[x, y]) in points.iter().rev().enumerate() {
            let [low, high] =
                [y.floor(), y.ceil()].map(|y| between(value(x.floor(), y), value(x.ceil(), y), x));
            same.iter()
                .for_each(|it| values[row * frames.len() + it.0] = between(low, high, y) as f32);
        }
        progress.advance(same.len())?;
    }
    scene.image([frames.len(), points.len()], values)
}
