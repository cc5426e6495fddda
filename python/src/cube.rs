//! An observation, from files or from Python's arrays.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::{IntoPyArray, PyArray1};
use pyo3::prelude::*;
use sunsift::data::{self, Description, Doubt, Extent, Held, WavelengthRange};
use sunsift::{OpenOptions, Pixel, Remedy};

use crate::advice::with_remedies;
use crate::array::{doubles, lazy};
use crate::keywords::{Keywords, refusal};
use crate::watch::{Report, watch};

#[pyclass(frozen)]
pub struct Cube(pub Arc<sunsift::Cube>);

pub fn ranges(given: &Keywords) -> PyResult<Vec<WavelengthRange>> {
    let range = |[a, b]: [f64; 2]| match (a + b).is_finite() {
        true => Ok(WavelengthRange([a.min(b), a.max(b)])),
        false => Err(refusal("range", "give two wavelengths, such as (1392.5, 1395)")),
    };
    given.get::<Vec<_>>("range")?.into_iter().flatten().map(range).collect()
}

fn options(given: &Keywords) -> PyResult<OpenOptions> {
    Ok(OpenOptions {
        axes: given.parse("axes")?,
        variable: given.parse("variable")?,
        wavelengths: given.parse("wavelengths")?,
        pixel_size: given.parse("pixel_size")?,
        dispersion: given.read("dispersion", data::parse_dispersion)?,
        cadence: given.read("cadence", data::parse_cadence)?,
        fill: given.read("fill", data::parse_fill)?,
        ranges: ranges(given)?,
        ..OpenOptions::default()
    })
}

fn description(given: &Keywords) -> PyResult<Description> {
    Ok(Description {
        angstrom: given.get("angstrom")?,
        arcsec: given.any("arcsec")?.as_ref().map(doubles).transpose()?,
        seconds: given.any("seconds")?.as_ref().map(doubles).transpose()?,
        start_seconds: given.get("start_seconds")?,
        unit: given.get("unit")?,
    })
}

fn opened(
    report: &Report,
    open: impl FnOnce() -> sunsift::Result<sunsift::Cube> + Send + 'static,
) -> PyResult<Cube> {
    watch(report, |_| open()).map(|cube| Cube(Arc::new(cube)))
}

#[pymethods]
impl Cube {
    #[staticmethod]
    fn of_files(paths: Vec<PathBuf>, given: Keywords, report: &Report) -> PyResult<Self> {
        let (options, description) = (options(&given)?, description(&given)?);
        let number = given.within("observation", 1..=1_000_000)?;
        opened(report, move || {
            data::open_described(&data::chosen(&paths, number)?, &options, description)
        })
    }

    #[staticmethod]
    fn of_array(values: &Bound<PyAny>, given: Keywords, report: &Report) -> PyResult<Self> {
        let held = Held { array: lazy(values)?, cards: given.get("cards")?.unwrap_or_default() };
        let (options, description) = (options(&given)?, description(&given)?);
        opened(report, move || sunsift::Cube::from_held(held, description, &options))
    }

    #[staticmethod]
    fn of_images(
        images: Vec<(Bound<PyAny>, String)>,
        given: Keywords,
        report: &Report,
    ) -> PyResult<Self> {
        let held = |(values, cards)| Ok(Held { array: lazy(&values)?, cards });
        let images = images.into_iter().map(held).collect::<PyResult<_>>()?;
        let options = options(&given)?;
        opened(report, move || sunsift::Cube::from_images(images, &options))
    }

    /// Of (time, channel or Stokes, wavelength, y, x).
    fn lengths(&self) -> [usize; 5] {
        let Extent { frames, channels, wavelengths, height, width } = self.0.extent();
        [frames, channels, wavelengths, height, width]
    }

    /// A box of those axes, in C order.
    fn read<'py>(
        &self,
        ends: [(usize, usize); 5],
        report: &Report<'py>,
    ) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let (cube, mut ranges) = (Arc::clone(&self.0), ends.map(|(start, end)| start..end));
        let values = watch(report, move |progress| {
            let mut values =
                Vec::with_capacity(ranges.iter().map(ExactSizeIterator::len).product());
            progress.begin("Reading", ranges[0].len())?;
            for t in ranges[0].clone() {
                ranges[0] = t..t + 1;
                cube.read_box(&ranges)?.iter().for_each(|&value| values.push(value));
                progress.advance(1)?;
            }
            Ok(values)
        })?;
        Ok(values.into_pyarray(report.py()))
    }

    fn has_stokes(&self) -> bool {
        self.0.has_stokes()
    }

    fn channels(&self) -> Vec<String> {
        (0..self.0.extent().channels).map(|channel| self.0.channel_name(channel)).collect()
    }

    fn angstrom(&self) -> Option<Vec<f64>> {
        self.0.wavelengths.in_angstrom.then(|| self.0.wavelengths.values.clone())
    }

    fn unit(&self) -> Option<&str> {
        self.0.unit.as_deref()
    }

    /// When each frame began.
    fn utc(&self) -> Option<Vec<String>> {
        (0..self.0.extent().frames).map(|t| Some(self.0.frame_utc(t)?.to_string())).collect()
    }

    /// The unit, and the two coordinates of each pixel of a frame.
    fn places<'py>(
        &self,
        py: Python<'py>,
        t: usize,
    ) -> Option<(&'static str, Bound<'py, PyArray1<f64>>)> {
        let (sky, Extent { height, width, .. }) = (self.0.sky.as_ref()?, self.0.extent());
        let place = |at| sky.place(Pixel { t, y: at / width, x: at % width });
        let places = py.detach(|| Vec::from_iter((0..height * width).flat_map(place)));
        Some((sky.grid.system.unit(), places.into_pyarray(py)))
    }

    fn notes(&self) -> Vec<String> {
        self.0.notes.iter().cloned().chain(self.0.doubts.iter().map(worded)).collect()
    }

    /// What the reader had to assume. How it told the axes is only a note.
    fn doubts(&self) -> Vec<String> {
        let is_open = |it: &&Doubt| it.is_guess || it.remedies != [Remedy::CorrectAxes];
        self.0.doubts.iter().filter(is_open).map(worded).collect()
    }
}

fn worded(Doubt { text, remedies, .. }: &Doubt) -> String {
    with_remedies(text, remedies)
}
