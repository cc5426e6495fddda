//! Keeps the picture of a map up with the frame on show.

use std::sync::Arc;

use crate::Result;
use crate::app::kit::Derived;
use crate::data::Cube;
use crate::physics::Line;
use crate::plot::Source;
use crate::plot::maps::{Levels, LogP, MapLayer, ScaleKind, Sheet};
use crate::rare::{ImageAt, Run};
use crate::render::{Raster, Reduction};

/// One frame of a map.
pub struct Picture {
    pub layer: &'static dyn MapLayer,
    pub at: ImageAt,
    pub raster: Arc<Raster>,
    pub levels: Levels,
}

#[derive(Default)]
pub struct MapFeed(Derived<(&'static str, ImageAt, Option<Arc<Line>>), Picture>);

impl Picture {
    pub fn new(
        layer: &'static dyn MapLayer,
        cube: &Cube,
        at: ImageAt,
        values: Vec<f32>,
        levels: Levels,
    ) -> Self {
        let keeps_lowest = layer.scale() == ScaleKind::Rarity;
        let reduction = if keeps_lowest { Reduction::Minimum } else { Reduction::Mean };
        Self { layer, at, raster: raster(cube, values, reduction), levels }
    }
}

pub fn raster(cube: &Cube, values: Vec<f32>, reduction: Reduction) -> Arc<Raster> {
    let Sheet { size, pixel_aspect, .. } = Sheet::of(cube);
    let aspect = pixel_aspect.unwrap_or(size[0] as f64 / size[1] as f64);
    Arc::new(Raster::new(size, values, aspect as f32, reduction))
}

impl MapFeed {
    /// Call it every frame.
    pub fn follow(
        &mut self,
        layer: &'static dyn MapLayer,
        source: Source,
        mut at: ImageAt,
    ) -> Result<()> {
        let (sheet, line) =
            (Sheet::of(&source.cube), source.line.clone().filter(|_| layer.is_of_line()));
        at.t = sheet.frames(at.t).start;
        at = line.as_ref().map_or(at, |line| ImageAt {
            t: at.t,
            channel: line.channel,
            wavelength: 0,
        });
        // Limits hold over time, so that frames can be compared.
        let is_same = self.0.key().is_some_and(|(name, old, old_line)| {
            (*name, ImageAt { t: at.t, ..*old }, old_line) == (layer.name(), at, &line)
        });
        let held = self.0.get().filter(|old| is_same && !old.levels.values.is_empty());
        let held = held.map(|old| old.levels.clone());
        self.0.follow((layer.name(), at, line), move |_, progress| {
            let values = sheet.values(layer, &source, at, progress)?;
            let levels = held.unwrap_or_else(|| Levels::of(layer.scale(), &source, &values));
            Ok(Picture::new(layer, &source.cube, at, values, levels))
        })
    }

    /// `t` is a frame of the cube.
    pub fn follow_log_p(&mut self, run: &Run, t: usize) -> Result<()> {
        let t = run.scan.map.on_grid(crate::Pixel { t, y: 0, x: 0 }).t;
        self.follow(&LogP, run.into(), ImageAt { t, ..ImageAt::default() })
    }

    pub fn picture(&self) -> Option<&Picture> {
        self.0.get()
    }

    pub fn is_busy(&self) -> bool {
        self.0.is_busy()
    }
}
