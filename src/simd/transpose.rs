//! Transposes a tile in square blocks of vectors, each in its registers.

#![expect(unsafe_code, reason = "pulp has no portable permutation")]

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
            // Interleaving the two halves, once per bit of an index, swaps rows with columns.
            for _ in 0..N.ilog2() {
                let before = block;
                for r in 0..N / 2 {
                    [block[2 * r], block[2 * r + 1]] = before[r].interleave(before[r + N / 2]);
                }
            }
            for c in 0..N {
                block[c].store(to, (column + c) * stride + row);
            }
        }
    }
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
