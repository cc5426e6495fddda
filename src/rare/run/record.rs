//! `run.json`: what was scanned, how, and with what outcome.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::folder::{RECORD, WORKSPACE};
use super::paths::{self, absolute};
use super::reading::Reading;
use super::settings::StoredSettings;
use crate::data::{Cube, OpenOptions};
use crate::density::Scorer;
use crate::error::AtPath;
use crate::files::Versioned;
use crate::job::LossPoint;
use crate::rare::scan::checksum::{Stamp, fingerprint};
use crate::rare::scan::{Model, Scan, ScanSettings, Seconds};
use crate::rare::tail::TailSettings;
use crate::{Error, Remedy, Result};

/// 2 has null for the settings that had no part in the scan, and goes with an excerpt. 3 has
/// the sky's projection, and how the pointing changes.
const FORMAT: Versioned =
    Versioned { name: "record of a run", version: 3, advice: "Copy it again." };

#[derive(Clone, Serialize, Deserialize)]
pub struct Record {
    /// The one that scanned.
    pub sunsift_version: String,
    /// The file or folder that was opened.
    input: String,
    inputs: Vec<InputFile>,
    /// Of bytes from all through the inputs, to tell them from others of their size.
    pub fingerprint: String,
    pub stamp: Option<Stamp>,
    pub cube: Reading,
    pub settings: Settings,
    seed: u64,
    model: String,
    logp: String,
    /// Of the values in `logp.fits`.
    pub logp_checksum: Option<String>,
    /// Of each table as it was written, by its name.
    #[serde(default)]
    pub table_checksums: BTreeMap<String, String>,
    pub notes: Vec<String>,
    pub loss: Vec<LossPoint>,
    pub seconds: Seconds,
    #[serde(default = "cpu")]
    device: String,
}

fn cpu() -> String {
    Scorer::default().name()
}

#[derive(Clone, Serialize, Deserialize)]
struct InputFile {
    path: String,
    bytes: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    pub open: OpenOptions,
    #[serde(flatten)]
    scan: StoredSettings,
    #[serde(flatten)]
    pub tail: TailSettings,
}

impl Settings {
    pub fn scan(&self) -> ScanSettings {
        self.scan.restore()
    }
}

impl Record {
    pub fn of<Map>(cube: &Cube, scan: &Scan<Map>, tail: TailSettings) -> Result<Self> {
        let wavelengths = cube.resolved_options().wavelengths;
        let record = Self {
            sunsift_version: crate::VERSION.to_owned(),
            input: String::new(),
            inputs: Vec::new(),
            fingerprint: String::new(),
            stamp: scan.stamp.clone(),
            cube: Reading::of(cube),
            settings: Settings {
                open: OpenOptions { wavelengths, ..cube.options.clone() },
                scan: StoredSettings::of(&scan.settings, scan.model.method()),
                tail,
            },
            seed: scan.settings.model.seed(),
            model: scan.model.density.describe(),
            logp: scan.model.meaning(),
            logp_checksum: None,
            table_checksums: BTreeMap::new(),
            notes: scan.notes.clone(),
            loss: scan.losses.clone(),
            seconds: scan.seconds,
            device: scan.device.clone(),
        };
        record.with_files_of(cube)
    }

    /// With the input where this cube is.
    pub fn with_files_of(self, cube: &Cube) -> Result<Self> {
        let file = |path: &PathBuf| {
            Ok(InputFile { path: absolute(path)?, bytes: path.metadata().at(path)?.len() })
        };
        Ok(Self {
            input: absolute(&cube.path)?,
            inputs: cube.files.iter().map(file).collect::<Result<_>>()?,
            fingerprint: fingerprint(cube)?,
            ..self
        })
    }

    /// Saying what the scan itself says: format 1 gave a loaded model's method
    /// and features wrongly.
    pub fn brought_up_to(mut self, scan: &Scan, tail: TailSettings) -> Self {
        self.settings.scan = StoredSettings::of(&scan.settings, scan.model.method());
        self.settings.tail = tail;
        let (logp, logp_checksum) = (scan.model.meaning(), Some(scan.map.checksum.clone()));
        Self { logp, logp_checksum, ..self }
    }

    pub fn scan<Map>(&self, cube: &Cube, model: Model, map: Map) -> Scan<Map> {
        let scan = Scan {
            settings: self.settings.scan(),
            model,
            map,
            losses: self.loss.clone(),
            seconds: self.seconds,
            device: self.device.clone(),
            notes: self.notes.clone(),
            stamp: self.stamp.clone(),
            shortlists: Default::default(),
        };
        scan.settled(cube)
    }

    /// What the shards of one scan have in common, wherever each found its files.
    pub fn made_with(&self) -> Vec<(&'static str, String)> {
        let checksum = self.stamp.as_ref().map(|stamp| &stamp.checksum);
        let Reading { options, extent, wavelengths_angstrom, sky, motion, .. } = &self.cube;
        let options = OpenOptions { wavelengths: None, ..options.clone() };
        let reading = json!([options, extent, wavelengths_angstrom, sky, motion]);
        vec![
            ("version of Sunsift", self.sunsift_version.clone()),
            ("input", json!([self.fingerprint, checksum]).to_string()),
            ("axes, wavelengths or scale", reading.to_string()),
            ("views or part of the map", json!(self.settings.scan.searched()).to_string()),
            ("device", self.device.clone()),
            ("tail or families", json!(self.settings.tail).to_string()),
        ]
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(RECORD);
        if !path.is_file() {
            let (cause, remedy) = match folder.join(WORKSPACE).exists() {
                true => ("it holds only part of a scan.", Remedy::FinishScan),
                false => ("this is not a run folder.", Remedy::Scan),
            };
            return Err(Error::file(folder, cause).with(remedy));
        }
        let mut record: Self = FORMAT.read(&path)?;
        record.cube.migrate();
        Ok(record)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let path = folder.join(RECORD);
        fs::write(&path, FORMAT.text(self)?).at(path)
    }

    pub fn input(&self) -> &Path {
        Path::new(&self.input)
    }

    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.inputs.iter().map(|file| Path::new(&file.path))
    }

    /// The part of the record that a repeated scan repeats, with no folder's name in it.
    pub fn provenance(&self) -> Value {
        let name = |path: &str| paths::name(Path::new(path));
        let file = |file: &InputFile| json!({"path": name(&file.path), "bytes": file.bytes});
        let mut settings = json!(self.settings);
        for key in ["/model", "/open/wavelengths"] {
            // Wavelengths may be an array's name instead.
            if let Some(Value::String(path)) = settings.pointer_mut(key)
                && paths::is_whole(Path::new(path))
            {
                *path = name(path);
            }
        }
        for key in ["/area/mask", "/train_on/mask"] {
            let mask = settings.pointer_mut(key).and_then(Value::as_object_mut);
            mask.into_iter().for_each(|mask| mask.retain(|key, _| key == "name"));
        }
        json!({
            "sunsift_version": self.sunsift_version,
            "input": self.inputs.first().map(|first| name(&first.path)),
            "inputs": Vec::from_iter(self.inputs.iter().map(file)),
            "reading": self.cube.account(),
            "settings": settings,
            "seed": self.seed,
            "model": self.model,
        })
    }
}
