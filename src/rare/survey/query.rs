//! Which of a catalogue's events are listed, and in what order.

use super::catalogue::Survey;
use super::records::Entry;
use crate::Result;
use crate::job::Progress;
use crate::rare::tail::{Quantity, Verdict};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Query {
    pub order: Order,
    pub is_reversed: bool,
    pub observation: Option<usize>,
    pub family: Option<usize>,
    pub marked: Marked,
    /// The least and the most of the measure that they are ordered by.
    pub limits: [Option<f32>; 2],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Order {
    #[default]
    Surprise,
    Time,
    /// Largest first. Those that lack it are left out.
    By(Quantity),
    /// The closest in shape to this event first. Those of other lines or features are left out.
    Like(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Marked {
    #[default]
    Any,
    With(Option<Verdict>),
    NoArtefacts,
}

impl Query {
    /// Indices into the catalogue. `verdict` gives an event's by its index.
    pub fn list(
        &self,
        survey: &Survey,
        verdict: impl Fn(usize) -> Option<Verdict>,
        progress: &Progress,
    ) -> Result<Vec<usize>> {
        let (events, [least, most]) = (&survey.events, self.limits);
        let mut listed = match self.order {
            Order::Like(event) => {
                survey.most_like(event, progress)?.into_iter().map(|it| it.0).collect()
            }
            _ => Vec::from_iter(0..events.len()),
        };
        listed.retain(|&index| {
            let Entry { observation, family, .. } = events[index];
            let is_marked_so = match self.marked {
                Marked::Any => true,
                Marked::With(wanted) => verdict(index) == wanted,
                Marked::NoArtefacts => verdict(index) != Some(Verdict::Artefact),
            };
            is_marked_so
                && self.observation.is_none_or(|it| it == observation)
                && self.family.is_none_or(|it| Some(it) == family)
        });
        match self.order {
            Order::Time => listed
                .sort_by_key(|&at| (events[at].unix_seconds.is_none(), events[at].unix_seconds)),
            Order::By(quantity) => {
                let is_within = |value: f32| {
                    least.is_none_or(|it| it <= value) && most.is_none_or(|it| value <= it)
                };
                listed.retain(|&at| events[at].get(quantity).is_some_and(is_within));
                let value = |&at: &usize| events[at].get(quantity).unwrap_or_default();
                listed.sort_by(|a, b| value(b).total_cmp(&value(a)));
            }
            Order::Surprise | Order::Like(_) => {}
        }
        if self.is_reversed {
            listed.reverse();
        }
        Ok(listed)
    }
}
