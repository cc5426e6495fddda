//! The noise that was added to floats before they were rounded, as the FITS standard defines it.

use std::sync::LazyLock;

const LENGTH: usize = 10_000;

/// The first numbers of Park and Miller's generator, between 0 and 1.
static SEQUENCE: LazyLock<Vec<f32>> = LazyLock::new(|| {
    const MODULUS: u64 = (1 << 31) - 1;
    let states = std::iter::successors(Some(1), |state| Some(state * 16_807 % MODULUS));
    states.skip(1).take(LENGTH).map(|state| (state as f64 / MODULUS as f64) as f32).collect()
});

/// What to add to each number of a tile, in steps. `seed` is ZDITHER0, and `tile` counts from 0.
pub fn corrections(seed: usize, tile: usize) -> impl Iterator<Item = f64> {
    (seed + tile + LENGTH - 1..)
        .flat_map(|pass| &SEQUENCE[(SEQUENCE[pass % LENGTH] * 500.0) as usize..])
        .map(|&noise| 0.5 - f64::from(noise))
}
