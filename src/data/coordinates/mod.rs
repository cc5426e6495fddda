//! Where, when and at what wavelength a cube's values were observed.

pub mod grid;
pub mod grid_cards;
pub mod header_axis;
mod projection;
pub mod rotation;
pub mod sampled;
pub mod sky;
mod spectral;
pub mod surface;
pub mod times;
pub mod units;
pub mod wavelengths;

/// Fills each NaN in from the known values on either side or, at an end, from the nearest.
pub fn bridge(values: &mut [f64]) {
    let known = Vec::from_iter((0..values.len()).filter(|&index| values[index].is_finite()));
    let Some(&last) = known.last() else { return };
    for index in 0..values.len() {
        let next = known.partition_point(|&known| known < index);
        let (low, high) = (known[next.saturating_sub(1)], *known.get(next).unwrap_or(&last));
        if index != high {
            let share = if low == high { 0.0 } else { (index - low) as f64 / (high - low) as f64 };
            values[index] = values[low] + share * (values[high] - values[low]);
        }
    }
}

/// The step of values that all lie within a twentieth of it from an even scale.
pub fn even_step(values: &[f64]) -> Option<f64> {
    let step = (values.last()? - values[0]) / (values.len() - 1) as f64;
    let is_on_scale = |(index, value): (usize, &f64)| {
        (value - values[0] - index as f64 * step).abs() < 0.05 * step.abs()
    };
    values.iter().enumerate().all(is_on_scale).then_some(step)
}
