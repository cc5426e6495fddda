//! The rarest pixels with their samples, and how many of them a cut takes.

use std::sync::Arc;

use ndarray::{Array2, Axis};

use super::Cut;
use crate::data::Cube;
use crate::features::Features;
use crate::job::{Memory, Progress};
use crate::rare::scan::candidates::examine;
use crate::rare::scan::ranking::Ranked;
use crate::rare::scan::{LogPMap, Scan};
use crate::{Error, Result};

/// What a rare pixel takes at most: this many copies of its sample, its whole spectra, and its entries
/// in the lists.
const SAMPLE_COPIES: usize = 5;
const BYTES_BESIDE_A_SAMPLE: usize = 400;
/// What the run's image and quiet Sun take for each pixel of a frame.
const BYTES_PER_IMAGE_PIXEL: usize = 16;
/// A pixel is a spike if taking its hits away brings its log p this share of the way to the median.
const SPIKE_RECOVERY: f32 = 0.75;
/// Spikes alone could fill a tail, so it grows by them, up to one in this many of all pixels.
const SPIKE_ROOM: usize = 5;
/// A tail takes in the pixels that tie with its last, unless they are more than it has and than this.
const FEW_TIES: usize = 100;

/// Rarest first.
#[derive(Clone)]
pub struct Rarest {
    pub ranked: Vec<Ranked>,
    pub are_spikes: Vec<bool>,
    pub samples: Array2<f32>,
}

impl Cut {
    /// Fails if this is known, before any pixel is scored, to take too much memory.
    pub(crate) fn check_room(self, cube: &Cube, features: &Features, memory: Memory) -> Result<()> {
        let pixels = cube.extent().frame_pixels();
        let image = format!("an image of {pixels} pixels");
        memory.check(pixels * BYTES_PER_IMAGE_PIXEL, &image, "cut out a part of the field")?;
        let Self::Percent(percent) = self else { return Ok(()) };
        let inner = features.extent(cube).pixels() - features.border_pixels(cube);
        room_for(percentage(inner, percent), cube, features, memory).map(drop)
    }
}

fn percentage(pixels: usize, percent: f64) -> usize {
    // Without the small term, 0.1 % of 7000 would round up to 8.
    ((pixels as f64 * percent / 100.0 - 1e-9).ceil() as usize).min(pixels)
}

/// How many rare pixels fit in memory, which must be at least `pixels`.
fn room_for(pixels: usize, cube: &Cube, features: &Features, memory: Memory) -> Result<usize> {
    let spectra = cube.extent().channels * cube.extent().wavelengths;
    // Two of the sample's copies are gone by the time that the spectra are read and put in order.
    let values = (SAMPLE_COPIES * features.count()).max(3 * features.count() + 2 * spectra);
    let each = 4 * values + BYTES_BESIDE_A_SAMPLE;
    let most = memory.holding_bytes() / each;
    let instead = format!("choose a tail of at most {most}");
    memory.check(pixels * each, &format!("a tail of {pixels} pixels"), &instead).map(|()| most)
}

/// How many of the rarest pixels hold `wanted` besides spikes. Pixels of one score are equally rare,
/// and no threshold can part them.
pub fn tail_length(
    map: &LogPMap,
    ranked: &[Ranked],
    are_spikes: impl Iterator<Item = bool>,
    wanted: usize,
) -> Result<usize> {
    let mut real = 0;
    let is_needed = |&is_spike: &bool| {
        let is_needed = real < wanted;
        real += usize::from(!is_spike);
        is_needed
    };
    let length = are_spikes.take_while(is_needed).count();
    let Some(&(last, _)) = ranked[..length].last() else { return Ok(0) };
    let without = ranked.partition_point(|&(log_p, _)| log_p < last);
    let with = map.count_exactly_below(last.next_up())?;
    Ok(if with - length <= length.max(FEW_TIES) || without == 0 { with } else { without })
}

impl Rarest {
    /// At least the tail, going on from those that are `known`, and how many pixels the tail has.
    pub fn reaching(
        cut: Cut,
        known: Option<Arc<Self>>,
        cube: &Cube,
        scan: &Scan,
        progress: &Progress,
    ) -> Result<(Arc<Self>, usize)> {
        let (map, features) = (&scan.map, &scan.model.features);
        let room = |pixels| room_for(pixels, cube, features, scan.settings.memory);
        let (wanted, spare) = match cut {
            Cut::Below(log_p) => (map.count_exactly_below(log_p)?, 0),
            Cut::Percent(percent) => (percentage(map.scored(), percent), map.scored() / SPIKE_ROOM),
        };
        let limit = wanted.saturating_add(spare).min(map.scored());
        let samples = Array2::zeros((0, features.count()));
        let mut found =
            known.unwrap_or(Arc::new(Self { ranked: Vec::new(), are_spikes: Vec::new(), samples }));
        while found.real() < wanted && found.ranked.len() < limit {
            let spikes = found.ranked.len() - found.real();
            let most = room((wanted + spikes).min(limit))?;
            // Each round reads all over the cube, so it takes some pixels to spare.
            let count = (wanted + wanted / 8 + 2 * spikes).min(limit).min(most);
            Arc::make_mut(&mut found).extend_to(count, cube, scan, progress)?;
        }
        let are_spikes = found.are_spikes.iter().copied().take(limit);
        let length = tail_length(map, &found.ranked, are_spikes, wanted)?;
        if length > found.ranked.len() {
            room(length)?;
            Arc::make_mut(&mut found).extend_to(length, cube, scan, progress)?;
        }
        Ok((found, length))
    }

    fn real(&self) -> usize {
        self.are_spikes.iter().filter(|&&is_spike| !is_spike).count()
    }

    /// Whether they are all that a cut takes.
    pub fn reaches(&self, map: &LogPMap, cut: Cut) -> bool {
        match cut {
            Cut::Below(log_p) => map.count_below(log_p) <= self.ranked.len(),
            Cut::Percent(percent) => percentage(map.scored(), percent) <= self.real(),
        }
    }

    fn extend_to(
        &mut self,
        count: usize,
        cube: &Cube,
        scan: &Scan,
        progress: &Progress,
    ) -> Result<()> {
        let tested = self.ranked.len();
        self.ranked = scan.map.rarest(count)?;
        if self.ranked.len() != count {
            return Err(Error::file(
                scan.map.file.image.path(),
                "it has changed. Open the run again.",
            ));
        }
        let numbers: Vec<_> = self.ranked[tested..].iter().map(|&(_, number)| number).collect();
        let (samples, without_hits) = examine(cube, scan, &numbers, progress)?;
        self.samples.append(Axis(0), samples.view())?;
        // A spike is rare only because of a cosmic-ray hit.
        let median = scan.map.quantile(0.5);
        let is_spike = |(&(with, _), without): (&Ranked, f32)| {
            without - with > SPIKE_RECOVERY * (median - with).max(1.0)
        };
        self.are_spikes.extend(self.ranked[tested..].iter().zip(without_hits).map(is_spike));
        Ok(())
    }
}
