//! One event in the gallery: its close-up, its curve and its chief measures.

use eframe::egui::text::{LayoutJob, TextWrapping};
use eframe::egui::{
    Align2, Button, Color32, Id, Rect, Role, Sense, Shape, StrokeKind, Ui, WidgetInfo, vec2,
};

use super::document::{Action, Document};
use crate::app::kit::{theme, widgets};
use crate::data::Pixel;
use crate::rare::survey::{Card, Entry, Order};
use crate::rare::{Quantity, Verdict, chance_text};

pub const LEAST_WIDTH: f32 = 240.0;
pub const HEIGHT: f32 = 156.0;
const ROW: f32 = 21.0;
const BUTTON_WIDTH: f32 = 24.0;

pub fn show(ui: &mut Ui, rect: Rect, document: &Document, event: usize) -> Option<Action> {
    let (entry, rect) = (&document.survey.events[event], rect.shrink(3.0));
    let (name, is_current) = (document.survey.name_of(entry), document.current == Some(event));
    let response = ui.interact(rect, Id::unique(("card", event)), Sense::CLICK);
    response.widget_info(|| {
        WidgetInfo::selected(
            Role::Button,
            true,
            is_current,
            format!("Event {} of {name}", entry.number),
        )
    });
    let (painter, visuals) = (ui.painter(), ui.visuals());
    painter.rect_filled(rect, 5, visuals.faint_bg_color);
    if is_current {
        painter.rect_stroke(rect, 5, (1.5, theme::ACCENT), StrokeKind::Inside);
    }
    let (title, rest) = rect.shrink2(vec2(7.0, 3.0)).split_top_bottom_at_y(rect.top() + 2.0 + ROW);
    let (middle, foot) = rest.split_top_bottom_at_y(rest.bottom() - ROW - 2.0);
    let (square, chart) = middle.split_left_right_at_x(middle.left() + middle.height());
    let colour = theme::family(entry.family.unwrap_or(0));
    let rank = write(ui, title, &format!("{}  ", event + 1), visuals.strong_text_color());
    write(
        ui,
        title.with_min_x(rank.right()),
        &ending_of(name, title.right() - rank.right()),
        visuals.weak_text_color(),
    );
    if let Some((card, texture)) = document.cards.found(event) {
        if let Some(texture) = texture {
            widgets::paint_texture(ui, texture, square, Color32::WHITE);
            painter.circle_stroke(
                square.center(),
                0.16 * square.width(),
                (1.0, theme::CONTOUR.gamma_multiply(0.7)),
            );
        }
        curves(ui, chart.with_min_x(chart.left() + 6.0), card, theme::legible(visuals, colour));
    }
    let (words, buttons) = foot.split_left_right_at_x(foot.right() - 3.0 * BUTTON_WIDTH);
    write(ui, words, &caption(document, entry), visuals.text_color());
    if document.verdict(event) == Some(Verdict::Artefact) {
        painter.rect_filled(middle, 0, visuals.faint_bg_color.gamma_multiply(0.7));
    }
    let is_pointed_at =
        ui.rect_contains_pointer(rect) && ui.input(|input| input.pointer.delta() != vec2(0.0, 0.0));
    let pointed = (is_pointed_at && !is_current).then_some(Action::Point(event));
    let opened = response.on_hover_text("Open it in its run (Enter)").clicked();
    controls(ui, buttons, document, event)
        .or(opened.then_some(Action::Open(Some(event))))
        .or(pointed)
}

/// The current event has all three, and any other only its mark.
fn controls(ui: &mut Ui, row: Rect, document: &Document, event: usize) -> Option<Action> {
    let (verdict, mut chosen) = (document.verdict(event), None);
    let all = [
        ("≈", "Find similar", "S", None),
        ("✕", "Artefact", "X", Some(Verdict::Artefact)),
        ("★", "Interesting", "I", Some(Verdict::Interesting)),
    ];
    for (nth, (sign, name, key, mark)) in all.into_iter().enumerate() {
        let rect = Rect::from_min_size(
            row.min + vec2(nth as f32 * BUTTON_WIDTH, 2.0),
            vec2(BUTTON_WIDTH - 2.0, ROW),
        );
        let is_set = mark.is_some() && mark == verdict;
        if document.current == Some(event) {
            let button = ui.place(rect, Button::new(sign).small().selected(is_set));
            let action =
                mark.map_or(Action::FindSimilar(Some(event)), |it| Action::Mark(Some(event), it));
            let is_clicked =
                button.accessible_name(name).on_hover_text(format!("{name} ({key})")).clicked();
            chosen = chosen.or(is_clicked.then_some(action));
        } else if is_set {
            let colour = theme::legible(ui.visuals(), theme::ACCENT);
            ui.painter().text(
                rect.center(),
                Align2::CENTER_CENTER,
                sign,
                Default::default(),
                colour,
            );
        }
    }
    chosen
}

/// Names differ most at their ends.
fn ending_of(name: &str, width: f32) -> String {
    let cut = name.chars().count().saturating_sub((width / 6.9) as usize);
    if cut == 0 {
        name.to_owned()
    } else {
        format!("…{}", String::from_iter(name.chars().skip(cut + 1)))
    }
}

fn write(ui: &Ui, rect: Rect, text: &str, colour: Color32) -> Rect {
    let mut job = LayoutJob::simple_singleline(text.to_owned(), theme::small_font(), colour);
    job.wrap = TextWrapping::truncate_at_width(rect.width());
    let galley = ui.painter().layout_job(job);
    let place = Align2::LEFT_CENTER.anchor_size(rect.left_center(), galley.size());
    ui.painter().galley(place.min, galley, colour);
    place
}

/// The event's over the usual pixel's, on one scale.
fn curves(ui: &Ui, rect: Rect, card: &Card, colour: Color32) {
    ui.painter().rect_filled(rect, 3, ui.visuals().extreme_bg_color);
    let [low, high] = [f32::min, f32::max]
        .map(|end| card.curve.iter().chain(&card.usual).copied().fold(f32::NAN, end));
    for (values, stroke) in
        [(&card.usual, (1.0, ui.visuals().weak_text_color())), (&card.curve, (1.5, colour))]
    {
        let point = |(at, value): (usize, &f32)| {
            let along = (at as f32 + 0.5) / values.len() as f32;
            rect.shrink(5.0).lerp_inside([along, (high - value) / (high - low)])
        };
        let points =
            Vec::from_iter(values.iter().enumerate().map(point).filter(|it| it.is_finite()));
        let dots = points.iter().filter(|_| points.len() < 4);
        ui.painter().extend(dots.map(|&point| Shape::circle_filled(point, 2.5, stroke.1)));
        ui.painter().add(Shape::line(points, stroke));
    }
}

fn measure(entry: &Entry, quantity: Quantity) -> Option<String> {
    let value = widgets::measured(quantity, entry.get(quantity)?);
    Some(
        format!("{} {value} {}", quantity.title(), quantity.fixed_unit().unwrap_or_default())
            .trim()
            .to_owned(),
    )
}

/// What the list is ordered by.
fn caption(document: &Document, entry: &Entry) -> String {
    let ordered = match document.query.order {
        Order::By(quantity) => measure(entry, quantity),
        Order::Time => entry.utc().map(|utc| utc.strftime("%Y-%m-%d %H:%M:%S").to_string()),
        Order::Surprise | Order::Like(_) => None,
    };
    let flags = if entry.flags.is_empty() {
        String::new()
    } else {
        format!(", {}", entry.flags.replace(' ', ", ").replace('_', " "))
    };
    ordered.unwrap_or_else(|| widgets::counted(entry.pixels, "pixel") + &flags)
}

/// All that is known of it, for the status bar.
pub fn about(document: &Document, event: usize) -> String {
    let entry @ Entry { number, pixel: Pixel { t, y, x }, chance, note, .. } =
        &document.survey.events[event];
    let place = format!("{}: event {number} at {x},{y},{t}", document.survey.name_of(entry));
    let facts = [
        Some(place),
        Some(format!("Chance {}", chance_text(*chance))),
        Some(note.clone()).filter(|note| !note.is_empty()),
        entry.family.map(|family| format!("Family {}", family + 1)),
    ];
    let measures = Quantity::MEASURED.map(|quantity| measure(entry, quantity));
    Vec::from_iter(facts.into_iter().chain(measures).flatten()).join("  ·  ")
}
