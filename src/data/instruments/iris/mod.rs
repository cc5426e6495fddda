//! IRIS level 2: what its rasters and slit-jaw series share.

mod companions;
mod fill;
mod raster;
mod slit_jaw;

use jiff::Timestamp;

pub use self::companions::SlitJaw;
pub use self::raster::{read_rasters, windows};
pub use self::slit_jaw::read_slit_jaw;
use super::imagers::aia;
use crate::data::Grid;
use crate::data::coordinates::bridge;
use crate::data::formats::Format;
use crate::data::formats::fits::BLOCK_BYTES;
use crate::data::input::Input;
use crate::data::saturation::saturated;
use crate::error::AtPath;
use crate::{Error, Result};

/// No data is -200 with no BLANK card to say so, and values are clipped at -199.
const FILL_UP_TO: f32 = -199.0;
/// The largest value that the archive's integers can hold is 16183.75.
const SATURATED_FROM: f32 = 16_182.0;

pub fn recognise_raster(file: &Input) -> Option<String> {
    let start = file.primary.text("STARTOBS").unwrap_or_default();
    let window = file.variables.iter().find(|v| v.number > 0 && v.array.shape().len() == 3)?;
    let rows = window.array.shape()[1];
    is_from(file, "SPEC")
        .then(|| format!("IRIS raster of {rows} rows, {}", start.replace('T', " ")))
}

pub fn recognise_slit_jaw(file: &Input) -> Option<String> {
    let filter = file.primary.text("TDESC1").unwrap_or("slit-jaw");
    let is_series = file.variables.first()?.array.shape().len() == 3;
    let source = if is_aia(file) { "AIA for IRIS" } else { "IRIS" };
    ((is_from(file, "SJI") || is_aia(file)) && is_series).then(|| format!("{source} {filter}"))
}

/// The IRIS archive serves AIA cutouts in the layout of its slit-jaw series.
fn is_aia(file: &Input) -> bool {
    let header = &file.primary;
    aia::is_named_in(header) && ["STARTOBS", "TDESC1"].iter().any(|key| header.text(key).is_some())
}

fn is_from(file: &Input, instrument: &str) -> bool {
    file.primary.text("TELESCOP") == Some("IRIS")
        && file.primary.text("INSTRUME") == Some(instrument)
}

/// The moment that the auxiliary TIME counts from. DATE_OBS is later in every repeat but the first.
fn start(file: &Input) -> Option<Timestamp> {
    file.primary.time(&["STARTOBS"])
}

/// A column of the auxiliary array, whose header gives each column's place. NaN where there is none.
fn auxiliary(file: &Input, name: &str, exposures: usize) -> Result<Vec<f64>> {
    for variable in file.variables.iter().filter(|variable| variable.number > 0) {
        if let (&[rows, columns], Some(column)) =
            (variable.array.shape(), variable.header.number(name))
            && rows == exposures
            && (column as usize) < columns
        {
            let values = variable.array.read_precisely()?;
            return Ok(values.into_iter().skip(column as usize).step_by(columns).collect());
        }
    }
    // Cut between two HDUs, a file would pass for one with fewer windows and no exposure times.
    if file.format == Format::Fits
        && file.path.metadata().at(&file.path)?.len() % BLOCK_BYTES as u64 != 0
    {
        return Err(Error::file(&file.path, "the file is cut off. Copy or download it again."));
    }
    Ok(vec![f64::NAN; exposures])
}

/// Each exposure's seconds from the start. A dropped one may have 0, and is put between the others.
fn seconds(file: &Input, exposures: usize) -> Result<Vec<f64>> {
    let mut seconds = auxiliary(file, "TIME", exposures)?;
    seconds.iter_mut().skip(1).filter(|time| **time == 0.0).for_each(|time| *time = f64::NAN);
    bridge(&mut seconds);
    Ok(seconds)
}

/// Each exposure's grid, from where it pointed and these elements of its PC matrix. A dropped one has
/// zeros there, and gets none. `None` if the file records no pointing.
fn pointings<const N: usize>(
    file: &Input,
    exposures: usize,
    elements: [&str; N],
    grid: impl Fn([f64; 2], [Option<f64>; N]) -> Option<Grid>,
) -> Result<Option<Vec<Option<Grid>>>> {
    let (x, y) = (auxiliary(file, "XCENIX", exposures)?, auxiliary(file, "YCENIX", exposures)?);
    let columns = elements.iter().map(|name| auxiliary(file, &format!("{name}IX"), exposures));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    let of = |index: usize| {
        let pc = std::array::from_fn(|k| Some(columns[k][index]).filter(|it| it.is_finite()));
        Some([x[index], y[index]]).filter(|&centre| centre != [0.0; 2]).and_then(|it| grid(it, pc))
    };
    let grids = Vec::from_iter((0..exposures).map(of));
    Ok(grids.iter().any(Option::is_some).then_some(grids))
}

/// Whether automatic exposure control changed the exposure, so that counts can't be compared.
fn exposures_vary<'a>(seconds: impl Iterator<Item = &'a f64>) -> bool {
    let exposed = seconds.filter(|&&seconds| seconds > 0.0);
    let (low, high) = exposed.fold((f64::MAX, 0.0), |(low, high), &s| (s.min(low), s.max(high)));
    high > 1.02 * low
}

/// What an exposure's counts are multiplied by: NaN for one that was not taken.
fn gain(seconds: f64, per_second: bool) -> f32 {
    match seconds {
        ..=0.0 => f32::NAN,
        _ if per_second => seconds.recip() as f32,
        _ => 1.0,
    }
}

/// NaN for fill, and for what is saturated.
fn measured(counts: f32, ceiling: f32) -> f32 {
    match counts {
        ..=FILL_UP_TO => f32::NAN,
        _ if counts >= ceiling => saturated(ceiling),
        _ => counts,
    }
}

/// The unit, and the notes on what was done to the values.
fn unit_and_notes(per_second: bool) -> (Option<String>, Vec<String>) {
    let mut notes =
        vec!["Fill (−200) is set aside, and saturated values are only lower bounds.".to_owned()];
    if per_second {
        notes.push("The exposure time varies, so counts are divided by it.".to_owned());
    }
    (Some(if per_second { "DN/s" } else { "DN" }.to_owned()), notes)
}
