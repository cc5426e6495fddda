//! Bad frames, in folders and one by one.

use std::path::PathBuf;

use pyo3::prelude::*;
use sunsift::data::formats::picture::Picture;
use sunsift::screen::{LabelInput, Method};
use sunsift::{Class, ScreenRequest, Screening};

use crate::array::lazy;
use crate::keywords::{Keywords, one_of};
use crate::watch::{Report, watch};

/// The rows of `frames.csv`, and the images in `keep.txt`.
type Lists = (Vec<Vec<String>>, Vec<PathBuf>);

fn lists(screening: &Screening) -> Lists {
    let (header, rows) = screening.table();
    ([header].into_iter().chain(rows).collect(), screening.kept())
}

/// With its warnings.
#[pyfunction]
pub fn screen(
    inputs: Vec<PathBuf>,
    out: PathBuf,
    given: Keywords,
    report: &Report,
) -> PyResult<(Lists, Vec<String>)> {
    let class = |text: &str| one_of(&[Class::Normal, Class::Anomalous], Class::name, text);
    let one_means = given.read("one_means", class)?;
    let request = ScreenRequest {
        inputs,
        out,
        method: given.read("method", |text| one_of(&Method::ALL, Method::name, text))?,
        model: given.get("model")?,
        labels: given.get("labels")?.map(|path| LabelInput::Table(path, one_means)),
        threshold: given.within("threshold", 0.0..=1.0)?,
        seed: given.seed()?,
        ..ScreenRequest::default()
    };
    watch(report, move |progress| {
        let outcome = sunsift::screen(&request, progress)?;
        Ok((lists(&outcome.screening), outcome.warnings))
    })
}

#[pyfunction]
pub fn open_screening(folder: PathBuf, report: &Report) -> PyResult<Lists> {
    watch(report, move |_| Ok(lists(&Screening::open(&folder)?)))
}

#[derive(IntoPyObject)]
pub struct Judged {
    verdict: &'static str,
    reason: String,
    score: f32,
    quality: f32,
    cells: Option<Vec<Vec<f32>>>,
    /// Of the cells: left, right, and the edges of the last row and of the first.
    extent: Option<(f32, f32, f32, f32)>,
}

#[pyfunction]
pub fn judge(image: &Bound<PyAny>, has_8_bits: bool, report: &Report) -> PyResult<Judged> {
    let image = lazy(image)?;
    let sunsift::Judged { verdict, reason, score, quality, cells } =
        watch(report, move |_| sunsift::judge(&Picture::of_array(&*image, has_8_bits)?))?;
    let extent = cells.as_ref().map(|map| {
        // Python counts from the centre of the first pixel.
        let edge = |axis: usize, cell| {
            map.grid.origin_px[axis] + cell as f32 * map.grid.cell_px[axis] - 0.5
        };
        (edge(0, 0), edge(0, map.grid.side), edge(1, map.grid.side), edge(1, 0))
    });
    let cells = cells.map(|map| map.values.chunks(map.grid.side).map(<[f32]>::to_vec).collect());
    let [score, quality] = [score, quality].map(|value| value.unwrap_or(f32::NAN));
    Ok(Judged { verdict: verdict.name(), reason, score, quality, cells, extent })
}
