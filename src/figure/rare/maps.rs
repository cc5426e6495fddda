//! The intensity and log p maps, with their contours and marks.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use image::RgbImage;

use super::view::{Pick, View, image_frame};
use crate::Result;
use crate::data::{Cube, Pixel, PixelSize};
use crate::figure::axis::{Axis, Spacing};
use crate::figure::panel::{Layer, Legend, Panel, Point, Shape, outline};
use crate::figure::{Kind, MapLook, Maps};
use crate::look::{self, Display, Rgb, Scale};
use crate::rare::{ImageAt, LogPMap, Run, Tail};

const MISSING: Rgb = Rgb::hex(0xc9d6df);
const TAIL: Rgb = Rgb::hex(0x00c2de);
const BRIGHT: Rgb = Rgb::hex(0xf5b800);
/// The side of a close-up along its coarser axis.
const CLOSE_UP_PX: f64 = 64.0;
/// With more pixels than this along a side, an outline would hide the colours of the rare ones.
const MAX_OUTLINED_PX: usize = 128;
/// With a greater roll, in radians, solar x and y don't run along the edges of a map.
const MAX_ROLL: f64 = 0.05;
const MAX_DOTS: usize = 2000;

pub fn intensity_scale(values: &[f32], is_polarised: bool, look: MapLook) -> Scale {
    let levels = look::levels(values);
    let display = match is_polarised {
        true => Display::DEFAULTS[Display::POLARISATION],
        false => Display::for_intensity(&levels),
    };
    look.over(display).scale(&levels)
}

/// Clipped at the threshold, or a few extreme pixels would leave all others one colour.
pub fn log_p_scale(map: &LogPMap, tail: &Tail, look: MapLook) -> Scale {
    let mut display = Display::DEFAULTS[Display::LOG_P];
    display.percentiles[0] = (100.0 * (tail.pixels.len() - tail.spike_count()) as f32
        / map.scored() as f32)
        .clamp(0.1, 5.0);
    look.over(display).scale(&tail.levels(map))
}

/// A part of the pixel grid, and its axes.
struct Field {
    ranges: [Range<usize>; 2],
    axes: [Axis; 2],
    cube_width: usize,
}

impl Field {
    /// Solar x is exact along the bottom edge, and solar y along the left.
    fn new(cube: &Cube, ranges: [Range<usize>; 2]) -> Self {
        let edges =
            ranges.each_ref().map(|range| [range.start, range.end].map(|at| at as f64 - 0.5));
        let axis = |index: usize| {
            let name = ["x", "y"][index];
            let Some(sky) = cube.sky else {
                return Axis::new(format!("{name} [pixel]"), edges[index]).spaced(Spacing::Whole);
            };
            let ([x0, y0], [x1, y1]) = (sky.arcsec(0.0, 0.0), sky.arcsec(1.0, 0.0));
            if !sky.helioprojective || ((y1 - y0) / (x1 - x0)).abs() > MAX_ROLL {
                let ends = edges[index].map(|edge| edge * sky.pixel_size().0[index]);
                return Axis::new(format!("{name} [arcsec]"), ends);
            }
            let along =
                |end: usize| sky.arcsec(edges[0][end * (1 - index)], edges[1][end * index])[index];
            Axis::new(format!("Solar\u{a0}{name} [arcsec]"), [0, 1].map(along))
        };
        Self { axes: [0, 1].map(axis), ranges, cube_width: cube.extent().width }
    }

    fn size(&self) -> [usize; 2] {
        self.ranges.each_ref().map(Range::len)
    }

    /// From pixels counted from the field's bottom left corner.
    fn place(&self, at: Point) -> Point {
        [0, 1].map(|axis| self.axes[axis].value_at(at[axis] / self.size()[axis] as f64))
    }

    fn centre(&self, Pixel { x, y, .. }: Pixel) -> Option<Point> {
        let [columns, rows] = &self.ranges;
        let is_inside = columns.contains(&x) && rows.contains(&y);
        is_inside.then(|| self.place([x - columns.start, y - rows.start].map(|at| at as f64 + 0.5)))
    }

    fn panel(&self, frame: &[f32], label: String, scale: Scale, pixel_size: [f64; 2]) -> Panel {
        let ([columns, rows], [width, height]) = (&self.ranges, self.size());
        let row = |y: usize| &frame[y * self.cube_width..][columns.clone()];
        let values: Vec<_> = rows.clone().rev().flat_map(row).copied().collect();
        let pixels = RgbImage::from_fn(width as u32, height as u32, |x, y| {
            let value = values[y as usize * width + x as usize];
            if value.is_nan() { MISSING } else { scale.colour_at(scale.position(value)) }.0.into()
        });
        let [x, y] = self.axes.clone();
        let missing = values
            .iter()
            .any(|value| value.is_nan())
            .then(|| Layer::new("No value", MISSING, Shape::Swatch).listed(Legend::Below));
        let image = Layer::new(&label, MISSING, Shape::Image { pixels, values });
        // A slit of a few steps is widened, to be seen at all.
        let aspect =
            (height as f64 * pixel_size[1] / (width as f64 * pixel_size[0])).clamp(0.2, 3.0);
        Panel {
            colour_bar: Some((label, scale)),
            ..Panel::new(x, y, [image].into_iter().chain(missing).collect()).shaped(aspect)
        }
    }

    fn outline(&self, name: String, colour: Rgb, is_in: impl Fn(usize, usize) -> bool) -> Layer {
        let [columns, rows] = &self.ranges;
        let edges = outline(self.size(), |x, y| is_in(columns.start + x, rows.start + y));
        let edges: Vec<_> = edges.into_iter().map(|edge| edge.map(|at| self.place(at))).collect();
        Layer::new(name, colour, Shape::Outline(edges)).listed(Legend::Below)
    }
}

impl View<'_> {
    fn pixel_size(&self) -> [f64; 2] {
        self.run.cube.sky.map_or(PixelSize([1.0; 2]), |sky| sky.pixel_size()).0
    }

    /// What a channel's values are, without their unit.
    pub fn quantity(&self, channel: usize) -> String {
        let cube = &self.run.cube;
        match cube.channel_name(channel).replace(' ', "\u{a0}") {
            name if cube.has_stokes() => format!("Stokes\u{a0}{name}"),
            _ if cube.extent().channels == 1 && cube.channel_names.is_empty() => {
                "Intensity".to_owned()
            }
            name if cube.channel_names.is_empty() => format!("Channel\u{a0}{name}"),
            name => format!("Intensity, {name}"),
        }
    }

    pub fn with_unit(&self, quantity: String) -> String {
        let unit = self.run.cube.unit.as_ref().map(|unit| format!(" [{unit}]"));
        quantity + &unit.unwrap_or_default()
    }

    /// What the image on show is.
    pub fn image_label(&self) -> String {
        let (wavelengths, quantity) = (&self.run.cube.wavelengths, self.quantity(self.channel));
        self.with_unit(match wavelengths.values[self.wavelength] {
            _ if wavelengths.values.len() == 1 => quantity,
            at if wavelengths.in_angstrom => {
                format!("{quantity}, {}\u{a0}Å", look::minus(format!("{at:.2}")))
            }
            at => format!("{quantity}, index\u{a0}{at}"),
        })
    }

    fn intensity_map(&self, field: &Field, t: usize) -> Result<Panel> {
        let (t, channel) = (image_frame(self.run, self.settings, t), self.channel);
        let values = self
            .run
            .excerpt
            .image(&self.run.cube, ImageAt { t, channel, wavelength: self.wavelength })?;
        let mut panel =
            field.panel(&values, self.image_label(), self.intensity.clone()?, self.pixel_size());
        panel.layers.extend(self.settings.bright_contour.map(|multiple| {
            let level = multiple * self.quiet_level(channel);
            let is_bright = |x, y| values[y * field.cube_width + x] > level;
            field.outline(format!("Above {multiple} × quiet Sun"), BRIGHT, is_bright)
        }));
        Ok(Panel { tag: self.time_text(t), ..panel })
    }

    fn log_p_map(&self, field: &Field, t: usize) -> Result<Panel> {
        let (scan, origin) = (&self.run.scan, Pixel { t, y: 0, x: 0 });
        let frame = scan.map.frame(scan.map.on_grid(origin).t)?;
        Ok(field.panel(&frame, scan.score_name().to_owned(), self.log_p, self.pixel_size()))
    }

    fn tail_outline(&self, field: &Field, t: usize) -> Layer {
        let (map, tail) = (&self.run.scan.map, &self.run.tail);
        let rare_at = |x, y| tail.find(map, Pixel { t, y, x });
        let Some(family) = self.settings.family else {
            let name = format!("{} < {}", self.run.scan.score_name(), look::log_p(tail.threshold));
            return field.outline(name, TAIL, |x, y| rare_at(x, y).is_some());
        };
        let is_member = |x, y| rare_at(x, y).is_some_and(|rare| rare.family == Some(family));
        field.outline(format!("Family {}", family + 1), look::family(family), is_member)
    }

    fn maps_of(&self, field: &Field, t: usize, picks: &[Pick]) -> Result<Vec<Panel>> {
        let (map, asked) = (&self.run.scan.map, self.settings.maps);
        let wanted = if asked == Maps::Both && !self.has_values { Maps::LogP } else { asked };
        let contour = || self.settings.contours.then(|| self.tail_outline(field, t));
        let mut maps = Vec::new();
        if wanted != Maps::LogP {
            maps.push(self.intensity_map(field, t)?);
            maps[0].layers.extend(contour());
        }
        if wanted != Maps::Intensity {
            let mut panel = self.log_p_map(field, t)?;
            if wanted == Maps::LogP || field.size().iter().all(|&side| side <= MAX_OUTLINED_PX) {
                panel.layers.extend(contour());
            }
            // Beside an image of another frame, it says which it is of.
            if (wanted == Maps::LogP || image_frame(self.run, self.settings, t) != t)
                && map.extent.frames > 1
            {
                panel.tag = self.time_text(t);
            }
            maps.push(panel);
        }
        for panel in &mut maps {
            let cross = |pick: &Pick| {
                Some(Layer::new(&pick.name, pick.colour, Shape::Cross(field.centre(pick.pixel)?)))
            };
            panel.layers.extend(picks.iter().filter_map(cross));
        }
        Ok(maps)
    }

    /// Those that the settings ask for. Without plots to name them, pins are named below.
    pub fn both_maps(&self) -> Result<Vec<Panel>> {
        let is_alone = self.settings.kind == Kind::Map;
        let picks = if is_alone && self.settings.pins.is_empty() { &[] } else { &self.picks[..] };
        let mut maps =
            self.maps_of(&Field::new(&self.run.cube, self.field.clone()), self.t, picks)?;
        let crosses =
            maps[0].layers.iter_mut().filter(|layer| matches!(layer.shape, Shape::Cross(_)));
        crosses.filter(|_| is_alone).for_each(|layer| layer.legend = Legend::Below);
        Ok(maps)
    }

    /// The log p map of any run on this grid. Limits given in log p suit only the view's own.
    pub fn map_of_run(&self, Run { scan, tail, .. }: &Run, name: &str) -> Result<Panel> {
        let (field, map) = (Field::new(&self.run.cube, self.field.clone()), &scan.map);
        let limits = self.settings.log_p.limits.filter(|_| Arc::ptr_eq(scan, &self.run.scan));
        let scale = log_p_scale(map, tail, MapLook { limits, ..self.settings.log_p });
        let t = map.on_grid(Pixel { t: self.t, y: 0, x: 0 }).t;
        let mut panel = field.panel(
            &map.frame(t)?,
            format!("{}: {name}", scan.score_name().replace(' ', "\u{a0}")),
            scale,
            self.pixel_size(),
        );
        let is_rare = |x, y| tail.find(map, Pixel { t, y, x }).is_some();
        panel.layers.extend(
            self.settings.contours.then(|| field.outline("Rare".to_owned(), TAIL, is_rare)),
        );
        if map.extent.frames > 1 {
            panel.tag = self.time_text(t);
        }
        Ok(panel)
    }

    /// The maps around a pixel, at its own time. A view that was chosen is kept whole.
    pub fn close_ups(&self, pick: &Pick) -> Result<Vec<Panel>> {
        let (size, is_chosen) =
            (self.pixel_size(), self.settings.x.is_some() || self.settings.y.is_some());
        let lengths = [0, 1].map(|axis| self.field[axis].len() as f64 * size[axis]);
        let side = (CLOSE_UP_PX * size[0].max(size[1])).min(lengths[0]).min(lengths[1]);
        let around = |axis: usize| {
            let (all, centre) = (&self.field[axis], [pick.pixel.x, pick.pixel.y][axis]);
            let length = ((side / size[axis]).round() as usize).max(16).min(all.len());
            let start = centre.saturating_sub(length / 2).clamp(all.start, all.end - length);
            if is_chosen { all.clone() } else { start..start + length }
        };
        let field = Field::new(&self.run.cube, [0, 1].map(around));
        self.maps_of(&field, pick.pixel.t, std::slice::from_ref(pick))
    }

    /// The image with a dot at each event, of any frame, in its family's colour.
    pub fn family_map(&self) -> Result<Panel> {
        let (field, tail) = (Field::new(&self.run.cube, self.field.clone()), &self.run.tail);
        let ground = if self.has_values { Self::intensity_map } else { Self::log_p_map };
        let mut panel = ground(self, &field, self.t)?;
        for family in self.shown_families() {
            let mut seen = HashSet::new();
            let members = tail.pixels.iter().filter(|rare| rare.family == Some(family));
            let rarest = members.filter(|rare| seen.insert(rare.event));
            let dots = rarest.filter_map(|rare| field.centre(rare.pixel)).take(MAX_DOTS).collect();
            panel.layers.push(Layer::new(
                format!("Family {}", family + 1),
                look::family(family),
                Shape::Dots(dots),
            ));
        }
        Ok(panel)
    }
}
