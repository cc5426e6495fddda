//! The coupling layer: alternate features pass unchanged (u) and steer the splines of the others.
//!
//! `h = A u`, then `h ← h + C elu(B elu(h))`, and a last affine map of `h` gives the knots.

use super::affine::Affine;
use super::knots::{self, FREE_ROWS, KNOT_ROWS, Knots};
use super::scoring::{SCRATCH, Splines};
use crate::density::tiles::{Row, add_scaled};
use crate::simd::{Arch, Buffer, Lanes, Rows, RowsMut, Start, TILE, kernel, padded};

const HIDDEN: usize = 32;

#[derive(Clone, Copy)]
pub struct Coupling {
    /// 0 if the even features change, 1 if the odd ones do.
    pub first_changed: usize,
    pub a: Affine,
    pub b: Affine,
    pub c: Affine,
    pub last: Affine,
}

/// What a forward pass computes, and the backward pass reads.
pub struct Activations {
    elu_h: Buffer,
    elu_b: Buffer,
    h: Buffer,
    term: Buffer,
    /// One spline per changed feature in training; scoring reuses a single one, in the L1 cache.
    knots: Buffer,
}

/// Working space of the backward pass.
pub struct Gradients {
    of_h: Buffer,
    of_b: Buffer,
    of_elu: Buffer,
    of_knots: Buffer,
    pub by_sample: Buffer,
}

impl Activations {
    pub fn new(coupling: &Coupling, splines: usize) -> Self {
        let hidden = || Buffer::zeros(coupling.a.outputs * TILE);
        let knots = Buffer::zeros(SCRATCH.max(splines * KNOT_ROWS * TILE));
        Self { elu_h: hidden(), elu_b: hidden(), h: hidden(), term: hidden(), knots }
    }
}

impl Gradients {
    pub fn new(coupling: &Coupling, features: usize) -> Self {
        let hidden = || Buffer::zeros(coupling.a.outputs * TILE);
        Self {
            of_h: hidden(),
            of_b: hidden(),
            of_elu: hidden(),
            of_knots: Buffer::zeros(KNOT_ROWS * TILE),
            by_sample: Buffer::zeros(padded(features.max(HIDDEN)) * TILE),
        }
    }
}

impl Coupling {
    /// A lone feature has nothing to steer it: its network has no width, and the last bias is the
    /// spline.
    pub fn allocate(next: &mut usize, features: usize, layer: usize) -> Self {
        let (first_changed, hidden) = if features == 1 { (0, 0) } else { (layer % 2, HIDDEN) };
        let changed = (features - first_changed).div_ceil(2);
        Self {
            first_changed,
            a: Affine::allocate(next, hidden, features - changed),
            b: Affine::allocate(next, hidden, hidden),
            c: Affine::allocate(next, hidden, hidden),
            last: Affine::allocate(next, changed * KNOT_ROWS, hidden),
        }
    }

    /// Each changed feature, with the part of the last map that gives its knots.
    pub fn splines(&self) -> impl Iterator<Item = (usize, Affine)> {
        (0..self.last.outputs / KNOT_ROWS).map(|index| {
            let rows = index * KNOT_ROWS..(index + 1) * KNOT_ROWS;
            (self.first_changed + 2 * index, self.last.part(rows))
        })
    }

    /// Puts the last map in the form that a pass takes, in which it gives the [`FREE_ROWS`] of a tile.
    pub fn free(&self, parameters: &[f32], working: &mut [f32]) {
        for (_, map) in self.splines() {
            for row in FREE_ROWS {
                let (own, less) = knots::parameters_of(row);
                for (part, to) in map.places_of(row).into_iter().enumerate() {
                    let (of, to) =
                        (|row| &parameters[map.places_of(row)[part].clone()], &mut working[to]);
                    to.copy_from_slice(of(own));
                    less.into_iter().for_each(|less| {
                        to.iter_mut().zip(of(less)).for_each(|(to, less)| *to -= less)
                    });
                }
            }
        }
    }

    /// Turns the gradient of that form into that of the parameters, in its place.
    pub fn chain_gradient(&self, gradient: &mut [f32]) {
        let mut of_rows = Vec::new();
        for (_, map) in self.splines() {
            for (all, width) in [(map.weights(), map.stride()), (map.biases(), 1)] {
                let all = &mut gradient[all];
                all.clone_into(&mut of_rows);
                all.fill(0.0);
                for row in FREE_ROWS {
                    let ((own, less), from) =
                        (knots::parameters_of(row), &of_rows[row * width..][..width]);
                    all[own * width..][..width].copy_from_slice(from);
                    less.into_iter().for_each(|less| {
                        all[less * width..].iter_mut().zip(from).for_each(|(to, from)| *to -= from)
                    });
                }
            }
        }
    }

    pub fn sharpness(&self) -> f32 {
        1.0 / (self.a.outputs.max(1) as f32).sqrt()
    }

    fn first_unchanged(&self) -> usize {
        (1 - self.first_changed) * TILE
    }

    /// Maps a tile of all features in place. `parameters` are in their [working form](Self::free). With
    /// `quick`, there can be no backward pass.
    pub fn forward(
        &self,
        arch: Arch,
        (parameters, quick): (&[f32], Option<&Splines>),
        tile: &mut [f32],
        log_p: &mut Row,
        Activations { elu_h, elu_b, h, term, knots }: &mut Activations,
    ) {
        self.a.forward(arch, parameters, Rows(&tile[self.first_unchanged()..], 2 * TILE), h);
        elu(arch, h, elu_h);
        self.b.forward(arch, parameters, Rows(elu_h, TILE), term);
        elu(arch, term, elu_b);
        self.c.forward(arch, parameters, Rows(elu_b, TILE), term);
        add_scaled(arch, term, 1.0, h);

        if let Some(quick) = quick {
            return quick.apply(arch, h, tile, log_p, knots);
        }
        let splines: &mut [Knots] = knots.as_chunks_mut().0;
        let slots = splines.len();
        for (index, (feature, map)) in self.splines().enumerate() {
            let (spline, row) = (&mut splines[index % slots], &mut tile.as_chunks_mut().0[feature]);
            map.part(FREE_ROWS).forward(arch, parameters, Rows(h, TILE), &mut spline[TILE..]);
            knots::forward(arch, spline, self.sharpness(), row, log_p);
        }
    }

    /// Turns `gradient` from that of the output into that of the input `x`, and adds to `sums`, the
    /// gradient of the parameters.
    pub fn backward(
        &self,
        arch: Arch,
        parameters: &[f32],
        (x, weight, saved): (&[f32], &Row, &Activations),
        gradient: &mut [f32],
        sums: &mut [f32],
        Gradients { of_h, of_b, of_elu, of_knots, by_sample }: &mut Gradients,
    ) {
        let of_knots: &mut Knots = &mut of_knots.as_chunks_mut().0[0];
        self.last.transpose_input(arch, Rows(&saved.h, TILE), by_sample);
        of_h.fill(0.0);
        for ((feature, map), spline) in self.splines().zip(saved.knots.as_chunks().0) {
            let (x, row) = (&x.as_chunks().0[feature], &mut gradient.as_chunks_mut().0[feature]);
            knots::backward(arch, spline, self.sharpness(), x, weight, row, of_knots);
            let (map, of_free) = (map.part(FREE_ROWS), &of_knots[TILE..]);
            map.accumulate(arch, of_free, by_sample, sums);
            map.backward(arch, parameters, of_free, Start::Output, RowsMut(of_h, TILE));
        }

        let mut through = |map: Affine, input: &[f32], of_output: &[f32], of_elu: &mut [f32]| {
            map.transpose_input(arch, Rows(input, TILE), by_sample);
            map.accumulate(arch, of_output, by_sample, sums);
            map.backward(arch, parameters, of_output, Start::Zero, RowsMut(of_elu, TILE));
        };
        through(self.c, &saved.elu_b, of_h, of_elu);
        of_b.fill(0.0);
        add_through_elu(arch, &saved.elu_b, of_elu, of_b);
        through(self.b, &saved.elu_h, of_b, of_elu);
        add_through_elu(arch, &saved.elu_h, of_elu, of_h);

        let unchanged = self.first_unchanged();
        self.a.transpose_input(arch, Rows(&x[unchanged..], 2 * TILE), by_sample);
        self.a.accumulate(arch, of_h, by_sample, sums);
        let of_u = RowsMut(&mut gradient[unchanged..], 2 * TILE);
        self.a.backward(arch, parameters, of_h, Start::Output, of_u);
    }
}

kernel! {
    fn elu<'a>(simd, input: &'a [f32], output: &'a mut [f32]) {
        let lanes = Lanes::<S>::COUNT;
        for (input, output) in input.chunks_exact(lanes).zip(output.chunks_exact_mut(lanes)) {
            Lanes::load(simd, input, 0).elu().store(output, 0);
        }
    }
}

kernel! {
    fn add_through_elu<'a>(simd, elu: &'a [f32], of_elu: &'a [f32], sums: &'a mut [f32]) {
        for at in (0..sums.len()).step_by(Lanes::<S>::COUNT) {
            let slope = Lanes::load(simd, elu, at).elu_slope();
            slope.mul_add(Lanes::load(simd, of_elu, at), Lanes::load(simd, sums, at)).store(sums, at);
        }
    }
}
