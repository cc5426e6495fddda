//! The figure of an evaluation: each method's accuracy against the imbalance of the test frames.

use std::path::{Path, PathBuf};

use super::block::Block;
use super::{Figure, FigureSettings};
use crate::plot::{Axis, Layer, Legend, Panel, Shape, Spacing, span};
use crate::screen::evaluation::{Estimate, Evaluation, Row, Subset, Table};
use crate::{Error, Result, look};

impl Figure {
    pub(super) fn of_evaluation(
        folder: &Path,
        settings: &FigureSettings,
        inputs: Vec<PathBuf>,
    ) -> Result<Self> {
        let none =
            || Error::invalid("the methods have not been evaluated here. Evaluate them first.");
        let evaluation = Evaluation::load(folder)?.ok_or_else(none)?;
        let tables = evaluation.tables();
        let ratios = tables.iter().filter_map(|table| match table.subset {
            Subset::Ratio(normal) => Some((normal as f64, table)),
            _ => None,
        });
        let ratios: Vec<_> = ratios.collect();
        if ratios.len() < 2 {
            return Err(Error::invalid(
                "too few frames were tested to vary their imbalance. Label more, and evaluate again.",
            ));
        }
        let accuracy = panel("Balanced accuracy", &ratios, |row| row.balanced_accuracy);
        let panels = vec![accuracy, panel("F1", &ratios, |row| row.f1)];
        let mut block = Block::grid(panels, settings.width.plots_across());
        block.caption = format!("Bars are 95 % intervals. {}", evaluation.description());
        for caveat in evaluation.settings.methods.iter().filter_map(|method| method.caveat()) {
            block.caption += &format!(" {}", look::sentence(caveat));
        }
        let provenance = serde_json::json!({
            "sunsift_version": crate::VERSION,
            "settings": evaluation.settings,
        });
        Ok(Self::new(
            vec![block],
            &FigureSettings { image: None, ..settings.clone() },
            provenance,
            inputs,
        ))
    }
}

fn panel(label: &str, ratios: &[(f64, &Table)], measure: fn(&Row) -> Option<Estimate>) -> Panel {
    let (methods, mut layers, mut lowest) = (&ratios[0].1.rows, Vec::new(), 0.9_f64);
    for (slot, method) in methods.iter().enumerate() {
        let (title, colour) = (method.title, look::pin(slot));
        // Side by side, since methods often tie.
        let aside = 0.07 * (slot as f64 - (methods.len() - 1) as f64 / 2.0);
        let estimates = ratios
            .iter()
            .filter_map(|(ratio, table)| Some((ratio + aside, measure(&table.rows[slot])?)));
        let points: Vec<_> = estimates.clone().map(|(x, estimate)| [x, estimate.value]).collect();
        let bars = estimates.flat_map(|(x, Estimate { interval, .. })| {
            [[x, interval[0]], [x, interval[1]], [f64::NAN; 2]]
        });
        let bars: Vec<_> = bars.collect();
        lowest = lowest.min(span(bars.iter().map(|point| point[1]))[0]);
        layers.extend([
            Layer::new(
                format!("{title}: interval"),
                colour,
                Shape::Line { points: bars, width_pt: 0.4 },
            ),
            Layer::line(title, colour, points.clone()).listed(Legend::Below),
            Layer::new(format!("{title}: points"), colour, Shape::Dots(points)),
        ]);
    }
    let ends = [0.6, ratios[ratios.len() - 1].0 + 0.4];
    let x = Axis::new("Normal frames per anomalous frame", ends).spaced(Spacing::Whole);
    // Room at the top for the panel's letter.
    let y = Axis::new(label, [lowest - 0.03 * (1.0 - lowest), 1.0 + 0.13 * (1.0 - lowest)]);
    Panel::new(x, y, layers).shaped(0.75)
}
