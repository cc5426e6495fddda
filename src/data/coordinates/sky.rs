//! Where pixels are on the Sun, in arcseconds.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::data::formats::fits::{Header, Value};

const TURN_ARCSEC: f64 = 360.0 * 3600.0;

/// Arcseconds per pixel along x and y.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PixelSize(pub [f64; 2]);

impl FromStr for PixelSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let size = |part: &str| part.trim().parse().ok().filter(|size| (1e-9..1e9).contains(size));
        let (x, y) = text.split_once(',').unwrap_or((text, text));
        let sizes = size(x).zip(size(y)).map(|(x, y)| Self([x, y]));
        sizes.ok_or("give arcseconds per pixel, such as 0.48, or x and y as 0.35,0.17".to_owned())
    }
}

impl fmt::Display for PixelSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y] = self.0.map(|size| (size * 1e5).round() / 1e5);
        if x == y { write!(formatter, "{x}") } else { write!(formatter, "{x},{y}") }
    }
}

/// A linear map from pixel indices (x, y) to arcseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sky {
    reference_px: [f64; 2],
    reference_arcsec: [f64; 2],
    arcsec_from_px: [[f64; 2]; 2],
    /// Whether positions count from the centre of the Sun, and not just from the first pixel.
    pub helioprojective: bool,
}

impl Sky {
    /// From the FITS axes with these numbers, if the header gives them a scale in solar coordinates.
    pub(in crate::data) fn from_header(header: &Header, axes: [usize; 2]) -> Option<Self> {
        let number = |key: &str, axis: usize| header.number(&format!("{key}{}", axes[axis]));
        let element =
            |key: &str, i: usize, j: usize| header.number(&format!("{key}{}_{}", axes[i], axes[j]));
        let (x_unit, is_solar) = angle_unit(header, axes[0])?;
        let unit = [x_unit, angle_unit(header, axes[1])?.0];
        let cells = [[(0, 0), (0, 1)], [(1, 0), (1, 1)]];
        let has = |key| cells.as_flattened().iter().any(|&(i, j)| element(key, i, j).is_some());
        // PC outranks CD, as in wcslib.
        let matrix = if has("CD") && !(has("PC") && number("CDELT", 0).is_some()) {
            cells.map(|row| row.map(|(i, j)| unit[i] * element("CD", i, j).unwrap_or(0.0)))
        } else {
            let step = [unit[0] * number("CDELT", 0)?, unit[1] * number("CDELT", 1)?];
            if has("PC") {
                let pc = |i, j| element("PC", i, j).unwrap_or(f64::from(i == j));
                cells.map(|row| row.map(|(i, j)| step[i] * pc(i, j)))
            } else {
                let roll = number("CROTA", 1).or(header.number("CROTA")).unwrap_or(0.0);
                let (sin, cos) = roll.to_radians().sin_cos();
                [[step[0] * cos, -step[1] * sin], [step[0] * sin, step[1] * cos]]
            }
        };
        let pixel = [0, 1].map(|axis| number("CRPIX", axis).unwrap_or(0.0) - 1.0);
        // wcslib writes a longitude east of the centre as one near 360°.
        let arcsec = [0, 1].map(|axis| match unit[axis] * number("CRVAL", axis).unwrap_or(0.0) {
            far if far > TURN_ARCSEC / 2.0 => far - TURN_ARCSEC,
            near => near,
        });
        let helioprojective = is_solar && number("CRPIX", 0).or(number("CRVAL", 0)).is_some();
        Some(Self { helioprojective, ..Self::through(pixel, arcsec, matrix)? })
    }

    /// With the pixel (x, y) at these arcseconds, and x along solar west.
    pub(in crate::data) fn upright(
        pixel: [f64; 2],
        arcsec: [f64; 2],
        [x, y]: [f64; 2],
    ) -> Option<Self> {
        Self::through(pixel, arcsec, [[x, 0.0], [0.0, y]])
    }

    /// `None` if the matrix has no inverse.
    pub(in crate::data) fn through(
        reference_px: [f64; 2],
        reference_arcsec: [f64; 2],
        arcsec_from_px: [[f64; 2]; 2],
    ) -> Option<Self> {
        let sky = Self { reference_px, reference_arcsec, arcsec_from_px, helioprojective: true };
        let is_placed = reference_arcsec.iter().all(|arcsec| arcsec.is_finite());
        (is_placed && sky.determinant().is_normal()).then_some(sky)
    }

    fn determinant(&self) -> f64 {
        let [[a, b], [c, d]] = self.arcsec_from_px;
        a * d - b * c
    }

    /// The same sky with the columns of an image this wide in the opposite order.
    pub(in crate::data) fn mirrored(mut self, width: usize) -> Self {
        self.reference_px[0] = width as f64 - 1.0 - self.reference_px[0];
        self.arcsec_from_px.iter_mut().for_each(|row| row[0] = -row[0]);
        self
    }

    /// The pixel (x, y) at these arcseconds.
    pub fn pixel(&self, arcsec: [f64; 2]) -> [f64; 2] {
        let [dx, dy] = [0, 1].map(|i| (arcsec[i] - self.reference_arcsec[i]) / self.determinant());
        let [[a, b], [c, d]] = self.arcsec_from_px;
        [self.reference_px[0] + d * dx - b * dy, self.reference_px[1] + a * dy - c * dx]
    }

    /// Keeps the pointing and roll of `known`, if there is one.
    pub(in crate::data) fn with_pixel_size(
        known: Option<Self>,
        PixelSize(size): PixelSize,
    ) -> Self {
        let sky = known.unwrap_or(Self {
            reference_px: [0.0; 2],
            reference_arcsec: [0.0; 2],
            arcsec_from_px: [[1.0, 0.0], [0.0, 1.0]],
            helioprojective: false,
        });
        let PixelSize(old) = sky.pixel_size();
        let arcsec_from_px =
            sky.arcsec_from_px.map(|row| [0, 1].map(|j| row[j] * size[j] / old[j]));
        Self { arcsec_from_px, ..sky }
    }

    pub fn pixel_size(&self) -> PixelSize {
        PixelSize([0, 1].map(|j| self.arcsec_from_px[0][j].hypot(self.arcsec_from_px[1][j])))
    }

    pub fn arcsec(&self, x: f64, y: f64) -> [f64; 2] {
        let (dx, dy) = (x - self.reference_px[0], y - self.reference_px[1]);
        let matrix = self.arcsec_from_px;
        [0, 1].map(|i| self.reference_arcsec[i] + matrix[i][0] * dx + matrix[i][1] * dy)
    }

    /// Header cards for an image whose first two FITS axes are x and y.
    pub fn cards(&self) -> Vec<(String, Value)> {
        let kinds = if self.helioprojective { ["HPLN-TAN", "HPLT-TAN"] } else { ["X", "Y"] };
        let PixelSize(step) = self.pixel_size();
        let mut cards = Vec::new();
        for (i, axis) in [(0, 1), (1, 2)] {
            let [along_x, along_y] = self.arcsec_from_px[i].map(|element| element / step[i]);
            cards.extend([
                (format!("CTYPE{axis}"), Value::Text(kinds[i].to_owned())),
                (format!("CUNIT{axis}"), Value::Text("arcsec".to_owned())),
                (format!("CRPIX{axis}"), Value::Number(self.reference_px[i] + 1.0)),
                (format!("CRVAL{axis}"), Value::Number(self.reference_arcsec[i])),
                (format!("CDELT{axis}"), Value::Number(step[i])),
                (format!("PC{axis}_1"), Value::Number(along_x)),
                (format!("PC{axis}_2"), Value::Number(along_y)),
            ]);
        }
        cards
    }
}

/// Arcseconds per unit of a FITS axis, and whether the axis is helioprojective.
fn angle_unit(header: &Header, axis: usize) -> Option<(f64, bool)> {
    let text = |key: &str| header.text(&format!("{key}{axis}")).map(str::to_ascii_lowercase);
    let kind = text("CTYPE").unwrap_or_default();
    let solar = kind.starts_with("hpl") || kind.starts_with("sol");
    // The scale of a tabulated axis is a placeholder, and other sky systems are not the Sun's.
    if kind.ends_with("-tab") || !(solar || ["", "x", "y"].contains(&kind.as_str())) {
        return None;
    }
    let unit = match text("CUNIT").as_deref() {
        Some("mas") => 1e-3,
        Some("arcsec" | "arcsecs" | "arc-sec") => 1.0,
        Some("arcmin") => 60.0,
        Some("deg" | "degree" | "degrees") => 3600.0,
        Some("rad") => TURN_ARCSEC / std::f64::consts::TAU,
        None if solar => 1.0,
        _ => return None,
    };
    Some((unit, solar))
}
