//! Values that are computed once even if threads ask together, and forgotten when long unused.

use std::hash::Hash;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use lru::LruCache;
use parking_lot::Mutex;

use crate::Result;

type Entry<V> = Arc<OnceLock<Result<Arc<V>>>>;

pub struct Cache<K, V>(Mutex<LruCache<K, Entry<V>>>);

impl<K: Hash + Eq, V> Cache<K, V> {
    /// It has room for at least one entry.
    pub fn new(entries: usize) -> Self {
        Self(Mutex::new(LruCache::new(NonZeroUsize::new(entries).unwrap_or(NonZeroUsize::MIN))))
    }

    pub fn get(&self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        let mut entries = self.0.lock();
        let entry = Arc::clone(entries.get_or_insert(key, Arc::default));
        drop(entries);
        entry.get_or_init(|| compute().map(Arc::new)).clone()
    }
}
