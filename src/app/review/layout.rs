//! Puts the Review view's panels in place over the status line, and gives each what it needs.

use std::time::Duration;

use eframe::egui::{CentralPanel, Label, Panel, ScrollArea, Ui};

use super::Action;
use super::document::Document;
use super::panels::{self, Bottom, TITLE_HEIGHT, Viewer};
use crate::app::kit::widgets::{self, inside};

const GAP: f32 = 12.0;
const LEAST_GRID_WIDTH: f32 = 216.0;

pub fn show(
    ui: &mut Ui,
    document: &Document,
    viewer: &mut Viewer,
    bottom: &mut Bottom,
) -> Vec<Action> {
    let (Document { ledger, browser, images, .. }, mut actions) = (document, Vec::new());
    let (screening, tally, out) = (ledger.screening(), document.tally(), &mut actions);
    let padded = widgets::padded(ui);
    Panel::bottom("review status").frame(padded).show(ui, |ui| status(ui, document));
    let mut side = |panel: Panel, width, contents: &mut dyn FnMut(&mut Ui)| {
        let panel = panel.frame(padded).resizable(false).exact_size(width);
        panel.show(ui, |ui| ScrollArea::vertical().auto_shrink(false).show(ui, contents));
    };
    side(Panel::left("controls"), 236.0, &mut |ui| {
        panels::folder(ui, ledger, &tally, &browser.query, out);
        panels::model(ui, ledger, &tally, &browser.query, out);
        out.extend(panels::filters(ui, browser, &tally).map(Action::Browse));
    });
    side(Panel::right("inspector"), 252.0, &mut |ui| {
        panels::inspector(ui, document, out);
        panels::distribution(ui, screening, browser, images);
    });
    let panel = Panel::bottom("timeline").frame(padded).resizable(false);
    panel.exact_size(bottom.height(document)).show(ui, |ui| bottom.show(ui, document, out));
    CentralPanel::default().frame(padded).show(ui, |ui| {
        let mut grid = ui.max_rect();
        if !viewer.is_hidden {
            let side = (grid.height() - TITLE_HEIGHT).min(grid.width() - LEAST_GRID_WIDTH - GAP);
            let large = grid.with_min_x(grid.right() - side);
            inside(ui, large, |ui| viewer.show(ui, screening, browser, images, out));
            grid.max.x = large.left() - GAP;
        }
        inside(ui, grid, |ui| panels::grid(ui, screening, browser, images, out));
    });
    if document.is_loading() {
        ui.ctx().request_repaint_after(Duration::from_millis(4));
    }
    actions
}

fn status(ui: &mut Ui, document: &Document) {
    let (mut facts, done) = (Vec::new(), &document.ledger.last_done);
    if let Some(frame) = document.frame() {
        facts.push(frame.file.clone());
        facts.extend(frame.facts.as_ref().ok().map(|facts| facts.kind.to_string()));
        let original = frame.duplicate_of.and_then(|id| document.ledger.screening().frame(id));
        facts.extend(original.map(|original| format!("a duplicate of {}", original.file)));
    }
    ui.horizontal(|ui| {
        widgets::at_right(ui, |ui| {
            let hint = "A key labels the frame and shows the next. Press ? for the keys.";
            ui.weak(if done.is_empty() { hint } else { done });
            widgets::at_left(ui, |ui| ui.add(Label::new(facts.join("   ·   ")).truncate()));
        });
    });
}
