//! A cube to rows of numbers: one row per pixel, one column per feature. Rows are made tile by
//! tile and never stored.

mod adaptation;
mod area;
mod cleaning;
mod faults;
mod histories;
mod kind;
mod planted;
mod power;
mod reader;
mod sample;
mod selection;
mod smoothing;
mod tiles;
mod values;
mod voxels;

use std::collections::BTreeSet;
use std::ops::Range;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

pub use self::adaptation::Adaptation;
pub use self::area::{Area, Mask};
pub use self::cleaning::{Cleaning, Flag, Flags};
pub use self::faults::{find_faults, find_hits};
pub use self::histories::read_histories;
pub use self::kind::{Periods, SampleKind};
pub use self::planted::Planted;
pub use self::power::Frequencies;
pub use self::reader::Reader;
pub use self::sample::Sample;
pub use self::selection::{Normalisation, Selection, Stokes, brightest_wavelength};
pub use self::smoothing::Block;
pub use self::tiles::{Tile, Tiles};
pub use self::values::Values;
use crate::Result;
use crate::data::{Cube, Extent, WavelengthRange, Wavelengths};
use crate::job::Progress;
pub use crate::rank::quantile;

/// One or two values have no shape to speak of, and are never normalised.
pub const MIN_SHAPE_VALUES: usize = 3;

/// One image of a frame, as indices into the cube.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plane {
    pub channel: usize,
    pub wavelength: usize,
}

/// What makes up a pixel's row: for each plane, for each pixel of the patch (by y, then x), the
/// frames of the window or the frequencies.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Features {
    pub planes: Vec<Plane>,
    /// Side of the patch and length of the window, both odd; 1 for none.
    pub patch: usize,
    pub window: usize,
    /// With it, a row describes a whole light curve, and the map has one frame.
    pub power: Option<Frequencies>,
    pub normalisation: Normalisation,
}

impl Features {
    /// Each of these channels at each of these wavelengths, at the pixel itself.
    pub fn spectrum(channels: impl IntoIterator<Item = usize>, wavelengths: &[usize]) -> Self {
        let of_channel =
            |channel| wavelengths.iter().map(move |&wavelength| Plane { channel, wavelength });
        let planes = channels.into_iter().flat_map(of_channel).collect();
        Self { planes, patch: 1, window: 1, power: None, normalisation: Normalisation::Raw }
    }

    /// Every wavelength of these channels.
    pub fn whole_spectra(cube: &Cube, channels: Range<usize>) -> Self {
        Self::spectrum(channels, &Vec::from_iter(0..cube.extent().wavelengths))
    }

    /// Every channel at every wavelength.
    pub fn all(cube: &Cube) -> Self {
        Self::whole_spectra(cube, 0..cube.extent().channels)
    }

    /// The same planes, as they are at the pixel itself.
    pub fn of_pixel_alone(&self) -> Self {
        Self { planes: self.planes.clone(), ..Self::spectrum([], &[]) }
    }

    pub fn count(&self) -> usize {
        self.planes.len() * self.per_plane()
    }

    pub fn per_plane(&self) -> usize {
        self.patch * self.patch * self.steps()
    }

    /// Frames or frequencies at each pixel of each plane.
    pub fn steps(&self) -> usize {
        self.power.as_ref().map_or(self.window, |power| power.bins.len())
    }

    /// Whether a row is just the pixel's own values.
    pub fn is_spectrum(&self) -> bool {
        self.per_plane() == 1 && self.power.is_none()
    }

    /// The channels that are used, ascending.
    pub fn channels(&self) -> Vec<usize> {
        BTreeSet::from_iter(self.planes.iter().map(|plane| plane.channel)).into_iter().collect()
    }

    /// The same of the wavelengths.
    pub fn wavelengths(&self) -> Vec<usize> {
        BTreeSet::from_iter(self.planes.iter().map(|plane| plane.wavelength)).into_iter().collect()
    }

    /// What spectra are normalised by: these if they are a spectrum, and else the first channel.
    pub fn sizing(&self, cube: &Cube) -> Self {
        if self.is_spectrum() { self.clone() } else { Self::whole_spectra(cube, 0..1) }
    }

    /// The grid of the map: the cube's own, with one frame for power spectra.
    pub fn extent(&self, cube: &Cube) -> Extent {
        self.on_grid_of(cube.extent())
    }

    pub fn on_grid_of(&self, extent: Extent) -> Extent {
        Extent { frames: if self.power.is_some() { 1 } else { extent.frames }, ..extent }
    }

    /// The pixels of the map that are far enough from its edges for a whole patch or window.
    pub fn inside_border(&self, cube: &Cube) -> Tile {
        let (whole, sizes) =
            (Tile::whole(self.extent(cube)), [self.window, self.patch, self.patch]);
        Tile {
            first: sizes.map(|size| size / 2),
            shape: [0, 1, 2].map(|axis| (whole.shape[axis] + 1).saturating_sub(sizes[axis])),
        }
    }

    /// A column in words, such as `6301.491 Å` or `1600 Å, frame +2`.
    pub fn column_name(&self, cube: &Cube, column: usize) -> String {
        let (place, step) = (column % self.per_plane() / self.steps(), column % self.steps());
        let offset = |index: usize, length: usize| index as isize - (length / 2) as isize;
        let mut parts = vec![self.plane_name(cube, column / self.per_plane())];
        if self.patch > 1 {
            let [x, y] =
                [place % self.patch, place / self.patch].map(|index| offset(index, self.patch));
            parts.push(format!("x {x:+}, y {y:+}"));
        }
        match &self.power {
            Some(power) => parts.push(format!("period {}", power.period_text(step))),
            None if self.window > 1 => parts.push(format!("frame {:+}", offset(step, self.window))),
            None => {}
        }
        parts.join(", ")
    }

    pub fn plane_name(&self, cube: &Cube, index: usize) -> String {
        let (Plane { channel, wavelength }, extent) = (self.planes[index], cube.extent());
        match (extent.channels > 1, extent.wavelengths > 1) {
            (true, true) => {
                format!("{} {}", cube.channel_name(channel), cube.wavelengths.label(wavelength))
            }
            (true, false) => cube.channel_name(channel),
            (false, true) => cube.wavelengths.label(wavelength),
            (false, false) => "intensity".to_owned(),
        }
    }

    /// From its first wavelength to its last, if it has enough of them to show a line.
    pub fn range(&self, cube: &Cube) -> Option<WavelengthRange> {
        let values =
            Vec::from_iter(self.wavelengths().iter().map(|&at| cube.wavelengths.values[at]));
        let shows_line = values.len() >= MIN_SHAPE_VALUES;
        shows_line.then(|| WavelengthRange(Wavelengths::angstrom(values).span().into()))
    }

    /// What a pixel's (channel, wavelength) values are divided by to normalise them.
    pub fn size_of(&self, spectra: ArrayView2<f32>) -> f32 {
        size(self.planes.iter().map(|plane| spectra[(plane.channel, plane.wavelength)]))
    }

    /// How many of the cube's values go into a row.
    fn inputs(&self, cube: &Cube) -> usize {
        let frames = if self.power.is_some() { cube.extent().frames } else { self.window };
        self.planes.len() * self.patch * self.patch * frames
    }

    /// How many frames either side of a pixel's go into its row.
    fn frame_reach(&self) -> usize {
        self.power.as_ref().map_or(self.window / 2, Frequencies::frames)
    }

    fn normalise(&self, rows: &mut Array2<f32>) {
        for mut row in rows.outer_iter_mut().filter(|_| self.normalisation == Normalisation::Shape)
        {
            // Dividing by the largest value instead would pin one feature of each row at 1.
            row /= known_mean(row.iter().map(|value| value.abs()));
        }
    }

    /// Patches have their neighbours in them already, and a few pixels have none to speak of.
    pub fn can_be_smoothed(&self, cube: &Cube) -> bool {
        self.patch == 1 && smoothing::reach(cube.extent()) != [0; 3]
    }

    /// The rows of a few of the map's pixels, by their numbers. Each advances `progress`.
    pub fn gather(
        &self,
        cube: &Cube,
        pixels: &[usize],
        progress: &Progress,
    ) -> Result<Array2<f32>> {
        Reader::modest(cube, self).gather(pixels, progress)
    }
}

/// Leaves of a row only its shape, for comparing it with others. Returns what it was divided by.
pub fn keep_shape(row: &mut [f32]) -> f32 {
    let size = size(row.iter().copied());
    row.iter_mut().for_each(|value| *value /= size);
    size
}

/// The same for each row.
pub fn keep_shapes(rows: &mut Array2<f32>) {
    for row in rows.outer_iter_mut().filter_map(|row| row.into_slice()) {
        keep_shape(row);
    }
}

/// A row's largest absolute value, or 1 where dividing by that would leave nothing.
fn size(row: impl ExactSizeIterator<Item = f32>) -> f32 {
    let has_shape = row.len() >= MIN_SHAPE_VALUES;
    let largest = row.fold(0.0, |largest: f32, value| largest.max(value.abs()));
    if has_shape && largest > 0.0 { largest } else { 1.0 }
}

/// The numbers of the rows that lack no value.
pub fn complete_rows(rows: &Array2<f32>) -> Vec<usize> {
    let rows = rows.as_standard_layout();
    let values = rows.as_slice().expect("the layout is standard").chunks(rows.ncols().max(1));
    let is_complete = |row: &[f32]| row.iter().fold(true, |all, value| all & value.is_finite());
    values.enumerate().filter_map(|(number, row)| is_complete(row).then_some(number)).collect()
}

/// Only the rows with these ascending numbers.
pub fn keep_rows(rows: Array2<f32>, kept: &[usize]) -> Array2<f32> {
    if kept.len() == rows.nrows() { rows } else { select_rows(&rows, kept) }
}

pub fn select_rows(rows: &Array2<f32>, chosen: &[usize]) -> Array2<f32> {
    let (rows, count) = (rows.as_standard_layout(), rows.ncols());
    let (all, mut values) = (
        rows.as_slice().expect("the layout is standard"),
        Vec::with_capacity(chosen.len() * count),
    );
    chosen.iter().for_each(|&row| values.extend_from_slice(&all[row * count..][..count]));
    Array2::from_shape_vec((chosen.len(), count), values).expect("sized above")
}

/// Of the values that are not missing; NaN if none is.
pub fn known_mean(values: impl Iterator<Item = f32>) -> f32 {
    let known = values.filter(|value| !value.is_nan());
    let (sum, count) = known.fold((0.0, 0.0), |(sum, count), v| (sum + f64::from(v), count + 1.0));
    (sum / count) as f32
}
