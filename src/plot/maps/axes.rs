//! Where a part of the pixel grid lies on the Sun.

use crate::data::{Cube, Sky, System};
use crate::plot::{Axis, Spacing};

/// With a greater roll, in radians, solar x and y don't run along the edges of a map.
const MAX_ROLL: f64 = 0.05;
/// Across a wider field, they are not evenly spaced.
const MAX_FIELD_ARCSEC: f64 = 5.0 * 3600.0;

/// Of frame `t`. `edges` are in pixels, whose centres are whole numbers. Solar x is exact along the
/// bottom edge, and solar y along the left.
pub fn axes(cube: &Cube, t: usize, edges: [[f64; 2]; 2]) -> [Axis; 2] {
    [0, 1].map(|index| {
        let name = ["x", "y"][index];
        let Some(sky) = cube.sky.as_ref().filter(|sky| sky.is_regular()) else {
            return Axis::new(format!("{name} [pixel]"), edges[index]).spaced(Spacing::Whole);
        };
        let corner = |end: usize| [edges[0][end * (1 - index)], edges[1][end * index]];
        let ends = [0, 1].map(|end| sky.place_between(t, corner(end))[index]);
        if is_upright(cube, sky) && ends.iter().all(|end| end.is_finite()) {
            return Axis::new(format!("Solar\u{a0}{name} [arcsec]"), ends);
        }
        let ends = edges[index].map(|edge| edge * sky.grid.pixel_size().0[index]);
        Axis::new(format!("{name} [{}]", sky.grid.system.unit()), ends)
    })
}

fn is_upright(cube: &Cube, Sky { grid, .. }: &Sky) -> bool {
    let ([x0, y0], [x1, y1]) = (grid.arcsec([0.0; 2]), grid.arcsec([1.0, 0.0]));
    grid.system == System::Helioprojective
        && ((y1 - y0) / (x1 - x0)).abs() <= MAX_ROLL
        && grid.pixel_size().0[0] * cube.extent().width as f64 <= MAX_FIELD_ARCSEC
}
