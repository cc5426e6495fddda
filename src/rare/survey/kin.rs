//! Which events can be compared across observations, and their shapes on a common grid.

use ndarray::Array2;

use super::records::{Entry, Layout, Observation};
use crate::Result;
use crate::features::keep_shape;

/// Two spectra are of one line if they share this much of the wider one's span.
const LEAST_OVERLAP: f32 = 0.6;

/// The events whose samples are of the same thing.
pub struct Kin<'a> {
    /// That of its first observation, whose grid they are compared on.
    pub layout: &'a Layout,
    /// Indices into the catalogue.
    pub events: Vec<usize>,
}

impl Layout {
    fn span(&self) -> [f32; 2] {
        [f32::min, f32::max].map(|end| self.angstrom.iter().copied().reduce(end).unwrap_or(0.0))
    }

    fn is_like(&self, other: &Self) -> bool {
        let ([a, b], [c, d]) = (self.span(), other.span());
        self.name == other.name && b.min(d) - a.max(c) >= LEAST_OVERLAP * (b - a).max(d - c)
    }

    pub fn title(&self) -> String {
        match self.span() {
            _ if self.angstrom.is_empty() => self.name.clone(),
            [low, high] => format!("{} {low:.1}–{high:.1} Å", self.name).trim().to_owned(),
        }
    }

    /// For each of its own values, the two of another layout that it lies between, and its share of
    /// the way.
    fn among(&self, other: &Self) -> Vec<([usize; 2], f32)> {
        let (values, mut rising) = (&other.angstrom, Vec::from_iter(0..other.angstrom.len()));
        rising.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
        let between = |&wanted: &f32| {
            let next = rising.partition_point(|&at| values[at] < wanted);
            let [a, b] = [rising[next.saturating_sub(1)], rising[next.min(rising.len() - 1)]];
            (
                [a, b],
                if values[a] < values[b] {
                    (wanted - values[a]) / (values[b] - values[a])
                } else {
                    0.0
                },
            )
        };
        self.angstrom.iter().map(between).collect()
    }
}

fn layout(observation: &Observation) -> Option<&Layout> {
    observation.scanned.as_ref().map(|scanned| &scanned.layout)
}

impl<'a> Kin<'a> {
    pub fn all(observations: &'a [Observation], events: &[Entry]) -> Vec<Self> {
        let (mut all, mut kin_of) = (Vec::<Self>::new(), vec![None; observations.len()]);
        for (own, kin) in observations.iter().zip(&mut kin_of) {
            let Some(layout) = layout(own) else { continue };
            let known = all.iter().position(|kin| kin.layout.is_like(layout));
            *kin = Some(known.unwrap_or(all.len()));
            all.extend(known.is_none().then_some(Self { layout, events: Vec::new() }));
        }
        for (index, entry) in events.iter().enumerate() {
            kin_of[entry.observation].into_iter().for_each(|kin| all[kin].events.push(index));
        }
        all.retain(|kin| !kin.events.is_empty());
        all
    }

    /// A row for each event. `sample` fetches an event's own.
    pub fn shapes(
        &self,
        observations: &[Observation],
        events: &[Entry],
        sample: impl Fn(&Entry) -> Result<Vec<f32>>,
    ) -> Result<Array2<f32>> {
        let (mut taps, mut rows) = (vec![None; observations.len()], Vec::new());
        for entry in self.events.iter().map(|&index| &events[index]) {
            let (mut row, own) = (sample(entry)?, layout(&observations[entry.observation]));
            if let Some(own) = own.filter(|own| own.angstrom.len() == row.len() && !row.is_empty())
            {
                let taps = taps[entry.observation].get_or_insert_with(|| self.layout.among(own));
                row = taps
                    .iter()
                    .map(|&([a, b], share)| row[a] + share * (row[b] - row[a]))
                    .collect();
            }
            keep_shape(&mut row);
            rows.push(row);
        }
        let size = (rows.len(), rows.iter().map(Vec::len).fold(1, usize::max));
        Ok(Array2::from_shape_fn(size, |(row, at)| {
            rows[row].get(at).copied().filter(|it| it.is_finite()).unwrap_or(0.0)
        }))
    }
}
