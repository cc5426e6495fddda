//! `run.json`: what was scanned, how, and with what outcome.

use std::fs;
use std::path::{Path, PathBuf};

use positioned_io::ReadAt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::{RECORD, WORKSPACE};
use super::stamp::Stamp;
use super::{Model, Scan, ScanSettings, Seconds, Tail, TailSettings};
use crate::data::{self, Cube, Extent, OpenOptions, Sky, Wavelengths};
use crate::density::Scorer;
use crate::error::AtPath;
use crate::job::LossPoint;
use crate::{Error, Result, files};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Record {
    format_version: u32,
    sunsift_version: String,
    /// The file or folder that was opened.
    input: String,
    inputs: Vec<Input>,
    /// Of bytes from all through the inputs, to tell them from others of their size.
    fingerprint: String,
    pub stamp: Option<Stamp>,
    cube: Interpretation,
    pub settings: Settings,
    seed: u64,
    model: String,
    logp: String,
    /// Of the values in `logp.fits`.
    pub logp_checksum: Option<String>,
    pub notes: Vec<String>,
    pub loss: Vec<LossPoint>,
    pub seconds: Seconds,
    #[serde(default = "cpu")]
    device: String,
}

fn cpu() -> String {
    Scorer::default().name()
}

#[derive(Serialize, Deserialize)]
struct Input {
    path: String,
    bytes: u64,
}

/// How the input was read, so that it opens alike whatever a later version would guess.
#[derive(Serialize, Deserialize)]
struct Interpretation {
    options: OpenOptions,
    extent: Extent,
    wavelengths_angstrom: Option<Vec<f64>>,
    sky: Option<Sky>,
    notes: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Settings {
    open: OpenOptions,
    #[serde(flatten)]
    pub scan: ScanSettings,
    #[serde(flatten)]
    pub tail: TailSettings,
}

impl Record {
    pub fn of<Map>(cube: &Cube, scan: &Scan<Map>, tail: TailSettings) -> Result<Self> {
        let input = |path: &PathBuf| {
            Ok(Input { path: absolute(path)?, bytes: path.metadata().at(path)?.len() })
        };
        let wavelengths = &cube.wavelengths;
        let model = scan.settings.model.as_ref().and_then(|path| std::path::absolute(path).ok());
        let model = model.map(|path| PathBuf::from(&*path.to_string_lossy()));
        Ok(Self {
            format_version: FORMAT,
            sunsift_version: crate::VERSION.to_owned(),
            input: absolute(&cube.path)?,
            inputs: cube.files.iter().map(input).collect::<Result<_>>()?,
            fingerprint: fingerprint(&cube.files)?,
            stamp: scan.stamp.clone(),
            cube: Interpretation {
                options: cube.resolved_options(),
                extent: cube.extent(),
                wavelengths_angstrom: wavelengths.in_angstrom.then(|| wavelengths.values.clone()),
                sky: cube.sky,
                notes: cube.notes.clone(),
            },
            settings: Settings {
                open: OpenOptions {
                    wavelengths: cube.resolved_options().wavelengths,
                    ..cube.options.clone()
                },
                scan: ScanSettings { model, ..scan.settings.clone() },
                tail,
            },
            seed: scan.settings.fit.seed,
            model: scan.model.density.describe(),
            logp: "natural log of the density of the features, each standardised by the model's \
                   whitening.mean and whitening.spread"
                .to_owned(),
            logp_checksum: None,
            notes: scan.notes.clone(),
            loss: scan.losses.clone(),
            seconds: scan.seconds,
            device: scan.device.clone(),
        })
    }

    pub fn into_scan<Map>(self, model: Model, map: Map) -> Scan<Map> {
        let Self { settings, notes, loss, seconds, device, stamp, .. } = self;
        Scan {
            settings: settings.scan,
            model,
            map,
            losses: loss,
            seconds,
            device,
            notes,
            stamp,
            examined: Default::default(),
        }
    }

    /// What the shards of one scan have in common, wherever each found its files.
    pub fn made_with(&self) -> Vec<(&'static str, String)> {
        let checksum = self.stamp.as_ref().map(|stamp| &stamp.checksum);
        let Interpretation { options, extent, wavelengths_angstrom, sky, .. } = &self.cube;
        let options = OpenOptions { wavelengths: None, ..options.clone() };
        let reading = serde_json::json!([options, extent, wavelengths_angstrom, sky]);
        vec![
            ("version of Sunsift", self.sunsift_version.clone()),
            ("input", serde_json::json!([self.fingerprint, checksum]).to_string()),
            ("axes, wavelengths or scale", reading.to_string()),
            ("device", self.device.clone()),
            ("tail or families", serde_json::json!(self.settings.tail).to_string()),
        ]
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RECORD);
        if !path.is_file() {
            let cause = match folder.join(WORKSPACE).exists() {
                true => {
                    "it holds only part of a scan. Run that `sunsift scan` again to finish it or, \
                     if it is a shard, `sunsift merge`."
                }
                false => "this is not a run folder. Make one with `sunsift scan`.",
            };
            return Err(Error::file(folder, cause));
        }
        parse_versioned(&fs::read_to_string(&path).at(&path)?, FORMAT)
            .map_err(|error| error.in_file(path))
    }

    pub fn input(&self) -> &Path {
        Path::new(&self.input)
    }

    /// Whether the cube is the one recorded, on the same grid, wherever it is now.
    pub fn is_of(&self, cube: &Cube) -> bool {
        let grid = |extent: Extent| (extent.frames, extent.height, extent.width);
        grid(self.cube.extent) == grid(cube.extent())
            && self.cube.options.variable == cube.resolved_options().variable
            && self.is_turned_round() == cube.options.turned_round
            && fingerprint(&cube.files).is_ok_and(|print| print == self.fingerprint)
    }

    fn is_turned_round(&self) -> bool {
        self.cube.notes.iter().any(|note| note == data::TURNED_ROUND)
    }

    /// Opens the cube as it was read for the run. `input` is where [`Self::input`] is now, and
    /// `if_moved` what the user can do if it is not.
    pub fn open_cube(&self, input: &Path, if_moved: &str) -> Result<Cube> {
        let mut paths = Vec::new();
        for Input { path, bytes } in &self.inputs {
            let (old, beside) = (Path::new(path), files::parent(self.input()));
            let path = match (old.strip_prefix(self.input()), old.strip_prefix(beside)) {
                (Ok(inside), _) if inside.as_os_str().is_empty() => input.to_owned(),
                (Ok(inside), _) => input.join(inside),
                (_, Ok(sibling)) => files::parent(input).join(sibling),
                _ => old.to_owned(),
            };
            let path = files::as_on_disk(&path);
            let lost = |cause| {
                Error::file(
                    &path,
                    format!("the run needs this file ({cause}). Put it back, or {if_moved}."),
                )
            };
            if path.metadata().map_err(lost)?.len() != *bytes {
                return Err(Error::file(
                    path,
                    "it has changed, or is not the file that the run was made from.",
                ));
            }
            paths.push(path);
        }
        let turned_round = self.is_turned_round();
        let options = OpenOptions { turned_round, ..self.cube.options.clone() };
        // The wavelengths themselves are kept, so their file need not be.
        let without_list = OpenOptions { wavelengths: None, ..options.clone() };
        let mut cube =
            data::open(&paths, &options).or_else(|_| data::open(&paths, &without_list))?;
        let extent = cube.extent();
        let wavelengths = self.cube.wavelengths_angstrom.clone().map(Wavelengths::angstrom);
        cube.wavelengths = wavelengths.unwrap_or_else(|| Wavelengths::indices(extent.wavelengths));
        if extent != self.cube.extent || cube.wavelengths.values.len() != extent.wavelengths {
            return Err(Error::file(input, "its shape has changed since the run was made."));
        }
        (cube.path, cube.sky) = (input.to_owned(), self.cube.sky);
        cube.options = OpenOptions { turned_round, ..self.settings.open.clone() };
        cube.notes.clone_from(&self.cube.notes);
        Ok(cube)
    }
}

/// What every figure and export records: the version, inputs, settings and seed. It is the part of
/// `run.json` that a repeated scan repeats.
pub fn provenance(cube: &Cube, scan: &Scan, tail: &Tail) -> Result<serde_json::Value> {
    let Record { sunsift_version, input, inputs, settings, seed, model, .. } =
        Record::of(cube, scan, tail.settings)?;
    Ok(serde_json::json!({
        "sunsift_version": sunsift_version,
        "input": input,
        "inputs": inputs,
        "reading": cube.notes,
        "settings": settings,
        "seed": seed,
        "model": model,
    }))
}

/// Hashes the sizes of up to 16 of the files, and 32 pieces of each.
fn fingerprint(paths: &[PathBuf]) -> Result<String> {
    let mut hash = xxhash_rust::xxh3::Xxh3::with_seed(paths.len() as u64);
    for path in paths.iter().step_by(paths.len().div_ceil(16).max(1)) {
        let (file, size) = (fs::File::open(path).at(path)?, path.metadata().at(path)?.len());
        hash.update(&size.to_le_bytes());
        let mut piece = vec![0; size.min(4096) as usize];
        for part in 0..32 {
            file.read_exact_at((size - piece.len() as u64) / 31 * part, &mut piece).at(path)?;
            hash.update(&piece);
        }
    }
    Ok(format!("{:016x}", hash.digest()))
}

/// Links in the folders are resolved, but the file keeps the name that readers may go by.
fn absolute(path: &Path) -> Result<String> {
    let whole = match path.file_name() {
        Some(name) => files::parent(path).canonicalize().map(|folder| folder.join(name)),
        None => path.canonicalize(),
    };
    Ok(whole.at(path)?.to_string_lossy().into_owned())
}

/// Reads JSON that has a `format_version`, which must not be newer than `newest`.
pub fn parse_versioned<T: DeserializeOwned>(text: &str, newest: u32) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let damaged = |cause| Error::invalid(format!("it is damaged, or not Sunsift's ({cause})."));
    let Versioned { format_version } = serde_json::from_str(text).map_err(damaged)?;
    if format_version > newest {
        return Err(Error::invalid(format!(
            "it is in format {format_version}, and this Sunsift reads up to {newest}. Update Sunsift."
        )));
    }
    serde_json::from_str(text).map_err(damaged)
}
