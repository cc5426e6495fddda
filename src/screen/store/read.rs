//! Reading frames and their features.

use std::path::PathBuf;

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row};

use super::{Record, Share, Store};
use crate::data::formats::picture::Storage;
use crate::error::AtPath;
use crate::files::Stamp;
use crate::screen::catalogue::names::Names;
use crate::screen::catalogue::{Catalogue, Frame, FrameId, Judgement};
use crate::screen::float_lists::from_blob;
use crate::screen::measure::{
    self, Disk, Facts, Faults, Features, ImageKind, Likeness, Measures, Origin,
};
use crate::{Error, Result};

impl Store {
    /// The frames with their labels, and no judgements yet.
    pub fn catalogue(&self) -> Result<Catalogue> {
        let names = self.names()?;
        let frames = self.frames(&names)?;
        Ok(Catalogue::new(names, frames, self.label_changes()?, self.share()?.is_some()))
    }

    /// The folder that holds everything screened, from which frames are named.
    pub fn root(&self) -> Result<PathBuf> {
        Ok(self.setting("root")?.unwrap_or_default().into())
    }

    pub fn names(&self) -> Result<Names> {
        Ok(Names { root: self.root()?, inputs: self.inputs()?.into_iter().collect() })
    }

    /// `None` unless the folder is a shard's.
    pub fn share(&self) -> Result<Option<Share>> {
        self.setting("share")?.map(|text| serde_json::from_str(&text).at(&self.path)).transpose()
    }

    pub fn is_unfinished(&self) -> Result<bool> {
        Ok(self.setting("unfinished")?.is_some())
    }

    /// Changes whenever frames have come, changed or gone.
    pub fn runs(&self) -> Result<Option<String>> {
        self.setting("runs")
    }

    fn setting(&self, name: &str) -> Result<Option<String>> {
        let sql = "SELECT value FROM settings WHERE name = ?";
        self.query(|db| db.query_row(sql, [name], |row| row.get(0)).optional())
    }

    pub fn inputs(&self) -> Result<Vec<PathBuf>> {
        self.query(|db| {
            let mut inputs = db.prepare("SELECT path FROM inputs ORDER BY path")?;
            inputs.query_map([], path)?.collect()
        })
    }

    /// The inputs that are still there. Fails if none is.
    pub fn inputs_at_hand(&self) -> Result<Vec<PathBuf>> {
        let inputs: Vec<_> = self.inputs()?.into_iter().filter(|input| input.exists()).collect();
        if inputs.is_empty() {
            let cause = "the images are no longer here. Screen their new place into the same \
                         screening folder.";
            return Err(Error::file(self.root()?, cause));
        }
        Ok(inputs)
    }

    /// The readable files that are present, and have no cell means on this grid.
    pub fn unmeasured_on(&self, grid: usize) -> Result<Vec<PathBuf>> {
        self.query(|db| {
            let mut lacking = db.prepare(
                "SELECT path FROM frames WHERE present AND problem IS NULL
                 AND NOT EXISTS (SELECT 1 FROM cell_means WHERE frame = frames.id AND grid = ?)",
            )?;
            lacking.query_map([grid as i64], path)?.collect()
        })
    }

    /// Every frame met so far, by id, with no labels or judgements yet.
    pub fn frames(&self, names: &Names) -> Result<Vec<Frame>> {
        self.query(|db| {
            let mut frames = db.prepare(
                "SELECT id, path, site, time, problem, storage, width, height, fingerprint,
                     disk, measures, extents, present
                 FROM frames ORDER BY id",
            )?;
            let frame = |row: &Row| {
                let path = PathBuf::from(row.get_ref(1)?.as_str()?);
                Ok(Frame {
                    id: FrameId(row.get(0)?),
                    file: names.in_screening(&path),
                    path,
                    is_absent: !row.get::<_, bool>(12)?,
                    site: row.get(2)?,
                    time: row
                        .get::<_, Option<i64>>(3)?
                        .and_then(|second| Timestamp::from_second(second).ok()),
                    duplicate_of: None,
                    label: None,
                    has_conflict: false,
                    facts: match row.get(4)? {
                        Some(problem) => Err(problem),
                        None => Ok(facts(row)?),
                    },
                    judgement: Judgement::None,
                })
            };
            frames.query_map([], frame)?.collect()
        })
    }

    /// The cell means on one grid of the frames from `first` to `last`, in order of id.
    pub fn cell_means_between(
        &self,
        first: FrameId,
        last: FrameId,
        grid: usize,
    ) -> Result<Vec<(FrameId, Vec<f32>)>> {
        self.query(|db| {
            let sql = "SELECT frame, means FROM cell_means
                       WHERE frame BETWEEN ? AND ? AND grid = ? ORDER BY frame";
            let entry = |row: &Row| {
                Ok((FrameId(row.get(0)?), from_blob(row.get_ref(1)?.as_blob()?).collect()))
            };
            db.prepare_cached(sql)?.query_map([first.0, last.0, grid as i64], entry)?.collect()
        })
    }

    /// Empty for no grid, or one that the frame hasn't been measured on.
    pub fn cell_means(&self, id: FrameId, grid: Option<usize>) -> Result<Vec<f32>> {
        let Some(grid) = grid else { return Ok(Vec::new()) };
        let blob = self.blob(
            "SELECT means FROM cell_means WHERE frame = ? AND grid = ?",
            [id.0, grid as i64],
        )?;
        Ok(from_blob(&blob.unwrap_or_default()).collect())
    }

    /// All that is stored of these frames, to be saved in another folder.
    pub fn records(&self, frames: &[Frame]) -> Result<Vec<Record>> {
        let record = |frame: &Frame| {
            let (path, stamp, cell_means) = self.query(|db| {
                // Without a stamp, old features are read again.
                let sql = "SELECT path, iif(features_version >= ?, bytes, NULL), modified_ns
                           FROM frames WHERE id = ?";
                let (path, bytes, modified_ns): (String, Option<i64>, Option<i64>) = db
                    .prepare_cached(sql)?
                    .query_row([measure::VERSION, frame.id.0], |row| row.try_into())?;
                let stamp =
                    bytes.zip(modified_ns).map(|(bytes, modified_ns)| Stamp { bytes, modified_ns });
                let grid = |row: &Row| {
                    Ok((
                        row.get::<_, u32>(0)? as usize,
                        from_blob(row.get_ref(1)?.as_blob()?).collect(),
                    ))
                };
                let mut grids =
                    db.prepare_cached("SELECT grid, means FROM cell_means WHERE frame = ?")?;
                let cell_means =
                    grids.query_map([frame.id.0], grid)?.collect::<rusqlite::Result<_>>()?;
                Ok((path.into(), stamp, cell_means))
            })?;
            let origin = Origin { site: frame.site.clone(), time: frame.time };
            let faults = self.faults(frame.id)?;
            let thumbnail_jpeg = self.thumbnail_jpeg(frame.id)?.unwrap_or_default();
            let features = frame.facts.clone().map(|facts| Features {
                facts,
                origin: origin.clone(),
                faults,
                cell_means,
                thumbnail_jpeg,
            });
            Ok(Record { path, stamp, origin, features })
        };
        self.at_once(|| frames.iter().map(record).collect())
    }

    pub fn faults(&self, id: FrameId) -> Result<Faults> {
        Ok(Faults(
            self.blob("SELECT faults FROM previews WHERE frame = ?", [id.0])?.unwrap_or_default(),
        ))
    }

    pub fn thumbnail_jpeg(&self, id: FrameId) -> Result<Option<Vec<u8>>> {
        self.blob("SELECT thumbnail_jpeg FROM previews WHERE frame = ?", [id.0])
    }

    pub fn frame_path(&self, id: FrameId) -> Result<PathBuf> {
        let sql = "SELECT path FROM frames WHERE id = ?";
        self.query(|db| db.query_row(sql, [id.0], path))
    }

    /// Runs many small reads under one lock on the file, which is several times faster.
    pub fn at_once<T>(&self, read: impl FnOnce() -> Result<T>) -> Result<T> {
        let _snapshot = self.query(|db| db.unchecked_transaction())?;
        read()
    }

    fn blob(&self, sql: &str, key: impl rusqlite::Params) -> Result<Option<Vec<u8>>> {
        self.query(|db| db.prepare_cached(sql)?.query_row(key, |row| row.get(0)).optional())
    }
}

fn path(row: &Row) -> rusqlite::Result<PathBuf> {
    row.get::<_, String>(0).map(PathBuf::from)
}

fn facts(row: &Row) -> rusqlite::Result<Facts> {
    let storage = row.get_ref(5)?.as_str()?;
    let storage = Storage::ALL.into_iter().find(|known| known.name() == storage);
    let kind = ImageKind {
        storage: storage.ok_or(rusqlite::types::FromSqlError::InvalidType)?,
        width_px: row.get::<_, u32>(6)? as usize,
        height_px: row.get::<_, u32>(7)? as usize,
    };
    let measures = match row.get_ref(9)?.as_blob_or_null()? {
        None => None,
        Some(disk) => {
            let [x_px, y_px, radius_px, level, grain] = array(disk);
            let likeness = disk.get(size_of::<[f32; 5]>()..).and_then(Likeness::from_bytes);
            let (values, extents) =
                (array(row.get_ref(10)?.as_blob()?), array(row.get_ref(11)?.as_blob()?));
            Some(Measures {
                disk: Disk { x_px, y_px, radius_px },
                level,
                grain,
                values,
                extents,
                likeness,
            })
        }
    };
    Ok(Facts { kind, fingerprint: row.get::<_, i64>(8)?.cast_unsigned(), measures })
}

fn array<const N: usize>(blob: &[u8]) -> [f32; N] {
    let mut values = from_blob(blob);
    std::array::from_fn(|_| values.next().unwrap_or(f32::NAN))
}
