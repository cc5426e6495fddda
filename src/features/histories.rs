//! Reads places through all frames, in one pass over the cube.

use ndarray::{ArrayViewMut1, s};
use parking_lot::Mutex;

use super::reader::FEW_PIXELS;
use super::{Features, Reader, Tile};
use crate::Result;
use crate::data::{Cube, Pixel};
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
        let pixel = |at: usize, t| Pixel { t, y: places[at][0], x: places[at][1] };
        for group in inside.chunks(if inside.len() > FEW_PIXELS { inside.len() } else { 1 }) {
            let around = Tile::around(&Vec::from_iter(group.iter().map(|&at| pixel(at, 0))));
            let values = reader.read(around.with_range(0, frames.clone()))?;
            for copies in group.chunk_by(|&a, &b| places[a] == places[b]) {
                let read =
                    values.rows(&Vec::from_iter(frames.clone().map(|t| pixel(copies[0], t))));
                let (read, mut rows) = (read.flatten(), rows.lock());
                for &at in copies {
                    rows[at].slice_mut(s![frames.start * count..frames.end * count]).assign(&read);
                }
            }
        }
        progress.advance(1)
    })
}
