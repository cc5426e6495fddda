//! What is known of the rarest pixels: each view's list of them, and their samples.

use std::collections::HashMap;
use std::sync::Arc;

use ndarray::{Array2, ArrayView1, Axis};
use parking_lot::Mutex;

use super::Cut;
use super::picks::{Lack, Picks, percentage};
use crate::data::Cube;
use crate::features::{Cleaning, Features, Flag, Flags, select_rows};
use crate::job::{Memory, Progress};
use crate::rare::scan::Scan;
use crate::rare::scan::pass::{self, Pass};
use crate::rare::scan::shortlists::Shortlists;
use crate::{Error, Result};

/// What a rare pixel takes at most: this many copies of its sample, its whole spectra, and its entries
/// in the lists.
const SAMPLE_COPIES: usize = 5;
const BYTES_BESIDE_A_SAMPLE: usize = 400;
/// What the run's image and quiet Sun take for each pixel of a frame.
const BYTES_PER_IMAGE_PIXEL: usize = 16;
/// A pixel is a spike if taking its hits away brings its log p this share of the way to the median.
const SPIKE_RECOVERY: f32 = 0.75;

#[derive(Clone)]
pub struct Rarest {
    pub lists: Arc<Shortlists>,
    /// The number of each row's pixel.
    pub numbers: Vec<usize>,
    /// Only a model that leaves hits in has any.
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
        let inner = features.extent(cube).pixels() - features.border_pixels(cube);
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
        let rows =
            Vec::from_iter(picks.numbers().into_iter().filter_map(|number| self.row_of(number)));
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
        let mending = match scan.model.cleaning {
            Some(_) => None,
            None => Cleaning::of_hits(cube, &scan.model.features)?,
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
            let is_spike = |with: f32| without - with > SPIKE_RECOVERY * (median - with).max(1.0);
            let is_spike =
                !without.is_nan() && is_spike(scan.map.at(scan.map.extent.pixel(number))?);
            self.rows.insert(number, self.numbers.len());
            self.numbers.push(number);
            self.are_spikes.push(is_spike);
            self.flags.push(flags);
        }
        Ok(self.samples.append(Axis(0), samples.view())?)
    }
}
