//! The limb darkening of a lone image of the whole disk, and the dust on it.

use serde::{Deserialize, Serialize};

use crate::data::{Extent, Pixel};
use crate::features::quantile;
use crate::features::voxels::{Voxel, Voxels, X, Y, moved, widened, within};

/// Rings of equal steps in μ.
const RINGS: usize = 40;
/// Nearer the limb than this μ, or these pixels, the slightest error in its place would show.
const LEAST_MU: f32 = 0.2;
const LIMB_PIXELS: f32 = 3.0;
/// The disk is what is brighter than this share of its bright parts, and this much of it is a circle.
const DISK_LEVEL: f32 = 0.25;
const LEAST_ROUNDNESS: f32 = 0.97;
const LEAST_RADIUS: f32 = 30.0;
/// Only dust goes from the one share of the disk's brightness to the other in a pixel: a spot has a penumbra.
const CLEAR: f32 = 0.9;
const DUSTY: f32 = 0.4;
/// How far from a pixel must be read to tell whether it is beside dust.
pub const DUST_REACH: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limb {
    /// As (x, y).
    centre: [f32; 2],
    radius: f32,
    /// The median of the centre.
    level: f32,
    /// The median of each ring, over that of the centre.
    brightness: Vec<f32>,
}

impl Limb {
    /// From the values of these pixels of an image. `None` unless it is of a bright disk on a dark or
    /// missing sky.
    pub fn find(extent: Extent, numbers: &[usize], values: &[f32]) -> Option<Self> {
        let place = |Pixel { y, x, .. }| [x as f32, y as f32];
        let points = || numbers.iter().map(|&number| place(extent.pixel(number))).zip(values);
        let level = DISK_LEVEL * quantile(values.iter().copied(), 0.9);
        let bright: Vec<_> = points().filter(|(_, value)| **value > level).map(|it| it.0).collect();
        let mean = |axis: usize| {
            bright.iter().map(|at| f64::from(at[axis])).sum::<f64>() / bright.len() as f64
        };
        let area = bright.len() as f32 / numbers.len() as f32 * extent.frame_pixels() as f32;
        let (centre, radius) =
            ([0, 1].map(|axis| mean(axis) as f32), (area / std::f32::consts::PI).sqrt());
        let mut limb = Self { centre, radius, level: 0.0, brightness: Vec::new() };
        let inside = bright.iter().filter(|&&at| limb.distance(at) <= radius).count();
        if radius < LEAST_RADIUS || (inside as f32) < LEAST_ROUNDNESS * bright.len() as f32 {
            return None;
        }
        let mut rings = vec![Vec::new(); RINGS];
        for (mu, &value) in points().filter_map(|(at, value)| Some((limb.mu(at)?, value))) {
            rings[((mu * RINGS as f32) as usize).min(RINGS - 1)].push(value);
        }
        let medians: Vec<_> =
            rings.into_iter().map(|ring| quantile(ring.into_iter(), 0.5)).collect();
        // The rings that are left out take the value of the first that is not.
        let outermost = medians.iter().copied().find(|median| !median.is_nan()).unwrap_or(f32::NAN);
        let relative =
            |&median: &f32| if median.is_nan() { outermost } else { median } / medians[RINGS - 1];
        limb.level = medians[RINGS - 1];
        limb.brightness = medians.iter().map(relative).collect();
        Some(limb).filter(|limb| limb.brightness.iter().all(|&it| it > 0.0 && it.is_finite()))
    }

    fn distance(&self, [x, y]: [f32; 2]) -> f32 {
        (x - self.centre[0]).hypot(y - self.centre[1])
    }

    /// `None` at the limb and beyond.
    fn mu(&self, place: [f32; 2]) -> Option<f32> {
        let distance = self.distance(place);
        let mu = (1.0 - (distance / self.radius).powi(2)).sqrt();
        (mu >= LEAST_MU && distance + LIMB_PIXELS <= self.radius).then_some(mu)
    }

    /// Once the darkening is divided out.
    pub fn set_dust_aside(&self, voxels: &mut Voxels) {
        let beside = |at| [(Y, -1), (Y, 1), (X, -1), (X, 1)].map(|(axis, by)| moved(at, axis, by));
        let is_dust = |&at: &Voxel| {
            voxels.get(at) < DUSTY * self.level
                && beside(at).iter().any(|&near| voxels.get(near) > CLEAR * self.level)
        };
        for [.., y, x] in Vec::from_iter(within(voxels.held.clone()).filter(is_dust)) {
            let [y, x] = [y, x].map(|at| widened(&(at as usize..at as usize + 1), 1, usize::MAX));
            voxels.change([0..1, 0..1, 0..1, y, x], |_, _| f32::NAN);
        }
    }

    pub fn divide_out(&self, voxels: &mut Voxels) {
        let at = |mu: f32| {
            let ring = mu * self.brightness.len() as f32 - 0.5;
            let below = (ring as usize).min(self.brightness.len().checked_sub(2)?);
            let [outer, inner] = [below, below + 1].map(|ring| self.brightness[ring]);
            Some(outer + (inner - outer) * (ring - below as f32))
        };
        voxels.change(voxels.held.clone(), |voxel, value| {
            value / self.mu([voxel[X] as f32, voxel[Y] as f32]).and_then(at).unwrap_or(f32::NAN)
        });
    }

    pub fn note(&self) -> String {
        let Self { centre: [x, y], radius, .. } = self;
        format!(
            "Limb darkening is divided out of the disk at x = {x:.0}, y = {y:.0}, of radius {radius:.0}. \
             Specks of dust, the limb itself and the sky are not scored."
        )
    }
}
