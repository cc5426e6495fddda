//! How a map's values become colours, and the menu that sets it.

use std::sync::Arc;

use eframe::egui::{DragValue, Grid, Ui};

use crate::data::{Cube, PixelSize};
use crate::look::{ColourMap, Stretch};
pub use crate::look::{Display, levels};
use crate::render::{Raster, Reduction};

/// One frame of a map.
pub struct Picture {
    pub raster: Arc<Raster>,
    /// An even sample of the values, ascending.
    pub levels: Arc<[f32]>,
}

impl Picture {
    /// Without `levels`, they are taken from the values.
    pub fn new(
        cube: &Cube,
        values: Vec<f32>,
        reduction: Reduction,
        levels: Option<Arc<[f32]>>,
    ) -> Self {
        let levels =
            levels.filter(|levels| !levels.is_empty()).unwrap_or_else(|| self::levels(&values));
        Self { raster: raster(cube, values, reduction), levels }
    }
}

pub fn raster(cube: &Cube, values: Vec<f32>, reduction: Reduction) -> Arc<Raster> {
    let extent = cube.extent();
    Arc::new(Raster::new([extent.width, extent.height], values, aspect(cube), reduction))
}

/// A pixel's height over its width.
pub fn aspect(cube: &Cube) -> f32 {
    let PixelSize([width, height]) = cube.sky.map_or(PixelSize([1.0; 2]), |sky| sky.pixel_size());
    (height / width).clamp(1e-3, 1e3) as f32
}

impl Display {
    pub fn edit(&mut self, ui: &mut Ui, picture: &Picture) {
        let mut limits = self.scale(&picture.levels).limits;
        let speed = (limits[1] - limits[0]) / 200.0;
        Grid::new("display").spacing([12.0, 8.0]).show(ui, |ui| {
            ui.label("Percentiles");
            ui.horizontal(|ui| {
                for (percent, name) in
                    self.percentiles.iter_mut().zip(["Low percentile", "High percentile"])
                {
                    let field = DragValue::new(percent).range(0.0..=100.0).speed(0.05).suffix(" %");
                    if ui
                        .add(field)
                        .accessible_name(name)
                        .on_hover_text("The share of pixels that lie below this end of the colours")
                        .changed()
                    {
                        self.typed_limits = None;
                    }
                }
            });
            ui.end_row();
            ui.label("Limits");
            ui.horizontal(|ui| {
                for (end, name) in ["Low limit", "High limit"].into_iter().enumerate() {
                    if ui
                        .add(DragValue::new(&mut limits[end]).speed(speed))
                        .accessible_name(name)
                        .on_hover_text("The value at this end of the colours")
                        .changed()
                    {
                        self.typed_limits =
                            Some(limits).filter(|limits| limits.iter().all(|end| end.is_finite()));
                    }
                }
                if self.typed_limits.is_some()
                    && ui.button("By percentile").on_hover_text("Forget the typed limits").clicked()
                {
                    self.typed_limits = None;
                }
            });
            ui.end_row();
            choice_row(
                ui,
                ["Stretch", "All but Linear give the low values more of the colours"],
                &mut self.stretch,
                &Stretch::ALL,
            );
            choice_row(ui, ["Colours", "The colour map"], &mut self.colours, &ColourMap::ALL);
            ui.label("");
            ui.checkbox(&mut self.reversed, "Reversed")
                .on_hover_text("Swap the two ends of the colours");
        });
    }
}

fn choice_row<T: Copy + PartialEq>(
    ui: &mut Ui,
    [label, about]: [&str; 2],
    value: &mut T,
    choices: &[(T, &str)],
) {
    ui.label(label);
    ui.horizontal(|ui| {
        for &(choice, name) in choices {
            ui.selectable_value(value, choice, name).on_hover_text(about);
        }
    });
    ui.end_row();
}
