//! What maps and plots are made from.

use std::sync::Arc;

use crate::data::{Cube, WavelengthRange};
use crate::features::Features;
use crate::job::Progress;
use crate::physics::Line;
use crate::rare::{Excerpt, QuietArea, QuietSun, Run};
use crate::{Error, Result};

/// A cube and, once it has been scanned, its run.
#[derive(Clone)]
pub struct Source {
    pub cube: Arc<Cube>,
    /// Empty until there is a run.
    pub excerpt: Arc<Excerpt>,
    pub run: Option<Run>,
    /// The one that is measured, once it has been found.
    pub line: Option<Arc<Line>>,
}

impl From<Arc<Cube>> for Source {
    fn from(cube: Arc<Cube>) -> Self {
        Self { cube, excerpt: Arc::default(), run: None, line: None }
    }
}

impl From<&Run> for Source {
    fn from(run: &Run) -> Self {
        Self {
            cube: run.cube.clone(),
            excerpt: run.excerpt.clone(),
            run: Some(run.clone()),
            line: None,
        }
    }
}

impl Source {
    pub fn require_run(&self) -> Result<&Run> {
        self.run.as_ref().ok_or_else(|| Error::invalid("this needs a scan."))
    }

    pub fn has_input(&self) -> bool {
        self.run.as_ref().is_none_or(|run| run.input.is_at_hand())
    }

    /// A run of an early release has no images or spectra without its input, and no quiet Sun.
    pub fn has_values(&self) -> bool {
        self.has_input() || self.excerpt.image_near(0).is_some()
    }

    /// What spectra are normalised by: the scanned features or, before a scan, the first channel.
    pub fn sizing(&self) -> Features {
        match &self.run {
            Some(run) => run.scan.model.features.sizing(&self.cube),
            None => Features::whole_spectra(&self.cube, 0..1),
        }
    }

    /// The quiet Sun that stands for the whole observation.
    pub fn reference(&self, area: &QuietArea, progress: &Progress) -> Result<Arc<QuietSun>> {
        match &self.run {
            Some(run) => run.reference(area, progress),
            None => {
                QuietSun::of_observation(&self.cube, area, &self.sizing(), progress).map(Arc::new)
            }
        }
    }

    /// Where they are not given, the range and the rest wavelength are the run's.
    pub fn find_line(
        &self,
        reference: &QuietSun,
        channel: usize,
        range: Option<WavelengthRange>,
        rest_angstrom: Option<f64>,
    ) -> Option<Arc<Line>> {
        let run = self.run.as_ref();
        let range = range.or_else(|| run?.scan.model.features.range(&self.cube));
        let rest = rest_angstrom.or_else(|| run?.tail.settings.rest_angstrom);
        Line::find(&self.cube, (reference.raw.profile.view(), channel), range, rest).map(Arc::new)
    }

    /// What a channel's values are, without their unit.
    pub fn quantity(&self, channel: usize) -> String {
        let cube = &self.cube;
        match cube.channel_name(channel).replace(' ', "\u{a0}") {
            name if cube.has_stokes() => format!("Stokes\u{a0}{name}"),
            _ if cube.extent().channels == 1 && cube.channel_names.is_empty() => {
                "Intensity".to_owned()
            }
            name if cube.channel_names.is_empty() => format!("Channel\u{a0}{name}"),
            name => format!("Intensity, {name}"),
        }
    }

    /// When a frame was taken; empty unless the cube is a series.
    pub fn time_text(&self, t: usize) -> String {
        match self.cube.frame_utc(t) {
            _ if self.cube.extent().frames == 1 => String::new(),
            Some(utc) => utc.strftime("%H:%M:%S\u{a0}UT").to_string(),
            None => format!("frame\u{a0}{t}"),
        }
    }
}

/// An axis's label.
pub fn with_unit(quantity: String, unit: Option<&str>) -> String {
    quantity + &unit.map(|unit| format!(" [{unit}]")).unwrap_or_default()
}
