//! What is plotted: a pixel, the mean of a region, or a path.

use ndarray::{Array2, Array3, Axis};

use crate::Result;
use crate::data::{Cube, Pixel, saturation};
use crate::features::{Features, Reader, Tile};
use crate::job::Progress;
use crate::look::Rgb;
use crate::plot::maps::{Ranges, Sheet};

/// Of what the user has drawn.
pub const DRAWN: Rgb = Rgb::hex(0x2fb457);

#[derive(Clone, PartialEq)]
pub struct Pick {
    /// For a region or a path, the first one.
    pub pixel: Pixel,
    pub name: String,
    pub colour: Rgb,
    /// Whether its frame is its own, and not just the one on show.
    pub has_own_time: bool,
    pub drawn: Option<Drawn>,
}

#[derive(Clone, PartialEq)]
pub enum Drawn {
    Region(Tile),
    /// Each corner's x and y.
    Path(Vec<[usize; 2]>),
}

impl Pick {
    pub fn of_pixel(pixel: Pixel, name: String, colour: Rgb) -> Self {
        Self { pixel, name, colour, has_own_time: false, drawn: None }
    }

    /// While frame `t` is on show.
    pub fn of_region(cube: &Cube, region: &Ranges, t: usize) -> Self {
        let tile = Sheet::of(cube).tile(region, t);
        let name = format!("Mean of {}\u{a0}px", tile.count());
        Self { drawn: Some(Drawn::Region(tile)), ..Self::of_pixel(tile.pixel(0), name, DRAWN) }
    }

    pub fn of_path(path: &[[usize; 2]]) -> Option<Self> {
        let &[x, y] = path.first()?;
        let name = format!("Path from {x},\u{a0}{y}");
        let drawn = Some(Drawn::Path(path.to_vec()));
        Some(Self { drawn, ..Self::of_pixel(Pixel { t: 0, y, x }, name, DRAWN) })
    }
}

/// The mean of each frame of a box, as (t, channel, wavelength). Missing values are left out.
pub fn means(cube: &Cube, area: Tile, progress: &Progress) -> Result<Array3<f32>> {
    let (extent, all) = (cube.extent(), Features::all(cube));
    let reader = Reader::modest(cube, &all);
    let mut sums = Array2::from_elem((area.shape[0], all.count()), (0.0, 0.0));
    progress.begin("Averaging the region", area.count())?;
    for tile in reader.tiles(area).iter() {
        let (values, pixels) = (reader.read(tile)?, Vec::from_iter(tile.pixels()));
        for batch in pixels.chunks(reader.batch_rows()) {
            for (pixel, row) in batch.iter().zip(values.rows(batch).outer_iter()) {
                let known = row.iter().map(|&value| f64::from(saturation::at_least(value)));
                let sums =
                    sums.index_axis_mut(Axis(0), pixel.t - area.first[0]).into_iter().zip(known);
                sums.filter(|it| !it.1.is_nan())
                    .for_each(|(sum, it)| *sum = (sum.0 + it, sum.1 + 1.0));
            }
            progress.advance(batch.len())?;
        }
    }
    let shape = (area.shape[0], extent.channels, extent.wavelengths);
    Ok(sums.mapv(|(sum, count): (f64, f64)| (sum / count) as f32).into_shape_with_order(shape)?)
}
