//! The maps of a figure, with their contours and marks.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use super::choices::Choices;
use crate::Result;
use crate::data::{Cube, Pixel};
use crate::figure::outline::outline;
use crate::figure::{Kind, Maps};
use crate::look::{self, MapLook, Rgb};
use crate::plot::maps::{self, Levels, LogP, MapLayer, ScaleKind};
use crate::plot::{Axis, Grid, Layer, Legend, Panel, Pick, Point, Shape, Source};
use crate::rare::{ImageAt, RarePixel, Run};

const TAIL: Rgb = Rgb::hex(0x00c2de);
const BRIGHT: Rgb = Rgb::hex(0xf5b800);
/// The side of a close-up along its coarser axis.
const CLOSE_UP_PX: f64 = 64.0;
/// With more pixels than this along a side, an outline would hide the colours of the rare ones.
const MAX_OUTLINED_PX: usize = 128;
const MAX_DOTS: usize = 2000;

/// A part of the pixel grid, and its axes.
struct Field {
    ranges: [Range<usize>; 2],
    axes: [Axis; 2],
}

impl Field {
    fn new(cube: &Cube, t: usize, ranges: [Range<usize>; 2]) -> Self {
        let edges =
            ranges.each_ref().map(|range| [range.start, range.end].map(|at| at as f64 - 0.5));
        Self { axes: maps::axes(cube, t, edges), ranges }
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

    /// Also returns the values of the whole frame.
    fn panel(
        &self,
        layer: &dyn MapLayer,
        source: &Source,
        at: ImageAt,
        look: MapLook,
    ) -> Result<(Panel, Vec<f32>)> {
        let (frame, [columns, rows], size) = (layer.frame(source, at)?, &self.ranges, self.size());
        let row = |y: usize| &frame[y * source.cube.extent().width..][columns.clone()];
        let values: Vec<_> = rows.clone().rev().flat_map(row).copied().collect();
        let has_gaps = values.iter().any(|value| value.is_nan());
        let scale = Levels::of(layer.scale(), source, &frame).scale(look);
        let (label, grid) = (layer.caption(source, at).label(), Arc::new(Grid { size, values }));
        let mut panel = Panel::of_image(self.axes.clone(), label, grid, scale);
        let missing = Layer::new("No value", panel.layers[0].colour, Shape::Swatch);
        panel.layers.extend(has_gaps.then(|| missing.listed(Legend::Below)));
        // A slit of a few steps is widened, to be seen at all.
        let aspect = size[1] as f64 / size[0] as f64 * maps::pixel_aspect(&source.cube);
        Ok((panel.shaped(aspect.clamp(0.2, 3.0)), frame))
    }

    fn outline(&self, name: String, colour: Rgb, is_in: impl Fn(usize, usize) -> bool) -> Layer {
        let [columns, rows] = &self.ranges;
        let edges = outline(self.size(), |x, y| is_in(columns.start + x, rows.start + y));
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

/// Looks that give any other frame this one's colours, for the image and for log p.
pub fn steady_looks(chosen: &Choices) -> Result<(MapLook, MapLook)> {
    let (source, (layer, at)) = (&chosen.scene.source, image(chosen, chosen.scene.at.t)?);
    let steady = |layer: &dyn MapLayer, look: MapLook| {
        // An image that can't be had matters only to a figure that shows it.
        let Ok(frame) = layer.frame(source, at) else { return look };
        let levels = Levels::of(layer.scale(), source, &frame);
        MapLook { limits: Some(levels.scale(look).limits), ..look.over(levels.default).into() }
    };
    Ok((steady(layer, chosen.settings.intensity), steady(&LogP, chosen.settings.log_p)))
}

fn image_map(chosen: &Choices, field: &Field, t: usize) -> Result<Panel> {
    let (Choices { scene, settings, .. }, (layer, at)) = (chosen, image(chosen, t)?);
    let (mut panel, values) = field.panel(layer, &scene.source, at, settings.intensity)?;
    if let Some(times) = settings.bright_contour.filter(|_| layer.scale() == ScaleKind::Brightness)
    {
        let (level, width) = (times * scene.quiet_level(), chosen.run.cube.extent().width);
        let is_bright = |x, y| values[y * width + x] > level;
        panel.layers.push(field.outline(format!("Above {times} × quiet Sun"), BRIGHT, is_bright));
    }
    Ok(Panel { tag: scene.source.time_text(at.t), ..panel })
}

fn log_p_map(Choices { scene, settings, .. }: &Choices, field: &Field, t: usize) -> Result<Panel> {
    Ok(field.panel(&LogP, &scene.source, ImageAt { t, ..scene.at }, settings.log_p)?.0)
}

fn tail_outline(Choices { run, settings, .. }: &Choices, field: &Field, t: usize) -> Layer {
    let rare_at = |x, y| run.tail.find(&run.scan.map, Pixel { t, y, x });
    let Some(family) = settings.family else {
        let name = match run.tail.pixels.last() {
            Some(last) if last.log_p >= run.tail.threshold => "Rare pixels".to_owned(),
            _ => format!("{} < {}", run.scan.score_name(), look::log_p(run.tail.threshold)),
        };
        // A hit that was taken out is not on the map.
        let is_shown = |rare: &RarePixel| rare.event.is_some() || run.scan.model.cleaning.is_none();
        return field.outline(name, TAIL, |x, y| rare_at(x, y).is_some_and(is_shown));
    };
    let is_member = |x, y| rare_at(x, y).is_some_and(|rare| rare.family == Some(family));
    field.outline(format!("Family {}", family + 1), look::family(family), is_member)
}

fn maps_of(chosen: &Choices, field: &Field, t: usize, picks: &[Pick]) -> Result<Vec<Panel>> {
    let (source, asked) = (&chosen.scene.source, chosen.settings.maps);
    let wanted = if asked == Maps::Both && !source.has_values() { Maps::LogP } else { asked };
    let contour = || chosen.settings.contours.then(|| tail_outline(chosen, field, t));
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
            panel.tag = source.time_text(t);
        }
        maps.push(panel);
    }
    let cross = |pick: &Pick| {
        Some(Layer::new(&pick.name, pick.colour, Shape::Cross(field.centre(pick.pixel)?)))
    };
    maps.iter_mut().for_each(|panel| panel.layers.extend(picks.iter().filter_map(cross)));
    Ok(maps)
}

/// Those that the settings ask for. Without plots to name them, pins are named below.
pub fn both(chosen: &Choices) -> Result<Vec<Panel>> {
    let is_alone = chosen.settings.kind == Kind::Map;
    let picks = if is_alone && chosen.settings.pins.is_empty() { &[] } else { &chosen.picks[..] };
    let field = Field::new(&chosen.run.cube, chosen.scene.at.t, chosen.field.clone());
    let mut maps = maps_of(chosen, &field, chosen.scene.at.t, picks)?;
    let crosses = maps[0].layers.iter_mut().filter(|layer| matches!(layer.shape, Shape::Cross(_)));
    crosses.filter(|_| is_alone).for_each(|layer| layer.legend = Legend::Below);
    Ok(maps)
}

/// The log p map of any run on this grid. Limits given in log p suit only the first.
pub fn of_run(chosen: &Choices, run @ Run { scan, tail, .. }: &Run, name: &str) -> Result<Panel> {
    let Choices { settings, scene, .. } = chosen;
    let (field, t) =
        (Field::new(&chosen.run.cube, chosen.scene.at.t, chosen.field.clone()), scene.at.t);
    let limits = settings.log_p.limits.filter(|_| Arc::ptr_eq(scan, &chosen.run.scan));
    let source = Source { run: Some(run.clone()), ..scene.source.clone() };
    let (mut panel, _) =
        field.panel(&LogP, &source, scene.at, MapLook { limits, ..settings.log_p })?;
    panel.layers[0].name = format!("{}: {name}", scan.score_name().replace(' ', "\u{a0}"));
    let is_rare = |x, y| tail.find(&scan.map, Pixel { t, y, x }).is_some();
    panel.layers.extend(settings.contours.then(|| field.outline("Rare".to_owned(), TAIL, is_rare)));
    if scan.map.extent.frames > 1 {
        panel.tag = source.time_text(t);
    }
    Ok(panel)
}

/// The maps around a pixel, at its own time. A view that was chosen is kept whole.
pub fn close_ups(chosen: &Choices, pick: &Pick) -> Result<Vec<Panel>> {
    let Choices { run, settings, field, .. } = chosen;
    let (size, is_chosen) =
        ([1.0, maps::pixel_aspect(&run.cube)], settings.x.is_some() || settings.y.is_some());
    let lengths = [0, 1].map(|axis| field[axis].len() as f64 * size[axis]);
    let side = (CLOSE_UP_PX * size[0].max(size[1])).min(lengths[0]).min(lengths[1]);
    let around = |axis: usize| {
        let (all, centre) = (&field[axis], [pick.pixel.x, pick.pixel.y][axis]);
        let length = ((side / size[axis]).round() as usize).max(16).min(all.len());
        let start = centre.saturating_sub(length / 2).clamp(all.start, all.end - length);
        if is_chosen { all.clone() } else { start..start + length }
    };
    let field = Field::new(&run.cube, pick.pixel.t, [0, 1].map(around));
    maps_of(chosen, &field, pick.pixel.t, std::slice::from_ref(pick))
}

/// The image with a dot at each event, of any frame, in its family's colour.
pub fn of_families(chosen: &Choices) -> Result<Panel> {
    let field = Field::new(&chosen.run.cube, chosen.scene.at.t, chosen.field.clone());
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
