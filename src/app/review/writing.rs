//! Everything that the Review view writes. Steps reach the disk one at a time and in order, each
//! from a copy of the screening, which the view takes over only once the step is safe.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{Export, Step};
use super::{Ask, Review};
use crate::app::command::{Command, Commands};
use crate::app::widgets::counted;
use crate::job::{Job, Progress};
use crate::screen::{
    self, FrameId, Imported, Indexed, ModelChange, Outcome, Prefer, Request, Screening, evaluation,
};
use crate::{Error, Result};

/// The model and the lists are written once the user has paused this long, and longer in a large
/// folder, where that takes a while.
const SAVE_AFTER: Duration = Duration::from_millis(300);
const SAVE_AFTER_PER_FRAME: Duration = Duration::from_micros(30);

pub struct Written(Screening, Done);

enum Done {
    /// In words, with the frame to go on to.
    Labelled(String, Option<FrameId>),
    /// With the verb, and its past tense.
    Retraced([&'static str; 2], Vec<FrameId>),
    Imported(Import),
    Exported(String),
    Adopted,
}

pub struct Import {
    pub imported: Imported,
    /// A colleague's labels, while ours stand against them.
    pub overruled: Option<PathBuf>,
}

impl Review {
    pub fn has_unwritten_work(&self) -> bool {
        let is_saving = self.saving.is_some() || self.save_due.is_some();
        is_saving || self.writing.is_some() || self.running.is_some() || !self.steps.is_empty()
    }

    /// Hurries towards the moment when the view can close with nothing lost.
    pub fn wind_up(&mut self) {
        self.apply(super::Action::CancelRun);
        self.save_due = self.save_due.map(|_| Instant::now());
    }

    pub(super) fn note_change(&mut self) {
        self.revision += 1;
        let pause = SAVE_AFTER + SAVE_AFTER_PER_FRAME * self.screening.frames().len() as u32;
        self.save_due = Some(Instant::now() + pause);
    }

    fn save(&mut self) -> impl FnOnce() -> Result<()> + use<> {
        let (folder, model) = (self.screening.folder().to_owned(), self.screening.model());
        let (method, thresholds) = (model.method(), model.thresholds);
        let thresholds_moved = std::mem::take(&mut self.thresholds_moved);
        move || {
            Screening::update_files(&folder, |screening| {
                if thresholds_moved && screening.model().method() == method {
                    screening.set_thresholds(thresholds);
                }
            })
        }
    }

    pub(super) fn follow_writing(&mut self, commands: &mut Commands) -> Result<()> {
        match Job::take_finished(&mut self.writing) {
            Some(Ok(written)) => self.take_over(written, commands),
            Some(Err(error)) => {
                // They were meant for the frames after this one.
                self.steps.retain(|step| matches!(step, Step::Adopt(_)));
                self.last_done = "Not saved".to_owned();
                return Err(error);
            }
            None => {}
        }
        if let Some(outcome) = Job::take_finished(&mut self.running) {
            let screening =
                outcome.as_ref().ok().map(|(outcome, _)| outcome.screening.clone().into());
            self.steps.push_back(Step::Adopt(screening));
            match outcome {
                Ok((Outcome { warnings, change, .. }, words)) => {
                    self.last_change = change;
                    self.last_done = words;
                    // An earlier run's complaint no longer holds.
                    commands.push(if warnings.is_empty() {
                        Command::DismissNotice
                    } else {
                        Command::Tell(warnings.join(" "))
                    });
                }
                Err(Error::Cancelled) => self.last_done = "Cancelled".to_owned(),
                Err(error) => return Err(error),
            }
        }
        self.take_steps();

        // A folder that is only looked at need not be writable.
        Job::take_finished(&mut self.saving).filter(|_| self.revision > 0).transpose()?;
        // A run saves for itself.
        let is_free = self.saving.is_none() && self.running.is_none() && self.writing.is_none();
        if self.save_due.take_if(|due| is_free && *due <= Instant::now()).is_some() {
            let save = self.save();
            self.saving = Some(Job::spawn(move |_| save()));
        }
        Ok(())
    }

    pub(super) fn take_steps(&mut self) {
        while self.writing.is_none()
            && let Some(step) = self.steps.pop_front()
        {
            self.take_step(step);
        }
    }

    fn take_step(&mut self, step: Step) {
        match step {
            Step::Move(by, choice) => self.go(by, choice),
            Step::Choose(id, choice) => self.choose(id, choice),
            Step::SelectAll => self.selection = self.listed().iter().copied().collect(),
            Step::SelectNone => (self.selection, self.cell) = Default::default(),
            Step::Label(class, kind) => {
                let (frames, next) = (self.chosen(), self.after_chosen());
                let name = if kind.is_empty() { class.name() } else { kind };
                let words = format!("Saved {} as {name}", self.name_of(&frames));
                self.write(move |screening| {
                    screening.label(&frames, class, kind).map(|()| Done::Labelled(words, next))
                });
            }
            Step::Unlabel => {
                let (frames, stay) = (self.chosen(), self.current);
                let words = format!("Took the label off {}", self.name_of(&frames));
                self.write(move |screening| {
                    screening.unlabel(&frames).map(|()| Done::Labelled(words, stay))
                });
            }
            Step::Undo => {
                self.write(|screening| Ok(Done::Retraced(["undo", "Undid"], screening.undo()?)))
            }
            Step::Redo => {
                self.write(|screening| Ok(Done::Retraced(["redo", "Redid"], screening.redo()?)))
            }
            Step::Import(input) => self.write(move |screening| {
                Ok(Done::Imported(Import { imported: screening.import(&input)?, overruled: None }))
            }),
            Step::Merge(theirs, prefer) => self.write(move |screening| {
                let mut imported = screening.merge(&theirs, prefer)?;
                imported.disagreements.retain(|_| prefer == Prefer::Ours);
                Ok(Done::Imported(Import { imported, overruled: Some(theirs) }))
            }),
            Step::Export(what, path) => {
                let import = self.last_import.clone();
                self.write(move |screening| {
                    // Commands may have labelled meanwhile. With the folder gone, what is on show
                    // can still be saved.
                    if Screening::is_folder(screening.folder()) {
                        screening.reload_labels()?;
                    }
                    export(screening, what, import.as_deref(), &path)
                });
            }
            Step::Refit => {
                self.take_step(Step::Run(Request::refit(self.screening.folder()).into()))
            }
            Step::UndoRefit => {
                let out = self.screening.folder().to_owned();
                self.take_step(Step::Run(
                    Request { out, undo_refit: true, ..Request::default() }.into(),
                ))
            }
            Step::ScreenAgain => self.run(|before, progress| {
                let (inputs, out) = (before.inputs()?, before.folder().to_owned());
                screen_in_words(&Request { inputs, out, ..Request::default() }, progress)
            }),
            Step::Run(request) => self.run(move |_, progress| screen_in_words(&request, progress)),
            Step::Evaluate(settings) => {
                (self.shows_evaluation, self.query.filter.among) = (true, None);
                self.query.among_title.clear();
                self.run(move |screening, progress| {
                    let request = Request { out: screening.folder().into(), ..Request::default() };
                    let (outcome, _) = evaluation::run(&request, &settings, progress)?;
                    Ok((outcome, "Wrote evaluation.csv in the screening folder".to_owned()))
                });
            }
            Step::Adopt(new) => self.write(|screening| {
                *screening =
                    new.map_or_else(|| Screening::open(screening.folder()), |new| Ok(*new))?;
                screening.reload_labels().map(|()| Done::Adopted)
            }),
        }
    }

    fn write(&mut self, change: impl FnOnce(&mut Screening) -> Result<Done> + Send + 'static) {
        let mut screening = self.screening.clone();
        self.writing = Some(Job::spawn(move |_| {
            let done = change(&mut screening)?;
            Ok(Written(screening, done))
        }));
    }

    /// Labelling goes on meanwhile.
    fn run(
        &mut self,
        work: impl FnOnce(&Screening, &Progress) -> Result<(Outcome, String)> + Send + 'static,
    ) {
        if self.running.is_some() {
            return;
        }
        let (screening, saving) = (self.screening.clone(), self.saving.take());
        let save = self.thresholds_moved.then(|| self.save());
        self.running = Some(Job::spawn(move |progress| {
            // A run starts from the model that is saved.
            saving.and_then(|job| job.wait(Duration::MAX)).transpose()?;
            save.map(|save| save()).transpose()?;
            work(&screening, progress)
        }));
    }

    fn take_over(&mut self, Written(screening, done): Written, commands: &mut Commands) {
        let thresholds = self.screening.thresholds();
        let old = std::mem::replace(&mut self.screening, screening);
        let newest = old.frames().last().map(|frame| frame.id);
        // Freeing the frames of a large folder takes longer than a frame may.
        std::thread::spawn(move || drop(old));
        if !matches!(done, Done::Adopted) {
            self.screening.set_thresholds(thresholds);
        }
        match done {
            Done::Exported(_) => self.revision += 1,
            _ => self.note_change(),
        }
        match done {
            Done::Labelled(words, next) => {
                self.last_done =
                    words + if next.is_none() { ". That was the last in the list." } else { "" };
                self.show_frame(next.or(self.current));
            }
            Done::Retraced([verb, _], frames) if frames.is_empty() => {
                self.last_done = format!("Nothing to {verb}")
            }
            Done::Retraced([_, did], frames) => {
                self.last_done = format!("{did} the label of {}", self.name_of(&frames));
                self.show_frame(frames.first().copied());
                self.edition += u64::from(frames.len() > 1);
            }
            Done::Imported(import) => {
                commands.push(Command::Tell(describe_import(&import.imported)));
                (self.last_import, self.edition) = (Some(Arc::new(import)), self.edition + 1);
                commands.extend(self.disagreements().map(|_| Ask::Disagreements.into()));
            }
            Done::Exported(words) => commands.push(Command::Tell(words)),
            Done::Adopted => {
                let ids = self.screening.frames().iter().rev().map(|frame| frame.id);
                let new: BTreeSet<_> =
                    ids.take_while(|&id| newest.is_some_and(|newest| id > newest)).collect();
                if !new.is_empty() {
                    self.query = self.query.only("the new frames".to_owned(), new);
                }
                (self.cell, self.edition) = (None, self.edition + 1);
                (self.thumbnails, self.previews, self.pictures) = Default::default();
            }
        }
    }

    /// The listed frame that follows the last chosen one.
    fn after_chosen(&self) -> Option<FrameId> {
        let last = self.listed().iter().rposition(|id| self.selection.contains(id));
        self.listed().get(last.or(self.place()).map_or(0, |place| place + 1)).copied()
    }

    fn name_of(&self, frames: &[FrameId]) -> String {
        match frames.first().and_then(|&id| self.screening.frame(id)) {
            Some(frame) if frames.len() == 1 => frame.name().to_owned(),
            _ => counted(frames.len(), "frame"),
        }
    }
}

fn screen_in_words(request: &Request, progress: &Progress) -> Result<(Outcome, String)> {
    let outcome = screen::run(request, progress)?;
    let words = match outcome.indexed {
        _ if request.inputs.is_empty() => {
            outcome.change.as_ref().map_or("No verdict changed".to_owned(), ModelChange::summary)
        }
        Indexed { read: 0, gone: 0, .. } => "No file is new or changed".to_owned(),
        Indexed { read, unchanged, gone } => {
            format!("Read {}; {unchanged} unchanged, {gone} gone", counted(read, "file"))
        }
    };
    Ok((outcome, words))
}

/// The user has agreed to replace what is there.
fn export(screening: &Screening, what: Export, import: Option<&Import>, to: &Path) -> Result<Done> {
    let mut note = String::new();
    let written = match what {
        Export::Labels => {
            let exported = screening.export_labels(to, true)?;
            note.extend(exported.note().map(|more| format!(". {more}")));
            counted(exported.count, "label")
        }
        Export::List(list) => counted(screening.export_list(list, to)?, "path"),
        Export::Disagreements => {
            let imported = import.map(|import| import.imported.clone()).unwrap_or_default();
            screening.export_disagreements(&imported, to)?;
            counted(imported.disagreements.len(), "disagreement")
        }
    };
    Ok(Done::Exported(format!("Wrote {written} to {}{note}", to.display())))
}

fn describe_import(imported: &Imported) -> String {
    let next =
        (imported.taken > 0).then(|| "Refit learns from them, and Undo takes them back.".into());
    let sentences = [imported.summary() + "."].into_iter().chain(imported.warnings()).chain(next);
    sentences.collect::<Vec<_>>().join(" ")
}
