//! Frames on one grid, computed in strips as they are asked for.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::{Array2, ArrayViewMut4, s};

use super::{ImageFile, jitter, resample};
use crate::Result;
use crate::data::Region;
use crate::data::cache::Cache;
use crate::data::coordinates::times::seconds_between;

/// Strips, not whole frames, are kept, so that the same rows of a long series fit in the cache.
const STRIP_ROWS: usize = 32;
const CACHE_BYTES: usize = 384 << 20;
/// The side of the central square in which jitter is measured.
const PATCH: usize = 256;
/// A frame is measured against the last key frame, and each key frame against the one before: near
/// enough for the scene to be the same, and few enough for errors not to add up.
const KEY_EVERY: usize = 8;

type Once<T> = OnceLock<Result<T>>;

pub struct Aligned {
    /// By time, then by channel.
    pub steps: Vec<Vec<ImageFile>>,
    /// The frame whose pixels the cube's are.
    pub grid: ImageFile,
    /// Each frame's shift from its key frame, laid out as `steps`.
    shifts: Vec<Vec<Once<Option<[f64; 2]>>>>,
    strips: Cache<[usize; 3], Array2<f32>>,
    key_textures: Cache<[usize; 2], Array2<f32>>,
}

impl Aligned {
    pub fn new(steps: Vec<Vec<ImageFile>>, grid: ImageFile) -> Self {
        let strip_bytes = STRIP_ROWS * grid.size()[1].max(64) * size_of::<f32>();
        Self {
            shifts: steps.iter().map(|step| vec![OnceLock::new(); step.len()]).collect(),
            strips: Cache::new(CACHE_BYTES / strip_bytes),
            key_textures: Cache::new(32),
            steps,
            grid,
        }
    }

    pub fn fill(&self, region: &Region, mut out: ArrayViewMut4<f32>) -> Result<()> {
        let (&Region { t, .. }, y, [height, width]) = (region, &region.y, self.grid.size());
        for (place, channel) in region.channels.clone().enumerate() {
            for top in (y.start - y.start % STRIP_ROWS..y.end).step_by(STRIP_ROWS) {
                let rows = top..height.min(top + STRIP_ROWS);
                let (low, high) = (rows.start.max(y.start), rows.end.min(y.end));
                let strip = self.strips.get([t, channel, top], || {
                    self.resampled(
                        &self.steps[t][channel],
                        rows,
                        0..width,
                        self.jitter(t, channel)?,
                    )
                })?;
                out.slice_mut(s![place, 0, low - y.start..high - y.start, ..])
                    .assign(&strip.slice(s![low - top..high - top, region.x.clone()]));
            }
        }
        Ok(())
    }

    /// How far, in (x, y), a frame lies from where its header and the rotation put it.
    pub fn jitter(&self, t: usize, channel: usize) -> Result<[f64; 2]> {
        let mut sum = [0.0; 2];
        for t in (KEY_EVERY..t).step_by(KEY_EVERY).chain((t > 0).then_some(t)) {
            let [x, y] = self.shift_from_key(t, channel)?.unwrap_or_default();
            sum = [sum[0] + x, sum[1] + y];
        }
        Ok(sum)
    }

    /// `None` if it can't be measured. `t` is not 0.
    pub fn shift_from_key(&self, t: usize, channel: usize) -> Result<Option<[f64; 2]>> {
        let middle =
            |length: usize| length.saturating_sub(PATCH) / 2..length.min((length + PATCH) / 2);
        let [rows, columns] = self.grid.size().map(middle);
        let texture = |t: usize| {
            let patch =
                self.resampled(&self.steps[t][channel], rows.clone(), columns.clone(), [0.0; 2]);
            Ok(jitter::texture(&patch?))
        };
        let key = (t - 1) / KEY_EVERY * KEY_EVERY;
        let measure = || {
            let fixed = self.key_textures.get([key, channel], || texture(key))?;
            Ok(jitter::shift(&fixed, &texture(t)?))
        };
        self.shifts[t][channel].get_or_init(measure).clone()
    }

    /// Where a pixel (x, y) of the grid is in a frame. Going by each frame's own pointing keeps the
    /// tracking that a cutout already has from being applied twice.
    fn locator(&self, frame: &ImageFile) -> impl Fn([f64; 2]) -> [f64; 2] {
        let (skies, seconds) =
            (self.grid.sky.zip(frame.sky), seconds_between(self.grid.time, frame.time));
        move |[x, y]| match skies {
            Some((grid, own)) => {
                own.pixel(self.grid.observer.follow(grid.arcsec(x, y), &frame.observer, seconds))
            }
            None => [x, y],
        }
    }

    fn resampled(
        &self,
        frame: &ImageFile,
        rows: Range<usize>,
        columns: Range<usize>,
        [dx, dy]: [f64; 2],
    ) -> Result<Array2<f32>> {
        let locate = self.locator(frame);
        let places = Array2::from_shape_fn((rows.len(), columns.len()), |(y, x)| {
            locate([(columns.start + x) as f64 + dx, (rows.start + y) as f64 + dy])
        });
        let (low, high) =
            places.fold((f64::MAX, f64::MIN), |(low, high), &[_, y]| (low.min(y), high.max(y)));
        let needed = (low - 2.0) as usize..((high + 4.0) as usize).min(frame.size()[0]);
        if needed.is_empty() {
            return Ok(places.mapv(|_| f32::NAN));
        }
        let rates = frame.rates(needed.clone())?;
        let ceiling = frame.ceiling();
        Ok(places.mapv(|[x, y]| resample::at(&rates, [x, y - needed.start as f64], ceiling)))
    }
}
