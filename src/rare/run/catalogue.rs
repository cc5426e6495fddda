//! Measures a tail's events. What can't be had, as for want of the input, is left empty.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

use super::Run;
use crate::Result;
use crate::data::{Pixel, Surface, saturation};
use crate::features::{Plane, quantile};
use crate::job::Progress;
use crate::physics::{Line, Measure, Pulse};
use crate::rare::analysis::{QuietArea, QuietSun};
use crate::rare::tail::events::prominence;
use crate::rare::tail::{Event, Measures, Quantity, Tail};

/// Only so many events get a second component and a duration, which take a fit and a light curve.
const MOST_STUDIED: usize = 1000;
/// A light curve is first read this many frames to either side, and then ever further.
const FIRST_REACH: usize = 24;
/// An event whose frames spread by less than this shows no motion.
const LEAST_SPREAD_FRAMES: f64 = 0.45;
const OF_SPECTRUM: [Quantity; 6] = [
    Quantity::VelocityKmS,
    Quantity::WidthKmS,
    Quantity::Asymmetry,
    Quantity::SecondKmS,
    Quantity::Peak,
    Quantity::Contrast,
];

struct Gauge<'a> {
    run: &'a Run,
    quiet: Option<Arc<QuietSun>>,
    /// For each channel that an event may show best in.
    lines: Vec<(usize, Option<Line>)>,
    has_input: bool,
}

/// What `run`'s own tail has measured at the same pixel is not read again.
pub fn measure(run: &Run, mut tail: Tail, progress: &Progress) -> Result<Tail> {
    let has_same_rest = tail.settings.rest_angstrom == run.tail.settings.rest_angstrom;
    let measured = run.tail.events.iter().enumerate().filter(|it| it.1.is_measured());
    let known: HashMap<_, _> =
        measured.map(|(rank, it)| ((it.peak.pixel, rank < MOST_STUDIED), it.measures)).collect();
    let mut due = Vec::new();
    for (rank, event) in tail.events.iter_mut().enumerate() {
        let earlier = known.get(&(event.peak.pixel, rank < MOST_STUDIED));
        event.measures = earlier.copied().unwrap_or_default();
        due.extend((earlier.is_none() || !has_same_rest).then_some(rank));
    }
    // A power spectrum belongs to no time, and so to no one value.
    if !due.is_empty() && run.scan.model.features.power.is_none() {
        Gauge::new(run, tail.settings.rest_angstrom, progress)?.read(
            &mut tail.events,
            due,
            progress,
        )?;
    }
    if let Some(surface) = run.cube.surface() {
        let speeds = speeds(run, &tail, &surface);
        for (event, speed) in tail.events.iter_mut().zip(speeds) {
            let [across, up] = surface.steps_km(event.peak.pixel);
            let pixel_mm2 = (across[0] * up[1] - across[1] * up[0]).abs() / 1e6;
            event.measures.set(Quantity::AreaMm2, Some(pixel_mm2 * event.area_px as f64));
            event.measures.set(Quantity::SpeedKmS, speed);
            event.measures.set(Quantity::Mu, surface.mu(event.peak.pixel));
        }
    }
    Ok(tail)
}

impl<'a> Gauge<'a> {
    fn new(run: &'a Run, rest_angstrom: Option<f64>, progress: &Progress) -> Result<Self> {
        let (cube, features) = (&run.cube, &run.scan.model.features);
        let has_input = run.input.has_scanned_values() && run.check_untouched().is_ok();
        let found = has_input.then(|| run.reference(&QuietArea::Automatic, progress).ok());
        let quiet = found.flatten().or_else(|| run.excerpt.kept_quiet_sun());
        progress.check()?;
        let line = |channel| {
            let profile = quiet.as_ref()?.raw.profile.view();
            Line::find(cube, (profile, channel), features.range(cube), rest_angstrom)
        };
        let channels = if cube.has_stokes() { vec![0] } else { features.channels() };
        let lines = channels.into_iter().map(|channel| (channel, line(channel))).collect();
        Ok(Self { run, quiet, lines, has_input })
    }

    fn read(&self, events: &mut [Event], mut due: Vec<usize>, progress: &Progress) -> Result<()> {
        let Run { cube, excerpt, scan, .. } = self.run;
        for &rank in &due {
            OF_SPECTRUM.iter().for_each(|&quantity| events[rank].measures.set(quantity, None));
        }
        due.retain(|&rank| self.has_input || excerpt.has_spectra(cube, events[rank].peak.pixel));
        // In order of time, the frames that were unpacked for one event serve the next.
        due.sort_by_key(|&rank| events[rank].peak.pixel);
        let pixels = Vec::from_iter(due.iter().map(|&rank| events[rank].peak.pixel));
        let rows = excerpt.spectra_of(cube, &pixels, scan.settings.memory, progress)?;
        let (extent, earlier) = (cube.extent(), &*events);
        progress.begin("Measuring the events", due.len())?;
        let of_event = |(row, &rank): (usize, &usize)| {
            let spectra =
                rows.row(row).into_shape_with_order((extent.channels, extent.wavelengths))?;
            let (mut measures, is_studied) = (earlier[rank].measures, rank < MOST_STUDIED);
            self.of_spectra(spectra, is_studied, &mut measures);
            if is_studied && self.has_input && measures.get(Quantity::DurationS).is_none() {
                measures.set(Quantity::DurationS, self.duration(pixels[row], spectra)?);
            }
            progress.advance(1).map(|()| measures)
        };
        let measured: Vec<_> = due.par_iter().enumerate().map(of_event).collect::<Result<_>>()?;
        due.iter().zip(measured).for_each(|(&rank, measures)| events[rank].measures = measures);
        Ok(())
    }

    /// In Stokes I, or in the channel where the pixel stands out most.
    fn of_spectra(&self, spectra: ArrayView2<f32>, is_studied: bool, measures: &mut Measures) {
        let (features, quiet) = (&self.run.scan.model.features, self.quiet.as_deref());
        let furthest = quiet.map(|quiet| quiet.furthest_channel(spectra, features));
        let (channel, line) =
            self.lines.iter().find(|it| Some(it.0) == furthest).unwrap_or(&self.lines[0]);
        let highest = |spectra: ArrayView2<f32>| {
            let values = features
                .wavelengths()
                .into_iter()
                .map(|at| (saturation::at_least(spectra[(*channel, at)]), at));
            values.filter(|it| !it.0.is_nan()).max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let Some((peak, _)) = highest(spectra) else { return };
        let contrast = quiet.and_then(|quiet| {
            let (level, at) = highest(quiet.raw.profile.view())?;
            // A magnetogram's mean is next to nothing.
            let is_bright =
                level > 0.0 && (line.is_some() || quiet.raw.band[0][(*channel, at)] > -level);
            is_bright.then(|| f64::from(peak / level - 1.0))
        });
        measures.set(Quantity::Peak, Some(peak.into()));
        measures.set(Quantity::Contrast, contrast);
        let Some(line) = line else { return };
        let measured = line.measure(spectra);
        measures.set(Quantity::VelocityKmS, Some(measured[Measure::Velocity].into()));
        measures.set(Quantity::WidthKmS, Some(measured[Measure::Width].into()));
        measures.set(Quantity::Asymmetry, Some(measured[Measure::Asymmetry].into()));
        measures.set(Quantity::SecondKmS, is_studied.then(|| line.second_km_s(spectra)).flatten());
    }

    fn duration(&self, pixel: Pixel, spectra: ArrayView2<f32>) -> Result<Option<f64>> {
        let (cube, frames) = (&self.run.cube, self.run.cube.extent().frames);
        let Some(times) = cube.times.as_ref().filter(|_| frames > 2) else { return Ok(None) };
        let (plane, mut reach) = (self.changing_plane(pixel, spectra)?, FIRST_REACH);
        loop {
            let span = pixel.t.saturating_sub(reach)..(pixel.t + reach + 1).min(frames);
            let seconds = &times.frame_seconds[span.clone()];
            let curve = self.light_curve(pixel, plane, span.clone())?;
            let points =
                Vec::from_iter(seconds.iter().zip(&curve).map(|(&at, value)| [at, value.0]));
            let pulse = Pulse::find(&points, times.frame_seconds[pixel.t]);
            let is_clipped = |pulse: &Pulse| {
                seconds
                    .iter()
                    .zip(&curve)
                    .any(|(at, it)| it.1 && (pulse.ends[0]..=pulse.ends[1]).contains(at))
            };
            if pulse.as_ref().is_some_and(is_clipped) {
                return Ok(None);
            }
            let duration = pulse.map(Pulse::duration);
            // The level that it rose from must be in sight.
            let is_in_sight =
                duration.is_some_and(|it| it < (seconds[span.len() - 1] - seconds[0]) / 5.0);
            if is_in_sight || span.len() == frames {
                return Ok(duration);
            }
            reach *= 4;
        }
    }

    /// The scanned image in which the pixel differs most from itself at other times.
    fn changing_plane(&self, pixel: Pixel, spectra: ArrayView2<f32>) -> Result<Plane> {
        let (cube, planes) = (&self.run.cube, &self.run.scan.model.features.planes);
        let (last, step) = (cube.extent().frames - 1, FIRST_REACH / 2);
        let frames = [pixel.t.saturating_sub(2 * step), pixel.t.saturating_sub(step)];
        let frames =
            frames.into_iter().chain([1, 2].map(|times| (pixel.t + times * step).min(last)));
        let others =
            frames.filter(|_| planes.len() > 1).map(|t| cube.spectra(Pixel { t, ..pixel }));
        let others = others.collect::<Result<Vec<Array2<f32>>>>()?;
        let change = |plane: &&Plane| {
            let at = (plane.channel, plane.wavelength);
            let usual = quantile(others.iter().map(|other| other[at]), 0.4);
            let spread = self.quiet.as_ref().map_or(1.0, |quiet| quiet.spread(at));
            ((saturation::at_least(spectra[at]) - usual) / spread).abs().max(0.0)
        };
        Ok(*planes.iter().max_by(|a, b| change(a).total_cmp(&change(b))).unwrap_or(&planes[0]))
    }

    /// Of the pixel and, with less weight, those round it; and whether the pixel is saturated.
    fn light_curve(
        &self,
        pixel: Pixel,
        plane: Plane,
        frames: std::ops::Range<usize>,
    ) -> Result<Vec<(f64, bool)>> {
        let (extent, Plane { channel, wavelength }) = (self.run.cube.extent(), plane);
        let around = |at: usize, length: usize| at.saturating_sub(1)..(at + 2).min(length);
        let (y, x) = (around(pixel.y, extent.height), around(pixel.x, extent.width));
        let ranges =
            [frames, channel..channel + 1, wavelength..wavelength + 1, y.clone(), x.clone()];
        let values = self.run.cube.read_box(&ranges)?;
        let mean = |image: ArrayView2<f32>| {
            let (mut sum, mut weights) = (0.0, 0.0);
            for ((row, column), &value) in image.indexed_iter() {
                let steps =
                    (y.start + row).abs_diff(pixel.y) + (x.start + column).abs_diff(pixel.x);
                let (weight, value) = (0.5f64.powi(steps as i32), saturation::at_least(value));
                if !value.is_nan() {
                    (sum, weights) = (sum + weight * f64::from(value), weights + weight);
                }
            }
            let own = image[(pixel.y - y.start, pixel.x - x.start)];
            (sum / weights, saturation::lower_bound(own).is_some())
        };
        Ok(values.slice(s![.., 0, 0, .., ..]).outer_iter().map(mean).collect())
    }
}

/// Each event's, from a straight line through its pixels' places against their times. A window stays
/// rare long after the event has moved on, so a pixel counts by how far it stands out just then.
fn speeds(Run { cube, scan, .. }: &Run, tail: &Tail, surface: &Surface) -> Vec<Option<f64>> {
    let (features, mut members) = (&scan.model.features, vec![Vec::new(); tail.events.len()]);
    let times = cube.times.as_ref().filter(|_| scan.map.extent.frames > 1);
    let Some((times, cadence)) = times.and_then(|times| Some((times, times.cadence()?))) else {
        return vec![None; tail.events.len()];
    };
    for (event, pixel) in tail.pixels.iter().filter_map(|rare| Some((rare.event?, rare.pixel))) {
        let sample = tail.sample_at(&scan.map, pixel).filter(|_| features.window > 1);
        let weight = sample.map_or(1.0, |sample| f64::from(prominence(features, sample)).powi(2));
        members[event]
            .push((weight, [pixel.x as f64, pixel.y as f64, times.frame_seconds[pixel.t]]));
    }
    let of_event = |(event, members): (&Event, Vec<(f64, [f64; 3])>)| {
        let total: f64 = members.iter().map(|member| member.0).sum();
        let mean_of = |term: &dyn Fn([f64; 3]) -> f64| {
            members.iter().map(|&(weight, at)| weight * term(at)).sum::<f64>() / total
        };
        let mean = [0, 1, 2].map(|axis| mean_of(&|at| at[axis]));
        let [x, y, time] =
            [0, 1, 2].map(|axis| mean_of(&|at| (at[axis] - mean[axis]) * (at[2] - mean[2])));
        let is_spread = time.sqrt() > LEAST_SPREAD_FRAMES * cadence;
        is_spread.then(|| surface.distance_km(event.peak.pixel, [x / time, y / time]))
    };
    tail.events.iter().zip(members).map(of_event).collect()
}
