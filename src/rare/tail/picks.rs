//! Which pixels of each view a cut takes.

use std::collections::BTreeSet;

use super::Cut;
use super::joining::{self, Group};
use super::rarest::Rarest;
use crate::Result;
use crate::rare::scan::chance::Scale;
use crate::rare::scan::ranking::{Ranked, by_rank};
use crate::rare::scan::shortlists::{DEPTH, List, Shortlist};
use crate::rare::scan::{LogPMap, Scan, SearchView};

/// By chance, pixels are taken as far as a few would be expected, and further until there are enough
/// events.
const FIRST_CHANCE: f64 = 3.0;
const WIDENING: f64 = 1.5;
pub const LEAST_EVENTS: usize = 20;
/// But a view gives no more than this share of all pixels, and no more than this many pixels or values
/// unless that is under the paper's share.
const MOST_SHARE: usize = 16;
const MOST_PIXELS: usize = 1 << 14;
const MOST_VALUES: usize = 1 << 21;
/// An event takes in what it touches of this share too, or a large one would fall into its peaks.
const PAPER_SHARE: usize = 1000;
/// Spikes alone could fill a tail, so it grows by them, up to one in this many of all pixels.
const SPIKE_ROOM: usize = 5;
/// A tail takes in the pixels that tie with its last, unless they are more than it has and than this.
const FEW_TIES: usize = 100;

pub struct Picks {
    /// The log p that the map was cut at.
    pub threshold: f32,
    pub views: Vec<Picked>,
    /// Pixels that only a particle hit puts below the threshold, with the log p that it gives them.
    pub spikes: Vec<Ranked>,
    /// All the spikes that are known to be left in the scores.
    left_in: BTreeSet<usize>,
    /// How far the list of hits was read.
    hits: usize,
}

pub struct Picked {
    pub view: SearchView,
    pub scale: Scale,
    /// Lowest first.
    pub ranked: Vec<Ranked>,
    /// How far its list was read.
    pub depth: usize,
}

/// What must be read before a cut can be made.
pub enum Lack {
    /// So many of each view's lowest scores.
    Depth(usize),
    /// Those of these pixels.
    Samples(Vec<usize>),
}

type Attempt<T> = Result<Result<T, Lack>>;

pub fn percentage(pixels: usize, percent: f64) -> usize {
    // Without the small term, 0.1 % of 7000 would round up to 8.
    ((pixels as f64 * percent / 100.0 - 1e-9).ceil() as usize).min(pixels)
}

/// How many of the rarest pixels hold `wanted` besides spikes. Pixels of one score are equally rare,
/// and no threshold can part them.
pub fn tail_length(
    map: &LogPMap,
    ranked: &[Ranked],
    are_spikes: impl Iterator<Item = bool>,
    wanted: usize,
) -> Result<usize> {
    let mut real = 0;
    let is_needed = |&is_spike: &bool| {
        let is_needed = real < wanted;
        real += usize::from(!is_spike);
        is_needed
    };
    let length = are_spikes.take_while(is_needed).count();
    let Some(&(last, _)) = ranked[..length].last() else { return Ok(0) };
    let without = ranked.partition_point(|&(log_p, _)| log_p < last);
    let with = map.count_exactly_below(last.next_up())?;
    Ok(if with - length <= length.max(FEW_TIES) || without == 0 { with } else { without })
}

struct Picker<'a> {
    scan: &'a Scan,
    known: &'a Rarest,
    /// Of one view, by chance.
    most: usize,
}

impl Picked {
    pub fn of_map(scan: &Scan, ranked: Vec<Ranked>) -> Self {
        Self { view: SearchView::Pixel, scale: scan.scale(), depth: ranked.len(), ranked }
    }

    /// Takes in those of a longer list that its pixels are joined to.
    fn grow(&mut self, map: &LogPMap, longer: &[Ranked]) -> Result<()> {
        let Some(&(last, _)) = self.ranked.last().filter(|_| longer.len() > self.depth) else {
            return Ok(());
        };
        let sets = joining::touching(map, longer)?.into_iter().filter(|set| set[0].0 <= last);
        (self.ranked, self.depth) = (sets.flatten().collect(), longer.len());
        self.ranked.sort_by(by_rank);
        Ok(())
    }
}

impl Picks {
    pub fn of(cut: Cut, scan: &Scan, known: &Rarest) -> Attempt<Self> {
        let (scored, features) = (scan.map.scored(), scan.model.features.count());
        let most = (scored / MOST_SHARE).min(MOST_PIXELS).min(MOST_VALUES / features);
        let picker = Picker { scan, known, most: most.max((scored / PAPER_SHARE).clamp(1, DEPTH)) };
        let picks = match cut {
            Cut::Chance => picker.by_chance()?,
            Cut::Percent(percent) => picker.by_count(percentage(scored, percent))?,
            Cut::Below(log_p) => {
                picker.with(log_p, scan.map.rarest(scan.map.count_exactly_below(log_p)?)?, None)
            }
        };
        match picks.and_then(|picks| picker.check_samples(picks.numbers()).map(|()| picks)) {
            Ok(picks) => picks.without_spikes_in_events(scan).map(Ok),
            lack => Ok(lack),
        }
    }

    /// A pixel that is rare without its hit too is no spike.
    fn without_spikes_in_events(mut self, scan: &Scan) -> Result<Self> {
        if self.hits > 0 {
            let groups = self.groups(scan, false)?;
            let taken = BTreeSet::from_iter(groups.into_iter().flat_map(|group| group.members));
            self.spikes.retain(|spike| !taken.contains(&spike.1));
        }
        Ok(self)
    }

    pub fn of_map(scan: &Scan, spikes: Vec<Ranked>, ranked: Vec<Ranked>) -> Self {
        let threshold = ranked.last().map_or(f32::MIN, |last| last.0.next_up());
        Self {
            threshold,
            views: vec![Picked::of_map(scan, ranked)],
            spikes,
            left_in: BTreeSet::new(),
            hits: 0,
        }
    }

    /// Of all their pixels, ascending.
    pub fn numbers(&self) -> Vec<usize> {
        let all = self.views.iter().flat_map(|picked| &picked.ranked).chain(&self.spikes);
        Vec::from_iter(BTreeSet::from_iter(all.map(|&(_, number)| number)))
    }

    pub fn depth_in(&self, list: List) -> usize {
        let of_view = self.views.iter().find(|picked| List::View(picked.view) == list);
        if list == List::Hits { self.hits } else { of_view.map_or(0, |picked| picked.depth) }
    }

    /// The events, best first.
    pub fn groups(&self, scan: &Scan, with_spikes: bool) -> Result<Vec<Group>> {
        joining::groups(
            scan,
            &self.views,
            &self.left_in,
            if with_spikes { &self.spikes } else { &[] },
        )
    }
}

/// For a view and its scale: the score to cut at, and how many to take at most.
type Limits<'a> = &'a dyn Fn(SearchView, Scale) -> (f32, usize);

impl Picker<'_> {
    fn is_spike(&self, number: usize) -> bool {
        self.known.row_of(number).is_some_and(|row| self.known.are_spikes[row])
    }

    fn check_samples(&self, mut numbers: Vec<usize>) -> Result<(), Lack> {
        numbers.retain(|&number| self.known.row_of(number).is_none());
        if numbers.is_empty() { Ok(()) } else { Err(Lack::Samples(numbers)) }
    }

    fn by_chance(&self) -> Attempt<Picks> {
        let (scan, mut chance) = (self.scan, FIRST_CHANCE);
        let lowest = scan.map.rarest(self.most + 1)?;
        let bar = lowest.get(self.most).map_or(f32::MAX, |next| next.0);
        let reach = (scan.map.scored() / PAPER_SHARE).min(self.most);
        loop {
            let limits = |view, scale| (scan.odds(view, scale).score_at(chance), self.most);
            let threshold = limits(SearchView::Pixel, scan.scale()).0.min(bar);
            let below = lowest.iter().copied().take_while(|&(log_p, _)| log_p < threshold);
            let mut picks = match self.with(threshold, below.collect(), Some(&limits)) {
                Ok(picks) => picks,
                lack => return Ok(lack),
            };
            for picked in &mut picks.views {
                let list = self.known.lists.get(&List::View(picked.view));
                let longer = list.map_or(&lowest, |list| &list.lowest).iter().take(reach).copied();
                let longer = Vec::from_iter(longer.filter(|it| !self.is_spike(it.1)));
                picked.grow(&scan.map, &longer)?;
            }
            // Spikes that are not known yet count as events, and are then found out.
            if picks.groups(scan, false)?.len() >= LEAST_EVENTS || chance > scan.map.scored() as f64
            {
                return Ok(Ok(picks));
            }
            chance *= WIDENING;
        }
    }

    fn by_count(&self, wanted: usize) -> Attempt<Picks> {
        let (map, known) = (&self.scan.map, self.known);
        let spikes = known.are_spikes.iter().filter(|&&is_spike| is_spike).count();
        let limit = wanted.saturating_add(map.scored() / SPIKE_ROOM).min(map.scored());
        let ranked = map.rarest((wanted + spikes).min(limit))?;
        let are_spikes = ranked.iter().map(|&(_, number)| self.is_spike(number));
        let ranked = map.rarest(tail_length(map, &ranked, are_spikes, wanted)?)?;
        if spikes > 0 && ranked.iter().any(|&(_, number)| known.row_of(number).is_none()) {
            // Each round reads all over the cube, so it takes some pixels to spare.
            let more = map.rarest((ranked.len() + spikes).min(limit).max(ranked.len()))?;
            if let Err(lack) = self.check_samples(more.into_iter().map(|it| it.1).collect()) {
                return Ok(Err(lack));
            }
        }
        let threshold = ranked.last().map_or(map.quantile(0.0), |last| last.0.next_up());
        Ok(self.with(threshold, ranked, Some(&|_, scale: Scale| (scale.median(), wanted))))
    }

    /// `below` are the map's pixels under the threshold. Without `limits`, no other view is cut.
    fn with(
        &self,
        threshold: f32,
        below: Vec<Ranked>,
        limits: Option<Limits>,
    ) -> Result<Picks, Lack> {
        let Self { scan, known, most } = *self;
        let (mut spikes, real): (Vec<_>, _) = below.into_iter().partition(|it| self.is_spike(it.1));
        let mut views = vec![Picked::of_map(scan, real)];
        views.retain(|_| limits.is_none() || scan.settings.views.contains(&SearchView::Pixel));
        let list = |list| known.lists.get(&list);
        for (&view, limits) in
            scan.settings.views.iter().zip(std::iter::repeat(limits).map_while(|it| it))
        {
            if view != SearchView::Pixel {
                let scale = list(List::View(view)).map(|list| list.scale).unwrap_or_default();
                let (level, count) = limits(view, scale);
                let ranked = list(List::View(view)).and_then(|list| list.cut(level, count));
                let ranked = ranked.ok_or(Lack::Depth(count.max(most)))?.to_vec();
                views.push(Picked { view, scale, depth: ranked.len(), ranked });
            }
        }
        let mut picks = Picks {
            threshold,
            views,
            spikes: Vec::new(),
            left_in: known.spikes().collect(),
            hits: 0,
        };
        if scan.model.cleaning.is_some() {
            let hits = list(List::Hits).and_then(|hits| Shortlist::cut(hits, threshold, most));
            let hits = hits.ok_or(Lack::Depth(most))?;
            picks.hits = hits.len();
            spikes.extend(hits.iter().filter(|hit| !self.is_spike(hit.1)));
        }
        Ok(Picks { spikes, ..picks })
    }
}
