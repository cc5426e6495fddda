//! Vector kernels, generic over the instruction set, which is picked when the program runs.
//!
//! Code that uses [`Lanes`] must be inlined into a [`kernel!`] body. A closure or a call that is not
//! inlined is compiled without the instruction set, and runs tens of times slower.

mod buffer;
mod lanes;
mod lookup;
mod matrix;
mod transpose;

pub use buffer::{Buffer, padded};
pub use lanes::Lanes;
pub use lookup::{Table, has_quick_lookup};
pub use matrix::{Left, Product, Rows, RowsMut, Start};
pub use pulp::{Arch, Simd};
pub use transpose::{add_row_sums, transpose_tile, write_as_columns};

/// Samples that go through a network together, one per lane. Few enough to stay in the cache.
pub const TILE: usize = 64;

/// Every instruction set that this processor has, fastest first, with its name.
pub fn instruction_sets() -> Vec<(&'static str, Arch)> {
    let mut sets = Vec::new();
    #[cfg(target_arch = "x86_64")]
    {
        sets.extend(pulp::x86::V4::try_new().map(|set| ("AVX-512", Arch::V4(set))));
        sets.extend(pulp::x86::V3::try_new().map(|set| ("AVX2", Arch::V3(set))));
    }
    #[cfg(target_arch = "aarch64")]
    sets.extend(pulp::aarch64::Neon::try_new().map(|set| ("NEON", Arch::Neon(set))));
    sets.push(("scalar", Arch::Scalar));
    sets
}

/// Defines `fn name(arch: Arch, …)`, whose body is compiled once for each instruction set and sees
/// that set's token under the first argument's name.
macro_rules! kernel {
    (
        $(#[$attribute:meta])*
        $visibility:vis fn $name:ident<$life:lifetime>($simd:ident $(, $argument:ident: $type:ty)* $(,)?)
            $(-> $output:ty)? $body:block
    ) => {
        $(#[$attribute])*
        $visibility fn $name<$life>(arch: $crate::simd::Arch $(, $argument: $type)*) $(-> $output)? {
            struct Call<$life> { $($argument: $type),* }
            impl<$life> pulp::WithSimd for Call<$life> {
                type Output = $crate::simd::kernel!(@output $($output)?);
                #[inline(always)]
                fn with_simd<S: $crate::simd::Simd>(self, $simd: S) -> Self::Output {
                    let Self { $($argument),* } = self;
                    $body
                }
            }
            arch.dispatch(Call { $($argument),* })
        }
    };
    (@output) => { () };
    (@output $output:ty) => { $output };
}
pub(crate) use kernel;
