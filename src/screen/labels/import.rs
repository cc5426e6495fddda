//! Taking in offered labels, beside those that are here.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::matching::{Matcher, shared_parts};
use super::{Offer, Prefer, now, table};
use crate::screen::catalogue::{Catalogue, Change, Frame, FrameId, Label, Source};
use crate::screen::store::{Seen, Store};
use crate::{Error, Result, files};

#[derive(Clone, Debug)]
pub struct Disagreement {
    pub frame: FrameId,
    pub file: String,
    pub ours: Label,
    pub theirs: Label,
}

/// What came of an import or merge. One undo takes all of it back.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    /// Labels that are new here or were replaced.
    pub taken: usize,
    pub agreed: usize,
    pub disagreements: Vec<Disagreement>,
    /// Names that are no frame of this folder.
    pub unmatched: Vec<String>,
    /// Names under which a colleague labelled another picture than the one here.
    pub other_pictures: Vec<String>,
}

/// The labels that are offered for each frame.
type Offers = BTreeMap<FrameId, Label>;

pub fn take_in(
    catalogue: &mut Catalogue,
    store: &mut Store,
    user: &str,
    offer: &Offer,
) -> Result<Imported> {
    let mut imported = Imported::default();
    let offers =
        by_frame(catalogue, offer, &mut imported).map_err(|error| error.in_file(&offer.origin))?;
    let seen: Vec<Seen> = offers.iter().map(|(&id, label)| (id, label.fingerprint)).collect();
    // What another process has labelled since this was opened must stand too.
    let changes = store.log_labels_given(user, &seen, |in_force| {
        catalogue.start_from(in_force);
        accept(catalogue, &offers, offer.prefer, &mut imported)
    })?;
    catalogue.apply(changes);
    imported.disagreements.sort_by(|a, b| a.file.cmp(&b.file));
    Ok(imported)
}

/// Finds the frame of each row.
fn by_frame(catalogue: &Catalogue, offer: &Offer, imported: &mut Imported) -> Result<Offers> {
    let &Offer { ref rows, ref origin, source, .. } = offer;
    let matcher = Matcher::new(catalogue, files::parent(origin));
    let (mut offers, origin_name, time) = (Offers::new(), files::name(origin), now());
    let found = rows.iter().map(|row| matcher.find(&row.file, row.fingerprint));
    let found: Vec<_> = found.collect::<Result<_>>()?;
    // A table of a larger archive may have a frame's name again in other folders.
    let mut closest = HashMap::new();
    for (row, frame) in rows.iter().zip(&found).filter_map(|(row, frame)| Some((row, (*frame)?))) {
        let most = closest.entry(frame.id).or_insert(0);
        *most = shared_parts(&row.file, frame).max(*most);
    }
    for (row, frame) in rows.iter().zip(found) {
        let is_meant = |frame: &&Frame| {
            let shared = shared_parts(&row.file, frame);
            row.fingerprint.is_some()
                || shared == closest[&frame.id]
                || shared == row.file.split(['/', '\\']).count()
        };
        let Some(frame) = frame.filter(is_meant) else {
            imported.unmatched.push(row.file.clone());
            continue;
        };
        let pixels = row.fingerprint.zip(frame.fingerprint());
        if source == Source::Merge && pixels.is_some_and(|(theirs, ours)| theirs != ours) {
            imported.other_pictures.push(row.file.clone());
            continue;
        }
        let theirs = Label {
            class: row.class,
            kind: row.kind.clone(),
            who: row.who.as_ref().unwrap_or(&origin_name).clone(),
            time: row.time.unwrap_or(time),
            source,
            fingerprint: frame.fingerprint(),
        };
        let first = offers.entry(frame.id).or_insert_with(|| theirs.clone());
        if first.class == theirs.class {
            continue;
        }
        // Rows that Sunsift wrote may be of copies that were labelled differently.
        if row.fingerprint.is_none() {
            let (one, other) = (first.class.name(), row.class.name());
            return Err(Error::invalid(format!(
                "{} is labelled both {one} and {other}. Keep one row.",
                frame.file
            )));
        }
        imported.disagreements.push(Disagreement::of(frame, first, &theirs));
    }
    match imported.unmatched.first() {
        Some(name) if offers.is_empty() => Err(Error::invalid(format!(
            "none of its files, such as \"{name}\", is among the frames. \
             Write their paths from {}.",
            catalogue.names.root.display()
        ))),
        _ => Ok(offers),
    }
}

/// The changes that the offers lead to.
fn accept(
    catalogue: &Catalogue,
    offers: &Offers,
    prefer: Prefer,
    imported: &mut Imported,
) -> Vec<Change> {
    let mut taken = HashMap::new();
    for (frame, theirs) in offers.iter().filter_map(|(&id, new)| Some((catalogue.get(id)?, new))) {
        match &frame.label {
            Some(ours) if theirs.corrects(ours) => {}
            Some(ours) if ours.class == theirs.class => {
                imported.agreed += 1;
                continue;
            }
            Some(ours) => {
                imported.disagreements.push(Disagreement::of(frame, ours, theirs));
                if prefer == Prefer::Ours {
                    continue;
                }
            }
            None => {}
        }
        taken.insert(frame.id, theirs);
    }
    imported.taken = taken.len();
    let mut changes = Vec::new();
    for same in catalogue.copies.of(offers.keys().copied()) {
        let Some(&theirs) = same.iter().find_map(|id| taken.get(id)) else { continue };
        // The label that gives way may have been given under another name.
        let gives_way = |id: &FrameId| {
            let yields = |ours: &Label| prefer == Prefer::Theirs || theirs.corrects(ours);
            !offers.contains_key(id) && catalogue.given.get(id).is_some_and(|ours| yields(ours))
        };
        for id in same.iter() {
            let new = taken.get(id).copied().or(gives_way(id).then_some(theirs));
            changes.extend(new.map(|label| (*id, Some(label.clone()))));
        }
    }
    changes
}

impl Label {
    /// An edited table corrects what an earlier one said, but never what was decided here.
    fn corrects(&self, earlier: &Self) -> bool {
        let is_same =
            self.class == earlier.class && (self.kind == earlier.kind || self.kind.is_empty());
        (self.source, earlier.source) == (Source::Import, Source::Import) && !is_same
    }
}

impl Disagreement {
    fn of(frame: &Frame, ours: &Label, theirs: &Label) -> Self {
        Self {
            frame: frame.id,
            file: frame.file.clone(),
            ours: ours.clone(),
            theirs: theirs.clone(),
        }
    }
}

impl Imported {
    pub fn summary(&self) -> String {
        let (Self { taken, agreed, .. }, differing) = (self, self.disagreements.len());
        format!("Labels: {taken} taken in, {agreed} the same as here, {differing} in disagreement")
    }

    pub fn warnings(&self) -> Vec<String> {
        let left_out = |why: &str, names: &[String]| {
            let (count, first) = (names.len(), names.first()?);
            Some(format!("Labels left out because {why}: {count}, such as \"{first}\"."))
        };
        let unmatched = left_out("no frame has their name", &self.unmatched);
        let other = left_out("the frame of that name is another picture", &self.other_pictures);
        unmatched.into_iter().chain(other).collect()
    }

    pub(in crate::screen) fn write_disagreements(
        &self,
        catalogue: &Catalogue,
        path: &Path,
    ) -> Result<()> {
        let header =
            ["file", "our_label", "our_kind", "ours_by", "their_label", "their_kind", "theirs_by"];
        let row = |Disagreement { frame, file, ours, theirs }: &Disagreement| {
            let exported =
                catalogue.get(*frame).map(|frame| catalogue.names.in_export(&frame.path));
            let fields: [&str; 7] = [
                exported.as_ref().unwrap_or(file),
                ours.class.name(),
                &ours.kind,
                &ours.who,
                theirs.class.name(),
                &theirs.kind,
                &theirs.who,
            ];
            fields.map(str::to_owned)
        };
        table::write_csv(path, header, self.disagreements.iter().map(row))
    }
}
