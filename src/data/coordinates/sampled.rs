//! A sky from the places of a few of its pixels, which any other program can work out.

use ndarray::ArrayView4;

use super::grid::{Grid, PixelSize};
use super::sky::Sky;
use crate::data::Extent;

const TOLERANCE_PX: f64 = 0.1;

/// `arcsec` is (frame, column, row, coordinate): columns evenly spread from the first to the last, and the
/// first, middle and last row. `None` unless one sky puts them all in their places.
pub fn sky(arcsec: ArrayView4<f64>, Extent { frames, height, width, .. }: Extent) -> Option<Sky> {
    let columns = arcsec.dim().1;
    (arcsec.dim() == (frames, columns, 3, 2) && columns >= width.min(2)).then_some(())?;
    let (last_x, last_y) = ((width - 1) as f64, (height - 1) as f64);
    let x_of = |column: usize| last_x * column as f64 / (columns - 1).max(1) as f64;
    let at = |t, column, row| [0, 1].map(|i| arcsec[(t, column, row, i)]);
    let step =
        |from: [f64; 2], to: [f64; 2], pixels: f64| [0, 1].map(|i| (to[i] - from[i]) / pixels);
    let grid = |t: usize, column: usize, x: f64| {
        let up = step(at(t, column, 0), at(t, column, 2), last_y);
        let across = match width {
            1 => [up[1], -up[0]],
            _ => step(at(t, 0, 1), at(t, columns - 1, 1), last_x),
        };
        Grid::through([x, last_y / 2.0], at(t, column, 1), [0, 1].map(|i| [across[i], up[i]]))
    };
    let fits = |sky: &Sky| {
        let PixelSize([across, up]) = sky.grid.pixel_size();
        !arcsec.indexed_iter().any(|((t, column, row, i), &given)| {
            let found = sky.place_between(t, [x_of(column), last_y * row as f64 / 2.0])[i];
            (found - given).abs() > TOLERANCE_PX * across.min(up)
        })
    };
    let of_frames = Vec::from_iter((0..frames).map(|t| grid(t, columns / 2, x_of(columns / 2))));
    Sky::of_frames(&of_frames).filter(fits).or_else(|| {
        let slits = (columns == width).then_some(0..frames * width)?;
        let slits = Vec::from_iter(slits.map(|index| grid(index / width, index % width, 0.0)));
        Sky::of_slits(&slits, width).filter(fits)
    })
}
