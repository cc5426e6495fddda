//! NumPy's `.npy`, and `.npz`, which is a zip archive of them.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriterBuilder};
use zip::{CompressionMethod, ZipArchive};

use super::{Elements, Output, Variable, end_within, unpack};
use crate::data::array::raw::{Bytes, Element, Encoding, RawArray, bytes_from};
use crate::error::AtPath;
use crate::{Error, Result};

/// NumPy itself refuses headers longer than this.
const MAX_HEADER_BYTES: usize = 10_000;
const MAX_HEADER_BRACKETS: usize = 8;
/// To check a larger array would keep its first image waiting.
const MAX_CHECKED_BYTES: u64 = 512 << 20;

pub fn write_npz(path: &Path, arrays: &[Output]) -> Result<()> {
    let mut archive = zip::ZipWriter::new(File::create(path).at(path)?);
    let stored =
        zip::write::SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for array in arrays {
        archive.start_file(format!("{}.npy", array.name), stored).at(path)?;
        write_npy(&mut archive, array).at(path)?;
    }
    archive.finish().map(drop).at(path)
}

/// Text is stored as Unicode, which NumPy reads without unpickling.
pub fn write_npy(to: impl io::Write, Output { shape, elements, .. }: &Output) -> io::Result<()> {
    fn write<T: npyz::Serialize>(
        to: impl io::Write,
        kind: &str,
        shape: &[usize],
        values: &[T],
    ) -> io::Result<()> {
        let shape: Vec<_> = shape.iter().map(|&length| length as u64).collect();
        let kind = DType::Plain(kind.parse().map_err(io::Error::other)?);
        let options = npyz::WriteOptions::new().dtype(kind).shape(&shape);
        let mut writer = options.writer(io::BufWriter::new(to)).begin_nd()?;
        values.iter().try_for_each(|value| writer.push(value))?;
        writer.finish()
    }
    match elements {
        Elements::None => write::<f32>(to, "<f4", &[0], &[]),
        Elements::Flags(flags) => write(to, "|b1", shape, flags),
        Elements::Integers(values) => write(to, "<i4", shape, values),
        Elements::Floats(values) => write(to, "<f4", shape, values),
        Elements::Doubles(values) => write(to, "<f8", shape, values),
        Elements::Texts(texts) => {
            let longest = texts.iter().map(|text| text.chars().count()).fold(1, usize::max);
            write(
                to,
                &format!("<U{longest}"),
                shape,
                &Vec::from_iter(texts.iter().map(String::as_str)),
            )
        }
    }
}

pub fn npy_variables(path: &Path) -> Result<Vec<Variable>> {
    let file = File::open(path).at(path)?;
    let size = file.metadata().at(path)?.len();
    let Some(layout) = read_layout(path, &file, size)? else {
        let advice = "the array does not hold plain real numbers. Save it as floats or integers.";
        return Err(Error::file(path, advice));
    };
    Ok(vec![layout.into_variable(path, "array", 0, bytes_from(|| Ok(file)), 0)])
}

pub fn npz_variables(path: &Path) -> Result<Vec<Variable>> {
    let file = File::open(path).at(path)?;
    let file_bytes = file.metadata().at(path)?.len();
    let (whole, mut archive) = (bytes_from(|| Ok(file)), open_archive(path)?);
    let (mut variables, mut masks) = (Vec::new(), Vec::new());
    for number in 0..archive.len() {
        let mut member = archive.by_index(number).map_err(|e| damaged(path, e))?;
        let name = member.name().map_err(|e| damaged(path, e))?.into_owned();
        let Some(name) = name.strip_suffix(".npy") else { continue };
        let size = member.size();
        let Some(layout) = read_layout(path, &mut member, size)? else { continue };
        let (bytes, start) = match (member.compression(), member.data_start()) {
            (CompressionMethod::Stored, Some(start)) => {
                end_within(path, start, Some(size), file_bytes)?;
                let is_checked = size <= MAX_CHECKED_BYTES;
                (if is_checked { checked_member(path, number) } else { Arc::clone(&whole) }, start)
            }
            _ => {
                unpack::check_growth(path, Some(layout.end), file_bytes)?;
                (unpacked_member(path, number, layout.end), 0)
            }
        };
        let list = if layout.is_boolean { &mut masks } else { &mut variables };
        list.push(layout.into_variable(path, name, number, bytes, start));
    }
    // Beside an observation, a mask would only be one more array to choose from.
    if variables.iter().all(|variable| variable.array.shape().len() < 2) {
        variables.append(&mut masks);
    }
    Ok(variables)
}

/// The whole file, once the member has passed its checksum.
fn checked_member(path: &Path, number: usize) -> Bytes {
    let path = path.to_owned();
    bytes_from(move || {
        let mut archive = open_archive(&path)?;
        unpack::copy(&path, archive.by_index(number).at(&path)?, io::sink())?;
        Ok(archive.into_inner().into_inner())
    })
}

fn unpacked_member(path: &Path, number: usize, bytes: u64) -> Bytes {
    let path = path.to_owned();
    bytes_from(move || {
        unpack::to_file(&path, open_archive(&path)?.by_index(number).at(&path)?, bytes)
    })
}

fn open_archive(path: &Path) -> Result<ZipArchive<BufReader<File>>> {
    ZipArchive::new(BufReader::new(File::open(path).at(path)?)).map_err(|e| damaged(path, e))
}

struct Layout {
    /// Of the header and the elements together.
    end: u64,
    header_bytes: u64,
    encoding: Encoding,
    shape: Vec<usize>,
    fortran_order: bool,
    is_boolean: bool,
}

impl Layout {
    fn into_variable(
        self,
        path: &Path,
        name: &str,
        number: usize,
        bytes: Bytes,
        start: u64,
    ) -> Variable {
        let Self { header_bytes, encoding, shape, fortran_order, .. } = self;
        let (path, offset) = (path.to_owned(), start + header_bytes);
        let array = Arc::new(RawArray { path, bytes, offset, encoding, shape, fortran_order });
        Variable { name: name.to_owned(), number, header: Default::default(), array }
    }
}

/// `None` for an array of text, records, objects or complex numbers.
fn read_layout(path: &Path, npy: impl Read, size: u64) -> Result<Option<Layout>> {
    let mut header = read_header_bytes(npy).map_err(|cause| damaged(path, cause))?;
    // Python 2 on Windows wrote lengths as `2L`.
    for index in 11..header.len() {
        if header[index] == b'L' && header[index - 1].is_ascii_digit() {
            header[index] = b' ';
        }
    }
    // Only records nest brackets, and the parser's time doubles with each level.
    if header[10..].iter().filter(|byte| b"([{".contains(byte)).count() > MAX_HEADER_BRACKETS {
        return Ok(None);
    }
    let parsed = NpyHeader::from_reader(&header[..]).map_err(|cause| damaged(path, cause))?;
    let Some(encoding) = encoding(&parsed.dtype()) else { return Ok(None) };
    let shape: Vec<usize> = parsed.shape().iter().map(|&length| length as usize).collect();
    let header_bytes = header.len() as u64;
    let end = end_within(path, header_bytes, encoding.byte_count(&shape), size)?;
    let fortran_order = parsed.order() == Order::Fortran;
    let is_boolean = matches!(parsed.dtype(), DType::Plain(it) if it.type_char() == TypeChar::Bool);
    Ok(Some(Layout { end, header_bytes, encoding, shape, fortran_order, is_boolean }))
}

/// Checks the header's stated length before anything is allocated for it.
fn read_header_bytes(mut npy: impl Read) -> io::Result<Vec<u8>> {
    let mut header = vec![0; 12];
    npy.read_exact(&mut header)?;
    let length = match header[6] {
        1 => 10 + usize::from(u16::from_le_bytes([header[8], header[9]])),
        _ => 12 + u32::from_le_bytes([header[8], header[9], header[10], header[11]]) as usize,
    };
    if !(12..=MAX_HEADER_BYTES).contains(&length) {
        return Err(io::Error::other(format!("an array's header claims {length} bytes")));
    }
    header.resize(length, 0);
    npy.read_exact(&mut header[12..])?;
    Ok(header)
}

fn encoding(dtype: &DType) -> Option<Encoding> {
    let DType::Plain(scalar) = dtype else { return None };
    let element = match (scalar.type_char(), scalar.size_field()) {
        (TypeChar::Uint | TypeChar::Bool, 1) => Element::U8,
        (TypeChar::Uint, 2) => Element::U16,
        (TypeChar::Uint, 4) => Element::U32,
        (TypeChar::Uint, 8) => Element::U64,
        (TypeChar::Int, 1) => Element::I8,
        (TypeChar::Int, 2) => Element::I16,
        (TypeChar::Int, 4) => Element::I32,
        (TypeChar::Int, 8) => Element::I64,
        (TypeChar::Float, 2) => Element::F16,
        (TypeChar::Float, 4) => Element::F32,
        (TypeChar::Float, 8) => Element::F64,
        _ => return None,
    };
    Some(Encoding::plain(element, scalar.endianness() == Endianness::Big))
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    super::damaged(path, "NumPy", cause)
}
