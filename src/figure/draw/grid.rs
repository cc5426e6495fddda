//! A block's panels sized to fill the width of the page.

use super::canvas::{Anchor, Area, Canvas};
use super::frame::{Margins, Neighbours, PlotArea};
use super::legend::Entries;
use super::text::{self, LEADING, SMALL_PT};
use super::ticks::OVERHANG_PT;
use crate::Result;
use crate::figure::block::Block;
use crate::plot::{Legend, Panel};

/// Between frames, besides their margins. It leaves room for two overhanging labels.
const GAP_PT: f64 = 8.0;
/// A page grows rather than squeeze its panels below this.
const LEAST_FRAME_PT: f64 = 46.0;

pub struct Grid<'a> {
    block: &'a Block,
    width: f64,
    /// For each panel of each column.
    margins: Vec<Vec<Margins>>,
    frames: Vec<Vec<(PlotArea<'a>, Area)>>,
    /// From the top of the first frames to the bottom of the last.
    pub body_pt: f64,
    legend: Entries<'a>,
    caption: Vec<String>,
}

impl<'a> Grid<'a> {
    /// With its panels at their own shapes, unless that makes the body taller than `most_body_pt`.
    pub fn fit(block: &'a Block, width: f64, most_body_pt: f64) -> Self {
        let layers = block.panels().flat_map(|panel| &panel.layers);
        let listed: Vec<_> = layers.filter(|layer| layer.legend == Legend::Below).collect();
        let mut grid = Self {
            block,
            width,
            margins: block
                .columns
                .iter()
                .map(|column| vec![Margins::default(); column.len()])
                .collect(),
            frames: Vec::new(),
            body_pt: 0.0,
            legend: Entries::of(&listed, width, true),
            caption: text::wrapped(&block.caption, SMALL_PT, width, 4),
        };
        // Margins depend on the sizes and the sizes on the margins. They only grow, so this settles.
        for _ in 0..12 {
            grid.place_frames(most_body_pt);
            let before = grid.margins.clone();
            for (margins, (frame, _)) in
                grid.margins.iter_mut().flatten().zip(grid.frames.iter().flatten())
            {
                let Margins { left, top, bottom } = frame.margins();
                *margins = Margins {
                    left: left.max(margins.left),
                    top: top.max(margins.top),
                    bottom: bottom.max(margins.bottom),
                };
            }
            if grid.margins == before {
                break;
            }
        }
        grid
    }

    /// Whether the columns are the rows of one table, of which the last may be short.
    fn is_table(&self) -> bool {
        let columns = &self.block.columns;
        columns.is_sorted_by(|left, right| left.len() >= right.len())
            && self.block.panels().all(|panel| !panel.is_map())
    }

    /// How many panels a column has room for.
    fn rows(&self, column: usize) -> usize {
        self.block.columns[if self.is_table() { 0 } else { column }].len()
    }

    /// The columns whose rows line up with this one's.
    fn aligned(&self, column: usize) -> impl Iterator<Item = &Vec<Margins>> {
        let alike =
            (0..self.margins.len()).filter(move |&other| self.rows(other) == self.rows(column));
        alike.map(|other| &self.margins[other])
    }

    fn gap_below(&self, column: usize, row: usize) -> f64 {
        let between =
            |margins: &Vec<Margins>| Some(margins.get(row)?.bottom + margins.get(row + 1)?.top);
        GAP_PT - 2.0 + self.aligned(column).filter_map(between).fold(0.0, f64::max)
    }

    fn left_pt(&self, column: usize) -> f64 {
        self.margins[column].iter().map(|margins| margins.left).fold(0.0, f64::max)
    }

    fn top_pt(&self) -> f64 {
        self.margins.iter().map(|column| column[0].top).fold(OVERHANG_PT, f64::max)
    }

    fn bottom_pt(&self) -> f64 {
        self.margins.iter().filter_map(|column| Some(column.last()?.bottom)).fold(0.0, f64::max)
    }

    fn place_frames(&mut self, most_body_pt: f64) {
        let columns = &self.block.columns;
        let each = || 0..columns.len();
        let gaps = |c: usize| (0..self.rows(c) - 1).map(|row| self.gap_below(c, row)).sum::<f64>();
        let room = self.width - each().map(|c| self.left_pt(c) + GAP_PT).sum::<f64>() + GAP_PT;
        // A column's width is (body − gaps) × slope.
        let slope = |c: usize| 1.0 / (self.rows(c) as f64 * columns[c][0].aspect);
        let filling = (room + each().map(|c| gaps(c) * slope(c)).sum::<f64>())
            / each().map(slope).sum::<f64>();
        let least =
            each().map(|c| gaps(c) + self.rows(c) as f64 * LEAST_FRAME_PT).fold(0.0, f64::max);
        let is_map = |c: &usize| columns[*c][0].is_map();
        let has_plots = !each().all(|c| is_map(&c));
        let body = if has_plots {
            filling.min(most_body_pt).max(least)
        } else {
            filling.min(most_body_pt.max(least))
        };

        let own_width = |c: usize| (body - gaps(c)) * slope(c);
        // Where the least height would leave the plots no room, the maps give up their true shape.
        let maps: f64 = each().filter(is_map).map(own_width).sum();
        let squeeze = if has_plots && maps > 0.7 * room { 0.7 * room / maps } else { 1.0 };
        let (spare, plots) = (room - maps * squeeze, each().filter(|c| !is_map(c)).count());
        let mut left = if has_plots { 0.0 } else { spare / 2.0 };
        let mut frames = Vec::new();
        for (c, column) in columns.iter().enumerate() {
            left += self.left_pt(c);
            let width = if is_map(&c) { own_width(c) * squeeze } else { spare / plots as f64 };
            let (height, mut top) = ((body - gaps(c)) / self.rows(c) as f64, self.top_pt());
            let lined_up = c.checked_sub(1).filter(|&other| self.rows(other) == self.rows(c));
            let place = |(row, panel): (usize, &'a Panel)| {
                let beside = Neighbours {
                    left: lined_up.and_then(|other| columns[other].get(row)),
                    above: row.checked_sub(1).map(|row| &column[row]),
                    below: column.get(row + 1),
                };
                let area = Area { left, top, width, height };
                top += height + self.gap_below(c, row);
                (PlotArea::fit(panel, [width, height], beside), area)
            };
            frames.push(column.iter().enumerate().map(place).collect());
            left += width + GAP_PT;
        }
        (self.frames, self.body_pt) = (frames, body);
    }

    fn legend_top(&self) -> f64 {
        let gap = if self.legend.size[1] > 0.0 || !self.caption.is_empty() { 3.0 } else { 0.0 };
        self.top_pt() + self.body_pt + self.bottom_pt() + gap
    }

    pub fn height(&self) -> f64 {
        self.legend_top() + self.legend.size[1] + self.caption.len() as f64 * LEADING * SMALL_PT
    }

    pub fn draw(&self, canvas: &mut Canvas, [left, top]: [f64; 2]) -> Result<()> {
        for (column, frames) in self.frames.iter().enumerate() {
            for (frame, area) in frames {
                let on_page = Area { left: left + area.left, top: top + area.top, ..*area };
                frame.draw(canvas, on_page, self.left_pt(column))?;
            }
        }
        // Centred under the frames, as far as the page allows.
        let start = |width: f64| {
            left + ((self.width + self.left_pt(0) - width) / 2.0).min(self.width - width)
        };
        let top = top + self.legend_top();
        self.legend.draw(canvas, [start(self.legend.size[0]), top]);
        for (row, line) in self.caption.iter().enumerate() {
            let baseline = top + self.legend.size[1] + (row as f64 + 0.8) * LEADING * SMALL_PT;
            canvas.text(line, [left + self.width / 2.0, baseline], SMALL_PT, Anchor::Middle);
        }
        Ok(())
    }
}
