//! A cube's pixels on the solar surface: their size, their distance from the limb, and where another
//! instrument sees them.

use super::grid::{DEGREE_ARCSEC, System, TURN_ARCSEC};
use super::rotation::{Observer, SOLAR_RADIUS_M};
use super::sky::Sky;
use crate::data::Pixel;
use crate::data::formats::fits::Header;

const SOLAR_RADIUS_KM: f64 = SOLAR_RADIUS_M / 1e3;

pub struct Surface<'a> {
    pub sky: &'a Sky,
    observer: Observer,
    /// That of the centre of the disk in a heliographic system, in degrees.
    central_longitude: Option<f64>,
}

impl<'a> Surface<'a> {
    pub fn new(sky: &'a Sky, header: &Header) -> Self {
        let observer = Observer::from_header(header);
        let central_longitude = match sky.grid.system {
            System::Carrington => header.number("CRLN_OBS"),
            _ => Some(observer.longitude_degrees),
        };
        Self { sky, observer, central_longitude }
    }

    /// The kilometres west and north of one step along x, and of one along y. Unless the map is
    /// heliographic, they are in the plane of the sky.
    pub fn steps_km(&self, Pixel { y, x, .. }: Pixel) -> [[f64; 2]; 2] {
        let (grid, [x, y]) = (&self.sky.grid, [x as f64, y as f64]);
        let here = grid.arcsec([x, y]);
        let per_arcsec = match grid.system.is_heliographic() {
            true => [(here[1] / DEGREE_ARCSEC).to_radians().cos(), 1.0]
                .map(|share| share * SOLAR_RADIUS_KM * DEGREE_ARCSEC.recip().to_radians()),
            false => [SOLAR_RADIUS_KM / self.observer.radius_arcsec; 2],
        };
        let within_a_turn = |step: f64| step - (step / TURN_ARCSEC).round() * TURN_ARCSEC;
        [[x + 1.0, y], [x, y + 1.0]].map(|next| {
            let next = grid.arcsec(next);
            [0, 1].map(|axis| within_a_turn(next[axis] - here[axis]) * per_arcsec[axis])
        })
    }

    /// The length of a move by (x, y) pixels from this one.
    pub fn distance_km(&self, from: Pixel, [x, y]: [f64; 2]) -> f64 {
        let [across, up] = self.steps_km(from);
        (x * across[0] + y * up[0]).hypot(x * across[1] + y * up[1])
    }

    /// The cosine of the angle between the line of sight and the vertical; `None` off the disk.
    pub fn mu(&self, pixel: Pixel) -> Option<f64> {
        let ([x, y], (sin, cos)) = (self.sky.place(pixel), self.observer.tilt);
        let mu = match self.sky.grid.system {
            System::Field => return None,
            System::Helioprojective => {
                (1.0 - (x.hypot(y) / self.observer.radius_arcsec).powi(2)).sqrt()
            }
            System::Carrington | System::Stonyhurst => {
                let [longitude, latitude] = [x - self.central_longitude?, y].map(f64::to_radians);
                latitude.sin() * sin + latitude.cos() * cos * longitude.cos()
            }
        };
        Some(mu).filter(|&mu| mu >= 0.0)
    }

    /// Where `other` sees one of this cube's places so many seconds later, in its own system.
    /// `None` if the two systems can't be related.
    pub fn carry(&self, place: [f64; 2], seconds: f64, other: &Self) -> Option<[f64; 2]> {
        let (own, theirs) = (self.observer, other.observer);
        // Headers differ more in their solar radius than two views from the Earth do.
        let are_together = (own.longitude_degrees - theirs.longitude_degrees).abs() < 0.1
            && (own.radius_arcsec / theirs.radius_arcsec - 1.0).abs() < 2e-3;
        let seen = || if are_together { theirs } else { own }.follow(place, &theirs, seconds);
        match [self, other].map(|surface| surface.sky.grid.system) {
            [System::Field, _] | [_, System::Field] => None,
            [System::Helioprojective, System::Helioprojective] => Some(seen()),
            [System::Helioprojective, _] => {
                let ([x, y], (sin, cos)) =
                    (seen().map(|at| at / theirs.radius_arcsec), theirs.tilt);
                let z = (1.0 - x * x - y * y).sqrt();
                let longitude = x.atan2(z * cos - y * sin).to_degrees();
                Some([
                    other.central_longitude? + longitude,
                    (y * cos + z * sin).asin().to_degrees(),
                ])
            }
            [own, theirs] => (own == theirs).then_some(place),
        }
    }
}
