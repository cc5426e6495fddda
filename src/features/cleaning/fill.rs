//! Finds values that stand for "missing" in a file that doesn't declare them.

use crate::features::{known_mean, quantile};

const LEAST_REPEATS: usize = 5;
/// Besides these, people fill with 0, with a negative whole number, or with something enormous.
const CUSTOMARY: [f32; 6] = [999.0, 9999.0, 99_999.0, 999_999.0, 32_767.0, 65_535.0];
const ENORMOUS: f32 = 1e20;

pub fn find(mut values: Vec<f32>) -> Vec<f32> {
    values.retain(|value| !value.is_nan());
    let mut found = Vec::new();
    loop {
        let [low, high] = [f32::min, f32::max].map(|end| values.iter().copied().reduce(end));
        let low = low.filter(|&low| low < 0.0 && low.fract() == 0.0);
        let high = high.filter(|high| CUSTOMARY.contains(high) || *high >= ENORMOUS);
        let mut suspects = [low, high, Some(0.0)].into_iter().flatten();
        let Some(fill) = suspects.find(|&suspect| is_fill(suspect, &values)) else {
            return found;
        };
        values.retain(|&value| value != fill);
        found.push(fill);
    }
}

/// Measurements also repeat: whole counts do, and what was clipped. But then others lie close by.
fn is_fill(suspect: f32, values: &[f32]) -> bool {
    let repeats = values.iter().filter(|&&value| value == suspect).count();
    if repeats < LEAST_REPEATS || repeats == values.len() {
        return false;
    }
    let distances =
        |side: f32| values.iter().map(move |v| side * (v - suspect)).filter(|&d| d > 0.0);
    let nearest = [-1.0, 1.0].map(|side| distances(side).reduce(f32::min));
    // The nearest other value and those just beyond it.
    let close =
        |side: f32, gap: f32| distances(side).filter(|&distance| distance <= 1.25 * gap).count();
    let others = values.len() - repeats;
    let (side, gap) = match nearest {
        [Some(below), Some(above)] => {
            let close = close(-1.0, below) + close(1.0, above);
            return 5 * close < repeats && 200 * close < others;
        }
        [Some(gap), None] => (-1.0, gap),
        [None, gap] => (1.0, gap.unwrap_or_default()),
    };
    let some = || distances(side).step_by((others / 10_000) | 1);
    let spread = quantile(some(), 0.75) - quantile(some(), 0.25);
    // Counts are at 1 and 2 steps from none, and few between. A flat field blurs the steps, and then
    // there must be as many of none as Poisson would have.
    let at_steps = |steps: std::ops::Range<f32>| {
        distances(side).filter(|it| steps.contains(&(it / gap))).count()
    };
    let (ones, mean_steps) = (close(side, gap), known_mean(some()) / gap);
    let is_blurred = at_steps(1.001..1.25) > 0;
    let are_counts = 10 * at_steps(1.4..1.8) < ones
        && at_steps(1.8..2.6) > 0
        && (!is_blurred || 10.0 * repeats as f32 * mean_steps >= ones as f32);
    spread > 0.0 && gap > 0.05 * spread && !are_counts
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use rand_distr::{Normal, Poisson};

    use super::*;

    #[test]
    fn fill_is_told_from_counts_and_from_clipping() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut draw = |value: &dyn Fn(&mut Xoshiro256PlusPlus) -> f32| {
            Vec::from_iter((0..200_000).map(|_| value(&mut rng)))
        };
        let normal = |mean, spread| Normal::new(mean, spread).expect("the spread is positive");
        for rate in [0.05, 0.5, 3.0, 9.0] {
            let photons = Poisson::<f32>::new(rate).expect("the rate is positive");
            assert!(!is_fill(0.0, &draw(&|rng| rng.sample(photons))), "{rate}");
            assert!(!is_fill(
                0.0,
                &draw(&|rng| rng.sample(photons) * rng.sample(normal(1.0, 0.03)))
            ));
        }
        assert!(!is_fill(0.0, &draw(&|rng| rng.sample(normal(50.0f32, 100.0)).max(0.0))));
        assert!(!is_fill(0.0, &draw(&|rng| rng.sample(normal(50.0f32, 100.0)).max(0.0).round())));
        assert!(!is_fill(0.0, &draw(&|rng| rng.sample(normal(0.0f32, 3.0)).trunc())));
        assert!(!is_fill(-2.0, &draw(&|rng| rng.sample(normal(0.0f32, 0.5)).round().max(-2.0))));
        for (fill, mean) in
            [(0.0, 150.0), (0.0, 1000.0), (0.0, 3.0), (-32_768.0, 3.0), (65_535.0, 150.0)]
        {
            let mut values = draw(&|rng| rng.sample(normal(mean, 20.0)));
            values[..20].fill(fill);
            assert!(is_fill(fill, &values), "{fill} among {mean}");
        }
    }
}
