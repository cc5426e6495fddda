//! A part of a map: ranges of its axes, and a mask.

mod ds9;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Tile;
use crate::data::formats::{self, Variable};
use crate::data::{Cube, Description, Extent, Held, OpenOptions, Pixel, shape_text};
use crate::{Error, Result, files};

/// With more, a run's record would be too large to open.
const MAX_EDGES: usize = 1 << 25;

/// Each range is the first and the last index. What is left out takes in everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Area {
    pub x: Option<[usize; 2]>,
    pub y: Option<[usize; 2]>,
    pub frames: Option<[usize; 2]>,
    pub mask: Option<Mask>,
}

/// It is stored whole, so that a run needs no second file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mask {
    /// Of its file.
    pub name: String,
    /// As (t, y, x). One frame stands for all.
    shape: [usize; 3],
    /// The numbers of the pixels at which it turns on and off.
    #[serde(with = "in_one_line")]
    edges: Vec<usize>,
}

impl Area {
    pub fn is_all(&self) -> bool {
        *self == Self::default()
    }

    pub fn contains(&self, pixel @ Pixel { t, y, x }: Pixel) -> bool {
        let spans = |(range, at): (Option<[usize; 2]>, usize)| {
            range.is_none_or(|[first, last]| (first..=last).contains(&at))
        };
        [(self.frames, t), (self.y, y), (self.x, x)].into_iter().all(spans)
            && self.mask.as_ref().is_none_or(|mask| mask.contains(pixel))
    }

    /// The least box of a map that holds it.
    pub fn bounds(&self, extent: Extent) -> Tile {
        self.bounds_in(Tile::whole(extent))
    }

    pub fn has_pixel_in(&self, tile: Tile) -> bool {
        self.bounds_in(tile).pixels().any(|pixel| self.contains(pixel))
    }

    fn bounds_in(&self, tile: Tile) -> Tile {
        let of_mask = self.mask.as_ref().map_or([None; 3], Mask::ranges);
        let ranges = [self.frames, self.y, self.x].into_iter().chain(of_mask).zip((0..3).cycle());
        ranges.fold(tile, |tile, (range, axis)| {
            let ([first, last], now) = (range.unwrap_or([0, usize::MAX]), &tile.ranges()[axis]);
            let end = now.end.min(last.saturating_add(1));
            tile.with_range(axis, now.start.max(first).min(end)..end)
        })
    }

    /// The share of its bounds that it covers, or a little more.
    pub(super) fn density(&self) -> f64 {
        let Some(mask) = &self.mask else { return 1.0 };
        let boxed = mask.ranges().into_iter().flatten().map(|[first, last]| last + 1 - first);
        mask.runs().map(|run| run.len()).sum::<usize>() as f64 / boxed.product::<usize>() as f64
    }

    /// Fails if it holds no pixel of a map. `purpose` follows "the part to".
    pub fn check(&self, extent: Extent, purpose: &str) -> Result<()> {
        let Extent { frames, height, width, .. } = extent;
        let fits =
            |mask: &Mask| [[1, height, width], [frames, height, width]].contains(&mask.shape);
        let cause = if !self.mask.as_ref().is_none_or(fits) {
            "is a mask of another size than"
        } else if !self.has_pixel_in(Tile::whole(extent)) {
            "holds no pixel of"
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!(
            "the part to {purpose} {cause} the map, which has x 0..{}, y 0..{} and frames 0..{}.",
            width - 1,
            height - 1,
            frames - 1
        )))
    }

    /// Such as `x 40..200, frames 10..40`.
    pub fn text(&self) -> String {
        let ranges = [("x", self.x), ("y", self.y), ("frames", self.frames)].into_iter();
        let ranges = ranges.filter_map(|(name, range)| {
            range.map(|[first, last]| format!("{name} {first}..{last}"))
        });
        let mask = self.mask.iter().map(|mask| format!("the mask {}", mask.name));
        Vec::from_iter(ranges.chain(mask)).join(", ")
    }
}

impl Mask {
    /// An array that is 1 where to look, or DS9 regions.
    pub fn read(path: &Path, cube: &Cube) -> Result<Self> {
        let (Extent { height, width, .. }, name) = (cube.extent(), files::name(path));
        let mask = if ds9::is_region_file(path) {
            let mut mask = Self { name, shape: [1, height, width], edges: Vec::new() };
            mask.extend(0, ds9::read(path, [height, width])?).and_then(|()| mask.finished())
        } else {
            as_stored(path).and_then(|array| Self::of(name, &array, cube))
        };
        mask.map_err(|error| error.in_file(path))
    }

    /// From an array that is 1 where to look.
    pub fn of(name: String, array: &Cube, cube: &Cube) -> Result<Self> {
        let Extent { frames, height, width, .. } = cube.extent();
        let shape @ [t, y, x] = Tile::whole(array.extent()).shape;
        if [y, x] != [height, width] || ![1, frames].contains(&t) {
            return Err(Error::invalid(format!(
                "this mask is t {t} × y {y} × x {x}, and the map t {frames} × y {height} × x {width}."
            )));
        }
        let mut mask = Self { name, shape, edges: Vec::new() };
        for t in 0..t {
            mask.extend(t, array.plane(t, 0, 0)?.into_iter().map(|value| value >= 0.5))?;
        }
        mask.finished()
    }

    fn finished(mut self) -> Result<Self> {
        self.edges
            .extend((self.edges.len() % 2 == 1).then(|| self.shape.iter().product::<usize>()));
        if self.edges.is_empty() {
            return Err(Error::invalid(
                "this mask takes in no pixel of the map. An array must be 1 where to look.",
            ));
        }
        Ok(self)
    }

    fn extend(&mut self, t: usize, frame: impl IntoIterator<Item = bool>) -> Result<()> {
        for (is_on, number) in frame.into_iter().zip(t * self.shape[1] * self.shape[2]..) {
            self.edges.extend((is_on != (self.edges.len() % 2 == 1)).then_some(number));
        }
        if self.edges.len() > MAX_EDGES {
            return Err(Error::invalid(
                "this mask is too finely speckled to be stored. Give one frame of it, or a smoother one.",
            ));
        }
        Ok(())
    }

    fn contains(&self, Pixel { t, y, x }: Pixel) -> bool {
        let [frames, height, width] = self.shape;
        let number = ((if frames == 1 { 0 } else { t }) * height + y) * width + x;
        self.edges.partition_point(|&edge| edge <= number) % 2 == 1
    }

    fn runs(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.edges
            .as_chunks()
            .0
            .iter()
            .map(|&[start, end]| start..end)
            .filter(|run| !run.is_empty())
    }

    /// The first and last index that it takes in along t, y and x.
    fn ranges(&self) -> [Option<[usize; 2]>; 3] {
        let [frames, height, width] = self.shape.map(|length| length.max(1));
        let along = |step: usize, length: usize| {
            let of_run = |run: std::ops::Range<usize>| {
                let [first, last] = [run.start, run.end - 1].map(|number| number / step);
                let wraps = first / length != last / length;
                if wraps { [0, length - 1] } else { [first % length, last % length] }
            };
            self.runs().map(of_run).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
        };
        [
            along(height * width, frames).filter(|_| frames > 1),
            along(width, height),
            along(1, width),
        ]
    }
}

/// The array named `mask`, or else the largest. Its header is passed over: a mask often has a copy of
/// the observation's, by which it would be divided by the exposure.
fn as_stored(path: &Path) -> Result<Cube> {
    let rank = |variable: &Variable| {
        let values = variable.array.shape().iter().copied().fold(1, usize::saturating_mul);
        (!variable.short_name().eq_ignore_ascii_case("mask"), Reverse(values))
    };
    let chosen = formats::open(path)?.1.into_iter().min_by_key(rank);
    let array = chosen.ok_or_else(|| Error::invalid("it holds no array."))?.array;
    let open = |axes: &str| {
        let options = OpenOptions { axes: axes.parse().ok(), ..OpenOptions::default() };
        let held = Held { array: Arc::clone(&array), cards: String::new() };
        Cube::from_held(held, Description::default(), &options)
    };
    open("t,y,x").or_else(|_| open("y,x")).map_err(|_| {
        let shape = shape_text(array.shape());
        Error::invalid(format!("this mask is {shape}, and must be y × x or t × y × x."))
    })
}

/// A list would take a line of the record for each number.
mod in_one_line {
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(numbers: &[usize], to: S) -> Result<S::Ok, S::Error> {
        let text = String::from_iter(numbers.iter().map(|number| number.to_string() + " "));
        to.serialize_str(text.trim_end())
    }

    pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<usize>, D::Error> {
        let text = String::deserialize(from)?;
        text.split_whitespace().map(|number| number.parse().map_err(D::Error::custom)).collect()
    }
}
