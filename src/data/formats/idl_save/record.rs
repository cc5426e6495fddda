//! The record of one variable: its descriptors, and where its numbers lie.

use std::collections::HashMap;
use std::io::{self, Read};
use std::rc::Rc;

use crate::data::array::element_count;
use crate::data::array::raw::{Element, Encoding};

const TEXT: u32 = 7;
const ARRAY: u32 = 4;
const STRUCTURE: u32 = 32;
const MAX_NAME_BYTES: u32 = 1024;
const MAX_AXES: u32 = 8;
const MAX_TAGS: u32 = 10_000;
const MAX_TEXTS: u64 = 1 << 20;
const MAX_NESTING: usize = 16;

/// A variable of real numbers, or such a tag of a structure.
pub struct Numbers {
    pub name: String,
    pub encoding: Encoding,
    pub shape: Vec<usize>,
    /// From the start of the record's body.
    pub offset: u64,
}

/// A variable, or a tag of a structure.
pub struct Field {
    name: String,
    code: u32,
    shape: Vec<usize>,
    tags: Option<Rc<[Field]>>,
}

/// A named structure is described only where the file first uses it.
pub type KnownStructures = HashMap<String, Rc<[Field]>>;

/// Reads big-endian 32-bit words.
pub struct Words<R> {
    source: R,
    position: u64,
    /// Bytes to pass before the next read. The last array of a record is never read through.
    skipped: u64,
    tags_described: u32,
    tags_seen: u32,
}

/// Names are in lower case, as scipy gives them, and a tag's is `structure.tag`.
pub fn numbers(body: impl Read, known: &mut KnownStructures) -> io::Result<Vec<Numbers>> {
    let mut words = Words::new(body);
    let name = words.name()?;
    let [code, flags] = words.several()?;
    if code == 0 || code == TEXT {
        return Ok(Vec::new());
    }
    let shape = if flags & (ARRAY | STRUCTURE) != 0 { words.shape()? } else { Vec::new() };
    let tags = (flags & STRUCTURE != 0).then(|| words.structure(known, 0)).transpose()?;
    if words.several()? != [7] {
        return Err(io::Error::other(format!("the data of `{name}` are not where they should be")));
    }
    let mut found = Vec::new();
    words.data(&Field { name, code, shape, tags }, "", &mut found)?;
    Ok(found)
}

impl<R: Read> Words<R> {
    pub fn new(source: R) -> Self {
        Self { source, position: 0, skipped: 0, tags_described: 0, tags_seen: 0 }
    }

    pub fn several<const N: usize>(&mut self) -> io::Result<[u32; N]> {
        let mut words = [[0; 4]; N];
        self.read(words.as_flattened_mut())?;
        Ok(words.map(u32::from_be_bytes))
    }

    fn read(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        let skipped = std::mem::take(&mut self.skipped);
        io::copy(&mut self.source.by_ref().take(skipped), &mut io::sink())?;
        self.source.read_exact(bytes)?;
        self.position += bytes.len() as u64;
        Ok(())
    }

    fn skip(&mut self, bytes: Option<u64>) -> io::Result<()> {
        let end = bytes.and_then(|n| self.position.checked_add(n)?.checked_next_multiple_of(4));
        let end = end.filter(|&end| end < 1 << 60);
        let end = end.ok_or_else(|| io::Error::other("an array claims an impossible size"))?;
        (self.skipped, self.position) = (self.skipped + (end - self.position), end);
        Ok(())
    }

    fn name(&mut self) -> io::Result<String> {
        let [length] = self.several()?;
        if length > MAX_NAME_BYTES {
            return Err(io::Error::other(format!("a name claims {length} bytes")));
        }
        let mut bytes = vec![0; length.next_multiple_of(4) as usize];
        self.read(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes[..length as usize]).to_lowercase())
    }

    /// Slowest axis first. An array of 2 GB or more has a descriptor with 64-bit sizes.
    fn shape(&mut self) -> io::Result<Vec<usize>> {
        let (axes, slots, wide) = match self.several()? {
            [8] => self.several().map(|[_, _, _, axes, _, _, slots]| (axes, slots, false))?,
            [18] => self.several::<9>().map(|words| (words[6], MAX_AXES, true))?,
            _ => return Err(io::Error::other("an array's descriptor is of no known kind")),
        };
        if axes > slots || slots > MAX_AXES {
            return Err(io::Error::other(format!("an array claims {axes} axes")));
        }
        let mut lengths = Vec::new();
        for _ in 0..slots {
            let [high] = if wide { self.several()? } else { [0] };
            let [low] = self.several()?;
            lengths.push((u64::from(high) << 32 | u64::from(low)) as usize);
        }
        Ok(lengths[..axes as usize].iter().rev().copied().collect())
    }

    fn structure(&mut self, known: &mut KnownStructures, depth: usize) -> io::Result<Rc<[Field]>> {
        const DESCRIBED_EARLIER: u32 = 1;
        const CLASS: u32 = 2 | 4;
        let broken = || io::Error::other("a structure's descriptor is not valid");
        let ([marker], name, [kind, count, _]) = (self.several()?, self.name()?, self.several()?);
        if marker != 9 || depth > MAX_NESTING {
            return Err(broken());
        } else if kind & DESCRIBED_EARLIER != 0 {
            return known.get(&name).cloned().ok_or_else(broken);
        }
        // Each structure counts too, so that empty ones can't go on for ever.
        self.tags_described = self.tags_described.saturating_add(count).saturating_add(1);
        if self.tags_described > 10 * MAX_TAGS {
            return Err(broken());
        }
        let (mut tags, mut flags) = (Vec::new(), Vec::new());
        for _ in 0..count {
            // The tag's offset in memory, which has a long form.
            if self.several()? == [u32::MAX] {
                self.several::<2>()?;
            }
            let [code, own_flags] = self.several()?;
            tags.push(Field { name: String::new(), code, shape: Vec::new(), tags: None });
            flags.push(own_flags);
        }
        for tag in &mut tags {
            tag.name = self.name()?;
        }
        for (tag, _) in tags.iter_mut().zip(&flags).filter(|(_, flags)| *flags & ARRAY != 0) {
            tag.shape = self.shape()?;
        }
        for (tag, _) in tags.iter_mut().zip(&flags).filter(|(_, flags)| *flags & STRUCTURE != 0) {
            tag.tags = Some(self.structure(known, depth + 1)?);
        }
        if kind & CLASS != 0 {
            let (_, [parents]) = (self.name()?, self.several()?);
            if parents as usize > MAX_NESTING {
                return Err(broken());
            }
            (0..parents).try_for_each(|_| self.name().map(drop))?;
            (0..parents).try_for_each(|_| self.structure(known, depth + 1).map(drop))?;
        }
        let tags: Rc<[Field]> = tags.into();
        known.insert(name, Rc::clone(&tags));
        Ok(tags)
    }

    /// Steps over a field's data, and notes its numbers. Returns `false` at an array of structures,
    /// whose elements are scattered, or when there are too many; nothing from there on is listed.
    fn data(&mut self, field: &Field, prefix: &str, found: &mut Vec<Numbers>) -> io::Result<bool> {
        let (name, count) = (format!("{prefix}{}", field.name), element_count(&field.shape));
        if let Some(tags) = &field.tags {
            let is_listable =
                count == Some(1) && !tags.is_empty() && name.matches('.').count() < MAX_NESTING;
            for tag in tags.iter().filter(|_| is_listable) {
                self.tags_seen += 1;
                if self.tags_seen > MAX_TAGS || !self.data(tag, &format!("{name}."), found)? {
                    return Ok(false);
                }
            }
            return Ok(is_listable);
        }
        let element = match field.code {
            1 => Element::U8,
            2 => Element::PaddedI16,
            3 => Element::I32,
            4 => Element::F32,
            5 => Element::F64,
            12 => Element::PaddedU16,
            13 => Element::U32,
            14 => Element::I64,
            15 => Element::U64,
            TEXT if count.is_none_or(|count| count > MAX_TEXTS) => return Ok(false),
            other => return self.pass(other, count).map(|()| true),
        };
        // Bytes are preceded by their count.
        self.skip(Some(if element == Element::U8 { 4 } else { 0 }))?;
        let (encoding, shape) = (Encoding::plain(element, true), field.shape.clone());
        let (offset, bytes) = (self.position, encoding.byte_count(&shape));
        found.push(Numbers { name, encoding, shape, offset });
        self.skip(bytes).map(|()| true)
    }

    /// Steps over text, complex numbers or pointers.
    fn pass(&mut self, code: u32, count: Option<u64>) -> io::Result<()> {
        let bytes_each = match code {
            6 => 8,
            9 => 16,
            10 | 11 => 4,
            TEXT => {
                // Text that is not empty has its length twice.
                return (0..count.unwrap_or(u64::MAX)).try_for_each(|_| match self.several()? {
                    [0] => Ok(()),
                    [length] => self.skip(Some(4 + u64::from(length))),
                });
            }
            _ => return Err(io::Error::other(format!("{code} is no type of IDL's"))),
        };
        self.skip(count.and_then(|count| count.checked_mul(bytes_each)))
    }
}
