//! A few bytes by which a frame is compared with its neighbours in time.

use super::cell_values::GRID;
use super::contrast::{detail, pixel_detail};
use super::disk::Disk;
use crate::data::formats::picture::Picture;

const SIDE: usize = 16;
/// Unrelated patterns differ in half of their bits, give or take 8.
const MOST_CHANGED: u32 = 64;
/// Saving a picture again changes a few.
const MOST_CHANGED_BY_SAVING: u32 = 12;

/// [`SIDE`] × [`SIDE`] signs from the middle of the disk.
type Signs = [u16; SIDE];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Likeness {
    /// Of the network, which lasts for hours.
    pattern: Signs,
    /// Of single pixels, whose noise is new in every exposure.
    grain: Signs,
}

/// One of the eight ways to mirror and turn a square.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Flip(u8);

impl Likeness {
    /// `medians` are the cells' contrasts, and `disk` is in the picture's pixels.
    pub(super) fn of(medians: &[f32], picture: &Picture, disk: Disk) -> Self {
        let (network, margin) = (detail(medians, GRID, 1), (GRID - SIDE) / 2);
        // On a lattice of the picture's own, which a slightly different limb won't move.
        let step = 1 << ((disk.radius_px as usize / SIDE).max(1)).ilog2();
        let place = |centre: f32, nth: usize, pixels: usize| {
            ((centre as usize + step / 3) / step + nth)
                .saturating_sub(SIDE / 2)
                .saturating_mul(step)
                .clamp(1, pixels - 2)
        };
        let pixel = |x, y| {
            place(disk.y_px, y, picture.height) * picture.width + place(disk.x_px, x, picture.width)
        };
        Self {
            pattern: signs(|x, y| network[(y + margin) * GRID + x + margin] > 0.0),
            grain: signs(|x, y| pixel_detail(picture, pixel(x, y)) > 0.0),
        }
    }

    /// Whether both show one exposure. `is_noisy` if single pixels differ by noise alone.
    pub fn is_repeat_of(&self, other: &Self, is_noisy: bool) -> bool {
        let has_grain = differing(&self.grain, &Signs::default()) > MOST_CHANGED;
        has_grain
            && differing(&self.grain, &other.grain)
                <= if is_noisy { MOST_CHANGED_BY_SAVING } else { 0 }
    }

    /// What turns it into `other`; `None` if they don't show the same Sun.
    pub fn flip_to(&self, other: &Self) -> Option<Flip> {
        (0..8)
            .map(Flip)
            .find(|&flip| differing(&self.flipped(flip).pattern, &other.pattern) < MOST_CHANGED)
    }

    pub fn flipped(&self, Flip(flip): Flip) -> Self {
        let mut pattern = self.pattern;
        if flip & 1 != 0 {
            pattern = pattern.map(u16::reverse_bits);
        }
        if flip & 2 != 0 {
            pattern.reverse();
        }
        if flip & 4 != 0 {
            pattern = signs(|x, y| pattern[x] >> y & 1 == 1);
        }
        Self { pattern, ..*self }
    }

    pub fn to_bytes(self) -> impl Iterator<Item = u8> {
        self.pattern.into_iter().chain(self.grain).flat_map(u16::to_le_bytes)
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let rows: &[[u8; 2]; 2 * SIDE] = bytes.as_chunks().0.try_into().ok()?;
        let [pattern, grain] =
            [0, SIDE].map(|first| std::array::from_fn(|y| u16::from_le_bytes(rows[first + y])));
        Some(Self { pattern, grain })
    }
}

fn signs(is_set: impl Fn(usize, usize) -> bool) -> Signs {
    std::array::from_fn(|y| (0..SIDE).map(|x| u16::from(is_set(x, y)) << x).sum())
}

fn differing(one: &Signs, other: &Signs) -> u32 {
    one.iter().zip(other).map(|(one, other)| (one ^ other).count_ones()).sum()
}
