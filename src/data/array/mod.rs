//! Arrays of numbers, read in parts.

pub mod raw;
pub mod watched;

use std::ops::Range;

use ndarray::ArrayD;

use crate::Result;

/// An n-dimensional array of numbers in a file or in memory, read in parts.
pub trait StoredArray: Send + Sync {
    /// Lengths of the axes, in the order in which NumPy and astropy list them.
    fn shape(&self) -> &[usize];

    /// One range per axis, each within the shape. Missing and infinite values come as NaN, and so do
    /// [saturated](crate::data::saturation) ones.
    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>>;

    /// Whether the first axis, not the last, changes fastest in the file.
    fn is_fortran_order(&self) -> bool {
        false
    }

    /// Every value of a small array, in the file's own precision: wavelengths need more than `f32`.
    fn read_precisely(&self) -> Result<Vec<f64>> {
        Ok(self.read_all()?.iter().map(|&value| f64::from(value)).collect())
    }

    fn read_all(&self) -> Result<ArrayD<f32>> {
        self.read(&self.shape().iter().map(|&length| 0..length).collect::<Vec<_>>())
    }
}

impl StoredArray for ArrayD<f32> {
    fn shape(&self) -> &[usize] {
        ArrayD::shape(self)
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let part = self.slice_each_axis(|axis| ranges[axis.axis.index()].clone().into());
        Ok(part.as_standard_layout().mapv(finite_or_nan))
    }
}

/// Cuts an array into boxes of at most `most` values, in the order in which it is stored. Returns how many
/// there are, and the box of each number.
pub fn pieces(
    array: &dyn StoredArray,
    most: usize,
) -> (usize, impl Fn(usize) -> Vec<Range<usize>>) {
    let (shape, mut room) = (array.shape(), most);
    let mut fastest_first = Vec::from_iter(0..shape.len());
    if !array.is_fortran_order() {
        fastest_first.reverse();
    }
    let steps = Vec::from_iter(fastest_first.into_iter().map(|axis| {
        let step = shape[axis].min(room).max(1);
        room /= step;
        (axis, step, shape[axis].div_ceil(step))
    }));
    let count = steps.iter().fold(1, |all: usize, &(.., count)| all.saturating_mul(count));
    (count, move |mut number| {
        let mut ranges = vec![0..0; shape.len()];
        for &(axis, step, count) in &steps {
            let start = number % count * step;
            (ranges[axis], number) = (start..shape[axis].min(start + step), number / count);
        }
        ranges
    })
}

/// Number of elements of a shape that a header claims, or `None` if it overflows.
pub fn element_count(shape: &[usize]) -> Option<u64> {
    shape.iter().try_fold(1u64, |count, &length| count.checked_mul(length as u64))
}

/// A shape as `342 × 30 × 254`.
pub fn shape_text(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ")
}

#[inline]
pub fn finite_or_nan(value: f32) -> f32 {
    if value.is_finite() { value } else { f32::NAN }
}
