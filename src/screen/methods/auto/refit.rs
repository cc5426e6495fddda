//! Moves `auto`'s limits as little as will make its verdicts agree with the labels, any one of
//! which may be a slip.
//!
//! Costs are in misjudged labels. Measures and limits are in steps of their logarithm, counted from
//! the default boundary.

use super::{Check, PerCheck};

const STEP: f32 = 0.05;
const MOST_STEPS: i32 = 60;
/// A frame is judged safely when it is this many steps on its own side of the boundary.
const MARGIN: i32 = 3;
/// Measures beyond this are all alike to any limit.
const REACH: i32 = MOST_STEPS + MARGIN + 1;
const PLACES: usize = 2 * REACH as usize + 1;
/// The cost of moving a limit by a factor of e.
const STIFFNESS: f32 = 0.5;
/// The cost of overturning every verdict of one class, since the defaults are mostly right.
const TRUST_IN_DEFAULTS: f32 = 2.0;
/// The share of labels that may be slips. Those fall anywhere, so a move that overturns a share of
/// the verdicts agrees with that share of them by chance, and must earn more.
const SLIP_RATE: f32 = 0.05;
const MOST_MOVES: usize = 3 * Check::ALL.len();

type Steps = [i32; Check::ALL.len()];

/// A frame is flagged where a measure is above `flagged_from` times its limit.
pub fn limits(
    normal: &[PerCheck],
    anomalous: &[PerCheck],
    unlabelled: &[PerCheck],
    flagged_from: f32,
) -> PerCheck {
    let evidence = Evidence::new([normal, anomalous, unlabelled], flagged_from);
    let mut shifts = Steps::default();
    // One limit at a time, first the one that gains most for each step. Missed frames are then put
    // down to the check they came closest to, and not to a far one that would take in a slip too.
    for _ in 0..MOST_MOVES {
        let moves = (0..shifts.len()).map(|check| (check, evidence.best_move(check, &shifts)));
        match moves.max_by(|a, b| a.1.gain_per_step.total_cmp(&b.1.gain_per_step)) {
            Some((check, best)) if best.gain_per_step > 1e-4 => shifts[check] = best.shift,
            _ => break,
        }
    }
    Check::ALL.map(|check| check.default_limit() * (STEP * shifts[check as usize] as f32).exp())
}

struct Evidence {
    normal: Vec<Steps>,
    anomalous: Vec<Steps>,
    unlabelled: Vec<Steps>,
    /// The cost of overturning the default's verdict on an unlabelled frame: one that it passes,
    /// and one that it flags.
    overturning: [f32; 2],
}

struct Move {
    shift: i32,
    gain_per_step: f32,
}

impl Evidence {
    fn new(frames: [&[PerCheck]; 3], flagged_from: f32) -> Self {
        let steps = |values: &PerCheck| {
            Check::ALL.map(|check| {
                // What was not measured passes.
                let ratio =
                    values[check as usize].max(0.0) / (flagged_from * check.default_limit());
                ((ratio.ln() / STEP).ceil() as i32).clamp(-REACH, REACH)
            })
        };
        let frames: [Vec<Steps>; 3] = frames.map(|frames| frames.iter().map(steps).collect());
        let mut counts = [0.0_f32; 2];
        frames.iter().flatten().for_each(|frame| counts[usize::from(is_flagged(frame))] += 1.0);
        let [normal, anomalous, unlabelled] = frames;
        let whole = TRUST_IN_DEFAULTS + SLIP_RATE * (normal.len() + anomalous.len()) as f32;
        Self { normal, anomalous, unlabelled, overturning: counts.map(|count| whole / count) }
    }

    /// The best shift of one limit, cut back to what it would be without any one label.
    fn best_move(&self, check: usize, shifts: &Steps) -> Move {
        let place = |frame: &Steps| (frame[check] + REACH) as usize;
        let others = |frame: &Steps| {
            let beyond: Steps = std::array::from_fn(|other| frame[other] - shifts[other]);
            (0..beyond.len()).filter(|&other| other != check).map(move |other| beyond[other])
        };
        // What it costs to flag the frames at each place: all labelled ones, the one label that
        // most wants to pass and the one that most wants to be flagged, and the unlabelled ones.
        let (mut labelled, mut strongest) = ([0.0; PLACES], [[0.0_f32; 2]; PLACES]);
        let mut unlabelled = [0.0_f32; PLACES];
        // A normal frame must pass every check, but an anomalous one need fail only one.
        let missed =
            |frame: &Steps| others(frame).map(|by| 1.0 - safely_flagged(by)).product::<f32>();
        let normal = self.normal.iter().map(|frame| (place(frame), 1.0));
        for (at, cost) in normal.chain(self.anomalous.iter().map(|f| (place(f), -missed(f)))) {
            labelled[at] += cost;
            strongest[at] = [strongest[at][0].max(cost), strongest[at][1].min(cost)];
        }
        for frame in self.unlabelled.iter().filter(|frame| others(frame).all(|by| by <= 0)) {
            if !is_flagged(frame) {
                unlabelled[place(frame)] += self.overturning[0];
            } else if frame[check] > 0 {
                unlabelled[place(frame)] -= self.overturning[1];
            }
        }
        let places = || (-REACH..=REACH).enumerate();
        let cost = |shift: i32| {
            let frames = places().map(|(at, steps)| {
                let change = safely_flagged(steps - shift) - safely_flagged(steps);
                // Unlabelled frames only ever hold a limit back.
                labelled[at] * change + (unlabelled[at] * change).max(0.0)
            });
            frames.sum::<f32>() + STIFFNESS * (STEP * shift as f32).powi(2)
        };
        let costs: Vec<_> = (-MOST_STEPS..=MOST_STEPS).map(|shift| (shift, cost(shift))).collect();
        let best_without = |steps: i32, label: f32| {
            let rest = |(shift, cost): &(i32, f32)| cost - label * safely_flagged(steps - shift);
            costs.iter().min_by(|a, b| rest(a).total_cmp(&rest(b))).map_or(0, |best| best.0)
        };
        let without_one =
            places().flat_map(|(at, steps)| strongest[at].map(|label| best_without(steps, label)));
        let shift = without_one
            .fold(best_without(0, 0.0), |least, shift| shift.clamp(least.min(0), least.max(0)));
        let steps = shift.abs_diff(shifts[check]).max(1) as f32;
        Move { shift, gain_per_step: (cost(shifts[check]) - cost(shift)) / steps }
    }
}

/// By the default limits.
fn is_flagged(frame: &Steps) -> bool {
    frame.iter().any(|&steps| steps > 0)
}

/// From 0 to 1, for a measure that is this many steps beyond its limit.
fn safely_flagged(beyond: i32) -> f32 {
    (0.5 + (beyond as f32 - 0.5) / (2 * MARGIN) as f32).clamp(0.0, 1.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A frame well inside every limit but one.
    fn frame(odd: Check, ratio: f32) -> PerCheck {
        Check::ALL.map(|check| check.default_limit() * if check == odd { ratio } else { 0.3 })
    }

    fn moved(limits: PerCheck) -> Vec<Check> {
        Check::ALL
            .into_iter()
            .filter(|&check| limits[check as usize] != check.default_limit())
            .collect()
    }

    #[test]
    fn labels_that_agree_change_nothing() {
        let (normal, anomalous) = (frame(Check::Shadow, 0.5), frame(Check::Noise, 2.0));
        assert_eq!(moved(limits(&[normal; 20], &[anomalous; 20], &[], 1.0)), []);
    }

    #[test]
    fn only_the_limits_at_fault_move_and_far_enough() {
        let (normal, anomalous) = (frame(Check::OffCentre, 3.0), frame(Check::Shadow, 0.6));
        let fitted = limits(&[normal; 3], &[anomalous; 3], &[], 1.0);
        assert_eq!(moved(fitted), [Check::OffCentre, Check::Shadow]);
        assert!(normal.iter().zip(fitted).all(|(value, limit)| *value < limit));
        assert!(anomalous[Check::Shadow as usize] > fitted[Check::Shadow as usize]);
    }

    #[test]
    fn one_label_neither_moves_a_limit_nor_takes_it_further() {
        let [slip, mild, bad] = [0.5, 0.8, 1.2].map(|ratio| frame(Check::Shadow, ratio));
        assert_eq!(moved(limits(&[], &[slip], &[], 1.0)), []);
        assert_eq!(moved(limits(&[bad], &[], &[], 1.0)), []);
        let learnt = limits(&[], &[mild; 3], &[], 1.0);
        assert_eq!(moved(learnt), [Check::Shadow]);
        assert_eq!(limits(&[], &[mild, mild, mild, slip], &[], 1.0), learnt);
    }

    #[test]
    fn overturning_most_verdicts_takes_more_labels_than_slips_would_give() {
        let (usual, bad) = (frame(Check::Shadow, 0.6), frame(Check::Noise, 2.0));
        let fit = |alike: usize, others: usize| {
            moved(limits(
                &[],
                &[vec![usual; alike], vec![bad; others]].concat(),
                &[usual; 500],
                1.0,
            ))
        };
        assert_eq!([fit(2, 0), fit(10, 500)], [[], []]);
        assert_eq!([fit(5, 0), fit(50, 500)], [[Check::Shadow]; 2]);
    }
}
