//! La Palma cubes (`.icube`, `.fcube`): 512 bytes of text, then frames back to back.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::fits::{Card, Header};
use super::{Variable, cut_off, damaged, end_within};
use crate::Result;
use crate::data::array::raw::{Element, Encoding, RawArray, bytes_from};
use crate::error::AtPath;

const HEADER_BYTES: usize = 512;

pub fn is_header(start: &[u8]) -> bool {
    let header = parse(start);
    ["datatype", "nx", "ny"].iter().all(|key| header.text(key).is_some())
}

/// One array, as (frame, y, x), with the text's `key=value` pairs for a header.
pub fn variables(path: &Path) -> Result<Vec<Variable>> {
    let mut file = File::open(path).at(path)?;
    let size = file.metadata().at(path)?.len();
    let mut text = [0; HEADER_BYTES];
    file.read_exact(&mut text).map_err(|_| cut_off(path, Some(HEADER_BYTES as u64), size))?;
    let header = parse(&text);
    let bad = |key: &str| damaged(path, "La Palma", format!("`{key}` in its header is not valid"));
    let number = |key| header.text(key).and_then(|text| text.parse().ok()).ok_or_else(|| bad(key));
    let element = match number("datatype")? {
        1 => Element::U8,
        2 => Element::I16,
        3 => Element::I32,
        4 => Element::F32,
        5 => Element::F64,
        _ => return Err(bad("datatype")),
    };
    let big_endian = match header.text("endian").unwrap_or("l").as_bytes()[0] {
        b'l' | b'L' => false,
        b'b' | b'B' => true,
        _ => return Err(bad("endian")),
    };
    let encoding = Encoding::plain(element, big_endian);
    let frames = if header.text("nt").is_some() { number("nt")? } else { 1 };
    let shape: Vec<usize> = vec![frames, number("ny")?, number("nx")?];
    let offset = HEADER_BYTES as u64;
    let end = end_within(path, offset, encoding.byte_count(&shape), size)?;
    // More frames than it says do no harm, but with other sizes every image would be scrambled.
    if encoding.byte_count(&shape[1..]).and_then(|frame| (size - end).checked_rem(frame)) > Some(0)
    {
        return Err(damaged(path, "La Palma", "its size doesn't fit the images in its header"));
    }
    let (path, bytes) = (path.to_owned(), bytes_from(|| Ok(file)));
    let array = Arc::new(RawArray { path, bytes, offset, encoding, shape, fortran_order: false });
    Ok(vec![Variable { name: "cube".to_owned(), number: 0, header, array }])
}

fn parse(start: &[u8]) -> Header {
    let text = String::from_utf8_lossy(start.split(|&byte| byte == 0).next().unwrap_or_default());
    let pieces: Vec<_> = text.split('=').collect();
    let is_break = |c: char| !c.is_ascii_alphanumeric();
    let card = |pair: &[&str]| {
        let key = pair[0].trim_end().rsplit(is_break).next()?;
        let value = match pair[1].trim_start() {
            list if list.starts_with('[') => list.split_inclusive(']').next()?,
            word => word.split(is_break).next()?,
        };
        Some(Card::new(key, value))
    };
    Header { cards: pieces.windows(2).filter_map(card).collect() }
}
