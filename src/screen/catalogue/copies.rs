//! Frames with the very same pixels: duplicates, and the former names of frames that are here.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::names::is_picture_name;
use super::{Catalogue, Frame, FrameId};

/// For each frame whose pixels another has too, all the frames that have them.
pub struct Copies(HashMap<FrameId, Arc<[FrameId]>>);

impl Copies {
    pub fn among(frames: &[Frame]) -> Self {
        let mut by_pixels: Vec<_> =
            frames.iter().filter_map(|frame| Some((frame.fingerprint()?, frame.id))).collect();
        by_pixels.sort_unstable();
        let mut copies = HashMap::new();
        for same in by_pixels.chunk_by(|a, b| a.0 == b.0).filter(|same| same.len() > 1) {
            let ids: Arc<[FrameId]> = same.iter().map(|&(_, id)| id).collect();
            copies.extend(ids.iter().map(|&id| (id, Arc::clone(&ids))));
        }
        Self(copies)
    }

    /// The frames that have the pixels of each of `ids`, once for each picture.
    pub fn of(&self, ids: impl IntoIterator<Item = FrameId>) -> Vec<Arc<[FrameId]>> {
        let mut met = HashSet::new();
        let same = |id| self.0.get(&id).cloned().unwrap_or_else(|| [id].into());
        ids.into_iter().map(same).filter(|same| met.insert(same[0])).collect()
    }
}

/// A file that has gone while its pixels are here under another name is not absent. It is left out,
/// unless that would hide its label.
pub fn former_names(catalogue: &Catalogue) -> HashSet<FrameId> {
    let said =
        |frame: &Frame| frame.label.as_ref().map(|label| (label.class.name(), label.kind.clone()));
    let gone = catalogue.iter().filter(|frame| frame.is_absent);
    let mut former = HashSet::new();
    for same in catalogue.copies.of(gone.map(|frame| frame.id)) {
        let (absent, here): (Vec<_>, Vec<_>) =
            same.iter().filter_map(|&id| catalogue.get(id)).partition(|frame| frame.is_absent);
        let shown: HashSet<_> = here.into_iter().map(said).collect();
        let adds_nothing = |frame: &&Frame| {
            !shown.is_empty() && (frame.label.is_none() || shown.contains(&said(frame)))
        };
        former.extend(absent.into_iter().filter(adds_nothing).map(|frame| frame.id));
    }
    // What couldn't be read has only its name to go by. It may even be a folder.
    let unread = || catalogue.iter().filter(|frame| frame.facts.is_err());
    let here: HashSet<_> = unread().filter(|frame| !frame.is_absent).map(Frame::name).collect();
    let gone = unread().filter(|frame| frame.is_absent && frame.label.is_none());
    let is_former = |frame: &&Frame| here.contains(frame.name()) || !is_picture_name(&frame.path);
    former.extend(gone.filter(is_former).map(|frame| frame.id));
    former
}

pub fn mark_duplicates(catalogue: &mut Catalogue) {
    for same in catalogue.copies.of(catalogue.copies.0.keys().copied()) {
        let listed = same.iter().filter_map(|&id| catalogue.get(id));
        let first = listed.min_by_key(|frame| (frame.is_absent, &frame.file));
        let original = first.map(|frame| frame.id);
        for &id in same.iter().filter(|&&id| Some(id) != original) {
            catalogue.get_mut(id).into_iter().for_each(|frame| frame.duplicate_of = original);
        }
    }
}
