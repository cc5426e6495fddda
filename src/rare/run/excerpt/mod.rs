//! The little of its cube that a run keeps, so that its events can be shown without the input.
//! Each reading here gives what is kept if it can, and else asks the cube.

mod choice;
mod file;

use std::collections::BTreeSet;
use std::sync::Arc;

use ndarray::{Array2, Array3};
use serde::{Deserialize, Serialize};

pub(super) use self::choice::take;
pub(super) use self::file::{read, write};
use crate::data::{Cube, Pixel};
use crate::features::{Features, Reader, read_histories};
use crate::job::{Memory, Progress};
use crate::rare::analysis::{Explanation, QuietArea, QuietSun, Reference, Typical, subsample};
use crate::{Error, Result};

/// Of the kept spectra, this many are read again to see whether a cube has them.
const COMPARED_SPECTRA: usize = 64;
/// Of the largest value: an aligned series rounds differently on another processor.
const ROUNDING: f32 = 1e-5;

/// Which image of a cube.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageAt {
    pub t: usize,
    pub channel: usize,
    pub wavelength: usize,
}

#[derive(Default)]
pub struct Excerpt {
    /// As (channel, wavelength), at ascending pixels.
    spectra: Rows<Pixel>,
    /// As (t, channel, wavelength), at ascending [y, x].
    histories: Rows<[usize; 2]>,
    /// All of one channel and wavelength, in (y, x) order. The first is of the first event's frame.
    images: Vec<(ImageAt, Vec<f32>)>,
    /// The automatic one, in the first image's frame.
    quiet_sun: Option<Arc<QuietSun>>,
    pub(super) typical: Option<Typical>,
}

/// A row of values for each of some ascending keys.
#[derive(Default)]
struct Rows<Key> {
    keys: Vec<Key>,
    values: Array2<f32>,
}

impl<Key: Ord> Rows<Key> {
    fn get(&self, key: &Key) -> Option<&[f32]> {
        self.values.row(self.keys.binary_search(key).ok()?).to_slice()
    }
}

impl Excerpt {
    fn spectra_at(&self, cube: &Cube, pixel: Pixel) -> Option<&[f32]> {
        let length = cube.extent().channels * cube.extent().wavelengths;
        let in_history = || self.histories.get(&[pixel.y, pixel.x])?.chunks(length).nth(pixel.t);
        self.spectra.get(&pixel).or_else(in_history)
    }

    pub fn has_spectra(&self, cube: &Cube, pixel: Pixel) -> bool {
        self.spectra_at(cube, pixel).is_some()
    }

    pub fn has_history(&self, [x, y]: [usize; 2]) -> bool {
        self.histories.get(&[y, x]).is_some()
    }

    /// As (channel, wavelength).
    pub fn spectra(&self, cube: &Cube, pixel: Pixel) -> Result<Array2<f32>> {
        let Some(kept) = self.spectra_at(cube, pixel) else { return cube.spectra(pixel) };
        let extent = cube.extent();
        Ok(Array2::from_shape_vec((extent.channels, extent.wavelengths), kept.to_vec())?)
    }

    /// A place (x, y) through the series, as (t, channel, wavelength).
    pub fn history(
        &self,
        cube: &Cube,
        [x, y]: [usize; 2],
        progress: &Progress,
    ) -> Result<Array3<f32>> {
        let extent = cube.extent();
        let mut values = Array3::zeros((extent.frames, extent.channels, extent.wavelengths));
        for (t, mut frame) in values.outer_iter_mut().enumerate() {
            progress.check()?;
            frame.assign(&self.spectra(cube, Pixel { t, y, x })?);
        }
        Ok(values)
    }

    /// A row of (channel, wavelength) for each pixel. The cube is read once, in its own order.
    pub(crate) fn spectra_of(
        &self,
        cube: &Cube,
        pixels: &[Pixel],
        memory: Memory,
        progress: &Progress,
    ) -> Result<Array2<f32>> {
        let (extent, all) = (cube.extent(), Features::all(cube));
        let lacking = pixels.iter().filter(|&&pixel| !self.has_spectra(cube, pixel));
        let numbers =
            Vec::from_iter(BTreeSet::from_iter(lacking.map(|&pixel| extent.index(pixel))));
        progress.begin("Reading spectra", numbers.len())?;
        let read = Reader::new(cube, &all, memory).gather(&numbers, progress)?;
        let mut rows = Array2::zeros((pixels.len(), all.count()));
        for (mut row, &pixel) in rows.outer_iter_mut().zip(pixels) {
            let fresh = || read.row(numbers.partition_point(|&at| at < extent.index(pixel)));
            row.assign(&self.spectra_at(cube, pixel).map_or_else(fresh, Into::into));
        }
        Ok(rows)
    }

    /// A row of (t, channel, wavelength) for each place [y, x].
    pub(crate) fn histories_of(
        &self,
        cube: &Cube,
        places: &[[usize; 2]],
        memory: Memory,
        progress: &Progress,
    ) -> Result<Array2<f32>> {
        let length = cube.extent().values() / cube.extent().frame_pixels();
        let (mut rows, mut lacking) = (Array2::zeros((places.len(), length)), Vec::new());
        for (place, mut row) in places.iter().zip(rows.outer_iter_mut()) {
            match self.histories.get(place) {
                Some(kept) => row.assign(&ndarray::aview1(kept)),
                None => lacking.push((*place, row)),
            }
        }
        read_histories(cube, lacking, memory, progress).map(|()| rows)
    }

    /// In (y, x) order.
    pub fn image(&self, cube: &Cube, at: ImageAt) -> Result<Vec<f32>> {
        // Beyond the first few, they are a stare's, and so at or just after their frame's place.
        let mut likely =
            self.images.iter().take(choice::IMAGES[1]).chain(self.images.iter().skip(at.t).take(2));
        match likely.find(|(kept, _)| *kept == at) {
            Some((_, values)) => Ok(values.clone()),
            None => Ok(cube.plane(at.t, at.channel, at.wavelength)?.into_raw_vec_and_offset().0),
        }
    }

    /// The kept image that is nearest in time.
    pub fn image_near(&self, t: usize) -> Option<ImageAt> {
        self.images.iter().map(|&(at, _)| at).min_by_key(|at| at.t.abs_diff(t))
    }

    pub fn kept_quiet_sun(&self) -> Option<Arc<QuietSun>> {
        self.quiet_sun.clone()
    }

    /// The frame that the kept quiet Sun is of.
    pub fn quiet_frame(&self) -> Option<usize> {
        self.images.first().map(|(at, _)| at.t)
    }

    /// Without the input, the kept one stands for every frame's.
    pub fn quiet_sun(
        &self,
        cube: &Cube,
        (t, area): (usize, &QuietArea),
        sized_by: &Features,
        progress: &Progress,
    ) -> Result<Arc<QuietSun>> {
        let kept = self.quiet_sun.clone().filter(|_| *area == QuietArea::Automatic);
        match (QuietSun::find(cube, t, area, sized_by, progress), kept) {
            (Err(Error::NoInput { .. }), Some(kept)) => Ok(kept),
            (found, _) => found.map(Arc::new),
        }
    }

    /// Beside the kept range of all pixels or, for plain spectra, that of the quiet Sun.
    pub(super) fn explain(&self, sample: Vec<f32>, features: &Features) -> Option<Explanation> {
        if let Some(typical) = &self.typical {
            return Some(Explanation::beside(sample, "All pixels", typical.raw.view()));
        }
        let Reference { profile, band: [low, high] } = &self.quiet_sun.as_ref()?.raw;
        let levels = Array2::from_shape_fn((3, sample.len()), |(row, column)| {
            let plane = features.planes[column / features.per_plane()];
            [low, profile, high][row][(plane.channel, plane.wavelength)]
        });
        Some(Explanation::beside(sample, "Quiet Sun", levels.view()))
    }

    /// Whether a cube of the same extent has the first image and some of the spectra.
    pub(super) fn is_of(&self, cube: &Cube, progress: &Progress) -> Result<bool> {
        let are_alike = |kept: &[f32], now: &[f32]| {
            let slack =
                ROUNDING * kept.iter().fold(0.0, |largest: f32, value| largest.max(value.abs()));
            kept.iter().zip(now).all(|(a, b)| (a - b).abs() <= slack || a.is_nan() && b.is_nan())
        };
        let step = self.spectra.keys.len().div_ceil(COMPARED_SPECTRA).max(1);
        for (&pixel, kept) in self.spectra.keys.iter().zip(self.spectra.values.rows()).step_by(step)
        {
            progress.check()?;
            if !are_alike(&kept.to_vec(), &Vec::from_iter(cube.spectra(pixel)?)) {
                return Ok(false);
            }
        }
        let Some((at, kept)) = self.images.first() else { return Ok(true) };
        Ok(are_alike(kept, &Self::default().image(cube, *at)?))
    }

    /// How well the first image goes with a cube's, by Spearman's correlation.
    pub(super) fn likeness_of_scene(&self, cube: &Cube) -> Result<Option<f64>> {
        let Some((at, kept)) = self.images.first() else { return Ok(None) };
        let now = Self::default().image(cube, *at)?;
        let some = crate::rank::evenly(kept.len(), 10_000).into_iter();
        let pairs = some.map(|index| [kept[index], now[index]]);
        let known: Vec<_> = pairs.filter(|pair| !pair[0].is_nan() && !pair[1].is_nan()).collect();
        Ok(subsample::rank_correlation(&known))
    }
}
