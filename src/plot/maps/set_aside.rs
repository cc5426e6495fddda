//! How much of each pixel the scan took for the instrument's.

use super::{Caption, MapLayer, ScaleKind};
use crate::Result;
use crate::job::Progress;
use crate::plot::Source;
use crate::rare::ImageAt;

pub struct SetAside;

impl MapLayer for SetAside {
    fn name(&self) -> &'static str {
        "set-aside"
    }

    fn applies(&self, source: &Source, _: usize) -> bool {
        source
            .run
            .as_ref()
            .is_some_and(|run| run.scan.model.cleaning.is_some() && run.input.has_scanned_values())
    }

    fn caption(&self, _: &Source, _: ImageAt) -> Caption {
        Caption { quantity: "Values set aside".to_owned(), detail: String::new(), unit: None }
    }

    fn scale(&self) -> ScaleKind {
        ScaleKind::Count
    }

    fn frame(&self, source: &Source, at: ImageAt, _: &Progress) -> Result<Vec<f32>> {
        source.require_run()?.scan.reader(&source.cube).set_aside(at.t)
    }
}
