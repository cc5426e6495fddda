//! Arrays whose elements lie back to back in a file, as in NumPy and plain FITS.
//!
//! They are read by position and not mapped: a file that shrinks then gives an error instead of a
//! crash, and pages already scanned don't count as resident memory.

use std::fs::File;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use ndarray::{ArrayD, Dimension, IxDyn, ShapeBuilder};
use positioned_io::ReadAt;

use super::{StoredArray, element_count, finite_or_nan};
use crate::error::AtPath;
use crate::simd::Arch;
use crate::{Error, Result};

/// Reading through a gap this long costs about as much as starting another read.
const SKIP_BYTES: usize = 8 << 10;
/// The most in one read: it is decoded while it is still in the cache.
const READ_BYTES: usize = 256 << 10;

/// Gives the file that holds the elements.
pub type Bytes = Arc<dyn Fn() -> Result<Arc<File>> + Send + Sync>;

/// Opens the file, or unpacks it, on first use, and keeps it open.
pub fn bytes_from(open: impl FnOnce() -> Result<File> + Send + 'static) -> Bytes {
    let file = LazyLock::new(|| open().map(Arc::new));
    Arc::new(move || (*file).clone())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Element {
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
    /// IDL saves a 16-bit number in the low half of 32 bits.
    PaddedU16,
    PaddedI16,
    /// FITS saves an unsigned number less 2⁶³.
    OffsetU64,
}

impl Element {
    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 | Self::PaddedU16 | Self::PaddedI16 => 4,
            Self::U64 | Self::I64 | Self::F64 | Self::OffsetU64 => 8,
        }
    }
}

/// How stored bytes become values: `zero + scale × stored`, or NaN where `stored` is `blank`.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    pub element: Element,
    pub big_endian: bool,
    pub scale: f64,
    pub zero: f64,
    pub blank: Option<f64>,
}

impl Encoding {
    pub fn plain(element: Element, big_endian: bool) -> Self {
        Self { element, big_endian, scale: 1.0, zero: 0.0, blank: None }
    }

    /// Bytes that an array of this shape takes, or `None` for a size that no file can have.
    pub fn byte_count(&self, shape: &[usize]) -> Option<u64> {
        element_count(shape)?.checked_mul(self.element.size() as u64)
    }

    pub fn decode<T>(&self, bytes: &[u8], values: &mut Vec<T>, convert: impl Fn(f64) -> T) {
        // The compiler vectorises the loops for the processor at hand.
        Arch::new().dispatch(
            #[inline(always)]
            || self.decode_inlined(bytes, values, convert),
        );
    }

    #[inline(always)]
    fn decode_inlined<T>(&self, bytes: &[u8], values: &mut Vec<T>, convert: impl Fn(f64) -> T) {
        let (Self { scale, zero, .. }, blank) = (*self, self.blank.unwrap_or(f64::NAN));
        let value = move |stored: f64| {
            convert(if stored == blank { f64::NAN } else { zero + scale * stored })
        };
        macro_rules! decode_as {
            ($type:ty, $widen:expr) => {{
                let (elements, _) = bytes.as_chunks::<{ size_of::<$type>() }>();
                if self.big_endian {
                    values
                        .extend(elements.iter().map(|e| value($widen(<$type>::from_be_bytes(*e)))));
                } else {
                    values
                        .extend(elements.iter().map(|e| value($widen(<$type>::from_le_bytes(*e)))));
                }
            }};
        }
        match self.element {
            Element::U8 => decode_as!(u8, f64::from),
            Element::I8 => decode_as!(i8, f64::from),
            Element::U16 => decode_as!(u16, f64::from),
            Element::I16 => decode_as!(i16, f64::from),
            Element::U32 => decode_as!(u32, f64::from),
            Element::I32 => decode_as!(i32, f64::from),
            Element::U64 => decode_as!(u64, |stored| stored as f64),
            Element::I64 => decode_as!(i64, |stored| stored as f64),
            Element::OffsetU64 => decode_as!(u64, |stored: u64| (stored ^ (1 << 63)) as f64),
            Element::F16 => decode_as!(half::f16, f64::from),
            Element::F32 => decode_as!(f32, f64::from),
            Element::F64 => decode_as!(f64, f64::from),
            Element::PaddedU16 => decode_as!(u32, |stored| f64::from(stored as u16)),
            Element::PaddedI16 => decode_as!(u32, |stored| f64::from(stored as i16)),
        }
    }
}

pub struct RawArray {
    /// The user's file, for messages.
    pub path: PathBuf,
    pub bytes: Bytes,
    pub offset: u64,
    pub encoding: Encoding,
    pub shape: Vec<usize>,
    /// Whether the first axis, not the last, changes fastest.
    pub fortran_order: bool,
}

impl RawArray {
    /// The wanted elements, in the file's order.
    fn gather<T>(&self, ranges: &[Range<usize>], convert: impl Fn(f64) -> T) -> Result<Vec<T>> {
        let file = (self.bytes)()?;
        let mut values = Vec::with_capacity(ranges.iter().map(Range::len).product());
        let (mut buffer, mut joined) = (Vec::new(), Vec::new());
        let mut runs = self.runs(ranges).peekable();
        while let Some(run) = runs.next() {
            let (first, mut end) = (run.start, run.end);
            joined.push(run);
            while let Some(run) =
                runs.next_if(|run| run.start - end <= SKIP_BYTES && run.end - first <= READ_BYTES)
            {
                end = run.end;
                joined.push(run);
            }
            buffer.resize(buffer.len().max(end - first), 0);
            let bytes = &mut buffer[..end - first];
            file.read_exact_at(self.offset + first as u64, bytes).map_err(|cause| {
                Error::file(&self.path, format!("reading failed ({cause}). Has the file changed?"))
            })?;
            for run in joined.drain(..) {
                let bytes = &bytes[run.start - first..run.end - first];
                self.encoding.decode(bytes, &mut values, &convert);
            }
        }
        Ok(values)
    }

    /// The bytes that make up `ranges`, as ascending runs of at most [`READ_BYTES`].
    fn runs(&self, ranges: &[Range<usize>]) -> impl Iterator<Item = Range<usize>> {
        let mut fastest_first: Vec<_> = ranges.iter().zip(&self.shape).collect();
        if !self.fortran_order {
            fastest_first.reverse();
        }
        let mut stride = self.encoding.element.size();
        let (mut start, mut run_bytes) = (0, stride);
        // The axes that break the run: each one's place, count and stride.
        let mut outer = Vec::new();
        for (range, &length) in fastest_first {
            start += range.start * stride;
            if run_bytes == stride {
                run_bytes *= range.len();
            } else {
                outer.push((0, range.len(), stride));
            }
            stride *= length;
        }
        let starts = std::iter::successors(Some(start), move |&(mut start)| {
            for (place, count, stride) in &mut outer {
                if *place + 1 < *count {
                    *place += 1;
                    return Some(start + *stride);
                }
                start -= std::mem::take(place) * *stride;
            }
            None
        });
        starts.flat_map(move |start| {
            let end = start + run_bytes;
            (start..end).step_by(READ_BYTES).map(move |from| from..end.min(from + READ_BYTES))
        })
    }
}

impl StoredArray for RawArray {
    fn shape(&self) -> &[usize] {
        &self.shape
    }

    fn is_fortran_order(&self) -> bool {
        self.fortran_order
    }

    fn read(&self, ranges: &[Range<usize>]) -> Result<ArrayD<f32>> {
        let shape = IxDyn(&ranges.iter().map(Range::len).collect::<Vec<_>>());
        if shape.size() == 0 {
            return Ok(ArrayD::zeros(shape));
        }
        let values = self.gather(ranges, |value| finite_or_nan(value as f32))?;
        ArrayD::from_shape_vec(shape.set_f(self.fortran_order), values).at(&self.path)
    }

    fn read_precisely(&self) -> Result<Vec<f64>> {
        let everything: Vec<_> = self.shape.iter().map(|&length| 0..length).collect();
        self.gather(&everything, |value| value)
    }
}
