//! Finds the frame that a name in a table, or on the command line, stands for.

use std::collections::HashMap;
use std::path::Path;

use crate::screen::catalogue::{Catalogue, Frame, FrameId};
use crate::screen::intake::walk;
use crate::{Error, Result};

pub fn frames_named(catalogue: &Catalogue, names: &[String]) -> Result<Vec<FrameId>> {
    let matcher = Matcher::new(catalogue, Path::new("."));
    let id = |name: &String| {
        let unknown =
            || Error::file(name, "no frame has this name. See the file column of frames.csv.");
        Ok(matcher.find(name, None)?.ok_or_else(unknown)?.id)
    };
    names.iter().map(id).collect()
}

pub struct Matcher<'a> {
    catalogue: &'a Catalogue,
    /// Where relative names start from, if not from the screened folder.
    base: &'a Path,
    by_file: HashMap<&'a str, &'a Frame>,
    by_lower_case_name: HashMap<String, Vec<&'a Frame>>,
    by_fingerprint: HashMap<u64, &'a Frame>,
}

impl<'a> Matcher<'a> {
    pub fn new(catalogue: &'a Catalogue, base: &'a Path) -> Self {
        let frames = || catalogue.iter();
        let mut by_lower_case_name: HashMap<_, Vec<_>> = HashMap::new();
        for frame in frames() {
            by_lower_case_name.entry(lower_case_name(&frame.file)).or_default().push(frame);
        }
        let originals = frames().filter(|frame| frame.duplicate_of.is_none());
        Self {
            catalogue,
            base,
            by_file: frames().map(|frame| (frame.file.as_str(), frame)).collect(),
            by_lower_case_name,
            by_fingerprint: originals
                .filter_map(|frame| Some((frame.fingerprint()?, frame)))
                .collect(),
        }
    }

    /// Tries the name from the screened folder, then from the base, then the pixels, and last as
    /// the end of a path in any letter case. Fails if that fits several frames.
    pub fn find(&self, name: &str, fingerprint: Option<u64>) -> Result<Option<&'a Frame>> {
        // A backslash may be part of a name, or come from Windows.
        let slashed = name.replace('\\', "/");
        let spellings = [name, &slashed].map(|spelling| spelling.trim_start_matches("./"));
        let from_base = |spelling: &str| {
            let path = walk::resolve_even_if_gone(&self.base.join(spelling))?;
            let frame = self.by_file.get(self.catalogue.names.in_screening(&path).as_str());
            frame.filter(|frame| frame.path == path)
        };
        let by_name = (spellings.into_iter())
            .find_map(|spelling| self.by_file.get(spelling).or_else(|| from_base(spelling)));
        let by_pixels = fingerprint.and_then(|fingerprint| self.by_fingerprint.get(&fingerprint));
        // A colleague may have another picture under the same name.
        let same_picture = by_name.filter(|frame| frame.fingerprint() == fingerprint);
        if let Some(frame) = same_picture.or(by_pixels).or(by_name) {
            return Ok(Some(frame));
        }
        let by_ending = |spelling| self.ending_in(spelling).transpose();
        spellings.into_iter().find_map(by_ending).transpose()
    }

    fn ending_in(&self, name: &str) -> Result<Option<&'a Frame>> {
        let ending = name.to_lowercase();
        let ends_alike = |frame: &&Frame| {
            Path::new(&frame.path.to_string_lossy().to_lowercase()).ends_with(&ending)
        };
        let named = self.by_lower_case_name.get(&lower_case_name(name)).into_iter().flatten();
        let mut alike = named.copied().filter(ends_alike);
        let first = alike.next();
        // Copies share their label, so any will do.
        let is_other = |other: &&Frame| {
            other.fingerprint().is_none()
                || other.fingerprint() != first.and_then(Frame::fingerprint)
        };
        match (first, alike.find(is_other)) {
            (Some(one), Some(other)) => Err(Error::invalid(format!(
                "\"{name}\" could be {} or {}. Write its path from the screened folder.",
                one.file, other.file
            ))),
            (only, _) => Ok(only),
        }
    }
}

fn lower_case_name(file: &str) -> String {
    file.rsplit('/').next().unwrap_or(file).to_lowercase()
}
