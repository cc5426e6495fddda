//! The shape of one line: its centre of gravity, its width and its asymmetry.

use std::ops::Range;

use super::SIGNIFICANT;

/// The profile is cut at this many heights, whose slices add up to its area.
const SLICES: usize = 10;
/// The lowest cut, as a share of the height, is within these bounds and above the noise.
const FLOOR: [f64; 2] = [0.05, 0.45];
/// The core is fitted to what lies above this share of the height.
const CORE: f64 = 0.7;

/// A line as a bump: its height over the continuum, whether it is in emission or in absorption.
pub struct Profile {
    /// Each x with its height, by rising x. One of them is the core.
    points: Vec<[f64; 2]>,
    core: usize,
    noise: f64,
    /// If not, it is one value, as a hit in an empty spectrum would be.
    pub is_resolved: bool,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub centre: f64,
    /// At half the height. NaN if the line runs out of the range above that.
    pub width: f64,
    /// The area beyond the core less that before it, over both.
    pub asymmetry: f64,
}

/// What lies above one cut.
#[derive(Default)]
struct Slice {
    length: f64,
    moment: f64,
    beyond_core: f64,
}

/// The highest point, unless it stands alone: a particle's hit has no neighbour to bear it out.
pub fn summit(heights: &[f64]) -> usize {
    let pairs = heights.windows(2).map(|pair| pair[0].min(pair[1])).enumerate();
    let Some((mut at, _)) = pairs.max_by(|a, b| a.1.total_cmp(&b.1)) else { return 0 };
    at += usize::from(heights[at + 1] > heights[at]);
    at
}

impl Profile {
    /// `None` if nothing stands out of the noise, or the top of the line is not in the range.
    pub fn new(xs: &[f64], heights: &[f64], noise: f64) -> Option<Self> {
        let top = summit(heights);
        if top == 0 || top + 1 == heights.len() || heights[top] <= SIGNIFICANT * noise {
            return None;
        }
        let floor = floor(heights[top], noise);
        let mut points = Vec::with_capacity(xs.len() + 1);
        points.extend(xs.iter().zip(heights).map(|(&x, &height)| [x, height]));
        // What lies apart from the line is a hit or noise, unless two values in a row stand out.
        for island in points.split_mut(|point| point[1] < floor) {
            let stands_out = |pair: &[[f64; 2]]| pair[0][1].min(pair[1][1]) > SIGNIFICANT * noise;
            if !island.windows(2).any(stands_out) && !island.iter().any(|point| point[0] == xs[top])
            {
                island.iter_mut().for_each(|point| point[1] = 0.0);
            }
        }
        let vertex = vertex(&points, top).unwrap_or(points[top]);
        let core = points.partition_point(|point| point[0] < vertex[0]);
        points.insert(core, vertex);
        let is_resolved =
            heights[top - 1].max(heights[top + 1]) > (2.5 * noise).max(0.02 * heights[top]);
        Some(Self { points, core, noise, is_resolved })
    }

    pub fn height(&self) -> f64 {
        self.points[self.core][1]
    }

    pub fn points(&self) -> impl Iterator<Item = [f64; 2]> {
        let all = self.points.iter().enumerate();
        all.filter(|&(at, _)| at != self.core).map(|(_, &point)| point)
    }

    /// `None` if too little of one wing is in the range.
    pub fn shape(&self) -> Option<Shape> {
        let (height, all) = (self.height(), 0..self.points.len());
        // A wing that runs out of the range would pull the centre the other way.
        let at_ends = self.points[0][1].max(self.points[all.end - 1][1]);
        let floor = floor(height, self.noise).max(at_ends);
        if floor > 0.8 * height {
            return None;
        }
        let mut sum = Slice::default();
        for slice in 0..SLICES {
            let level = floor + (height - floor) * (slice as f64 + 0.5) / SLICES as f64;
            self.add_slice(level, all.clone(), &mut sum);
        }
        let is_whole = at_ends < height / 2.0;
        Some(Shape {
            centre: sum.moment / sum.length,
            width: if is_whole { self.width() } else { f64::NAN },
            asymmetry: if is_whole { 2.0 * sum.beyond_core / sum.length - 1.0 } else { f64::NAN },
        })
    }

    /// Across any reversal of the core. A noisy flank crosses the half height several times, and
    /// counts for as long as it is above it.
    fn width(&self) -> f64 {
        let (height, points) = (self.height(), &self.points);
        let is_clear =
            |point: &[f64; 2]| point[1] > (height / 2.0 + 3.0 * self.noise).min(0.8 * height);
        let first = points.iter().position(is_clear).unwrap_or(self.core);
        let last = points.iter().rposition(is_clear).unwrap_or(self.core);
        let mut flanks = Slice::default();
        for flank in [0..first + 1, last..points.len()] {
            self.add_slice(height / 2.0, flank, &mut flanks);
        }
        points[last][0] - points[first][0] + flanks.length
    }

    fn add_slice(&self, level: f64, part: Range<usize>, sum: &mut Slice) {
        let core = self.points[self.core][0];
        for pair in self.points[part].windows(2) {
            let [from, to] = match [pair[0][1] > level, pair[1][1] > level] {
                [false, false] => continue,
                [true, true] => [pair[0][0], pair[1][0]],
                [true, false] => [pair[0][0], self.crossing(pair[0], pair[1], level)],
                [false, true] => [self.crossing(pair[1], pair[0], level), pair[1][0]],
            };
            sum.length += to - from;
            sum.moment += (to - from) * (to + from) / 2.0;
            sum.beyond_core += (to - from.max(core)).max(0.0);
        }
    }

    /// It is exact for a Gaussian however far apart the points are, which a straight line is not.
    fn crossing(&self, above: [f64; 2], below: [f64; 2], level: f64) -> f64 {
        let least = (self.noise / 2.0).max(1e-6 * self.height());
        let from_core = |value: f64| (self.height() / value.max(least)).ln().max(0.0).sqrt();
        let [inner, cut, outer] = [above[1], level, below[1]].map(from_core);
        let share = if outer > inner { (cut - inner) / (outer - inner) } else { 0.5 };
        above[0] + share * (below[0] - above[0])
    }
}

fn floor(height: f64, noise: f64) -> f64 {
    (3.0 * noise).clamp(FLOOR[0] * height, FLOOR[1] * height)
}

/// The top of the Gaussian that best fits the points round the highest.
fn vertex(points: &[[f64; 2]], top: usize) -> Option<[f64; 2]> {
    let [origin, highest] = points[top];
    let is_low = |point: &[f64; 2]| point[1] < CORE * highest;
    let first = points[..top].iter().rposition(is_low).map_or(0, |at| at + 1).min(top - 1);
    let after = points[top..].iter().position(is_low).map_or(points.len(), |at| top + at);
    let near = &points[first..after.max(top + 2)];
    let span = near[near.len() - 1][0] - near[0][0];
    let (mut powers, mut logs) = ([0.0; 5], [0.0; 3]);
    for &[x, height] in near {
        let (x, share) = ((x - origin) / span, Some(height / highest).filter(|&it| it > 0.0)?);
        let (mut weight, log) = (share * share, share.ln());
        for (power, sum) in powers.iter_mut().enumerate() {
            *sum += weight;
            logs.get_mut(power).into_iter().for_each(|sum| *sum += weight * log);
            weight *= x;
        }
    }
    // The normal equations, with the constant eliminated.
    let centred = |i: usize, j: usize| powers[i + j] - powers[i] * powers[j] / powers[0];
    let [r1, r2] = [1, 2].map(|i| logs[i] - logs[0] * powers[i] / powers[0]);
    let determinant = centred(1, 1) * centred(2, 2) - centred(1, 2).powi(2);
    let slope = (r1 * centred(2, 2) - r2 * centred(1, 2)) / determinant;
    let curvature = (r2 * centred(1, 1) - r1 * centred(1, 2)) / determinant;
    let constant = (logs[0] - slope * powers[1] - curvature * powers[2]) / powers[0];
    let offset = -slope / (2.0 * curvature);
    let (x, gain) = (origin + offset * span, (constant + slope * offset / 2.0).exp());
    let is_inside = near[0][0] < x && x < near[near.len() - 1][0];
    (curvature < 0.0 && is_inside && (CORE..1.5).contains(&gain)).then_some([x, gain * highest])
}
