//! The mixing layer, `x ← L U x[permutation] + bias`.
//!
//! Its parameters are one square matrix: L below the diagonal, U above it, and on it the raw values
//! of U's diagonal. Tiles go through the dense product, which is formed once per training step.

use super::affine::Affine;
use crate::simd::{Arch, Buffer, Left, Product, Rows, RowsMut, Start};

const MIN_DIAGONAL: f32 = 0.001;

#[derive(Clone)]
pub struct Mix {
    pub permutation: Vec<usize>,
    pub factors: Affine,
    /// The layer's place in `dense_values`.
    pub dense: Affine,
    pub dense_values: Buffer,
    pub log_determinant: f32,
}

impl Mix {
    pub fn allocate(next: &mut usize, features: usize) -> Self {
        let mut length = 0;
        let dense = Affine::allocate(&mut length, features, features);
        Self {
            permutation: (0..features).collect(),
            factors: Affine::allocate(next, features, features),
            dense,
            dense_values: Buffer::zeros(length),
            log_determinant: 0.0,
        }
    }

    /// Forms the dense layer anew, after the parameters changed.
    pub fn refresh(&mut self, arch: Arch, parameters: &[f32]) {
        let dense = self.dense;
        let (lower, upper) = self.triangles(parameters);
        let product = self.multiply(arch, Left::rows(&lower, dense.stride()), &upper);
        for row in 0..dense.outputs {
            for (column, &source) in self.permutation.iter().enumerate() {
                self.dense_values[dense.weight(row, source)] = product[dense.weight(row, column)];
            }
        }
        self.dense_values[dense.biases()].copy_from_slice(&parameters[self.factors.biases()]);
        self.log_determinant = (0..dense.outputs).map(|i| upper[dense.weight(i, i)].ln()).sum();
    }

    /// Turns the dense layer's gradient, summed in the factors' place, into that of the factors,
    /// and adds the share of the log-determinant in a mean loss.
    pub fn chain_gradient(&self, arch: Arch, parameters: &[f32], gradient: &mut [f32]) {
        let (dense, size) = (self.dense, self.dense.outputs);
        let (lower, upper) = self.triangles(parameters);
        let mut of_product = Buffer::zeros(lower.len());
        let mut upper_transposed = Buffer::zeros(lower.len());
        for row in 0..size {
            for (column, &source) in self.permutation.iter().enumerate() {
                of_product[dense.weight(row, column)] = gradient[self.factors.weight(row, source)];
                upper_transposed[dense.weight(row, column)] = upper[dense.weight(column, row)];
            }
        }
        let stride = dense.stride();
        let of_lower = self.multiply(arch, Left::rows(&of_product, stride), &upper_transposed);
        let of_upper = self.multiply(arch, Left::rows(&lower, stride).transposed(), &of_product);
        for row in 0..size {
            let (here, place) = (dense.weight(row, 0), self.factors.weight(row, 0));
            gradient[place..][..row].copy_from_slice(&of_lower[here..][..row]);
            gradient[place..][row..size].copy_from_slice(&of_upper[here..][row..size]);
            let of_diagonal = of_upper[here + row] - 1.0 / upper[here + row];
            gradient[place + row] = of_diagonal / (1.0 + (-parameters[place + row]).exp());
        }
    }

    /// L and U, each laid out as the dense layer's weights.
    pub fn triangles(&self, parameters: &[f32]) -> (Buffer, Buffer) {
        let size = self.dense.outputs;
        let mut lower = Buffer::zeros(self.dense.weights().len());
        let mut upper = lower.clone();
        for row in 0..size {
            let (here, factors) = (self.dense.weight(row, 0), self.factors.weight(row, 0));
            lower[here..][..row].copy_from_slice(&parameters[factors..][..row]);
            upper[here..][row..size].copy_from_slice(&parameters[factors..][row..size]);
            let raw = upper[here + row];
            lower[here + row] = 1.0;
            upper[here + row] = raw.max(0.0) + (-raw.abs()).exp().ln_1p() + MIN_DIAGONAL;
        }
        (lower, upper)
    }

    fn multiply(&self, arch: Arch, left: Left, right: &[f32]) -> Buffer {
        let (size, columns) = (self.dense.outputs, self.dense.stride());
        let mut result = Buffer::zeros(size * columns);
        Product { left, right: Rows(right, columns), rows: size, depth: size, columns }.write(
            arch,
            Start::Zero,
            RowsMut(&mut result, columns),
        );
        result
    }
}
