//! What a figure shows, and `figures.json`, which keeps that with a run or a screening.

use std::ops::Range;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::data::{Pixel, WavelengthRange};
use crate::files::Versioned;
use crate::look::MapLook;
use crate::plot::maps::Ranges;
use crate::plot::{Pair, Plot, Source};
use crate::rare::{self, FIGURES_FILE, Listing, QuietArea, Run};
use crate::{Error, Result};

const FORMAT: Versioned = Versioned { name: "list of figures", version: 2, advice: "Delete it." };
/// The most spectra, rows or cells in one figure.
pub const MAX_PANELS: usize = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Intensity, log p, and the pinned or rarest spectra against the quiet Sun
    #[default]
    Overview,
    /// Intensity and log p with contours
    Map,
    /// The pinned or rarest spectra, each against the quiet Sun
    Spectra,
    /// Where each family lies, and its mean profile
    Families,
    /// The distribution of log p, with the threshold
    Histogram,
    /// The lowest and highest log p of each frame
    Timeline,
    /// The loss during training
    Loss,
    /// A row for each event or family, at its own time
    Events,
    /// log p against brightness, a map, row or time; or one measure of the events against another
    #[value(alias = "brightness")]
    #[serde(alias = "brightness")]
    Scatter,
    /// The share of simulated events that the run would have found, by kind, strength and background
    Sensitivity,
    /// The maps of two to four runs, and each one's ranks against the first's
    Compare,
    /// A screened frame with its flagged cells
    Cells,
    /// The distributions of a screened frame's cells, with their bounds
    Ranges,
    /// Each screening method's accuracy as normal frames come to outnumber the anomalous
    Imbalance,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ValueEnum)]
pub enum Width {
    /// One column
    #[value(name = "88", alias = "88mm")]
    #[serde(rename = "88")]
    Column,
    /// With a caption at the side
    #[value(name = "120", alias = "120mm")]
    #[serde(rename = "120")]
    Medium,
    /// Two columns
    #[default]
    #[value(name = "180", alias = "180mm")]
    #[serde(rename = "180")]
    Page,
    /// 254 mm, within 16:9, with larger type
    #[serde(rename = "slide")]
    Slide,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Maps {
    #[default]
    Both,
    Intensity,
    #[value(name = "logp")]
    LogP,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub x: usize,
    pub y: usize,
    /// `None` follows the frame on show.
    pub t: Option<usize>,
    /// Picks its colour.
    pub slot: usize,
}

/// Indices count from 0. `None` leaves a choice to the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FigureSettings {
    pub kind: Kind,
    pub width: Width,
    /// Of a PNG.
    pub dots_per_inch: u32,

    /// The columns and rows that the maps show. Those of a stare have a column for each frame.
    pub x: Option<Range<usize>>,
    pub y: Option<Range<usize>>,
    /// By default that of the first pin or event.
    pub frame: Option<usize>,
    /// By default the run's leading one.
    pub channel: Option<usize>,
    /// By default where the quiet Sun is brightest: the continuum, or the core of an emission line.
    pub wavelength: Option<usize>,
    pub maps: Maps,
    /// The name of the map beside log p; by default the cube's own values.
    pub layer: Option<String>,
    /// Of that map.
    pub intensity: MapLook,
    /// Its look in the window, which holds through a series. Close-ups don't follow it.
    pub held: Option<MapLook>,
    pub log_p: MapLook,
    /// Outlines the rare tail.
    pub contours: bool,
    /// Outlines what is brighter than this many times the quiet Sun.
    pub bright_contour: Option<f32>,
    /// Another instrument's image or series, to show before the maps.
    pub context: Option<PathBuf>,
    pub context_look: MapLook,

    /// With none, the first events stand in.
    pub pins: Vec<Pin>,
    /// Its mean is plotted with the pins.
    pub region: Option<Ranges>,
    /// The corners of a cut.
    pub path: Vec<[usize; 2]>,
    pub plot: Option<Plot>,
    /// By default the wavelengths that were scanned.
    pub wavelength_range: Option<WavelengthRange>,
    /// By default all but emission lines are.
    pub normalised: Option<bool>,
    /// By default the quiet Sun's line centre.
    pub rest_angstrom: Option<f64>,
    /// By default 10 km/s, or more for a wide spectrum; 0 draws none.
    pub marker_km_s: Option<f64>,
    pub quiet_area: QuietArea,

    pub pair: Pair,
    pub listing: Listing,
    /// Only this family's events are shown.
    pub family: Option<usize>,
    /// Shows one event of each family.
    pub by_family: bool,
    /// Adds each event's note to its name.
    pub notes: bool,
    /// How many spectra, event rows or cells, up to [`MAX_PANELS`].
    pub count: Option<usize>,

    /// A screened frame's `file`; by default the worst.
    pub image: Option<String>,
    /// By default the frame's worst cells.
    pub cell: Option<usize>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    figures: Vec<FigureSettings>,
}

impl Default for FigureSettings {
    fn default() -> Self {
        Self {
            kind: Kind::default(),
            width: Width::default(),
            dots_per_inch: 300,
            x: None,
            y: None,
            frame: None,
            channel: None,
            wavelength: None,
            maps: Maps::default(),
            layer: None,
            intensity: MapLook::default(),
            held: None,
            log_p: MapLook::default(),
            contours: true,
            bright_contour: None,
            pins: Vec::new(),
            plot: None,
            wavelength_range: None,
            normalised: None,
            context: None,
            context_look: MapLook::default(),
            region: None,
            path: Vec::new(),
            pair: Pair::default(),
            listing: Listing::default(),
            rest_angstrom: None,
            marker_km_s: None,
            quiet_area: QuietArea::Automatic,
            family: None,
            by_family: false,
            notes: false,
            count: None,
            image: None,
            cell: None,
        }
    }
}

impl FigureSettings {
    pub fn of(kind: Kind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// Those kept in a run or screening folder for a kind, if there are any.
    pub fn kept(folder: &Path, kind: Kind) -> Result<Option<Self>> {
        Ok(read(folder)?.into_iter().find(|settings| settings.kind == kind))
    }

    /// Replaces those kept for this kind.
    pub fn keep(&self, folder: &Path) -> Result<()> {
        rare::rewrite(folder, FIGURES_FILE, || {
            let mut figures = read(folder)?;
            figures.retain(|settings| settings.kind != self.kind);
            figures.push(self.clone());
            FORMAT.text(&Stored { figures })
        })
    }

    /// Less the choices that the run can't follow, as for want of its input.
    pub fn within(mut self, run @ Run { cube, input, excerpt, .. }: &Run) -> Self {
        self.channel.take_if(|channel| *channel >= cube.extent().channels);
        self.wavelength.take_if(|wavelength| *wavelength >= cube.extent().wavelengths);
        self.context.take_if(|path| !path.exists());
        if input.is_at_hand() {
            return self;
        }
        let t = self.frame.unwrap_or(0);
        let image = excerpt.image_near(t);
        if self.maps != Maps::LogP && self.kind != Kind::Spectra {
            self.channel.take_if(|channel| image.is_none_or(|at| at.channel != *channel));
            self.wavelength
                .take_if(|wavelength| image.is_none_or(|at| at.wavelength != *wavelength));
            if self.frame.take_if(|t| image.is_some_and(|at| at.t != *t)).is_some() {
                self.pins.iter_mut().for_each(|pin| pin.t = pin.t.or(Some(t)));
            }
        }
        self.plot.take_if(|plot| matches!(plot, Plot::Spectrogram | Plot::Cut));
        let (plot, source) = (self.plot.unwrap_or(Plot::Spectrum), Source::from(run));
        let pixel = |&Pin { x, y, t: own, .. }: &Pin| Pixel { t: own.unwrap_or(t), y, x };
        self.pins.retain(|pin| plot.can_read(&source, pixel(pin)));
        Self {
            quiet_area: QuietArea::Automatic,
            layer: None,
            region: None,
            path: Vec::new(),
            ..self
        }
    }

    pub(super) fn count_or(&self, default: usize) -> Result<usize> {
        match self.count.unwrap_or(default) {
            count @ 1..=MAX_PANELS => Ok(count),
            count => Err(Error::invalid(format!("the count is 1 to {MAX_PANELS}, not {count}."))),
        }
    }
}

fn read(folder: &Path) -> Result<Vec<FigureSettings>> {
    let stored = FORMAT.read_if_any::<Stored>(&folder.join(FIGURES_FILE))?;
    Ok(stored.map(|stored| stored.figures).unwrap_or_default())
}

impl Kind {
    /// Whether it can be written as numbered frames, or as a film.
    pub fn changes_by_frame(self) -> bool {
        matches!(self, Self::Overview | Self::Map | Self::Spectra | Self::Timeline)
    }

    pub fn is_of_screening(self) -> bool {
        matches!(self, Self::Cells | Self::Ranges | Self::Imbalance)
    }
}

impl Width {
    pub fn millimetres(self) -> f64 {
        match self {
            Self::Column => 88.0,
            Self::Medium => 120.0,
            Self::Page => 180.0,
            Self::Slide => 254.0,
        }
    }

    /// Whether three panels fit side by side.
    pub(super) fn is_wide(self) -> bool {
        matches!(self, Self::Page | Self::Slide)
    }

    /// How many small plots fit side by side.
    pub(super) fn plots_across(self) -> usize {
        if self == Self::Column { 1 } else { 2 }
    }
}
