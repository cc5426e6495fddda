//! The large view: the current frame with its flagged cells, and its verdict in words.

use std::sync::Arc;

use eframe::egui::{
    Align2, Color32, CursorIcon, Id, Label, Rect, Response, RichText, Role, Sense, StrokeKind, Ui,
    Vec2, WidgetInfo, vec2,
};

use crate::app::kit::image_frame::{Placement, Viewport};
use crate::app::kit::{Emit, theme, widgets};
use crate::app::review::document::{BrowseAction, Browser, Images, size_px};
use crate::render::{GreyLevels, OverlayPicture};
use crate::screen::{CellMap, Frame, Screening, Verdict};

pub const TITLE_HEIGHT: f32 = 47.0;

#[derive(Default)]
pub struct Viewer {
    pub is_hidden: bool,
    hides_cells: bool,
    viewport: Viewport,
}

#[derive(Clone, Copy)]
pub enum ViewerAction {
    Fit,
    ToggleCells,
    Toggle,
    Show,
}

impl Viewer {
    pub fn apply(&mut self, action: ViewerAction) {
        match action {
            ViewerAction::Fit => self.viewport = Viewport::default(),
            ViewerAction::ToggleCells => self.hides_cells ^= true,
            ViewerAction::Toggle => self.is_hidden ^= true,
            ViewerAction::Show => self.is_hidden = false,
        }
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        screening: &Screening,
        browser: &Browser,
        images: &Images,
        out: &mut impl Emit<BrowseAction>,
    ) {
        let panel = ui.max_rect().with_min_y(ui.max_rect().top() + TITLE_HEIGHT);
        let Some(frame) = browser.current.and_then(|id| screening.frame(id)) else {
            return widgets::placeholder(ui, ui.max_rect(), "Choose a frame to see it large.");
        };
        title(ui, screening, frame);
        let (preview, picture) = (images.previews.found(frame.id), images.pictures.get(frame.id));
        let Some(size_px) = size_px(frame) else {
            return widgets::placeholder(ui, panel, &finding(screening, frame));
        };
        ui.painter().rect_filled(panel, 0, Color32::BLACK);
        let full = picture.and_then(|picture| picture.as_ref().ok());
        let Some(grey) = full.or(preview.and_then(|preview| preview.thumbnail.as_ref())) else {
            return;
        };
        let (previous, says) = blink(ui, screening, browser, images).unzip();
        let previous = previous.flatten();
        let placement = self.viewport.place(panel, size_px, Some(1.0));
        let response =
            ui.interact(placement.visible(), Id::unique("frame"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Large view"));
        let cells = preview.and_then(|preview| preview.cells.as_ref());
        let overlay = OverlayPicture {
            id: response.id,
            image_rect: placement.image,
            grey: Arc::clone(previous.unwrap_or(grey)),
            size_px,
            cells: cells.filter(|_| !self.hides_cells && says.is_none()).cloned(),
            threshold: screening.thresholds().score,
            colour: theme::ANOMALOUS,
        };
        ui.painter().add(overlay.into_shape(panel));
        if let Some(cells) = cells {
            let pointed = point_at_cells(ui, &response, placement, cells, browser.cell);
            out.when(response.clicked(), BrowseAction::Inspect(pointed));
        }
        if let Some(says) = says {
            banner(ui, panel, says);
        } else if frame.is_absent {
            let text = "Its file is absent, so this is only the thumbnail. The frame keeps its \
                        label, and is on neither list.";
            banner(ui, panel, text.to_owned());
        } else if let Some(Err(error)) = picture {
            let remedy =
                "If the images have moved, open their new place into this screening folder.";
            banner(ui, panel, format!("This is only the thumbnail. {error}\n{remedy}"));
        } else if browser.is_stretched {
            banner(ui, panel, "The contrast is stretched. S puts it back.".to_owned());
        }
        let moved = self.viewport.moved(ui, &response, placement, true);
        let moved = response.double_clicked().then(Viewport::default).or(moved);
        if let Some(moved) = moved {
            self.viewport = moved;
            ui.ctx().request_repaint();
        }
    }
}

/// While it blinks: the previous frame's picture if it is that one's turn, and what is on show.
fn blink<'a>(
    ui: &Ui,
    screening: &Screening,
    browser: &Browser,
    images: &'a Images,
) -> Option<(Option<&'a Arc<GreyLevels>>, String)> {
    let Some(previous) = browser.blink()?.and_then(|id| screening.frame(id)) else {
        return Some((None, "Its site has no earlier frame to blink against. B stops.".to_owned()));
    };
    let is_its_turn = widgets::is_second_turn(ui);
    let thumbnail = || images.previews.found(previous.id)?.thumbnail.as_ref();
    let picture = images.pictures.found(previous.id).or_else(thumbnail).filter(|_| is_its_turn);
    let shown = if picture.is_some() { "Before" } else { "This frame" };
    Some((picture, format!("Blinking against {}. B stops.\n{shown}", previous.name())))
}

fn title(ui: &mut Ui, screening: &Screening, frame: &Frame) {
    let verdict = screening.verdict(frame);
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.horizontal(|ui| {
        let name = RichText::new(widgets::sentence(verdict.name()));
        ui.label(name.color(theme::verdict(ui.visuals(), verdict)).size(14.5));
        ui.weak(screening.score(frame).map(|s| format!("score {s:.3}")).unwrap_or_default());
        let time = frame.time.map(|time| time.strftime("%Y-%m-%d %H:%M UTC").to_string());
        let origin: Vec<_> = frame.site.clone().into_iter().chain(time).collect();
        widgets::at_right(ui, |ui| {
            ui.add(Label::new(RichText::new(origin.join(", ")).weak()).truncate())
        });
    });
    ui.horizontal(|ui| {
        widgets::at_right(ui, |ui| {
            if let Some(quality) = frame.quality() {
                ui.weak(format!("quality {quality:.2}"))
                    .on_hover_text("From 0 to 1, and higher is better. It ranks good frames too.");
            }
            widgets::at_left(ui, |ui| ui.add(Label::new(finding(screening, frame)).truncate()));
        });
    });
}

/// Why the frame has its verdict.
pub fn finding(screening: &Screening, frame: &Frame) -> String {
    match screening.verdict(frame) {
        Verdict::Normal if screening.model().method().counts_cells() => {
            "Too few cells lie outside their normal range".to_owned()
        }
        Verdict::Normal if !screening.model().method().judges_cells() => {
            "Its score is below the threshold".to_owned()
        }
        Verdict::Normal => "No fault above the threshold".to_owned(),
        _ => widgets::sentence(&screening.reason(frame)),
    }
}

/// Outlines the cell under the pointer and the one that is inspected, and returns the first.
fn point_at_cells(
    ui: &Ui,
    response: &Response,
    placement: Placement,
    cells: &CellMap,
    inspected: Option<usize>,
) -> Option<usize> {
    let (image, points_per_px) = (placement.image, placement.points_per_px());
    let pointed = response.hover_pos().map(|point| (point - image.min) / points_per_px);
    let pointed = pointed.and_then(|px| cells.grid.cell_at(px.into()));
    let pointed = pointed.filter(|&cell| !cells.values[cell].is_nan());
    let painter = ui.painter_at(response.rect);
    for (cell, stroke) in [(pointed, (1.0, Color32::WHITE)), (inspected, (2.0, theme::CONTOUR))] {
        let Some(corners) = cell.map(|cell| cells.grid.corners_px(cell)) else { continue };
        let [min, max] = corners.map(|px| image.min + Vec2::from(px) * points_per_px);
        painter.rect_stroke(Rect::from_min_max(min, max), 0, stroke, StrokeKind::Outside);
    }
    if pointed.is_some() && !response.dragged() {
        ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
    }
    pointed
}

fn banner(ui: &Ui, panel: Rect, text: String) {
    let painter = ui.painter();
    let text = painter.layout(text, theme::small_font(), Color32::WHITE, panel.width() - 16.0);
    let place = Align2::LEFT_BOTTOM.anchor_size(panel.left_bottom() + vec2(8.0, -6.0), text.size());
    painter.rect_filled(panel.with_min_y(place.top() - 6.0), 0, Color32::from_black_alpha(200));
    painter.galley(place.min, text, Color32::WHITE);
}
