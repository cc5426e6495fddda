//! The score of every pixel.

use super::{Caption, MapLayer, ScaleKind};
use crate::job::Progress;
use crate::plot::Source;
use crate::rare::ImageAt;
use crate::{Pixel, Result};

pub struct LogP;

impl MapLayer for LogP {
    fn name(&self) -> &'static str {
        "logp"
    }

    fn applies(&self, source: &Source, _: usize) -> bool {
        source.run.is_some()
    }

    fn caption(&self, source: &Source, _: ImageAt) -> Caption {
        let quantity = source.run.as_ref().map_or("log p", |run| run.scan.score_name());
        Caption { quantity: quantity.to_owned(), detail: String::new(), unit: None }
    }

    fn scale(&self) -> ScaleKind {
        ScaleKind::Rarity
    }

    fn frame(&self, source: &Source, ImageAt { t, .. }: ImageAt, _: &Progress) -> Result<Vec<f32>> {
        let map = &source.require_run()?.scan.map;
        map.frame(map.on_grid(Pixel { t, y: 0, x: 0 }).t)
    }
}
