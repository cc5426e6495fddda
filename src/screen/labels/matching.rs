//! Finds the frame that a name in a table, or on the command line, stands for.

use std::collections::HashMap;
use std::path::Path;

use crate::screen::frame::Frame;
use crate::screen::screening::Screening;
use crate::screen::walk;
use crate::{Error, Result};

pub struct Matcher<'a> {
    screening: &'a Screening,
    /// Where relative names start from, if not from the screened folder.
    base: &'a Path,
    by_file: HashMap<&'a str, &'a Frame>,
    by_lower_case_name: HashMap<String, Vec<&'a Frame>>,
    by_fingerprint: HashMap<u64, &'a Frame>,
}

impl<'a> Matcher<'a> {
    pub fn new(screening: &'a Screening, base: &'a Path) -> Self {
        let frames = || screening.each_frame();
        let mut by_lower_case_name: HashMap<_, Vec<_>> = HashMap::new();
        for frame in frames() {
            by_lower_case_name.entry(lower_case_name(&frame.file)).or_default().push(frame);
        }
        let originals = frames().filter(|frame| frame.duplicate_of.is_none());
        Self {
            screening,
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
            let frame = self.by_file.get(self.screening.names.in_screening(&path).as_str());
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
