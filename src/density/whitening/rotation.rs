//! The rotation of standardised features to uncorrelated directions of unit variance.

use ndarray::{Array2, ArrayView2, Axis};

use crate::Result;
use crate::density::tiles::{self, Row};
use crate::density::{Tensor, Tensors};
use crate::simd::{Arch, Left, Product, Rows, RowsMut, Start, TILE};

/// Directions per matrix product.
const BAND: usize = 24;

#[derive(Clone)]
pub struct Rotation {
    /// Directions × features.
    matrix: Array2<f32>,
    /// Per band of directions, the leading features that have no weight in it.
    zeros: Vec<usize>,
    /// Leading directions that go to the flow. The rest are scored as a standard normal.
    pub kept: usize,
    pub log_determinant: f32,
}

impl Rotation {
    pub fn new(matrix: Array2<f32>, kept: usize, log_determinant: f32) -> Self {
        let zeros = |band: ArrayView2<f32>| {
            let others = band.columns().into_iter().take(band.ncols() - 1);
            others.take_while(|weights| weights.iter().all(|&weight| weight == 0.0)).count()
        };
        let zeros = matrix.axis_chunks_iter(Axis(0), BAND).map(zeros).collect();
        Self { matrix, zeros, kept, log_determinant }
    }

    /// Returns each sample's log p, less that of its kept directions.
    pub fn apply(&self, arch: Arch, tile: &[f32], rotated: &mut [f32]) -> Row {
        let size = self.matrix.ncols();
        let bands = self.matrix.as_slice().expect("the layout is standard").chunks(BAND * size);
        for ((band, &zeros), output) in bands.zip(&self.zeros).zip(rotated.chunks_mut(BAND * TILE))
        {
            let (left, right) =
                (Left::rows(&band[zeros..], size), Rows(&tile[zeros * TILE..], TILE));
            let (rows, depth) = (band.len() / size, size - zeros);
            let product = Product { left, right, rows, depth, columns: TILE };
            product.write(arch, Start::Zero, RowsMut(output, TILE));
        }
        let mut log_p = [self.log_determinant; TILE];
        tiles::add_normal_log_p(arch, &rotated[self.kept * TILE..], &mut log_p);
        log_p
    }

    pub fn add_to(&self, tensors: &mut Tensors) {
        let values = self.matrix.t().iter().copied().collect();
        tensors.insert("rotation", Tensor { shape: self.matrix.shape().to_vec(), values });
        tensors.insert("log_determinant", Tensor::list([self.log_determinant]));
    }

    pub fn from_tensors(tensors: &Tensors, size: usize, kept: usize) -> Result<Self> {
        let values = tensors.get("rotation", &[size, size])?;
        let weight = |(direction, feature): (usize, usize)| values[feature * size + direction];
        let log_determinant = tensors.get("log_determinant", &[1])?[0];
        Ok(Self::new(Array2::from_shape_fn((size, size), weight), kept, log_determinant))
    }
}
