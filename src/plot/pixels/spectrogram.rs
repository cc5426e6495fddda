//! What the detector saw: every spectrum of a pixel's column.

use std::sync::Arc;

use super::{Pick, Reading, Scene};
use crate::Result;
use crate::data::{Pixel, Region};
use crate::look::Scale;
use crate::plot::{Grid, Layer, Legend, Panel, Shape, maps};

pub fn read(scene: &Scene, Pixel { t, x, .. }: Pixel) -> Result<Reading> {
    let (cube, channel) = (&scene.source.cube, scene.at.channel);
    let slit =
        cube.read(&Region { channels: channel..channel + 1, x: x..x + 1, ..cube.frame(t) })?;
    let (columns, height) = (scene.wavelengths(Some)?.cells().1, cube.extent().height);
    let cells = (0..height).rev().flat_map(|y| columns.iter().map(move |&at| (at, y)));
    let values = cells.map(|(at, y)| at.map_or(f32::NAN, |at| slit[(0, 0, at, y, 0)]));
    scene.image([columns.len(), height], values.collect())
}

pub fn panel(scene: &Scene, pick: &Pick, grid: &Arc<Grid>, scale: Scale) -> Result<Panel> {
    let (Pixel { t, y, x }, height) = (pick.pixel, grid.size[1] as f64);
    let [_, slit] = maps::axes(&scene.source.cube, t, [[x as f64; 2], [-0.5, height - 0.5]]);
    let row = slit.value_at((y as f64 + 0.5) / height);
    let wavelengths = scene.wavelengths(Some)?.cells().0;
    // A line right across would hide the very spectrum that it points at.
    let stubs = [0.0, 0.05, f64::NAN, 0.95, 1.0].map(|share| [wavelengths.value_at(share), row]);
    let mut panel = Panel::of_image([wavelengths, slit], scene.label(), Arc::clone(grid), scale);
    let at_rest = |[rest, _]: [f64; 2]| {
        let rule = Shape::Rule { axis: 0, value: rest, dashed: true };
        Layer::new("At rest", crate::plot::RARE, rule).listed(Legend::Below)
    };
    panel.layers.extend(scene.velocity_scale().map(at_rest));
    panel.layers.push(Layer::line(&pick.name, pick.colour, stubs.into()).listed(Legend::Inside));
    Ok(panel)
}
