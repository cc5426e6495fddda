//! Which frames are listed, and which of them are on show and selected.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::action::{BrowseAction, Choice, Move};
use super::dates;
use super::timeline::Timeline;
use crate::Result;
use crate::app::kit::Derived;
use crate::screen::{Filter, FrameId, Order, Screening, Thresholds};

#[derive(Default)]
pub struct Browser {
    pub query: Query,
    pub current: Option<FrameId>,
    /// Empty while only the current frame is chosen.
    pub selection: BTreeSet<FrameId>,
    /// Of the current frame.
    pub cell: Option<usize>,
    /// The places in the list that the grid has on the screen, and how many make a row.
    pub visible: (Range<usize>, usize),
    /// Where a selection by Shift starts from.
    anchor: Option<FrameId>,
    listing: Derived<(Filter, Order, Thresholds, u64), Listing>,
}

/// Which frames are listed, and in what order.
#[derive(Clone, Default, PartialEq)]
pub struct Query {
    /// Its times are left open: they come from `dates`.
    pub filter: Filter,
    /// The first and the last, as typed.
    pub dates: [String; 2],
    pub order: Order,
    /// Says which frames the filter's `among` holds.
    pub among_title: String,
}

impl Query {
    /// These frames and no filter, in the same order.
    pub fn only(&self, among_title: String, frames: BTreeSet<FrameId>) -> Self {
        let among = Some(Arc::new(frames));
        Self { among_title, ..self.with(Filter { among, ..Filter::default() }) }
    }

    /// This filter alone, in the same order.
    pub fn with(&self, filter: Filter) -> Self {
        Self { filter, order: self.order, ..Self::default() }
    }

    /// Lists other frames or, if they are listed already, all again.
    pub fn toggle(&self, other: Self) -> BrowseAction {
        BrowseAction::SetQuery(if other == *self { self.with(Filter::default()) } else { other })
    }
}

struct Listing {
    frames: Vec<FrameId>,
    timeline: Option<Timeline>,
    sites: Vec<String>,
}

impl Browser {
    pub fn apply(&mut self, action: BrowseAction) {
        match action {
            BrowseAction::SetQuery(query) => self.query = query,
            BrowseAction::Inspect(cell) => self.cell = cell,
            BrowseAction::Scrolled(places, columns) => self.visible = (places, columns),
        }
    }

    pub fn update(&mut self, screening: &Screening, edition: u64) -> Result<()> {
        let (copy, before) = (screening.clone(), self.listing.key().cloned());
        let [from, before_time] = dates::limits(&self.query.dates);
        let filter = Filter { from, before: before_time, ..self.query.filter.clone() };
        let key = (filter, self.query.order, screening.thresholds(), edition);
        self.listing.follow(key, move |(filter, order, ..), _| {
            let frames = copy.select(&filter, order);
            let sites = copy.sites().into_iter().map(str::to_owned).collect();
            Ok(Listing { timeline: Timeline::of(&copy, &frames), frames, sites })
        })?;
        if let Some(now) = self.listing.key().filter(|&now| Some(now) != before.as_ref()) {
            // A frame that is no longer listed mustn't be labelled with the rest.
            self.selection.clear();
            let before_edition = before.as_ref().map(|old| old.3);
            let is_same_query = before.is_some_and(|old| (&old.0, old.1) == (&now.0, now.1));
            // A refit puts other frames at the head of this queue.
            let is_new_queue = now.1 == Order::LeastCertain && before_edition != Some(now.3);
            if !is_same_query
                || is_new_queue
                || self.current.and_then(|id| screening.frame(id)).is_none()
            {
                // On opening, labelling goes on from where it had got to.
                let is_open = |&&id: &&FrameId| {
                    screening.frame(id).is_some_and(|frame| frame.label.is_none())
                };
                let resumed = before_edition.is_none().then(|| self.listed().iter().find(is_open));
                self.show_frame(resumed.flatten().or(self.listed().first()).copied());
            }
        }
        Ok(())
    }

    pub fn listed(&self) -> &[FrameId] {
        self.listing.get().map_or(&[], |listing| &listing.frames)
    }

    fn place_of(&self, id: FrameId) -> Option<usize> {
        self.listed().iter().position(|&listed| listed == id)
    }

    /// Of the current frame in the list. After an undo or a new threshold it may have none.
    pub fn place(&self) -> Option<usize> {
        self.place_of(self.current?)
    }

    pub fn timeline(&self) -> Option<&Timeline> {
        self.listing.get()?.timeline.as_ref()
    }

    /// Of all frames, listed or not; `None` until the first listing is made.
    pub fn sites(&self) -> Option<&[String]> {
        self.listing.get().map(|listing| &listing.sites[..])
    }

    pub fn is_busy(&self) -> bool {
        self.listing.is_busy()
    }

    pub fn show_frame(&mut self, id: Option<FrameId>) {
        if id != self.current {
            (self.current, self.cell) = (id, None);
        }
        (self.anchor, self.selection) = (id, BTreeSet::new());
    }

    /// The listed frame that follows the last chosen one.
    pub fn after_chosen(&self) -> Option<FrameId> {
        let last = self.listed().iter().rposition(|id| self.selection.contains(id));
        self.listed().get(last.or(self.place()).map_or(0, |place| place + 1)).copied()
    }

    /// The frames that a label would go to.
    pub fn chosen(&self) -> Vec<FrameId> {
        let alone = self.current.filter(|_| self.selection.is_empty());
        self.selection.iter().copied().chain(alone).collect()
    }

    pub fn go(&mut self, by: Move, choice: Choice) {
        let (places, columns) = &self.visible;
        let frames = match by {
            Move::Frames(frames) => frames,
            Move::Rows(rows) => rows * *columns as isize,
            Move::Pages(pages) => pages * places.len().saturating_sub(*columns).max(1) as isize,
        };
        let place = self.place().map_or(0, |place| place.saturating_add_signed(frames));
        if let Some(&id) = self.listed().get(place).or(self.listed().last()) {
            self.choose(id, choice);
        }
    }

    pub fn choose(&mut self, id: FrameId, choice: Choice) {
        let (before, anchor) = (self.chosen(), self.anchor);
        self.show_frame(Some(id));
        match choice {
            Choice::Only => {}
            Choice::Toggle => {
                self.selection.extend(before);
                if self.selection.remove(&id) {
                    self.current = self.selection.first().copied().or(Some(id));
                } else {
                    self.selection.insert(id);
                }
            }
            Choice::Extend => {
                let from = anchor.and_then(|anchor| self.place_of(anchor));
                if let Some((from, to)) = from.zip(self.place()) {
                    let between = &self.listed()[from.min(to)..=from.max(to)];
                    (self.selection, self.anchor) = (between.iter().copied().collect(), anchor);
                }
            }
        }
    }
}
