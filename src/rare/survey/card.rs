//! What the gallery shows of an event, and what it is compared by. Both are kept in the index.

use ndarray::{Array1, s};

use super::records::Layout;
use crate::Result;
use crate::data::{Cube, Pixel, saturation};
use crate::features::{Features, Plane, keep_shape, known_mean, quantile};
use crate::job::Progress;
use crate::rare::analysis::Typical;
use crate::rare::run::Run;
use crate::rare::tail::Event;

const MOST_VALUES: usize = 128;
/// A large event's close-up takes up to every fourth pixel.
const LARGEST_STEP: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Card {
    /// The peak's, binned.
    pub sample: Vec<f32>,
    /// Its spectrum, light curve, power spectrum or cut through its patch, and the usual pixel's.
    pub curve: Vec<f32>,
    pub usual: Vec<f32>,
    /// [`Self::SIDE`] rows of greys round the peak, from the bottom, in the image where it stands out
    /// most. 0 is missing. It is empty if the input was not at hand.
    pub close_up: Vec<u8>,
}

impl Card {
    pub const SIDE: usize = 25;

    pub(super) fn of(run: &Run, event: &Event, typical: Option<&Typical>) -> Result<Self> {
        let (features, pixel) = (&run.scan.model.features, event.peak.pixel);
        let Some(sample) = run.tail.sample_at(&run.scan.map, pixel).map(|it| it.to_vec()) else {
            return Ok(Self::default());
        };
        let plane = typical.map_or(0, |it| oddest(features, &sample, it) / features.per_plane());
        let shown = columns_shown(features, plane);
        let part = |values: &[f32]| binned(&Vec::from_iter(shown.iter().map(|&at| values[at])));
        let step = (event.area_px.isqrt() * 2).div_ceil(Self::SIDE).clamp(1, LARGEST_STEP);
        let close_up = run
            .input
            .is_at_hand()
            .then(|| close_up(&run.cube, pixel, features.planes[plane], step));
        let (mut curve, mut usual) =
            (part(&sample), typical.map(|it| part(&it.raw.row(1).to_vec())).unwrap_or_default());
        // An imager's few channels make no curve, but its frames do.
        let is_of_channels = features.per_plane() == 1 && features.wavelengths().len() == 1;
        if is_of_channels && run.excerpt.has_history([pixel.x, pixel.y]) {
            let Plane { channel, wavelength } = features.planes[plane];
            let all = run.excerpt.history(&run.cube, [pixel.x, pixel.y], &Progress::default())?;
            curve =
                binned(&all.slice(s![.., channel, wavelength]).mapv(saturation::at_least).to_vec());
            usual = typical.map(|it| vec![it.raw[(1, plane)]; curve.len()]).unwrap_or_default();
        }
        Ok(Self {
            sample: binned(&sample),
            curve,
            usual,
            close_up: close_up.transpose()?.unwrap_or_default(),
        })
    }
}

impl Layout {
    pub(super) fn of(cube: &Cube, features: &Features) -> Self {
        let names = features.channels().into_iter().map(|at| cube.channel_name(at));
        let channels = Vec::from_iter(names.filter(|name| name != "0")).join(" ");
        let values =
            features.planes.iter().map(|plane| cube.wavelengths.values[plane.wavelength] as f32);
        let values = Vec::from_iter(values);
        let is_line = features.is_spectrum() && features.channels().len() == 1 && values.len() > 2;
        if is_line && cube.wavelengths.in_angstrom {
            return Self {
                name: if channels == "I" { String::new() } else { channels },
                angstrom: binned(&values),
            };
        }
        let parts = [
            cube.instrument().map(str::to_owned),
            Some(channels).filter(|it| !it.is_empty()),
            cube.wavelengths.in_angstrom.then(|| format!("{:.0} Å", values[values.len() / 2])),
            (features.patch > 1).then(|| format!("patch {}", features.patch)),
            (features.window > 1).then(|| format!("window {}", features.window)),
            features.power.as_ref().map(|power| format!("power from {}", power.period_text(0))),
            Some(crate::look::counted(features.count(), "value")),
        ];
        Self { name: Vec::from_iter(parts.into_iter().flatten()).join(", "), angstrom: Vec::new() }
    }
}

fn binned(values: &[f32]) -> Vec<f32> {
    let bins = values.chunks(values.len().div_ceil(MOST_VALUES).max(1));
    bins.map(|bin| known_mean(bin.iter().copied())).collect()
}

/// The feature that is furthest outside its usual range. An absorption line goes by its shape, since
/// a spot darkens all of it.
fn oddest(features: &Features, sample: &[f32], typical: &Typical) -> usize {
    let (mut own, middle) = (sample.to_vec(), typical.raw.row(1));
    let is_absorption = features.is_spectrum()
        && quantile(middle.iter().copied(), 0.5) > 0.6 * middle.fold(0.0, |a: f32, &b| a.max(b));
    let levels = if is_absorption && features.wavelengths().len() > 2 {
        keep_shape(&mut own);
        &typical.normalised
    } else {
        &typical.raw
    };
    let spreads: Array1<f32> = &levels.row(2) - &levels.row(0);
    let least = spreads.mean().unwrap_or(0.0) / 2.0;
    let odd = |&at: &usize| ((own[at] - levels[(1, at)]).abs() / spreads[at].max(least)).max(0.0);
    (0..own.len()).max_by(|a, b| odd(a).total_cmp(&odd(b))).unwrap_or(0)
}

/// Those that make one curve through this plane.
fn columns_shown(features: &Features, plane: usize) -> Vec<usize> {
    let (first, patch, steps) = (plane * features.per_plane(), features.patch, features.steps());
    let is_alike = |&at: &usize| features.planes[at].channel == features.planes[plane].channel;
    match features {
        _ if steps > 1 => {
            Vec::from_iter((0..steps).map(|step| first + patch * patch / 2 * steps + step))
        }
        _ if patch > 1 => Vec::from_iter((0..patch).map(|x| first + patch / 2 * patch + x)),
        _ if features.wavelengths().len() > 1 => (0..features.count()).filter(is_alike).collect(),
        _ => (0..features.count()).collect(),
    }
}

/// A slit that stares has time across.
fn close_up(cube: &Cube, Pixel { t, y, x }: Pixel, plane: Plane, step: usize) -> Result<Vec<u8>> {
    let (extent, reach) = (cube.extent(), Card::SIDE / 2 * step);
    let around = |at: usize, length: usize| at.saturating_sub(reach)..(at + reach + 1).min(length);
    let (frames, middle) =
        if extent.is_stare() { (around(t, extent.frames), t) } else { (t..t + 1, x) };
    let (rows, columns) = (around(y, extent.height), around(x, extent.width));
    let left = if extent.is_stare() { frames.start } else { columns.start };
    let [channel, wavelength] = [plane.channel, plane.wavelength].map(|at| at..at + 1);
    let read = cube.read_box(&[frames, channel, wavelength, rows.clone(), columns])?;
    let image = if extent.is_stare() {
        read.slice(s![.., 0, 0, .., 0]).reversed_axes()
    } else {
        read.slice(s![0, 0, 0, .., ..])
    };
    let value = |at: usize| {
        let place = |nth: usize, middle: usize, first: usize| {
            (middle + nth * step).checked_sub(reach + first)
        };
        image.get((place(at / Card::SIDE, y, rows.start)?, place(at % Card::SIDE, middle, left)?))
    };
    let values = (0..Card::SIDE * Card::SIDE)
        .map(|at| value(at).map_or(f32::NAN, |&it| saturation::at_least(it)));
    let values = Vec::from_iter(values);
    let own = values[values.len() / 2];
    let [low, high] = [0.01, 0.995].map(|share| quantile(values.iter().copied(), share));
    let (low, high) = (low.min(own), high.max(own));
    let grey = |value: &f32| 1 + (254.0 * (value - low) / (high - low)).clamp(0.0, 254.0) as u8;
    Ok(values.iter().map(|value| if value.is_nan() { 0 } else { grey(value) }).collect())
}
