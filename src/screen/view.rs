//! Filtering, ordering and counting the frames in memory.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::export::List;
use super::frame::{Frame, FrameId, Verdict};
use super::labels::Class;
use super::metrics::Confusion;
use super::screening::Screening;

/// The default lets every frame through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub site: Option<String>,
    /// The earliest time, and the first that is too late. Either leaves out frames with no time.
    pub from: Option<Timestamp>,
    pub before: Option<Timestamp>,
    pub verdict: Option<Verdict>,
    pub label: LabelFilter,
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

impl Screening {
    /// The frames that pass the filter. Those with no score or time to order by come last.
    pub fn select(&self, filter: &Filter, order: Order) -> Vec<FrameId> {
        let chosen = self.each_frame().filter(|frame| self.passes(frame, filter));
        let threshold = self.thresholds().score;
        // The bits of numbers that aren't negative sort as the numbers do.
        let bits = |value: Option<f32>| value.map_or(u32::MAX, f32::to_bits);
        match order {
            Order::WorstFirst => {
                sorted(chosen, |frame| bits(self.score(frame).map(|score| 1.0 - score)))
            }
            Order::LeastCertain => sorted(chosen, |frame| {
                (
                    frame.label.is_some(),
                    frame.is_absent,
                    bits(self.score(frame).map(|score| (score - threshold).abs())),
                )
            }),
            Order::Time => {
                sorted(chosen, |frame| frame.time.map_or(i64::MAX, Timestamp::as_second))
            }
            Order::Name => sorted(chosen, |frame| frame.file.as_str()),
        }
    }

    fn passes(&self, frame: &Frame, filter: &Filter) -> bool {
        let label_fits = match filter.label {
            LabelFilter::Any => true,
            LabelFilter::Unlabelled => frame.label.is_none(),
            LabelFilter::Is(class) => frame.class() == Some(class),
            LabelFilter::Misjudged => self.is_misjudged(frame),
            LabelFilter::Conflicting => frame.has_conflict,
        };
        label_fits
            && filter.among.as_ref().is_none_or(|among| among.contains(&frame.id))
            && (filter.site.is_none() || filter.site == frame.site)
            && filter.from.is_none_or(|from| frame.time.is_some_and(|time| time >= from))
            && filter.before.is_none_or(|before| frame.time.is_some_and(|time| time < before))
            && filter.verdict.is_none_or(|verdict| verdict == self.verdict(frame))
            && !(filter.hide_duplicates && frame.duplicate_of.is_some())
            && !(filter.hide_absent && frame.is_absent)
    }

    pub(super) fn is_misjudged(&self, frame: &Frame) -> bool {
        matches!(
            (frame.class(), self.verdict(frame)),
            (Some(Class::Normal), Verdict::Anomalous) | (Some(Class::Anomalous), Verdict::Normal)
        )
    }

    /// Counts over all frames.
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for frame in self.each_frame() {
            let verdict = self.verdict(frame);
            match verdict {
                Verdict::Normal => tally.normal += 1,
                Verdict::Anomalous => tally.anomalous += 1,
                Verdict::Unreadable => tally.unreadable += 1,
            }
            tally.kept += usize::from(self.list_of(frame) == Some(List::Keep));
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

    /// The sites that occur, in alphabetical order.
    pub fn sites(&self) -> Vec<&str> {
        let mut sites = BTreeSet::new();
        sites.extend(self.frames.iter().filter_map(|frame| frame.site.as_deref()));
        sites.into_iter().collect()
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
