//! The lengths of a cube's axes, places and boxes within them, and reading such a box.

use std::ops::Range;

use ndarray::{Array5, Axis as ArrayAxis, Ix5};
use serde::{Deserialize, Serialize};

use super::{Axis, StoredArray};
use crate::Result;

/// A position on the input's own grid, counted from 0.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Pixel {
    pub t: usize,
    pub y: usize,
    pub x: usize,
}

/// The lengths of a cube's axes. One that the file lacks has length 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent {
    pub frames: usize,
    pub channels: usize,
    pub wavelengths: usize,
    pub height: usize,
    pub width: usize,
}

impl Extent {
    pub(super) fn of(axes: &[Option<Axis>], shape: &[usize]) -> Self {
        let mut lengths = [1; 5];
        for (axis, &length) in axes.iter().zip(shape) {
            axis.iter().for_each(|axis| lengths[axis.slot()] = length);
        }
        let [frames, channels, wavelengths, height, width] = lengths;
        Self { frames, channels, wavelengths, height, width }
    }

    pub fn frame_pixels(self) -> usize {
        self.height * self.width
    }

    pub fn pixels(self) -> usize {
        self.frames * self.frame_pixels()
    }

    pub fn values(self) -> usize {
        self.pixels() * self.channels * self.wavelengths
    }

    pub fn holds(self, Pixel { t, y, x }: Pixel) -> bool {
        t < self.frames && y < self.height && x < self.width
    }

    /// Whether it is of a slit that stood still.
    pub fn is_stare(self) -> bool {
        self.width == 1 && self.height > 1 && self.frames > 1
    }

    /// Pixels are numbered in (t, y, x) order.
    pub fn index(self, Pixel { t, y, x }: Pixel) -> usize {
        (t * self.height + y) * self.width + x
    }

    /// The number of one of a sequence of pixels that covers the cube evenly, however short it is.
    pub fn scattered(self, step: usize, phase: f64) -> usize {
        crate::rank::scattered(step, phase, self.pixels())
    }

    pub fn pixel(self, index: usize) -> Pixel {
        let row = index / self.width;
        Pixel { t: row / self.height, y: row % self.height, x: index % self.width }
    }
}

/// A box within one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Region {
    pub t: usize,
    pub channels: Range<usize>,
    pub wavelengths: Range<usize>,
    pub y: Range<usize>,
    pub x: Range<usize>,
}

/// Part of an array with these axes, indexed as (1, channel, wavelength, y, x).
pub(super) fn read_region(
    array: &dyn StoredArray,
    axes: &[Option<Axis>],
    region: &Region,
) -> Result<Array5<f32>> {
    let Region { t, channels, wavelengths, y, x } = region.clone();
    read_box(array, axes, &[t..t + 1, channels, wavelengths, y, x])
}

pub(super) fn read_box(
    array: &dyn StoredArray,
    axes: &[Option<Axis>],
    by_slot: &[Range<usize>; 5],
) -> Result<Array5<f32>> {
    let range = |axis: &Option<Axis>| axis.map_or(0..1, |axis| by_slot[axis.slot()].clone());
    let mut values = array.read(&axes.iter().map(range).collect::<Vec<_>>())?;
    for unnamed in (0..axes.len()).rev().filter(|&index| axes[index].is_none()) {
        values = values.remove_axis(ArrayAxis(unnamed));
    }
    let mut slots: Vec<_> = axes.iter().flatten().map(|axis| axis.slot()).collect();
    let mut order = Vec::new();
    for slot in 0..5 {
        order.push(slots.iter().position(|&stored| stored == slot).unwrap_or_else(|| {
            values.insert_axis_inplace(ArrayAxis(slots.len()));
            slots.push(slot);
            slots.len() - 1
        }));
    }
    Ok(values.permuted_axes(order).into_dimensionality::<Ix5>()?)
}
