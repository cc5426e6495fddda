//! DS9 regions in image coordinates, as a mask.

use std::path::Path;

use crate::error::AtPath;
use crate::{Error, Result, files};

const MAX_BYTES: u64 = 64 << 20;
const SKY_SYSTEMS: [&str; 8] =
    ["fk4", "fk5", "b1950", "j2000", "icrs", "galactic", "ecliptic", "linear"];

/// In pixels from 0.
enum Shape {
    /// A box, or the ellipse inside it.
    Turned {
        centre: [f64; 2],
        half: [f64; 2],
        sin_cos: (f64, f64),
        is_round: bool,
    },
    Polygon(Vec<[f64; 2]>),
}

pub fn is_region_file(path: &Path) -> bool {
    ["reg", "ds9"].contains(&&*files::extension(path))
        || files::start_of(path).starts_with("# Region")
}

/// In (y, x) order. A region that is excluded is taken out of the others, or out of the whole field.
pub fn read(path: &Path, [height, width]: [usize; 2]) -> Result<Vec<bool>> {
    if path.metadata().at(path)?.len() > MAX_BYTES {
        return Err(Error::file(path, "a file of regions may have up to 64 MiB."));
    }
    let bytes = std::fs::read(path).at(path)?;
    let text = encoding_rs::UTF_8.decode(&bytes).0.to_lowercase().replace("\r\n", "\n");
    let mut shapes = shapes(&text).at(path)?;
    shapes.sort_by_key(|&(is_included, _)| !is_included);
    let mut mask = vec![shapes.first().is_some_and(|first| !first.0); height * width];
    for (is_included, shape) in shapes {
        let [columns, rows] = shape.bounds([width, height]);
        for (y, x) in rows.flat_map(|y| columns.clone().map(move |x| (y, x))) {
            if shape.contains([x as f64, y as f64]) {
                mask[y * width + x] = is_included;
            }
        }
    }
    Ok(mask)
}

/// Each with whether it is included. DS9 excludes one by a minus, and astropy by a property.
fn shapes(text: &str) -> Result<Vec<(bool, Shape)>, String> {
    let (mut shapes, mut by_default) = (Vec::new(), true);
    for (line, number) in text.split(['\n', '\r']).zip(1..) {
        let line = without_texts(line);
        for part in line.split(';').map(str::trim).take_while(|part| !part.starts_with('#')) {
            let stated = part.split([' ', '\t', '#']).find_map(|it| it.strip_prefix("include="));
            let is_included = stated.map_or(by_default, |it| !["0", "false"].contains(&it));
            if part.starts_with("global") {
                by_default = is_included;
            }
            let shape = parse(part.split('#').next().unwrap_or_default())
                .map_err(|cause| format!("line {number}: {cause}"))?;
            shapes.extend(shape.map(|shape| (is_included && !part.starts_with('-'), shape)));
        }
    }
    Ok(shapes)
}

/// A property's value in quotes may hold anything. Elsewhere, a quote is a unit.
fn without_texts(line: &str) -> String {
    let (mut kept, mut characters) = (String::new(), line.chars());
    while let Some(character) = characters.next() {
        if "{\"'".contains(character) && kept.trim_end().ends_with('=') {
            let end = if character == '{' { '}' } else { character };
            characters.by_ref().take_while(|&it| it != end).for_each(drop);
        }
        kept.push(character);
    }
    kept
}

/// `None` for what only sets a style or the coordinates.
fn parse(text: &str) -> Result<Option<Shape>, String> {
    let mut words = text
        .trim_start_matches(['+', '-'])
        .split(['(', ')', ',', ' ', '\t'])
        .filter(|word| !word.is_empty());
    let name = match words.next() {
        None | Some("global" | "image" | "physical") => return Ok(None),
        Some(name) if SKY_SYSTEMS.contains(&name) || name.starts_with("wcs") => {
            return Err(format!(
                "its coordinates are {name}. Save the regions in image coordinates."
            ));
        }
        Some(name) => name,
    };
    if text.contains('(') && !text.contains(')') {
        return Err("its bracket is not closed. The file may be cut off.".to_owned());
    }
    let number = |word: &str| word.parse().ok().filter(|number: &f64| number.is_finite());
    let numbers: Option<Vec<f64>> = words.map(number).collect();
    let turned = |x: f64, y: f64, half: [f64; 2], degrees: &[f64], is_round| {
        let sin_cos = degrees.first().unwrap_or(&0.0).to_radians().sin_cos();
        Shape::Turned { centre: [x - 1.0, y - 1.0], half, sin_cos, is_round }
    };
    let shape = match (name, numbers.as_deref().unwrap_or_default()) {
        ("point", &[x, y]) => turned(x.round(), y.round(), [0.5; 2], &[], false),
        ("circle", &[x, y, radius]) => turned(x, y, [radius; 2], &[], true),
        ("ellipse", &[x, y, a, b, ref angle @ ..]) if angle.len() < 2 => {
            turned(x, y, [a, b], angle, true)
        }
        ("box", &[x, y, a, b, ref angle @ ..]) if angle.len() < 2 => {
            turned(x, y, [a / 2.0, b / 2.0], angle, false)
        }
        ("polygon", corners) if corners.len() >= 6 && corners.len() % 2 == 0 => {
            Shape::Polygon(corners.as_chunks().0.iter().map(|&[x, y]| [x - 1.0, y - 1.0]).collect())
        }
        _ => return Err("this is no box, circle, ellipse, polygon or point in pixels.".to_owned()),
    };
    Ok(Some(shape))
}

impl Shape {
    /// The columns and rows of a field of this size that it may cover.
    fn bounds(&self, size: [usize; 2]) -> [std::ops::Range<usize>; 2] {
        [0, 1].map(|axis| {
            let [low, high] = match self {
                Self::Turned { centre, half: [a, b], .. } => {
                    [-1.0, 1.0].map(|side| centre[axis] + side * a.hypot(*b))
                }
                Self::Polygon(corners) => [f64::min, f64::max].map(|end| {
                    corners.iter().map(|corner| corner[axis]).reduce(end).unwrap_or(0.0)
                }),
            };
            low as usize..size[axis].min((high + 1.0) as usize)
        })
    }

    fn contains(&self, [x, y]: [f64; 2]) -> bool {
        match self {
            &Self::Turned { centre, half, sin_cos: (sin, cos), is_round } => {
                let (x, y) = (x - centre[0], y - centre[1]);
                let (u, v) = ((x * cos + y * sin) / half[0], (y * cos - x * sin) / half[1]);
                if is_round { u.hypot(v) <= 1.0 } else { u.abs() <= 1.0 && v.abs() <= 1.0 }
            }
            Self::Polygon(corners) => {
                let sides = corners.iter().zip(corners.iter().cycle().skip(1));
                let crosses = |(a, b): &(&[f64; 2], &[f64; 2])| {
                    (a[1] > y) != (b[1] > y)
                        && x < a[0] + (y - a[1]) / (b[1] - a[1]) * (b[0] - a[0])
                };
                sides.filter(crosses).count() % 2 == 1
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_region_is_read_and_excluded_in_each_way_of_saying_so() {
        let cases: [(&str, &[bool]); 6] = [
            ("global color=#00ff00 include=1\nbox(1,2,3,4)\n-point(1,2)", &[true, false]),
            ("point(1,2) # include=false\npoint(1,2) #include=0", &[false, false]),
            ("global include=0\npoint(1,2)\npoint(1,2) # include=1", &[false, true]),
            ("image; point(1,2) # color=red; point(3,4)", &[true, true]),
            ("point(1,2) # text={a; b include=0} font=\"c;d\"; point(3,4)", &[true, true]),
            ("# a comment; point(1,2)", &[]),
        ];
        for (text, included) in cases {
            let read = Vec::from_iter(shapes(text).unwrap().into_iter().map(|it| it.0));
            assert_eq!(read, included, "{text}");
        }
        assert!(shapes("circle(1,2,3\")").is_err());
    }
}
