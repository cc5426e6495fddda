//! Paints a [`Panel`] on the screen. Values are placed by the panel's own axes, as they are in print.

use std::sync::Arc;

use eframe::egui::epaint::TextShape;
use eframe::egui::{
    Align, Align2, Color32, Margin, Mesh, Pos2, Rangef, Rect, Response, RichText, Role, Sense, Ui,
    UiBuilder, Vec2, Visuals, WidgetInfo, pos2, vec2,
};
use egui_plot::{FilledArea, Line, LineStyle, Plot, PlotUi, Points};

use super::theme;
use crate::figure::ticks;
use crate::look::Scale;
use crate::plot::{
    Axis, BLUE, GREY, Geometry, Grid, INK, Layer, Legend, Panel, Point, RED, Shape, Spacing,
};
use crate::render::{MapPicture, Raster, Reduction};

/// Ticks are chosen for print, whose type is this much smaller.
const PRINT_SCALE: f32 = 0.65;
/// Room for the ticks and the axes' names.
pub const MARGIN: Margin = Margin { left: 50, right: 6, top: 2, bottom: 31 };
pub const COLOUR_BAR_WIDTH: i8 = 50;

/// A plot as it lies on the screen.
pub struct Drawn<'a> {
    pub response: Response,
    panel: &'a Panel,
}

impl Drawn<'_> {
    pub fn position(&self, [x, y]: Point) -> Pos2 {
        let shares = [self.panel.x.share(x), 1.0 - self.panel.y.share(y)];
        self.response.rect.lerp_inside(shares.map(|share| share as f32))
    }

    pub fn x_at(&self, point: Pos2) -> f64 {
        let frame = self.response.rect;
        self.panel.x.value_at(((point.x - frame.left()) / frame.width()).clamp(0.0, 1.0).into())
    }

    /// The x under the pointer while the button is down.
    pub fn pointed_x(&self) -> Option<f64> {
        self.response.interact_pointer_pos().map(|point| self.x_at(point))
    }

    /// Marks an x that the pointer can move.
    pub fn cursor(&self, ui: &Ui, x: f64) {
        let (frame, x) = (self.response.rect, self.position([x, 0.0]).x);
        ui.painter_at(frame.expand(1.0)).vline(x, frame.y_range(), (1.5, theme::ACCENT));
    }
}

/// With its axes, in all the room that is left.
pub fn show<'a>(ui: &mut Ui, name: &str, panel: &'a Panel) -> Drawn<'a> {
    let top = if panel.top.is_some() { 15 } else { MARGIN.top };
    let right = if panel.is_map() { COLOUR_BAR_WIDTH } else { MARGIN.right };
    let frame = ui.available_rect_before_wrap() - Margin { top, right, ..MARGIN };
    paint_axes(ui, frame, [&panel.x, &panel.y]);
    if let Some(axis) = &panel.top {
        paint_ticks(ui, axis, [frame.left_top(), frame.right_top()], Vec2::UP);
        let unit = axis.label.split(['[', ']']).nth(1).unwrap_or_default();
        let (corner, colour) = (frame.left_top() - vec2(9.0, 4.0), ui.visuals().text_color());
        ui.painter().text(corner, Align2::RIGHT_BOTTOM, unit, theme::small_font(), colour);
    }
    panel.colour_bar().inspect(|(_, scale)| paint_colour_bar(ui, frame, scale));
    show_bare(ui, frame, (name, Sense::click_and_drag()), panel)
}

/// Four in a square, which share their x axis.
pub fn show_four<'a>(ui: &mut Ui, name: &str, panels: &'a [Panel]) -> Vec<Drawn<'a>> {
    let room = ui.available_rect_before_wrap() - Margin { bottom: MARGIN.bottom, ..Margin::ZERO };
    let draw = |(index, panel): (usize, &'a Panel)| {
        let corner = room.lerp_inside([index % 2, index / 2].map(|half| half as f32 / 2.0));
        let frame = Rect::from_min_size(corner, room.size() / 2.0)
            - Margin { left: 38, bottom: 3, ..MARGIN };
        let unnamed = Axis { label: String::new(), ..panel.y.clone() };
        match index / 2 {
            0 => paint_ticks(ui, &unnamed, [frame.left_bottom(), frame.left_top()], Vec2::LEFT),
            _ => paint_axes(ui, frame, [&panel.x, &unnamed]),
        }
        let drawn = show_bare(
            ui,
            frame,
            (&format!("{name} {}", index + 1), Sense::click_and_drag()),
            panel,
        );
        let (corner, colour) = (frame.left_bottom() + vec2(4.0, -2.0), ui.visuals().text_color());
        let label = panel.y.label.trim_start_matches("Stokes\u{a0}");
        ui.painter().text(corner, Align2::LEFT_BOTTOM, label, theme::small_font(), colour);
        drawn
    };
    panels.iter().enumerate().map(draw).collect()
}

/// Only what lies inside the frame.
pub fn show_bare<'a>(
    ui: &mut Ui,
    frame: Rect,
    (name, sense): (&str, Sense),
    panel: &'a Panel,
) -> Drawn<'a> {
    let (axes, visuals) = ([&panel.x, &panel.y], ui.visuals().clone());
    ui.painter().rect_filled(frame, 2, visuals.extreme_bg_color);
    // egui_plot has no float images, and is slow with many thousands of points.
    let mut cloud = Mesh::default();
    for layer in &panel.layers {
        if let Shape::Image(grid, scale) = &layer.shape {
            paint_image(ui, (name, frame), grid, *scale);
        } else if let Shape::Cloud { is_faint, .. } = layer.shape {
            let (size, opacity) = if is_faint { (2.0, 0.45) } else { (3.5, 1.0) };
            for [x, y] in Geometry::of(&layer.shape, axes).dots {
                let centre = frame.lerp_inside([x as f32, 1.0 - y as f32]);
                let colour = colour(&visuals, layer).gamma_multiply(opacity);
                cloud.add_colored_rect(Rect::from_center_size(centre, Vec2::splat(size)), colour);
            }
        }
    }
    ui.painter_at(frame).add(cloud);
    let plot = Plot::new(name)
        .min_size(Vec2::splat(1.0))
        .sense(sense)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .show_background(false)
        .show_axes(false)
        .show_grid(false)
        .show_x(false)
        .show_y(false);
    let shown = plot.show(&mut ui.new_child(UiBuilder::new().max_rect(frame)), |plot| {
        plot.set_plot_bounds(egui_plot::PlotBounds::from_min_max([0.0; 2], [1.0; 2]));
        panel.layers.iter().for_each(|layer| draw(plot, layer, axes, &visuals));
    });
    shown.response.widget_info(|| WidgetInfo::labeled(Role::Image, true, name));
    Drawn { response: shown.response, panel }
}

fn draw(plot: &mut PlotUi, layer: &Layer, axes: [&Axis; 2], visuals: &Visuals) {
    let colour = colour(visuals, layer);
    let (width, style, strength) = match layer.shape {
        Shape::Cloud { .. } => return,
        // Outlines would blot bars that are a few points wide.
        Shape::Bars(_) => (0.0, LineStyle::Solid, 2.2),
        Shape::Line { width_pt, .. } => (1.6 * width_pt as f32, LineStyle::Solid, 1.0),
        Shape::Rule { dashed: true, .. } => (0.8, LineStyle::dashed_dense(), 1.0),
        _ => (1.6, LineStyle::Solid, 1.25),
    };
    let Geometry { areas, lines, dots } = Geometry::of(&layer.shape, axes);
    for (edges, opacity) in areas {
        let [x, low, high] = [0, 1, 2].map(|part| Vec::from_iter(edges.iter().map(|at| at[part])));
        let fill = colour.gamma_multiply(strength * opacity as f32);
        plot.add(FilledArea::new("", &x, &low, &high).fill_color(fill).allow_hover(false));
    }
    for line in lines.into_iter().filter(|_| width > 0.0) {
        plot.line(Line::new("", line).color(colour).width(width).style(style).allow_hover(false));
    }
    let is_ring = matches!(layer.shape, Shape::Cross(_));
    let dots =
        Points::new("", dots).filled(!is_ring).radius(if is_ring { 7.0 } else { 2.0 * width });
    plot.points(dots.color(colour).allow_hover(false));
}

fn colour(visuals: &Visuals, layer: &Layer) -> Color32 {
    match (layer.colour, &layer.shape) {
        (GREY, _) | (INK, Shape::Rule { dashed: true, .. }) => visuals.weak_text_color(),
        (INK, _) => visuals.strong_text_color(),
        (BLUE, _) if visuals.dark_mode => theme::NORMAL,
        (RED, _) if visuals.dark_mode => theme::ANOMALOUS,
        (other, _) => other.into(),
    }
}

fn paint_image(ui: &Ui, (name, frame): (&str, Rect), grid: &Arc<Grid>, scale: Scale) {
    // A new raster would be sent to the graphics device again in every frame.
    let id = ui.scope_id().with(name);
    let kept = ui.data(|data| data.get_temp::<(Arc<Grid>, Arc<Raster>)>(id));
    let values = kept.filter(|kept| Arc::ptr_eq(&kept.0, grid)).map_or_else(
        || {
            let rows = grid.values.chunks(grid.size[0]).rev().flatten().copied().collect();
            let aspect = grid.size[0] as f32 / grid.size[1] as f32 / frame.aspect_ratio();
            Arc::new(Raster::new(grid.size, rows, aspect, Reduction::Mean))
        },
        |kept| kept.1,
    );
    ui.data_mut(|data| data.insert_temp(id, (Arc::clone(grid), Arc::clone(&values))));
    let (missing_colour, contours) = (theme::MISSING, [None, None]);
    let image = MapPicture {
        id,
        image_rect: frame,
        values,
        scale,
        missing_colour,
        contours,
        classes: None,
    };
    ui.painter().add(image.into_shape(frame));
}

/// Along an edge, from the axis's first end to its second.
pub fn paint_ticks(ui: &Ui, axis: &Axis, [from, to]: [Pos2; 2], outward: Vec2) {
    let (painter, weak) = (ui.painter(), ui.visuals().weak_text_color());
    let facing = |outward: f32| [Align::Max, Align::Center, Align::Min][(outward + 1.0) as usize];
    let anchor = Align2([outward.x, outward.y].map(facing));
    for tick in ticks(axis, (PRINT_SCALE * from.distance(to)).into(), outward.y == 0.0) {
        let foot = from.lerp(to, tick.share as f32);
        painter.line_segment([foot, foot + 3.0 * outward], (1.0, weak.gamma_multiply(0.6)));
        painter.text(
            foot + vec2(5.0, 3.0) * outward,
            anchor,
            tick.label,
            theme::small_font(),
            weak,
        );
    }
}

/// Below a frame and to its left, within [`MARGIN`].
pub fn paint_axes(ui: &Ui, frame: Rect, [x, y]: [&Axis; 2]) {
    paint_ticks(ui, x, [frame.left_bottom(), frame.right_bottom()], Vec2::DOWN);
    paint_ticks(ui, y, [frame.left_bottom(), frame.left_top()], Vec2::LEFT);
    let (painter, font, colour) = (ui.painter(), theme::small_font(), ui.visuals().text_color());
    let below = frame.center_bottom() + vec2(0.0, 17.0);
    painter.text(below, Align2::CENTER_TOP, &x.label, font.clone(), colour);
    let label = painter.layout_no_wrap(y.label.clone(), font, colour);
    let left = frame.left() - f32::from(MARGIN.left) - 5.0;
    let upright =
        TextShape::new(pos2(left, frame.center().y + label.size().x / 2.0), label, colour);
    painter.add(upright.with_angle(-std::f32::consts::FRAC_PI_2));
}

/// To the right of a frame, within [`COLOUR_BAR_WIDTH`].
pub fn paint_colour_bar(ui: &Ui, frame: Rect, scale: &Scale) {
    let span = Rangef::point(frame.center().y).expand(frame.height().max(120.0) / 2.0);
    let bar = Rect::from_x_y_ranges(frame.right() + 6.0..=frame.right() + 14.0, span);
    let mut mesh = Mesh::default();
    for step in 0..128 {
        let [low, high] = [step, step + 1].map(|edge| edge as f32 / 128.0);
        let corners = [[0.0, 1.0 - high], [1.0, 1.0 - low]].map(|at| bar.lerp_inside(at));
        mesh.add_colored_rect(corners.into(), scale.colour_at((low + high) / 2.0).into());
    }
    ui.painter().add(mesh);
    let axis = Axis::new("", scale.limits.map(f64::from)).spaced(Spacing::Stretched(scale.stretch));
    paint_ticks(ui, &axis, [bar.right_bottom(), bar.right_top()], Vec2::RIGHT);
}

/// A tight row of the layers that are listed in one of these places, and of what `more` adds.
pub fn legend(ui: &mut Ui, panel: &Panel, places: &[Legend], more: impl FnOnce(&mut Ui)) {
    let mut listed = Vec::from_iter(panel.layers.iter().filter(|it| places.contains(&it.legend)));
    listed.dedup_by_key(|layer| &layer.name);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 15.0;
        ui.spacing_mut().button_padding = vec2(2.0, 0.0);
        ui.spacing_mut().item_spacing.y = 1.0;
        for layer in listed {
            let sign = match layer.shape {
                Shape::Line { .. } => "━",
                Shape::Rule { dashed, .. } => ["┃", "┆"][usize::from(dashed)],
                Shape::Dots(_) => "●",
                _ => "■",
            };
            let text = format!("{sign} {}", layer.name).replace(' ', "\u{a0}");
            ui.label(RichText::new(text).small().color(colour(ui.visuals(), layer)));
        }
        more(ui);
    });
}
