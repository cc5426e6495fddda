//! The files that people and scripts read: the table of frames, the keep and reject lists.

use std::path::Path;

use super::catalogue::{Catalogue, Class, Frame, List};
use super::labels::table;
use super::measure::{Check, Disk};
use super::methods::Model;
use super::store::{self, FRAMES_FILE, KEEP_FILE, MODEL_FILE, REJECT_FILE};
use crate::{Result, files};

pub fn write_all(catalogue: &Catalogue, model: &Model, folder: &Path) -> Result<()> {
    let (header, rows) = frames(catalogue, model);
    table::write_csv(&folder.join(FRAMES_FILE), header, rows)?;
    write(catalogue, model, List::Keep, &folder.join(KEEP_FILE))?;
    write(catalogue, model, List::Reject, &folder.join(REJECT_FILE)).map(drop)
}

pub fn are_current(folder: &Path) -> bool {
    let modified = |name| folder.join(name).metadata().and_then(|file| file.modified()).ok();
    modified(REJECT_FILE) >= modified(store::FILE_NAME).max(modified(MODEL_FILE))
}

pub fn write(catalogue: &Catalogue, model: &Model, list: List, path: &Path) -> Result<usize> {
    let listed = catalogue.by_name().filter(|frame| frame.list(model.thresholds) == Some(list));
    write_paths(listed, path)
}

pub fn write_paths<'a>(frames: impl Iterator<Item = &'a Frame>, path: &Path) -> Result<usize> {
    // Half of a name with a line break in it could name another file.
    let line = |frame: &Frame| frame.path.to_string_lossy().replace('\n', "\\n") + "\n";
    let lines: Vec<String> = frames.map(line).collect();
    files::replace_with_bytes(path, lines.concat().as_bytes())?;
    Ok(lines.len())
}

pub fn frames(
    catalogue: &Catalogue,
    model: &Model,
) -> (Vec<String>, impl Iterator<Item = Vec<String>>) {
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
        "quality",
    ];
    let header = header.map(str::to_owned).into_iter().chain(Check::ALL.map(Check::key));
    let header = header.chain(["disk_x", "disk_y", "radius"].map(str::to_owned));
    let row = |frame: &Frame| {
        let original = frame.duplicate_of.and_then(|id| catalogue.get(id));
        let said = [
            frame.file.clone(),
            frame.site.clone().unwrap_or_default(),
            frame.time.map(|time| time.to_string()).unwrap_or_default(),
            frame.score(model.thresholds).map(|score| format!("{score:.6}")).unwrap_or_default(),
            frame.verdict(model.thresholds).name().to_owned(),
            model.reason(frame),
            frame.class().map_or("", Class::name).to_owned(),
            frame.label.as_ref().map(|label| label.kind.clone()).unwrap_or_default(),
            original.map(|original| original.file.clone()).unwrap_or_default(),
            if frame.is_absent { "no" } else { "yes" }.to_owned(),
            quality_text(frame),
        ];
        Vec::from_iter(said.into_iter().chain(measures(frame)))
    };
    (header.collect(), catalogue.by_name().map(row))
}

pub fn quality_text(frame: &Frame) -> String {
    frame.quality().map(|quality| format!("{quality:.6}")).unwrap_or_default()
}

/// Each check's, and then the disk's place and size.
fn measures(frame: &Frame) -> impl Iterator<Item = String> {
    let text = |value: f32, digits: usize| {
        if value.is_nan() { String::new() } else { format!("{:.digits$}", value + 0.0) }
    };
    let (values, Disk { x_px, y_px, radius_px }) = match frame.measures() {
        Some(measures) => (measures.values, measures.disk),
        None => ([f32::NAN; _], Disk { x_px: f32::NAN, y_px: f32::NAN, radius_px: f32::NAN }),
    };
    let checks = Check::ALL.map(|check| text(check.stated(values[check as usize]), 5));
    checks.into_iter().chain([x_px, y_px, radius_px].map(|px| text(px, 1)))
}
