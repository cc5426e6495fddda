//! Where the pixels of one image are on the Sun.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize};

use super::projection::Projection;

pub const DEGREE_ARCSEC: f64 = 3600.0;
pub const TURN_ARCSEC: f64 = 360.0 * DEGREE_ARCSEC;
pub const RADIAN_ARCSEC: f64 = TURN_ARCSEC / std::f64::consts::TAU;

/// An angle per pixel along x and y.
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

/// What positions count from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum System {
    /// Some point of the field, whose place on the Sun is not known.
    Field,
    /// The centre of the disk, as the observer saw it.
    Helioprojective,
    Carrington,
    Stonyhurst,
}

impl System {
    /// Whether positions are longitudes and latitudes on the surface, which are given in degrees.
    pub fn is_heliographic(self) -> bool {
        matches!(self, Self::Carrington | Self::Stonyhurst)
    }

    pub fn unit(self) -> &'static str {
        if self.is_heliographic() { "deg" } else { "arcsec" }
    }

    pub fn symbol(self) -> &'static str {
        if self.is_heliographic() { "°" } else { "″" }
    }

    /// A place, such as `-320.5″, 14.0″`.
    pub fn text(self, [x, y]: [f64; 2]) -> String {
        match self {
            _ if (x + y).is_nan() => "out of sight".to_owned(),
            Self::Carrington => format!("{x:.2}°, {y:.2}° Carrington"),
            Self::Stonyhurst => format!("{x:.2}°, {y:.2}° Stonyhurst"),
            _ => format!("{x:.1}″, {y:.1}″"),
        }
    }

    /// What tables and exports call the two coordinates.
    pub fn columns(self) -> [&'static str; 2] {
        if self.is_heliographic() { ["lon_deg", "lat_deg"] } else { ["x_arcsec", "y_arcsec"] }
    }

    pub(super) fn unit_arcsec(self) -> f64 {
        if self.is_heliographic() { DEGREE_ARCSEC } else { 1.0 }
    }

    /// Records before format 3 say only whether it is helioprojective.
    fn stored<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Named(System),
            IsHelioprojective(bool),
        }
        Ok(match Stored::deserialize(from)? {
            Stored::Named(system) => system,
            Stored::IsHelioprojective(true) => Self::Helioprojective,
            Stored::IsHelioprojective(false) => Self::Field,
        })
    }
}

/// A linear map from pixel indices (x, y) to a plane, and that plane's projection.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub(super) reference_px: [f64; 2],
    pub(super) reference_arcsec: [f64; 2],
    pub(super) arcsec_from_px: [[f64; 2]; 2],
    #[serde(alias = "helioprojective", deserialize_with = "System::stored")]
    pub system: System,
    #[serde(default)]
    pub(super) projection: Projection,
}

impl Grid {
    /// With the pixel (x, y) at these arcseconds, and turned anticlockwise by the roll.
    pub(in crate::data) fn rolled(
        pixel: [f64; 2],
        arcsec: [f64; 2],
        [x, y]: [f64; 2],
        roll_degrees: f64,
    ) -> Option<Self> {
        let (sin, cos) = roll_degrees.to_radians().sin_cos();
        Self::through(pixel, arcsec, [[x * cos, -y * sin], [x * sin, y * cos]])
    }

    /// Helioprojective and flat. `None` if the matrix has no inverse.
    pub(in crate::data) fn through(
        reference_px: [f64; 2],
        reference_arcsec: [f64; 2],
        arcsec_from_px: [[f64; 2]; 2],
    ) -> Option<Self> {
        let (system, projection) = (System::Helioprojective, Projection::Flat);
        let grid = Self { reference_px, reference_arcsec, arcsec_from_px, system, projection };
        let is_placed = reference_arcsec.iter().all(|arcsec| arcsec.is_finite());
        (is_placed && grid.determinant().is_normal()).then_some(grid)
    }

    /// With only a scale, and the first pixel at 0.
    pub(in crate::data) fn of_size(PixelSize([x, y]): PixelSize) -> Self {
        Self {
            reference_px: [0.0; 2],
            reference_arcsec: [0.0; 2],
            arcsec_from_px: [[x, 0.0], [0.0, y]],
            system: System::Field,
            projection: Projection::Flat,
        }
    }

    pub(in crate::data) fn in_system(self, system: System) -> Self {
        Self { system, ..self }
    }

    fn determinant(&self) -> f64 {
        let [[a, b], [c, d]] = self.arcsec_from_px;
        a * d - b * c
    }

    /// Quicker, and as good for telling how images of nearly one pointing lie to each other.
    pub(in crate::data) fn for_aligning(self) -> Self {
        let is_curved = self.system.is_heliographic();
        Self { projection: if is_curved { self.projection } else { Projection::Flat }, ..self }
    }

    /// The grid of an image that starts at this pixel.
    pub(in crate::data) fn starting_at(self, pixel: [f64; 2]) -> Self {
        Self { reference_px: [0, 1].map(|i| self.reference_px[i] - pixel[i]), ..self }
    }

    /// With all of the image this far on.
    pub(in crate::data) fn moved(self, arcsec: [f64; 2]) -> Self {
        self.starting_at(self.pixels_of(arcsec))
    }

    fn pixels_of(&self, arcsec: [f64; 2]) -> [f64; 2] {
        let [dx, dy] = arcsec.map(|arcsec| arcsec / self.determinant());
        let [[a, b], [c, d]] = self.arcsec_from_px;
        [d * dx - b * dy, a * dy - c * dx]
    }

    /// Both coordinates, in whatever system.
    pub fn arcsec(&self, pixel: [f64; 2]) -> [f64; 2] {
        let [dx, dy] = [0, 1].map(|i| pixel[i] - self.reference_px[i]);
        let plane = self.arcsec_from_px.map(|row| row[0] * dx + row[1] * dy);
        if self.projection == Projection::Flat {
            return [0, 1].map(|i| self.reference_arcsec[i] + plane[i]);
        }
        let [longitude, latitude] = self.through_projection(Projection::angles, plane);
        let least = if self.system == System::Carrington { 0.0 } else { -TURN_ARCSEC / 2.0 };
        [longitude - ((longitude - least) / TURN_ARCSEC).floor() * TURN_ARCSEC, latitude]
    }

    /// The inverse of [`Self::arcsec`].
    pub fn pixel(&self, arcsec: [f64; 2]) -> [f64; 2] {
        let offset = self.pixels_of(match self.projection {
            Projection::Flat => [0, 1].map(|i| arcsec[i] - self.reference_arcsec[i]),
            _ => self.through_projection(Projection::plane, arcsec),
        });
        [0, 1].map(|i| self.reference_px[i] + offset[i])
    }

    fn through_projection(
        &self,
        convert: fn(Projection, [f64; 2], [f64; 2]) -> [f64; 2],
        arcsec: [f64; 2],
    ) -> [f64; 2] {
        let [point, reference] =
            [arcsec, self.reference_arcsec].map(|pair| pair.map(|angle| angle / RADIAN_ARCSEC));
        convert(self.projection, point, reference).map(|angle| angle * RADIAN_ARCSEC)
    }

    /// In the system's unit.
    pub fn pixel_size(&self) -> PixelSize {
        let [across, up] = self.arcsec_from_px;
        PixelSize([0, 1].map(|j| across[j].hypot(up[j]) / self.system.unit_arcsec()))
    }

    /// Keeps the roll, and the centre of a field of this width and height.
    pub(super) fn with_pixel_size(mut self, PixelSize(size): PixelSize, field: [usize; 2]) -> Self {
        let PixelSize(old) = self.pixel_size();
        for j in 0..2 {
            let (ratio, centre) = (size[j] / old[j], (field[j] as f64 - 1.0) / 2.0);
            self.arcsec_from_px.iter_mut().for_each(|row| row[j] *= ratio);
            // The header of an image that was thinned may still give the centre of the whole one.
            let whole_centre = (field[j] as f64 * ratio - 1.0) / 2.0;
            let reference = &mut self.reference_px[j];
            if ratio > 1.5 && (*reference - whole_centre).abs() <= ratio {
                *reference = centre;
            } else if self.system != System::Field {
                *reference = centre + (*reference - centre) / ratio;
            }
        }
        self
    }
}
