//! Scores one tile in every view.

use std::convert::Infallible;

use ndarray::{Array2, ArrayView2};

use super::shortlists::{Collector, DEPTH, List, Shortlists};
use super::{Model, Scan, SearchView};
use crate::Result;
use crate::data::{Cube, Extent, Pixel};
use crate::density::Scorer;
use crate::features::{Block, Reader, Tile, complete_rows};
use crate::job::Progress;

#[derive(Clone, Copy)]
pub struct Pass<'a> {
    pub reader: Reader<'a>,
    model: &'a Model,
    views: &'a [SearchView],
    extent: Extent,
}

impl<'a> Pass<'a> {
    pub fn new<Map>(cube: &'a Cube, scan: &'a Scan<Map>) -> Self {
        let (model, views) = (&scan.model, &scan.settings.views[..]);
        let reader =
            scan.reader(cube).smoothing(views.iter().any(|view| view.unsmoothed().is_some()));
        Self { reader, model, views, extent: model.features.extent(cube) }
    }

    /// One that keeps all that a tail is likely to want, or `depth` of each list.
    pub fn collector(&self, depth: Option<usize>) -> Collector {
        let pixels = self.reader.pixels();
        Collector::new(depth.unwrap_or(DEPTH.min(pixels / 8 + 1)), pixels)
    }

    /// Hands over the scores of each part that is `wanted`. Without a scorer, log p is left out.
    pub fn score(
        &self,
        tile: Tile,
        scorer: Option<&Scorer>,
        wanted: impl Fn(Tile) -> bool,
        mut take: impl FnMut(List, &[Pixel], Vec<f32>) -> Result<()>,
    ) -> Result<()> {
        let (Self { reader, model, views, .. }, main) = (self, &*self.model.density);
        let mut values = reader.read(tile)?;
        for part in Block::parts(reader, tile).iter().filter(|&part| wanted(part)) {
            let Block { pixels, rows, smoothed } = Block::of(reader, &values, part);
            if let Some(scorer) = scorer {
                let log_p = of_complete(&rows, |rows| scorer.log_p(main, rows))?;
                take(List::View(SearchView::Pixel), &pixels, log_p)?;
            }
            for &view in views.iter().filter(|&&view| view != SearchView::Pixel) {
                let rows = if view.unsmoothed().is_some() { &smoothed } else { &rows };
                let scores = of_complete(rows, |rows| {
                    Result::<_>::Ok(model.others.scores(view, main, rows))
                })?;
                take(List::View(view), &pixels, scores)?;
            }
        }
        for pixels in values.hit_pixels(tile).chunks(reader.batch_rows()) {
            // Too little may be left of a sample without its hits, and then it is not on the map.
            let scored = complete_rows(&values.rows(pixels)).into_iter().map(|row| pixels[row]);
            let pixels = Vec::from_iter(scored);
            take(List::Hits, &pixels, log_p(model, &values.rows_with_hits(&pixels)))?;
        }
        Ok(())
    }

    pub fn offer(
        &self,
        to: &Collector,
        list: List,
        pixels: &[Pixel],
        scores: Vec<f32>,
    ) -> Result<()> {
        to.offer(list, scores.into_iter().zip(pixels.iter().map(|&pixel| self.extent.index(pixel))))
    }

    /// Reads the cube again, for lists that are longer than those at hand.
    pub fn shortlists(&self, depth: usize, progress: &Progress) -> Result<Shortlists> {
        let (collector, bounds) = (self.collector(Some(depth)), self.reader.bounds());
        progress.begin("Searching", bounds.count())?;
        self.reader.work_through(self.reader.tiles(bounds).iter(), |tile| {
            self.score(
                tile,
                None,
                |_| true,
                |list, pixels, scores| {
                    self.offer(&collector, list, pixels, scores).and_then(|()| progress.check())
                },
            )?;
            progress.advance(tile.count())
        })?;
        collector.finish()
    }
}

/// NaN for a row that lacks a value.
pub fn log_p(model: &Model, rows: &Array2<f32>) -> Vec<f32> {
    let Ok(log_p) = of_complete::<Infallible>(rows, |rows| Ok(model.density.log_p(rows)));
    log_p
}

fn of_complete<E>(
    rows: &Array2<f32>,
    score: impl FnOnce(ArrayView2<f32>) -> Result<Vec<f32>, E>,
) -> Result<Vec<f32>, E> {
    let (complete, mut all) = (complete_rows(rows), vec![f32::NAN; rows.nrows()]);
    if complete.is_empty() {
        return Ok(all);
    } else if complete.len() == rows.nrows() {
        return score(rows.view());
    }
    let known = score(crate::features::select_rows(rows, &complete).view())?;
    complete.into_iter().zip(known).for_each(|(row, log_p)| all[row] = log_p);
    Ok(all)
}
