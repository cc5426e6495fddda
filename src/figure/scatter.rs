//! Plots in which every point is a pixel. The window draws the same ones, and makes them clickable.

use super::axis::{Axis, Spacing, span};
use super::panel::{Layer, Legend, Panel, Point, Shape};
use crate::data::Pixel;
use crate::look::{self, Rgb};
use crate::rare::{Brightness, Comparison, Run};

const COMMON: Rgb = Rgb::hex(0x8a909c);
/// Of pixels that are rare in both runs, in the first only, and in the second only.
pub const AGREEMENT_COLOURS: [Rgb; 3] =
    [Rgb::hex(0x12b5cb), Rgb::hex(0xf07f1a), Rgb::hex(0xa66bf0)];

pub struct Scatter {
    pub axes: [Axis; 2],
    /// The common pixels come first.
    pub groups: Vec<Group>,
    /// Where the tail ends on each axis.
    pub thresholds: [Option<f64>; 2],
}

pub struct Group {
    pub name: &'static str,
    pub colour: Rgb,
    pub points: Vec<(Pixel, Point)>,
}

impl Scatter {
    /// Each pixel's rank in the second run against that in the first.
    pub fn of_ranks(comparison: &Comparison, names: [&str; 2]) -> Self {
        let [both, first, second] = AGREEMENT_COLOURS;
        let kinds = [
            ("Common", COMMON, [false, false]),
            ("Rare in both", both, [true, true]),
            ("Only in the first run", first, [true, false]),
            ("Only in the other", second, [false, true]),
        ];
        let group = |(name, colour, is_rare)| {
            let members = comparison.points.iter().filter(|point| point.is_rare == is_rare);
            let points = members.map(|point| (point.pixel, point.ranks.map(|rank| rank as f64)));
            Group { name, colour, points: points.collect() }
        };
        let axis = |side: usize| {
            let ends = [1.0, comparison.last_ranks[side].max(2) as f64];
            Axis::new(format!("Rank: {}", names[side]), ends).spaced(Spacing::Log).padded(0.04)
        };
        Self {
            axes: [0, 1].map(axis),
            groups: kinds.map(group).into(),
            thresholds: comparison.tail_ranks.map(|rank| Some(rank as f64 + 0.5)),
        }
    }

    pub fn of_brightness(brightness: &Brightness, Run { cube, scan, tail, .. }: &Run) -> Self {
        let (threshold, unit) = (tail.threshold, cube.unit.as_deref());
        let Brightness { common, rare, .. } = brightness;
        let group = |name, colour, points: &[(Pixel, [f32; 2])]| Group {
            name,
            colour,
            points: points.iter().map(|&(at, pair)| (at, pair.map(f64::from))).collect(),
        };
        let unit = unit.map(|unit| format!(" [{unit}]")).unwrap_or_default();
        let labels = [format!("Mean brightness{unit}"), scan.score_name().to_owned()];
        let axis = |side: usize| {
            let ends = span(common.iter().chain(rare).map(|(_, pair)| pair[side].into()));
            let usual: [f64; 2] = [0.01, 0.99].map(|share| {
                crate::features::quantile(common.iter().map(|(_, pair)| pair[side]), share).into()
            });
            // The usual values stay in the linear part, however far from 0 they are.
            let spacing = match Spacing::for_outliers(ends, usual) {
                Spacing::Asinh(scale) => Spacing::Asinh(scale.max(usual[1].abs())),
                spacing => spacing,
            };
            Axis::new(&labels[side], ends).spaced(spacing).padded(0.04)
        };
        Self {
            axes: [0, 1].map(axis),
            groups: vec![
                group("Common", COMMON, common),
                group("Rare", AGREEMENT_COLOURS[0], rare),
            ],
            thresholds: [None, Some(threshold.into())],
        }
    }

    pub(super) fn panel(self, tag: String) -> Panel {
        let layer = |(index, Group { name, colour, points })| {
            let points = points.into_iter().map(|(_, point)| point).collect();
            let shape = Shape::Cloud { points, is_faint: index == 0 };
            Layer::new(name, colour, shape).listed(Legend::Below)
        };
        let rule =
            |(axis, value): (usize, Option<f64>)| Some(Layer::dashed("Threshold", axis, value?));
        let rules = self.thresholds.into_iter().enumerate().filter_map(rule);
        let layers = self.groups.into_iter().enumerate().map(layer).chain(rules).collect();
        let [x, y] = self.axes;
        Panel { tag, ..Panel::new(x, y, layers) }
    }
}

/// Such as `−0.42`.
pub fn correlation_text(correlation: Option<f64>) -> String {
    correlation.map_or("undefined".to_owned(), |value| look::minus(format!("{value:.2}")))
}
