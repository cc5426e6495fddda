//! Writing through cfitsio, into memory: it takes file names for URLs and filters, and on Windows
//! can't open those that are not ASCII.

#![expect(unsafe_code, reason = "cfitsio is a C library")]

use std::ffi::{CStr, CString, c_int, c_void};
use std::fmt;
use std::ptr::{null, null_mut};

use fitsio::sys;
use parking_lot::Mutex;

use super::header::Value;
use crate::data::formats::{Elements, Output};

/// cfitsio's first use and its table of open files are not safe across threads.
static OPEN_AND_CLOSE: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, Debug)]
pub struct Status(c_int);

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = [0u8; 128];
        // SAFETY: the buffer is longer than the 31 bytes that ffgerr writes.
        unsafe { sys::ffgerr(self.0, buffer.as_mut_ptr().cast()) };
        formatter
            .write_str(&CStr::from_bytes_until_nul(&buffer).unwrap_or_default().to_string_lossy())
    }
}

unsafe extern "C" {
    fn realloc(old: *mut c_void, bytes: usize) -> *mut c_void;
    fn free(memory: *mut c_void);
}

/// cfitsio asks for a little more at a time.
unsafe extern "C" fn grow(old: *mut c_void, bytes: usize) -> *mut c_void {
    // SAFETY: cfitsio passes null, or what this gave it.
    unsafe { realloc(old, bytes.next_power_of_two()) }
}

pub struct Handle {
    /// Null only once it is closed.
    file: *mut sys::fitsfile,
    /// Where its bytes are, and how many. cfitsio keeps both up to date.
    memory: *mut (*mut c_void, usize),
}

impl Handle {
    pub fn create() -> Result<Self, Status> {
        let mut handle =
            Self { file: null_mut(), memory: Box::into_raw(Box::new((null_mut(), 0))) };
        let alone = OPEN_AND_CLOSE.lock();
        // SAFETY: the start and the count stay where they are until the handle is dropped.
        let made = checked(|status| unsafe {
            let (start, count) = (&raw mut (*handle.memory).0, &raw mut (*handle.memory).1);
            sys::ffimem(&mut handle.file, start, count, 0, Some(grow), status)
        });
        drop(alone);
        made.map(|()| handle)
    }

    pub fn append(
        &mut self,
        Output { name, shape, elements, cards }: &Output,
    ) -> Result<(), Status> {
        match elements {
            Elements::None => self.append_image::<u8>(8, sys::TBYTE, &[], &[]),
            Elements::Flags(flags) => self.append_image(8, sys::TBYTE, shape, flags),
            Elements::Integers(values) => self.append_image(32, sys::TINT, shape, values),
            Elements::Floats(values) => self.append_image(-32, sys::TFLOAT, shape, values),
            Elements::Doubles(values) => self.append_image(-64, sys::TDOUBLE, shape, values),
            Elements::Texts(texts) => self.append_texts(name, texts),
        }?;
        let name = (!name.is_empty()).then(|| Value::text_card("EXTNAME", &name.to_uppercase()));
        name.iter().chain(cards).try_for_each(|(key, value)| self.write_card(key, value))
    }

    /// `kind` is cfitsio's code for a type laid out as `T` is.
    fn append_image<T: Copy>(
        &mut self,
        bitpix: c_int,
        kind: u32,
        shape: &[usize],
        values: &[T],
    ) -> Result<(), Status> {
        let mut axes: Vec<i64> = shape.iter().rev().map(|&length| length as i64).collect();
        // SAFETY: the handle is open, and the count is that of `axes`.
        checked(|status| unsafe {
            sys::ffcrimll(self.file, bitpix, axes.len() as c_int, axes.as_mut_ptr(), status)
        })?;
        // cfitsio may swap bytes in the caller's buffer, so it gets a copy.
        const CHUNK: usize = 1 << 18;
        for (index, chunk) in values.chunks(CHUNK).enumerate() {
            let (mut copy, first) = (chunk.to_vec(), (index * CHUNK + 1) as i64);
            // SAFETY: the count is that of `copy`, and `append` gives its type.
            checked(|status| unsafe {
                let (count, elements) = (copy.len() as i64, copy.as_mut_ptr().cast());
                sys::ffppr(self.file, kind as c_int, first, count, elements, status)
            })?;
        }
        Ok(())
    }

    fn append_texts(&mut self, name: &str, texts: &[String]) -> Result<(), Status> {
        let texts: Vec<_> = texts.iter().map(|text| printable(text).into_bytes()).collect();
        let width = texts.iter().map(Vec::len).fold(1, usize::max);
        let column = [printable(name), printable(&format!("{width}A"))];
        let [mut name, mut form] = column.each_ref().map(|text| text.as_ptr().cast_mut());
        // SAFETY: there is one column, whose terminated name and form are only read. The units and
        // the table's name may be null.
        checked(|status| unsafe {
            let (kind, rows) = (sys::BINARY_TBL as c_int, texts.len() as i64);
            sys::ffcrtb(self.file, kind, rows, 1, &mut name, &mut form, null_mut(), null(), status)
        })?;
        // As bytes, since cfitsio's calls for strings fail on one longer than their buffer.
        for (row, mut text) in (1..).zip(texts) {
            text.resize(width, 0);
            // SAFETY: the count is that of `text`.
            checked(|status| unsafe {
                sys::ffptbb(self.file, row, 1, width as i64, text.as_mut_ptr(), status)
            })?;
        }
        Ok(())
    }

    fn write_card(&mut self, key: &str, value: &Value) -> Result<(), Status> {
        let key = printable(key);
        match value {
            // SAFETY: the handle is open, the key is terminated, and the comment may be null.
            Value::Number(number) => checked(|status| unsafe {
                sys::ffpkyd(self.file, key.as_ptr(), *number, -15, null(), status)
            }),
            // SAFETY: as above, and the text is terminated.
            Value::Text(text) => checked(|status| unsafe {
                sys::ffpkls(self.file, key.as_ptr(), printable(text).as_ptr(), null(), status)
            }),
        }
    }

    /// Closes it, and gives its bytes.
    pub fn finish(&mut self) -> Result<&[u8], Status> {
        self.close()?;
        // SAFETY: cfitsio has written that many bytes, and they last as long as the handle.
        Ok(unsafe {
            let (start, count) = *self.memory;
            if start.is_null() { &[] } else { std::slice::from_raw_parts(start.cast(), count) }
        })
    }

    fn close(&mut self) -> Result<(), Status> {
        let file = std::mem::take(&mut self.file);
        let _alone = OPEN_AND_CLOSE.lock();
        // SAFETY: the pointer is open or null, which cfitsio refuses, and it is not used again.
        checked(|status| unsafe { sys::ffclos(file, status) })
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        // A file that was written to its end is closed, and checked, before this.
        self.close().ok();
        // SAFETY: the box is that of `create`, the bytes are from `grow`, and cfitsio has let go of both.
        unsafe { free(Box::from_raw(self.memory).0) };
    }
}

fn checked(call: impl FnOnce(*mut c_int) -> c_int) -> Result<(), Status> {
    let mut status = 0;
    call(&mut status);
    if status > 0 { Err(Status(status)) } else { Ok(()) }
}

/// FITS holds printable ASCII only; anything else is escaped as in JSON.
fn printable(text: &str) -> CString {
    let escape = |c: char| match c {
        ' '..='~' => c.to_string(),
        _ => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect(),
    };
    CString::new(text.chars().map(escape).collect::<String>()).unwrap_or_default()
}
