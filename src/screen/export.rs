//! The files that people and scripts read: the table of frames, the keep and reject lists, and the
//! labels.

use std::path::Path;

use super::frame::{Frame, Verdict};
use super::labels::{Class, table};
use super::screening::{MODEL_FILE, Screening};
use crate::{Result, files};

/// The last file that a save writes.
const REJECT_FILE: &str = "reject.txt";

/// Every frame is on one list: by its label if that is normal or anomalous, and else by its
/// verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    Keep,
    Reject,
}

impl Screening {
    /// Brings `model.json`, `frames.csv`, `keep.txt` and `reject.txt` up to date. Labels never wait
    /// for this.
    pub fn save(&self) -> Result<()> {
        self.model.save(&self.folder.join(MODEL_FILE))?;
        self.save_lists()
    }

    pub(super) fn save_lists(&self) -> Result<()> {
        self.export_frames(&self.folder.join("frames.csv"))?;
        self.export_list(List::Keep, &self.folder.join("keep.txt"))?;
        self.export_list(List::Reject, &self.folder.join(REJECT_FILE))?;
        Ok(())
    }

    /// Whether [`Self::save`] has run since the last label or image was taken in. After a kill it
    /// may not have.
    pub fn is_saved(&self) -> bool {
        let modified = |path: &Path| path.metadata().and_then(|file| file.modified()).ok();
        modified(&self.folder.join(REJECT_FILE)) >= modified(self.store.path())
    }

    pub fn list_of(&self, frame: &Frame) -> List {
        match (frame.class(), self.verdict(frame)) {
            (Some(Class::Normal), _) | (None | Some(Class::Unsure), Verdict::Normal) => List::Keep,
            _ => List::Reject,
        }
    }

    /// Writes one whole path a line, and returns how many.
    pub fn export_list(&self, list: List, path: &Path) -> Result<usize> {
        // Half of a name with a line break in it could name another file.
        let line = |frame: &Frame| self.path(frame).to_string_lossy().replace('\n', "\\n") + "\n";
        let lines: Vec<String> =
            self.by_name().filter(|frame| self.list_of(frame) == list).map(line).collect();
        files::replace_with_bytes(path, lines.concat().as_bytes())?;
        Ok(lines.len())
    }

    /// Writes the labels in the form that `--labels` and a merge read, and returns how many.
    pub fn export_labels(&self, path: &Path) -> Result<usize> {
        let rows = self.label_rows();
        table::write(path, &rows)?;
        Ok(rows.len())
    }

    fn export_frames(&self, path: &Path) -> Result<()> {
        let header =
            ["file", "site", "time", "score", "verdict", "reason", "label", "kind", "duplicate_of"];
        let row = |frame: &Frame| {
            let original = frame.duplicate_of.and_then(|id| self.frame(id));
            [
                frame.file.clone(),
                frame.site.clone().unwrap_or_default(),
                frame.time.map(|time| time.to_string()).unwrap_or_default(),
                self.score(frame).map(|score| format!("{score:.6}")).unwrap_or_default(),
                self.verdict(frame).name().to_owned(),
                self.reason(frame),
                frame.class().map_or("", Class::name).to_owned(),
                frame.label.as_ref().map(|label| label.kind.clone()).unwrap_or_default(),
                original.map(|original| original.file.clone()).unwrap_or_default(),
            ]
        };
        table::write_csv(path, header, self.by_name().map(row))
    }

    pub(super) fn by_name(&self) -> impl Iterator<Item = &Frame> {
        let mut frames: Vec<&Frame> = self.each_frame().collect();
        frames.sort_by_key(|frame| &frame.file);
        frames.into_iter()
    }
}
