//! The plotted numbers, as one long table.

use std::path::Path;

use super::Figure;
use crate::error::AtPath;
use crate::files::spreadsheet_text;
use crate::plot::{Panel, Shape};
use crate::{Result, files};

const NUMBERS: [&str; 6] = ["x", "x_end", "y", "y_low", "y_high", "value"];
const NONE: f64 = f64::NAN;

fn header() -> Vec<&'static str> {
    [&["panel", "series"][..], &NUMBERS, &["x_axis", "y_axis", "provenance"]].concat()
}

impl Figure {
    /// Fails unless the table of numbers may be written there.
    pub fn check_csv(&self, path: &Path, overwrite: bool) -> Result<()> {
        super::output::check_output(path, &self.inputs)?;
        let is_earlier =
            |path: &Path| files::start_of(path).lines().next() == Some(&header().join(","));
        files::check_replaceable(path, overwrite, "a figure's numbers", is_earlier)
    }

    /// A row for each point, bin or pixel, in the units of its panel's axes.
    pub fn write_csv(&self, path: &Path, overwrite: bool) -> Result<()> {
        self.check_csv(path, overwrite)?;
        files::replace(path, |partial| self.write_rows(partial).at(path))
    }

    fn write_rows(&self, path: &Path) -> csv::Result<()> {
        let mut table = csv::Writer::from_path(path)?;
        table.write_record(header())?;
        let mut provenance = self.provenance.as_str();
        let mut panels: Vec<_> = self.panels().collect();
        panels.sort_by_key(|panel| {
            (panel.letter.is_none(), panel.letter.map(|it| (it.is_uppercase(), it)))
        });
        for (index, panel) in panels.into_iter().enumerate() {
            let letter = match panel.letter {
                Some(letter) => letter.to_string(),
                None if index == 0 => "a".to_owned(),
                // The letters have run out.
                None => (index + 1).to_string(),
            };
            for layer in &panel.layers {
                for row in rows(panel, &layer.shape) {
                    table.write_field(&letter)?;
                    table.write_field(&*spreadsheet_text(&layer.name))?;
                    row.into_iter().try_for_each(|value| table.write_field(cell(value)))?;
                    let [x, y] = [&panel.x, &panel.y].map(|axis| spreadsheet_text(&axis.label));
                    table.write_record([&*x, &*y, std::mem::take(&mut provenance)])?;
                }
            }
        }
        Ok(table.flush()?)
    }
}

/// Most values were read as `f32`, and get no more digits than that has.
fn cell(value: f64) -> String {
    match value as f32 {
        _ if value.is_nan() => String::new(),
        single if f64::from(single) == value => single.to_string(),
        _ => value.to_string(),
    }
}

fn rows<'a>(panel: &'a Panel, shape: &'a Shape) -> Box<dyn Iterator<Item = [f64; 6]> + 'a> {
    let point = |&[x, y]: &[f64; 2]| [x, NONE, y, NONE, NONE, NONE];
    match shape {
        Shape::Image(grid, _) => {
            let (width, height) = (grid.size[0], grid.size[1] as f64);
            Box::new(grid.values.iter().enumerate().map(move |(index, &value)| {
                let x = panel.x.value_at(((index % width) as f64 + 0.5) / width as f64);
                let y = panel.y.value_at(1.0 - ((index / width) as f64 + 0.5) / height);
                let [x, y] = [x, y].map(|at| (at * 1e4).round() / 1e4 + 0.0);
                [x, NONE, y, NONE, NONE, value.into()]
            }))
        }
        Shape::Line { points, .. } | Shape::Dots(points) | Shape::Cloud { points, .. } => {
            Box::new(points.iter().filter(|point| !point[0].is_nan()).map(point))
        }
        Shape::Cross(at) => Box::new([point(at)].into_iter()),
        Shape::Band(entries) => {
            let known = entries.iter().filter(|entry| !entry[0].is_nan());
            Box::new(known.map(|&[x, low, high]| [x, NONE, NONE, low, high, NONE]))
        }
        Shape::Bars(bins) => {
            Box::new(bins.iter().map(|&[from, to, y]| [from, to, y, NONE, NONE, NONE]))
        }
        Shape::Rule { axis, value, .. } => {
            Box::new([point(&if *axis == 0 { [*value, NONE] } else { [NONE, *value] })].into_iter())
        }
        Shape::Tint(cells) => Box::new(
            cells
                .iter()
                .map(|&([from, to], value)| [from[0], to[0], NONE, from[1], to[1], value.into()]),
        ),
        Shape::Blocks(blocks) => {
            Box::new(blocks.iter().map(|[from, to]| [from[0], to[0], NONE, from[1], to[1], NONE]))
        }
        Shape::Outline(_) | Shape::Picture(_) | Shape::Swatch => Box::new(std::iter::empty()),
    }
}
