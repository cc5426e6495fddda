//! The run folder's CSV files.

use std::borrow::Cow;

use super::{Marks, RarePixel, Scan, Tail};
use crate::Result;
use crate::data::{Cube, Pixel};
use crate::files::spreadsheet_text;

/// Its rows are made as they are written.
pub type Table<'a> = Box<dyn Iterator<Item = Vec<String>> + 'a>;

const PIXEL_COLUMNS: [&str; 5] = ["x", "y", "t", "logp", "family"];

pub(super) fn rare<'a>(cube: &'a Cube, scan: &Scan, tail: &'a Tail) -> Table<'a> {
    let place = Place::new(cube, scan);
    let header = [&["rank"][..], &PIXEL_COLUMNS, &["event"], &place.columns(), &["spike"]].concat();
    let row = move |(index, rare): (usize, &RarePixel)| {
        let (first, spike) =
            (numbered(index, rare, rare.log_p), u8::from(rare.is_spike).to_string());
        [first, vec![counted_from_one(rare.event)], place.cells(rare.pixel), vec![spike]].concat()
    };
    with_header(&header, tail.pixels.iter().enumerate().map(row))
}

/// In the order that the marks give.
pub(super) fn events<'a>(
    cube: &'a Cube,
    scan: &'a Scan,
    tail: &'a Tail,
    marks: &'a Marks,
) -> Result<Table<'a>> {
    let (place, by_event) = (Place::new(cube, scan), marks.by_event(scan, tail));
    let sizes = ["pixels", "area_px", "t_first", "t_last", "frames", "lifetime_s"];
    let last = ["spike", "mark", "note", "agreeing", "members"];
    let header = [&["event"][..], &PIXEL_COLUMNS, &sizes, &place.columns(), &last].concat();
    let row = move |index: usize| {
        let (event, mark) = (&tail.events[index], by_event[index]);
        let counts = [
            event.pixels,
            event.area_px,
            *event.frames.start(),
            *event.frames.end(),
            event.frame_count(),
        ];
        let lifetime = event.lifetime_seconds(cube).filter(|_| place.has_frames);
        let mut row = numbered(index, &event.peak, event.log_p);
        row.extend(counts.map(|count| count.to_string()));
        row.push(lifetime.map(|seconds| format!("{seconds:.1}")).unwrap_or_default());
        row.extend(place.cells(event.peak.pixel));
        row.push(u8::from(event.peak.is_spike).to_string());
        row.push(
            mark.and_then(|mark| mark.verdict).map_or("", |verdict| verdict.name()).to_owned(),
        );
        row.push(mark.map_or(Cow::from(""), |mark| spreadsheet_text(&mark.note)).into_owned());
        row.extend([event.agreeing, scan.model.density.members()].map(|count| count.to_string()));
        row
    };
    Ok(with_header(&header, marks.order(cube, scan, tail)?.into_iter().map(row)))
}

pub(super) fn families<'a>(cube: &Cube, scan: &Scan, tail: &'a Tail) -> Table<'a> {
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
fn numbered(index: usize, &RarePixel { pixel, family, .. }: &RarePixel, log_p: f32) -> Vec<String> {
    let counts = [index + 1, pixel.x, pixel.y, pixel.t].map(|count| count.to_string());
    counts.into_iter().chain([log_p.to_string(), counted_from_one(family)]).collect()
}

/// 0 stands for none.
fn counted_from_one(index: Option<usize>) -> String {
    index.map_or(0, |index| index + 1).to_string()
}

/// The columns that say where and when, as far as that is known.
struct Place<'a> {
    cube: &'a Cube,
    /// A power spectrum belongs to no frame.
    has_frames: bool,
}

impl<'a> Place<'a> {
    fn new(cube: &'a Cube, scan: &Scan) -> Self {
        Self { cube, has_frames: scan.model.features.power.is_none() }
    }

    fn has_utc(&self) -> bool {
        self.has_frames && self.cube.times.as_ref().is_some_and(|times| times.start.is_some())
    }

    fn columns(&self) -> Vec<&'static str> {
        let arcsec = self.cube.sky.iter().flat_map(|_| ["x_arcsec", "y_arcsec"]);
        arcsec.chain(self.has_utc().then_some("utc")).collect()
    }

    fn cells(&self, pixel: Pixel) -> Vec<String> {
        let arcsec =
            self.cube.sky.iter().flat_map(|sky| sky.arcsec(pixel.x as f64, pixel.y as f64));
        let utc = || self.cube.utc(pixel).map(|utc| format!("{utc:.3}")).unwrap_or_default();
        arcsec.map(|value| format!("{value:.3}")).chain(self.has_utc().then(utc)).collect()
    }
}
