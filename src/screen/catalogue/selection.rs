//! Filtering, ordering and counting the frames in memory.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::metrics::Confusion;
use super::{Catalogue, Class, Frame, FrameId, List, Thresholds, Verdict};
use crate::screen::measure::Check;

/// The default lets every frame through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub site: Option<String>,
    /// The earliest time, and the first that is too late. Either leaves out frames with no time.
    pub from: Option<Timestamp>,
    pub before: Option<Timestamp>,
    pub verdict: Option<Verdict>,
    /// The check that is given for its verdict.
    pub reason: Option<Check>,
    pub label: LabelFilter,
    /// Of its label.
    pub kind: Option<String>,
    pub hide_duplicates: bool,
    pub hide_absent: bool,
    /// Only these frames, such as those that an evaluation misjudged.
    pub among: Option<Arc<BTreeSet<FrameId>>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum LabelFilter {
    #[default]
    Any,
    Unlabelled,
    Is(Class),
    /// Labelled normal or anomalous, and judged the other.
    Misjudged,
    /// Copies of one picture whose labels differ.
    Conflicting,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    WorstFirst,
    /// Unlabelled frames first, and of those the nearest to the threshold: a label there teaches
    /// most.
    LeastCertain,
    BestQuality,
    /// Worst first by one check's measure.
    Check(Check),
    Time,
    Name,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// By verdict, as are the next two.
    pub normal: usize,
    pub anomalous: usize,
    pub unreadable: usize,
    pub duplicates: usize,
    /// They are in the other counts too, but on neither list.
    pub absent: usize,
    pub labelled: usize,
    pub conflicting: usize,
    /// On the keep list.
    pub kept: usize,
    /// It includes any frames that the model learnt from.
    pub confusion: Confusion,
    /// Changes when any frame gets another class.
    pub label_digest: u64,
}

impl Filter {
    /// The frames that pass. Those with no score or time to order by come last.
    pub(in crate::screen) fn select(
        &self,
        catalogue: &Catalogue,
        thresholds: Thresholds,
        order: Order,
        reason_of: impl Fn(&Frame) -> Option<Check>,
    ) -> Vec<FrameId> {
        let has_reason = |frame: &&Frame| self.reason.is_none() || self.reason == reason_of(frame);
        let chosen =
            catalogue.iter().filter(|frame| self.passes(frame, thresholds)).filter(has_reason);
        // The bits of numbers that aren't negative sort as the numbers do.
        let bits = |value: Option<f32>| value.map_or(u32::MAX, f32::to_bits);
        match order {
            Order::WorstFirst => {
                sorted(chosen, |frame| bits(frame.score(thresholds).map(|score| 1.0 - score)))
            }
            Order::LeastCertain => sorted(chosen, |frame| {
                (
                    frame.label.is_some(),
                    frame.is_absent,
                    bits(frame.score(thresholds).map(|score| (score - thresholds.score).abs())),
                )
            }),
            Order::BestQuality => sorted(chosen, |frame| bits(frame.quality().map(|it| 1.0 - it))),
            Order::Check(check) => sorted(chosen, |frame| {
                let measure = frame.measures().map(|measures| measures.values[check as usize]);
                Reverse(measure.filter(|it| !it.is_nan()).map(|it| it.abs().to_bits()))
            }),
            Order::Time => {
                sorted(chosen, |frame| frame.time.map_or(i64::MAX, Timestamp::as_second))
            }
            Order::Name => sorted(chosen, |frame| frame.file.as_str()),
        }
    }

    fn passes(&self, frame: &Frame, thresholds: Thresholds) -> bool {
        let label_fits = match self.label {
            LabelFilter::Any => true,
            LabelFilter::Unlabelled => frame.label.is_none(),
            LabelFilter::Is(class) => frame.class() == Some(class),
            LabelFilter::Misjudged => frame.is_misjudged(thresholds),
            LabelFilter::Conflicting => frame.has_conflict,
        };
        label_fits
            && (self.kind.is_none()
                || self.kind.as_ref() == frame.label.as_ref().map(|it| &it.kind))
            && self.among.as_ref().is_none_or(|among| among.contains(&frame.id))
            && (self.site.is_none() || self.site == frame.site)
            && self.from.is_none_or(|from| frame.time.is_some_and(|time| time >= from))
            && self.before.is_none_or(|before| frame.time.is_some_and(|time| time < before))
            && self.verdict.is_none_or(|verdict| verdict == frame.verdict(thresholds))
            && !(self.hide_duplicates && frame.duplicate_of.is_some())
            && !(self.hide_absent && frame.is_absent)
    }
}

impl Tally {
    pub(in crate::screen) fn of(catalogue: &Catalogue, thresholds: Thresholds) -> Self {
        let mut tally = Self::default();
        for frame in catalogue.iter() {
            let verdict = frame.verdict(thresholds);
            match verdict {
                Verdict::Normal => tally.normal += 1,
                Verdict::Anomalous => tally.anomalous += 1,
                Verdict::Unreadable => tally.unreadable += 1,
            }
            tally.kept += usize::from(frame.list(thresholds) == Some(List::Keep));
            tally.absent += usize::from(frame.is_absent);
            tally.conflicting += usize::from(frame.has_conflict);
            tally.duplicates += usize::from(frame.duplicate_of.is_some());
            if let Some(class) = frame.class() {
                tally.labelled += 1;
                tally.label_digest ^= xxh3_64_with_seed(&frame.id.0.to_le_bytes(), class as u64);
                tally.confusion.count(class, verdict);
            }
        }
        tally
    }
}

fn sorted<'a, Key: Ord>(
    frames: impl Iterator<Item = &'a Frame>,
    key: impl Fn(&'a Frame) -> Key,
) -> Vec<FrameId> {
    let mut keyed: Vec<_> = frames.map(|frame| (key(frame), frame.id)).collect();
    keyed.sort_unstable();
    keyed.into_iter().map(|(_, id)| id).collect()
}
