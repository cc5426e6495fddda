//! A dense layer: its place among the flow's parameters, and its passes over a tile.

use std::ops::Range;

use crate::simd::{
    Arch, Left, Product, Rows, RowsMut, Start, TILE, add_row_sums, padded, transpose_tile,
};

/// `outputs` rows of `inputs` weights, each padded to whole vectors, and a bias per output.
#[derive(Clone, Copy, Debug)]
pub struct Affine {
    pub weights_at: usize,
    pub bias_at: usize,
    pub outputs: usize,
    pub inputs: usize,
}

impl Affine {
    /// Takes room from `*next` onward.
    pub fn allocate(next: &mut usize, outputs: usize, inputs: usize) -> Self {
        let (weights_at, bias_at) = (*next, *next + outputs * padded(inputs));
        *next = bias_at + padded(outputs);
        Self { weights_at, bias_at, outputs, inputs }
    }

    pub fn stride(self) -> usize {
        padded(self.inputs)
    }

    pub fn weights(self) -> Range<usize> {
        self.weights_at..self.weights_at + self.outputs * self.stride()
    }

    pub fn biases(self) -> Range<usize> {
        self.bias_at..self.bias_at + self.outputs
    }

    pub fn weight(self, output: usize, input: usize) -> usize {
        self.weights_at + output * self.stride() + input
    }

    /// Where each weight is, row by row.
    pub fn weight_places(self) -> impl Iterator<Item = usize> {
        (0..self.outputs).flat_map(move |row| (0..self.inputs).map(move |i| self.weight(row, i)))
    }

    /// Where an output's weights are, and where its bias is.
    pub fn places_of(self, output: usize) -> [Range<usize>; 2] {
        let (first, bias) = (self.weight(output, 0), self.bias_at + output);
        [first..first + self.inputs, bias..bias + 1]
    }

    /// The layer that gives only these outputs.
    pub fn part(self, outputs: Range<usize>) -> Self {
        Self {
            weights_at: self.weight(outputs.start, 0),
            bias_at: self.bias_at + outputs.start,
            outputs: outputs.len(),
            inputs: self.inputs,
        }
    }

    pub fn forward(self, arch: Arch, values: &[f32], input: Rows, output: &mut [f32]) {
        let left = Left::rows(&values[self.weights()], self.stride());
        let product =
            Product { left, right: input, rows: self.outputs, depth: self.inputs, columns: TILE };
        product.write(arch, Start::Bias(&values[self.biases()]), RowsMut(output, TILE));
    }

    /// Carries the gradient of the outputs back to the inputs.
    pub fn backward(
        self,
        arch: Arch,
        values: &[f32],
        of_output: &[f32],
        start: Start,
        to: RowsMut,
    ) {
        let left = Left::rows(&values[self.weights()], self.stride()).transposed();
        let right = Rows(of_output, TILE);
        Product { left, right, rows: self.inputs, depth: self.outputs, columns: TILE }
            .write(arch, start, to);
    }

    /// Lays the layer's input out sample by sample, as [`Self::accumulate`] needs it.
    pub fn transpose_input(self, arch: Arch, input: Rows, by_sample: &mut [f32]) {
        transpose_tile(arch, input, self.inputs, RowsMut(by_sample, self.stride()));
    }

    /// Adds a tile's share to the gradient of the weights and the bias.
    pub fn accumulate(self, arch: Arch, of_output: &[f32], by_sample: &[f32], sums: &mut [f32]) {
        let (left, columns) = (Left::rows(of_output, TILE), self.stride());
        Product { left, right: Rows(by_sample, columns), rows: self.outputs, depth: TILE, columns }
            .write(arch, Start::Output, RowsMut(&mut sums[self.weights()], columns));
        add_row_sums(arch, of_output, &mut sums[self.biases()]);
    }
}
