//! What a shard's folder records of the job.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::job::Shard;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Share {
    pub shard: Shard,
    /// A hash of the paths of all the job's files, this shard's or not.
    pub listing: u64,
}

impl Share {
    /// Leaves only the shard's own in `files`.
    pub fn take<T>(shard: Shard, files: &mut BTreeMap<PathBuf, T>) -> Self {
        let paths = files.keys().map(|path| path.as_os_str().as_encoded_bytes());
        let listing = paths.fold(0, |hash, path| xxh3_64_with_seed(path, hash));
        let (own, mut places) = (shard.range(files.len()), 0..);
        files.retain(|_, _| places.next().is_some_and(|place| own.contains(&place)));
        Self { shard, listing }
    }
}
