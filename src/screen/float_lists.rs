//! Lists of numbers as they are stored: little-endian float32, and in a model's file Base64 of that.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

/// Shared, since the window copies its model for every job.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Packed(pub Arc<[f32]>);

impl From<Packed> for String {
    fn from(packed: Packed) -> Self {
        BASE64_STANDARD.encode(to_blob(&packed.0))
    }
}

impl TryFrom<String> for Packed {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let values = BASE64_STANDARD.decode(text).ok().map(|blob| Self(from_blob(&blob).collect()));
        values
            .filter(|packed| packed.0.iter().all(|value| value.is_finite()))
            .ok_or("a list of numbers is damaged")
    }
}

pub fn to_blob(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

pub fn from_blob(blob: &[u8]) -> impl Iterator<Item = f32> {
    blob.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))
}
