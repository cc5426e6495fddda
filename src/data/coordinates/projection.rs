//! The projections of the FITS standard that solar data use (Calabretta and Greisen 2002).

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Projection {
    /// The plane's own coordinates are the angles.
    #[default]
    Flat,
    /// AZP, seen from this many radii behind the sphere's centre. From 0 it is TAN.
    Perspective(f64),
    /// ARC.
    Equidistant,
    /// CAR.
    PlateCarree,
    /// CEA, with its λ.
    EqualArea(f64),
}

impl Projection {
    pub fn is_cylindrical(self) -> bool {
        matches!(self, Self::PlateCarree | Self::EqualArea(_))
    }

    /// The longitude and latitude of a point of the plane whose origin is at `reference`, all in
    /// radians. NaN where the plane has no point of the sphere.
    pub fn angles(self, [x, y]: [f64; 2], reference: [f64; 2]) -> [f64; 2] {
        let zenithal = |from_reference: f64| {
            let ((sin, cos), radius) =
                (from_reference.sin_cos(), x.hypot(y).max(f64::MIN_POSITIVE));
            [cos, sin * (x / radius), sin * (y / radius)]
        };
        let cylindrical = |latitude: f64| {
            let (sin, cos) = latitude.sin_cos();
            if cos < 0.0 { [f64::NAN; 3] } else { [cos * x.cos(), cos * x.sin(), sin] }
        };
        let [ahead, west, north] = match self {
            Self::Flat => return [reference[0] + x, reference[1] + y],
            Self::Perspective(mu) => {
                let slope = x.hypot(y) / (mu + 1.0);
                zenithal(slope.atan() + (mu * slope / slope.hypot(1.0)).asin())
            }
            Self::Equidistant => zenithal(x.hypot(y)),
            Self::PlateCarree => cylindrical(y),
            Self::EqualArea(lambda) => cylindrical((lambda * y).asin()),
        };
        let (sin, cos) = reference[1].sin_cos();
        let (ahead, north) = (ahead * cos - north * sin, ahead * sin + north * cos);
        [reference[0] + west.atan2(ahead), north.atan2(ahead.hypot(west))]
    }

    /// The inverse of [`Self::angles`].
    pub fn plane(self, [longitude, latitude]: [f64; 2], reference: [f64; 2]) -> [f64; 2] {
        let (turn, (sin, cos)) = (longitude - reference[0], reference[1].sin_cos());
        let (ahead, west) = (latitude.cos() * turn.cos(), latitude.cos() * turn.sin());
        let north = latitude.sin();
        let (ahead, north) = (ahead * cos + north * sin, north * cos - ahead * sin);
        let aside = west.hypot(north).max(f64::MIN_POSITIVE);
        match self {
            Self::Flat => [turn, latitude - reference[1]],
            Self::Perspective(mu) => [west, north].map(|part| part * (mu + 1.0) / (mu + ahead)),
            Self::Equidistant => [west, north].map(|part| part / aside * aside.atan2(ahead)),
            Self::PlateCarree => [west.atan2(ahead), north.asin()],
            Self::EqualArea(lambda) => [west.atan2(ahead), north / lambda],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Projection::*;

    #[test]
    fn each_projection_is_undone_by_its_inverse() {
        for projection in
            [Flat, Perspective(0.0), Perspective(0.82), Equidistant, PlateCarree, EqualArea(0.9)]
        {
            for point in [[0.0, 0.0], [0.3, -0.5], [-1e-5, 2e-5]] {
                let back = projection.plane(projection.angles(point, [4.0, -0.4]), [4.0, -0.4]);
                assert!((back[0] - point[0]).hypot(back[1] - point[1]) < 1e-12, "{projection:?}");
            }
        }
    }
}
