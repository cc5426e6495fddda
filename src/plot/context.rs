//! Another instrument's image of the same place and time, with the slit and the events drawn on it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::maps::{self, Levels, Ranges, ScaleKind, Sheet};
use super::{Axis, Grid, Layer, Legend, Panel, Pick, Point, RARE, Scatter, Shape, Source};
use crate::data::{self, Cube, OpenOptions, Pixel, Region, SlitJaw, Surface, saturation};
use crate::look::{MapLook, Rgb};
use crate::rank::quantile;
use crate::rare::ImageAt;
use crate::{Error, Result};

const SLIT: Rgb = Rgb::hex(0xf5b800);
/// So much of the image shows, against the longer side of the observation's field.
const SURROUND: f64 = 1.4;
const LEAST_SIDE_PX: f64 = 32.0;
const MOST_EVENTS: usize = 2000;
/// Each edge of the field is drawn through so many points, since it may be curved.
const EDGE_POINTS: usize = 8;

pub struct Context {
    pub cube: Arc<Cube>,
}

/// One frame of the context, and how the observation's pixels lie on it.
struct Match<'a> {
    data: &'a Cube,
    context: &'a Cube,
    surfaces: [Surface<'a>; 2],
    t: usize,
}

impl Context {
    /// Those of an IRIS raster, in `folder` or near its own files.
    pub fn slit_jaws(data: &Cube, folder: Option<&Path>) -> Vec<SlitJaw> {
        let Some(raster) = data.files.first() else { return Vec::new() };
        SlitJaw::find(raster, folder.unwrap_or(&data.path), data.wavelengths.values[0])
    }

    /// Of a folder that holds the observation's slit-jaw series, the nearest in wavelength is taken.
    pub fn open(path: &Path, data: &Cube) -> Result<Self> {
        let is_own = |it: &SlitJaw| path.is_dir() && it.path.starts_with(path);
        let slit_jaw = Self::slit_jaws(data, Some(path)).into_iter().find(is_own);
        let path: PathBuf = slit_jaw.map_or(path.to_owned(), |it| it.path);
        let context = Self {
            cube: Arc::new(data::open(std::slice::from_ref(&path), &OpenOptions::default())?),
        };
        Match::of(data, &context.cube, Pixel::default()).map_err(|error| error.in_file(path))?;
        Ok(context)
    }

    /// The frame nearest in time to the pixel `at`, round these columns and rows of the observation's
    /// map. Its points are the events.
    pub fn scatter(
        &self,
        source: &Source,
        (at, field): (Pixel, &Ranges),
        picks: &[Pick],
        look: MapLook,
    ) -> Result<(Scatter, Levels)> {
        let (data, cube) = (&*source.cube, &*self.cube);
        let (found, sheet) = (Match::of(data, cube, at)?, Sheet::of(data));
        let [_, rows, columns] = sheet.tile(field, at.t).ranges();
        let [[left, right], [low, high]] =
            [columns, rows].map(|it| [it.start, it.end].map(|at| at as f64 - 0.5));
        let through = |corners: &[Point]| {
            let along = |pair: &[Point]| {
                let [from, to] = [pair[0], pair[1]];
                let shares = (0..=EDGE_POINTS).map(|step| step as f64 / EDGE_POINTS as f64);
                shares.map(move |share| {
                    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
                })
            };
            Vec::from_iter(corners.windows(2).flat_map(along).map(|point| found.point(at.t, point)))
        };
        let border =
            through(&[[left, low], [right, low], [right, high], [left, high], [left, low]]);
        let [x, y] = found.surround(&border).map_err(|error| error.in_file(&cube.path))?;
        let edges = [&x, &y].map(|range| [range.start, range.end].map(|at| at as f64 - 0.5));

        let (own, image) =
            (Source::from(Arc::clone(&self.cube)), ImageAt { t: found.t, ..ImageAt::default() });
        let size = [x.len(), y.len()];
        let read = cube.read(&Region { t: found.t, channels: 0..1, wavelengths: 0..1, y, x })?;
        let values = Vec::from_iter(
            read.slice(ndarray::s![0, 0, 0, ..;-1, ..]).iter().map(|&it| saturation::at_least(it)),
        );
        let layer = maps::image(None, &own, 0)?;
        // Resampling smears an image's fill into its edge. A magnetogram has as much below 0 as above.
        let (low, high) =
            (quantile(values.iter().copied(), 0.1), quantile(values.iter().copied(), 0.9));
        let kind = if low < -high / 4.0 { ScaleKind::Signed } else { ScaleKind::Brightness };
        let is_usable = |value: &f32| kind == ScaleKind::Signed || *value >= low.min(0.0);
        let levels =
            Levels::of(kind, &own, &Vec::from_iter(values.iter().copied().filter(is_usable)));
        let axes: [Axis; 2] = maps::axes(cube, found.t, edges);
        let place = |point: Point| {
            [0, 1]
                .map(|axis| axes[axis].value_at((point[axis] - edges[axis][0]) / size[axis] as f64))
        };
        let (label, grid) = (layer.caption(&own, image).label(), Arc::new(Grid { size, values }));
        let mut panel = Panel::of_image(axes.clone(), label, grid, levels.scale(look));
        let line = |name: &str, colour, points: Vec<Point>| {
            let points = points.into_iter().map(place).collect();
            Layer::new(name, colour, Shape::Line { points, width_pt: 0.6 }).listed(Legend::Below)
        };
        panel
            .layers
            .extend((data.extent().width > 1).then(|| line("Field", Rgb::hex(0xa66bf0), border)));
        let slit = [-0.5, data.extent().height as f64 - 0.5].map(|y| [at.x as f64, y]);
        panel.layers.extend(data.has_slit().then(|| line("Slit", SLIT, through(&slit))));

        let of_pixel = |Pixel { t, y, x }| place(found.point(t, [x as f64, y as f64]));
        let events =
            Vec::from_iter(events_at(source, at.t).into_iter().map(|it| (it, of_pixel(it))));
        let dots = Shape::Dots(events.iter().map(|event| event.1).collect());
        panel.layers.extend(
            (!events.is_empty()).then(|| Layer::new("Events", RARE, dots).listed(Legend::Below)),
        );
        let pixels = picks.iter().filter(|pick| pick.drawn.is_none() && pick.pixel.t == at.t);
        panel.layers.extend(
            pixels.map(|it| Layer::new(&it.name, it.colour, Shape::Cross(of_pixel(it.pixel)))),
        );
        let aspect = size[1] as f64 / size[0] as f64 * Sheet::of(cube).pixel_aspect.unwrap_or(1.0);
        let panel = Panel { tag: found.time_text(at), ..panel.shaped(aspect.clamp(0.2, 3.0)) };
        Ok((Scatter::of_panel(panel, events), levels))
    }
}

/// The peaks of the events that are under way in frame `t`.
fn events_at(source: &Source, t: usize) -> Vec<Pixel> {
    let Some(run) = &source.run else { return Vec::new() };
    let t = run.scan.map.on_grid(Pixel { t, y: 0, x: 0 }).t;
    let events = run.tail.events.iter().filter(|event| event.frames.contains(&t));
    events.map(|event| event.peak.pixel).take(MOST_EVENTS).collect()
}

impl<'a> Match<'a> {
    fn of(data: &'a Cube, context: &'a Cube, at: Pixel) -> Result<Self> {
        let unplaced = |whose| Error::invalid(format!("{whose} place on the Sun is not known."));
        let placed =
            |cube: &'a Cube| cube.surface().filter(|it| it.sky.grid.system != data::System::Field);
        let own =
            placed(data).ok_or_else(|| unplaced("it can't be matched, since the observation's"))?;
        let other = placed(context).ok_or_else(|| unplaced("its"))?;
        if own.carry([0.0; 2], 0.0, &other).is_none() {
            return Err(Error::invalid("its coordinates can't be had from the observation's."));
        }
        let frames = context.extent().frames;
        let apart = |t| Some((data.utc(at)?.duration_since(context.frame_utc(t)?).abs(), t));
        let nearest =
            (0..frames).filter_map(apart).min().map(|it| it.1).or((frames == 1).then_some(0));
        let t = nearest
            .ok_or_else(|| Error::invalid("a series can be matched only if both have times."))?;
        Ok(Self { data, context, surfaces: [own, other], t })
    }

    /// How much later the context's frame is than a pixel.
    fn seconds_after(&self, pixel: Pixel) -> f64 {
        let times =
            self.context.frame_utc(self.t).or(self.context.start()).zip(self.data.utc(pixel));
        times.map_or(0.0, |(context, own)| context.duration_since(own).as_secs_f64())
    }

    /// Where the Sun's rotation has carried a point (x, y) of the observation's frame `t`.
    fn point(&self, t: usize, point: Point) -> Point {
        let [own, other] = &self.surfaces;
        let x = (point[0].round() as usize).min(self.data.extent().width - 1);
        let seconds = self.seconds_after(Pixel { t, y: 0, x });
        let place = own.carry(own.sky.place_between(t, point), seconds, other);
        other.sky.point_at(self.t, place.unwrap_or([f64::NAN; 2]))
    }

    /// The columns and rows of a square round these points.
    fn surround(&self, points: &[Point]) -> Result<Ranges> {
        let known = || points.iter().filter(|point| (point[0] + point[1]).is_finite());
        let ends = [0, 1].map(|axis| super::span(known().map(|point| point[axis])));
        let side =
            (SURROUND * (ends[0][1] - ends[0][0]).max(ends[1][1] - ends[1][0])).max(LEAST_SIDE_PX);
        let size = [self.context.extent().width, self.context.extent().height];
        let is_apart =
            |axis: usize| ends[axis][1] < -0.5 || ends[axis][0] > size[axis] as f64 - 0.5;
        if known().next().is_none() || is_apart(0) || is_apart(1) {
            return Err(Error::invalid("it shows another part of the Sun than the observation."));
        }
        Ok([0, 1].map(|axis| {
            let length = (side.ceil() as usize).min(size[axis]);
            let start = (((ends[axis][0] + ends[axis][1] - side) / 2.0).round() as usize)
                .min(size[axis] - length);
            start..start + length
        }))
    }

    /// With its date, if that is hours from the pixel's.
    fn time_text(&self, at: Pixel) -> String {
        let is_far = self.seconds_after(at).abs() > 6.0 * 3600.0;
        let format = if is_far { "%Y-%m-%d %H:%M\u{a0}UT" } else { "%H:%M:%S\u{a0}UT" };
        let time = self.context.frame_utc(self.t).or(self.context.start());
        time.map(|time| time.strftime(format).to_string()).unwrap_or_default()
    }
}
