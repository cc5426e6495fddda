//! Rows averaged with those of the pixels round them. An event that spans pixels keeps its strength,
//! while the noise falls to a quarter.

use ndarray::Array2;

use super::voxels::widened;
use super::{Reader, Tile, Tiles, Values, select_rows};
use crate::data::{Extent, Pixel};
use crate::simd::{Arch, Lanes, kernel};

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
        let smoothed = smoothed(&rows, wide, block, reach);
        let own = Vec::from_iter(pixels.iter().map(|&pixel| wide.place(pixel)));
        Self { pixels, rows: select_rows(&rows, &own), smoothed }
    }
}

/// Of a `block`, from the `rows` of the `wide` one round it.
fn smoothed(
    rows: &Array2<f32>,
    wide: Tile,
    block: Tile,
    [_, down, across]: [usize; 3],
) -> Array2<f32> {
    // One more column sums the weights. What is missing or outside the map has none.
    let (count, [frames, height, width], arch) = (rows.ncols(), block.shape, Arch::new());
    let (step, rows) = (count + 1, rows.as_slice().expect("it is new"));
    let line = (width + 2 * across) * step;
    let [top, left] =
        [(1, down), (2, across)].map(|(axis, by)| wide.first[axis] + by - block.first[axis]);
    let (mut framed, mut once) = (vec![0.0; (height + 2 * down) * line], vec![0.0; line]);
    let (mut twice, mut out) = (vec![0.0; width * step], Vec::with_capacity(block.count() * count));
    let weights = |reach| if reach == 0 { &[1.0][..] } else { &WEIGHTS };
    for frame in rows.chunks(rows.len() / frames) {
        for (rows, framed) in
            frame.chunks(wide.shape[2] * count).zip(framed[top * line..].chunks_mut(line))
        {
            for (row, sum) in rows.chunks(count).zip(framed[left * step..].chunks_mut(step)) {
                if row.iter().fold(true, |all, value| all & value.is_finite()) {
                    sum[..count].copy_from_slice(row);
                    sum[count] = 1.0;
                } else {
                    sum.fill(0.0);
                }
            }
        }
        for y in 0..height {
            blur(arch, &framed[y * line..], weights(down), line, &mut once);
            blur(arch, &once, weights(across), step, &mut twice);
            let own = framed[(y + down) * line + across * step..].chunks(step);
            for (sum, own) in twice.chunks(step).zip(own) {
                let is_known = own[count] > 0.0 && sum[count] >= LEAST_WEIGHT;
                let share = if is_known { sum[count].recip() } else { f32::NAN };
                out.extend(sum[..count].iter().map(|sum| sum * share));
            }
        }
    }
    Array2::from_shape_vec((block.count(), count), out).expect("sized above")
}

kernel! {
    /// Each output is the weighted sum of the values from its own place on, `step` apart.
    fn blur<'a>(simd, values: &'a [f32], weights: &'a [f32], step: usize, out: &'a mut [f32]) {
        for at in (0..out.len()).step_by(Lanes::<S>::COUNT) {
            let mut sum = Lanes::splat(simd, 0.0);
            for (nth, &weight) in weights.iter().enumerate() {
                sum = Lanes::load_rest(simd, values, at + nth * step).mul_add(sum.all(weight), sum);
            }
            sum.store_rest(out, at);
        }
    }
}
