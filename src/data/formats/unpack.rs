//! Unpacks compressed data to a temporary file, where it can be read by position, and limits how far
//! any file may expand.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::damaged;
use crate::error::AtPath;
use crate::{Error, Result};

/// The most that one compressed file or array may take in the temporary folder.
const MAX_UNPACKED_BYTES: u64 = 16 << 30;
/// Deflate can't shrink data by more than 1032 times, nor do other methods shrink an observation so.
const MAX_GROWTH: u64 = 1100;
/// So little is harmless, whatever file it comes from.
const SMALL_BYTES: u64 = 256 << 20;

/// The first `bytes` of a stream.
pub fn to_file(path: &Path, mut packed: impl Read, bytes: u64) -> Result<File> {
    check_size(path, bytes)?;
    let temporary = tempfile::tempfile().at(std::env::temp_dir())?;
    copy(path, packed.by_ref().take(bytes), &temporary)?;
    check_end(path, packed).map(|()| temporary)
}

pub fn copy(path: &Path, mut packed: impl Read, mut to: impl Write) -> Result<()> {
    use io::ErrorKind::{QuotaExceeded, StorageFull};
    match io::copy(&mut packed, &mut to) {
        Ok(_) => Ok(()),
        Err(cause) if matches!(cause.kind(), StorageFull | QuotaExceeded) => Err(Error::file(
            path,
            "there is no room to unpack it. Set TMPDIR to a folder with more space.",
        )),
        Err(cause) => Err(damaged(path, "compressed", cause)),
    }
}

/// A stream's checksum is at its end. That is not waited for if much comes before it that no header
/// called for.
pub fn check_end(path: &Path, rest: impl Read) -> Result<()> {
    copy(path, rest.take(SMALL_BYTES), io::sink())
}

pub fn check_size(path: &Path, unpacked_bytes: u64) -> Result<()> {
    if unpacked_bytes > MAX_UNPACKED_BYTES {
        let limit = MAX_UNPACKED_BYTES >> 30;
        let cause = format!("it unpacks to more than {limit} GiB. Store it uncompressed.");
        return Err(Error::file(path, cause));
    }
    Ok(())
}

/// Fails if an array claims far more bytes than `stored_bytes` can hold. `None` is beyond counting.
pub fn check_growth(path: &Path, claimed_bytes: Option<u64>, stored_bytes: u64) -> Result<()> {
    let most = stored_bytes.saturating_mul(MAX_GROWTH).max(SMALL_BYTES);
    if claimed_bytes.is_none_or(|claimed| claimed > most) {
        let cause = format!(
            "an array claims over {MAX_GROWTH} times the room that it takes, so it is damaged or \
             nearly empty. Copy it again, or save just the part that has data."
        );
        return Err(Error::file(path, cause));
    }
    Ok(())
}
