//! Two runs on one grid: how far they agree on what is rare.

use std::collections::HashSet;
use std::sync::Arc;

use clap::ValueEnum;
use serde::Serialize;

use crate::data::{Cube, Extent, Pixel};
use crate::density::Preset;
use crate::features::Normalisation;
use crate::job::Progress;
use crate::look::{counted, sentence};
use crate::rare::analysis::subsample;
use crate::rare::run::Run;
use crate::rare::scan::{LogPMap, Scan};
use crate::rare::tail::picks::tail_length;
use crate::rare::tail::{Cut, Tail, TailSettings};
use crate::{Error, Result};

/// The most runs that are shown together, the first included.
pub const MAX_COMPARED: usize = 4;
/// An event is nearly found if a tail this many times as large would hold it.
pub const NEAR_FACTOR: usize = 10;
const CORRELATED_PIXELS: usize = 100_000;

pub struct Comparison {
    pub overlap: Overlap,
    /// Spearman's, of log p over the pixels that both runs scored.
    pub rank_correlation: Option<f64>,
    /// For each event of the first run.
    pub findings: Vec<Finding>,
    /// The second run's events that have no pixel in the first's tail.
    pub events_only_in_second: usize,
    /// A sample of pixels, dense among the rarest.
    pub points: Vec<Ranked>,
    /// The last rank that is rare, and the last that there is, in each run.
    pub tail_ranks: [usize; 2],
    pub last_ranks: [usize; 2],
}

/// Counts of rare pixels, besides spikes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Overlap {
    pub both: usize,
    pub only_first: usize,
    pub only_second: usize,
}

/// What the second run makes of an event.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub found: Found,
    /// The best among the event's pixels; 1 is the rarest.
    pub rank: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Found {
    /// One of its pixels is in the second tail.
    Yes,
    Nearly,
    No,
    Unscored,
}

pub struct Ranked {
    pub pixel: Pixel,
    pub ranks: [usize; 2],
    /// Whether it is in each tail, and no spike.
    pub is_rare: [bool; 2],
}

impl Found {
    pub fn word(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::Nearly => "nearly",
            Self::No => "no",
            Self::Unscored => "unscored",
        }
    }
}

impl Overlap {
    /// Of the larger tail; 0 if both are empty.
    pub fn share(self) -> f64 {
        self.both as f64 / (self.both + self.only_first.max(self.only_second)).max(1) as f64
    }
}

/// Fails unless the two maps can be compared pixel by pixel.
pub fn check_same_grid(first: &LogPMap, second: &LogPMap) -> Result<()> {
    let [first, second] = [first, second].map(|map| match map.extent {
        Extent { frames: 1, width, height, .. } => format!("{width} × {height} pixels"),
        Extent { frames, width, height, .. } => {
            format!("{width} × {height} pixels in {frames} frames")
        }
    });
    if first == second {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "its map is on another grid: {second}, against {first} in the first run. Compare runs of \
         the same observation, and power spectra only with power spectra."
    )))
}

/// A second run, cut as the first is if it searched in the same ways, and else to as many pixels.
pub fn cut_to_match(first: &Run, second: &Run, progress: &Progress) -> Result<Run> {
    check_same_grid(&first.scan.map, &second.scan.map)?;
    let [ours, theirs] =
        [first, second].map(|Run { tail, .. }| tail.pixels.len() - tail.spike_count());
    let views = &first.scan.settings.views;
    let cut = match first.tail.settings.cut {
        Cut::Chance | Cut::Percent(_)
            if views.len() > 1 && *views == second.scan.settings.views =>
        {
            first.tail.settings.cut
        }
        _ if ours == theirs => second.tail.settings.cut,
        // A share would cut each of its views to that size.
        _ if second.scan.settings.views.len() > 1 => {
            Cut::Below(second.scan.map.rarest(ours)?.last().map_or(f32::MIN, |it| it.0.next_up()))
        }
        _ => Cut::Percent((100.0 * ours as f64 / second.scan.map.scored() as f64).min(100.0)),
    };
    let show_spikes = first.tail.settings.show_spikes;
    let settings = TailSettings { cut, show_spikes, ..second.tail.settings };
    if second.can_cut(settings) {
        return second.cut(settings, progress);
    }
    // Without its input, only the spikes that either run has stored are known.
    let map = &second.scan.map;
    let is_spike = |pixel| {
        second.scan.model.cleaning.is_none()
            && [second, first]
                .iter()
                .find_map(|run| run.tail.find(map, pixel))
                .is_some_and(|rare| rare.is_spike)
    };
    let ranked = map.rarest(ours + first.tail.spike_count() + second.tail.spike_count())?;
    let are_spikes = ranked.iter().map(|&(_, number)| is_spike(map.extent.pixel(number)));
    let ranked = map.rarest(tail_length(map, &ranked, are_spikes, ours)?)?;
    let ranked = ranked.into_iter().partition(|&(_, number)| is_spike(map.extent.pixel(number)));
    let tail = Tail::of_map_alone(&second.cube, &second.scan, settings, ranked)?;
    Ok(second.with_tail(Arc::new(tail)))
}

impl Comparison {
    pub fn of(runs: [&Run; 2], progress: &Progress) -> Result<Self> {
        let (maps, tails) = (runs.map(|run| &run.scan.map), runs.map(|run| &*run.tail));
        check_same_grid(maps[0], maps[1])?;
        let rare = tails.map(|tail| {
            let real = tail.pixels.iter().filter(|rare| !rare.is_spike);
            real.map(|rare| rare.pixel).collect::<HashSet<_>>()
        });
        let both = rare[0].intersection(&rare[1]).count();
        let [only_first, only_second] = rare.each_ref().map(|pixels| pixels.len() - both);

        let even = crate::rank::evenly(maps[0].extent.pixels(), CORRELATED_PIXELS).into_iter();
        let in_both = |pixel| Ok([maps[0].at(pixel)?, maps[1].at(pixel)?]);
        let mut pairs =
            even.map(|index| in_both(maps[0].extent.pixel(index))).collect::<Result<Vec<_>>>()?;
        pairs.retain(|[a, b]| !a.is_nan() && !b.is_nan());
        let ranked = |pixel| {
            let log_p = in_both(pixel)?;
            let ranks = [0, 1].map(|side| maps[side].count_below(log_p[side]) + 1);
            Ok(Ranked {
                pixel,
                ranks,
                is_rare: rare.each_ref().map(|pixels| pixels.contains(&pixel)),
            })
        };
        let reversed = findings(tails[1], maps[0], tails[0])?;
        Ok(Self {
            overlap: Overlap { both, only_first, only_second },
            rank_correlation: subsample::rank_correlation(&pairs),
            findings: findings(tails[0], maps[1], tails[1])?,
            events_only_in_second: reversed.iter().filter(|one| one.found != Found::Yes).count(),
            points: subsample::by_rank(maps, progress)?
                .into_iter()
                .map(ranked)
                .collect::<Result<_>>()?,
            tail_ranks: tails.map(|tail| tail.pixels.len()),
            last_ranks: maps.map(LogPMap::scored),
        })
    }

    pub fn count(&self, found: Found) -> usize {
        self.findings.iter().filter(|finding| finding.found == found).count()
    }
}

/// What the other map and its tail make of each event of `tail`.
fn findings(tail: &Tail, other_map: &LogPMap, other: &Tail) -> Result<Vec<Finding>> {
    let in_other: HashSet<_> = other.pixels.iter().map(|rare| rare.pixel).collect();
    let mut events = vec![(f32::NAN, false); tail.events.len()];
    for rare in &tail.pixels {
        if let Some((lowest, is_found)) = rare.event.map(|event| &mut events[event]) {
            *lowest = lowest.min(other_map.at(rare.pixel)?);
            *is_found |= in_other.contains(&rare.pixel);
        }
    }
    let spikes = other.spike_count();
    let near = spikes + NEAR_FACTOR * (other.pixels.len() - spikes);
    let finding = |(lowest, is_found): (f32, bool)| {
        let rank = (!lowest.is_nan()).then(|| other_map.count_below(lowest) + 1);
        let found = match rank {
            None => Found::Unscored,
            Some(_) if is_found => Found::Yes,
            Some(rank) if rank <= near => Found::Nearly,
            Some(_) => Found::No,
        };
        Finding { found, rank }
    };
    Ok(events.into_iter().map(finding).collect())
}

/// A name for each run: what sets it apart from the others or, failing that, its method.
pub fn run_names<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<String> {
    let traits: Vec<_> = runs.into_iter().map(|run| traits(&run.cube, &run.scan)).collect();
    let differs = |index: usize| traits.iter().any(|other| other[index] != traits[0][index]);
    let name = |own: &[String; 7]| {
        let shown = own.iter().enumerate().filter(|&(index, _)| differs(index));
        let parts = shown.map(|(_, part)| part.as_str()).filter(|part| !part.is_empty());
        let name = parts.collect::<Vec<_>>().join(", ");
        if name.is_empty() { own[0].clone() } else { sentence(&name) }
    };
    let names: Vec<_> = traits.iter().map(name).collect();
    let numbered = |(index, name): (usize, &String)| {
        let is_shared = names.iter().filter(|other| *other == name).count() > 1;
        if is_shared { format!("{name}, run {}", index + 1) } else { name.clone() }
    };
    names.iter().enumerate().map(numbered).collect()
}

fn traits(cube: &Cube, scan: &Scan) -> [String; 7] {
    let (features, source) = (&scan.model.features, &scan.settings.model);
    let (channels, preset) =
        (features.channels(), source.flow_training().unwrap_or_default().preset);
    let names: Vec<_> = channels.iter().map(|&channel| cube.channel_name(channel)).collect();
    let when = |applies: bool, text: String| if applies { text } else { String::new() };
    [
        scan.model.method().title().to_owned(),
        when(cube.extent().channels > 1, names.join(" + ")),
        counted(features.planes.len() / channels.len().max(1), "wavelength"),
        when(!features.is_spectrum(), scan.settings.selection.kind().into()),
        when(features.normalisation == Normalisation::Shape, "shape only".to_owned()),
        when(preset != Preset::Default, format!("{preset:?} preset").to_lowercase()),
        format!("seed {}", source.seed()),
    ]
}

/// The name of the folder in which a run keeps a scan that it was checked against.
pub fn check_folder_name(scan: &Scan) -> String {
    let method = scan.model.method().to_possible_value();
    format!(
        "{}-seed{}-features{}",
        method.as_ref().map_or("", |value| value.get_name()),
        scan.settings.model.seed(),
        scan.model.features.count()
    )
}
