//! Tells whether a scan's input files still hold what they held.

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::Result;
use crate::data::{Cube, StoredArray, pieces};
use crate::error::AtPath;
use crate::files::times;
use crate::job::Progress;

/// Of larger inputs, this much is read, in pieces from all through them.
const MAX_READ_BYTES: u64 = 1 << 30;
const PIECE_BYTES: u64 = 256 << 10;
const PIECE_VALUES: usize = 1 << 17;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    /// A hash of the files' sizes and times. A copy has another.
    times: String,
    pub checksum: String,
    /// Whether the checksum is of every byte.
    is_complete: bool,
}

impl Stamp {
    pub fn take(files: &[PathBuf], progress: &Progress) -> Result<Self> {
        let times = times(files)?;
        let sizes = files.iter().map(|path| Ok(path.metadata().at(path)?.len()));
        let sizes: Vec<u64> = sizes.collect::<Result<_>>()?;
        let total: u64 = sizes.iter().sum();
        let step = total.div_ceil(MAX_READ_BYTES).max(1);
        progress.begin("Checking the input", (total / step) as usize)?;
        let (mut hash, mut buffer) = (Xxh3::new(), vec![0; PIECE_BYTES as usize]);
        let mut is_read = (0..step).cycle().map(|turn| turn == 0);
        for (path, size) in files.iter().zip(sizes) {
            let file = File::open(path).at(path)?;
            hash.update(&size.to_le_bytes());
            let starts = (0..size).step_by(buffer.len()).zip(&mut is_read);
            for (start, _) in starts.filter(|&(_, is_read)| is_read) {
                let piece = &mut buffer[..PIECE_BYTES.min(size - start) as usize];
                file.read_exact_at(start, piece).at(path)?;
                hash.update(piece);
                progress.advance(piece.len())?;
            }
        }
        Ok(Self { times, checksum: format!("{:016x}", hash.digest()), is_complete: step == 1 })
    }

    /// Whether nothing has written to the files, or put others in their place.
    pub fn is_current(&self, files: &[PathBuf]) -> Result<bool> {
        Ok(times(files)? == self.times)
    }

    /// Whether the two leave no doubt that the content is the same.
    pub fn vouches_for(&self, other: &Self) -> bool {
        self.checksum == other.checksum && (self.is_complete || self.times == other.times)
    }
}

pub fn of_bytes(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxh3_64(bytes.as_ref()))
}

/// That of a [`Stamp`] of this one file, whatever its size.
pub fn of_file(path: &Path) -> Result<String> {
    Ok(Stamp::take(&[path.to_owned()], &Progress::default())?.checksum)
}

/// Hashes all of an array in memory.
pub fn of_values(array: &dyn StoredArray, progress: &Progress) -> Result<String> {
    let ((count, piece), mut hash) = (pieces(array, PIECE_VALUES), Xxh3::new());
    progress.begin("Checking the input", count)?;
    for number in 0..count {
        feed(&mut hash, array, &piece(number))?;
        progress.advance(1)?;
    }
    Ok(format!("{:016x}", hash.digest()))
}

fn feed(hash: &mut Xxh3, array: &dyn StoredArray, piece: &[Range<usize>]) -> Result<()> {
    let (values, _) = array.read(piece)?.into_raw_vec_and_offset();
    hash.update(bytemuck::cast_slice(&values));
    Ok(())
}

/// Hashes the sizes of up to 16 of a cube's files, and 32 pieces of each; or, if it has none, 32 pieces
/// of its values.
pub fn fingerprint(cube: &Cube) -> Result<String> {
    let (paths, array) = (&cube.files, &*cube.variable.array);
    let mut hash = Xxh3::with_seed(paths.len() as u64);
    if paths.is_empty() {
        let (count, piece) = pieces(array, PIECE_VALUES);
        let mut some = (0..count).step_by(count.div_ceil(32).max(1));
        some.try_for_each(|number| feed(&mut hash, array, &piece(number)))?;
    }
    for path in paths.iter().step_by(paths.len().div_ceil(16).max(1)) {
        let (file, size) = (File::open(path).at(path)?, path.metadata().at(path)?.len());
        hash.update(&size.to_le_bytes());
        let mut piece = vec![0; size.min(4096) as usize];
        for part in 0..32 {
            file.read_exact_at((size - piece.len() as u64) / 31 * part, &mut piece).at(path)?;
            hash.update(&piece);
        }
    }
    Ok(format!("{:016x}", hash.digest()))
}
