//! SVG elements, in points from the top left of the page.

use base64::Engine;
use image::{ImageFormat, RgbImage};

use crate::look::Rgb;
use crate::plot::Point;
use crate::{Error, Result};

pub const WHITE: Rgb = Rgb::hex(0xffffff);

#[derive(Clone, Copy, Debug, Default)]
pub struct Area {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// Centred, and read from the bottom up.
    Upright,
}

#[derive(Default)]
pub struct Canvas {
    pub elements: String,
    clips: usize,
}

impl Area {
    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    /// The point at these shares of the width and height, from the bottom left.
    pub fn at(self, [x, y]: Point) -> Point {
        [self.left + x * self.width, self.bottom() - y * self.height]
    }

    pub fn corners(self) -> Vec<Point> {
        [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [0.0, 0.0]].map(|at| self.at(at)).into()
    }

    fn attributes(self) -> String {
        let Self { left, top, width, height } = self;
        format!(r#"x="{left:.2}" y="{top:.2}" width="{width:.2}" height="{height:.2}""#)
    }
}

/// XML can't hold most control characters, even escaped.
pub fn escaped(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn path(pieces: &[impl AsRef<[Point]>]) -> String {
    let mut path = String::new();
    for (index, [x, y]) in pieces.iter().flat_map(|piece| piece.as_ref().iter().enumerate()) {
        path += &format!("{}{x:.2} {y:.2}", if index == 0 { 'M' } else { 'L' });
    }
    path
}

impl Canvas {
    fn add(&mut self, element: &str) {
        self.elements.extend([element, "\n"]);
    }

    pub fn stroke(&mut self, pieces: &[impl AsRef<[Point]>], colour: Rgb, width: f64) {
        self.stroke_with(pieces, colour, width, r#"stroke-linecap="square""#);
    }

    pub fn dashes(&mut self, pieces: &[impl AsRef<[Point]>], colour: Rgb, width: f64) {
        self.stroke_with(pieces, colour, width, r#"stroke-dasharray="3 2""#);
    }

    fn stroke_with(
        &mut self,
        pieces: &[impl AsRef<[Point]>],
        colour: Rgb,
        width: f64,
        style: &str,
    ) {
        let path = path(pieces);
        self.add(&format!(
            r#"<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" {style}/>"#
        ));
    }

    pub fn fill(&mut self, polygons: &[impl AsRef<[Point]>], colour: Rgb, opacity: f64) {
        let path = path(polygons);
        self.add(&format!(r#"<path d="{path}" fill="{colour}" fill-opacity="{opacity:.2}"/>"#));
    }

    pub fn dot(&mut self, [x, y]: Point, radius: f64, colour: Rgb) {
        self.add(&format!(
            r#"<circle cx="{x:.2}" cy="{y:.2}" r="{radius}" fill="{colour}" stroke="black" stroke-width="0.25"/>"#
        ));
    }

    /// `at` is on the baseline.
    pub fn text(&mut self, text: &str, [x, y]: Point, size: f64, anchor: Anchor) {
        let (anchor, turn) = match anchor {
            Anchor::Start => ("start", String::new()),
            Anchor::Middle => ("middle", String::new()),
            Anchor::End => ("end", String::new()),
            Anchor::Upright => ("middle", format!(r#" transform="rotate(-90 {x:.2} {y:.2})""#)),
        };
        let text = escaped(text);
        self.add(&format!(
            r#"<text x="{x:.2}" y="{y:.2}" font-size="{size}" text-anchor="{anchor}"{turn}>{text}</text>"#
        ));
    }

    /// At its own resolution, and unsmoothed. Browsers read the style, and converters the attribute.
    pub fn image(&mut self, pixels: &RgbImage, area: Area) -> Result<()> {
        let mut png = std::io::Cursor::new(Vec::new());
        pixels
            .write_to(&mut png, ImageFormat::Png)
            .map_err(|cause| Error::Bug(cause.to_string()))?;
        let (area, data) =
            (area.attributes(), base64::prelude::BASE64_STANDARD.encode(png.get_ref()));
        self.add(&format!(
            r#"<image {area} preserveAspectRatio="none" image-rendering="optimizeSpeed" style="image-rendering:pixelated" xlink:href="data:image/png;base64,{data}"/>"#
        ));
        Ok(())
    }

    pub fn clipped<T>(&mut self, area: Area, draw: impl FnOnce(&mut Self) -> T) -> T {
        self.clips += 1;
        let (id, area) = (self.clips, area.attributes());
        self.add(&format!(
            r#"<clipPath id="frame{id}"><rect {area}/></clipPath><g clip-path="url(#frame{id})">"#
        ));
        let drawn = draw(self);
        self.add("</g>");
        drawn
    }
}
