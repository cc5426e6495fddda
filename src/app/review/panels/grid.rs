//! The thumbnails of the listed frames. Only those in sight are laid out or fetched.

use eframe::egui::{
    Align2, Color32, FontId, Id, Rect, Response, Role, Sense, StrokeKind, Ui, WidgetInfo, vec2,
};

use super::inspector::LABELS;
use super::viewer::{ViewerAction, finding};
use crate::app::kit::tiles::Tiles;
use crate::app::kit::{Emit, theme, widgets};
use crate::app::review::document::{BrowseAction, Browser, Choice, Images, Step};
use crate::screen::{Class, Frame, Label, Order, Screening};

const LEAST_TILE_WIDTH: f32 = 96.0;
const CAPTION_HEIGHT: f32 = 17.0;

pub fn grid<Out>(
    ui: &mut Ui,
    screening: &Screening,
    browser: &Browser,
    images: &Images,
    out: &mut Out,
) where
    Out: Emit<Step> + Emit<BrowseAction> + Emit<ViewerAction>,
{
    let (listed, place) = (browser.listed(), browser.place());
    ui.horizontal(|ui| {
        ui.strong("Frames");
        ui.weak(match (browser.selection.len(), place) {
            (0 | 1, Some(place)) => format!("{} of {}", place + 1, listed.len()),
            (0 | 1, None) => listed.len().to_string(),
            (selected, _) => format!("{selected} of {} selected", listed.len()),
        });
    });
    if listed.is_empty() {
        let text = match (browser.choices(), screening.frames()) {
            (None, _) => "Listing…",
            (_, []) => "No image has been read yet. Click “Read new files”.",
            _ => "No frame passes these filters. Click “Clear the filters” to see them all.",
        };
        return widgets::fill_with(ui, text);
    }
    let tiles = Tiles {
        name: "grid",
        count: listed.len(),
        least_width: LEAST_TILE_WIDTH,
        height: |width| width + CAPTION_HEIGHT,
        followed: place.map(|place| (place, Id::unique(browser.current))),
    };
    let visible = tiles.show(ui, |ui, place, rect| {
        let Some(frame) = screening.frame(listed[place]) else { return };
        let tile = paint_tile(ui, rect, screening, frame, browser, images);
        let choice = match ui.input(|input| input.modifiers) {
            held if held.shift => Choice::Extend,
            held if held.command => Choice::Toggle,
            _ => Choice::Only,
        };
        out.when(tile.clicked(), Step::Choose(frame.id, choice));
        out.when(tile.double_clicked(), ViewerAction::Show);
    });
    out.when(browser.visible != visible, BrowseAction::Scrolled(visible.0, visible.1));
}

fn paint_tile(
    ui: &Ui,
    rect: Rect,
    screening: &Screening,
    frame: &Frame,
    browser: &Browser,
    images: &Images,
) -> Response {
    let (painter, visuals) = (ui.painter(), ui.visuals());
    let is_current = browser.current == Some(frame.id);
    let is_chosen = is_current || browser.selection.contains(&frame.id);
    let response = ui.interact(rect, Id::unique(("tile", frame.id)), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, is_chosen, &frame.file));
    if is_chosen || response.hovered() {
        let hovered = visuals.widgets.inactive.bg_fill;
        let fill = if is_chosen { visuals.selection.bg_fill } else { hovered };
        painter.rect_filled(rect.shrink(1.0), 4, fill);
    }
    if is_current {
        painter.rect_stroke(rect.shrink(1.0), 4, (1.5, theme::ACCENT), StrokeKind::Inside);
    }
    let inner = rect.shrink(4.0);
    let (square, caption) = inner.split_top_bottom_at_y(inner.bottom() - CAPTION_HEIGHT);
    painter.rect_filled(square, 0, Color32::BLACK);
    let write = |place, anchor, text: &str, colour| {
        painter.text(place, anchor, text, theme::small_font(), colour);
    };
    match images.thumbnails.get(frame.id) {
        Some(Ok(Some(texture))) => {
            let tint = Color32::from_gray(if frame.is_absent { 140 } else { 255 });
            widgets::paint_texture(ui, texture, square, tint);
        }
        Some(_) => write(square.center(), Align2::CENTER_CENTER, "No picture", Color32::GRAY),
        None => {}
    }
    if frame.is_absent {
        write(square.min + vec2(3.0, 1.0), Align2::LEFT_TOP, "Absent", Color32::WHITE);
    }

    let caption = caption.shrink2(vec2(2.0, 0.0)).translate(vec2(0.0, 1.0));
    let score = match browser.query.order {
        Order::BestQuality => frame.quality().map(|quality| format!("q {quality:.2}")),
        _ => screening.score(frame).map(|score| format!("{score:.2}")),
    };
    let score = score.unwrap_or("–".to_owned());
    let colour = theme::verdict(visuals, screening.verdict(frame));
    write(caption.left_center(), Align2::LEFT_CENTER, &score, colour);
    if let Some(label) = &frame.label {
        let text =
            painter.layout_no_wrap(badge(label).into(), FontId::proportional(10.0), Color32::BLACK);
        let place = Align2::RIGHT_CENTER.anchor_size(caption.right_center(), text.size());
        painter.rect_filled(place.expand2(vec2(2.5, 1.0)), 3, theme::class(label.class));
        painter.galley(place.min, text, Color32::BLACK);
    }
    response.on_hover_text(format!("{}\n{}", frame.name(), finding(screening, frame)))
}

/// A label in one short word.
fn badge(label: &Label) -> &'static str {
    let is_named =
        |known: &&(_, Class, &str, _, _)| (known.1, known.2) == (label.class, &label.kind);
    let fallback = if label.class == Class::Anomalous { "Anomalous" } else { label.class.name() };
    LABELS.iter().find(is_named).map_or(fallback, |known| known.4)
}
