//! log p against brightness, which shows when "rare" only means "bright".

use crate::Result;
use crate::data::Pixel;
use crate::features::{Features, known_mean, quantile};
use crate::job::Progress;
use crate::look;
use crate::rare::analysis::subsample;
use crate::rare::run::Run;
use crate::rare::tail::RarePixel;

const SAMPLED_PIXELS: usize = 10_000;
const MAX_RARE_PIXELS: usize = 2000;
/// Of a long series, only as many frames are sampled as hold this many values.
const MAX_VALUES_READ: usize = 1 << 26;
/// The share of all pixels that count as the brightest, or the darkest, unless the tail is larger.
const EXTREME_SHARE: f32 = 0.01;

/// A pixel's brightness is its mean over the scanned wavelengths, in Stokes I or the scanned channels.
pub struct Brightness {
    /// Samples, each with its brightness and its log p. Spikes are left out.
    pub common: Vec<(Pixel, [f32; 2])>,
    pub rare: Vec<(Pixel, [f32; 2])>,
    /// Spearman's, of log p with brightness.
    pub rank_correlation: Option<f64>,
    extreme_share: f32,
    /// The shares of the rare pixels that are among the darkest, and among the brightest.
    rare_at_ends: [f32; 2],
}

impl Brightness {
    pub fn of(Run { cube, scan, tail, .. }: &Run, progress: &Progress) -> Result<Self> {
        let (map, extent) = (&scan.map, scan.map.extent);
        let mut planes = scan.model.features.planes.clone();
        planes.iter_mut().filter(|_| cube.has_stokes()).for_each(|plane| plane.channel = 0);
        planes.sort_by_key(|plane| (plane.channel, plane.wavelength));
        planes.dedup();
        let features = Features { planes, ..Features::spectrum([0], &[]) };
        // A map of power spectra stands for the whole series, and the middle frame for its brightness.
        let offset = if extent.frames == 1 { cube.extent().frames / 2 } else { 0 };
        let measure = |mut pixels: Vec<Pixel>| -> Result<Vec<_>> {
            pixels.sort_unstable_by_key(|&pixel| extent.index(pixel));
            let in_cube = |&pixel: &Pixel| extent.index(Pixel { t: pixel.t + offset, ..pixel });
            let indices: Vec<_> = pixels.iter().map(in_cube).collect();
            let rows = features.gather(cube, &indices, progress)?;
            let means = rows.outer_iter().map(|row| known_mean(row.iter().copied()));
            let known = pixels.iter().zip(means).filter(|(_, mean)| mean.is_finite());
            known.map(|(&pixel, mean)| Ok((pixel, [mean, map.at(pixel)?]))).collect()
        };

        let frame = extent.frame_pixels();
        let frames = (MAX_VALUES_READ / (frame * features.count())).clamp(1, extent.frames);
        let in_map = |index: usize| {
            let t = (2 * (index / frame) + 1) * extent.frames / (2 * frames);
            Pixel { t, ..extent.pixel(index % frame) }
        };
        let sampled = crate::rank::evenly(frames * frame, SAMPLED_PIXELS).into_iter().map(in_map);
        let mut common = measure(sampled.collect())?;
        common.retain(|(_, [_, log_p])| !log_p.is_nan());
        let real: Vec<&RarePixel> = tail.pixels.iter().filter(|rare| !rare.is_spike).collect();
        let some = crate::rank::evenly(real.len(), MAX_RARE_PIXELS).into_iter();
        let rare = measure(some.map(|index| real[index].pixel).collect())?;

        let pairs: Vec<_> = common.iter().map(|&(_, pair)| pair).collect();
        let extreme_share = (real.len() as f32 / map.scored() as f32).max(EXTREME_SHARE);
        let [dark, bright] = [extreme_share, 1.0 - extreme_share]
            .map(|share| quantile(pairs.iter().map(|pair| pair[0]), share));
        let share_of_rare = |is_past: &dyn Fn(f32) -> bool| {
            rare.iter().filter(|(_, [mean, _])| is_past(*mean)).count() as f32
                / rare.len().max(1) as f32
        };
        let rare_at_ends =
            [share_of_rare(&|mean| mean < dark), share_of_rare(&|mean| mean > bright)];
        common.retain(|(_, [_, log_p])| *log_p >= tail.threshold);
        let rank_correlation = subsample::rank_correlation(&pairs);
        Ok(Self { common, rare, rank_correlation, extreme_share, rare_at_ends })
    }

    /// Whether brightness alone would pick out most of the rare pixels.
    pub fn explains_rarity(&self) -> bool {
        self.rare_at_ends.iter().any(|&share| share > 0.5)
    }

    /// What the plot shows, in a sentence.
    pub fn verdict(&self) -> String {
        let is_dark = self.rare_at_ends[0] > self.rare_at_ends[1].max(0.5);
        let word = if is_dark { "dark" } else { "bright" };
        format!(
            "Rare {} {word}: {:.0}\u{a0}% of the rare pixels are among the {word}est {}\u{a0}%.",
            if self.explains_rarity() { "mostly means" } else { "is more than" },
            100.0 * self.rare_at_ends[usize::from(!is_dark)],
            look::number((1000.0 * f64::from(self.extreme_share)).round() / 10.0)
        )
    }
}
