//! The pass over a cube that fills in its map, and the view of it that a window has meanwhile.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;

use super::map_file::{self, MapFile, is_pending};
use super::pass::Pass;
use super::shortlists::{Collector, List};
use super::{Scan, SearchView};
use crate::Result;
use crate::data::Cube;
use crate::density::Scorer;
use crate::features::Tile;
use crate::job::Progress;

/// A map that is being filled in, as another thread sees it.
#[derive(Default)]
pub struct Filling {
    map: Mutex<Option<Arc<MapFile>>>,
    frame_in_view: Mutex<Option<usize>>,
    changes: AtomicUsize,
}

impl Filling {
    /// Has this frame of the cube scored next.
    pub fn look_at(&self, t: usize) {
        *self.frame_in_view.lock() = Some(t);
    }

    /// Grows whenever more of the frame in view is scored. It is 0 until scoring begins.
    pub fn changes(&self) -> usize {
        self.changes.load(Relaxed)
    }

    /// What goes with a frame of the cube so far, with NaN for the rest.
    pub fn frame(&self, t: usize) -> Result<Option<Vec<f32>>> {
        let Some(map) = self.map.lock().clone() else { return Ok(None) };
        let values = map.read(frame_of(map.area, t))?.into_iter();
        Ok(Some(values.map(|value| if is_pending(value) { f32::NAN } else { value }).collect()))
    }

    fn in_view(&self, area: Tile) -> Option<Tile> {
        self.frame_in_view.lock().map(|t| frame_of(area, t))
    }
}

/// A map of one frame stands for all the frames of its cube.
fn frame_of(area: Tile, t: usize) -> Tile {
    area.in_frame(t.min(area.shape[0] - 1))
}

/// Scores the pixels that are pending, and returns how many were not. The other views' scores go to
/// the `journal`.
pub(crate) fn score(
    cube: &Cube,
    scan: &mut Scan<Arc<MapFile>>,
    scorer: &Scorer,
    is_resumed: bool,
    journal: &Path,
    filling: &Filling,
    progress: &Progress,
) -> Result<usize> {
    let (pass, map) = (Pass::new(cube, scan), &scan.map);
    let (reader, mut collector) = (pass.reader, pass.collector(None));
    if scan.model.cleaning.is_some() {
        collector = collector.with_journal(journal)?;
    }
    let (mut tiles, mut done) = (Vec::new(), 0);
    for tile in reader.tiles(map.area).iter() {
        progress.check()?;
        let values = if is_resumed { map.read(tile)? } else { Vec::new() };
        let done_here = values.into_iter().filter(|&value| !is_pending(value)).count();
        tiles.extend((done_here < tile.count()).then_some(tile));
        done += done_here;
    }
    progress.begin("Scoring", tiles.iter().map(|tile| tile.count()).sum())?;
    *filling.map.lock() = Some(Arc::clone(map));
    filling.changes.fetch_add(1, Relaxed);

    // Where a file interleaves its frames, one of them is no quicker to read than all.
    let frames_are_apart = cube.pixel_axes_fastest_first()[2] == 0;
    let (mut tiles, mut seen, mut urgent) = (tiles.into_iter(), None, VecDeque::new());
    // A tile of the frame in view counts for no progress until the pass comes by it.
    let tasks = std::iter::from_fn(|| {
        let in_view = filling.in_view(map.area).filter(|_| frames_are_apart && tiles.len() > 0);
        if std::mem::replace(&mut seen, in_view) != in_view {
            urgent = in_view.into_iter().flat_map(|frame| reader.tiles(frame).iter()).collect();
        }
        let next_in_order = || tiles.next().map(|tile| (tile, tile.count()));
        urgent.pop_front().map(|tile| (tile, 0)).or_else(next_in_order)
    });
    reader.work_through(tasks, |(tile, counted)| {
        score_tile(&pass, scorer, (map, &collector), tile, progress)?;
        let is_in_view = |frame: Tile| tile.ranges()[0].contains(&frame.first[0]);
        if filling.in_view(map.area).is_some_and(is_in_view) {
            filling.changes.fetch_add(1, Relaxed);
        }
        progress.advance(counted)
    })?;
    scan.shortlists = Arc::new(collector.finish()?);
    Ok(done)
}

/// The map is written last, since it says what is done.
fn score_tile(
    pass: &Pass,
    scorer: &Scorer,
    (map, collector): (&MapFile, &Collector),
    tile: Tile,
    progress: &Progress,
) -> Result<()> {
    let before = map.read(tile)?;
    let is_wanted = |part: Tile| part.pixels().any(|pixel| is_pending(before[tile.place(pixel)]));
    if !is_wanted(tile) {
        return Ok(());
    } else if !tile.overlaps(pass.reader.bounds()) {
        return map.write(tile, &vec![f32::NAN; tile.count()]);
    }
    let mut values = before.clone();
    pass.score(tile, Some(scorer), is_wanted, |list, pixels, scores| {
        match list {
            List::View(SearchView::Pixel) => (pixels.iter().zip(scores))
                .for_each(|(&pixel, log_p)| values[tile.place(pixel)] = map_file::stored(log_p)),
            _ => pass.offer(collector, list, pixels, scores)?,
        }
        progress.check()
    })?;
    map.write(tile, &values)
}
