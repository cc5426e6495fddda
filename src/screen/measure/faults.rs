//! Where on the disk each check found its fault, as it is stored.

use super::cell_values::GRID;
use super::check::Check;

const CELLS: usize = GRID * GRID;
/// A cell holds its measure over the default limit in these steps of the logarithm, from 128.
const STEPS_PER_E_FOLD: f32 = 32.0;
/// No map is kept of a measure below this share of its limit.
const LEAST_KEPT: f32 = 0.25;

/// For each map, its check and then a byte for each cell, row by row. Format 1 has two bytes for
/// each cell instead: its worst check, and how bad that is.
#[derive(Debug, Clone, Default)]
pub struct Faults(pub Vec<u8>);

impl Faults {
    /// No cell is shown as worse than the frame's own measure, so a flare in a good frame isn't
    /// marked.
    pub(super) fn add(&mut self, check: Check, measure: f32, cells: &[f32]) {
        if measure >= LEAST_KEPT * check.default_limit() && !cells.is_empty() {
            let steps = |cell: &f32| {
                (cell.clamp(0.0, measure) / check.default_limit()).ln() * STEPS_PER_E_FOLD
            };
            self.0.push(check as u8);
            self.0.extend(cells.iter().map(|cell| (steps(cell) + 128.0).ceil() as u8));
        }
    }

    /// The measures of a cell that were kept. Of format 1 that is the worst, whatever `only` says.
    pub fn of_cell(&self, cell: usize, only: Option<Check>) -> Vec<(Check, f32)> {
        let measure = |[check, steps]: [u8; 2]| {
            let check = *Check::ALL.get(usize::from(check))?;
            Some((
                check,
                check.default_limit() * ((f32::from(steps) - 128.0) / STEPS_PER_E_FOLD).exp(),
            ))
        };
        if self.0.len() == 2 * CELLS {
            return Vec::from_iter(self.0.as_chunks().0.get(cell).and_then(|&pair| measure(pair)));
        }
        let maps =
            self.0.chunks_exact(1 + CELLS).filter_map(|map| measure([map[0], *map.get(1 + cell)?]));
        maps.filter(|found| only.is_none_or(|only| only == found.0)).collect()
    }
}
