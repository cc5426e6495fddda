//! Boxes of pixels, and the grid of them that a map is cut into.

use std::ops::Range;

use crate::data::{Extent, Pixel};

/// A box of a map's pixels, as (t, y, x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tile {
    pub first: [usize; 3],
    pub shape: [usize; 3],
}

impl Tile {
    pub fn whole(Extent { frames, height, width, .. }: Extent) -> Self {
        Self { first: [0; 3], shape: [frames, height, width] }
    }

    /// The least that holds all of these.
    pub fn around(pixels: &[Pixel]) -> Self {
        let along = |axis: usize| pixels.iter().map(move |pixel| [pixel.t, pixel.y, pixel.x][axis]);
        let first = [0, 1, 2].map(|axis| along(axis).min().unwrap_or(0));
        let length = |axis| along(axis).max().map_or(0, |last| last + 1 - first[axis]);
        Self { first, shape: [0, 1, 2].map(length) }
    }

    /// With another range along one axis.
    pub fn with_range(mut self, axis: usize, range: Range<usize>) -> Self {
        (self.first[axis], self.shape[axis]) = (range.start, range.len());
        self
    }

    pub fn in_frame(self, t: usize) -> Self {
        self.with_range(0, t..t + 1)
    }

    pub fn ranges(self) -> [Range<usize>; 3] {
        [0, 1, 2].map(|axis| self.first[axis]..self.first[axis] + self.shape[axis])
    }

    pub fn count(self) -> usize {
        self.shape.iter().product()
    }

    pub fn holds(self, Pixel { t, y, x }: Pixel) -> bool {
        self.ranges().iter().zip([t, y, x]).all(|(range, index)| range.contains(&index))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.ranges()
            .iter()
            .zip(other.ranges())
            .all(|(a, b)| a.start.max(b.start) < a.end.min(b.end))
    }

    /// In (t, y, x) order.
    pub fn pixels(self) -> impl Iterator<Item = Pixel> {
        let [frames, rows, columns] = self.ranges();
        let lines = frames.flat_map(move |t| rows.clone().map(move |y| (t, y)));
        lines.flat_map(move |(t, y)| columns.clone().map(move |x| Pixel { t, y, x }))
    }

    /// A pixel's number among [`Self::pixels`].
    pub fn place(self, Pixel { t, y, x }: Pixel) -> usize {
        let (Self { first, .. }, [_, height, width]) = (self, self.shape);
        ((t - first[0]) * height + y - first[1]) * width + x - first[2]
    }

    pub fn pixel(self, place: usize) -> Pixel {
        let ([t, y, x], [_, height, width]) = (self.first, self.shape);
        Pixel { t: t + place / width / height, y: y + place / width % height, x: x + place % width }
    }
}

/// An area cut into tiles of one shape, numbered in the order in which the file holds them.
#[derive(Clone, Copy)]
pub struct Tiles {
    pub area: Tile,
    pub shape: [usize; 3],
    pub fastest_first: [usize; 3],
}

impl Tiles {
    fn along(self, axis: usize) -> usize {
        self.area.shape[axis].div_ceil(self.shape[axis])
    }

    pub fn count(self) -> usize {
        (0..3).map(|axis| self.along(axis)).product()
    }

    pub fn get(self, mut number: usize) -> Tile {
        self.fastest_first.into_iter().fold(self.area, |tile, axis| {
            let start = tile.first[axis] + number % self.along(axis) * self.shape[axis];
            number /= self.along(axis);
            tile.with_range(axis, start..tile.ranges()[axis].end.min(start + self.shape[axis]))
        })
    }

    pub fn iter(self) -> impl Iterator<Item = Tile> {
        (0..self.count()).map(move |number| self.get(number))
    }

    /// That of the tile that holds this pixel.
    pub fn number_at(self, Pixel { t, y, x }: Pixel) -> usize {
        self.fastest_first.into_iter().rev().fold(0, |number, axis| {
            number * self.along(axis) + ([t, y, x][axis] - self.area.first[axis]) / self.shape[axis]
        })
    }
}
