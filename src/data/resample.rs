//! Values between pixels.

use ndarray::Array2;

use crate::data::saturation::saturated;

/// A position this close to a pixel takes that pixel's value unchanged.
const ON_PIXEL: f64 = 1e-4;

/// Cubic, because linear interpolation would blur each frame by a different amount. It is held within
/// the four nearest values, so that a spike gets no dark ring. NaN outside, or beside a missing value.
/// Beside a saturated one, which is infinite and at least `ceiling`, it is a lower bound.
pub fn at(image: &Array2<f32>, [x, y]: [f64; 2], ceiling: f32) -> f32 {
    let (height, width) = image.dim();
    let (Some(columns), Some(rows)) = (Taps::at(x, width), Taps::at(y, height)) else {
        return f32::NAN;
    };
    let blend = |value: &dyn Fn(f32) -> f32| {
        let along = |y: usize| columns.blend(columns.indices.map(|x| value(image[[y, x]])));
        rows.blend(rows.indices.map(along))
    };
    let along = |y: usize| columns.blend(columns.indices.map(|x| image[[y, x]]));
    match rows.blend(rows.indices.map(along)) {
        exact if !exact.is_nan() => exact,
        _ => saturated(blend(&|value| if value > ceiling { ceiling } else { value })),
    }
}

/// Those of four neighbours, for a point this far from the second to the third.
pub fn cubic_weights(fraction: f32) -> [f32; 4] {
    let (f, g) = (fraction, 1.0 - fraction);
    let inner = |f: f32| 1.0 + f * f * (1.5 * f - 2.5);
    [-0.5 * f * g * g, inner(f), inner(g), -0.5 * g * f * f]
}

struct Taps {
    indices: [usize; 4],
    weights: [f32; 4],
}

impl Taps {
    fn at(position: f64, length: usize) -> Option<Self> {
        if !(-0.5..length as f64 - 0.5).contains(&position) {
            return None;
        }
        // Truncation is floor here, and much the faster.
        let next = (position + 1.0 + ON_PIXEL) as usize;
        let index = |offset: usize| (next + offset).saturating_sub(2).min(length - 1);
        let fraction = position + 1.0 - next as f64;
        if fraction < ON_PIXEL {
            return Some(Self { indices: [index(1); 4], weights: [0.0, 1.0, 0.0, 0.0] });
        }
        Some(Self { indices: [0, 1, 2, 3].map(index), weights: cubic_weights(fraction as f32) })
    }

    fn blend(&self, values: [f32; 4]) -> f32 {
        let sum: f32 = values.iter().zip(self.weights).map(|(value, weight)| value * weight).sum();
        let [_, a, b, _] = values;
        if sum.is_finite() { sum.max(a.min(b)).min(a.max(b)) } else { f32::NAN }
    }
}
