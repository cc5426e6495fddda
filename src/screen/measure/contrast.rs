//! The disk with its own radial profile divided out. A good frame is flat here but for the Sun's
//! texture.

use std::sync::LazyLock;

use super::disk::Disk;
use super::plane::{GreyPlane, Span};
use crate::data::formats::picture::{Picture, Samples};
use crate::rank::value_above;

/// Pixels across the disk's diameter.
pub const SIDE: usize = 256;
/// Closer to the limb than this, in radii, seeing and the limb line rule the brightness.
pub const REACH: f32 = 0.95;
const RINGS: usize = 32;

/// Each pixel inside [`REACH`]: its index, and its distance from the centre in ring widths.
static ON_DISK: LazyLock<Vec<(usize, f32)>> = LazyLock::new(|| {
    (0..SIDE * SIDE)
        .map(|index| {
            (index, in_radii(index % SIDE).hypot(in_radii(index / SIDE)) / REACH * RINGS as f32)
        })
        .filter(|&(_, distance)| distance < RINGS as f32)
        .collect()
});

/// Where a pixel's centre lies along an axis of the map.
pub fn in_radii(pixel: usize) -> f32 {
    (2 * pixel + 1) as f32 / SIDE as f32 - 1.0
}

/// Its maps are [`SIDE`] pixels square, around the disk, and NaN off it.
pub struct Contrast {
    /// The logarithm of brightness over the median at that radius.
    pub values: Vec<f32>,
    /// The logarithm itself, in which a cloud's edge leaves no rings.
    pub logs: Vec<f32>,
    /// 1 where the pixel is as bright as the brightest, else 0.
    pub clipped: Vec<f32>,
    /// The disk's median brightness, in the picture's units.
    pub level: f32,
    /// The contrast between the inner disk and [`REACH`].
    pub limb_darkening: f32,
}

impl Contrast {
    /// `None` if the disk has no light.
    pub fn of(plane: &GreyPlane, disk: Disk) -> Option<Self> {
        let span = |centre: f32| Span {
            start: centre - disk.radius_px,
            length: 2.0 * disk.radius_px,
            pixels: SIDE,
        };
        let brightness = plane.resampled(span(disk.x_px), span(disk.y_px)).values;

        let mut rings = vec![Vec::new(); RINGS];
        for &(index, distance) in ON_DISK.iter().step_by(3) {
            rings[distance as usize].push(brightness[index]);
        }
        let level = value_above(&mut rings.concat(), 0.5);
        if !(level.is_normal() && level > 0.0) {
            return None;
        }
        let log = |value: f32| (value / level).clamp(0.02, 50.0).ln();
        let profile: Vec<f32> = rings.iter_mut().map(|ring| log(value_above(ring, 0.5))).collect();

        // The brighter part of the outer ring is the part that a shadow has least likely reached.
        let limb_darkening = profile[RINGS * 3 / 8] - log(value_above(&mut rings[RINGS - 1], 0.75));

        let clip_level =
            0.997 * ON_DISK.iter().map(|&(index, _)| brightness[index]).fold(0.0, f32::max);
        let [mut values, mut logs, mut clipped] = [(); 3].map(|()| vec![f32::NAN; SIDE * SIDE]);
        for &(index, distance) in ON_DISK.iter() {
            let inner = ((distance - 0.5) as usize).min(RINGS - 2);
            let expected = profile[inner]
                + (distance - 0.5 - inner as f32) * (profile[inner + 1] - profile[inner]);
            logs[index] = log(brightness[index]);
            values[index] = logs[index] - expected;
            clipped[index] = f32::from(brightness[index] >= clip_level);
        }
        Some(Self { values, logs, clipped, level, limb_darkening })
    }

    /// A map like the others of the contrast between single pixels of the picture itself, where
    /// noise hasn't yet been averaged away. `disk` is in the picture's pixels.
    pub fn grain(&self, picture: &Picture, disk: Disk) -> Vec<f32> {
        let places = |centre: f32, pixels: usize| -> [usize; SIDE] {
            let place = |pixel| centre + disk.radius_px * in_radii(pixel);
            std::array::from_fn(|pixel| (place(pixel) as usize).clamp(1, pixels - 2))
        };
        let (columns, rows) = (places(disk.x_px, picture.width), places(disk.y_px, picture.height));
        let mut grain = vec![f32::NAN; SIDE * SIDE];
        // Pixels much coarser than the map's have nothing to add, and would take the limb for noise.
        if 4.0 * disk.radius_px < SIDE as f32 {
            return grain;
        }
        for &(index, _) in ON_DISK.iter() {
            let at = rows[index / SIDE] * picture.width + columns[index % SIDE];
            grain[index] = pixel_detail(picture, at).abs() / self.level;
        }
        grain
    }
}

/// How far a pixel that is not at the edge lies above the mean of its four neighbours.
pub fn pixel_detail(picture: &Picture, at: usize) -> f32 {
    let sample = |at: usize| match &picture.samples {
        Samples::Bytes(samples) => f32::from(samples[at]),
        Samples::Floats(samples) => samples[at],
    };
    let around =
        sample(at - 1) + sample(at + 1) + sample(at - picture.width) + sample(at + picture.width);
    sample(at) - around / 4.0
}

pub fn sizes(map: &[f32]) -> Vec<f32> {
    map.iter().map(|value| value.abs()).collect()
}

/// How far each value of a square map lies above the mean of the four that are `apart` away.
/// Gradients cancel, so this shows the structure on that scale alone. NaN where any of the five is
/// missing.
pub fn detail(map: &[f32], side: usize, apart: usize) -> Vec<f32> {
    let mut detail = vec![f32::NAN; map.len()];
    let length = side - 2 * apart;
    for row in apart..side - apart {
        let start = row * side + apart;
        let [here, left, right, above, below] =
            [start, start - apart, start + apart, start - apart * side, start + apart * side]
                .map(|from| &map[from..from + length]);
        for (i, value) in detail[start..start + length].iter_mut().enumerate() {
            *value = here[i] - (left[i] + right[i] + above[i] + below[i]) / 4.0;
        }
    }
    detail
}
