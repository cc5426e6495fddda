//! Recording which files there are and what reading them gave.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rusqlite::{OptionalExtension, Row, Transaction, named_params, params};

use super::{FORMAT_VERSION, Share, Store};
use crate::Result;
use crate::error::AtPath;
use crate::files::Stamp;
use crate::screen::catalogue::{FrameId, names};
use crate::screen::float_lists::to_blob;
use crate::screen::measure::{self, Features, Measures, Origin};

/// A file that an earlier run has met.
pub struct Known {
    pub id: FrameId,
    pub present: bool,
    /// `None` if it must be read again, whether or not it has changed.
    pub stamp: Option<Stamp>,
}

/// The result of reading one file.
pub struct Record {
    pub path: PathBuf,
    pub stamp: Option<Stamp>,
    pub origin: Origin,
    pub features: Result<Features, String>,
}

impl Store {
    /// Every file met so far, by path. Those with old features, or none on one of `grids`, have no
    /// stamp.
    pub fn known(&self, grids: &[usize]) -> Result<HashMap<PathBuf, Known>> {
        self.query(|db| {
            let mut files = db.prepare(
                "SELECT path, id, present, bytes, modified_ns,
                     features_version >= :version AND (problem IS NOT NULL OR :count = (
                         SELECT count(*) FROM cell_means
                         WHERE frame = frames.id AND instr(:grids, ' ' || grid || ' ')))
                 FROM frames",
            )?;
            let listed: String = grids.iter().map(|grid| format!(" {grid} ")).collect();
            let wanted = named_params! {
                ":version": measure::VERSION,
                ":count": grids.len() as i64,
                ":grids": listed,
            };
            let known = |row: &Row| {
                let stamp = match (row.get(3)?, row.get(4)?, row.get(5)?) {
                    (Some(bytes), Some(modified_ns), true) => Some(Stamp { bytes, modified_ns }),
                    _ => None,
                };
                Ok((
                    row.get::<_, String>(0)?.into(),
                    Known { id: FrameId(row.get(1)?), present: row.get(2)?, stamp },
                ))
            };
            files.query_map(wanted, known)?.collect()
        })
    }

    /// Records what is being screened, and which known files have gone or come back.
    pub fn begin_run(
        &mut self,
        inputs: &[PathBuf],
        root: &Path,
        presence: &[(FrameId, bool)],
        share: Option<Share>,
    ) -> Result<()> {
        let share = share.map(|share| serde_json::to_string(&share).at(&self.path)).transpose()?;
        self.commit(|db| {
            db.execute("DELETE FROM settings WHERE name = 'share'", [])?;
            if let Some(share) = share {
                db.execute("INSERT INTO settings VALUES ('share', ?)", [share])?;
            }
            for input in inputs {
                db.prepare_cached("INSERT OR IGNORE INTO inputs VALUES (?)")?
                    .execute([input.to_string_lossy()])?;
            }
            db.execute(
                "INSERT OR REPLACE INTO settings VALUES ('root', ?)",
                [root.to_string_lossy()],
            )?;
            db.execute("INSERT OR REPLACE INTO settings VALUES ('unfinished', '')", [])?;
            for (id, present) in presence {
                db.prepare_cached("UPDATE frames SET present = ? WHERE id = ?")?
                    .execute(params![present, id.0])?;
            }
            Ok(())
        })
    }

    /// `vanished` are the files that went while it ran.
    pub fn end_run(&mut self, vanished: &[PathBuf], has_changed: bool) -> Result<()> {
        self.commit(|db| {
            for path in vanished {
                db.prepare_cached("UPDATE frames SET present = 0 WHERE path = ?")?
                    .execute([path.to_string_lossy()])?;
            }
            if has_changed {
                let count = "INSERT INTO settings VALUES ('runs', '1')
                             ON CONFLICT DO UPDATE SET value = CAST(value + 1 AS TEXT)";
                db.execute(count, [])?;
            }
            db.execute("DELETE FROM settings WHERE name = 'unfinished'", []).map(drop)
        })
    }

    /// Returns how many of the records are frames that had gone from another path.
    pub fn save_frames(&mut self, records: &[Record]) -> Result<usize> {
        self.commit(|db| {
            db.pragma_update(None, "user_version", FORMAT_VERSION)?;
            let mut moved = 0;
            for record in records {
                set_aside_if_replaced(db, record)?;
                moved += follow_move(db, record)?;
                save_frame(db, record, &record.path.to_string_lossy(), true)?;
            }
            Ok(moved)
        })
    }

    /// Adds frames whose files have gone, beside any that now have their paths.
    pub fn save_absent_frames(&mut self, records: &[Record]) -> Result<()> {
        self.commit(|db| {
            db.pragma_update(None, "user_version", FORMAT_VERSION)?;
            for record in records {
                save_frame(db, record, &free_path(db, &record.path)?, false)?;
            }
            Ok(())
        })
    }
}

/// Labels belong to pixels, so a labelled frame whose file now holds others stays as an absent one.
/// Its label may have been given under a former name, whose row is then the one that stays.
/// A file that is unchanged holds the same picture, even if it is now decoded a little differently.
fn set_aside_if_replaced(db: &Transaction, record: &Record) -> rusqlite::Result<()> {
    let mut replaced = db.prepare_cached(
        "SELECT coalesce(
             (SELECT frame FROM labels WHERE frame = frames.id),
             (SELECT id FROM frames AS former
              WHERE NOT former.present AND former.fingerprint = frames.fingerprint
              AND EXISTS (SELECT 1 FROM labels WHERE frame = former.id)))
         FROM frames WHERE path = :path
         AND fingerprint IS NOT NULL AND fingerprint IS NOT :fingerprint
         AND (:fingerprint IS NULL OR bytes IS NOT :bytes OR modified_ns IS NOT :modified_ns)",
    )?;
    let features = record.features.as_ref().ok();
    let now = named_params! {
        ":path": record.path.to_string_lossy(),
        ":fingerprint": features.map(|new| new.facts.fingerprint.cast_signed()),
        ":bytes": record.stamp.map(|stamp| stamp.bytes),
        ":modified_ns": record.stamp.map(|stamp| stamp.modified_ns),
    };
    if let Some(id) =
        replaced.query_row(now, |row| row.get::<_, Option<i64>>(0)).optional()?.flatten()
    {
        db.prepare_cached("UPDATE frames SET path = ?, present = 0 WHERE id = ?")?
            .execute(params![free_path(db, &record.path)?, id])?;
    }
    Ok(())
}

/// `path`, or if a frame has that, the first of `path (replaced 1)` and so on that none has.
fn free_path(db: &Transaction, path: &Path) -> rusqlite::Result<String> {
    let mut taken = db.prepare_cached("SELECT 1 FROM frames WHERE path = ?")?;
    let (mut free, mut count) = (path.to_string_lossy().into_owned(), 0);
    while taken.exists([&free])? {
        count += 1;
        free = names::replaced(path, count);
    }
    Ok(free)
}

/// A new file with the pixels of one that has gone is that frame, moved or renamed, and keeps its
/// labels.
fn follow_move(db: &Transaction, record: &Record) -> rusqlite::Result<usize> {
    let Ok(features) = &record.features else { return Ok(0) };
    let mut update = db.prepare_cached(
        "UPDATE OR IGNORE frames SET path = :path WHERE path != :path AND id = (
             SELECT id FROM frames WHERE NOT present AND fingerprint = :fingerprint
             ORDER BY substr(path, -length(:name)) = :name DESC, id LIMIT 1)",
    )?;
    update.execute(named_params! {
        ":path": record.path.to_string_lossy(),
        ":name": record.path.file_name().unwrap_or_default().to_string_lossy(),
        ":fingerprint": features.facts.fingerprint.cast_signed(),
    })
}

fn disk_blob(Measures { disk, level, grain, likeness, .. }: &Measures) -> Vec<u8> {
    let mut blob = to_blob(&[disk.x_px, disk.y_px, disk.radius_px, *level, *grain]);
    blob.extend(likeness.iter().flat_map(|likeness| likeness.to_bytes()));
    blob
}

fn save_frame(
    db: &Transaction,
    record: &Record,
    path: &str,
    present: bool,
) -> rusqlite::Result<()> {
    let facts = record.features.as_ref().ok().map(|features| &features.facts);
    let measures = facts.and_then(|facts| facts.measures.as_ref());
    let mut upsert = db.prepare_cached(
        "INSERT INTO frames
         VALUES (NULL, ?1, ?15, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
         ON CONFLICT (path) DO UPDATE SET (present, bytes, modified_ns, features_version,
             site, time, problem, storage, width, height, fingerprint, disk, measures, extents)
             = (?15, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14)
         RETURNING id",
    )?;
    let values = params![
        path,
        record.stamp.map(|stamp| stamp.bytes),
        record.stamp.map(|stamp| stamp.modified_ns),
        measure::VERSION,
        record.origin.site,
        record.origin.time.map(|time| time.as_second()),
        record.features.as_ref().err(),
        facts.map(|facts| facts.kind.storage.name()),
        facts.map(|facts| facts.kind.width_px as i64),
        facts.map(|facts| facts.kind.height_px as i64),
        facts.map(|facts| facts.fingerprint.cast_signed()),
        measures.map(disk_blob),
        measures.map(|m| to_blob(&m.values)),
        measures.map(|m| to_blob(&m.extents)),
        present,
    ];
    let id: i64 = upsert.query_row(values, |row| row.get(0))?;
    db.prepare_cached("DELETE FROM previews WHERE frame = ?")?.execute([id])?;
    db.prepare_cached("DELETE FROM cell_means WHERE frame = ?")?.execute([id])?;
    let Ok(features) = &record.features else { return Ok(()) };
    db.prepare_cached("INSERT INTO previews VALUES (?, ?, ?)")?.execute(params![
        id,
        features.faults.0,
        features.thumbnail_jpeg
    ])?;
    for (grid, means) in &features.cell_means {
        db.prepare_cached("INSERT INTO cell_means VALUES (?, ?, ?)")?.execute(params![
            id,
            *grid as i64,
            to_blob(means)
        ])?;
    }
    Ok(())
}
