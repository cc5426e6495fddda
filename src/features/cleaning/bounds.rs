//! Better lower bounds for saturated values. In a flare, long exposures alternate with short ones, which
//! say how bright it really was.

use std::ops::Range;

use crate::data::saturation::{lower_bound, saturated};
use crate::features::known_mean;
use crate::features::voxels::{T, Voxel, Voxels, moved, within};

/// The saturated values of these frames whose neighbours in time are known and higher, with that bound.
pub fn raised(voxels: &Voxels, frames: Range<usize>) -> Vec<(Voxel, f32)> {
    let is_saturated = |any: bool, &value: &f32| any | lower_bound(value).is_some();
    if voxels.held[T].len() == 1 || !voxels.values.iter().fold(false, is_saturated) {
        return Vec::new();
    }
    let mut ranges = voxels.held.clone();
    ranges[T] = frames;
    let raised = |voxel| {
        let bound = lower_bound(voxels.get(voxel))?;
        let beside = known_mean([-1, 1].into_iter().map(|by| voxels.get(moved(voxel, T, by))));
        (beside > bound).then(|| (voxel, saturated(beside)))
    };
    within(ranges).filter_map(raised).collect()
}
