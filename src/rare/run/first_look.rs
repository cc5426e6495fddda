//! A Gaussian's map and events, for a window to show while the flows train.

use super::{Replace, Workspace};
use crate::data::{Cube, Pixel};
use crate::density::{FitSettings, Method};
use crate::job::{Progress, Shard};
use crate::rare::scan::{Filling, LogPMap, ModelSource, ScanSettings};
use crate::rare::tail::{Tail, TailSettings};
use crate::{Result, files};

/// A larger cube takes longer to read again than the flows take to train.
const MOST_VALUES: usize = 1 << 25;

pub struct FirstLook {
    pub map: LogPMap,
    /// Each event's peak and number of pixels, rarest first.
    pub events: Vec<(Pixel, usize)>,
}

impl FirstLook {
    /// `None` where these settings give their own answer about as soon.
    pub fn of(cube: &Cube, settings: &ScanSettings, progress: &Progress) -> Result<Option<Self>> {
        let is_slow = |_: &FitSettings| cube.extent().values() <= MOST_VALUES;
        let Some(FitSettings { seed, .. }) = settings.model.flow_training().filter(is_slow) else {
            return Ok(None);
        };
        let model = ModelSource::Train(FitSettings {
            method: Method::Gaussian,
            seed,
            ..FitSettings::default()
        });
        let settings = ScanSettings { model, views: Vec::new(), ..settings.clone() };
        let (scratch, tail) = (files::scratch_in(&std::env::temp_dir())?, TailSettings::default());
        let workspace = Workspace::claim(
            &scratch.path().join("run"),
            cube,
            Shard::WHOLE,
            Replace::Nothing,
            progress,
        )?;
        let scan = workspace
            .score(cube, &settings, tail, &Filling::default(), progress)?
            .finish(cube, progress)?;
        let events = Tail::cut(cube, &scan, tail, None, progress)?.events;
        Ok(Some(Self {
            map: scan.map,
            events: events.iter().map(|it| (it.peak.pixel, it.pixels)).collect(),
        }))
    }
}
