//! The uncompressed content of a FITS file, kept open or opened for each read.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::bufread::MultiGzDecoder;
use tempfile::TempPath;

use super::damaged;
use super::hdu::Hdu;
use crate::data::array::raw::Bytes;
use crate::data::formats::unpack;
use crate::error::AtPath;
use crate::files::{Stamp, changed};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Open,
    /// For one of many: a Hinode map has more files than a process may hold open.
    Closed,
}

pub(super) fn bytes(path: &Path, gzipped: bool, keep: Keep) -> Result<Bytes> {
    let (unpacked, path) = (gzipped.then(|| gunzip(path)).transpose()?, path.to_owned());
    let file = Arc::new(File::open(unpacked.as_deref().unwrap_or(&path)).at(&path)?);
    if keep == Keep::Open {
        return Ok(Arc::new(move || Ok(Arc::clone(&file))));
    }
    let first = Stamp::of(&file.metadata().at(&path)?);
    Ok(Arc::new(move || {
        let file = File::open(unpacked.as_deref().unwrap_or(&path)).at(&path)?;
        if Stamp::of(&file.metadata().at(&path)?) != first {
            return Err(changed(&path));
        }
        Ok(Arc::new(file))
    }))
}

/// Goes HDU by HDU, so that no more is unpacked than the headers call for.
fn gunzip(path: &Path) -> Result<TempPath> {
    let mut packed = MultiGzDecoder::new(BufReader::new(File::open(path).at(path)?));
    let temporary = tempfile::NamedTempFile::new().at(std::env::temp_dir())?;
    let (mut count, mut total) = (0, 0);
    while let Some(hdu) = Hdu::read(&mut packed, count).map_err(|cause| damaged(path, cause))? {
        (count, total) = (count + 1, total + hdu.padded_bytes());
        unpack::check_size(path, total)?;
        let whole = hdu.text.as_slice().chain(&mut packed);
        unpack::copy(path, whole.take(hdu.padded_bytes()), temporary.as_file())?;
    }
    if count == 0 {
        return Err(Error::file(path, "this gzip file does not hold FITS. Unpack it first."));
    }
    unpack::check_end(path, packed)?;
    Ok(temporary.into_temp_path())
}
