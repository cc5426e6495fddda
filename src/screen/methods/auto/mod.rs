//! The default method, which needs no labels: a good frame shows one whole, round, sharp,
//! radially symmetric, textured and unsaturated disk. It is never judged against the rest of its
//! folder, which may be mostly bad.

mod refit;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{CellRule, Lesson, Needs, Profile, Scorer, scored_by};
use crate::Result;
use crate::screen::catalogue::{Judgement, Thresholds};
use crate::screen::measure::{CellGrid, CellMap, FAULT_GRID, Facts, Faults};
pub use crate::screen::measure::{Check, Disk, Measures, PerCheck};

/// Stands by its rows in an evaluation.
const CAVEAT: &str = "auto's default limits were chosen on GONG frames of the \
    Anomalyzer's and the cloud-removal data sets: there it is not held out.";

/// How the user has set a check's limit. No refit changes that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// The default, or what was learnt from labels.
    #[default]
    Fitted,
    Off,
    /// In the units of [`Check::default_limit`].
    At(f32),
}

pub type Limits = [Limit; Check::ALL.len()];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Auto {
    /// Those that differ from the defaults are what has been learnt from labels.
    #[serde(deserialize_with = "with_defaults")]
    limits: BTreeMap<Check, f32>,
    #[serde(default)]
    set_by_user: BTreeMap<Check, Limit>,
}

/// Format 1 has the first ten.
fn with_defaults<'de, D: serde::Deserializer<'de>>(
    stored: D,
) -> Result<BTreeMap<Check, f32>, D::Error> {
    Ok(Auto::default().limits.into_iter().chain(BTreeMap::deserialize(stored)?).collect())
}

impl Default for Auto {
    fn default() -> Self {
        let limits = Check::ALL.map(|check| (check, check.default_limit())).into();
        Self { limits, set_by_user: BTreeMap::new() }
    }
}

impl Auto {
    pub fn fitted_limit(&self, check: Check) -> f32 {
        self.limits[&check]
    }

    pub fn setting(&self, check: Check) -> Limit {
        self.set_by_user.get(&check).copied().unwrap_or_default()
    }

    pub fn set(&mut self, check: Check, limit: Limit) {
        self.set_by_user.insert(check, limit);
        self.set_by_user.retain(|_, limit| *limit != Limit::Fitted);
    }

    /// `None` if the check is switched off.
    fn limit(&self, check: Check) -> Option<f32> {
        match self.setting(check) {
            Limit::Fitted => Some(self.fitted_limit(check)),
            Limit::Off => None,
            Limit::At(limit) => Some(limit),
        }
    }

    /// From 0 to 1, and 0.5 where the measure is at the check's limit. `None` without either.
    fn score(&self, check: Check, measure: f32) -> Option<f32> {
        Some(1.0 - 1.0 / (1.0 + (measure / self.limit(check)?).powi(2))).filter(|it| !it.is_nan())
    }

    /// Causes before their symptoms.
    fn scores(&self, measures: &Measures) -> impl Iterator<Item = (Check, f32)> {
        let score = |check| Some((check, self.score(check, measures.values[check as usize])?));
        Check::BY_CAUSE.into_iter().filter_map(score)
    }

    /// A cell's score, and the check that gives it. `None` off the disk.
    fn cell(
        &self,
        cell: usize,
        measures: &Measures,
        faults: &Faults,
        cause: Option<Check>,
    ) -> Option<(Option<Check>, f32)> {
        let [x, y] = [cell % FAULT_GRID, cell / FAULT_GRID]
            .map(|at| (2 * at + 1) as f32 / FAULT_GRID as f32 - 1.0);
        let found = match cause {
            Some(check) if check.is_everywhere() => vec![(check, f32::MAX)],
            _ => faults.of_cell(cell, cause),
        };
        // Stored cells are rounded up, which mustn't take one past the frame's own measure.
        let score = |(check, measure): (Check, f32)| {
            Some((Some(check), self.score(check, measure.min(measures.values[check as usize]))?))
        };
        let worst = found.into_iter().filter_map(score).max_by(|a, b| a.1.total_cmp(&b.1));
        (x.hypot(y) < 1.01).then_some(worst.unwrap_or((cause, 0.0)))
    }
}

impl Scorer for Auto {
    fn profile() -> Profile {
        Profile {
            name: "auto",
            title: "Auto",
            about: "Checks each disk for cloud, blur, smear, lines and more. Needs no labels.",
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
        let mut auto = Self::default();
        Check::ALL.into_iter().zip(recipe.limits).for_each(|(check, limit)| auto.set(check, limit));
        // The fit sees each check as the user has set it.
        let values = |facts: &Facts| {
            let values = facts.measures.as_ref()?.values;
            let scale =
                |check: Check| auto.limit(check).map_or(0.0, |limit| check.default_limit() / limit);
            Some(Check::ALL.map(|check| values[check as usize] * scale(check)))
        };
        let [normal, anomalous]: [Vec<_>; 2] = (examples.each_ref())
            .map(|class| class.iter().filter_map(|example| values(example.facts)).collect());
        let unlabelled: Vec<_> = unlabelled.iter().copied().filter_map(values).collect();
        let flagged_from = (threshold / (1.0 - threshold)).sqrt();
        let limits = refit::limits(&normal, &anomalous, &unlabelled, flagged_from);
        let limits = Check::ALL.into_iter().zip(limits);
        auto.limits
            .extend(limits.filter(|&(check, _)| recipe.limits[check as usize] == Limit::Fitted));
        Ok(auto)
    }

    fn grid(&self) -> Option<usize> {
        None
    }

    fn is_sound(&self) -> bool {
        let in_force = Check::ALL.into_iter().filter_map(|check| self.limit(check));
        in_force.chain(self.limits.values().copied()).all(|limit| limit.is_normal() && limit > 0.0)
    }

    fn settings(&self) -> Option<String> {
        let limits = self.limits();
        let set = self.set_by_user.keys().map(|&check| &limits[check as usize]);
        let set = Vec::from_iter(set.map(|(name, limit)| format!("{name} {limit}")));
        (!set.is_empty()).then(|| set.join(", "))
    }

    fn limits(&self) -> Vec<(&'static str, String)> {
        let stated =
            |check: Check| self.limit(check).map_or("off".to_owned(), |it| check.stated_limit(it));
        Check::ALL.map(|check| (check.name(), stated(check))).into()
    }

    fn clause(&self, thresholds: Thresholds, _: u64) -> String {
        let set =
            self.settings().map(|set| format!(" (with the limits {set})")).unwrap_or_default();
        scored_by(&format!("its “auto” method{set}"), thresholds)
    }

    fn judge(&self, facts: &Facts, _: &[f32]) -> Judgement {
        let worst = |measures| self.scores(measures).map(|score| score.1).fold(0.0, f32::max);
        Judgement::Score(facts.measures.as_ref().map_or(1.0, worst))
    }

    /// Noise all over a disk passes for most other faults, but dark cloud is noisy too.
    fn cause(&self, facts: &Facts, thresholds: Thresholds) -> Option<Check> {
        let measures = facts.measures.as_ref()?;
        let failed =
            || self.scores(measures).filter(|&(_, score)| score > thresholds.score).map(|it| it.0);
        let is_all_over =
            |&check: &Check| check == Check::Noise && measures.extents[check as usize] > 0.9;
        failed().find(is_all_over).or_else(|| failed().next())
    }

    /// The cause alone, since the other checks that fail are mostly its symptoms.
    fn reason(&self, facts: &Facts, _: &Judgement, thresholds: Thresholds) -> String {
        match facts.measures.as_ref().zip(self.cause(facts, thresholds)) {
            Some((Measures { values, extents, .. }, check)) => {
                check.reason(values[check as usize], extents[check as usize])
            }
            None => "no solar disk found".to_owned(),
        }
    }

    fn checks(&self, facts: &Facts) -> Vec<(Check, f32)> {
        facts.measures.iter().flat_map(|measures| self.scores(measures)).collect()
    }

    fn map(
        &self,
        facts: &Facts,
        _: &[f32],
        faults: &Faults,
        cause: Option<Check>,
    ) -> Option<CellMap> {
        let measures = facts.measures.as_ref()?;
        let Disk { x_px, y_px, radius_px } = measures.disk;
        let side = FAULT_GRID;
        let cell_px = [2.0 * radius_px / side as f32; 2];
        let score =
            |cell| self.cell(cell, measures, faults, cause).map_or(f32::NAN, |found| found.1);
        let grid = CellGrid { side, origin_px: [x_px - radius_px, y_px - radius_px], cell_px };
        Some(CellMap { grid, values: (0..side * side).map(score).collect() })
    }

    fn cell_rule(
        &self,
        cell: usize,
        facts: &Facts,
        faults: &Faults,
        thresholds: Thresholds,
    ) -> Option<CellRule> {
        let (check, _) =
            self.cell(cell, facts.measures.as_ref()?, faults, self.cause(facts, thresholds))?;
        Some(CellRule { quantity: "Cell score", bounds: [0.0, thresholds.score], check })
    }
}
