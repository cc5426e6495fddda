//! Quantiles. Each is one of the values, and they differ only in how a share becomes a rank.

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
