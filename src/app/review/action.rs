//! What the user can do in the Review view.

use std::ops::Range;
use std::path::PathBuf;

use super::{Ask, Query, Review};
use crate::app::command::Command;
use crate::app::image_frame::Viewport;
use crate::screen::evaluation::{self, Subset};
use crate::screen::{Class, FrameId, LabelInput, List, Prefer, Request, Screening, Thresholds};

#[derive(Clone)]
pub enum Action {
    Step(Step),
    SetQuery(Query),
    SetThresholds(Thresholds),
    NudgeThreshold(f32),
    Inspect(Option<usize>),
    SetViewport(Viewport),
    ToggleOverlay,
    ToggleLargeView,
    /// Or the timeline.
    ShowEvaluation(bool),
    SetSubset(Subset),
    /// The grid's places on the screen, and how many make a row.
    Scrolled(Range<usize>, usize),
    CancelRun,
}

/// An action that must wait until the one before it is on the disk.
#[derive(Clone)]
pub enum Step {
    Label(Class, &'static str),
    Unlabel,
    Undo,
    Redo,
    Move(Move, Choice),
    Choose(FrameId, Choice),
    SelectAll,
    SelectNone,
    Import(LabelInput),
    Merge(PathBuf, Prefer),
    Export(Export, PathBuf),
    Refit,
    UndoRefit,
    ScreenAgain,
    Run(Box<Request>),
    Evaluate(evaluation::Settings),
    /// Takes over from a run: its result or, if it was stopped, what it left in the folder.
    Adopt(Option<Box<Screening>>),
}

#[derive(Clone, Copy)]
pub enum Move {
    Frames(isize),
    Rows(isize),
    Pages(isize),
}

/// How a frame joins the selection.
#[derive(Clone, Copy)]
pub enum Choice {
    Only,
    Toggle,
    Extend,
}

#[derive(Clone, Copy)]
pub enum Export {
    Labels,
    List(List),
    Disagreements,
}

impl From<Action> for Command {
    fn from(action: Action) -> Self {
        Self::Review(action)
    }
}

impl From<Step> for Command {
    fn from(step: Step) -> Self {
        Action::Step(step).into()
    }
}

impl Review {
    pub fn apply(&mut self, action: Action) {
        match action {
            Action::Step(step) => {
                self.steps.push_back(step);
                self.take_steps();
            }
            Action::SetQuery(query) => self.query = query,
            Action::SetThresholds(thresholds) => {
                self.screening.set_thresholds(thresholds);
                self.thresholds_moved = true;
                self.note_change();
            }
            Action::NudgeThreshold(by) => {
                let old = self.screening.thresholds();
                let score = ((old.score + by) * 100.0).round() / 100.0;
                self.apply(Action::SetThresholds(Thresholds { score, ..old }));
            }
            Action::Inspect(cell) => self.cell = cell,
            Action::SetViewport(viewport) => self.viewport = viewport,
            Action::ToggleOverlay => self.shows_overlay ^= true,
            Action::ToggleLargeView => self.shows_large ^= true,
            Action::ShowEvaluation(shows) => self.shows_evaluation = shows,
            Action::SetSubset(subset) => self.subset = subset,
            Action::Scrolled(places, columns) => self.visible = (places, columns),
            Action::CancelRun => self.running.iter().for_each(|job| job.progress().cancel()),
        }
    }

    pub fn allows(&self, action: &Action) -> bool {
        match action {
            Action::Step(Step::Label(..) | Step::Unlabel) => self.current.is_some(),
            Action::Step(Step::Refit | Step::ScreenAgain) | Action::NudgeThreshold(_) => {
                self.running.is_none()
            }
            Action::Step(Step::UndoRefit) => {
                self.running.is_none() && self.screening.has_earlier_model()
            }
            Action::CancelRun => self.running.is_some(),
            _ => true,
        }
    }

    pub fn can_ask(&self, ask: Ask) -> bool {
        match ask {
            Ask::Method | Ask::SavedModel | Ask::Evaluate => self.running.is_none(),
            Ask::Disagreements => self.disagreements().is_some(),
            _ => true,
        }
    }

    /// A held key mustn't run ahead of the disk, go on labelling the last frame, or undo a day's work.
    pub fn allows_repeat(&self, action: &Action) -> bool {
        let is_done = self.current == self.listed().last().copied()
            && self.frame().is_some_and(|frame| frame.label.is_some());
        match action {
            Action::Step(Step::Label(..)) => self.writing.is_none() && !is_done,
            Action::Step(Step::Move(..)) => self.writing.is_none(),
            Action::NudgeThreshold(_) => true,
            _ => false,
        }
    }

    /// The frames that a label would go to.
    pub(super) fn chosen(&self) -> Vec<FrameId> {
        let alone = self.current.filter(|_| self.selection.is_empty());
        self.selection.iter().copied().chain(alone).collect()
    }

    pub(super) fn go(&mut self, by: Move, choice: Choice) {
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

    pub(super) fn choose(&mut self, id: FrameId, choice: Choice) {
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
