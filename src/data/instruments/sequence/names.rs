//! What the names of a sequence's files say: a time, an order, and which belong together.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use jiff::Timestamp;

use crate::data::formats::fits::dates::parse_utc;
use crate::files;

/// As in `20240628_001200_TAI`, `2012-07-19T073001Z` and `2024-06-28T18.21.33.178`.
pub fn time(path: &Path) -> Option<Timestamp> {
    let name = files::name(path);
    let (span, digits) = date_in(&name)?;
    let scale = if name[span.end..].to_ascii_uppercase().starts_with("_TAI") { "_TAI" } else { "" };
    let (whole, fraction) = digits.split_at(digits.len().min(14));
    parse_utc(&format!("{whole}{}{fraction}{scale}", if fraction.is_empty() { "" } else { "." }))
}

/// Where a date and any time after it stand, and their digits.
fn date_in(name: &str) -> Option<(Range<usize>, String)> {
    let runs = Vec::from_iter(runs(name).filter(|run| is_number(&name[run.clone()])));
    (0..runs.len()).find_map(|first| {
        let (mut digits, mut found) = (String::new(), None);
        for (index, run) in runs.iter().enumerate().skip(first) {
            let gap = if index == first { "" } else { &name[runs[index - 1].end..run.start] };
            // A number after whole seconds is a fraction only where those stood alone.
            let is_fraction = gap == "." && digits.len() == 14 && runs[index - 1].len() == 2;
            let is_joined = ["", "-", "_", ".", ":", " ", "T", "t"].contains(&gap);
            if !is_joined || digits.len() >= 14 && !is_fraction || run.len() < 2 {
                break;
            }
            digits += &name[run.clone()];
            let whole = format!("{digits:0<14.14}");
            let is_date = matches!(digits.len(), 8 | 12 | 14..=20)
                && (digits.starts_with("19") || digits.starts_with("20"))
                && parse_utc(&whole).is_some();
            // Four digits after a date are as likely to count the frames.
            if is_date && (digits.len() != 12 || run.len() != 4 || gap == "T") {
                found = Some((runs[first].start..run.end, digits.clone()));
            }
        }
        found
    })
}

/// Of digits, and of letters.
fn runs(name: &str) -> impl Iterator<Item = Range<usize>> {
    let class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_alphabetic() || !byte.is_ascii());
    let mut end = 0;
    name.as_bytes().chunk_by(move |a, b| class(a) == class(b)).filter_map(move |run| {
        end += run.len();
        (class(&run[0]) != (false, false)).then_some(end - run.len()..end)
    })
}

fn is_number(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// A key by which `frame_9` comes before `frame_10`.
pub fn natural_order(path: &Path) -> Vec<String> {
    let name = path.to_string_lossy().to_lowercase();
    let key = |word: &str| if is_number(word) { format!("{word:0>24}") } else { word.to_owned() };
    runs(&name).map(|run| key(&name[run])).collect()
}

/// For each file, the words of its name that the others don't all share, less the time and the
/// number that counts the files.
pub fn labels(paths: &[&Path]) -> Vec<String> {
    let words = |path: &&Path| {
        let mut name = files::name(path);
        while ["gz", "fz", "fits", "fts", "fit"].contains(&files::extension(name.as_ref()).as_str())
        {
            name.truncate(name.rfind('.').unwrap_or(0));
        }
        if let Some((span, _)) = date_in(&name) {
            name.replace_range(span, " ");
        }
        Vec::from_iter(runs(&name).map(|run| name[run].to_owned()))
    };
    let mut names = Vec::from_iter(paths.iter().map(words));
    let mut numbers: BTreeMap<usize, HashSet<String>> = BTreeMap::new();
    for words in &names {
        for (place, number) in words.iter().filter(|word| is_number(word)).enumerate() {
            numbers.entry(place).or_default().insert(number.clone());
        }
    }
    let times = HashSet::<_>::from_iter(paths.iter().map(|path| time(path))).len();
    let counter = numbers.iter().max_by_key(|(_, values)| values.len());
    let counter = counter.filter(|(_, values)| values.len() >= times.max(2)).map(|(&at, _)| at);
    for words in &mut names {
        let mut places = (0..words.len()).filter(|&index| is_number(&words[index]));
        if let Some(index) = counter.and_then(|at| places.nth(at)) {
            words.remove(index);
        }
    }
    let mut shared = names.first().cloned().unwrap_or_default();
    shared.retain(|word| names.iter().all(|words| words.contains(word)));
    let own = |words: Vec<String>| {
        Vec::from_iter(words.into_iter().filter(|word| !shared.contains(word))).join(" ")
    };
    names.into_iter().map(own).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_found_in_a_name_and_a_count_is_not_taken_for_one() {
        let time_in = |name: &str| time(Path::new(name)).map(|time| time.to_string());
        for name in [
            "efz20040301.010016_s.fits",
            "aia.lev1_euv_12s.2004-03-01T010016Z.171.image.fits",
            "aia_lev1_171a_2004_03_01t01_00_16_image.fits",
            "hmi.720s.377.20040301_010048_TAI.1.Br.fits",
            "20040301010016Bh.npy",
            "solo_20040301T010016000_V01.fits",
        ] {
            assert_eq!(time_in(name).as_deref(), Some("2004-03-01T01:00:16Z"), "{name}");
        }
        assert_eq!(
            time_in("a_2024-06-28T18.21.33.178_09.fits").unwrap(),
            "2024-06-28T18:21:33.178Z"
        );
        for name in ["frame_0012.fits", "20040301.fits", "20040301_0012.fits", "é2004.npy"] {
            assert_eq!(time_in(name), None, "{name}");
        }
    }

    #[test]
    fn labels_are_what_tells_files_apart_beside_their_count() {
        let of = |names: &[&str]| labels(&Vec::from_iter(names.iter().map(Path::new)));
        assert_eq!(of(&["im_9.fits", "im_10.fits.gz", "dark.fits"]), ["im", "im", "dark"]);
        assert_eq!(of(&["a_171_1", "a_171_2", "a_171_3", "a_193_1"]), ["171", "171", "171", "193"]);
        assert_eq!(of(&["h.20110215_020000.Br.fits", "h.20110215_021200.Bt.fits"]), ["Br", "Bt"]);
    }
}
