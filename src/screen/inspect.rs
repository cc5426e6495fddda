//! Why a frame got its score: its cells, one cell among all frames, and `auto`'s checks.

use super::auto::{Check, Faults};
use super::cells::CellMap;
use super::frame::{Frame, Verdict};
use super::labels::Class;
use super::model::Fitted;
use super::screening::Screening;
use crate::Result;

/// Frames of each class that a distribution is drawn from, at most.
const SAMPLE: usize = 500;
/// Fewer labels of a class make no distribution.
const LEAST_LABELS: usize = 5;

/// One cell's values in normal and anomalous frames.
#[derive(Clone, Debug)]
pub struct CellDistribution {
    /// What the values are, for the axis.
    pub quantity: &'static str,
    pub normal: Vec<f32>,
    pub anomalous: Vec<f32>,
    /// The classes are labels once there are a few of each, and verdicts until then.
    pub from_labels: bool,
    /// The frame that was asked about.
    pub value: f32,
    /// The Anomalyzer's L and U; for `auto`, 0 and the threshold.
    pub bounds: [f32; 2],
    /// For `auto`, the check that this frame's cell comes closest to failing.
    pub check: Option<Check>,
}

impl Screening {
    /// `None` for a frame with no score, in which `auto` found no disk, or judged by a baseline.
    pub fn cell_map(&self, frame: &Frame) -> Result<Option<CellMap>> {
        let (Ok(facts), Some(_)) = (&frame.facts, self.score(frame)) else { return Ok(None) };
        let scorer = self.model.scorer();
        Ok(match scorer.grid() {
            Some(grid) => {
                scorer.map(facts, &self.store.cell_means(frame.id, grid)?, &Faults::default())
            }
            None => scorer.map(facts, &[], &self.store.faults(frame.id)?),
        })
    }

    /// Each check's score, of which the frame's is the highest. Empty unless `auto` judged a disk.
    pub fn checks(&self, frame: &Frame) -> Vec<(Check, f32)> {
        match (&self.model.fitted, frame.facts.as_ref().map(|facts| &facts.measures)) {
            (Fitted::Auto(auto), Ok(Some(measures))) => auto.scores(measures).to_vec(),
            _ => Vec::new(),
        }
    }

    /// `None` for a cell that isn't judged in this frame.
    pub fn cell_distribution(
        &self,
        frame: &Frame,
        cell: usize,
    ) -> Result<Option<CellDistribution>> {
        let (quantity, bounds, check) = match &self.model.fitted {
            Fitted::Anomalyzer(anomalyzer) => {
                let Some(Some(range)) = anomalyzer.cells.get(cell) else { return Ok(None) };
                ("Mean brightness", [range.lower as f32, range.upper as f32], None)
            }
            Fitted::Auto(_) => {
                let worst = self.store.faults(frame.id)?.cells().nth(cell).flatten();
                ("Cell score", [0.0, self.thresholds().score], worst.map(|(check, _)| check))
            }
            _ => return Ok(None),
        };
        let Some(value) = self.cell_value(frame, cell)? else { return Ok(None) };
        let labelled = |class| {
            self.each_frame().filter(|frame| frame.class() == Some(class)).count() >= LEAST_LABELS
        };
        let from_labels = labelled(Class::Normal) && labelled(Class::Anomalous);
        let sample = |class: Class, verdict: Verdict| -> Result<Vec<f32>> {
            let belongs = |frame: &&Frame| {
                if from_labels {
                    frame.class() == Some(class)
                } else {
                    self.verdict(frame) == verdict
                }
            };
            let members: Vec<&Frame> = self.each_frame().filter(belongs).collect();
            let spread = members.iter().step_by(members.len().div_ceil(SAMPLE).max(1));
            self.store.at_once(|| {
                spread.filter_map(|frame| self.cell_value(frame, cell).transpose()).collect()
            })
        };
        let (normal, anomalous) = (
            sample(Class::Normal, Verdict::Normal)?,
            sample(Class::Anomalous, Verdict::Anomalous)?,
        );
        Ok(Some(CellDistribution {
            quantity,
            normal,
            anomalous,
            from_labels,
            value,
            bounds,
            check,
        }))
    }

    fn cell_value(&self, frame: &Frame, cell: usize) -> Result<Option<f32>> {
        let values = match self.model.scorer().grid() {
            Some(grid) if self.score(frame).is_some() => self.store.cell_means(frame.id, grid)?,
            _ => self.cell_map(frame)?.map(|map| map.values).unwrap_or_default(),
        };
        Ok(values.get(cell).copied().filter(|value| !value.is_nan()))
    }
}
