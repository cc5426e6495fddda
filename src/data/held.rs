//! Arrays that another program holds, and what it knows of them.

use std::sync::Arc;

use jiff::Timestamp;
use ndarray::{Array2, Array4};

use super::coordinates::sampled;
use super::formats::fits::Header;
use super::formats::{Format, Variable};
use super::input::Input;
use super::instruments::Observation;
use super::{Extent, StoredArray, Times};
use crate::{Error, Result};

pub struct Held {
    pub array: Arc<dyn StoredArray>,
    /// A FITS header, which may be empty.
    pub cards: String,
}

/// What no header says.
#[derive(Default)]
pub struct Description {
    pub angstrom: Option<Vec<f64>>,
    /// Helioprojective, as (frame, column, row, coordinate). The columns are evenly spread from the
    /// first to the last, and the rows are the first, the middle and the last.
    pub arcsec: Option<Array4<f64>>,
    /// For each frame, one or one for each column.
    pub seconds: Option<Array2<f64>>,
    /// What those count from, in seconds from 1970.
    pub start_seconds: Option<f64>,
    pub unit: Option<String>,
}

impl Held {
    pub(super) fn named(self, name: &str) -> Result<Input> {
        let Self { array, cards } = self;
        if array.shape().contains(&0) {
            return Err(Error::invalid("the array is empty."));
        }
        let header = Header::parse(cards.as_bytes());
        Ok(Input {
            path: name.into(),
            format: if cards.is_empty() { Format::Npy } else { Format::Fits },
            primary: header.clone(),
            variables: vec![Variable { name: name.to_owned(), number: 0, header, array }],
            tables: Vec::new(),
        })
    }
}

impl Description {
    /// All but the wavelengths.
    pub(super) fn apply(self, observation: &mut Observation) {
        let extent = Extent::of(&observation.axes, observation.variable.array.shape());
        if let Some(arcsec) = self.arcsec {
            observation.sky = sampled::sky(arcsec.view(), extent);
            let note = "The coordinates fit no grid or scanning slit, and are left out.";
            observation.notes.extend(observation.sky.is_none().then(|| note.to_owned()));
        }
        let start = self.start_seconds.map(|seconds| (seconds * 1e6).round() as i64);
        let start = start.and_then(|micros| Timestamp::from_microsecond(micros).ok());
        if let Some(seconds) = self.seconds.filter(|seconds| seconds.nrows() == extent.frames) {
            let (columns, seconds) = (seconds.ncols(), Vec::from_iter(seconds));
            observation.times = match columns {
                1 => Some(Times::of_frames(start, seconds)),
                _ => (columns == extent.width).then(|| Times::of_columns(start, seconds, columns)),
            };
        }
        observation.unit = self.unit.or(observation.unit.take());
    }
}
