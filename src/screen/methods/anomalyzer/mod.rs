//! The H-Alpha Anomalyzer: each cell of a grid has a normal range of mean brightness, learnt from
//! frames of both classes, and a frame is anomalous when enough cells lie far outside theirs.

mod range;

use std::ops::RangeInclusive;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use range::CellRange;

use super::scale::Scale;
use super::{CellRule, Example, FIT_WORK, Lesson, PAPER, Profile, Scorer};
use crate::look::counted;
use crate::screen::catalogue::{Judgement, MAX_MIN_CELLS, Thresholds, sigmoid};
use crate::screen::measure::{CellGrid, CellMap, Check, Facts, Faults};
use crate::{Error, Result};

/// The numbers of cells that a side of the grid may have.
pub const GRID_LIMITS: RangeInclusive<usize> = 2..=64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Cells along each side of the picture.
    pub grid: usize,
    /// Leaves out the cells whose middle is off the disk, where the ring around the disk raises
    /// false alarms.
    pub disk_only: bool,
}

impl Default for Settings {
    /// The paper's.
    fn default() -> Self {
        Self { grid: 16, disk_only: false }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anomalyzer {
    pub settings: Settings,
    scale: Scale,
    /// Row by row; `None` for a cell that is left out.
    pub cells: Vec<Option<CellRange>>,
}

impl Anomalyzer {
    /// NaN for the cells that aren't judged.
    fn deviations(&self, cell_means: &[f32]) -> impl Iterator<Item = f32> {
        let cells = self.cells.iter().zip(cell_means);
        cells.map(|(range, &mean)| {
            range.as_ref().map_or(f32::NAN, |range| range.standardised(mean.into()) as f32)
        })
    }
}

impl Scorer for Anomalyzer {
    fn profile() -> Profile {
        Profile {
            name: "anomalyzer",
            title: "Anomalyzer",
            about: "Learns each cell's normal brightness. Needs labels of both classes, best dozens.",
            grid: Some(Settings::default().grid),
            thresholds: Thresholds { score: 0.7, min_cells: 4 },
            is_baseline: false,
            counts_cells: true,
            ..Profile::BASELINE
        }
    }

    fn fit(
        Lesson { recipe, examples: [normal, anomalous], progress, .. }: &Lesson,
    ) -> Result<Self> {
        let settings = recipe.anomalyzer;
        let scale = Scale::of(normal, anomalous)?;
        let grid = CellGrid::over(scale.kind, settings.grid);
        let column = |examples: &[Example], cell: usize| -> Vec<f64> {
            examples.iter().map(|example| example.cell_means[cell].into()).collect()
        };
        let fit_cell = |cell: usize| {
            progress.advance(FIT_WORK / grid.side.pow(2))?;
            let kept = !settings.disk_only || scale.is_on_disk(grid.corners_px(cell));
            Ok(kept.then(|| CellRange::fit(&column(normal, cell), &column(anomalous, cell))))
        };
        let cells: Vec<_> =
            (0..grid.side * grid.side).into_par_iter().map(fit_cell).collect::<Result<_>>()?;
        if cells.iter().all(Option::is_none) {
            return Err(Error::invalid(
                "no cell lies on a solar disk. Use a finer grid, or keep all cells.",
            ));
        }
        Ok(Self { settings, scale, cells })
    }

    fn grid(&self) -> Option<usize> {
        Some(self.settings.grid)
    }

    fn is_sound(&self) -> bool {
        GRID_LIMITS.contains(&self.settings.grid) && self.cells.len() == self.settings.grid.pow(2)
    }

    fn settings(&self) -> Option<String> {
        let Settings { grid, disk_only } = self.settings;
        Some(format!("{grid} × {grid} cells{}", if disk_only { ", on the disk only" } else { "" }))
    }

    fn clause(&self, Thresholds { score, min_cells }: Thresholds, _: u64) -> String {
        format!(
            "the H-Alpha Anomalyzer ({PAPER}), which learns a normal range of mean brightness for \
             each cell of a {0} × {0} grid{1}. An image with at least {2} scoring above {score}",
            self.settings.grid,
            if self.settings.disk_only { ", here on the disk only" } else { "" },
            counted(min_cells, "cell"),
        )
    }

    fn judge(&self, facts: &Facts, cell_means: &[f32]) -> Judgement {
        if let Some(refusal) = self.scale.refusal(facts) {
            return refusal;
        }
        let mut worst = Vec::with_capacity(cell_means.len());
        worst.extend(self.deviations(cell_means).filter(|deviation| !deviation.is_nan()));
        if worst.len() > MAX_MIN_CELLS {
            worst.select_nth_unstable_by(MAX_MIN_CELLS, |a, b| b.total_cmp(a));
            worst.truncate(MAX_MIN_CELLS);
        }
        worst.sort_unstable_by(|a, b| b.total_cmp(a));
        Judgement::Cells(worst.as_slice().into())
    }

    fn reason(&self, _: &Facts, judgement: &Judgement, thresholds: Thresholds) -> String {
        let flagged = |&min_cells: &usize| {
            judgement.score(Thresholds { min_cells, ..thresholds }) > Some(thresholds.score)
        };
        match (1..=MAX_MIN_CELLS).take_while(flagged).count() {
            1 => "1 cell outside its normal range".to_owned(),
            MAX_MIN_CELLS => format!("{MAX_MIN_CELLS} or more cells outside their normal range"),
            count => format!("{count} cells outside their normal range"),
        }
    }

    fn map(
        &self,
        facts: &Facts,
        cell_means: &[f32],
        _: &Faults,
        _: Option<Check>,
    ) -> Option<CellMap> {
        let values =
            self.deviations(cell_means).map(|deviation| sigmoid(deviation.into()) as f32).collect();
        (cell_means.len() == self.cells.len())
            .then_some(CellMap { grid: CellGrid::over(facts.kind, self.settings.grid), values })
    }

    fn cell_rule(&self, cell: usize, _: &Facts, _: &Faults, _: Thresholds) -> Option<CellRule> {
        let range = self.cells.get(cell)?.as_ref()?;
        let bounds = [range.lower as f32, range.upper as f32];
        Some(CellRule { quantity: "Mean brightness", bounds, check: None })
    }
}
