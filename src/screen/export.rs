//! The files that people and scripts read: the table of frames, the keep and reject lists.

use std::path::{Path, PathBuf};

use super::frame::{Frame, Verdict};
use super::labels::Class;
use super::labels::table;
use super::lock;
use super::model::Model;
use super::screening::{MODEL_FILE, Screening};
use super::{earlier_models, evaluation, store};
use crate::error::AtPath;
use crate::{Error, Result, files};

const FRAMES_FILE: &str = "frames.csv";
const KEEP_FILE: &str = "keep.txt";
/// The last file that a save writes.
const REJECT_FILE: &str = "reject.txt";

/// Every frame that is present is on one list: by its label if that is normal or anomalous, and
/// else by its verdict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum List {
    Keep,
    Reject,
}

/// Fails if writing to `path` would replace a table of labels or a screening's own file.
pub fn check_output(path: &Path) -> Result<()> {
    refuse_own_file(path)?;
    table::author(path).map_or(Ok(()), |_| Err(holds_labels(path)))
}

pub(super) fn refuse_own_file(path: &Path) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let name = target.file_name().unwrap_or_default();
    let own = [store::FILE_NAME, MODEL_FILE, FRAMES_FILE, KEEP_FILE, REJECT_FILE, "figures.json"];
    let is_own = own.iter().chain(&evaluation::FILES).any(|own| name.eq_ignore_ascii_case(own));
    if is_own && Screening::is_folder(files::parent(&target)) {
        let cause = "this is one of the screening's own files. Choose another name.";
        return Err(Error::file(path, cause));
    }
    Ok(())
}

pub(super) fn holds_labels(path: &Path) -> Error {
    Error::file(path, "this is a table of labels, which is never replaced. Choose another name.")
}

/// Keeps the folder's model, if `new` is another.
fn keep_if_replaced(folder: &Path, new: &Model) -> Result<()> {
    let is_replaced = Model::load(&folder.join(MODEL_FILE)).is_ok_and(|old| !old.is_same_fit(new));
    if is_replaced { earlier_models::keep_present(folder) } else { Ok(()) }
}

impl Screening {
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
        screening.write_lists()
    }

    /// Ends a run: its model becomes the folder's.
    pub(super) fn save(&mut self) -> Result<()> {
        self.save_with(|model, folder| {
            keep_if_replaced(folder, model)?;
            model.save(&folder.join(MODEL_FILE))
        })
    }

    /// The same with another folder's file of this model, to the last digit.
    pub(super) fn save_model_as_in(&mut self, other: &Path) -> Result<()> {
        let theirs = other.join(MODEL_FILE);
        self.save_with(|model, folder| {
            keep_if_replaced(folder, model)?;
            files::replace_with_bytes(
                &folder.join(MODEL_FILE),
                &std::fs::read(&theirs).at(&theirs)?,
            )
        })
    }

    /// The same for the last of the earlier models.
    pub(super) fn save_earlier_model(&mut self) -> Result<()> {
        self.save_with(|_, folder| {
            let restore = |last: PathBuf| std::fs::rename(&last, folder.join(MODEL_FILE)).at(&last);
            earlier_models::last(folder).map_or(Ok(()), restore)
        })
    }

    fn save_with(&mut self, write: impl FnOnce(&Model, &Path) -> Result<()>) -> Result<()> {
        let _turn = lock::for_saving(&self.folder)?;
        self.keep_scores()?;
        // Labelling may have gone on during the run.
        self.reload_labels()?;
        write(&self.model, &self.folder)?;
        self.has_earlier_model = earlier_models::last(&self.folder).is_some();
        self.write_lists()
    }

    fn write_lists(&self) -> Result<()> {
        self.export_frames(&self.folder.join(FRAMES_FILE))?;
        self.write_list(List::Keep, &self.folder.join(KEEP_FILE))?;
        self.write_list(List::Reject, &self.folder.join(REJECT_FILE)).map(drop)
    }

    /// As [`check_output`], and for the images and all that is no ordinary file too.
    pub fn check_output(&self, path: &Path) -> Result<()> {
        files::check_replaceable(path, true, "an export", |_| true)?;
        check_output(path).and_then(|()| self.refuse_image(path))
    }

    pub(super) fn refuse_image(&self, path: &Path) -> Result<()> {
        let images: Vec<_> = self.each_frame().map(|frame| self.path(frame)).collect();
        files::refuse_to_replace(path, &images, "one of the screened images")
    }

    /// Whether the lists are as new as the last label, image and model. After a kill they may not be.
    pub fn is_saved(&self) -> bool {
        let modified =
            |name| self.folder.join(name).metadata().and_then(|file| file.modified()).ok();
        modified(REJECT_FILE) >= modified(store::FILE_NAME).max(modified(MODEL_FILE))
    }

    /// `None` for an absent frame.
    pub fn list_of(&self, frame: &Frame) -> Option<List> {
        (!frame.is_absent).then(|| match (frame.class(), self.verdict(frame)) {
            (Some(Class::Normal), _) | (None | Some(Class::Unsure), Verdict::Normal) => List::Keep,
            _ => List::Reject,
        })
    }

    /// Writes one whole path a line, and returns how many.
    pub fn export_list(&self, list: List, path: &Path) -> Result<usize> {
        self.check_output(path)?;
        self.write_list(list, path)
    }

    fn write_list(&self, list: List, path: &Path) -> Result<usize> {
        // Half of a name with a line break in it could name another file.
        let line = |frame: &Frame| self.path(frame).to_string_lossy().replace('\n', "\\n") + "\n";
        let lines: Vec<String> =
            self.by_name().filter(|frame| self.list_of(frame) == Some(list)).map(line).collect();
        files::replace_with_bytes(path, lines.concat().as_bytes())?;
        Ok(lines.len())
    }

    fn export_frames(&self, path: &Path) -> Result<()> {
        let header = [
            "file",
            "site",
            "time",
            "score",
            "verdict",
            "reason",
            "label",
            "kind",
            "duplicate_of",
            "present",
        ];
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
                if frame.is_absent { "no" } else { "yes" }.to_owned(),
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
