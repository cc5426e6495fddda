//! One cell of a screened frame, among the same cell of normal and anomalous frames.

use super::{Axis, BLUE, INK, Layer, Legend, Panel, RED, Shape, Spacing, span};
use crate::screen::CellDistribution;

const BINS: usize = 24;

pub fn cell_distribution(cell: &CellDistribution) -> Panel {
    let CellDistribution { quantity, normal, anomalous, from_labels, value, bounds, .. } = cell;
    let all = normal.iter().chain(anomalous).chain(bounds).chain([value]);
    let x = Axis::new(*quantity, span(all.map(|&value| value.into())));
    let mut most: f64 = 2.0;
    let mut bars = |class: &str, colour, values: &[f32]| {
        let edge = |bin: usize| x.value_at(bin as f64 / BINS as f64);
        let mut bins: Vec<_> = (0..BINS).map(|bin| [edge(bin), edge(bin + 1), 0.0]).collect();
        for &value in values {
            bins[((x.share(value.into()) * BINS as f64) as usize).min(BINS - 1)][2] += 1.0;
        }
        most = bins.iter().map(|bin| bin[2]).fold(most, f64::max);
        let name = format!("{} {class}", if *from_labels { "Labelled" } else { "Judged" });
        Layer::new(name, colour, Shape::Bars(bins))
    };
    let here = Shape::Rule { axis: 0, value: (*value).into(), dashed: false };
    let [low, high] = bounds.map(|bound| Layer::dashed("Bounds", 0, bound.into()));
    let layers = [
        bars("normal", BLUE, normal),
        bars("anomalous", RED, anomalous),
        low,
        high,
        Layer::new("This frame", INK, here),
    ];
    // Single frames show beside hundreds, and a figure's title sits above the tallest bar.
    let mut y = Axis::new("Frames", [0.0, most]).spaced(Spacing::Asinh(2.0));
    y.ends[1] = y.value_at(1.2);
    Panel::new(x.padded(0.05), y, layers.map(|layer| layer.listed(Legend::Below)).into())
}
