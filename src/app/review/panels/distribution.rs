//! The inspected cell, among the same cell of other frames.

use eframe::egui::{Ui, vec2};

use crate::app::kit::{plot, widgets};
use crate::app::review::document::{Browser, Images};
use crate::plot::{Legend, cell_distribution};
use crate::screen::{CellDistribution, Screening};

const PLOT_HEIGHT: f32 = 124.0;

pub fn distribution(ui: &mut Ui, screening: &Screening, browser: &Browser, images: &Images) {
    let (cells, size) = (images.cells(browser.current), vec2(ui.available_width(), PLOT_HEIGHT));
    let Some(((cells, cell), distribution)) =
        cells.zip(browser.cell).zip(images.distribution(browser))
    else {
        widgets::section(ui, "Cell");
        let text = match cells {
            _ if !screening.model().method().judges_cells() => {
                "This method judges whole frames. For cells, choose Auto or the Anomalyzer under Method."
            }
            None if browser.current.is_some_and(|id| images.previews.get(id).is_some()) => {
                "This frame has no cells to inspect. Choose another."
            }
            _ => "Click a cell of the frame to compare it with the same cell in other frames.",
        };
        let (_, rect) = ui.allocate_space(size);
        return widgets::placeholder(ui, rect, text);
    };
    let (row, column) = (cell / cells.grid.side + 1, cell % cells.grid.side + 1);
    widgets::section(ui, &format!("Cell in row {row}, column {column}"));
    ui.spacing_mut().item_spacing.y = 2.0;
    let what = distribution.check.map_or("Score", |check| check.name());
    ui.label(format!("{what} {:.2}", cells.values[cell]));
    let panel = cell_distribution(distribution);
    plot::legend(ui, &panel, &[Legend::Below], |_| {});
    let (_, rect) = ui.allocate_space(size);
    widgets::inside(ui, rect, |ui| plot::show(ui, "Distribution of the cell", &panel));
    ui.advance_cursor_after_rect(rect);
    let CellDistribution { normal, anomalous, value, bounds: [low, high], .. } = distribution;
    let [value, low, high] = [value, low, high].map(|&number| widgets::number(number.into()));
    widgets::note(ui, &format!("This frame: {value}. Bounds: {low} to {high}"));
    widgets::note(ui, &format!("{} normal and {} anomalous frames", normal.len(), anomalous.len()));
}
