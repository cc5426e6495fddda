//! A survey's database. Each observation goes in whole or not at all.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::card::Card;
use super::digest::Digest;
use super::records::{Entry, Observation};
use crate::data::Pixel;
use crate::error::AtPath;
use crate::files::database;
use crate::{Error, Result, files};

pub const INDEX: &str = "survey.sqlite";
const RUNS: &str = "runs";
const FORMAT: i64 = 1;
/// Keys of the state, which are true while the families or the tables are behind the events.
pub const FAMILIES_DUE: &str = "families due";
pub const TABLES_DUE: &str = "tables due";

type Sql<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Index {
    pub folder: PathBuf,
    connection: Mutex<Connection>,
}

impl Index {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(INDEX).is_file()
    }

    /// Makes it, unless it is there.
    pub fn create(folder: &Path) -> Result<Self> {
        let schema = format!("{}PRAGMA user_version = {FORMAT};", include_str!("schema.sql"));
        let path = folder.join(INDEX);
        if !Self::is_in(folder) {
            files::replace(&path, |new| database::create(new, &schema).at(&path))?;
        }
        Self::open(folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        if !Self::is_in(folder) {
            return Err(Error::file(folder, "this is not a survey's folder."));
        }
        let connection = Mutex::new(database::open(&folder.join(INDEX)).at(folder)?);
        let index = Self { folder: folder.to_owned(), connection };
        let format: i64 = index
            .with(|sql| Ok(sql.pragma_query_value(None, "user_version", |row| row.get(0))?))?;
        if format > FORMAT {
            let cause = format!(
                "it is in format {format}, and this Sunsift reads up to {FORMAT}. Update Sunsift."
            );
            return Err(Error::file(folder.join(INDEX), cause));
        }
        Ok(index)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Sql<T>) -> Result<T> {
        let advice =
            "If it is damaged, delete it and survey again: the runs and their marks are kept.";
        work(&mut self.connection.lock())
            .map_err(|cause| Error::file(self.folder.join(INDEX), format!("{cause}. {advice}")))
    }

    fn change(&self, work: impl FnOnce(&Connection) -> Sql<()>) -> Result<()> {
        self.with(|sql| {
            let step = sql.transaction_with_behavior(TransactionBehavior::Immediate)?;
            work(&step)?;
            Ok(step.commit()?)
        })
    }

    fn all<T>(
        &self,
        query: &str,
        name: Option<&str>,
        of: impl Fn(&Row) -> Sql<T>,
    ) -> Result<Vec<T>> {
        self.with(|sql| {
            let (mut query, mut all) = (sql.prepare(query)?, Vec::new());
            let mut rows = query.query(rusqlite::params_from_iter(name))?;
            while let Some(row) = rows.next()? {
                all.push(of(row)?);
            }
            Ok(all)
        })
    }

    pub fn run_folder(&self, name: &str) -> PathBuf {
        self.folder.join(RUNS).join(name)
    }

    pub fn state<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        Ok(self
            .all("SELECT value FROM state WHERE key = ?", Some(key), |row| parsed(row, 0))?
            .pop())
    }

    pub fn set_state(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.change(|sql| set_state(sql, key, value))
    }

    /// By name.
    pub fn observations(&self) -> Result<Vec<Observation>> {
        let all: Vec<Observation> =
            self.all("SELECT json FROM observations ORDER BY name", None, |row| parsed(row, 0))?;
        match all
            .iter()
            .find(|it| files::name(Path::new(&it.name)) != it.name || it.name.is_empty())
        {
            Some(odd) => Err(Error::file(
                self.folder.join(INDEX),
                format!("it is damaged: no run can be named {}.", odd.name),
            )),
            None => Ok(all),
        }
    }

    /// Each with its observation's name.
    pub fn entries(&self) -> Result<Vec<(String, Entry)>> {
        self.all("SELECT observation, json, family FROM events", None, |row| {
            let family = row.get::<_, Option<u32>>(2)?.map(|family| family as usize);
            Ok((row.get(0)?, Entry { family, ..parsed(row, 1)? }))
        })
    }

    /// An event's row of `events.csv`.
    pub fn cells(&self, name: &str, pixel: Pixel) -> Result<Vec<String>> {
        let query = "SELECT cells FROM events WHERE (observation, t, y, x) = (?, ?, ?, ?)";
        self.with(|sql| {
            let text: Option<String> = sql
                .prepare_cached(query)?
                .query_row(key(name, pixel), |row| row.get(0))
                .optional()?;
            Ok(text.map(|text| serde_json::from_str(&text)).transpose()?.unwrap_or_default())
        })
    }

    pub fn card(&self, name: &str, pixel: Pixel) -> Result<Card> {
        let query = "SELECT * FROM cards WHERE (observation, t, y, x) = (?, ?, ?, ?)";
        self.with(|sql| {
            Ok(sql
                .prepare_cached(query)?
                .query_row(key(name, pixel), card)
                .optional()?
                .unwrap_or_default())
        })
    }

    pub fn cards(&self, name: &str) -> Result<HashMap<Pixel, Card>> {
        let of = |row: &Row| {
            let at = |column: &str| row.get::<_, i64>(column).map(|at| at as usize);
            Ok((Pixel { t: at("t")?, y: at("y")?, x: at("x")? }, card(row)?))
        };
        Ok(self
            .all("SELECT * FROM cards WHERE observation = ?", Some(name), of)?
            .into_iter()
            .collect())
    }

    /// In the place of whatever has its name. If its events are the same, so are the families.
    pub fn put(&self, observation: &Observation, digest: Option<Digest>) -> Result<()> {
        let (scanned, events) = digest.map(|it| (it.scanned, it.events)).unzip();
        let (observation, events) =
            (Observation { scanned, ..observation.clone() }, events.unwrap_or_default());
        let name = &observation.name;
        let before =
            self.all("SELECT json FROM observations WHERE name = ?", Some(name), |row| {
                parsed::<Observation>(row, 0)
            })?;
        let families =
            self.all("SELECT json, family FROM events WHERE observation = ?", Some(name), |row| {
                Ok((parsed::<Entry>(row, 0)?.pixel, row.get::<_, Option<u32>>(1)?))
            })?;
        let (families, map) = (HashMap::<_, _>::from_iter(families), |it: &Observation| {
            it.scanned.as_ref().map(|it| it.map.clone())
        });
        let has_same_events = before.first().and_then(map) == map(&observation)
            && families.len() == events.len()
            && events.iter().all(|(entry, ..)| families.contains_key(&entry.pixel));
        self.change(|sql| {
            forget(sql, name, has_same_events)?;
            sql.execute(
                "INSERT INTO observations VALUES (?, ?)",
                [name, &serde_json::to_string(&observation)?],
            )?;
            for (entry, cells, card) in &events {
                let (name, t, y, x) = key(name, entry.pixel);
                let (json, cells) = (serde_json::to_string(entry)?, serde_json::to_string(cells)?);
                let family = families.get(&entry.pixel).copied().flatten();
                sql.prepare_cached("INSERT OR REPLACE INTO events VALUES (?, ?, ?, ?, ?, ?, ?)")?
                    .execute(params![name, t, y, x, json, cells, family])?;
                let [sample, curve, usual] = [&card.sample, &card.curve, &card.usual]
                    .map(|values| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes())));
                sql.prepare_cached("INSERT OR REPLACE INTO cards VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?
                    .execute(params![name, t, y, x, sample, curve, usual, card.close_up])?;
            }
            Ok(())
        })
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.change(|sql| forget(sql, name, false))
    }

    pub fn set_families<'a>(
        &self,
        families: impl Iterator<Item = (&'a str, Pixel, usize)>,
    ) -> Result<()> {
        self.change(|sql| {
            let mut update = sql.prepare(
                "UPDATE events SET family = ? WHERE (observation, t, y, x) = (?, ?, ?, ?)",
            )?;
            for (name, pixel, family) in families {
                let (name, t, y, x) = key(name, pixel);
                update.execute(params![family as u32, name, t, y, x])?;
            }
            set_state(sql, FAMILIES_DUE, &false)
        })
    }
}

fn forget(sql: &Connection, name: &str, keeps_families: bool) -> Sql<()> {
    sql.execute("DELETE FROM observations WHERE name = ?", [name])?;
    sql.execute("DELETE FROM events WHERE observation = ?", [name])?;
    sql.execute("DELETE FROM cards WHERE observation = ?", [name])?;
    if !keeps_families {
        set_state(sql, FAMILIES_DUE, &true)?;
    }
    set_state(sql, TABLES_DUE, &true)
}

fn set_state(sql: &Connection, key: &str, value: &impl Serialize) -> Sql<()> {
    sql.execute(
        "INSERT OR REPLACE INTO state VALUES (?, ?)",
        [key, &serde_json::to_string(value)?],
    )?;
    Ok(())
}

fn key(name: &str, Pixel { t, y, x }: Pixel) -> (&str, i64, i64, i64) {
    (name, t as i64, y as i64, x as i64)
}

fn parsed<T: DeserializeOwned>(row: &Row, column: usize) -> Sql<T> {
    Ok(serde_json::from_str(row.get_ref(column)?.as_str()?)?)
}

fn card(row: &Row) -> rusqlite::Result<Card> {
    let floats = |column: &str| {
        let bytes: Vec<u8> = row.get(column)?;
        Ok::<_, rusqlite::Error>(
            bytes.as_chunks().0.iter().map(|&it| f32::from_le_bytes(it)).collect(),
        )
    };
    Ok(Card {
        sample: floats("sample")?,
        curve: floats("curve")?,
        usual: floats("usual")?,
        close_up: row.get("close_up")?,
    })
}
