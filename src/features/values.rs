//! The part of a cube that a tile's rows are made of.

use std::ops::Range;

use ndarray::Array2;

use super::{Features, Normalisation, Plane, Reader, Tile, known_mean};
use crate::Result;
use crate::data::Pixel;

/// How much more to read than the rows need.
#[derive(Clone, Copy, Default)]
pub struct Margin {
    pub frames: usize,
    pub pixels: usize,
    pub wavelengths: usize,
    pub all_channels: bool,
}

/// A position in the cube, which may lie outside it.
#[derive(Clone, Copy)]
pub struct Voxel {
    pub t: isize,
    pub channel: isize,
    pub wavelength: isize,
    pub y: isize,
    pub x: isize,
}

pub struct Values<'a> {
    features: &'a Features,
    /// Of (time, channel, wavelength, y, x).
    held: [Range<usize>; 5],
    /// In the file's order.
    values: Vec<f32>,
    strides: [isize; 5],
    /// Where in `values` the cube's first voxel would be.
    origin: isize,
    /// The same for each source of the map's first pixel.
    offsets: Vec<isize>,
}

impl<'a> Values<'a> {
    pub(super) fn read(reader: &Reader<'a>, tile: Tile) -> Result<Self> {
        let &Reader { cube, features, margin, .. } = reader;
        let (reach, all) = (features.reach(margin), Tile::whole(cube.extent()));
        let [t, y, x] =
            [0, 1, 2].map(|axis| widened(&tile.ranges()[axis], reach[axis], all.shape[axis]));
        let [channels, wavelengths] = features.planes_read(cube, margin);
        let held = [t, channels, wavelengths, y, x];
        let array = cube.read_box(&held)?;
        let strides = std::array::from_fn(|axis| array.strides()[axis]);
        let (values, first) = array.into_raw_vec_and_offset();
        let before: isize = (0..5).map(|axis| held[axis].start as isize * strides[axis]).sum();
        let origin = first.unwrap_or(0) as isize - before;
        let mut read = Self { features, held, values, strides, origin, offsets: Vec::new() };
        read.offsets = read.sources(Pixel::default()).map(|voxel| read.offset(voxel)).collect();
        Ok(read)
    }

    /// NaN outside what was read.
    pub(super) fn get(&self, voxel: Voxel) -> f32 {
        // A position before the start wraps round to one far past the end.
        let mut axes = self.held.iter().zip(voxel.indices());
        let is_held = axes.all(|(held, index)| held.contains(&(index as usize)));
        if is_held { self.values[self.offset(voxel) as usize] } else { f32::NAN }
    }

    /// The voxel is one that was read.
    pub(super) fn set(&mut self, voxel: Voxel, value: f32) {
        let place = self.offset(voxel) as usize;
        self.values[place] = value;
    }

    fn offset(&self, voxel: Voxel) -> isize {
        let steps = voxel.indices().into_iter().zip(self.strides);
        self.origin + steps.map(|(index, stride)| index * stride).sum::<isize>()
    }

    /// Everything that goes into a pixel's row, in the row's order.
    pub(super) fn sources(&self, pixel: Pixel) -> impl Iterator<Item = Voxel> + use<'a> {
        let features = self.features;
        let around = |centre: usize, length: usize| {
            let first = centre as isize - (length / 2) as isize;
            first..first + length as isize
        };
        let frames = match features.power {
            Some(_) => 0..self.held[0].end as isize,
            None => around(pixel.t, features.window),
        };
        let (rows, columns) = (around(pixel.y, features.patch), around(pixel.x, features.patch));
        features.planes.iter().flat_map(move |&Plane { channel, wavelength }| {
            let (channel, wavelength) = (channel as isize, wavelength as isize);
            let (columns, frames) = (columns.clone(), frames.clone());
            let places = rows.clone().flat_map(move |y| columns.clone().map(move |x| (y, x)));
            places.flat_map(move |(y, x)| {
                frames.clone().map(move |t| Voxel { t, channel, wavelength, y, x })
            })
        })
    }

    pub fn rows(&self, pixels: &[Pixel]) -> Array2<f32> {
        let mut rows = self.inputs(pixels);
        if let Some(power) = &self.features.power {
            rows = power.amplitudes(&rows);
        }
        if self.features.normalisation == Normalisation::Shape {
            for mut row in rows.outer_iter_mut() {
                // Dividing by the largest value instead would pin one feature of each row at 1.
                row /= known_mean(row.iter().map(|value| value.abs()));
            }
        }
        rows
    }

    /// The values at [`Self::sources`], for each pixel.
    fn inputs(&self, pixels: &[Pixel]) -> Array2<f32> {
        let inner = |axis: usize, length: usize| {
            self.held[axis].start + length / 2..self.held[axis].end.saturating_sub(length / 2)
        };
        let (Features { patch, window, .. }, [per_t, .., per_y, per_x]) =
            (self.features, self.strides);
        let (frames, lines, columns) = (inner(0, *window), inner(3, *patch), inner(4, *patch));
        let mut rows = Vec::with_capacity(pixels.len() * self.offsets.len());
        for &pixel @ Pixel { t, y, x } in pixels {
            if frames.contains(&t) && lines.contains(&y) && columns.contains(&x) {
                let shift = t as isize * per_t + y as isize * per_y + x as isize * per_x;
                rows.extend(
                    self.offsets.iter().map(|offset| self.values[(shift + offset) as usize]),
                );
            } else {
                rows.extend(self.sources(pixel).map(|voxel| self.get(voxel)));
            }
        }
        Array2::from_shape_vec((pixels.len(), self.offsets.len()), rows).expect("sized above")
    }
}

impl Voxel {
    fn indices(self) -> [isize; 5] {
        [self.t, self.channel, self.wavelength, self.y, self.x]
    }
}

/// Further by `by` each way, within an axis of this length.
pub fn widened(range: &Range<usize>, by: usize, length: usize) -> Range<usize> {
    range.start.saturating_sub(by)..length.min(range.end + by)
}
