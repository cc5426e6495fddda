//! The order that the marks put the events in.

use ndarray::{Array2, ArrayView1};

use super::families::{distance, thinned};
use super::{Marks, Tail, Verdict};
use crate::features::{keep_shape, quantile};
use crate::rare::scan::LogPMap;

/// An event just like a marked one moves this many times up or down the ranks.
const PULL: f32 = 30.0;

/// The events' indices: interesting ones first and artefacts last, and between them the rest by
/// rarity, moved up or down by their likeness to those.
pub fn order(map: &LogPMap, tail: &Tail, marks: &Marks) -> Vec<usize> {
    let marked = marks.by_event(map, tail);
    let mut places: Vec<_> = (0..tail.events.len()).map(|event| event as f32 + 1.0).collect();
    match likeness(map, tail, marks) {
        Some([interesting, artefact]) => (places.iter_mut().enumerate())
            .for_each(|(event, place)| *place *= PULL.powf(artefact[event] - interesting[event])),
        None => tail.listed.iter().enumerate().for_each(|(row, &event)| places[event] = row as f32),
    }
    let key = |event: usize| match marked[event].verdict() {
        Some(Verdict::Interesting) => f32::NEG_INFINITY,
        Some(Verdict::Artefact) => f32::INFINITY,
        None => places[event],
    };
    let mut order = Vec::from_iter(0..tail.events.len());
    order.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
    order
}

/// For each verdict, how like its marks each event is, from 0 to 1. `None` without samples.
fn likeness(map: &LogPMap, tail: &Tail, marks: &Marks) -> Option<[Vec<f32>; 2]> {
    let shape = |sample: ArrayView1<f32>| {
        let mut shape = sample.to_vec();
        keep_shape(&mut shape);
        shape
    };
    let mut shapes = Array2::zeros((0, tail.rarest.as_ref()?.samples.ncols()));
    for event in &tail.events {
        shapes.push_row((&shape(tail.sample_at(map, event.peak.pixel)?)).into()).ok()?;
    }
    let some = thinned(&Vec::from_iter(0..shapes.nrows()), 60);
    let pairs =
        some.iter().flat_map(|&a| some.iter().filter(move |&&b| b < a).map(move |&b| (a, b)));
    let alike =
        quantile(pairs.map(|(a, b)| distance(shapes.row(a), shapes.row(b))), 0.25).max(1e-6);
    let mut likeness = [(); 2].map(|()| vec![0f32; shapes.nrows()]);
    for mark in &marks.0 {
        let Some((verdict, sample)) = mark.verdict.zip(tail.sample_at(map, mark.pixel)) else {
            continue;
        };
        let marked = shape(sample);
        for (likeness, shape) in likeness[verdict as usize].iter_mut().zip(shapes.outer_iter()) {
            *likeness = likeness.max((-(distance(shape, (&marked).into()) / alike).powi(2)).exp());
        }
    }
    Some(likeness)
}
