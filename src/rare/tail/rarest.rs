//! What is known of the rarest pixels: each view's list of them, and their samples.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use ndarray::{Array2, ArrayView1, Axis};
use parking_lot::Mutex;

use super::Cut;
use super::picks::{Lack, Picks, percentage};
use crate::data::{Cube, Pixel};
use crate::features::{Features, Flag, Flags, find_hits, select_rows};
use crate::job::{Memory, Progress};
use crate::rare::scan::pass::{self, Pass};
use crate::rare::scan::shortlists::Shortlists;
use crate::rare::scan::{Model, Scan};
use crate::{Error, Result};

/// What a rare pixel takes at most: this many copies of its sample, its whole spectra, and its entries
/// in the lists.
const SAMPLE_COPIES: usize = 5;
const BYTES_BESIDE_A_SAMPLE: usize = 400;
/// What the run's image and quiet Sun take for each pixel of a frame.
const BYTES_PER_IMAGE_PIXEL: usize = 16;
/// A pixel is a spike if taking its hits away brings its log p this share of the way to the median.
const SPIKE_RECOVERY: f32 = 0.75;
/// Other exposures share a pixel's rarity if they have this share of its depth, and more than noise has.
const SHARED_DEPTH: f64 = 0.1;
const NOISE_DEPTH: f64 = 2.5;

#[derive(Clone)]
pub struct Rarest {
    pub lists: Arc<Shortlists>,
    /// The number of each row's pixel.
    pub numbers: Vec<usize>,
    /// Whether a hit that is left in is all that makes it rare.
    pub are_spikes: Vec<bool>,
    pub flags: Vec<Flags>,
    pub samples: Array2<f32>,
    rows: HashMap<usize, usize>,
}

impl Cut {
    /// Fails if this is known, before any pixel is scored, to take too much memory.
    pub(crate) fn check_room<Map>(self, cube: &Cube, scan: &Scan<Map>) -> Result<()> {
        let (features, memory) = (&scan.model.features, scan.settings.memory);
        let pixels = cube.extent().frame_pixels();
        let image = format!("an image of {pixels} pixels");
        memory.check(pixels * BYTES_PER_IMAGE_PIXEL, &image, "cut out a part of the field")?;
        let Self::Percent(percent) = self else { return Ok(()) };
        let inner = features.inside_border(cube).count();
        let of_view = percentage(inner.min(scan.reader(cube).pixels()), percent);
        check_room_for((of_view * scan.settings.views.len()).min(inner), cube, features, memory)
    }
}

fn check_room_for(pixels: usize, cube: &Cube, features: &Features, memory: Memory) -> Result<()> {
    let spectra = cube.extent().channels * cube.extent().wavelengths;
    // Two of the sample's copies are gone by the time that the spectra are read and put in order.
    let values = (SAMPLE_COPIES * features.count()).max(3 * features.count() + 2 * spectra);
    let each = 4 * values + BYTES_BESIDE_A_SAMPLE;
    let instead = format!("choose a tail of at most {}", memory.holding_bytes() / each);
    memory.check(pixels * each, &format!("a tail of {pixels} pixels"), &instead)
}

/// Whether it is rare, and the exposures beside it are not. A single raster sees each place only once,
/// so there it may as well be a small event.
fn is_lone(scan: &Scan, pixel @ Pixel { t, y, x }: Pixel) -> Result<bool> {
    if scan.map.extent.frames == 1 {
        return Ok(false);
    }
    let (scale, near) = (scan.scale(), |at: usize| [at.wrapping_sub(1), at + 1]);
    let own = scale.depth(scan.map.at(pixel)?);
    let exposures = near(t).map(|t| [t, x]).into_iter().chain(near(x).map(|x| [t, x]));
    for [t, x] in exposures {
        for y in near(y).into_iter().chain([y]) {
            if scale.depth(scan.map.at(Pixel { t, y, x })?) > NOISE_DEPTH.max(SHARED_DEPTH * own) {
                return Ok(false);
            }
        }
    }
    Ok(own > NOISE_DEPTH)
}

impl Rarest {
    pub fn new(
        lists: Arc<Shortlists>,
        numbers: Vec<usize>,
        are_spikes: Vec<bool>,
        flags: Vec<Flags>,
        samples: Array2<f32>,
    ) -> Self {
        let rows = numbers.iter().copied().zip(0..).collect();
        Self { lists, numbers, are_spikes, flags, samples, rows }
    }

    pub fn of(scan: &Scan) -> Self {
        let samples = Array2::zeros((0, scan.model.features.count()));
        Self::new(Arc::clone(&scan.shortlists), Vec::new(), Vec::new(), Vec::new(), samples)
    }

    pub fn row_of(&self, number: usize) -> Option<usize> {
        self.rows.get(&number).copied()
    }

    pub fn spikes(&self) -> impl Iterator<Item = usize> {
        self.numbers.iter().zip(&self.are_spikes).filter_map(|(&number, &is)| is.then_some(number))
    }

    pub fn sample(&self, number: usize) -> Option<ArrayView1<'_, f32>> {
        Some(self.samples.row(self.row_of(number)?))
    }

    /// What a cut picks. Whatever that needs and this lacks is read.
    pub fn pick(
        known: &mut Arc<Self>,
        cut: Cut,
        cube: &Cube,
        scan: &Scan,
        progress: &Progress,
    ) -> Result<Picks> {
        let (features, memory) = (&scan.model.features, scan.settings.memory);
        loop {
            match Picks::of(cut, scan, known)? {
                Ok(picks) => return Ok(picks),
                Err(Lack::Depth(depth)) => {
                    check_room_for(depth, cube, features, memory)?;
                    Arc::make_mut(known).lists =
                        Arc::new(Pass::new(cube, scan).shortlists(depth, progress)?);
                }
                Err(Lack::Samples(numbers)) => {
                    check_room_for(known.numbers.len() + numbers.len(), cube, features, memory)?;
                    Arc::make_mut(known).read(&numbers, cube, scan, progress)?;
                }
            }
        }
    }

    /// With no more than these picks need.
    pub fn only(&self, picks: &Picks) -> Self {
        let numbers = BTreeSet::from_iter(picks.numbers().into_iter().chain(self.spikes()));
        let rows = Vec::from_iter(numbers.into_iter().filter_map(|number| self.row_of(number)));
        let lists =
            self.lists.iter().map(|(&list, all)| (list, all.shortened(picks.depth_in(list))));
        Self::new(
            Arc::new(lists.collect()),
            rows.iter().map(|&row| self.numbers[row]).collect(),
            rows.iter().map(|&row| self.are_spikes[row]).collect(),
            rows.iter().map(|&row| self.flags[row]).collect(),
            select_rows(&self.samples, &rows),
        )
    }

    pub fn read(
        &mut self,
        numbers: &[usize],
        cube: &Cube,
        scan: &Scan,
        progress: &Progress,
    ) -> Result<()> {
        progress.begin("Sorting the tail", numbers.len())?;
        // A model that leaves hits in is shown each sample without them as well.
        let Model { cleaning, features, .. } = &scan.model;
        let mending = match cleaning {
            Some(_) => None,
            None => find_hits(cube, features)?,
        };
        let reader = scan.reader(cube);
        let reader = if mending.is_some() { reader.cleaned(mending.as_ref()) } else { reader };
        let found = Mutex::new(vec![(Flags::default(), f32::NAN); numbers.len()]);
        let samples = reader.gather_by(numbers, progress, |values, pixels, places| {
            let flags =
                Vec::from_iter(pixels.iter().map(|&pixel| Flags::from_iter(values.faults(pixel))));
            let mut without_hits = vec![f32::NAN; pixels.len()];
            let rows = values.rows(pixels);
            let is_mended = mending.is_some() && flags.iter().any(|flags| flags.has(Flag::Hit));
            if is_mended {
                without_hits = pass::log_p(&scan.model, &rows);
            } else if let Some(rows) =
                cleaning.as_ref().and_then(|it| it.without_oddest(features, &rows))
            {
                without_hits = pass::log_p(&scan.model, &rows);
            }
            let mut found = found.lock();
            places
                .iter()
                .zip(flags.into_iter().zip(without_hits))
                .for_each(|(&at, it)| found[at] = it);
            drop(found);
            if is_mended { values.rows_with_hits(pixels) } else { rows }
        })?;
        if samples.iter().any(|value| !value.is_finite()) {
            return Err(Error::file(&cube.path, "it has changed since the scan. Scan it again."));
        }
        let median = scan.map.quantile(0.5);
        for (&number, (flags, without)) in numbers.iter().zip(found.into_inner()) {
            let pixel = scan.map.extent.pixel(number);
            let with = scan.map.at(pixel)?;
            let is_spike = without - with > SPIKE_RECOVERY * (median - with).max(1.0)
                && (mending.is_some() || is_lone(scan, pixel)?);
            self.rows.insert(number, self.numbers.len());
            self.numbers.push(number);
            self.are_spikes.push(is_spike);
            self.flags.push(flags);
        }
        Ok(self.samples.append(Axis(0), samples.view())?)
    }
}
