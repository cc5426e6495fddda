//! The scores of a model that is slow to judge, kept so that a large folder opens at once.
//!
//! The table is made when first needed, and a version that doesn't know it reads the folder rightly.

use std::collections::HashMap;

use rusqlite::params;

use super::Store;
use crate::Result;

impl Store {
    /// By a key that stands for a model and a frame's pixels.
    pub fn scores(&self) -> Result<HashMap<u64, f32>> {
        self.query(|db| {
            if !db.table_exists(None, "scores")? {
                return Ok(HashMap::new());
            }
            let mut all = db.prepare("SELECT key, score FROM scores")?;
            all.query_map([], |row| Ok((row.get::<_, i64>(0)?.cast_unsigned(), row.get(1)?)))?
                .collect()
        })
    }

    pub fn replace_scores(&mut self, scores: impl Iterator<Item = (u64, f32)>) -> Result<()> {
        self.commit(|db| {
            db.execute_batch(
                "CREATE TABLE IF NOT EXISTS scores (key INTEGER NOT NULL, score REAL NOT NULL) STRICT;
                 DELETE FROM scores",
            )?;
            let mut insert = db.prepare("INSERT INTO scores VALUES (?, ?)")?;
            for (key, score) in scores {
                insert.execute(params![key.cast_signed(), score])?;
            }
            Ok(())
        })
    }
}
