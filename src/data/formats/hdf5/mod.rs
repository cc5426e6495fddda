//! HDF5 data sets of real numbers, named by their path within the file.

mod conventions;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use hdf5_reader::{
    Dataset, Datatype, FilterRegistry, H5Type, Hdf5File, OpenOptions, SliceInfo, SliceInfoElem,
};
use ndarray::{ArrayD, IxDyn, ShapeBuilder};
use positioned_io::ReadAt;

use self::conventions::Packing;
use super::fits::Header;
use super::{Variable, end_within, unpack};
use crate::data::StoredArray;
use crate::data::array::{element_count, finite_or_nan};
use crate::error::AtPath;
use crate::{Error, Result};

const LARGE_CHUNK_BYTES: u64 = 1 << 20;
/// It holds two of the largest chunks that the library reads, and fills only as they are read.
const LARGE_CACHE_BYTES: usize = 512 << 20;
const MAX_TEXT_BYTES: usize = 1 << 20;
const LZF_FILTER: u16 = 32_000;
const VIRTUAL_LAYOUT: u8 = 3;

type Decode = fn(&Dataset, &SliceInfo) -> hdf5_reader::error::Result<Vec<f64>>;

/// Its mark is at the start, or after a block of the writer's own: 512 bytes, or twice that, and so on.
pub fn has_mark(file: &File) -> bool {
    let places = [0].into_iter().chain((9..48).map(|power| 1 << power));
    let mut marks = places.map_while(|place| {
        let mut mark = [0; 8];
        file.read_exact_at(place, &mut mark).ok().map(|()| mark)
    });
    marks.any(|mark| mark == *b"\x89HDF\r\n\x1a\n")
}

pub fn variables(path: &Path) -> Result<Vec<Variable>> {
    let size = path.metadata().at(path)?.len();
    let mut found = data_sets(path, size, OpenOptions::default())?;
    // Chunks that don't all stay in the cache are unpacked again for each row or spectrum.
    if found.iter().any(|(_, dataset)| chunk_bytes(dataset) >= Some(LARGE_CHUNK_BYTES)) {
        let options = OpenOptions { chunk_cache_bytes: LARGE_CACHE_BYTES, ..Default::default() };
        found = data_sets(path, size, options)?;
    }
    let by_address = HashMap::from_iter(found.iter().map(|entry| (entry.1.address(), entry)));
    let cards = Vec::from_iter(found.iter().map(|(_, set)| conventions::cards(set, &by_address)));
    let is_netcdf = found.iter().any(|(_, dataset)| {
        conventions::is_bare_dimension(dataset) || dataset.attribute("_Netcdf4Dimid").is_ok()
    });
    let numeric = found.into_iter().zip(cards).filter_map(|((name, dataset), cards)| {
        Some((name, decoder(dataset.dtype())?, dataset, cards))
    });
    let mut variables = Vec::new();
    for (number, (name, decode, dataset, cards)) in numeric.enumerate() {
        let matlab_class = conventions::text(&dataset, "MATLAB_class");
        if conventions::is_bare_dimension(&dataset) || matlab_class.as_deref() == Some("char") {
            continue;
        }
        let mut shape = Vec::from_iter(dataset.shape().iter().map(|&length| length as usize));
        let is_reversed = matlab_class.is_some();
        if is_reversed {
            shape.reverse();
        }
        // Unwritten and compressed parts take little room, and one such data set must not keep the
        // others from being read.
        let fault = unpack::check_growth(path, bytes_of(&dataset, &shape), size).err();
        let (path, packing) = (path.to_owned(), Packing::of(&dataset, is_netcdf));
        let array = Arc::new(Numbers { path, dataset, decode, packing, shape, is_reversed, fault });
        variables.push(Variable { name, number, header: Header { cards }, array });
    }
    Ok(variables)
}

fn open(path: &Path, options: OpenOptions) -> hdf5_reader::error::Result<Hdf5File> {
    let mut filters = FilterRegistry::new();
    filters.register(
        LZF_FILTER,
        Box::new(|filter, packed, _| {
            let failed = hdf5_reader::error::Error::DecompressionError;
            // h5py records the size of a chunk.
            let bytes = filter.client_data.get(2).map_or(0, |&bytes| bytes as usize);
            let mut chunk = vec![0; bytes.min(hdf5_reader::DEFAULT_MAX_CHUNK_BYTES)];
            let length = lzf_rust::decompress(packed, &mut chunk);
            chunk.truncate(length.map_err(|cause| failed(cause.to_string()))?);
            Ok(chunk)
        }),
    );
    Hdf5File::open_with_options(path, options.with_filter_registry(filters))
}

/// Those of every group, each with its path.
fn data_sets(path: &Path, size: u64, options: OpenOptions) -> Result<Vec<(String, Dataset)>> {
    let broken = |cause| damaged(path, cause);
    let file = open(path, options).map_err(broken)?;
    end_within(path, 0, Some(file.superblock().eof_address), size)?;
    let mut pending = vec![(String::new(), file.root_group().map_err(broken)?)];
    // Links can form a loop.
    let (mut seen, mut found) = (HashSet::new(), Vec::new());
    while let Some((prefix, group)) = pending.pop() {
        if !seen.insert(group.address()) {
            continue;
        }
        let (groups, datasets) = group.members().map_err(broken)?;
        let inner = groups.into_iter().map(|group| (format!("{prefix}{}/", group.name()), group));
        pending.extend(inner.rev());
        found.extend(datasets.into_iter().map(|set| (format!("{prefix}{}", set.name()), set)));
    }
    Ok(found)
}

fn bytes_of(dataset: &Dataset, shape: &[usize]) -> Option<u64> {
    element_count(shape)?.checked_mul(dataset.raw_element_size().ok()? as u64)
}

fn chunk_bytes(dataset: &Dataset) -> Option<u64> {
    bytes_of(dataset, &Vec::from_iter(dataset.chunks()?.iter().map(|&length| length as usize)))
}

/// A data set of text.
pub fn texts(path: &Path, name: &str) -> Result<Vec<String>> {
    let options = OpenOptions { max_read_bytes: MAX_TEXT_BYTES, ..OpenOptions::default() };
    let texts = open(path, options).and_then(|file| file.dataset(name)?.read_strings());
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
    packing: Packing,
    shape: Vec<usize>,
    /// MATLAB stores an array with its axes in the opposite order.
    is_reversed: bool,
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
        let mut selections = Vec::from_iter(ranges.map(slice));
        if self.is_reversed {
            selections.reverse();
        }
        let stored = (self.decode)(&self.dataset, &SliceInfo { selections });
        let stored = stored.map_err(|cause| damaged(&self.path, cause))?;
        Ok(stored.into_iter().map(|stored| self.packing.value(stored)).collect())
    }
}

impl StoredArray for Numbers {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn is_fortran_order(&self) -> bool {
        self.is_reversed
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let values = self.values(ranges.iter().cloned())?;
        let values = values.into_iter().map(|value| finite_or_nan(value as f32)).collect();
        let shape = IxDyn(&Vec::from_iter(ranges.iter().map(Range::len)));
        ArrayD::from_shape_vec(shape.set_f(self.is_reversed), values).at(&self.path)
    }

    fn read_precisely(&self) -> Result<Vec<f64>> {
        self.values(self.shape.iter().map(|&length| 0..length))
    }
}

fn damaged(path: &Path, cause: hdf5_reader::error::Error) -> Error {
    use hdf5_reader::error::Error::{
        Context, ResourceLimit, UnsupportedEncoding, UnsupportedFilter, UnsupportedLayoutClass,
    };
    let mut root = &cause;
    while let Context { source, .. } = root {
        root = source.as_ref();
    }
    match root {
        UnsupportedLayoutClass(VIRTUAL_LAYOUT) => Error::file(
            path,
            "it has a virtual data set, which is not read. Give the files that hold its values.",
        ),
        ResourceLimit(_) | UnsupportedFilter(_) | UnsupportedEncoding(_) => Error::file(
            path,
            format!("{cause}. Save it uncompressed, or with gzip in small chunks."),
        ),
        _ => super::damaged(path, "HDF5", cause),
    }
}
