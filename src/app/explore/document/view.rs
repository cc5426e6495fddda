//! How the user is looking at a cube, and `view.json`, which keeps that with a run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Result;
use crate::app::kit::image_frame::Viewport;
use crate::data::{Cube, Pixel, WavelengthRange};
use crate::files::Versioned;
use crate::look::{MAX_PINS, MapLook};
use crate::plot::maps::{Ranges, Sheet};
use crate::plot::{Pair, Plot, Scene, Source, VelocityAxis};
use crate::rare::{self, ImageAt, Listing, Quantity, QuietArea, Run, VIEW_FILE};

const FORMAT: Versioned = Versioned { name: "view", version: 3, advice: "Delete it." };
/// Stands for another instrument's image, where a map's name would.
pub const CONTEXT: &str = "context";

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct View {
    pub plane: ImageAt,
    pub viewport: Viewport,
    /// The name of the map beside log p, or [`CONTEXT`]; `None` for the default.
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
    /// Formats 1 and 2 have none of the rest. `None` suits it to the line.
    pub normalised: Option<bool>,
    /// What the spectrum is zoomed to.
    pub range: Option<WavelengthRange>,
    pub context: Option<PathBuf>,
    pub region: Option<Ranges>,
    #[serde(default)]
    pub path: Vec<[usize; 2]>,
    #[serde(default)]
    pub pair: Pair,
    /// What the list shows of each event.
    #[serde(default)]
    pub column: Quantity,
    #[serde(default)]
    pub listing: Listing,
    /// What the next drag on a map marks.
    #[serde(skip)]
    pub drawing: Option<Drawing>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Drawing {
    QuietSun,
    Region,
    Path,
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
    /// Of the view's pair or, in Compare, against the other run.
    Scatter,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Toggle {
    Contours,
    Blink,
    Playing,
    QuietSun,
    BrightContour,
}

#[derive(Clone)]
pub enum ViewAction {
    SetPlane(ImageAt),
    StepWavelength(isize),
    StepFrame(isize),
    SetViewport(Viewport),
    ShowLayer(Option<String>),
    ShowContext(PathBuf),
    SetLook(&'static str, MapLook),
    ShowList(List),
    ShowPixelPlot(Plot),
    ShowMapPlot(MapPlot),
    SetVelocityAxis(VelocityAxis),
    SetQuietArea(QuietArea),
    SetRange(Option<WavelengthRange>),
    SetPair(Pair),
    SetListing(Quantity, Listing),
    StartDrawing(Drawing),
    /// These columns and rows were dragged out on a map.
    Draw(Ranges),
    SetPath(Vec<[usize; 2]>),
    RemoveRegion,
    SwitchNormalising,
    SetBrightMultiple(f32),
    Toggle(Toggle),
    /// These two are not kept.
    Hover(Option<Pixel>),
    SetVisible(Option<Ranges>),
    Pin(Pixel),
    Unpin(Pixel),
    UnpinAll,
    MovePin([isize; 2]),
}

impl View {
    /// Starts on the brightest wavelength: the continuum, or an emission line's core.
    pub fn suited_to(Source { cube, excerpt, run, .. }: &Source) -> Self {
        let brightest = crate::features::brightest_wavelength(cube).ok();
        let brightest = brightest.map(|wavelength| ImageAt { wavelength, ..ImageAt::default() });
        let rest_angstrom = run.as_ref().and_then(|run| run.tail.settings.rest_angstrom);
        let mut plots = [Plot::Spectrum, Plot::LightCurve].into_iter();
        Self {
            plane: brightest.or(excerpt.image_near(0)).unwrap_or_default(),
            viewport: Viewport::default(),
            layer: None,
            looks: BTreeMap::new(),
            switches: vec![Toggle::Contours],
            pins: Vec::new(),
            list: List::Events,
            pixel_plot: plots.find(|plot| plot.applies(cube)).unwrap_or(Plot::Sample),
            map_plot: MapPlot::Histogram,
            quiet_area: QuietArea::Automatic,
            velocity: VelocityAxis { rest_angstrom, marker_km_s: None },
            bright_multiple: 2.0,
            checks: Vec::new(),
            normalised: None,
            range: None,
            context: None,
            region: None,
            path: Vec::new(),
            pair: Pair::default(),
            column: Quantity::default(),
            listing: Listing::default(),
            drawing: None,
        }
    }

    /// That of a run folder. One left by a run of other wavelengths or channels is passed over.
    pub fn read(folder: &Path, cube: &Cube) -> Result<Option<Self>> {
        let path = folder.join(VIEW_FILE);
        let Some(mut stored) = FORMAT.read_if_any::<Value>(&path)? else { return Ok(None) };
        if stored["format_version"] == 1 {
            upgrade_format_1(&mut stored);
        }
        if stored["format_version"].as_u64() < Some(3) {
            upgrade_format_2(&mut stored);
        }
        let view =
            Self::deserialize(stored).map_err(|cause| FORMAT.unusable(cause).in_file(&path))?;
        let (extent, ImageAt { t, channel, wavelength }) = (cube.extent(), view.plane);
        let size = Sheet::of(cube).size;
        let fits = t < extent.frames
            && channel < extent.channels
            && wavelength < extent.wavelengths
            && view.pins.len() <= MAX_PINS
            && view.pins.iter().all(|pin| extent.holds(pin.pixel))
            && view
                .region
                .iter()
                .flatten()
                .zip(size)
                .all(|(it, length)| it.start < it.end && it.end <= length)
            && view.path.iter().all(|&[x, y]| x < extent.width && y < extent.height);
        Ok(fits.then_some(view))
    }

    /// A run may have come without the files that it was looking at. `usual` stands in for those.
    pub fn with_what_is_at_hand(mut self, usual: &Self, run: &Run) -> Self {
        if self.shown_context().is_some_and(|path| !path.exists()) {
            self.layer = None;
        }
        self.context.take_if(|path| !path.exists());
        let reads_cube = matches!(self.pixel_plot, Plot::Spectrogram | Plot::Cut);
        if reads_cube && !run.input.is_at_hand() {
            self.pixel_plot = usual.pixel_plot;
        }
        self
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        let (mut at_rest, passing) = (self.clone(), [Toggle::Playing, Toggle::Blink]);
        at_rest.context.take_if(|path| path.to_str().is_none());
        at_rest.switches.retain(|on| !passing.contains(on));
        rare::rewrite(folder, VIEW_FILE, || FORMAT.text(&at_rest))
    }

    pub fn is_on(&self, switch: Toggle) -> bool {
        self.switches.contains(&switch)
    }

    pub fn look(&self, name: &str) -> MapLook {
        self.looks.get(name).copied().unwrap_or_default()
    }

    pub fn shown_context(&self) -> Option<&PathBuf> {
        self.context.as_ref().filter(|_| self.layer.as_deref() == Some(CONTEXT))
    }

    pub fn last_pin(&self) -> Option<Pixel> {
        self.pins.last().map(|pin| pin.pixel)
    }

    /// As far as the view alone decides it.
    pub fn scene(&self, source: Source) -> Scene {
        Scene {
            normalised: Scene::normalises(self.normalised, &source),
            source,
            at: self.plane,
            range: None,
            velocity: self.velocity,
            family: None,
            quiet: None,
        }
    }

    pub fn apply(&mut self, action: ViewAction, cube: &Cube) {
        let (extent, sheet, last_pin) = (cube.extent(), Sheet::of(cube), self.last_pin());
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
            ViewAction::ShowContext(path) => {
                (self.context, self.layer) = (Some(path), Some(CONTEXT.to_owned()));
                self.looks.remove(CONTEXT);
            }
            ViewAction::ShowPixelPlot(plot) => {
                self.pixel_plot = plot;
                self.drawing = (plot == Plot::Cut && self.path.is_empty()).then_some(Drawing::Path);
            }
            ViewAction::SetRange(range) => self.range = range,
            ViewAction::SetPair(pair) => self.pair = pair,
            ViewAction::SetListing(column, listing) => {
                (self.column, self.listing) = (column, listing)
            }
            ViewAction::StartDrawing(drawing) => self.drawing = Some(drawing),
            ViewAction::SetPath(path) => (self.path, self.drawing) = (path, None),
            ViewAction::RemoveRegion => self.region = None,
            ViewAction::ShowMapPlot(plot) => self.map_plot = plot,
            ViewAction::SetVelocityAxis(axis) => self.velocity = axis,
            ViewAction::SetQuietArea(area) => {
                self.quiet_area = area;
                self.switches.retain(|&on| on != Toggle::QuietSun);
                self.switches.push(Toggle::QuietSun);
            }
            ViewAction::Draw(ranges) => match self.drawing.take() {
                Some(Drawing::QuietSun) => {
                    let [_, y, x] = sheet.tile(&ranges, 0).ranges();
                    self.apply(ViewAction::SetQuietArea(QuietArea::Rectangle { x, y }), cube)
                }
                _ => self.region = Some(ranges),
            },
            ViewAction::SetBrightMultiple(multiple) => self.bright_multiple = multiple,
            ViewAction::Toggle(switch) if self.is_on(switch) => {
                self.switches.retain(|&on| on != switch)
            }
            ViewAction::Toggle(switch) => self.switches.push(switch),
            ViewAction::Hover(_) | ViewAction::SetVisible(_) | ViewAction::SwitchNormalising => {}
            ViewAction::Pin(pixel) => self.pin(pixel, false),
            ViewAction::Unpin(pixel) => self.pins.retain(|pin| pin.pixel != pixel),
            ViewAction::UnpinAll => self.pins.clear(),
            ViewAction::MovePin(step) => {
                if let Some(Pin { pixel, .. }) = self.pins.last_mut() {
                    let spot = sheet.spot(*pixel);
                    let moved = |axis: usize| {
                        spot[axis].saturating_add_signed(step[axis]).min(sheet.size[axis] - 1)
                    };
                    *pixel = sheet.pixel([0, 1].map(moved), pixel.t);
                }
            }
        }
        if let Some(pin) = self.last_pin().filter(|&pin| sheet.is_stare && Some(pin) != last_pin) {
            self.plane.t = pin.t;
        }
        self.bring_pins_along(sheet);
    }

    /// Pins are places, so they come along to another frame. On a stare's map, only the latest does.
    fn bring_pins_along(&mut self, sheet: Sheet) {
        let moved = self.pins.iter_mut().rev().take(if sheet.is_stare { 1 } else { MAX_PINS });
        moved.for_each(|pin| pin.pixel.t = self.plane.t);
    }

    /// Pins a pixel of a run's map, and brings it into view.
    pub fn visit(&mut self, mut pixel: Pixel, run: &Run) {
        let sheet = Sheet::of(&run.cube);
        pixel.t = if run.scan.map.extent.frames > 1 { pixel.t } else { self.plane.t };
        self.plane.t = pixel.t;
        self.pins.retain(|pin| !pin.marks_event);
        if !sheet.is_stare {
            self.bring_pins_along(sheet);
        }
        self.pin(pixel, true);
        self.viewport = self.viewport.centred_on(sheet.spot(pixel), sheet.size);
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

/// It had a switch for normalising, which was on unless the user had turned it off.
fn upgrade_format_2(view: &mut Value) {
    let Some(switches) = view["switches"].as_array_mut() else { return };
    let count = switches.len();
    switches.retain(|on| on != "normalised");
    if switches.len() == count {
        view["normalised"] = false.into();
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
