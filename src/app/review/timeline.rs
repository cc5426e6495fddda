//! The listed frames' scores over time, in a lane for each site.

use std::collections::{BTreeMap, BTreeSet};

use eframe::egui::{
    Align2, CursorIcon, Id, Mesh, Pos2, Rangef, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo,
    pos2, vec2,
};

use super::action::{Choice, Step};
use super::{Action, Query, Review, dates};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::screen::{Frame, FrameId, Screening, Verdict};

/// Frames that would be drawn on top of each other share the dot of the first that is listed.
const COLUMNS: f32 = 240.0;
const LEVELS: f32 = 6.0;
const MAX_LANES: usize = 7;
const NAME_WIDTH: f32 = 76.0;
const AXIS_HEIGHT: f32 = 15.0;
const REACH_POINTS: f32 = 12.0;

pub struct Timeline {
    /// The first and the last time, in seconds.
    span: [i64; 2],
    lanes: Vec<String>,
    dots: Vec<Dot>,
}

#[derive(Clone, Copy)]
struct Dot {
    frame: FrameId,
    lane: usize,
    /// Along the span, from 0 to 1.
    share: f32,
    score: f32,
    verdict: Verdict,
}

impl Timeline {
    /// `None` if no frame has a time.
    pub fn of(screening: &Screening, frames: &[FrameId]) -> Option<Self> {
        let dated = frames.iter().filter_map(|&id| screening.frame(id));
        let dated: Vec<_> = dated.filter(|frame| frame.time.is_some()).collect();
        let seconds = || dated.iter().filter_map(|frame| Some(frame.time?.as_second()));
        let (first, last) = (seconds().min()?, seconds().max()?);
        let margin = ((last - first) / 100).max(60);
        let mut sites = BTreeSet::new();
        sites.extend(dated.iter().map(|frame| site(frame)));
        let mut lanes: Vec<_> = sites.into_iter().map(str::to_owned).collect();
        if lanes.len() > MAX_LANES {
            // GONG's six have names, and its test sites only a letter.
            lanes.sort_by_key(|site| site.len() < 3);
            lanes.splice(MAX_LANES - 1.., ["Others".to_owned()]);
        }
        let mut timeline = Self { span: [first - margin, last + margin], lanes, dots: Vec::new() };
        let mut dots = BTreeMap::new();
        for dot in dated.iter().filter_map(|frame| timeline.dot(screening, frame)) {
            let place = [dot.share * COLUMNS, dot.score * LEVELS].map(|along| along as u16);
            dots.entry((dot.verdict != Verdict::Normal, dot.lane, place)).or_insert(dot);
        }
        timeline.dots = dots.into_values().collect();
        Some(timeline)
    }

    fn dot(&self, screening: &Screening, frame: &Frame) -> Option<Dot> {
        let lane = self.lanes.iter().position(|lane| lane == site(frame));
        Some(Dot {
            frame: frame.id,
            lane: lane.unwrap_or(self.lanes.len() - 1),
            share: self.share(frame.time?.as_second()),
            score: screening.score(frame).unwrap_or(1.0),
            verdict: screening.verdict(frame),
        })
    }

    fn share(&self, second: i64) -> f32 {
        (second - self.span[0]) as f32 / (self.span[1] - self.span[0]) as f32
    }

    fn lane(&self, plot: Rect, lane: usize) -> Rect {
        let height = plot.height() / self.lanes.len() as f32;
        let top = plot.top() + lane as f32 * height;
        Rect::from_x_y_ranges(plot.x_range(), top..=top + height - 2.0)
    }

    fn point(&self, plot: Rect, dot: &Dot) -> Pos2 {
        self.lane(plot, dot.lane).shrink2(vec2(0.0, 2.0)).lerp_inside([dot.share, 1.0 - dot.score])
    }

    fn paint(&self, ui: &Ui, plot: Rect) {
        let (painter, visuals) = (ui.painter(), ui.visuals());
        let write = |place, anchor, text: &str| {
            painter.text(place, anchor, text, theme::small_font(), visuals.weak_text_color());
        };
        for (index, name) in self.lanes.iter().enumerate() {
            let lane = self.lane(plot, index);
            painter.rect_filled(lane, 2, visuals.extreme_bg_color);
            let name: String = name.chars().take(13).collect();
            write(lane.left_center() - vec2(NAME_WIDTH, 0.0), Align2::LEFT_CENTER, &name);
        }
        for (second, label) in dates::ticks(self.span, (plot.width() / 90.0) as i64) {
            let x = plot.left() + self.share(second) * plot.width();
            painter.vline(x, plot.y_range(), visuals.window_stroke);
            if x + 3.0 * (label.len() as f32) < plot.right() + 10.0 {
                write(pos2(x, plot.bottom() + 1.0), Align2::CENTER_TOP, &label);
            }
        }
        let size = Vec2::splat(if self.dots.len() > 1000 { 2.0 } else { 4.0 });
        let mut mesh = Mesh::default();
        for dot in &self.dots {
            let rect = Rect::from_center_size(self.point(plot, dot), size);
            mesh.add_colored_rect(rect, theme::verdict(visuals, dot.verdict));
        }
        painter.add(mesh);
    }

    /// The dates that a drag has just covered, as they would be typed.
    fn dragged_dates(&self, ui: &Ui, response: &Response) -> Option<[String; 2]> {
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
        let length = (self.span[1] - self.span[0]) as f32;
        let format = if length > 60.0 * 86_400.0 { "%Y-%m-%d" } else { "%Y-%m-%d %H:%M" };
        let date = |x: f32| {
            dates::written(
                self.span[0] + ((x - plot.left()) / plot.width() * length) as i64,
                format,
            )
        };
        (response.drag_stopped() && covered.span() > 4.0)
            .then(|| [covered.min, covered.max].map(date))
    }
}

fn site(frame: &Frame) -> &str {
    frame.site.as_deref().unwrap_or("No site")
}

impl Review {
    pub(super) fn timeline(&self, ui: &mut Ui, commands: &mut Commands) {
        let timeline = self.listing.get().and_then(|listing| listing.timeline.as_ref());
        ui.horizontal(|ui| {
            self.tabs(ui, commands);
            if timeline.is_some() {
                widgets::at_right(ui, |ui| {
                    ui.weak("Higher is worse. Click a frame, or drag over dates.")
                });
            }
        });
        let all = ui.available_rect_before_wrap();
        let Some(timeline) = timeline else {
            let text = match self.listed() {
                [] => "Listed frames appear here by site and time.",
                _ => {
                    "These frames have no times. Name the files as 20130405_060708, or give FITS files a DATE-OBS."
                }
            };
            return widgets::placeholder(ui, all, text);
        };
        let plot = all.with_min_x(all.left() + NAME_WIDTH).with_max_y(all.bottom() - AXIS_HEIGHT);
        let response = ui.interact(plot, Id::unique("timeline plot"), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Timeline"));
        timeline.paint(ui, plot);
        let current = self.frame().filter(|_| self.place().is_some());
        if let Some(dot) = current.and_then(|frame| timeline.dot(&self.screening, frame)) {
            ui.painter().circle_stroke(timeline.point(plot, &dot), 5.5, (2.0, theme::ACCENT));
        }
        if let Some(dates) = timeline.dragged_dates(ui, &response) {
            commands.push(Action::SetQuery(Query { dates, ..self.query.clone() }).into());
        }

        let Some(pointer) = response.hover_pos().filter(|_| !response.dragged()) else { return };
        let distance = |dot: &Dot| timeline.point(plot, dot).distance(pointer);
        let near = timeline.dots.iter().filter(|dot| distance(dot) < REACH_POINTS);
        let Some(dot) = near.min_by(|a, b| distance(a).total_cmp(&distance(b))) else { return };
        ui.painter().circle_stroke(
            timeline.point(plot, dot),
            4.5,
            (1.0, ui.visuals().text_color()),
        );
        commands.extend(response.clicked().then_some(Step::Choose(dot.frame, Choice::Only).into()));
        if let Some(frame) = self.screening.frame(dot.frame) {
            let text = format!("{}\n{}", frame.name(), self.finding(frame));
            response.on_hover_cursor(CursorIcon::PointingHand).on_hover_text_at_pointer(text);
        }
    }
}
