//! Each shape, in a frame and as a legend's sample.

use image::RgbImage;

use super::canvas::{Area, Canvas, WHITE};
use crate::Result;
use crate::look::Rgb;
use crate::plot::{Axis, Geometry, INK, Layer, Point, Shape};

const RULE_PT: f64 = 0.6;
const DOT_PT: f64 = 1.5;

pub fn draw(canvas: &mut Canvas, layer: &Layer, axes: [&Axis; 2], frame: Area) -> Result<()> {
    let (Geometry { areas, lines, dots }, colour) =
        (Geometry::of(&layer.shape, axes), layer.colour);
    for (edges, opacity) in areas {
        let upper = edges.iter().rev().map(|&[x, _, high]| [x, high]);
        let around = edges.iter().map(|&[x, low, _]| [x, low]).chain(upper);
        canvas.fill(&[Vec::from_iter(around.map(|at| frame.at(at)))], colour, opacity);
    }
    let place = |points: &Vec<Point>| Vec::from_iter(points.iter().map(|&at| frame.at(at)));
    let (lines, dots) = (Vec::from_iter(lines.iter().map(place)), place(&dots));
    match &layer.shape {
        Shape::Image(grid, scale) => {
            let [width, height] = grid.size.map(|side| side as u32);
            let pixel = |x, y| match grid.values[(y * width + x) as usize] {
                value if value.is_nan() => colour.0.into(),
                value => scale.colour_at(scale.position(value)).0.into(),
            };
            canvas.image(&RgbImage::from_fn(width, height, pixel), frame)?;
        }
        Shape::Picture(pixels) => canvas.image(pixels, frame)?,
        Shape::Line { width_pt, .. } => {
            canvas.stroke(&lines, colour, *width_pt);
            dots.into_iter().for_each(|lone| canvas.dot(lone, *width_pt, colour));
        }
        Shape::Rule { dashed, .. } => rule(canvas, &lines, colour, *dashed),
        Shape::Bars(_) | Shape::Outline(_) => canvas.stroke(&lines, colour, RULE_PT),
        Shape::Cloud { is_faint, .. } => cloud(canvas, dots.into_iter(), colour, *is_faint),
        Shape::Cross(_) => cross(canvas, dots[0], colour),
        Shape::Dots(_) => dots.into_iter().for_each(|at| canvas.dot(at, DOT_PT, colour)),
        Shape::Band(_) | Shape::Tint(_) | Shape::Blocks(_) | Shape::Swatch => {}
    }
    Ok(())
}

pub fn draw_sample(canvas: &mut Canvas, layer: &Layer, area: Area) {
    let (colour, middle) = (layer.colour, area.at([0.5, 0.5]));
    let across = [area.at([0.0, 0.5]), area.at([1.0, 0.5])];
    match layer.shape {
        Shape::Line { width_pt, .. } => canvas.stroke(&[across], colour, width_pt),
        Shape::Rule { dashed, .. } => rule(canvas, &[across.into()], colour, dashed),
        Shape::Band(_) => canvas.fill(&[area.corners()], colour, Geometry::BAND_OPACITY),
        Shape::Image(..) | Shape::Picture(_) | Shape::Blocks(_) | Shape::Swatch => {
            canvas.fill(&[area.corners()], colour, 1.0)
        }
        Shape::Bars(_) | Shape::Tint(_) => {
            canvas.fill(&[area.corners()], colour, Geometry::BARS_OPACITY);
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

fn rule(canvas: &mut Canvas, lines: &[Vec<Point>], colour: Rgb, dashed: bool) {
    if dashed {
        canvas.dashes(lines, colour, RULE_PT);
    } else {
        canvas.stroke(lines, colour, if colour == INK { 1.0 } else { RULE_PT });
    }
}

/// Open in the middle, to leave its pixel in view, and edged to show on any ground.
fn cross(canvas: &mut Canvas, [x, y]: Point, colour: Rgb) {
    let arms = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]
        .map(|[dx, dy]| [3.2, 5.5].map(|reach| [x + dx * reach, y + dy * reach]));
    canvas.stroke(&arms, WHITE, 1.9);
    canvas.stroke(&arms, colour, 1.3);
}
