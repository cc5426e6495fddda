//! Puts the Explore view's panels in place, and gives each what it needs.

use eframe::egui::{CentralPanel, Frame, Label, Margin, Panel, Rect, ScrollArea, Ui};

use super::Action;
use super::document::Document;
use super::panels::{self, Sliders};
use crate::app::kit::Emit;
use crate::app::kit::widgets::{self, inside};

const GAP: f32 = 12.0;
const SLIDER_ROW: f32 = 26.0;

pub fn show(ui: &mut Ui, document: &Document, sliders: &mut Sliders) -> Vec<Action> {
    let Document { observation, view, scanner, hovered, open, .. } = document;
    let (mut actions, open, scene) = (Vec::new(), open.as_ref(), &observation.scene);
    let (out, padded) = (&mut actions, widgets::padded(ui));
    let status = panels::status(observation, view, &scanner.form, *hovered, document.mapped());
    Panel::bottom("status").frame(padded).show(ui, |ui| ui.add(Label::new(status).truncate()));
    let side = |panel: Panel, width| panel.frame(padded).resizable(false).exact_size(width);
    side(Panel::left("data"), 244.0).show(ui, |ui| {
        if let Some(open) = open {
            let frame = Frame::new().inner_margin(Margin::symmetric(0, 6));
            let steps = |ui: &mut Ui| panels::next_steps(ui, scene, &open.checks, out);
            Panel::bottom("take away").frame(frame).show(ui, steps);
        }
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            match open.filter(|open| open.checks.shown.is_some()) {
                Some(open) => out.maybe(panels::compare(ui, &open.checks, &open.results.run)),
                None => panels::data(ui, &scene.source, scanner, open.map(|it| &it.results), out),
            }
        });
    });
    side(Panel::right("lists"), 248.0)
        .show(ui, |ui| panels::lists(ui, scene, view, (open, scanner.first_look()), out));
    CentralPanel::default().frame(padded).show(ui, |ui| {
        let all = ui.max_rect();
        let (top, rest) = all.split_top_bottom_at_y(all.top() + 0.56 * (all.height() - SLIDER_ROW));
        let (row, plots) = rest.split_top_bottom_at_y(rest.top() + SLIDER_ROW);
        ui.painter().hline(
            all.x_range().expand(GAP),
            row.bottom() + 1.0,
            ui.visuals().window_stroke,
        );
        panels::maps(ui, split(top, 0.5), document, out);
        let is_reading = observation.image.is_busy();
        inside(ui, row, |ui| sliders.show(ui, &scene.source.cube, view, is_reading, out));
        let [of_pixels, of_map] = split(plots.with_min_y(plots.top() + GAP / 2.0), 0.59);
        inside(ui, of_pixels, |ui| panels::pixel_plot(ui, document, out));
        inside(ui, of_map, |ui| panels::map_plot(ui, document, out));
    });
    actions
}

fn split(rect: Rect, share: f32) -> [Rect; 2] {
    let (left, right) = rect.split_left_right_at_fraction(share);
    [left.with_max_x(left.right() - GAP / 2.0), right.with_min_x(right.left() + GAP / 2.0)]
}
