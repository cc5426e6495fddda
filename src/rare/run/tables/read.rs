//! A tail, read back from its tables.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::data::Pixel;
use crate::features::{Flags, keep_shape};
use crate::rare::scan::{Scan, SearchView};
use crate::rare::tail::{
    Event, Family, MAX_FAMILIES, Measures, Profile, Quantity, RarePixel, Tail, TailSettings,
};
use crate::{Error, Result};

#[derive(Deserialize)]
struct RareRow {
    rank: usize,
    x: usize,
    y: usize,
    t: usize,
    logp: f32,
    family: usize,
    event: usize,
    #[serde(default)]
    utc: String,
    spike: u8,
}

#[derive(Deserialize)]
struct EventRow {
    event: usize,
    x: usize,
    y: usize,
    t: usize,
    logp: f32,
    pixels: usize,
    area_px: usize,
    t_first: usize,
    t_last: usize,
    lifetime_s: Option<f64>,
    /// Release 0.1 had one flow.
    agreeing: Option<usize>,
    /// Releases before 0.3 had none of the rest.
    chance: Option<f64>,
    flags: Option<String>,
    views: Option<String>,
    #[serde(skip)]
    measures: Measures,
}

/// The row of a mark that is in no event has blanks for most of an event's numbers.
#[derive(Deserialize)]
struct Numbered {
    event: usize,
}

fn damaged(table: &str, cause: impl ToString) -> Error {
    Error::invalid(format!("{table} is damaged, or has been edited ({}).", cause.to_string()))
}

fn rows<Row: DeserializeOwned>(text: &[u8]) -> impl Iterator<Item = csv::Result<Row>> {
    csv::Reader::from_reader(text).into_deserialize()
}

/// It has no samples. `tables` are the rare pixels', the events' and the families'.
pub fn tail(
    scan: &Scan,
    settings: TailSettings,
    [rare, events, families]: &[Vec<u8>; 3],
) -> Result<Tail> {
    let families = self::families(families, scan.model.features.count())?;
    let is_event = rows::<Numbered>(events).map(|row| row.map_or(true, |row| row.event > 0));
    let listed = rows::<EventRow>(events).zip(rows(events)).zip(is_event).filter(|it| it.1);
    let listed =
        listed.map(|((row, cells), _)| Ok(EventRow { measures: measures(&cells?), ..row? }));
    let mut listed: Vec<EventRow> =
        listed.collect::<csv::Result<_>>().map_err(|e| damaged("events.csv", e))?;
    let order = listed.iter().map(|row| row.event - 1).collect();
    listed.sort_by_key(|row| row.event);

    let pixels = pixels(rare, scan, [families.len(), listed.len()])?;
    let mut members = vec![(0, 0); listed.len()];
    for (event, rare) in pixels.iter().filter_map(|rare| Some((rare.event?, rare))) {
        members[event] =
            (members[event].0 + 1, members[event].1 | rare.family.map_or(0, |n| 1 << n));
    }
    let mut tail = Tail::of_pixels(&scan.map, settings, pixels, families);
    for ((index, row), (count, families)) in listed.into_iter().enumerate().zip(members) {
        let peak = tail.find(&scan.map, Pixel { t: row.t, y: row.y, x: row.x }).copied();
        let is_whole = row.event == index + 1
            && row.pixels == count
            && (row.t_first..scan.map.extent.frames).contains(&row.t_last);
        let peak = peak.filter(|peak| is_whole && peak.event == Some(index));
        tail.events.push(Event {
            peak: peak.ok_or_else(|| {
                damaged("events.csv", format!("event {} is not as in rare.csv", row.event))
            })?,
            log_p: row.logp,
            chance: row.chance,
            views: row.views.as_deref().map_or(vec![SearchView::Pixel], views_named_in),
            flags: Flags::named_in(&row.flags.unwrap_or_default()),
            pixels: row.pixels,
            area_px: row.area_px,
            frames: row.t_first..=row.t_last,
            lifetime_seconds: row.lifetime_s,
            families,
            agreeing: row.agreeing.unwrap_or(1),
            measures: row.measures,
        });
    }
    tail.listed = order;
    Ok(tail)
}

fn measures(cells: &HashMap<String, String>) -> Measures {
    let mut measures = Measures::default();
    for quantity in Quantity::MEASURED {
        measures.set(quantity, cells.get(&quantity.name()).and_then(|cell| cell.parse().ok()));
    }
    measures
}

fn views_named_in(text: &str) -> Vec<SearchView> {
    let named = |word| SearchView::ALL.into_iter().find(|view| view.name() == word);
    text.split_whitespace().filter_map(named).collect()
}

fn pixels(text: &[u8], scan: &Scan, [families, events]: [usize; 2]) -> Result<Vec<RarePixel>> {
    let mut listed: Vec<RareRow> =
        rows(text).collect::<csv::Result<_>>().map_err(|e| damaged("rare.csv", e))?;
    listed.sort_by_key(|row| row.rank);
    let rare = |(row, rank): (RareRow, usize)| {
        let pixel = Pixel { t: row.t, y: row.y, x: row.x };
        let fits = row.rank == rank && scan.map.extent.holds(pixel) && row.logp.is_finite();
        let utc = (!row.utc.is_empty()).then(|| row.utc.parse::<Timestamp>()).transpose();
        let utc = utc.ok().filter(|_| fits && row.family <= families && row.event <= events);
        Ok(RarePixel {
            pixel,
            log_p: row.logp,
            is_spike: row.spike > 0,
            family: row.family.checked_sub(1),
            event: row.event.checked_sub(1),
            utc: utc.ok_or_else(|| damaged("rare.csv", format!("at rank {rank}")))?,
        })
    };
    listed.into_iter().zip(1..).map(rare).collect()
}

fn families(text: &[u8], features: usize) -> Result<Vec<Family>> {
    let family = |(row, number): (csv::Result<(usize, usize, Vec<f32>)>, usize)| {
        let (listed, pixels, mut mean) = row.map_err(|cause| damaged("families.csv", cause))?;
        if listed != number || number > MAX_FAMILIES || mean.len() != 2 * features {
            return Err(damaged("families.csv", format!("at family {number}")));
        }
        let raw = Profile { spread: mean.split_off(features), mean };
        // The mean's shape stands in for the mean of the shapes, until there are samples.
        let mut shape = raw.mean.clone();
        let size = keep_shape(&mut shape);
        let spread = raw.spread.iter().map(|spread| spread / size).collect();
        Ok(Family { pixels, raw, normalised: Profile { mean: shape, spread } })
    };
    rows(text).zip(1..).map(family).collect()
}
