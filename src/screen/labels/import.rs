//! Taking in labels from a table, from class folders or from a colleague.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::matching::Matcher;
use super::table::{self, Row};
use super::{Class, Label, Source, now};
use crate::screen::frame::{Frame, FrameId};
use crate::screen::run::LabelInput;
use crate::screen::screening::Screening;
use crate::screen::store::{Change, Seen, Store};
use crate::{Error, Result, files};

/// Whose label stands where a colleague's class differs from the one here.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Prefer {
    Ours,
    Theirs,
}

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

impl Screening {
    /// Adds a colleague's labels, from their exported table or their screening folder.
    pub fn merge(&mut self, theirs: &Path, prefer: Prefer) -> Result<Imported> {
        self.take_in(&read_rows(theirs)?, theirs, Source::Merge, prefer)
    }

    /// Adds the labels of several screening folders in one step, so that none outranks another.
    pub(in crate::screen) fn merge_folders(
        &mut self,
        folders: &[&Path],
    ) -> Result<Option<Imported>> {
        let mut rows = Vec::new();
        for folder in folders {
            rows.extend(read_rows(folder)?);
        }
        rows.sort_by_key(|row| std::cmp::Reverse(row.time));
        let take_in = || self.take_in(&rows, folders[0], Source::Merge, Prefer::Ours);
        (!rows.is_empty()).then(take_in).transpose()
    }

    /// Takes in labels as a run does, but fits nothing.
    pub fn import(&mut self, input: &LabelInput) -> Result<Imported> {
        match input {
            LabelInput::Table(path) => self.import_table(&read_rows(path)?, path),
            LabelInput::ClassFolders => self.import_class_folders(),
        }
    }

    /// The frames that the user names, from the screened folder or the working one.
    pub fn frames_named(&self, names: &[String]) -> Result<Vec<FrameId>> {
        let matcher = Matcher::new(self, Path::new("."));
        let id = |name: &String| {
            let unknown =
                || Error::file(name, "no frame has this name. See the file column of frames.csv.");
            Ok(matcher.find(name, None)?.ok_or_else(unknown)?.id)
        };
        names.iter().map(id).collect()
    }

    /// `rows` are those of the table at `path`.
    pub(in crate::screen) fn import_table(
        &mut self,
        rows: &[Row],
        path: &Path,
    ) -> Result<Imported> {
        self.take_in(rows, path, Source::Import, Prefer::Ours)
    }

    /// Labels each frame by the nearest folder above it that is named for a class. A folder between
    /// the two gives the kind.
    pub(in crate::screen) fn import_class_folders(&mut self) -> Result<Imported> {
        let root = self.root().to_owned();
        let top = root.file_name().unwrap_or_default().to_string_lossy();
        let row = |frame: &Frame| {
            let folders: Vec<&str> = frame.file.rsplit('/').skip(1).chain([&*top]).collect();
            let (depth, class) = folders
                .iter()
                .enumerate()
                .find_map(|(at, name)| Some((at, Class::from_word(name)?)))?;
            let kind = folders[..depth]
                .last()
                .filter(|_| class == Class::Anomalous)
                .unwrap_or(&"")
                .to_string();
            Some(Row {
                file: frame.file.clone(),
                class,
                kind,
                who: Some("class folders".to_owned()),
                time: None,
                fingerprint: frame.fingerprint(),
            })
        };
        let rows: Vec<Row> =
            self.each_frame().filter(|frame| !frame.is_absent).filter_map(row).collect();
        if rows.is_empty() {
            return Err(Error::file(
                &root,
                "no image is in a class folder. Name the folders normal and anomalous.",
            ));
        }
        self.take_in(&rows, &root, Source::Import, Prefer::Ours)
    }

    fn take_in(
        &mut self,
        rows: &[Row],
        origin: &Path,
        source: Source,
        prefer: Prefer,
    ) -> Result<Imported> {
        let mut imported = Imported::default();
        let offers = self
            .offers(rows, origin, source, &mut imported)
            .map_err(|error| error.in_file(origin))?;
        let seen: Vec<Seen> = offers.iter().map(|(&id, label)| (id, label.fingerprint)).collect();
        let (mut store, user) = (self.store.clone(), self.user.clone());
        // What another process has labelled since this was opened must stand too.
        let changes = store.log_labels_given(&user, &seen, |in_force| {
            self.start_from(in_force);
            self.accept(&offers, prefer, &mut imported)
        })?;
        self.apply(changes);
        imported.disagreements.sort_by(|a, b| a.file.cmp(&b.file));
        Ok(imported)
    }

    /// Finds the frame of each row.
    fn offers(
        &self,
        rows: &[Row],
        origin: &Path,
        source: Source,
        imported: &mut Imported,
    ) -> Result<Offers> {
        let matcher = Matcher::new(self, files::parent(origin));
        let (mut offers, origin_name, time) = (Offers::new(), files::name(origin), now());
        for row in rows {
            let Some(frame) = matcher.find(&row.file, row.fingerprint)? else {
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
                self.root().display()
            ))),
            _ => Ok(offers),
        }
    }

    /// The changes that the offers lead to.
    fn accept(&self, offers: &Offers, prefer: Prefer, imported: &mut Imported) -> Vec<Change> {
        let mut taken = HashMap::new();
        for (frame, theirs) in offers.iter().filter_map(|(&id, new)| Some((self.frame(id)?, new))) {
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
        for same in self.copies.of(offers.keys().copied()) {
            let Some(&theirs) = same.iter().find_map(|id| taken.get(id)) else { continue };
            // The label that gives way may have been given under another name.
            let gives_way = |id: &FrameId| {
                let yields = |ours: &Label| prefer == Prefer::Theirs || theirs.corrects(ours);
                !offers.contains_key(id) && self.given.get(id).is_some_and(|ours| yields(ours))
            };
            for id in same.iter() {
                let new = taken.get(id).copied().or(gives_way(id).then_some(theirs));
                changes.extend(new.map(|label| (*id, Some(label.clone()))));
            }
        }
        changes
    }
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

/// Those of a table, or of a screening folder.
pub(in crate::screen) fn read_rows(path: &Path) -> Result<Vec<Row>> {
    if path.is_dir() {
        Ok(Screening::unjudged(path, Store::open(path)?)?.label_rows())
    } else {
        table::read(path)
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
}

impl Screening {
    /// Writes an import's disagreements as a table.
    pub fn export_disagreements(&self, imported: &Imported, path: &Path) -> Result<()> {
        self.check_output(path)?;
        let header =
            ["file", "our_label", "our_kind", "ours_by", "their_label", "their_kind", "theirs_by"];
        let row = |Disagreement { frame, file, ours, theirs }: &Disagreement| {
            let exported = self.frame(*frame).map(|frame| self.names.in_export(&frame.path));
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
        table::write_csv(path, header, imported.disagreements.iter().map(row))
    }
}
