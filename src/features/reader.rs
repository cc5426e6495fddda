//! Reads a cube's rows tile by tile: in the file's own order, several tiles at once, and within a
//! limit on memory. A row never depends on the tile that it was read in.

use std::ops::Range;

use ndarray::Array2;
use parking_lot::Mutex;

use super::cleaning::Margin;
use super::tiles::{Tile, Tiles};
use super::voxels::widened;
use super::{Adaptation, Area, Block, Cleaning, Features, Plane, Planted, Values, smoothing};
use crate::Result;
use crate::data::{Cube, Extent, Pixel};
use crate::job::{Memory, Progress, work_through};

/// What a value of a tile may cost: the copies that a format makes of it, and its share of the rows.
const BYTES_PER_VALUE: usize = 20;
/// Just under the 32 MiB above which the C library maps each allocation afresh.
const TILE_VALUES: usize = 8_000_000;
/// Each tile of power spectra touches every frame, so there should be few.
const POWER_TILE_VALUES: usize = 32_000_000;
/// Rather than make tiles smaller than this, fewer are read at once.
const SMALL_TILE_VALUES: usize = 2_000_000;
/// Up to so many more tiles are under way than there are threads to compute, to keep the disk busy.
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
pub(super) const FEW_PIXELS: usize = 4;
/// A cube of up to this many values (1 GB as floats) is sampled all over.
const MOST_READ: usize = 256 << 20;

#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub(super) cube: &'a Cube,
    pub(super) features: &'a Features,
    pub(super) cleaning: Option<&'a Cleaning>,
    pub(super) adaptation: Option<&'a Adaptation>,
    /// Outside it, rows are missing.
    pub(super) area: Option<&'a Area>,
    pub(super) planted: Option<&'a Planted>,
    /// Whether it reads enough to make a [`Block`].
    pub(super) smooths: bool,
    /// The most values that are read for a sample.
    pub(super) most_read: usize,
    /// The most values that are read for one tile, unless one pixel needs more.
    pub(super) tile_values: usize,
    /// The same for all tiles together.
    room_values: usize,
    workers: usize,
}

impl<'a> Reader<'a> {
    pub fn new(cube: &'a Cube, features: &'a Features, memory: Memory) -> Self {
        let room_values = memory.streaming_bytes() / BYTES_PER_VALUE;
        // A small tile is mostly margin, so reading ahead gives way first.
        let threads = rayon::current_num_threads();
        let wanted = (room_values / TILE_VALUES).clamp(threads + 1, threads + READ_AHEAD);
        let workers = wanted.min(room_values / SMALL_TILE_VALUES).clamp(2, MAX_WORKERS);
        let most = if features.power.is_some() { POWER_TILE_VALUES } else { TILE_VALUES };
        Self {
            cube,
            features,
            cleaning: None,
            adaptation: None,
            area: None,
            planted: None,
            smooths: false,
            most_read: MOST_READ,
            tile_values: most.min(room_values / workers),
            room_values,
            workers,
        }
    }

    /// For small jobs: it holds about 20 MB of a plain file.
    pub fn modest(cube: &'a Cube, features: &'a Features) -> Self {
        Self::new(cube, features, Memory::MODEST)
    }

    /// For some of the same features.
    pub(super) fn of(self, features: &'a Features) -> Self {
        Self { features, ..self }
    }

    /// Small, scattered tiles mostly wait for the disk, so as many are read at once as there is room for.
    pub(super) fn with_tile_values(self, tile_values: usize) -> Self {
        let workers = (self.room_values / tile_values.max(1)).clamp(self.workers, MAX_WORKERS);
        Self { tile_values, workers, ..self }
    }

    pub fn cleaned(self, cleaning: Option<&'a Cleaning>) -> Self {
        Self { cleaning, ..self }
    }

    pub fn adapted(self, adaptation: Option<&'a Adaptation>) -> Self {
        Self { adaptation, ..self }
    }

    pub fn within(self, area: &'a Area) -> Self {
        Self { area: Some(area).filter(|area| !area.is_all()), ..self }
    }

    pub fn with_planted(self, planted: &'a Planted) -> Self {
        Self { planted: Some(planted), ..self }
    }

    pub fn smoothing(self, smooths: bool) -> Self {
        Self { smooths, ..self }
    }

    pub fn reading_at_most(self, most_read: usize) -> Self {
        Self { most_read, ..self }
    }

    /// The box of the map outside which it gives no row.
    pub fn bounds(&self) -> Tile {
        self.area.map_or(self.whole(), |area| area.bounds(self.features.extent(self.cube)))
    }

    /// About how many pixels its area has.
    pub fn pixels(&self) -> usize {
        (self.bounds().count() as f64 * self.area.map_or(1.0, Area::density)) as usize
    }

    /// How far beyond a pixel's own sources must be read.
    fn margin(&self) -> Margin {
        let mut margin = self.cleaning.map(|it| it.margin(self.cube)).unwrap_or_default();
        let smoothed = if self.smooths { smoothing::reach(self.cube.extent()) } else { [0; 3] };
        (0..3).for_each(|axis| margin.pixels[axis] += smoothed[axis]);
        margin.wavelengths += self.adaptation.map_or(0, Adaptation::reach);
        margin
    }

    /// How far from a pixel must be read along t, y and x.
    pub(super) fn reach(&self) -> [usize; 3] {
        let ([t, y, x], half) = (self.margin().pixels, self.features.patch / 2);
        [t + self.features.frame_reach(), y + half, x + half]
    }

    /// The channels and the wavelengths that must be read.
    pub(super) fn planes_read(&self) -> [Range<usize>; 2] {
        let span = |index: fn(&Plane) -> usize| {
            let indices = || self.features.planes.iter().map(index);
            indices().min().unwrap_or(0)..indices().max().map_or(0, |last| last + 1)
        };
        let (Extent { channels, wavelengths, .. }, margin) = (self.cube.extent(), self.margin());
        [
            if margin.all_channels { 0..channels } else { span(|plane| plane.channel) },
            widened(&span(|plane| plane.wavelength), margin.wavelengths, wavelengths),
        ]
    }

    /// All of the map.
    pub fn whole(&self) -> Tile {
        Tile::whole(self.features.extent(self.cube))
    }

    /// How many values are read for a tile of this shape, at most.
    pub(super) fn values_for(&self, shape: [usize; 3]) -> usize {
        let (reach, all) = (self.reach(), Tile::whole(self.cube.extent()));
        let lengths = (0..3).map(|axis| all.shape[axis].min(shape[axis] + 2 * reach[axis]));
        let planes = self.planes_read().map(|range| range.len());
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
        let (reach, margin) = (self.reach(), self.margin().pixels);
        let for_overlap = [2, 4, 8].map(|times| [0, 1, 2].map(|axis| (axis, times * reach[axis])));
        let for_margin = |times: usize| (0..3).map(move |axis| (axis, times * margin[axis]));
        // The rest of a row that is cut is read all the same.
        let steps = for_margin(2)
            .chain([(2, LEAST_WIDTH), (fastest_first[0], usize::MAX)])
            .chain(for_margin(4));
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

    pub fn batch_rows(&self) -> usize {
        let values = BATCH_VALUES.min(self.room_values / self.workers / 4);
        (values / (self.features.inputs(self.cube) + VALUES_BESIDE_A_ROW)).max(1)
    }

    pub fn read(&self, tile: Tile) -> Result<Values<'a>> {
        Values::read(self, tile)
    }

    /// Hands over an area's pixels in batches, each with its rows, from several threads and in no
    /// fixed order.
    pub fn sweep(
        &self,
        area: Tile,
        take: impl Fn(&[Pixel], Array2<f32>) -> Result<()> + Sync,
    ) -> Result<()> {
        self.work_through(self.tiles(area).iter(), |tile| {
            let (values, pixels) = (self.read(tile)?, Vec::from_iter(tile.pixels()));
            pixels.chunks(self.batch_rows()).try_for_each(|batch| take(batch, values.rows(batch)))
        })
    }

    /// For each pixel of a frame of the cube, how many of its own values are missing or mended.
    pub fn set_aside(self, t: usize) -> Result<Vec<f32>> {
        let own = self.features.of_pixel_alone();
        let reader = Reader { features: &own, area: None, adaptation: None, ..self };
        let frame = reader.whole().in_frame(t);
        let counts = Mutex::new(vec![0.0; frame.count()]);
        reader.work_through(reader.tiles(frame).iter(), |tile| {
            let values = reader.read(tile)?;
            let counted = Vec::from_iter(
                tile.pixels().map(|pixel| (frame.place(pixel), values.faults(pixel).count())),
            );
            let mut counts = counts.lock();
            counted.into_iter().for_each(|(place, count)| counts[place] = count as f32);
            Ok(())
        })?;
        Ok(counts.into_inner())
    }

    /// The rows of the map's pixels with these numbers. Each advances `progress`.
    pub fn gather(&self, numbers: &[usize], progress: &Progress) -> Result<Array2<f32>> {
        self.gather_by(numbers, progress, |values, pixels, _| values.rows(pixels))
    }

    /// The same, smoothed.
    pub fn gather_smoothed(self, numbers: &[usize], progress: &Progress) -> Result<Array2<f32>> {
        let reader = self.smoothing(true);
        reader.gather_by(numbers, progress, |values, pixels, _| {
            let parts = Block::parts(&reader, Tile::around(pixels));
            let mut by_part: Vec<_> =
                pixels.iter().map(|&it| parts.number_at(it)).zip(0..).collect();
            by_part.sort_unstable();
            let mut rows = Array2::zeros((pixels.len(), self.features.count()));
            for group in by_part.chunk_by(|a, b| a.0 == b.0) {
                let part = Tile::around(&Vec::from_iter(group.iter().map(|&(_, row)| pixels[row])));
                let smoothed = Block::of(&reader, values, part).smoothed;
                for &(_, row) in group {
                    rows.row_mut(row).assign(&smoothed.row(part.place(pixels[row])));
                }
            }
            rows
        })
    }

    /// The rows that `make` gives for each batch: from what was read for it, its pixels, and their
    /// places in `numbers`.
    pub fn gather_by(
        &self,
        numbers: &[usize],
        progress: &Progress,
        make: impl Fn(&mut Values, &[Pixel], &[usize]) -> Array2<f32> + Sync,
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
            let mut values = self.read(Tile::around(&pixels))?;
            let mut batches =
                pixels.chunks(self.batch_rows()).zip(places.chunks(self.batch_rows()));
            batches.try_for_each(|(pixels, places)| {
                let rows = make(&mut values, pixels, places);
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
