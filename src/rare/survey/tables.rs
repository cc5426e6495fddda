//! A survey's CSV files.

use std::fs::{self, File};
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::index::Index;
use super::records::{Entry, Observation};
use crate::error::AtPath;
use crate::files::spreadsheet_text;
use crate::rare::run::tables::event_columns;
use crate::rare::tail::chance_text;
use crate::{Result, files};

const NAMES: [&str; 2] = ["catalogue", "observations"];

pub fn are_missing(folder: &Path) -> bool {
    NAMES.iter().any(|name| !folder.join(name).with_extension("csv").exists())
}

/// `counts` are those of each observation's events.
pub fn write(
    index: &Index,
    observations: &[Observation],
    events: &[Entry],
    counts: Vec<usize>,
) -> Result<()> {
    let scanned = || observations.iter().filter_map(|it| it.scanned.as_ref());
    let is_used = |name: &&str| scanned().any(|it| it.columns.iter().any(|own| own == name));
    let places = ["x_arcsec", "y_arcsec", "lon_deg", "lat_deg", "utc"].into_iter().filter(is_used);
    let columns = event_columns(&Vec::from_iter(places));
    let row = |entry: &Entry| {
        let Observation { name, scanned, .. } = &observations[entry.observation];
        let (cells, own) =
            (index.cells(name, entry.pixel)?, scanned.as_ref().map_or(&[][..], |it| &it.columns));
        let cell = |column: &String| match column.as_str() {
            "chance" => chance_text(entry.chance),
            "family" => entry.family.map_or(0, |family| family + 1).to_string(),
            _ => own
                .iter()
                .zip(&cells)
                .find(|it| it.0 == column)
                .map(|it| it.1.clone())
                .unwrap_or_default(),
        };
        Ok(Vec::from_iter(
            [spreadsheet_text(name).into_owned()].into_iter().chain(columns.iter().map(cell)),
        ))
    };
    let header = [vec!["observation".to_owned()], columns.clone()].concat();
    replace(index, NAMES[0], [Ok(header)].into_iter().chain(events.iter().map(row)))?;

    let row = |(it, events): (&Observation, usize)| {
        let scanned = it.scanned.as_ref().map(|it| {
            [
                it.instrument.clone(),
                it.utc.clone(),
                it.axes.clone(),
                it.pixels.to_string(),
                events.to_string(),
            ]
        });
        let known = [
            it.name.clone(),
            it.input.clone(),
            it.files.to_string(),
            it.window.clone().unwrap_or_default(),
        ];
        let status = [
            if it.scanned.is_some() { "scanned" } else { "failed" }.to_owned(),
            it.reason.clone().unwrap_or_default(),
        ];
        let cells = known.into_iter().chain(scanned.unwrap_or_default()).chain(status);
        Ok(cells.map(|cell| spreadsheet_text(&cell).into_owned()).collect())
    };
    let header = "observation,input,files,window,instrument,utc,axes,pixels,events,status,reason";
    let header = header.split(',').map(str::to_owned).collect();
    replace(
        index,
        NAMES[1],
        [Ok(header)].into_iter().chain(observations.iter().zip(counts).map(row)),
    )
}

/// One that the user has edited is kept beside it.
fn replace(
    index: &Index,
    name: &str,
    mut rows: impl Iterator<Item = Result<Vec<String>>>,
) -> Result<()> {
    let path = index.folder.join(name).with_extension("csv");
    let hash = |path: &Path| fs::read(path).ok().map(|bytes| xxh3_64(&bytes));
    files::replace_within(&path, |new| {
        let mut table = csv::Writer::from_writer(File::create(new).at(&path)?);
        rows.try_for_each(|row| table.write_record(row?).at(&path))?;
        table.flush().at(&path)?;
        let (old, written) =
            (hash(&path), index.state::<[Option<u64>; 2]>(name)?.unwrap_or_default());
        let now = hash(new);
        if old.is_some() && old != now && !written.contains(&old) {
            let mut copies =
                (1..usize::MAX).map(|nth| index.folder.join(format!("{name}-edited-{nth}.csv")));
            copies
                .find(|copy| !copy.exists())
                .map(|copy| fs::copy(&path, copy))
                .transpose()
                .at(&path)?;
        }
        // A kill may leave either.
        index.set_state(name, &[old, now])
    })
}
