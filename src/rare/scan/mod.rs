//! A scan: the model that it fits or loads, and what it says of its map.

pub(super) mod chance;
pub(super) mod checksum;
pub(super) mod fitting;
mod map;
pub(super) mod map_file;
mod model;
pub(super) mod pass;
pub(super) mod probes;
pub(super) mod ranking;
pub(super) mod scoring;
mod settings;
pub(super) mod shortlists;
mod suiting;
mod views;

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

pub use self::chance::BEYOND_CHANCE;
use self::chance::{Odds, Scale};
use self::checksum::Stamp;
use self::fitting::Fitted;
pub use self::fitting::has_other_views;
pub use self::map::LogPMap;
use self::map_file::MapFile;
pub use self::model::Model;
pub use self::scoring::Filling;
pub use self::settings::{ModelSource, ScanSettings};
use self::shortlists::{DEPTH, List, Shortlists};
pub use self::views::SearchView;
use crate::data::Cube;
use crate::density::Scorer;
use crate::features::{Reader, Selection};
use crate::job::{Job, LossPoint, Progress};
use crate::look::counted;
use crate::{Error, Result};

/// Wall time of each step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Seconds {
    pub read: f64,
    pub train: f64,
    pub score: f64,
}

/// Until it is finished, its map is only a file.
pub struct Scan<Map = LogPMap> {
    pub settings: ScanSettings,
    pub model: Model,
    pub map: Map,
    pub losses: Vec<LossPoint>,
    pub seconds: Seconds,
    /// The [`Scorer::name`] of what scored every pixel of the map.
    pub device: String,
    /// What was set aside, as sentences.
    pub notes: Vec<String>,
    /// Of the input as it was scanned. Runs of release 0.1 have none.
    pub(super) stamp: Option<Stamp>,
    /// A run that was opened has these in its tail instead.
    pub(super) shortlists: Arc<Shortlists>,
}

impl<Map> Scan<Map> {
    pub(super) fn with_map<Other>(self, map: Other) -> Scan<Other> {
        let Self { settings, model, losses, seconds, device, notes, stamp, shortlists, .. } = self;
        Scan { settings, model, map, losses, seconds, device, notes, stamp, shortlists }
    }

    /// Has its settings say what was done: a saved model brings its own features, and any model its views.
    pub(super) fn settled(mut self, cube: &Cube) -> Self {
        let Self { settings, model, .. } = &mut self;
        if settings.model.path().is_some() && settings.selection == Selection::default() {
            settings.selection = Selection::of(&model.features, cube);
        }
        settings.selection.kind =
            settings.selection.kind.or(Selection::of(&model.features, cube).kind);
        let asked = std::mem::replace(&mut settings.views, model.others.views());
        settings.views.retain(|view| asked.is_empty() || asked.contains(view));
        self
    }

    /// What its scores are called.
    pub fn score_name(&self) -> &'static str {
        self.model.method().score_name()
    }

    pub fn reader<'a>(&'a self, cube: &'a Cube) -> Reader<'a> {
        let Model { features, cleaning, adaptation, .. } = &self.model;
        let reader = Reader::new(cube, features, self.settings.memory).within(&self.settings.area);
        reader.cleaned(cleaning.as_ref()).adapted(adaptation.as_ref())
    }

    /// Whether it is known that nothing has written to the cube's files since the scan began.
    pub(super) fn has_untouched_input(&self, cube: &Cube) -> Result<bool> {
        self.stamp.as_ref().map_or(Ok(false), |stamp| stamp.is_current(&cube.files))
    }
}

impl Scan {
    /// For a view whose scores have this scale.
    pub(super) fn odds(&self, view: SearchView, scale: Scale) -> Odds {
        Odds::new(view, scale, self.map.scored(), self.settings.views.len())
    }

    /// That of the log p map.
    pub(super) fn scale(&self) -> Scale {
        Scale::of(|share| self.map.quantile(share))
    }
}

impl Scan<()> {
    /// Trains the model, or loads it.
    pub(super) fn begin(cube: &Cube, settings: &ScanSettings, progress: &Progress) -> Result<Self> {
        // The disk is idle while a model trains.
        let files = cube.files.clone();
        let stamping = Job::spawn(move |progress| Stamp::take(&files, progress));
        let (started, settings) = (Instant::now(), settings.clone().with_usual_kind(cube));
        let Fitted { model, notes, train_seconds: train } = match settings.model.clone() {
            ModelSource::Train(fit) => {
                if !has_other_views(&fit) {
                    check_views(&settings.views, &[SearchView::Pixel])?;
                }
                fitting::train(cube, &settings, &fit, progress)?
            }
            ModelSource::Load { .. } if settings.train_on.is_some() => {
                return Err(Error::invalid(
                    "a saved model learns nothing, so it needs no part to learn from.",
                ));
            }
            ModelSource::Load { path, .. } if Model::is_pytorch(&path)? => {
                fitting::from_inspectorch(cube, &settings, &path, progress)?
            }
            ModelSource::Load { path, .. } => suiting::load(cube, &settings, &path, progress)?,
        };
        check_views(&settings.views, &model.others.views())?;
        let stamp = loop {
            progress.check()?;
            if let Some(stamp) = stamping.wait(Duration::from_millis(50)) {
                break Some(stamp?);
            }
        };
        let seconds = Seconds { read: started.elapsed().as_secs_f64() - train, train, score: 0.0 };
        let (losses, device, shortlists) =
            (progress.losses(), Scorer::default().name(), Arc::default());
        Ok(Self { settings, model, map: (), losses, seconds, device, notes, stamp, shortlists }
            .settled(cube))
    }
}

fn check_views(asked: &[SearchView], known: &[SearchView]) -> Result<()> {
    let Some(lacking) = asked.iter().find(|view| !known.contains(view)) else { return Ok(()) };
    Err(Error::invalid(format!(
        "this model has no view `{}`, but {}. The others need a flow of the default preset; smoothing \
         needs samples that are no patches, and the bulk more than 4 features.",
        lacking.name(),
        SearchView::list(known, ", ")
    )))
}

impl Scan<Arc<MapFile>> {
    /// Once every pixel is scored.
    pub(super) fn finish(mut self, cube: &Cube, progress: &Progress) -> Result<Scan> {
        let map = LogPMap::of(self.model.features.extent(cube), Arc::clone(&self.map), progress)?;
        let hit = self.shortlists.get(&List::Hits).filter(|hits| !hits.lowest.is_empty());
        self.notes.extend(hit.map(|hits| {
            let over = if hits.lowest.len() >= DEPTH { "over " } else { "" };
            format!("Particle hits are taken out of {over}{}.", counted(hits.lowest.len(), "pixel"))
        }));
        if !self.settings.area.is_all() {
            self.notes.push(format!("Only {} was scanned.", self.settings.area.text()));
            return Ok(self.with_map(map));
        }
        let border = map.extent.pixels() - self.model.features.inside_border(cube).count();
        self.notes.extend((border > 0).then(|| {
            format!("{border} pixels on the border have no whole sample and were not scored.")
        }));
        let lack = if self.model.cleaning.is_some() {
            "too many missing values"
        } else {
            "missing values"
        };
        self.notes.extend(match (map.extent.pixels() - border).saturating_sub(map.scored()) {
            0 => None,
            1 => Some(format!("1 pixel has {lack} and was not scored.")),
            count => Some(format!("{count} pixels have {lack} and were not scored.")),
        });
        Ok(self.with_map(map))
    }
}
