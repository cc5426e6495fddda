//! Lays a figure's description out on a page, as SVG.

mod canvas;
mod frame;
mod grid;
mod layers;
mod legend;
mod text;
mod ticks;

use self::canvas::{Canvas, escaped};
use self::grid::Grid;
pub use self::text::FONTS;
pub use self::ticks::choose as ticks;
use super::{Figure, Width};
use crate::Result;

const PT_PER_MM: f64 = 72.0 / 25.4;
/// A slide is laid out smaller and enlarged, which makes 8 pt type 13 pt.
const SLIDE_ZOOM: f64 = 1.625;
/// Leaves a journal's page room for a caption.
const MOST_HEIGHT_MM: f64 = 215.0;
const EDGE_PT: f64 = 1.5;
const RIGHT_EDGE_PT: f64 = ticks::OVERHANG_PT + 0.5;
const BLOCK_GAP_PT: f64 = 7.0;

pub struct Page<'a> {
    grids: Vec<Grid<'a>>,
    width_pt: f64,
    pub height_pt: f64,
}

impl<'a> Page<'a> {
    pub fn of(figure: &'a Figure) -> Self {
        let width_pt = figure.width.millimetres() * PT_PER_MM;
        let (width_pt, most) = match figure.width {
            Width::Slide => (width_pt / SLIDE_ZOOM, width_pt / SLIDE_ZOOM * 9.0 / 16.0),
            _ => (width_pt, (MOST_HEIGHT_MM * PT_PER_MM).min(2.2 * width_pt)),
        };
        let most = figure.fixed_height_pt.unwrap_or(most);
        let fit = |block, body| Grid::fit(block, width_pt - EDGE_PT - RIGHT_EDGE_PT, body);
        let height = |grids: &[Grid]| {
            let blocks: f64 = grids.iter().map(|grid| grid.height() + BLOCK_GAP_PT).sum();
            blocks - BLOCK_GAP_PT + 2.0 * EDGE_PT
        };
        let mut grids: Vec<_> = figure.blocks.iter().map(|block| fit(block, most)).collect();
        // Smaller frames can need more lines of labels, so it may take another round.
        for _ in 0..3 {
            let (excess, bodies) = (height(&grids) - most, grids.iter().map(|grid| grid.body_pt));
            if excess > 0.01 {
                let share = 1.0 - excess / bodies.clone().sum::<f64>();
                grids = figure
                    .blocks
                    .iter()
                    .zip(bodies)
                    .map(|(block, body)| fit(block, body * share))
                    .collect();
            }
        }
        Self { height_pt: figure.fixed_height_pt.unwrap_or(height(&grids)), grids, width_pt }
    }

    pub fn size_mm(&self, width: Width) -> [f64; 2] {
        [1.0, self.height_pt / self.width_pt].map(|share| share * width.millimetres())
    }
}

pub fn svg(figure: &Figure) -> Result<String> {
    let (page, mut canvas, mut top) = (Page::of(figure), Canvas::default(), EDGE_PT);
    for grid in &page.grids {
        grid.draw(&mut canvas, [EDGE_PT, top])?;
        top += grid.height() + BLOCK_GAP_PT;
    }
    let ([width_mm, height_mm], Page { width_pt, height_pt, .. }) =
        (page.size_mm(figure.width), page);
    let (family, provenance, elements) =
        (text::FAMILY, escaped(&figure.provenance), canvas.elements);
    Ok(format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width_mm}mm" height="{height_mm:.3}mm" viewBox="0 0 {width_pt:.3} {height_pt:.3}" font-family="{family}, Verdana, sans-serif" stroke-linejoin="round">
<desc>{provenance}</desc>
<rect width="100%" height="100%" fill="white"/>
{elements}</svg>
"#
    ))
}
