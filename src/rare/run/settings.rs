//! A scan's settings, as `run.json` holds them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::paths;
use crate::density::{Device, FitSettings, Method, Preset};
use crate::features::{Area, Selection};
use crate::job::Memory;
use crate::rare::scan::{ModelSource, ScanSettings, SearchView};

/// What had no part in the scan is null.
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
    #[serde(default = "only_pixels")]
    views: Vec<SearchView>,
    #[serde(default)]
    area: Area,
    train_on: Option<Area>,
    #[serde(default = "unstated_memory")]
    memory: Memory,
    #[serde(default)]
    device: Device,
}

fn only_pixels() -> Vec<SearchView> {
    vec![SearchView::Pixel]
}

/// A run that states no limit may have a tail of up to 2²⁸ values.
fn unstated_memory() -> Memory {
    Memory::from_gigabytes(16.0)
}

impl StoredSettings {
    /// `method` is that of the model which was trained or loaded.
    pub fn of(settings: &ScanSettings, method: Method) -> Self {
        let flow = settings.model.flow_training();
        let model = settings.model.path().and_then(|path| match paths::is_whole(path) {
            true => Some(path.to_owned()),
            false => std::path::absolute(path).ok(),
        });
        Self {
            selection: settings.selection.clone(),
            method,
            preset: flow.map(|fit| fit.preset),
            epochs: flow.and_then(|fit| fit.epochs),
            members: flow.and_then(|fit| fit.members),
            seed: settings.model.seed(),
            model: model.map(|path| PathBuf::from(&*path.to_string_lossy())),
            views: settings.views.clone(),
            area: settings.area.clone(),
            train_on: settings.train_on.clone(),
            memory: settings.memory,
            device: settings.device,
        }
    }

    /// How and where it searched.
    pub fn searched(&self) -> (&[SearchView], &Area) {
        (&self.views, &self.area)
    }

    pub fn restore(&self) -> ScanSettings {
        let Self {
            selection,
            method,
            preset,
            epochs,
            members,
            seed,
            model,
            views,
            area,
            train_on,
            memory,
            device,
        } = self.clone();
        let fit = FitSettings { method, preset: preset.unwrap_or_default(), epochs, members, seed };
        let model = model.map_or(ModelSource::Train(fit), |path| ModelSource::Load { path, seed });
        ScanSettings { selection, model, views, area, train_on, memory, device }
    }
}
