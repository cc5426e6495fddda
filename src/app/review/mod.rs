//! The Review view of a screening folder: a document, the panels that show it, and where their
//! actions go.

mod document;
mod forms;
pub mod keys;
mod layout;
mod method_forms;
mod panels;
mod select_form;

use std::path::PathBuf;

use eframe::egui::Ui;

pub use self::document::{Ask, News};
use self::document::{BrowseAction, Document, ModelAction, Step};
pub use self::forms::Form;
use self::panels::{Bottom, Viewer, ViewerAction};
use super::kit::wraps;
use crate::figure::{FigureSettings, Kind};
use crate::screen::Screening;

pub struct Review {
    pub document: Document,
    viewer: Viewer,
    bottom: Bottom,
}

#[derive(Clone)]
pub enum Action {
    Step(Step),
    Model(ModelAction),
    Browse(BrowseAction),
    Viewer(ViewerAction),
    Ask(Ask),
    News(News),
    /// The screening, whose folder has moved to here.
    Reopen(PathBuf),
}

wraps!(Action: Step(Step), Model(ModelAction), Browse(BrowseAction), Viewer(ViewerAction));
wraps!(Action: Ask(Ask), News(News));

impl Review {
    pub fn new(screening: Screening) -> Self {
        Self {
            document: Document::new(screening),
            viewer: Viewer::default(),
            bottom: Bottom::default(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui) -> Vec<Action> {
        layout::show(ui, &self.document, &mut self.viewer, &mut self.bottom)
    }

    /// What is asked, told or opened is for the window to see to.
    pub fn apply(&mut self, action: Action) {
        let Document { ledger, browser, .. } = &mut self.document;
        match action {
            Action::Step(step) => {
                self.bottom.shows_evaluation |= matches!(step, Step::Evaluate(_));
                ledger.take(step, browser);
            }
            Action::Model(action) => ledger.apply(action),
            Action::Browse(action) => browser.apply(action),
            Action::Viewer(action) => self.viewer.apply(action),
            Action::Ask(_) | Action::News(_) | Action::Reopen(_) => {}
        }
    }

    pub fn allows(&self, action: &Action) -> bool {
        let Document { ledger, browser, .. } = &self.document;
        let is_idle = ledger.progress().is_none();
        match action {
            Action::Step(Step::Label(..) | Step::Unlabel) => browser.current.is_some(),
            Action::Step(Step::UndoRefit) => is_idle && ledger.screening().has_earlier_model(),
            Action::Step(Step::Refit | Step::ScreenAgain)
            | Action::Model(ModelAction::NudgeThreshold(_))
            | Action::Ask(Ask::Method | Ask::SavedModel | Ask::Evaluate) => is_idle,
            Action::Ask(Ask::Limits) => is_idle && ledger.screening().model().has_limits(),
            Action::Ask(Ask::Disagreements) => ledger.has_disagreements(),
            _ => true,
        }
    }

    /// A held key mustn't run ahead of the disk, go on labelling the last frame, or undo a day's work.
    pub fn allows_repeat(&self, action: &Action) -> bool {
        let Document { ledger, browser, .. } = &self.document;
        let is_done = browser.current == browser.listed().last().copied()
            && self.document.frame().is_some_and(|frame| frame.label.is_some());
        match action {
            Action::Step(Step::Label(..)) => !ledger.is_writing() && !is_done,
            Action::Step(Step::Move(..)) => !ledger.is_writing(),
            Action::Model(ModelAction::NudgeThreshold(_)) => true,
            _ => false,
        }
    }

    /// Of the frame and the cell on show.
    pub fn figure_settings(&self) -> FigureSettings {
        let image = self.document.frame().map(|frame| frame.file.clone());
        let is_of_evaluation = self.bottom.shows_evaluation && self.document.evaluated().is_some();
        let kind = if is_of_evaluation { Kind::Imbalance } else { Kind::Cells };
        FigureSettings { image, cell: self.document.browser.cell, ..FigureSettings::of(kind) }
    }
}
