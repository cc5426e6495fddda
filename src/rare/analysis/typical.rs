//! The usual range of each feature: the reference for samples that are not spectra.

use ndarray::Array2;

use crate::Result;
use crate::data::Cube;
use crate::features::{complete_rows, keep_rows, keep_shapes, quantile};
use crate::job::Progress;
use crate::rare::scan::Scan;

const PIXELS: usize = 400;
/// Where few pixels are scored, up to this many times as many are drawn.
const MOST_DRAWN_PER_KEPT: usize = 32;

/// Each has a column for each feature, and as rows its 5th, 50th and 95th percentiles.
#[derive(Clone)]
pub struct Typical {
    pub raw: Array2<f32>,
    /// Of the samples' shapes.
    pub normalised: Array2<f32>,
}

impl Typical {
    /// From scored pixels all over the map.
    pub fn find(cube: &Cube, scan: &Scan, progress: &Progress) -> Result<Self> {
        let per_kept = (scan.map.extent.pixels() / scan.map.scored()).min(MOST_DRAWN_PER_KEPT);
        let (reader, numbers) = scan.reader(cube).spread(PIXELS * per_kept, 0);
        let rows = reader.gather(&numbers, progress)?;
        let complete = complete_rows(&rows);
        let mut rows = keep_rows(rows, &complete);
        let percentiles = |rows: &Array2<f32>| {
            Array2::from_shape_fn((3, rows.ncols()), |(row, column)| {
                quantile(rows.column(column).iter().copied(), [0.05, 0.5, 0.95][row])
            })
        };
        let raw = percentiles(&rows);
        keep_shapes(&mut rows);
        Ok(Self { raw, normalised: percentiles(&rows) })
    }
}
