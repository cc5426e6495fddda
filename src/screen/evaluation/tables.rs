//! An evaluation's counts and measures, over all tested frames and over parts of them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use super::{Evaluation, Part, Trial};
use crate::screen::catalogue::metrics::{self, Confusion};
use crate::screen::catalogue::{Class, FrameId, Verdict};
use crate::screen::methods::Method;

/// The paper goes up to 5 normal frames for each anomalous one.
const RATIOS: std::ops::RangeInclusive<usize> = 1..=5;
/// A ratio that leaves fewer anomalous frames says nothing.
const LEAST_ANOMALOUS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subset {
    All,
    /// As many frames as can be had with this many normal ones for each anomalous one.
    Ratio(usize),
    Site(String),
    /// The anomalous frames of one kind.
    Kind(String),
}

pub struct Table {
    pub subset: Subset,
    pub rows: Vec<Row>,
}

/// One method on one subset.
pub struct Row {
    pub method: Method,
    pub name: &'static str,
    pub title: &'static str,
    pub confusion: Confusion,
    /// `None` without both classes, as are the next two.
    pub f1: Option<Estimate>,
    pub balanced_accuracy: Option<Estimate>,
    pub auc: Option<f64>,
    /// The false positives and the false negatives.
    pub misjudged: [Vec<FrameId>; 2],
}

impl Row {
    /// F1, balanced accuracy and AUC, as they are shown.
    pub fn measures(&self) -> [String; 3] {
        let [f1, accuracy] = [self.f1, self.balanced_accuracy].map(|e| e.map(|e| e.to_string()));
        [f1, accuracy, self.auc.map(|auc| format!("{auc:.3}"))]
            .map(|text| text.unwrap_or("–".into()))
    }
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub value: f64,
    /// Of 95 %, with each day as one trial.
    pub interval: [f64; 2],
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.2} ({:.2}–{:.2})", self.value, self.interval[0], self.interval[1])
    }
}

impl fmt::Display for Subset {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::All => write!(f, "All tested frames"),
            Self::Ratio(1) => write!(f, "Balanced, 1:1"),
            Self::Ratio(normal) => write!(f, "Imbalanced, 1:{normal}"),
            Self::Site(site) => write!(f, "Site: {site}"),
            Self::Kind(kind) => write!(f, "Kind: {kind}"),
        }
    }
}

impl Evaluation {
    /// All tested frames first, then the ratios that they allow, the sites and the kinds.
    pub fn tables(&self) -> Vec<Table> {
        let mut tested: Vec<_> = (0..self.frames.len())
            .filter(|&at| self.frames[at].parts.contains(&Part::Test))
            .collect();
        let mut subsets = BTreeMap::from([(Subset::All, tested.clone())]);
        for &at in &tested {
            let frame = &self.frames[at];
            let kind =
                Some(frame.kind.clone()).filter(|kind| frame.is_anomalous && !kind.is_empty());
            for subset in
                frame.site.clone().map(Subset::Site).into_iter().chain(kind.map(Subset::Kind))
            {
                subsets.entry(subset).or_default().push(at);
            }
        }
        tested.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(self.settings.tuning.seed));
        let (anomalous, normal): (Vec<usize>, Vec<usize>) =
            tested.iter().partition(|&&at| self.frames[at].is_anomalous);
        for ratio in RATIOS {
            let count = anomalous.len().min(normal.len() / ratio);
            if count >= LEAST_ANOMALOUS {
                let frames = [&anomalous[..count], &normal[..ratio * count]].concat();
                subsets.insert(Subset::Ratio(ratio), frames);
            }
        }
        let table = |(subset, frames): (Subset, Vec<usize>)| Table {
            subset,
            rows: self.trials.iter().map(|trial| self.row(trial, &frames)).collect(),
        };
        subsets.into_iter().map(table).collect()
    }

    fn row(&self, trial: &Trial, frames: &[usize]) -> Row {
        let mut confusion = Confusion::default();
        let (mut scores, mut misjudged): ([Vec<_>; 2], [Vec<_>; 2]) = Default::default();
        // Those of each class, and of the frames that F1 counts.
        let mut days: [BTreeSet<&str>; 3] = Default::default();
        for &at in frames {
            let (frame, Some(score)) = (&self.frames[at], trial.scores[at]) else { continue };
            let (class, is_flagged) = (usize::from(frame.is_anomalous), score > trial.threshold);
            let verdict = if is_flagged { Verdict::Anomalous } else { Verdict::Normal };
            confusion.count([Class::Normal, Class::Anomalous][class], verdict);
            scores[class].push(f64::from(score));
            misjudged[class].extend((is_flagged != frame.is_anomalous).then_some(frame.id));
            days[class].insert(&frame.day);
            days[2].extend((is_flagged || frame.is_anomalous).then_some(frame.day.as_str()));
        }
        let [passed, caught] = confusion.recalls();
        let recalls = passed.zip(caught).map(<[f64; 2]>::from);
        // F1 is no share of trials, but it rises with one: TP / (TP + FP + FN).
        let f1 = confusion.f1().map(|value| {
            let shares = metrics::interval(value / (2.0 - value), days[2].len());
            Estimate { value, interval: shares.map(|share| 2.0 * share / (1.0 + share)) }
        });
        Row {
            method: trial.method,
            name: trial.name(),
            title: trial.title(),
            confusion,
            f1,
            balanced_accuracy: recalls
                .map(|shares| mean_of(shares, [days[0].len(), days[1].len()])),
            auc: metrics::auc(&scores),
            misjudged,
        }
    }
}

/// The two shares' own intervals add in quadrature (Newcombe 1998).
fn mean_of(shares: [f64; 2], trials: [usize; 2]) -> Estimate {
    let value = (shares[0] + shares[1]) / 2.0;
    let [below, above] = [0, 1].map(|end| {
        let reach =
            |class: usize| metrics::interval(shares[class], trials[class])[end] - shares[class];
        reach(0).hypot(reach(1)) / 2.0
    });
    Estimate { value, interval: [value - below, value + above] }
}
