//! An image of floats with its coarser copies, ready to become a texture.

use bytemuck::{Pod, Zeroable};

/// The side of the largest texture that egui asks the adapter for.
const MAX_TEXTURE_SIDE: usize = 8192;

/// How cells combine when the map is zoomed out. Missing values are passed over.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Mean,
    /// Keeps a one-pixel event visible in a map of log p.
    Minimum,
    Maximum,
}

/// As in `map.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Level {
    first: u32,
    width: u32,
    shift: [u32; 2],
}

pub struct Raster {
    /// Width and height. The first row is the bottom one.
    pub size: [usize; 2],
    reduction: Reduction,
    levels: Vec<Level>,
    /// All levels, padded to fill `texture_size`.
    pub(super) texels: Vec<f32>,
    pub(super) texture_size: [u32; 2],
}

impl Raster {
    /// `None` for an image too large to be held whole.
    pub fn value_at(&self, [x, y]: [usize; 2]) -> Option<f32> {
        (self.levels[0].shift == [0; 2]).then(|| self.texels[y * self.size[0] + x])
    }

    /// `aspect` is a pixel's height over its width: the narrower side is halved first.
    pub fn new(size: [usize; 2], values: Vec<f32>, aspect: f32, reduction: Reduction) -> Self {
        assert_eq!(values.len(), size[0] * size[1]);
        let (mut levels, mut texels) = (Vec::new(), Vec::new());
        let (mut cells, mut values, mut shift) = (size, values, [0u32; 2]);
        loop {
            // An image too large for one texture is shown from the first level that fits.
            if 2 * values.len() < MAX_TEXTURE_SIDE * (MAX_TEXTURE_SIDE - 1) {
                levels.push(Level { first: texels.len() as u32, width: cells[0] as u32, shift });
                texels.extend_from_slice(&values);
            }
            if values.len() <= 1 {
                break;
            }
            let tallness = aspect * (shift[1] as f32 - shift[0] as f32).exp2();
            let halve = [
                cells[0] > 1 && (tallness > 0.7 || cells[1] == 1),
                cells[1] > 1 && (tallness < 1.4 || cells[0] == 1),
            ];
            (cells, values) =
                reduction.coarsen(cells, &values, halve.map(|halve| 1 + usize::from(halve)));
            shift = [0, 1].map(|axis| shift[axis] + u32::from(halve[axis]));
        }
        let columns = texels.len().clamp(1, MAX_TEXTURE_SIDE);
        let rows = texels.len().div_ceil(columns).max(1);
        texels.resize(columns * rows, 0.0);
        Self { size, reduction, levels, texels, texture_size: [columns as u32, rows as u32] }
    }

    /// The finest level whose cells are no smaller than a screen pixel, so that each is drawn. An
    /// image loses little by a skipped pixel, and stays sharper with cells of half that.
    pub(super) fn level_for(&self, image_px_per_screen_px: [f32; 2]) -> Level {
        let least = if self.reduction == Reduction::Mean { 0.5 } else { 0.999 };
        let covers = |level: &&Level| {
            (0..2).all(|axis| {
                let cell = 1usize << level.shift[axis];
                cell as f32 >= image_px_per_screen_px[axis].abs() * least || cell >= self.size[axis]
            })
        };
        self.levels.iter().find(covers).or(self.levels.last()).copied().unwrap_or_default()
    }
}

impl Reduction {
    fn coarsen(self, size: [usize; 2], values: &[f32], step: [usize; 2]) -> ([usize; 2], Vec<f32>) {
        let [width, height] = [0, 1].map(|axis| size[axis].div_ceil(step[axis]));
        let mut coarse = Vec::with_capacity(width * height);
        for rows in values.chunks(size[0] * step[1]) {
            let (lower, upper) = (&rows[..size[0]], &rows[rows.len() - size[0]..]);
            let across = |cells: &[f32]| self.combine(cells[0], cells[cells.len() - 1]);
            let blocks = lower.chunks(step[0]).zip(upper.chunks(step[0]));
            coarse.extend(blocks.map(|(lower, upper)| self.combine(across(lower), across(upper))));
        }
        ([width, height], coarse)
    }

    fn combine(self, a: f32, b: f32) -> f32 {
        match self {
            Self::Mean if !(a.is_nan() || b.is_nan()) => 0.5 * a + 0.5 * b,
            Self::Mean | Self::Minimum => a.min(b),
            Self::Maximum => a.max(b),
        }
    }
}
