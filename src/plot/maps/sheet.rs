//! What a map's columns are: those of one frame or, for a slit that stares, the frames.

use std::ops::Range;

use super::{MapLayer, axes};
use crate::data::{Cube, Pixel};
use crate::features::Tile;
use crate::job::Progress;
use crate::plot::{Abscissa, Axis, Source, Spacing};
use crate::rare::ImageAt;
use crate::{Error, Result};

/// Outside these heights over its width, a map in true proportion is a sliver.
const SHAPELY: std::ops::RangeInclusive<f64> = 0.2..=3.0;

/// Some columns and rows of a sheet.
pub type Ranges = [Range<usize>; 2];

#[derive(Clone, Copy)]
pub struct Sheet {
    /// Columns and rows.
    pub size: [usize; 2],
    pub is_stare: bool,
    /// A pixel's height over its width; `None` if the map is stretched to fill its panel.
    pub pixel_aspect: Option<f64>,
}

impl Sheet {
    pub fn of(cube: &Cube) -> Self {
        let (extent, is_stare) = (cube.extent(), cube.extent().is_stare());
        let size = [if is_stare { extent.frames } else { extent.width }, extent.height];
        let [width, height] = cube.sky.as_ref().map_or([1.0; 2], |sky| sky.grid.pixel_size().0);
        let is_shapely = SHAPELY.contains(&(size[1] as f64 * height / (size[0] as f64 * width)));
        Self { size, is_stare, pixel_aspect: (is_shapely && !is_stare).then_some(height / width) }
    }

    pub fn whole(self) -> Ranges {
        self.size.map(|length| 0..length)
    }

    /// A pixel's column and row.
    pub fn spot(self, Pixel { t, y, x }: Pixel) -> [usize; 2] {
        [if self.is_stare { t } else { x }, y]
    }

    /// The inverse, while frame `t` is on show.
    pub fn pixel(self, [column, y]: [usize; 2], t: usize) -> Pixel {
        if self.is_stare { Pixel { t: column, y, x: 0 } } else { Pixel { t, y, x: column } }
    }

    pub fn tile(self, [columns, rows]: &Ranges, t: usize) -> Tile {
        let corners = [[columns.start, rows.start], [columns.end - 1, rows.end - 1]];
        Tile::around(&corners.map(|spot| self.pixel(spot, t)))
    }

    /// The frames that are on the map while `t` is on show.
    pub fn frames(self, t: usize) -> Range<usize> {
        if self.is_stare { 0..self.size[0] } else { t..t + 1 }
    }

    /// Row by row, from each frame's values in (y, x) order.
    pub fn join(
        self,
        t: usize,
        mut frame: impl FnMut(usize) -> Result<Vec<f32>>,
    ) -> Result<Vec<f32>> {
        if !self.is_stare {
            return frame(t);
        }
        let ([width, height], mut values) = (self.size, Vec::new());
        values.resize(width * height, f32::NAN);
        for t in self.frames(t) {
            match frame(t) {
                Ok(slit) => {
                    values[t..].iter_mut().step_by(width).zip(slit).for_each(|it| *it.0 = it.1)
                }
                // An early release stored only a few of them.
                Err(Error::NoInput { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(values)
    }

    pub fn values(
        self,
        layer: &dyn MapLayer,
        source: &Source,
        at: ImageAt,
        progress: &Progress,
    ) -> Result<Vec<f32>> {
        let quietly = progress.unwatched();
        self.join(at.t, |t| {
            progress.check()?;
            layer.frame(source, ImageAt { t, ..at }, &quietly)
        })
    }

    /// `edges` are in columns and rows, whose centres are whole numbers.
    pub fn axes(self, cube: &Cube, t: usize, edges: [[f64; 2]; 2]) -> [Axis; 2] {
        if !self.is_stare {
            return axes(cube, t, edges);
        }
        let [_, along] = axes(cube, 0, [[0.0; 2], edges[1]]);
        let time = Abscissa::of_time(cube).axis;
        let last = (self.size[0] - 1) as f64;
        let time = match cube.times.as_ref().is_some_and(|times| times.is_even()) {
            true => Axis { ends: edges[0].map(|edge| time.value_at(edge / last)), ..time },
            false => Axis::new("Frame", edges[0]).spaced(Spacing::Whole),
        };
        [time, along]
    }
}
