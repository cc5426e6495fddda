//! The quiet Sun: the reference that a rare spectrum is compared with.

use std::ops::Range;

use ndarray::{Array2, Array3, ArrayView2, Axis, s};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::data::{Cube, saturation};
use crate::features::{Features, Plane, Reader, known_mean, quantile};
use crate::job::Progress;
use crate::{Error, Result};

/// Profiles are averaged over at most about this many values.
const MAX_AVERAGED_VALUES: usize = 2 << 20;
/// Share of the disk, nearest the most common brightness, that counts as quiet.
const QUIET_SHARE: f32 = 0.4;
/// An observation's is of as many frames as hold this many pixels, up to a most.
const ENOUGH_PIXELS: usize = 8192;
const MOST_FRAMES: usize = 32;
/// This share of a spectrum, at each end, stands for its continuum.
const OUTER_SHARE: f64 = 0.1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QuietArea {
    /// On the disk, near the most common brightness and, where that is known, weakly polarised.
    #[default]
    Automatic,
    Rectangle {
        x: Range<usize>,
        y: Range<usize>,
    },
}

pub struct QuietSun {
    /// Which pixels of the frame it is made of.
    pub mask: Vec<bool>,
    pub raw: Reference,
    /// Of the spectra divided by their size.
    pub normalised: Reference,
}

/// Each array is (channel, wavelength).
pub struct Reference {
    /// The mean; for Stokes Q, U and V, whose means cancel, one typical profile.
    pub profile: Array2<f32>,
    /// The 5th and 95th percentiles.
    pub band: [Array2<f32>; 2],
}

impl Reference {
    /// `spectra` are (pixel, channel, wavelength).
    fn of(spectra: &Array3<f32>, has_stokes: bool) -> Self {
        let mut profile = spectra.map_axis(Axis(0), |values| known_mean(values.iter().copied()));
        if has_stokes {
            let mut by_signal: Vec<_> =
                spectra.outer_iter().map(|s| (polarisation(s), s)).collect();
            by_signal.retain(|(signal, _)| !signal.is_nan());
            by_signal.sort_by(|a, b| a.0.total_cmp(&b.0));
            // Most of the quiet Sun shows only noise.
            if let Some((_, typical)) = by_signal.get(by_signal.len() * 9 / 10) {
                profile.slice_mut(s![1.., ..]).assign(&typical.slice(s![1.., ..]));
            }
        }
        let percentile =
            |share| spectra.map_axis(Axis(0), |values| quantile(values.iter().copied(), share));
        Self { profile, band: [percentile(0.05), percentile(0.95)] }
    }
}

impl QuietSun {
    /// Spectra are normalised by their size over the features `sized_by`.
    pub fn find(
        cube: &Cube,
        t: usize,
        area: &QuietArea,
        sized_by: &Features,
        progress: &Progress,
    ) -> Result<Self> {
        let extent = cube.extent();
        let mask = match area {
            QuietArea::Automatic => automatic_mask(cube, t, progress)?,
            QuietArea::Rectangle { x, y } => (0..extent.frame_pixels())
                .map(|index| {
                    x.contains(&(index % extent.width)) && y.contains(&(index / extent.width))
                })
                .collect(),
        };
        let features = Features::all(cube);
        let quiet: Vec<_> = (0..mask.len()).filter(|&index| mask[index]).collect();
        if quiet.is_empty() {
            return Err(Error::file(&cube.path, "no pixel with data can stand for the quiet Sun."));
        }
        let step = (quiet.len() * features.count()).div_ceil(MAX_AVERAGED_VALUES);
        let pixels = quiet.iter().step_by(step).map(|index| t * extent.frame_pixels() + index);
        let rows = features.gather(cube, &pixels.collect::<Vec<_>>(), progress)?;
        let shape = (rows.nrows(), extent.channels, extent.wavelengths);
        let mut spectra: Array3<f32> = rows.into_shape_with_order(shape)?;

        let raw = Reference::of(&spectra, cube.has_stokes());
        spectra.outer_iter_mut().for_each(|mut pixel| pixel /= sized_by.size_of(pixel.view()));
        Ok(Self { mask, raw, normalised: Reference::of(&spectra, cube.has_stokes()) })
    }

    /// The one that stands for a whole observation: that of its middle frame or, if that has none, of
    /// another. Where frames are small, as a slit's are, its mean profile is that of several.
    pub fn of_observation(
        cube: &Cube,
        area: &QuietArea,
        sized_by: &Features,
        progress: &Progress,
    ) -> Result<Self> {
        let (frames, pixels) = (cube.extent().frames, cube.extent().frame_pixels());
        let of_frame = |t| Self::find(cube, t, area, sized_by, progress);
        let wanted = (ENOUGH_PIXELS / pixels).clamp(1, MOST_FRAMES);
        let others =
            crate::rank::evenly(frames, wanted + 4).into_iter().filter(|&t| t != frames / 2);
        let mut others = others.filter_map(|t| of_frame(t).ok());
        let mut quiet = of_frame(frames / 2).or_else(|error| others.next().ok_or(error))?;
        let more = Vec::from_iter(others.take(wanted - 1).map(|other| other.raw.profile));
        // The means of Q, U and V would cancel.
        let channels = if cube.has_stokes() { 1 } else { cube.extent().channels };
        for (at, value) in quiet.raw.profile.slice_mut(s![..channels, ..]).indexed_iter_mut() {
            *value = known_mean(more.iter().map(|profile| profile[at]).chain([*value]));
        }
        progress.check().map(|()| quiet)
    }

    /// The scanned channel in which a pixel is furthest from it, against its own spread.
    /// `spectra` are (channel, wavelength).
    pub fn furthest_channel(&self, spectra: ArrayView2<f32>, features: &Features) -> usize {
        let departure = |plane: &&Plane| {
            let at = (plane.channel, plane.wavelength);
            ((saturation::at_least(spectra[at]) - self.raw.profile[at]) / self.spread(at))
                .abs()
                .max(0.0)
        };
        features
            .planes
            .iter()
            .max_by(|a, b| departure(a).total_cmp(&departure(b)))
            .map_or(0, |it| it.channel)
    }

    /// How much it varies at a channel and a wavelength; 1 if it doesn't.
    pub fn spread(&self, at: (usize, usize)) -> f32 {
        Some(self.raw.band[1][at] - self.raw.band[0][at])
            .filter(|&spread| spread > 0.0)
            .unwrap_or(1.0)
    }

    /// These wavelengths from the brightest down: the continuum first, or an emission line's core.
    pub fn by_brightness(&self, channel: usize, mut wavelengths: Vec<usize>) -> Vec<usize> {
        let strength = |&index: &usize| self.raw.profile[(channel, index)].abs().max(0.0);
        wavelengths.sort_by(|a, b| strength(b).total_cmp(&strength(a)).then(b.cmp(a)));
        wavelengths
    }
}

fn automatic_mask(cube: &Cube, t: usize, progress: &Progress) -> Result<Vec<bool>> {
    let extent = cube.extent();
    let channels = if cube.has_stokes() { extent.channels } else { 1 };
    let features = Features::whole_spectra(cube, 0..channels);
    let reader = Reader::modest(cube, &features);
    let frame = reader.whole().in_frame(t);
    progress.begin("Finding the quiet Sun", frame.count())?;
    let (low, high) = cube.wavelengths.span();
    let is_outer = |&at: &usize| {
        let wavelength = cube.wavelengths.values[at];
        (wavelength - low).min(high - wavelength) <= OUTER_SHARE * (high - low)
    };
    let outermost = Vec::from_iter((0..extent.wavelengths).filter(is_outer));
    let measured = Mutex::new([(); 3].map(|()| vec![f32::NAN; frame.count()]));
    reader.sweep(frame, |pixels, rows| {
        let shape = (channels, extent.wavelengths);
        let spectra = rows.outer_iter().filter_map(|row| row.into_shape_with_order(shape).ok());
        let measures = Vec::from_iter(spectra.map(|spectra| {
            let own = spectra.row(0);
            let ends = known_mean(outermost.iter().map(|&at| own[at]));
            [known_mean(own.iter().copied()), ends, polarisation(spectra)]
        }));
        let maps = &mut *measured.lock();
        for (place, values) in pixels.iter().map(|&pixel| frame.place(pixel)).zip(measures) {
            maps.iter_mut().zip(values).for_each(|(map, value)| map[place] = value);
        }
        progress.advance(pixels.len())
    })?;
    let [mean, ends, polarisation] = measured.into_inner();
    // An absorption line's core may be bright over an umbra, so there the continuum decides.
    let [usual_mean, usual_ends] = [&mean, &ends].map(|map| quantile(map.iter().copied(), 0.5));
    let brightness = if usual_ends > usual_mean && usual_mean > 0.0 { ends } else { mean };

    let levels = common_levels(&brightness);
    let mut mask: Vec<_> = brightness.iter().map(|value| levels.contains(value)).collect();
    let of_quiet =
        polarisation.iter().zip(&mask).filter_map(|(value, &quiet)| quiet.then_some(value));
    let weak = quantile(of_quiet.copied(), 0.5);
    mask.iter_mut()
        .zip(polarisation)
        .filter(|(_, value)| *value > weak)
        .for_each(|(quiet, _)| *quiet = false);
    Ok(mask)
}

/// The narrowest range of brightness that holds the quiet share of the disk. It is narrowest as a
/// ratio, or a large umbra, whose values are all small, would win.
fn common_levels(brightness: &[f32]) -> std::ops::RangeInclusive<f32> {
    let bright = quantile(brightness.iter().copied(), 0.9);
    let is_intensity = bright > 0.0 && quantile(brightness.iter().copied(), 0.1) > -0.2 * bright;
    let off_disk = if is_intensity { 0.1 * bright } else { f32::MIN };
    let mut disk: Vec<_> = brightness.iter().copied().filter(|&value| value > off_disk).collect();
    disk.sort_unstable_by(f32::total_cmp);
    let width = |low: f32, high: f32| if is_intensity { high / low } else { high - low };
    let windows = disk.windows(((disk.len() as f32 * QUIET_SHARE) as usize).max(1));
    let ends = windows.map(|window| (window[0], window[window.len() - 1]));
    let (low, high) =
        ends.min_by(|a, b| width(a.0, a.1).total_cmp(&width(b.0, b.1))).unwrap_or((1.0, 0.0));
    low..=high
}

/// The mean size of Q, U and V; NaN without them.
fn polarisation(spectra: ArrayView2<f32>) -> f32 {
    known_mean(spectra.slice(s![1.., ..]).iter().map(|value| value.abs()))
}
