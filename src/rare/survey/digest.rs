//! What a run adds to a survey's index.

use std::collections::HashMap;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::card::Card;
use super::records::{Entry, Layout, Scanned};
use crate::Result;
use crate::data::Pixel;
use crate::error::AtPath;
use crate::job::Progress;
use crate::rare::run::{RECORD, Run, tables};

pub struct Digest {
    pub scanned: Scanned,
    /// Each with its row of `events.csv`.
    pub events: Vec<(Entry, Vec<String>, Card)>,
}

pub fn record_hash(run_folder: &Path) -> Result<u64> {
    let path = run_folder.join(RECORD);
    Ok(xxh3_64(&std::fs::read(&path).at(path)?))
}

impl Digest {
    /// `cards` are those that are known already, by their events' peaks.
    pub fn of(run: &Run, mut cards: HashMap<Pixel, Card>, progress: &Progress) -> Result<Self> {
        let Run { cube, scan, tail, marks, .. } = run;
        let mut table = tables::events(run)?;
        let columns = table.next().unwrap_or_default();
        let mut rows = HashMap::<_, _>::from_iter(table.map(|row| (row[0].clone(), row)));
        let mut listed =
            Vec::from_iter(tail.events.iter().enumerate().filter(|it| it.1.is_beyond_chance()));
        // In order of time, the frames that were unpacked for one event serve the next.
        listed.sort_by_key(|(_, event)| event.peak.pixel);
        let lacks_cards = listed.iter().any(|(_, event)| !cards.contains_key(&event.peak.pixel));
        let typical = if lacks_cards { run.typical(progress)? } else { None };
        let (marked, mut events) = (marks.by_event(&scan.map, tail), Vec::new());
        for (index, event) in listed {
            progress.check()?;
            let entry = Entry {
                observation: 0,
                family: None,
                number: index + 1,
                pixel: event.peak.pixel,
                chance: event.chance.unwrap_or_default(),
                log_p: event.log_p,
                pixels: event.pixels,
                unix_seconds: event.peak.utc.or(cube.start()).map(|utc| utc.as_second()),
                flags: event.flags.to_string(),
                measures: event.measures,
                verdict: marked[index].verdict(),
                note: marked[index].note(),
            };
            let card = cards
                .remove(&entry.pixel)
                .map_or_else(|| Card::of(run, event, typical.as_ref()), Ok)?;
            events.push((entry, rows.remove(&(index + 1).to_string()).unwrap_or_default(), card));
        }
        let scanned = Scanned {
            instrument: cube.instrument().unwrap_or_default().to_owned(),
            utc: cube.start().map(|utc| format!("{utc:.0}")).unwrap_or_default(),
            axes: cube.axes_text(),
            pixels: scan.map.scored(),
            layout: Layout::of(cube, &scan.model.features),
            columns,
            record: record_hash(run.folder())?,
            map: scan.map.checksum.clone(),
        };
        Ok(Self { scanned, events })
    }
}
