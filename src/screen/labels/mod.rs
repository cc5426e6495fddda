//! How labels come and go: given here, imported, merged and exported.

mod export;
mod import;
mod matching;
mod offer;
pub mod table;
mod workbook;

use std::collections::BTreeMap;

use jiff::Timestamp;

pub use self::export::{Exported, check_output, export};
pub use self::import::{Disagreement, Imported, take_in};
pub use self::matching::frames_named;
pub use self::offer::{LabelInput, Offer, Prefer};
use super::catalogue::{Catalogue, Class, Frame, FrameId, Label, Source};
use super::store::{Seen, Store};
use crate::Result;

/// Gives the frames this class and kind, or no label, as one step of `user`. It also replaces the
/// labels that were given to the same pixels under other names.
pub fn replace(
    catalogue: &mut Catalogue,
    store: &mut Store,
    user: &str,
    frames: &[FrameId],
    new: Option<(Class, &str)>,
) -> Result<()> {
    let (time, source) = (now(), Source::Review);
    let new = |frame: &Frame| {
        let ((class, kind), fingerprint) = (new?, frame.fingerprint());
        Some(Label {
            class,
            kind: kind.to_owned(),
            who: user.to_owned(),
            time,
            source,
            fingerprint,
        })
    };
    let chosen: BTreeMap<_, _> =
        frames.iter().filter_map(|&id| Some((id, catalogue.get(id)?))).collect();
    let mut changes = Vec::new();
    for same in catalogue.copies.of(chosen.keys().copied()) {
        let label = same.iter().find_map(|id| chosen.get(id)).and_then(|frame| new(frame));
        let is_changed = |id: &&FrameId| {
            catalogue.given.contains_key(id) || label.is_some() && chosen.contains_key(id)
        };
        changes.extend(same.iter().filter(is_changed).map(|&id| (id, label.clone())));
    }
    if !changes.is_empty() {
        let seen: Vec<Seen> =
            chosen.values().map(|frame| (frame.id, frame.fingerprint())).collect();
        store.log_labels(user, &seen, &changes)?;
        catalogue.apply(changes);
    }
    Ok(())
}

/// In whole seconds, as the log keeps it.
fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
}
