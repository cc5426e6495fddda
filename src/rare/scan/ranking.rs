//! The order of a map's values, in bounded memory: the lowest exactly, and a sample of the rest.

use rayon::slice::ParallelSliceMut;

/// A log p, and its pixel's number.
pub type Ranked = (f32, usize);

/// Keeps the lowest of the values that it is shown. Of equal ones, it keeps the first.
pub struct Lowest {
    count: usize,
    kept: Vec<Ranked>,
    /// No value from this on can be among them.
    bar: f32,
}

impl Lowest {
    pub fn new(count: usize) -> Self {
        Self { count, kept: Vec::new(), bar: f32::INFINITY }
    }

    /// The values of the pixels from number `first` on, which follow all those shown before.
    pub fn consider(&mut self, first: usize, values: &[f32]) {
        for (&value, number) in values.iter().zip(first..) {
            if value < self.bar {
                self.kept.push((value, number));
                if self.kept.len() > self.count + self.count / 2 {
                    self.bar = self.kept.select_nth_unstable_by(self.count, by_rank).1.0;
                    self.kept.truncate(self.count);
                }
            }
        }
    }

    /// Lowest first.
    pub fn finish(mut self) -> Vec<Ranked> {
        self.kept.par_sort_unstable_by(by_rank);
        self.kept.truncate(self.count);
        self.kept.shrink_to_fit();
        self.kept
    }
}

pub fn by_rank(a: &Ranked, b: &Ranked) -> std::cmp::Ordering {
    // Adding 0 makes −0 and +0 one value, as `<` takes them.
    (a.0 + 0.0).total_cmp(&(b.0 + 0.0)).then(a.1.cmp(&b.1))
}

/// Takes one pixel of each stretch of this many, at a place that follows no pattern of the map.
#[derive(Clone, Copy)]
struct Stride(usize);

impl Stride {
    fn pick(self, stretch: usize) -> usize {
        stretch * self.0 + xxhash_rust::xxh3::xxh3_64(&stretch.to_le_bytes()) as usize % self.0
    }
}

pub struct Ranker {
    lowest: Lowest,
    stride: Stride,
    sample: Vec<f32>,
    scored: usize,
    highest: f32,
}

impl Ranker {
    /// Of a map of `pixels`, it keeps the `lowest` exactly, and up to `sampled` others.
    pub fn new(pixels: usize, lowest: usize, sampled: usize) -> Self {
        let (lowest, stride) = (Lowest::new(lowest), Stride(pixels.div_ceil(sampled).max(1)));
        Self { lowest, stride, sample: Vec::new(), scored: 0, highest: f32::MIN }
    }

    /// As [`Lowest::consider`]. NaN is passed over.
    pub fn consider(&mut self, first: usize, values: &[f32]) {
        self.lowest.consider(first, values);
        self.scored += values.iter().filter(|value| !value.is_nan()).count();
        self.highest = values.iter().copied().fold(self.highest, f32::max);
        let stretches = first / self.stride.0..(first + values.len()).div_ceil(self.stride.0);
        let picks = stretches.filter_map(|at| values.get(self.stride.pick(at).checked_sub(first)?));
        self.sample.extend(picks.filter(|value| !value.is_nan()));
    }

    pub fn finish(self) -> Ranking {
        let Self { lowest, stride, sample: mut rest, scored, highest } = self;
        let lowest = lowest.finish();
        let in_sample =
            lowest.iter().filter(|&&(_, number)| stride.pick(number / stride.0) == number);
        rest.par_sort_unstable_by(f32::total_cmp);
        rest.drain(..in_sample.count());
        rest.pop();
        rest.push(highest);
        Ranking { scored, lowest, rest }
    }
}

pub struct Ranking {
    pub scored: usize,
    pub lowest: Vec<Ranked>,
    /// Stands for all the others. It ascends to the highest.
    rest: Vec<f32>,
}

impl Ranking {
    /// The value that so many are ahead of. `rank` is below the number scored.
    pub fn value_at(&self, rank: usize) -> f32 {
        let exact = self.lowest.len();
        let Some(beyond) = rank.checked_sub(exact) else { return self.lowest[rank].0 };
        let through = (beyond as u128 + 1) * self.rest.len() as u128;
        self.rest[through.div_ceil((self.scored - exact) as u128) as usize - 1]
    }

    /// How many of the ascending values meet the condition, and whether that is known exactly.
    pub fn count_while(&self, holds: impl Fn(f32) -> bool) -> (usize, bool) {
        let (exact, others) = (self.lowest.len(), self.scored - self.lowest.len());
        let count = self.lowest.partition_point(|&(value, _)| holds(value));
        if count < exact {
            return (count, true);
        }
        let sampled = self.rest.partition_point(|&value| holds(value));
        let estimate = sampled as u128 * others as u128 / self.rest.len() as u128;
        (exact + estimate as usize, others <= self.rest.len())
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn the_lowest_are_exact_and_the_rest_exact_or_close() {
        let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(1);
        // With ties, gaps, and a pattern that a fixed stride would fall in with.
        let value = |number: usize| match rng.random_range(0..2000) {
            ..100 => f32::NAN,
            level => (level + number % 10 * 500) as f32,
        };
        let values: Vec<_> = (0..100_000).map(value).collect();
        let mut sorted: Vec<_> =
            values.iter().copied().zip(0..).filter(|r| !r.0.is_nan()).collect();
        sorted.sort_by(by_rank);
        for (lowest, sampled, slack) in [(300, 100_000, 0), (200_000, 10, 0), (300, 10_000, 2500)] {
            let mut ranker = Ranker::new(values.len(), lowest, sampled);
            values.chunks(777).zip(0..).for_each(|(part, n)| ranker.consider(777 * n, part));
            let ranking = ranker.finish();
            assert_eq!(ranking.lowest, sorted[..lowest.min(sorted.len())]);
            assert_eq!(ranking.value_at(sorted.len() - 1), sorted[sorted.len() - 1].0);
            for rank in (0..sorted.len()).step_by(97) {
                let below = |limit| sorted.partition_point(|ranked| ranked.0 < limit);
                let (value, found) = (sorted[rank].0, ranking.value_at(rank));
                let (count, is_exact) = ranking.count_while(|other| other < value);
                assert!(count.abs_diff(below(value)) <= if is_exact { 0 } else { slack });
                assert!(below(found).abs_diff(below(value)) <= slack);
            }
        }
    }
}
