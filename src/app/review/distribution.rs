//! One cell's values in normal frames, drawn upwards, and in anomalous ones, drawn downwards.

use eframe::egui::{Color32, RichText, Stroke, Ui, vec2};
use egui_plot::{AxisHints, Bar, BarChart, LineStyle, VLine};

use super::Review;
use crate::app::{theme, widgets};
use crate::screen::{CellDistribution, Verdict};

const BINS: usize = 24;
const PLOT_HEIGHT: f32 = 130.0;

impl Review {
    pub(super) fn cell_distribution(&self, ui: &mut Ui) {
        let cells = self.current.and_then(|id| self.previews.found(id)?.cells.as_ref());
        let is_asked_for = |&(id, cell, _): &_| Some((id, cell)) == self.current.zip(self.cell);
        let is_fresh =
            self.distribution.key().is_some_and(|key| key.as_ref().is_some_and(is_asked_for));
        let distribution = self.distribution.get().and_then(Option::as_ref).filter(|_| is_fresh);
        let Some(((cells, cell), distribution)) = cells.zip(self.cell).zip(distribution) else {
            widgets::section(ui, "Cell");
            let text = match cells {
                _ if !self.screening.model().method().judges_cells() => {
                    "This method judges whole frames. For cells, choose Auto or the Anomalyzer under Method."
                }
                None if self.current.is_some_and(|id| self.previews.get(id).is_some()) => {
                    "This frame has no cells to inspect. Choose another."
                }
                _ => "Click a cell of the frame to compare it with the same cell in other frames.",
            };
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), PLOT_HEIGHT));
            return widgets::placeholder(ui, rect, text);
        };
        let (row, column) = (cell / cells.grid.side + 1, cell % cells.grid.side + 1);
        widgets::section(ui, &format!("Cell in row {row}, column {column}"));
        let CellDistribution { quantity, value, bounds, from_labels, check, .. } = distribution;
        let what = check.map_or("Score", |check| check.name());
        ui.spacing_mut().item_spacing.y = 2.0;
        ui.label(format!("{what} {:.2}", cells.values[cell]));
        plot(ui, distribution);
        let [value, low, high] = [*value, bounds[0], bounds[1]].map(|n| widgets::number(n.into()));
        let by = if *from_labels { "labelled" } else { "judged" };
        let class = |verdict: Verdict, sign, values: &[f32]| {
            let text = format!("{sign} {} {by} {}", values.len(), verdict.name());
            (text, theme::verdict(ui.visuals(), verdict))
        };
        for (text, colour) in [
            class(Verdict::Normal, "▲", &distribution.normal),
            class(Verdict::Anomalous, "▼", &distribution.anomalous),
            (format!("┃ {quantity} here: {value}"), marker_colour(ui)),
            (format!("┆ Bounds: {low} to {high}"), ui.visuals().weak_text_color()),
        ] {
            ui.label(RichText::new(text).small().color(colour));
        }
    }
}

fn marker_colour(ui: &Ui) -> Color32 {
    theme::legible(ui.visuals(), theme::CONTOUR)
}

fn plot(ui: &mut Ui, distribution: &CellDistribution) {
    let CellDistribution { normal, anomalous, value, bounds, .. } = distribution;
    let all = || normal.iter().chain(anomalous).chain(bounds).chain([value]).map(|&n| f64::from(n));
    let (low, high) = (all().fold(f64::MAX, f64::min), all().fold(f64::MIN, f64::max));
    let width = ((high - low) / BINS as f64).max(1e-6);
    // Each class is scaled to its own fullest bin, and by the root, so that single frames show.
    let bars = |values: &[f32], direction: f64, colour| {
        let mut counts = [0.0_f64; BINS];
        for &value in values {
            counts[(((f64::from(value) - low) / width) as usize).min(BINS - 1)] += 1.0;
        }
        let most = counts.iter().copied().fold(1.0, f64::max);
        let bars = (0..BINS).filter(|&bin| counts[bin] > 0.0).map(|bin| {
            let bar =
                Bar::new(low + (bin as f64 + 0.5) * width, direction * (counts[bin] / most).sqrt());
            bar.width(0.9 * width).fill(colour).stroke(Stroke::NONE)
        });
        BarChart::new("", bars.collect()).allow_hover(false)
    };
    let (ink, marker) = (ui.visuals().text_color(), marker_colour(ui));
    let shown = widgets::still_plot("cell")
        .height(PLOT_HEIGHT)
        .show_axes([true, false])
        .custom_x_axes(vec![widgets::axis(ui, AxisHints::new_x())])
        .include_x(low - width)
        .include_x(high + width)
        .include_y(-1.0)
        .include_y(1.0)
        .show(ui, |plot| {
            plot.bar_chart(bars(normal, 1.0, theme::NORMAL));
            plot.bar_chart(bars(anomalous, -1.0, theme::ANOMALOUS));
            for &bound in bounds {
                plot.vline(VLine::new("", bound).color(ink).style(LineStyle::dashed_dense()));
            }
            plot.vline(VLine::new("", *value).color(marker).width(2.0));
        });
    shown.response.accessible_name("Distribution of the cell").on_hover_text("This cell in normal frames (up) and anomalous ones (down). The dashes bound what is normal.");
}
