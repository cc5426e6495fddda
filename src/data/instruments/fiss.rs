//! GST/FISS rasters, packed as principal components: a `_c` file with each spectrum's coefficients
//! and a power of ten, and a `_p` file with the components.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use ndarray::{Array2, ArrayD, Ix2, s};

use super::Observation;
use crate::data::array::finite_or_nan;
use crate::data::formats::{self, Variable};
use crate::data::input::Input;
use crate::data::{Axis, OpenOptions, StoredArray, Times, guess_axes};
use crate::{Error, Result, files};

pub fn recognise(file: &Input) -> Option<String> {
    (basis_name(file).is_some() || is_basis(file)).then(|| "GST/FISS".to_owned())
}

/// That of the file of components, if this is one of coefficients.
fn basis_name(file: &Input) -> Option<&str> {
    let is_raster = file.variables.first()?.array.shape().len() == 3;
    file.primary.text("PFILE").filter(|_| is_raster)
}

pub fn is_basis(file: &Input) -> bool {
    let name = files::name(&file.path);
    let packed = name.strip_suffix("_p.fts").map(|stem| format!("{stem}_c.fts"));
    packed.is_some_and(|name| file.path.with_file_name(name).is_file())
}

pub fn read(file: &Input, options: &OpenOptions) -> Result<Observation> {
    let Some(name) = basis_name(file) else {
        return Err(Error::invalid(
            "it holds only FISS's components. Give the `_c` file beside it.",
        ));
    };
    let (packed, name) = (&file.variables[0], files::name(Path::new(name)));
    let path = file.path.with_file_name(&name);
    if !path.is_file() {
        let cause =
            format!("its spectra are packed as principal components. Put {name} beside it.");
        return Err(Error::invalid(cause));
    }
    let [rows, columns, count] = [0, 1, 2].map(|axis| packed.array.shape()[axis]);
    let fits = |basis: &Variable| matches!(*basis.array.shape(), [n, _] if n + 1 >= count);
    let basis = formats::open(&path)?.1.into_iter().next().filter(|basis| count > 1 && fits(basis));
    let basis =
        basis.ok_or_else(|| Error::file(&path, "these components don't fit the raster."))?;
    let components = basis.array.read(&[0..count - 1, 0..basis.array.shape()[1]])?;
    let components = components.into_dimensionality::<Ix2>()?;
    let shape = [rows, columns, components.ncols()];
    let axes = match &options.axes {
        Some(order) => guess_axes::as_given(order, &shape)?,
        None => vec![Some(Axis::Y), Some(Axis::X), Some(Axis::Wav)],
    };
    let array = Arc::new(Unpacked { packed: Arc::clone(&packed.array), components, shape });
    Ok(Observation {
        times: Times::of_one(&file.primary),
        companions: vec![path],
        notes: vec![format!("The spectra are unpacked from {} principal components.", count - 1)],
        ..Observation::of(Variable { array, ..packed.clone() }, axes)
    })
}

struct Unpacked {
    packed: Arc<dyn StoredArray>,
    /// As (component, wavelength).
    components: Array2<f32>,
    shape: [usize; 3],
}

impl StoredArray for Unpacked {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let count = self.components.nrows();
        let packed = self.packed.read(&[ranges[0].clone(), ranges[1].clone(), 0..count + 1])?;
        let components = self.components.slice(s![.., ranges[2].clone()]);
        let mut spectra = ArrayD::zeros(Vec::from_iter(ranges.iter().map(Range::len)));
        // Summed in one order, so that a value doesn't depend on what is read with it.
        for (mut spectrum, packed) in spectra.rows_mut().into_iter().zip(packed.rows()) {
            for (&coefficient, component) in packed.iter().zip(components.rows()) {
                spectrum.scaled_add(coefficient, &component);
            }
            let scale = 10f32.powf(packed[count]);
            spectrum.mapv_inplace(|value| finite_or_nan(value * scale));
        }
        Ok(spectra)
    }
}
