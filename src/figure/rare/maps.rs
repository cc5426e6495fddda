//! The maps of a figure, with their contours and marks.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::choices::Choices;
use crate::Result;
use crate::data::Pixel;
use crate::figure::outline::outline;
use crate::figure::{FigureSettings, Kind, Maps};
use crate::look::{self, MapLook, Rgb};
use crate::plot::maps::{self, Levels, LogP, MapLayer, Ranges, ScaleKind};
use crate::plot::{Axis, Drawn, Grid, Layer, Legend, Panel, Pick, Point, Shape, Source};
use crate::rare::{ImageAt, RarePixel, Run};

const TAIL: Rgb = Rgb::hex(0x00c2de);
const BRIGHT: Rgb = Rgb::hex(0xf5b800);
/// The side of a close-up along its coarser axis.
const CLOSE_UP_PX: f64 = 64.0;
/// With more pixels than this along a side, an outline would hide the colours of the rare ones.
const MAX_OUTLINED_PX: usize = 128;
const MAX_DOTS: usize = 2000;

/// A part of the map of frame `t`, and its axes.
struct Field<'a> {
    chosen: &'a Choices<'a>,
    t: usize,
    ranges: Ranges,
    axes: [Axis; 2],
    /// Its colours then suit its own values, and not those of the whole frame.
    is_close_up: bool,
}

impl<'a> Field<'a> {
    fn new(chosen: &'a Choices, t: usize, ranges: Ranges) -> Self {
        let edges =
            ranges.each_ref().map(|range| [range.start, range.end].map(|at| at as f64 - 0.5));
        let axes = chosen.sheet.axes(&chosen.run.cube, t, edges);
        Self { chosen, t, ranges, axes, is_close_up: false }
    }

    fn on_show(chosen: &'a Choices) -> Self {
        Self::new(chosen, chosen.scene.at.t, chosen.field.clone())
    }

    fn size(&self) -> [usize; 2] {
        self.ranges.each_ref().map(Range::len)
    }

    /// From pixels counted from the field's bottom left corner.
    fn place(&self, at: Point) -> Point {
        [0, 1].map(|axis| self.axes[axis].value_at(at[axis] / self.size()[axis] as f64))
    }

    /// From a point of the whole map, whose pixels' centres are whole numbers.
    fn place_of(&self, point: Point) -> Point {
        self.place([0, 1].map(|axis| point[axis] - self.ranges[axis].start as f64 + 0.5))
    }

    fn centre(&self, pixel: Pixel) -> Option<Point> {
        let spot = self.chosen.sheet.spot(pixel);
        let is_inside = (0..2).all(|axis| self.ranges[axis].contains(&spot[axis]));
        is_inside.then(|| self.place_of(spot.map(|at| at as f64)))
    }

    fn marker(&self, pick: &Pick) -> Option<Layer> {
        let line = |corners: Vec<Point>| {
            Layer::line(
                &pick.name,
                pick.colour,
                corners.into_iter().map(|it| self.place_of(it)).collect(),
            )
        };
        Some(match &pick.drawn {
            None => Layer::new(&pick.name, pick.colour, Shape::Cross(self.centre(pick.pixel)?)),
            Some(Drawn::Path(path)) => line(path.iter().map(|it| it.map(|at| at as f64)).collect()),
            Some(Drawn::Region(tile)) => {
                let spot = |at| self.chosen.sheet.spot(tile.pixel(at)).map(|at| at as f64);
                let ([left, low], [right, high]) =
                    (spot(0).map(|at| at - 0.5), spot(tile.count() - 1).map(|at| at + 0.5));
                line(vec![[left, low], [right, low], [right, high], [left, high], [left, low]])
            }
        })
    }

    /// Also returns the values of the whole frame.
    fn panel(
        &self,
        layer: &dyn MapLayer,
        source: &Source,
        at: ImageAt,
        look: MapLook,
    ) -> Result<(Panel, Vec<f32>)> {
        let (sheet, [columns, rows], size) = (self.chosen.sheet, &self.ranges, self.size());
        let frame = sheet.values(layer, source, at, self.chosen.progress)?;
        let row = |y: usize| &frame[y * sheet.size[0]..][columns.clone()];
        let values: Vec<_> = rows.clone().rev().flat_map(row).copied().collect();
        let has_gaps = values.iter().any(|value| value.is_nan());
        let scale = match self.is_close_up {
            true => Levels::of_close_up(layer.scale(), source, &values).scale(look),
            false => Levels::of(layer.scale(), source, &frame).scale(look),
        };
        let (label, grid) = (layer.caption(source, at).label(), Arc::new(Grid { size, values }));
        let mut panel = Panel::of_image(self.axes.clone(), label, grid, scale);
        let missing = Layer::new("No value", panel.layers[0].colour, Shape::Swatch);
        panel.layers.extend(has_gaps.then(|| missing.listed(Legend::Below)));
        let aspect = match sheet.pixel_aspect {
            Some(pixel) => (size[1] as f64 / size[0] as f64 * pixel).clamp(0.2, 3.0),
            None if sheet.is_stare && !self.is_close_up => 0.45,
            None => 1.0,
        };
        Ok((panel.shaped(aspect), frame))
    }

    fn outline(&self, name: String, colour: Rgb, is_in: impl Fn(Pixel) -> bool) -> Layer {
        let ([columns, rows], sheet) = (&self.ranges, self.chosen.sheet);
        let edges = outline(self.size(), |x, y| {
            is_in(sheet.pixel([columns.start + x, rows.start + y], self.t))
        });
        let edges: Vec<_> = edges.into_iter().map(|edge| edge.map(|at| self.place(at))).collect();
        Layer::new(name, colour, Shape::Outline(edges)).listed(Legend::Below)
    }
}

/// The map beside log p for frame `t`. Without the input it is the nearest image that the run has,
/// unless that very frame was asked for.
fn image(chosen: &Choices, t: usize) -> Result<(&'static dyn MapLayer, ImageAt)> {
    let Choices { run, settings, scene, .. } = chosen;
    let is_exact = run.input.is_at_hand() || settings.frame == Some(t);
    let t = run.excerpt.image_near(t).filter(|_| !is_exact).map_or(t, |kept| kept.t);
    let layer = maps::image(settings.layer.as_deref(), &scene.source, scene.at.channel)?;
    Ok((layer, ImageAt { t, ..scene.at }))
}

/// Sets the looks that give any other frame this one's colours.
pub fn steady_looks(chosen: &Choices, settings: &mut FigureSettings) -> Result<()> {
    let (source, (layer, at)) = (&chosen.scene.source, image(chosen, chosen.scene.at.t)?);
    let fix = |look: &mut MapLook, levels: Levels| {
        *look =
            MapLook { limits: Some(levels.scale(*look).limits), ..look.over(levels.default).into() }
    };
    for (layer, look) in [(layer, &mut settings.intensity), (&LogP, &mut settings.log_p)] {
        // An image that can't be had matters only to a figure that shows it.
        if let Ok(frame) = chosen.sheet.values(layer, source, at, chosen.progress) {
            fix(look, Levels::of(layer.scale(), source, &frame));
        }
    }
    if let Some((_, levels)) = context(&Field::on_show(chosen), &chosen.picks)? {
        fix(&mut settings.context_look, levels);
    }
    Ok(())
}

/// At the time of the first pixel, or else of the middle of the frame.
fn context(field: &Field, picks: &[Pick]) -> Result<Option<(Panel, Levels)>> {
    let Choices { context: Some(context), scene, settings, .. } = field.chosen else {
        return Ok(None);
    };
    let middle = Pixel { t: field.t, y: 0, x: scene.source.cube.extent().width / 2 };
    let at = picks
        .iter()
        .find(|it| it.drawn.is_none() && it.pixel.t == field.t)
        .map_or(middle, |it| it.pixel);
    let (scatter, levels) =
        context.scatter(&scene.source, (at, &field.ranges), picks, settings.context_look)?;
    Ok(Some((scatter.panel, levels)))
}

fn image_map(chosen: &Choices, field: &Field, t: usize) -> Result<Panel> {
    let (Choices { scene, settings, .. }, (layer, at)) = (chosen, image(chosen, t)?);
    let look = settings.held.filter(|_| !field.is_close_up).unwrap_or(settings.intensity);
    let (mut panel, values) = field.panel(layer, &scene.source, at, look)?;
    if let Some(times) = settings.bright_contour.filter(|_| layer.scale() == ScaleKind::Brightness)
    {
        let (level, sheet) = (times * scene.quiet_level(), chosen.sheet);
        let is_bright =
            |pixel: Pixel| values[pixel.y * sheet.size[0] + sheet.spot(pixel)[0]] > level;
        panel.layers.push(field.outline(format!("Above {times} × quiet Sun"), BRIGHT, is_bright));
    }
    Ok(Panel { tag: time_text(chosen, at.t), ..panel })
}

fn time_text(chosen: &Choices, t: usize) -> String {
    if chosen.sheet.is_stare { String::new() } else { chosen.scene.source.time_text(t) }
}

fn log_p_map(Choices { scene, settings, .. }: &Choices, field: &Field, t: usize) -> Result<Panel> {
    Ok(field.panel(&LogP, &scene.source, ImageAt { t, ..scene.at }, settings.log_p)?.0)
}

fn tail_outline(Choices { run, settings, .. }: &Choices, field: &Field) -> Layer {
    let rare_at = |pixel| run.tail.find(&run.scan.map, pixel);
    let Some(family) = settings.family else {
        let name = match run.tail.pixels.last() {
            Some(last) if last.log_p >= run.tail.threshold => "Rare pixels".to_owned(),
            _ => format!("{} < {}", run.scan.score_name(), look::log_p(run.tail.threshold)),
        };
        // A hit that was taken out is not on the map.
        let is_shown = |rare: &RarePixel| rare.event.is_some() || run.scan.model.cleaning.is_none();
        return field.outline(name, TAIL, |pixel| rare_at(pixel).is_some_and(is_shown));
    };
    let is_member = |pixel| rare_at(pixel).is_some_and(|rare| rare.family == Some(family));
    field.outline(format!("Family {}", family + 1), look::family(family), is_member)
}

fn maps_of(chosen: &Choices, field: &Field, t: usize, picks: &[Pick]) -> Result<Vec<Panel>> {
    let (source, asked) = (&chosen.scene.source, chosen.settings.maps);
    let wanted = if asked == Maps::Both && !source.has_values() { Maps::LogP } else { asked };
    let contour = || chosen.settings.contours.then(|| tail_outline(chosen, field));
    let mut maps = Vec::new();
    if wanted != Maps::LogP {
        maps.push(image_map(chosen, field, t)?);
        maps[0].layers.extend(contour());
    }
    if wanted != Maps::Intensity {
        let mut panel = log_p_map(chosen, field, t)?;
        if wanted == Maps::LogP || field.size().iter().all(|&side| side <= MAX_OUTLINED_PX) {
            panel.layers.extend(contour());
        }
        // Beside an image of another frame, it says which it is of.
        let is_apart = wanted == Maps::LogP || image(chosen, t)?.1.t != t;
        if is_apart && chosen.run.scan.map.extent.frames > 1 {
            panel.tag = time_text(chosen, t);
        }
        maps.push(panel);
    }
    maps.iter_mut()
        .for_each(|panel| panel.layers.extend(picks.iter().filter_map(|it| field.marker(it))));
    Ok(context(field, picks)?.map(|it| it.0).into_iter().chain(maps).collect())
}

/// Those that the settings ask for. Without plots to name them, pins are named below.
pub fn both(chosen: &Choices) -> Result<Vec<Panel>> {
    let is_alone = chosen.settings.kind == Kind::Map;
    let is_shown =
        |pick: &&Pick| !is_alone || !chosen.settings.pins.is_empty() || pick.drawn.is_some();
    let picks = Vec::from_iter(chosen.picks.iter().filter(is_shown).cloned());
    let mut maps = maps_of(chosen, &Field::on_show(chosen), chosen.scene.at.t, &picks)?;
    let layers = maps.iter_mut().flat_map(|map| &mut map.layers);
    let markers =
        layers.filter(|layer| is_alone && picks.iter().any(|pick| pick.name == layer.name));
    markers.for_each(|layer| layer.legend = Legend::Below);
    Ok(maps)
}

/// The log p map of any run on this grid. Limits given in log p suit only the first.
pub fn of_run(chosen: &Choices, run @ Run { scan, tail, .. }: &Run, name: &str) -> Result<Panel> {
    let Choices { settings, scene, .. } = chosen;
    let (field, t) = (Field::on_show(chosen), scene.at.t);
    let limits = settings.log_p.limits.filter(|_| Arc::ptr_eq(scan, &chosen.run.scan));
    let source = Source { run: Some(run.clone()), ..scene.source.clone() };
    let (mut panel, _) =
        field.panel(&LogP, &source, scene.at, MapLook { limits, ..settings.log_p })?;
    panel.layers[0].name = format!("{}: {name}", scan.score_name().replace(' ', "\u{a0}"));
    let is_rare = |pixel| tail.find(&scan.map, pixel).is_some();
    panel.layers.extend(settings.contours.then(|| field.outline("Rare".to_owned(), TAIL, is_rare)));
    if scan.map.extent.frames > 1 {
        panel.tag = time_text(chosen, t);
    }
    Ok(panel)
}

/// The maps around a pixel, at its own time. A view that was chosen is kept whole.
pub fn close_ups(chosen: &Choices, pick: &Pick) -> Result<Vec<Panel>> {
    let Choices { sheet, settings, field, .. } = chosen;
    let is_chosen = settings.x.is_some() || settings.y.is_some();
    let size = [1.0, sheet.pixel_aspect.unwrap_or(1.0)];
    let lengths = [0, 1].map(|axis| field[axis].len() as f64 * size[axis]);
    let shorter = sheet.pixel_aspect.map_or(f64::MAX, |_| lengths[0].min(lengths[1]));
    let side = (CLOSE_UP_PX * size[0].max(size[1])).min(shorter);
    let around = |axis: usize| {
        let (all, centre) = (&field[axis], sheet.spot(pick.pixel)[axis]);
        let length = ((side / size[axis]).round() as usize).max(16).min(all.len());
        let start = centre.saturating_sub(length / 2).clamp(all.start, all.end - length);
        if is_chosen { all.clone() } else { start..start + length }
    };
    let field = Field { is_close_up: true, ..Field::new(chosen, pick.pixel.t, [0, 1].map(around)) };
    maps_of(chosen, &field, pick.pixel.t, std::slice::from_ref(pick))
}

/// The image with a dot at each event, of any frame, in its family's colour.
pub fn of_families(chosen: &Choices) -> Result<Panel> {
    let field = Field::on_show(chosen);
    let ground = if chosen.scene.source.has_values() { image_map } else { log_p_map };
    let mut panel = ground(chosen, &field, chosen.scene.at.t)?;
    for family in chosen.families() {
        let mut seen = HashSet::new();
        let members = chosen.run.tail.pixels.iter().filter(|rare| rare.family == Some(family));
        let rarest = members.filter(|rare| seen.insert(rare.event));
        let dots = rarest.filter_map(|rare| field.centre(rare.pixel)).take(MAX_DOTS).collect();
        let name = format!("Family {}", family + 1);
        panel.layers.push(Layer::new(name, look::family(family), Shape::Dots(dots)));
    }
    Ok(panel)
}
