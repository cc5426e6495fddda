//! Finds the solar limb as the circle that the most edges lie on.
//!
//! Edges count whichever way the brightness changes, because GONG's tone curve can make the sky
//! brighter than the limb.

use std::f32::consts::TAU;

use serde::{Deserialize, Serialize};

use super::plane::GreyPlane;
use crate::rank::value_above;

/// Directions in which the limb is looked for.
pub const RAYS: usize = 120;
/// The edges of a ray that compete: a GONG limb gives two, and the ring around it a third.
const STRONG_EDGES: usize = 3;
/// The edges that can show a known limb, since filaments and text may be steeper than it.
const EDGES: usize = 7;
/// How far an edge may lie from a circle, in radii, while circles compete.
const SEARCH_TOLERANCE: f32 = 0.015;
/// The same for the winner, where bad seeing and refraction are allowed for.
const LIMB_TOLERANCE: f32 = 0.025;
/// Chance alone puts the edges of nearly this many rays on some circle.
const LEAST_SUPPORT: usize = RAYS / 4;

/// A circle in pixels, measured from the picture's top left corner.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Disk {
    pub x_px: f32,
    pub y_px: f32,
    pub radius_px: f32,
}

impl Disk {
    pub(crate) fn scaled(self, factor: f32) -> Self {
        Self {
            x_px: self.x_px * factor,
            y_px: self.y_px * factor,
            radius_px: self.radius_px * factor,
        }
    }

    #[inline]
    pub(crate) fn distance_px(&self, [x, y]: Point) -> f32 {
        ((x - self.x_px).powi(2) + (y - self.y_px).powi(2)).sqrt()
    }

    #[inline]
    fn passes(&self, point: Point, tolerance: f32) -> bool {
        (self.distance_px(point) - self.radius_px).abs() < (tolerance * self.radius_px).max(0.6)
    }
}

/// The disk, and the directions from its centre (in turns) in which no limb was seen.
pub struct Limb {
    pub disk: Disk,
    pub gaps: Vec<f32>,
}

type Point = [f32; 2];

#[derive(Clone, Copy)]
struct Edge {
    point: Point,
    distance: f32,
}

/// The x and y of the strong edges by rank and ray, so that a circle is tried on many rays at once.
/// NaN where a ray has too few.
struct EdgeField([[[f32; RAYS]; 2]; STRONG_EDGES]);

impl EdgeField {
    fn of(rays: &[&[Edge]]) -> Self {
        let along = |rank: usize, axis: usize| {
            std::array::from_fn(|ray| rays[ray].get(rank).map_or(f32::NAN, |edge| edge.point[axis]))
        };
        Self(std::array::from_fn(|rank| [along(rank, 0), along(rank, 1)]))
    }

    /// How many rays have an edge on the circle.
    fn support(&self, disk: Disk) -> usize {
        let mut met = [0_u32; RAYS];
        for [xs, ys] in &self.0 {
            for ray in 0..RAYS {
                met[ray] |= u32::from(disk.passes([xs[ray], ys[ray]], SEARCH_TOLERANCE));
            }
        }
        met.iter().sum::<u32>() as usize
    }
}

pub fn find(plane: &GreyPlane) -> Option<Limb> {
    let origin = centre_of_light(plane)?;
    let side = plane.width.min(plane.height) as f32;
    let edges: Vec<Vec<Edge>> =
        (0..RAYS).map(|ray| strongest_edges(plane, origin, ray, side)).collect();
    let rays: Vec<&[Edge]> = edges.iter().map(|ray| &ray[..ray.len().min(STRONG_EDGES)]).collect();

    let field = EdgeField::of(&rays);
    let circles: Vec<(usize, Disk)> = trial_circles(&rays)
        .filter(|disk| (0.12 * side..0.65 * side).contains(&disk.radius_px))
        .map(|disk| (field.support(disk), disk))
        .collect();
    // The ring's outer edge can be as good a circle as the limb, so take the innermost of the good
    // ones.
    let best_support =
        circles.iter().map(|circle| circle.0).max().filter(|&most| most >= LEAST_SUPPORT)?;
    let good = || circles.iter().filter(|circle| 5 * circle.0 >= 4 * best_support);
    let innermost = good().map(|circle| circle.1.radius_px).reduce(f32::min)?;
    let mut disk = good()
        .filter(|circle| circle.1.radius_px < 1.1 * innermost)
        .max_by_key(|circle| circle.0)?
        .1;

    for _ in 0..2 {
        // One edge a ray, or a limb line that is doubled on one side would pull the centre that
        // way.
        let on_limb = rays
            .iter()
            .filter_map(|ray| ray.iter().find(|edge| disk.passes(edge.point, LIMB_TOLERANCE)));
        disk = fit_circle(&on_limb.map(|edge| edge.point).collect::<Vec<_>>())?;
    }
    let gaps: Vec<f32> = (0..RAYS)
        .filter(|&ray| !edges[ray].iter().any(|edge| disk.passes(edge.point, LIMB_TOLERANCE)))
        .map(|ray| ray as f32 / RAYS as f32)
        .collect();
    Some(Limb { disk, gaps })
}

fn centre_of_light(plane: &GreyPlane) -> Option<Point> {
    let mut sample: Vec<f32> = plane.values.iter().step_by(7).copied().collect();
    let cut = (value_above(&mut sample, 0.05) + value_above(&mut sample, 0.96)) / 2.0;
    let (mut count, mut sum_x, mut sum_y) = (0, 0, 0);
    for (y, row) in plane.values.chunks_exact(plane.width).enumerate() {
        // With no branch, and in narrow numbers, which a row this short can't overflow.
        let lit = (0_u32..).zip(row).map(|(x, &value)| (u32::from(value > cut), x));
        let (here, along) = lit.fold((0, 0), |(here, along), (is, x)| (here + is, along + is * x));
        (count, sum_x, sum_y) = (count + here, sum_x + along, sum_y + here * y as u32);
    }
    (count > 0).then(|| [sum_x, sum_y].map(|sum| sum as f32 / count as f32 + 0.5))
}

/// The steepest changes of brightness along one ray, steepest first.
fn strongest_edges(plane: &GreyPlane, [x, y]: Point, ray: usize, side: f32) -> Vec<Edge> {
    let (sin, cos) = (TAU * ray as f32 / RAYS as f32).sin_cos();
    let start = 0.08 * side;
    let point_at = |distance: f32| [x + distance * cos, y + distance * sin];
    let values: Vec<f32> = (0..side as usize)
        .map(|step| point_at(start + step as f32))
        .map_while(|[x, y]| plane.at(x, y))
        .collect();
    let slopes: Vec<f32> =
        values.array_windows().map(|[before, _, after]| (after - before).abs()).collect();
    let steepest = slopes.iter().copied().fold(0.0, f32::max);
    let mut peaks: Vec<(f32, f32)> = (slopes.array_windows().enumerate())
        .filter(|&(_, &[before, peak, after])| {
            peak > before && peak >= after && peak > 0.04 * steepest
        })
        .map(|(step, &[before, peak, after])| {
            let vertex = 0.5 * (before - after) / (before - 2.0 * peak + after);
            (peak, start + step as f32 + 2.0 + vertex)
        })
        .collect();
    peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
    peaks
        .iter()
        .take(EDGES)
        .map(|&(_, distance)| Edge { point: point_at(distance), distance })
        .collect()
}

/// Circles through edges of three rays: the steepest edges, which suits a disk far from where the
/// rays start, and edges at a like distance, which suits a faint limb.
fn trial_circles(rays: &[&[Edge]]) -> impl Iterator<Item = Disk> {
    let triples = (0..RAYS).step_by(2).flat_map(|first| {
        [RAYS / 3, RAYS / 6].map(|apart| [0, 1, 2].map(|nth| rays[(first + nth * apart) % RAYS]))
    });
    triples.filter(|triple| triple.iter().all(|ray| !ray.is_empty())).flat_map(|triple| {
        let alike = triple[0].iter().map(move |edge| {
            triple.map(|ray| {
                let apart = |other: &Edge| (other.distance - edge.distance).abs();
                ray.iter()
                    .fold(
                        ray[0],
                        |best, other| if apart(other) < apart(&best) { *other } else { best },
                    )
                    .point
            })
        });
        alike.chain([triple.map(|ray| ray[0].point)]).filter_map(|points| fit_circle(&points))
    })
}

/// The algebraic least-squares circle; `None` for points on a line.
fn fit_circle(points: &[Point]) -> Option<Disk> {
    let count = points.len() as f32;
    let [mean_x, mean_y] =
        [0, 1].map(|axis| points.iter().map(|point| point[axis]).sum::<f32>() / count);
    let (mut uu, mut uv, mut vv, mut ur, mut vr) = (0.0, 0.0, 0.0, 0.0, 0.0);
    for [x, y] in points {
        let (u, v) = (x - mean_x, y - mean_y);
        let half_square = (u * u + v * v) / 2.0;
        (uu, uv, vv, ur, vr) =
            (uu + u * u, uv + u * v, vv + v * v, ur + u * half_square, vr + v * half_square);
    }
    let determinant = uu * vv - uv * uv;
    let (u, v) = ((ur * vv - vr * uv) / determinant, (vr * uu - ur * uv) / determinant);
    let radius_px = (u * u + v * v + (uu + vv) / count).sqrt();
    radius_px.is_finite().then_some(Disk { x_px: mean_x + u, y_px: mean_y + v, radius_px })
}
