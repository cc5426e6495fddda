//! The figures of one plot: log p's distribution and timeline, log p against brightness, and the loss.

use crate::data::{Cube, Pixel};
use crate::figure::axis::{Axis, Spacing, span};
use crate::figure::panel::{BLUE, GREY, INK, Layer, Legend, Panel, RED, Shape};
use crate::figure::{Scatter, correlation_text};
use crate::job::{LossPoint, Progress};
use crate::rare::{Brightness, Run, Scan};
use crate::{Error, Result, look};

const BINS: usize = 80;

/// The axis of time, and where each frame is on it.
pub fn time_axis(cube: &Cube) -> (Axis, Vec<f64>) {
    let (times, unit) = cube.time_axis();
    let ends = span(times.iter().copied());
    let axis = match cube.utc(Pixel::default()) {
        _ if cube.times.is_none() => Axis::new("Frame", ends).spaced(Spacing::Whole),
        Some(utc) => {
            Axis::new(format!("Time from {} [{unit}]", utc.strftime("%H:%M:%S\u{a0}UT")), ends)
        }
        None => Axis::new(format!("Time [{unit}]"), ends),
    };
    (axis, times)
}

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

pub fn histogram(Run { scan, tail, .. }: &Run) -> Panel {
    let (map, limit) = (&scan.map, tail.threshold);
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
    let [rare_count, common_count] = [tail.pixels.len(), map.scored() - tail.pixels.len()]
        .map(|count| look::counted(count, "pixel"));
    let layers = vec![
        Layer::new(format!("Rare, {rare_count}"), RED, Shape::Bars(rare)).listed(Legend::Inside),
        Layer::new(format!("Common, {common_count}"), GREY, Shape::Bars(common))
            .listed(Legend::Inside),
        threshold(0, limit),
    ];
    Panel::new(
        x.padded(0.03),
        Axis::new("Pixels per bin", [0.5, 2.0 * most]).spaced(Spacing::Log),
        layers,
    )
}

/// `frame` is marked, if there is one.
pub fn timeline(Run { cube, scan, tail, .. }: &Run, frame: Option<usize>) -> Result<Panel> {
    if scan.map.extent.frames == 1 {
        return Err(Error::invalid(
            "a timeline needs a time series, scanned by spectrum, patch or window.",
        ));
    }
    let ((x, times), extremes) = (time_axis(cube), scan.map.extremes());
    let limit = tail.threshold;
    let line = |name, colour, end: usize| {
        let points = times.iter().zip(extremes).map(|(&time, ends)| [time, ends[end].into()]);
        Layer::line(name, colour, points.collect()).listed(Legend::Inside)
    };
    let mut layers = vec![line("Highest", GREY, 1), line("Lowest", RED, 0), threshold(1, limit)];
    let shown = frame.and_then(|t| times.get(t)).map(|&value| Shape::Rule {
        axis: 0,
        value,
        dashed: false,
    });
    layers.extend(shown.map(|rule| Layer::new("Time shown", INK, rule)));
    let y = log_p_axis(scan, extremes.as_flattened().iter().copied().chain([limit]));
    Ok(Panel::new(x, y.padded(0.06), layers))
}

/// With a caption that says what it shows.
pub fn brightness(run: &Run, progress: &Progress) -> Result<(Panel, String)> {
    let brightness = Brightness::of(run, progress)?;
    let correlation = correlation_text(brightness.rank_correlation);
    let scatter = Scatter::of_brightness(&brightness, run);
    let caption = format!("{} Rank correlation:\u{a0}{correlation}.", brightness.verdict());
    Ok((scatter.panel(String::new()), caption))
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
