//! The values in each cell of a map of the disk, in order.

use std::sync::LazyLock;

use super::contrast::SIDE;
use super::plane::vectorised;

/// Cells along each side of the square around the disk.
pub const GRID: usize = 32;
pub const CELL: usize = SIDE / GRID;
const PIXELS: usize = CELL * CELL;
/// A cell with fewer values is mostly off the disk.
const LEAST_VALUES: usize = PIXELS * 3 / 8;

/// Batcher's odd-even merge sort: the pairs of places to put in order, one after the other.
static EXCHANGES: LazyLock<Vec<[usize; 2]>> = LazyLock::new(|| {
    let mut pairs = Vec::new();
    for merged in (0..PIXELS.ilog2()).map(|power| 1 << power) {
        for apart in std::iter::successors(Some(merged), |&apart| (apart > 1).then_some(apart / 2))
        {
            let starts = (apart % merged..PIXELS - apart).step_by(2 * apart);
            let lows = starts.flat_map(|start| start..(start + apart).min(PIXELS - apart));
            let within = lows.filter(|low| low / (2 * merged) == (low + apart) / (2 * merged));
            pairs.extend(within.map(|low| [low, low + apart]));
        }
    }
    pairs
});

pub struct CellValues {
    /// By row of cells, rank and column, so that a row of cells is sorted at once, with no branch.
    ranked: Vec<[[f32; GRID]; PIXELS]>,
    counts: Vec<[u32; GRID]>,
}

impl CellValues {
    /// NaN is no value.
    pub fn of(map: &[f32]) -> Self {
        vectorised(
            #[inline(always)]
            || Self::sort(map),
        )
    }

    #[inline(always)]
    fn sort(map: &[f32]) -> Self {
        let (mut ranked, mut counts) = (vec![[[0.0; GRID]; PIXELS]; GRID], vec![[0; GRID]; GRID]);
        for ((band, ranks), counts) in map.chunks(CELL * SIDE).zip(&mut ranked).zip(&mut counts) {
            for (pixel, rank) in ranks.iter_mut().enumerate() {
                let row = &band[pixel / CELL * SIDE..][..SIDE];
                for column in 0..GRID {
                    let value = row[column * CELL + pixel % CELL];
                    counts[column] += u32::from(!value.is_nan());
                    rank[column] = if value.is_nan() { f32::INFINITY } else { value };
                }
            }
            for &pair in EXCHANGES.iter() {
                let Ok([low, high]) = ranks.get_disjoint_mut(pair) else { continue };
                for column in 0..GRID {
                    let (a, b) = (low[column], high[column]);
                    low[column] = if a < b { a } else { b };
                    high[column] = if b < a { a } else { b };
                }
            }
        }
        Self { ranked, counts }
    }

    /// For each cell, row by row, the value that this share lie below. NaN off the disk.
    pub fn quantiles(&self, share: f32) -> Vec<f32> {
        self.each(|row, column, count| self.ranked[row][(count as f32 * share) as usize][column])
    }

    /// For each cell, the share of its values that are above 0.
    pub fn shares_above_zero(&self) -> Vec<f32> {
        self.each(|row, column, count| {
            let rest = self.ranked[row].partition_point(|rank| rank[column] <= 0.0);
            (count - rest) as f32 / count as f32
        })
    }

    fn each(&self, measure: impl Fn(usize, usize, usize) -> f32) -> Vec<f32> {
        let cell = |(cell, &count): (usize, &u32)| match count as usize {
            ..LEAST_VALUES => f32::NAN,
            count => measure(cell / GRID, cell % GRID, count),
        };
        self.counts.as_flattened().iter().enumerate().map(cell).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cell_has_the_quantiles_that_a_plain_sort_gives() {
        let value =
            |at: usize| if at * at % 97 < at % SIDE / 3 { f32::NAN } else { (at as f32).sin() };
        let cells = CellValues::of(&(0..SIDE * SIDE).map(value).collect::<Vec<_>>());
        for share in [0.0, 0.15, 0.5, 0.85, 0.99] {
            for (cell, found) in cells.quantiles(share).into_iter().enumerate() {
                let corner = (cell / GRID * SIDE + cell % GRID) * CELL;
                let values =
                    (0..PIXELS).map(|pixel| value(corner + pixel / CELL * SIDE + pixel % CELL));
                let mut values: Vec<_> = values.filter(|value| !value.is_nan()).collect();
                let expected = crate::rank::value_above(&mut values, share);
                assert!(if values.len() < LEAST_VALUES {
                    found.is_nan()
                } else {
                    found == expected
                });
            }
        }
    }
}
