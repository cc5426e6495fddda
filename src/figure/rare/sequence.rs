//! One figure for each frame of a series or, for a single frame, for each wavelength.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::choices::{Choices, Stage};
use super::maps;
use crate::figure::output::check_figure_at;
use crate::figure::{Figure, FigureSettings, Kind, Maps, Pin, check_name, draw};
use crate::job::Progress;
use crate::plot::Pick;
use crate::rare::Run;
use crate::{Error, Result};

/// All have the same size and marked places, and those of a series the same colours.
pub struct Sequence<'a> {
    /// Frames, or indices of wavelengths.
    pub steps: Range<usize>,
    stage: Stage<'a>,
    steady: FigureSettings,
    height_pt: Option<f64>,
}

/// The numbered name of frame `t` of `frame_count`: `name.png` gives `name_0007.png`.
pub fn frame_path(path: &Path, t: usize, frame_count: usize) -> PathBuf {
    let [stem, ending] = [path.file_stem(), path.extension()].map(Option::unwrap_or_default);
    let digits = frame_count.saturating_sub(1).to_string().len().max(4);
    path.with_file_name(format!("{}_{t:0digits$}.{}", stem.display(), ending.display()))
}

impl<'a> Sequence<'a> {
    pub fn length(run: &Run) -> usize {
        let extent = run.cube.extent();
        if extent.frames > 1 { extent.frames } else { extent.wavelengths }
    }

    /// By default it has all the steps.
    pub fn new(
        run: &'a Run,
        settings: &FigureSettings,
        steps: Option<Range<usize>>,
        progress: &Progress,
    ) -> Result<Self> {
        let (count, is_series) = (Self::length(run), run.cube.extent().frames > 1);
        let steps = steps.unwrap_or(0..count);
        if count < 2 {
            return Err(Error::invalid(
                "numbered frames and films need a time series, or spectra.",
            ));
        } else if steps.is_empty() || steps.end > count {
            return Err(Error::invalid(format!("its frames are 0 to {}.", count - 1)));
        } else if !settings.kind.changes_by_frame() {
            return Err(Error::invalid(
                "only overview, map, spectra and timeline change by frame.",
            ));
        } else if !is_series && (settings.kind == Kind::Spectra || settings.layer.is_some()) {
            return Err(Error::invalid(
                "it has one frame, and only its image changes by wavelength.",
            ));
        }
        if !run.input.is_at_hand() && settings.kind != Kind::Timeline && settings.maps != Maps::LogP
        {
            run.require_input()?;
        }
        let stage = Stage::new(run, settings, progress)?;
        let chosen = Choices::new(&stage, settings, settings.count_or(2)?, progress)?;
        let mut steady =
            FigureSettings { wavelength: Some(chosen.scene.at.wavelength), ..settings.clone() };
        if is_series {
            maps::steady_looks(&chosen, &mut steady)?;
        }
        let follow = |(slot, pick): (usize, &Pick)| {
            let slot = settings.pins.get(slot).map_or(slot, |pin| pin.slot);
            Pin { x: pick.pixel.x, y: pick.pixel.y, t: None, slot }
        };
        if settings.kind != Kind::Map || !settings.pins.is_empty() {
            let pixels = chosen.picks.iter().filter(|pick| pick.drawn.is_none());
            steady.pins = pixels.enumerate().map(follow).collect();
        }
        let mut sequence = Self { steps, stage, steady, height_pt: None };
        sequence.height_pt =
            Some(draw::Page::of(&sequence.figure(sequence.steps.start)?).height_pt);
        Ok(sequence)
    }

    pub fn figure(&self, step: usize) -> Result<Figure> {
        let settings = match self.stage.run.cube.extent().frames {
            1 => FigureSettings { wavelength: Some(step), ..self.steady.clone() },
            _ => FigureSettings { frame: Some(step), ..self.steady.clone() },
        };
        let figure = Figure::on_stage(&self.stage, &settings, &Progress::default())?;
        Ok(Figure { fixed_height_pt: self.height_pt, ..figure })
    }

    /// Writes each at its [`frame_path`], and returns those.
    pub fn write_frames(
        &self,
        (path, overwrite): (&Path, bool),
        progress: &Progress,
    ) -> Result<Vec<PathBuf>> {
        check_name(path)?;
        let (count, inputs) = (Self::length(self.stage.run), self.stage.inputs());
        let paths = Vec::from_iter(self.steps.clone().map(|step| frame_path(path, step, count)));
        paths.iter().try_for_each(|path| check_figure_at(path, &inputs, overwrite))?;
        progress.begin("Drawing frames", paths.len())?;
        for (step, path) in self.steps.clone().zip(&paths) {
            self.figure(step)?.write(path, overwrite)?;
            progress.advance(1)?;
        }
        Ok(paths)
    }
}
