//! The rotation of standardised features to uncorrelated directions of unit variance.

use std::f32::consts::TAU;

use ndarray::{Array2, ArrayView2, Axis};

use super::leading::LEADING;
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
    remainder: Option<Remainder>,
}

/// Where only the leading directions are known, what they leave of a row counts as noise.
#[derive(Clone)]
pub struct Remainder {
    /// Per feature, 1 over that noise.
    pub scale: Vec<f32>,
    /// Features × directions: takes their part out of the scaled features.
    pub matrix: Vec<f32>,
}

impl Rotation {
    pub fn new(matrix: Array2<f32>, kept: usize, log_determinant: f32) -> Self {
        let zeros = |band: ArrayView2<f32>| {
            let others = band.columns().into_iter().take(band.ncols() - 1);
            others.take_while(|weights| weights.iter().all(|&weight| weight == 0.0)).count()
        };
        let zeros = matrix.axis_chunks_iter(Axis(0), BAND).map(zeros).collect();
        Self { matrix, zeros, kept, log_determinant, remainder: None }
    }

    pub fn with(self, remainder: Remainder) -> Self {
        Self { remainder: Some(remainder), ..self }
    }

    /// Returns each sample's log p, less that of its kept directions. It may write over `tile`.
    pub fn apply(&self, arch: Arch, tile: &mut [f32], rotated: &mut [f32]) -> Row {
        let (directions, size) = self.matrix.dim();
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
        tiles::add_normal_log_p(arch, &rotated[self.kept * TILE..directions * TILE], &mut log_p);
        if let Some(Remainder { scale, matrix }) = &self.remainder {
            for (row, scale) in tile.chunks_mut(TILE).zip(scale) {
                row.iter_mut().for_each(|value| *value *= scale);
            }
            let (left, right) = (Left::rows(matrix, directions), Rows(rotated, TILE));
            let product = Product { left, right, rows: size, depth: directions, columns: TILE };
            product.write(arch, Start::Output, RowsMut(tile, TILE));
            tiles::add_products(arch, tile, tile, -0.5, &mut log_p);
            let constant = 0.5 * TAU.ln() * (size - directions) as f32;
            log_p.iter_mut().for_each(|log_p| *log_p -= constant);
        }
        log_p
    }

    pub fn add_to(&self, tensors: &mut Tensors) {
        let values = self.matrix.t().iter().copied().collect();
        tensors.insert("rotation", Tensor { shape: self.matrix.t().shape().to_vec(), values });
        if let Some(Remainder { scale, matrix }) = self.remainder.clone() {
            tensors.insert("remainder_scale", Tensor::list(scale));
            tensors.insert("remainder", Tensor::list(matrix));
        }
        tensors.insert("log_determinant", Tensor::list([self.log_determinant]));
    }

    pub fn from_tensors(tensors: &Tensors, size: usize, kept: usize) -> Result<Self> {
        let is_partial = tensors.has("remainder");
        let directions = if is_partial { LEADING.clamp(kept, size) } else { size };
        let values = tensors.get("rotation", &[size, directions])?;
        let weight =
            |(direction, feature): (usize, usize)| values[feature * directions + direction];
        let log_determinant = tensors.get("log_determinant", &[1])?[0];
        let remainder = || {
            let scale = tensors.get("remainder_scale", &[size])?.to_vec();
            Result::<_>::Ok(Remainder {
                scale,
                matrix: tensors.get("remainder", &[size * directions])?.to_vec(),
            })
        };
        let matrix = Array2::from_shape_fn((directions, size), weight);
        let remainder = is_partial.then(remainder).transpose()?;
        Ok(Self { remainder, ..Self::new(matrix, kept, log_determinant) })
    }
}
