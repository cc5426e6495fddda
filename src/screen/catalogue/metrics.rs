//! How well verdicts and scores agree with labels. Anomalous counts as positive.

use super::{Class, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Confusion {
    pub true_positives: usize,
    pub true_negatives: usize,
    pub false_positives: usize,
    pub false_negatives: usize,
}

impl Confusion {
    pub fn count(&mut self, label: Class, verdict: Verdict) {
        match (label, verdict) {
            (Class::Anomalous, Verdict::Anomalous) => self.true_positives += 1,
            (Class::Normal, Verdict::Normal) => self.true_negatives += 1,
            (Class::Normal, Verdict::Anomalous) => self.false_positives += 1,
            (Class::Anomalous, Verdict::Normal) => self.false_negatives += 1,
            (Class::Unsure, _) | (_, Verdict::Unreadable) => {}
        }
    }

    /// In the paper's order: TP, TN, FP and FN.
    pub fn counts(&self) -> [usize; 4] {
        [self.true_positives, self.true_negatives, self.false_positives, self.false_negatives]
    }

    /// `None` without labels of both classes.
    pub fn f1(&self) -> Option<f64> {
        let [passed, caught] = self.recalls();
        let found = 2 * self.true_positives;
        passed.and(caught).and(share(found, self.false_positives + self.false_negatives))
    }

    /// The shares of the normal and of the anomalous frames that were judged rightly.
    pub fn recalls(&self) -> [Option<f64>; 2] {
        [
            share(self.true_negatives, self.false_positives),
            share(self.true_positives, self.false_negatives),
        ]
    }
}

fn share(right: usize, wrong: usize) -> Option<f64> {
    (right + wrong > 0).then(|| right as f64 / (right + wrong) as f64)
}

/// The balanced accuracy of flagging the scores above `threshold`. `None` without both classes.
pub fn balanced_accuracy([normal, anomalous]: &[Vec<f64>; 2], threshold: f64) -> Option<f64> {
    let flagged = |scores: &[f64]| {
        let count = scores.iter().filter(|&&score| score > threshold).count();
        share(count, scores.len() - count)
    };
    Some((1.0 - flagged(normal)? + flagged(anomalous)?) / 2.0)
}

/// The chance that an anomalous frame scores above a normal one, with a tie as a half.
pub fn auc([normal, anomalous]: &[Vec<f64>; 2]) -> Option<f64> {
    let mut normal = normal.clone();
    normal.sort_unstable_by(f64::total_cmp);
    let half_wins = |score: &f64| {
        normal.partition_point(|other| other < score)
            + normal.partition_point(|other| other <= score)
    };
    let won: usize = anomalous.iter().map(half_wins).sum();
    share(won, 2 * normal.len() * anomalous.len() - won)
}

/// Wilson's 95 % interval, which has a width even where nothing was misjudged.
pub fn interval(share: f64, trials: usize) -> [f64; 2] {
    let doubt = 1.96_f64.powi(2) / trials.max(1) as f64;
    let reach = (doubt * share * (1.0 - share) + doubt * doubt / 4.0).sqrt();
    [-reach, reach].map(|side| ((share + doubt / 2.0 + side) / (1.0 + doubt)).clamp(0.0, 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn measures_match_values_worked_out_by_hand() {
        let scores = [vec![0.1, 0.4, 0.6], vec![0.4, 0.9]];
        assert_eq!(auc(&scores), Some(4.5 / 6.0));
        assert!((balanced_accuracy(&scores, 0.5).unwrap() - 7.0 / 12.0).abs() < 1e-12);
        assert_eq!(auc(&[vec![0.1], vec![]]), None);
        let [low, high] = interval(0.8, 10);
        assert!((low - 0.4902).abs() < 1e-4 && (high - 0.9433).abs() < 1e-4);
        assert!((interval(1.0, 20)[0] - 0.8389).abs() < 1e-4);
    }
}
