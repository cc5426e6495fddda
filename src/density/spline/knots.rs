//! The rational-quadratic spline of one feature (Durkan et al. 2019), for a tile of samples.
//!
//! A spline is 23 rows of a tile: 8 bin widths, the slopes at the 7 inner knots, and 8 bin heights.
//! In the bin from (x₀, y₀) with width w, height h and end slopes d₀ and d₁, and with
//! θ = (x − x₀) / w, s = h / w and q = θ (1 − θ):
//!
//! ```text
//! y = y₀ + h n / m      n = s θ² + d₀ q      m = s + (d₀ + d₁ − 2 s) q
//! dy/dx = s² e / m²     e = d₁ θ² + 2 s q + d₀ (1 − θ)²
//! ```

#![expect(clippy::needless_range_loop, reason = "plain indices keep the bins in registers")]

use std::f32::consts::LOG2_E;
use std::ops::Range;

use crate::density::tiles::Row;
use crate::simd::{Lanes, Simd, TILE, kernel};

pub const BINS: usize = 8;
/// Numbers that describe one spline.
pub const KNOT_ROWS: usize = 3 * BINS - 1;
/// Where the slopes start among a spline's parameters, which have the heights before them.
pub const SLOPES: usize = 2 * BINS;
/// Where they and the heights start in a tile.
const SLOPE_ROWS: usize = BINS;
const HEIGHTS: usize = 2 * BINS - 1;
/// A softmax doesn't change when its inputs are shifted, so the first width and the last height are
/// made 0, and only these rows of a tile are computed.
pub const FREE_ROWS: Range<usize> = 1..KNOT_ROWS - 1;

/// The parameter of a free row, and the one that is subtracted from it.
pub fn parameters_of(row: usize) -> (usize, Option<usize>) {
    match row {
        ..SLOPE_ROWS => (row, Some(0)),
        SLOPE_ROWS..HEIGHTS => (SLOPES + row - SLOPE_ROWS, None),
        _ => (BINS + row - HEIGHTS, Some(SLOPES - 1)),
    }
}

/// The spline is the identity outside ±`BOUND`.
pub const BOUND: f32 = 5.0;
pub const MIN_SIZE: f32 = 2.0 * BOUND * 0.001;
/// The part of the interval that the softmax shares out.
pub const SHARED_SIZE: f32 = 2.0 * BOUND - BINS as f32 * MIN_SIZE;
const MIN_SLOPE: f32 = 0.001;
/// Its softplus, plus 0.001, is 1.
pub const RAW_ONE: f32 = 0.539_742_4;

pub type Knots = [f32; KNOT_ROWS * TILE];

kernel! {
    /// Maps `x` in place and adds ln dy/dx to `log_p`. The raw widths and heights in `knots`, times
    /// `sharpness`, are replaced by their softmax, which is what [`backward`] needs.
    pub fn forward<'a>(simd, knots: &'a mut Knots, sharpness: f32, x: &'a mut Row, log_p: &'a mut Row) {
        knots[..TILE].fill(0.0);
        knots[FREE_ROWS.end * TILE..].fill(0.0);
        softmax(simd, knots, 0, sharpness);
        softmax(simd, knots, HEIGHTS * TILE, sharpness);
        let (mut bins, mut slope) = (Bins::find(simd, knots, x), [1.0; TILE]);
        bins.select_slopes(simd, knots);
        bins.transform(simd, x, &mut slope);
        for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
            (Lanes::load(simd, log_p, at) + Lanes::load(simd, &slope, at).ln()).store(log_p, at);
        }
    }
}

kernel! {
    /// Turns `gradient` from ∂loss/∂y into ∂loss/∂x, and writes ∂loss/∂(raw knots). The loss is
    /// Σ −`weight` log p.
    pub fn backward<'a>(
        simd,
        knots: &'a Knots,
        sharpness: f32,
        x: &'a Row,
        weight: &'a Row,
        gradient: &'a mut Row,
        knot_gradient: &'a mut Knots,
    ) {
        let mut bins = Bins::find(simd, knots, x);
        bins.select_slopes(simd, knots);
        let [mut d0_per_raw, mut d1_per_raw] = [[0.0; TILE]; 2];
        for (slopes, per_raw) in [(&mut bins.d0, &mut d0_per_raw), (&mut bins.d1, &mut d1_per_raw)] {
            for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
                let (slope, derivative) = Lanes::load(simd, slopes, at).softplus();
                slope.store(slopes, at);
                derivative.store(per_raw, at);
            }
        }
        for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
            let p = Point::new(simd, &bins, at, Lanes::load(simd, x, at));
            let Point { theta, s, q, d0, d1, .. } = p;
            let (zero, one) = (s.all(0.0), s.all(1.0));
            let incoming = Lanes::load(simd, gradient, at);
            let g_y = incoming.only_where(p.inside, zero);
            let g_log = (zero - Lanes::load(simd, weight, at)).only_where(p.inside, zero);

            let (per_m, per_w, rest) = (one / p.m, one / p.w, one - theta);
            let g_n = g_y * p.h * per_m;
            let g_m = zero - (g_n * p.n + g_log * 2.0) * per_m;
            let g_e = g_log / p.e;
            let g_s = g_n * theta * theta + g_m * (one - q * 2.0) + (g_e * q + g_log / s) * 2.0;
            let g_q = g_n * d0 + g_m * (d0 + d1 - s * 2.0) + g_e * s * 2.0;
            let g_theta =
                (g_n * s * theta + g_e * (d1 * theta - d0 * rest)) * 2.0 + g_q * (rest - theta);
            let g_x = g_theta * per_w;
            g_x.only_where(p.inside, incoming).store(gradient, at);

            let g_w = zero - (g_theta * theta + g_s * s) * per_w;
            let g_h = g_y * p.n * per_m + g_s * per_w;
            p.size_gradients(simd, knots, at, [zero - g_x, g_w], sharpness, knot_gradient);
            p.size_gradients(simd, knots, HEIGHTS * TILE + at, [g_y, g_h], sharpness, knot_gradient);

            let g_raw_d0 = ((g_n + g_m) * q + g_e * rest * rest) * Lanes::load(simd, &d0_per_raw, at);
            let g_raw_d1 = (g_m * q + g_e * theta * theta) * Lanes::load(simd, &d1_per_raw, at);
            for knot in 0..BINS - 1 {
                // The knot after bin i ends bin i and starts bin i + 1.
                let as_start = zero.only_where(p.reached(knot + 2), g_raw_d0);
                let as_end = g_raw_d1.only_where(p.reached(knot), zero);
                let slope = as_start.only_where(p.reached(knot + 1), as_end);
                slope.store(knot_gradient, (SLOPE_ROWS + knot) * TILE + at);
            }
        }
    }
}

/// Over the eight rows from `first` on.
#[inline(always)]
fn softmax<S: Simd>(simd: S, knots: &mut Knots, first: usize, sharpness: f32) {
    let (rows, scale) = (&mut knots[first..first + BINS * TILE], sharpness * LOG2_E);
    let mut per_total = [0.0; TILE];
    for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
        let mut raw = [Lanes::load(simd, rows, at); BINS];
        for bin in 1..BINS {
            raw[bin] = Lanes::load(simd, rows, bin * TILE + at);
        }
        let [a, b, c, d, e, f, g, h] = raw;
        let largest = a.max(b).max(c.max(d)).max(e.max(f).max(g.max(h)));
        for bin in 0..BINS {
            raw[bin] = ((raw[bin] - largest) * scale).exp2();
            raw[bin].store(rows, bin * TILE + at);
        }
        let [a, b, c, d, e, f, g, h] = raw;
        (a.all(1.0) / ((a + b) + (c + d) + ((e + f) + (g + h)))).store(&mut per_total, at);
    }
    for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
        let per_total = Lanes::load(simd, &per_total, at);
        for bin in 0..BINS {
            (Lanes::load(simd, rows, bin * TILE + at) * per_total).store(rows, bin * TILE + at);
        }
    }
}

/// Each sample's bin. The slopes at its ends are raw until the caller applies the softplus.
#[repr(align(64))]
pub struct Bins {
    pub number: Row,
    pub x0: Row,
    pub y0: Row,
    pub w: Row,
    pub h: Row,
    pub d0: Row,
    pub d1: Row,
}

impl Bins {
    pub const EMPTY: Self = {
        let zeros = [0.0; TILE];
        Self { number: zeros, x0: zeros, y0: zeros, w: zeros, h: zeros, d0: zeros, d1: zeros }
    };

    /// Maps `x` in place, and multiplies `slope` by dy/dx.
    #[inline(always)]
    pub fn transform<S: Simd>(&mut self, simd: S, x: &mut Row, slope: &mut Row) {
        // One long chain of steps would leave the processor waiting. In short loops over the tile,
        // the vectors overlap.
        for slopes in [&mut self.d0, &mut self.d1] {
            for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
                Lanes::load(simd, slopes, at).softplus().0.store(slopes, at);
            }
        }
        for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
            let (input, so_far) = (Lanes::load(simd, x, at), Lanes::load(simd, slope, at));
            let p = Point::new(simd, self, at, input);
            let per_m = input.all(1.0) / p.m;
            let y = (p.h * p.n).mul_add(per_m, Lanes::load(simd, &self.y0, at));
            y.only_where(p.inside, input).store(x, at);
            let ratio = p.s * per_m;
            ((ratio * ratio) * (p.e * so_far)).only_where(p.inside, so_far).store(slope, at);
        }
    }

    #[inline(always)]
    fn find<S: Simd>(simd: S, knots: &Knots, x: &Row) -> Self {
        let mut bins = Self::EMPTY;
        for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
            let x = Lanes::load(simd, x, at);
            let (mut x0, mut y0, mut number) = (x.all(-BOUND), x.all(-BOUND), x.all(0.0));
            let (mut w, mut h) = (size(simd, knots, at), size(simd, knots, HEIGHTS * TILE + at));

            let (mut knot_x, mut knot_y) = (x0 + w, y0 + h);
            for next in 1..BINS {
                let reached = x.at_least(knot_x);
                let next_w = size(simd, knots, next * TILE + at);
                let next_h = size(simd, knots, (HEIGHTS + next) * TILE + at);
                number = x.all(next as f32).only_where(reached, number);
                x0 = knot_x.only_where(reached, x0);
                y0 = knot_y.only_where(reached, y0);
                w = next_w.only_where(reached, w);
                h = next_h.only_where(reached, h);

                (knot_x, knot_y) = (knot_x + next_w, knot_y + next_h);
            }
            number.store(&mut bins.number, at);
            x0.store(&mut bins.x0, at);
            y0.store(&mut bins.y0, at);
            w.store(&mut bins.w, at);
            h.store(&mut bins.h, at);
        }
        bins
    }

    #[inline(always)]
    fn select_slopes<S: Simd>(&mut self, simd: S, knots: &Knots) {
        for at in (0..TILE).step_by(Lanes::<S>::COUNT) {
            let number = Lanes::load(simd, &self.number, at);
            let (mut d0, mut d1) = (number.all(RAW_ONE), number.all(RAW_ONE));
            for knot in 0..BINS - 1 {
                // The knot after bin i ends bin i and starts bin i + 1.
                let (slope, bin) = (
                    Lanes::load(simd, knots, (SLOPE_ROWS + knot) * TILE + at),
                    number.all(knot as f32),
                );
                d1 = slope.only_where(number.at_least(bin), d1);
                d0 = slope.only_where(number.at_least(bin + 1.0), d0);
            }
            d0.store(&mut self.d0, at);
            let is_last = number.at_least(number.all((BINS - 1) as f32));
            number.all(RAW_ONE).only_where(is_last, d1).store(&mut self.d1, at);
        }
    }
}

/// The terms of the formulas above, for a vector of samples.
#[derive(Clone, Copy)]
struct Point<S: Simd> {
    inside: S::m32s,
    bin: Lanes<S>,
    w: Lanes<S>,
    h: Lanes<S>,
    d0: Lanes<S>,
    d1: Lanes<S>,
    theta: Lanes<S>,
    s: Lanes<S>,
    q: Lanes<S>,
    n: Lanes<S>,
    m: Lanes<S>,
    e: Lanes<S>,
}

impl<S: Simd> Point<S> {
    #[inline(always)]
    fn new(simd: S, bins: &Bins, at: usize, x: Lanes<S>) -> Self {
        let inside = x.all(BOUND).at_least(x.abs());
        let (w, h) = (Lanes::load(simd, &bins.w, at), Lanes::load(simd, &bins.h, at));
        let d0 = Lanes::load(simd, &bins.d0, at) + MIN_SLOPE;
        let d1 = Lanes::load(simd, &bins.d1, at) + MIN_SLOPE;
        let per_w = x.all(1.0) / w;
        // Lanes outside go through the same arithmetic, and must not overflow in it.
        let theta = ((x - Lanes::load(simd, &bins.x0, at)) * per_w).max(x.all(0.0)).min(x.all(1.0));
        let (s, rest) = (h * per_w, x.all(1.0) - theta);
        let q = theta * rest;
        let n = (s * theta).mul_add(theta, d0 * q);
        let m = s.mul_add(s.all(-2.0), d0 + d1).mul_add(q, s);
        let e = (d1 * theta).mul_add(theta, (d0 * rest).mul_add(rest, (s + s) * q));
        let bin = Lanes::load(simd, &bins.number, at);
        Self { inside, bin, w, h, d0, d1, theta, s, q, n, m, e }
    }

    /// Lanes whose sample is in that bin or a later one.
    #[inline(always)]
    fn reached(&self, bin: usize) -> S::m32s {
        self.bin.at_least(self.bin.all(bin as f32))
    }

    /// Earlier bins move the start of a sample's bin; its own bin sets the size.
    #[inline(always)]
    fn size_gradients(
        &self,
        simd: S,
        knots: &Knots,
        at: usize,
        [of_start, of_size]: [Lanes<S>; 2],
        sharpness: f32,
        knot_gradient: &mut Knots,
    ) {
        let zero = of_size.all(0.0);
        let (mut gradients, mut mean) = ([zero; BINS], zero);
        for bin in 0..BINS {
            let own = of_size.only_where(self.reached(bin), zero);
            gradients[bin] = of_start.only_where(self.reached(bin + 1), own);
            mean = Lanes::load(simd, knots, bin * TILE + at).mul_add(gradients[bin], mean);
        }
        for bin in 0..BINS {
            let share = Lanes::load(simd, knots, bin * TILE + at) * (SHARED_SIZE * sharpness);
            (share * (gradients[bin] - mean)).store(knot_gradient, bin * TILE + at);
        }
    }
}

#[inline(always)]
fn size<S: Simd>(simd: S, shares: &Knots, at: usize) -> Lanes<S> {
    let share = Lanes::load(simd, shares, at);
    share.mul_add(share.all(SHARED_SIZE), share.all(MIN_SIZE))
}
