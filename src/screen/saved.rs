//! The JSON files of a screening folder, each wrapped in its format's name and version.

use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::AtPath;
use crate::{Error, Result, files};

pub struct Format {
    /// Also the key that the content stands under.
    pub name: &'static str,
    /// Raise this when older versions would misread the file, and keep reading every earlier number.
    pub version: u64,
    pub max_bytes: u64,
    /// What to do about a damaged file.
    pub remedy: &'static str,
}

impl Format {
    pub fn load<T: DeserializeOwned>(
        &self,
        path: &Path,
        is_sound: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let Self { name, remedy, .. } = self;
        let unusable = |cause: &dyn std::fmt::Display| {
            Error::file(path, format!("this is not a usable screening {name} ({cause}). {remedy}"))
        };
        let file = path.metadata().at(path)?;
        if !file.is_file() || file.len() > self.max_bytes {
            return Err(unusable(&format!("not a file of under {} MiB", self.max_bytes >> 20)));
        }
        let saved: Value = serde_json::from_slice(&std::fs::read(path).at(path)?)
            .map_err(|cause| unusable(&cause))?;
        let version = saved["format_version"].as_u64();
        if version.ok_or_else(|| unusable(&"it has no format version"))? > self.version {
            let by = saved["sunsift_version"].as_str().unwrap_or_default();
            let cause = format!("a newer Sunsift ({by}) saved this {name}. Update Sunsift.");
            return Err(Error::file(path, cause));
        }
        let content = T::deserialize(&saved[name]).map_err(|cause| unusable(&cause))?;
        Some(content)
            .filter(is_sound)
            .ok_or_else(|| unusable(&"a value is missing or out of range"))
    }

    pub fn save(&self, path: &Path, content: &impl Serialize) -> Result<()> {
        #[derive(Serialize)]
        struct Saved<T> {
            #[serde(flatten)]
            header: Value,
            #[serde(flatten)]
            content: std::collections::BTreeMap<&'static str, T>,
        }
        let header = json!({
            "format": format!("sunsift screening {}", self.name),
            "format_version": self.version,
            "sunsift_version": crate::VERSION,
        });
        let saved = Saved { header, content: [(self.name, content)].into() };
        files::replace_with_bytes(path, &serde_json::to_vec_pretty(&saved).at(path)?)
    }
}
