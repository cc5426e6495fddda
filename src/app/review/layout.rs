//! Puts the Review view's panels in place, over the status line.

use std::time::Duration;

use eframe::egui::{CentralPanel, Frame, Label, Margin, Panel, ScrollArea, Ui};

use super::{Action, Review};
use crate::app::command::Commands;
use crate::app::widgets::{self, inside};

const GAP: f32 = 12.0;
const TIMELINE_HEIGHT: f32 = 148.0;
const EVALUATION_HEIGHT: f32 = 228.0;
const LEAST_GRID_WIDTH: f32 = 216.0;

impl Review {
    pub fn show(&self, ui: &mut Ui, commands: &mut Commands) {
        let frame = Frame::new().fill(ui.visuals().panel_fill);
        let frame = frame.inner_margin(Margin::symmetric(12, 6));
        Panel::bottom("review status").frame(frame).show(ui, |ui| self.status(ui));
        let mut side = |panel: Panel, width, contents: fn(&Self, &mut Ui, &mut Commands)| {
            panel.frame(frame).resizable(false).exact_size(width).show(ui, |ui| {
                ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| contents(self, ui, commands))
            });
        };
        side(Panel::left("controls"), 236.0, Self::controls);
        side(Panel::right("inspector"), 252.0, Self::inspector);
        let timeline = Panel::bottom("timeline").frame(frame).resizable(false);
        let height = if self.shows_evaluation { EVALUATION_HEIGHT } else { TIMELINE_HEIGHT };
        timeline.exact_size(height).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            if self.shows_evaluation {
                self.evaluation(ui, commands)
            } else {
                self.timeline(ui, commands)
            }
        });
        CentralPanel::default().frame(frame).show(ui, |ui| {
            let mut grid = ui.max_rect();
            if self.shows_large {
                let side = (grid.height() - super::viewer::TITLE_HEIGHT)
                    .min(grid.width() - LEAST_GRID_WIDTH - GAP);
                let large = grid.with_min_x(grid.right() - side);
                inside(ui, large, |ui| self.viewer(ui, commands));
                grid.max.x = large.left() - GAP;
            }
            inside(ui, grid, |ui| self.grid(ui, commands));
        });
        if self.is_loading() {
            ui.ctx().request_repaint_after(Duration::from_millis(4));
        }
    }

    /// Starts the title row of the bottom panel.
    pub(super) fn tabs(&self, ui: &mut Ui, commands: &mut Commands) {
        for (is_evaluation, name, help) in [
            (false, "Score over time", "The listed frames by site and time"),
            (true, "Evaluation", "How well each method judges labelled frames that are new to it"),
        ] {
            let tab = ui.selectable_label(self.shows_evaluation == is_evaluation, name);
            let clicked = tab.on_hover_text(help).clicked();
            commands.extend(clicked.then_some(Action::ShowEvaluation(is_evaluation).into()));
        }
    }

    fn status(&self, ui: &mut Ui) {
        let mut facts = Vec::new();
        if let Some(frame) = self.frame() {
            facts.push(frame.file.clone());
            facts.extend(frame.facts.as_ref().ok().map(|facts| facts.kind.to_string()));
            let original = frame.duplicate_of.and_then(|id| self.screening.frame(id));
            facts.extend(original.map(|original| format!("a duplicate of {}", original.file)));
        }
        ui.horizontal(|ui| {
            widgets::at_right(ui, |ui| {
                let hint = "A key labels the frame and shows the next. Press ? for the keys.";
                ui.weak(if self.last_done.is_empty() { hint } else { &self.last_done });
                widgets::at_left(ui, |ui| ui.add(Label::new(facts.join("   ·   ")).truncate()));
            });
        });
    }
}
