//! Where each of a cube's pixels is on the Sun, as the pointing changes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bridge;
use super::grid::{Grid, PixelSize};
use super::rotation::Observer;
use crate::data::{Extent, Pixel};

#[derive(Clone, Debug, PartialEq)]
pub struct Sky {
    /// That of the first frame, as nearly as one grid can give it.
    pub grid: Grid,
    pub motion: Arc<Motion>,
}

/// How the pixels depart from the first frame's grid.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Motion {
    #[default]
    None,
    /// Each frame has `per_frame` exposures: one, or one for each column. An exposure is moved by
    /// arcseconds in x and y, and turned by radians about its pixel `pivot`.
    Exposures { per_frame: usize, pivot: [f64; 2], departures: Vec<[f64; 3]> },
    /// Each pixel follows the solar rotation. With each frame's observer, and its seconds.
    Rotation(Vec<(Observer, f64)>),
}

impl From<Grid> for Sky {
    fn from(grid: Grid) -> Self {
        Self { grid, motion: Arc::default() }
    }
}

impl Sky {
    /// From each frame's own grid. One that has none is placed between its neighbours.
    pub(in crate::data) fn of_frames(frames: &[Option<Grid>]) -> Option<Self> {
        let grid = *frames.iter().flatten().next()?;
        Some(Self::of_exposures(grid, frames, 1, grid.reference_px))
    }

    /// From the grid of each exposure of a slit, which is its column 0, in (t, x) order.
    pub(in crate::data) fn of_slits(slits: &[Option<Grid>], width: usize) -> Option<Self> {
        let mut known =
            slits.iter().enumerate().filter_map(|(index, slit)| Some((index, (*slit)?)));
        let (index, first) = known.next()?;
        let row = first.reference_px[1];
        let at = first.arcsec([0.0, row]);
        let step = |to: [f64; 2], pixels: usize| [0, 1].map(|i| (to[i] - at[i]) / pixels as f64);
        let (up, planned) =
            (step(first.arcsec([0.0, row + 1.0]), 1), step(first.arcsec([1.0, row]), 1));
        // Tracking the rotation adds to each step.
        let last = known.take_while(|(other, _)| other / width == index / width).last();
        let taken = last.map(|(other, slit)| step(slit.arcsec([0.0, row]), other - index));
        let length = |[x, y]: [f64; 2]| x.hypot(y);
        let across = taken.filter(|&it| length(it) > length(planned) / 4.0).unwrap_or(planned);
        let matrix = [0, 1].map(|i| [across[i], up[i]]);
        let grid = Grid::through([(index % width) as f64, row], at, matrix)?;
        Some(Self::of_exposures(grid.in_system(first.system), slits, width, [0.0, row]))
    }

    fn of_exposures(grid: Grid, own: &[Option<Grid>], per_frame: usize, pivot: [f64; 2]) -> Self {
        let pose = |grid: &Grid, [x, y]: [f64; 2]| {
            let (at, above) = (grid.arcsec([x, y]), grid.arcsec([x, y + 1.0]));
            [at[0], at[1], (above[1] - at[1]).atan2(above[0] - at[0])]
        };
        let departure = |(index, own): (usize, &Option<Grid>)| {
            let Some(own) = own else { return [f64::NAN; 3] };
            let column = pivot[0] + (index % per_frame) as f64;
            let (own, nominal) = (pose(own, pivot), pose(&grid, [column, pivot[1]]));
            let (sin, cos) = (own[2] - nominal[2]).sin_cos();
            [own[0] - nominal[0], own[1] - nominal[1], sin.atan2(cos)]
        };
        let mut departures = Vec::from_iter(own.iter().enumerate().map(departure));
        // Rounded, since a run stores them as text.
        for (part, steps) in [1e4, 1e4, 1e7].into_iter().enumerate() {
            let mut values = Vec::from_iter(departures.iter().map(|departure| departure[part]));
            bridge(&mut values);
            for (departure, value) in departures.iter_mut().zip(values) {
                departure[part] =
                    if value.is_finite() { (value * steps).round() / steps } else { 0.0 };
            }
        }
        if departures.iter().all(|&departure| departure == [0.0; 3]) {
            return grid.into();
        }
        Self { grid, motion: Arc::new(Motion::Exposures { per_frame, pivot, departures }) }
    }

    /// Keeps what is known of the pointing. A size in arcseconds says nothing of a map in degrees.
    pub(in crate::data) fn with_pixel_size(
        known: Option<Self>,
        size: PixelSize,
        Extent { width, height, .. }: Extent,
    ) -> Self {
        match known.filter(|sky| !sky.grid.system.is_heliographic()) {
            Some(sky) => Self { grid: sky.grid.with_pixel_size(size, [width, height]), ..sky },
            None => Grid::of_size(size).into(),
        }
    }

    /// In the system's unit, at the pixel's own time. NaN for one that is not on the Sun's map, or
    /// that has turned out of sight.
    pub fn place(&self, Pixel { t, y, x }: Pixel) -> [f64; 2] {
        self.place_between(t, [x as f64, y as f64])
    }

    /// The same of any point (x, y) of a frame.
    pub fn place_between(&self, t: usize, point: [f64; 2]) -> [f64; 2] {
        let nominal = self.grid.arcsec(point);
        let moved = match &*self.motion {
            Motion::None => None,
            &Motion::Exposures { per_frame, pivot, ref departures } => {
                let column = (point[0].round() as usize).min(per_frame.saturating_sub(1));
                let index = t.saturating_mul(per_frame).saturating_add(column);
                departures.get(index).map(|&[dx, dy, turn]| {
                    let centre = self.grid.arcsec([pivot[0] + column as f64, pivot[1]]);
                    let ([x, y], (sin, cos)) =
                        ([0, 1].map(|i| nominal[i] - centre[i]), turn.sin_cos());
                    [centre[0] + dx + x * cos - y * sin, centre[1] + dy + x * sin + y * cos]
                })
            }
            Motion::Rotation(frames) => (frames.get(t).filter(|_| t > 0))
                .map(|(later, seconds)| frames[0].0.follow(nominal, later, *seconds)),
        };
        moved.unwrap_or(nominal).map(|arcsec| arcsec / self.grid.system.unit_arcsec())
    }

    /// The point (x, y) of a frame that lies at a place. It may be outside the frame.
    pub fn point_at(&self, t: usize, place: [f64; 2]) -> [f64; 2] {
        let nominal =
            |place: [f64; 2]| self.grid.pixel(place.map(|at| at * self.grid.system.unit_arcsec()));
        let wanted = nominal(place);
        // The motion is nearly a shift, so a few corrections will do.
        (0..4).fold(wanted, |point, _| {
            let reached = nominal(self.place_between(t, point));
            [0, 1].map(|axis| point[axis] + wanted[axis] - reached[axis])
        })
    }

    /// Whether the grid alone puts each column of the first frame within a pixel of its place.
    pub fn is_regular(&self) -> bool {
        let Motion::Exposures { per_frame, departures, .. } = &*self.motion else { return true };
        let PixelSize([x, y]) = self.grid.pixel_size();
        departures.iter().take(*per_frame).all(|[dx, dy, _]| dx.hypot(*dy) <= x.max(y))
    }

    /// The pixel's size with its unit, such as `0.35″ × 0.17″`.
    pub fn pixel_text(&self) -> String {
        let symbol = self.grid.system.symbol();
        format!("{}{symbol}", self.grid.pixel_size()).replace(',', &format!("{symbol} × "))
    }
}
