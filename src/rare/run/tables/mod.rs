//! The run folder's CSV files.

pub mod read;

use std::io::Write;

use super::Run;
use crate::Result;
use crate::data::Cube;
use crate::files::spreadsheet_text;
use crate::rare::scan::SearchView;
use crate::rare::tail::{Event, Marked, Quantity, RarePixel, chance_text, order};

/// Its rows are made as they are written.
pub type Table<'a> = Box<dyn Iterator<Item = Vec<String>> + 'a>;

const PIXEL_COLUMNS: [&str; 5] = ["x", "y", "t", "logp", "family"];

/// In the order of [`super::folder::TABLES`].
pub fn all(run: &Run) -> Result<[Table<'_>; 3]> {
    Ok([rare(run, &run.tail.pixels), events(run)?, families(run)])
}

pub fn write(to: impl Write, mut table: Table) -> csv::Result<()> {
    let mut writer = csv::Writer::from_writer(to);
    table.try_for_each(|row| writer.write_record(row))?;
    Ok(writer.flush()?)
}

/// A pixel outside the tail has the rank 0.
pub fn rare<'a>(run: &'a Run, pixels: &'a [RarePixel]) -> Table<'a> {
    let place = Place::new(run);
    let header = [&["rank"][..], &PIXEL_COLUMNS, &["event"], &place.columns(), &["spike"]].concat();
    let row = move |rare: &RarePixel| {
        let first = numbered(run.tail.rank_of(&run.scan.map, rare.pixel), rare, rare.log_p);
        let spike = u8::from(rare.is_spike).to_string();
        [first, vec![counted_from_one(rare.event)], place.cells(rare), vec![spike]].concat()
    };
    with_header(&header, pixels.iter().map(row))
}

/// Whether the line is the header of such a table, with no column added to it.
pub fn is_header_of_rare(line: &str) -> bool {
    let rest = line.strip_prefix(&format!("rank,{},event,", PIXEL_COLUMNS.join(",")));
    rest.is_some_and(|rest| {
        let own = ["x_arcsec", "y_arcsec", "lon_deg", "lat_deg", "utc", "spike"];
        rest.split(',').all(|name| own.contains(&name))
    })
}

/// Those of `events.csv`, with these for the place and the time.
pub fn event_columns(place: &[&str]) -> Vec<String> {
    let sizes = ["pixels", "area_px", "t_first", "t_last", "frames", "lifetime_s"];
    let marks = ["spike", "mark", "note", "agreeing", "members", "conflict"];
    let last = ["chance", "flags", "standing", "views"];
    let header = [&["event"][..], &PIXEL_COLUMNS, &sizes, place, &marks, &last].concat();
    header.into_iter().map(String::from).chain(Quantity::MEASURED.map(Quantity::name)).collect()
}

/// In the order that the marks give, and then as event 0 each marked place that is in none.
pub fn events(run: &Run) -> Result<Table<'_>> {
    let Run { scan, tail, marks, .. } = run;
    let (place, by_event) = (Place::new(run), marks.by_event(&scan.map, tail));
    let header = event_columns(&place.columns());
    let row = move |first: Vec<String>,
                    sizes: [String; 6],
                    peak: &RarePixel,
                    marked: &Marked,
                    event: Option<&Event>| {
        let last = [
            u8::from(peak.is_spike).to_string(),
            marked.verdict().map_or("", |verdict| verdict.name()).to_owned(),
            spreadsheet_text(&marked.note()).into_owned(),
            event.map(|event| event.agreeing.to_string()).unwrap_or_default(),
            scan.model.density.members().to_string(),
            if marked.is_conflict() { marked.listing() } else { String::new() },
            event.and_then(|event| event.chance).map(chance_text).unwrap_or_default(),
            event.map(|event| event.flags.to_string()).unwrap_or_default(),
            event.map_or("", Event::standing).to_owned(),
            event.map(|event| SearchView::list(&event.views, " ")).unwrap_or_default(),
        ];
        let cell = |quantity: Quantity| Some(quantity.of(event?)?.to_string());
        let measures = Quantity::MEASURED.map(|quantity| cell(quantity).unwrap_or_default());
        [first, sizes.into(), place.cells(peak), last.into(), measures.into()].concat()
    };
    let of_event = move |index: usize| {
        let event = &tail.events[index];
        let counts = [
            event.pixels,
            event.area_px,
            *event.frames.start(),
            *event.frames.end(),
            event.frame_count(),
        ];
        let [a, b, c, d, e] = counts.map(|count| count.to_string());
        let lifetime =
            event.lifetime_seconds.map(|seconds| format!("{seconds:.1}")).unwrap_or_default();
        let first = numbered(Some(index), &event.peak, event.log_p);
        row(first, [a, b, c, d, e, lifetime], &event.peak, &by_event[index], Some(event))
    };
    let of_place = move |rare: RarePixel| {
        let first = numbered(None, &rare, rare.log_p);
        row(first, Default::default(), &rare, &marks.at(rare.pixel), None)
    };
    let events = order(&scan.map, tail, marks).into_iter().map(of_event);
    Ok(with_header(&header, events.chain(run.marked_outside()?.into_iter().map(of_place))))
}

fn families(Run { cube, scan, tail, .. }: &Run) -> Table<'_> {
    let features = &scan.model.features;
    let names = |kind: &'static str| {
        (0..features.count())
            .map(move |column| format!("{kind} {}", features.column_name(cube, column)))
    };
    let header: Vec<_> = ["family", "pixels"]
        .map(String::from)
        .into_iter()
        .chain(names("mean"))
        .chain(names("spread"))
        .collect();
    let rows = tail.families.iter().enumerate().map(|(index, family)| {
        let profile = family.raw.mean.iter().chain(&family.raw.spread).map(f32::to_string);
        [index + 1, family.pixels]
            .map(|count| count.to_string())
            .into_iter()
            .chain(profile)
            .collect()
    });
    with_header(&header, rows)
}

fn with_header<'a>(
    header: &[impl ToString],
    rows: impl Iterator<Item = Vec<String>> + 'a,
) -> Table<'a> {
    Box::new([header.iter().map(ToString::to_string).collect()].into_iter().chain(rows))
}

/// A row's number, and its cells under `PIXEL_COLUMNS`.
fn numbered(
    index: Option<usize>,
    &RarePixel { pixel, family, .. }: &RarePixel,
    log_p: f32,
) -> Vec<String> {
    let place = [pixel.x, pixel.y, pixel.t].map(|count| count.to_string());
    let log_p = if log_p.is_nan() { String::new() } else { log_p.to_string() };
    [counted_from_one(index)]
        .into_iter()
        .chain(place)
        .chain([log_p, counted_from_one(family)])
        .collect()
}

/// 0 stands for none.
fn counted_from_one(index: Option<usize>) -> String {
    index.map_or(0, |index| index + 1).to_string()
}

/// The columns that say where and when, as far as that is known.
#[derive(Clone, Copy)]
struct Place<'a> {
    cube: &'a Cube,
    has_utc: bool,
}

impl<'a> Place<'a> {
    fn new(Run { cube, scan, tail, .. }: &'a Run) -> Self {
        let has_start = cube.times.as_ref().is_some_and(|times| times.start.is_some());
        let has_utc = tail.pixels.iter().any(|rare| rare.utc.is_some())
            || has_start && tail.pixels.is_empty() && scan.model.features.power.is_none();
        Self { cube, has_utc }
    }

    fn columns(self) -> Vec<&'static str> {
        let place = self.cube.sky.iter().flat_map(|sky| sky.grid.system.columns());
        place.chain(self.has_utc.then_some("utc")).collect()
    }

    fn cells(self, &RarePixel { pixel, utc, .. }: &RarePixel) -> Vec<String> {
        let place = self.cube.sky.iter().flat_map(|sky| {
            let decimals = if sky.grid.system.is_heliographic() { 5 } else { 3 };
            sky.place(pixel)
                .map(|at| if at.is_nan() { String::new() } else { format!("{at:.decimals$}") })
        });
        let utc = || utc.map(|utc| format!("{utc:.3}")).unwrap_or_default();
        place.chain(self.has_utc.then(utc)).collect()
    }
}
