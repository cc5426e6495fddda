//! An open screening folder: its catalogue of frames, its store and its model, kept in step.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::catalogue::selection::{Filter, Order, Tally};
use super::catalogue::{Catalogue, Class, Frame, FrameId, List, Thresholds, Verdict};
use super::inspect::{self, CellDistribution};
use super::labels::{self, Exported, Imported, LabelInput, Offer, Prefer};
use super::measure::{CellMap, Check, origin};
use super::methods::Model;
use super::pictures::Pictures;
use super::store::{self, MODEL_FILE, Store, lock, models};
use super::{judgements, lists};
use crate::job::Progress;
use crate::{Result, files};

/// A clone is a snapshot for another thread. It shares the frames, and so costs next to nothing.
#[derive(Clone)]
pub struct Screening {
    folder: PathBuf,
    pub(super) store: Store,
    pub(super) catalogue: Catalogue,
    model: Model,
    /// The file of the one that it replaced.
    earlier_model: Option<PathBuf>,
    user: String,
    /// As the store had it when the frames were read.
    runs: Option<String>,
}

impl Screening {
    pub fn is_folder(path: &Path) -> bool {
        store::is_folder(path)
    }

    /// Touches no image. A folder whose run was stopped opens with the frames that were read by
    /// then.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut screening = Self::unjudged(folder, Store::open(folder)?)?;
        screening.judge_with(models::present(folder)?, &Progress::default())?;
        Ok(screening)
    }

    pub(super) fn unjudged(folder: &Path, store: Store) -> Result<Self> {
        let user = ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
        Ok(Self {
            folder: folder.to_owned(),
            runs: store.runs()?,
            catalogue: store.catalogue()?,
            store,
            model: Model::default(),
            earlier_model: models::last(folder),
            user: user.unwrap_or_else(|| "unknown".to_owned()),
        })
    }

    pub(super) fn judge_with(&mut self, model: Model, progress: &Progress) -> Result<()> {
        judgements::judge(&mut self.catalogue, &self.store, &model, progress)?;
        self.model = model;
        Ok(())
    }

    /// Ends a run: `write` makes its model the folder's.
    pub(super) fn save(&mut self, write: impl FnOnce(&Path, &Model) -> Result<()>) -> Result<()> {
        let _turn = lock::for_saving(&self.folder)?;
        self.write_files(write)
    }

    /// The same for a run that leaves the model alone: a threshold may have been moved meanwhile.
    pub(super) fn save_with_present_model(&mut self) -> Result<()> {
        let _turn = lock::for_saving(&self.folder)?;
        self.model.thresholds = models::present(&self.folder)?.thresholds;
        self.write_files(|_, _| Ok(()))
    }

    fn write_files(&mut self, write: impl FnOnce(&Path, &Model) -> Result<()>) -> Result<()> {
        judgements::keep_scores(&self.catalogue, &mut self.store, &self.model)?;
        // Labelling may have gone on during the run.
        self.reload_labels()?;
        write(&self.folder, &self.model)?;
        self.earlier_model = models::last(&self.folder);
        lists::write_all(&self.catalogue, &self.model, &self.folder)
    }

    /// Brings `model.json`, `frames.csv`, `keep.txt` and `reject.txt` up to date with what the folder
    /// holds now, whichever process put it there, and with `change`. Labels never wait for this.
    pub fn update_files(folder: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let _turn = lock::for_saving(folder)?;
        let mut screening = Self::open(folder)?;
        let before = screening.thresholds();
        change(&mut screening);
        if screening.thresholds() != before {
            screening.model.save(&folder.join(MODEL_FILE))?;
        }
        lists::write_all(&screening.catalogue, &screening.model, folder)
    }

    /// Whether the lists are as new as the last label, image and model. After a kill they may not be.
    pub fn is_saved(&self) -> bool {
        lists::are_current(&self.folder)
    }

    /// Whether another process has brought in frames or a model since, and has finished.
    pub fn is_outdated(&self) -> Result<bool> {
        let has_other_model = models::last(&self.folder) != self.earlier_model;
        Ok((has_other_model || self.store.runs()? != self.runs) && self.is_saved())
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder that [`Frame::file`] starts from.
    pub fn root(&self) -> &Path {
        &self.catalogue.names.root
    }

    /// What has been screened into this folder and is still there: give it to a new run to pick up
    /// new files.
    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        self.store.inputs_at_hand()
    }

    /// Whether the last run has yet to read some images, as when it was stopped.
    pub fn is_unfinished(&self) -> Result<bool> {
        self.store.is_unfinished()
    }

    pub fn frames(&self) -> &[Arc<Frame>] {
        &self.catalogue.frames
    }

    pub fn frame(&self, id: FrameId) -> Option<&Frame> {
        self.catalogue.get(id)
    }

    /// The frames that the user names, from the screened folder or the working one.
    pub fn frames_named(&self, names: &[String]) -> Result<Vec<FrameId>> {
        labels::frames_named(&self.catalogue, names)
    }

    /// The frames that pass the filter. Those with no score or time to order by come last.
    pub fn select(&self, filter: &Filter, order: Order) -> Vec<FrameId> {
        filter.select(&self.catalogue, self.thresholds(), order, |frame| self.cause(frame))
    }

    /// The last frame of its site before it that has a picture.
    pub fn previous(&self, frame: &Frame) -> Option<&Frame> {
        let is_earlier = |other: &&Frame| other.time.is_some() && other.time < frame.time;
        let earlier = self.catalogue.iter().filter(is_earlier);
        earlier
            .filter(|other| other.site == frame.site && other.facts.is_ok())
            .max_by_key(|other| other.time)
    }

    /// The header and the rows of `frames.csv`.
    pub fn table(&self) -> (Vec<String>, impl Iterator<Item = Vec<String>>) {
        lists::frames(&self.catalogue, &self.model)
    }

    /// The images in `keep.txt`.
    pub fn kept(&self) -> Vec<PathBuf> {
        let is_kept = |frame: &&Frame| frame.list(self.thresholds()) == Some(List::Keep);
        self.catalogue.by_name().filter(is_kept).map(|frame| self.path(frame)).collect()
    }

    pub fn tally(&self) -> Tally {
        Tally::of(&self.catalogue, self.thresholds())
    }

    /// The sites that occur, in alphabetical order.
    pub fn sites(&self) -> Vec<&str> {
        let mut sites = BTreeSet::new();
        sites.extend(self.catalogue.iter().filter_map(|frame| frame.site.as_deref()));
        sites.into_iter().collect()
    }

    /// The site that a name, in any letter case, or GONG's letter or code stands for.
    pub fn site_named(&self, name: &str) -> Option<&str> {
        let plain = |name: &str| name.to_lowercase().replace([' ', '-', '_'], "");
        let names = [name, &origin::site_name(&name.to_uppercase())].map(plain);
        self.sites().into_iter().find(|site| names.contains(&plain(site)))
    }

    pub fn pictures(&self) -> Pictures {
        Pictures { store: self.store.clone() }
    }

    pub fn path(&self, frame: &Frame) -> PathBuf {
        frame.path.clone()
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether a refit, or another change of model, can be undone.
    pub fn has_earlier_model(&self) -> bool {
        self.earlier_model.is_some()
    }

    pub fn thresholds(&self) -> Thresholds {
        self.model.thresholds
    }

    /// Acts at once on every score, verdict and count. [`Self::update_files`] makes it last.
    pub fn set_thresholds(&mut self, thresholds: Thresholds) {
        self.model.thresholds = thresholds.clamped();
    }

    /// From 0 to 1, higher is worse. `None` where the verdict is unreadable.
    pub fn score(&self, frame: &Frame) -> Option<f32> {
        frame.score(self.thresholds())
    }

    pub fn verdict(&self, frame: &Frame) -> Verdict {
        frame.verdict(self.thresholds())
    }

    /// The verdict's cause in words; empty for a normal frame.
    pub fn reason(&self, frame: &Frame) -> String {
        self.model.reason(frame)
    }

    /// The check that is given as the reason.
    pub fn cause(&self, frame: &Frame) -> Option<Check> {
        self.model.cause(frame)
    }

    /// Each check's score, of which the frame's is the highest. Empty unless `auto` judged a disk.
    pub fn checks(&self, frame: &Frame) -> Vec<(Check, f32)> {
        frame.facts.as_ref().map(|facts| self.model.scorer().checks(facts)).unwrap_or_default()
    }

    /// `None` for a frame with no score, in which `auto` found no disk, or judged by a baseline.
    pub fn cell_map(&self, frame: &Frame) -> Result<Option<CellMap>> {
        inspect::cell_map(&self.store, &self.model, frame)
    }

    /// `None` for a cell that isn't judged in this frame.
    pub fn cell_distribution(
        &self,
        frame: &Frame,
        cell: usize,
    ) -> Result<Option<CellDistribution>> {
        inspect::cell_distribution(&self.catalogue, &self.store, &self.model, frame, cell)
    }

    pub fn methods_text(&self) -> String {
        self.model.methods_text(self.tally())
    }

    /// The name that labels are given under: the login name, until it is set.
    pub fn user(&self) -> &str {
        &self.user
    }

    pub fn set_user(&mut self, name: &str) {
        name.clone_into(&mut self.user);
    }

    /// Labels the frames in one step that can be undone. The labels are on the disk when this
    /// returns.
    pub fn label(&mut self, frames: &[FrameId], class: Class, kind: &str) -> Result<()> {
        labels::replace(
            &mut self.catalogue,
            &mut self.store,
            &self.user,
            frames,
            Some((class, kind)),
        )
    }

    /// Takes the frames' labels off, as durably as [`Self::label`].
    pub fn unlabel(&mut self, frames: &[FrameId]) -> Result<()> {
        labels::replace(&mut self.catalogue, &mut self.store, &self.user, frames, None)
    }

    /// Undoes this user's last step, however long ago, and returns its frames: none if no step is
    /// left.
    pub fn undo(&mut self) -> Result<Vec<FrameId>> {
        self.store.undo_labels(&self.user).map(|changes| self.catalogue.apply(changes))
    }

    /// Takes back this user's last undo, unless they have labelled since, and returns its frames.
    pub fn redo(&mut self) -> Result<Vec<FrameId>> {
        self.store.redo_labels(&self.user).map(|changes| self.catalogue.apply(changes))
    }

    /// Picks up labels that were given elsewhere since this was opened, such as during a refit.
    pub fn reload_labels(&mut self) -> Result<()> {
        self.store.label_changes().map(|changes| self.catalogue.start_from(changes))
    }

    /// A warning, if frames with the same pixels have labels that differ.
    pub fn conflict_warning(&self) -> Option<String> {
        self.catalogue.conflict_warning()
    }

    /// Adds a colleague's labels, from their exported table or their screening folder.
    pub fn merge(&mut self, theirs: &Path, prefer: Prefer) -> Result<Imported> {
        self.take_in(&Offer::of_colleague(theirs, prefer)?)
    }

    /// Takes in labels as a run does, but fits nothing.
    pub fn import(&mut self, input: &LabelInput) -> Result<Imported> {
        self.take_in(&match input {
            LabelInput::Table(path, one_means) => Offer::of_table(path, *one_means)?,
            LabelInput::ClassFolders => Offer::of_class_folders(&self.catalogue)?,
        })
    }

    pub(super) fn take_in(&mut self, offer: &Offer) -> Result<Imported> {
        labels::take_in(&mut self.catalogue, &mut self.store, &self.user, offer)
    }

    /// Writes the labels in the form that an import and a merge read.
    pub fn export_labels(&self, path: &Path, overwrite: bool) -> Result<Exported> {
        labels::export(&self.catalogue, path, overwrite)
    }

    /// Writes an import's disagreements as a table.
    pub fn export_disagreements(&self, imported: &Imported, path: &Path) -> Result<()> {
        self.check_output(path)?;
        imported.write_disagreements(&self.catalogue, path)
    }

    /// Writes one whole path a line, and returns how many.
    pub fn export_rejects(&self, path: &Path) -> Result<usize> {
        self.check_output(path)?;
        lists::write(&self.catalogue, &self.model, List::Reject, path)
    }

    /// As [`super::check_output`], and for the images and all that is no ordinary file too.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        files::check_replaceable(path, true, "an export", |_| true)?;
        labels::check_output(path).and_then(|()| self.catalogue.refuse_to_replace_image(path))
    }
}
