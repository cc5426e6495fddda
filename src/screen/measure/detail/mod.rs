//! The measures of a disk's fine detail.

pub mod lines;
mod spectrum;
mod texture;

pub use self::spectrum::Spectrum;
pub use self::texture::Texture;
