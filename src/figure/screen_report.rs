//! The figure of a report: a lane for the network and for each site, coloured by its state over time.

use super::block::Block;
use super::{Figure, FigureSettings};
use crate::look::Rgb;
use crate::plot::{Axis, Layer, Legend, Panel, Point, Shape};
use crate::screen::{Lane, Report, Screening, State, dates};

/// In the order of [`State::ALL`].
const COLOURS: [u32; 6] = [0x1b9e77, 0x56b4e9, 0xe69f00, 0xc2185b, 0x555555, 0xe8e8e8];
const MOST_LANES: usize = 16;
const MOST_BARS: i64 = 400;
/// A bar's length in seconds, and that in words.
const BARS: [(i64, &str); 7] = [
    (60, "minute"),
    (300, "5 minutes"),
    (900, "15 minutes"),
    (3600, "hour"),
    (21_600, "6 hours"),
    (86_400, "day"),
    (864_000, "10 days"),
];
/// Of the distance between two lanes.
const LANE_HEIGHT: f64 = 0.8;

impl Figure {
    pub fn of_report(screening: &Screening, report: &Report, settings: &FigureSettings) -> Self {
        let ([first, last], lanes) =
            (report.span, &report.lanes[..report.lanes.len().min(MOST_LANES)]);
        let fitting = BARS.into_iter().find(|bar| (last - first) / bar.0 <= MOST_BARS);
        let (step, length) = fitting.unwrap_or((36_525 * 864 / 12, "month"));
        let start = first.div_euclid(step) * step;
        let in_bars = |second: i64| (second - start) as f64 / step as f64;
        let mut blocks: [Vec<[Point; 2]>; _] = State::ALL.map(|_| Vec::new());
        for (row, lane) in lanes.iter().rev().enumerate() {
            let bars = (start..last)
                .step_by(step as usize)
                .map(|from| [from.max(first), (from + step).min(last)]);
            stack(lane, row as f64, bars, in_bars, &mut blocks);
        }
        // Each state is drawn over the later ones, which leaves no seam between them.
        let layers = State::ALL.into_iter().zip(COLOURS).zip(blocks).filter(|it| !it.1.is_empty());
        let (mut drawn, mut legend) = (Vec::new(), Vec::new());
        for ((state, colour), blocks) in layers {
            drawn.insert(0, Layer::new(state.title(), Rgb::hex(colour), Shape::Blocks(blocks)));
            legend.push(
                Layer::new(state.title(), Rgb::hex(colour), Shape::Swatch).listed(Legend::Below),
            );
        }

        let mut x = Axis::new("Time [UTC]", report.span.map(in_bars));
        x.names = vec![String::new(); in_bars(last) as usize + 2];
        for (second, label) in dates::ticks(report.span, 6) {
            x.names[in_bars(second).round() as usize] = label;
        }
        let mut y = Axis::new("", [-0.55, lanes.len() as f64 - 0.45]);
        y.names = lanes.iter().rev().map(|lane| lane.name.chars().take(20).collect()).collect();
        let panel = Panel::new(x, y, [drawn, legend].concat());
        let mut block = Block::row([panel.shaped(0.06 + 0.07 * lanes.len() as f64)]);
        let [from, to] = [first, last - 1].map(|second| dates::written(second, "%Y-%m-%d"));
        let days = if from == to { from } else { format!("{from} to {to}") };
        block.caption =
            format!("{days}. Heights are shares of each {length}. {}", report.describe(&lanes[0]));
        let provenance = serde_json::json!({
            "sunsift_version": crate::VERSION,
            "settings": { "method": screening.model().method().name(), "thresholds": screening.thresholds() },
        });
        let inputs = screening.frames().iter().map(|frame| screening.path(frame)).collect();
        Self::new(vec![block], settings, provenance, inputs)
    }
}

/// Adds a lane's bars to each state's blocks, from the lane's foot to that state's top.
fn stack(
    lane: &Lane,
    row: f64,
    bars: impl Iterator<Item = [i64; 2]>,
    in_bars: impl Fn(i64) -> f64,
    blocks: &mut [Vec<[Point; 2]>],
) {
    let foot = row - LANE_HEIGHT / 2.0;
    for bar in bars {
        let ([left, right], mut below) = (bar.map(&in_bars), 0);
        for (seconds, blocks) in
            lane.seconds(bar).into_iter().zip(&mut *blocks).filter(|it| it.0 > 0)
        {
            below += seconds;
            let top = foot + LANE_HEIGHT * below as f64 / (bar[1] - bar[0]) as f64;
            let before = blocks.pop_if(|last| last[1] == [left, top]);
            blocks.push([before.map_or([left, foot], |before| before[0]), [right, top]]);
        }
    }
}
