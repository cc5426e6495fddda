//! Why a frame got its score: its cells, and one cell among all frames.

use super::catalogue::{Catalogue, Class, Frame, Verdict};
use super::measure::{CellMap, Check, Faults};
use super::methods::{CellRule, Model};
use super::store::Store;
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

pub fn cell_map(store: &Store, model: &Model, frame: &Frame) -> Result<Option<CellMap>> {
    let (Ok(facts), Some(_)) = (&frame.facts, frame.score(model.thresholds)) else {
        return Ok(None);
    };
    let scorer = model.scorer();
    Ok(match scorer.grid() {
        None => scorer.map(facts, &[], &store.faults(frame.id)?, model.cause(frame)),
        grid => scorer.map(facts, &store.cell_means(frame.id, grid)?, &Faults::default(), None),
    })
}

pub fn cell_distribution(
    catalogue: &Catalogue,
    store: &Store,
    model: &Model,
    frame: &Frame,
    cell: usize,
) -> Result<Option<CellDistribution>> {
    let Ok(facts) = &frame.facts else { return Ok(None) };
    let rule = model.scorer().cell_rule(cell, facts, &store.faults(frame.id)?, model.thresholds);
    let Some(CellRule { quantity, bounds, check }) = rule else { return Ok(None) };
    let value_in = |frame: &Frame| cell_value(store, model, frame, cell);
    let Some(value) = value_in(frame)? else { return Ok(None) };
    let labelled = |class| catalogue.iter().filter(|frame| frame.class() == Some(class)).count();
    let from_labels = labelled(Class::Normal).min(labelled(Class::Anomalous)) >= LEAST_LABELS;
    let sample = |class: Class, verdict: Verdict| -> Result<Vec<f32>> {
        let belongs = |frame: &&Frame| match from_labels {
            true => frame.class() == Some(class),
            false => frame.verdict(model.thresholds) == verdict,
        };
        let members: Vec<&Frame> = catalogue.iter().filter(belongs).collect();
        let spread = members.iter().step_by(members.len().div_ceil(SAMPLE).max(1));
        store.at_once(|| spread.filter_map(|frame| value_in(frame).transpose()).collect())
    };
    let normal = sample(Class::Normal, Verdict::Normal)?;
    let anomalous = sample(Class::Anomalous, Verdict::Anomalous)?;
    Ok(Some(CellDistribution { quantity, normal, anomalous, from_labels, value, bounds, check }))
}

fn cell_value(store: &Store, model: &Model, frame: &Frame, cell: usize) -> Result<Option<f32>> {
    let values = match model.scorer().grid().filter(|_| frame.score(model.thresholds).is_some()) {
        None => cell_map(store, model, frame)?.map(|map| map.values).unwrap_or_default(),
        grid => store.cell_means(frame.id, grid)?,
    };
    Ok(values.get(cell).copied().filter(|value| !value.is_nan()))
}
