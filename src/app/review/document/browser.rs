//! Which frames are listed, and which of them are on show and selected.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::action::{BrowseAction, Choice, Move};
use super::timeline::Timeline;
use crate::Result;
use crate::app::kit::Derived;
use crate::screen::auto::Check;
use crate::screen::{ANOMALY_KINDS, Filter, FrameId, Order, Screening, Thresholds, dates};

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
    /// Whether the large view raises the contrast.
    pub is_stretched: bool,
    /// While the large view blinks: the frame that it last blinked for, and the one before that in
    /// time.
    blink: Option<[Option<FrameId>; 2]>,
    /// The frame to show once the next query is listed.
    pub start_at: Option<FrameId>,
    /// Where a selection by Shift starts from.
    anchor: Option<FrameId>,
    listing: Derived<(Filter, Order, Thresholds, [u64; 2]), Listing>,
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
    pub fn filter_with_dates(&self) -> Filter {
        let [from, before] = dates::limits(&self.dates);
        Filter { from, before, ..self.filter.clone() }
    }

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
    choices: Choices,
}

/// What there is to filter by, among all frames, listed or not.
pub struct Choices {
    pub sites: Vec<String>,
    pub reasons: BTreeSet<Check>,
    pub kinds: BTreeSet<String>,
}

impl Choices {
    fn of(screening: &Screening) -> Self {
        let labels = screening.frames().iter().filter_map(|frame| frame.label.as_ref());
        let mut kinds = BTreeSet::from(ANOMALY_KINDS);
        kinds.extend(labels.map(|label| label.kind.as_str()).filter(|kind| !kind.is_empty()));
        Self {
            sites: screening.sites().into_iter().map(str::to_owned).collect(),
            reasons: screening.frames().iter().filter_map(|frame| screening.cause(frame)).collect(),
            kinds: kinds.into_iter().map(str::to_owned).collect(),
        }
    }
}

impl Browser {
    pub fn apply(&mut self, action: BrowseAction) {
        match action {
            BrowseAction::SetQuery(query) => self.query = query,
            BrowseAction::Inspect(cell) => self.cell = cell,
            BrowseAction::ToggleStretch => self.is_stretched ^= true,
            BrowseAction::ToggleBlink => self.blink = self.blink.xor(Some([None; 2])),
            BrowseAction::Scrolled(places, columns) => self.visible = (places, columns),
        }
    }

    /// `counts` are the ledger's edition and arrivals.
    pub fn update(&mut self, screening: &Screening, counts: [u64; 2]) -> Result<()> {
        let (copy, before) = (screening.clone(), self.listing.key().cloned());
        let key =
            (self.query.filter_with_dates(), self.query.order, screening.thresholds(), counts);
        self.listing.follow(key, move |(filter, order, ..), _| {
            let frames = copy.select(&filter, order);
            Ok(Listing {
                timeline: Timeline::of(&copy, &frames),
                frames,
                choices: Choices::of(&copy),
            })
        })?;
        if let Some(now) = self.listing.key().filter(|&now| Some(now) != before.as_ref()) {
            let before_edition = before.as_ref().map(|old| old.3[0]);
            let has_only_arrivals =
                before.as_ref().is_some_and(|old| (old.2, old.3[0]) == (now.2, now.3[0]));
            let is_same_query = before.is_some_and(|old| (&old.0, old.1) == (&now.0, now.1));
            // A refit puts other frames at the head of this queue.
            let is_new_queue = now.1 == Order::LeastCertain && before_edition != Some(now.3[0]);
            // A frame that is no longer listed mustn't be labelled with the rest.
            if !(is_same_query && has_only_arrivals) {
                self.selection.clear();
            }
            if !is_same_query
                || is_new_queue
                || self.current.and_then(|id| screening.frame(id)).is_none()
            {
                // On opening, labelling goes on from where it had got to.
                let is_open = |&&id: &&FrameId| {
                    screening.frame(id).is_some_and(|frame| frame.label.is_none())
                };
                let resumed = before_edition.is_none().then(|| self.listed().iter().find(is_open));
                let first = resumed.flatten().or(self.listed().first()).copied();
                let wanted = self.start_at.take().filter(|_| !is_same_query);
                self.show_frame(wanted.or(first));
            }
        }
        if let Some(blink) = self.blink.as_mut().filter(|blink| blink[0] != self.current) {
            let previous = self.current.and_then(|id| screening.previous(screening.frame(id)?));
            *blink = [self.current, previous.map(|frame| frame.id)];
        }
        Ok(())
    }

    /// `None` unless it blinks, and then with the frame to blink against, if there is one.
    pub fn blink(&self) -> Option<Option<FrameId>> {
        self.blink.map(|[current, previous]| previous.filter(|_| current == self.current))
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

    /// `None` until the first listing is made.
    pub fn choices(&self) -> Option<&Choices> {
        self.listing.get().map(|listing| &listing.choices)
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
