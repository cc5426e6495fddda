//! The ways in which one tile of a FITS image is compressed.

use std::cell::Cell;
use std::io::Read;

use bytemuck::{Pod, cast_slice};
use flate2::bufread::GzDecoder;
use hcompress::read::HCDecoder;
use ricecomp::read::{DecodeError, RCDecoder};

use super::Header;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    None,
    /// If shuffled, the first bytes of all numbers come first, then the second bytes, and so on.
    Gzip {
        is_shuffled: bool,
    },
    Rice {
        block: usize,
        width: usize,
    },
    Hcompress {
        smooth: bool,
    },
    Plio,
}

/// A tile's numbers back to back, all of one width.
pub struct Unpacked {
    pub bytes: Vec<u8>,
    pub big_endian: bool,
}

impl Codec {
    pub fn of(header: &Header) -> Result<Self, String> {
        let setting = |name: &str, default: usize| {
            let number = (1..=4).find(|n| header.text(&format!("ZNAME{n}")) == Some(name));
            number.map_or(Ok(default), |n| header.count(&format!("ZVAL{n}"), Some(default)))
        };
        Ok(match header.text("ZCMPTYPE").unwrap_or_default() {
            "NOCOMPRESS" => Self::None,
            "GZIP_1" => Self::Gzip { is_shuffled: false },
            "GZIP_2" => Self::Gzip { is_shuffled: true },
            "RICE_1" | "RICE_ONE" => match (setting("BLOCKSIZE", 32)?, setting("BYTEPIX", 4)?) {
                // Early writers had the two the wrong way round.
                (block @ 1.., width @ (1 | 2 | 4)) | (width @ (1 | 2 | 4), block @ 16..) => {
                    Self::Rice { block, width }
                }
                _ => return Err("its Rice settings are not valid".to_owned()),
            },
            "HCOMPRESS_1" => Self::Hcompress { smooth: header.number("ZVAL2") > Some(0.0) },
            "PLIO_1" => Self::Plio,
            other => return Err(format!("`{other}` is no known compression")),
        })
    }

    /// `None` if these are not the bytes of `count` numbers.
    pub fn unpack(self, packed: Vec<u8>, count: usize) -> Option<Unpacked> {
        let big_endian = |bytes| Unpacked { bytes, big_endian: true };
        let unpacked = match self {
            Self::None => big_endian(packed),
            Self::Gzip { is_shuffled } => {
                let mut bytes = Vec::new();
                GzDecoder::new(&packed[..])
                    .take(8 * count as u64 + 1)
                    .read_to_end(&mut bytes)
                    .ok()?;
                big_endian(if is_shuffled { unshuffled(&bytes, count)? } else { bytes })
            }
            Self::Rice { block, width: 1 } => rice(&packed, count, block, RCDecoder::decode_byte)?,
            Self::Rice { block, width: 2 } => rice(&packed, count, block, RCDecoder::decode_short)?,
            Self::Rice { block, .. } => rice(&packed, count, block, RCDecoder::decode)?,
            Self::Hcompress { smooth } => {
                let mut room = vec![0; count];
                let (rows, columns, _) =
                    HCDecoder::new().read64(&packed, smooth.into(), &mut room).ok()?;
                // It works in 64 bits, and leaves its results in 32.
                (rows * columns == count)
                    .then(|| native(&cast_slice::<i64, i32>(&room)[..count]))?
            }
            Self::Plio => {
                let words: Vec<_> =
                    packed.as_chunks().0.iter().map(|&word| i16::from_be_bytes(word)).collect();
                let mut numbers = vec![0; count];
                (pliocomp::pl_l2pi(&words, 0, &mut numbers, count)? == count)
                    .then(|| native(&numbers))?
            }
        };
        (unpacked.bytes.len() % count == 0).then_some(unpacked)
    }
}

fn native<T: Pod>(numbers: &[T]) -> Unpacked {
    Unpacked { bytes: cast_slice(numbers).to_vec(), big_endian: cfg!(target_endian = "big") }
}

fn unshuffled(bytes: &[u8], count: usize) -> Option<Vec<u8>> {
    let width = Some(bytes.len() / count).filter(|width| width * count == bytes.len())?;
    Some((0..count).flat_map(|index| (0..width).map(move |b| bytes[b * count + index])).collect())
}

type RiceCall<T> = fn(&RCDecoder, &[u8], usize, usize, &mut [T]) -> Result<(), DecodeError>;

/// Almost any bytes are valid Rice code, but damaged ones seldom last for just the tile's length.
fn rice<T: Pod>(packed: &[u8], count: usize, block: usize, call: RiceCall<T>) -> Option<Unpacked> {
    const MAX_PADDING_BYTES: usize = 3;
    // The decoder tells of bytes left over only through its log.
    thread_local!(static HAS_LEFTOVERS: Cell<bool> = const { Cell::new(false) });
    let (mut decoder, mut numbers) = (RCDecoder::new(), vec![T::zeroed(); count]);
    decoder.set_log_fn(|_| HAS_LEFTOVERS.set(true));
    HAS_LEFTOVERS.set(false);
    call(&decoder, packed, count, block, &mut numbers).ok()?;
    let unpacked = native(&numbers);
    let shortened = &packed[..packed.len().saturating_sub(MAX_PADDING_BYTES + 1)];
    let ends_early =
        HAS_LEFTOVERS.get() && call(&decoder, shortened, count, block, &mut numbers).is_ok();
    (!ends_early).then_some(unpacked)
}
