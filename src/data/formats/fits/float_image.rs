//! A float32 image in a FITS file, which is written and read in parts and so may be of any size.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use positioned_io::{Cursor, ReadAt, WriteAt};

use super::hdu::{BLOCK_BYTES, Hdu};
use super::header::CARD_BYTES;
use super::{Header, Value, create_all, damaged};
use crate::data::formats::{Elements, Output, cut_off};
use crate::error::AtPath;
use crate::{Error, Result};

/// The standard puts NAXIS1 after SIMPLE, BITPIX and NAXIS, and its number in these columns.
const NAXIS1_CARD: usize = 3;
const NUMBER_COLUMNS: std::ops::Range<usize> = 10..30;
const COPY_BYTES: usize = 1 << 20;

/// It stays readable when its file is replaced or removed.
pub struct FloatImage {
    path: PathBuf,
    /// Locked, so that no value is read while it is half written.
    file: Mutex<File>,
    header: Header,
    data_start: u64,
}

impl FloatImage {
    /// Every value is +0 until it is written. `shape` is in C order.
    pub fn create(path: &Path, shape: &[usize], cards: &[(String, Value)]) -> Result<Self> {
        let image = Output { cards: cards.to_vec(), ..Output::new("", shape, Elements::None) };
        Ok(Self::create_all(path, vec![image])?.remove(0))
    }

    /// A file with an HDU for each, whatever its elements. One with no shape is a header alone.
    pub fn create_all(path: &Path, mut images: Vec<Output>) -> Result<Vec<Self>> {
        // cfitsio would write out all the zeros, so it makes the headers of single pixels.
        let shapes = Vec::from_iter(images.iter().map(|image| image.shape.clone()));
        for image in images.iter_mut().filter(|image| !image.shape.is_empty()) {
            image.shape.fill(1);
            image.elements = Elements::Floats(vec![0.0].into());
        }
        create_all(path, &images)?;
        let small = fs::read(path).at(path)?;
        let mut file = File::options().read(true).write(true).truncate(true).open(path).at(path)?;
        let (mut rest, mut end, mut made) = (&small[..], 0, Vec::new());
        for (number, shape) in shapes.iter().enumerate() {
            let hdu = Hdu::read(rest, number).map_err(|cause| damaged(path, cause))?;
            let hdu = hdu.ok_or_else(|| damaged(path, "an HDU was not written"))?;
            let mut header = rest[..hdu.text.len()].to_vec();
            rest = &rest[hdu.padded_bytes() as usize..];
            let cards = header.chunks_exact_mut(CARD_BYTES).skip(NAXIS1_CARD);
            for (card, length) in cards.zip(shape.iter().rev()) {
                card[NUMBER_COLUMNS].copy_from_slice(format!("{length:20}").as_bytes());
            }
            file.write_all_at(end, &header).at(path)?;
            let data_start = end + header.len() as u64;
            let bytes = if shape.is_empty() { 0 } else { 4 * shape.iter().product::<usize>() };
            end = data_start + bytes.next_multiple_of(BLOCK_BYTES) as u64;
            let (file, header) = (Mutex::new(file.try_clone().at(path)?), Header::parse(&header));
            made.push(Self { path: path.to_owned(), file, header, data_start });
        }
        file.set_len(end).at(path).map(|()| made)
    }

    /// Fails unless the primary HDU holds this many plain floats.
    pub fn open(path: &Path, count: usize, for_writing: bool) -> Result<Self> {
        let file = File::options().read(true).write(for_writing).open(path).at(path)?;
        let hdu = Hdu::read(Cursor::new(&file), 0).map_err(|cause| damaged(path, cause))?;
        let hdu = hdu.filter(|hdu| {
            hdu.header.number("BITPIX") == Some(-32.0) && hdu.data_bytes == 4 * count as u64
        });
        let hdu = hdu
            .ok_or_else(|| Error::file(path, format!("this is not an image of {count} floats.")))?;
        let (data_start, size) = (hdu.text.len() as u64, file.metadata().at(path)?.len());
        if size < data_start + hdu.data_bytes {
            return Err(cut_off(path, Some(data_start + hdu.data_bytes), size));
        }
        Ok(Self { path: path.to_owned(), file: Mutex::new(file), header: hdu.header, data_start })
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// All that stands before its values in the file.
    pub fn header_text(&self) -> Result<String> {
        let mut bytes = vec![0; self.data_start as usize];
        self.file.lock().read_exact_at(0, &mut bytes).at(&self.path)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Fills `values` from the one numbered `first` on, bit for bit.
    pub fn read(&self, first: usize, values: &mut [f32]) -> Result<()> {
        let bytes = bytemuck::cast_slice_mut(values);
        self.file.lock().read_exact_at(self.data_start + 4 * first as u64, bytes).at(&self.path)?;
        values.iter_mut().for_each(|value| *value = f32::from_be_bytes(value.to_ne_bytes()));
        Ok(())
    }

    pub fn write(&self, first: usize, values: &[f32]) -> Result<()> {
        let words: Vec<_> = values.iter().map(|value| value.to_be_bytes()).collect();
        let place = self.data_start + 4 * first as u64;
        self.file.lock().write_all_at(place, words.as_flattened()).at(&self.path)
    }

    /// Returns once all that was written is on the disk.
    pub fn sync(&self) -> Result<()> {
        crate::files::sync(&self.file.lock()).at(&self.path)
    }

    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let source = Cursor::new(self.file.lock().try_clone().at(&self.path)?);
        let mut source = std::io::BufReader::with_capacity(COPY_BYTES, source);
        File::create(path).and_then(|mut to| std::io::copy(&mut source, &mut to)).at(path).map(drop)
    }
}
