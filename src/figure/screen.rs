//! The figures of a screening: a frame with its flagged cells, and the cells' distributions.

use std::sync::Arc;

use image::DynamicImage;

use super::block::Block;
use super::outline::outline;
use super::{Figure, FigureSettings, Kind, Width};
use crate::look::{self, ColourMap, Rgb, Scale, Stretch};
use crate::plot::{self, Axis, Grid, INK, Layer, Legend, Panel, Point, Shape, Spacing};
use crate::screen::{CellMap, Filter, Frame, Order, Screening};
use crate::{Error, Result};

/// Frames that are searched for one with cells, which under some methods none has.
const MOST_TRIED: usize = 1000;
const FLAGGED: Rgb = Rgb::hex(0xff4b3e);
const INSPECTED: Rgb = Rgb::hex(0x00c2de);

impl Figure {
    /// Of the frame and cell that `settings` name.
    pub fn of_screening(screening: &Screening, settings: &FigureSettings) -> Result<Self> {
        let inputs = screening.frames().iter().map(|frame| screening.path(frame)).collect();
        if settings.kind == Kind::Imbalance {
            return Self::of_evaluation(screening.folder(), settings, inputs);
        }
        let frame = chosen_frame(screening, settings.image.as_deref())?;
        let cells = screening.cell_map(frame)?;
        if let Some((cells, cell)) = cells.as_ref().zip(settings.cell)
            && cells.values.get(cell).is_none_or(|score| score.is_nan())
        {
            return Err(Error::invalid(format!("{} has no judged cell there.", frame.file)));
        }
        let mut block = match (settings.kind, &cells) {
            (Kind::Cells, _) => overlay(screening, frame, cells.as_ref(), settings)?,
            (Kind::Ranges, Some(cells)) => ranges(screening, frame, cells, settings)?,
            (Kind::Ranges, None) if !screening.model().method().judges_cells() => {
                return Err(Error::invalid("only auto and the Anomalyzer judge single cells."));
            }
            (Kind::Ranges, None) => {
                return Err(Error::invalid(format!(
                    "{} has no cells. Choose another frame.",
                    frame.file
                )));
            }
            _ => {
                return Err(Error::invalid(
                    "a screening folder has the kinds cells, ranges and imbalance.",
                ));
            }
        };
        let score = screening.score(frame).map(|score| format!(", score {score:.2}"));
        let (verdict, reason) =
            (screening.verdict(frame).name(), look::sentence(&screening.reason(frame)));
        block.caption =
            format!("{}: {verdict}{}. {reason}", frame.name(), score.unwrap_or_default());
        if settings.kind == Kind::Cells && !is_at_hand(screening, frame) {
            block.caption = format!("Thumbnail of {}", block.caption);
        }
        let model = screening.model();
        let provenance = serde_json::json!({
            "sunsift_version": crate::VERSION,
            "input": frame.name(),
            "settings": {
                "method": model.method().name(),
                "thresholds": model.thresholds,
                "trained_on": model.trained_on,
            },
        });
        let image = settings.image.as_ref().map(|_| frame.name().to_owned());
        Ok(Self::new(
            vec![block],
            &FigureSettings { image, ..settings.clone() },
            provenance,
            inputs,
        ))
    }
}

/// Without a name, the worst that has cells and is not absent.
pub fn chosen_frame<'a>(screening: &'a Screening, name: Option<&str>) -> Result<&'a Frame> {
    let mut ids = match name {
        Some(name) => screening.frames_named(&[name.to_owned()])?,
        None => screening.select(&Filter::default(), Order::WorstFirst),
    };
    ids.sort_by_key(|&id| screening.frame(id).is_some_and(|frame| frame.is_absent));
    let frames = || ids.iter().filter_map(|&id| screening.frame(id));
    let has_cells = |frame: &&Frame| screening.cell_map(frame).is_ok_and(|cells| cells.is_some());
    let worst = frames().take(MOST_TRIED).find(has_cells).or(frames().next());
    worst.ok_or_else(|| Error::invalid("it holds no frames."))
}

fn is_at_hand(screening: &Screening, frame: &Frame) -> bool {
    !frame.is_absent && screening.path(frame).exists()
}

fn overlay(
    screening: &Screening,
    frame: &Frame,
    cells: Option<&CellMap>,
    settings: &FigureSettings,
) -> Result<Block> {
    let facts = frame.facts.as_ref().map_err(|cause| Error::file(screening.path(frame), cause))?;
    let pictures = screening.pictures();
    let thumbnail =
        if is_at_hand(screening, frame) { None } else { pictures.thumbnail(frame.id)? };
    let grey = thumbnail.map_or_else(|| pictures.full_size(frame.id), Ok)?;
    let pixels = DynamicImage::from(grey).into_rgb8();
    let [width, height] = [facts.kind.width_px, facts.kind.height_px].map(|side| side as f64);
    let (x, y) = (Axis::new("x [pixel]", [0.0, width]), Axis::new("y [pixel]", [height, 0.0]));
    let image = Layer::new("Frame", INK, Shape::Picture(pixels));
    let mut panel = Panel::new(x, y, vec![image]).shaped((height / width).clamp(0.2, 3.0));
    let Some(cells) = cells else { return Ok(Block::row([panel])) };

    let (grid, threshold) = (cells.grid, screening.thresholds().score);
    let in_px = |at: Point| {
        [0, 1].map(|i| f64::from(grid.origin_px[i]) + at[i] * f64::from(grid.cell_px[i]))
    };
    let edges =
        |is_in: &dyn Fn(usize) -> bool| outline([grid.side; 2], |x, y| is_in(y * grid.side + x));
    let outlines = |place: &dyn Fn(Point) -> Point| {
        let shape = |edges: Vec<[Point; 2]>| {
            Shape::Outline(edges.iter().map(|edge| edge.map(place)).collect())
        };
        let name = format!("Cell score > {}", (threshold * 1e4).round() / 1e4);
        let flagged =
            Layer::new(name, FLAGGED, shape(edges(&|cell| cells.values[cell] > threshold)));
        let inspected = settings.cell.map(|chosen| {
            Layer::new(cell_name(cells, chosen), INSPECTED, shape(edges(&|cell| cell == chosen)))
        });
        [flagged].into_iter().chain(inspected).map(|layer| layer.listed(Legend::Below))
    };
    let tint =
        |cell| (grid.corners_px(cell).map(|corner| corner.map(f64::from)), cells.values[cell]);
    panel.layers.push(Layer::new(
        "Flagged cells",
        FLAGGED,
        Shape::Tint(cells.flagged(threshold).map(tint).collect()),
    ));
    panel.layers.extend(outlines(&in_px));
    if settings.width == Width::Column {
        return Ok(Block::row([panel]));
    }
    let mut scores = score_map(cells);
    scores.layers.extend(outlines(&|at| at.map(|edge| edge + 0.5)));
    Ok(Block::row([panel, scores]))
}

fn score_map(cells: &CellMap) -> Panel {
    let scale = Scale {
        limits: [0.0, 1.0],
        stretch: Stretch::Linear,
        colours: ColourMap::Cividis,
        reversed: false,
    };
    let side = cells.grid.side;
    let ends = [0.5, side as f64 + 0.5];
    let axes = [("Column", ends), ("Row", [ends[1], ends[0]])]
        .map(|(label, ends)| Axis::new(label, ends).spaced(Spacing::Whole));
    let grid = Arc::new(Grid { size: [side; 2], values: cells.values.clone() });
    let mut panel = Panel::of_image(axes, "Cell score".to_owned(), grid, scale).shaped(1.0);
    // Off the disk, nothing is amiss.
    panel.layers[0].colour = Rgb::hex(0xffffff);
    panel
}

fn cell_name(cells: &CellMap, cell: usize) -> String {
    format!("Row {}, column {}", cell / cells.grid.side + 1, cell % cells.grid.side + 1)
}

fn ranges(
    screening: &Screening,
    frame: &Frame,
    cells: &CellMap,
    settings: &FigureSettings,
) -> Result<Block> {
    let across = if settings.width.is_wide() { 3 } else { 2 };
    let mut chosen: Vec<_> =
        (0..cells.values.len()).filter(|&cell| !cells.values[cell].is_nan()).collect();
    chosen.retain(|&cell| settings.cell.is_none_or(|only| only == cell));
    chosen.sort_by(|&a, &b| cells.values[b].total_cmp(&cells.values[a]));
    // The dark corners score high at the least change, and say little.
    let side = cells.grid.side;
    let is_telling = |cell: usize| {
        let [x, y] = [cell % side, cell / side].map(|at| (at as f32 + 0.5) / side as f32 - 0.5);
        x.hypot(y) < 0.4 && cells.values[cell] > screening.thresholds().score
    };
    chosen.sort_by_key(|&cell| !is_telling(cell));
    let mut panels = Vec::new();
    for &cell in chosen.iter().take(settings.count_or(2 * across)?) {
        let panel = screening.cell_distribution(frame, cell)?.as_ref().map(plot::cell_distribution);
        panels
            .extend(panel.map(|panel| Panel { tag: cell_name(cells, cell), ..panel.shaped(0.7) }));
    }
    match &mut panels[..] {
        [] => return Err(Error::invalid(format!("no cell of {} is judged.", frame.file))),
        [only] if settings.width.is_wide() => only.aspect = 0.4,
        _ => {}
    }
    Ok(Block::grid(panels, across))
}
