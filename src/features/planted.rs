//! A simulated event, added to a cube's values as they are read.

use super::Plane;
use super::voxels::{Voxel, Voxels, X, Y, widened};
use crate::data::Pixel;

pub struct Planted {
    pub centre: Pixel,
    /// Of its Gaussian on the Sun; 0 for one pixel.
    pub sigma_px: f32,
    /// Its strength in the frames up to the centre's, and again after it.
    pub rise: &'static [f32],
    /// What is added at its centre.
    pub change: Vec<(Plane, f32)>,
}

impl Planted {
    pub(super) fn add_to(&self, voxels: &mut Voxels) {
        let (Pixel { t, y, x }, reach) = (self.centre, (3.0 * self.sigma_px) as usize);
        let around = |at: usize, reach| widened(&(at..at + 1), reach, usize::MAX);
        let strength = |voxel: Voxel| {
            let squared = (voxel[Y] - y as isize).pow(2) + (voxel[X] - x as isize).pow(2);
            let in_time = self.rise[self.rise.len() - 1 - voxel[0].abs_diff(t as isize)];
            in_time * (-0.5 * squared as f32 / self.sigma_px.max(f32::EPSILON).powi(2)).exp()
        };
        for &(Plane { channel, wavelength }, change) in &self.change {
            let [channel, wavelength] = [channel, wavelength].map(|index| index..index + 1);
            let ranges = [
                around(t, self.rise.len() - 1),
                channel,
                wavelength,
                around(y, reach),
                around(x, reach),
            ];
            voxels.change(ranges, |voxel, value| value + change * strength(voxel));
        }
    }
}
