//! What the pointer does on a map: it points, pins, and draws rectangles and paths.

use eframe::egui::{Color32, CursorIcon, Pos2, Rect, Response, StrokeKind, Ui, vec2};

use super::markers;
use crate::app::explore::document::{Document, OpenRun, ViewAction};
use crate::app::kit::image_frame::{Placement, Viewport};
use crate::app::kit::{Emit, theme};
use crate::data::Pixel;
use crate::plot::maps::{Ranges, Sheet};

/// The pointer takes a rare pixel this near, since one pixel is too small a target.
const SNAP_POINTS: f32 = 4.0;
/// A path has a corner this often, which smooths over the hand's trembling.
const CORNER_POINTS: f32 = 16.0;

/// Returns the pixel under the pointer.
pub fn follow(
    ui: &Ui,
    response: &Response,
    placement: Placement,
    document: &Document,
    out: &mut impl Emit<ViewAction>,
) -> Option<Pixel> {
    let pixel =
        pixel_near(response.hover_pos().filter(|_| !response.dragged())?, placement, document);
    ui.ctx().set_cursor_icon(CursorIcon::Crosshair);
    if response.double_clicked() {
        // The first click of the two pinned a pixel that the user didn't mean.
        out.emit(ViewAction::Unpin(pixel));
        out.emit(ViewAction::SetViewport(Viewport::default()));
    } else if response.clicked() {
        out.emit(ViewAction::Pin(pixel));
    }
    Some(pixel)
}

fn pixel_near(point: Pos2, placement: Placement, document: &Document) -> Pixel {
    let (sheet, open) = (Sheet::of(&document.source().cube), document.mapped());
    let at = |spot| sheet.pixel(spot, document.view.plane.t);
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
pub fn dragged_area(ui: &Ui, response: &Response, placement: Placement) -> Option<Ranges> {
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

/// The same for a path.
pub fn dragged_path(ui: &Ui, response: &Response, placement: Placement) -> Option<Vec<[usize; 2]>> {
    if response.hovered() {
        ui.ctx().set_cursor_icon(CursorIcon::Cell);
    }
    let (id, end) = (response.id.with("path"), response.interact_pointer_pos()?);
    let start = ui.input(|input| input.pointer.press_origin());
    let mut points: Vec<Pos2> = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    if start.is_some() && points.first() != start.as_ref() {
        points = Vec::from_iter(start);
    }
    points.extend(
        points.last().is_some_and(|last| last.distance(end) > CORNER_POINTS).then_some(end),
    );
    let mut corners = Vec::from_iter(points.iter().chain([&end]).map(|&at| placement.pixel_at(at)));
    corners.dedup();
    markers::path(&ui.painter_at(placement.visible()), placement, &corners);
    ui.data_mut(|data| {
        data.insert_temp(id, if response.drag_stopped() { Vec::new() } else { points })
    });
    Some(corners).filter(|corners| response.drag_stopped() && corners.len() > 1)
}
