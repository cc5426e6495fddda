//! A finished scan in the window. A new scan replaces all of it at once.

use std::path::PathBuf;

use super::checks::Checks;
use super::results::{Results, Work};
use super::saving::{Saved, Saving};
use super::triage::Triage;
use super::view::{MapPlot, View};
use crate::Result;
use crate::figure::FigureSettings;
use crate::rare::{Replace, Run, TailSettings};

pub struct OpenRun {
    pub results: Results,
    pub triage: Triage,
    pub checks: Checks,
    saving: Saving,
}

#[derive(Clone)]
pub enum SaveAction {
    SaveTo(PathBuf, Replace),
    /// Gives up what is not saved.
    Discard,
    /// Takes in those that another window or a command has made.
    LookForMarks,
    KeepFigure(Box<FigureSettings>),
}

impl OpenRun {
    pub fn new(run: Run, is_draft: bool, view: &mut View, shows_first_event: bool) -> Self {
        let (results, mut triage) = (Results::new(run.clone()), Triage::default());
        if shows_first_event {
            triage.select(0, &results, view);
            if !run.cube.has_stokes() {
                view.plane.channel = run.leading_channel();
            }
        }
        let checks = Checks::reopen(&view.checks, &run);
        Self { results, triage, checks, saving: Saving::of(run, is_draft, view) }
    }

    /// A new scan takes over the tail's settings, the marks and the checks.
    pub fn after(earlier: Option<Self>, mut run: Run, is_draft: bool, view: &mut View) -> Self {
        view.checks.clear();
        let Some(earlier) = earlier else { return Self::new(run, is_draft, view, true) };
        let stored = run.marks.clone();
        run.succeed(&earlier.run());
        let tail = TailSettings {
            rest_angstrom: run.tail.settings.rest_angstrom,
            ..earlier.results.work.tail
        };
        let work = Work { tail, marks: run.marks.clone(), ..earlier.results.work };
        let checks = earlier.checks.on_grid_of(&run.scan);
        let mut open = Self { checks, ..Self::new(run.with_marks(stored), is_draft, view, true) };
        open.results.work = work;
        open
    }

    /// With the tail on show and the marks.
    pub fn run(&self) -> Run {
        let (tail, marks) = (self.results.shown().tail.clone(), self.results.work.marks.clone());
        self.saving.run().with_tail(tail).with_marks(marks)
    }

    /// The same, and then those that it is checked against.
    pub fn runs(&self) -> Vec<Run> {
        let others = self.checks.list.iter().filter_map(|check| check.outcome.get());
        [self.run()].into_iter().chain(others.map(|outcome| outcome.run.clone())).collect()
    }

    /// `None` while it is only a draft.
    pub fn own_folder(&self) -> Option<PathBuf> {
        (!self.saving.is_draft()).then(|| self.saving.home().to_owned())
    }

    pub fn update(&mut self, view: &mut View) -> Result<Option<Saved>> {
        let Self { results, triage, checks, saving } = self;
        let before = results.shown().tail.settings;
        results.update(view)?;
        if results.shown().tail.settings != before {
            // The families of another tail are other families.
            triage.family = None;
        }
        triage.update(&results.run)?;
        if checks.update(results.shown(), view.plane.t, saving.home())? {
            view.map_plot = MapPlot::Scatter;
        }
        view.checks = checks.listed(saving.home());
        saving.update(results, view)
    }

    pub fn save(&mut self, action: SaveAction) {
        let work = &mut self.results.work;
        match action {
            SaveAction::SaveTo(folder, replace) => self.saving.save_to(folder, replace),
            SaveAction::Discard => self.saving.give_up(work),
            SaveAction::LookForMarks => self.saving.look_for_marks(),
            SaveAction::KeepFigure(settings) => {
                work.figures.retain(|kept| kept.kind != settings.kind);
                work.figures.push(*settings);
            }
        }
    }

    pub fn is_busy(&self) -> bool {
        self.results.is_busy() || self.triage.similar.is_busy() || self.checks.is_busy()
    }

    pub fn would_lose_work(&self) -> bool {
        self.saving.would_lose(&self.results.work)
    }

    pub fn is_writing(&self, view: &View) -> bool {
        self.saving.is_writing(&self.results.work, view)
            || self.checks.is_writing(self.saving.home())
    }
}
