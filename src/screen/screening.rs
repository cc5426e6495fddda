//! An open screening folder: every frame's index entry in memory, judged by the folder's model.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::copies::Copies;
use super::earlier_models;
use super::frame::{Frame, FrameId, Verdict};
use super::labels::Label;
use super::model::{Judgement, Model, Thresholds};
use super::names::Names;
use super::store::{self, Store};
use crate::Result;
use crate::job::Progress;

pub(super) const MODEL_FILE: &str = "model.json";

/// A clone is a snapshot for another thread. It shares the frames, and so costs next to nothing.
#[derive(Clone)]
pub struct Screening {
    pub(super) folder: PathBuf,
    pub(super) store: Store,
    pub(super) names: Arc<Names>,
    /// In order of id.
    pub(super) frames: Arc<Vec<Arc<Frame>>>,
    pub(super) copies: Arc<Copies>,
    /// The labels as they were given, also to frames that are now known by another name.
    pub(super) given: Arc<HashMap<FrameId, Arc<Label>>>,
    pub(super) model: Model,
    pub(super) has_earlier_model: bool,
    pub(super) user: String,
}

impl Screening {
    pub fn is_folder(path: &Path) -> bool {
        path.join(store::FILE_NAME).is_file()
    }

    /// Touches no image. A folder whose run was stopped opens with the frames that were read by
    /// then.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut screening = Self::unjudged(folder, Store::open(folder)?)?;
        screening.judge_with(saved_model(folder)?, &Progress::default())?;
        Ok(screening)
    }

    pub(super) fn unjudged(folder: &Path, store: Store) -> Result<Self> {
        let names = store.names()?;
        let frames = store.frames(&names)?;
        let user = ["USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
        let mut screening = Self {
            folder: folder.to_owned(),
            store,
            names: Arc::new(names),
            copies: Arc::new(Copies::among(&frames)),
            frames: Arc::new(frames.into_iter().map(Arc::new).collect()),
            given: Arc::default(),
            model: Model::default(),
            has_earlier_model: earlier_models::last(folder).is_some(),
            user: user.unwrap_or_else(|| "unknown".to_owned()),
        };
        screening.reload_labels()?;
        screening.leave_out_former_names();
        if screening.store.share()?.is_some() {
            // A file that a shard no longer has may have passed to another shard.
            let frames = Arc::make_mut(&mut screening.frames);
            frames.retain(|frame| !frame.is_absent || frame.label.is_some());
        }
        screening.mark_duplicates();
        Ok(screening)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder that [`Frame::file`] starts from.
    pub fn root(&self) -> &Path {
        &self.names.root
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
        &self.frames
    }

    pub(super) fn each_frame(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().map(Arc::as_ref)
    }

    pub fn frame(&self, id: FrameId) -> Option<&Frame> {
        self.position(id).map(|at| &*self.frames[at])
    }

    pub(super) fn frame_mut(&mut self, id: FrameId) -> Option<&mut Frame> {
        self.position(id).map(|at| Arc::make_mut(&mut Arc::make_mut(&mut self.frames)[at]))
    }

    fn position(&self, id: FrameId) -> Option<usize> {
        self.frames.binary_search_by_key(&id, |frame| frame.id).ok()
    }

    pub fn path(&self, frame: &Frame) -> PathBuf {
        frame.path.clone()
    }

    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether a refit, or another change of model, can be undone.
    pub fn has_earlier_model(&self) -> bool {
        self.has_earlier_model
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
        frame.judgement.score(self.thresholds())
    }

    pub fn verdict(&self, frame: &Frame) -> Verdict {
        match self.score(frame) {
            None => Verdict::Unreadable,
            Some(score) if score > self.thresholds().score => Verdict::Anomalous,
            Some(_) => Verdict::Normal,
        }
    }

    /// The verdict's cause in words; empty for a normal frame.
    pub fn reason(&self, frame: &Frame) -> String {
        match (&frame.facts, &frame.judgement) {
            (Err(problem), _) | (_, Judgement::Refused(problem)) => problem.clone(),
            (_, Judgement::None) if frame.is_absent => {
                "its file went before it was measured on this model's grid".to_owned()
            }
            (_, Judgement::None) => {
                "not yet measured on this model's grid. Screen it again.".to_owned()
            }
            _ if self.verdict(frame) == Verdict::Normal => String::new(),
            (Ok(facts), judgement) => {
                self.model.scorer().reason(facts, judgement, self.thresholds())
            }
        }
    }
}

/// The folder's model; `auto` until one has been saved.
pub(super) fn saved_model(folder: &Path) -> Result<Model> {
    let path = folder.join(MODEL_FILE);
    if path.exists() { Model::load(&path) } else { Ok(Model::default()) }
}
