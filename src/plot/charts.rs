//! The plots of a whole scan: log p's distribution and timeline, the loss, and its sensitivity.

use super::{
    Abscissa, Axis, BLUE, GREY, INK, Layer, Legend, Panel, RARE, RED, Shape, Spacing, span,
};
use crate::data::Cube;
use crate::job::LossPoint;
use crate::rare::{BACKGROUNDS, Curve, STRENGTHS_PERCENT, Scan, Sensitivity};
use crate::{Error, Result, look};

const BINS: usize = 80;

fn log_p_axis(scan: &Scan, values: impl IntoIterator<Item = f32>) -> Axis {
    let (ends, usual) = (
        span(values.into_iter().map(f64::from)),
        [0.01, 1.0].map(|share| scan.map.quantile(share).into()),
    );
    Axis::new(scan.score_name(), ends).spaced(Spacing::for_outliers(ends, usual))
}

fn threshold(axis: usize, log_p: f32) -> Layer {
    Layer::dashed(format!("Threshold, {}", look::log_p(log_p)), axis, log_p.into())
        .listed(Legend::Inside)
}

pub fn histogram(scan: &Scan, limit: f32) -> Panel {
    let map = &scan.map;
    let x = log_p_axis(scan, [0.0, 1.0].map(|share| map.quantile(share)));
    // One edge is at the threshold, so that no bin is partly rare.
    let at_limit = x.share(limit.into()).clamp(0.0, 1.0) * BINS as f64;
    let edge = |index: isize| match index {
        0 if (0.0..=1.0).contains(&x.share(limit.into())) => f64::from(limit),
        _ => x.value_at((at_limit + index as f64) / BINS as f64),
    };
    let first = -(at_limit.ceil() as isize);
    let bins = (first..=first + BINS as isize + 1).map(|index| {
        let below = |index| if index == first { 0 } else { map.count_below(edge(index) as f32) };
        [edge(index), edge(index + 1), (below(index + 1) - below(index)) as f64]
    });
    let (rare, common): (Vec<_>, Vec<_>) = bins.partition(|bin| bin[1] <= limit.into());
    let most = rare.iter().chain(&common).map(|bin| bin[2]).fold(10.0, f64::max);
    let bars = |name, colour, bins: Vec<[f64; 3]>| {
        let count = look::counted(bins.iter().map(|bin| bin[2] as usize).sum(), "pixel");
        Layer::new(format!("{name}, {count}"), colour, Shape::Bars(bins)).listed(Legend::Inside)
    };
    let layers = vec![bars("Rare", RARE, rare), bars("Common", GREY, common), threshold(0, limit)];
    Panel::new(
        x.padded(0.03),
        Axis::new("Pixels per bin", [0.5, 2.0 * most]).spaced(Spacing::Log),
        layers,
    )
}

/// `frame` is marked, if there is one.
pub fn timeline(cube: &Cube, scan: &Scan, limit: f32, frame: Option<usize>) -> Result<Panel> {
    if scan.map.extent.frames == 1 {
        return Err(Error::invalid(
            "a timeline needs a time series, scanned by spectrum, patch or window.",
        ));
    }
    let (time, extremes) = (Abscissa::of_time(cube), scan.map.extremes());
    let line = |name, colour, end: usize| {
        time.line(name, colour, |t| extremes[t][end]).listed(Legend::Inside)
    };
    let mut layers = vec![line("Highest", GREY, 1), line("Lowest", RARE, 0), threshold(1, limit)];
    let shown = frame.filter(|&t| t < extremes.len());
    let shown = shown.map(|t| Shape::Rule { axis: 0, value: time.x_of(t), dashed: false });
    layers.extend(shown.map(|rule| Layer::new("Time shown", INK, rule)));
    let y = log_p_axis(scan, extremes.as_flattened().iter().copied().chain([limit]));
    Ok(Panel::new(time.axis, y.padded(0.06), layers))
}

pub fn loss(losses: &[LossPoint]) -> Result<Panel> {
    if losses.is_empty() {
        return Err(Error::invalid("this run trained no model, so it has no loss."));
    }
    let line = |name, colour, loss: fn(&LossPoint) -> Option<f32>| {
        let points =
            losses.iter().filter_map(|point| Some([point.epoch.into(), loss(point)?.into()]));
        let points: Vec<_> = points.collect();
        (!points.is_empty()).then(|| Layer::line(name, colour, points).listed(Legend::Inside))
    };
    let lines = [
        line("Training", BLUE, |point| Some(point.training)),
        line("Held out", RED, |point| point.held_out),
    ];
    let x = Axis::new("Epoch", span(losses.iter().map(|point| point.epoch.into()).chain([0.0])));
    Ok(Panel::fitted(x.padded(0.02), "Loss, mean −log p", lines.into_iter().flatten().collect()))
}

/// A panel for each kind and size of event, with a line for each background.
pub fn sensitivity(Sensitivity { curves }: &Sensitivity) -> Vec<Panel> {
    let panel = |curves: &[Curve]| {
        let line = |curve: &Curve| {
            let points =
                curve.shares().map(|(percent, share)| [percent.into(), 100.0 * f64::from(share)]);
            let name = format!("{} third", look::sentence(BACKGROUNDS[curve.background]));
            Layer::line(name, [BLUE, GREY, RED][curve.background], points.collect())
                .listed(Legend::Below)
        };
        let ends = span(STRENGTHS_PERCENT.map(f64::from));
        let x = Axis::new("Strength (%)", ends).spaced(Spacing::Log).padded(0.03);
        // Room at the top for the panel's name.
        let panel =
            Panel::new(x, Axis::new("Found (%)", [-4.0, 119.0]), curves.iter().map(line).collect());
        Panel { tag: format!("{}, {}", look::sentence(curves[0].kind), curves[0].size), ..panel }
    };
    curves.chunks(BACKGROUNDS.len()).map(panel).collect()
}
