//! Ranks, and quantiles. Each of those is one of the values; they differ in how a share becomes a rank.

/// One of a sequence of numbers below `total` that covers them evenly, however short it is. Steps of
/// the golden ratio fall in with no row length, as equal steps could.
pub fn scattered(step: usize, phase: f64, total: usize) -> usize {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    ((step as f64 * GOLDEN + phase).fract() * total as f64) as usize
}

/// Ascending numbers below `total`: all of them, or about `count` that are spread evenly.
pub fn evenly(total: usize, count: usize) -> Vec<usize> {
    if total <= count {
        return (0..total).collect();
    }
    let mut chosen = Vec::from_iter((0..count).map(|step| scattered(step, 0.0, total)));
    chosen.sort_unstable();
    chosen.dedup();
    chosen
}

/// The value at this place in rising order, or the largest. Reorders `values`.
pub fn value_at(values: &mut [f32], rank: usize) -> Option<f32> {
    let last = values.len().checked_sub(1)?;
    Some(*values.select_nth_unstable_by(rank.min(last), f32::total_cmp).1)
}

/// The nearest rank among the values that are not missing; NaN if none is.
pub fn quantile(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut known: Vec<_> = values.filter(|value| !value.is_nan()).collect();
    let rank = (known.len().saturating_sub(1) as f64 * f64::from(share)).round() as usize;
    value_at(&mut known, rank).unwrap_or(f32::NAN)
}

/// The value that this share of `values` lies below; 0 if there are none. Reorders `values`.
pub fn value_above(values: &mut [f32], share: f32) -> f32 {
    value_at(values, (values.len() as f32 * share) as usize).unwrap_or(0.0)
}
