//! Plots in which every point is a pixel or an event.

use super::maps::{self, Sheet};
use super::source::{Source, with_unit};
use super::{
    Abscissa, Against, Axis, Layer, Legend, Pair, Panel, Point, RARE, Shape, Spacing, span,
};
use crate::data::Pixel;
use crate::job::Progress;
use crate::look::{self, Rgb};
use crate::rank::{evenly, quantile};
use crate::rare::{Brightness, Comparison, ImageAt, Listing, Quantity, Run};
use crate::{Error, Result};

/// About so many of the common pixels are drawn, and of the rare ones.
const DRAWN_PIXELS: [usize; 2] = [10_000, 2000];
const COMMON: Rgb = Rgb::hex(0x8a909c);
/// Of pixels that are rare in both runs, in the first only, and in the second only.
pub const AGREEMENT_COLOURS: [Rgb; 3] = [RARE, Rgb::hex(0xf07f1a), Rgb::hex(0xa66bf0)];

pub struct Scatter {
    pub panel: Panel,
    /// Which pixel each point is.
    pub points: Vec<(Pixel, Point)>,
    pub verdict: Option<Verdict>,
}

/// What a plot against brightness shows, in words.
pub struct Verdict {
    pub text: String,
    pub correlation: String,
    /// Whether it is a reason to scan another way.
    pub is_warning: bool,
}

type Group = (String, Rgb, Vec<(Pixel, Point)>);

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
        let group = |(name, colour, is_rare): (&str, _, _)| {
            let members = comparison.points.iter().filter(|point| point.is_rare == is_rare);
            let points = members.map(|point| (point.pixel, point.ranks.map(|rank| rank as f64)));
            (String::from(name), colour, points.collect())
        };
        let axis = |side: usize| {
            let ends = [1.0, comparison.last_ranks[side].max(2) as f64];
            Axis::new(format!("Rank: {}", names[side]), ends).spaced(Spacing::Log).padded(0.04)
        };
        let thresholds = comparison.tail_ranks.map(|rank| Some(rank as f64 + 0.5));
        Self::new([0, 1].map(axis), kinds.map(group).into(), thresholds)
    }

    /// A map is that of the image `at`, and the events are those that are listed.
    pub fn of(
        pair: &Pair,
        source: &Source,
        (at, listing): (ImageAt, &Listing),
        progress: &Progress,
    ) -> Result<Self> {
        let run @ Run { cube, .. } = source.require_run()?;
        let (all, sheet) = (0..run.scan.map.extent.frames, Sheet::of(cube));
        match pair {
            &Pair::Events { x, y } => Self::of_events(run, [x, y], listing),
            Pair::Pixels(Against::Brightness) => {
                Ok(Self::of_brightness(&Brightness::of(run, progress)?, run))
            }
            Pair::Pixels(Against::Column) => {
                Self::of_pixels(run, all, "Column [pixel]", |it| it.x as f64)
            }
            Pair::Pixels(Against::Row) => {
                Self::of_pixels(run, all, "Row [pixel]", |it| it.y as f64)
            }
            Pair::Pixels(Against::Time) if all.len() == 1 => {
                Err(Error::invalid("its map has one frame. A raster's time runs with the column."))
            }
            Pair::Pixels(Against::Time) => {
                let times = cube.time_axis().0;
                Self::of_pixels(run, all, &Abscissa::of_time(cube).axis.label, |it| times[it.t])
            }
            Pair::Pixels(Against::Map(name)) => {
                let layer = maps::image(Some(name), source, at.channel)?;
                let values = sheet.values(layer, source, at, progress)?;
                let frames = if all.len() == 1 { all } else { sheet.frames(at.t) };
                Self::of_pixels(run, frames, &layer.caption(source, at).label(), |pixel| {
                    let [column, row] = sheet.spot(pixel);
                    values[row * sheet.size[0] + column].into()
                })
            }
        }
    }

    fn of_events(
        Run { cube, tail, .. }: &Run,
        pair: [Quantity; 2],
        listing: &Listing,
    ) -> Result<Self> {
        let listed = listing.apply(&tail.events, (0..tail.events.len()).collect());
        let group = |(name, colour, is_candidate): (&str, _, _)| {
            let events = listed.iter().map(|&at| &tail.events[at]);
            let points =
                events.filter(|event| event.is_candidate() == is_candidate).filter_map(|event| {
                    Some((event.peak.pixel, [pair[0].of(event)?.into(), pair[1].of(event)?.into()]))
                });
            (name.to_owned(), colour, points.collect())
        };
        let name = if tail.finding().is_some() { "Beyond chance" } else { "Events" };
        let mut groups: Vec<Group> =
            [("Candidates", COMMON, true), (name, RARE, false)].map(group).into();
        groups.retain(|group| !group.2.is_empty());
        if groups.is_empty() {
            let [x, y] = pair.map(|quantity| quantity.title().to_lowercase());
            return Err(Error::invalid(format!("no event has both its {y} and its {x} measured.")));
        }
        let labels =
            pair.map(|quantity| with_unit(quantity.title().to_owned(), quantity.unit(cube)));
        let all = Vec::from_iter(groups.iter().flat_map(|group| &group.2).copied());
        let mut scatter =
            Self::new([0, 1].map(|side| axis(&labels[side], side, [&all, &[]])), groups, [None; 2]);
        for layer in &mut scatter.panel.layers {
            if let Shape::Cloud { points, .. } = &layer.shape {
                layer.shape = Shape::Dots(points.clone());
            }
        }
        Ok(scatter)
    }

    /// log p against `value`, for some of the pixels of these frames of the map. Spikes are left out.
    fn of_pixels(
        run @ Run { scan, tail, .. }: &Run,
        frames: std::ops::Range<usize>,
        label: &str,
        value: impl Fn(Pixel) -> f64,
    ) -> Result<Self> {
        let (map, per_frame) = (&scan.map, scan.map.extent.frame_pixels());
        let mut common = Vec::new();
        for index in evenly(frames.len() * per_frame, DRAWN_PIXELS[0]) {
            let pixel = map.extent.pixel(frames.start * per_frame + index);
            if tail.find(map, pixel).is_none() {
                common.push((pixel, [value(pixel), map.at(pixel)?.into()]));
            }
        }
        let rare = Vec::from_iter(
            tail.pixels.iter().filter(|it| !it.is_spike && frames.contains(&it.pixel.t)),
        );
        let rare = evenly(rare.len(), DRAWN_PIXELS[1]).into_iter().map(|at| rare[at]);
        let mut points =
            [common, rare.map(|it| (it.pixel, [value(it.pixel), it.log_p.into()])).collect()];
        points.iter_mut().for_each(|all| all.retain(|(_, [x, y])| (x + y).is_finite()));
        Ok(Self::of_log_p(run, label, points))
    }

    fn of_brightness(brightness: &Brightness, run: &Run) -> Self {
        let points = [&brightness.common, &brightness.rare]
            .map(|points| points.iter().map(|&(at, pair)| (at, pair.map(f64::from))).collect());
        let label = with_unit("Mean brightness".to_owned(), run.cube.unit.as_deref());
        let correlation = correlation_text(brightness.rank_correlation);
        let verdict = Verdict {
            text: brightness.verdict(),
            correlation: format!("Rank correlation:\u{a0}{correlation}."),
            is_warning: brightness.explains_rarity(),
        };
        Self { verdict: Some(verdict), ..Self::of_log_p(run, &label, points) }
    }

    fn of_log_p(run: &Run, label: &str, [common, rare]: [Vec<(Pixel, Point)>; 2]) -> Self {
        let threshold = f64::from(run.tail.threshold);
        // A frame may have no rare pixel, and must still show how far it is from having one.
        let reach =
            rare.iter().copied().chain(common.first().map(|&(at, [x, _])| (at, [x, threshold])));
        let reach = Vec::from_iter(reach);
        let axes =
            [0, 1].map(|side| axis([label, run.scan.score_name()][side], side, [&common, &reach]));
        let groups = vec![("Common".to_owned(), COMMON, common), ("Rare".to_owned(), RARE, rare)];
        Self::new(axes, groups, [None, Some(threshold)])
    }

    /// The common pixels come first. `thresholds` are where the tail ends on each axis.
    fn new([x, y]: [Axis; 2], groups: Vec<Group>, thresholds: [Option<f64>; 2]) -> Self {
        let clouds = groups.iter().enumerate().map(|(index, (name, colour, points))| {
            let points = points.iter().map(|&(_, point)| point).collect();
            let shape = Shape::Cloud { points, is_faint: index == 0 };
            Layer::new(name, *colour, shape).listed(Legend::Below)
        });
        let rules = (0..2).filter_map(|at| Some(Layer::dashed("Threshold", at, thresholds[at]?)));
        let panel = Panel::new(x, y, clouds.chain(rules).collect());
        Self::of_panel(panel, groups.into_iter().flat_map(|group| group.2).collect())
    }

    pub(super) fn of_panel(panel: Panel, points: Vec<(Pixel, Point)>) -> Self {
        Self { panel, points, verdict: None }
    }
}

/// The usual values stay in the linear part, however far from 0 they are.
fn axis(label: &str, side: usize, [usual, others]: [&[(Pixel, Point)]; 2]) -> Axis {
    let ends = span(usual.iter().chain(others).map(|(_, point)| point[side]));
    let values = || usual.iter().map(|(_, point)| point[side] as f32);
    let shares = if others.is_empty() { [0.1, 0.8] } else { [0.01, 0.99] };
    let usual: [f64; 2] = shares.map(|share| quantile(values(), share).into());
    let spacing = match Spacing::for_outliers(ends, usual) {
        Spacing::Asinh(scale) => Spacing::Asinh(scale.max(usual[1].abs())),
        spacing => spacing,
    };
    Axis::new(label, ends).spaced(spacing).padded(0.04)
}

/// Such as `−0.42`.
pub fn correlation_text(correlation: Option<f64>) -> String {
    correlation.map_or("undefined".to_owned(), |value| look::minus(format!("{value:.2}")))
}
