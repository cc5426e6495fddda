//! Grids of cells over a picture: where they lie, their mean brightness, and a model's map of them.

use super::ImageKind;
use super::plane::vectorised;
use crate::data::formats::picture::{Picture, Samples};

/// `side` × `side` cells, numbered row by row. Pixels count from the picture's top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellGrid {
    pub side: usize,
    /// The x and y of the first cell's top left corner, which can lie outside the picture.
    pub origin_px: [f32; 2],
    /// A cell's width and height.
    pub cell_px: [f32; 2],
}

impl CellGrid {
    /// Cells of whole pixels from the top left; what is left over at the right and bottom is in
    /// none.
    pub(in crate::screen) fn over(kind: ImageKind, side: usize) -> Self {
        Self {
            side,
            origin_px: [0.0; 2],
            cell_px: [kind.width_px, kind.height_px].map(|size| (size / side) as f32),
        }
    }

    /// The number of the cell that holds a point.
    pub fn cell_at(&self, point_px: [f32; 2]) -> Option<usize> {
        let [column, row] =
            [0, 1].map(|axis| (point_px[axis] - self.origin_px[axis]) / self.cell_px[axis]);
        let inside = 0.0..self.side as f32;
        (inside.contains(&column) && inside.contains(&row))
            .then(|| row as usize * self.side + column as usize)
    }

    /// A cell's top left and bottom right corners.
    pub fn corners_px(&self, cell: usize) -> [[f32; 2]; 2] {
        let place = [cell % self.side, cell / self.side];
        [0, 1].map(|past| {
            [0, 1]
                .map(|axis| self.origin_px[axis] + (place[axis] + past) as f32 * self.cell_px[axis])
        })
    }
}

/// How bad each cell of one frame is. It doesn't depend on the thresholds.
#[derive(Clone, Debug)]
pub struct CellMap {
    pub grid: CellGrid,
    /// From 0 to 1 on the scale of the frame's score; NaN for a cell that isn't judged.
    pub values: Vec<f32>,
}

impl CellMap {
    /// The cells above the score threshold.
    pub fn flagged(&self, threshold: f32) -> impl Iterator<Item = usize> {
        (0..self.values.len()).filter(move |&cell| self.values[cell] > threshold)
    }
}

/// The mean brightness of each cell of [`CellGrid::over`].
pub(super) fn means(picture: &Picture, side: usize) -> Vec<f32> {
    vectorised(
        #[inline(always)]
        || match &picture.samples {
            // Narrow sums take more pixels an instruction.
            Samples::Bytes(samples) => means_by::<_, u16>(samples, picture, side),
            Samples::Floats(samples) => means_by::<_, f64>(samples, picture, side),
        },
    )
}

/// Sums down the columns first, along whole rows at a time.
#[inline(always)]
fn means_by<Sample, Sum>(samples: &[Sample], picture: &Picture, side: usize) -> Vec<f32>
where
    Sample: Copy,
    Sum: Copy + Default + From<Sample> + Into<f64> + std::ops::AddAssign,
{
    /// This many bytes can't overflow a `u16`.
    const ROWS: usize = 256;
    let (width, cell_width, cell_height) =
        (picture.width, picture.width / side, picture.height / side);
    let (mut sums, mut line) = (vec![0.0; side * side], vec![Sum::default(); width]);
    for (band, totals) in samples.chunks(width * cell_height).zip(sums.chunks_mut(side)) {
        for rows in band.chunks(width * ROWS) {
            line.fill(Sum::default());
            for row in rows.chunks(width) {
                line.iter_mut().zip(row).for_each(|(sum, &sample)| *sum += sample.into());
            }
            for (total, run) in totals.iter_mut().zip(line.chunks(cell_width)) {
                *total += run.iter().map(|&sum| sum.into()).sum::<f64>();
            }
        }
    }
    sums.iter().map(|total| (total / (cell_width * cell_height) as f64) as f32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::formats::picture::Storage;

    #[test]
    fn means_and_geometry_agree_on_a_size_that_does_not_divide() {
        let (width, height) = (70, 67);
        let samples = Samples::Bytes(
            (0..height).flat_map(|y| (0..width).map(move |x| (x + 2 * y) as u8)).collect(),
        );
        let picture =
            Picture { width, height, storage: Storage::Png8, samples, header: Default::default() };
        let grid = CellGrid::over(
            ImageKind { storage: Storage::Png8, width_px: width, height_px: height },
            4,
        );
        assert_eq!(grid.cell_at([52.0, 17.0]), Some(7));
        assert_eq!(grid.corners_px(7), [[51.0, 16.0], [68.0, 32.0]]);
        assert_eq!(grid.cell_at([69.0, 17.0]), None);
        assert_eq!(means(&picture, 4)[7], 59.0 + 2.0 * 23.5);
    }
}
