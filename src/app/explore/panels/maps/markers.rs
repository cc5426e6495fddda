//! What is drawn over a map: pins, rings round events, and the user's rectangles and path.

use eframe::egui::{Color32, Painter, Rect, Shape, Stroke, StrokeKind, Ui, Vec2, vec2};

use crate::app::explore::document::{Document, List, OpenRun};
use crate::app::kit::image_frame::Placement;
use crate::app::kit::theme;
use crate::data::Pixel;
use crate::plot::maps::{Ranges, Sheet};
use crate::plot::{DRAWN, Plot};

const SHADOW: Color32 = Color32::from_black_alpha(150);

pub fn paint(ui: &Ui, placement: Placement, document: &Document) {
    let Document { view, scanner, .. } = document;
    let (painter, sheet) = (ui.painter_at(placement.visible()), Sheet::of(&document.source().cube));
    for (part, name) in scanner.form.parts.iter().zip(["Scan", "Learn"]) {
        let columns = if sheet.is_stare { part.area.frames } else { part.area.x };
        if let Some((x, y)) = columns.zip(part.area.y) {
            let ranges = [x, y].map(|[first, last]| first..last + 1);
            rectangle(&painter, placement, &ranges, (name, Color32::WHITE));
        }
    }
    view.region
        .iter()
        .for_each(|region| rectangle(&painter, placement, region, ("Mean", DRAWN.into())));
    if view.pixel_plot == Plot::Cut {
        path(&painter, placement, &view.path);
    }
    pixels(&painter, placement, sheet, document);
}

/// With a dot at its start.
pub fn path(painter: &Painter, placement: Placement, corners: &[[usize; 2]]) {
    let points = Vec::from_iter(
        corners.iter().map(|&[x, y]| placement.screen_from_px(vec2(x as f32, y as f32))),
    );
    for (width, colour) in [(3.5, SHADOW), (1.5, DRAWN.into())] {
        painter.add(Shape::line(points.clone(), (width, colour)));
        points.first().map(|&start| painter.circle_filled(start, width / 2.0 + 2.5, colour));
    }
}

fn rectangle(
    painter: &Painter,
    placement: Placement,
    [x, y]: &Ranges,
    (name, colour): (&str, Color32),
) {
    let corner =
        |x: usize, y: usize| placement.screen_from_px(vec2(x as f32, y as f32) - Vec2::splat(0.5));
    let rect = Rect::from_two_pos(corner(x.start, y.start), corner(x.end, y.end));
    for stroke in [(3.0, SHADOW), (1.0, colour)] {
        painter.rect_stroke(rect, 0, stroke, StrokeKind::Middle);
    }
    let label = painter.layout_no_wrap(name.to_owned(), theme::small_font(), Color32::WHITE);
    let room = Rect::from_min_size(rect.left_top() + vec2(4.0, 3.0), label.size());
    if rect.contains_rect(room) {
        painter.rect_filled(room.expand(1.5), 2, SHADOW);
        painter.galley(room.min, label, Color32::WHITE);
    }
}

fn pixels(
    painter: &Painter,
    placement: Placement,
    sheet: Sheet,
    Document { view, hovered, open, .. }: &Document,
) {
    let half_pixel = placement.points_per_px() / 2.0;
    let place =
        |pixel: Pixel| placement.screen_from_px(sheet.spot(pixel).map(|at| at as f32).into());
    let shadow = Stroke::new(4.0, SHADOW);
    if let Some(OpenRun { results, triage, .. }) = open {
        let frames = sheet.frames(results.frame_for(view.plane.t));
        let ring = |pixels: &mut dyn Iterator<Item = Pixel>, radius, stroke| {
            for pixel in pixels.filter(|pixel| frames.contains(&pixel.t)).take(500) {
                painter.circle_stroke(place(pixel), radius, shadow);
                painter.circle_stroke(place(pixel), radius, stroke);
            }
        };
        if let Some(family) = triage.family {
            let events = results.shown().tail.events.iter();
            let mut peaks =
                events.filter(|it| it.families & (1 << family) != 0).map(|it| it.peak.pixel);
            ring(
                &mut peaks,
                3.0 * half_pixel.min_elem() + 4.5,
                Stroke::new(1.5, theme::family(family)),
            );
        }
        let similar = triage.similar.get().filter(|_| view.list == List::Similar);
        let mut similar = similar.into_iter().flatten().map(|&(pixel, _)| pixel);
        ring(&mut similar, 1.4 * half_pixel.min_elem() + 2.5, Stroke::new(1.2, Color32::WHITE));
    }
    let pins = view.pins.iter().map(|pin| (pin.pixel, theme::pin(pin.slot)));
    for (pixel, colour) in pins.chain(hovered.map(|pixel| (pixel, Color32::WHITE))) {
        for stroke in [shadow, Stroke::new(2.0, colour)] {
            for arm in [Vec2::UP, Vec2::DOWN, Vec2::LEFT, Vec2::RIGHT] {
                let end =
                    |reach| place(pixel).round() + arm * (half_pixel.round() + Vec2::splat(reach));
                painter.line_segment([4.0, 12.0].map(end), stroke);
            }
        }
    }
}
