//! What is plotted through a series: light curves, and images against time.

use std::sync::Arc;

use ndarray::Array3;

use super::{Pick, Reading, Scene};
use crate::Result;
use crate::look::Scale;
use crate::plot::{Abscissa, Axis, GREY, Grid, Layer, Legend, Panel, Shape};

pub fn light_curves<'a>(
    scene: &Scene,
    traces: impl Iterator<Item = (&'a Pick, &'a Reading)>,
) -> Panel {
    let (time, at) = (Abscissa::of_time(&scene.source.cube), scene.at);
    let level = time.axis.ends.map(|end| [end, scene.quiet_level().into()]);
    let mut layers =
        vec![Layer::line(scene.quiet_name(), GREY, level.into()).listed(Legend::Below)];
    for (pick, reading) in traces {
        let Reading::History(history) = reading else { continue };
        let curve =
            time.trace(&pick.name, pick.colour, |t| history[(t, at.channel, at.wavelength)]);
        layers.extend([moment(scene, &time, pick)].into_iter().chain(curve));
    }
    Panel::fitted(time.axis, &scene.label(), layers)
}

fn moment(scene: &Scene, time: &Abscissa, pick: &Pick) -> Layer {
    let (name, t) = match pick.has_own_time {
        true => ("Time of the event", pick.pixel.t),
        false => ("Time shown", scene.at.t),
    };
    Layer::dashed(name, 0, time.x_of(t)).listed(Legend::Below)
}

pub fn image(scene: &Scene, history: &Array3<f32>) -> Result<Reading> {
    let (source, channel) = (&scene.source, scene.at.channel);
    let (frames, rows) =
        (Abscissa::of_time(&source.cube).cells().1, scene.wavelengths(Some)?.cells().1);
    let cells = rows.iter().rev().flat_map(|row| frames.iter().map(|t| t.zip(*row)));
    let value = |(t, wavelength)| history[(t, channel, wavelength)];
    let values = Vec::from_iter(cells.map(|cell| cell.map_or(f32::NAN, value)));
    scene.image([frames.len(), rows.len()], values)
}

/// An image with time along it, and `y` up it.
pub fn image_panel(scene: &Scene, pick: &Pick, y: Axis, grid: &Arc<Grid>, scale: Scale) -> Panel {
    let time = Abscissa::of_time(&scene.source.cube);
    let mut panel = Panel::of_image([time.cells().0, y], scene.label(), Arc::clone(grid), scale);
    let name = Layer::new(&pick.name, pick.colour, Shape::Swatch).listed(Legend::Inside);
    panel.layers.extend([Layer { colour: pick.colour, ..moment(scene, &time, pick) }, name]);
    panel
}
