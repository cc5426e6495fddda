//! Rows, columns and exposures that stand out from their neighbours all along their length. The Sun
//! does that nowhere: a warm pixel of a spectrograph does, and dust on its slit, and a bad exposure.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::hits::SPECTRUM;
use crate::Result;
use crate::data::saturation::scaled;
use crate::data::{Extent, Pixel};
use crate::features::voxels::{Voxel, Voxels};
use crate::features::{Plane, Tile, known_mean, quantile};
use crate::rank::value_at;

/// Lines are compared at this many places, in a few bands, and with fewer are not judged.
const PLACES: [usize; 2] = [64, 256];
const LEAST_PLACES: usize = 32;
const BANDS: usize = 4;
const LEAST_LINES: usize = 8;
/// The values that are held at a time, and those that are compared in all unless that takes too few places.
const HELD_VALUES: usize = 1 << 21;
const COMPARED_VALUES: usize = 1 << 22;
/// A series of rasters has each of its exposures judged if it has no more values than this.
const SMALL_SERIES_VALUES: usize = 1 << 25;
/// A stripe is this many standard errors out, and this many times as far as its neighbours are.
const LEAST_ERRORS: f32 = 6.0;
const OVER_NEIGHBOURS: f32 = 4.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stripe {
    /// The t, y and x that it has; along the others it runs.
    at: [Option<usize>; 3],
    /// A plane's values are multiplied by the first number, and the second is added. A factor of 0
    /// sets them aside.
    corrections: Vec<(Plane, [f32; 2])>,
}

/// The lines across one axis, in these frames.
pub struct Family {
    axis: usize,
    frames: Range<usize>,
}

/// How one line of one plane compares with its neighbours.
#[derive(Clone, Copy)]
struct Offset {
    excess: f32,
    level: f32,
    stands_out: bool,
}

/// From one line to the next.
#[derive(Clone, Copy)]
struct Step {
    rise: f32,
    error: f32,
}

pub fn families(extent: Extent) -> Vec<Family> {
    let all = |axis| Family { axis, frames: 0..extent.frames };
    let has_exposures = extent.wavelengths >= SPECTRUM && extent.values() <= SMALL_SERIES_VALUES;
    let columns = match has_exposures {
        true => (0..extent.frames).map(|t| Family { axis: 2, frames: t..t + 1 }).collect(),
        false => vec![all(2)],
    };
    [all(0), all(1)].into_iter().chain(columns).collect()
}

/// `gather` gives the values of some of the planes at the pixels with these numbers.
pub fn find(
    extent: Extent,
    planes: &[Plane],
    family: &Family,
    gather: impl Fn(&[Plane], &[usize]) -> Result<Array2<f32>>,
) -> Result<Vec<Stripe>> {
    let area = Tile::whole(extent).with_range(0, family.frames.clone());
    let lines = area.shape[family.axis];
    let wanted = (COMPARED_VALUES / (lines * planes.len())).clamp(PLACES[0], PLACES[1]);
    let others = [0, 1, 2].into_iter().filter(|&axis| axis != family.axis).collect::<Vec<_>>();
    let bands = bands([0, 1].map(|at| area.ranges()[others[at]].clone()), wanted);
    let places: usize = bands.iter().map(Vec::len).sum();
    if lines < LEAST_LINES || places < LEAST_PLACES || lines * places > HELD_VALUES {
        return Ok(Vec::new());
    }
    let number = |line: usize, [a, b]: [usize; 2]| {
        let mut at = [line + area.first[family.axis]; 3];
        (at[others[0]], at[others[1]]) = (a, b);
        extent.index(Pixel { t: at[0], y: at[1], x: at[2] })
    };
    let mut offsets = Vec::new();
    for group in planes.chunks(HELD_VALUES / (lines * places)) {
        let (mut table, mut first) = (Array2::zeros((group.len(), lines * places)), 0);
        // Band by band, so that nothing between them is read.
        for band in &bands {
            let numbers =
                (0..lines).flat_map(|line| band.iter().map(move |&place| number(line, place)));
            let rows = gather(group, &Vec::from_iter(numbers))?;
            for (line, rows) in rows.axis_chunks_iter(Axis(0), band.len()).enumerate() {
                let at = line * places + first;
                table.slice_mut(s![.., at..at + band.len()]).assign(&rows.t());
            }
            first += band.len();
        }
        let of_plane = table.as_slice().expect("it is new").par_chunks(lines * places);
        offsets.par_extend(of_plane.map(|values| offsets_of(values, places)));
    }
    let offsets =
        Array2::from_shape_fn((lines, planes.len()), |(line, plane)| offsets[plane][line]);
    // Along a slit that stares, a steady bright point is a row too.
    let may_be_broad = family.axis != 1 || extent.width >= LEAST_PLACES;
    Ok(stripes(offsets.view(), planes, may_be_broad)
        .map(|(line, corrections)| {
            let mut at =
                [(family.frames.len() < extent.frames).then_some(family.frames.start), None, None];
            at[family.axis] = Some(line);
            Stripe { at, corrections }
        })
        .collect())
}

/// About `wanted` places on two axes, in bands across the first.
fn bands([slow, fast]: [Range<usize>; 2], wanted: usize) -> Vec<Vec<[usize; 2]>> {
    let count = BANDS.min(slow.len());
    let along = wanted.div_ceil(count).min(fast.len());
    let thickness = wanted.div_ceil(count * along).min(slow.len() / count);
    let band = |band: usize| {
        let first = slow.start + (slow.len() * (2 * band + 1) / count - thickness) / 2;
        let across = |a| {
            (0..along).map(move |at| {
                [a, fast.start + (fast.end - fast.start) * (2 * at + 1) / (2 * along)]
            })
        };
        (first..first + thickness).flat_map(across).collect()
    };
    (0..count).map(band).collect()
}

/// `values` are one plane's, line after line.
fn offsets_of(values: &[f32], places: usize) -> Vec<Offset> {
    let lines: Vec<_> = values.chunks(places).collect();
    let steps: Vec<_> = lines.windows(2).map(|pair| step(pair[0], pair[1])).collect();
    let measure = |line: usize| {
        let step = |by: isize| line.checked_add_signed(by).and_then(|at| steps.get(at));
        let rise = |by| step(by).map_or(f32::NAN, |step| step.rise);
        let mut others = vec![-rise(-2) - rise(-1), -rise(-1), rise(0), rise(0) + rise(1)];
        others.retain(|other| !other.is_nan());
        others.sort_by(f32::total_cmp);
        let middle = others.len().checked_sub(2).map_or(f32::NAN, |_| {
            (others[others.len() / 2] + others[(others.len() - 1) / 2]) / 2.0
        });
        // One neighbour of four may share it, since resampling spreads a row over two.
        let unrest = quantile(others.iter().map(|other| (other - middle).abs()), 0.75);
        let error = known_mean([-1, 0].into_iter().filter_map(step).map(|step| step.error));
        [-middle, unrest, error]
    };
    let measures: Vec<_> = (0..lines.len()).map(measure).collect();
    let scatter = 1.48 * quantile(measures.iter().map(|[excess, ..]| excess.abs()), 0.5);
    let offset = |([excess, unrest, error], line): ([f32; 3], &[f32])| {
        let stands_out =
            excess.abs() > (LEAST_ERRORS * scatter.max(error)).max(OVER_NEIGHBOURS * unrest);
        Offset { excess, level: known_mean(line.iter().copied()), stands_out }
    };
    measures.into_iter().zip(lines).map(offset).collect()
}

/// The mean of the middle half of the differences, which an event on either line doesn't move.
fn step(from: &[f32], to: &[f32]) -> Step {
    let mut rises: Vec<_> =
        from.iter().zip(to).map(|(a, b)| b - a).filter(|it| !it.is_nan()).collect();
    let (count, quarter) = (rises.len(), rises.len() / 4);
    if count < LEAST_PLACES / 2 {
        return Step { rise: f32::NAN, error: f32::NAN };
    }
    let low = value_at(&mut rises, quarter).unwrap_or_default();
    let high = value_at(&mut rises[quarter..], count - 2 * quarter - 1).unwrap_or_default();
    let rise = known_mean(rises[quarter..count - quarter].iter().copied());
    Step { rise, error: (high - low) / (count as f32).sqrt() }
}

/// A fault of a few single wavelengths is a warm pixel, and adds counts. One of a whole spectrum or
/// image changed the light that came in, and is a gain wherever there is light to speak of.
fn stripes(
    offsets: ArrayView2<Offset>,
    planes: &[Plane],
    may_be_broad: bool,
) -> impl Iterator<Item = (usize, Vec<(Plane, [f32; 2])>)> {
    let of_line = move |line: usize| {
        let offsets = offsets.row(line);
        let out = Vec::from_iter((0..planes.len()).filter(|&plane| offsets[plane].stands_out));
        let is_single = |&&plane: &&usize| {
            let beside = |by| plane.checked_add_signed(by).and_then(|at| offsets.get(at));
            let beside =
                [-2, 2].into_iter().filter_map(beside).map(|it| it.excess / offsets[plane].excess);
            planes.len() >= SPECTRUM && known_mean(beside) < 1.0 / OVER_NEIGHBOURS
        };
        let singles = Vec::from_iter(out.iter().filter(is_single).copied());
        let is_broad = 4 * out.len() > planes.len() || out.len() > singles.len() + 2;
        // Half the light lost, or as much again added, leaves a noise that no correction mends.
        let is_far = |&&plane: &&usize| {
            let Offset { excess, level, .. } = offsets[plane];
            !(0.5..2.0).contains(&(level / (level - excess)))
        };
        let is_spoilt = 2 * out.iter().filter(is_far).count() > planes.len();
        let broad =
            |(&plane, &Offset { excess, level, .. }): (&Plane, &Offset)| match level - excess {
                _ if is_spoilt => Some((plane, [0.0; 2])),
                _ if excess.is_nan() => None,
                usual if usual > 0.0 && level > 0.0 && excess < usual => {
                    Some((plane, [usual / level, 0.0]))
                }
                _ => Some((plane, [1.0, -excess])),
            };
        let corrections: Vec<_> = match is_broad {
            true => planes.iter().zip(offsets).filter(|_| may_be_broad).filter_map(broad).collect(),
            false => {
                singles.into_iter().map(|at| (planes[at], [1.0, -offsets[at].excess])).collect()
            }
        };
        (!corrections.is_empty()).then_some((line, corrections))
    };
    Vec::from_iter((0..offsets.nrows()).filter_map(of_line)).into_iter()
}

impl Stripe {
    /// `reach` is along t, y and x.
    pub fn is_near(&self, Pixel { t, y, x }: Pixel, reach: [usize; 3]) -> bool {
        (0..3).all(|axis| {
            self.at[axis].is_none_or(|own| own.abs_diff([t, y, x][axis]) <= reach[axis])
        })
    }

    pub fn changes(&self, voxel: Voxel) -> bool {
        let [t, channel, wavelength, y, x] = voxel.map(|index| index as usize);
        let is_its_plane = |(plane, _): &(Plane, _)| *plane == Plane { channel, wavelength };
        self.is_near(Pixel { t, y, x }, [0; 3]) && self.corrections.iter().any(is_its_plane)
    }

    pub fn correct(&self, voxels: &mut Voxels) {
        let [t, y, x] = self.at.map(|at| at.map_or(0..usize::MAX, |at| at..at.saturating_add(1)));
        for &(Plane { channel, wavelength }, [gain, offset]) in &self.corrections {
            let [channel, wavelength] = [channel, wavelength].map(|at| at..at.saturating_add(1));
            let ranges = [t.clone(), channel, wavelength, y.clone(), x.clone()];
            voxels.change(ranges, |_, value| match value {
                _ if gain == 0.0 => f32::NAN,
                _ if value.is_nan() => scaled(value, gain),
                _ => value * gain + offset,
            });
        }
    }

    pub fn kind(&self) -> &'static str {
        match self.at {
            [_, Some(_), _] => "row",
            [_, _, Some(_)] => "column",
            _ => "frame",
        }
    }

    /// Such as `x 12, t 3`.
    pub fn place(&self) -> String {
        let named = ["t", "y", "x"].into_iter().zip(self.at).rev();
        Vec::from_iter(named.filter_map(|(name, at)| Some(format!("{name} {}", at?)))).join(", ")
    }
}
