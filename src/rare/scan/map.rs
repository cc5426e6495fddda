//! A finished map. Its values stay in their file; only their ranking is held in memory.

use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3;

use super::map_file::MapFile;
use super::ranking::{Lowest, Ranked, Ranker, Ranking};
use crate::data::formats::fits::Header;
use crate::data::{Extent, Pixel};
use crate::features::Tile;
use crate::job::Progress;
use crate::{Error, Result};

/// Ranks are exact for this many of the rarest pixels, and for all of a map no larger than the sample.
const EXACT_RANKS: usize = 1 << 19;
const SAMPLED_RANKS: usize = 1 << 21;
/// Single pixels are looked up in pages of 16 kB, of which 8 MB are kept.
const PAGE_PIXELS: usize = 1 << 12;
const KEPT_PAGES: NonZeroUsize = NonZeroUsize::new(512).unwrap();

/// log p at every pixel, NaN where it was not scored. At least one pixel was.
pub struct LogPMap {
    pub extent: Extent,
    pub(crate) file: Arc<MapFile>,
    /// Of its values.
    pub(crate) checksum: String,
    ranking: Ranking,
    extremes: Vec<[f32; 2]>,
    pages: Mutex<LruCache<usize, Vec<f32>>>,
}

impl LogPMap {
    /// Reads the file through once.
    pub(crate) fn of(extent: Extent, file: Arc<MapFile>, progress: &Progress) -> Result<Self> {
        progress.begin("Ranking", extent.pixels())?;
        let mut ranker = Ranker::new(extent.pixels(), EXACT_RANKS, SAMPLED_RANKS);
        let (mut hash, mut extremes) = (Xxh3::new(), vec![[f32::NAN; 2]; extent.frames]);
        file.read_through(|mut first, mut values| {
            hash.update(bytemuck::cast_slice(values));
            ranker.consider(first, values);
            let count = values.len();
            while !values.is_empty() {
                let (t, place) = (first / extent.frame_pixels(), first % extent.frame_pixels());
                let in_frame;
                (in_frame, values) =
                    values.split_at(values.len().min(extent.frame_pixels() - place));
                let [low, high] = &mut extremes[t];
                *low = in_frame.iter().copied().fold(*low, f32::min);
                *high = in_frame.iter().copied().fold(*high, f32::max);
                first += in_frame.len();
            }
            progress.advance(count)
        })?;
        let ranking = ranker.finish();
        if ranking.scored == 0 {
            return Err(Error::invalid("no pixel can be scored: each has a missing value."));
        } else if extremes.as_flattened().iter().any(|value| value.is_infinite()) {
            return Err(Error::invalid("the map is damaged: it holds an infinite log p."));
        }
        let (checksum, pages) = (format!("{:016x}", hash.digest()), LruCache::new(KEPT_PAGES));
        Ok(Self { extent, file, checksum, ranking, extremes, pages: Mutex::new(pages) })
    }

    /// A map of one frame stands for all the frames of its cube.
    pub fn on_grid(&self, pixel: Pixel) -> Pixel {
        Pixel { t: if self.extent.frames == 1 { 0 } else { pixel.t }, ..pixel }
    }

    /// NaN outside the map. For many pixels, use [`Self::frame`].
    pub fn at(&self, pixel: Pixel) -> Result<f32> {
        let pixel = self.on_grid(pixel);
        if !self.extent.holds(pixel) {
            return Ok(f32::NAN);
        }
        let number = self.extent.index(pixel);
        let first = number - number % PAGE_PIXELS;
        let read = || self.file.read_run(first..self.extent.pixels().min(first + PAGE_PIXELS));
        let mut pages = self.pages.lock();
        pages.try_get_or_insert(first, read).map(|page| page[number - first])
    }

    /// In (y, x) order.
    pub fn frame(&self, t: usize) -> Result<Vec<f32>> {
        self.file.read(Tile::whole(self.extent).in_frame(t))
    }

    /// That of its FITS file.
    pub fn header(&self) -> &Header {
        self.file.image.header()
    }

    pub fn header_text(&self) -> Result<String> {
        self.file.image.header_text()
    }

    /// The lowest and the highest value of each frame; NaN for a frame with none.
    pub fn extremes(&self) -> &[[f32; 2]] {
        &self.extremes
    }

    pub fn scored(&self) -> usize {
        self.ranking.scored
    }

    /// The value that this many of the scored pixels are ahead of, or else the highest.
    pub fn value_at_rank(&self, rank: usize) -> f32 {
        self.ranking.value_at(rank.min(self.scored() - 1))
    }

    /// The value that this share of the scored pixels is below.
    pub fn quantile(&self, share: f64) -> f32 {
        self.value_at_rank((self.scored() as f64 * share) as usize)
    }

    /// The log p and the number of exactly the `count` rarest pixels, rarest first.
    pub fn rarest(&self, count: usize) -> Result<Vec<Ranked>> {
        if let Some(known) = self.ranking.lowest.get(..count.min(self.scored())) {
            return Ok(known.to_vec());
        }
        let mut lowest = Lowest::new(count);
        self.file.read_through(|first, values| {
            lowest.consider(first, values);
            Ok(())
        })?;
        Ok(lowest.finish())
    }

    pub fn count_below(&self, log_p: f32) -> usize {
        self.ranking.count_while(|value| value < log_p).0
    }

    /// Reads the map if the ranking can only estimate it.
    pub(crate) fn count_exactly_below(&self, log_p: f32) -> Result<usize> {
        if let (count, true) = self.ranking.count_while(|value| value < log_p) {
            return Ok(count);
        }
        let mut count = 0;
        self.file.read_through(|_, values| {
            count += values.iter().filter(|&&value| value < log_p).count();
            Ok(())
        })?;
        Ok(count)
    }

    /// The share of the scored pixels that are more common than this.
    pub fn rarer_than(&self, log_p: f32) -> f64 {
        1.0 - self.ranking.count_while(|value| value <= log_p).0 as f64 / self.scored() as f64
    }
}
