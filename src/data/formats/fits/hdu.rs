//! How a FITS file divides into HDUs, each a header and its data.

use std::io::{self, Read};

use super::header::{CARD_BYTES, Header, is_end};
use crate::data::array::element_count;
use crate::data::array::raw::{Element, Encoding};

pub const BLOCK_BYTES: usize = 2880;
const MAX_CARDS: usize = 100_000;
const MAX_HDUS: usize = 10_000;
const MAX_AXES: usize = 32;

pub struct Hdu {
    /// The header as it is stored.
    pub text: Vec<u8>,
    pub header: Header,
    /// In C order.
    pub shape: Vec<usize>,
    /// Without the padding.
    pub data_bytes: u64,
}

impl Hdu {
    /// Reads the header of the HDU with this number. `None` where no HDU starts.
    pub fn read(mut file: impl Read, number: usize) -> io::Result<Option<Self>> {
        let mut text = Vec::new();
        file.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut text)?;
        let mark: &[u8] = if number == 0 { b"SIMPLE  " } else { b"XTENSION" };
        if text.is_empty() || !mark.starts_with(&text[..text.len().min(mark.len())]) {
            return Ok(None);
        } else if number >= MAX_HDUS {
            return Err(io::Error::other(format!("it has over {MAX_HDUS} HDUs")));
        }
        for start in (CARD_BYTES..).step_by(CARD_BYTES) {
            if start % BLOCK_BYTES == 0 && start < MAX_CARDS * CARD_BYTES {
                file.by_ref().take(BLOCK_BYTES as u64).read_to_end(&mut text)?;
            }
            // Without its END, a header would run on through the data into the next.
            let card = text.get(start..).and_then(<[u8]>::first_chunk);
            match card.filter(|card| !card.starts_with(b"XTENSION") || start % BLOCK_BYTES != 0) {
                Some(card) if is_end(card) => break,
                Some(_) => {}
                None => return Err(io::Error::other(format!("HDU {number}'s header has no end"))),
            }
        }
        let header = Header::parse(&text);
        let (shape, data_bytes) = layout(&header)
            .map_err(|fault| io::Error::other(format!("in HDU {number}, {fault}")))?;
        Ok(Some(Self { text, header, shape, data_bytes }))
    }

    /// From its start to that of the next.
    pub fn padded_bytes(&self) -> u64 {
        self.text.len() as u64 + self.data_bytes.next_multiple_of(BLOCK_BYTES as u64)
    }
}

fn layout(header: &Header) -> Result<(Vec<usize>, u64), String> {
    let (shape, element) = (shape(header, "NAXIS")?, element(header, "BITPIX")?);
    let (extra, groups) = (header.count("PCOUNT", Some(0))?, header.count("GCOUNT", Some(1))?);
    let count = if shape.is_empty() { Some(0) } else { element_count(&shape) };
    let bytes = || {
        count?.checked_add(extra as u64)?.checked_mul(groups.max(1) as u64 * element.size() as u64)
    };
    let bytes = bytes().filter(|&bytes| bytes < 1 << 60);
    Ok((shape, bytes.ok_or("the header calls for an impossible number of bytes")?))
}

/// In C order, from the cards that start with `key`.
pub fn shape(header: &Header, key: &str) -> Result<Vec<usize>, String> {
    match header.count(key, None)? {
        axes @ ..=MAX_AXES => {
            (1..=axes).rev().map(|axis| header.count(&format!("{key}{axis}"), None)).collect()
        }
        axes => Err(format!("the header claims {axes} axes")),
    }
}

pub fn element(header: &Header, key: &str) -> Result<Element, String> {
    match header.number(key) {
        Some(8.0) => Ok(Element::U8),
        Some(16.0) => Ok(Element::I16),
        Some(32.0) => Ok(Element::I32),
        Some(64.0) => Ok(Element::I64),
        Some(-32.0) => Ok(Element::F32),
        Some(-64.0) => Ok(Element::F64),
        _ => Err(format!("{key} is not valid")),
    }
}

/// `keys` are those of the scale, the zero and the blank.
pub fn encoding(header: &Header, element: Element, keys: [&str; 3]) -> Result<Encoding, String> {
    const HALF_OF_U64: f64 = (1u64 << 63) as f64;
    let is_float = matches!(element, Element::F32 | Element::F64);
    // In a float image, these may be leftovers from the integers that it was made of.
    let number = |key: &str, default| match header.number(key) {
        None if header.text(key).is_some() && !is_float => Err(format!("{key} is not a number")),
        number => Ok(number.unwrap_or(default)),
    };
    let (scale, zero) = (number(keys[0], 1.0)?, number(keys[1], 0.0)?);
    let blank = header.number(keys[2]).filter(|_| !is_float);
    Ok(if (element, scale, zero) == (Element::I64, 1.0, HALF_OF_U64) {
        // To add this zero in floating point would round off the lowest ten bits.
        Encoding { blank: blank.map(|b| b + zero), ..Encoding::plain(Element::OffsetU64, true) }
    } else {
        Encoding { scale, zero, blank, ..Encoding::plain(element, true) }
    })
}
