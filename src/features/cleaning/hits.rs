//! Particle hits. One is sharper on the detector than the optics allow, and far sharper than anything
//! near it in the exposures before and after. So a hit on a line is found, and what its neighbours
//! share is left alone, as is all of a lone image. A value that drops out in the same way counts too.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Margin;
use crate::Result;
use crate::data::saturation::{at_least, lower_bound};
use crate::data::{Cube, Extent, Pixel};
use crate::features::voxels::{
    CHANNEL, T, Voxel, Voxels, WAVELENGTH, X, Y, moved, widened, within,
};
use crate::features::{known_mean, quantile};

/// With this many wavelengths, the detector's axes are wavelength and slit. With fewer, they are y and x.
pub const SPECTRUM: usize = 9;
/// A hit is this many times as sharp as its place in the other exposures, and as the values round that
/// place but for the sharpest few, which may be another hit's.
const OVER_SAME_PLACE: f32 = 4.0;
const OVER_NEIGHBOURS: f32 = 5.0;
const ANOTHER_HIT: usize = 3;
const LEAST_NEIGHBOURS: usize = 6;
/// And this many times as sharp as is usual.
const OVER_USUAL: f32 = 8.0;
/// A Gaussian of σ = 1 pixel has more than these shares of its height on both sides, and on either.
const SHOULDERS: f32 = 0.55;
const LOWER_SHOULDER: f32 = 0.25;
/// The level that a hit stands on is this far from it, and a track is followed this far.
const FOOT: isize = 3;
const TRACK: isize = 4;
const GAUGED_PLACES: usize = 48;
/// So many voxels are tried at once.
const RUN: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hits {
    /// The least sharpness of one, for each channel.
    floors: Vec<f32>,
    /// Each channel's median spectrum, whose own lines are no hits.
    usual: Vec<Vec<f32>>,
    /// Whether the rest of a spectrum is to fill the place. If not, the neighbours do.
    pub leaves_gaps: bool,
    /// Another Stokes parameter is made of the same exposures, and confirms nothing.
    has_stokes: bool,
}

struct Detector<'a> {
    voxels: &'a Voxels,
    is_spectral: bool,
    usual: &'a [Vec<f32>],
}

pub(super) fn margin(cube: &Cube) -> Margin {
    match cube.extent().wavelengths {
        SPECTRUM.. => {
            Margin { pixels: [1, 2, 1], wavelengths: (2 * TRACK + 2) as usize, all_channels: false }
        }
        count => Margin { pixels: [1, 6, 6], wavelengths: count, all_channels: !cube.has_stokes() },
    }
}

impl Hits {
    /// `None` if there are no other exposures to go by.
    pub fn gauge(
        cube: &Cube,
        wavelengths: Range<usize>,
        leaves_gaps: bool,
    ) -> Result<Option<Self>> {
        let extent = cube.extent();
        let is_spectral = extent.wavelengths >= SPECTRUM;
        if extent.frames == 1 && (!is_spectral || extent.width == 1) {
            return Ok(None);
        }
        let wavelengths = widened(&wavelengths, margin(cube).wavelengths, extent.wavelengths);
        let read = |place: usize| {
            let Pixel { t, y, x } = extent.pixel(extent.scattered(place, 0.3));
            let near =
                |at: usize, length| widened(&(at..at + 1), if is_spectral { 1 } else { 4 }, length);
            let (y, x) = (near(y, extent.height), near(x, extent.width));
            Voxels::read(cube, [t..t + 1, 0..extent.channels, wavelengths.clone(), y, x])
        };
        let places = (0..GAUGED_PLACES).map(read).collect::<Result<Vec<_>>>()?;
        let usual = Vec::from_iter((0..extent.channels).filter(|_| is_spectral).map(|channel| {
            Vec::from_iter((0..wavelengths.end).map(|at| median_at(&places, channel, at)))
        }));
        let mut sizes = vec![Vec::new(); extent.channels];
        for voxels in &places {
            let detector = Detector { voxels, is_spectral, usual: &usual };
            for voxel in within(voxels.held.clone()) {
                let size = detector.sharpness(voxel).abs();
                sizes[voxel[CHANNEL] as usize].extend((size > 0.0).then_some(size));
            }
        }
        let floor = |sizes: Vec<f32>| {
            (OVER_USUAL * quantile(sizes.into_iter(), 0.5)).clamp(0.0, f32::MAX).max(0.0)
        };
        let floors = sizes.into_iter().map(floor).collect();
        Ok(Some(Self { floors, usual, leaves_gaps, has_stokes: cube.has_stokes() }))
    }

    /// Of these frames. Returns the values that it changed, as they were.
    pub fn take_out(
        &self,
        voxels: &mut Voxels,
        frames: Range<usize>,
        extent: Extent,
    ) -> BTreeMap<Voxel, f32> {
        let is_spectral = extent.wavelengths >= SPECTRUM;
        let detector = Detector { voxels, is_spectral, usual: &self.usual };
        let mut changes = BTreeMap::new();
        self.each_sharp(&detector, frames, |voxel| {
            let Some(side) = detector.side_of_hit(voxel, !self.has_stokes) else { return };
            let track = detector.track(voxel, side);
            // Half of a spectrum must be left, to fill the rest in from.
            let has_room = !is_spectral || 2 * (track.len() + 2) <= extent.wavelengths;
            for struck in track {
                if detector.is_spectral && !self.leaves_gaps {
                    let along =
                        (-TRACK..=TRACK).map(|by| detector.get(moved(struck, WAVELENGTH, by)));
                    changes.insert(struck, quantile(along, 0.5) + detector.usual_at(struck));
                    continue;
                }
                let goes = |&near: &Voxel| {
                    (has_room || near[WAVELENGTH] == struck[WAVELENGTH])
                        && !detector.get(near).is_nan()
                };
                for near in detector.spread(struck).filter(goes) {
                    let mended =
                        if self.leaves_gaps { f32::NAN } else { detector.in_other_frames(near) };
                    changes.insert(near, mended);
                }
            }
        });
        changes.iter_mut().for_each(|(&voxel, value)| std::mem::swap(value, voxels.at_mut(voxel)));
        changes
    }

    /// A quick pass in the file's order, for the few voxels that may be above their floor.
    fn each_sharp(&self, detector: &Detector, frames: Range<usize>, mut take: impl FnMut(Voxel)) {
        let Voxels { held, values, strides, .. } = detector.voxels;
        let long = [WAVELENGTH, Y, X].into_iter().filter(|&axis| held[axis].len() > 1);
        let Some(fastest) = long.min_by_key(|&axis| strides[axis].abs()) else { return };
        let (mut starts, axes) = (held.clone(), detector.axes());
        (starts[T], starts[fastest].end) = (frames, held[fastest].start + 1);
        let length = held[fastest].len();
        // At an end of the wavelengths, the one neighbour counts twice.
        let Range { start: first, end } = held[WAVELENGTH];
        let beside =
            |at: usize| [if at > first { -1 } else { 1 }, if at + 1 < end { 1 } else { -1 }];
        let bends_of = |usual: &Vec<f32>| {
            let at = |at: usize, by: isize| {
                usual.get(at.wrapping_add_signed(by)).copied().unwrap_or_default()
            };
            Vec::from_iter((first..end).map(|own| {
                at(own, 0) - 0.5 * beside(own).map(|by| at(own, by)).iter().sum::<f32>()
            }))
        };
        let (bends, mut level) =
            (Vec::from_iter(self.usual.iter().map(bends_of)), vec![0.0; length]);
        for start in within(starts) {
            let floor = self.floors.get(start[CHANNEL] as usize).copied().unwrap_or(f32::MAX);
            let (wavelength, origin) = (start[WAVELENGTH] as usize, detector.voxels.offset(start));
            let bends = match bends.get(start[CHANNEL] as usize) {
                Some(bends) if fastest == WAVELENGTH => bends,
                bends => {
                    level.fill(bends.map_or(0.0, |bends| bends[wavelength - first]));
                    &level
                }
            };
            let quickly = |steps: Range<usize>, beside: [isize; 4]| {
                let line = |by: isize| {
                    &values[(origin + by + steps.start as isize * strides[fastest]) as usize..]
                        [..steps.len()]
                };
                let (own, [a, b, c, d], bends) = (line(0), beside.map(line), &bends[steps.clone()]);
                (0..own.len()).fold(true, |all, at| {
                    all & ((own[at] - 0.25 * (a[at] + b[at] + c[at] + d[at]) - bends[at]).abs()
                        < 0.99 * floor)
                })
            };
            let are_smooth = |steps: Range<usize>| match axes {
                _ if strides[fastest] != 1 && steps.len() > 1 => false,
                [_] => {
                    let own = wavelength + if fastest == WAVELENGTH { steps.start } else { 0 };
                    let [a, b] = beside(own).map(|by| by * strides[WAVELENGTH]);
                    end - first > 1 && quickly(steps, [a, b, a, b])
                }
                _ => {
                    let has_neighbours = |step: usize| {
                        let voxel = moved(start, fastest, step as isize);
                        [-1, 1]
                            .iter()
                            .all(|&by| detector.voxels.holds(moved(moved(voxel, Y, by), X, by)))
                    };
                    let beside = [-strides[Y], strides[Y], -strides[X], strides[X]];
                    has_neighbours(steps.start) && quickly(steps, beside)
                }
            };
            let inner = (1..length - 1).step_by(RUN).map(|at| at..(at + RUN).min(length - 1));
            let runs =
                std::iter::once(0..1).chain(inner).chain(std::iter::once(length - 1..length));
            for step in runs.filter(|run| !are_smooth(run.clone())).flatten() {
                let is_missing =
                    at_least(values[(origin + step as isize * strides[fastest]) as usize]).is_nan();
                let voxel = moved(start, fastest, step as isize);
                if !is_missing
                    && !are_smooth(step..step + 1)
                    && detector.sharpness(voxel).abs() > floor
                {
                    take(voxel);
                }
            }
        }
    }
}

/// Of one plane; 0 if nothing is known of it.
fn median_at(places: &[Voxels], channel: usize, wavelength: usize) -> f32 {
    let plane = [
        0..usize::MAX,
        channel..channel + 1,
        wavelength..wavelength + 1,
        0..usize::MAX,
        0..usize::MAX,
    ];
    let of_place =
        |place| within(Voxels::clipped(place, plane.clone())).map(move |at| place.get(at));
    Some(quantile(places.iter().flat_map(of_place), 0.5)).filter(|it| it.is_finite()).unwrap_or(0.0)
}

impl Detector<'_> {
    fn usual_at(&self, voxel: Voxel) -> f32 {
        let spectrum = self.usual.get(voxel[CHANNEL] as usize);
        spectrum.and_then(|it| it.get(voxel[WAVELENGTH] as usize)).copied().unwrap_or_default()
    }

    fn get(&self, voxel: Voxel) -> f32 {
        at_least(self.voxels.get(voxel)) - self.usual_at(voxel)
    }

    /// Those along which nothing solar changes in one step. Along a slit, the sampling may be coarser.
    fn axes(&self) -> &'static [usize] {
        if self.is_spectral { &[WAVELENGTH] } else { &[Y, X] }
    }

    /// Three by three on the detector.
    fn around(&self, voxel: Voxel) -> impl Iterator<Item = Voxel> + use<> {
        let across = if self.is_spectral { WAVELENGTH } else { X };
        [0, -1, 1]
            .into_iter()
            .flat_map(move |dy| [0, -1, 1].map(|by| moved(moved(voxel, Y, dy), across, by)))
    }

    /// Resampling spreads a hit to the pixels round it, and in an image it rings one further.
    fn spread(&self, voxel: Voxel) -> impl Iterator<Item = Voxel> + use<> {
        let further = [(Y, -2), (Y, 2), (X, -2), (X, 2)].map(|(axis, by)| moved(voxel, axis, by));
        self.around(voxel).chain(further.into_iter().take(if self.is_spectral { 0 } else { 4 }))
    }

    /// Above the mean of the values beside it.
    fn sharpness(&self, voxel: Voxel) -> f32 {
        let beside =
            self.axes().iter().flat_map(|&axis| [-1, 1].map(|by| self.get(moved(voxel, axis, by))));
        self.get(voxel) - known_mean(beside)
    }

    fn in_other_frames(&self, voxel: Voxel) -> f32 {
        known_mean([-1, 1].into_iter().map(|by| self.get(moved(voxel, T, by))))
    }

    /// Whether it is far sharper than the other exposures are, or `share` of that. `None` if they
    /// don't show its place.
    fn stands_out(&self, voxel: Voxel, share: f32) -> Option<bool> {
        let exposures = &[T, X][..if self.is_spectral { 2 } else { 1 }];
        let others =
            |at| exposures.iter().flat_map(move |&axis| [-1, 1].map(|by| moved(at, axis, by)));
        let own = self.sharpness(voxel) / share;
        if others(voxel).any(|other| OVER_SAME_PLACE * self.sharpness(other) / own >= 1.0) {
            return Some(false);
        }
        let (mut known, mut sharp) = (0, 0);
        for other in self.around(voxel).flat_map(others) {
            let theirs = self.sharpness(other).abs();
            (known, sharp) = (
                known + usize::from(!theirs.is_nan()),
                sharp + usize::from(OVER_NEIGHBOURS * theirs >= own.abs()),
            );
            // Saturation hides whatever was there.
            if sharp > ANOTHER_HIT || lower_bound(self.voxels.get(other)).is_some() {
                return Some(false);
            }
        }
        (known >= LEAST_NEIGHBOURS).then_some(6 * sharp <= known)
    }

    /// A short exposure is noisier than those beside it, and a bright spectrum is rougher. So it is
    /// held against its own exposure too.
    fn stands_out_of_its_own(&self, voxel: Voxel) -> bool {
        let ring = match self.is_spectral {
            true => [-TRACK, -FOOT, FOOT, TRACK].map(|by| moved(voxel, WAVELENGTH, by)),
            false => [[-1, -1], [-1, 1], [1, -1], [1, 1]]
                .map(|[dy, dx]| moved(moved(voxel, Y, dy * FOOT), X, dx * FOOT)),
        };
        let round = quantile(ring.into_iter().map(|at| self.sharpness(at).abs()), 0.3);
        // A narrow emission line that has grown is as sharp as a hit.
        let usual = |by| self.usual_at(moved(voxel, WAVELENGTH, by));
        let (own, line) = (self.sharpness(voxel), usual(0) - 0.5 * (usual(-1) + usual(1)));
        let is_line = usual(0) > 2.0 * usual(-FOOT).max(usual(FOOT));
        own.abs() > OVER_USUAL * round && !(is_line && OVER_SAME_PLACE * line >= own.abs())
    }

    /// The heights of the voxels along an axis, over the level that this one stands on.
    fn heights(&self, voxel: Voxel, axis: usize, side: f32) -> impl Fn(isize) -> f32 {
        let value = move |by| {
            let at = moved(voxel, axis, by);
            let scene = if self.is_spectral { f32::NAN } else { self.in_other_frames(at) };
            side * (self.get(at) - if scene.is_nan() { 0.0 } else { scene })
        };
        let level = value(-FOOT).min(value(FOOT));
        move |by| value(by) - level
    }

    /// 1 for a hit, and −1 for a value that dropped out.
    fn side_of_hit(&self, voxel: Voxel, may_be_confirmed: bool) -> Option<f32> {
        let side = self.sharpness(voxel).signum();
        let is_narrow = |&axis: &usize| {
            let height = self.heights(voxel, axis, side);
            let (own, [a, b]) = (height(0), [-1, 1].map(&height));
            let ends_a_track =
                a.min(b) < LOWER_SHOULDER * own && (1.0 - LOWER_SHOULDER) * a.max(b) < own;
            own > 0.5 * self.sharpness(voxel).abs()
                && (known_mean([a, b].into_iter()) < SHOULDERS * own || ends_a_track)
        };
        // A particle strikes one exposure, so another channel of the same moment doesn't show it.
        let is_confirmed = || {
            let mut planes = self.voxels.held.clone();
            [T, Y, X]
                .into_iter()
                .for_each(|axis| planes[axis] = voxel[axis] as usize..voxel[axis] as usize + 1);
            let shows = |other| {
                side * self.sharpness(other) > 0.0 && self.stands_out(other, 0.5) == Some(true)
            };
            within(planes).any(|other| other != voxel && shows(other))
        };
        let is_hit = match self.stands_out(voxel, 1.0) {
            Some(stands_out) => stands_out && self.axes().iter().any(is_narrow),
            None => !self.is_spectral && self.axes().iter().all(is_narrow),
        };
        let is_lone = || self.is_spectral || !may_be_confirmed || !is_confirmed();
        (is_hit && self.stands_out_of_its_own(voxel) && is_lone()).then_some(side)
    }

    /// The middle of a track along the wavelengths is not sharp, so it is followed from its ends.
    fn track(&self, voxel: Voxel, side: f32) -> Vec<Voxel> {
        let (height, mut track) = (self.heights(voxel, WAVELENGTH, side), vec![voxel]);
        for way in [-1, 1].into_iter().filter(|_| self.is_spectral) {
            let steps =
                (1..=TRACK).map(|step| way * step).take_while(|&by| height(by) > 0.5 * height(0));
            track.extend(steps.map(|by| moved(voxel, WAVELENGTH, by)));
        }
        track
    }
}
