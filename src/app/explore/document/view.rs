//! How the user is looking at a cube, and `view.json`, which keeps that with a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::app::kit::image_frame::Viewport;
use crate::data::{Cube, Extent, Pixel};
use crate::files::Versioned;
use crate::look::{MAX_PINS, MapLook};
use crate::plot::maps::MapLayer;
use crate::plot::{Plot, Scene, Source, VelocityAxis};
use crate::rare::{self, ImageAt, QuietArea, Run, VIEW_FILE};

const FORMAT: Versioned = Versioned { name: "view", version: 2, advice: "Delete it." };

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub plane: ImageAt,
    pub viewport: Viewport,
    /// The name of the map beside log p; `None` for the default.
    pub layer: Option<String>,
    /// By the maps' names.
    looks: BTreeMap<String, MapLook>,
    switches: Vec<Toggle>,
    pub pins: Vec<Pin>,
    pub list: List,
    pub pixel_plot: Plot,
    pub map_plot: MapPlot,
    pub quiet_area: QuietArea,
    pub velocity: VelocityAxis,
    /// The intensity contour, in units of the quiet Sun.
    pub bright_multiple: f32,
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
    marks_event: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum List {
    Events,
    Families,
    Similar,
}

/// What is plotted of the whole map.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MapPlot {
    Histogram,
    Timeline,
    /// Against brightness or, in Compare, against the other run.
    Scatter,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Toggle {
    Contours,
    Blink,
    Normalised,
    Playing,
    QuietSun,
    BrightContour,
    /// The next drag on a map marks the quiet Sun.
    DrawingQuietSun,
}

#[derive(Clone)]
pub enum ViewAction {
    SetPlane(ImageAt),
    StepWavelength(isize),
    StepFrame(isize),
    SetViewport(Viewport),
    ShowLayer(Option<String>),
    SetLook(&'static str, MapLook),
    ShowList(List),
    ShowPixelPlot(Plot),
    ShowMapPlot(MapPlot),
    SetVelocityAxis(VelocityAxis),
    SetQuietArea(QuietArea),
    /// These columns and rows were dragged out on a map.
    Draw([std::ops::Range<usize>; 2]),
    SetBrightMultiple(f32),
    Toggle(Toggle),
    /// It is not kept.
    Hover(Option<Pixel>),
    Pin(Pixel),
    Unpin(Pixel),
    UnpinAll,
    MovePin([isize; 2]),
}

impl View {
    /// Starts on the brightest wavelength: the continuum, or an emission line's core.
    pub fn suited_to(Source { cube, excerpt, .. }: &Source) -> Self {
        let brightest = crate::features::brightest_wavelength(cube).ok();
        let brightest = brightest.map(|wavelength| ImageAt { wavelength, ..ImageAt::default() });
        let mut plots = [Plot::Spectrum, Plot::LightCurve].into_iter();
        Self {
            plane: brightest.or(excerpt.image_near(0)).unwrap_or_default(),
            viewport: Viewport::default(),
            layer: None,
            looks: BTreeMap::new(),
            switches: vec![Toggle::Contours, Toggle::Normalised],
            pins: Vec::new(),
            list: List::Events,
            pixel_plot: plots.find(|plot| plot.applies(cube.extent())).unwrap_or(Plot::Sample),
            map_plot: MapPlot::Histogram,
            quiet_area: QuietArea::Automatic,
            velocity: VelocityAxis::default(),
            bright_multiple: 2.0,
            checks: Vec::new(),
        }
    }

    /// That of a run folder. One left by a run of other wavelengths or channels is passed over.
    pub fn read(folder: &Path, cube: &Cube) -> Result<Option<Self>> {
        let path = folder.join(VIEW_FILE);
        let Some(mut stored) = FORMAT.read_if_any::<Value>(&path)? else { return Ok(None) };
        if stored["format_version"] == 1 {
            upgrade_format_1(&mut stored);
        }
        let view =
            Self::deserialize(stored).map_err(|cause| FORMAT.unusable(cause).in_file(&path))?;
        let (extent, ImageAt { t, channel, wavelength }) = (cube.extent(), view.plane);
        let fits = t < extent.frames
            && channel < extent.channels
            && wavelength < extent.wavelengths
            && view.pins.len() <= MAX_PINS
            && view.pins.iter().all(|pin| pin.pixel.t == t && extent.holds(pin.pixel));
        Ok(fits.then_some(view))
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let (mut at_rest, passing) =
            (self.clone(), [Toggle::Playing, Toggle::Blink, Toggle::DrawingQuietSun]);
        at_rest.switches.retain(|on| !passing.contains(on));
        rare::rewrite(folder, VIEW_FILE, || FORMAT.text(&at_rest))
    }

    pub fn is_on(&self, switch: Toggle) -> bool {
        self.switches.contains(&switch)
    }

    pub fn look(&self, layer: &dyn MapLayer) -> MapLook {
        self.looks.get(layer.name()).copied().unwrap_or_default()
    }

    pub fn last_pin(&self) -> Option<Pixel> {
        self.pins.last().map(|pin| pin.pixel)
    }

    /// As far as the view alone decides it.
    pub fn scene(&self, source: Source) -> Scene {
        Scene {
            source,
            at: self.plane,
            range: None,
            normalised: self.is_on(Toggle::Normalised),
            velocity: self.velocity,
            family: None,
            quiet: None,
        }
    }

    pub fn apply(&mut self, action: ViewAction, extent: Extent) {
        let wrapped = |index: usize, step: isize, length: usize| {
            (index as isize + step).rem_euclid(length as isize) as usize
        };
        match action {
            ViewAction::SetPlane(plane) => self.plane = plane,
            ViewAction::StepWavelength(step) => {
                self.plane.wavelength = wrapped(self.plane.wavelength, step, extent.wavelengths)
            }
            ViewAction::StepFrame(step) => {
                self.plane.t = wrapped(self.plane.t, step, extent.frames)
            }
            ViewAction::SetViewport(viewport) => self.viewport = viewport,
            ViewAction::ShowLayer(name) => self.layer = name,
            ViewAction::SetLook(name, look) => self.looks.extend([(name.to_owned(), look)]),
            ViewAction::ShowList(list) => self.list = list,
            ViewAction::ShowPixelPlot(plot) => self.pixel_plot = plot,
            ViewAction::ShowMapPlot(plot) => self.map_plot = plot,
            ViewAction::SetVelocityAxis(axis) => self.velocity = axis,
            ViewAction::SetQuietArea(area) => {
                self.quiet_area = area;
                self.switches.retain(|&on| on != Toggle::DrawingQuietSun && on != Toggle::QuietSun);
                self.switches.push(Toggle::QuietSun);
            }
            ViewAction::Draw([x, y]) => {
                self.apply(ViewAction::SetQuietArea(QuietArea::Rectangle { x, y }), extent)
            }
            ViewAction::SetBrightMultiple(multiple) => self.bright_multiple = multiple,
            ViewAction::Toggle(switch) if self.is_on(switch) => {
                self.switches.retain(|&on| on != switch)
            }
            ViewAction::Toggle(switch) => self.switches.push(switch),
            ViewAction::Hover(_) => {}
            ViewAction::Pin(pixel) => self.pin(pixel, false),
            ViewAction::Unpin(pixel) => self.pins.retain(|pin| pin.pixel != pixel),
            ViewAction::UnpinAll => self.pins.clear(),
            ViewAction::MovePin([right, up]) => {
                if let Some(Pin { pixel, .. }) = self.pins.last_mut() {
                    pixel.x = pixel.x.saturating_add_signed(right).min(extent.width - 1);
                    pixel.y = pixel.y.saturating_add_signed(up).min(extent.height - 1);
                }
            }
        }
        // Pins are places, so they come along to another frame.
        self.pins.iter_mut().for_each(|pin| pin.pixel.t = self.plane.t);
    }

    /// Pins a pixel of a run's map, and brings it into view.
    pub fn visit(&mut self, pixel: Pixel, run: &Run) {
        let extent = run.cube.extent();
        let t = if run.scan.map.extent.frames > 1 { pixel.t } else { self.plane.t };
        self.apply(ViewAction::SetPlane(ImageAt { t, ..self.plane }), extent);
        self.pins.retain(|pin| !pin.marks_event);
        self.pin(Pixel { t, ..pixel }, true);
        self.viewport = self.viewport.centred_on([pixel.x, pixel.y], [extent.width, extent.height]);
    }

    fn pin(&mut self, pixel: Pixel, marks_event: bool) {
        if let Some(index) = self.pins.iter().position(|pin| pin.pixel == pixel) {
            let pin = self.pins.remove(index);
            return self.pins.push(Pin { marks_event: marks_event && pin.marks_event, ..pin });
        }
        if self.pins.len() == MAX_PINS {
            self.pins.remove(0);
        }
        let slot = (0..MAX_PINS).find(|&slot| self.pins.iter().all(|pin| pin.slot != slot));
        self.pins.push(Pin { pixel, slot: slot.unwrap_or(0), marks_event });
    }
}

/// It had three looks by position, and switches for the plot of the map.
fn upgrade_format_1(view: &mut Value) {
    let mut looks = serde_json::Map::new();
    for (index, name) in ["intensity", "polarisation", "logp"].into_iter().enumerate() {
        let mut look = view["displays"][index].as_object().cloned().unwrap_or_default();
        look.extend(look.get("typed_limits").map(|limits| ("limits".to_owned(), limits.clone())));
        looks.insert(name.to_owned(), look.into());
    }
    view["looks"] = looks.into();
    let switches = view["switches"].as_array_mut().map(std::mem::take).unwrap_or_default();
    let (timeline, others): (Vec<_>, Vec<_>) =
        switches.into_iter().partition(|on| on == "timeline");
    view["switches"] = others.into();
    view["map_plot"] = json!(match timeline[..] {
        _ if view["shows_scatter"] == true => MapPlot::Scatter,
        [] => MapPlot::Histogram,
        _ => MapPlot::Timeline,
    });
    if view["pixel_plot"] == "explanation" {
        view["pixel_plot"] = json!(Plot::Sample);
    }
}
