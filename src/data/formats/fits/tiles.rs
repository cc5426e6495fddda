//! Tile-compressed images (`.fz`): a table with a row for each tile, whose bytes are in its heap.

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayD, ArrayViewD, Dimension, Slice};
use positioned_io::ReadAt;

use super::codec::{Codec, Unpacked};
use super::table::{Column, Table};
use super::{IMAGE_KEYS, Keep, damaged, dither, hdu};
use crate::Result;
use crate::data::StoredArray;
use crate::data::array::raw::{Element, Encoding};
use crate::data::array::{element_count, finite_or_nan};
use crate::data::cache::Cache;
use crate::error::AtPath;

const MAX_TILE_PIXELS: u64 = 1 << 26;
const MAX_ROW_BYTES: usize = 1 << 16;
const CACHE_BYTES: usize = 128 << 20;
/// In the second kind of dithering, this stands for an exact 0.
const EXACT_ZERO: f64 = -2_147_483_646.0;

pub struct TiledImage {
    table: Table,
    shape: Vec<usize>,
    tile_shape: Vec<usize>,
    row_bytes: usize,
    heap_start: u64,
    /// Where a tile may be, and how it is packed there. It is in the first that is not empty.
    stores: Vec<(Column, Codec)>,
    /// Of the image that the tiles make up.
    pub encoding: Encoding,
    rounding: Option<Rounding>,
    blank: Option<Parameter>,
    cache: Option<Cache<usize, Vec<f32>>>,
}

/// How values were turned into the integers of the first store.
struct Rounding {
    scale: Parameter,
    zero: Parameter,
    dither_seed: Option<usize>,
    keeps_zeros: bool,
}

enum Parameter {
    Constant(f64),
    ByTile(Column),
}

impl Parameter {
    fn find(table: &Table, name: &str) -> Option<Self> {
        table.column(name).map(Self::ByTile).or(table.header.number(name).map(Self::Constant))
    }

    fn at(&self, row: &[u8]) -> f64 {
        match self {
            Self::Constant(value) => *value,
            Self::ByTile(Column { place, element, .. }) => {
                let mut values = Vec::new();
                Encoding::plain(*element, true).decode(&row[place.clone()], &mut values, |v| v);
                values[0]
            }
        }
    }
}

impl Rounding {
    fn find(table: &Table) -> Result<Option<Self>, String> {
        let method = table.header.text("ZQUANTIZ").unwrap_or_default();
        let (scale, zero) = match ["ZSCALE", "ZZERO"].map(|name| Parameter::find(table, name)) {
            _ if method == "NONE" => return Ok(None),
            [None, None] => return Ok(None),
            [Some(scale), Some(zero)] => (scale, zero),
            _ => return Err("ZSCALE or ZZERO is missing".to_owned()),
        };
        let seed = || table.header.count("ZDITHER0", Some(1));
        let dither_seed = method.starts_with("SUBTRACTIVE_DITHER").then(seed).transpose()?;
        Ok(Some(Self { scale, zero, dither_seed, keeps_zeros: method == "SUBTRACTIVE_DITHER_2" }))
    }

    fn undo(&self, numbers: &mut [f64], tile: usize, row: &[u8]) {
        let (scale, zero) = (self.scale.at(row), self.zero.at(row));
        let mut noise = self.dither_seed.map(|seed| dither::corrections(seed, tile));
        for number in numbers {
            let steps = *number + noise.as_mut().and_then(Iterator::next).unwrap_or(0.0);
            let is_zero = self.keeps_zeros && *number == EXACT_ZERO;
            *number = if is_zero { 0.0 } else { steps * scale + zero };
        }
    }
}

impl TiledImage {
    pub fn new(table: Table, keep: Keep) -> Result<Self, String> {
        let header = &table.header;
        let shape = hdu::shape(header, "ZNAXIS")?;
        let tile_length = |(index, &length): (usize, &usize)| {
            let number = shape.len() - index;
            let default = if number == 1 { length } else { 1 };
            match header.count(&format!("ZTILE{number}"), Some(default))?.min(length) {
                0 => Err(format!("ZNAXIS{number} or ZTILE{number} is 0")),
                length => Ok(length),
            }
        };
        let tile_shape: Vec<_> =
            shape.iter().enumerate().map(tile_length).collect::<Result<_, String>>()?;
        let (row_bytes, rows) = (header.count("NAXIS1", None)?, header.count("NAXIS2", None)?);
        let tiles: Vec<_> = shape.iter().zip(&tile_shape).map(|(n, t)| n.div_ceil(*t)).collect();
        if shape.is_empty()
            || element_count(&tiles) != Some(rows as u64)
            || row_bytes > MAX_ROW_BYTES
        {
            return Err("its table doesn't have one row for each tile".to_owned());
        }
        let tile_pixels = element_count(&tile_shape).filter(|&pixels| pixels <= MAX_TILE_PIXELS);
        let tile_pixels = tile_pixels.ok_or("a tile has over 2²⁶ pixels")? as usize;
        let codec = Codec::of(header)?;
        let stores = [
            ("COMPRESSED_DATA", codec),
            ("GZIP_COMPRESSED_DATA", Codec::Gzip { is_shuffled: false }),
            ("UNCOMPRESSED_DATA", Codec::None),
        ];
        let store = |(name, codec): (&str, Codec)| {
            Some((table.column(name).filter(|column| column.is_in_heap)?, codec))
        };
        store(stores[0]).ok_or("its table has no column of tiles")?;
        let encoding = hdu::encoding(header, hdu::element(header, "ZBITPIX")?, IMAGE_KEYS)?;
        // A row is unpacked about as fast as it would be looked up.
        let is_cached = keep == Keep::Open && Some(&tile_pixels) > shape.last();
        let entries = (CACHE_BYTES / size_of::<f32>() / tile_pixels).min(rows).min(1 << 16);
        Ok(Self {
            heap_start: header.count("THEAP", Some(row_bytes.saturating_mul(rows)))? as u64,
            stores: stores.into_iter().filter_map(store).collect(),
            rounding: Rounding::find(&table)?,
            blank: Parameter::find(&table, "ZBLANK").or(encoding.blank.map(Parameter::Constant)),
            cache: is_cached.then(|| Cache::new(entries)),
            table,
            shape,
            tile_shape,
            row_bytes,
            encoding,
        })
    }

    /// `None` if they don't lie within the table's data.
    fn bytes_at(&self, file: &File, start: u64, count: u64) -> Option<Vec<u8>> {
        let start = self.table.data.start.checked_add(start)?;
        let mut bytes =
            (start.checked_add(count)? <= self.table.data.end).then(|| vec![0; count as usize])?;
        file.read_exact_at(start, &mut bytes).ok().map(|()| bytes)
    }

    /// The values of a tile that has `count` pixels, or `None` if it is damaged.
    fn tile(&self, file: &File, tile: usize, count: usize) -> Option<Vec<f32>> {
        let row_bytes = self.row_bytes as u64;
        let row = self.bytes_at(file, tile as u64 * row_bytes, row_bytes)?;
        let pointer = |column: &Column| {
            let halves = row[column.place.clone()].split_at(column.place.len() / 2);
            let number = |bytes: &[u8]| bytes.iter().fold(0, |n, &byte| n << 8 | u64::from(byte));
            [number(halves.0), number(halves.1)]
        };
        let place = self.stores.iter().position(|(column, _)| pointer(column)[0] > 0)?;
        let (column, codec) = &self.stores[place];
        let [length, offset] = pointer(column);
        let length = length.checked_mul(column.element.size() as u64)?;
        let packed = self.bytes_at(file, self.heap_start.checked_add(offset)?, length)?;
        let Unpacked { bytes, big_endian } = codec.unpack(packed, count)?;

        let rounding = self.rounding.as_ref().filter(|_| place == 0);
        let Encoding { element, scale, mut zero, .. } = self.encoding;
        let holds_floats = rounding.is_none() && matches!(element, Element::F32 | Element::F64);
        let element = match (bytes.len() / count, holds_floats) {
            (4, true) => Element::F32,
            (8, true) => Element::F64,
            (1, false) => Element::U8,
            (2, false) => Element::I16,
            (4, false) => Element::I32,
            (8, false) if rounding.is_none() && element.size() == 8 => element,
            _ => return None,
        };
        // PLIO holds no negative number, so unsigned ones are stored as they are.
        if *codec == Codec::Plio && zero == 32_768.0 {
            zero = 0.0;
        }
        let blank = self.blank.as_ref().filter(|_| !holds_floats).map(|blank| blank.at(&row));
        let stored = Encoding { blank, ..Encoding::plain(element, big_endian) };
        let value = |number: f64| finite_or_nan((zero + scale * number) as f32);
        let mut values = Vec::with_capacity(count);
        if let Some(rounding) = rounding {
            let mut numbers = Vec::with_capacity(count);
            stored.decode(&bytes, &mut numbers, |number| number);
            rounding.undo(&mut numbers, tile, &row);
            values.extend(numbers.into_iter().map(value));
        } else {
            stored.decode(&bytes, &mut values, value);
        }
        Some(values)
    }
}

impl StoredArray for TiledImage {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let (path, file) = (&self.table.path, (self.table.bytes)()?);
        let mut values = ArrayD::zeros(Vec::from_iter(ranges.iter().map(Range::len)));
        if values.is_empty() {
            return Ok(values);
        }
        let axes = || ranges.iter().zip(&self.tile_shape);
        let touched = axes().map(|(range, side)| range.end.div_ceil(*side) - range.start / side);
        for steps in ndarray::indices(Vec::from_iter(touched)) {
            // The tile's number, and along each axis its length and the part of it that is wanted.
            let (mut number, mut lengths, mut parts) = (0, Vec::new(), Vec::new());
            for (((range, &side), step), length) in axes().zip(steps.slice()).zip(&self.shape) {
                let place = range.start / side + step;
                let (start, end) = (place * side, ((place + 1) * side).min(*length));
                let (low, high) = (start.max(range.start), end.min(range.end));
                number = number * length.div_ceil(side) + place;
                lengths.push(end - start);
                parts.push([start, range.start].map(|from| Slice::from(low - from..high - from)));
            }
            let unpack = || {
                self.tile(&file, number, lengths.iter().product())
                    .ok_or_else(|| damaged(path, format!("tile {} can't be unpacked", number + 1)))
            };
            let tile = match &self.cache {
                Some(cache) => cache.get(number, unpack)?,
                None => Arc::new(unpack()?),
            };
            let tile = ArrayViewD::from_shape(lengths, &tile[..]).at(path)?;
            values
                .slice_each_axis_mut(|axis| parts[axis.axis.index()][1])
                .assign(&tile.slice_each_axis(|axis| parts[axis.axis.index()][0]));
        }
        Ok(values)
    }
}
