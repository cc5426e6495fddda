//! HDF5 data sets of real numbers, named by their path within the file.

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hdf5_reader::{Dataset, Datatype, H5Type, Hdf5File, OpenOptions, SliceInfo, SliceInfoElem};
use ndarray::ArrayD;

use super::fits::{Card, Header};
use super::{Variable, end_within, unpack};
use crate::data::StoredArray;
use crate::data::array::{element_count, finite_or_nan};
use crate::error::AtPath;
use crate::{Error, Result};

const MAX_TEXT_BYTES: usize = 1 << 20;

type Decode = fn(&Dataset, &SliceInfo) -> hdf5_reader::error::Result<Vec<f64>>;

pub fn variables(path: &Path) -> Result<Vec<Variable>> {
    let broken = |cause| damaged(path, cause);
    let file = Hdf5File::open(path).map_err(broken)?;
    let size = path.metadata().at(path)?.len();
    end_within(path, 0, Some(file.superblock().eof_address), size)?;
    let mut pending = vec![(String::new(), file.root_group().map_err(broken)?)];
    // Links can form a loop.
    let mut seen = HashSet::new();
    let mut variables = Vec::new();
    while let Some((prefix, group)) = pending.pop() {
        if !seen.insert(group.address()) {
            continue;
        }
        let (groups, datasets) = group.members().map_err(broken)?;
        let inner = groups.into_iter().map(|group| (format!("{prefix}{}/", group.name()), group));
        pending.extend(inner.rev());
        for dataset in datasets {
            let Some(decode) = decoder(dataset.dtype()) else { continue };
            let shape: Vec<_> = dataset.shape().iter().map(|&length| length as usize).collect();
            let each = dataset.raw_element_size().map_err(broken)? as u64;
            let bytes = element_count(&shape).and_then(|count| count.checked_mul(each));
            // Unwritten and compressed parts take little room, and one such data set must not keep
            // the others from being read.
            let fault = unpack::check_growth(path, bytes, size).err();
            let (name, number) = (format!("{prefix}{}", dataset.name()), variables.len());
            let unit = ["units", "unit"].iter().find_map(|key| dataset.attribute(key).ok());
            let unit = unit.and_then(|unit| unit.read_string().ok());
            let header =
                Header { cards: unit.iter().map(|unit| Card::new("BUNIT", unit)).collect() };
            let array = Arc::new(Numbers { path: path.to_owned(), dataset, decode, shape, fault });
            variables.push(Variable { name, number, header, array });
        }
    }
    Ok(variables)
}

/// A data set of text.
pub fn texts(path: &Path, name: &str) -> Result<Vec<String>> {
    let options = OpenOptions { max_read_bytes: MAX_TEXT_BYTES, ..OpenOptions::default() };
    let file = Hdf5File::open_with_options(path, options);
    let texts = file.and_then(|file| file.dataset(name)?.read_strings());
    texts.map_err(|cause| damaged(path, cause))
}

fn decoder(datatype: &Datatype) -> Option<Decode> {
    fn decode<T: H5Type + Copy>(
        dataset: &Dataset,
        slice: &SliceInfo,
        widen: fn(T) -> f64,
    ) -> hdf5_reader::error::Result<Vec<f64>> {
        Ok(dataset.read_slice::<T>(slice)?.iter().map(|&value| widen(value)).collect())
    }
    macro_rules! decode_as {
        ($type:ty) => {
            |dataset, slice| decode(dataset, slice, |value: $type| value as f64)
        };
    }
    Some(match *datatype {
        Datatype::FloatingPoint { size: 4, .. } => decode_as!(f32),
        Datatype::FloatingPoint { size: 8, .. } => |set, slice| decode(set, slice, |value| value),
        Datatype::FixedPoint { size, signed, .. } => match (size, signed) {
            (1, false) => decode_as!(u8),
            (2, false) => decode_as!(u16),
            (4, false) => decode_as!(u32),
            (8, false) => decode_as!(u64),
            (1, true) => decode_as!(i8),
            (2, true) => decode_as!(i16),
            (4, true) => decode_as!(i32),
            (8, true) => decode_as!(i64),
            _ => return None,
        },
        _ => return None,
    })
}

struct Numbers {
    path: PathBuf,
    dataset: Dataset,
    decode: Decode,
    shape: Vec<usize>,
    /// Why it can't be read.
    fault: Option<Error>,
}

impl Numbers {
    fn values(&self, ranges: impl Iterator<Item = Range<usize>>) -> Result<Vec<f64>> {
        self.fault.clone().map_or(Ok(()), Err)?;
        let slice = |Range { start, end }: Range<usize>| SliceInfoElem::Slice {
            start: start as u64,
            end: end as u64,
            step: 1,
        };
        let selections = ranges.map(slice).collect();
        let values = (self.decode)(&self.dataset, &SliceInfo { selections });
        values.map_err(|cause| damaged(&self.path, cause))
    }
}

impl StoredArray for Numbers {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let values = self.values(ranges.iter().cloned())?;
        let values = values.into_iter().map(|value| finite_or_nan(value as f32)).collect();
        let shape: Vec<_> = ranges.iter().map(Range::len).collect();
        ArrayD::from_shape_vec(shape, values).at(&self.path)
    }

    fn read_precisely(&self) -> Result<Vec<f64>> {
        self.values(self.shape.iter().map(|&length| 0..length))
    }
}

fn damaged(path: &Path, cause: hdf5_reader::error::Error) -> Error {
    super::damaged(path, "HDF5", cause)
}
