//! Where on a plot's x axis each of a row of values goes.

use super::{Axis, GREY, Layer, Legend, Shape, Spacing, span};
use crate::data::{Cube, Wavelengths, saturation};
use crate::look::Rgb;
use crate::rare::Profile;

/// Unevenly spaced values are shown on at most this many even cells, if they are fewer themselves.
const MOST_CELLS: usize = 2048;

pub struct Abscissa {
    pub axis: Axis,
    /// Indices into the row with their x, by rising x. A line is broken between runs.
    runs: Vec<Vec<(usize, f64)>>,
}

impl Abscissa {
    pub fn new(label: impl Into<String>, places: impl IntoIterator<Item = (usize, f64)>) -> Self {
        let mut sorted = Vec::from_iter(places);
        sorted.sort_by(|a, b| a.1.total_cmp(&b.1));
        let gap = Wavelengths::gap(&Vec::from_iter(sorted.iter().map(|place| place.1)));
        let runs = sorted.chunk_by(|a, b| b.1 - a.1 <= gap);
        let axis = Axis::new(label, span(sorted.iter().map(|place| place.1)));
        Self { axis, runs: runs.map(<[_]>::to_vec).collect() }
    }

    /// Of a cube's frames.
    pub fn of_time(cube: &Cube) -> Self {
        let (times, unit) = cube.time_axis();
        let places = times.into_iter().enumerate();
        match cube.frame_utc(0).map(|utc| utc.strftime("%H:%M:%S\u{a0}UT")) {
            _ if cube.times.is_none() => Self::new("Frame", places).counting(),
            Some(start) => Self::new(format!("Time from {start} [{unit}]"), places),
            None => Self::new(format!("Time [{unit}]"), places),
        }
    }

    /// With ticks on whole numbers only.
    pub fn counting(self) -> Self {
        Self { axis: self.axis.spaced(Spacing::Whole), ..self }
    }

    pub fn places(&self) -> impl Iterator<Item = (usize, f64)> {
        self.runs.iter().flatten().copied()
    }

    pub fn x_of(&self, index: usize) -> f64 {
        self.places().find(|place| place.0 == index).map_or(f64::NAN, |place| place.1)
    }

    /// The index that is nearest to `x`.
    pub fn nearest(&self, x: f64) -> usize {
        let nearest = self.places().min_by(|a, b| (a.1 - x).abs().total_cmp(&(b.1 - x).abs()));
        nearest.map_or(0, |place| place.0)
    }

    /// The least distance between two values.
    pub fn step(&self) -> f64 {
        let steps = self.runs.iter().flat_map(|run| run.windows(2).map(|two| two[1].1 - two[0].1));
        let [low, high] = self.axis.ends;
        steps.filter(|&step| step > 0.0).fold(high - low, f64::min)
    }

    /// For an image: the axis of some even cells, and the nearest index of each that is not in a gap.
    pub fn cells(&self) -> (Axis, Vec<Option<usize>>) {
        let ([low, high], places) = (self.axis.ends, Vec::from_iter(self.places()));
        let steps = ((high - low) / self.step()).round() as usize;
        let steps = steps.clamp(1, MOST_CELLS.max(places.len()));
        let step = (high - low) / steps as f64;
        let index = |cell: usize| {
            let x = low + cell as f64 * step;
            let holds = |run: &Vec<(usize, f64)>| {
                (run[0].1 - step / 2.0..=run[run.len() - 1].1 + step / 2.0).contains(&x)
            };
            let after = places.partition_point(|place| place.1 < x).min(places.len() - 1);
            let [before, after] = [places[after.saturating_sub(1)], places[after]];
            let nearest = if x - before.1 < after.1 - x { before } else { after };
            self.runs.iter().any(holds).then_some(nearest.0)
        };
        let ends = [low - step / 2.0, high + step / 2.0];
        (Axis { ends, ..self.axis.clone() }, (0..=steps).map(index).collect())
    }

    fn broken<const N: usize>(&self, entry: impl Fn((usize, f64)) -> [f64; N]) -> Vec<[f64; N]> {
        let runs = self.runs.iter().map(|run| Vec::from_iter(run.iter().copied().map(&entry)));
        Vec::from_iter(runs).join(&[f64::NAN; N])
    }

    pub fn line(&self, name: &str, colour: Rgb, value: impl Fn(usize) -> f32) -> Layer {
        Layer::line(name, colour, self.broken(|(index, x)| [x, value(index).into()]))
    }

    /// The same through saturated values' lower bounds, and a dot on each of those.
    pub fn trace(&self, name: &str, colour: Rgb, value: impl Fn(usize) -> f32) -> Vec<Layer> {
        let bounds = self
            .places()
            .filter_map(|(at, x)| Some([x, saturation::lower_bound(value(at))?.into()]));
        let bounds = Vec::from_iter(bounds);
        let dots = (!bounds.is_empty())
            .then(|| Layer::new("Saturated: at least this", GREY, Shape::Dots(bounds)));
        let line =
            self.line(name, colour, |at| saturation::at_least(value(at))).listed(Legend::Inside);
        [line].into_iter().chain(dots.map(|dots| dots.listed(Legend::Below))).collect()
    }

    pub fn band(&self, name: &str, colour: Rgb, ends: impl Fn(usize) -> [f32; 2]) -> Layer {
        let entries = self.broken(|(index, x)| [x, ends(index)[0].into(), ends(index)[1].into()]);
        Layer::new(name, colour, Shape::Band(entries))
    }

    /// A band of one standard deviation, and the mean. Both are multiplied by `size`.
    pub fn profile(&self, name: &str, colour: Rgb, profile: &Profile, size: f32) -> [Layer; 2] {
        let at = |index: usize, side| size * (profile.mean[index] + side * profile.spread[index]);
        [
            self.band(&format!("{name} ± 1σ"), colour, |index| [at(index, -1.0), at(index, 1.0)]),
            self.line(name, colour, |index| size * profile.mean[index]),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_hold_each_value_at_its_place_and_leave_gaps_empty() {
        let even = Abscissa::new("", [(2, 6301.0), (1, 6301.1), (0, 6301.2)]).cells();
        assert_eq!(even.1, [Some(2), Some(1), Some(0)]);
        let (axis, cells) =
            Abscissa::new("", [0.0, 1.0, 2.0, 5.0, 90.0].into_iter().enumerate()).cells();
        assert_eq!(axis.ends, [-0.5, 90.5]);
        assert_eq!(cells[..7], [Some(0), Some(1), Some(2), Some(2), Some(3), Some(3), None]);
        assert_eq!(cells[89..], [None, Some(4)]);
    }
}
