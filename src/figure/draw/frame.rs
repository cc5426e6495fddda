//! A panel fitted to a size: its ticks, labels and colour bar, and the room that they take.

use image::RgbImage;

use super::canvas::{Anchor, Area, Canvas};
use super::layers;
use super::legend::Inside;
use super::text::{self, DIGIT_HEIGHT, LABEL_PT, LEADING, SMALL_PT};
use super::ticks::{self, Tick};
use crate::Result;
use crate::plot::{Axis, INK, Panel, Spacing};

const LINE_PT: f64 = 0.5;
const TICK_PT: f64 = 2.5;
const GAP_PT: f64 = 2.5;
const BAR_PT: f64 = 5.0;
const BAR_GAP_PT: f64 = 3.0;
const LABEL_LINE_PT: f64 = LEADING * LABEL_PT;
const NUMBER_PT: f64 = DIGIT_HEIGHT * SMALL_PT;

/// The panels that share an edge with one, and so may share its labels.
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    pub left: Option<&'a Panel>,
    pub above: Option<&'a Panel>,
    pub below: Option<&'a Panel>,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Margins {
    pub left: f64,
    pub top: f64,
    pub bottom: f64,
}

/// What is written along one side.
#[derive(Default)]
struct Side {
    ticks: Vec<Tick>,
    label: Vec<String>,
    /// The room that the numbers take, away from the frame.
    numbers_pt: f64,
}

pub struct PlotArea<'a> {
    panel: &'a Panel,
    y: Axis,
    inside: Inside<'a>,
    bottom: Side,
    left: Side,
    top: Option<Side>,
    has_bar: bool,
    /// A map's ticks point outwards, where they can be seen.
    outward_pt: f64,
}

impl Side {
    fn of(
        axis: &Axis,
        length: f64,
        is_vertical: bool,
        [has_numbers, has_label]: [bool; 2],
    ) -> Self {
        let mut ticks = ticks::choose(axis, length, is_vertical);
        ticks.iter_mut().filter(|_| !has_numbers).for_each(|tick| tick.label.clear());
        let size =
            |tick: &Tick| if is_vertical { text::width(&tick.label, SMALL_PT) } else { NUMBER_PT };
        let numbered = ticks.iter().filter(|tick| !tick.label.is_empty());
        let numbers_pt = numbered.map(|tick| GAP_PT + size(tick)).fold(0.0, f64::max);
        let label = if has_label { axis.label.as_str() } else { "" };
        Self { ticks, label: text::wrapped(label, LABEL_PT, length, 3), numbers_pt }
    }

    fn thickness(&self) -> f64 {
        let lines = self.label.len() as f64;
        self.numbers_pt + lines * LABEL_LINE_PT + lines.min(1.0) * GAP_PT
    }

    /// Along the top (`away` is −1) or the bottom (+1) of `frame`, from the height `edge` outwards.
    fn write_across(&self, canvas: &mut Canvas, frame: Area, edge: f64, away: f64) {
        let baseline = edge + away * GAP_PT + if away > 0.0 { NUMBER_PT } else { 0.0 };
        for tick in self.ticks.iter().filter(|tick| !tick.label.is_empty()) {
            canvas.text(
                &tick.label,
                [frame.at([tick.share, 0.0])[0], baseline],
                SMALL_PT,
                Anchor::Middle,
            );
        }
        let top =
            if away > 0.0 { edge + self.numbers_pt + GAP_PT } else { edge - self.thickness() };
        for (row, line) in self.label.iter().enumerate() {
            let baseline = top + (row as f64 + 0.78) * LABEL_LINE_PT;
            canvas.text(line, [frame.at([0.5, 0.0])[0], baseline], LABEL_PT, Anchor::Middle);
        }
    }
}

impl<'a> PlotArea<'a> {
    pub fn fit(panel: &'a Panel, size @ [width, height]: [f64; 2], beside: Neighbours<'a>) -> Self {
        let (inside, y) = Inside::place(panel, size);
        let same_x = beside.below.map(|below| [below.x == panel.x, below.x.label == panel.x.label]);
        let same_y = beside
            .left
            .map(|left| [left.is_map() && left.y == panel.y, left.y.label == panel.y.label]);
        let [x_parts, y_parts] =
            [same_x, same_y].map(|same| same.unwrap_or_default().map(|same| !same));

        let repeats =
            |above: &Panel| above.top == panel.top && above.colour_bar() == panel.colour_bar();
        let is_repeat = beside.above.is_some_and(repeats);
        let bar = panel.colour_bar().filter(|_| !is_repeat).map(|(label, scale)| {
            Axis::new(label, scale.limits.map(f64::from)).spaced(Spacing::Stretched(scale.stretch))
        });
        let label = |panel: &'a Panel| panel.colour_bar().map(|bar| bar.0);
        let is_named_above =
            bar.is_some() && beside.above.is_some_and(|it| label(it) == label(panel));
        let top = bar.as_ref().or(panel.top.as_ref());
        Self {
            panel,
            bottom: Side::of(&panel.x, width, false, x_parts),
            left: Side::of(&y, height, true, y_parts),
            top: top.map(|axis| {
                Side::of(axis, width, false, [!is_repeat, !is_repeat && !is_named_above])
            }),
            has_bar: bar.is_some(),
            outward_pt: if panel.is_map() { TICK_PT } else { 0.0 },
            y,
            inside,
        }
    }

    fn bar_room(&self) -> f64 {
        if self.has_bar { BAR_GAP_PT + BAR_PT + TICK_PT } else { 0.0 }
    }

    pub fn margins(&self) -> Margins {
        let room = |side: &Side| {
            if side.thickness() > 0.0 { side.thickness() + self.outward_pt } else { 0.0 }
        };
        let top = self.top.as_ref().map_or(0.0, Side::thickness) + self.bar_room();
        Margins { left: room(&self.left), top, bottom: room(&self.bottom) }
    }

    /// The y label starts `left_pt` from the frame, so that those of a column line up.
    pub fn draw(&self, canvas: &mut Canvas, frame: Area, left_pt: f64) -> Result<()> {
        let axes = [&self.panel.x, &self.y];
        canvas.clipped(frame, |canvas| {
            self.panel.layers.iter().try_for_each(|layer| layers::draw(canvas, layer, axes, frame))
        })?;
        self.inside.draw(canvas, frame);
        canvas.stroke(&[frame.corners()], INK, LINE_PT);
        self.draw_ticks(canvas, frame);

        self.bottom.write_across(canvas, frame, frame.bottom() + self.outward_pt, 1.0);
        if let Some(top) = &self.top {
            top.write_across(canvas, frame, frame.top - self.bar_room(), -1.0);
        }
        for tick in self.left.ticks.iter().filter(|tick| !tick.label.is_empty()) {
            let [x, y] = frame.at([0.0, tick.share]);
            let at = [x - self.outward_pt - GAP_PT, y + NUMBER_PT / 2.0];
            canvas.text(&tick.label, at, SMALL_PT, Anchor::End);
        }
        for (row, line) in self.left.label.iter().enumerate() {
            let baseline = frame.left - left_pt + (row as f64 + 0.78) * LABEL_LINE_PT;
            canvas.text(line, [baseline, frame.at([0.0, 0.5])[1]], LABEL_PT, Anchor::Upright);
        }
        let Some((_, scale)) = self.panel.colour_bar().filter(|_| self.has_bar) else {
            return Ok(());
        };
        let bar = Area { top: frame.top - BAR_GAP_PT - BAR_PT, height: BAR_PT, ..frame };
        canvas.image(
            &RgbImage::from_fn(256, 1, |x, _| scale.colour_at(x as f32 / 255.0).0.into()),
            bar,
        )?;
        canvas.stroke(&[bar.corners()], INK, LINE_PT);
        Ok(())
    }

    fn draw_ticks(&self, canvas: &mut Canvas, frame: Area) {
        let mut marks = Vec::new();
        let mut mark = |side: &Side, start: &dyn Fn(f64) -> [f64; 2], [dx, dy]: [f64; 2]| {
            let starts = side.ticks.iter().map(|tick| start(tick.share));
            marks.extend(starts.map(|[x, y]| [[x, y], [x + dx * TICK_PT, y + dy * TICK_PT]]));
        };
        let inward = if self.panel.is_map() { -1.0 } else { 1.0 };
        mark(&self.bottom, &|share| frame.at([share, 0.0]), [0.0, -inward]);
        mark(&self.left, &|share| frame.at([0.0, share]), [inward, 0.0]);
        if let Some(top) = self.top.as_ref().filter(|_| self.has_bar) {
            let edge = frame.top - BAR_GAP_PT - BAR_PT;
            mark(top, &|share| [frame.at([share, 1.0])[0], edge], [0.0, -1.0]);
        } else if !self.panel.is_map() {
            mark(
                self.top.as_ref().unwrap_or(&self.bottom),
                &|share| frame.at([share, 1.0]),
                [0.0, 1.0],
            );
            mark(&self.left, &|share| frame.at([1.0, share]), [-1.0, 0.0]);
        }
        canvas.stroke(&marks, INK, LINE_PT);
    }
}
