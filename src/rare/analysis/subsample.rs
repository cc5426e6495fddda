//! Bounded samples of a map's pixels, for plots and statistics that can't take them all.

use crate::Result;
use crate::data::Pixel;
use crate::job::Progress;
use crate::rare::scan::LogPMap;

/// Pixels kept from each factor of two in rank.
const PER_OCTAVE: usize = 400;

/// Pixels scored in both maps, spread evenly over the logarithm of the better of their two ranks:
/// all of the rarest, and ever fewer of the common ones.
pub fn by_rank(maps: [&LogPMap; 2], progress: &Progress) -> Result<Vec<Pixel>> {
    let octaves = (maps[0].scored() / PER_OCTAVE).max(1).ilog2() as usize + 1;
    let edges = maps.map(|map| {
        let edge = |octave| map.quantile((PER_OCTAVE << octave) as f64 / map.scored() as f64);
        (0..octaves).map(edge).collect::<Vec<_>>()
    });
    let (extent, mut seen) = (maps[0].extent, vec![0usize; octaves + 1]);
    let mut kept = Vec::new();
    for t in 0..extent.frames {
        progress.check()?;
        let [first, second] = maps.map(|map| map.frame(t));
        for (index, (&a, &b)) in first?.iter().zip(&second?).enumerate() {
            if a.is_nan() || b.is_nan() {
                continue;
            }
            // Most pixels are common, so the search starts at that end.
            let is_past = |octave: &usize| a >= edges[0][*octave] && b >= edges[1][*octave];
            let octave = (0..octaves).rev().find(is_past).map_or(0, |octave| octave + 1);
            if seen[octave] & ((1 << octave.saturating_sub(1)) - 1) == 0 {
                kept.push(Pixel { t, ..extent.pixel(index) });
            }
            seen[octave] += 1;
        }
    }
    Ok(kept)
}

/// Spearman's, with tied values at their mean rank. `None` if either value never changes.
pub fn rank_correlation(pairs: &[[f32; 2]]) -> Option<f64> {
    let [a, b] = [0, 1].map(|side| {
        let mut sorted: Vec<_> = pairs.iter().map(|pair| pair[side]).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let from_middle = |value: f32| {
            let below = sorted.partition_point(|&other| other < value);
            (below + sorted.partition_point(|&other| other <= value)) as f64 - pairs.len() as f64
        };
        pairs.iter().map(|pair| from_middle(pair[side])).collect::<Vec<_>>()
    });
    let product = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    Some(product(&a, &b) / (product(&a, &a) * product(&b, &b)).sqrt()).filter(|r| r.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rank_correlation_counts_ties_at_their_mean_rank() {
        // Ranks (1, 2.5, 2.5, 4) and (1, 3, 2, 4): 4.5 / √(4.5 × 5).
        let tied = rank_correlation(&[[1.0, 0.0], [2.0, 90.0], [2.0, 5.0], [7.0, 1e6]]);
        assert!((tied.unwrap() - 0.9f64.sqrt()).abs() < 1e-12);
        assert_eq!(rank_correlation(&[[1.0, 9.0], [2.0, 3.0], [30.0, 2.0]]), Some(-1.0));
        assert_eq!(rank_correlation(&[[1.0, 9.0], [1.0, 3.0]]), None);
    }
}
