//! Which part of a spectrum belongs to one line, judged on the quiet Sun's.

use std::ops::Range;

use super::{SIGNIFICANT, noise};

/// A line reaches at most this many of its quiet widths to either side.
const MOST_WIDTHS: f64 = 12.0;
/// A dip that stays above this share of the height is a reversal, and parts no two lines.
const PARTING: f64 = 0.3;
/// Beyond such a dip, a rise by this share of the height is another line. The wings of explosive
/// events reach far past the faint blends of an emission line.
const NEIGHBOUR_IN_ABSORPTION: f64 = 0.1;
const NEIGHBOUR_IN_EMISSION: f64 = 0.25;

pub struct Territory {
    pub is_emission: bool,
    pub own: Range<usize>,
    /// Whether both of its ends are in the continuum.
    pub is_clear: bool,
}

impl Territory {
    /// That of the line at the index `near` if there is one, and else of the strongest. `xs` rise,
    /// and a step of more than `gap` lies between two spectral windows.
    pub fn find(xs: &[f64], quiet: &[f64], gap: f64, near: Option<usize>) -> Self {
        let cuts = (1..xs.len()).filter(|&at| xs[at] - xs[at - 1] > gap);
        let edges = Vec::from_iter([0].into_iter().chain(cuts).chain([xs.len()]));
        let windows = edges.windows(2).map(|pair| pair[0]..pair[1]);
        let windows = windows.filter(|window| near.is_none_or(|near| window.contains(&near)));
        let strongest = windows.map(|it| (strongest(&xs[it.clone()], &quiet[it.clone()]), it));
        let best = strongest.max_by(|a, b| a.0.0.total_cmp(&b.0.0));
        let ((_, is_emission, top), window) = best.unwrap_or(((0.0, false, 0), 0..xs.len()));

        let (xs, sign) = (&xs[window.clone()], if is_emission { 1.0 } else { -1.0 });
        let signed = quiet[window.clone()].iter().map(|value| sign * value);
        let base = crate::rank::quantile(signed.clone().map(|value| value as f32), 0.1);
        let heights = Vec::from_iter(signed.map(|value| value - f64::from(base)));
        let least = (2.0 * SIGNIFICANT * noise(&heights)).max(0.02 * heights[top]);
        let is_line = |&at: &usize| heights[at] > least && at > 0 && at + 1 < heights.len();
        let chosen = near.map(|near| climb(&heights, near - window.start)).filter(is_line);
        let Some(top) = chosen.or(Some(top).filter(is_line)) else {
            return Self { is_emission, own: window, is_clear: false };
        };

        let outwards: [Vec<usize>; 2] = [(0..=top).rev().collect(), (top..xs.len()).collect()];
        let rise = if is_emission { NEIGHBOUR_IN_EMISSION } else { NEIGHBOUR_IN_ABSORPTION };
        let sides = outwards.each_ref().map(|side| &side[..=reach(side, &heights, rise)]);
        let is_high = |at: &&usize| heights[**at] > heights[top] / 2.0;
        let [blue, red] = sides.map(|side| side.iter().rfind(is_high).map_or(top, |&at| at));
        let width = xs[red] - xs[blue] + (xs[top + 1] - xs[top - 1]) / 2.0;
        let is_near = |at: &&usize| (xs[**at] - xs[top]).abs() <= MOST_WIDTHS * width;
        let [first, last] = sides.map(|side| side.iter().rfind(is_near).map_or(top, |&at| at));
        let is_clear = (xs[blue] - xs[first]).min(xs[last] - xs[red]) > 1.5 * width;
        Self { is_emission, own: window.start + first..window.start + last + 1, is_clear }
    }
}

/// How far the strongest line stands out, whether it is in emission, and its index. The continuum
/// between two lines is prominent too, but is not far from the median.
fn strongest(xs: &[f64], values: &[f64]) -> (f64, bool, usize) {
    let last = values.len() - 1;
    let even = (0..=100).map(|step| xs[0] + (xs[last] - xs[0]) * f64::from(step) / 100.0);
    let usual = super::median(even.map(|x| values[xs.partition_point(|&at| at < x).min(last)]));
    let of_sign = |sign: f64| {
        let lowest_so_far = |lowest: &mut f64, value: &f64| {
            *lowest = lowest.min(sign * value);
            Some(*lowest)
        };
        let before = Vec::from_iter(values.iter().scan(f64::MAX, lowest_so_far));
        let after = Vec::from_iter(values.iter().rev().scan(f64::MAX, lowest_so_far));
        let prominence = move |at: usize| sign * values[at] - before[at].max(after[last - at]);
        let top = (0..=last).max_by(|&a, &b| prominence(a).total_cmp(&prominence(b))).unwrap_or(0);
        let standing = prominence(top) + (sign * (values[top] - usual)).min(prominence(top));
        (standing, sign > 0.0, top)
    };
    let [emission, absorption] = [1.0, -1.0].map(of_sign);
    if emission.0 > absorption.0 { emission } else { absorption }
}

fn climb(heights: &[f64], mut at: usize) -> usize {
    loop {
        let around = at.saturating_sub(1)..(at + 2).min(heights.len());
        match around.max_by(|&a, &b| heights[a].total_cmp(&heights[b])) {
            Some(higher) if heights[higher] > heights[at] => at = higher,
            _ => return at,
        }
    }
}

/// How many steps along `side`, which starts at the line's top, are still the line's.
fn reach(side: &[usize], heights: &[f64], rise: f64) -> usize {
    let (top, mut lowest) = (heights[side[0]], f64::MAX);
    let neighbour = side.iter().position(|&at| {
        lowest = lowest.min(heights[at]);
        lowest < PARTING * top && heights[at] - lowest > rise * top
    });
    let Some(neighbour) = neighbour else { return side.len() - 1 };
    let is_low = |&at: &usize| heights[at] < lowest + 0.05 * top;
    // Halfway between the feet of the two lines.
    (side.iter().position(is_low).unwrap_or(neighbour) + neighbour - 1) / 2
}
