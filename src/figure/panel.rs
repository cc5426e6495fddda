//! The description of a figure: blocks of panels, each with layers of numbers.

use image::RgbImage;

use super::axis::{Axis, span};
use crate::look::{Rgb, Scale};

pub const INK: Rgb = Rgb::hex(0x000000);
pub const GREY: Rgb = Rgb::hex(0x707070);
pub const RED: Rgb = Rgb::hex(0xd6332b);
pub const BLUE: Rgb = Rgb::hex(0x1f6fc4);

pub type Point = [f64; 2];

/// Columns of panels, all as tall as each other, with a legend and a caption below.
#[derive(Default)]
pub struct Block {
    pub columns: Vec<Vec<Panel>>,
    pub caption: String,
}

pub struct Panel {
    pub letter: Option<char>,
    /// Follows the letter, inside the frame.
    pub tag: String,
    pub x: Axis,
    pub y: Axis,
    /// A second scale along the top.
    pub top: Option<Axis>,
    pub colour_bar: Option<(String, Scale)>,
    /// Height over width. A map keeps it exactly.
    pub aspect: f64,
    pub layers: Vec<Layer>,
}

#[derive(Clone)]
pub struct Layer {
    /// For the legend and the table of numbers.
    pub name: String,
    pub legend: Legend,
    pub colour: Rgb,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Legend {
    None,
    Inside,
    /// Once for the whole figure.
    Below,
}

#[derive(Clone)]
pub enum Shape {
    /// Fills the frame. `values`, if there are any, are those of its pixels, with rows from the top.
    Image {
        pixels: RgbImage,
        values: Vec<f32>,
    },
    /// Broken where a value is missing.
    Line {
        points: Vec<Point>,
        width_pt: f64,
    },
    /// Each entry is x, low and high.
    Band(Vec<[f64; 3]>),
    /// A histogram, whose entries are a bin's two edges and its height.
    Bars(Vec<[f64; 3]>),
    /// A line across the frame, at a value on the x axis (0) or the y axis (1).
    Rule {
        axis: usize,
        value: f64,
        dashed: bool,
    },
    Outline(Vec<[Point; 2]>),
    /// Translucent rectangles, by opposite corners, with the value that each stands for.
    Tint(Vec<([Point; 2], f32)>),
    Cross(Point),
    Dots(Vec<Point>),
    /// Many small points. Faint ones are a background to the rest.
    Cloud {
        points: Vec<Point>,
        is_faint: bool,
    },
    /// Only names a colour of an image.
    Swatch,
}

impl Block {
    pub fn of(columns: Vec<Vec<Panel>>) -> Self {
        Self { columns, ..Self::default() }
    }

    pub fn row(panels: impl IntoIterator<Item = Panel>) -> Self {
        Self::of(panels.into_iter().map(|panel| vec![panel]).collect())
    }

    /// Filled row by row, with at most this many across.
    pub fn grid(panels: Vec<Panel>, most_across: usize) -> Self {
        let across = panels.len().div_ceil(panels.len().div_ceil(most_across).max(1));
        let mut columns: Vec<_> = (0..across).map(|_| Vec::new()).collect();
        for (index, panel) in panels.into_iter().enumerate() {
            columns[index % across].push(panel);
        }
        Self::of(columns)
    }

    pub fn panels(&self) -> impl Iterator<Item = &Panel> {
        self.columns.iter().flatten()
    }
}

/// Leaves an entry only in the last legend that has it.
pub fn list_once(blocks: &mut [Block]) {
    let mut later: Vec<String> = Vec::new();
    for block in blocks.iter_mut().rev() {
        let layers = block.columns.iter_mut().flatten().flat_map(|panel| &mut panel.layers);
        for layer in layers.filter(|layer| layer.legend == Legend::Below) {
            if later.contains(&layer.name) {
                layer.legend = Legend::None;
            } else {
                later.push(layer.name.clone());
            }
        }
    }
}

/// In reading order. A lone panel needs none.
pub fn assign_letters(blocks: &mut [Block]) {
    if blocks.iter().flat_map(Block::panels).count() < 2 {
        return;
    }
    let mut letters = ('a'..='z').chain('A'..='Z');
    for block in blocks {
        // Tall panels at the left come before the stacks beside them.
        let tall = block.columns.iter().take_while(|column| column.len() == 1).count();
        let mut panels: Vec<_> =
            block.columns.iter_mut().flat_map(|column| column.iter_mut().enumerate()).collect();
        panels[tall..].sort_by_key(|(row, _)| *row);
        panels.into_iter().for_each(|(_, panel)| panel.letter = letters.next());
    }
}

impl Panel {
    pub fn new(x: Axis, y: Axis, layers: Vec<Layer>) -> Self {
        let tag = String::new();
        Self { letter: None, tag, x, y, top: None, colour_bar: None, aspect: 0.6, layers }
    }

    /// With a y axis that holds all that lies within the x axis.
    pub fn fitted(x: Axis, y_label: &str, layers: Vec<Layer>) -> Self {
        let points = layers.iter().flat_map(|layer| layer.shape.strokes()).flatten();
        let shown = points.filter(|point| (0.0..=1.0).contains(&x.share(point[0])));
        let y = Axis::new(y_label, span(shown.map(|point| point[1]))).padded(0.06);
        Self::new(x, y, layers)
    }

    pub fn shaped(self, aspect: f64) -> Self {
        Self { aspect, ..self }
    }

    pub fn is_map(&self) -> bool {
        self.layers.iter().any(|layer| matches!(layer.shape, Shape::Image { .. }))
    }
}

impl Layer {
    pub fn new(name: impl Into<String>, colour: Rgb, shape: Shape) -> Self {
        Self { name: name.into(), legend: Legend::None, colour, shape }
    }

    pub fn line(name: impl Into<String>, colour: Rgb, points: Vec<Point>) -> Self {
        Self::new(name, colour, Shape::Line { points, width_pt: 1.0 })
    }

    pub fn dashed(name: impl Into<String>, axis: usize, value: f64) -> Self {
        Self::new(name, INK, Shape::Rule { axis, value, dashed: true })
    }

    pub fn listed(self, legend: Legend) -> Self {
        Self { legend, ..self }
    }
}

impl Shape {
    /// The lines of a plot that text must keep clear of.
    pub fn strokes(&self) -> Vec<Vec<Point>> {
        match self {
            Self::Line { points, .. } => vec![points.clone()],
            Self::Cloud { points, .. } => points.iter().map(|&point| vec![point; 2]).collect(),
            Self::Band(entries) => [1, 2]
                .map(|edge| entries.iter().map(|entry| [entry[0], entry[edge]]).collect())
                .into(),
            Self::Bars(bins) => {
                let tops =
                    bins.iter().flat_map(|&[from, to, height]| [[from, height], [to, height]]);
                vec![tops.collect()]
            }
            _ => Vec::new(),
        }
    }
}

/// The edges between the cells of a grid that are in a set and those that are not. Cell (0, 0) spans
/// 0 to 1 on both axes.
pub fn outline(
    [width, height]: [usize; 2],
    is_in: impl Fn(usize, usize) -> bool,
) -> Vec<[Point; 2]> {
    let holds = |x: usize, y: usize| x < width && y < height && is_in(x, y);
    let mut edges = Vec::new();
    for (x, y) in (0..=height).flat_map(|y| (0..=width).map(move |x| (x, y))) {
        let (here, corner) = (holds(x, y), [x as f64, y as f64]);
        if here != holds(x.wrapping_sub(1), y) {
            edges.push([corner, [corner[0], corner[1] + 1.0]]);
        }
        if here != holds(x, y.wrapping_sub(1)) {
            edges.push([corner, [corner[0] + 1.0, corner[1]]]);
        }
    }
    edges
}
