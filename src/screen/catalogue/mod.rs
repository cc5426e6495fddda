//! A screening's frames in memory, with their labels. A label belongs to the pixels: every frame
//! that has them shows it.

mod copies;
pub mod dates;
mod frame;
mod label;
pub mod metrics;
pub mod names;
mod neighbours;
pub mod selection;
mod verdict;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use self::copies::Copies;
pub use self::frame::{Frame, FrameId};
pub use self::label::{ANOMALY_KINDS, Class, Label, Source, is_kind};
use self::names::Names;
pub use self::verdict::{Judgement, List, MAX_MIN_CELLS, Thresholds, Verdict, sigmoid};
use crate::{Result, files};

/// A frame's new label, or `None` for no label.
pub type Change = (FrameId, Option<Label>);

/// A clone shares the frames, and so costs next to nothing.
#[derive(Clone)]
pub struct Catalogue {
    pub names: Arc<Names>,
    /// In order of id.
    pub frames: Arc<Vec<Arc<Frame>>>,
    pub copies: Arc<Copies>,
    /// The labels as they were given, also to frames that are now known by another name.
    pub given: Arc<HashMap<FrameId, Arc<Label>>>,
}

impl Catalogue {
    pub fn new(names: Names, frames: Vec<Frame>, labels: Vec<Change>, is_shard: bool) -> Self {
        let mut catalogue = Self {
            names: Arc::new(names),
            copies: Arc::new(Copies::among(&frames)),
            frames: Arc::new(frames.into_iter().map(Arc::new).collect()),
            given: Arc::default(),
        };
        catalogue.apply(labels);
        let former = copies::former_names(&catalogue);
        // A file that a shard no longer has may have passed to another shard.
        let has_passed = |frame: &Frame| is_shard && frame.is_absent && frame.label.is_none();
        Arc::make_mut(&mut catalogue.frames)
            .retain(|frame| !former.contains(&frame.id) && !has_passed(frame));
        copies::mark_duplicates(&mut catalogue);
        neighbours::compare(Arc::make_mut(&mut catalogue.frames).as_mut_slice());
        catalogue
    }

    pub fn iter(&self) -> impl Iterator<Item = &Frame> {
        self.frames.iter().map(Arc::as_ref)
    }

    pub fn by_name(&self) -> impl Iterator<Item = &Frame> {
        let mut frames: Vec<&Frame> = self.iter().collect();
        frames.sort_by_key(|frame| &frame.file);
        frames.into_iter()
    }

    pub fn get(&self, id: FrameId) -> Option<&Frame> {
        self.position(id).map(|at| &*self.frames[at])
    }

    fn get_mut(&mut self, id: FrameId) -> Option<&mut Frame> {
        self.position(id).map(|at| Arc::make_mut(&mut Arc::make_mut(&mut self.frames)[at]))
    }

    fn position(&self, id: FrameId) -> Option<usize> {
        self.frames.binary_search_by_key(&id, |frame| frame.id).ok()
    }

    /// The readable frames that are labelled normal or anomalous, by name. Duplicates count once,
    /// or not at all if their labels differ.
    pub fn labelled(&self) -> Vec<&Frame> {
        let mut copies: BTreeMap<_, Vec<&Frame>> = BTreeMap::new();
        for frame in self.by_name().filter(|frame| frame.is_classed() && frame.facts.is_ok()) {
            let original = frame.duplicate_of.and_then(|id| self.get(id)).unwrap_or(frame);
            copies.entry((&original.file, original.id)).or_default().push(frame);
        }
        let agree = |copies: &Vec<&Frame>| copies.iter().all(|c| c.class() == copies[0].class());
        let at_hand =
            |copies: Vec<_>| copies.into_iter().min_by_key(|copy: &&Frame| copy.is_absent);
        copies.into_values().filter(agree).filter_map(at_hand).collect()
    }

    pub fn refuse_to_replace_image(&self, path: &Path) -> Result<()> {
        let images: Vec<_> = self.iter().map(|frame| frame.path.clone()).collect();
        files::refuse_to_replace(path, &images, "one of the screened images")
    }

    /// A warning, if frames with the same pixels have labels that differ.
    pub fn conflict_warning(&self) -> Option<String> {
        let disputed = self.iter().filter(|frame| frame.has_conflict);
        let pictures = self.copies.of(disputed.map(|frame| frame.id));
        let said: BTreeMap<_, _> = (pictures.first()?.iter())
            .filter_map(|&id| self.get(id))
            .filter_map(|frame| Some((frame.class()?.name(), &frame.file)))
            .collect();
        let said: Vec<_> = said.iter().map(|(class, file)| format!("{file} is {class}")).collect();
        Some(format!(
            "Pictures whose copies have conflicting labels: {}. For one, {}. Label any copy to \
             settle it.",
            pictures.len(),
            said.join(" and ")
        ))
    }

    /// `changes` are all that are in force.
    pub fn start_from(&mut self, changes: Vec<Change>) {
        let cleared: Vec<Change> = self.given.keys().map(|&id| (id, None)).collect();
        self.apply(cleared.into_iter().chain(changes));
    }

    /// Returns the frames that have the pixels in question.
    pub fn apply(&mut self, changes: impl IntoIterator<Item = Change>) -> Vec<FrameId> {
        let (given, mut changed) = (Arc::make_mut(&mut self.given), Vec::new());
        for (id, label) in changes {
            changed.push(id);
            match label {
                Some(label) => given.insert(id, Arc::new(label)),
                None => given.remove(&id),
            };
        }
        let pictures = self.copies.of(changed);
        pictures.iter().for_each(|same| self.show_labels(same));
        let ids = pictures.iter().flat_map(|same| same.iter().copied());
        ids.filter(|&id| self.get(id).is_some()).collect()
    }

    /// Gives frames with the same pixels each its own label, or else the one the rest agree on.
    fn show_labels(&mut self, same: &[FrameId]) {
        let given = Arc::clone(&self.given);
        let labels: Vec<_> = same.iter().filter_map(|id| given.get(id)).collect();
        let has_conflict = labels.iter().any(|label| label.class != labels[0].class);
        let pixels = same.iter().find_map(|&id| self.get(id)?.fingerprint());
        let shared =
            labels.into_iter().filter(|label| !has_conflict && label.fingerprint == pixels);
        let shared = shared.max_by_key(|label| label.time);
        for id in same {
            if let Some(frame) = self.get_mut(*id) {
                frame.label = given.get(id).or(shared).map(|label| Label::clone(label));
                frame.has_conflict = has_conflict;
            }
        }
    }
}
