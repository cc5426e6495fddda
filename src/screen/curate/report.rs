//! What state each site, and the network of them all, was in at every moment.

use std::collections::BTreeMap;

use crate::screen::Screening;
use crate::screen::catalogue::selection::{Filter, Order};
use crate::screen::catalogue::{ANOMALY_KINDS, Frame, dates};
use crate::screen::measure::Check;
use crate::{Error, Result};

/// No frame stands for longer than this, however sparse the archive is.
const LONGEST_CADENCE_S: i64 = 3600;
/// GONG's, for a site with one frame.
const USUAL_CADENCE_S: i64 = 60;

/// The network is in the first of these that any site is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Usable,
    Cloud,
    Blur,
    Instrument,
    Other,
    NoFrames,
}

pub struct Report {
    /// What the dates leave of the time from the first frame of any site to the end of the last, in
    /// seconds since 1970.
    pub span: [i64; 2],
    /// The network, if there are several sites, and then each site.
    pub lanes: Vec<Lane>,
    /// The frames that are left out because they have no time.
    pub undated: usize,
}

pub struct Lane {
    pub name: String,
    /// When each state ends. The first and the last are those before and after all frames.
    states: Vec<(i64, State)>,
    /// Each frame's time and state, by time.
    pub(super) frames: Vec<(i64, State)>,
}

impl State {
    pub const ALL: [Self; 6] =
        [Self::Usable, Self::Cloud, Self::Blur, Self::Instrument, Self::Other, Self::NoFrames];

    /// As tables have it.
    pub fn name(self) -> &'static str {
        ["usable", "cloud", "blur", "instrument", "other", "no_frames"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["Usable", "Cloud or shadow", "Blur or smear", "Instrument", "Other", "No frames"]
            [self as usize]
    }

    /// A label's kind goes before the model's reason.
    fn of(frame: &Frame, screening: &Screening) -> Self {
        let [cloud, obstruction, smeared, saturated, blank, _, blurred] = ANOMALY_KINDS;
        let kind = frame.label.as_ref().map_or("", |label| &label.kind);
        match screening.cause(frame) {
            _ if frame.is_good(screening.thresholds()) => Self::Usable,
            _ if kind == cloud || kind == obstruction => Self::Cloud,
            _ if kind == smeared || kind == blurred => Self::Blur,
            _ if kind == saturated || kind == blank => Self::Instrument,
            Some(Check::Blur | Check::Smear | Check::DoubleImage) => Self::Blur,
            Some(
                Check::Shadow
                | Check::Obstruction
                | Check::BrokenLimb
                | Check::Patchiness
                | Check::ThinCloud
                | Check::Glare
                | Check::SuddenDrop,
            ) => Self::Cloud,
            Some(_) => Self::Instrument,
            None => Self::Other,
        }
    }
}

impl Report {
    /// Only the filter's site and times count. They cut a part out of the whole screening's report,
    /// so that an outage at either end is a gap like any other.
    pub fn of(screening: &Screening, filter: &Filter) -> Result<Self> {
        let is_asked = |site: Option<&str>| filter.site.is_none() || filter.site.as_deref() == site;
        let listed = screening.select(&Filter::default(), Order::Time);
        let (mut sites, mut undated) = (BTreeMap::<_, Vec<_>>::new(), 0);
        for frame in listed.into_iter().filter_map(|id| screening.frame(id)) {
            let site = frame.site.as_deref();
            match frame.time {
                Some(time) => sites
                    .entry(site)
                    .or_default()
                    .push((time.as_second(), State::of(frame, screening))),
                None => undated += usize::from(is_asked(site)),
            }
        }
        let mut covers = BTreeMap::from_iter(sites.iter().map(|(&site, all)| (site, cover(all))));
        let ends = || covers.values().flatten().flat_map(|(ends, _)| *ends);
        let whole = ends().min().zip(ends().max());
        sites.retain(|&site, _| is_asked(site));
        covers.retain(|&site, _| is_asked(site));
        let Some((first, end)) = whole.filter(|_| !sites.is_empty()) else {
            return Err(Error::invalid(
                "none of these frames has a time. Name the files as 20130405_060708.",
            ));
        };
        let span = [
            filter.from.map_or(first, |from| from.as_second().max(first)),
            filter.before.map_or(end, |before| before.as_second().min(end)),
        ];
        if span[0] >= span[1] {
            let [first, last] = [first, end - 1].map(|at| dates::written(at, "%Y-%m-%d %H:%M"));
            return Err(Error::invalid(format!(
                "these dates hold none of the screening's time, which is from {first} to {last} UTC."
            )));
        }
        let network = (sites.len() > 1).then(|| {
            let all = Vec::from_iter(covers.values().flatten().copied());
            Lane::new("Network", sites.values().flatten().copied().collect(), &all)
        });
        let each = sites
            .into_iter()
            .zip(covers.values())
            .map(|((site, frames), cover)| Lane::new(site.unwrap_or("No site"), frames, cover));
        Ok(Self { span, lanes: network.into_iter().chain(each).collect(), undated })
    }
}

/// The time that each frame stands for: until the next, unless that is missing.
fn cover(frames: &[(i64, State)]) -> Vec<([i64; 2], State)> {
    let mut steps = Vec::from_iter(
        frames.windows(2).map(|pair| pair[1].0 - pair[0].0).filter(|&step| step > 0),
    );
    steps.sort_unstable();
    let cadence = steps
        .get(steps.len().saturating_sub(1) / 2)
        .map_or(USUAL_CADENCE_S, |&step| step.min(LONGEST_CADENCE_S));
    let until_next = |&(start, state): &(i64, State)| {
        let next = frames.get(frames.partition_point(|frame| frame.0 <= start)).map(|next| next.0);
        (
            [
                start,
                next.filter(|next| 2 * (next - start) <= 3 * cadence).unwrap_or(start + cadence),
            ],
            state,
        )
    };
    frames.iter().map(until_next).collect()
}

impl Lane {
    fn new(name: &str, mut frames: Vec<(i64, State)>, cover: &[([i64; 2], State)]) -> Self {
        frames.sort_unstable();
        let changes =
            cover.iter().flat_map(|&([start, end], state)| [(start, state, 1), (end, state, -1)]);
        let mut changes = Vec::from_iter(changes);
        changes.sort_unstable();
        let (mut open, mut states) = ([0_i32; State::ALL.len()], Vec::<(i64, State)>::new());
        for at_once in changes.chunk_by(|a, b| a.0 == b.0) {
            let state = State::ALL
                .into_iter()
                .find(|&state| open[state as usize] > 0)
                .unwrap_or(State::NoFrames);
            states.pop_if(|last| last.1 == state);
            states.push((at_once[0].0, state));
            at_once.iter().for_each(|&(_, state, change)| open[state as usize] += change);
        }
        states.push((i64::MAX, State::NoFrames));
        Self { name: name.to_owned(), states, frames }
    }

    /// The parts of a time that were each in one state.
    pub(super) fn within(&self, [from, to]: [i64; 2]) -> impl Iterator<Item = ([i64; 2], State)> {
        let first = self.states.partition_point(|state| state.0 <= from);
        let parts = self.states[first..].iter().scan(from, move |start, &(end, state)| {
            let start = std::mem::replace(start, end);
            (start < to).then_some(([start, end.min(to)], state))
        });
        parts.filter(|([start, end], _)| start < end)
    }

    /// The seconds of a time that were in each state.
    pub fn seconds(&self, time: [i64; 2]) -> [i64; State::ALL.len()] {
        let mut seconds = [0; _];
        self.within(time).for_each(|([start, end], state)| seconds[state as usize] += end - start);
        seconds
    }
}
