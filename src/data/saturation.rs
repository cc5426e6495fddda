//! A saturated value is a NaN that carries its lower bound. So whatever can't use the bound takes
//! the value for missing, and no second array goes with a cube.

/// A quiet NaN, with a tag that no file's own NaNs are known to have.
const TAGGED: u32 = 0x7fe8_0000;
const BOUND_BITS: u32 = 19;
/// Of a float's own. What is left holds it to 0.05 %.
const DROPPED_BITS: u32 = 31 - BOUND_BITS;

/// A value that is at least `bound`, which is positive.
pub fn saturated(bound: f32) -> f32 {
    let is_usable = bound > 0.0 && bound.is_finite();
    if is_usable { f32::from_bits(TAGGED | bound.to_bits() >> DROPPED_BITS) } else { f32::NAN }
}

pub fn lower_bound(value: f32) -> Option<f32> {
    let bits = value.to_bits();
    let bound = f32::from_bits((bits & ((1 << BOUND_BITS) - 1)) << DROPPED_BITS);
    (bits >> BOUND_BITS == TAGGED >> BOUND_BITS && bound.is_normal()).then_some(bound)
}

/// The value, or its lower bound. NaN if it is missing.
pub fn at_least(value: f32) -> f32 {
    lower_bound(value).unwrap_or(value)
}

/// A product would leave a bound as it was.
pub fn scaled(value: f32, gain: f32) -> f32 {
    lower_bound(value).map_or(value * gain, |bound| saturated(bound * gain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_survives_in_its_nan_and_other_nans_have_none() {
        for bound in [1e-20, 0.5, 16_182.0, 3e30] {
            let value = scaled(saturated(bound), 2.0);
            assert!(value.is_nan() && (at_least(value) / bound - 2.0).abs() < 2e-3);
        }
        for bits in [0x7fc0_0000, 0xffc0_0000, 0x7fff_ffff, 0xffff_ffff, 0x7fa0_0000, 0x3f80_0000] {
            assert_eq!(lower_bound(f32::from_bits(bits)), None);
        }
    }
}
