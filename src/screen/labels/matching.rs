//! Finds the frame that a name in a table, or on the command line, stands for.

use std::collections::HashMap;
use std::path::Path;

use crate::screen::catalogue::names::without_ending;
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
    by_stem: HashMap<String, Vec<&'a Frame>>,
    by_fingerprint: HashMap<u64, &'a Frame>,
}

impl<'a> Matcher<'a> {
    pub fn new(catalogue: &'a Catalogue, base: &'a Path) -> Self {
        let frames = || catalogue.iter();
        let mut by_stem: HashMap<_, Vec<_>> = HashMap::new();
        for frame in frames() {
            by_stem.entry(stem(&frame.file)).or_default().push(frame);
        }
        let originals = frames().filter(|frame| frame.duplicate_of.is_none());
        Self {
            catalogue,
            base,
            by_file: frames().map(|frame| (frame.file.as_str(), frame)).collect(),
            by_stem,
            by_fingerprint: originals
                .filter_map(|frame| Some((frame.fingerprint()?, frame)))
                .collect(),
        }
    }

    /// Tries the name from the screened folder, then from the base, then the pixels, and last by
    /// the end of a path. Fails if that fits several frames.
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

    /// In any letter case, with or without its extension. A name may have other folders above those
    /// of the screening, and a whole path from another machine any folders.
    fn ending_in(&self, name: &str) -> Result<Option<&'a Frame>> {
        let is_whole = name.starts_with('/') || name.get(1..3) == Some(":/");
        let is_foreign = is_whole && !Path::new(name).exists();
        let fits = |frame: &&Frame| {
            let shared = shared_parts(name, frame);
            let is_within = shared >= parts(&frame.file).count() && (is_foreign || !is_whole);
            shared > 0 && (is_foreign || is_within || shared == parts(name).count())
        };
        let named = Vec::from_iter(
            self.by_stem.get(&stem(name)).into_iter().flatten().copied().filter(fits),
        );
        let most = named.iter().map(|frame| shared_parts(name, frame)).max();
        let mut alike = named.into_iter().filter(|frame| Some(shared_parts(name, frame)) == most);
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

/// How many parts at the end of a name are those of the frame's path.
pub fn shared_parts(name: &str, frame: &Frame) -> usize {
    let [name, path] = [name, &frame.path.to_string_lossy()].map(str::to_lowercase);
    let pairs = parts(&name).zip(parts(&path));
    pairs.take_while(|&(given, own)| given == own || Some(given) == without_ending(own)).count()
}

/// From the last.
fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.rsplit(['/', '\\']).filter(|part| !matches!(*part, "" | "."))
}

fn stem(file: &str) -> String {
    let name = parts(file).next().unwrap_or_default().to_lowercase();
    without_ending(&name).unwrap_or(&name).to_owned()
}
