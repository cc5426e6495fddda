//! The settings of the next scan.

use crate::data::{Cube, WavelengthRange};
use crate::density::{Device, FitSettings};
use crate::features::{MIN_SHAPE_VALUES, Selection};
use crate::job::Memory;
use crate::rare::{ModelSource, ScanSettings};
use crate::{Error, Result};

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
}

impl ScanForm {
    pub fn of(settings: &ScanSettings) -> Self {
        let ranges: Vec<_> = settings.selection.ranges.iter().map(ToString::to_string).collect();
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
            periods: settings.selection.kind.power.map(|band| band.to_string()).unwrap_or_default(),
        }
    }

    pub fn settings(&self) -> Result<ScanSettings> {
        let mut selection = Selection { ranges: self.ranges()?, ..self.selection.clone() };
        if let Some(band) = &mut selection.kind.power {
            *band = self.periods.parse().map_err(|advice| unclear(&self.periods, advice))?;
        }
        Ok(ScanSettings {
            selection,
            model: ModelSource::Train(self.fit),
            memory: self.memory,
            device: self.device,
        })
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
