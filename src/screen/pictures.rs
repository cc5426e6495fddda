//! Frames as they are shown: thumbnails from the screening folder, and full pictures from their
//! files.

use image::{GrayImage, ImageFormat};

use super::catalogue::{Frame, FrameId};
use super::measure::display;
use super::store::Store;
use crate::Result;
use crate::data::formats::picture::Picture;
use crate::error::AtPath;

/// Its own connection to a screening folder, for a thread that fetches pictures. Rows run from the
/// top.
pub struct Pictures {
    pub(super) store: Store,
}

impl Pictures {
    /// At most 160 pixels a side. `None` for a file that couldn't be read.
    pub fn thumbnail(&self, id: FrameId) -> Result<Option<GrayImage>> {
        let decode = |jpeg: Vec<u8>| image::load_from_memory_with_format(&jpeg, ImageFormat::Jpeg);
        let thumbnail =
            self.store.thumbnail_jpeg(id)?.map(decode).transpose().at(self.store.path())?;
        Ok(thumbnail.map(|image| image.into_luma8()))
    }

    /// In full size, with the contrast of the disk, if it has one, raised as far as it will go.
    pub fn stretched(&self, frame: &Frame) -> Result<GrayImage> {
        let mut image = self.full_size(frame.id)?;
        display::stretch(&mut image, frame.measures().map(|measures| measures.disk));
        Ok(image)
    }

    /// Decodes the frame's file.
    pub fn full_size(&self, id: FrameId) -> Result<GrayImage> {
        display::full_size(Picture::read(&self.store.frame_path(id)?)?)
    }
}
