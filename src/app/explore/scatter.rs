//! The plots whose points are pixels: log p against brightness, and one run's ranks against another's.

use eframe::egui::{
    Align2, Color32, CursorIcon, Margin, Mesh, Pos2, Rect, RichText, Role, Sense, Shape, Stroke,
    StrokeKind, Ui, Vec2, WidgetInfo, pos2, vec2,
};

use super::{Action, Explore};
use crate::app::command::Commands;
use crate::app::{theme, widgets};
use crate::figure::{self, Scatter, correlation_text};

/// Room for the ticks and the axes' names.
const MARGIN: Margin = Margin { left: 44, right: 6, top: 2, bottom: 30 };
/// The pointer takes a point this near.
const REACH_POINTS: f32 = 12.0;
/// Ticks are chosen for print, whose type is this much smaller.
const PRINT_SCALE: f32 = 0.6;

impl Explore {
    pub(super) fn brightness_plot(&self, ui: &mut Ui, commands: &mut Commands) {
        let Some((brightness, scatter)) =
            self.results.as_ref().and_then(|results| results.brightness.get())
        else {
            let text = match self.results {
                Some(_) if !self.input.is_at_hand() => {
                    "The brightness of all pixels needs the input."
                }
                Some(_) => "Reading…",
                None => {
                    "After a scan, see here whether the rare pixels are merely the bright ones."
                }
            };
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), text);
        };
        let is_explained = brightness.explains_rarity();
        let advice = if is_explained { " Try judging by shape only." } else { "" };
        let colour =
            if is_explained { ui.visuals().warn_fg_color } else { ui.visuals().text_color() };
        let correlation = correlation_text(brightness.rank_correlation);
        ui.label(RichText::new(brightness.verdict() + advice).small().color(colour)).on_hover_text(
            format!("The rank correlation of log p with brightness is {correlation}"),
        );
        self.scatter(ui, scatter, "log p against brightness", commands);
    }

    pub(super) fn rank_plot(&self, ui: &mut Ui, commands: &mut Commands) {
        let Some(outcome) = self.checks.on_show().and_then(|check| check.outcome.get()) else {
            return widgets::placeholder(ui, ui.available_rect_before_wrap(), "Comparing…");
        };
        widgets::note(ui, "Rank 1 is the rarest pixel. Click a point to go to it.");
        self.scatter(ui, &outcome.scatter, "Ranks in B against ranks in A", commands);
    }

    fn scatter(&self, ui: &mut Ui, scatter: &Scatter, name: &str, commands: &mut Commands) {
        let frame = ui.available_rect_before_wrap() - MARGIN;
        let response = ui.allocate_rect(frame, Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
        let place = |point: [f64; 2]| {
            let [x, y] = [0, 1].map(|side| scatter.axes[side].share(point[side]) as f32);
            frame.lerp_inside(vec2(x, 1.0 - y))
        };
        paint_axes(ui, scatter, frame);
        let (painter, mut mesh) = (ui.painter_at(frame), Mesh::default());
        for (index, group) in scatter.groups.iter().enumerate() {
            let (size, opacity) = if index == 0 { (2.0, 0.45) } else { (3.5, 1.0) };
            let colour = Color32::from(group.colour).gamma_multiply(opacity);
            for &(_, point) in &group.points {
                mesh.add_colored_rect(
                    Rect::from_center_size(place(point), Vec2::splat(size)),
                    colour,
                );
            }
        }
        painter.add(mesh);

        let points = || scatter.groups.iter().flat_map(|group| &group.points);
        let pointed = response.hover_pos().and_then(|pointer: Pos2| {
            let distances = points().map(|&(pixel, at)| (place(at).distance(pointer), pixel));
            let near = distances.filter(|&(distance, _)| distance < REACH_POINTS);
            near.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, pixel)| pixel)
        });
        let pins = self.view.pins.iter().map(|pin| (pin.pixel, theme::pin(pin.slot)));
        let cursor =
            pointed.or(self.hovered).map(|pixel| (pixel, ui.visuals().strong_text_color()));
        for (pixel, colour) in pins.chain(cursor) {
            let on_grid = self.results.as_ref().map(|results| results.scan.map.on_grid(pixel));
            if let Some(&(_, point)) = points().find(|(other, _)| Some(*other) == on_grid) {
                painter.circle_stroke(place(point), 5.5, (1.8, colour));
            }
        }
        if let Some(pixel) = pointed {
            ui.ctx().set_cursor_icon(CursorIcon::PointingHand);
            commands.extend(response.clicked().then_some(Action::Visit(pixel).into()));
        }
    }
}

fn paint_axes(ui: &Ui, scatter: &Scatter, frame: Rect) {
    let (painter, visuals, font) = (ui.painter(), ui.visuals(), theme::small_font());
    let (weak, line) = (visuals.weak_text_color(), visuals.widgets.noninteractive.bg_stroke);
    painter.rect(frame, 2, visuals.extreme_bg_color, line, StrokeKind::Inside);
    let sides = [(vec2(0.0, 3.0), Align2::CENTER_TOP), (vec2(-4.0, 0.0), Align2::RIGHT_CENTER)];
    for (side, (axis, (outward, anchor))) in scatter.axes.iter().zip(sides).enumerate() {
        let foot = |share: f64| {
            let mut along = Vec2::ZERO;
            along[side] = share as f32 * frame.size()[side];
            frame.left_bottom() + along * vec2(1.0, -1.0)
        };
        let length = f64::from(PRINT_SCALE * frame.size()[side]);
        for tick in figure::ticks(axis, length, side == 1) {
            painter.text(foot(tick.share) + outward, anchor, tick.label, font.clone(), weak);
        }
        let threshold = scatter.thresholds[side].map(|value| axis.share(value));
        if let Some(start) = threshold.filter(|share| (0.0..=1.0).contains(share)).map(foot) {
            let end = [pos2(start.x, frame.top()), pos2(frame.right(), start.y)][side];
            painter.extend(Shape::dashed_line(&[start, end], Stroke::new(0.8, weak), 4.0, 3.0));
        }
    }
    let [x, y] = scatter.axes.each_ref().map(|axis| &axis.label);
    let below = frame.center_bottom() + vec2(0.0, 16.0);
    painter.text(below, Align2::CENTER_TOP, x, font.clone(), visuals.text_color());
    let label = painter.layout_no_wrap(y.clone(), font, visuals.text_color());
    let start =
        pos2(frame.left() - f32::from(MARGIN.left) - 4.0, frame.center().y + label.size().x / 2.0);
    let upright = eframe::egui::epaint::TextShape::new(start, label, Color32::PLACEHOLDER);
    painter.add(upright.with_angle(-std::f32::consts::FRAC_PI_2));
}
