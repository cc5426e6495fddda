//! FITS images and tables: plain, tile-compressed or gzipped.
//!
//! cfitsio only writes. In reading a damaged file it divides by zero and overruns its buffers.

mod cfitsio;
mod codec;
pub mod dates;
mod dither;
mod float_image;
mod hdu;
mod header;
mod source;
mod table;
mod tiles;

use std::path::Path;
use std::sync::Arc;

use positioned_io::Cursor;

use self::cfitsio::Handle;
pub use self::float_image::FloatImage;
pub use self::hdu::BLOCK_BYTES;
use self::hdu::Hdu;
pub use self::header::{Card, Header, Value};
pub use self::source::Keep;
pub use self::table::Table;
use self::tiles::TiledImage;
use super::{Elements, Format, Output, Variable, cut_off, unpack};
use crate::data::StoredArray;
use crate::data::array::raw::RawArray;
use crate::error::AtPath;
use crate::{Error, Result};

const IMAGE_KEYS: [&str; 3] = ["BSCALE", "BZERO", "BLANK"];

/// What a FITS file holds.
#[derive(Default)]
pub struct Contents {
    pub primary: Header,
    pub images: Vec<Variable>,
    pub tables: Vec<Table>,
}

/// Creates a file with one `f32` image. `values` are in C order.
pub fn create(
    path: &Path,
    shape: &[usize],
    values: &[f32],
    cards: &[(String, Value)],
) -> Result<()> {
    let image = Output::new("", shape, Elements::Floats(values.into()));
    create_all(path, &[Output { cards: cards.to_vec(), ..image }])
}

/// Creates a file with an HDU for each array. The first is not text.
pub fn create_all(path: &Path, arrays: &[Output]) -> Result<()> {
    let mut file = Handle::create().at(path)?;
    arrays.iter().try_for_each(|array| file.append(array)).at(path)?;
    std::fs::write(path, file.finish().at(path)?).at(path)
}

pub fn contents(path: &Path, format: Format, keep: Keep) -> Result<Contents> {
    let bytes = source::bytes(path, format == Format::GzippedFits, keep)?;
    let file = bytes()?;
    let size = file.metadata().at(path)?.len();
    let (mut contents, mut start) = (Contents::default(), 0);
    for number in 0.. {
        let hdu = Hdu::read(Cursor::new_pos(&*file, start), number);
        let Some(hdu) = hdu.map_err(|cause| damaged(path, cause))? else { break };
        let offset = start + hdu.text.len() as u64;
        let data = offset..offset + hdu.data_bytes;
        start += hdu.padded_bytes();
        let Hdu { header, shape, .. } = hdu;
        let kind = if number == 0 { "IMAGE" } else { header.text("XTENSION").unwrap_or_default() };
        // Text tables are not read, and IRIS writes faulty ones.
        if data.end > size && kind != "TABLE" {
            return Err(cut_off(path, Some(data.end), size));
        } else if number == 0 {
            contents.primary = header.clone();
        }
        let faulty = |fault| damaged(path, format!("in HDU {number}, {fault}"));
        let (bytes, own_path) = (Arc::clone(&bytes), path.to_owned());
        let array: Arc<dyn StoredArray> = match kind {
            _ if shape.is_empty() || shape.contains(&0) => continue,
            "IMAGE" => {
                let element = hdu::element(&header, "BITPIX").map_err(faulty)?;
                let encoding = hdu::encoding(&header, element, IMAGE_KEYS).map_err(faulty)?;
                let (path, fortran_order) = (own_path, false);
                Arc::new(RawArray { path, bytes, offset, encoding, shape, fortran_order })
            }
            "BINTABLE" => {
                let table = Table { header: header.clone(), path: own_path, bytes, data };
                if header.text("ZIMAGE") != Some("T") {
                    contents.tables.push(table);
                    continue;
                }
                let image = TiledImage::new(table, keep).map_err(faulty)?;
                unpack::check_growth(path, image.encoding.byte_count(image.shape()), size)?;
                Arc::new(image)
            }
            _ => continue,
        };
        let is_free = |name: &&str| contents.images.iter().all(|image| image.name != *name);
        let name = header.text("EXTNAME").filter(is_free).map_or(number.to_string(), str::to_owned);
        contents.images.push(Variable { name, number, header, array });
    }
    Ok(contents)
}

fn damaged(path: &Path, cause: impl ToString) -> Error {
    super::damaged(path, "FITS", cause)
}
