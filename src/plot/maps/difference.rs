//! The running difference: each image less the one before it.

use super::intensity::Intensity;
use super::{Caption, MapLayer, ScaleKind};
use crate::Result;
use crate::job::Progress;
use crate::plot::Source;
use crate::rare::ImageAt;

pub struct Difference;

impl MapLayer for Difference {
    fn name(&self) -> &'static str {
        "difference"
    }

    fn applies(&self, source: &Source, _: usize) -> bool {
        source.cube.extent().frames > 1 && source.has_input()
    }

    fn caption(&self, source: &Source, at: ImageAt) -> Caption {
        let image = Intensity.caption(source, at);
        Caption { quantity: format!("Δ\u{a0}{}", image.quantity), ..image }
    }

    fn scale(&self) -> ScaleKind {
        ScaleKind::Signed
    }

    fn frame(&self, source: &Source, at: ImageAt, _: &Progress) -> Result<Vec<f32>> {
        let Some(t) = at.t.checked_sub(1) else {
            return Ok(vec![f32::NAN; source.cube.extent().frame_pixels()]);
        };
        let image = |at| source.excerpt.image(&source.cube, at);
        Ok(image(at)?
            .iter()
            .zip(image(ImageAt { t, ..at })?)
            .map(|(now, then)| now - then)
            .collect())
    }
}
