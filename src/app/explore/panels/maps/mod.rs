//! The two maps, which share their pan, zoom and cursor.

mod context;
mod display;
mod markers;
mod pointer;

use std::sync::Arc;

use eframe::egui::{
    Color32, Id, Label, Margin, Rect, RichText, Role, Sense, StrokeKind, Ui, WidgetInfo, vec2,
};

use super::Ask;
use crate::app::explore::document::{
    Check, Document, Drawing, OpenRun, Picture, Toggle, TriageAction, ViewAction,
};
use crate::app::kit::image_frame::Placement;
use crate::app::kit::{Emit, plot, theme, widgets};
use crate::data::Pixel;
use crate::look::MapLook;
use crate::plot::maps::{LogP, MapLayer, ScaleKind, Sheet};
use crate::rare::MAX_FAMILIES;
use crate::render::{Contour, MapPicture, Raster};

/// Room for the title, the axes and the colour bar.
const MARGIN: Margin = Margin { right: plot::COLOUR_BAR_WIDTH, top: 28, ..plot::MARGIN };
const BRIGHT_CONTOUR: Color32 = Color32::from_rgb(0x6c, 0xe0, 0x4a);
const ABOUT_LOG_P: &str = "The logarithm of how likely each pixel's sample is, by a model of this observation. Only the order matters: the lowest are the rarest. A forest's score is minus its anomaly score instead.";
/// A pixel of this size can be told from its neighbours.
const CLOSE_POINTS: f32 = 3.0;

/// What one side shows.
#[derive(Clone, Copy)]
enum Side<'a> {
    Image,
    LogP,
    Check(&'a Check),
}

pub fn maps(
    ui: &mut Ui,
    rects: [Rect; 2],
    document: &Document,
    out: &mut (impl Emit<ViewAction> + Emit<TriageAction> + Emit<Ask>),
) {
    let (open, view) = (document.open.as_ref(), &document.view);
    let blinks = view.is_on(Toggle::Blink) && open.is_some();
    let left = if blinks && widgets::is_second_turn(ui) { Side::LogP } else { Side::Image };
    let sides = match open.and_then(|open| open.checks.on_show()) {
        Some(check) => [("Map of A", Side::LogP), ("Map of B", Side::Check(check))],
        None => [("Intensity map", left), ("log p map", Side::LogP)],
    };
    let (sheet, mut hovered, mut visible) = (Sheet::of(&document.source().cube), None, None);
    for (rect, side) in rects.into_iter().zip(sides) {
        let aspect = sheet.pixel_aspect.map(|aspect| aspect as f32);
        let placement = view.viewport.place(rect - MARGIN, sheet.size, aspect);
        visible = placement.visible_px();
        widgets::inside(ui, rect, |ui| match (side.1, view.shown_context()) {
            (Side::Image, Some(path)) => context::show(ui, (path, placement.panel), document, out),
            _ => hovered = map(ui, side, placement, document, out).or(hovered),
        });
    }
    out.when(hovered != document.hovered, ViewAction::Hover(hovered));
    out.when(visible != document.visible, ViewAction::SetVisible(visible));
}

/// Returns the pixel under the pointer.
fn map(
    ui: &mut Ui,
    (name, side): (&str, Side),
    placement: Placement,
    document: &Document,
    out: &mut (impl Emit<ViewAction> + Emit<Ask>),
) -> Option<Pixel> {
    let Document { observation, view, scanner, open, .. } = document;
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
    let look = view.look(picture.layer.name());
    let limits = look.limits.filter(|_| !matches!(side, Side::Check(_)));
    let scale = picture.levels.scale(MapLook { limits, ..look });
    let outlined = document.mapped().filter(|_| view.is_on(Toggle::Contours));
    // The families' colours would hide the very values that the user has come to see.
    let is_close =
        document.visible.is_some() && placement.points_per_px().max_elem() >= CLOSE_POINTS;
    let has_family = open.as_ref().is_some_and(|open| open.triage.family.is_some());
    let is_tinted = has_family || !is_close && !picture.layer.is_of_line();
    let shape = MapPicture {
        id: response.id,
        image_rect: placement.image,
        values: Arc::clone(&picture.raster),
        scale,
        missing_colour: theme::MISSING,
        contours: [
            bright_contour(document),
            outlined.and_then(|open| tail_contour(open, side, is_tinted)),
        ],
        classes: match side {
            Side::Image if view.is_on(Toggle::QuietSun) => {
                observation.quiet.mask().map(|mask| (Arc::clone(mask), vec![theme::QUIET_TINT]))
            }
            Side::Image => outlined.filter(|_| is_tinted).and_then(family_tints),
            _ => None,
        },
    };
    ui.painter().add(shape.into_shape(placement.panel));
    ui.painter().rect_stroke(frame, 0, ui.visuals().window_stroke, StrokeKind::Outside);
    let cube = &document.source().cube;
    let axes = Sheet::of(cube).axes(cube, view.plane.t, placement.visible_edges());
    plot::paint_axes(ui, frame, axes.each_ref());
    plot::paint_colour_bar(ui, frame, &scale);
    markers::paint(ui, placement, document);
    let pans = view.drawing.is_none() && scanner.form.drawing.is_none();
    out.maybe(view.viewport.moved(ui, &response, placement, pans).map(ViewAction::SetViewport));
    match view.drawing {
        _ if pans => return pointer::follow(ui, &response, placement, document, out),
        Some(Drawing::Path) => {
            out.maybe(pointer::dragged_path(ui, &response, placement).map(ViewAction::SetPath))
        }
        _ => out.maybe(pointer::dragged_area(ui, &response, placement).map(ViewAction::Draw)),
    }
    None
}

fn title(
    ui: &mut Ui,
    side: Side,
    picture: Option<&Picture>,
    document: &Document,
    out: &mut (impl Emit<ViewAction> + Emit<Ask>),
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
        (Side::Image, _) => display::image_title(ui, document, picture, out),
        _ => {
            ui.strong(LogP.caption(source, view.plane).quantity).on_hover_text(ABOUT_LOG_P);
            ui.weak(if document.scanner.shows_first_look() {
                "a first look"
            } else if document.scanner.preview().is_some() {
                "scored so far"
            } else {
                "lower is rarer"
            });
        }
    }
    if let Some(picture) = picture.filter(|_| !matches!(side, Side::Check(_))) {
        out.maybe(widgets::at_right(ui, |ui| {
            display::menu(ui, picture.layer.name(), &picture.levels, view)
        }));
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

fn tail_contour(OpenRun { results, .. }: &OpenRun, side: Side, is_tinted: bool) -> Option<Contour> {
    let (picture, level) = match side {
        Side::Check(check) => (check.map.picture()?, check.outcome.get()?.run.tail.threshold),
        Side::LogP => (results.map.picture()?, results.threshold()),
        Side::Image => {
            let raster = Arc::clone(results.classes.get()?);
            return Some(Contour {
                raster,
                level: 0.5,
                above: true,
                colour: if is_tinted { Color32::from_gray(16) } else { theme::CONTOUR },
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
