//! The log of labels, which only grows: an undo is one more row.

use jiff::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, params};

use super::Store;
use crate::screen::catalogue::{Change, Class, FrameId, Label, Source};
use crate::{Error, Result, files};

/// A frame and its fingerprint.
pub type Seen = (FrameId, Option<u64>);

const IN_FORCE: &str = "SELECT frame, class, kind, who, time, source, fingerprint FROM labels
                        WHERE NOT EXISTS (SELECT 1 FROM actions WHERE undoes = labels.action)";

impl Store {
    /// Every change in force, oldest first.
    pub fn label_changes(&self) -> Result<Vec<Change>> {
        self.query(changes_in_force)
    }

    /// Logs the changes as one action of `who`. `seen` are their frames, as that person saw them.
    pub fn log_labels(&mut self, who: &str, seen: &[Seen], changes: &[Change]) -> Result<()> {
        self.commit_to(seen, |db| log(db, who, changes))
    }

    /// The same for changes that depend on those in force, which nobody can add to meanwhile.
    pub fn log_labels_given(
        &mut self,
        who: &str,
        seen: &[Seen],
        decide: impl FnOnce(Vec<Change>) -> Vec<Change>,
    ) -> Result<Vec<Change>> {
        self.commit_to(seen, |db| {
            let changes = decide(changes_in_force(db)?);
            log(db, who, &changes).map(|()| changes)
        })
    }

    /// Fails if the frames have other pixels by now, as when another screening has taken this one's
    /// place.
    fn commit_to<T>(
        &mut self,
        seen: &[Seen],
        change: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let done = self.commit(|db| {
            let mut same = db.prepare("SELECT 1 FROM frames WHERE id = ? AND fingerprint IS ?")?;
            for (id, fingerprint) in seen {
                if !same.exists(params![id.0, fingerprint.map(u64::cast_signed)])? {
                    return Ok(None);
                }
            }
            change(db).map(Some)
        })?;
        let cause = "its frames have changed since it was opened. Open it again.";
        done.ok_or_else(|| Error::file(files::parent(&self.path), cause))
    }

    /// Undoes the last action of `who` that is in force, and returns the labels that its frames now
    /// have.
    pub fn undo_labels(&mut self, who: &str) -> Result<Vec<Change>> {
        self.commit(|db| {
            let last = "SELECT id FROM actions AS done WHERE who = ? AND undoes IS NULL
                        AND NOT EXISTS (SELECT 1 FROM actions WHERE undoes = done.id)
                        ORDER BY id DESC LIMIT 1";
            let last: Option<i64> = db.query_row(last, [who], |row| row.get(0)).optional()?;
            let Some(action) = last else {
                return Ok(Vec::new());
            };
            new_action(db, who, Some(action))?;
            db.execute("INSERT INTO settings VALUES ('redo ' || ?, ?)", params![action, who])?;
            present_labels(db, action)
        })
    }

    /// Logs what `who` last undid once more, and returns the labels that its frames now have.
    pub fn redo_labels(&mut self, who: &str) -> Result<Vec<Change>> {
        self.commit(|db| {
            let last = "DELETE FROM settings WHERE rowid = (
                            SELECT max(rowid) FROM settings WHERE name GLOB 'redo *' AND value = ?)
                        RETURNING CAST(substr(name, 6) AS INTEGER)";
            let Some(undone) = db.query_row(last, [who], |row| row.get::<_, i64>(0)).optional()? else {
                return Ok(Vec::new());
            };
            let action = new_action(db, who, None)?;
            let copy = "INSERT INTO labels SELECT NULL, ?, frame, class, kind, who, time, source, fingerprint
                        FROM labels WHERE action = ? ORDER BY id";
            db.execute(copy, [action, undone])?;
            present_labels(db, action)
        })
    }
}

fn changes_in_force(db: &Connection) -> rusqlite::Result<Vec<Change>> {
    db.prepare(&format!("{IN_FORCE} ORDER BY id"))?.query_map([], change)?.collect()
}

fn log(db: &Transaction, who: &str, changes: &[Change]) -> rusqlite::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    // As in any editor, a new step ends the chance to redo.
    db.execute("DELETE FROM settings WHERE name GLOB 'redo *' AND value = ?", [who])?;
    let (action, now) = (new_action(db, who, None)?, Timestamp::now());
    let mut insert =
        db.prepare_cached("INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)")?;
    for (frame, label) in changes {
        let label = label.as_ref();
        insert.execute(params![
            action,
            frame.0,
            label.map(|label| label.class.name()),
            label.map_or("", |label| &label.kind),
            label.map_or(who, |label| &label.who),
            label.map_or(now, |label| label.time).as_second(),
            label.map_or(Source::Review, |label| label.source).name(),
            label.and_then(|label| label.fingerprint).map(u64::cast_signed),
        ])?;
    }
    Ok(())
}

fn new_action(db: &Transaction, who: &str, undoes: Option<i64>) -> rusqlite::Result<i64> {
    let insert = "INSERT INTO actions (who, time, undoes) VALUES (?, ?, ?) RETURNING id";
    db.query_row(insert, params![who, Timestamp::now().as_second(), undoes], |row| row.get(0))
}

/// Of the frames that an action touched.
fn present_labels(db: &Transaction, action: i64) -> rusqlite::Result<Vec<Change>> {
    let mut present = db.prepare(&format!("{IN_FORCE} AND frame = ? ORDER BY id DESC LIMIT 1"))?;
    let mut frames = db.prepare("SELECT frame FROM labels WHERE action = ? ORDER BY id")?;
    let labels = frames.query_map([action], |row| {
        let frame = row.get(0)?;
        Ok(present.query_row([frame], change).optional()?.unwrap_or((FrameId(frame), None)))
    })?;
    labels.collect()
}

fn change(row: &Row) -> rusqlite::Result<Change> {
    let frame = FrameId(row.get(0)?);
    let Some(class) = row.get_ref(1)?.as_str_or_null()? else { return Ok((frame, None)) };
    let source = row.get_ref(5)?.as_str()?;
    let label = Label {
        class: Class::ALL.into_iter().find(|known| known.name() == class).unwrap_or(Class::Unsure),
        kind: row.get(2)?,
        who: row.get(3)?,
        time: Timestamp::from_second(row.get(4)?).unwrap_or_default(),
        source: Source::ALL
            .into_iter()
            .find(|known| known.name() == source)
            .unwrap_or(Source::Review),
        fingerprint: row.get::<_, Option<i64>>(6)?.map(i64::cast_unsigned),
    };
    Ok((frame, Some(label)))
}
