//! One spectral line of an observation, and what is measured of it in any pixel.

use std::ops::{Index, Range};

use ndarray::{ArrayView1, ArrayView2};

use super::profile::{Profile, summit};
use super::territory::Territory;
use super::{components, median, noise};
use crate::data::{Cube, WavelengthRange, Wavelengths, saturation};

const LEAST_WAVELENGTHS: usize = 3;
/// A line that lacks more than this share of its values is not measured.
const MOST_MISSING: f64 = 0.25;

/// What has a map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Measure {
    Intensity,
    Continuum,
    Velocity,
    Width,
    Asymmetry,
    Linear,
    Circular,
}

/// Each measure of one pixel. One that can't be had is NaN.
#[derive(Clone, Copy)]
pub struct Measured([f32; Measure::ALL.len()]);

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    /// Stokes I, or any channel.
    pub channel: usize,
    pub is_emission: bool,
    /// Where the velocity is zero; `None` if the axis gives no velocities.
    pub rest_angstrom: Option<f64>,
    /// Those of the range that hold data, by rising wavelength.
    indices: Vec<usize>,
    xs: Vec<f64>,
    /// The part of them that is this line's.
    own: Range<usize>,
    is_clear: bool,
    /// By what share the continuum rises across that part.
    tilt: f64,
    gap: f64,
    has_stokes: bool,
    /// Whether even the quiet profile takes two Gaussians, as a self-reversed line does.
    is_always_double: bool,
}

/// A pixel's known values within the line.
struct Sampled {
    xs: Vec<f64>,
    heights: Vec<f64>,
    continuum: f64,
    noise: f64,
    is_emission: bool,
    is_saturated: bool,
}

impl Measure {
    pub const ALL: [Self; 7] = [
        Self::Intensity,
        Self::Continuum,
        Self::Velocity,
        Self::Width,
        Self::Asymmetry,
        Self::Linear,
        Self::Circular,
    ];

    pub fn name(self) -> &'static str {
        ["intensity", "continuum", "velocity", "width", "asymmetry", "linear", "circular"]
            [self as usize]
    }

    /// As FITS writes it.
    pub fn unit(self, cube: &Cube) -> Option<String> {
        match self {
            Self::Intensity if cube.wavelengths.in_angstrom => {
                cube.unit.as_ref().map(|unit| format!("{unit} Angstrom"))
            }
            Self::Intensity | Self::Continuum => cube.unit.clone(),
            Self::Velocity | Self::Width => Some("km/s".to_owned()),
            Self::Asymmetry | Self::Linear | Self::Circular => None,
        }
    }
}

impl Index<Measure> for Measured {
    type Output = f32;

    fn index(&self, measure: Measure) -> &f32 {
        &self.0[measure as usize]
    }
}

impl Line {
    /// The line at the rest wavelength or, without one near it, the strongest in the range, whose quiet
    /// centre of gravity is then at rest. `quiet` is (channel, wavelength). `None` without spectra.
    pub fn find(
        cube: &Cube,
        (quiet, channel): (ArrayView2<f32>, usize),
        range: Option<WavelengthRange>,
        rest_angstrom: Option<f64>,
    ) -> Option<Self> {
        let channel = if cube.has_stokes() { 0 } else { channel };
        let of = |range, near| Self::near(cube, (quiet.row(channel), channel), range, near);
        let (mut line, mut centre) = of(range, rest_angstrom)?;
        let rest_angstrom = rest_angstrom.filter(|&rest| line.range().is_near(rest));
        // A range that cuts into the line must not move its centre, or turn it over.
        let WavelengthRange([low, high]) = line.span();
        if let Some((whole, Some(at))) = of(None, centre.or(Some((low + high) / 2.0)))
            && !line.is_clear
            && (whole.is_emission == line.is_emission || centre.is_none())
            && (2.0 * low - high..2.0 * high - low).contains(&at)
        {
            (centre, line.is_emission) = (Some(at), whole.is_emission);
        }
        let own = Wavelengths::angstrom(vec![low, high]);
        let has_velocities = cube.wavelengths.in_angstrom && own.have_velocities();
        line.rest_angstrom = rest_angstrom.or(centre).filter(|&rest| has_velocities && rest > 0.0);
        Some(line)
    }

    /// With no rest wavelength yet, and with its quiet centre of gravity.
    fn near(
        cube: &Cube,
        (quiet, channel): (ArrayView1<f32>, usize),
        range: Option<WavelengthRange>,
        near: Option<f64>,
    ) -> Option<(Self, Option<f64>)> {
        let values = &cube.wavelengths.values;
        let is_used =
            |&at: &usize| quiet[at].is_finite() && range.is_none_or(|it| it.contains(values[at]));
        let mut indices = Vec::from_iter((0..values.len()).filter(is_used));
        indices.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        indices.dedup_by_key(|at| values[*at]);
        if indices.len() < LEAST_WAVELENGTHS {
            return None;
        }
        let xs = Vec::from_iter(indices.iter().map(|&at| values[at]));
        let levels = Vec::from_iter(indices.iter().map(|&at| f64::from(quiet[at])));
        let gap = Wavelengths::gap(&xs);
        let inside = near.filter(|near| (xs[0]..=xs[xs.len() - 1]).contains(near));
        let near = inside.map(|near| Wavelengths::angstrom(xs.clone()).nearest(near));
        let Territory { is_emission, own, is_clear } = Territory::find(&xs, &levels, gap, near);
        let [blue, red] = ends(&levels[own.clone()]);
        let is_sloping = is_clear && !is_emission && blue.min(red) > 0.0;
        let mut line = Self {
            channel,
            is_emission,
            rest_angstrom: None,
            tilt: if is_sloping { 2.0 * (red - blue) / (red + blue) } else { 0.0 },
            has_stokes: cube.has_stokes() && cube.extent().channels > 1,
            is_always_double: false,
            is_clear,
            indices,
            xs,
            own,
            gap,
        };
        let profile =
            line.sampled(quiet).and_then(|it| Profile::new(&it.xs, &it.heights, it.noise));
        let centre = profile.as_ref().and_then(Profile::shape).map(|shape| shape.centre);
        line.is_always_double = profile.is_some_and(|it| components::two(&it, None).is_some());
        Some((line, centre))
    }

    pub fn kind(&self) -> &'static str {
        if self.is_emission { "emission" } else { "absorption" }
    }

    /// All the wavelengths that it reads.
    pub fn range(&self) -> WavelengthRange {
        WavelengthRange([self.xs[0], self.xs[self.xs.len() - 1]])
    }

    /// The wavelengths that its shape is measured on.
    pub fn span(&self) -> WavelengthRange {
        WavelengthRange([self.xs[self.own.start], self.xs[self.own.end - 1]])
    }

    /// The indices of its range.
    pub fn wavelengths(&self) -> &[usize] {
        &self.indices
    }

    /// The channels that it reads.
    pub fn channels(&self) -> Range<usize> {
        if self.has_stokes { 0..4 } else { self.channel..self.channel + 1 }
    }

    /// Whether any pixel could have it.
    pub fn has(&self, measure: Measure) -> bool {
        match measure {
            Measure::Velocity | Measure::Width => self.rest_angstrom.is_some(),
            Measure::Linear | Measure::Circular => self.has_stokes,
            _ => true,
        }
    }

    /// The same line for spectra that hold only what it reads.
    pub fn of_selection(&self) -> Self {
        Self { channel: 0, indices: (0..self.indices.len()).collect(), ..self.clone() }
    }

    /// `spectra` are (channel, wavelength).
    pub fn measure(&self, spectra: ArrayView2<f32>) -> Measured {
        let mut values = [f64::NAN; Measure::ALL.len()];
        let mut set = |measure: Measure, value| values[measure as usize] = value;
        let row = spectra.row(self.channel);
        let intensity = |at: usize| f64::from(saturation::at_least(row[self.indices[at]]));
        set(Measure::Intensity, self.integral(0..self.xs.len(), intensity));
        if let Some(sampled) = self.sampled(row) {
            set(Measure::Continuum, sampled.continuum);
            let shape = sampled.profile().and_then(|profile| profile.shape());
            let rest = self.rest_angstrom.unwrap_or(f64::NAN);
            shape.inspect(|it| set(Measure::Velocity, Wavelengths::velocity_km_s(it.centre, rest)));
            if let Some(shape) = shape.filter(|_| !sampled.is_saturated) {
                set(Measure::Width, Wavelengths::velocity_km_s(rest + shape.width, rest));
                set(Measure::Asymmetry, shape.asymmetry);
            }
            if self.has_stokes {
                let stokes = |k: usize, at: usize| f64::from(spectra[(k, self.indices[at])]);
                let share = |part: &dyn Fn(usize) -> f64| {
                    self.integral(self.own.clone(), part)
                        / self.integral(self.own.clone(), intensity)
                };
                set(Measure::Linear, share(&|at| stokes(1, at).hypot(stokes(2, at))));
                let centre = shape.map_or(rest, |shape| shape.centre);
                let sign = if sampled.is_emission { -1.0 } else { 1.0 };
                let lobes = share(&|at| (centre - self.xs[at]).signum() * stokes(3, at));
                set(Measure::Circular, sign * lobes);
            }
        }
        Measured(values.map(|value| if value.is_finite() { value as f32 } else { f32::NAN }))
    }

    /// Where two Gaussians fit clearly better than one, the velocity of the one further from rest.
    pub fn second_km_s(&self, spectra: ArrayView2<f32>) -> Option<f64> {
        let rest = self.rest_angstrom.filter(|_| !self.is_always_double)?;
        let sampled = self.sampled(spectra.row(self.channel)).filter(|it| !it.is_saturated)?;
        let profile = sampled.profile()?;
        let both = components::two(&profile, Some(rest))?.into_iter();
        let second =
            both.max_by(|a, b| (a.centre - rest).abs().total_cmp(&(b.centre - rest).abs()))?;
        second.matters_to(&profile).then(|| Wavelengths::velocity_km_s(second.centre, rest))
    }

    /// By trapezoids, across missing values but not from one spectral window to the next.
    fn integral(&self, part: Range<usize>, value: impl Fn(usize) -> f64) -> f64 {
        let (mut sum, mut known, mut before) = (0.0, 0, None::<(usize, f64)>);
        for (at, value) in part.clone().map(|at| (at, value(at))).filter(|it| !it.1.is_nan()) {
            if let Some((from, earlier)) = before.replace((at, value)) {
                let is_parted = self.xs[from..=at].windows(2).any(|two| two[1] - two[0] > self.gap);
                let step = self.xs[at] - self.xs[from];
                sum += if is_parted { 0.0 } else { step * (value + earlier) / 2.0 };
            }
            known += 1;
        }
        if is_enough(known, part.len()) { sum } else { f64::NAN }
    }

    fn sampled(&self, row: ArrayView1<f32>) -> Option<Sampled> {
        let (WavelengthRange([blue, red]), count) = (self.span(), self.own.len());
        let (mut xs, mut values) = (Vec::with_capacity(count), Vec::with_capacity(count));
        let mut is_saturated = false;
        for (&x, &at) in self.xs[self.own.clone()].iter().zip(&self.indices[self.own.clone()]) {
            let value = saturation::at_least(row[at]);
            if value.is_finite() {
                is_saturated |= row[at].is_nan();
                xs.push(x);
                values
                    .push(f64::from(value) / (1.0 + self.tilt * ((x - blue) / (red - blue) - 0.5)));
            }
        }
        if !is_enough(values.len(), count) || values.len() < LEAST_WAVELENGTHS {
            return None;
        }
        let (noise, [blue, red]) = (noise(&values), ends(&values));
        let middle = (blue + red) / 2.0;
        let standing = |sign: f64| {
            let heights = Vec::from_iter(values.iter().map(|value| sign * (value - middle)));
            heights[summit(&heights)]
        };
        // A flare turns an absorption line over.
        let usual = if self.is_emission { 1.0 } else { -1.0 };
        let sign = if standing(-usual) > 3.0 * standing(usual).max(noise) { -usual } else { usual };
        // Where the ends differ, a wing lies on one of them.
        let agree = (blue - red).abs() <= 5.0 * noise / (end_count(values.len()) as f64).sqrt();
        let continuum = if agree { middle } else { sign * (sign * blue).min(sign * red) };
        values.iter_mut().for_each(|value| *value = sign * (*value - continuum));
        let is_emission = sign > 0.0;
        Some(Sampled { xs, heights: values, continuum, noise, is_emission, is_saturated })
    }
}

impl Sampled {
    fn profile(&self) -> Option<Profile> {
        Profile::new(&self.xs, &self.heights, self.noise).filter(|profile| profile.is_resolved)
    }
}

fn is_enough(known: usize, of: usize) -> bool {
    known as f64 >= (1.0 - MOST_MISSING) * of as f64
}

/// How many values at each end stand for the continuum. It is odd, so that they have a median.
fn end_count(values: usize) -> usize {
    (values / 10) | 1
}

fn ends(values: &[f64]) -> [f64; 2] {
    let count = end_count(values.len());
    [&values[..count], &values[values.len() - count..]].map(|end| median(end.iter().copied()))
}
