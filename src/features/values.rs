//! The part of a cube that a tile's rows are made of, once it is cleaned.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::cleaning::Flag;
use super::voxels::{T, Voxel, Voxels, WAVELENGTH, X, Y, moved, widened};
use super::{Features, Plane, Reader, Tile};
use crate::Result;
use crate::data::Pixel;
use crate::data::saturation::{lower_bound, scaled};
use crate::simd::{Arch, RowsMut, write_as_columns};

pub struct Values<'a> {
    reader: Reader<'a>,
    voxels: Voxels,
    /// The offset of each source of the map's first pixel.
    offsets: Vec<isize>,
    /// What was taken for particle hits, as it was before.
    hits: BTreeMap<Voxel, f32>,
}

impl<'a> Values<'a> {
    pub(super) fn read(reader: &Reader<'a>, tile: Tile) -> Result<Self> {
        let (cube, reach) = (reader.cube, reader.reach());
        let all = Tile::whole(cube.extent());
        let [t, y, x] =
            [0, 1, 2].map(|axis| widened(&tile.ranges()[axis], reach[axis], all.shape[axis]));
        let [channels, wavelengths] = reader.planes_read();
        let mut voxels = Voxels::read(cube, [t, channels, wavelengths, y, x])?;
        if let Some(planted) = reader.planted {
            planted.add_to(&mut voxels);
        }
        let frames = widened(&tile.ranges()[0], reader.features.frame_reach(), all.shape[0]);
        let clean = |cleaning: &super::Cleaning| cleaning.apply(&mut voxels, frames, cube.extent());
        let hits = reader.cleaning.map(clean).unwrap_or_default();
        let mut read = Self { reader: *reader, voxels, offsets: Vec::new(), hits };
        read.offsets = read.sources(Pixel::default()).map(|at| read.voxels.offset(at)).collect();
        Ok(read)
    }

    /// Everything that goes into a pixel's row, in the row's order.
    fn sources(&self, pixel: Pixel) -> impl Iterator<Item = Voxel> + use<'a> {
        let features = self.reader.features;
        let around = |centre: usize, length: usize| {
            let first = centre as isize - (length / 2) as isize;
            first..first + length as isize
        };
        let frames = match features.power {
            Some(_) => 0..self.voxels.held[T].end as isize,
            None => around(pixel.t, features.window),
        };
        let (rows, columns) = (around(pixel.y, features.patch), around(pixel.x, features.patch));
        features.planes.iter().flat_map(move |&Plane { channel, wavelength }| {
            let (channel, wavelength) = (channel as isize, wavelength as isize);
            let (columns, frames) = (columns.clone(), frames.clone());
            let places = rows.clone().flat_map(move |y| columns.clone().map(move |x| (y, x)));
            places
                .flat_map(move |(y, x)| frames.clone().map(move |t| [t, channel, wavelength, y, x]))
        })
    }

    /// A row that can't be scored holds NaN.
    pub fn rows(&self, pixels: &[Pixel]) -> Array2<f32> {
        let Reader { features, cleaning, .. } = self.reader;
        let (mut rows, gaps) = (self.inputs(pixels), cleaning.and_then(|it| it.gaps.as_ref()));
        if let Some(power) = &features.power {
            if cleaning.is_some_and(|it| it.fills_gaps) {
                rows.mapv_inplace(crate::data::saturation::at_least);
            }
            rows = power.amplitudes(&rows);
        }
        if let Some(gaps) = gaps {
            gaps.fill(features, &mut rows);
        }
        features.normalise(&mut rows);
        rows
    }

    /// The values at [`Self::sources`], for each pixel. All are NaN on the border and outside the area.
    fn inputs(&self, pixels: &[Pixel]) -> Array2<f32> {
        let Voxels { held, values, strides, .. } = &self.voxels;
        let Reader { features: Features { patch, window, .. }, area, adaptation, .. } = self.reader;
        let inner = |axis: usize, length: usize| {
            held[axis].start + length / 2..held[axis].end.saturating_sub(length / 2)
        };
        let (frames, lines, columns) = (inner(T, *window), inner(Y, *patch), inner(X, *patch));
        let is_scored = |&pixel @ Pixel { t, y, x }: &Pixel| {
            let is_inner = frames.contains(&t) && lines.contains(&y) && columns.contains(&x);
            is_inner && area.is_none_or(|area| area.contains(pixel))
        };
        let shift_of = |&Pixel { t, y, x }: &Pixel| {
            t as isize * strides[T] + y as isize * strides[Y] + x as isize * strides[X]
        };
        let (count, arch) = (self.offsets.len(), Arch::new());
        let are_adjacent = self.offsets.array_windows().all(|&[a, b]| b == a + 1);
        let (mut rows, mut sources) = (Vec::with_capacity(pixels.len() * count), Vec::new());
        let follows = |a: &Pixel, b: &Pixel| {
            adaptation.is_none() && shift_of(b) == shift_of(a) + 1 && is_scored(a) && is_scored(b)
        };
        for run in pixels.chunk_by(follows) {
            let (shift, start) = (shift_of(&run[0]), rows.len());
            let from = |offset: isize| &values[(shift + offset) as usize..];
            if !is_scored(&run[0]) {
                rows.resize(start + count, f32::NAN);
            } else if let Some(adaptation) = adaptation {
                let per_plane = count / adaptation.taps.len();
                for (offsets, taps) in self.offsets.chunks(per_plane).zip(&adaptation.taps) {
                    let at = |offset, step: isize| from(offset + step * strides[WAVELENGTH])[0];
                    let blend = |&offset| scaled(taps.blend(|by| at(offset, by)), adaptation.gain);
                    rows.extend(offsets.iter().map(blend));
                }
            } else if run.len() > 1 {
                sources.clear();
                sources.extend(self.offsets.iter().map(|&offset| &from(offset)[..run.len()]));
                rows.resize(start + run.len() * count, 0.0);
                write_as_columns(arch, &sources, RowsMut(&mut rows[start..], count));
            } else if are_adjacent {
                rows.extend_from_slice(&from(self.offsets[0])[..count]);
            } else {
                rows.extend(self.offsets.iter().map(|&offset| from(offset)[0]));
            }
        }
        Array2::from_shape_vec((pixels.len(), self.offsets.len()), rows).expect("sized above")
    }

    /// What was amiss with each value of a pixel's row that had a fault.
    pub fn faults(&self, pixel: Pixel) -> impl Iterator<Item = Flag> {
        let Reader { cleaning, features, adaptation, .. } = self.reader;
        let stripes =
            cleaning.map(|cleaning| cleaning.stripes_near(pixel, features)).unwrap_or_default();
        let per_plane = self.offsets.len() / features.planes.len();
        self.sources(pixel).enumerate().filter_map(move |(index, mut voxel)| {
            if let Some(adaptation) = adaptation {
                voxel = moved(voxel, WAVELENGTH, adaptation.taps[index / per_plane].nearest());
            }
            match self.voxels.get(voxel) {
                _ if self.hits.contains_key(&voxel) => Some(Flag::Hit),
                value if lower_bound(value).is_some() => Some(Flag::Saturated),
                value if value.is_nan() => Some(Flag::Gaps),
                _ => stripes.iter().any(|stripe| stripe.changes(voxel)).then_some(Flag::Detector),
            }
        })
    }

    /// The pixels of a tile that were hit, in order.
    pub fn hit_pixels(&self, tile: Tile) -> Vec<Pixel> {
        let features = self.reader.features;
        let on_map = |&[t, channel, wavelength, y, x]: &Voxel| {
            let plane = Plane { channel: channel as usize, wavelength: wavelength as usize };
            let t = if features.power.is_some() { 0 } else { t as usize };
            let pixel = Pixel { t, y: y as usize, x: x as usize };
            (tile.holds(pixel) && features.planes.contains(&plane)).then_some(pixel)
        };
        let mut pixels: Vec<_> = self.hits.keys().filter_map(on_map).collect();
        pixels.sort_unstable();
        pixels.dedup();
        pixels
    }

    /// As [`Self::rows`], but as the particles left them.
    pub fn rows_with_hits(&mut self, pixels: &[Pixel]) -> Array2<f32> {
        self.swap_hits();
        let rows = self.rows(pixels);
        self.swap_hits();
        rows
    }

    fn swap_hits(&mut self) {
        self.hits
            .iter_mut()
            .for_each(|(&voxel, value)| std::mem::swap(value, self.voxels.at_mut(voxel)));
    }
}
