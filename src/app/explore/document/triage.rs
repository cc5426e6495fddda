//! Working through a run's events: which is selected, its marks, and what else is like it.

use std::collections::HashSet;

use super::results::Results;
use super::view::{List, View};
use crate::Result;
use crate::app::kit::Derived;
use crate::data::Pixel;
use crate::plot::maps::Sheet;
use crate::rare::{self, Change, Marked, Run, TailSettings, Target, Verdict};

const SIMILAR_PIXELS: usize = 50;

#[derive(Default)]
pub struct Triage {
    pub family: Option<usize>,
    pub similar_to: Option<Pixel>,
    pub similar: Derived<Pixel, Vec<(Pixel, f32)>>,
    /// Peaks of the events that have been looked at.
    visited: HashSet<Pixel>,
    has_just_marked: bool,
    /// The one of an event's several marks that the user is changing, or a mark in no event.
    chosen_mark: Option<Pixel>,
}

#[derive(Clone)]
pub enum TriageAction {
    SetTail(TailSettings),
    SelectEvent(usize),
    StepEvent(isize),
    /// The selected event or mark. A second time, it takes the verdict off.
    Mark(Verdict),
    SetNote(String),
    /// Goes to a mark's place, to change it.
    ChooseMark(Pixel),
    FindSimilar,
    /// Goes to a pixel from a list or a plot.
    Visit(Pixel),
    /// A second time, it lets go of the family.
    SelectFamily(usize),
}

impl Triage {
    pub fn update(&mut self, run: &Run) -> Result<()> {
        let Some((pixel, run)) = self.similar_to.map(|pixel| (pixel, run.clone())) else {
            return Ok(());
        };
        self.similar.follow(pixel, move |pixel, progress| {
            rare::most_like(&run.cube, &run.scan, pixel, SIMILAR_PIXELS, progress)
        })
    }

    pub fn allows(&self, action: &TriageAction, results: &Results, view: &View) -> bool {
        match action {
            TriageAction::Mark(_) => self.target(results, view).is_some(),
            TriageAction::FindSimilar => {
                let run = &results.run;
                run.input.is_at_hand() && view.last_pin().is_some_and(|pin| run.is_scored(pin))
            }
            _ => true,
        }
    }

    pub fn apply(&mut self, action: TriageAction, results: &mut Results, view: &mut View) {
        match action {
            TriageAction::SetTail(tail) if results.run.can_cut(tail) => results.work.tail = tail,
            TriageAction::SetTail(_) => {}
            TriageAction::SelectEvent(event) => self.zoom_to(event, results, view),
            TriageAction::StepEvent(step) => self
                .after(step, results, view)
                .into_iter()
                .for_each(|it| self.zoom_to(it, results, view)),
            TriageAction::Mark(verdict) => {
                let marked = self.target_marks(results, view);
                let has_it = marked.verdict() == Some(verdict) && !marked.is_conflict();
                let verdict = Some(Some(verdict).filter(|_| !has_it));
                self.mark(Change { verdict, note: None }, results, view);
                self.has_just_marked = true;
            }
            TriageAction::SetNote(note) => {
                self.mark(Change { verdict: None, note: Some(note) }, results, view)
            }
            TriageAction::ChooseMark(pixel) => {
                view.visit(pixel, &results.run);
                self.chosen_mark = Some(pixel);
            }
            TriageAction::FindSimilar => {
                (self.similar_to, view.list) = (view.last_pin(), List::Similar)
            }
            TriageAction::Visit(pixel) => {
                view.visit(pixel, &results.run);
                self.chosen_mark = None;
            }
            TriageAction::SelectFamily(family) => {
                self.family = Some(family).filter(|_| self.family != Some(family))
            }
        }
    }

    /// The event that the latest pin is in.
    pub fn event(results: &Results, view: &View) -> Option<usize> {
        results.rare_pixel(view.last_pin()?)?.event
    }

    /// What a verdict or a note would go to.
    pub fn target(&self, results: &Results, view: &View) -> Option<Target> {
        let (Run { scan, tail, .. }, pin) = (results.shown(), view.last_pin()?);
        let (map, event) = (&scan.map, Self::event(results, view));
        let is_selected = |&mark: &_| match event {
            Some(_) => tail.event_at(map, mark) == event,
            None => map.on_grid(mark) == map.on_grid(pin),
        };
        let marked = results.work.marks.0.iter().map(|mark| mark.pixel).filter(|_| event.is_none());
        let place = self.chosen_mark.into_iter().chain(marked).find(is_selected);
        place.map(Target::Place).or(event.map(Target::Event))
    }

    /// The marks that it would change: none of an event's several, until one is chosen.
    pub fn target_marks<'a>(&self, results: &'a Results, view: &View) -> Marked<'a> {
        let (Run { scan, tail, .. }, marks) = (results.shown(), &results.work.marks);
        match self.target(results, view) {
            Some(Target::Place(pixel)) => marks.at(pixel),
            Some(Target::Event(event)) => {
                let marked = marks.on_event(&scan.map, tail, event);
                if marked.0.len() > 1 { Marked::default() } else { marked }
            }
            None => Marked::default(),
        }
    }

    fn mark(&mut self, change: Change, results: &mut Results, view: &View) {
        let Some(target) = self.target(results, view) else { return };
        let mut run = results.shown().clone().with_marks(results.work.marks.clone());
        // It fails only if each pixel of the event has a mark, and the card then asks to choose one.
        if let Ok(pixel) = run.mark(target, change) {
            (results.work.marks, self.chosen_mark) = (run.marks, Some(pixel));
        }
    }

    fn zoom_to(&mut self, index: usize, results: &Results, view: &mut View) {
        self.select(index, results, view);
        let (sheet, tail) = (Sheet::of(&results.run.cube), &results.shown().tail);
        let spots =
            tail.pixels.iter().filter(|it| it.event == Some(index)).map(|it| sheet.spot(it.pixel));
        let Some(peak) = tail.events.get(index).map(|event| sheet.spot(event.peak.pixel)) else {
            return;
        };
        let reach = spots.map(|[x, y]| x.abs_diff(peak[0]).max(y.abs_diff(peak[1]))).max();
        view.viewport = view.viewport.framing((2 * reach.unwrap_or(0) + 1) as f32, sheet.size);
    }

    pub fn select(&mut self, event: usize, results: &Results, view: &mut View) {
        if let Some(event) = results.shown().tail.events.get(event) {
            self.visited.insert(event.peak.pixel);
            (self.has_just_marked, self.chosen_mark) = (false, None);
            view.visit(event.peak.pixel, &results.run);
        }
    }

    /// A mark reorders the list, so the step after one goes to the best event not yet seen.
    fn after(&self, step: isize, results: &Results, view: &View) -> Option<usize> {
        let (events, order) = (&results.shown().tail.events, results.order()?);
        let unseen =
            order.iter().position(|&event| !self.visited.contains(&events[event].peak.pixel));
        let row = order.iter().position(|&event| Some(event) == Self::event(results, view));
        let row = row.map(|row| row.saturating_add_signed(step));
        let row = row.filter(|_| !(self.has_just_marked && step > 0));
        order.get(row.or(unseen).unwrap_or(0)).copied()
    }
}
