//! What a scan is asked to do.

use std::path::{Path, PathBuf};

use super::SearchView;
use crate::data::Cube;
use crate::density::{Device, FitSettings};
use crate::features::{Area, Features, Selection};
use crate::job::Memory;
use crate::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ScanSettings {
    pub selection: Selection,
    pub model: ModelSource,
    /// Those that feed the list of events; none means all that the model has.
    pub views: Vec<SearchView>,
    /// The part that is scanned.
    pub area: Area,
    /// The part that is learnt from, if that is another.
    pub train_on: Option<Area>,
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

impl ScanSettings {
    /// Says what kind of sample a model is trained on, where that was left open.
    pub(crate) fn with_usual_kind(mut self, cube: &Cube) -> Self {
        match &self.model {
            ModelSource::Train(fit) if fit.is_as_in_paper() => {
                self.selection.kind = Some(self.selection.kind())
            }
            ModelSource::Train(_) => self.selection = self.selection.with_usual_kind(cube),
            ModelSource::Load { .. } => {}
        }
        self
    }

    /// Fails if a part that is named doesn't suit the map.
    pub(super) fn check_areas(&self, cube: &Cube, features: &Features) -> Result<()> {
        for (area, purpose) in [(Some(&self.area), "scan"), (self.train_on.as_ref(), "learn from")]
        {
            let Some(area) = area else { continue };
            if features.power.is_some() && area.frames.is_some() {
                return Err(Error::invalid(
                    "a power spectrum takes all frames, so none can be chosen.",
                ));
            }
            area.check(features.extent(cube), purpose)?;
            if !area.has_pixel_in(features.inside_border(cube)) {
                return Err(Error::invalid(format!(
                    "the part to {purpose} lies on the border, where no patch or window is whole."
                )));
            }
        }
        Ok(())
    }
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
