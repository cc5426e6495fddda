//! What is kept of the scores besides the log p map: each view's lowest, and its scale. While a scan
//! runs they go to a journal too, so that it can be resumed, and its shards merged.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::SearchView;
use super::chance::Scale;
use super::ranking::{Ranked, by_rank};
use crate::error::AtPath;
use crate::features::quantile;
use crate::{Result, files};

/// A scan keeps up to this many of each list. A looser tail has the other views scored again.
pub const DEPTH: usize = 1 << 17;
/// A view's scale is that of about this many of its scores.
const SAMPLED: usize = 1 << 15;
/// A list's number, a score and a pixel's number.
const RECORD_BYTES: usize = 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum List {
    View(SearchView),
    /// The log p of each pixel that was hit, with the hit left in.
    Hits,
}

const LISTS: [List; 4] = [
    List::Hits,
    List::View(SearchView::Smoothed),
    List::View(SearchView::Bulk),
    List::View(SearchView::SmoothedBulk),
];

#[derive(Clone, Default)]
pub struct Shortlist {
    /// Lowest first.
    pub lowest: Vec<Ranked>,
    /// Every score below this is among them.
    pub whole_below: f32,
    pub scale: Scale,
}

pub type Shortlists = BTreeMap<List, Shortlist>;

impl List {
    pub fn all() -> impl Iterator<Item = Self> {
        LISTS.into_iter()
    }

    pub fn name(self) -> &'static str {
        if let Self::View(view) = self { view.name() } else { "hits" }
    }
}

impl Shortlist {
    /// The lowest `most` of those below `level`; `None` if it is too short to tell.
    pub fn cut(&self, level: f32, most: usize) -> Option<&[Ranked]> {
        let count = self.lowest.partition_point(|&(score, _)| score < level).min(most);
        (count == most || level <= self.whole_below).then_some(&self.lowest[..count])
    }

    pub fn shortened(&self, count: usize) -> Self {
        let whole_below = self.lowest.get(count).map_or(self.whole_below, |next| next.0);
        Self { lowest: self.lowest.iter().take(count).copied().collect(), whole_below, ..*self }
    }
}

/// Any thread may give it scores, in any order and more than once.
pub struct Collector {
    /// One pixel in this many is sampled.
    stride: u64,
    lists: [Mutex<Growing>; 4],
    journal: Option<(PathBuf, Mutex<File>)>,
}

#[derive(Default)]
struct Growing {
    depth: usize,
    lowest: Vec<Ranked>,
    /// The best that was dropped.
    bar: Option<Ranked>,
    sample: Vec<Ranked>,
}

impl Collector {
    /// For a scan of about this many pixels.
    pub fn new(depth: usize, pixels: usize) -> Self {
        let stride = pixels.div_ceil(SAMPLED).max(1) as u64;
        // Hits are counted by their list.
        let depth_of = |list| if list == List::Hits { depth.max(DEPTH) } else { depth };
        let lists =
            LISTS.map(|list| Mutex::new(Growing { depth: depth_of(list), ..Growing::default() }));
        Self { stride, lists, journal: None }
    }

    /// Takes in what a journal holds. Returns the length of its whole records.
    pub fn replay(&self, path: &Path) -> Result<u64> {
        let (mut file, mut record) =
            (BufReader::new(File::open(path).at(path)?), [0; RECORD_BYTES]);
        let records = path.metadata().at(path)?.len() / RECORD_BYTES as u64;
        for _ in 0..records {
            file.read_exact(&mut record).at(path)?;
            let [list, a, b, c, d, number @ ..] = record;
            let ranked = (f32::from_le_bytes([a, b, c, d]), u64::from_le_bytes(number) as usize);
            if let Some(growing) = self.lists.get(usize::from(list)) {
                self.keep(&mut growing.lock(), ranked);
            }
        }
        Ok(records * RECORD_BYTES as u64)
    }

    /// Goes on with a journal, whose last record a kill may have cut short.
    pub fn with_journal(self, path: &Path) -> Result<Self> {
        // Windows can't shorten a file that is open to append.
        let (mut file, whole) =
            (File::options().write(true).open(path).at(path)?, self.replay(path)?);
        file.set_len(whole).at(path)?;
        file.seek(SeekFrom::Start(whole)).at(path)?;
        Ok(Self { journal: Some((path.to_owned(), Mutex::new(file))), ..self })
    }

    /// NaN is passed over.
    pub fn offer(&self, list: List, scores: impl Iterator<Item = Ranked>) -> Result<()> {
        let Some(index) = LISTS.iter().position(|&other| other == list) else { return Ok(()) };
        let (mut growing, mut records) = (self.lists[index].lock(), Vec::new());
        for (score, number) in scores.filter(|&ranked| self.keep(&mut growing, ranked)) {
            records.push(index as u8);
            records.extend(score.to_le_bytes().into_iter().chain((number as u64).to_le_bytes()));
        }
        drop(growing);
        self.journal
            .as_ref()
            .map_or(Ok(()), |(path, file)| file.lock().write_all(&records).at(path))
    }

    fn keep(&self, growing: &mut Growing, ranked @ (score, number): Ranked) -> bool {
        if score.is_nan() {
            return false;
        }
        // The golden ratio's multiples fall in with no pattern of the map.
        let is_sampled =
            (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) <= u64::MAX / self.stride;
        let is_low = growing.bar.is_none_or(|bar| score <= bar.0 && by_rank(&ranked, &bar).is_lt());
        growing.sample.extend(is_sampled.then_some(ranked));
        growing.lowest.extend(is_low.then_some(ranked));
        if growing.lowest.len() > growing.depth + growing.depth / 2 {
            growing.trim();
        }
        is_sampled || is_low
    }

    pub fn finish(self) -> Result<Shortlists> {
        if let Some((path, file)) = &self.journal {
            files::sync(&file.lock()).at(path)?;
        }
        let finish = |growing: Mutex<Growing>| {
            let mut growing = growing.into_inner();
            growing.trim();
            let Growing { lowest, bar, mut sample, .. } = growing;
            sample.sort_unstable_by_key(|&(_, number)| number);
            sample.dedup_by_key(|&mut (_, number)| number);
            let scale = Scale::of(|share| quantile(sample.iter().map(|it| it.0), share as f32));
            Shortlist { lowest, whole_below: bar.map_or(f32::MAX, |bar| bar.0), scale }
        };
        Ok(LISTS.into_iter().zip(self.lists.map(finish)).collect())
    }
}

impl Growing {
    fn trim(&mut self) {
        // Most of it is in order already, which this sort makes use of.
        self.lowest.sort_by(by_rank);
        self.lowest.dedup_by_key(|&mut (_, number)| number);
        self.bar = self.lowest.get(self.depth).copied().or(self.bar);
        self.lowest.truncate(self.depth);
    }
}
