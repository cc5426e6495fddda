//! Figures for print and slides, made with no window or GPU.
//!
//! [`Figure::of_run`] and [`Figure::of_screening`] arrange the panels of `plot` in blocks; `draw`
//! lays those out as SVG, which `output` turns into PDF or PNG, and `film` into GIF or MP4.

mod block;
mod draw;
mod film;
mod numbers;
mod outline;
mod output;
mod rare;
mod screen;
mod screen_imbalance;
mod screen_report;
mod settings;

use std::path::PathBuf;

pub use draw::ticks;
pub use film::{Film, is_film};
pub use output::check_name;
pub use rare::{Sequence, frame_path};
pub use screen::chosen_frame;
pub use settings::{FigureSettings, Kind, MAX_PANELS, Maps, Pin, Width};

use self::block::Block;
use crate::plot::Panel;

pub struct Figure {
    /// From the top of the page down.
    blocks: Vec<Block>,
    width: Width,
    dots_per_inch: u32,
    /// The frames of a series all take the first one's.
    fixed_height_pt: Option<f64>,
    /// The version, inputs, settings and seed, as JSON.
    provenance: String,
    /// Never to be written over.
    inputs: Vec<PathBuf>,
}

impl Figure {
    pub fn panels(&self) -> impl Iterator<Item = &Panel> {
        self.blocks.iter().flat_map(Block::panels)
    }

    fn new(
        mut blocks: Vec<Block>,
        settings: &FigureSettings,
        mut provenance: serde_json::Value,
        inputs: Vec<PathBuf>,
    ) -> Self {
        block::list_once(&mut blocks);
        block::assign_letters(&mut blocks);
        // Where a file lies is the user's own business.
        let context = settings.context.as_deref().map(|path| crate::files::name(path).into());
        provenance["figure"] = serde_json::json!(FigureSettings { context, ..settings.clone() });
        Self {
            blocks,
            width: settings.width,
            dots_per_inch: settings.dots_per_inch,
            fixed_height_pt: None,
            provenance: provenance.to_string(),
            inputs,
        }
    }
}
