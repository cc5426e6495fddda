//! The listed frames' scores over time, in a lane for each site.

use eframe::egui::{
    Align2, CursorIcon, FontId, Id, Mesh, Pos2, Rangef, Rect, Response, Role, Sense, Ui, Vec2,
    WidgetInfo, pos2, vec2,
};

use super::viewer::finding;
use crate::app::kit::{Emit, theme, widgets};
use crate::app::review::document::{BrowseAction, Browser, Choice, Dot, Query, Step, Timeline};
use crate::screen::{Screening, dates};

const NAME_WIDTH: f32 = 76.0;
const SCORES_WIDTH: f32 = 20.0;
const AXIS_HEIGHT: f32 = 15.0;
const REACH_POINTS: f32 = 12.0;

fn lane(timeline: &Timeline, plot: Rect, lane: usize) -> Rect {
    let height = plot.height() / timeline.lanes.len() as f32;
    let top = plot.top() + lane as f32 * height;
    Rect::from_x_y_ranges(plot.x_range(), top..=top + height - 2.0)
}

fn point(timeline: &Timeline, plot: Rect, dot: &Dot) -> Pos2 {
    lane(timeline, plot, dot.lane).shrink2(vec2(0.0, 2.0)).lerp_inside([dot.share, 1.0 - dot.score])
}

fn paint(timeline: &Timeline, ui: &Ui, plot: Rect, threshold: f32) {
    let (painter, visuals) = (ui.painter(), ui.visuals());
    let write = |place, anchor, text: &str| {
        painter.text(place, anchor, text, theme::small_font(), visuals.weak_text_color());
    };
    for (index, name) in timeline.lanes.iter().enumerate() {
        let lane = lane(timeline, plot, index);
        painter.rect_filled(lane, 2, visuals.extreme_bg_color);
        let name: String = name.chars().take(13).collect();
        write(lane.left_center() - vec2(NAME_WIDTH, 0.0), Align2::LEFT_CENTER, &name);
        let height = |score: f32| lane.shrink(2.0).lerp_inside([0.0, 1.0 - score]).y;
        painter.hline(lane.x_range(), height(threshold), (1.0, theme::ACCENT.gamma_multiply(0.3)));
        let middle = (lane.height() > 36.0).then_some((0.5, "0.5"));
        for (score, text) in [(0.0, "0"), (1.0, "1")].into_iter().chain(middle) {
            let at = pos2(
                lane.right() + 4.0,
                height(score).clamp(lane.top() + 4.0, lane.bottom() - 4.0),
            );
            painter.text(
                at,
                Align2::LEFT_CENTER,
                text,
                FontId::proportional(9.0),
                visuals.weak_text_color(),
            );
        }
    }
    for (second, label) in dates::ticks(timeline.span, (plot.width() / 90.0) as i64) {
        let x = plot.left() + timeline.share(second) * plot.width();
        painter.vline(x, plot.y_range(), visuals.window_stroke);
        if x + 3.0 * (label.len() as f32) < plot.right() + 10.0 {
            write(pos2(x, plot.bottom() + 1.0), Align2::CENTER_TOP, &label);
        }
    }
    let size = Vec2::splat(if timeline.dots.len() > 1000 { 2.0 } else { 4.0 });
    let mut mesh = Mesh::default();
    for dot in &timeline.dots {
        let rect = Rect::from_center_size(point(timeline, plot, dot), size);
        mesh.add_colored_rect(rect, theme::verdict(visuals, dot.verdict));
    }
    painter.add(mesh);
}

/// The dates that a drag has just covered, as they would be typed.
fn dragged_dates(timeline: &Timeline, ui: &Ui, response: &Response) -> Option<[String; 2]> {
    let (plot, now) = (response.rect, response.interact_pointer_pos()?.x);
    if let Some(origin) = ui.input(|input| input.pointer.press_origin()) {
        ui.data_mut(|data| data.insert_temp(response.id, origin.x));
    }
    let from: f32 = ui.data(|data| data.get_temp(response.id))?;
    let covered = Rangef::new(from, now).as_positive().intersection(plot.x_range());
    if response.dragged() {
        let rect = Rect::from_x_y_ranges(covered, plot.y_range());
        ui.painter().rect_filled(rect, 0, theme::ACCENT.gamma_multiply(0.25));
    }
    let length = (timeline.span[1] - timeline.span[0]) as f32;
    let format = if length > 60.0 * 86_400.0 { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M" };
    let date = |x: f32| {
        dates::written(
            timeline.span[0] + ((x - plot.left()) / plot.width() * length) as i64,
            format,
        )
    };
    (response.drag_stopped() && covered.span() > 4.0).then(|| [covered.min, covered.max].map(date))
}

pub fn show(
    ui: &mut Ui,
    screening: &Screening,
    browser: &Browser,
    out: &mut (impl Emit<Step> + Emit<BrowseAction>),
) {
    let all = ui.available_rect_before_wrap();
    let Some(timeline) = browser.timeline() else {
        let text = match browser.listed() {
            [] => "Listed frames appear here by site and time.",
            _ => {
                "These frames have no times. Name the files as 20130405_060708, or give FITS files a DATE-OBS."
            }
        };
        return widgets::placeholder(ui, all, text);
    };
    let plot = all.with_min_x(all.left() + NAME_WIDTH).with_max_y(all.bottom() - AXIS_HEIGHT);
    let plot = plot.with_max_x(all.right() - SCORES_WIDTH);
    let response = ui.interact(plot, Id::unique("timeline plot"), Sense::CLICK | Sense::DRAG);
    response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Timeline"));
    paint(timeline, ui, plot, screening.thresholds().score);
    let current = browser.place().and(browser.current).and_then(|id| screening.frame(id));
    if let Some(dot) = current.and_then(|frame| timeline.dot(screening, frame)) {
        ui.painter().circle_stroke(point(timeline, plot, &dot), 5.5, (2.0, theme::ACCENT));
    }
    if let Some(dates) = dragged_dates(timeline, ui, &response) {
        out.emit(BrowseAction::SetQuery(Query { dates, ..browser.query.clone() }));
    }

    let Some(pointer) = response.hover_pos().filter(|_| !response.dragged()) else { return };
    let distance = |dot: &Dot| point(timeline, plot, dot).distance(pointer);
    let near = timeline.dots.iter().filter(|dot| distance(dot) < REACH_POINTS);
    let Some(dot) = near.min_by(|a, b| distance(a).total_cmp(&distance(b))) else { return };
    ui.painter().circle_stroke(point(timeline, plot, dot), 4.5, (1.0, ui.visuals().text_color()));
    out.when(response.clicked(), Step::Choose(dot.frame, Choice::Only));
    if let Some(frame) = screening.frame(dot.frame) {
        let text = format!("{}\n{}", frame.name(), finding(screening, frame));
        response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(text);
    }
}
