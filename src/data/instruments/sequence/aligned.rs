//! Frames on one grid, computed in strips as they are asked for.

use std::ops::Range;
use std::sync::OnceLock;

use ndarray::{Array2, ArrayViewMut4, s};

use super::{ImageFile, jitter};
use crate::Result;
use crate::data::cache::Cache;
use crate::data::{Grid, Region, System, resample};

/// Strips, not whole frames, are kept, so that the same rows of a long series fit in the cache.
const STRIP_ROWS: usize = 32;
const CACHE_BYTES: usize = 384 << 20;
/// A frame is measured against the last key frame, and each key frame against the one before: near
/// enough for the scene to be the same, and few enough for errors not to add up.
const KEY_EVERY: usize = 8;
/// A predicted turn of this many pixels can be told from jitter.
const CLEAR_TURN_PX: f64 = 6.0;
/// After this long, all that was in sight has turned away.
const HALF_ROTATION_SECONDS: f64 = 13.5 * 86_400.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Following {
    /// Each pixel of the grid follows the solar rotation.
    Rotation,
    /// The telescope or a pipeline has followed it, without saying so in the headers.
    Tracked,
    Nothing,
}

type Once<T> = OnceLock<Result<T>>;

pub struct Aligned {
    /// By time, then by channel.
    pub steps: Vec<Vec<ImageFile>>,
    /// The channel whose first frame's pixels the cube's are.
    lead: usize,
    pub following: Following,
    /// Each frame's shift from its key frame, laid out as `steps`.
    shifts: Vec<Vec<Once<Option<[f64; 2]>>>>,
    strips: Cache<[usize; 3], Array2<f32>>,
    key_textures: Cache<[usize; 2], Array2<f32>>,
}

impl Aligned {
    pub fn new(steps: Vec<Vec<ImageFile>>, lead: usize) -> Result<Self> {
        let strip_bytes = STRIP_ROWS * steps[0][lead].size()[1].max(64) * size_of::<f32>();
        let mut aligned = Self {
            shifts: steps.iter().map(|step| vec![OnceLock::new(); step.len()]).collect(),
            strips: Cache::new(CACHE_BYTES / strip_bytes),
            key_textures: Cache::new(32),
            steps,
            lead,
            following: Following::Nothing,
        };
        aligned.following = aligned.find_following()?;
        Ok(aligned)
    }

    pub fn lead(&self) -> &ImageFile {
        &self.steps[0][self.lead]
    }

    pub fn measures_jitter(&self) -> bool {
        self.lead().shows_disk && self.lead().pointing().is_some()
    }

    /// The rotation is followed if the field's centre stays in view, unless the images belie it.
    fn find_following(&self) -> Result<Following> {
        let (first, last) = (self.lead(), &self.steps[self.steps.len() - 1][self.lead]);
        let centre_in = |frame, following| self.locator(frame, following)(first.centre());
        if first.grid.is_none_or(|grid| grid.system != System::Helioprojective)
            || !(first.shows_disk && first.time.is_some())
            || last.seconds - first.seconds > HALF_ROTATION_SECONDS
        {
            return Ok(Following::Nothing);
        }
        let mut turns = self.steps.iter().map(|step| &step[self.lead]).map(|frame| {
            let [a, b] = [Following::Rotation, Following::Nothing].map(|it| centre_in(frame, it));
            (frame, (a[0] - b[0]).hypot(a[1] - b[1]))
        });
        if let Some((frame, turn)) = turns.find(|&(_, turn)| turn >= CLEAR_TURN_PX) {
            let [fixed, moved] = [first, frame].map(|it| self.texture(it, Following::Nothing));
            if jitter::shift(&fixed?, &moved?).is_some_and(|[x, y]| x.hypot(y) < turn / 4.0) {
                return Ok(Following::Tracked);
            }
        }
        let stays = last.holds(centre_in(last, Following::Rotation));
        Ok(if stays { Following::Rotation } else { Following::Nothing })
    }

    pub fn fill(&self, region: &Region, mut out: ArrayViewMut4<f32>) -> Result<()> {
        let (&Region { t, .. }, y, [height, width]) = (region, &region.y, self.lead().size());
        for (place, channel) in region.channels.clone().enumerate() {
            for top in (y.start - y.start % STRIP_ROWS..y.end).step_by(STRIP_ROWS) {
                let rows = top..height.min(top + STRIP_ROWS);
                let (low, high) = (rows.start.max(y.start), rows.end.min(y.end));
                let strip = self.strips.get([t, channel, top], || {
                    let (frame, jitter) = (&self.steps[t][channel], self.jitter(t, channel)?);
                    self.resampled(frame, self.following, [rows, 0..width], jitter)
                })?;
                out.slice_mut(s![place, 0, low - y.start..high - y.start, ..])
                    .assign(&strip.slice(s![low - top..high - top, region.x.clone()]));
            }
        }
        Ok(())
    }

    /// How far, in (x, y), a frame lies from where its header and the rotation put it.
    pub fn jitter(&self, t: usize, channel: usize) -> Result<[f64; 2]> {
        let (mut sum, t) = ([0.0; 2], if self.measures_jitter() { t } else { 0 });
        for t in (KEY_EVERY..t).step_by(KEY_EVERY).chain((t > 0).then_some(t)) {
            let [x, y] = self.shift_from_key(t, channel)?.unwrap_or_default();
            sum = [sum[0] + x, sum[1] + y];
        }
        Ok(sum)
    }

    /// `None` if it can't be measured. `t` is not 0.
    pub fn shift_from_key(&self, t: usize, channel: usize) -> Result<Option<[f64; 2]>> {
        let texture = |t: usize| self.texture(&self.steps[t][channel], self.following);
        let key = (t - 1) / KEY_EVERY * KEY_EVERY;
        let measure = || {
            let fixed = self.key_textures.get([key, channel], || texture(key))?;
            Ok(jitter::shift(&fixed, &texture(t)?))
        };
        self.shifts[t][channel].get_or_init(measure).clone()
    }

    /// Of the middle of the grid.
    fn texture(&self, frame: &ImageFile, following: Following) -> Result<Array2<f32>> {
        let patch =
            self.resampled(frame, following, self.lead().size().map(jitter::middle), [0.0; 2]);
        Ok(jitter::texture(&patch?))
    }

    /// Where a pixel (x, y) of the grid is in a frame. Going by each frame's own pointing keeps the
    /// tracking that a cutout already has from being applied twice.
    fn locator(&self, frame: &ImageFile, following: Following) -> impl Fn([f64; 2]) -> [f64; 2] {
        let (first, turns) = (self.lead(), following == Following::Rotation);
        let [grid, own] = [first, frame].map(|it| it.pointing().map(Grid::for_aligning));
        let (grids, seconds) =
            (grid.zip(own).filter(|_| turns || grid != own), frame.seconds - first.seconds);
        move |pixel| match grids {
            Some((grid, own)) if turns => {
                own.pixel(first.observer.follow(grid.arcsec(pixel), &frame.observer, seconds))
            }
            Some((grid, own)) => own.pixel(grid.arcsec(pixel)),
            None => pixel,
        }
    }

    fn resampled(
        &self,
        frame: &ImageFile,
        following: Following,
        [rows, columns]: [Range<usize>; 2],
        [dx, dy]: [f64; 2],
    ) -> Result<Array2<f32>> {
        let locate = self.locator(frame, following);
        let places = Array2::from_shape_fn((rows.len(), columns.len()), |(y, x)| {
            locate([(columns.start + x) as f64 + dx, (rows.start + y) as f64 + dy])
        });
        let (low, high) =
            places.fold((f64::MAX, f64::MIN), |(low, high), &[_, y]| (low.min(y), high.max(y)));
        let needed = (low - 2.0) as usize..((high + 4.0) as usize).min(frame.size()[0]);
        if needed.is_empty() {
            return Ok(places.mapv(|_| f32::NAN));
        }
        let (rates, ceiling) = (frame.read(needed.clone())?, frame.ceiling()?);
        Ok(places.mapv(|[x, y]| resample::at(&rates, [x, y - needed.start as f64], ceiling)))
    }
}
