//! File formats. Each lists a file's numeric arrays; none knows what their axes mean.

pub mod fits;
pub(super) mod hdf5;
mod idl_save;
pub(super) mod la_palma;
pub mod numpy;
pub mod picture;
mod unpack;

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::StoredArray;
use crate::error::AtPath;
use crate::{Error, Result};

/// One array of a file: an `.npz` member, a FITS image, an HDF5 data set or an IDL variable.
#[derive(Clone)]
pub struct Variable {
    /// Unique in the file. An HDU with no name of its own goes by its number.
    pub name: String,
    /// Position in the file, from 0: for FITS, the HDU's number.
    pub number: usize,
    /// Empty for formats that have none.
    pub header: fits::Header,
    pub array: Arc<dyn StoredArray>,
}

impl Variable {
    /// The lengths of the axes that are longer than 1.
    pub fn long_axes(&self) -> Vec<usize> {
        self.array.shape().iter().copied().filter(|&length| length > 1).collect()
    }

    /// Whether it is one image, and not a spectrogram or a cube.
    pub fn is_image(&self) -> bool {
        let is_spectral =
            |axis| ["WAV", "AWAV"].iter().any(|it| self.header.axis_kind(axis).starts_with(it));
        matches!(self.array.shape(), [before @ .., (2..), (2..)] if before.iter().all(|&n| n == 1))
            && !is_spectral(1)
            && !is_spectral(2)
    }

    /// Without the groups or structures that it is in.
    pub fn short_name(&self) -> &str {
        self.name.rsplit(['/', '.']).next().unwrap_or_default()
    }
}

/// An array to be written, as a FITS HDU or a member of an `.npz` archive.
pub struct Output<'a> {
    /// Empty for a FITS HDU with no name.
    pub name: &'a str,
    /// In C order, as the elements are.
    pub shape: Vec<usize>,
    pub elements: Elements<'a>,
    /// Only FITS has a place for them.
    pub cards: Vec<(String, fits::Value)>,
}

pub enum Elements<'a> {
    /// A FITS header alone.
    None,
    Flags(Vec<bool>),
    Integers(Vec<i32>),
    Floats(Cow<'a, [f32]>),
    Doubles(Vec<f64>),
    /// In FITS, a table with one column of the same name.
    Texts(Vec<String>),
}

impl<'a> Output<'a> {
    pub fn new(name: &'a str, shape: &[usize], elements: Elements<'a>) -> Self {
        Self { name, shape: shape.to_vec(), elements, cards: Vec::new() }
    }

    pub fn in_unit(mut self, unit: Option<&str>) -> Self {
        self.cards.extend(unit.map(|unit| fits::Value::text_card("BUNIT", unit)));
        self
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Npy,
    Npz,
    Fits,
    GzippedFits,
    Hdf5,
    IdlSave,
    LaPalma,
}

impl Format {
    /// Tells the format from the file's first bytes, whatever its name. `None` if it is unknown.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        // Opening a pipe would wait for ever.
        if !path.metadata().at(path)?.is_file() {
            return Err(Error::file(path, "this is not a file. Give a data file or a folder."));
        }
        let (file, mut start) = (File::open(path).at(path)?, Vec::new());
        (&file).take(512).read_to_end(&mut start).at(path)?;
        Ok(match start[..] {
            [] => return Err(Error::file(path, "the file is empty. Copy or download it again.")),
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => Some(Self::Npy),
            [b'P', b'K', ..] => Some(Self::Npz),
            // A header that was saved as text has lines.
            _ if start.starts_with(b"SIMPLE  ")
                && !start.iter().take(82).any(|&it| it == b'\n') =>
            {
                Some(Self::Fits)
            }
            [0x1f, 0x8b, ..] => Some(Self::GzippedFits),
            [0x89, b'H', b'D', b'F', ..] => Some(Self::Hdf5),
            [b'S', b'R', 0, 4 | 6, ..] => Some(Self::IdlSave),
            _ if la_palma::is_header(&start) => Some(Self::LaPalma),
            _ if hdf5::has_mark(&file) => Some(Self::Hdf5),
            _ => None,
        })
    }

    pub fn is_fits(self) -> bool {
        matches!(self, Self::Fits | Self::GzippedFits)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Npy => "NumPy .npy",
            Self::Npz => "NumPy .npz",
            Self::Fits => "FITS",
            Self::GzippedFits => "gzipped FITS",
            Self::Hdf5 => "HDF5",
            Self::IdlSave => "IDL save file",
            Self::LaPalma => "La Palma cube",
        }
    }

    /// The numeric arrays that are not empty.
    pub fn variables(self, path: &Path) -> Result<Vec<Variable>> {
        let mut variables = match self {
            Self::Npy => numpy::npy_variables(path),
            Self::Npz => numpy::npz_variables(path),
            Self::Fits | Self::GzippedFits => {
                fits::contents(path, self, fits::Keep::Open).map(|contents| contents.images)
            }
            Self::Hdf5 => hdf5::variables(path),
            Self::IdlSave => idl_save::variables(path),
            Self::LaPalma => la_palma::variables(path),
        }?;
        variables.retain(|variable| !variable.array.shape().contains(&0));
        Ok(variables)
    }
}

/// The format and the arrays of a file that must be of a known format.
pub fn open(path: &Path) -> Result<(Format, Vec<Variable>)> {
    let format = Format::of(path)?.ok_or_else(|| unknown(path))?;
    Ok((format, format.variables(path)?))
}

pub(super) fn unknown(path: &Path) -> Error {
    let cause = match crate::files::start_of(path) {
        start if start.starts_with("CDF") => {
            "this is netCDF of the classic kind. Convert it, as with `nccopy -k nc4`."
        }
        start if start.starts_with("MATLAB") => {
            "this is an older kind of MATLAB file. Save it with `-v7.3`."
        }
        _ => {
            "this is not a NumPy (.npy, .npz) or FITS file, nor HDF5, an IDL save file or a La Palma \
             cube. Save it as one of those."
        }
    };
    Error::file(path, cause)
}

fn damaged(path: &Path, kind: &str, cause: impl ToString) -> Error {
    let cause = cause.to_string();
    let cause = cause.lines().next().unwrap_or_default();
    Error::file(
        path,
        format!("the {kind} file is cut off or damaged ({cause}). Save or copy it again."),
    )
}

/// Where `bytes` that start at `start` end. That must be within the `size` of what holds them.
fn end_within(path: &Path, start: u64, bytes: Option<u64>, size: u64) -> Result<u64> {
    let end = bytes.and_then(|bytes| bytes.checked_add(start));
    end.filter(|&end| end <= size).ok_or_else(|| cut_off(path, end, size))
}

fn cut_off(path: &Path, needed: Option<u64>, present: u64) -> Error {
    let needed = needed.map_or("an impossible number of".to_owned(), |bytes| bytes.to_string());
    Error::file(
        path,
        format!(
            "the file is cut off: its header calls for {needed} bytes, but there are {present}. \
             Copy or download it again."
        ),
    )
}
