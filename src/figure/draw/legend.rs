//! Legends and panel letters, placed where they hide nothing.

use super::canvas::{Anchor, Area, Canvas, WHITE};
use super::layers;
use super::text::{self, DIGIT_HEIGHT, LABEL_PT, SMALL_PT};
use crate::plot::{Axis, Geometry, Layer, Legend, Panel, Point, Shape};

const ROW_PT: f64 = 9.5;
const SAMPLE_PT: f64 = 11.0;
const INDENT_PT: f64 = SAMPLE_PT + 3.0;
/// From the frame, past its ticks.
const INSET_PT: f64 = 4.5;

/// Lines of text, some led by a sample of their layer, placed from a top left corner.
#[derive(Default)]
pub struct Entries<'a> {
    placed: Vec<(Point, String, Option<&'a Layer>)>,
    pub size: [f64; 2],
}

impl<'a> Entries<'a> {
    /// Side by side as far as `room` allows, or else one to a row.
    pub fn of(layers: &[&'a Layer], room: f64, side_by_side: bool) -> Self {
        let (mut entries, mut x) = (Self::default(), f64::INFINITY);
        for layer in layers {
            for (index, line) in
                text::wrapped(&layer.name, SMALL_PT, room - INDENT_PT, 3).into_iter().enumerate()
            {
                let width = INDENT_PT + text::width(&line, SMALL_PT);
                if !side_by_side || index > 0 || x + width > room {
                    (x, entries.size[1]) = (0.0, entries.size[1] + ROW_PT);
                }
                entries.placed.push((
                    [x, entries.size[1] - ROW_PT],
                    line,
                    (index == 0).then_some(*layer),
                ));
                entries.size[0] = entries.size[0].max(x + width);
                x += width + 9.0;
            }
        }
        entries
    }

    pub fn draw(&self, canvas: &mut Canvas, [left, top]: Point) {
        for ([x, y], line, layer) in &self.placed {
            let (x, middle) = (left + x, top + y + ROW_PT / 2.0);
            let sample = Area { left: x, top: middle - 2.5, width: SAMPLE_PT, height: 5.0 };
            layer.inspect(|layer| layers::draw_sample(canvas, layer, sample));
            let baseline = middle + DIGIT_HEIGHT * SMALL_PT / 2.0;
            canvas.text(line, [x + INDENT_PT, baseline], SMALL_PT, Anchor::Start);
        }
    }
}

/// The text inside a frame, placed from the frame's top left corner.
pub struct Inside<'a> {
    letter: String,
    tag: String,
    heading: Area,
    entries: Entries<'a>,
    legend: Area,
}

impl<'a> Inside<'a> {
    /// Also returns the y axis, with headroom added if the text needs it.
    pub fn place(panel: &'a Panel, [width, height]: [f64; 2]) -> (Self, Axis) {
        let room = width - 2.0 * INSET_PT;
        let letter = panel.letter.map(|letter| format!("{letter}) ")).unwrap_or_default();
        let letter_width = text::width(&letter, LABEL_PT);
        let tag = text::elided(&panel.tag, SMALL_PT, room - letter_width);
        let heading_width = text::width(&tag, SMALL_PT)
            + if tag.is_empty() { text::width(letter.trim(), LABEL_PT) } else { letter_width };
        let heading =
            Area { left: INSET_PT, top: INSET_PT - 1.0, width: heading_width, height: ROW_PT };
        let listed: Vec<_> =
            panel.layers.iter().filter(|layer| layer.legend == Legend::Inside).collect();

        let under_heading = if heading.width > 0.0 { heading.bottom() } else { heading.top };
        let mut options = Vec::new();
        for side_by_side in [false, true] {
            let [w, h] = Entries::of(&listed, room, side_by_side).size;
            let (right, bottom) = (width - INSET_PT - w, height - heading.top - h);
            let is_beside = right > heading.right() + 4.0 || heading.width == 0.0;
            let top = if is_beside { heading.top } else { heading.bottom() };
            let corners =
                [[right, top], [INSET_PT, bottom], [right, bottom], [INSET_PT, under_heading]];
            let areas = corners.map(|[left, top]| Area { left, top, width: w, height: h });
            let below_heading = |area: &Area| area.top >= top;
            options
                .extend(areas.into_iter().filter(below_heading).map(|area| (side_by_side, area)));
        }
        let (mut y, mut chosen) = (panel.y.clone(), None);
        for headroom in (0..=30).map(|step| 0.05 * f64::from(step)).filter(|_| !panel.is_map()) {
            y.ends[1] = panel.y.value_at(1.0 + headroom);
            let is_free = |area: Area| !touches(panel, &y, [width, height], area);
            chosen = options.iter().find(|(_, area)| is_free(*area)).filter(|_| is_free(heading));
            if chosen.is_some() {
                break;
            }
        }
        let (side_by_side, legend) = *chosen.unwrap_or(&options[0]);
        let entries = Entries::of(&listed, room, side_by_side);
        (Self { letter, tag, heading, entries, legend }, y)
    }

    pub fn draw(&self, canvas: &mut Canvas, frame: Area) {
        let on_page =
            |area: Area| Area { left: frame.left + area.left, top: frame.top + area.top, ..area };
        let (heading, legend) = (on_page(self.heading), on_page(self.legend));
        for area in [heading, legend].into_iter().filter(|area| area.width > 0.0) {
            let ground = Area { left: area.left - 1.5, width: area.width + 3.0, ..area };
            canvas.fill(&[ground.corners()], WHITE, 1.0);
        }
        let baseline = heading.bottom() - 2.2;
        let after_letter = heading.left + text::width(&self.letter, LABEL_PT);
        for (words, x, size) in
            [(&self.letter, heading.left, LABEL_PT), (&self.tag, after_letter, SMALL_PT)]
        {
            if !words.is_empty() {
                canvas.text(words.trim(), [x, baseline], size, Anchor::Start);
            }
        }
        self.entries.draw(canvas, [legend.left, legend.top]);
    }
}

/// Whether anything plotted comes near an area of a frame of this size.
fn touches(panel: &Panel, y: &Axis, [width, height]: [f64; 2], area: Area) -> bool {
    if area.width == 0.0 {
        return false;
    }
    let (left, right) = (area.left - 2.0, area.right() + 2.0);
    let place = |point: &Point| [point[0] * width, (1.0 - point[1]) * height];
    let reaches = |a: f64, b: f64| a.min(b) <= area.bottom() + 1.0 && a.max(b) >= area.top - 1.0;
    panel.layers.iter().any(|layer| {
        let crosses = |pair: &[Point]| {
            let ([x0, y0], [x1, y1]) = (place(&pair[0]), place(&pair[1]));
            if x0.max(x1) < left || x0.min(x1) > right {
                return false;
            }
            let at = |x: f64| y0 + (y1 - y0) * (x.clamp(left, right) - x0) / (x1 - x0);
            let (from, to) = if x0 == x1 { (y0, y1) } else { (at(x0), at(x1)) };
            let is_filled = matches!(layer.shape, Shape::Bars(_));
            reaches(from.min(to), if is_filled { height } else { from.max(to) })
        };
        let Geometry { areas, mut lines, dots } = Geometry::of(&layer.shape, [&panel.x, y]);
        for (edges, _) in &areas {
            lines.extend([1, 2].map(|edge| edges.iter().map(|at| [at[0], at[edge]]).collect()));
        }
        // What is as tall as the frame can't be avoided.
        let is_upright = matches!(layer.shape, Shape::Rule { axis: 0, .. } | Shape::Tint(_));
        let mut pairs = lines.iter().flat_map(|line| line.windows(2));
        !is_upright && (pairs.any(crosses) || dots.iter().any(|&dot| crosses(&[dot; 2])))
    })
}
