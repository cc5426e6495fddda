//! Just enough of each format to make files without the library that reads them.

use std::collections::BTreeMap;
use std::io::Write;

use flate2::Compression;
use flate2::write::{GzEncoder, ZlibEncoder};
use ndarray::{ArrayView, Dimension};

pub fn big_endian<D: Dimension>(values: ArrayView<f32, D>) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// A FITS file, built HDU by HDU. Cards are given as `KEY=value; KEY='text'`.
#[derive(Default)]
pub struct Fits(pub Vec<u8>);

impl Fits {
    pub fn empty(self, cards: &str) -> Self {
        self.image(8, &[], cards, Vec::new())
    }

    pub fn floats<D: Dimension>(self, values: ArrayView<f32, D>, cards: &str) -> Self {
        self.image(-32, values.shape(), cards, big_endian(values.view()))
    }

    /// Values beyond 16 bits wrap round.
    pub fn shorts<D: Dimension>(self, values: ArrayView<f32, D>, cards: &str) -> Self {
        let bytes = values.iter().flat_map(|&value| (value as i32 as i16).to_be_bytes()).collect();
        self.image(16, values.shape(), cards, bytes)
    }

    /// A table of one row and one column.
    pub fn table(self, values: &[f64], cards: &str) -> Self {
        let cards = format!("TFIELDS=1; TFORM1='{}D'; {cards}", values.len());
        let bytes = values.iter().flat_map(|value| value.to_be_bytes()).collect();
        self.hdu("BINTABLE", 8, &[1, 8 * values.len()], &cards, bytes)
    }

    pub fn image(self, bitpix: i32, shape: &[usize], cards: &str, data: Vec<u8>) -> Self {
        self.hdu("IMAGE", bitpix, shape, cards, data)
    }

    pub fn hdu(
        mut self,
        kind: &str,
        bitpix: i32,
        shape: &[usize],
        cards: &str,
        data: Vec<u8>,
    ) -> Self {
        let lengths = shape.iter().rev().enumerate().map(|(i, n)| format!("NAXIS{}={n};", i + 1));
        let layout =
            format!("BITPIX={bitpix}; NAXIS={}; {}", shape.len(), lengths.collect::<String>());
        let cards = match self.0.len() {
            0 => format!("SIMPLE=T; {layout} {cards}"),
            _ => format!("XTENSION='{kind:8}'; {layout} PCOUNT=0; GCOUNT=1; {cards}"),
        };
        for (key, value) in cards.split(';').filter_map(|card| card.trim().split_once('=')) {
            let value = if value.starts_with('\'') { value.into() } else { format!("{value:>20}") };
            write!(self.0, "{key:8}= {value:70}").unwrap();
        }
        self.0.extend(b"END");
        self.0.resize(self.0.len().next_multiple_of(2880), b' ');
        self.0.extend(data);
        self.0.resize(self.0.len().next_multiple_of(2880), 0);
        self
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
    packed.write_all(bytes).unwrap();
    packed.finish().unwrap()
}

/// An `.npy` file of this format version, with the text of its header as given.
pub fn npy_with(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32 + 1).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), b"\n", data].concat()
}

pub fn npz(members: &[(&str, Vec<u8>)], compressed: bool) -> Vec<u8> {
    use zip::CompressionMethod::{Deflated, Stored};
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    for (name, bytes) in members {
        let options = options.compression_method(if compressed { Deflated } else { Stored });
        archive.start_file(format!("{name}.npy"), options).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn la_palma(text: &str, data: impl IntoIterator<Item = u8>) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(512, 0);
    bytes.into_iter().chain(data).collect()
}

/// Each variable is a name, an IDL type code, a shape, and its data as they are stored.
pub fn idl_save(variables: &[(&str, u32, &[usize], Vec<u8>)], compressed: bool) -> Vec<u8> {
    let words =
        |words: &[u32]| words.iter().flat_map(|word| word.to_be_bytes()).collect::<Vec<_>>();
    let mut file = vec![b'S', b'R', 0, if compressed { 6 } else { 4 }];
    for (name, code, shape, data) in variables {
        let mut body = [&words(&[name.len() as u32]), name.as_bytes()].concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let count = shape.iter().product::<usize>() as u32;
        body.extend(words(&[
            *code,
            20,
            8,
            0,
            data.len() as u32,
            count,
            shape.len() as u32,
            0,
            0,
            8,
        ]));
        let lengths = shape.iter().rev().map(|&length| length as u32).chain([1; 8]).take(8);
        body.extend(words(&lengths.chain([7]).collect::<Vec<_>>()));
        body.extend(data);
        if compressed {
            let mut packed = ZlibEncoder::new(Vec::new(), Compression::fast());
            packed.write_all(&body).unwrap();
            body = packed.finish().unwrap();
        }
        file.extend(words(&[2, (file.len() + 16 + body.len()) as u32, 0, 0]));
        file.extend(body);
    }
    file.extend(words(&[6, 0, 0, 0]));
    file
}

pub enum DataSet {
    Floats(ndarray::ArrayD<f32>),
    /// With attributes of doubles.
    Shorts(ndarray::ArrayD<i16>, Vec<(&'static str, Vec<f64>)>),
    Doubles(Vec<f64>),
    Texts(Vec<String>),
}

/// An HDF5 file with data sets at these paths, in the format's oldest layout.
pub fn hdf5(sets: &[(&str, DataSet)]) -> Vec<u8> {
    let mut file = vec![0; 96];
    let root = hdf5_group(&mut file, sets.iter().map(|(path, set)| (*path, set)).collect());
    let start = b"\x89HDF\r\n\x1a\n\0\0\0\0\0\x08\x08\0\x04\0\x10\0\0\0\0\0";
    let places = longs(&[0, u64::MAX, file.len() as u64, u64::MAX, 0, root]);
    file[..72].copy_from_slice(&[&start[..], &places].concat());
    file
}

fn longs(values: &[u64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn hdf5_group(file: &mut Vec<u8>, sets: Vec<(&str, &DataSet)>) -> u64 {
    let (mut links, mut groups) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (path, set) in sets {
        match path.split_once('/') {
            Some((group, rest)) => groups.entry(group).or_default().push((rest, set)),
            None => links.push((path, hdf5_data_set(file, set))),
        }
    }
    links.extend(groups.into_iter().map(|(name, sets)| (name, hdf5_group(file, sets))));
    let link = |(name, place): (&str, u64)| {
        (6, [&[1, 0, name.len() as u8], name.as_bytes(), &longs(&[place])].concat())
    };
    let information = (2, [vec![0, 0], longs(&[u64::MAX; 2])].concat());
    hdf5_object(file, [information].into_iter().chain(links.into_iter().map(link)).collect())
}

const HDF5_DOUBLE: [u8; 20] =
    [0x11, 0x20, 63, 0, 8, 0, 0, 0, 0, 0, 64, 0, 52, 11, 0, 52, 255, 3, 0, 0];

fn hdf5_space(shape: &[usize]) -> Vec<u8> {
    let lengths = longs(&shape.iter().map(|&length| length as u64).collect::<Vec<_>>());
    [vec![1, shape.len() as u8, 0, 0, 0, 0, 0, 0], lengths].concat()
}

fn hdf5_attribute(name: &str, values: &[f64]) -> Vec<u8> {
    let parts =
        [format!("{name}\0").into_bytes(), HDF5_DOUBLE.to_vec(), hdf5_space(&[values.len()])];
    let mut message = vec![1, 0];
    message.extend(parts.iter().flat_map(|part| (part.len() as u16).to_le_bytes()));
    for part in parts {
        message.extend(part);
        message.resize(message.len().next_multiple_of(8), 0);
    }
    message.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    message
}

fn hdf5_data_set(file: &mut Vec<u8>, set: &DataSet) -> u64 {
    let (shape, kind, data): (_, _, Vec<u8>) = match set {
        DataSet::Floats(values) => (
            values.shape().to_vec(),
            vec![0x11, 0x21, 31, 0, 4, 0, 0, 0, 0, 0, 32, 0, 23, 8, 0, 23, 127, 0, 0, 0],
            big_endian(values.view()),
        ),
        DataSet::Shorts(values, _) => (
            values.shape().to_vec(),
            vec![0x10, 0x08, 0, 0, 2, 0, 0, 0, 0, 0, 16, 0],
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        ),
        DataSet::Doubles(values) => (
            vec![values.len()],
            HDF5_DOUBLE.to_vec(),
            values.iter().flat_map(|value| value.to_le_bytes()).collect(),
        ),
        DataSet::Texts(texts) => (
            vec![texts.len()],
            vec![0x13, 1, 0, 0, 24, 0, 0, 0],
            texts.iter().flat_map(|text| format!("{text:\0<24}").into_bytes()).collect(),
        ),
    };
    let layout = [vec![3, 1], longs(&[file.len() as u64, data.len() as u64])].concat();
    file.extend(data);
    let mut messages = vec![(1, hdf5_space(&shape)), (3, kind), (8, layout)];
    if let DataSet::Shorts(_, attributes) = set {
        messages.extend(attributes.iter().map(|(name, values)| (12, hdf5_attribute(name, values))));
    }
    hdf5_object(file, messages)
}

fn hdf5_object(file: &mut Vec<u8>, messages: Vec<(u16, Vec<u8>)>) -> u64 {
    file.resize(file.len().next_multiple_of(8), 0);
    let (place, count, mut body) = (file.len() as u64, messages.len() as u8, Vec::new());
    for (kind, mut content) in messages {
        content.resize(content.len().next_multiple_of(8), 0);
        body.extend([kind, content.len() as u16, 0, 0].map(u16::to_le_bytes).concat());
        body.extend(content);
    }
    file.extend([vec![1, 0, count, 0, 1, 0, 0, 0], longs(&[body.len() as u64]), body].concat());
    place
}
