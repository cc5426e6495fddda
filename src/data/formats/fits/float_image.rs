//! A FITS file of one float32 image, which is written and read in parts and so may be of any size.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use parking_lot::{Mutex, MutexGuard};
use positioned_io::{Cursor, ReadAt, WriteAt};

use super::hdu::{BLOCK_BYTES, Hdu};
use super::header::CARD_BYTES;
use super::{Header, Value, create, damaged};
use crate::data::formats::cut_off;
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
        // cfitsio would write out all the zeros, so it makes the header of one pixel.
        create(path, &vec![1; shape.len()], &[0.0], cards)?;
        let mut header = fs::read(path).at(path)?;
        header.truncate(header.len() - BLOCK_BYTES);
        let cards = header.chunks_exact_mut(CARD_BYTES).skip(NAXIS1_CARD);
        for (card, length) in cards.zip(shape.iter().rev()) {
            card[NUMBER_COLUMNS].copy_from_slice(format!("{length:20}").as_bytes());
        }
        let mut file = File::options().read(true).write(true).open(path).at(path)?;
        file.write_all_at(0, &header).at(path)?;
        let bytes = header.len() + 4 * shape.iter().product::<usize>();
        file.set_len(bytes.next_multiple_of(BLOCK_BYTES) as u64).at(path)?;
        let (data_start, header) = (header.len() as u64, Header::parse(&header));
        Ok(Self { path: path.to_owned(), file: Mutex::new(file), header, data_start })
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

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn file(&self) -> MutexGuard<'_, File> {
        self.file.lock()
    }

    /// Fills `values` from the one numbered `first` on, bit for bit.
    pub fn read(&self, first: usize, values: &mut [f32]) -> Result<()> {
        let bytes = bytemuck::cast_slice_mut(values);
        self.file().read_exact_at(self.data_start + 4 * first as u64, bytes).at(&self.path)?;
        values.iter_mut().for_each(|value| *value = f32::from_be_bytes(value.to_ne_bytes()));
        Ok(())
    }

    pub fn write(&self, first: usize, values: &[f32]) -> Result<()> {
        let words: Vec<_> = values.iter().map(|value| value.to_be_bytes()).collect();
        let place = self.data_start + 4 * first as u64;
        self.file().write_all_at(place, words.as_flattened()).at(&self.path)
    }

    /// Returns once all that was written is on the disk.
    pub fn sync(&self) -> Result<()> {
        self.file().sync_all().at(&self.path)
    }

    pub fn copy_to(&self, path: &Path) -> Result<()> {
        let source = Cursor::new(self.file().try_clone().at(&self.path)?);
        let mut source = std::io::BufReader::with_capacity(COPY_BYTES, source);
        File::create(path).and_then(|mut to| std::io::copy(&mut source, &mut to)).at(path).map(drop)
    }
}
