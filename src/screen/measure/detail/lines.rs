//! Finds a thin straight line across the disk: a wire, or dead or white rows.
//!
//! Lengths are pixels of the contrast map, from its middle.

use std::f32::consts::PI;
use std::sync::LazyLock;

use crate::rank::{quantile, value_above};
use crate::screen::measure::cell_values::{CELL, GRID};
use crate::screen::measure::contrast::{SIDE, detail};

const ANGLES: usize = 180;
/// Votes are counted in strips this wide.
const STRIP: f32 = 2.0;
const RADIUS: f32 = 0.9 * MIDDLE;
/// Further out, a line is as short as a polar filament, which looks straight too.
const FURTHEST: f32 = 0.8 * MIDDLE;
const MIDDLE: f32 = SIDE as f32 / 2.0;
/// The share of the pixels that vote.
const VOTERS: f32 = 0.02;
/// A line is compared with what lies this far to both sides.
const ASIDE: f32 = 3.5;

static NORMALS: LazyLock<[[f32; ANGLES]; 2]> = LazyLock::new(|| {
    [f32::cos, f32::sin].map(|part| std::array::from_fn(|at| part(PI * at as f32 / ANGLES as f32)))
});

#[derive(Clone, Copy)]
struct Line {
    angle: f32,
    distance: f32,
}

/// The contrast that four fifths of the best line have, and the cells that it crosses.
pub fn strongest(map: &[f32]) -> (f32, impl Iterator<Item = usize> + use<>) {
    let Line { angle, distance } = most_voted(map);
    let near = [-0.5, 0.0, 0.5].into_iter().flat_map(|turn| {
        [-0.75, 0.0, 0.75].map(|shift| Line {
            angle: angle + turn * PI / ANGLES as f32,
            distance: distance + shift,
        })
    });
    let measured = near.map(|line| (line.contrast(map), line));
    let (contrast, line) =
        measured.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, Line { angle, distance }));
    let cell = |[x, y]: [f32; 2]| y as usize / CELL * GRID + x as usize / CELL;
    (contrast, line.points(0.0).map(cell))
}

/// The Hough transform of the pixels that stand out most.
fn most_voted(map: &[f32]) -> Line {
    let ridges = detail(map, SIDE, 2);
    let least = quantile(ridges.iter().step_by(11).map(|value| value.abs()), 1.0 - VOTERS);
    let mut votes = vec![[0_u16; (SIDE as f32 / STRIP) as usize]; ANGLES];
    let [cosines, sines] = &*NORMALS;
    for (at, _) in ridges.iter().enumerate().filter(|(_, ridge)| ridge.abs() > least) {
        let [x, y] = [at % SIDE, at / SIDE].map(|index| index as f32 + 0.5 - MIDDLE);
        for ((strips, cos), sin) in votes.iter_mut().zip(cosines).zip(sines) {
            strips[((x * cos + y * sin + MIDDLE) / STRIP) as u8 as usize] += 1;
        }
    }
    let in_strip = |strip: usize| {
        let distance = (strip as f32 + 0.5) * STRIP - MIDDLE;
        let best = (0..ANGLES)
            .max_by_key(|&angle| votes[angle][strip])
            .filter(|_| distance.abs() < FURTHEST)?;
        let line = Line { angle: PI * best as f32 / ANGLES as f32, distance };
        Some((f32::from(votes[best][strip]) / line.half_length(), line))
    };
    let best = (0..votes[0].len()).filter_map(in_strip).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map_or(Line { angle: 0.0, distance: 0.0 }, |best| best.1)
}

impl Line {
    fn half_length(self) -> f32 {
        (RADIUS * RADIUS - self.distance * self.distance).sqrt()
    }

    /// From the map's corner, along a parallel.
    fn points(self, aside: f32) -> impl Iterator<Item = [f32; 2]> {
        let ((sin, cos), steps) = (self.angle.sin_cos(), (self.half_length() / 2.0) as i32);
        let out = self.distance + aside;
        let along = (-steps..=steps).map(|step| 2.0 * step as f32);
        along.map(move |along| [MIDDLE + out * cos - along * sin, MIDDLE + out * sin + along * cos])
    }

    /// An edge has no contrast here, since a line must differ from both of its sides.
    fn contrast(self, map: &[f32]) -> f32 {
        let values = |aside| self.points(aside).map(|point| interpolated(map, point));
        let steps = values(0.0).zip(values(-ASIDE).zip(values(ASIDE)));
        let steps = Vec::from_iter(steps.map(|(on, (left, right))| [on - left, on - right]));
        let of_sign = |sign: f32| {
            let known = steps.iter().filter(|[left, right]| !(left + right).is_nan());
            value_above(
                &mut Vec::from_iter(known.map(|[left, right]| (sign * left).min(sign * right))),
                0.2,
            )
        };
        of_sign(1.0).max(of_sign(-1.0)).max(0.0)
    }
}

fn interpolated(map: &[f32], point: [f32; 2]) -> f32 {
    let [x, y] = point.map(|along| along - 0.5);
    let (at, right, down) = (y as usize * SIDE + x as usize, x.fract(), y.fract());
    let across = |at: usize| map[at] + right * (map[at + 1] - map[at]);
    across(at) + down * (across(at + SIDE) - across(at))
}
