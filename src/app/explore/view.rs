//! How the user is looking at a cube, and `view.json`, which keeps that with a run.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Toggle;
use crate::Result;
use crate::app::image_frame::Viewport;
use crate::data::{Cube, Pixel};
use crate::files::Versioned;
use crate::look::{Display, MAX_PINS};
use crate::rare::{self, Excerpt, ImageAt, QuietArea, VIEW_FILE};

const FORMAT: Versioned = Versioned { name: "view", version: 1, advice: "Delete it." };

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub plane: ImageAt,
    pub viewport: Viewport,
    /// For Stokes I or a channel; for Q, U and V; and for log p.
    pub displays: [Display; 3],
    pub switches: Vec<Toggle>,
    pub pins: Vec<Pin>,
    pub list: List,
    pub pixel_plot: PixelPlot,
    pub quiet_area: QuietArea,
    pub velocity: VelocityAxis,
    /// The intensity contour, in units of the quiet Sun.
    pub bright_multiple: f32,
    /// Whether the plot of brightness or, in Compare, of ranks stands in for the histogram.
    #[serde(default)]
    pub shows_scatter: bool,
    /// The runs that this one is checked against. A relative path is within its folder.
    #[serde(default)]
    pub checks: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub pixel: Pixel,
    /// Picks its colour, which it keeps when other pins go.
    pub slot: usize,
    /// The next event takes over this pin, so that stepping through events doesn't pile them up.
    pub marks_event: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Events,
    Families,
    Similar,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PixelPlot {
    Spectrum,
    LightCurve,
    WavelengthTime,
    Explanation,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct VelocityAxis {
    /// `None` takes the quiet Sun's line centre.
    pub rest_angstrom: Option<f64>,
    /// `None` suits it to the width of the spectrum.
    pub marker_km_s: Option<f64>,
}

impl View {
    /// Starts on the brightest wavelength, the continuum or an emission line's core, and stretches an
    /// image whose few bright pixels would leave the rest black.
    pub fn suited_to(cube: &Cube, excerpt: &Excerpt) -> Self {
        let extent = cube.extent();
        let brightest = crate::features::brightest_wavelength(cube).ok();
        let brightest = brightest.map(|wavelength| ImageAt { wavelength, ..ImageAt::default() });
        let plane = brightest.or(excerpt.image_near(0)).unwrap_or_default();
        let mut displays = Display::DEFAULTS;
        if let Ok(image) = excerpt.image(cube, plane) {
            let levels = crate::look::levels(&image);
            displays[Display::INTENSITY] = Display::for_intensity(&levels);
        }
        Self {
            plane,
            viewport: Viewport::default(),
            displays,
            switches: vec![Toggle::Contours, Toggle::Normalised],
            pins: Vec::new(),
            list: List::Events,
            pixel_plot: match (extent.wavelengths, extent.frames) {
                (2.., _) => PixelPlot::Spectrum,
                (_, 2..) => PixelPlot::LightCurve,
                _ => PixelPlot::Explanation,
            },
            quiet_area: QuietArea::Automatic,
            velocity: VelocityAxis { rest_angstrom: None, marker_km_s: None },
            bright_multiple: 2.0,
            shows_scatter: false,
            checks: Vec::new(),
        }
    }

    /// That of a run folder. One left by a run of other wavelengths or channels is passed over.
    pub fn read(folder: &Path, cube: &Cube) -> Result<Option<Self>> {
        Ok(FORMAT.read_if_any::<Self>(&folder.join(VIEW_FILE))?.filter(|view| view.fits(cube)))
    }

    fn fits(&self, cube: &Cube) -> bool {
        let (extent, ImageAt { t, channel, wavelength }) = (cube.extent(), self.plane);
        let is_inside = |pin: &Pin| {
            pin.pixel.t == t && pin.pixel.y < extent.height && pin.pixel.x < extent.width
        };
        t < extent.frames
            && channel < extent.channels
            && wavelength < extent.wavelengths
            && self.pins.len() <= MAX_PINS
            && self.pins.iter().all(is_inside)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let mut at_rest = self.clone();
        at_rest
            .switches
            .retain(|on| ![Toggle::Playing, Toggle::Blink, Toggle::DrawingQuietSun].contains(on));
        rare::rewrite(folder, VIEW_FILE, || FORMAT.text(&at_rest))
    }
}
