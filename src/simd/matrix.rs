//! The product of small matrices, in register blocks. It serves every layer, forward and backward.

#![expect(unsafe_code, reason = "bounds are checked once per product, not once per element")]

use pulp::{Arch, Simd};

use super::{Lanes, kernel};

/// A matrix read one number at a time, so it may be transposed or strided.
#[derive(Clone, Copy)]
pub struct Left<'a> {
    values: &'a [f32],
    row_step: usize,
    column_step: usize,
}

impl<'a> Left<'a> {
    pub fn rows(values: &'a [f32], stride: usize) -> Self {
        Self { values, row_step: stride, column_step: 1 }
    }

    pub fn transposed(self) -> Self {
        Self { row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

/// A matrix's values, and the distance from the start of one row to the next.
#[derive(Clone, Copy)]
pub struct Rows<'a>(pub &'a [f32], pub usize);

pub struct RowsMut<'a>(pub &'a mut [f32], pub usize);

/// What a product is added to.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Zero,
    /// One number per row.
    Bias(&'a [f32]),
    /// What the output holds already.
    Output,
}

/// `left` (rows × depth) times `right` (depth × columns). `columns` must fill whole vectors.
#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub left: Left<'a>,
    pub right: Rows<'a>,
    pub rows: usize,
    pub depth: usize,
    pub columns: usize,
}

impl Product<'_> {
    #[inline(never)]
    pub fn write(self, arch: Arch, start: Start, output: RowsMut) {
        let Self { left, right, rows, depth, columns } = self;
        assert_eq!(columns, super::padded(columns));
        if rows == 0 || columns == 0 {
            return;
        }
        if depth > 0 {
            assert!(
                (rows - 1) * left.row_step + (depth - 1) * left.column_step < left.values.len()
            );
            assert!((depth - 1) * right.1 + columns <= right.0.len());
        }
        multiply(arch, &self, start, output.0, output.1);
    }
}

kernel! {
    fn multiply<'a>(simd, product: &'a Product<'a>, start: Start<'a>, output: &'a mut [f32], stride: usize) {
        let mut output = RowsMut(output, stride);
        let mut column = 0;
        while column < product.columns {
            let vectors = (product.columns - column) / Lanes::<S>::COUNT;
            column += if vectors >= 4 && S::REGISTER_COUNT >= 32 {
                strip::<S, 4>(simd, product, start, &mut output, column)
            } else if vectors >= 2 {
                strip::<S, 2>(simd, product, start, &mut output, column)
            } else {
                strip::<S, 1>(simd, product, start, &mut output, column)
            };
        }
    }
}

/// All rows of `VECTORS` vectors of columns. Returns the number of columns done.
#[inline(always)]
fn strip<S: Simd, const VECTORS: usize>(
    simd: S,
    product: &Product,
    start: Start,
    output: &mut RowsMut,
    column: usize,
) -> usize {
    let mut row = 0;
    while row < product.rows {
        // Short blocks can't hide the latency of a multiply-add, so 8 is 4 + 4 and not 6 + 2.
        let has_room = VECTORS <= 2 && S::REGISTER_COUNT >= 32;
        row += match product.rows - row {
            7 | 14 | 21 if has_room => {
                block::<S, 7, VECTORS>(simd, product, start, output, row, column)
            }
            8.. if has_room => block::<S, 8, VECTORS>(simd, product, start, output, row, column),
            1 => block::<S, 1, VECTORS>(simd, product, start, output, row, column),
            2 => block::<S, 2, VECTORS>(simd, product, start, output, row, column),
            3 => block::<S, 3, VECTORS>(simd, product, start, output, row, column),
            4 | 7 | 8 => block::<S, 4, VECTORS>(simd, product, start, output, row, column),
            5 | 9 => block::<S, 5, VECTORS>(simd, product, start, output, row, column),
            _ => block::<S, 6, VECTORS>(simd, product, start, output, row, column),
        };
    }
    VECTORS * Lanes::<S>::COUNT
}

/// Returns the number of rows done.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "plain indices keep the sums in registers")]
fn block<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    &Product { left, right, depth, .. }: &Product,
    start: Start,
    RowsMut(output, stride): &mut RowsMut,
    row: usize,
    column: usize,
) -> usize {
    let lanes = Lanes::<S>::COUNT;
    let zero = Lanes::splat(simd, 0.0);
    let mut sums = [[zero; VECTORS]; ROWS];
    for r in 0..ROWS {
        match start {
            Start::Zero => {}
            Start::Bias(bias) => sums[r] = [zero.all(bias[row + r]); VECTORS],
            Start::Output => {
                let line = &output[(row + r) * *stride + column..][..VECTORS * lanes];
                for v in 0..VECTORS {
                    sums[r][v] = Lanes::load(simd, line, v * lanes);
                }
            }
        }
    }
    for k in 0..depth {
        let first = k * right.1 + column;
        // SAFETY: `Product::write` checked the last row and column of `right`.
        let line = unsafe { right.0.get_unchecked(first..first + VECTORS * lanes) };
        let mut factors = [zero; VECTORS];
        for v in 0..VECTORS {
            factors[v] = Lanes::load(simd, line, v * lanes);
        }
        for r in 0..ROWS {
            let index = (row + r) * left.row_step + k * left.column_step;
            // SAFETY: `Product::write` checked the last element of `left`.
            let weight = zero.all(unsafe { *left.values.get_unchecked(index) });
            for v in 0..VECTORS {
                sums[r][v] = weight.mul_add(factors[v], sums[r][v]);
            }
        }
    }
    for r in 0..ROWS {
        let line = &mut output[(row + r) * *stride + column..][..VECTORS * lanes];
        for v in 0..VECTORS {
            sums[r][v].store(line, v * lanes);
        }
    }
    ROWS
}
