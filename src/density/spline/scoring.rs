//! A coupling's splines with all that only training needs taken out. `knots.rs` has the formulas.
//!
//! A softmax doesn't change when its inputs are shifted, so the first width and height are made 0
//! and never computed. The bin is found by halving, among sums that are not yet normalised. A sample
//! needs only two of the seven slopes, so their weights are looked up by its bin.

#![expect(clippy::needless_range_loop, reason = "plain indices keep the bins in registers")]

use std::f32::consts::LOG2_E;

use super::affine::Affine;
use super::coupling::Coupling;
use super::knots::{BINS, BOUND, Bins, MIN_SIZE, RAW_ONE, SHARED_SIZE, SLOPES};
use crate::density::tiles::Row;
use crate::simd::{Arch, Buffer, Lanes, Rows, Simd, TILE, Table, kernel};

const FREE_SIZES: usize = BINS - 1;
const POWER_ROWS: usize = 2 * FREE_SIZES;
/// Splines that share a matrix product, and a logarithm of their slopes' product.
const GROUP: usize = 3;
/// Floats of working space.
pub const SCRATCH: usize = GROUP * POWER_ROWS * TILE;

#[derive(Clone)]
pub struct Splines {
    features: Vec<usize>,
    /// Gives each spline's widths and heights, as powers of 2 relative to the first.
    powers: Affine,
    values: Buffer,
    /// Per spline, for the bias and then each hidden unit: its weight in the slope that ends each bin.
    slopes: Vec<Table>,
}

#[repr(align(64))]
struct Sums {
    widths: [Row; BINS],
    heights: [Row; BINS],
}

impl Splines {
    pub fn of(coupling: &Coupling, parameters: &[f32]) -> Self {
        let features: Vec<_> = coupling.splines().map(|(feature, _)| feature).collect();
        let (mut length, scale) = (0, coupling.sharpness() * LOG2_E);
        let powers =
            Affine::allocate(&mut length, features.len() * POWER_ROWS, coupling.last.inputs);
        let (mut values, mut slopes) = (Buffer::zeros(length), Vec::new());
        for (spline, (_, map)) in coupling.splines().enumerate() {
            let place = |map: Affine, row: usize, unit: Option<usize>| {
                unit.map_or(map.bias_at + row, |unit| map.weight(row, unit))
            };
            for unit in [None].into_iter().chain((0..map.inputs).map(Some)) {
                let raw = |row: usize| parameters[place(map, row, unit)];
                for row in 0..POWER_ROWS {
                    let first = row / FREE_SIZES * BINS;
                    values[place(powers, spline * POWER_ROWS + row, unit)] =
                        scale * (raw(first + 1 + row % FREE_SIZES) - raw(first));
                }
                let last = if unit.is_none() { RAW_ONE } else { 0.0 };
                slopes.push(std::array::from_fn(|bin| {
                    if bin == BINS - 1 { last } else { raw(SLOPES + bin) }
                }));
            }
        }
        Self { features, powers, values, slopes }
    }

    /// Maps the changed rows of `tile` in place, and adds ln dy/dx to `log_p`.
    pub fn apply(
        &self,
        arch: Arch,
        hidden: &[f32],
        tile: &mut [f32],
        log_p: &mut Row,
        scratch: &mut [f32],
    ) {
        let tables = self.slopes.chunks(GROUP * (self.powers.inputs + 1));
        for (group, (features, tables)) in self.features.chunks(GROUP).zip(tables).enumerate() {
            let first = group * GROUP * POWER_ROWS;
            let map = self.powers.part(first..first + features.len() * POWER_ROWS);
            map.forward(arch, &self.values, Rows(hidden, TILE), scratch);
            through_group(arch, scratch, tables, hidden, features, tile.as_chunks_mut().0, log_p);
        }
    }
}

kernel! {
    fn through_group<'a>(
        simd,
        powers: &'a [f32],
        tables: &'a [Table],
        hidden: &'a [f32],
        features: &'a [usize],
        tile: &'a mut [Row],
        log_p: &'a mut Row,
    ) {
        let (mut bins, mut slope) = (Bins::EMPTY, [1.0; TILE]);
        let mut sums = Sums { widths: [[0.0; TILE]; BINS], heights: [[0.0; TILE]; BINS] };
        let powers = powers.as_chunks::<TILE>().0.as_chunks::<POWER_ROWS>().0;
        let tables = tables.chunks_exact(tables.len() / features.len());
        for ((&feature, powers), tables) in features.iter().zip(powers).zip(tables) {
            sum_sizes(simd, &powers[..FREE_SIZES], &mut sums.widths);
            sum_sizes(simd, &powers[FREE_SIZES..], &mut sums.heights);
            for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
                find_bin(simd, &sums, &tile[feature], at, &mut bins);
            }
            if S::REGISTER_COUNT >= 32 {
                look_up_slopes::<S, 4>(simd, tables, hidden, &mut bins);
            } else {
                look_up_slopes::<S, 2>(simd, tables, hidden, &mut bins);
            }
            bins.transform(simd, &mut tile[feature], &mut slope);
        }
        for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
            (Lanes::load(simd, log_p, at) + Lanes::load(simd, &slope, at).ln()).store(log_p, at);
        }
    }
}

/// From `FREE_SIZES` rows of powers to the running sums of all sizes, not yet normalised.
#[inline(always)]
fn sum_sizes<S: Simd>(simd: S, powers: &[Row], sums: &mut [Row; BINS]) {
    for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
        let mut power = [Lanes::splat(simd, 0.0); FREE_SIZES];
        for bin in 0..FREE_SIZES {
            power[bin] = Lanes::load(simd, &powers[bin], at);
        }
        let running = Lanes::running_sums_of_exp2(power);
        for bin in 0..BINS {
            running[bin].store(&mut sums[bin], at);
        }
    }
}

#[inline(always)]
fn find_bin<S: Simd>(simd: S, sums: &Sums, x: &Row, at: usize, bins: &mut Bins) {
    let x = Lanes::load(simd, x, at);
    let [mut widths, mut heights] = [[x.all(0.0); BINS + 1]; 2];
    for bin in 0..BINS {
        widths[bin + 1] = Lanes::load(simd, &sums.widths[bin], at);
        heights[bin + 1] = Lanes::load(simd, &sums.heights[bin], at);
    }
    let (x_scale, y_scale) =
        (x.all(SHARED_SIZE) / widths[BINS], x.all(SHARED_SIZE) / heights[BINS]);
    // Where the bin would start if all before it had the least size.
    let (mut start, mut number) = (x.all(-BOUND), x.all(0.0));
    macro_rules! halve {
        ($half:literal) => {
            let later = start + $half as f32 * MIN_SIZE;
            let reached = x.at_least(widths[$half].mul_add(x_scale, later));
            start = later.only_where(reached, start);
            number = (number + $half as f32).only_where(reached, number);
            for knot in 0..$half + 1 {
                widths[knot] = widths[knot + $half].only_where(reached, widths[knot]);
                heights[knot] = heights[knot + $half].only_where(reached, heights[knot]);
            }
        };
    }
    halve!(4);
    halve!(2);
    halve!(1);
    number.store(&mut bins.number, at);
    widths[0].mul_add(x_scale, start).store(&mut bins.x0, at);
    heights[0].mul_add(y_scale, start).store(&mut bins.y0, at);
    (widths[1] - widths[0]).mul_add(x_scale, x.all(MIN_SIZE)).store(&mut bins.w, at);
    (heights[1] - heights[0]).mul_add(y_scale, x.all(MIN_SIZE)).store(&mut bins.h, at);
}

/// Takes `VECTORS` vectors at a time, to hide the latency of the sums.
#[inline(always)]
fn look_up_slopes<S: Simd, const VECTORS: usize>(
    simd: S,
    tables: &[Table],
    hidden: &[f32],
    bins: &mut Bins,
) {
    let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
    for first in (0..TILE).step_by(VECTORS * lanes) {
        let (mut ends, mut sums) = ([[zero; 2]; VECTORS], [[zero; 2]; VECTORS]);
        for v in 0..VECTORS {
            // The first bin starts with the slope that the last one ends with, which is 1.
            let number = Lanes::load(simd, &bins.number, first + v * lanes);
            ends[v] = [(number + (BINS - 1) as f32).as_index(), number.as_index()];
            sums[v] = [ends[v][0].look_up(&tables[0]), ends[v][1].look_up(&tables[0])];
        }
        for (table, unit) in tables[1..].iter().zip(hidden.as_chunks::<TILE>().0) {
            let unit = &unit[first..first + VECTORS * lanes];
            for v in 0..VECTORS {
                let h = Lanes::load(simd, unit, v * lanes);
                sums[v][0] = ends[v][0].look_up(table).mul_add(h, sums[v][0]);
                sums[v][1] = ends[v][1].look_up(table).mul_add(h, sums[v][1]);
            }
        }
        for v in 0..VECTORS {
            sums[v][0].store(&mut bins.d0, first + v * lanes);
            sums[v][1].store(&mut bins.d1, first + v * lanes);
        }
    }
}
