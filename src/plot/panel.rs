//! The description of one plot: its axes, and layers of numbers.

use std::sync::Arc;

use image::RgbImage;

use super::axis::{Axis, span};
use crate::look::{ColourMap, Rgb, Scale};

/// On the screen, these two are the colours of text and of weak text.
pub const INK: Rgb = Rgb::hex(0x000000);
pub const GREY: Rgb = Rgb::hex(0x707070);
pub const RED: Rgb = Rgb::hex(0xd6332b);
pub const BLUE: Rgb = Rgb::hex(0x1f6fc4);
pub const RARE: Rgb = Rgb::hex(0x12b5cb);
const MISSING: Rgb = Rgb::hex(0xc9d6df);
const MISSING_BESIDE_BLUE: Rgb = Rgb::hex(0x8c8c8c);

pub type Point = [f64; 2];

pub struct Panel {
    pub letter: Option<char>,
    /// Follows the letter, inside the frame.
    pub tag: String,
    pub x: Axis,
    pub y: Axis,
    /// A second scale along the top.
    pub top: Option<Axis>,
    /// Height over width. A map keeps it, unless that leaves the plots beside it no room.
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
    /// Fills the frame, with a colour bar. Missing values have the layer's colour.
    Image(Arc<Grid>, Scale),
    /// Fills the frame.
    Picture(RgbImage),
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
    /// Translucent rectangles, by opposite corners, with the value that each stands for. One whose
    /// y is missing is as tall as the frame.
    Tint(Vec<([Point; 2], f32)>),
    /// Solid rectangles, by opposite corners.
    Blocks(Vec<[Point; 2]>),
    Cross(Point),
    Dots(Vec<Point>),
    /// Many small points. Faint ones are a background to the rest.
    Cloud {
        points: Vec<Point>,
        is_faint: bool,
    },
    /// Only names a colour.
    Swatch,
}

/// The values of an image, with rows from the top.
pub struct Grid {
    pub size: [usize; 2],
    pub values: Vec<f32>,
}

impl Panel {
    pub fn new(x: Axis, y: Axis, layers: Vec<Layer>) -> Self {
        let tag = String::new();
        Self { letter: None, tag, x, y, top: None, aspect: 0.6, layers }
    }

    /// With a y axis that holds the lines and bands within the x axis.
    pub fn fitted(x: Axis, y_label: &str, layers: Vec<Layer>) -> Self {
        let points = layers.iter().flat_map(|layer| match &layer.shape {
            Shape::Line { points, .. } => points.clone(),
            Shape::Band(band) => band.iter().flat_map(|&[x, a, b]| [[x, a], [x, b]]).collect(),
            _ => Vec::new(),
        });
        let shown = points.filter(|point| (0.0..=1.0).contains(&x.share(point[0])));
        let y = Axis::new(y_label, span(shown.map(|point| point[1]))).padded(0.06);
        Self::new(x, y, layers)
    }

    pub fn of_image([x, y]: [Axis; 2], label: String, grid: Arc<Grid>, scale: Scale) -> Self {
        let missing =
            if scale.colours == ColourMap::ZeroCentred { MISSING_BESIDE_BLUE } else { MISSING };
        Self::new(x, y, vec![Layer::new(label, missing, Shape::Image(grid, scale))])
    }

    /// Its label and its scale.
    pub fn colour_bar(&self) -> Option<(&str, Scale)> {
        match self.layers.first()? {
            Layer { name, shape: Shape::Image(_, scale), .. } => Some((name, *scale)),
            _ => None,
        }
    }

    pub fn shaped(self, aspect: f64) -> Self {
        Self { aspect, ..self }
    }

    pub fn is_map(&self) -> bool {
        self.layers.iter().any(|layer| matches!(layer.shape, Shape::Image(..) | Shape::Picture(_)))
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
