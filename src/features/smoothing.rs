//! Rows averaged with those of the pixels round them. An event that spans pixels keeps its strength,
//! while the noise falls to a quarter.

use ndarray::{Array2, Array4, Axis, s};

use super::voxels::widened;
use super::{Reader, Tile, Tiles, Values, select_rows};
use crate::data::{Extent, Pixel};

/// A Gaussian of σ = 1.2 pixels, which is about the sharpest that a well sampled image holds.
const WEIGHTS: [f32; 7] = [0.0146, 0.0831, 0.2356, 0.3334, 0.2356, 0.0831, 0.0146];
/// Where less of the weight falls on scored pixels, the noise is higher, and would seem rare.
const LEAST_WEIGHT: f32 = 0.85;
/// An axis of fewer pixels would be all edge.
const LEAST_LENGTH: usize = 8;
const BLOCK_SIDE: usize = 64;

/// How far it reaches along t, y and x.
pub fn reach(Extent { height, width, .. }: Extent) -> [usize; 3] {
    [0, height, width].map(|length| if length >= LEAST_LENGTH { WEIGHTS.len() / 2 } else { 0 })
}

/// The rows of a block of pixels, in order.
pub struct Block {
    pub pixels: Vec<Pixel>,
    pub rows: Array2<f32>,
    pub smoothed: Array2<f32>,
}

impl Block {
    /// A tile in parts that each make a batch of rows.
    pub fn parts(reader: &Reader, area: Tile) -> Tiles {
        let (rows, [frames, height, width]) = (reader.batch_rows() / 2, area.shape);
        let width = width.min((rows / BLOCK_SIDE.min(height)).max(rows.isqrt()).max(1));
        let height = height.min(rows / width).max(1);
        let shape = [frames.min(rows / (width * height)).max(1), height, width];
        Tiles { area, shape, fastest_first: [2, 1, 0] }
    }

    /// It has no smoothed rows unless the reader of these `values` smooths.
    pub fn of(reader: &Reader, values: &Values, block: Tile) -> Self {
        let (reach, all, pixels) =
            (reach(reader.cube.extent()), reader.whole(), Vec::from_iter(block.pixels()));
        if !reader.smooths {
            return Self { rows: values.rows(&pixels), pixels, smoothed: Array2::zeros((0, 0)) };
        }
        let wide = (1..3).fold(block, |wide, axis| {
            wide.with_range(axis, widened(&block.ranges()[axis], reach[axis], all.shape[axis]))
        });
        let rows = values.rows(&Vec::from_iter(wide.pixels()));
        let (count, [frames, height, width]) = (rows.ncols(), wide.shape);
        // One more column sums the weights.
        let mut sums = Array4::zeros((frames, height, width, count + 1));
        let flat = sums.as_slice_mut().expect("it is new").chunks_mut(count + 1);
        for (sum, row) in flat.zip(rows.as_slice().expect("it is new").chunks(count)) {
            if row.iter().fold(true, |all, value| all & value.is_finite()) {
                sum[..count].copy_from_slice(row);
                sum[count] = 1.0;
            }
        }
        let inside = |axis: usize| {
            let first = block.first[axis] - wide.first[axis];
            first..first + block.shape[axis]
        };
        let is_scored = sums.slice(s![.., inside(1), inside(2), count]).mapv(|weight| weight > 0.0);
        for axis in [1, 2] {
            sums = blurred(&sums, axis, inside(axis), reach[axis]);
        }
        let mut smoothed = Vec::with_capacity(pixels.len() * count);
        for (sum, is_scored) in sums.as_slice().expect("it is new").chunks(count + 1).zip(is_scored)
        {
            let weight =
                if is_scored && sum[count] >= LEAST_WEIGHT { sum[count] } else { f32::NAN };
            smoothed.extend(sum[..count].iter().map(|sum| sum / weight));
        }
        let smoothed =
            Array2::from_shape_vec((pixels.len(), count), smoothed).expect("sized above");
        let own = Vec::from_iter(pixels.iter().map(|&pixel| wide.place(pixel)));
        Self { pixels, rows: select_rows(&rows, &own), smoothed }
    }
}

/// Along one axis, and only at the `wanted` places of it.
fn blurred(
    values: &Array4<f32>,
    axis: usize,
    wanted: std::ops::Range<usize>,
    reach: usize,
) -> Array4<f32> {
    let (length, inner) = (values.len_of(Axis(axis)), values.shape()[axis + 1..].iter().product());
    let mut shape = values.raw_dim();
    shape[axis] = wanted.len();
    let mut out = Array4::zeros(shape);
    let lines = out.as_slice_mut().expect("it is new").chunks_mut(wanted.len() * inner);
    for (out, line) in lines.zip(values.as_slice().expect("it is new").chunks(length * inner)) {
        for (out, at) in out.chunks_mut(inner).zip(wanted.clone()) {
            for near in widened(&(at..at + 1), reach, length) {
                let weight = if reach == 0 { 1.0 } else { WEIGHTS[near + reach - at] };
                let terms = out.iter_mut().zip(&line[near * inner..][..inner]);
                terms.for_each(|(sum, value)| *sum += weight * value);
            }
        }
    }
    out
}
