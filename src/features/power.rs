//! Power spectra of light curves.

use std::f32::consts::PI;
use std::ops::Range;

use ndarray::Array2;
use realfft::RealFftPlanner;
use serde::{Deserialize, Serialize};

use super::Periods;
use crate::data::Cube;
use crate::{Error, Remedy, Result};

const MIN_FRAMES: usize = 8;
/// A light curve that lacks more than this share of its frames is not bridged.
const MAX_MISSING: f32 = 0.25;

/// The Fourier frequencies of a series that are used.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frequencies {
    /// Cycles per series.
    pub bins: Range<usize>,
    /// When each frame was taken, in mean steps from the first.
    positions: Vec<f32>,
    /// The mean step; without it, periods are in frames.
    step_seconds: Option<f64>,
}

impl Frequencies {
    pub(super) fn of(cube: &Cube, periods: Periods) -> Result<Self> {
        let all = Self::all(cube)?;
        let Periods::Seconds([shortest, longest]) = periods else { return Ok(all) };
        if all.step_seconds.is_none() {
            return Err(Error::invalid(
                "its frames have no times, so only all periods can be used.",
            )
            .with(Remedy::GiveCadence));
        }
        let is_wanted =
            |step: &usize| (shortest * 0.999..=longest * 1.001).contains(&all.period(*step));
        let mut wanted = (0..all.bins.len()).filter(is_wanted).map(|step| all.bins.start + step);
        let Some(first) = wanted.next() else {
            let (shortest, longest) = (all.period_text(all.bins.len() - 1), all.period_text(0));
            let cause =
                format!("the band {periods} holds none of its periods, {shortest} to {longest}.");
            return Err(Error::invalid(cause));
        };
        Ok(Self { bins: first..wanted.next_back().unwrap_or(first) + 1, ..all })
    }

    fn all(cube: &Cube) -> Result<Self> {
        let frames = cube.extent().frames;
        if frames < MIN_FRAMES {
            return Err(Error::invalid(format!(
                "power spectra need {MIN_FRAMES} frames, and it has {frames}."
            )));
        }
        let seconds = cube
            .times
            .as_ref()
            .map(|times| &times.frame_seconds[..])
            .filter(|s| s[frames - 1] > s[0]);
        let step_seconds =
            seconds.map(|seconds| (seconds[frames - 1] - seconds[0]) / (frames - 1) as f64);
        let position = |frame: usize| match seconds.zip(step_seconds) {
            Some((seconds, step)) => ((seconds[frame] - seconds[0]) / step) as f32,
            None => frame as f32,
        };
        Ok(Self {
            bins: 1..frames / 2 + 1,
            positions: (0..frames).map(position).collect(),
            step_seconds,
        })
    }

    /// The same frequencies in another series, which must be as long.
    pub fn adapted_to(&self, cube: &Cube) -> Result<Self> {
        let (ours, theirs) = (self.positions.len(), cube.extent().frames);
        if ours != theirs || self.bins.start == 0 || self.bins.end > ours / 2 + 1 {
            return Err(Error::invalid(format!("the model is for {ours} frames, not {theirs}")));
        }
        Ok(Self { bins: self.bins.clone(), ..Self::all(cube)? })
    }

    /// The band that gives these again.
    pub(super) fn periods(&self) -> Periods {
        let is_all = self.bins == (1..self.frames() / 2 + 1) || self.step_seconds.is_none();
        if is_all {
            Periods::All
        } else {
            Periods::Seconds([self.period(self.bins.len() - 1), self.period(0)])
        }
    }

    /// The length of the series.
    pub(super) fn frames(&self) -> usize {
        self.positions.len()
    }

    /// Of the frequency with this number among those used, in seconds or else in frames.
    pub fn period(&self, step: usize) -> f64 {
        self.positions.len() as f64 * self.step_seconds.unwrap_or(1.0)
            / (self.bins.start + step) as f64
    }

    pub fn period_text(&self, step: usize) -> String {
        format!(
            "{:.1} {}",
            self.period(step),
            if self.step_seconds.is_some() { "s" } else { "frames" }
        )
    }

    /// Replaces each light curve in each row with its amplitudes in the band. The logarithm of
    /// the power would make a frequency that is near zero by chance look rare.
    pub(super) fn amplitudes(&self, curves: &Array2<f32>) -> Array2<f32> {
        let (frames, bins) = (self.positions.len(), self.bins.len());
        let transform = RealFftPlanner::new().plan_fft_forward(frames);
        let (mut even, mut spectrum) = (transform.make_input_vec(), transform.make_output_vec());
        let mut scratch = transform.make_scratch_vec();
        let taper: Vec<_> =
            (0..frames).map(|frame| taper((frame as f32 + 0.5) / frames as f32)).collect();
        let mut amplitudes =
            Array2::from_elem((curves.nrows(), curves.ncols() / frames * bins), f32::NAN);
        let outputs =
            amplitudes.as_slice_mut().expect("the layout is standard").chunks_exact_mut(bins);
        for (curve, output) in
            curves.as_slice().expect("so is this").chunks_exact(frames).zip(outputs)
        {
            if !self.resample(curve, &mut even) {
                continue;
            }
            let mean = even.iter().sum::<f64>() / frames as f64;
            even.iter_mut().zip(&taper).for_each(|(value, taper)| *value = (*value - mean) * taper);
            transform
                .process_with_scratch(&mut even, &mut spectrum, &mut scratch)
                .expect("sized by the plan");
            for (amplitude, term) in output.iter_mut().zip(&spectrum[self.bins.clone()]) {
                *amplitude = (2.0 * term.norm() / frames as f64) as f32;
            }
        }
        amplitudes
    }

    /// Interpolates the known values to even steps. Returns whether there were enough.
    fn resample(&self, curve: &[f32], even: &mut [f64]) -> bool {
        let missing = curve.iter().filter(|value| value.is_nan()).count();
        let points = self.positions.iter().zip(curve).filter(|(_, value)| !value.is_nan());
        let mut points = points.map(|(&at, &value)| (f64::from(at), f64::from(value))).peekable();
        let Some(mut before) =
            points.next().filter(|_| missing as f32 <= MAX_MISSING * curve.len() as f32)
        else {
            return false;
        };
        for (step, value) in even.iter_mut().enumerate() {
            while let Some(point) = points.next_if(|point| point.0 <= step as f64) {
                before = point;
            }
            let slope = |after: &(f64, f64)| (after.1 - before.1) / (after.0 - before.0).max(1e-9);
            *value =
                before.1 + points.peek().map_or(0.0, slope) * (step as f64 - before.0).max(0.0);
        }
        true
    }
}

/// Flat but for a tenth at each end, so that a trend doesn't leak and most events count in full.
fn taper(share: f32) -> f64 {
    let edge = (share.min(1.0 - share) * 10.0).min(1.0);
    (0.5 - 0.5 * (PI * edge).cos()).into()
}
