//! Transposes in square blocks of vectors, each in its registers.

#![cfg_attr(
    target_arch = "x86_64",
    expect(unsafe_code, reason = "pulp has no portable permutation")
)]

use pulp::Simd;

use super::{Lanes, Rows, RowsMut, TILE, kernel};

kernel! {
    /// Writes `rows` rows of a tile as columns. Up to the next whole vector, columns become 0.
    pub fn transpose_tile<'a>(simd, tile: Rows<'a>, rows: usize, to: RowsMut<'a>) {
        match Lanes::<S>::COUNT {
            16 => blocks::<S, 16>(simd, tile, rows, to),
            8 => blocks::<S, 8>(simd, tile, rows, to),
            4 => blocks::<S, 4>(simd, tile, rows, to),
            _ => blocks::<S, 1>(simd, tile, rows, to),
        }
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "plain indices keep the block in registers")]
fn blocks<S: Simd, const N: usize>(
    simd: S,
    Rows(tile, step): Rows,
    rows: usize,
    RowsMut(to, stride): RowsMut,
) {
    for row in (0..super::padded(rows)).step_by(N) {
        for column in (0..TILE).step_by(N) {
            let mut block = [Lanes::splat(simd, 0.0); N];
            for r in 0..N {
                if row + r < rows {
                    block[r] = Lanes::load(simd, tile, (row + r) * step + column);
                }
            }
            let block = turned(block);
            for c in 0..N {
                block[c].store(to, (column + c) * stride + row);
            }
        }
    }
}

kernel! {
    /// Writes lines of one length as the first columns of `to`.
    pub fn write_as_columns<'a>(simd, lines: &'a [&'a [f32]], to: RowsMut<'a>) {
        match Lanes::<S>::COUNT {
            16 => ragged_blocks::<S, 16>(simd, lines, to),
            8 => ragged_blocks::<S, 8>(simd, lines, to),
            4 => ragged_blocks::<S, 4>(simd, lines, to),
            _ => ragged_blocks::<S, 1>(simd, lines, to),
        }
    }
}

#[inline(always)]
fn ragged_blocks<S: Simd, const N: usize>(simd: S, lines: &[&[f32]], RowsMut(to, stride): RowsMut) {
    for (group, lines) in lines.chunks(N).enumerate() {
        let length = lines[0].len();
        for row in (0..length).step_by(N) {
            let mut block = [Lanes::splat(simd, 0.0); N];
            for c in 0..N {
                if c < lines.len() {
                    block[c] = Lanes::load_rest(simd, lines[c], row);
                }
            }
            let block = turned(block);
            for r in 0..N {
                if row + r < length {
                    block[r]
                        .store_rest(&mut to[(row + r) * stride + group * N..][..lines.len()], 0);
                }
            }
        }
    }
}

kernel! {
    /// Adds the sum of each row of a tile to its place in `sums`.
    pub fn add_row_sums<'a>(simd, tile: &'a [f32], sums: &'a mut [f32]) {
        match Lanes::<S>::COUNT {
            16 => row_sums::<S, 16>(simd, tile, sums),
            8 => row_sums::<S, 8>(simd, tile, sums),
            4 => row_sums::<S, 4>(simd, tile, sums),
            _ => row_sums::<S, 1>(simd, tile, sums),
        }
    }
}

/// As [`turned`], but adding the two halves at each step.
#[inline(always)]
fn row_sums<S: Simd, const N: usize>(simd: S, tile: &[f32], sums: &mut [f32]) {
    for (rows, sums) in tile.as_chunks::<TILE>().0.chunks(N).zip(sums.chunks_mut(N)) {
        let mut block = [Lanes::splat(simd, 0.0); N];
        for r in 0..N {
            if r < sums.len() {
                for at in (0..TILE).step_by(N) {
                    block[r] = block[r] + Lanes::load(simd, &rows[r], at);
                }
            }
        }
        for step in 1..=N.ilog2() {
            for r in 0..N >> step {
                let [low, high] = block[r].interleave(block[r + (N >> step)]);
                block[r] = low + high;
            }
        }
        (Lanes::load_rest(simd, sums, 0) + block[0]).store_rest(sums, 0);
    }
}

/// Interleaving the two halves, once per bit of an index, swaps rows with columns.
#[inline(always)]
fn turned<S: Simd, const N: usize>(mut block: [Lanes<S>; N]) -> [Lanes<S>; N] {
    for _ in 0..N.ilog2() {
        let before = block;
        for r in 0..N / 2 {
            [block[2 * r], block[2 * r + 1]] = before[r].interleave(before[r + N / 2]);
        }
    }
    block
}

impl<S: Simd> Lanes<S> {
    /// The lanes of the two in turn.
    #[inline(always)]
    fn interleave(self, other: Self) -> [Self; 2] {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64 as x86;

            use bytemuck::cast;
            if Self::COUNT == 16 {
                const LOW: [u32; 16] = [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23];
                const HIGH: [u32; 16] =
                    [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31];
                let (a, b) = (cast(self.values), cast(other.values));
                // SAFETY: pulp gives out 16 lanes only where there is AVX-512.
                return unsafe {
                    [
                        self.with(cast(x86::_mm512_permutex2var_ps(a, cast(LOW), b))),
                        self.with(cast(x86::_mm512_permutex2var_ps(a, cast(HIGH), b))),
                    ]
                };
            } else if Self::COUNT == 8 {
                let (a, b) = (cast(self.values), cast(other.values));
                // SAFETY: pulp gives out 8 lanes only where there is AVX2.
                return unsafe {
                    let (low, high) =
                        (x86::_mm256_unpacklo_ps(a, b), x86::_mm256_unpackhi_ps(a, b));
                    [
                        self.with(cast(x86::_mm256_permute2f128_ps::<0x20>(low, high))),
                        self.with(cast(x86::_mm256_permute2f128_ps::<0x31>(low, high))),
                    ]
                };
            }
        }
        let (apart, mut mixed) = ([self.values, other.values], [self.values; 2]);
        let apart: &[f32] = bytemuck::cast_slice(&apart);
        for (place, lane) in bytemuck::cast_slice_mut(&mut mixed).iter_mut().enumerate() {
            *lane = apart[place % 2 * Self::COUNT + place / 2];
        }
        [self.with(mixed[0]), self.with(mixed[1])]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_any_number_and_length_become_columns_and_touch_nothing_else() {
        for (name, arch) in crate::simd::instruction_sets() {
            for (count, length) in [(1, 1), (3, 40), (16, 16), (37, 5), (64, 30)] {
                let values = Vec::from_iter((0..count * length).map(|at| at as f32));
                let (stride, lines) = (count + 2, Vec::from_iter(values.chunks(length)));
                let mut out = vec![-1.0; length * stride];
                write_as_columns(arch, &lines, RowsMut(&mut out, stride));
                let wanted = |at: usize| lines.get(at % stride).map_or(-1.0, |it| it[at / stride]);
                assert_eq!(out, Vec::from_iter((0..out.len()).map(wanted)), "{name}");
            }
        }
    }
}
