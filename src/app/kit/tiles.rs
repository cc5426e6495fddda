//! A scrolling grid, of which only the tiles in sight are laid out.

use std::ops::Range;

use eframe::egui::style::ScrollStyle;
use eframe::egui::{Id, Rect, ScrollArea, Ui, Vec2, vec2};

const SCROLL_BAR_WIDTH: f32 = 10.0;

pub struct Tiles {
    pub name: &'static str,
    pub count: usize,
    pub least_width: f32,
    /// From a tile's width.
    pub height: fn(f32) -> f32,
    /// The place of the tile to bring into sight, and what tells it from the last that had that place.
    /// While neither changes, the grid is free to scroll.
    pub followed: Option<(usize, Id)>,
}

/// The items to have at hand, most urgent first: those in sight, a page on, and a page back.
pub fn near<T: Copy>(listed: &[T], in_sight: &Range<usize>) -> Vec<T> {
    let (start, page) = (in_sight.start, in_sight.len());
    let places = (start..in_sight.end + page).chain(start.saturating_sub(page)..start);
    places.filter_map(|place| listed.get(place).copied()).collect()
}

impl Tiles {
    /// Returns the places in sight, and the number of columns.
    pub fn show(
        self,
        ui: &mut Ui,
        mut paint: impl FnMut(&mut Ui, usize, Rect),
    ) -> (Range<usize>, usize) {
        let Self { name, count, least_width, height, followed } = self;
        let room = ui.available_size() - vec2(SCROLL_BAR_WIDTH, 0.0);
        let columns = ((room.x / least_width) as usize).max(1);
        let width = (room.x / columns as f32).floor();
        let tile = vec2(width, height(width));
        ui.spacing_mut().scroll =
            ScrollStyle { floating_width: 5.0, dormant_handle_opacity: 0.4, ..ui.spacing().scroll };
        let mut area = ScrollArea::vertical().id_salt(name).auto_shrink(false);
        let (id, aim) = (Id::unique((name, "followed")), (followed, room));
        let (before, offset) =
            ui.data(|data| data.get_temp(id)).unwrap_or(((None, Vec2::ZERO), 0f32));
        if let Some((place, _)) = followed.filter(|_| aim != before) {
            let top = (place / columns) as f32 * tile.y;
            area = area.vertical_scroll_offset(offset.max(top + 1.5 * tile.y - room.y).min(top));
        }
        let shown = area.show_viewport(ui, |ui, in_sight| {
            ui.set_height(count.div_ceil(columns) as f32 * tile.y);
            let rows = [(in_sight.top() / tile.y).floor(), (in_sight.bottom() / tile.y).ceil()];
            let [start, end] = rows.map(|row| (row as usize * columns).min(count));
            let origin = ui.max_rect().min;
            for place in start..end {
                let corner = vec2((place % columns) as f32, (place / columns) as f32) * tile;
                paint(ui, place, Rect::from_min_size(origin + corner, tile));
            }
            start..end
        });
        ui.data_mut(|data| data.insert_temp(id, (aim, shown.state.clamped_offset().y)));
        (shown.inner, columns)
    }
}
