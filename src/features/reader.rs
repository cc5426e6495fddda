//! Reads a cube's rows tile by tile: in the file's own order, several tiles at once, and within a
//! limit on memory. A row never depends on the tile that it was read in.

use ndarray::Array2;
use parking_lot::Mutex;

use super::Features;
use super::tiles::{Tile, Tiles};
use super::values::{Margin, Values};
use crate::Result;
use crate::data::{Cube, Pixel};
use crate::job::{Memory, Progress, work_through};

/// What a value of a tile may cost: the copies that a format makes of it, and its share of the rows.
const BYTES_PER_VALUE: usize = 20;
/// Just under the 32 MiB above which the C library maps each allocation afresh.
const TILE_VALUES: usize = 8_000_000;
/// Each tile of power spectra touches every frame, so there should be few.
const POWER_TILE_VALUES: usize = 32_000_000;
/// Rather than make tiles smaller than this, fewer are read at once.
const SMALL_TILE_VALUES: usize = 2_000_000;
/// So many more tiles are under way than there are threads to compute, to keep the disk busy.
const READ_AHEAD: usize = 3;
const MAX_WORKERS: usize = 16;
/// A tile takes under a second to score, and even a small area has several.
const TILE_PIXELS: std::ops::RangeInclusive<usize> = 512..=1 << 19;
const LEAST_TILES: usize = 8;
/// A tile is at least this wide whatever the file's order, since its log p are written by rows.
const LEAST_WIDTH: usize = 64;
/// The most values in a batch of rows. Each row costs as much as a few more besides.
const BATCH_VALUES: usize = 1 << 20;
const VALUES_BESIDE_A_ROW: usize = 8;
/// So few pixels of a tile are read one by one.
const FEW_PIXELS: usize = 4;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub(super) cube: &'a Cube,
    pub(super) features: &'a Features,
    pub(super) margin: Margin,
    /// The most values that are read for one tile, unless one pixel needs more.
    pub(super) tile_values: usize,
    /// The same for all tiles together.
    pub(super) room_values: usize,
    workers: usize,
}

impl<'a> Reader<'a> {
    pub fn new(cube: &'a Cube, features: &'a Features, memory: Memory) -> Self {
        let workers = rayon::current_num_threads() + READ_AHEAD;
        let room_values = memory.streaming_bytes() / BYTES_PER_VALUE;
        let margin = Margin::default();
        Self { cube, features, margin, room_values, tile_values: 0, workers: 0 }
            .with_workers(workers)
    }

    /// Shares the room out among up to this many tiles.
    pub(super) fn with_workers(self, wanted: usize) -> Self {
        let workers = wanted.min(self.room_values / SMALL_TILE_VALUES).clamp(2, MAX_WORKERS);
        let most = if self.features.power.is_some() { POWER_TILE_VALUES } else { TILE_VALUES };
        Self { workers, tile_values: most.min(self.room_values / workers), ..self }
    }

    /// For small jobs: it holds about 20 MB of a plain file.
    pub fn modest(cube: &'a Cube, features: &'a Features) -> Self {
        Self::new(cube, features, Memory::MODEST)
    }

    /// For some of the same features.
    pub(super) fn of(self, features: &'a Features) -> Self {
        Self { features, ..self }
    }

    pub(super) fn with_tile_values(self, tile_values: usize) -> Self {
        Self { tile_values, ..self }
    }

    /// All of the map.
    pub fn whole(&self) -> Tile {
        Tile::whole(self.features.extent(self.cube))
    }

    /// How many values are read for a tile of this shape, at most.
    pub(super) fn values_for(&self, shape: [usize; 3]) -> usize {
        let (reach, all) = (self.features.reach(self.margin), Tile::whole(self.cube.extent()));
        let lengths = (0..3).map(|axis| all.shape[axis].min(shape[axis] + 2 * reach[axis]));
        let planes = self.features.planes_read(self.cube, self.margin).map(|range| range.len());
        lengths.chain(planes).fold(1, usize::saturating_mul)
    }

    /// Shapes the tiles so that they are read in long runs, and so that little of what lies round
    /// one, which is read for its neighbour again, is read at all.
    pub fn tiles(&self, area: Tile) -> Tiles {
        let fastest_first = self.cube.pixel_axes_fastest_first();
        let pixels = (area.count() / LEAST_TILES).clamp(*TILE_PIXELS.start(), *TILE_PIXELS.end());
        let fits = |shape: [usize; 3]| {
            shape.iter().product::<usize>() <= pixels.min(self.tile_values / 4)
                && self.values_for(shape) <= self.tile_values
        };
        let reach = self.features.reach(self.margin);
        let for_overlap = [2, 4, 8].map(|times| [0, 1, 2].map(|axis| (axis, times * reach[axis])));
        let steps = [(2, LEAST_WIDTH), (fastest_first[0], usize::MAX)].into_iter();
        let steps = steps.chain(for_overlap.into_iter().flatten());
        let mut shape = [1; 3];
        for (axis, most) in steps.chain(fastest_first.map(|axis| (axis, usize::MAX))) {
            let room = most.min(area.shape[axis]).saturating_sub(shape[axis]);
            for bit in (0..usize::BITS - room.leading_zeros()).rev() {
                let mut larger = shape;
                larger[axis] += 1 << bit;
                if larger[axis] <= most.min(area.shape[axis]) && fits(larger) {
                    shape = larger;
                }
            }
        }
        Tiles { area, shape, fastest_first }
    }

    /// Works on as many tasks at once as there is room for tiles.
    pub fn work_through<T>(
        &self,
        tasks: impl Iterator<Item = T> + Send,
        work: impl Fn(T) -> Result<()> + Sync,
    ) -> Result<()> {
        work_through(self.workers, tasks, work)
    }

    pub(super) fn batch_rows(&self) -> usize {
        let values = BATCH_VALUES.min(self.room_values / self.workers / 4);
        (values / (self.features.inputs(self.cube) + VALUES_BESIDE_A_ROW)).max(1)
    }

    /// Reads a tile, and hands over these of its pixels in batches, each with its rows. A value that
    /// is missing or off the edge is NaN. Returns what was read.
    pub fn rows_in(
        &self,
        tile: Tile,
        mut pixels: impl Iterator<Item = Pixel>,
        mut take: impl FnMut(&[Pixel], Array2<f32>) -> Result<()>,
    ) -> Result<Values<'a>> {
        let (values, mut batch) = (Values::read(self, tile)?, Vec::new());
        loop {
            batch.clear();
            batch.extend(pixels.by_ref().take(self.batch_rows()));
            if batch.is_empty() {
                return Ok(values);
            }
            take(&batch, values.rows(&batch))?;
        }
    }

    /// The same for every pixel of an area, from several threads and in no fixed order.
    pub fn sweep(
        &self,
        area: Tile,
        take: impl Fn(&[Pixel], Array2<f32>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.work_through(self.tiles(area).iter(), |tile| {
            self.rows_in(tile, tile.pixels(), &take).map(drop)
        })
    }

    /// The rows of the map's pixels with these numbers. Each advances `progress`.
    pub fn gather(&self, numbers: &[usize], progress: &Progress) -> Result<Array2<f32>> {
        self.gather_and(numbers, progress, |_, _, _| ())
    }

    /// Also shows each batch to `inspect`: what was read for it, its pixels, and their places in
    /// `numbers`.
    pub(super) fn gather_and(
        &self,
        numbers: &[usize],
        progress: &Progress,
        inspect: impl Fn(&mut Values, &[Pixel], &[usize]) + Sync,
    ) -> Result<Array2<f32>> {
        let (whole, tiles) = (self.whole(), self.tiles(self.whole()));
        let tile_of = |&number: &usize| tiles.number_at(whole.pixel(number));
        let mut by_tile: Vec<_> = numbers.iter().map(tile_of).zip(0..).collect();
        by_tile.sort_unstable();
        let groups = by_tile.chunk_by(|a, b| a.0 == b.0);
        let groups = groups
            .flat_map(|group| group.chunks(if group.len() > FEW_PIXELS { group.len() } else { 1 }));
        let gathered = Mutex::new(Array2::zeros((numbers.len(), self.features.count())));
        self.work_through(groups.collect::<Vec<_>>().into_iter(), |group| {
            let places: Vec<usize> = group.iter().map(|&(_, place)| place).collect();
            let pixels: Vec<_> = places.iter().map(|&place| whole.pixel(numbers[place])).collect();
            let mut values = Values::read(self, Tile::around(&pixels))?;
            let mut batches =
                pixels.chunks(self.batch_rows()).zip(places.chunks(self.batch_rows()));
            batches.try_for_each(|(pixels, places)| {
                inspect(&mut values, pixels, places);
                let rows = values.rows(pixels);
                let mut gathered = gathered.lock();
                for (&place, row) in places.iter().zip(rows.outer_iter()) {
                    gathered.row_mut(place).assign(&row);
                }
                progress.advance(places.len())
            })
        })?;
        Ok(gathered.into_inner())
    }
}
