//! What a scan is asked to do.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::density::{Device, FitSettings, Method, Preset};
use crate::features::Selection;
use crate::job::Memory;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScanSettings {
    pub selection: Selection,
    pub model: ModelSource,
    pub memory: Memory,
    pub device: Device,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ModelSource {
    Train(FitSettings),
    /// The seed draws the sample that standardises an Inspectorch model.
    Load {
        path: PathBuf,
        seed: u64,
    },
}

impl Default for ModelSource {
    fn default() -> Self {
        Self::Train(FitSettings::default())
    }
}

impl ModelSource {
    pub fn seed(&self) -> u64 {
        match self {
            Self::Train(FitSettings { seed, .. }) | Self::Load { seed, .. } => *seed,
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let Self::Load { path, .. } = self { Some(path) } else { None }
    }

    /// Only a flow that is trained here has a preset, epochs and members.
    pub fn flow_training(&self) -> Option<FitSettings> {
        if let Self::Train(fit) = self {
            Some(*fit).filter(|fit| fit.method.is_flow())
        } else {
            None
        }
    }
}

/// The settings in `run.json`. What had no part in the scan is null.
#[derive(Clone, Serialize, Deserialize)]
pub struct StoredSettings {
    #[serde(flatten)]
    selection: Selection,
    method: Method,
    preset: Option<Preset>,
    epochs: Option<u32>,
    members: Option<u32>,
    seed: u64,
    model: Option<PathBuf>,
    #[serde(default = "unstated_memory")]
    memory: Memory,
    #[serde(default)]
    device: Device,
}

/// A run that states no limit may have a tail of up to 2²⁸ values.
fn unstated_memory() -> Memory {
    Memory::from_gigabytes(16.0)
}

impl StoredSettings {
    /// `method` is that of the model which was trained or loaded.
    pub fn of(settings: &ScanSettings, method: Method) -> Self {
        let flow = settings.model.flow_training();
        let model = settings.model.path().and_then(|path| std::path::absolute(path).ok());
        Self {
            selection: settings.selection.clone(),
            method,
            preset: flow.map(|fit| fit.preset),
            epochs: flow.and_then(|fit| fit.epochs),
            members: flow.and_then(|fit| fit.members),
            seed: settings.model.seed(),
            model: model.map(|path| PathBuf::from(&*path.to_string_lossy())),
            memory: settings.memory,
            device: settings.device,
        }
    }

    pub fn restore(&self) -> ScanSettings {
        let Self { selection, method, preset, epochs, members, seed, model, memory, device } =
            self.clone();
        let fit = FitSettings { method, preset: preset.unwrap_or_default(), epochs, members, seed };
        let model = model.map_or(ModelSource::Train(fit), |path| ModelSource::Load { path, seed });
        ScanSettings { selection, model, memory, device }
    }
}
