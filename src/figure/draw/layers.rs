//! Each shape, in a frame and as a legend's sample.

use super::canvas::{Area, Canvas, WHITE};
use crate::Result;
use crate::figure::axis::Axis;
use crate::figure::panel::{INK, Layer, Point, Shape};
use crate::look::Rgb;

const BAND_OPACITY: f64 = 0.2;
const BARS_OPACITY: f64 = 0.35;
const RULE_PT: f64 = 0.6;
const DOT_PT: f64 = 1.5;

fn is_missing(values: &[f64]) -> bool {
    values.iter().any(|value| !value.is_finite())
}

pub fn draw(canvas: &mut Canvas, layer: &Layer, [x, y]: [&Axis; 2], frame: Area) -> Result<()> {
    // What lies far outside the frame is clipped anyway, and must not overflow a viewer's numbers.
    let place =
        |at: &Point| frame.at([x.share(at[0]), y.share(at[1])].map(|s| s.clamp(-50.0, 50.0)));
    let colour = layer.colour;
    match &layer.shape {
        Shape::Image { pixels, .. } => canvas.image(pixels, frame)?,
        Shape::Line { points, width_pt } => {
            let pieces = points.split(|point| is_missing(point));
            let pieces: Vec<Vec<_>> =
                pieces.map(|piece| piece.iter().map(place).collect()).collect();
            canvas.stroke(&pieces, colour, *width_pt);
            for lone in pieces.iter().filter(|piece| piece.len() == 1) {
                canvas.dot(lone[0], *width_pt, colour);
            }
        }
        Shape::Band(entries) => {
            let polygon = |piece: &[[f64; 3]]| -> Vec<_> {
                let upper = piece.iter().rev().map(|entry| place(&[entry[0], entry[2]]));
                piece.iter().map(|entry| place(&[entry[0], entry[1]])).chain(upper).collect()
            };
            let polygons: Vec<_> = entries.split(|entry| is_missing(entry)).map(polygon).collect();
            canvas.fill(&polygons, colour, BAND_OPACITY);
        }
        Shape::Bars(bins) => {
            let skyline = |run: &[[f64; 3]]| -> Vec<_> {
                let tops =
                    run.iter().flat_map(|&[from, to, height]| [[from, height], [to, height]]);
                let foot = |at: f64| [[at, y.ends[0]]].into_iter();
                foot(run[0][0])
                    .chain(tops)
                    .chain(foot(run[run.len() - 1][1]))
                    .map(|at| place(&at))
                    .collect()
            };
            let runs = bins.split(|bin| bin[2] <= 0.0).filter(|run| !run.is_empty());
            let skylines: Vec<_> = runs.map(skyline).collect();
            canvas.fill(&skylines, colour, BARS_OPACITY);
            canvas.stroke(&skylines, colour, RULE_PT);
        }
        Shape::Rule { axis, value, dashed } => {
            let ends = match axis {
                0 => y.ends.map(|end| place(&[*value, end])),
                _ => x.ends.map(|end| place(&[end, *value])),
            };
            rule(canvas, ends, colour, *dashed);
        }
        Shape::Outline(edges) => {
            let edges: Vec<_> = edges.iter().map(|edge| edge.each_ref().map(place)).collect();
            canvas.stroke(&edges, colour, RULE_PT);
        }
        Shape::Tint(cells) => {
            for &([[x0, y0], [x1, y1]], value) in cells {
                let corners = [[x0, y0], [x1, y0], [x1, y1], [x0, y1]].map(|at| place(&at));
                canvas.fill(&[corners], colour, 0.25 * f64::from(value));
            }
        }
        Shape::Cloud { points, is_faint } => {
            cloud(canvas, points.iter().map(place), colour, *is_faint)
        }
        Shape::Swatch => {}
        Shape::Cross(at) => cross(canvas, place(at), colour),
        Shape::Dots(points) => points.iter().for_each(|at| canvas.dot(place(at), DOT_PT, colour)),
    }
    Ok(())
}

pub fn draw_sample(canvas: &mut Canvas, layer: &Layer, area: Area) {
    let (colour, middle) = (layer.colour, area.at([0.5, 0.5]));
    let across = [area.at([0.0, 0.5]), area.at([1.0, 0.5])];
    match layer.shape {
        Shape::Line { width_pt, .. } => canvas.stroke(&[across], colour, width_pt),
        Shape::Rule { dashed, .. } => rule(canvas, across, colour, dashed),
        Shape::Band(_) => canvas.fill(&[area.corners()], colour, BAND_OPACITY),
        Shape::Image { .. } | Shape::Swatch => canvas.fill(&[area.corners()], colour, 1.0),
        Shape::Bars(_) | Shape::Tint(_) => {
            canvas.fill(&[area.corners()], colour, BARS_OPACITY);
            canvas.stroke(&[area.corners()], colour, RULE_PT);
        }
        Shape::Outline(_) => canvas.stroke(&[area.corners()], colour, 1.0),
        Shape::Cross(_) => cross(canvas, middle, colour),
        Shape::Cloud { .. } => cloud(canvas, [middle].into_iter(), colour, false),
        Shape::Dots(_) => canvas.dot(middle, DOT_PT, colour),
    }
}

fn cloud(canvas: &mut Canvas, points: impl Iterator<Item = Point>, colour: Rgb, is_faint: bool) {
    let (reach, opacity) = if is_faint { (0.6, 0.6) } else { (1.4, 1.0) };
    let diamond = |[x, y]: Point| [[x - reach, y], [x, y - reach], [x + reach, y], [x, y + reach]];
    canvas.fill(&points.map(diamond).collect::<Vec<_>>(), colour, opacity);
}

fn rule(canvas: &mut Canvas, ends: [Point; 2], colour: Rgb, dashed: bool) {
    if dashed {
        canvas.dashes(&[ends], colour, RULE_PT);
    } else {
        canvas.stroke(&[ends], colour, if colour == INK { 1.0 } else { RULE_PT });
    }
}

/// Open in the middle, to leave its pixel in view, and edged to show on any ground.
fn cross(canvas: &mut Canvas, [x, y]: Point, colour: Rgb) {
    let arms = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]
        .map(|[dx, dy]| [3.2, 5.5].map(|reach| [x + dx * reach, y + dy * reach]));
    canvas.stroke(&arms, WHITE, 1.9);
    canvas.stroke(&arms, colour, 1.3);
}
