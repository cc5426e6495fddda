//! The default method, which needs no labels: a good frame shows a centred, round, radially
//! symmetric, textured and unsaturated disk. Each frame is judged by itself, whatever else its
//! folder holds.

mod refit;

use serde::{Deserialize, Serialize};

use super::{CellRule, Lesson, Needs, Profile, Scorer, scored_by};
use crate::Result;
use crate::screen::catalogue::{Judgement, Thresholds};
use crate::screen::measure::{CellGrid, CellMap, FAULT_GRID, Facts, Faults};
pub use crate::screen::measure::{Check, Disk, Measures, PerCheck};

/// Stands by its rows in an evaluation.
pub const CAVEAT: &str = "auto's default limits were chosen on GONG frames of the \
    Anomalyzer's and the cloud-removal data sets: there it is not held out.";

/// The limits that differ from the defaults are what has been learnt from labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Auto {
    limits: std::collections::BTreeMap<Check, f32>,
}

impl Default for Auto {
    fn default() -> Self {
        Self { limits: Check::ALL.map(|check| (check, check.default_limit())).into() }
    }
}

impl Auto {
    fn limit(&self, check: Check) -> f32 {
        self.limits.get(&check).copied().unwrap_or(check.default_limit())
    }

    /// From 0 to 1, and 0.5 where the measure is at the check's limit.
    fn score(&self, check: Check, measure: f32) -> f32 {
        1.0 - 1.0 / (1.0 + (measure / self.limit(check)).powi(2))
    }

    fn scores(&self, measures: &Measures) -> [(Check, f32); Check::ALL.len()] {
        Check::ALL.map(|check| (check, self.score(check, measures.values[check as usize])))
    }
}

impl Scorer for Auto {
    fn profile() -> Profile {
        Profile {
            name: "auto",
            title: "Auto",
            about: "Checks each disk for shadows, glare, a broken limb and more. Needs no labels.",
            caveat: Some(CAVEAT),
            needs: Needs::Nothing { refitted: ["auto-refit", "Auto, refitted"] },
            grid: None,
            is_baseline: false,
            ..Profile::BASELINE
        }
    }

    /// The unlabelled frames show how much a move would overturn.
    fn fit(Lesson { recipe, examples, unlabelled, .. }: &Lesson) -> Result<Self> {
        let threshold = recipe.thresholds.score;
        let values = |facts: &Facts| Some(facts.measures.as_ref()?.values);
        let [normal, anomalous]: [Vec<_>; 2] = (examples.each_ref())
            .map(|class| class.iter().filter_map(|example| values(example.facts)).collect());
        let unlabelled: Vec<_> = unlabelled.iter().copied().filter_map(values).collect();
        let flagged_from = (threshold / (1.0 - threshold)).sqrt();
        let limits = refit::limits(&normal, &anomalous, &unlabelled, flagged_from);
        Ok(Self { limits: Check::ALL.into_iter().zip(limits).collect() })
    }

    fn grid(&self) -> Option<usize> {
        None
    }

    fn is_sound(&self) -> bool {
        self.limits.values().all(|limit| limit.is_normal() && *limit > 0.0)
    }

    fn limits(&self) -> Vec<(&'static str, String)> {
        Check::ALL.map(|check| (check.name(), check.stated_limit(self.limit(check)))).into()
    }

    fn clause(&self, thresholds: Thresholds, _: u64) -> String {
        scored_by("its “auto” method", thresholds)
    }

    fn judge(&self, facts: &Facts, _: &[f32]) -> Judgement {
        let worst =
            |measures| self.scores(measures).iter().map(|score| score.1).fold(0.0, f32::max);
        Judgement::Score(facts.measures.as_ref().map_or(1.0, worst))
    }

    /// The first fault that is found, and the worst if that is another.
    fn reason(&self, facts: &Facts, _: &Judgement, thresholds: Thresholds) -> String {
        let Some(measures) = &facts.measures else { return "no solar disk found".to_owned() };
        let failed =
            || self.scores(measures).into_iter().filter(|&(_, score)| score > thresholds.score);
        let mut told: Vec<_> = failed()
            .next()
            .into_iter()
            .chain(failed().max_by(|a, b| a.1.total_cmp(&b.1)))
            .collect();
        told.dedup();
        let words = |check: Check| {
            check.reason(measures.values[check as usize], measures.extents[check as usize])
        };
        told.iter().map(|&(check, _)| words(check)).collect::<Vec<_>>().join("; ")
    }

    fn checks(&self, facts: &Facts) -> Vec<(Check, f32)> {
        facts.measures.iter().flat_map(|measures| self.scores(measures)).collect()
    }

    fn map(&self, facts: &Facts, _: &[f32], faults: &Faults) -> Option<CellMap> {
        let measures = facts.measures.as_ref()?;
        let Disk { x_px, y_px, radius_px } = measures.disk;
        let side = FAULT_GRID;
        let cell_px = [2.0 * radius_px / side as f32; 2];
        // Stored cells are rounded up, which mustn't take one past the frame's own measure.
        let score = |(check, measure): (Check, f32)| {
            self.score(check, measure.min(measures.values[check as usize]))
        };
        let values: Vec<f32> = faults.cells().map(|cell| cell.map_or(f32::NAN, score)).collect();
        let grid = CellGrid { side, origin_px: [x_px - radius_px, y_px - radius_px], cell_px };
        (values.len() == side * side).then_some(CellMap { grid, values })
    }

    fn cell_rule(&self, cell: usize, faults: &Faults, thresholds: Thresholds) -> Option<CellRule> {
        let check = faults.cells().nth(cell).flatten().map(|(check, _)| check);
        Some(CellRule { quantity: "Cell score", bounds: [0.0, thresholds.score], check })
    }
}
