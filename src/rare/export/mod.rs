//! Rare pixels for other programs: their spectra, a list, a mask, or DS9 regions.

mod regions;
mod spectra;

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Marks, QuietArea, RarePixel, Scan, Tail, Verdict, map_file, run, tables};
use crate::data::Cube;
use crate::data::formats::fits::{self, Value};
use crate::data::formats::numpy::write_npz;
use crate::data::formats::{Elements, Output};
use crate::error::AtPath;
use crate::job::Progress;
use crate::{Error, Result, files};

/// What a run's figures and exports are made from.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub cube: &'a Cube,
    pub scan: &'a Scan,
    pub tail: &'a Tail,
    pub marks: &'a Marks,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Chosen {
    /// Every row of `rare.csv`.
    #[default]
    Tail,
    /// An index into the tail's families.
    Family(usize),
    /// The events marked as interesting.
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

/// Writes `.fits` or `.npz` or, for `.csv` and `.reg`, a list and DS9 regions. Returns how many rare pixels it holds.
pub fn export(
    subject: Subject,
    settings: &ExportSettings,
    path: &Path,
    progress: &Progress,
) -> Result<usize> {
    let Subject { cube, scan, tail, marks } = subject;
    let ending = files::extension(path);
    let is_list = ending == "reg" || ending == "csv";
    if !is_list && !["fits", "fit", "fts", "npz"].contains(&ending.as_str()) {
        return Err(Error::file(path, "an export's name ends in .fits, .npz, .csv or .reg."));
    } else if is_list && settings.mask {
        return Err(Error::file(path, "a mask's name ends in .fits or .npz."));
    } else if settings.control_pixels > 0 && (is_list || settings.mask) {
        return Err(Error::file(path, "control pixels go with spectra, not a mask or a list."));
    }
    run::check_output(path, &run::inputs(cube, scan))?;
    let pixels = chosen_pixels(subject, settings.pixels)?;
    if ending == "csv" {
        files::replace(path, |partial| write_list(partial, subject, &pixels).at(path))?;
        return Ok(pixels.len());
    }
    let mut provenance = super::provenance(cube, scan, tail)?;
    (provenance["export"], provenance["marks"]) =
        (serde_json::json!(settings), serde_json::json!(marks.0));
    let provenance = provenance.to_string();
    if ending == "reg" {
        files::replace_with_bytes(path, regions::text(subject, &pixels, &provenance).as_bytes())?;
        return Ok(pixels.len());
    }
    let mut arrays = match settings.mask {
        true => vec![mask(subject, &pixels)],
        false => spectra::arrays(subject, &pixels, settings, progress)?,
    };
    arrays.push(Output::new("provenance", &[], Elements::Texts(vec![provenance])));
    if ending == "npz" {
        files::replace(path, |partial| write_npz(partial, &arrays))?;
        return Ok(pixels.len());
    }
    if !settings.mask {
        arrays.insert(
            0,
            Output { cards: map_file::source_cards(cube), ..Output::new("", &[], Elements::None) },
        );
    }
    arrays[0].cards.push(Value::text_card("SEED", &scan.settings.fit.seed.to_string()));
    files::replace(path, |partial| fits::create_all(partial, &arrays))?;
    Ok(pixels.len())
}

/// The rows of `rare.csv` that are of these pixels.
fn write_list(
    path: &Path,
    Subject { cube, scan, tail, .. }: Subject,
    pixels: &[RarePixel],
) -> csv::Result<()> {
    let chosen: HashSet<_> = pixels.iter().map(|rare| rare.pixel).collect();
    let with_header =
        [true].into_iter().chain(tail.pixels.iter().map(|rare| chosen.contains(&rare.pixel)));
    let mut writer = csv::Writer::from_path(path)?;
    for (_, row) in with_header.zip(tables::rare(cube, scan, tail)).filter(|(is_kept, _)| *is_kept)
    {
        writer.write_record(row)?;
    }
    Ok(writer.flush()?)
}

/// Rarest first, and at least one.
fn chosen_pixels(
    Subject { scan, tail, marks, .. }: Subject,
    chosen: Chosen,
) -> Result<Vec<RarePixel>> {
    let (mut pixels, marked) = (tail.pixels.clone(), marks.by_event(scan, tail));
    let verdict = |rare: &RarePixel| marked[rare.event?]?.verdict;
    match chosen {
        Chosen::Tail => {}
        Chosen::Family(family) => {
            tail.family(family)?;
            pixels.retain(|rare| rare.family == Some(family));
        }
        Chosen::Marked => pixels.retain(|rare| verdict(rare) == Some(Verdict::Interesting)),
        Chosen::NoArtefacts => pixels.retain(|rare| match verdict(rare) {
            Some(verdict) => verdict == Verdict::Interesting,
            None => !rare.is_spike,
        }),
    }
    match chosen {
        _ if !pixels.is_empty() => Ok(pixels),
        Chosen::Marked => Err(Error::invalid(
            "no event is marked as interesting. Mark some, or widen the tail to take in those that were.",
        )),
        Chosen::NoArtefacts if !tail.pixels.is_empty() => Err(Error::invalid(
            "every rare pixel is a spike or an artefact. Raise the threshold to take in more.",
        )),
        _ => Err(Error::invalid(
            "its tail is empty. Raise the threshold, or scan with a larger --tail.",
        )),
    }
}

/// 1 at the chosen pixels and 0 elsewhere, on the grid of `logp.fits`.
fn mask(Subject { cube, scan, .. }: Subject, pixels: &[RarePixel]) -> Output<'static> {
    let extent = scan.map.extent;
    let chosen: HashSet<_> = pixels.iter().map(|rare| extent.index(rare.pixel)).collect();
    let flags = (0..extent.pixels()).map(|index| chosen.contains(&index)).collect();
    map_file::output("mask", cube, extent, Elements::Flags(flags))
}
