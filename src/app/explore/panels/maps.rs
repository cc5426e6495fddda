//! The two maps, which share their pan, zoom and cursor.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use eframe::egui::{
    Color32, CursorIcon, Id, Label, Margin, Pos2, Rect, Response, RichText, Role, Sense, Stroke,
    StrokeKind, Ui, Vec2, WidgetInfo, vec2,
};

use super::display;
use crate::app::explore::document::{
    Check, Document, List, OpenRun, Picture, ScanForm, Toggle, View, ViewAction,
};
use crate::app::kit::image_frame::{Placement, Viewport};
use crate::app::kit::{Emit, plot, theme, widgets};
use crate::data::Pixel;
use crate::look::MapLook;
use crate::plot::maps::{self, LogP, MapLayer, ScaleKind};
use crate::rare::MAX_FAMILIES;
use crate::render::{Contour, MapPicture, Raster};

/// Room for the title, the axes and the colour bar.
const MARGIN: Margin = Margin { right: plot::COLOUR_BAR_WIDTH - 8, top: 28, ..plot::MARGIN };
/// The pointer takes a rare pixel this near, since one pixel is too small a target.
const SNAP_POINTS: f32 = 4.0;
const BRIGHT_CONTOUR: Color32 = Color32::from_rgb(0x6c, 0xe0, 0x4a);
const ABOUT_LOG_P: &str = "The logarithm of how likely each pixel's sample is, by a model of this observation. Only the order matters: the lowest are the rarest. A forest's score is minus its anomaly score instead.";
const BLINK_SECONDS: f64 = 0.5;

#[derive(Default)]
pub struct Maps {
    /// The columns and rows on the screen; `None` while all are.
    pub visible_px: Option<[Range<usize>; 2]>,
}

/// What one side shows.
#[derive(Clone, Copy)]
enum Side<'a> {
    Image,
    LogP,
    Check(&'a Check),
}

impl Maps {
    pub fn show(&mut self, ui: &mut Ui, rects: [Rect; 2], document: &Document) -> Vec<ViewAction> {
        let (open, mut left) = (document.open.as_ref(), Side::Image);
        if document.view.is_on(Toggle::Blink) && open.is_some() {
            let beats = ui.input(|input| input.time) / BLINK_SECONDS;
            let next = Duration::from_secs_f64((1.0 - beats.fract()) * BLINK_SECONDS);
            ui.ctx().request_repaint_after(next);
            left = if beats as u64 % 2 == 1 { Side::LogP } else { left };
        }
        let sides = match open.and_then(|open| open.checks.on_show()) {
            Some(check) => [("Map of A", Side::LogP), ("Map of B", Side::Check(check))],
            None => [("Intensity map", left), ("log p map", Side::LogP)],
        };
        let (cube, mut out, mut hovered) = (&document.source().cube, Vec::new(), None);
        let (size, aspect) =
            ([cube.extent().width, cube.extent().height], maps::pixel_aspect(cube));
        for (rect, side) in rects.into_iter().zip(sides) {
            let placement = document.view.viewport.place(rect - MARGIN, size, aspect as f32);
            self.visible_px = placement.visible_px();
            hovered = widgets::inside(ui, rect, |ui| map(ui, side, placement, document, &mut out))
                .or(hovered);
        }
        out.when(hovered != document.hovered, ViewAction::Hover(hovered));
        out
    }
}

/// Returns the pixel under the pointer.
fn map(
    ui: &mut Ui,
    (name, side): (&str, Side),
    placement: Placement,
    document: &Document,
    out: &mut Vec<ViewAction>,
) -> Option<Pixel> {
    let Document { observation, view, scanner, open, hovered, .. } = document;
    let picture = match side {
        Side::Image => observation.image.picture(),
        Side::LogP => scanner.preview().or_else(|| open.as_ref()?.results.map.picture()),
        Side::Check(check) => check.map.picture(),
    };
    ui.horizontal(|ui| title(ui, side, picture, document, out));
    let Some(picture) = picture else {
        let text = match side {
            Side::LogP if scanner.progress().is_some() => {
                "Learning what is common in this observation…"
            }
            Side::LogP if open.is_none() => "Click “Find rare events” to map the rare pixels.",
            Side::Image if !document.source().has_values() => "The image needs the input.",
            _ => "Reading…",
        };
        let room = placement.visible().union(placement.panel.scale_from_center(0.6));
        widgets::placeholder(ui, room, text);
        return None;
    };
    let frame = placement.visible();
    let response = ui.interact(frame, Id::unique(name), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));

    // Limits that were typed for this run mean nothing to another.
    let look = view.look(picture.layer);
    let limits = look.limits.filter(|_| !matches!(side, Side::Check(_)));
    let scale = picture.levels.scale(MapLook { limits, ..look });
    let outlined = document.mapped().filter(|_| view.is_on(Toggle::Contours));
    let shape = MapPicture {
        id: response.id,
        image_rect: placement.image,
        values: Arc::clone(&picture.raster),
        scale,
        missing_colour: theme::MISSING,
        contours: [bright_contour(document), outlined.and_then(|open| tail_contour(open, side))],
        classes: match side {
            Side::Image if view.is_on(Toggle::QuietSun) => {
                observation.quiet_mask().map(|mask| (Arc::clone(mask), vec![theme::QUIET_TINT]))
            }
            Side::Image => outlined.and_then(family_tints),
            _ => None,
        },
    };
    ui.painter().add(shape.into_shape(placement.panel));
    ui.painter().rect_stroke(frame, 0, ui.visuals().window_stroke, StrokeKind::Outside);
    let axes = maps::axes(&document.source().cube, view.plane.t, placement.visible_edges());
    plot::paint_axes(ui, frame, axes.each_ref());
    plot::paint_colour_bar(ui, frame, &scale);
    paint_markers(ui, placement, view, *hovered, open.as_ref());
    paint_parts(ui, placement, &scanner.form);
    let is_drawing = view.is_on(Toggle::DrawingQuietSun) || scanner.form.drawing.is_some();
    out.maybe(
        view.viewport.moved(ui, &response, placement, !is_drawing).map(ViewAction::SetViewport),
    );
    if is_drawing {
        out.maybe(dragged_area(ui, &response, placement).map(ViewAction::Draw));
        return None;
    }
    follow_pointer(ui, &response, placement, view, document.mapped(), out)
}

fn title(
    ui: &mut Ui,
    side: Side,
    picture: Option<&Picture>,
    document: &Document,
    out: &mut Vec<ViewAction>,
) {
    let (source, view) = (document.source(), &document.view);
    let compared = document.open.as_ref().and_then(|open| Some((open, open.checks.shown?)));
    match (side, compared) {
        (_, Some((OpenRun { results, checks, .. }, shown))) => {
            let (letter, run, index) = match side {
                Side::Check(check) => ("B", &check.other.run, shown + 1),
                _ => ("A", &results.run, 0),
            };
            ui.strong(format!("{letter}: {}", run.scan.score_name())).on_hover_text(ABOUT_LOG_P);
            let name = RichText::new(&checks.names(&results.run)[index]).weak();
            let room = vec2(ui.available_width() - 70.0, ui.available_height());
            ui.allocate_ui(room, |ui| ui.add(Label::new(name).truncate()));
        }
        (Side::Image, _) => out.maybe(display::image_title(ui, source, view, picture)),
        _ => {
            ui.strong(LogP.caption(source, view.plane).quantity).on_hover_text(ABOUT_LOG_P);
            ui.weak(if document.scanner.preview().is_some() {
                "scored so far"
            } else {
                "lower is rarer"
            });
        }
    }
    if let Some(picture) = picture.filter(|_| !matches!(side, Side::Check(_))) {
        out.maybe(widgets::at_right(ui, |ui| display::menu(ui, picture, view)));
    }
}

fn bright_contour(Document { observation, view, .. }: &Document) -> Option<Contour> {
    let image =
        observation.image.picture().filter(|it| it.layer.scale() == ScaleKind::Brightness)?;
    let level = view.bright_multiple * observation.scene.quiet_level();
    let contour =
        Contour { raster: image.raster.clone(), level, above: true, colour: BRIGHT_CONTOUR };
    (view.is_on(Toggle::BrightContour) && !level.is_nan()).then_some(contour)
}

fn tail_contour(OpenRun { results, .. }: &OpenRun, side: Side) -> Option<Contour> {
    let (picture, level) = match side {
        Side::Check(check) => (check.map.picture()?, check.outcome.get()?.run.tail.threshold),
        Side::LogP => (results.map.picture()?, results.threshold()),
        // On the image the outline only sets off the families' colours.
        Side::Image => {
            let raster = Arc::clone(results.classes.get()?);
            return Some(Contour {
                raster,
                level: 0.5,
                above: true,
                colour: Color32::from_gray(16),
            });
        }
    };
    Some(Contour {
        raster: Arc::clone(&picture.raster),
        level,
        above: false,
        colour: theme::CONTOUR,
    })
}

fn family_tints(OpenRun { results, triage, .. }: &OpenRun) -> Option<(Arc<Raster>, Vec<Color32>)> {
    let tint = |family| match triage.family {
        Some(selected) if selected != family => Color32::TRANSPARENT,
        _ => theme::family(family),
    };
    Some((Arc::clone(results.classes.get()?), (0..MAX_FAMILIES).map(tint).collect()))
}

fn paint_markers(
    ui: &Ui,
    placement: Placement,
    view: &View,
    hovered: Option<Pixel>,
    open: Option<&OpenRun>,
) {
    let painter = ui.painter_at(placement.visible());
    let half_pixel = placement.points_per_px().max_elem() / 2.0;
    let place = |pixel: Pixel| placement.screen_from_px(vec2(pixel.x as f32, pixel.y as f32));
    let shadow = Stroke::new(4.0, Color32::from_black_alpha(150));
    if let Some(OpenRun { results, triage, .. }) = open {
        let ring = |pixels: &mut dyn Iterator<Item = Pixel>, radius, stroke| {
            for pixel in pixels.filter(|pixel| pixel.t == results.frame_for(view.plane.t)).take(500)
            {
                painter.circle_stroke(place(pixel), radius, shadow);
                painter.circle_stroke(place(pixel), radius, stroke);
            }
        };
        if let Some(family) = triage.family {
            let events = results.shown().tail.events.iter();
            let mut peaks =
                events.filter(|it| it.families & (1 << family) != 0).map(|it| it.peak.pixel);
            ring(&mut peaks, 3.0 * half_pixel + 4.5, Stroke::new(1.5, theme::family(family)));
        }
        let similar = triage.similar.get().filter(|_| view.list == List::Similar);
        let mut similar = similar.into_iter().flatten().map(|&(pixel, _)| pixel);
        ring(&mut similar, 1.4 * half_pixel + 2.5, Stroke::new(1.2, Color32::WHITE));
    }
    let pins = view.pins.iter().map(|pin| (pin.pixel, theme::pin(pin.slot)));
    for (pixel, colour) in pins.chain(hovered.map(|pixel| (pixel, Color32::WHITE))) {
        for stroke in [shadow, Stroke::new(2.0, colour)] {
            for arm in [Vec2::UP, Vec2::DOWN, Vec2::LEFT, Vec2::RIGHT] {
                let end = |reach| place(pixel).round() + arm * (half_pixel.round() + reach);
                painter.line_segment([4.0, 12.0].map(end), stroke);
            }
        }
    }
}

/// The rectangles that the next scan is to search and to learn from.
fn paint_parts(ui: &Ui, placement: Placement, form: &ScanForm) {
    let painter = ui.painter_at(placement.visible());
    for (part, name) in form.parts.iter().zip(["Scan", "Learn"]) {
        let Some((x, y)) = part.area.x.zip(part.area.y) else { continue };
        let corner =
            |end: usize| vec2(x[end] as f32, y[end] as f32) + Vec2::splat(end as f32 - 0.5);
        let rect = Rect::from_two_pos(
            placement.screen_from_px(corner(0)),
            placement.screen_from_px(corner(1)),
        );
        for stroke in [(3.0, Color32::from_black_alpha(150)), (1.0, Color32::WHITE)] {
            painter.rect_stroke(rect, 0, stroke, StrokeKind::Middle);
        }
        let label = painter.layout_no_wrap(name.to_owned(), theme::small_font(), Color32::WHITE);
        let room = Rect::from_min_size(rect.left_top() + vec2(4.0, 3.0), label.size());
        painter.rect_filled(room.expand(1.5), 2, Color32::from_black_alpha(150));
        painter.galley(room.min, label, Color32::WHITE);
    }
}

fn follow_pointer(
    ui: &Ui,
    response: &Response,
    placement: Placement,
    view: &View,
    open: Option<&OpenRun>,
    out: &mut Vec<ViewAction>,
) -> Option<Pixel> {
    let pixel = pixel_near(
        response.hover_pos().filter(|_| !response.dragged())?,
        placement,
        view.plane.t,
        open,
    );
    ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
    if response.double_clicked() {
        // The first click of the two pinned a pixel that the user didn't mean.
        out.extend([ViewAction::Unpin(pixel), ViewAction::SetViewport(Viewport::default())]);
    } else if response.clicked() {
        out.push(ViewAction::Pin(pixel));
    }
    Some(pixel)
}

fn pixel_near(point: Pos2, placement: Placement, t: usize, open: Option<&OpenRun>) -> Pixel {
    let at = |[x, y]: [usize; 2]| Pixel { t, y, x };
    let under = at(placement.pixel_at(point));
    let is_small = placement.points_per_px().min_elem() < SNAP_POINTS;
    let Some(OpenRun { results, .. }) = open.filter(|_| is_small) else { return under };
    let [first, last] =
        [-1.0, 1.0].map(|side| placement.pixel_at(point + vec2(side, -side) * SNAP_POINTS));
    let near = (first[1]..=last[1]).flat_map(|y| (first[0]..=last[0]).map(move |x| at([x, y])));
    let rare = near.filter_map(|pixel| Some((results.rare_pixel(pixel)?.log_p, pixel)));
    rare.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(under, |(_, pixel)| pixel)
}

/// Draws the rectangle that is being dragged out, and returns it when the button is let go.
fn dragged_area(ui: &Ui, response: &Response, placement: Placement) -> Option<[Range<usize>; 2]> {
    if response.hovered() {
        ui.ctx().set_cursor_icon(CursorIcon::Cell);
    }
    let end = response.interact_pointer_pos()?;
    let start = ui.input(|input| input.pointer.press_origin());
    // The press is forgotten by the frame in which the drag ends.
    let start = ui.data_mut(|data| {
        let kept = data.get_temp_mut_or(response.id, end);
        *kept = start.unwrap_or(*kept);
        *kept
    });
    let rect = Rect::from_two_pos(start, end).intersect(placement.visible());
    ui.painter().rect(rect, 0, theme::QUIET_TINT, (1.0, Color32::WHITE), StrokeKind::Middle);
    let (low, high) =
        (placement.pixel_at(rect.left_bottom()), placement.pixel_at(rect.right_top()));
    response.drag_stopped().then(|| [0, 1].map(|axis| low[axis]..high[axis] + 1))
}
