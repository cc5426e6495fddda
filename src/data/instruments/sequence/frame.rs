//! One image of a sequence, and its calibration.

use std::ops::Range;
use std::path::PathBuf;

use jiff::Timestamp;
use ndarray::{Array2, Ix2};

use super::rotation::Observer;
use crate::data::Sky;
use crate::data::formats::Variable;
use crate::data::formats::fits::Header;
use crate::data::input::Input;
use crate::{Error, Result};

/// Mid-exposure where the file gives it.
const TIME_KEYS: [&str; 4] = ["T_OBS", "DATE-AVG", "DATE-OBS", "DATE_OBS"];

#[derive(Clone)]
pub struct ImageFile {
    pub path: PathBuf,
    pub image: Variable,
    pub angstrom: u32,
    pub time: Timestamp,
    /// The time by which channels are paired.
    pub slot: Timestamp,
    /// `None` if the values are per second already.
    pub exposure_seconds: Option<f64>,
    /// Whether the header reports a fault.
    pub is_flagged: bool,
    pub limits: Limits,
    pub sky: Option<Sky>,
    pub observer: Observer,
}

/// Which stored values are measurements.
#[derive(Clone, Copy)]
pub enum Limits {
    None,
    Below(f32),
    /// Not zero, which fills what has no signal, and not a flat top at the frame's maximum.
    Clipped {
        zero: f32,
        top: f32,
    },
}

pub fn single_image(file: &Input) -> Option<&Variable> {
    file.variables.first().filter(|image| image.array.shape().len() == 2)
}

impl ImageFile {
    pub fn can_describe(header: &Header) -> bool {
        header.time(&TIME_KEYS).is_some() && header.number("WAVELNTH").is_some()
    }

    pub fn of(file: &Input, exposure_key: &str) -> Result<Self> {
        let image = file.variables[0].clone();
        let header = &image.header;
        let time =
            header.time(&TIME_KEYS).ok_or_else(|| Error::file(&file.path, "it has no date."))?;
        let is_rate = ["BUNIT", "PIXLUNIT"].iter().filter_map(|key| header.text(key)).any(|unit| {
            let unit = unit.to_ascii_lowercase().replace([' ', '(', '^'], "");
            unit.contains("/s") || unit.contains("s-1") || unit.contains("pixs")
        });
        Ok(Self {
            path: file.path.clone(),
            angstrom: header.number("WAVELNTH").unwrap_or(0.0).round() as u32,
            time,
            slot: time,
            exposure_seconds: (!is_rate).then(|| header.number(exposure_key).unwrap_or(0.0)),
            is_flagged: false,
            limits: Limits::None,
            sky: Sky::from_header(header, [1, 2]),
            observer: Observer::from_header(header),
            image,
        })
    }

    /// Height and width.
    pub fn size(&self) -> [usize; 2] {
        [0, 1].map(|axis| self.image.array.shape()[axis])
    }

    /// The rate at which it saturates.
    pub fn ceiling(&self) -> f32 {
        let (Limits::Below(top) | Limits::Clipped { top, .. }) = self.limits else {
            return f32::INFINITY;
        };
        top / self.exposure_seconds.unwrap_or(1.0) as f32
    }

    /// Whole rows, per second, with infinity where they are saturated.
    pub fn rates(&self, rows: Range<usize>) -> Result<Array2<f32>> {
        let values = self.image.array.read(&[rows, 0..self.size()[1]])?;
        let mut values = values.into_dimensionality::<Ix2>()?;
        match self.limits {
            Limits::None => {}
            Limits::Below(top) => values.mapv_inplace(|v| if v >= top { f32::INFINITY } else { v }),
            Limits::Clipped { zero, top } => {
                values.mapv_inplace(|value| if value.abs() <= zero { f32::NAN } else { value });
                for mut row in values.rows_mut() {
                    for x in 1..row.len() {
                        if row[x - 1] >= top && row[x] >= top {
                            (row[x - 1], row[x]) = (f32::INFINITY, f32::INFINITY);
                        }
                    }
                }
            }
        }
        Ok(values / self.exposure_seconds.unwrap_or(1.0) as f32)
    }
}
