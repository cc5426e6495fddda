//! Binary tables, as far as tabulated coordinates and compressed images need them.

use std::ops::Range;
use std::path::PathBuf;

use super::{Header, hdu};
use crate::data::StoredArray;
use crate::data::array::element_count;
use crate::data::array::raw::{Bytes, Element, RawArray};
use crate::{Error, Result};

const MAX_COLUMNS: usize = 999;

pub struct Table {
    pub header: Header,
    /// The user's file, for messages.
    pub(super) path: PathBuf,
    pub(super) bytes: Bytes,
    /// The rows and then the heap, all within the file.
    pub(super) data: Range<u64>,
}

/// A column of numbers.
pub(super) struct Column {
    /// Counted from 1.
    number: usize,
    /// Its bytes within a row.
    pub place: Range<usize>,
    pub element: Element,
    /// Whether a row holds only the length and the place of an array that is in the heap.
    pub is_in_heap: bool,
}

impl Table {
    /// `None` if it is absent, holds no numbers, or doesn't lie within a row.
    pub(super) fn column(&self, name: &str) -> Option<Column> {
        let (mut start, row_bytes) = (0usize, self.header.count("NAXIS1", None).ok()?);
        for number in 1..=MAX_COLUMNS {
            let text = |key: &str| self.header.text(&format!("{key}{number}"));
            let form = text("TFORM")?;
            let (repeat, letters) = form.split_at(form.find(|c: char| !c.is_ascii_digit())?);
            let repeat: usize = if repeat.is_empty() { 1 } else { repeat.parse().ok()? };
            let letters = letters.as_bytes();
            let bits = match letters[0] {
                b'X' => 1,
                b'L' | b'A' => 8,
                b'C' | b'P' => 64,
                b'M' | b'Q' => 128,
                letter => 8 * element(letter)?.size(),
            };
            let end = start.checked_add(repeat.checked_mul(bits)?.div_ceil(8))?;
            if text("TTYPE").is_some_and(|own| own.eq_ignore_ascii_case(name)) {
                let is_in_heap = matches!(letters[0], b'P' | b'Q');
                let element = element(*letters.get(usize::from(is_in_heap))?)?;
                let column = Column { number, place: start..end, element, is_in_heap };
                return (start < end && end <= row_bytes).then_some(column);
            }
            start = end;
        }
        None
    }

    /// The array in a column's first row: its lengths, fastest first, and its values.
    pub fn first_cell(&self, name: &str) -> Result<(Vec<usize>, Vec<f64>)> {
        let (lengths, array) = self.cell(name).ok_or_else(|| {
            Error::file(&self.path, format!("its table column `{name}` can't be read."))
        })?;
        Ok((lengths, array.read_precisely()?))
    }

    fn cell(&self, name: &str) -> Option<(Vec<usize>, RawArray)> {
        let Column { number, place, element, is_in_heap: false } = self.column(name)? else {
            return None;
        };
        let room = place.len() / element.size();
        let lengths: Vec<usize> = match self.header.text(&format!("TDIM{number}")) {
            Some(lengths) => (lengths.trim_matches(['(', ')']).split(','))
                .map(|length| length.trim().parse().ok())
                .collect::<Option<_>>()?,
            None => vec![room],
        };
        let is_within = self.data.start + place.end as u64 <= self.data.end;
        let count = element_count(&lengths).filter(|n| is_within && (1..=room as u64).contains(n));
        let keys = ["TSCAL", "TZERO", "TNULL"].map(|key| format!("{key}{number}"));
        let array = RawArray {
            path: self.path.clone(),
            bytes: self.bytes.clone(),
            offset: self.data.start + place.start as u64,
            encoding: hdu::encoding(&self.header, element, keys.each_ref().map(String::as_str))
                .ok()?,
            shape: vec![count? as usize],
            fortran_order: false,
        };
        Some((lengths, array))
    }
}

fn element(letter: u8) -> Option<Element> {
    match letter {
        b'B' => Some(Element::U8),
        b'I' => Some(Element::I16),
        b'J' => Some(Element::I32),
        b'K' => Some(Element::I64),
        b'E' => Some(Element::F32),
        b'D' => Some(Element::F64),
        _ => None,
    }
}
