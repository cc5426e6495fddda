//! Pan and zoom over an image.

use eframe::egui::{Pos2, Rect, Response, Ui, Vec2, vec2};

const MAX_POINTS_PER_PX: f32 = 120.0;
/// An image that fills its panel is zoomed no further, along either axis, than to this many pixels.
const LEAST_FILLING_PX: f32 = 16.0;
/// Something is large enough to see among this many pixels, or among four times its own.
const SURROUNDING_PX: f32 = 48.0;

/// What part of an image is in view. Maps that share one move together.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Viewport {
    /// 1 fits the whole image.
    zoom: f32,
    /// The point in the middle of the panel, as a share of the image from its top left.
    centre: Vec2,
}

/// An image as it lies on the screen in one frame.
#[derive(Clone, Copy)]
pub struct Placement {
    pub panel: Rect,
    /// The whole image, which may reach outside the panel.
    pub image: Rect,
    size_px: Vec2,
    fills: bool,
}

impl Default for Viewport {
    fn default() -> Self {
        Self { zoom: 1.0, centre: Vec2::splat(0.5) }
    }
}

impl Viewport {
    /// `aspect` is a pixel's height over its width. Without one, the image fills the panel.
    pub fn place(self, panel: Rect, size: [usize; 2], aspect: Option<f32>) -> Placement {
        let (size_px, fills) = (vec2(size[0] as f32, size[1] as f32), aspect.is_none());
        let shape = aspect.map_or(panel.size(), |aspect| size_px * vec2(1.0, aspect));
        // A single row or column would be too thin to see or to point at.
        let fitted = (shape * (panel.size() / shape).min_elem()).max(Vec2::splat(8.0));
        let size = fitted * zooms(self.zoom, size_px, fills);
        let slack = (size - panel.size()).max(Vec2::ZERO) / 2.0;
        let offset = ((Vec2::splat(0.5) - self.centre) * size).clamp(-slack, slack);
        Placement {
            panel,
            image: Rect::from_center_size(panel.center() + offset, size),
            size_px,
            fills,
        }
    }

    /// After this frame's drag, wheel or pinch; `None` if there was none.
    pub fn moved(
        self,
        ui: &Ui,
        response: &Response,
        placement: Placement,
        pans: bool,
    ) -> Option<Self> {
        let drag = if pans { response.drag_delta() } else { Vec2::ZERO };
        let factor = wheel_zoom(ui, response);
        if drag == Vec2::ZERO && factor == 1.0 {
            return None;
        }
        let Placement { panel, image, size_px, fills } = placement;
        let most = match fills {
            true => size_px.max_elem() / LEAST_FILLING_PX,
            false => self.zoom * MAX_POINTS_PER_PX / placement.points_per_px().min_elem(),
        };
        let zoom = (self.zoom * factor).min(most).max(1.0);
        let growth = zooms(zoom, size_px, fills) / zooms(self.zoom, size_px, fills);
        let pivot = response.hover_pos().unwrap_or(panel.center());
        let corner = pivot + (image.min - pivot) * growth + drag;
        Some(Self { zoom, centre: (panel.center() - corner) / (image.size() * growth) })
    }

    /// With this pixel in the middle, as far as the image's edges allow.
    pub fn centred_on(self, [x, y]: [usize; 2], size: [usize; 2]) -> Self {
        let share =
            vec2((x as f32 + 0.5) / size[0] as f32, 1.0 - (y as f32 + 0.5) / size[1] as f32);
        Self { centre: share, ..self }
    }

    /// Zoomed so that something this many pixels across is large enough to see, and no larger than the panel.
    pub fn framing(self, across_px: f32, size: [usize; 2]) -> Self {
        let zoom_to = |pixels: f32| (size[0].max(size[1]) as f32 / pixels).max(1.0);
        let least = zoom_to(SURROUNDING_PX.max(4.0 * across_px));
        Self { zoom: self.zoom.min(zoom_to(2.0 * across_px)).max(least), ..self }
    }
}

/// Along x and y.
fn zooms(zoom: f32, size_px: Vec2, fills: bool) -> Vec2 {
    let most =
        if fills { (size_px / LEAST_FILLING_PX).max(Vec2::splat(1.0)) } else { Vec2::INFINITY };
    Vec2::splat(zoom).min(most)
}

/// By how much this frame's wheel or pinch zooms what is under the pointer.
pub fn wheel_zoom(ui: &Ui, response: &Response) -> f32 {
    let wheel = ui.input(|input| input.zoom_delta() * (input.smooth_scroll_delta.y / 200.0).exp());
    if response.hovered() { wheel } else { 1.0 }
}

impl Placement {
    pub fn visible(self) -> Rect {
        self.panel.intersect(self.image)
    }

    pub fn points_per_px(self) -> Vec2 {
        self.image.size() / self.size_px
    }

    /// Whole numbers are the centres of pixels, and the origin is at the bottom left.
    pub fn screen_from_px(self, px: Vec2) -> Pos2 {
        self.image.left_bottom() + (px + Vec2::splat(0.5)) * self.points_per_px() * vec2(1.0, -1.0)
    }

    fn px_from_screen(self, point: Pos2) -> Vec2 {
        (point - self.image.left_bottom()) * vec2(1.0, -1.0) / self.points_per_px()
            - Vec2::splat(0.5)
    }

    /// x and y of the pixel nearest to a point.
    pub fn pixel_at(self, point: Pos2) -> [usize; 2] {
        let px =
            self.px_from_screen(point).round().clamp(Vec2::ZERO, self.size_px - Vec2::splat(1.0));
        [px.x as usize, px.y as usize]
    }

    /// The columns and rows that show; `None` if all do.
    pub fn visible_px(self) -> Option<[std::ops::Range<usize>; 2]> {
        let inner = self.visible().shrink(0.5);
        let (first, last) = (self.pixel_at(inner.left_bottom()), self.pixel_at(inner.right_top()));
        (!self.panel.expand(0.5).contains_rect(self.image))
            .then(|| [0, 1].map(|axis| first[axis]..last[axis] + 1))
    }

    /// The edges of what shows along x and y, in pixels.
    pub fn visible_edges(self) -> [[f64; 2]; 2] {
        let frame = self.visible();
        let corners = [frame.left_bottom(), frame.right_top()].map(|at| self.px_from_screen(at));
        [0, 1].map(|axis| corners.map(|corner| corner[axis].into()))
    }
}
