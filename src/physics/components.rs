//! Whether a profile is two lines in one: Gaussians on a constant, fitted by Levenberg–Marquardt.

use faer::linalg::solvers::Solve;
use faer::{Mat, Side};

use super::profile::Profile;

/// Two Gaussians and a constant have seven parameters.
const LEAST_POINTS: usize = 11;
/// By the Bayesian information criterion, more than this is very strong evidence.
const EVIDENCE: f64 = 10.0;
/// This is positive evidence, and will do where the fainter one is at rest: some of a pixel is
/// expected to be, so that one is not picked from all the places where noise could make one.
const EVIDENCE_AT_REST: f64 = 2.0;
/// A single Gaussian that misses by less than this share of the height leaves nothing to explain.
const NEGLIGIBLE: f64 = 0.01;
/// Nearer than this many of the broader one's σ, they are only the core and the wings of one line.
const LEAST_SEPARATION: f64 = 0.6;
/// A fainter one, as a share of the profile's height, may be a blend.
const LEAST_HEIGHT: f64 = 0.15;
const MOST_STEPS: usize = 60;

#[derive(Clone, Copy)]
pub struct Gaussian {
    pub centre: f64,
    height: f64,
}

impl Gaussian {
    pub fn matters_to(self, profile: &Profile) -> bool {
        self.height >= LEAST_HEIGHT * profile.height()
    }
}

/// Both, if they fit clearly better than one.
pub fn two(profile: &Profile, rest: Option<f64>) -> Option<[Gaussian; 2]> {
    let shape = profile.shape().filter(|shape| shape.width > 0.0)?;
    // In units that make the profile about a standard Gaussian.
    let (origin, unit, height) = (shape.centre, shape.width / 2.355, profile.height());
    let points = Vec::from_iter(profile.points().map(|[x, y]| [(x - origin) / unit, y / height]));
    let count = points.len() as f64;
    let (one, one_misfit) = fit(&points, vec![0.0, 1.0, 0.0, 1.0]);
    if points.len() < LEAST_POINTS || one_misfit < count * NEGLIGIBLE.powi(2) / 4.0 {
        return None;
    }
    let left_over = |&[x, y]: &[f64; 2]| y - model(&one, x, &mut [0.0; 4]);
    let worst = points.iter().max_by(|a, b| left_over(a).total_cmp(&left_over(b)))?;
    let beside = |at: f64| vec![0.0, 0.8, -0.15 * at, 0.7, 0.4, at, 0.8];
    let starts = [-2.0, -1.0, 1.0, 2.0].map(beside).into_iter();
    let starts = starts.chain([[&one[..], &[left_over(worst), worst[0], 0.7]].concat()]);

    let (first, last) = (points[0][0], points[points.len() - 1][0]);
    let step = points.windows(2).map(|pair| pair[1][0] - pair[0][0]).fold(f64::MAX, f64::min);
    let gaussians = |p: &[f64]| [1, 4].map(|at| [p[at], p[at + 1], p[at + 2].abs()]);
    let is_line = |&[height, centre, sigma]: &[f64; 3]| {
        height > 0.0 && (first..last).contains(&centre) && sigma > step / 2.0
    };
    let fits = starts.map(|start| fit(&points, start));
    let fits = fits.filter(|(parameters, _)| gaussians(parameters).iter().all(is_line));
    let (parameters, misfit) = fits.min_by(|a, b| a.1.total_cmp(&b.1))?;
    let both @ [a, b] = gaussians(&parameters);
    let [_, centre, sigma] = if a[0] < b[0] { a } else { b };
    let is_at_rest = rest.is_some_and(|rest| ((rest - origin) / unit - centre).abs() < 1.5 * sigma);
    let evidence = count * (one_misfit / misfit).ln() - 3.0 * count.ln();
    let is_better = evidence > if is_at_rest { EVIDENCE_AT_REST } else { EVIDENCE };
    let are_apart = (a[1] - b[1]).abs() > LEAST_SEPARATION * a[2].max(b[2]);
    let in_units = |[share, centre, _]: [f64; 3]| Gaussian {
        centre: origin + centre * unit,
        height: share * height,
    };
    (is_better && are_apart).then(|| both.map(in_units))
}

/// The parameters are a constant, and each Gaussian's height, centre and σ.
fn model(parameters: &[f64], x: f64, gradient: &mut [f64]) -> f64 {
    gradient[0] = 1.0;
    let mut sum = parameters[0];
    for (&[height, centre, sigma], gradient) in
        parameters[1..].as_chunks().0.iter().zip(gradient[1..].as_chunks_mut().0)
    {
        let z = (x - centre) / sigma;
        let bell = (-z * z / 2.0).exp();
        *gradient = [bell, height * bell * z / sigma, height * bell * z * z / sigma];
        sum += height * bell;
    }
    sum
}

/// The best parameters near these, and their sum of squared misfits.
fn fit(points: &[[f64; 2]], mut best: Vec<f64>) -> (Vec<f64>, f64) {
    let size = best.len();
    let equations = |parameters: &[f64]| {
        let (mut normal, mut pull) = (Mat::<f64>::zeros(size, size), Mat::<f64>::zeros(size, 1));
        let (mut gradient, mut misfit) = (vec![0.0; size], 0.0);
        for &[x, y] in points {
            let miss = y - model(parameters, x, &mut gradient);
            misfit += miss * miss;
            for (row, slope) in gradient.iter().enumerate() {
                pull[(row, 0)] += slope * miss;
                (0..=row).for_each(|column| normal[(row, column)] += slope * gradient[column]);
            }
        }
        (normal, pull, misfit)
    };
    let ((mut normal, mut pull, mut misfit), mut damping) = (equations(&best), 0.1);
    for _ in 0..MOST_STEPS {
        let mut damped = normal.clone();
        (0..size).for_each(|at| damped[(at, at)] += damping * (normal[(at, at)] + 1e-3));
        let Ok(factor) = damped.llt(Side::Lower) else { break };
        let step = factor.solve(&pull);
        let tried = Vec::from_iter((0..size).map(|at| best[at] + step[(at, 0)]));
        let outcome = equations(&tried);
        if outcome.2 < misfit {
            let has_settled = outcome.2 > (1.0 - 1e-5) * misfit;
            (best, (normal, pull, misfit), damping) = (tried, outcome, damping / 5.0);
            if has_settled {
                break;
            }
        } else {
            damping *= 8.0;
        }
    }
    (best, misfit)
}
