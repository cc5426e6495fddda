//! The faults that show in the power spectrum of the disk's detail: smear, a second image, fringes.
//!
//! Wavenumbers are cycles across the disk.

use std::f32::consts::TAU;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rustfft::num_complex::Complex32;
use rustfft::{Fft, FftPlannerScalar};

use super::texture::Texture;
use crate::rank::quantile;
use crate::screen::measure::cell_values::{CELL, GRID};
use crate::screen::measure::contrast::{REACH, SIDE, in_radii};

/// Above cloud and filaments, and below the noise.
const SOLAR: Range<usize> = 30..90;
/// The wavenumbers that are worked out.
const RINGS: usize = 110;
/// Nearer echoes, in pixels of the map, are the shape of the seeing.
const LEAST_ECHO: usize = 6;
/// In medians of a cell's detail.
const CLIP: f32 = 2.5;

/// Without vectors, so that shards get the same bits on any processor.
static FFT: LazyLock<Arc<dyn Fft<f32>>> =
    LazyLock::new(|| FftPlannerScalar::new().plan_fft_forward(SIDE));

static TAPER: LazyLock<Vec<f32>> = LazyLock::new(|| {
    let radii = (0..SIDE * SIDE).map(|at| in_radii(at % SIDE).hypot(in_radii(at / SIDE)));
    radii.map(|radius| ((REACH - radius) / 0.1).clamp(0.0, 1.0)).collect()
});

/// Half of the plane, since the other mirrors it.
static MODES: LazyLock<Vec<Mode>> = LazyLock::new(|| {
    let mode = |index: usize| {
        let wave = Complex32::new((index / SIDE) as f32, signed(index % SIDE) as f32);
        let (ring, is_own) = (wave.norm().round() as usize, wave.re > 0.0 || wave.im > 0.0);
        (is_own && ring < RINGS).then(|| Mode {
            index,
            ring,
            twice_angle: wave * wave / wave.norm_sqr(),
        })
    };
    (0..RINGS * SIDE).filter_map(mode).collect()
});

struct Mode {
    index: usize,
    ring: usize,
    twice_angle: Complex32,
}

pub struct Spectrum {
    /// By wavenumber across, then down.
    power: Vec<f32>,
    /// The sum and the mean of the power in each ring.
    rings: [[f32; 2]; RINGS],
    /// The contrast that a wave of power 1 stands for.
    unit: f32,
}

impl Spectrum {
    /// Every cell counts alike, so that no flare, filament or cloud's edge can rule it.
    pub fn of(texture: &Texture) -> Self {
        let evened =
            texture.fine.iter().zip(TAPER.iter()).enumerate().map(|(at, (value, taper))| {
                let usual = texture.fine_cells[at / SIDE / CELL * GRID + at % SIDE / CELL];
                let value = (value / (usual + 1e-4)).clamp(-CLIP, CLIP) * taper;
                Complex32::from(if value.is_nan() { 0.0 } else { value })
            });
        let waves = transform(evened.collect(), RINGS);
        let power: Vec<f32> = waves.iter().map(Complex32::norm_sqr).collect();
        let mut rings = [[0.0; 2]; RINGS];
        for mode in MODES.iter() {
            let [sum, count] = rings[mode.ring];
            rings[mode.ring] = [sum + power[mode.index], count + 1.0];
        }
        let usual = quantile(texture.fine_cells.iter().copied(), 0.5);
        Self {
            power,
            rings: rings.map(|[sum, count]| [sum, (sum / count).max(f32::MIN_POSITIVE)]),
            unit: 2.0 * usual / (SIDE as f32 * TAPER.iter().map(|it| it * it).sum::<f32>().sqrt()),
        }
    }

    /// Each mode of the Sun's band, and its power over that of its ring.
    fn whitened(&self) -> impl Iterator<Item = (&'static Mode, f32)> {
        let solar = MODES.iter().filter(|mode| SOLAR.contains(&mode.ring));
        solar.map(|mode| (mode, self.power[mode.index] / self.rings[mode.ring][1]))
    }

    /// From 0 where all directions have the same power to 1 where one has it all.
    pub fn smear(&self) -> f32 {
        let sum: Complex32 = self.whitened().map(|(mode, power)| mode.twice_angle * power).sum();
        sum.norm() / self.whitened().count() as f32
    }

    /// The highest peak of the cepstrum: a shifted copy puts even ripples on the spectrum.
    pub fn echo(&self) -> f32 {
        // The floor keeps the deep holes that chance makes from counting.
        let logs =
            Vec::from_iter(self.whitened().map(|(mode, power)| (mode.index, (power + 0.3).ln())));
        let mean = logs.iter().map(|it| it.1).sum::<f32>() / logs.len() as f32;
        let mut ripples = vec![Complex32::default(); SOLAR.end * SIDE];
        logs.iter().for_each(|&(index, log)| ripples[index].re = log - mean);
        let cepstrum = transform(ripples, SIDE / 2 + 1).into_iter().enumerate();
        let is_far = |at: usize| {
            (at / SIDE).pow(2) + signed(at % SIDE).unsigned_abs().pow(2) >= LEAST_ECHO.pow(2)
        };
        let far = cepstrum.filter(|&(at, _)| is_far(at));
        far.map(|(_, value)| value.re).fold(0.0, f32::max) / logs.len() as f32
    }

    /// The amplitude, as a contrast, of the narrow ring that stands highest above those beside it.
    pub fn fringes(&self) -> f32 {
        let band =
            |ring: usize| self.rings[ring - 1..=ring + 1].iter().map(|it| it[0]).sum::<f32>();
        let amplitude = |ring: usize| {
            // A round flare gives rings of power too, but each has another like it close by.
            let beside = (4..10).map(|by| band((ring - by).max(2)).max(band(ring + by)));
            let excess = band(ring) - 2.0 * beside.fold(0.0, f32::max);
            // How much of such a wave the fine detail keeps.
            let kept = (1.0 - (TAU * ring as f32 / SIDE as f32).cos()) / 2.0;
            self.unit * excess.max(0.0).sqrt() / kept
        };
        (10..RINGS - 10).map(amplitude).fold(0.0, f32::max)
    }
}

fn signed(index: usize) -> isize {
    index.cast_signed() - if index > SIDE / 2 { SIDE.cast_signed() } else { 0 }
}

/// The first `columns` of the transform of a square, each as a row. Rows that it lacks are 0.
fn transform(mut rows: Vec<Complex32>, columns: usize) -> Vec<Complex32> {
    FFT.process(&mut rows);
    let mut turned = vec![Complex32::default(); columns * SIDE];
    for (y, row) in rows.chunks(SIDE).enumerate() {
        (0..columns).for_each(|x| turned[x * SIDE + y] = row[x]);
    }
    FFT.process(&mut turned);
    turned
}
