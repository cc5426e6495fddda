//! The screening, and everything that is written to it. Steps reach the disk one at a time and in
//! order, each from a copy, which is taken over only once the step is safe.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::action::{Ask, ModelAction, News, Step};
use super::browser::Browser;
use super::exports;
use super::images::Images;
use crate::app::kit::Emit;
use crate::app::kit::widgets::counted;
use crate::job::{Job, Progress};
use crate::screen::{
    self, Class, Disagreement, FrameId, Imported, Indexed, ModelChange, Outcome, Prefer, Request,
    Screening, Thresholds, evaluation,
};
use crate::{Error, Result};

/// The model and the lists are written once the user has paused this long, and longer in a large
/// folder, where that takes a while.
const SAVE_AFTER: Duration = Duration::from_millis(300);
const SAVE_AFTER_PER_FRAME: Duration = Duration::from_micros(30);

pub struct Ledger {
    /// Only ever replaced by a copy whose labels are on the disk.
    screening: Screening,
    /// Counts new models, new frames and imports. A label given here doesn't count, so that the
    /// frames keep their places while they are being labelled.
    pub edition: u64,
    /// Counts the times that another process has brought frames.
    pub arrivals: u64,
    /// Counts every change of a label, threshold or model.
    pub revision: u64,
    /// What was last written, for the status line.
    pub last_done: String,
    pub last_import: Option<Arc<Import>>,
    pub last_change: Option<ModelChange>,

    /// Steps wait here while one is being written.
    steps: VecDeque<Step>,
    writing: Option<Job<(Screening, Done)>>,
    /// Gives the outcome with what it was in words.
    running: Option<Job<(Outcome, String)>>,
    saving: Option<Job<()>>,
    /// When `model.json` and the lists are next to be written; `None` while they are up to date.
    save_due: Option<Instant>,
    thresholds_moved: bool,
}

enum Done {
    /// In words, with the frame to go on to.
    Labelled(String, Option<FrameId>),
    /// With the verb, and its past tense.
    Retraced([&'static str; 2], Vec<FrameId>),
    Imported(Import),
    Exported(String),
    Adopted,
    Followed,
}

pub struct Import {
    pub imported: Imported,
    /// A colleague's labels, while ours stand against them.
    pub overruled: Option<PathBuf>,
}

impl Ledger {
    pub fn new(screening: Screening) -> Self {
        Self {
            save_due: (!screening.is_saved()).then(Instant::now),
            screening,
            edition: 0,
            arrivals: 0,
            revision: 0,
            last_done: String::new(),
            last_import: None,
            last_change: None,
            steps: VecDeque::new(),
            writing: None,
            running: None,
            saving: None,
            thresholds_moved: false,
        }
    }

    pub fn screening(&self) -> &Screening {
        &self.screening
    }

    /// While images are read, a model is fitted or the methods are evaluated.
    pub fn progress(&self) -> Option<&Progress> {
        self.running.as_ref().map(Job::progress)
    }

    pub fn is_writing(&self) -> bool {
        self.writing.is_some()
    }

    pub fn has_disagreements(&self) -> bool {
        self.last_import.as_ref().is_some_and(|last| !last.imported.disagreements.is_empty())
    }

    /// What the last import or merge had for a frame, while that differs from its label.
    pub fn disagreement(&self, id: FrameId) -> Option<&Disagreement> {
        let class = self.screening.frame(id)?.class();
        let mut all = self.last_import.as_ref()?.imported.disagreements.iter();
        all.find(|it| it.frame == id && Some(it.theirs.class) != class)
    }

    pub fn apply(&mut self, action: ModelAction) {
        let old = self.screening.thresholds();
        self.screening.set_thresholds(match action {
            ModelAction::SetThresholds(thresholds) => thresholds,
            ModelAction::NudgeThreshold(by) => {
                Thresholds { score: ((old.score + by) * 100.0).round() / 100.0, ..old }
            }
            ModelAction::CancelRun => {
                return self.progress().into_iter().for_each(Progress::cancel);
            }
        });
        self.thresholds_moved = true;
        self.note_change();
    }

    pub fn take(&mut self, step: Step, browser: &mut Browser) {
        self.steps.push_back(step);
        self.take_steps(browser);
    }

    pub fn has_unwritten_work(&self) -> bool {
        let is_saving = self.saving.is_some() || self.save_due.is_some();
        is_saving || self.writing.is_some() || self.running.is_some() || !self.steps.is_empty()
    }

    /// Hurries towards the moment when the view can close with nothing lost.
    pub fn wind_up(&mut self) {
        self.apply(ModelAction::CancelRun);
        self.save_due = self.save_due.map(|_| Instant::now());
    }

    fn note_change(&mut self) {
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

    /// Call it every frame.
    pub fn update(
        &mut self,
        browser: &mut Browser,
        images: &mut Images,
        out: &mut (impl Emit<Ask> + Emit<News>),
    ) -> Result<()> {
        match Job::take_finished(&mut self.writing) {
            Some(Ok((screening, done))) => self.take_over(screening, done, browser, images, out),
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
                    out.emit(News((!warnings.is_empty()).then(|| warnings.join(" "))));
                }
                Err(Error::Cancelled) => self.last_done = "Cancelled".to_owned(),
                Err(error) => return Err(error),
            }
        }
        self.take_steps(browser);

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

    fn take_steps(&mut self, browser: &mut Browser) {
        while self.writing.is_none()
            && let Some(step) = self.steps.pop_front()
        {
            self.take_step(step, browser);
        }
    }

    fn take_step(&mut self, step: Step, browser: &mut Browser) {
        match step {
            Step::Move(by, choice) => browser.go(by, choice),
            Step::Choose(id, choice) => browser.choose(id, choice),
            Step::SelectAll => browser.selection = browser.listed().iter().copied().collect(),
            Step::SelectNone => (browser.selection, browser.cell) = Default::default(),
            Step::Label(class, kind) => self.label(class, kind.to_owned(), browser),
            Step::Agree(theirs) => {
                browser.selection.clear();
                self.label(theirs.class, theirs.kind, browser);
            }
            Step::Settle(first) => {
                let all = self.last_import.iter().flat_map(|it| &it.imported.disagreements);
                browser.query = browser
                    .query
                    .only("the disagreements".to_owned(), all.map(|it| it.frame).collect());
                browser.query.order = screen::Order::Name;
                browser.start_at = Some(first);
                browser.show_frame(Some(first));
            }
            Step::Unlabel => {
                let (frames, stay) = (browser.chosen(), browser.current);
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
                self.export(move |screening| {
                    exports::table(screening, what, import.as_deref(), &path)
                });
            }
            Step::Select(curation, path) => {
                self.export(move |screening| exports::selection(screening, &curation, &path))
            }
            Step::Report(filter, path) => {
                self.export(move |screening| exports::report(screening, &filter, &path))
            }
            Step::Refit => self.run(|before, progress| {
                screen_in_words(&Request::refit(before.folder()), progress)
            }),
            Step::UndoRefit => self.run(|before, progress| {
                let out = before.folder().to_owned();
                screen_in_words(&Request { out, undo_refit: true, ..Request::default() }, progress)
            }),
            Step::ScreenAgain => self.run(|before, progress| {
                let (inputs, out) = (before.inputs()?, before.folder().to_owned());
                screen_in_words(&Request { inputs, out, ..Request::default() }, progress)
            }),
            Step::Run(request) => self.run(move |_, progress| screen_in_words(&request, progress)),
            Step::Evaluate(settings) => {
                browser.query.filter.among = None;
                browser.query.among_title.clear();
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
            Step::Follow(newer) => self.write(|screening| {
                *screening = *newer;
                screening.reload_labels().map(|()| Done::Followed)
            }),
        }
    }

    fn label(&mut self, class: Class, kind: String, browser: &Browser) {
        let (frames, next) = (browser.chosen(), browser.after_chosen());
        let name = if kind.is_empty() { class.name() } else { &kind };
        let words = format!("Saved {} as {name}", self.name_of(&frames));
        self.write(move |screening| {
            screening.label(&frames, class, &kind).map(|()| Done::Labelled(words, next))
        });
    }

    fn export(&mut self, write: impl FnOnce(&Screening) -> Result<String> + Send + 'static) {
        self.write(move |screening| {
            // Commands may have labelled meanwhile. With the folder gone, what is on show can still be
            // saved.
            if Screening::is_folder(screening.folder()) {
                screening.reload_labels()?;
            }
            write(screening).map(Done::Exported)
        });
    }

    fn write(&mut self, change: impl FnOnce(&mut Screening) -> Result<Done> + Send + 'static) {
        let mut screening = self.screening.clone();
        self.writing =
            Some(Job::spawn(move |_| change(&mut screening).map(|done| (screening, done))));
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

    fn take_over(
        &mut self,
        screening: Screening,
        done: Done,
        browser: &mut Browser,
        images: &mut Images,
        out: &mut (impl Emit<Ask> + Emit<News>),
    ) {
        let thresholds = self.screening.thresholds();
        let old = std::mem::replace(&mut self.screening, screening);
        let newest = old.frames().last().map(|frame| frame.id);
        let is_same_model = old.model().is_same_fit(self.screening.model());
        if !is_same_model || matches!(done, Done::Adopted) {
            // Another model has other cells.
            (*images, browser.cell) = (Images::default(), None);
        } else {
            self.screening.set_thresholds(thresholds);
            if matches!(done, Done::Followed) {
                images.forget_changed([&old, &self.screening]);
            }
        }
        // Freeing the frames of a large folder takes longer than a frame may.
        std::thread::spawn(move || drop(old));
        match done {
            Done::Exported(_) | Done::Followed => self.revision += 1,
            _ => self.note_change(),
        }
        match done {
            Done::Labelled(words, next) => {
                self.last_done =
                    words + if next.is_none() { ". That was the last in the list." } else { "" };
                browser.show_frame(next.or(browser.current));
            }
            Done::Retraced([verb, _], frames) if frames.is_empty() => {
                self.last_done = format!("Nothing to {verb}")
            }
            Done::Retraced([_, did], frames) => {
                self.last_done = format!("{did} the label of {}", self.name_of(&frames));
                browser.show_frame(frames.first().copied());
                self.edition += u64::from(frames.len() > 1);
            }
            Done::Imported(import) => {
                out.emit(News(Some(describe_import(&import.imported))));
                (self.last_import, self.edition) = (Some(Arc::new(import)), self.edition + 1);
                out.when(self.has_disagreements(), Ask::Disagreements);
            }
            Done::Exported(words) => out.emit(News(Some(words))),
            Done::Followed => {
                self.last_done = format!("Now {}", counted(self.screening.frames().len(), "frame"));
                self.arrivals += 1;
                self.edition += u64::from(!is_same_model);
            }
            Done::Adopted => {
                let ids = self.screening.frames().iter().rev().map(|frame| frame.id);
                let new: BTreeSet<_> =
                    ids.take_while(|&id| newest.is_some_and(|newest| id > newest)).collect();
                if !new.is_empty() {
                    browser.query = browser.query.only("the new frames".to_owned(), new);
                }
                self.edition += 1;
            }
        }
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
    let words = match &outcome.indexed {
        _ if request.inputs.is_empty() => {
            outcome.change.as_ref().map_or("No verdict changed".to_owned(), ModelChange::summary)
        }
        Indexed { read: 0, gone: 0, .. } => "No file is new or changed".to_owned(),
        Indexed { read, unchanged, gone, .. } => {
            format!("Read {}; {unchanged} unchanged, {gone} gone", counted(*read, "file"))
        }
    };
    let words = Vec::from_iter([words].into_iter().chain(outcome.indexed.passed_over_text()));
    Ok((outcome, words.join(". ")))
}

fn describe_import(imported: &Imported) -> String {
    let next =
        (imported.taken > 0).then(|| "Refit learns from them, and Undo takes them back.".into());
    let sentences = [imported.summary() + "."].into_iter().chain(imported.warnings()).chain(next);
    sentences.collect::<Vec<_>>().join(" ")
}
