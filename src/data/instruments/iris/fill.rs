//! Where a spectral window holds fill, and what must go with it.

use std::ops::Range;

use ndarray::{Array2, Array3, Axis, Ix3, s};

use super::{FILL_UP_TO, SATURATED_FROM, measured};
use crate::Result;
use crate::data::StoredArray;
use crate::data::instruments::spread;

/// Exposures that are looked at, from across the observation.
const SURVEYED: usize = 16;
/// Far below the noise of a dark pixel, so a value under this is partly fill.
const PARTLY_FILL_UP_TO: f32 = -50.0;

pub struct Fill {
    /// Whether the file was interpolated after it was filled, which mixes fill into its neighbours.
    pub is_smeared: bool,
    /// For each wavelength. The spectrum lies askew on the detector, so the outer wavelengths are
    /// fill along part of the slit, and to keep them would lose the spectra there.
    pub is_ragged: Vec<bool>,
}

impl Fill {
    /// `arrays` are one window of each repeat, as (step, slit, wavelength).
    pub fn survey(arrays: &[&dyn StoredArray]) -> Result<Self> {
        let [steps, height, count] = [0, 1, 2].map(|axis| arrays[0].shape()[axis]);
        let mut exposures = Vec::new();
        for index in spread(arrays.len() * steps, SURVEYED) {
            let array = arrays[index / steps];
            let step = (index % steps).min(array.shape()[0] - 1);
            exposures.push(read(array, [step..step + 1, 0..height, 0..count])?);
        }
        // The archive's values are quarters, and interpolated fill is not.
        let is_mixed = |&value: &f32| {
            value < FILL_UP_TO / 2.0 && (value + 200.0).abs() > 1e-3 && value * 4.0 % 1.0 != 0.0
        };
        let is_smeared = exposures.iter().flatten().any(is_mixed);
        let masks: Vec<_> = exposures.iter().map(|values| mask(values, 0, is_smeared)).collect();
        let filled = |spectrum: &ndarray::ArrayView1<bool>| spectrum.iter().filter(|&&f| f).count();
        let spectra = || masks.iter().flat_map(|mask| mask.rows());
        let least = spectra().map(|spectrum| filled(&spectrum)).min().unwrap_or(0);
        // A row that lacks much more than the best is off the detector's end.
        let live: Vec<_> = spectra().filter(|row| filled(row) <= least + 2 + count / 8).collect();
        let is_ragged =
            |index: usize| 50 * live.iter().filter(|row| row[index]).count() > live.len();
        let is_ragged: Vec<_> = (0..count).map(|index| least < count && is_ragged(index)).collect();
        Ok(Self { is_smeared, is_ragged })
    }

    /// Counts as (step, slit, wavelength), with NaN for all that is set aside.
    pub fn read(&self, array: &dyn StoredArray, ranges: [Range<usize>; 3]) -> Result<Array3<f32>> {
        let margin = usize::from(self.is_smeared);
        let widened = |axis: usize| {
            let Range { start, end } = ranges[axis];
            start.saturating_sub(margin)..(end + margin).min(array.shape()[axis])
        };
        let (rows, columns) = (widened(1), widened(2));
        let mut values = read(array, [ranges[0].clone(), rows.clone(), columns.clone()])?;
        if self.is_smeared {
            for step in 0..ranges[0].len() {
                let mask = mask(&values, step, true);
                let mut exposure = values.index_axis_mut(Axis(0), step);
                exposure
                    .zip_mut_with(&mask, |value, &f| *value = if f { f32::NAN } else { *value });
            }
        }
        for mut spectrum in values.rows_mut() {
            for (value, &is_ragged) in spectrum.iter_mut().zip(&self.is_ragged[columns.clone()]) {
                *value = if is_ragged { f32::NAN } else { measured(*value, SATURATED_FROM) };
            }
        }
        let (y, w) = (ranges[1].start - rows.start, ranges[2].start - columns.start);
        Ok(values.slice_move(s![.., y..y + ranges[1].len(), w..w + ranges[2].len()]))
    }
}

fn read(array: &dyn StoredArray, ranges: [Range<usize>; 3]) -> Result<Array3<f32>> {
    Ok(array.read(&ranges)?.into_dimensionality::<Ix3>()?)
}

/// Which samples of one exposure are fill or, in a smeared file, touch it.
fn mask(values: &Array3<f32>, step: usize, is_smeared: bool) -> Array2<bool> {
    let exposure = values.index_axis(Axis(0), step);
    if !is_smeared {
        return exposure.mapv(|value| value <= FILL_UP_TO);
    }
    let (height, count) = exposure.dim();
    let mut mask = Array2::from_elem((height, count), false);
    for ((y, w), _) in exposure.indexed_iter().filter(|(_, value)| **value <= PARTLY_FILL_UP_TO) {
        let around = |index: usize, length: usize| index.saturating_sub(1)..length.min(index + 2);
        mask.slice_mut(s![around(y, height), around(w, count)]).fill(true);
    }
    mask
}
