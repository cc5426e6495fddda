//! Measures the shift between two images of nearly the same scene.

use std::ops::Range;

use ndarray::{Array2, Axis, s};

use crate::data::resample;
use crate::rank::value_above;

/// The side of the central square in which it is measured.
const PATCH: usize = 256;
/// The largest shift that is looked for, in pixels.
const REACH: usize = 10;
/// Below this correlation the images have too little in common to be measured.
const MIN_CORRELATION: f32 = 0.4;
const REFINEMENTS: usize = 8;

/// The part of an axis that is looked at.
pub fn middle(length: usize) -> Range<usize> {
    length.saturating_sub(PATCH) / 2..length.min((length + PATCH) / 2)
}

/// The fine structure of an image's logarithm, in which a flare counts no more than the quiet Sun.
pub fn texture(image: &Array2<f32>) -> Array2<f32> {
    let typical = median(image.iter().map(|value| value.abs())).max(f32::MIN_POSITIVE);
    let smooth = blurred(blurred(image.mapv(|value| (value / typical).asinh()), 1), 1);
    &smooth - &blurred(smooth.clone(), 4)
}

/// The (x, y) by which the features of `moved` lie beyond those of `fixed`. Both are textures.
pub fn shift(fixed: &Array2<f32>, moved: &Array2<f32>) -> Option<[f64; 2]> {
    let (height, width) = fixed.dim();
    let reach = REACH.min(height.min(width) / 6);
    if reach < 3 {
        return None;
    }
    let mut shift = whole_pixels(fixed, moved, reach)?;
    for _ in 0..REFINEMENTS {
        let step = refinement(fixed, moved, shift)?;
        shift = [shift[0] + step[0], shift[1] + step[1]];
        if step[0].hypot(step[1]) < 0.003 {
            break;
        }
    }
    shift.iter().all(|part| part.abs() <= reach as f64).then_some(shift)
}

fn whole_pixels(fixed: &Array2<f32>, moved: &Array2<f32>, reach: usize) -> Option<[f64; 2]> {
    let (height, width) = fixed.dim();
    // Clipped, so that a few bright features that come or go don't decide.
    let clipped = |image: &Array2<f32>| {
        let limit = 3.0 * median(image.iter().map(|value| value.abs()));
        image.mapv(|value| if value.is_nan() { 0.0 } else { value.min(limit).max(-limit) })
    };
    let (fixed, moved) = (clipped(fixed), clipped(moved));
    let part = |x: usize, y: usize| s![y..y + height - 2 * reach;3, x..x + width - 2 * reach];
    let product = |a: ndarray::ArrayView2<f32>, b: ndarray::ArrayView2<f32>| -> f32 {
        a.outer_iter().zip(b.outer_iter()).map(|(a, b)| a.dot(&b)).sum()
    };
    let centre = fixed.slice(part(reach, reach));
    let places = (0..=2 * reach).flat_map(|y| (0..=2 * reach).map(move |x| (x, y)));
    let scores = places.map(|(x, y)| (product(centre, moved.slice(part(x, y))), x, y));
    let (score, x, y) = scores.max_by(|a, b| a.0.total_cmp(&b.0))?;
    let best = moved.slice(part(x, y));
    let correlation = score / (product(centre, centre) * product(best, best)).sqrt();
    (correlation >= MIN_CORRELATION).then(|| [x, y].map(|place| place as f64 - reach as f64))
}

/// One step of least squares on the gradients, with little weight where the scene has changed.
fn refinement(fixed: &Array2<f32>, moved: &Array2<f32>, [dx, dy]: [f64; 2]) -> Option<[f64; 2]> {
    let (height, width) = fixed.dim();
    // The blurs are lopsided this close to the edges.
    let inner = |length: usize, shift: f64| {
        let margin = 5 + shift.abs().ceil().min(length as f64) as usize;
        (margin..length.saturating_sub(margin)).step_by(2)
    };
    let mut terms = Vec::new();
    for (y, x) in inner(height, dy).flat_map(|y| inner(width, dx).map(move |x| (y, x))) {
        let misfit = fixed[[y, x]] - resample::at(moved, [x as f64 + dx, y as f64 + dy], f32::NAN);
        let along_x = (fixed[[y, x + 1]] - fixed[[y, x - 1]]) / 2.0;
        let along_y = (fixed[[y + 1, x]] - fixed[[y - 1, x]]) / 2.0;
        terms
            .extend((misfit + along_x + along_y).is_finite().then_some([misfit, along_x, along_y]));
    }
    let scale = f64::from(3.0 * median(terms.iter().map(|term| term[0].abs()))).max(1e-9);
    let [mut xx, mut xy, mut yy, mut mx, mut my] = [0.0; 5];
    for [misfit, x, y] in terms.into_iter().map(|term| term.map(f64::from)) {
        let weight = 1.0 / (1.0 + (misfit / scale).powi(2));
        (xx, xy, yy) = (xx + weight * x * x, xy + weight * x * y, yy + weight * y * y);
        (mx, my) = (mx + weight * misfit * x, my + weight * misfit * y);
    }
    let determinant = xx * yy - xy * xy;
    determinant
        .is_normal()
        .then(|| [(yy * mx - xy * my) / determinant, (xx * my - xy * mx) / determinant])
}

/// Means over a square. A missing value spreads to all that it touches.
fn blurred(mut image: Array2<f32>, radius: usize) -> Array2<f32> {
    for axis in [Axis(0), Axis(1)] {
        for mut line in image.lanes_mut(axis) {
            let values = line.to_vec();
            for (index, mean) in line.iter_mut().enumerate() {
                let near =
                    &values[index.saturating_sub(radius)..values.len().min(index + radius + 1)];
                *mean = near.iter().sum::<f32>() / near.len() as f32;
            }
        }
    }
    image
}

/// Of the finite values; 0 if there are none.
fn median(values: impl Iterator<Item = f32>) -> f32 {
    value_above(&mut Vec::from_iter(values.filter(|value| value.is_finite())), 0.5)
}
