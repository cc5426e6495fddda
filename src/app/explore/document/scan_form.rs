//! The settings of the next scan.

use std::ops::Range;
use std::path::PathBuf;

use crate::data::{Cube, WavelengthRange};
use crate::density::{Device, FitSettings};
use crate::features::{Area, MIN_SHAPE_VALUES, Mask, Selection};
use crate::job::Memory;
use crate::rare::{ModelSource, ScanSettings, SearchView, has_other_views};
use crate::{Error, Result, files};

#[derive(Clone, Default, PartialEq)]
pub struct ScanForm {
    /// But for what is typed.
    pub selection: Selection,
    pub fit: FitSettings,
    pub memory: Memory,
    pub device: Device,
    pub ranges: String,
    pub periods: String,
    /// The next drag in the spectrum sets the range.
    pub is_picking: bool,
    /// Scores in place of one that is trained.
    pub model: Option<PathBuf>,
    /// Empty for all.
    pub views: Vec<SearchView>,
    /// By [`Purpose`].
    pub parts: [Part; 2],
    /// The next drag on a map marks the part for this.
    pub drawing: Option<Purpose>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Scan,
    Learn,
}

#[derive(Clone, Default, PartialEq)]
pub struct Part {
    pub area: Area,
    /// It is read when the scan starts.
    pub mask: Option<PathBuf>,
}

impl Part {
    pub fn is_all(&self) -> bool {
        *self == Self::default()
    }

    fn area(&self, cube: &Cube) -> Result<Area> {
        let mask = self.mask.as_ref().map(|path| Mask::read(path, cube)).transpose()?;
        Ok(Area { mask: mask.or(self.area.mask.clone()), ..self.area.clone() })
    }
}

impl ScanForm {
    pub fn of(settings: &ScanSettings) -> Self {
        let ranges: Vec<_> = settings.selection.ranges.iter().map(ToString::to_string).collect();
        let has_more = settings.model.flow_training().is_some_and(|fit| has_other_views(&fit))
            && settings.selection.kind().patch == 1;
        Self {
            selection: settings.selection.clone(),
            fit: match settings.model {
                ModelSource::Train(fit) => fit,
                ModelSource::Load { seed, .. } => FitSettings { seed, ..FitSettings::default() },
            },
            memory: settings.memory.min(Memory::default()),
            device: settings.device,
            ranges: ranges.join(" "),
            is_picking: false,
            model: settings.model.path().filter(|path| path.is_file()).map(PathBuf::from),
            // Other features may have more views, so only a choice of the map alone is kept.
            views: settings
                .views
                .iter()
                .copied()
                .filter(|_| settings.views.len() == 1 && has_more)
                .collect(),
            parts: [Some(&settings.area), settings.train_on.as_ref()]
                .map(|area| Part { area: area.cloned().unwrap_or_default(), mask: None }),
            drawing: None,
            periods: settings
                .selection
                .kind()
                .power
                .map(|band| band.to_string())
                .unwrap_or_default(),
        }
    }

    pub fn settings(&self, cube: &Cube) -> Result<ScanSettings> {
        let mut selection = Selection { ranges: self.ranges()?, ..self.selection.clone() };
        if let Some(band) = selection.kind.as_mut().and_then(|kind| kind.power.as_mut()) {
            *band = self.periods.parse().map_err(|advice| unclear(&self.periods, advice))?;
        }
        let ([scanned, learnt], seed) = (&self.parts, self.fit.seed);
        let learns_apart = !learnt.is_all() && self.model.is_none();
        Ok(ScanSettings {
            selection: if self.chooses_samples() { selection } else { Selection::default() },
            model: self
                .model
                .clone()
                .map_or(ModelSource::Train(self.fit), |path| ModelSource::Load { path, seed }),
            views: self.views.clone(),
            area: scanned.area(cube)?,
            train_on: learns_apart.then(|| learnt.area(cube)).transpose()?,
            memory: self.memory,
            device: self.device,
        })
    }

    /// A saved model brings its own features, unless it is Inspectorch's.
    pub fn chooses_samples(&self) -> bool {
        self.model.as_ref().is_none_or(|path| ["pth", "pt"].contains(&&*files::extension(path)))
    }

    /// Of the part that is being drawn.
    pub fn set_rectangle(&mut self, [x, y]: [Range<usize>; 2], is_stare: bool) {
        let Some(purpose) = self.drawing.take() else { return };
        let ([x, y], part) =
            ([x, y].map(|it| Some([it.start, it.end - 1])), &mut self.parts[purpose as usize]);
        let (x, frames) = if is_stare { (Some([0, 0]), x) } else { (x, part.area.frames) };
        *part = Part { area: Area { x, y, mask: None, frames }, mask: None };
    }

    /// Takes `1393-1395` and `1393 to 1395` too. A hyphen that follows no digit is a minus.
    fn ranges(&self) -> Result<Vec<WavelengthRange>> {
        let mut typed = self.ranges.replace(" to ", "..").replace(" - ", "..").replace('–', "..");
        for digit in '0'..='9' {
            typed = typed.replace(&format!("{digit}-"), &format!("{digit}.."));
        }
        let typed = typed.replace(" ..", "..").replace(".. ", "..").replace(", ", " ");
        let ranges = typed.split([' ', ';']).filter(|range| !range.is_empty());
        ranges.map(|range| range.parse().map_err(|advice| unclear(range, advice))).collect()
    }

    /// From the start of the first range to the end of the last.
    pub fn span(&self) -> Option<WavelengthRange> {
        let ends = self.ranges().ok()?.into_iter().map(|range| range.0);
        ends.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).map(WavelengthRange)
    }

    pub fn set_range(&mut self, [a, b]: [f64; 2]) {
        let ends = [a.min(b), a.max(b)].map(|end| (1e3 * end).round() / 1e3);
        self.ranges = WavelengthRange(ends).to_string();
    }

    /// The wavelengths that are chosen, if those are enough to show a line; else all.
    pub fn plotted_range(&self, Cube { wavelengths, .. }: &Cube) -> WavelengthRange {
        let shows_line = |range: &WavelengthRange| {
            wavelengths.values.iter().filter(|&&at| range.contains(at)).count() >= MIN_SHAPE_VALUES
        };
        let chosen = self.span().filter(|_| !self.is_picking);
        chosen.filter(shows_line).unwrap_or(WavelengthRange(wavelengths.span().into()))
    }
}

fn unclear(text: &str, advice: String) -> Error {
    Error::invalid(format!("“{text}” is unclear: {advice}."))
}
