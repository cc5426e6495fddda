//! One vector of floats, with operators and the elementary functions that the networks need.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use std::ops::{Add, Div, Mul, Sub};

use pulp::Simd;

#[derive(Clone, Copy)]
pub struct Lanes<S: Simd> {
    simd: S,
    pub(super) values: S::f32s,
}

/// Adding 1.5 × 2²³ rounds a float to an integer and leaves that integer in its low bits.
const ROUNDER: f32 = 12_582_912.0;
const MANTISSA_BITS: u32 = 23;
/// A least-squares fit to 2ˣ on ±½, good to 2 parts in 10⁷.
const EXP2: [f32; 6] = [0.001_321_87, 0.009_671_7, 0.055_508_93, 0.240_222_38, 0.693_146_9, 1.0];
/// The same for ln(1 + x) / x on 0 to 1.
const LN_1P: [f32; 8] = [
    -0.008_335_189,
    0.043_366_157,
    -0.106_671_184,
    0.176_750_03,
    -0.244_702_79,
    0.332_711_5,
    -0.499_971_24,
    0.999_999_76,
];

macro_rules! operator {
    ($trait:ident, $method:ident, $instruction:ident) => {
        impl<S: Simd> $trait for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(self.simd.$instruction(self.values, other.values))
            }
        }
        impl<S: Simd> $trait<f32> for Lanes<S> {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                $trait::$method(self, self.all(other))
            }
        }
    };
}
operator!(Add, add, add_f32s);
operator!(Sub, sub, sub_f32s);
operator!(Mul, mul, mul_f32s);
operator!(Div, div, div_f32s);

impl<S: Simd> Lanes<S> {
    pub const COUNT: usize = S::F32_LANES;

    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self { simd, values: simd.splat_f32s(value) }
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn all(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    pub fn load(simd: S, from: &[f32], at: usize) -> Self {
        let bytes = bytemuck::cast_slice(&from[at..at + Self::COUNT]);
        Self { simd, values: bytemuck::pod_read_unaligned(bytes) }
    }

    #[inline(always)]
    pub fn store(self, to: &mut [f32], at: usize) {
        to[at..at + Self::COUNT].copy_from_slice(bytemuck::cast_slice(&[self.values]));
    }

    /// As much as there is from `at` on, and then zeros.
    #[inline(always)]
    pub fn load_rest(simd: S, from: &[f32], at: usize) -> Self {
        if at + Self::COUNT <= from.len() {
            Self::load(simd, from, at)
        } else {
            Self { simd, values: simd.partial_load_f32s(&from[at..]) }
        }
    }

    /// As much as there is room for from `at` on.
    #[inline(always)]
    pub fn store_rest(self, to: &mut [f32], at: usize) {
        if at + Self::COUNT <= to.len() {
            self.store(to, at);
        } else {
            self.simd.partial_store_f32s(&mut to[at..], self.values);
        }
    }

    #[inline(always)]
    pub(super) fn with(self, values: S::f32s) -> Self {
        Self { simd: self.simd, values }
    }

    /// `self × factor + addend`.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        self.with(self.simd.mul_add_e_f32s(self.values, factor.values, addend.values))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(self.simd.min_f32s(self.values, other.values))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(self.simd.max_f32s(self.values, other.values))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(self.simd.abs_f32s(self.values))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.simd.sqrt_f32s(self.values))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.simd.reduce_sum_f32s(self.values)
    }

    #[inline(always)]
    pub fn at_least(self, other: Self) -> S::m32s {
        self.simd.greater_than_or_equal_f32s(self.values, other.values)
    }

    /// `self` in the lanes where `mask` is set, and `otherwise` in the rest.
    #[inline(always)]
    pub fn only_where(self, mask: S::m32s, otherwise: Self) -> Self {
        self.with(self.simd.select_f32s(mask, self.values, otherwise.values))
    }

    /// Small whole numbers, moved into the low bits.
    #[inline(always)]
    pub fn as_index(self) -> Self {
        self + ROUNDER
    }

    /// eˣ for x ≤ 0.
    #[inline(always)]
    fn exp_of_negative(self) -> Self {
        (self * LOG2_E).exp2()
    }

    /// 2ˣ for x ≤ 90. It levels off at 2⁻⁹⁰, so that no product of it becomes a slow denormal.
    #[inline(always)]
    pub fn exp2(self) -> Self {
        let x = self.max(self.all(-90.0));
        let shifted = x + ROUNDER;
        let series = (x - (shifted - ROUNDER)).polynomial(EXP2);
        self.with_bits(self.simd.add_u32s(series.bits(), shifted.bits_as_exponent().bits()))
    }

    /// The running sums of 1 and 2ˣ for each of `powers`, all times a power of 2 that brings the
    /// largest term near 1. Terms level off at 2⁻⁹⁰ of it.
    #[inline(always)]
    pub fn running_sums_of_exp2(powers: [Self; 7]) -> [Self; 8] {
        let [a, b, c, d, e, f, g] = powers;
        let largest = a.max(b).max(c.max(d)).max(e.max(f).max(g.max(a.all(0.0))));
        // Beyond this, the rounding below would fail. Only absurd samples get there.
        let ceiling = a.all(1e6);
        let largest = largest.min(ceiling);
        let (floor, offset) = (largest - 90.0, a.all(ROUNDER + 127.0) - largest);
        let mut sums = [offset.max(a.all(ROUNDER + 37.0)).bits_as_exponent(); 8];
        for index in 0..7 {
            let x = powers[index].max(floor).min(ceiling);
            let shifted = x + offset;
            let series = (x - (shifted - offset)).polynomial(EXP2);
            sums[index + 1] = series.mul_add(shifted.bits_as_exponent(), sums[index]);
        }
        sums
    }

    /// The logarithm of a positive, normal number.
    #[inline(always)]
    pub fn ln(self) -> Self {
        let simd = self.simd;
        // Split into 2ⁿ m with m in [√½, √2), then sum the series of 2 atanh((m − 1) / (m + 1)).
        let shift = simd.splat_u32s(1f32.to_bits() - FRAC_1_SQRT_2.to_bits());
        let bits = simd.add_u32s(self.bits(), shift);
        let biased = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(MANTISSA_BITS));
        let n = self.with_bits(simd.add_u32s(biased, simd.splat_u32s(ROUNDER.to_bits())))
            - (ROUNDER + 127.0);
        let fraction = simd.and_u32s(bits, simd.splat_u32s((1 << MANTISSA_BITS) - 1));
        let m = self.with_bits(simd.add_u32s(fraction, simd.splat_u32s(FRAC_1_SQRT_2.to_bits())));
        let s = (m - 1.0) / (m + 1.0);
        n.mul_add(self.all(LN_2), s * (s * s).polynomial([2.0 / 7.0, 2.0 / 5.0, 2.0 / 3.0, 2.0]))
    }

    #[inline(always)]
    pub fn sigmoid(self) -> Self {
        let power = (self * -LOG2_E).min(self.all(90.0));
        self.all(1.0) / (power.exp2() + 1.0)
    }

    /// ln(1 + eˣ), and its derivative.
    #[inline(always)]
    pub fn softplus(self) -> (Self, Self) {
        let zero = self.all(0.0);
        let small = (self.abs() * -LOG2_E).exp2();
        let slope = self.all(1.0).only_where(self.at_least(zero), small) / (small + 1.0);
        (small.mul_add(small.polynomial(LN_1P), self.max(zero)), slope)
    }

    #[inline(always)]
    pub fn elu(self) -> Self {
        let zero = self.all(0.0);
        self.only_where(self.at_least(zero), self.min(zero).exp_of_negative() - 1.0)
    }

    /// The derivative of ELU, from its output.
    #[inline(always)]
    pub fn elu_slope(self) -> Self {
        (self + 1.0).min(self.all(1.0))
    }

    /// Coefficients run from the highest power down.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f32; N]) -> Self {
        let mut sum = self.all(coefficients[0]);
        for &coefficient in &coefficients[1..] {
            sum = sum.mul_add(self, self.all(coefficient));
        }
        sum
    }

    #[inline(always)]
    fn bits_as_exponent(self) -> Self {
        let shift = self.simd.splat_u32s(MANTISSA_BITS);
        self.with_bits(self.simd.wrapping_dyn_shl_u32s(self.bits(), shift))
    }

    #[inline(always)]
    fn bits(self) -> S::u32s {
        self.simd.transmute_u32s_f32s(self.values)
    }

    #[inline(always)]
    fn with_bits(self, bits: S::u32s) -> Self {
        self.with(self.simd.transmute_f32s_u32s(bits))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{instruction_sets, kernel};

    kernel! {
        fn functions<'a>(simd, x: &'a [f32]) -> [f32; 3] {
            let x = Lanes::splat(simd, x[0]);
            let all = [(x.all(0.0) - x).exp_of_negative(), x.ln(), (x - 20.0).softplus().0];
            all.map(|lanes| lanes.sum() / Lanes::<S>::COUNT as f32)
        }
    }

    #[test]
    fn elementary_functions_match_the_standard_library() {
        for (name, arch) in instruction_sets() {
            for x in (0..2000).map(|step| 1e-6 * 1.009f32.powi(step)).filter(|x| *x < 60.0) {
                let [exp, ln, softplus] = functions(arch, &[x]);
                let exact_softplus = f64::from(x - 20.0).exp().ln_1p() as f32;
                assert!((exp / (-x).exp() - 1.0).abs() < 4e-6, "{name}: exp(-{x})");
                assert!((ln - x.ln()).abs() < 2e-6, "{name}: ln({x})");
                assert!((softplus - exact_softplus).abs() < 4e-6, "{name}: softplus({x} - 20)");
            }
        }
    }
}
