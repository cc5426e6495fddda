//! Plots in which every point is a pixel.

use super::source::with_unit;
use super::{Axis, Layer, Legend, Panel, Point, RARE, Shape, Spacing, span};
use crate::data::Pixel;
use crate::look::{self, Rgb};
use crate::rare::{Brightness, Comparison, Run};

const COMMON: Rgb = Rgb::hex(0x8a909c);
/// Of pixels that are rare in both runs, in the first only, and in the second only.
pub const AGREEMENT_COLOURS: [Rgb; 3] = [RARE, Rgb::hex(0xf07f1a), Rgb::hex(0xa66bf0)];

pub struct Scatter {
    pub panel: Panel,
    /// Which pixel each point is.
    pub points: Vec<(Pixel, Point)>,
}

type Group = (&'static str, Rgb, Vec<(Pixel, Point)>);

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
            (name, colour, points.collect())
        };
        let axis = |side: usize| {
            let ends = [1.0, comparison.last_ranks[side].max(2) as f64];
            Axis::new(format!("Rank: {}", names[side]), ends).spaced(Spacing::Log).padded(0.04)
        };
        let thresholds = comparison.tail_ranks.map(|rank| Some(rank as f64 + 0.5));
        Self::new([0, 1].map(axis), kinds.map(group).into(), thresholds)
    }

    pub fn of_brightness(brightness: &Brightness, Run { cube, scan, tail, .. }: &Run) -> Self {
        let Brightness { common, rare, .. } = brightness;
        let points = |points: &[(Pixel, [f32; 2])]| {
            points.iter().map(|&(at, pair)| (at, pair.map(f64::from))).collect()
        };
        let mean = with_unit("Mean brightness".to_owned(), cube.unit.as_deref());
        let labels = [mean, scan.score_name().to_owned()];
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
        let groups = vec![("Common", COMMON, points(common)), ("Rare", RARE, points(rare))];
        Self::new([0, 1].map(axis), groups, [None, Some(tail.threshold.into())])
    }

    /// The common pixels come first. `thresholds` are where the tail ends on each axis.
    fn new([x, y]: [Axis; 2], groups: Vec<Group>, thresholds: [Option<f64>; 2]) -> Self {
        let clouds = groups.iter().enumerate().map(|(index, (name, colour, points))| {
            let points = points.iter().map(|&(_, point)| point).collect();
            let shape = Shape::Cloud { points, is_faint: index == 0 };
            Layer::new(*name, *colour, shape).listed(Legend::Below)
        });
        let rules = (0..2).filter_map(|at| Some(Layer::dashed("Threshold", at, thresholds[at]?)));
        let panel = Panel::new(x, y, clouds.chain(rules).collect());
        Self { panel, points: groups.into_iter().flat_map(|group| group.2).collect() }
    }
}

/// Such as `−0.42`.
pub fn correlation_text(correlation: Option<f64>) -> String {
    correlation.map_or("undefined".to_owned(), |value| look::minus(format!("{value:.2}")))
}
