//! Pictures for the screen: float maps and frames as textures, drawn by the shaders in `shaders/`.

mod map;
mod overlay;
mod pass;
mod raster;

pub use map::{Contour, MapPicture};
pub use overlay::{GreyLevels, OverlayPicture};
pub use raster::{Raster, Reduction};

impl From<crate::look::Rgb> for eframe::egui::Color32 {
    fn from(crate::look::Rgb([red, green, blue]): crate::look::Rgb) -> Self {
        Self::from_rgb(red, green, blue)
    }
}

/// Compiles the shaders. Call it once, before any picture is drawn.
pub fn install(state: &eframe::egui_wgpu::RenderState) {
    map::install(state);
    overlay::install(state);
}
