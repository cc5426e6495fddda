//! The pass over a cube that fills in its map, and the view of it that a window has meanwhile.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ndarray::{Array2, ArrayView2};
use parking_lot::Mutex;

use super::candidates::Examined;
use super::map_file::{self, MapFile, is_pending};
use super::{Model, Scan};
use crate::Result;
use crate::data::Cube;
use crate::density::Scorer;
use crate::features::{Reader, Tile, Values, complete_rows, keep_rows};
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

/// Scores the pixels that are pending, and returns how many were not. Given the share of
/// all pixels that the tail will take, it may keep what that needs.
pub(crate) fn score(
    cube: &Cube,
    scan: &mut Scan<Arc<MapFile>>,
    scorer: &Scorer,
    is_resumed: bool,
    tail_share: Option<f64>,
    filling: &Filling,
    progress: &Progress,
) -> Result<usize> {
    let (model, map, plain) = (&scan.model, &scan.map, scan.reader(cube));
    let examining = plain.finding_hits_too().zip(tail_share);
    let (reader, examined) =
        (examining.map_or(plain, |(reader, _)| reader), Mutex::new(Examined::default()));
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
            urgent = in_view.into_iter().flat_map(|frame| plain.tiles(frame).iter()).collect();
        }
        let next_in_order = || tiles.next().map(|tile| (tile, tile.count()));
        urgent.pop_front().map(|tile| (tile, 0)).or_else(next_in_order)
    });
    reader.work_through(tasks, |(tile, counted)| {
        let share = examining.filter(|_| counted > 0).map(|(_, share)| share);
        let reader = if share.is_some() { reader } else { plain };
        let Some((log_p, mut values)) = score_tile(&reader, (model, scorer), map, tile, progress)?
        else {
            return progress.advance(counted);
        };
        if let Some(share) = share {
            let rarest = Examined::in_tile((cube, model), (tile, &log_p), &mut values, share)?;
            examined.lock().append(rarest);
        }
        let is_in_view = |frame: Tile| tile.ranges()[0].contains(&frame.first[0]);
        if filling.in_view(map.area).is_some_and(is_in_view) {
            filling.changes.fetch_add(1, Relaxed);
        }
        progress.advance(counted)
    })?;
    scan.examined = std::mem::take(&mut *examined.lock()).sorted();
    Ok(done)
}

/// If any of its pixels was pending, returns its log p and what was read for it.
fn score_tile<'a>(
    reader: &Reader<'a>,
    (model, scorer): (&Model, &Scorer),
    map: &MapFile,
    tile: Tile,
    progress: &Progress,
) -> Result<Option<(Vec<f32>, Values<'a>)>> {
    let mut values = map.read(tile)?;
    let are_pending: Vec<_> = values.iter().copied().map(is_pending).collect();
    if !are_pending.contains(&true) {
        return Ok(None);
    }
    let pixels = tile.pixels().zip(are_pending).filter_map(|(pixel, is)| is.then_some(pixel));
    let read = reader.rows_in(tile, pixels, |pixels, rows| {
        let log_p = of_complete(rows, |rows| scorer.log_p(&*model.density, rows))?;
        for (&pixel, log_p) in pixels.iter().zip(log_p) {
            values[tile.place(pixel)] = map_file::stored(log_p);
        }
        progress.check()
    })?;
    map.write(tile, &values).map(|()| Some((values, read)))
}

/// NaN for a row that lacks a value.
pub(crate) fn log_p(model: &Model, rows: Array2<f32>) -> Vec<f32> {
    let Ok(log_p) = of_complete::<Infallible>(rows, |rows| Ok(model.density.log_p(rows)));
    log_p
}

fn of_complete<E>(
    rows: Array2<f32>,
    score: impl FnOnce(ArrayView2<f32>) -> Result<Vec<f32>, E>,
) -> Result<Vec<f32>, E> {
    let (complete, mut all) = (complete_rows(&rows), vec![f32::NAN; rows.nrows()]);
    if !complete.is_empty() {
        let known = score(keep_rows(rows, &complete).view())?;
        complete.into_iter().zip(known).for_each(|(row, log_p)| all[row] = log_p);
    }
    Ok(all)
}
