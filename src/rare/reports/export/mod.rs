//! Rare pixels for other programs: their spectra, a list, a mask, or DS9 regions.

mod regions;
mod spectra;

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::data::formats::fits::{self, Value};
use crate::data::formats::numpy::write_npz;
use crate::data::formats::{Elements, Format, Output};
use crate::error::AtPath;
use crate::job::Progress;
use crate::rare::analysis::QuietArea;
use crate::rare::run::{Run, check_output, tables};
use crate::rare::scan::map_file;
use crate::rare::tail::{Mark, Marked, RarePixel, Verdict};
use crate::{Error, Remedy, Result, files};

/// All that an export may hold. A file with any other has been added to.
const ARRAYS: [&str; 21] = [
    "spectra",
    "wavelengths",
    "channels",
    "series",
    "seconds",
    "x",
    "y",
    "t",
    "logp",
    "family",
    "event",
    "spike",
    "control",
    "x_arcsec",
    "y_arcsec",
    "lon_deg",
    "lat_deg",
    "utc",
    "note",
    "mask",
    "provenance",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chosen {
    /// Every row of `rare.csv`.
    #[default]
    Tail,
    /// An index into the tail's families.
    Family(usize),
    /// The events and other places marked as interesting.
    Marked,
    /// All but spikes, and the events marked as artefacts.
    NoArtefacts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ExportSettings {
    pub pixels: Chosen,
    /// Writes a map of the chosen pixels in place of their spectra.
    pub mask: bool,
    /// How many quiet-Sun pixels follow the rare ones' spectra.
    pub control_pixels: usize,
    pub quiet_area: QuietArea,
}

pub struct Exported {
    /// Besides the controls.
    pub pixels: usize,
    /// Whether their light curves were left out, for want of the input.
    pub lacks_series: bool,
}

/// Writes `.fits` or `.npz` or, for `.csv` and `.reg`, a list and DS9 regions. Unless `overwrite` is
/// set, it replaces only an earlier export of the same kind.
pub fn export(
    run: &Run,
    settings: &ExportSettings,
    (path, overwrite): (&Path, bool),
    progress: &Progress,
) -> Result<Exported> {
    let ending = files::extension(path);
    let is_list = ending == "reg" || ending == "csv";
    if !is_list && !["fits", "fit", "fts", "npz"].contains(&ending.as_str()) {
        return Err(Error::file(path, "an export's name ends in .fits, .npz, .csv or .reg."));
    } else if is_list && settings.mask {
        return Err(Error::file(path, "a mask's name ends in .fits or .npz."));
    } else if settings.control_pixels > 0 && (is_list || settings.mask) {
        return Err(Error::file(path, "control pixels go with spectra, not a mask or a list."));
    }
    check_output(path, &run.inputs())?;
    check_earlier(path, overwrite, settings.mask)?;
    let pixels = chosen_pixels(run, settings.pixels)?;
    let mut exported = Exported { pixels: pixels.len(), lacks_series: false };
    let mut provenance = run.provenance();
    (provenance["export"], provenance["marks"]) =
        (serde_json::json!(settings), serde_json::json!(marks_on(run, &pixels)));
    let provenance = provenance.to_string();
    if is_list {
        files::replace(path, |partial| match ending.as_str() {
            "csv" => {
                tables::write(File::create(partial).at(path)?, tables::rare(run, &pixels)).at(path)
            }
            _ => fs::write(partial, regions::text(run, &pixels, &provenance)).at(path),
        })?;
        return Ok(exported);
    }
    let mut arrays = match settings.mask {
        true => vec![mask(run, &pixels)],
        false => spectra::arrays(run, &pixels, settings, &mut exported, progress)?,
    };
    arrays.push(Output::new("provenance", &[], Elements::Texts(vec![provenance])));
    if ending == "npz" {
        return files::replace(path, |partial| write_npz(partial, &arrays)).map(|()| exported);
    }
    if !settings.mask {
        let cards = map_file::source_cards(&run.cube);
        arrays.insert(0, Output { cards, ..Output::new("", &[], Elements::None) });
    }
    arrays[0].cards.push(Value::text_card("SEED", &run.scan.settings.model.seed().to_string()));
    files::replace(path, |partial| fits::create_all(partial, &arrays)).map(|()| exported)
}

/// Fails if the file that is there is not an export of this kind.
fn check_earlier(path: &Path, overwrite: bool, is_mask: bool) -> Result<()> {
    let ending = files::extension(path);
    let (kind, array) = match ending.as_str() {
        "csv" => ("a list of pixels", ""),
        "reg" => ("a file of regions", ""),
        _ if is_mask => ("a mask", "mask"),
        _ => ("an export of spectra", "spectra"),
    };
    files::check_replaceable(path, overwrite, kind, |path| match ending.as_str() {
        "csv" => files::start_of(path).lines().next().is_some_and(tables::is_header_of_rare),
        "reg" => regions::are_as_written(path),
        _ => array_names(path).is_some_and(|names| {
            let is_among = |names: &[&str], name: &str| {
                names.iter().any(|known| known.eq_ignore_ascii_case(name))
            };
            let names = Vec::from_iter(names.iter().map(String::as_str));
            [array, "provenance"].iter().all(|wanted| is_among(&names, wanted))
                && names.iter().all(|name| is_among(&ARRAYS, name))
        }),
    })
}

/// In a NumPy archive, or in a FITS file that Sunsift made.
pub(super) fn array_names(path: &Path) -> Option<Vec<String>> {
    match Format::of(path).ok()?? {
        Format::Npz => {
            let archive = zip::ZipArchive::new(File::open(path).ok()?).ok()?;
            Some(
                archive
                    .file_names()
                    .flatten()
                    .map(|name| name.trim_end_matches(".npy").to_owned())
                    .collect(),
            )
        }
        Format::Fits => {
            let contents = fits::contents(path, Format::Fits, fits::Keep::Open).ok()?;
            contents.primary.text("CREATOR").filter(|creator| creator.starts_with("Sunsift "))?;
            let tables = contents.tables.iter().filter_map(|table| table.header.text("EXTNAME"));
            Some(
                tables
                    .map(str::to_owned)
                    .chain(contents.images.into_iter().map(|image| image.name))
                    .collect(),
            )
        }
        _ => None,
    }
}

/// Gives the marks that a pixel has: its event's or, outside one, its own.
fn marks_of<'a>(Run { scan, tail, marks, .. }: &'a Run) -> impl Fn(&RarePixel) -> Marked<'a> {
    let by_event = marks.by_event(&scan.map, tail);
    move |rare| rare.event.map_or_else(|| marks.at(rare.pixel), |event| by_event[event].clone())
}

/// Only those of what is exported: the others' notes are not for whoever gets the file.
fn marks_on<'a>(run: &'a Run, pixels: &[RarePixel]) -> Vec<&'a Mark> {
    let marked = marks_of(run);
    let places: HashSet<_> =
        pixels.iter().flat_map(|rare| marked(rare).0).map(|mark| mark.pixel).collect();
    run.marks.0.iter().filter(|mark| places.contains(&mark.pixel)).collect()
}

/// Rarest first, and at least one.
fn chosen_pixels(run: &Run, chosen: Chosen) -> Result<Vec<RarePixel>> {
    let (tail, marked) = (&run.tail, marks_of(run));
    let (mut pixels, verdict) = (tail.pixels.clone(), |rare: &RarePixel| marked(rare).verdict());
    match chosen {
        Chosen::Tail => {}
        Chosen::Family(family) => {
            tail.family(family)?;
            pixels.retain(|rare| rare.family == Some(family));
        }
        Chosen::Marked => {
            pixels.retain(|rare| rare.event.is_some());
            pixels.extend(run.marked_outside()?);
            let is_inside = |rare: &RarePixel| run.cube.extent().holds(rare.pixel);
            pixels.retain(|rare| is_inside(rare) && verdict(rare) == Some(Verdict::Interesting));
        }
        Chosen::NoArtefacts => pixels.retain(|rare| match verdict(rare) {
            Some(verdict) => verdict == Verdict::Interesting,
            None => !rare.is_spike,
        }),
    }
    match chosen {
        _ if !pixels.is_empty() => Ok(pixels),
        Chosen::Marked => {
            Err(Error::invalid("no event is marked as interesting. Mark some first."))
        }
        Chosen::NoArtefacts if !tail.pixels.is_empty() => Err(Error::invalid(
            "every rare pixel is a spike or an artefact. Raise the threshold to take in more.",
        )),
        _ => Err(Error::invalid("its tail is empty.").with(Remedy::WidenTail)),
    }
}

/// 1 at the chosen pixels and 0 elsewhere, on the grid of `logp.fits`.
fn mask(Run { cube, scan, .. }: &Run, pixels: &[RarePixel]) -> Output<'static> {
    let extent = scan.map.extent;
    let chosen: HashSet<_> =
        pixels.iter().map(|rare| extent.index(scan.map.on_grid(rare.pixel))).collect();
    let flags = (0..extent.pixels()).map(|index| chosen.contains(&index)).collect();
    map_file::output("mask", cube, extent, Elements::Flags(flags))
}
