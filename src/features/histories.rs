//! Reads places through all frames, in one pass over the cube.

use ndarray::{ArrayViewMut1, s};
use parking_lot::Mutex;

use super::reader::FEW_PIXELS;
use super::{Features, Reader, Tile};
use crate::Result;
use crate::data::{Cube, Extent, Pixel};
use crate::job::{Memory, Progress};

/// Fills in the row that goes with each place [y, x], as (t, channel, wavelength).
pub fn read_histories(
    cube: &Cube,
    mut wanted: Vec<([usize; 2], ArrayViewMut1<f32>)>,
    memory: Memory,
    progress: &Progress,
) -> Result<()> {
    let all = Features::all(cube);
    let (reader, count) = (Reader::new(cube, &all, memory), all.count());
    wanted.sort_by_key(|(place, _)| *place);
    let (places, rows): (Vec<_>, Vec<_>) = wanted.into_iter().unzip();
    let (rows, tiles) = (Mutex::new(rows), reader.tiles(reader.whole()));
    progress.begin("Reading light curves", tiles.count())?;
    reader.work_through(tiles.iter(), |tile| {
        let [frames, lines, columns] = tile.ranges();
        let [first, end] = [lines.start, lines.end].map(|y| places.partition_point(|it| it[0] < y));
        let inside = Vec::from_iter((first..end).filter(|&at| columns.contains(&places[at][1])));
        let pixel = |&at: &usize| Pixel { t: 0, y: places[at][0], x: places[at][1] };
        for group in inside.chunks(if inside.len() > FEW_PIXELS { inside.len() } else { 1 }) {
            let around = Tile::around(&Vec::from_iter(group.iter().map(pixel)));
            let ([_, y, x], Extent { channels, wavelengths, .. }) =
                (around.ranges(), cube.extent());
            let values = cube.read_box(&[
                frames.clone(),
                0..channels,
                0..wavelengths,
                y.clone(),
                x.clone(),
            ])?;
            let mut rows = rows.lock();
            for &at in group {
                let own =
                    values.slice(s![.., .., .., places[at][0] - y.start, places[at][1] - x.start]);
                let part = rows[at].slice_mut(s![frames.start * count..frames.end * count]);
                part.into_shape_with_order(own.dim())?.assign(&own);
            }
        }
        progress.advance(1)
    })
}
