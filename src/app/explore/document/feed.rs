//! Keeps the picture of a map up with the frame on show.

use std::sync::Arc;

use crate::Result;
use crate::app::kit::Derived;
use crate::data::Cube;
use crate::plot::Source;
use crate::plot::maps::{self, Levels, LogP, MapLayer, ScaleKind};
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
pub struct MapFeed(Derived<(&'static str, ImageAt), Picture>);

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
    let size = [cube.extent().width, cube.extent().height];
    Arc::new(Raster::new(size, values, maps::pixel_aspect(cube) as f32, reduction))
}

impl MapFeed {
    /// Call it every frame.
    pub fn follow(
        &mut self,
        layer: &'static dyn MapLayer,
        source: Source,
        at: ImageAt,
    ) -> Result<()> {
        // Limits hold over time, so that frames can be compared.
        let held = self.0.get().filter(|old| {
            let is_same = (old.layer.name(), ImageAt { t: at.t, ..old.at }) == (layer.name(), at);
            is_same && !old.levels.values.is_empty()
        });
        let held = held.map(|old| old.levels.clone());
        self.0.follow((layer.name(), at), move |_, _| {
            let values = layer.frame(&source, at)?;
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
