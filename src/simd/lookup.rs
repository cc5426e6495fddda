//! Picks a different entry of a small table for each lane, in one instruction.

#![cfg_attr(
    target_arch = "x86_64",
    expect(unsafe_code, reason = "pulp has no portable permutation")
)]

use pulp::{Arch, Simd};

use super::Lanes;

pub type Table = [f32; 8];

/// Whether [`Lanes::look_up`] is one instruction, and not a loop over the lanes.
pub fn has_quick_lookup(arch: Arch) -> bool {
    cfg!(target_arch = "x86_64") && !matches!(arch, Arch::Scalar)
}

impl<S: Simd> Lanes<S> {
    /// `self` comes from [`Self::as_index`], and counts round the table's end.
    #[inline(always)]
    pub fn look_up(self, table: &Table) -> Self {
        let mut values = self.values;
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64 as x86;

            use bytemuck::cast;
            if Self::COUNT == 16 {
                // SAFETY: pulp gives out 16 lanes only where there is AVX-512, with DQ.
                return self.with(cast(unsafe {
                    x86::_mm512_permutexvar_ps(
                        cast(values),
                        x86::_mm512_broadcast_f32x8(cast(*table)),
                    )
                }));
            } else if Self::COUNT == 8 {
                // SAFETY: pulp gives out 8 lanes only where there is AVX2.
                return self.with(cast(unsafe {
                    x86::_mm256_permutevar8x32_ps(cast(*table), cast(values))
                }));
            }
        }
        for lane in bytemuck::cast_slice_mut::<_, f32>(std::slice::from_mut(&mut values)) {
            *lane = table[lane.to_bits() as usize % table.len()];
        }
        self.with(values)
    }
}
