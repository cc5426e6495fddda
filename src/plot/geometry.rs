//! Where a shape's lines, areas and dots lie in a frame, so that no painter works that out itself.

use super::{Axis, Point, Shape};

/// In shares of the frame, from its bottom left.
#[derive(Default)]
pub struct Geometry {
    /// Each is a row of x, low and high, with its opacity.
    pub areas: Vec<(Vec<[f64; 3]>, f64)>,
    pub lines: Vec<Vec<Point>>,
    pub dots: Vec<Point>,
}

impl Geometry {
    pub const BAND_OPACITY: f64 = 0.2;
    pub const BARS_OPACITY: f64 = 0.35;

    pub fn of(shape: &Shape, [x, y]: [&Axis; 2]) -> Self {
        // What lies far outside the frame is clipped anyway, and must not overflow a viewer's numbers.
        let share = |axis: &Axis, value: f64| axis.share(value).clamp(-50.0, 50.0);
        let place = |at: &Point| [share(x, at[0]), share(y, at[1])];
        let is_missing = |values: &[f64]| values.iter().any(|value| !value.is_finite());
        let mut drawn = Self::default();
        match shape {
            Shape::Line { points, .. } => {
                for piece in points.split(|point| is_missing(point)) {
                    match piece {
                        [] => {}
                        [lone] => drawn.dots.push(place(lone)),
                        _ => drawn.lines.push(piece.iter().map(place).collect()),
                    }
                }
            }
            Shape::Band(entries) => {
                let edges =
                    |&[at, low, high]: &[f64; 3]| [share(x, at), share(y, low), share(y, high)];
                let pieces = entries.split(|entry| is_missing(entry)).filter(|all| all.len() > 1);
                let area = |piece: &[_]| (piece.iter().map(edges).collect(), Self::BAND_OPACITY);
                drawn.areas = pieces.map(area).collect();
            }
            Shape::Bars(bins) => {
                for run in bins.split(|bin| bin[2] <= 0.0).filter(|run| !run.is_empty()) {
                    let tops = run.iter().flat_map(|&[from, to, top]| [[from, top], [to, top]]);
                    let tops: Vec<_> = tops.map(|at| place(&at)).collect();
                    let area = tops.iter().map(|&[at, top]| [at, 0.0, top]).collect();
                    drawn.areas.push((area, Self::BARS_OPACITY));
                    let [first, last] = [tops[0], tops[tops.len() - 1]].map(|[at, _]| [at, 0.0]);
                    drawn.lines.push([&[first], &tops[..], &[last]].concat());
                }
            }
            Shape::Rule { axis: 0, value, .. } => {
                drawn.lines.push([0.0, 1.0].map(|end| [share(x, *value), end]).into())
            }
            Shape::Rule { value, .. } => {
                drawn.lines.push([0.0, 1.0].map(|end| [end, share(y, *value)]).into())
            }
            Shape::Outline(edges) => {
                drawn.lines = edges.iter().map(|edge| edge.iter().map(place).collect()).collect()
            }
            Shape::Blocks(blocks) => {
                for [[left, low], [right, high]] in blocks.iter().map(|it| it.each_ref().map(place))
                {
                    drawn.areas.push((vec![[left, low, high], [right, low, high]], 1.0));
                }
            }
            Shape::Tint(cells) => {
                for (corners, value) in cells {
                    let [[left, low], [right, high]] = corners.each_ref().map(place);
                    let [low, high] = if low.is_nan() { [0.0, 1.0] } else { [low, high] };
                    let area = vec![[left, low, high], [right, low, high]];
                    drawn.areas.push((area, 0.25 * f64::from(*value)));
                }
            }
            Shape::Cloud { points, .. } | Shape::Dots(points) => {
                drawn.dots = points.iter().map(place).collect()
            }
            Shape::Cross(at) => drawn.dots.push(place(at)),
            Shape::Image(..) | Shape::Picture(_) | Shape::Swatch => {}
        }
        drawn
    }
}
