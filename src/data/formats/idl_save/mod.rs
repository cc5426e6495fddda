//! IDL save files, plain or compressed: real numbers, as variables or as tags of a structure.

mod record;

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::ZlibDecoder;
use positioned_io::{Cursor, ReadAt};

use self::record::{KnownStructures, Numbers, Words};
use super::{Variable, cut_off, damaged, end_within, unpack};
use crate::Result;
use crate::data::array::raw::{Bytes, RawArray, bytes_from};
use crate::error::AtPath;

const VARIABLE: u32 = 2;
const END: u32 = 6;
const RECORD_HEADER_BYTES: u64 = 16;

pub fn variables(path: &Path) -> Result<Vec<Variable>> {
    let file = Arc::new(File::open(path).at(path)?);
    let size = file.metadata().at(path)?.len();
    let broken = |cause: io::Error| damaged(path, "IDL save", cause);
    let mut magic = [0; 4];
    file.read_exact_at(0, &mut magic).map_err(broken)?;
    let compressed = magic[3] == 6;
    let (mut variables, mut known, mut start) = (Vec::new(), KnownStructures::new(), 4);
    loop {
        let mut record = Words::new(Cursor::new_pos(&*file, start));
        let [kind, low, high] = record.several().map_err(broken)?;
        let (body, end) = (start + RECORD_HEADER_BYTES, u64::from(high) << 32 | u64::from(low));
        match kind {
            END => break,
            _ if end > size => return Err(cut_off(path, Some(end), size)),
            _ if end < body => return Err(broken(io::Error::other("a record has no length"))),
            _ => start = end,
        }
        if kind != VARIABLE {
            continue;
        }
        let found = record::numbers(body_reader(&file, body, compressed), &mut known);
        let found = found.map_err(broken)?;
        // They are in order, so the last needs the most.
        let Some(last) = found.last() else { continue };
        let room = if compressed { u64::MAX } else { end - body };
        let needed = end_within(path, last.offset, last.encoding.byte_count(&last.shape), room)?;
        let (bytes, base): (Bytes, _) = match Arc::clone(&file) {
            file if compressed => {
                unpack::check_growth(path, Some(needed), end - body)?;
                let path = path.to_owned();
                (
                    bytes_from(move || {
                        unpack::to_file(&path, body_reader(&file, body, true), needed)
                    }),
                    0,
                )
            }
            file => (Arc::new(move || Ok(Arc::clone(&file))), body),
        };
        for Numbers { name, encoding, shape, offset } in found {
            let (path, bytes, offset) = (path.to_owned(), Arc::clone(&bytes), base + offset);
            let array =
                Arc::new(RawArray { path, bytes, offset, encoding, shape, fortran_order: false });
            variables.push(Variable {
                name,
                number: variables.len(),
                header: Default::default(),
                array,
            });
        }
    }
    Ok(variables)
}

fn body_reader(file: &File, body: u64, compressed: bool) -> Box<dyn Read + '_> {
    let stored = BufReader::new(Cursor::new_pos(file, body));
    if compressed { Box::new(ZlibDecoder::new(stored)) } else { Box::new(stored) }
}
