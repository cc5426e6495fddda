//! Taking in labels from a table, from class folders or from a colleague.

use std::collections::BTreeMap;
use std::path::Path;

use super::matching::Matcher;
use super::table::{self, Row};
use super::{Class, Label, Source, now};
use crate::screen::frame::{Frame, FrameId};
use crate::screen::run::LabelInput;
use crate::screen::screening::Screening;
use crate::screen::store::Store;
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
}

impl Screening {
    /// Adds a colleague's labels, from their exported table or their screening folder.
    pub fn merge(&mut self, theirs: &Path, prefer: Prefer) -> Result<Imported> {
        self.take_in(&read_rows(theirs)?, theirs, Source::Merge, prefer)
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
        let root = self.root.clone();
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
                who: None,
                time: None,
                fingerprint: None,
            })
        };
        let rows: Vec<Row> = self.each_frame().filter_map(row).collect();
        if rows.is_empty() {
            return Err(Error::file(
                &root,
                "no image is in a class folder. Name the folders normal and anomalous.",
            ));
        }
        self.take_in(&rows, &root, Source::Import, Prefer::Ours)
    }

    pub(in crate::screen) fn label_rows(&self) -> Vec<Row> {
        let row = |frame: &Frame| {
            let Label { class, kind, who, time, .. } = frame.label.clone()?;
            let fingerprint = frame.fingerprint();
            Some(Row {
                file: frame.file.clone(),
                class,
                kind,
                who: Some(who),
                time: Some(time),
                fingerprint,
            })
        };
        self.by_name().filter_map(row).collect()
    }

    fn take_in(
        &mut self,
        rows: &[Row],
        origin: &Path,
        source: Source,
        prefer: Prefer,
    ) -> Result<Imported> {
        let mut imported = Imported::default();
        let matched = self
            .match_rows(rows, origin, &mut imported.unmatched)
            .map_err(|error| error.in_file(origin))?;
        let (origin_name, time) = (origin.file_name().unwrap_or_default().to_string_lossy(), now());
        let mut changes = Vec::new();
        for (frame, row) in matched.into_values() {
            let theirs = Label {
                class: row.class,
                kind: row.kind.clone(),
                who: row.who.clone().unwrap_or_else(|| origin_name.to_string()),
                time: row.time.unwrap_or(time),
                source,
                fingerprint: frame.fingerprint(),
            };
            let take = match &frame.label {
                None => true,
                // An edited table corrects what an earlier one said, but never what was decided
                // here.
                Some(ours) if (ours.source, source) == (Source::Import, Source::Import) => {
                    let same = ours.class == theirs.class
                        && (ours.kind == theirs.kind || theirs.kind.is_empty());
                    imported.agreed += usize::from(same);
                    !same
                }
                Some(ours) if ours.class == theirs.class => {
                    imported.agreed += 1;
                    false
                }
                Some(ours) => {
                    let (file, ours, theirs) = (frame.file.clone(), ours.clone(), theirs.clone());
                    imported.disagreements.push(Disagreement {
                        frame: frame.id,
                        file,
                        ours,
                        theirs,
                    });
                    prefer == Prefer::Theirs
                }
            };
            changes.extend(take.then_some((frame.id, Some(theirs))));
        }
        imported.taken = changes.len();
        self.change_labels(changes)?;
        Ok(imported)
    }

    /// Each frame that `rows` name, by file, with its row.
    fn match_rows<'a>(
        &'a self,
        rows: &'a [Row],
        origin: &'a Path,
        unmatched: &mut Vec<String>,
    ) -> Result<BTreeMap<&'a str, (&'a Frame, &'a Row)>> {
        let matcher = Matcher::new(self, files::parent(origin));
        let mut matched = BTreeMap::new();
        for row in rows {
            let Some(frame) = matcher.find(&row.file, row.fingerprint)? else {
                unmatched.push(row.file.clone());
                continue;
            };
            let (_, first) = matched.entry(frame.file.as_str()).or_insert((frame, row));
            if first.class != row.class {
                let (one, other) = (first.class.name(), row.class.name());
                return Err(Error::invalid(format!(
                    "{} is labelled both {one} and {other}. Keep one row.",
                    frame.file
                )));
            }
        }
        match unmatched.first() {
            Some(name) if matched.is_empty() => Err(Error::invalid(format!(
                "none of its files, such as \"{name}\", is among the frames. \
                 Write their paths from {}.",
                self.root.display()
            ))),
            _ => Ok(matched),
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

    pub fn warning(&self) -> Option<String> {
        let (count, first) = (self.unmatched.len(), self.unmatched.first()?);
        Some(format!(
            "Labels left out because no frame has their name: {count}, such as \"{first}\"."
        ))
    }

    pub(in crate::screen) fn add(&mut self, more: Self) {
        (self.taken, self.agreed) = (self.taken + more.taken, self.agreed + more.agreed);
        self.disagreements.extend(more.disagreements);
        self.unmatched.extend(more.unmatched);
    }
}

impl Screening {
    /// Writes an import's disagreements as a table.
    pub fn export_disagreements(&self, imported: &Imported, path: &Path) -> Result<()> {
        self.check_output(path)?;
        let header =
            ["file", "our_label", "our_kind", "ours_by", "their_label", "their_kind", "theirs_by"];
        let row = |Disagreement { file, ours, theirs, .. }: &Disagreement| {
            let fields: [&str; 7] = [
                file,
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
