//! A box of a cube's values in memory, in the file's order.

use std::ops::Range;

use crate::Result;
use crate::data::Cube;

/// A position in the cube, which may lie outside it.
pub type Voxel = [isize; 5];

pub const T: usize = 0;
pub const CHANNEL: usize = 1;
pub const WAVELENGTH: usize = 2;
pub const Y: usize = 3;
pub const X: usize = 4;

pub struct Voxels {
    pub held: [Range<usize>; 5],
    pub values: Vec<f32>,
    pub strides: [isize; 5],
    /// Where in `values` the cube's first voxel would be.
    origin: isize,
}

impl Voxels {
    pub fn read(cube: &Cube, held: [Range<usize>; 5]) -> Result<Self> {
        let array = cube.read_box(&held)?;
        let strides = std::array::from_fn(|axis| array.strides()[axis]);
        let (values, first) = array.into_raw_vec_and_offset();
        let before: isize = (0..5).map(|axis| held[axis].start as isize * strides[axis]).sum();
        Ok(Self { held, values, strides, origin: first.unwrap_or(0) as isize - before })
    }

    pub fn holds(&self, voxel: Voxel) -> bool {
        // A position before the start wraps round to one far past the end.
        self.held.iter().zip(voxel).all(|(held, index)| held.contains(&(index as usize)))
    }

    /// NaN outside the box.
    pub fn get(&self, voxel: Voxel) -> f32 {
        if self.holds(voxel) { self.values[self.offset(voxel) as usize] } else { f32::NAN }
    }

    /// The voxel is in the box.
    pub fn at_mut(&mut self, voxel: Voxel) -> &mut f32 {
        let place = self.offset(voxel) as usize;
        &mut self.values[place]
    }

    pub fn offset(&self, voxel: Voxel) -> isize {
        let steps = voxel.into_iter().zip(self.strides);
        self.origin + steps.map(|(index, stride)| index * stride).sum::<isize>()
    }

    /// Changes those of its voxels that lie in these ranges.
    pub fn change(&mut self, ranges: [Range<usize>; 5], new: impl Fn(Voxel, f32) -> f32) {
        for voxel in within(self.clipped(ranges)) {
            let value = self.at_mut(voxel);
            *value = new(voxel, *value);
        }
    }

    pub fn clipped(&self, ranges: [Range<usize>; 5]) -> [Range<usize>; 5] {
        std::array::from_fn(|axis| {
            let (held, range) = (&self.held[axis], &ranges[axis]);
            held.start.max(range.start)..held.end.min(range.end)
        })
    }
}

pub fn within(ranges: [Range<usize>; 5]) -> impl Iterator<Item = Voxel> {
    let count = ranges.iter().map(Range::len).product();
    let mut next = ranges.each_ref().map(|range| range.start as isize);
    (0..count).map(move |_| {
        let voxel = next;
        for axis in (0..5).rev() {
            next[axis] += 1;
            if next[axis] < ranges[axis].end as isize {
                break;
            }
            next[axis] = ranges[axis].start as isize;
        }
        voxel
    })
}

pub fn moved(mut voxel: Voxel, axis: usize, by: isize) -> Voxel {
    voxel[axis] += by;
    voxel
}

/// Further by `by` each way, within an axis of this length.
pub fn widened(range: &Range<usize>, by: usize, length: usize) -> Range<usize> {
    range.start.saturating_sub(by)..length.min(range.end + by)
}
