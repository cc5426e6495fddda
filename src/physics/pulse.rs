//! How long a brightening or a dimming lasts.

use super::{SIGNIFICANT, median, noise};

/// A light curve this many frames wide is first smoothed over a quarter of that.
const SMOOTHED_FROM: usize = 8;

/// The part of a light curve that is above half its peak.
#[derive(Clone, Copy)]
pub struct Pulse {
    /// When it crosses that level.
    pub ends: [f64; 2],
    frames: usize,
}

impl Pulse {
    /// The one that is under way at the time `during`. Each point is a time and a value, in order of
    /// time. `None` if it is lost in the noise, or if it begins or ends outside the curve.
    pub fn find(points: &[[f64; 2]], during: f64) -> Option<Self> {
        let (times, values): (Vec<_>, Vec<_>) = points
            .iter()
            .filter(|point| point[1].is_finite())
            .map(|&[t, value]| (t, value))
            .unzip();
        let at = times.partition_point(|&time| time < during).min(times.len().checked_sub(1)?);
        let (usual, least) = (median(values.iter().copied()), SIGNIFICANT * noise(&values));
        let sign = (values[at] - usual).signum();
        let values = Vec::from_iter(values.iter().map(|value| sign * value));
        // The pulse itself lifts the median.
        let low = crate::rank::quantile(values.iter().map(|&value| value as f32), 0.25);
        let rough = Self::above(&times, &values, at, (low.into(), least))?;

        let [from, to] = rough.ends;
        let is_outside =
            |&(time, _): &(&f64, &f64)| (time - (from + to) / 2.0).abs() > 1.3 * (to - from);
        let outside = median(times.iter().zip(&values).filter(is_outside).map(|(_, &value)| value));
        let reach = rough.frames / SMOOTHED_FROM;
        let smoothed = |at: usize| {
            let near = &values[at.saturating_sub(reach)..(at + reach + 1).min(values.len())];
            near.iter().sum::<f64>() / near.len() as f64
        };
        let smoothed = Vec::from_iter((0..values.len()).map(smoothed));
        let base = if outside.is_nan() { low.into() } else { outside };
        Self::above(&times, &smoothed, at, (base, least / ((2 * reach + 1) as f64).sqrt()))
    }

    pub fn duration(self) -> f64 {
        self.ends[1] - self.ends[0]
    }

    /// Round the peak that the point `at` leads up to, if that is more than `least` above `base`.
    fn above(
        times: &[f64],
        values: &[f64],
        mut at: usize,
        (base, least): (f64, f64),
    ) -> Option<Self> {
        loop {
            let half = (base + values[at]) / 2.0;
            let before = values[..at].iter().rposition(|&value| value <= half);
            let after = values[at..].iter().position(|&value| value <= half).map(|n| at + n);
            let run = before.map_or(0, |before| before + 1)..after.unwrap_or(values.len());
            let top = run.clone().max_by(|&a, &b| values[a].total_cmp(&values[b]))?;
            if values[top] > values[at] {
                at = top;
                continue;
            }
            let crossing = |low: usize, high: usize| {
                let share = (half - values[low]) / (values[high] - values[low]);
                times[low] + share * (times[high] - times[low])
            };
            let ends = [crossing(before?, run.start), crossing(after?, run.end - 1)];
            return (values[at] - base > least).then_some(Self { ends, frames: run.len() });
        }
    }
}
