//! Joins each view's rare pixels where they touch, and merges the views' groups into one list.

use std::collections::{BTreeSet, HashMap};

use super::picks::Picked;
use crate::Result;
use crate::data::Pixel;
use crate::rare::scan::ranking::Ranked;
use crate::rare::scan::{LogPMap, Scan, SearchView};

/// An event is followed across at most this many frames in which its place wasn't seen.
const LONGEST_UNSEEN: usize = 32;
/// Noise may move the peak of a smoothed spike, but not beyond so many of the rarest pixels.
const PEAK_PIXELS: usize = 3;

/// The pixels of an event.
pub struct Group {
    /// Their numbers. Those of its best view come first, from the rarest on.
    pub members: Vec<usize>,
    /// How many those are.
    pub leading: usize,
    pub chance: f64,
    /// Best first.
    pub views: Vec<SearchView>,
}

/// Least chance first. A group that overlaps a better one becomes part of it. `left_in` are
/// spikes that the views may have picked; only those that are `shown` make groups.
pub fn groups(
    scan: &Scan,
    views: &[Picked],
    left_in: &BTreeSet<usize>,
    shown: &[Ranked],
) -> Result<Vec<Group>> {
    let spikes = Picked::of_map(scan, shown.to_vec());
    let mut found = Vec::new();
    let lists = views.iter().map(|picked| (picked, Some(left_in))).chain([(&spikes, None)]);
    for (&Picked { view, scale, ref ranked, .. }, left_in) in lists {
        let is_spike = |(_, at): &Ranked| left_in.is_some_and(|spikes| spikes.contains(at));
        let sharper = views.iter().find(|other| Some(other.view) == view.unsmoothed());
        let depths = sharper
            .iter()
            .flat_map(|it| it.ranked.iter().map(|&(score, at)| (at, it.scale.depth(score))));
        let depths: HashMap<_, _> = depths.collect();
        for mut members in touching(&scan.map, ranked)? {
            let is_of_spike =
                view.unsmoothed().is_some() && members.iter().take(PEAK_PIXELS).any(is_spike);
            members.retain(|member| !is_spike(member));
            let Some(&(score, _)) = members.first().filter(|_| !is_of_spike) else { continue };
            // If one of its pixels stands out more before smoothing, the others are only that one's blur.
            let is_blur = members
                .iter()
                .any(|(_, at)| depths.get(at).is_some_and(|&it| it > scale.depth(score)));
            let members = Vec::from_iter(members.into_iter().map(|(_, number)| number));
            let (chance, leading) = (scan.odds(view, scale).chance(score), members.len());
            found.push((Group { members, leading, chance, views: vec![view] }, is_blur, score));
        }
    }
    found.sort_by(|(a, _, x), (b, _, y)| {
        a.chance.total_cmp(&b.chance).then(a.views.cmp(&b.views)).then(x.total_cmp(y))
    });
    let (blurs, found): (Vec<_>, Vec<_>) = found.into_iter().partition(|&(_, is_blur, _)| is_blur);

    let (mut events, mut owners) = (Vec::<Group>::new(), HashMap::new());
    for (group, ..) in found {
        let owner = group.members.iter().filter_map(|at| owners.get(at)).copied().min();
        let new =
            Vec::from_iter(group.members.iter().copied().filter(|at| !owners.contains_key(at)));
        owners.extend(new.iter().map(|&at| (at, owner.unwrap_or(events.len()))));
        match owner {
            Some(owner) => {
                events[owner].members.extend(new);
                events[owner].credit(group.views[0]);
            }
            None => events.push(group),
        }
    }
    for (blur, ..) in blurs {
        let owner = blur.members.iter().filter_map(|at| owners.get(at)).min();
        owner.into_iter().for_each(|&owner| events[owner].credit(blur.views[0]));
    }
    Ok(events)
}

impl Group {
    fn credit(&mut self, view: SearchView) {
        if !self.views.contains(&view) {
            self.views.push(view);
        }
    }
}

/// The sets of pixels that touch in x, y or t, corners included, each in the order of `ranked`.
pub fn touching(map: &LogPMap, ranked: &[Ranked]) -> Result<Vec<Vec<Ranked>>> {
    let extent = map.extent;
    let ranks: HashMap<_, _> = ranked.iter().map(|&(_, number)| number).zip(0..).collect();
    let mut parents = Vec::from_iter(0..ranked.len());
    // In the map's order, so that each part of it is read once.
    let mut in_order = Vec::from_iter(ranked.iter().map(|&(_, number)| number).zip(0..));
    in_order.sort_unstable();
    for (number, rank) in in_order {
        let pixel @ Pixel { t, y, x } = extent.pixel(number);
        let is_rare_next = ranks.contains_key(&(number + extent.frame_pixels()));
        let (before, after) = (
            seen_beyond(map, pixel, -1)?,
            if is_rare_next { None } else { seen_beyond(map, pixel, 1)? },
        );
        let near = |index: usize| index.saturating_sub(1)..=index + 1;
        for t in [t, t + 1].into_iter().chain(before).chain(after) {
            for other in near(y).flat_map(|y| near(x).map(move |x| Pixel { t, y, x })) {
                if let Some(&other) =
                    ranks.get(&extent.index(other)).filter(|_| extent.holds(other))
                {
                    let [a, b] = [rank, other].map(|rank| root(&mut parents, rank));
                    parents[a.max(b)] = a.min(b);
                }
            }
        }
    }
    let mut sets = vec![Vec::new(); ranked.len()];
    (0..ranked.len()).for_each(|rank| sets[root(&mut parents, rank)].push(ranked[rank]));
    sets.retain(|set| !set.is_empty());
    Ok(sets)
}

/// The frame in which a place is next seen, this way in time, if that is not simply the next.
fn seen_beyond(map: &LogPMap, pixel: Pixel, way: isize) -> Result<Option<usize>> {
    let frames =
        (1..=LONGEST_UNSEEN as isize + 1).map_while(|step| pixel.t.checked_add_signed(way * step));
    for t in frames.take_while(|&t| t < map.extent.frames) {
        if !map.at(Pixel { t, ..pixel })?.is_nan() {
            return Ok(Some(t).filter(|t| t.abs_diff(pixel.t) > 1));
        }
    }
    Ok(None)
}

fn root(parents: &mut [usize], mut rank: usize) -> usize {
    while parents[rank] != rank {
        parents[rank] = parents[parents[rank]];
        rank = parents[rank];
    }
    rank
}
