//! An open survey, which of its events are listed, and the marks on their way to the runs.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use eframe::egui::{Color32, ColorImage, Context, TextureHandle, TextureOptions};

use crate::Result;
use crate::app::kit::{Cache, Derived, theme, tiles};
use crate::job::Job;
use crate::rare::survey::{Card, Entry, Order, Query, Survey};
use crate::rare::{Quantity, Verdict};

type Marks = HashMap<usize, Option<Verdict>>;

pub struct Document {
    pub survey: Arc<Survey>,
    /// Those that any event has.
    pub quantities: Vec<Quantity>,
    /// Of each observation's events.
    pub counts: Vec<usize>,
    pub query: Query,
    /// The event that keys act on.
    pub current: Option<usize>,
    /// The place that was last gone to, and how many such moves there have been.
    pub followed: (usize, usize),
    /// The places in sight, and the number of columns.
    pub visible: (Range<usize>, usize),
    pub cards: Cache<usize, (Card, Option<TextureHandle>)>,
    /// An event stays listed when it is marked, until the query changes.
    listed: Derived<Query, Vec<usize>>,
    /// All that were made here, and those of them that are still to be written.
    marks: Marks,
    unwritten: Marks,
    writing: Option<(Job<()>, Vec<usize>)>,
}

#[derive(Clone)]
pub enum Action {
    SetQuery(Query),
    Scrolled((Range<usize>, usize)),
    Point(usize),
    /// By cards, by rows, and by pages.
    Move([isize; 3]),
    /// Each of these is of an event, or else of the current one. The same mark again is taken off.
    Mark(Option<usize>, Verdict),
    FindSimilar(Option<usize>),
    Open(Option<usize>),
}

impl Document {
    pub fn new(survey: Survey) -> Self {
        let all = Quantity::MEASURED.into_iter().chain([Quantity::Pixels]);
        Self {
            quantities: all
                .filter(|&it| survey.events.iter().any(|entry| entry.get(it).is_some()))
                .collect(),
            counts: survey.event_counts(),
            survey: Arc::new(survey),
            query: Query::default(),
            current: None,
            followed: (0, 0),
            visible: (0..0, 1),
            cards: Cache::default(),
            listed: Derived::default(),
            marks: Marks::new(),
            unwritten: Marks::new(),
            writing: None,
        }
    }

    /// Goes on where the view of an earlier opening of the survey was.
    pub fn follow(&mut self, earlier: &Self) {
        let (old, new) = (&earlier.survey, &self.survey);
        let same = |event: usize| {
            let key =
                |survey: &Survey, entry: &Entry| (entry.pixel, survey.name_of(entry).to_owned());
            let wanted = key(old, &old.events[event]);
            new.events.iter().position(|entry| entry.pixel == wanted.0 && key(new, entry) == wanted)
        };
        let order = match earlier.query.order {
            Order::Like(event) => same(event).map(Order::Like).unwrap_or_default(),
            order => order,
        };
        let observation = earlier.query.observation.and_then(|at| {
            new.observations.iter().position(|it| it.name == old.observations[at].name)
        });
        (self.current, self.followed) = (earlier.current.and_then(same), earlier.followed);
        self.query = Query { order, observation, ..earlier.query.clone() };
    }

    pub fn listed(&self) -> &[usize] {
        self.listed.get().map_or(&[], Vec::as_slice)
    }

    pub fn verdict(&self, event: usize) -> Option<Verdict> {
        self.marks.get(&event).copied().unwrap_or(self.survey.events[event].verdict)
    }

    /// Opening an event is for the window to see to.
    pub fn apply(&mut self, action: Action) {
        match action {
            Action::SetQuery(query) => (self.query, self.current) = (query, None),
            Action::Scrolled(visible) => self.visible = visible,
            Action::Point(event) | Action::Open(Some(event)) => self.current = Some(event),
            Action::Move([cards, rows, pages]) => {
                let (Range { start, end }, columns) = self.visible.clone();
                self.step(
                    cards
                        + (rows * columns as isize)
                        + pages * (end - start).saturating_sub(columns).max(columns) as isize,
                );
            }
            Action::Mark(given, verdict) => {
                let Some(event) = given.or(self.current) else { return };
                let verdict = Some(verdict).filter(|&it| self.verdict(event) != Some(it));
                self.marks.insert(event, verdict);
                self.unwritten.insert(event, verdict);
                if given.is_none() && verdict.is_some() {
                    self.step(1);
                }
            }
            Action::FindSimilar(given) => {
                let order = given.or(self.current).map(Order::Like).unwrap_or_default();
                self.apply(Action::SetQuery(Query { order, ..Query::default() }));
            }
            Action::Open(None) => {}
        }
    }

    fn step(&mut self, by: isize) {
        let listed = self.listed();
        let place = listed.iter().position(|&event| Some(event) == self.current).unwrap_or(0);
        let place = place.saturating_add_signed(by).min(listed.len().saturating_sub(1));
        (self.current, self.followed) = (listed.get(place).copied(), (place, self.followed.1 + 1));
    }

    /// Call it every frame.
    pub fn update(&mut self, context: &Context) -> Result<()> {
        let marks = if self.listed.asked() == Some(&self.query) {
            Marks::new()
        } else {
            self.marks.clone()
        };
        let (survey, was_listing) = (Arc::clone(&self.survey), self.is_listing());
        self.listed.follow(self.query.clone(), move |query, progress| {
            let verdict =
                |event| marks.get(&event).copied().unwrap_or(survey.events[event].verdict);
            query.list(&survey, verdict, progress)
        })?;
        if was_listing && !self.is_listing() {
            self.step(0);
        }
        let near = tiles::near(self.listed(), &self.visible.0);
        let (survey, context) = (Arc::clone(&self.survey), context.clone());
        self.cards.follow(&near, near.len(), move |event| {
            let card = survey.card(&survey.events[event])?;
            let texture = image(&card)
                .map(|it| context.load_texture("close-up", it, TextureOptions::NEAREST));
            Ok((card, texture))
        });
        self.write_marks()
    }

    fn write_marks(&mut self) -> Result<()> {
        if let Some((job, events)) = &self.writing {
            let Some(outcome) = job.wait(std::time::Duration::ZERO) else { return Ok(()) };
            // What could not be written is not shown as marked.
            self.marks.retain(|event, _| outcome.is_ok() || !events.contains(event));
            self.writing = None;
            outcome?;
        }
        if !self.unwritten.is_empty() {
            let (survey, marks) = (Arc::clone(&self.survey), std::mem::take(&mut self.unwritten));
            let events = marks.keys().copied().collect();
            let write = Job::spawn(move |progress| {
                marks.into_iter().try_for_each(|(event, verdict)| {
                    survey.mark(&survey.events[event], verdict, progress)
                })?;
                Survey::open(survey.folder(), progress).map(drop)
            });
            self.writing = Some((write, events));
        }
        Ok(())
    }

    pub fn is_listing(&self) -> bool {
        self.listed.is_busy() || self.listed.asked() != Some(&self.query)
    }

    pub fn is_writing(&self) -> bool {
        self.writing.is_some() || !self.unwritten.is_empty()
    }

    pub fn is_busy(&self) -> bool {
        self.is_listing() || self.is_writing() || self.cards.is_busy()
    }
}

fn image(card: &Card) -> Option<ColorImage> {
    let colour = |&grey: &u8| if grey == 0 { theme::MISSING } else { Color32::from_gray(grey) };
    let pixels = Vec::from_iter(card.close_up.chunks(Card::SIDE).rev().flatten().map(colour));
    (pixels.len() == Card::SIDE * Card::SIDE).then(|| ColorImage::new([Card::SIDE; 2], pixels))
}
