//! Where the Sun's rotation carries a point between two images.

use serde::{Deserialize, Serialize};

use super::grid::RADIAN_ARCSEC;
use crate::data::formats::fits::Header;

/// Sidereal degrees per day: a + b sin² + c sin⁴ of the latitude, for small magnetic features
/// (Snodgrass and Ulrich 1990).
const ROTATION: [f64; 3] = [14.713, -2.396, -1.787];
/// Stonyhurst longitudes count from the Earth, which moves on by this many degrees per day.
const EARTH_ORBIT: f64 = 0.9856;
pub(super) const SOLAR_RADIUS_M: f64 = 6.957e8;
const RADIUS_AT_1_AU_ARCSEC: f64 = 959.23;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Observer {
    pub(super) radius_arcsec: f64,
    /// Sine and cosine of the observer's heliographic latitude.
    pub(super) tilt: (f64, f64),
    pub(super) longitude_degrees: f64,
}

/// The Earth's heliographic latitude in degrees and its distance in au, by the Astronomical Almanac's
/// low-precision formulae.
fn earth_at(time: jiff::Timestamp) -> [f64; 2] {
    let days = time.as_second() as f64 / 86_400.0 - 10_957.5;
    let anomaly = (357.528 + 0.985_600_3 * days).to_radians();
    let longitude = 280.46 + 0.985_647_4 * days + 1.915 * anomaly.sin();
    let from_node = (longitude - 75.76 - 3.82e-5 * days).to_radians();
    let latitude = (from_node.sin() * 7.25f64.to_radians().sin()).asin();
    [latitude.to_degrees(), 1.000_14 - 0.016_71 * anomaly.cos()]
}

impl Observer {
    /// What the header lacks is as from the Earth, on its day or else on average.
    pub fn from_header(header: &Header) -> Self {
        let first = |keys: &[&str]| keys.iter().find_map(|key| header.number(key));
        let [latitude, distance_au] = header.start().map_or([0.0, 1.0], earth_at);
        let latitude = first(&["HGLT_OBS", "CRLT_OBS", "SOLAR_B0"]).unwrap_or(latitude);
        let by_distance = first(&["DSUN_OBS"]).map(|m| (SOLAR_RADIUS_M / m).asin() * RADIAN_ARCSEC);
        let radius = first(&["RSUN_OBS", "RSUN_ARC"]).or(by_distance);
        Self {
            radius_arcsec: radius
                .filter(|&radius| radius > 0.0)
                .unwrap_or(RADIUS_AT_1_AU_ARCSEC / distance_au),
            tilt: latitude.to_radians().sin_cos(),
            longitude_degrees: header.number("HGLN_OBS").unwrap_or(0.0),
        }
    }

    /// Where the point that this observer sees at `arcsec` is seen by `later` after `seconds`. A point
    /// off the disk is taken to lie in the plane of the sky, so the map has no break at the limb.
    pub fn follow(&self, arcsec: [f64; 2], later: &Self, seconds: f64) -> [f64; 2] {
        let [x, y] = arcsec.map(|arcsec| arcsec / self.radius_arcsec);
        let square = x * x + y * y;
        let z = (1.0 - square).max(0.0).sqrt();
        let (sin, cos) = self.tilt;
        let (north, near) = (y * cos + z * sin, z * cos - y * sin);
        let sin2 = north * north / square.max(1.0);
        let rate = ROTATION[0] + sin2 * (ROTATION[1] + sin2 * ROTATION[2]) - EARTH_ORBIT;
        let turn = rate * seconds / 86_400.0 - (later.longitude_degrees - self.longitude_degrees);
        let (turn_sin, turn_cos) = turn.to_radians().sin_cos();
        let (x, near) = (x * turn_cos + near * turn_sin, near * turn_cos - x * turn_sin);
        let (sin, cos) = later.tilt;
        let is_behind = z > 0.0 && near * cos + north * sin < -0.05;
        [x, north * cos - near * sin]
            .map(|v| if is_behind { f64::NAN } else { v * later.radius_arcsec })
    }
}
