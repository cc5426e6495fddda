//! A survey's folder, while one process adds to it.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::index::{INDEX, Index};
use crate::error::AtPath;
use crate::files::Lock;
use crate::job::Shard;
use crate::{Error, Result};

pub const MODEL: &str = "model.safetensors";
/// Keys of the state: the [`Share`], and a hash of the settings that the shared model was trained with.
pub const SHARE: &str = "share";
pub const SHARED_RECIPE: &str = "shared model";
const LOCK: &str = ".running";

#[derive(Serialize, Deserialize)]
pub struct Share {
    pub shard: Shard,
    pub is_finished: bool,
    /// What all shards have in common: the version of Sunsift, and hashes of the settings and of the
    /// observations.
    pub made_with: [String; 3],
}

/// Fails if it holds other work or another shard, or another process has it.
pub fn claim(out: &Path, shard: Shard, overwrite: bool) -> Result<(Index, Lock)> {
    // What is left of a survey without its index is still one.
    let own = [INDEX, MODEL, "runs", "catalogue.csv", "observations.csv"];
    let is_other = |entry: fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().into_owned();
        !own.contains(&name.as_str()) && !name.starts_with('.') && !name.contains("-edited-")
    };
    let is_used = |mut entries: fs::ReadDir| {
        if out.join(LOCK).exists() {
            entries.flatten().any(is_other)
        } else {
            entries.next().is_some()
        }
    };
    if !overwrite && !Index::is_in(out) && out.read_dir().is_ok_and(is_used) {
        return Err(Error::Occupied { path: out.to_owned(), held: "other files".to_owned() });
    }
    let lock = fs::create_dir_all(out).and_then(|()| Lock::if_free(&out.join(LOCK))).at(out)?;
    let busy = || {
        Error::file(
            out,
            "another survey is writing to this folder. Wait for it; each shard needs its own.",
        )
    };
    let (lock, index) = (lock.ok_or_else(busy)?, Index::create(out)?);
    // A survey that was merged has no share.
    let merged = (!index.observations()?.is_empty()).then_some(Shard::WHOLE);
    match index.state::<Share>(SHARE)?.map(|share| share.shard).or(merged) {
        Some(Shard::WHOLE) if shard != Shard::WHOLE => {
            Err(Error::file(out, "it holds a whole survey. Give each shard a folder of its own."))
        }
        Some(other) if other != shard => {
            Err(Error::file(out, format!("it holds shard {other}. Choose another folder.")))
        }
        _ => Ok((index, lock)),
    }
}
