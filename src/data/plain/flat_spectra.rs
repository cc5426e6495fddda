//! Padding and dead rows in a plain cube, which show as spectra with one value at every wavelength.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayD, Zip};

use crate::Result;
use crate::data::extent::read_region;
use crate::data::{Axis, Extent, Region, StoredArray};

/// With fewer wavelengths than this, a real spectrum could be flat by chance.
const MIN_WAVELENGTHS: usize = 6;
const MAX_LEVELS: usize = 4;

/// An array in which the spectra that are flat at one of `levels` are missing.
pub struct WithoutFlatSpectra {
    array: Arc<dyn StoredArray>,
    axes: Vec<Option<Axis>>,
    /// To tell a flat spectrum, only these wavelengths of the first channel are read.
    probes: [usize; 3],
    pub levels: Vec<f32>,
}

impl WithoutFlatSpectra {
    /// Looks along the first frame's edges and middle lines, which every dead row, dead column and
    /// border crosses. `None` if no spectrum there is flat, or all are.
    pub fn find(array: &Arc<dyn StoredArray>, axes: &[Option<Axis>]) -> Result<Option<Self>> {
        let Extent { wavelengths: count, height, width, .. } = Extent::of(axes, array.shape());
        if count < MIN_WAVELENGTHS {
            return Ok(None);
        }
        let probes = [0, count / 2, count - 1];
        let read = |wavelengths: Range<usize>, y: Range<usize>, x: Range<usize>| {
            read_region(&**array, axes, &Region { t: 0, channels: 0..1, wavelengths, y, x })
        };
        let rows = [0, height / 2, height - 1].map(|y| (y..y + 1, 0..width));
        let (mut levels, mut has_data) = (Vec::new(), false);
        for (y, x) in rows.into_iter().chain([(0..height, width / 2..width / 2 + 1)]) {
            let [first, middle, last] = probes.map(|w| read(w..w + 1, y.clone(), x.clone()));
            let (first, middle, last) = (first?, middle?, last?);
            for (index @ (.., row, column), &level) in first.indexed_iter() {
                if level != middle[index] || level != last[index] {
                    has_data = true;
                } else if levels.len() < MAX_LEVELS && !levels.contains(&level) {
                    let (y, x) = (y.start + row, x.start + column);
                    let spectrum = read(0..count, y..y + 1, x..x + 1)?;
                    levels.extend(spectrum.iter().all(|&value| value == level).then_some(level));
                }
            }
        }
        let (array, axes) = (Arc::clone(array), axes.to_vec());
        Ok((has_data && !levels.is_empty()).then_some(Self { array, axes, probes, levels }))
    }

    fn probe(&self, ranges: &[Range<usize>], wavelength: usize) -> Result<ArrayD<f32>> {
        let range = |(axis, range): (&Option<Axis>, &Range<usize>)| match axis {
            Some(Axis::Wav) => wavelength..wavelength + 1,
            Some(Axis::Stokes | Axis::Channel) => 0..1,
            _ => range.clone(),
        };
        self.array.read(&self.axes.iter().zip(ranges).map(range).collect::<Vec<_>>())
    }
}

impl StoredArray for WithoutFlatSpectra {
    fn shape(&self) -> &[usize] {
        self.array.shape()
    }

    fn is_fortran_order(&self) -> bool {
        self.array.is_fortran_order()
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let mut values = self.array.read(ranges)?;
        if !values.iter().any(|value| self.levels.contains(value)) {
            return Ok(values);
        }
        let [first, middle, last] = self.probes.map(|wavelength| self.probe(ranges, wavelength));
        Zip::from(&mut values)
            .and_broadcast(&first?)
            .and_broadcast(&middle?)
            .and_broadcast(&last?)
            .for_each(|value, first, middle, last| {
                if [first, middle, last] == [&*value; 3] && self.levels.contains(value) {
                    *value = f32::NAN;
                }
            });
        Ok(values)
    }
}
