//! Where a part of the pixel grid lies on the Sun.

use crate::data::Cube;
use crate::plot::{Axis, Spacing};

/// With a greater roll, in radians, solar x and y don't run along the edges of a map.
const MAX_ROLL: f64 = 0.05;

/// `edges` are in pixels, whose centres are whole numbers. Solar x is exact along the bottom edge,
/// and solar y along the left.
pub fn axes(cube: &Cube, edges: [[f64; 2]; 2]) -> [Axis; 2] {
    [0, 1].map(|index| {
        let name = ["x", "y"][index];
        let Some(sky) = cube.sky else {
            return Axis::new(format!("{name} [pixel]"), edges[index]).spaced(Spacing::Whole);
        };
        let ([x0, y0], [x1, y1]) = (sky.arcsec(0.0, 0.0), sky.arcsec(1.0, 0.0));
        if !sky.helioprojective || ((y1 - y0) / (x1 - x0)).abs() > MAX_ROLL {
            let ends = edges[index].map(|edge| edge * sky.pixel_size().0[index]);
            return Axis::new(format!("{name} [arcsec]"), ends);
        }
        let along =
            |end: usize| sky.arcsec(edges[0][end * (1 - index)], edges[1][end * index])[index];
        Axis::new(format!("Solar\u{a0}{name} [arcsec]"), [0, 1].map(along))
    })
}

/// A pixel's height over its width.
pub fn pixel_aspect(cube: &Cube) -> f64 {
    let [width, height] = cube.sky.map_or([1.0; 2], |sky| sky.pixel_size().0);
    (height / width).clamp(1e-3, 1e3)
}
