//! What a tail needs of a pixel: its sample, and its log p without cosmic-ray hits. Scoring keeps
//! that for the rarest pixels of each tile, so that a large cube need not be read a second time.

use ndarray::{Array2, ArrayView2, Axis};

use super::ranking::Lowest;
use super::{Model, Scan, scoring};
use crate::data::Cube;
use crate::features::{Repaired, Tile, Values};
use crate::job::Progress;
use crate::{Error, Result};

/// Repaired rows that are scored at a time, as values.
pub const RESCORED_VALUES: usize = 1 << 18;
/// Of each tile, this many times the tail's share is kept. A tile that has more is read again.
const KEPT_PER_RARE: f64 = 2.0;

#[derive(Default)]
pub struct Examined {
    /// Each pixel's number, with its place in the other lists.
    places: Vec<(usize, usize)>,
    /// Sample after sample.
    samples: Vec<f32>,
    /// NaN for a pixel with no hit.
    without_hits: Vec<f32>,
}

impl Examined {
    /// The rarest of a tile that has these `log_p`, for a tail of this `share` of all pixels.
    pub fn in_tile(
        (cube, model): (&Cube, &Model),
        (tile, log_p): (Tile, &[f32]),
        values: &mut Values,
        share: f64,
    ) -> Result<Self> {
        let mut lowest = Lowest::new((KEPT_PER_RARE * share * tile.count() as f64).ceil() as usize);
        lowest.consider(0, log_p);
        let pixels: Vec<_> = lowest.finish().into_iter().map(|(_, at)| tile.pixel(at)).collect();
        let (mut samples, mut repaired) = (Vec::new(), Repaired::default());
        for (place, &pixel) in pixels.iter().enumerate() {
            samples.extend(values.rows(&[pixel]));
            if let Some(row) = values.without_hits(cube.extent(), pixel) {
                repaired.places.push(place);
                repaired.values.extend(row);
            }
        }
        let places = pixels.iter().map(|&pixel| cube.extent().index(pixel)).zip(0..).collect();
        Ok(Self { places, samples, without_hits: score_repaired(model, repaired, pixels.len())? })
    }

    pub fn append(&mut self, mut other: Self) {
        let before = self.places.len();
        self.places.extend(other.places.iter().map(|&(number, place)| (number, before + place)));
        self.samples.append(&mut other.samples);
        self.without_hits.append(&mut other.without_hits);
    }

    /// Makes it ready for [`examine`].
    pub fn sorted(mut self) -> Self {
        self.places.sort_unstable();
        self
    }

    fn place_of(&self, number: usize) -> Option<usize> {
        let found = self.places.binary_search_by_key(&number, |&(number, _)| number);
        found.ok().map(|index| self.places[index].1)
    }
}

/// The samples of the pixels with these numbers, and their log p without hits, or NaN.
pub fn examine(
    cube: &Cube,
    scan: &Scan,
    numbers: &[usize],
    progress: &Progress,
) -> Result<(Array2<f32>, Vec<f32>)> {
    let (kept, count) = (&scan.examined, scan.model.features.count());
    let unknown: Vec<_> =
        numbers.iter().copied().filter(|&at| kept.place_of(at).is_none()).collect();
    progress.begin("Sorting the tail", unknown.len())?;
    let (read, repaired) = scan.reader(cube).gather_and_repair(&unknown, progress)?;
    if read.iter().any(|value| !value.is_finite()) {
        return Err(Error::file(&cube.path, "it has changed since the scan. Scan it again."));
    }
    let mut fresh = read.outer_iter().zip(score_repaired(&scan.model, repaired, unknown.len())?);
    let of_kept = |at: usize| (kept.samples[at * count..][..count].into(), kept.without_hits[at]);
    let found =
        numbers.iter().filter_map(|&at| kept.place_of(at).map(of_kept).or_else(|| fresh.next()));
    let (mut samples, mut without_hits) = (Array2::zeros((numbers.len(), count)), Vec::new());
    for (mut row, (sample, without)) in samples.outer_iter_mut().zip(found) {
        row.assign(&sample);
        without_hits.push(without);
    }
    Ok((samples, without_hits))
}

/// For each of `pixels`.
fn score_repaired(
    model: &Model,
    Repaired { places, values }: Repaired,
    pixels: usize,
) -> Result<Vec<f32>> {
    let (count, mut log_p) = (model.features.count(), vec![f32::NAN; pixels]);
    let rows = ArrayView2::from_shape((places.len(), count), &values)?;
    let batches = rows.axis_chunks_iter(Axis(0), RESCORED_VALUES / count);
    let scored = batches.flat_map(|rows| scoring::log_p(model, rows.to_owned()));
    places.into_iter().zip(scored).for_each(|(place, value)| log_p[place] = value);
    Ok(log_p)
}
